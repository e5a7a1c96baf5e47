//! The broker as its workers see it: each attempt, from its delivery to its success, its failure
//! or the end of its lease.

use std::ops::Index;

use super::backlog::Backlog;
use super::dlq::DeadLetters;
use super::gates::Gates;
use super::messages::{Flags, Message, State};
use super::ready::Admits;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Loss, Observer, Reason, Use};
use crate::engine::gauges::Obstacle;
use crate::engine::halt::Halt;
use crate::engine::ids::{Slot, Ticket, WorkerId};
use crate::engine::luck::Purpose;
use crate::engine::timers::Action;
use crate::scenario::{Dedupe, Failure, Holder, Jitter, NextStep, Scenario, abandoned_lease};
use crate::units::Nanos;

/// A worker's copy of a message. It is current while its ticket is valid, and stale after that.
/// Each must come back through [`Broker::release`], [`Broker::complete`] or [`Broker::fail`].
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::engine) struct Delivery {
    ticket: Ticket,
    delivered_at: Nanos,
    /// The message's replays at delivery. A copy from before a replay can complete nothing.
    replays: u8,
    /// Set while the worker sleeps after the last attempt.
    giving_up: Option<Reason>,
}

impl Delivery {
    #[inline(always)]
    pub fn slot(&self) -> Slot {
        self.ticket.slot
    }
}

pub(in crate::engine) struct Broker<'s> {
    scenario: &'s Scenario,
    pub backlog: Backlog,
    dlq: DeadLetters<'s>,
    gates: Option<Gates>,
    /// Whether a lease can end under its worker. A renewed one cannot.
    has_fixed_leases: bool,
    /// The first few backoffs, where they have no jitter.
    fixed_waits: Vec<Nanos>,
}

impl<'s> Broker<'s> {
    pub fn new(cx: &mut Context<impl Observer>, scenario: &'s Scenario, can_fail: bool) -> Self {
        let (queue, backoff) = (&scenario.queue, &scenario.retry.backoff);
        let fixed = if backoff.is_random() { 0 } else { 32 };
        Self {
            scenario,
            backlog: Backlog::new(scenario),
            dlq: DeadLetters::new(cx, scenario),
            gates: Gates::new(scenario),
            has_fixed_leases: can_fail && !queue.leases.is_empty() && !queue.renew_lease,
            fixed_waits: (1..=fixed).map(|attempt| backoff.nominal(attempt)).collect(),
        }
    }

    pub fn has_gates(&self) -> bool {
        self.gates.is_some()
    }

    #[inline(always)]
    pub fn is_drained(&self) -> bool {
        self.backlog.messages.backlog() == 0 && !self.dlq.has_replays_left()
    }

    pub fn dlq_holds_a_lane(&self) -> bool {
        self.dlq.holds_a_lane()
    }

    #[inline(always)]
    pub fn is_current(&self, delivery: Delivery) -> bool {
        self.backlog.messages.is_valid(delivery.ticket)
    }

    #[inline(always)]
    pub fn enqueue(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        self.dlq.enqueue(cx, &mut self.backlog, slot);
    }

    /// Does what one of the broker's own timers says.
    pub fn on_timer(&mut self, cx: &mut Context<impl Observer>, action: Action) {
        match action {
            _ if self.backlog.is_void(action) => {}
            Action::EndLease(ticket) => self.end_lease(cx, ticket.slot),
            Action::EndWait(ticket, giving_up) => self.end_wait(cx, ticket.slot, giving_up),
            Action::ExpireOldest => self.backlog.expire_oldest(cx),
            Action::ExpireDeadLetter(ticket) => self.dlq.expire(cx, &mut self.backlog, ticket.slot),
            Action::Replay(index) => self.dlq.replay(cx, &mut self.backlog, index),
            // It only makes an instant at which workers choose again.
            Action::TryGates => {}
            _ => unreachable!("{action:?} is the pool's"),
        }
    }

