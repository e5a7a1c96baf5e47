//! The broker as its workers see it: each attempt, from its delivery to its success.
//! `failed_attempts` has the verbs for those that fail.

use std::ops::Index;

use super::backlog::Backlog;
use super::copies::{Copies, SpareCopy};
use super::dlq::DeadLetters;
use super::expiry::AgeLimit;
use super::gates::Gates;
use super::messages::{Flags, Message, Start, State};
use super::ready::Admits;
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Event, Observer, Reason, Use};
use crate::engine::gauges::{Gauges, Obstacle};
use crate::engine::halt::Halt;
use crate::engine::ids::{LaneId, Slot, Ticket, WorkerId};
use crate::engine::script::detail_of;
use crate::engine::switches::Switches;
use crate::scenario::{Dedupe, Scenario};
use crate::units::{NEVER, Nanos};

/// A worker's copy of a message. It is current while its ticket is valid, and stale after that.
/// Each must come back through [`Broker::release`], [`Broker::complete`] or [`Broker::fail`].
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::engine) struct Delivery {
    pub(super) ticket: Ticket,
    pub delivered_at: Nanos,
    /// The message's replays at delivery. A copy from before a replay can complete nothing.
    pub(super) replays: u8,
    /// Set while the worker sleeps after the last attempt.
    pub(super) giving_up: Option<Reason>,
    /// Of a copy that `retry.copy_after` made, which is stale from the start; 0 for any other.
    pub(super) own_attempts: u32,
    /// Of a follower under `retry.repeat_followers`. It too is stale, and completes nothing.
    pub(super) is_repeat: bool,
}

impl Delivery {
    #[inline(always)]
    pub fn slot(&self) -> Slot {
        self.ticket.slot
    }
}

pub(in crate::engine) struct Broker<'s> {
    pub(super) scenario: &'s Scenario,
    pub backlog: Backlog,
    pub(super) dlq: DeadLetters<'s>,
    pub(super) gates: Option<Gates>,
    /// Under `retry.wait_in_order`, when the latest wait ends.
    pub(super) last_wait_end: Nanos,
    /// Messages that `queue.max_length` has removed.
    pub(super) overflowed: u64,
    pub(super) age_limit: Option<AgeLimit>,
    pub(super) copies: Copies,
    /// False in the baseline.
    pub(super) can_fail: bool,
    /// The first few backoffs, where they have no jitter.
    pub(super) fixed_waits: Vec<Nanos>,
}

impl<'s> Broker<'s> {
    pub fn new(cx: &mut Context<impl Observer>, scenario: &'s Scenario, can_fail: bool) -> Self {
        let Scenario { queue, retry, .. } = scenario;
        let fixed = if retry.backoff.is_random() || retry.first_layer > 0 { 0 } else { 32 };
        Self {
            scenario,
            backlog: Backlog::new(scenario),
            dlq: DeadLetters::new(cx, scenario),
            gates: cx.on.has(Switches::GATES).then(|| Gates::new(scenario)),
            last_wait_end: 0,
            overflowed: 0,
            age_limit: queue.expiry.map(AgeLimit::new),
            copies: Copies::default(),
            can_fail,
            fixed_waits: (1..=fixed).map(|attempt| retry.backoff.nominal(attempt)).collect(),
        }
    }

    /// The gauges that are about messages.
    pub fn gauges(&self, now: Nanos) -> Gauges {
        Gauges { overflowed: self.overflowed, ..self.backlog.gauges(now) }
    }

    #[inline(always)]
    fn gates_under(&mut self, on: Switches) -> Option<&mut Gates> {
        self.gates.as_mut().filter(|_| on.has(Switches::GATES))
    }

    #[inline(always)]
    pub fn is_drained(&self) -> bool {
        self.backlog.messages.backlog() == 0
            && !self.dlq.has_replays_left()
            && self.copies.count() == 0
    }

    pub fn is_unresolved(&self, slot: Slot) -> bool {
        self[slot].state.is_in_backlog()
    }

    pub fn dlq_holds_a_lane(&self) -> bool {
        self.dlq.holds_a_lane()
    }

    #[inline(always)]
    pub fn is_current(&self, delivery: Delivery) -> bool {
        self.backlog.messages.is_valid(delivery.ticket)
    }

    #[inline(always)]
    pub fn enqueue(&mut self, cx: &mut Context<impl Observer>, on: Switches, slot: Slot) {
        match on.has(Switches::DIVERSION) {
            true => self.dlq.enqueue(cx, &mut self.backlog, slot),
            false => self.backlog.enqueue(cx, on, slot),
        }
        if on.has(Switches::DELAYS) {
            self.delay(cx, slot);
        }
    }

