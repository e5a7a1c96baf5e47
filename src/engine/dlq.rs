//! Giving up, and the dead-letter queue: its retention, its hold on lanes, and replays.

use std::collections::{BTreeSet, VecDeque};

use super::Engine;
use super::calendar::Action;
use super::event::{Arrival, Cause, Event, Loss, Observer, Reason};
use super::messages::{Extras, Flags, NONE, Slot, State, Ticket};
use crate::scenario::{DlqClock, DlqLane, Exhausted, Identity, Ordering, Scenario};

/// A replay that has begun.
#[derive(Clone, Default)]
struct Progress {
    left: VecDeque<Ticket>,
    moved: u64,
    begun: bool,
}

pub(super) struct DeadLetters {
    /// Whether anything can happen to a dead letter. If not, it needs no memory.
    are_kept: bool,
    lane_rule: DlqLane,
    /// Oldest first, while a replay is still to begin or the depth is limited.
    entries: VecDeque<Ticket>,
    kept: usize,
    /// Under `divert`, each lane's dead letters.
    diverting: BTreeSet<(u32, Arrival)>,
    replays: Vec<Progress>,
    replays_to_begin: usize,
}

impl DeadLetters {
    pub fn new(scenario: &Scenario) -> Self {
        let dlq = &scenario.dlq;
        let lane_rule =
            if scenario.queue.ordering == Ordering::Concurrent { DlqLane::Skip } else { dlq.lane };
        Self {
            are_kept: !dlq.replays.is_empty()
                || dlq.retention.is_some()
                || dlq.max_depth.is_some()
                || lane_rule != DlqLane::Skip,
            lane_rule,
            entries: VecDeque::new(),
            kept: 0,
            diverting: BTreeSet::new(),
            replays: vec![Progress::default(); dlq.replays.len()],
            replays_to_begin: dlq.replays.len(),
        }
    }

    pub fn holds_a_lane(&self) -> bool {
        self.lane_rule == DlqLane::Hold && self.kept > 0
    }
}