    /// Reports the backlog as unfinished.
    pub fn cut_off(&mut self, cx: &mut Context<impl Observer>) {
        let mut next = self.backlog.messages.oldest();
        while let Some(slot) = next {
            next = self.backlog.messages.next_younger(slot);
            self.backlog.end_first_wait(cx, slot);
            cx.emit(Event::Unfinished { message: self[slot].info(), runs: self[slot].runs });
        }
    }
}

/// Choosing what to deliver. A message that is taken must be delivered.
impl Broker<'_> {
    #[inline(always)]
    pub fn admits(&self, now: Nanos) -> Admits {
        match &self.gates {
            Some(gates) => gates.admits(now, self.backlog.messages.in_flight()),
            None => Admits { untried: true, tried: true },
        }
    }

    #[inline(always)]
    pub fn admits_prefetch(&self) -> bool {
        self.gates.as_ref().is_none_or(Gates::admits_prefetch)
    }

    #[inline(always)]
    pub fn take(&mut self, now: Nanos) -> Option<Slot> {
        self.backlog.take(self.admits(now))
    }

    /// Under partitioned ordering, takes the first message whose owner `can_take` it.
    pub fn take_owned(
        &mut self,
        now: Nanos,
        can_take: impl Fn(WorkerId) -> bool,
    ) -> Option<(Slot, WorkerId)> {
        self.backlog.take_owned(self.admits(now), can_take)
    }

    /// The message behind this one in its lane, if a batch may take it along.
    pub fn take_follower(&self, now: Nanos, slot: Slot) -> Option<Slot> {
        let (follower, admits) = (self[slot].follower()?, self.admits(now));
        let admitted =
            if self[follower].is(Flags::IN_FLIGHT) { admits.tried } else { admits.untried };
        (admitted && self[follower].state == State::Behind).then_some(follower)
    }

    /// What holds messages back, and how many, where so many `reruns` wait in their workers.
    pub fn obstacle(&mut self, now: Nanos, reruns: u32) -> Option<(Obstacle, u32)> {
        let in_flight = self.backlog.messages.in_flight();
        let untried = self.backlog.messages.backlog() - in_flight;
        let by_order = (untried > 0).then_some((Obstacle::Order, untried));
        let Some(gates) = &self.gates else { return by_order };
        let (has_untried, tried) = self.backlog.waiting();
        match gates.obstacle(now, in_flight, has_untried, tried + reruns > 0) {
            Obstacle::Order => by_order,
            Obstacle::InFlightLimit => Some((Obstacle::InFlightLimit, untried)),
            // Under ordering, the rest of each lane waits at the same gate.
            gate => Some((gate, untried + tried + reruns)),
        }
    }

    pub fn set_gate_timer(&mut self, cx: &mut Context<impl Observer>) {
        if let Some(gates) = &mut self.gates {
            gates.set_timer(cx);
        }
    }
}