    #[inline(never)]
    fn delay(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        let own = detail_of(self.scenario, self[slot].info().id).and_then(|detail| detail.delay);
        let delay = own.unwrap_or(self.scenario.traffic.delay);
        if delay > 0 && self[slot].state.is_in_backlog() {
            self.start_wait(cx, slot, delay, Action::EndDelay);
        }
    }

    /// Brings the age limit and the span up to date, before workers choose.
    #[inline(never)]
    pub fn tidy(&mut self, cx: &mut Context<impl Observer>) {
        if let Some(limit) = &mut self.age_limit {
            limit.end_returned(cx, &mut self.backlog, &mut self.dlq);
            limit.set_timer(cx, &self.backlog);
        }
        if let Some(gates) = &mut self.gates {
            gates.trim_span(&self.backlog.messages);
        }
    }

    /// Stops all deliveries for a while. The scenario must say that something can.
    pub fn pause(&mut self, until: Nanos) {
        if let Some(gates) = &mut self.gates {
            gates.pause(until);
        }
    }

    /// Does what one of the broker's own timers says, but for the end of a lease.
    #[inline(always)]
    pub fn on_timer(&mut self, cx: &mut Context<impl Observer>, action: Action) {
        match action {
            _ if self.backlog.is_void(action) => {}
            Action::EndWait(ticket, giving_up) => self.end_wait(cx, ticket.slot, giving_up),
            Action::EndDelay(ticket) => self.backlog.line_up(ticket.slot, cx.now()),
            Action::EndCopyWait { slot, attempts, count } => {
                let lane = self.backlog.owner(slot).map_or(LaneId(0), |_| self[slot].lane);
                self.copies.end_wait(lane, SpareCopy { slot, attempts }, count);
            }
            Action::CheckAges => {
                if let Some(limit) = &mut self.age_limit {
                    limit.on_timer(cx, &mut self.backlog, &mut self.dlq);
                }
            }
            Action::ExpireOldest => self.backlog.expire_oldest(cx),
            Action::ExpireDeadLetter(ticket) => self.dlq.expire(cx, &mut self.backlog, ticket.slot),
            Action::Replay(index) => self.dlq.replay(cx, &mut self.backlog, index),
            // It only makes an instant at which workers choose again.
            Action::TryGates => {}
            _ => unreachable!("{action:?} is the pool's"),
        }
    }