impl<O: Observer> Engine<'_, O> {
    pub(super) fn give_up(&mut self, slot: Slot, reason: Reason) {
        let message = self.messages[slot];
        let follower = if message.is(Flags::IN_LANE) { message.next } else { NONE };
        match (self.remove_as_given_up(slot, reason), self.dlq.lane_rule) {
            (true, DlqLane::Hold) => self.recall(follower),
            (true, DlqLane::Divert) => self.divert_from(follower),
            _ => {}
        }
    }

    /// Dead-letters or drops a message. True if it stays in the DLQ.
    fn remove_as_given_up(&mut self, slot: Slot, reason: Reason) -> bool {
        let (dlq, now) = (&self.scenario.dlq, self.now);
        let cause = if reason == Reason::Diverted {
            Cause::Diverted
        } else {
            self.messages[slot].cause.expect("it failed")
        };
        let drops = self.scenario.retry.exhausted == Exhausted::Drop;
        let expiry = dlq.retention.map(|retention| match dlq.clock {
            DlqClock::DeadLettered => now + retention,
            DlqClock::Arrival => self.messages.queued_at(slot) + retention,
        });
        let expired = expiry.is_some_and(|expiry| expiry <= now);
        let is_kept = self.dlq.are_kept && !drops && !expired;
        if is_kept && dlq.max_depth.is_some_and(|most| self.dlq.kept >= most as usize) {
            self.delete_oldest_dead_letter();
        }
        self.messages[slot].cause = Some(cause);
        self.resolve(slot, if is_kept { State::DeadLetter } else { State::Done });

        let (message, attempts) = (self.messages[slot].tag(), self.messages[slot].attempts);
        if drops {
            self.emit(Event::Lost { message, loss: Loss::Dropped, cause });
        } else {
            let key = self.traits.key(message.id);
            self.emit(Event::DeadLettered { message, reason, cause, attempts, key, expired });
            if expired {
                self.emit(Event::Lost { message, loss: Loss::DlqRetention, cause });
            }
        }
        if is_kept {
            let ticket = self.keep(slot);
            expiry
                .into_iter()
                .for_each(|expiry| self.set_timer(expiry, Action::ExpireDeadLetter(ticket)));
        }
        self.free_if_finished(slot);
        is_kept
    }

    fn delete_oldest_dead_letter(&mut self) {
        while let Some(oldest) = self.dlq.entries.pop_front() {
            if self.messages.is_valid(oldest) {
                return self.expire_dead_letter(oldest.slot);
            }
        }
    }

    fn keep(&mut self, slot: Slot) -> Ticket {
        let (ticket, message) =
            (self.messages.change(slot, State::DeadLetter), self.messages[slot].tag());
        self.dlq.kept += 1;
        if self.dlq.replays_to_begin > 0 || self.scenario.dlq.max_depth.is_some() {
            if self.dlq.entries.len() > 2 * self.dlq.kept {
                self.dlq.entries.retain(|&entry| self.messages.is_valid(entry));
            }
            self.dlq.entries.push_back(ticket);
        }
        if self.dlq.lane_rule == DlqLane::Divert {
            self.dlq.diverting.insert((message.lane, message.arrival()));
        }
        ticket
    }

    fn take_out(&mut self, slot: Slot) {
        let message = self.messages[slot].tag();
        self.dlq.kept -= 1;
        self.dlq.diverting.remove(&(message.lane, message.arrival()));
    }

    /// Takes back the followers that went out in one batch with a dead letter that holds its lane.
    fn recall(&mut self, mut slot: Slot) {
        while slot != NONE && self.messages[slot].state() != State::Behind {
            if self.messages[slot].state().is_in_backlog() {
                self.take_back(slot);
            }
            slot = self.messages[slot].next;
        }
    }

    fn divert_from(&mut self, mut slot: Slot) {
        while slot != NONE {
            let next = self.messages[slot].next;
            if self.messages[slot].state().is_in_backlog() {
                self.remove_as_given_up(slot, Reason::Diverted);
            }
            slot = next;
        }
    }

    /// Diverts a message that is joining its lane if an earlier one of that lane is in the DLQ.
    pub(super) fn divert_if_behind_dead_letter(&mut self, slot: Slot) -> bool {
        if self.dlq.diverting.is_empty() {
            return false;
        }
        let message = self.messages[slot].tag();
        let earlier = self.dlq.diverting.range(..(message.lane, message.arrival())).next_back();
        let is_behind = earlier.is_some_and(|(lane, _)| *lane == message.lane);
        if is_behind {
            self.remove_as_given_up(slot, Reason::Diverted);
        }
        is_behind
    }

    pub(super) fn expire_dead_letter(&mut self, slot: Slot) {
        self.take_out(slot);
        self.messages.change(slot, State::Done);
        let (message, cause) =
            (self.messages[slot].tag(), self.messages[slot].cause.expect("it was given up"));
        self.emit(Event::Lost { message, loss: Loss::DlqRetention, cause });
        if self.messages[slot].is(Flags::IN_LANE) {
            self.leave_lane(slot);
        }
        self.free_if_finished(slot);
    }

    /// Moves the dead letters of a replay that are due. True once it has none left.
    pub(super) fn continue_replay(&mut self, index: u8) -> bool {
        let replay = self.scenario.dlq.replays[usize::from(index)];
        let mut progress = std::mem::take(&mut self.dlq.replays[usize::from(index)]);
        if !std::mem::replace(&mut progress.begun, true) {
            progress.left = self.dlq.entries.clone();
            self.dlq.replays_to_begin -= 1;
        }
        while let Some(&ticket) = progress.left.front() {
            if self.messages.is_valid(ticket) {
                let due = replay
                    .at
                    .saturating_add(replay.rate.map_or(0, |rate| rate.time_for(progress.moved)));
                if due > self.now {
                    self.set_timer(due, Action::Replay { index });
                    self.dlq.replays[usize::from(index)] = progress;
                    return false;
                }
                self.replay(ticket.slot, replay.identity == Identity::New, replay.reset_attempts);
                progress.moved += 1;
            }
            progress.left.pop_front();
        }
        true
    }

    fn replay(&mut self, slot: Slot, new_identity: bool, reset_attempts: bool) {
        self.take_out(slot);
        self.messages.extras.insert(slot, Extras { replayed_at: self.now, ..Extras::default() });
        let message = &mut self.messages[slot];
        message.replays += 1;
        if reset_attempts {
            message.attempts = 0;
        }
        if new_identity {
            message.flags.remove(Flags::APPLIED_UNDER_ID);
        }
        let message = message.tag();
        self.events += 1;
        self.emit(Event::Replayed { message });
        self.readmit(slot);
    }
}