/// Attempts and their runs.
impl Broker<'_> {
    /// Starts an attempt. Gives the worker's copy, and whether the message was tried before.
    #[inline(always)]
    pub fn deliver(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        worker: WorkerId,
    ) -> (Delivery, bool) {
        let (ticket, is_retry) = self.backlog.messages.deliver(slot);
        self.retain(cx, slot);
        self.count_attempt(cx, slot, worker);
        if let Some(gates) = &mut self.gates {
            gates.on_attempt(cx.now(), worker, is_retry);
        }
        if self.has_fixed_leases {
            self.backlog.set_timer(cx, cx.now() + self.lease(slot), Action::EndLease(ticket));
        }
        let replays = self[slot].replays;
        (Delivery { ticket, delivered_at: cx.now(), replays, giving_up: None }, is_retry)
    }

    /// Starts another attempt on each of the copies that a worker slept on. They take one token.
    pub fn rerun(&mut self, cx: &mut Context<impl Observer>, worker: WorkerId, kept: &[Delivery]) {
        if let Some(gates) = &mut self.gates {
            gates.on_attempt(cx.now(), worker, true);
        }
        kept.iter().for_each(|delivery| self.count_attempt(cx, delivery.slot(), worker));
    }

    #[inline(always)]
    fn count_attempt(&mut self, cx: &mut Context<impl Observer>, slot: Slot, worker: WorkerId) {
        let attempt = self.backlog.messages.count_attempt(slot);
        cx.emit(Event::AttemptStarted { message: self[slot].info(), worker: worker.0, attempt });
    }

    #[inline(always)]
    pub fn on_run_start(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        self.backlog.end_first_wait(cx, slot);
        self.backlog.messages.count_run(slot);
    }

    #[inline(always)]
    pub fn on_run_end(&mut self, cx: &mut Context<impl Observer>, worker: WorkerId, failed: bool) {
        if let Some(gates) = &mut self.gates {
            gates.on_run_end(cx, worker, failed);
        }
    }

    pub fn mark_poison(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        if !self[slot].is(Flags::POISON) && self[slot].state.is_in_backlog() {
            self.backlog.messages.set(slot, Flags::POISON, true);
            cx.emit(Event::BecamePoison { message: self[slot].info() });
        }
    }

    #[inline(always)]
    pub fn apply_effect(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        let repeats = self[slot].is(Flags::APPLIED)
            && match self.scenario.handler.dedupe {
                Dedupe::None => true,
                Dedupe::MessageId => !self[slot].is(Flags::APPLIED_UNDER_ID),
                Dedupe::Idempotent => false,
            };
        self.backlog.messages.set(slot, Flags::APPLIED | Flags::APPLIED_UNDER_ID, true);
        if repeats {
            cx.emit(Event::EffectRepeated { message: self[slot].info() });
        }
    }

    /// What a success on this copy would be worth now.
    #[inline(always)]
    pub fn worth_of_success(&self, delivery: Delivery) -> Use {
        let message = &self[delivery.slot()];
        match message.state {
            state if state.is_in_backlog() && message.replays == delivery.replays => Use::Useful,
            State::Deleted => Use::Discarded,
            _ => Use::Duplicate,
        }
    }

    /// Completes a message with a copy whose success is useful, and releases that copy.
    #[inline(always)]
    pub fn complete(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        let has_failed = self[slot].is_failing() || self[slot].replays > 0;
        self.backlog.resolve(cx, slot, State::Done);
        cx.emit(Event::Completed { message: self[slot].info(), has_failed });
        self.release(cx, slot);
    }

    /// Keeps a message's slot until one more [`release`](Self::release).
    #[inline(always)]
    pub fn retain(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        if !self.backlog.messages.add_copy(slot) {
            cx.halt(Halt::TooManyCopies);
        }
    }

    #[inline(always)]
    pub fn release(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        self.backlog.messages.remove_copy(slot);
        self.backlog.free_if_gone(cx, slot);
    }

    /// Releases a copy that was never free to run, and refunds its attempt.
    pub fn take_back(&mut self, cx: &mut Context<impl Observer>, delivery: Delivery) {
        if self.is_current(delivery) {
            self.backlog.take_back(cx, delivery.slot());
        }
        self.release(cx, delivery.slot());
    }
}