    #[inline(always)]
    pub(super) fn end_wait(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        give_up: Option<Reason>,
    ) {
        match give_up {
            Some(reason) => self.dlq.give_up(cx, &mut self.backlog, slot, reason),
            None => self.backlog.requeue(cx, slot),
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
    fn admits(&self, on: Switches, now: Nanos) -> Admits {
        match self.gates.as_ref().filter(|_| on.has(Switches::GATES)) {
            Some(gates) => gates.admits(now, self.backlog.messages.in_flight()),
            None => Admits::ALL,
        }
    }

    pub fn admits_rerun(&self, now: Nanos) -> bool {
        self.gates.as_ref().is_none_or(|gates| gates.admits_rerun(now))
    }

    #[inline(always)]
    pub fn admits_prefetch(&self) -> bool {
        self.gates.as_ref().is_none_or(Gates::admits_prefetch)
    }

    #[inline(always)]
    pub fn take(&mut self, on: Switches, now: Nanos) -> Option<Slot> {
        self.backlog.take(self.admits(on, now))
    }

    /// As [`take`](Self::take), whether or not the message's lane has an owner.
    pub fn take_any(&mut self, now: Nanos) -> Option<Slot> {
        self.backlog.take_any(self.admits(Switches::all(), now))
    }

    /// Under partitioned ordering, takes the first message whose owner `can_take` it.
    pub fn take_owned(
        &mut self,
        now: Nanos,
        can_take: impl Fn(WorkerId) -> bool,
    ) -> Option<(Slot, WorkerId)> {
        self.backlog.take_owned(self.admits(Switches::all(), now), can_take)
    }

    /// The message behind this one in its lane, if a batch may take it along.
    pub fn take_follower(&self, now: Nanos, slot: Slot) -> Option<Slot> {
        let (follower, admits) = (self[slot].follower()?, self.admits(Switches::all(), now));
        let admitted =
            if self[follower].is(Flags::IN_FLIGHT) { admits.tried } else { admits.untried };
        (admitted && self[follower].state == State::Behind).then_some(follower)
    }

    /// What holds messages back, and how many, where so many `reruns` wait in their workers.
    pub fn obstacle(&mut self, now: Nanos, reruns: u32) -> Option<(Obstacle, u32)> {
        let (in_flight, untried) = (self.backlog.messages.in_flight(), self.backlog.due_untried());
        let by_order = (untried > 0).then_some((Obstacle::Order, untried));
        let Some(gates) = &self.gates else { return by_order };
        let (has_untried, tried) = self.backlog.waiting();
        match gates.obstacle(now, in_flight, has_untried, tried + reruns > 0) {
            Obstacle::Order => by_order,
            limit @ (Obstacle::InFlightLimit | Obstacle::Span) => Some((limit, untried)),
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
    /// Starts an attempt, and counts its run unless that starts later. Gives the worker's copy, the
    /// message, and whether that was tried before.
    #[inline(always)]
    pub fn deliver(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        slot: Slot,
        worker: WorkerId,
        start: Start,
    ) -> (Delivery, Message, bool) {
        let (now, (message, is_retry)) = (cx.now(), self.backlog.messages.deliver(on, slot, start));
        let Message { attempts: attempt, version, replays, .. } = message;
        limit_copies(cx, &message);
        let (ticket, info) = (Ticket { slot, version }, message.info());
        cx.emit_under(on, Event::AttemptStarted { message: info, worker: worker.0, attempt });
        if let Some(gates) = self.gates_under(on) {
            gates.on_attempt(now, worker, is_retry);
            if !is_retry {
                gates.on_first_delivery(slot, info.id);
            }
        }
        if on.has(Switches::LEASE_LIMITS) {
            self.backlog.set_timer(cx, self.lease_end(slot, now), Action::EndLease(ticket));
        }
        (Delivery { ticket, delivered_at: now, replays, ..Delivery::default() }, message, is_retry)
    }

    /// A copy that is no attempt. The message must have been [`retain`](Self::retain)ed for it.
    pub(super) fn stale_delivery(&self, slot: Slot, delivered_at: Nanos) -> Delivery {
        let (ticket, replays) = (self.backlog.messages.void_ticket(slot), self[slot].replays);
        Delivery { ticket, delivered_at, replays, ..Delivery::default() }
    }

    /// The followers that a worker repeats before it reports the failure of `head`.
    pub fn repeat_followers(
        &mut self,
        cx: &mut Context<impl Observer>,
        head: Delivery,
    ) -> Vec<Delivery> {
        let first = self[head.slot()].follower().filter(|_| self.is_current(head));
        let went_along = |&slot: &Slot| {
            self[slot].state == State::Behind
                && self.backlog.messages.queued_at(slot) <= head.delivered_at
        };
        let repeats: Vec<_> = std::iter::successors(first, |&slot| self[slot].follower())
            .take_while(went_along)
            .take(self.scenario.retry.repeat_followers as usize)
            .map(|slot| Delivery {
                is_repeat: true,
                ..self.stale_delivery(slot, head.delivered_at)
            })
            .collect();
        repeats.iter().for_each(|repeat| self.retain(cx, repeat.slot()));
        if let followers @ 1.. = repeats.len() as u32 {
            cx.emit(Event::FollowersRepeated { message: self[head.slot()].info(), followers });
        }
        repeats
    }

    /// When a worker loses a message that was delivered `at` then; `NEVER` if it cannot.
    #[inline(always)]
    pub fn lease_end(&self, slot: Slot, at: Nanos) -> Nanos {
        let queue = &self.scenario.queue;
        let limit = queue.lease_limit(self[slot].attempts.max(1));
        limit.map_or(NEVER, |limit| queue.noticed(at + limit))
    }

    /// Starts another attempt on each of the copies that a worker slept on. They take one token.
    pub fn rerun(&mut self, cx: &mut Context<impl Observer>, worker: WorkerId, kept: &[Delivery]) {
        if let Some(gates) = &mut self.gates {
            gates.on_attempt(cx.now(), worker, true);
        }
        for slot in kept.iter().map(Delivery::slot) {
            let attempt = self.backlog.messages.count_attempt(slot);
            cx.emit(Event::AttemptStarted {
                message: self[slot].info(),
                worker: worker.0,
                attempt,
            });
        }
    }

    /// Counts a run that does not start with its delivery, and gives its message.
    pub fn count_run(&mut self, slot: Slot) -> Message {
        self.backlog.messages.count_run(slot);
        self[slot]
    }

    #[inline(always)]
    pub fn on_run_start(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        slot: Slot,
        message: &Message,
    ) {
        if on.has(Switches::LANES) && message.is(Flags::UNRUN) {
            self.backlog.end_first_wait(cx, slot);
        }
    }

    #[inline(always)]
    pub fn on_run_end(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        worker: WorkerId,
        failed: bool,
    ) {
        if let Some(gates) = self.gates_under(on) {
            gates.on_run_end(cx, worker, failed);
        }
    }

    pub fn on_worker_down(&mut self, now: Nanos, worker: WorkerId) {
        if let Some(gates) = &mut self.gates {
            gates.on_worker_down(now, worker);
        }
    }

    pub fn mark_poison(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        if !self[slot].is(Flags::POISON) && self[slot].state.is_in_backlog() {
            self.backlog.messages.set(slot, Flags::POISON, true);
            cx.emit(Event::BecamePoison { message: self[slot].info() });
        }
    }

    /// Applies a message's side effect, and gives the message.
    #[inline(always)]
    pub fn apply_effect(&mut self, cx: &mut Context<impl Observer>, slot: Slot) -> Message {
        let before = self.backlog.messages.apply_effect(slot);
        if before.is(Flags::APPLIED) {
            self.repeat_effect(cx, slot, before.is(Flags::APPLIED_UNDER_ID));
        }
        before
    }

    #[cold]
    fn repeat_effect(&self, cx: &mut Context<impl Observer>, slot: Slot, has_same_id: bool) {
        let dedupe = self.scenario.handler.dedupe;
        if dedupe == Dedupe::None || (dedupe == Dedupe::MessageId && !has_same_id) {
            cx.emit(Event::EffectRepeated { message: self[slot].info() });
        }
    }

    /// What a success on this copy of `message` would be worth now.
    #[inline(always)]
    pub fn worth_of_success(&self, on: Switches, delivery: Delivery, message: &Message) -> Use {
        let is_repeat = on.has(Switches::COPIES) && delivery.is_repeat;
        let is_outdated = on.has(Switches::REPLAYS) && message.replays != delivery.replays;
        match message.state {
            State::Deleted => Use::Discarded,
            _ if is_repeat || is_outdated || self.refuses(on, delivery) => Use::Duplicate,
            state if state.is_in_backlog() => Use::Useful,
            _ => Use::Duplicate,
        }
    }

    /// Whether a success on this copy comes too late to count.
    #[inline(always)]
    pub fn refuses(&self, on: Switches, delivery: Delivery) -> bool {
        on.has(Switches::LATE_REFUSALS) && !delivery.is_repeat && !self.is_current(delivery)
    }

    /// Completes a message with a copy whose success is useful, and releases that copy. The caller
    /// reports it.
    #[inline(always)]
    pub fn complete(&mut self, cx: &mut Context<impl Observer>, on: Switches, delivery: Delivery) {
        let slot = delivery.slot();
        if on.has(Switches::COPIES) && delivery.own_attempts > 0 {
            self.keep_original_as_copy(cx, slot);
        }
        self.backlog.complete(cx, on, slot);
    }

    /// Keeps a message's slot until one more [`release`](Self::release).
    pub fn retain(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        self.backlog.messages.add_copy(slot);
        limit_copies(cx, &self[slot]);
    }

    #[inline]
    pub fn release(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        self.backlog.messages.remove_copy(slot);
        self.backlog.free_if_gone(cx, slot);
    }

    /// Whether the message in this slot still keeps those behind it waiting.
    pub fn holds_its_lane(&self, slot: Slot) -> bool {
        self[slot].is(Flags::IN_LANE)
    }

    /// Releases a copy that was never free to run, and refunds its attempt.
    pub fn take_back(&mut self, cx: &mut Context<impl Observer>, delivery: Delivery) {
        if self.is_current(delivery) {
            self.backlog.take_back(cx, delivery.slot());
        }
        self.release(cx, delivery.slot());
    }
}

/// Follows the making of a copy, and halts if no more can be counted.
#[inline(always)]
fn limit_copies(cx: &mut Context<impl Observer>, message: &Message) {
    if message.copies == u16::MAX {
        cx.halt(Halt::TooManyCopies);
    }
}

impl Index<Slot> for Broker<'_> {
    type Output = Message;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Message {
        &self.backlog[slot]
    }
}
