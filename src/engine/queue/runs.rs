//! A run of the handler, from its start to what its success achieves.

use super::pool::{RunFailure, Stop, Success};
use super::run_ends::REACH;
use super::state::Queue;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Odds};
use crate::engine::faults::Run;
use crate::engine::halt::Halt;
use crate::engine::ids::{Slot, WorkerId};
use crate::engine::timers::Action;
use crate::scenario::{AfterTimeout, Overrun, PoisonEffect, limits};
use crate::units::{NEVER, Nanos};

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
        if self.pool[id].pays_overhead {
            length = length.saturating_add(self.scenario.queue.overhead);
        }
        if self.cuts_runs {
            (failure, length) = self.cut_run(cx, id, failure, length);
        }
        self.pool.start_run(id, now, failure);
        match length {
            ..=REACH => self.run_ends.add(now, id, now + length),
            _ => cx.set_timer_after(length - REACH, Action::NearRunEnd(self.pool.shift(id))),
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
        let error =
            cause.and_then(|cause| cx.faults.error_of(run, cause)).filter(|_| self.can_fail);
        let takes = self.scenario.failures.errors.kind(error).and_then(|kind| kind.takes);
        // An error that sets the run's length keeps its cause, even where the timeout ends it.
        let keeps_cause = is_poison || takes.is_some() || length <= self.timeout;
        let (error, length) = (error.filter(|_| keeps_cause), takes.unwrap_or(length));
        let cause = cause.filter(|_| keeps_cause).unwrap_or(Cause::Timeout);
        if !self.can_fail {
            return (None, length);
        }
        if is_poison {
            self.broker.mark_poison(cx, slot);
        }
        self.broker.backlog.mark_failing(cx, slot);
        let permanent = cx.faults.looks_permanent(run, cause);
        self.weigh(cx, slot, run, permanent, length > self.timeout);
        let hangs =
            is_poison && !permanent && self.scenario.failures.poison_effect == PoisonEffect::Hang;
        let times_out = self.timeout != NEVER && (hangs || length > self.timeout);
        let permanent =
            permanent || (times_out && self.scenario.retry.after_timeout == AfterTimeout::GiveUp);
        let length = if hangs { self.timeout } else { length.min(self.timeout) };
        (Some(RunFailure { cause, permanent, error, stop: None }), length)
    }

    /// How a run ends, and after how long, given the deadline. A hang, whose length is `NEVER`,
    /// also ends with its lease.
    #[inline(never)]
    fn cut_run(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        failure: Option<RunFailure>,
        length: Nanos,
    ) -> (Option<RunFailure>, Nanos) {
        let (now, delivery, hangs) = (cx.now(), self.pool[id].current, length == NEVER);
        self.pool.start_clock(id, now);
        let deadline = self.deadline_of(id).filter(|&(_, then)| hangs || then != Overrun::Evict);
        let lease_end = hangs.then(|| {
            // A stale copy has no lease to lose, and is given as long as one would last.
            let start = if self.broker.is_current(delivery) { delivery.delivered_at } else { now };
            self.broker.lease_end(delivery.slot(), start)
        });
        let ends =
            [deadline.map(|(at, _)| (at, Stop::Deadline)), lease_end.map(|at| (at, Stop::Lease))];
        let first = ends.into_iter().flatten().min_by_key(|&(at, _)| at);
        let cut = first.map(|(at, stop)| (at.saturating_sub(now), stop));
        let Some((left, stop)) = cut.filter(|&(left, _)| left < length) else {
            return (failure, length);
        };
        self.broker.backlog.mark_failing(cx, delivery.slot());
        let is_poison = failure.is_some_and(|failure| failure.cause == Cause::Poison);
        let cause = if is_poison { Cause::Poison } else { Cause::Deadline };
        (Some(RunFailure { cause, permanent: false, error: None, stop: Some(stop) }), left)
    }

    /// Tells the observer how likely a good message was to fail this run in the same way.
    fn weigh(
        &self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        run: Run,
        permanent: bool,
        times_out: bool,
    ) {
        let odds = match cx.workload.transient_rate(run.message).filter(|_| !permanent) {
            None => Odds { chance: 0.0, cause: Cause::Transient },
            Some(_) if times_out => Odds {
                chance: f64::from(!cx.faults.is_poisoned_by_deploy(run)),
                cause: Cause::Timeout,
            },
            Some(transient) => cx.faults.odds(run, transient),
        };
        if self.broker.is_unresolved(slot) {
            cx.observer.weigh(run.message, odds);
        }
    }

    /// Ends the run that is due first.
    #[inline(always)]
    pub(super) fn end_run(&mut self, cx: &mut Context<impl Observer>) {
        let id = self.run_ends.take_next();
        let worker = &self.pool[id];
        let (slot, failure, from) = (worker.current.slot(), worker.failure, worker.since);
        let (message, cause) = (self.broker[slot].info(), failure.map(|failure| failure.cause));
        cx.emit(Event::RunEnded { message, worker: id.0, failure: cause });
        self.broker.on_run_end(cx, id, failure.is_some());
        if let Some(failure) = failure {
            return self.fail_run(cx, id, failure);
        }
        self.broker.apply_effect(cx, slot);
        if self.defers_successes {
            return self.defer_success(cx, id);
        }
        let delivery = self.pool.take_current(id);
        self.acknowledge(cx, id, Success { delivery, from, to: cx.now() });
        self.move_on(cx.now(), id);
    }

    /// A success waits for the last run of its batch if they commit together, or if it is too late.
    #[inline(never)]
    fn defer_success(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        let (is_evicted, is_last) = (self.is_evicted(id, cx.now()), self.pool[id].batch.is_empty());
        self.pool.hold_success(id, cx.now());
        if is_evicted && is_last {
            return self.evict(cx, id, false);
        }
        if !is_evicted && (is_last || !self.scenario.queue.commits_batches()) {
            self.commit(cx, id);
        }
        self.move_on(cx.now(), id);
    }
}