/// Failures. `Retry::after_failure` decides what follows one, and these verbs carry it out.
impl Broker<'_> {
    /// Draws the backoff after a message's current attempt.
    pub fn backoff(&mut self, cx: &Context<impl Observer>, slot: Slot) -> Nanos {
        let (backoff, message) = (&self.scenario.retry.backoff, &self[slot]);
        // A replay, or a refund, can leave a stale copy's message with no attempt.
        let attempt = message.attempts.max(1);
        if let Some(&wait) = self.fixed_waits.get(attempt as usize - 1) {
            return wait;
        }
        let draw = cx.workload.luck().of(message.info().id).uniform(Purpose::Jitter, message.runs);
        if backoff.jitter != Jitter::Decorrelated {
            return backoff.jittered(attempt, draw, None);
        }
        let previous = self.backlog.messages.previous_wait(slot);
        *previous.insert(backoff.jittered(attempt, draw, previous.filter(|_| attempt > 1)))
    }

    /// Fails the attempt of a copy, unless it is stale. True if its worker is to keep it and sleep
    /// for `backoff`; otherwise it is released.
    pub fn fail(
        &mut self,
        cx: &mut Context<impl Observer>,
        delivery: &mut Delivery,
        (failure, cause): (Failure, Cause),
        backoff: Nanos,
    ) -> bool {
        let (slot, retry) = (delivery.slot(), &self.scenario.retry);
        if self.is_current(*delivery) {
            self.record_failure(cx, slot, cause);
            let history = self.backlog.messages.history(slot, cx.now());
            let step = retry.after_failure(failure, history, retry.caps(), || backoff);
            if step.holder == Holder::Worker {
                delivery.giving_up = step.give_up;
                return true;
            }
            if step.holder == Holder::Lease && !self.has_fixed_leases {
                // A renewed lease has had no timer so far.
                let since = delivery.delivered_at;
                let end = since + abandoned_lease(self.lease(slot), cx.now() - since);
                self.backlog.set_timer(cx, end, Action::EndLease(delivery.ticket));
            }
            if failure == Failure::Crash {
                self.backlog.messages.count_crash(slot, step.history);
            }
            self.carry_out(cx, slot, step);
        }
        self.release(cx, slot);
        false
    }

    /// Ends a worker's sleep on a copy. True if it may be rerun; otherwise it is released.
    pub fn wake(&mut self, cx: &mut Context<impl Observer>, delivery: Delivery) -> bool {
        match delivery.giving_up {
            _ if !self.is_current(delivery) => {}
            Some(reason) => self.dlq.give_up(cx, &mut self.backlog, delivery.slot(), reason),
            None => return true,
        }
        self.release(cx, delivery.slot());
        false
    }

    fn lease(&self, slot: Slot) -> Nanos {
        self.scenario.queue.lease(self[slot].attempts).expect("the queue has leases")
    }

    fn end_lease(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        cx.emit(Event::LeaseEnded { message: self[slot].info() });
        self.record_failure(cx, slot, Cause::Lease);
        let (retry, history) =
            (&self.scenario.retry, self.backlog.messages.history(slot, cx.now()));
        let backoff = || self.backoff(cx, slot);
        let step = retry.after_failure(Failure::LeaseEnd, history, retry.caps(), backoff);
        self.carry_out(cx, slot, step);
    }

    /// An attempt fails once, so a lease that ends after an error adds nothing.
    fn record_failure(&mut self, cx: &mut Context<impl Observer>, slot: Slot, cause: Cause) {
        if self[slot].cause.is_none() {
            self.backlog.messages.set_cause(slot, cause);
            self.backlog.mark_failing(cx, slot);
            cx.emit(Event::AttemptFailed { message: self[slot].info(), cause });
        }
    }

    fn carry_out(&mut self, cx: &mut Context<impl Observer>, slot: Slot, step: NextStep) {
        let message = self[slot].info();
        if step.leaves_lane && self[slot].is(Flags::IN_LANE) {
            self.backlog.leave_lane(cx, slot);
            cx.emit(Event::LeftLane { message });
        }
        match (step.holder, step.wait) {
            (Holder::Worker | Holder::Lease, _) => {}
            (Holder::Broker, 0) => self.end_wait(cx, slot, step.give_up),
            (Holder::Broker, length) => {
                let ticket = self.backlog.messages.change(slot, State::Waiting);
                cx.emit(Event::WaitStarted { message, worker: None, length });
                let end = cx.now().saturating_add(length);
                self.backlog.set_timer(cx, end, Action::EndWait(ticket, step.give_up));
            }
            (Holder::Nobody, _) => {
                self.backlog.resolve(cx, slot, State::Done);
                let cause = self[slot].cause.expect("it failed");
                cx.emit(Event::Lost { message, loss: Loss::Dropped, cause });
            }
        }
    }

    fn end_wait(&mut self, cx: &mut Context<impl Observer>, slot: Slot, give_up: Option<Reason>) {
        match give_up {
            Some(reason) => self.dlq.give_up(cx, &mut self.backlog, slot, reason),
            None => self.backlog.requeue(cx, slot),
        }
    }
}

impl Index<Slot> for Broker<'_> {
    type Output = Message;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Message {
        &self.backlog[slot]
    }
}
