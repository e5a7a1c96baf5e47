//! Lanes: messages that must be handled one at a time, in order, and the time that they lose so.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::messages::{Flags, List, Messages, State};
use super::stalls::{LaneStall, Stalls};
use crate::engine::ids::{LaneId, Slot, WorkerId};
use crate::units::Nanos;

const OCCUPIED: &str = "a lane is kept while it has a message";

#[derive(Default)]
struct Lane {
    members: List,
    stall: LaneStall,
}

pub(super) struct Lanes {
    /// Under partitioned ordering, how many workers share the lanes.
    owners: Option<u32>,
    /// Only those with messages, so that keys cost nothing until they are used.
    occupied: FxHashMap<LaneId, Lane>,
    stalls: Stalls,
}

impl Lanes {
    /// `most_owners` is 0 unless each lane belongs to one worker, of whom there are `workers` now.
    pub fn new(workers: u32, most_owners: u32) -> Self {
        let owners = (most_owners > 0).then_some(workers.max(1));
        Self { owners, occupied: FxHashMap::default(), stalls: Stalls::new(most_owners) }
    }

    pub fn count(&self) -> usize {
        self.occupied.len()
    }

    pub fn blocked_and_held_time(&self, now: Nanos) -> (u128, u128) {
        (self.stalls.blocked_time(now), self.stalls.held_time(now))
    }

    /// The only worker that may serve the lane, if it has one.
    #[inline(always)]
    pub fn owner(&self, lane: LaneId) -> Option<WorkerId> {
        self.owners.map(|owners| WorkerId(lane.0 % owners))
    }

    /// Whose stall clock the lane reads. Lanes with no owner share one that never runs.
    fn clock_of(&self, lane: LaneId) -> WorkerId {
        self.owner(lane).unwrap_or(WorkerId(0))
    }

    pub fn head(&self, lane: LaneId) -> Option<Slot> {
        self.occupied.get(&lane)?.members.first()
    }

    /// Puts a new or replayed message at the back of its lane. True if that makes it the head.
    pub fn join(&mut self, now: Nanos, slot: Slot, messages: &mut Messages) -> bool {
        let clock = self.clock_of(messages[slot].lane);
        let lane = self.occupied.entry(messages[slot].lane).or_default();
        lane.members.push(slot, messages);
        messages.set(slot, Flags::IN_LANE, true);
        if messages[slot].replays == 0 {
            messages.set(slot, Flags::UNRUN, true);
            messages.set_stall_mark(slot, self.stalls.reading(now, lane.stall, clock));
            self.stalls.count_unrun(now, &mut lane.stall, clock, 1);
        }
        lane.members.first() == Some(slot)
    }

    /// Takes out a message whose first wait is over. True if that gives the lane a new head.
    pub fn leave(&mut self, slot: Slot, messages: &mut Messages) -> bool {
        let Entry::Occupied(mut lane) = self.occupied.entry(messages[slot].lane) else {
            unreachable!("{OCCUPIED}");
        };
        let was_head = lane.get().members.first() == Some(slot);
        // Only a batch or a held dead letter lets a follower leave first, so the walk is short.
        lane.get_mut().members.remove(slot, messages);
        messages.set(slot, Flags::IN_LANE, false);
        let is_empty = lane.get().members.first().is_none();
        if is_empty {
            lane.remove();
        }
        was_head && !is_empty
    }

    /// Stalls a lane while its head is failing or a dead letter. Gives the head, and if it is so.
    pub fn update_stall(&mut self, now: Nanos, id: LaneId, messages: &Messages) -> (Slot, bool) {
        let clock = self.clock_of(id);
        let lane = self.occupied.get_mut(&id).expect(OCCUPIED);
        let head = lane.members.first().expect(OCCUPIED);
        let is_held = messages[head].state == State::DeadLetter;
        self.stalls.set_held(now, &mut lane.stall, is_held);
        let stalled = is_held || messages[head].is(Flags::FAILING);
        if stalled != lane.stall.is_stalled() {
            self.stalls.set_lane(now, &mut lane.stall, stalled, [clock; 2]);
        }
        (head, stalled)
    }

    /// Stops counting an unrun message as blocked, and gives the time for which it was.
    pub fn end_first_wait(&mut self, now: Nanos, slot: Slot, messages: &mut Messages) -> Nanos {
        messages.set(slot, Flags::UNRUN, false);
        let clock = self.clock_of(messages[slot].lane);
        let lane = self.occupied.get_mut(&messages[slot].lane).expect(OCCUPIED);
        self.stalls.count_unrun(now, &mut lane.stall, clock, -1);
        self.stalls.reading(now, lane.stall, clock).wrapping_sub(messages[slot].stall_mark)
    }

    /// Says whether a worker is taken up by a failing message, which stalls the lanes it owns.
    #[inline(always)]
    pub fn stall_worker(&mut self, now: Nanos, worker: WorkerId, stalled: bool) {
        if self.owners.is_some() {
            self.stalls.set_worker(now, worker, stalled);
        }
    }

    /// Shares the lanes among a new number of workers.
    pub fn rebalance(&mut self, now: Nanos, workers: u32) {
        let Some(before) = self.owners else { return };
        let after = *self.owners.insert(workers.max(1));
        for (id, lane) in &mut self.occupied {
            let owners = [before, after].map(|owners| WorkerId(id.0 % owners));
            let stalled = lane.stall.is_stalled();
            self.stalls.set_lane(now, &mut lane.stall, stalled, owners);
        }
    }
}
