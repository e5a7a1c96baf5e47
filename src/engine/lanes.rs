//! Lanes: messages that must be handled one at a time, in order. Only a lane's head joins the line.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Engine;
use super::event::{Event, Observer};
use super::line::Place;
use super::messages::{Flags, NONE, Slot, State};
use super::stalls::{LaneStall, Stalls};
use crate::scenario::{Ordering, Scenario};
use crate::units::Nanos;

struct Lane {
    head: Slot,
    tail: Slot,
    stall: LaneStall,
}

pub(super) struct Lanes {
    /// Whether there are lanes at all.
    pub exist: bool,
    /// Under partitioned ordering, how many workers share the lanes.
    owners: Option<u32>,
    /// Only those with messages, so that keys cost nothing until they are used.
    occupied: FxHashMap<u32, Lane>,
    pub stalls: Stalls,
}

impl Lanes {
    pub fn new(scenario: &Scenario) -> Self {
        let queue = &scenario.queue;
        let owners = (queue.ordering == Ordering::Partitioned).then_some(queue.workers);
        Self {
            exist: queue.ordering != Ordering::Concurrent,
            owners,
            occupied: FxHashMap::default(),
            stalls: Stalls::new(owners.map_or(0, |_| queue.most_workers())),
        }
    }

    pub fn count(&self) -> usize {
        self.occupied.len()
    }

    #[inline(always)]
    pub fn are_owned(&self) -> bool {
        self.owners.is_some()
    }

    /// The only worker that may serve the lane, if it has one.
    #[inline(always)]
    pub fn owner(&self, lane: u32) -> Option<u32> {
        self.owners.map(|owners| lane % owners)
    }

    /// Shares the lanes among a new number of workers.
    pub fn rebalance(&mut self, now: Nanos, workers: u32) {
        let Some(before) = self.owners else { return };
        let after = workers.max(1);
        for (number, lane) in &mut self.occupied {
            let stalled = lane.stall.is_stalled();
            self.stalls.set_lane(now, &mut lane.stall, stalled, [number % before, number % after]);
        }
        self.owners = Some(after);
    }

    /// Says whether a worker is taken up by a failing message, which stalls the lanes it owns.
    #[inline(always)]
    pub fn stall_worker(&mut self, now: Nanos, worker: u32, stalled: bool) {
        if self.are_owned() {
            self.stalls.set_worker(now, worker, stalled);
        }
    }
}

impl<O: Observer> Engine<'_, O> {
    /// Puts a new or replayed message at the back of its lane.
    pub(super) fn join_lane(&mut self, slot: Slot) {
        let message = &mut self.messages[slot];
        let owner = self.lanes.owner(message.lane).unwrap_or(0);
        let empty = || Lane { head: slot, tail: NONE, stall: LaneStall::default() };
        let lane = self.lanes.occupied.entry(message.lane).or_insert_with(empty);
        message.flags.insert(Flags::IN_LANE);
        message.next = NONE;
        if message.replays == 0 {
            message.flags.insert(Flags::UNRUN);
            message.stall_mark = self.lanes.stalls.reading(self.now, lane.stall, owner);
            self.lanes.stalls.count_unrun(self.now, &mut lane.stall, owner, 1);
        }
        match std::mem::replace(&mut lane.tail, slot) {
            NONE => self.line_up(slot, self.now),
            tail => self.messages[tail].next = slot,
        }
    }

    /// Takes a message out of its lane, and lets the next one go if it was the head.
    pub(super) fn leave_lane(&mut self, slot: Slot) {
        self.end_first_wait(slot);
        let message = &mut self.messages[slot];
        message.flags.remove(Flags::IN_LANE);
        let (number, next) = (message.lane, message.next);
        let Entry::Occupied(mut entry) = self.lanes.occupied.entry(number) else {
            unreachable!("a message's lane is occupied");
        };
        let lane = entry.get_mut();
        if lane.head == slot && next == NONE {
            entry.remove();
        } else if lane.head == slot {
            lane.head = next;
            self.review_lane(number);
        } else {
            // Only a batch or a held dead letter lets a follower leave first, so the walk is short.
            let mut before = lane.head;
            while self.messages[before].next != slot {
                before = self.messages[before].next;
            }
            self.messages[before].next = next;
            if lane.tail == slot {
                lane.tail = before;
            }
        }
    }

    pub(super) fn is_head(&self, slot: Slot) -> bool {
        self.lanes.occupied[&self.messages[slot].lane].head == slot
    }

    /// Brings a lane into step with its head: lines the head up, and starts or stops the stall.
    pub(super) fn review_lane(&mut self, number: u32) {
        let owner = self.lanes.owner(number).unwrap_or(0);
        let lane = self.lanes.occupied.get_mut(&number).expect("a message's lane is occupied");
        let (slot, head) = (lane.head, self.messages[lane.head]);
        let stalled = head.is(Flags::FAILING) || head.state() == State::DeadLetter;
        if stalled != lane.stall.is_stalled() {
            self.lanes.stalls.set_lane(self.now, &mut lane.stall, stalled, [owner; 2]);
        }
        if stalled {
            // A head that failed without running is not blocked by itself.
            self.end_first_wait(slot);
        }
        if head.state() == State::Behind {
            self.line_up(slot, self.messages.queued_at(slot));
        }
    }

    /// Puts a message in line, in the place of one that has waited `since` then.
    pub(super) fn line_up(&mut self, slot: Slot, since: Nanos) {
        let ticket = self.messages.change(slot, State::Ready);
        let place = Place::new(since, ticket, &self.messages);
        match self.lanes.owner(self.messages[slot].lane) {
            Some(owner) if !self.pool.has_room(owner) => {
                self.line.park(place, owner, &self.messages)
            }
            _ => self.line.insert(place, &self.messages),
        }
    }

    /// Stops counting a message as blocked, and reports how long it was.
    #[inline(always)]
    pub(super) fn end_first_wait(&mut self, slot: Slot) {
        if self.messages[slot].is(Flags::UNRUN) {
            self.count_blocking(slot);
        }
    }

    fn count_blocking(&mut self, slot: Slot) {
        let message = &mut self.messages[slot];
        message.flags.remove(Flags::UNRUN);
        let owner = self.lanes.owner(message.lane).unwrap_or(0);
        let lane =
            self.lanes.occupied.get_mut(&message.lane).expect("a message's lane is occupied");
        let blocked =
            self.lanes.stalls.reading(self.now, lane.stall, owner).wrapping_sub(message.stall_mark);
        self.lanes.stalls.count_unrun(self.now, &mut lane.stall, owner, -1);
        if blocked > 0 {
            let message = message.tag();
            self.emit(Event::WasBlocked { message, blocked });
        }
    }

    pub(super) fn mark_failing(&mut self, slot: Slot) {
        let message = &mut self.messages[slot];
        if !message.is(Flags::FAILING) && message.state().is_in_backlog() {
            message.flags.insert(Flags::FAILING);
            if message.is(Flags::IN_LANE) {
                let lane = message.lane;
                self.review_lane(lane);
            }
        }
    }
}
