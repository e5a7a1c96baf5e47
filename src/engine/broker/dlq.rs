//! Giving up, and the dead-letter queue: its retention, its hold on lanes, and replays.

use std::collections::{BTreeSet, VecDeque};

use super::backlog::Backlog;
use super::messages::{Flags, State};
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Arrival, Cause, Event, Loss, Observer, Reason};
use crate::engine::ids::{LaneId, Slot, Ticket};
use crate::scenario::{DlqClock, DlqLane, Exhausted, Ordering, Scenario};
use crate::units::NEVER;

/// A replay that has begun: the dead letters that it has still to move, and how many it has.
#[derive(Default)]
struct Replaying {
    left: VecDeque<Ticket>,
    moved: u64,
}

/// Only the dead letters that can still change anything are kept. The rest are events alone.
pub(super) struct DeadLetters<'s> {
    scenario: &'s Scenario,
    lane_rule: DlqLane,
    kept: usize,
    /// Oldest first, while a replay is still to begin or the depth is limited.
    by_age: VecDeque<Ticket>,
    /// Under `divert`, each lane's dead letters.
    diverting: BTreeSet<(LaneId, Arrival)>,
    /// Replays begin in the order of their indexes.
    begun: Vec<Replaying>,
    replays: usize,
    replays_over: usize,
}

impl<'s> DeadLetters<'s> {
    pub fn new(cx: &mut Context<impl Observer>, scenario: &'s Scenario) -> Self {
        for (replay, index) in scenario.replays().zip(0..) {
            cx.timers.set(replay.at, Action::Replay(index));
        }
        let has_lanes = scenario.queue.ordering != Ordering::Concurrent;
        Self {
            scenario,
            lane_rule: if has_lanes { scenario.dlq.lane } else { DlqLane::Skip },
            kept: 0,
            by_age: VecDeque::new(),
            diverting: BTreeSet::new(),
            begun: Vec::new(),
            replays: scenario.replays().count(),
            replays_over: 0,
        }
    }

    pub fn holds_a_lane(&self) -> bool {
        self.lane_rule == DlqLane::Hold && self.kept > 0
    }

    pub fn has_replays_left(&self) -> bool {
        self.replays_over < self.replays
    }

    /// Enqueues a new or replayed message, unless an earlier one of its lane diverts it.
    #[inline(never)]
    pub fn enqueue(&mut self, cx: &mut Context<impl Observer>, backlog: &mut Backlog, slot: Slot) {
        if !self.diverting.is_empty() {
            let own = (backlog[slot].lane, backlog[slot].info().arrival());
            if self.diverting.range(..own).next_back().is_some_and(|earlier| earlier.0 == own.0) {
                self.add(cx, backlog, slot, Reason::Diverted);
                return;
            }
        }
        backlog.enqueue(cx, cx.on, slot);
    }

    /// Dead-letters or drops a message, and does what `dlq.lane` says with those behind it.
    pub fn give_up(
        &mut self,
        cx: &mut Context<impl Observer>,
        backlog: &mut Backlog,
        slot: Slot,
        reason: Reason,
    ) {
        let mut follower = backlog[slot].follower();
        if !self.add(cx, backlog, slot, reason) {
            return;
        }
        while let Some(slot) = follower {
            follower = backlog[slot].follower();
            match (self.lane_rule, backlog[slot].state) {
                (DlqLane::Skip, _) | (DlqLane::Hold, State::Behind) => break,
                (_, state) if !state.is_in_backlog() => {}
                // It is still waiting out its first delay.
                (DlqLane::Hold, _) if !backlog[slot].is(Flags::IN_FLIGHT) => break,
                // It went out in one batch with the dead letter.
                (DlqLane::Hold, _) => backlog.take_back(cx, slot),
                (DlqLane::Divert, _) => _ = self.add(cx, backlog, slot, Reason::Diverted),
            }
        }
    }

    /// Ends a message that a limit of the queue removes. It is deleted unless it is to be a `dead_letter`.
    pub fn end_by_limit(
        &mut self,
        cx: &mut Context<impl Observer>,
        backlog: &mut Backlog,
        slot: Slot,
        (cause, reason): (Cause, Reason),
        dead_letter: bool,
    ) {
        backlog.messages.set_cause(slot, cause);
        match dead_letter {
            true => self.give_up(cx, backlog, slot, reason),
            false => backlog.delete(cx, slot, cause),
        }
    }

