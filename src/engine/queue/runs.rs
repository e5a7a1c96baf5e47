//! A run of the handler, from its start to what its success achieves.

use super::pool::{RunFailure, Success};
use super::run_ends::REACH;
use super::state::Queue;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Use};
use crate::engine::faults::Run;
use crate::engine::halt::Halt;
use crate::engine::ids::{Slot, WorkerId};
use crate::engine::timers::Action;
use crate::scenario::{BatchFailure, PoisonEffect, limits};
use crate::units::Nanos;

impl Queue<'_> {
    /// Starts a worker on its current message, which is in `slot`. This fixes how the run ends.
    #[inline(always)]
    pub(super) fn start_run(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, slot: Slot) {
        self.broker.on_run_start(cx, slot);
        let (now, message) = (cx.now(), &self.broker[slot]);
        let (info, number) = (message.info(), message.runs);
        let luck = cx.workload.luck().of(info.id);
        let run = Run { now, number, luck, message: info };
        let (mut length, is_transient) = cx.workload.draw_run(run);
        let cause = match cx.faults.strike(run) {
            _ if message.was_born_poison() => Some(Cause::Poison),
            fault => fault.or(is_transient.then_some(Cause::Transient)),
        };
        let mut failure = None;
        if cause.is_some() || length > self.timeout {
            (failure, length) = self.plan_failure(cx, slot, run, cause, length);
        }
        if self.pool.start_run(id, now, failure) {
            length += self.scenario.queue.overhead;
        }
        match length {
            ..=REACH => self.run_ends.add(now, id, now + length),
            _ => cx.set_timer_after(length - REACH, Action::NearRunEnd(id)),
        }
        cx.emit(Event::RunStarted { message: self.broker[slot].info(), worker: id.0, run: number });
        if self.lanes_have_owners {
            self.broker.backlog.stall_worker(now, id, self.broker[slot].is_failing());
        }
    }

    /// How a run that is set to fail, or to outlast the timeout, ends, and after how long.
    #[inline(never)]
    fn plan_failure(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        run: Run,
        cause: Option<Cause>,
        length: Nanos,
    ) -> (Option<RunFailure>, Nanos) {
        if run.number > limits::RUNS_OF_A_MESSAGE {
            cx.halt(Halt::TooManyRuns);
        }
        let is_poison = cause == Some(Cause::Poison);
        let cause = cause.filter(|_| is_poison || length <= self.timeout).unwrap_or(Cause::Timeout);
        if !self.can_fail {
            return (None, length);
        }
        if is_poison {
            self.broker.mark_poison(cx, slot);
        }
        self.broker.backlog.mark_failing(cx, slot);
        let permanent = cx.faults.looks_permanent(run, cause);
        let hangs =
            is_poison && !permanent && self.scenario.failures.poison_effect == PoisonEffect::Hang;
        let length = if hangs { self.timeout } else { length.min(self.timeout) };
        (Some(RunFailure { cause, permanent }), length)
    }

    /// Ends the run that is due first.
    #[inline(always)]
    pub(super) fn end_run(&mut self, cx: &mut Context<impl Observer>) {
        let (id, queue) = (self.run_ends.take_next(), &self.scenario.queue);
        let worker = &self.pool[id];
        let (slot, failure, from) = (worker.current.slot(), worker.failure, worker.since);
        let (message, cause) = (self.broker[slot].info(), failure.map(|failure| failure.cause));
        cx.emit(Event::RunEnded { message, worker: id.0, failure: cause });
        self.broker.on_run_end(cx, id, failure.is_some());
        if let Some(failure) = failure {
            return self.fail_run(cx, id, failure);
        }
        self.broker.apply_effect(cx, slot);
        if queue.batch > 1
            && matches!(queue.batch_failure, BatchFailure::All | BatchFailure::Bisect)
        {
            self.succeed_in_batch(cx, id);
        } else {
            let delivery = self.pool.take_current(id);
            self.acknowledge(cx, id, Success { delivery, from, to: cx.now() });
        }
        self.move_on(cx.now(), id);
    }

    /// Where one failure fails the whole batch, its successes wait for its last run.
    #[inline(never)]
    fn succeed_in_batch(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        self.pool.hold_success(id, cx.now());
        while self.pool[id].batch.is_empty()
            && let Some(success) = self.pool.take_success(id)
        {
            self.acknowledge(cx, id, success);
        }
    }

    #[inline(always)]
    fn acknowledge(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, success: Success) {
        let (slot, span) = (success.delivery.slot(), (success.from, success.to));
        let worth = self.broker.worth_of_success(success.delivery);
        cx.emit(self.spent(id, span, worth, slot));
        match worth {
            Use::Useful => self.broker.complete(cx, slot),
            _ => self.broker.release(cx, slot),
        }
    }
}
