//! A run of the handler, from its start to what its success achieves.

use super::pool::{RunFailure, Stop, Success};
use super::run_ends::REACH;
use super::state::Queue;
use crate::engine::action::Action;
use crate::engine::broker::Message;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Odds};
use crate::engine::faults::Run;
use crate::engine::halt::Halt;
use crate::engine::ids::{Slot, WorkerId};
use crate::engine::switches::Switches;
use crate::engine::workload::RunDraw;
use crate::scenario::{AfterTimeout, Overrun, PoisonEffect, limits};
use crate::units::{NEVER, Nanos};

/// The run of a message that starts now.
#[inline(always)]
fn run_of(cx: &Context<impl Observer>, message: &Message) -> Run {
    let info = message.info();
    Run { now: cx.now(), number: message.runs, luck: cx.workload.luck().of(info.id), message: info }
}

impl Queue<'_> {
    /// Starts a worker on its current message, whose run has been counted. This fixes how it ends.
    #[inline(always)]
    pub(super) fn start_run(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        id: WorkerId,
        slot: Slot,
        message: &Message,
    ) {
        self.broker.on_run_start(cx, on, slot, message);
        let draw =
            if message.runs == 1 { message.first_run } else { self.draw_later_run(cx, slot) };
        let fault =
            if on.has(Switches::FAULTS) { cx.faults.strike(run_of(cx, message)) } else { None };
        let (length, cause) = match message.was_born_poison() {
            true => (draw.length(), Some(Cause::Poison)),
            false => (draw.length(), fault.or(draw.fails().then_some(Cause::Transient))),
        };
        if cause.is_some() || length > self.timeout {
            return self.start_failing_run(cx, id, slot, cause, length);
        }
        self.begin_run(cx, on, id, message, (None, length));
    }

    #[inline(never)]
    fn draw_later_run(&self, cx: &Context<impl Observer>, slot: Slot) -> RunDraw {
        cx.workload.draw_run(cx.on, run_of(cx, &self.broker[slot]))
    }

    #[inline(never)]
    fn start_failing_run(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        slot: Slot,
        cause: Option<Cause>,
        length: Nanos,
    ) {
        let plan = self.plan_failure(cx, slot, cause, length);
        let message = self.broker[slot];
        self.begin_run(cx, cx.on, id, &message, plan);
    }

    /// Sets a worker to work for `length`, with its overhead and unless that is cut short.
    #[inline(always)]
    fn begin_run(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        id: WorkerId,
        message: &Message,
        (mut failure, mut length): (Option<RunFailure>, Nanos),
    ) {
        let now = cx.now();
        if on.has(Switches::OVERHEAD) && self.pool[id].pays_overhead {
            length = length.saturating_add(self.scenario.queue.overhead);
        }
        if on.has(Switches::CUTS) {
            (failure, length) = self.cut_run(cx, id, failure, length);
        }
        self.pool.start_run(on, id, now, failure);
        match length {
            ..=REACH => self.run_ends.add(now, id, now + length),
            _ => cx.set_timer_after(length - REACH, Action::NearRunEnd(self.pool.shift(id))),
        }
        cx.emit_under(
            on,
            Event::RunStarted { message: message.info(), worker: id.0, run: message.runs },
        );
        if on.has(Switches::OWNERS) {
            let is_failing = match on.has(Switches::CUTS) {
                true => self.broker[self.pool[id].current.slot()].is_failing(),
                false => message.is_failing(),
            };
            self.broker.backlog.stall_worker(now, id, is_failing);
        }
    }

    /// How a run that is set to fail, or to outlast the timeout, ends, and after how long.
    fn plan_failure(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        cause: Option<Cause>,
        length: Nanos,
    ) -> (Option<RunFailure>, Nanos) {
        let run = run_of(cx, &self.broker[slot]);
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
    pub(super) fn end_run(&mut self, cx: &mut Context<impl Observer>, on: Switches) {
        let id = self.run_ends.take_next();
        let worker = &self.pool[id];
        let (delivery, from) = (worker.current, worker.since);
        if let Some(failure) = worker.failure {
            return self.fail_run(cx, id, failure);
        }
        // Most messages succeed at once. Apart from the others, the code for them has no branch.
        match self.broker[delivery.slot()].is_untroubled() {
            true => self.succeed(cx, on, id, Success { delivery, from, to: cx.now() }),
            false => self.succeed_after_trouble(cx, id),
        }
    }

    #[inline(never)]
    fn succeed_after_trouble(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        let (delivery, from) = (self.pool[id].current, self.pool[id].since);
        self.succeed(cx, cx.on, id, Success { delivery, from, to: cx.now() });
    }

    #[inline(always)]
    fn succeed(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        id: WorkerId,
        success: Success,
    ) {
        let slot = success.delivery.slot();
        self.report_end(cx, on, (id, slot), None);
        let message = self.broker.apply_effect(cx, slot);
        if on.has(Switches::LATE_COMMITS) {
            return self.defer_success(cx, id);
        }
        self.acknowledge(cx, on, id, success, &message);
        if !self.pool.finish_current(on, id, success.to) && on.has(Switches::OWNERS) {
            self.broker.backlog.stall_worker(success.to, id, false);
        }
    }

    /// A success waits for the last run of its batch if they commit together, or if it is too late.
    #[inline(never)]
    fn defer_success(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        let (is_evicted, is_last) =
            (self.is_evicted(id, cx.now()), self.pool[id].hand.batch.is_empty());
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
