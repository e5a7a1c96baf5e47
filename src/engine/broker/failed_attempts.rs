//! Attempts that fail. `Retry::after_failure` decides what follows one, and these verbs carry it out.

use super::attempts::{Broker, Delivery};
use super::copies::SpareCopy;
use super::messages::{Flags, State};
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Loss, Observer};
use crate::engine::ids::Slot;
use crate::engine::luck::Purpose;
use crate::scenario::{
    Backoff, CrashRequeue, Failure, History, Holder, Jitter, NextStep, abandoned_lease,
};
use crate::units::Nanos;

/// How and why an attempt fails.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Failed {
    pub how: Failure,
    pub cause: Cause,
    /// The index of its `[[error]]`.
    pub error: Option<u8>,
}

impl Failed {
    pub fn plain(how: Failure, cause: Cause) -> Self {
        Self { how, cause, error: None }
    }
}

impl Broker<'_> {
    /// Draws the backoff after a message's current attempt, which is about to fail with `error`.
    #[inline(always)]
    pub fn backoff(&mut self, cx: &Context<impl Observer>, slot: Slot, error: Option<u8>) -> Nanos {
        // A replay, or a refund, can leave a stale copy's message with no attempt.
        let attempt = self[slot].attempts.max(1);
        let kind = self.scenario.failures.errors.kind(error);
        let attempt = match kind {
            Some(kind) if !kind.counts => self.backlog.messages.errors(slot).1 + 1,
            _ => attempt,
        };
        match kind.and_then(|kind| kind.backoff.as_ref()) {
            Some(own) => self.draw_wait(cx, slot, (own, attempt), Purpose::Jitter),
            None => self.usual_backoff(cx, slot, attempt),
        }
    }

    #[inline(always)]
    fn usual_backoff(&mut self, cx: &Context<impl Observer>, slot: Slot, attempt: u32) -> Nanos {
        match self.fixed_waits.get(attempt as usize - 1) {
            Some(&wait) => wait,
            None => {
                self.draw_wait(cx, slot, self.scenario.retry.layer_of(attempt), Purpose::Jitter)
            }
        }
    }

    /// Draws the wait of this number from a backoff.
    pub fn draw_wait(
        &mut self,
        cx: &Context<impl Observer>,
        slot: Slot,
        (backoff, number): (&Backoff, u32),
        purpose: Purpose,
    ) -> Nanos {
        let (luck, message) = (cx.workload.luck(), &self[slot]);
        let draw = match backoff.is_shared {
            true => luck.shared().uniform(purpose, number),
            false => luck.of(message.info().id).uniform(purpose, message.runs),
        };
        if backoff.jitter != Jitter::Decorrelated {
            return backoff.jittered(number, draw, None);
        }
        let previous = self.backlog.messages.previous_wait(slot);
        *previous.insert(backoff.jittered(number, draw, previous.filter(|_| number > 1)))
    }

    /// Fails the attempt of a copy, unless it is stale. True if its worker is to keep it and sleep
    /// for `backoff`; otherwise it is released.
    pub fn fail(
        &mut self,
        cx: &mut Context<impl Observer>,
        delivery: &mut Delivery,
        failed: Failed,
        backoff: Nanos,
    ) -> bool {
        let (slot, queue) = (delivery.slot(), &self.scenario.queue);
        if self.is_current(*delivery) {
            if failed.how == Failure::LeaseLost {
                cx.emit(Event::LeaseEnded { message: self[slot].info() });
            }
            self.record_failure(cx, slot, failed);
            let step = self.decide(cx.now(), slot, failed.how, backoff);
            if step.holder == Holder::Worker {
                delivery.giving_up = step.give_up;
                return true;
            }
            if step.holder == Holder::Lease && queue.renew_lease {
                // A renewed lease has had no timer so far, or only one for its limit.
                let since = delivery.delivered_at;
                let lease = queue.lease(self[slot].attempts.max(1)).expect("the queue has leases");
                let end = queue.noticed(since + abandoned_lease(lease, cx.now() - since));
                self.backlog.set_timer(cx, end, Action::EndLease(delivery.ticket));
            }
            self.carry_out(cx, slot, failed.how, step);
        } else if delivery.own_attempts > 0 {
            self.retry_copy(cx, SpareCopy { slot, attempts: delivery.own_attempts }, failed);
        } else if !delivery.is_repeat && self.was_overtaken_by_copy(slot, failed) {
            self.retry_copy(cx, SpareCopy { slot, attempts: self[slot].attempts.max(1) }, failed);
        }
        self.release(cx, slot);
        false
    }

    /// Fails the attempt of a copy that its worker has lost, by the rules for a crash.
    pub fn fail_as_crashed(
        &mut self,
        cx: &mut Context<impl Observer>,
        mut lost: Delivery,
        cause: Cause,
    ) {
        let waits = self.scenario.retry.crash.backoff;
        let backoff = if waits { self.backoff(cx, lost.slot(), None) } else { 0 };
        self.fail(cx, &mut lost, Failed::plain(Failure::Crash, cause), backoff);
    }

    /// Takes back a copy from a worker that is shutting down. It uses up no further attempt.
    pub fn hand_back(&mut self, cx: &mut Context<impl Observer>, delivery: Delivery, cause: Cause) {
        let slot = delivery.slot();
        if self.is_current(delivery) {
            let has_failed = self[slot].cause.is_some();
            if !has_failed {
                self.record_failure(cx, slot, Failed::plain(Failure::Crash, cause));
                self.backlog.messages.refund_attempt(slot);
            }
            self.backlog.messages.send_to_front(slot);
            self.end_wait(cx, slot, delivery.giving_up);
        }
        self.release(cx, slot);
    }

    /// Ends a worker's sleep on a copy. True if it may be rerun; otherwise it is released.
    pub fn wake(&mut self, cx: &mut Context<impl Observer>, delivery: Delivery) -> bool {
        let slot = delivery.slot();
        match (delivery.giving_up, &self.age_limit) {
            _ if !self.is_current(delivery) => {}
            (Some(reason), _) => self.dlq.give_up(cx, &mut self.backlog, slot, reason),
            (None, Some(limit)) if limit.forbids_rerun(cx.now(), &self.backlog, slot) => {
                limit.end(cx, &mut self.backlog, &mut self.dlq, slot);
            }
            (None, _) => return true,
        }
        self.release(cx, slot);
        false
    }

    pub fn end_lease(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        cx.emit(Event::LeaseEnded { message: self[slot].info() });
        let how = if self[slot].cause.is_some() { Failure::LeaseEnd } else { Failure::LeaseLost };
        self.record_failure(cx, slot, Failed::plain(how, Cause::Lease));
        let waits = self.scenario.retry.backoff_after_lease;
        let backoff = if waits { self.backoff(cx, slot, None) } else { 0 };
        let step = self.decide(cx.now(), slot, how, backoff);
        self.carry_out(cx, slot, how, step);
    }

    /// An attempt fails once, so a lease that ends after an error adds nothing.
    #[inline(always)]
    fn record_failure(&mut self, cx: &mut Context<impl Observer>, slot: Slot, failed: Failed) {
        let (Failed { cause, error, .. }, errors) = (failed, &self.scenario.failures.errors);
        if self[slot].cause.is_none() {
            self.backlog.messages.set_cause(slot, cause);
            self.backlog.mark_failing(cx, slot);
            if !errors.kinds.is_empty() {
                let counts = errors.kind(error).is_none_or(|kind| kind.counts);
                self.backlog.messages.set_error(slot, error, counts);
            }
            cx.emit(Event::AttemptFailed { message: self[slot].info(), cause });
        }
    }

    /// What follows a failure that has been recorded.
    #[inline(always)]
    fn decide(&self, now: Nanos, slot: Slot, how: Failure, backoff: Nanos) -> NextStep {
        let (messages, errors) = (&self.backlog.messages, &self.scenario.failures.errors);
        let mut history = messages.history(slot, now);
        let is_plain = errors.kinds.is_empty() || how == Failure::Crash;
        let (error, uncounted) = if is_plain { (None, 0) } else { messages.errors(slot) };
        let kind = errors.kind(error);
        if kind.is_some_and(|kind| !kind.counts) {
            history.attempts = uncounted.into();
        }
        let caps = self.scenario.caps(self[slot].job, kind);
        self.scenario.retry.after_failure(how, history, caps, || backoff)
    }

    #[inline(always)]
    fn carry_out(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        how: Failure,
        step: NextStep,
    ) {
        let (message, retry) = (self[slot].info(), &self.scenario.retry);
        if how == Failure::Crash {
            self.backlog.messages.count_crash(slot, step.history);
            if retry.crash.requeue == CrashRequeue::Front {
                self.backlog.messages.send_to_front(slot);
            }
        } else if how == Failure::LeaseLost && !retry.lease_uses_attempt {
            self.backlog.messages.refund_attempt(slot);
        }
        if step.leaves_lane && self[slot].is(Flags::IN_LANE) {
            self.backlog.leave_lane(cx, slot);
            cx.emit(Event::LeftLane { message });
        }
        match (step.holder, step.wait) {
            (Holder::Worker | Holder::Lease, _) => {}
            (Holder::Broker, 0) => self.end_wait(cx, slot, step.give_up),
            (Holder::Broker, length) => {
                self.start_wait(cx, slot, length, |ticket| Action::EndWait(ticket, step.give_up));
            }
            (Holder::Nobody, _) => {
                self.backlog.resolve(cx, slot, State::Done);
                let cause = self[slot].cause.expect("it failed");
                cx.emit(Event::Lost { message, loss: Loss::Dropped, cause });
            }
        }
    }

    /// Whether a copy has completed the message under its original, which is then one of the copies.
    fn was_overtaken_by_copy(&self, slot: Slot, failed: Failed) -> bool {
        self.scenario.retry.copy_after.is_some()
            && matches!(failed.how, Failure::Error | Failure::Deferred)
            && !matches!(failed.cause, Cause::BatchMate | Cause::Deadline)
            && self[slot].state == State::Done
            && self[slot].is(Flags::APPLIED)
    }

    /// A copy that `retry.copy_after` made is retried by its own count. Its end goes unnoticed.
    fn retry_copy(&mut self, cx: &mut Context<impl Observer>, copy: SpareCopy, failed: Failed) {
        let (SpareCopy { slot, attempts }, scenario) = (copy, self.scenario);
        let history = self.backlog.messages.history(slot, cx.now());
        let history = History { attempts: attempts.into(), ..history };
        let kind = scenario.failures.errors.kind(failed.error).filter(|kind| kind.counts);
        let caps = scenario.caps(self[slot].job, kind);
        let backoff = || match kind.and_then(|kind| kind.backoff.as_ref()) {
            Some(own) => self.draw_wait(cx, slot, (own, attempts), Purpose::Jitter),
            None => self.usual_backoff(cx, slot, attempts),
        };
        let step = scenario.retry.after_failure(failed.how, history, caps, backoff);
        if step.holder == Holder::Broker && step.give_up.is_none() {
            let end = if step.wait > 0 { self.end_of_wait(cx.now(), step.wait) } else { cx.now() };
            self.copy_wait(cx, copy, end, 1);
        }
    }
}