    /// Dead-letters or drops one message. True if it is kept.
    fn add(
        &mut self,
        cx: &mut Context<impl Observer>,
        backlog: &mut Backlog,
        slot: Slot,
        reason: Reason,
    ) -> bool {
        let Scenario { dlq, retry, duration, .. } = self.scenario;
        if reason == Reason::Diverted {
            backlog.messages.set_cause(slot, Cause::Diverted);
        }
        let expiry = dlq.retention.map(|retention| match dlq.clock {
            DlqClock::DeadLettered => cx.now() + retention,
            DlqClock::Arrival => backlog.messages.queued_at(slot) + retention,
        });
        let expired = expiry.is_some_and(|expiry| expiry <= cx.now());
        let expiry = expiry.filter(|&expiry| expiry <= duration.unwrap_or(NEVER));
        // If nothing can remove the dead letter that diverted this one, the lane needs no other.
        let is_redundant =
            reason == Reason::Diverted && dlq.retention.is_none() && self.replays == 0;
        let matters = self.needs_order()
            || expiry.is_some()
            || (self.lane_rule != DlqLane::Skip && !is_redundant);
        let drops = retry.exhausted == Exhausted::Drop;
        let is_kept = matters && !drops && !expired;
        if is_kept && dlq.max_depth.is_some_and(|most| self.kept >= most as usize) {
            self.expire_oldest(cx, backlog);
        }
        backlog.resolve(cx, slot, if is_kept { State::DeadLetter } else { State::Done });

        let (message, attempts) = (backlog[slot].info(), backlog[slot].attempts);
        let cause = backlog[slot].cause.expect("it failed, or was diverted");
        if drops {
            cx.emit(Event::Lost { message, loss: Loss::Dropped, cause });
        } else {
            let key = cx.workload.key(message.id);
            cx.emit(Event::DeadLettered { message, reason, cause, attempts, key, expired });
            if expired {
                cx.emit(Event::Lost { message, loss: Loss::DlqRetention, cause });
            }
        }
        if is_kept {
            let ticket = self.keep(backlog, slot);
            if let Some(expiry) = expiry {
                backlog.set_timer(cx, expiry, Action::ExpireDeadLetter(ticket));
            }
        }
        backlog.free_if_gone(cx, slot);
        is_kept
    }

    fn needs_order(&self) -> bool {
        self.begun.len() < self.replays || self.scenario.dlq.max_depth.is_some()
    }

    fn keep(&mut self, backlog: &mut Backlog, slot: Slot) -> Ticket {
        let ticket = backlog.messages.change(slot, State::DeadLetter);
        self.kept += 1;
        if self.needs_order() {
            if self.by_age.len() > 2 * self.kept {
                self.by_age.retain(|&entry| backlog.messages.is_valid(entry));
            }
            self.by_age.push_back(ticket);
        }
        if self.lane_rule == DlqLane::Divert {
            self.diverting.insert((backlog[slot].lane, backlog[slot].info().arrival()));
        }
        ticket
    }

    fn remove(&mut self, backlog: &Backlog, slot: Slot) {
        self.kept -= 1;
        self.diverting.remove(&(backlog[slot].lane, backlog[slot].info().arrival()));
    }

    fn expire_oldest(&mut self, cx: &mut Context<impl Observer>, backlog: &mut Backlog) {
        while let Some(oldest) = self.by_age.pop_front() {
            if backlog.messages.is_valid(oldest) {
                return self.expire(cx, backlog, oldest.slot);
            }
        }
    }

    pub fn expire(&mut self, cx: &mut Context<impl Observer>, backlog: &mut Backlog, slot: Slot) {
        self.remove(backlog, slot);
        backlog.messages.change(slot, State::Done);
        let cause = backlog[slot].cause.expect("it was given up");
        cx.emit(Event::Lost { message: backlog[slot].info(), loss: Loss::DlqRetention, cause });
        if backlog[slot].is(Flags::IN_LANE) {
            backlog.leave_lane(cx, slot);
        }
        backlog.free_if_gone(cx, slot);
    }

    /// Moves the dead letters of a replay that are due, and sets a timer for the next.
    pub fn replay(&mut self, cx: &mut Context<impl Observer>, backlog: &mut Backlog, index: u8) {
        let (number, replay) = (usize::from(index), self.scenario.dlq.replays[usize::from(index)]);
        if number == self.begun.len() {
            self.begun.push(Replaying { left: self.by_age.clone(), moved: 0 });
        }
        let Replaying { mut left, mut moved } = std::mem::take(&mut self.begun[number]);
        while let Some(&ticket) = left.front() {
            if backlog.messages.is_valid(ticket) {
                let due = replay.at.saturating_add(replay.rate.map_or(0, |r| r.time_for(moved)));
                if due > cx.now() {
                    self.begun[number] = Replaying { left, moved };
                    return cx.timers.set(due, Action::Replay(index));
                }
                self.remove(backlog, ticket.slot);
                backlog.replay(cx, ticket.slot, replay);
                self.enqueue(cx, backlog, ticket.slot);
                moved += 1;
            }
            left.pop_front();
        }
        self.replays_over += 1;
    }
}
