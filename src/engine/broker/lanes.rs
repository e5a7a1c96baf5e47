//! Lanes: messages that must be handled one at a time, in order, and the time that they lose so.

use super::messages::{Flags, List, Message, Messages, State};
use super::stalls::{LaneStall, Stalls};
use crate::direct_map::DirectMap;
use crate::engine::divisor::Divisor;
use crate::engine::ids::{LaneId, Slot, WorkerId};
use crate::units::Nanos;

const OCCUPIED: &str = "a lane is kept while it has a message";

#[derive(Clone, Copy, Default)]
struct Lane {
    members: List,
    stall: LaneStall,
}

pub(super) struct Lanes {
    /// Under partitioned ordering, how many workers share the lanes.
    owners: Option<Divisor>,
    /// Only those with messages, so that keys cost nothing until they are used.
    occupied: DirectMap<LaneId, Lane>,
    stalls: Stalls,
}

impl Lanes {
    /// `most_owners` is 0 unless each lane belongs to one worker, of whom there are `workers` now.
    pub fn new(workers: u32, most_owners: u32) -> Self {
        let owners = (most_owners > 0).then(|| Divisor::new(workers.max(1)));
        Self { owners, occupied: DirectMap::default(), stalls: Stalls::new(most_owners) }
    }

    /// How many take memory of their own.
    pub fn displaced(&self) -> usize {
        self.occupied.displaced()
    }

    #[cfg(test)]
    pub fn count(&mut self) -> usize {
        self.occupied.all().count()
    }

    pub fn blocked_and_held_time(&self, now: Nanos) -> (u128, u128) {
        (self.stalls.blocked_time(now), self.stalls.held_time(now))
    }

    /// The only worker that may serve the lane, if it has one.
    #[inline(always)]
    pub fn owner(&self, lane: LaneId) -> Option<WorkerId> {
        self.owners.map(|owners| WorkerId(owners.remainder(lane.0)))
    }

    /// Whose stall clock the lane reads. Lanes with no owner share one that never runs.
    #[inline(always)]
    fn clock_of(&self, lane: LaneId) -> WorkerId {
        self.owner(lane).unwrap_or(WorkerId(0))
    }

    pub fn head(&mut self, lane: LaneId) -> Option<Slot> {
        self.occupied.get(lane)?.members.first()
    }

    /// Puts a new or replayed message at the back of its lane. True if that makes it the head.
    #[inline(always)]
    pub fn join(&mut self, now: Nanos, slot: Slot, messages: &mut Messages) -> bool {
        let Message { lane: id, replays, .. } = messages[slot];
        let (clock, lane) = (self.clock_of(id), self.occupied.get_or_add(id));
        let is_head = lane.members.first().is_none();
        lane.members.push(slot, messages);
        messages.set(slot, Flags::IN_LANE, true);
        if replays == 0 {
            messages.set(slot, Flags::UNRUN, true);
            messages.set_stall_mark(slot, self.stalls.reading(now, lane.stall, clock));
            self.stalls.count_unrun(now, &mut lane.stall, clock, 1);
        }
        is_head
    }

    /// Makes a message the head of its lane, if that is empty. It does not count as waiting.
    #[inline(always)]
    pub fn open(&mut self, slot: Slot, messages: &mut Messages) -> bool {
        let members = &mut self.occupied.get_or_add(messages[slot].lane).members;
        if members.first().is_some() {
            return false;
        }
        members.push(slot, messages);
        messages.set(slot, Flags::IN_LANE, true);
        true
    }

    /// Takes out a message whose first wait is over. True if that gives the lane a new head.
    #[inline(always)]
    pub fn leave(&mut self, slot: Slot, messages: &mut Messages) -> bool {
        let id = messages[slot].lane;
        let members = &mut self.occupied.get(id).expect(OCCUPIED).members;
        let was_head = members.first() == Some(slot);
        // Only a batch or a held dead letter lets a follower leave first, so the walk is short.
        members.remove(slot, messages);
        messages.set(slot, Flags::IN_LANE, false);
        let is_empty = members.first().is_none();
        if is_empty {
            self.occupied.remove(id);
        }
        was_head && !is_empty
    }

    /// Stalls a lane while its head is failing or a dead letter. Gives the head, and if it is so.
    pub fn update_stall(&mut self, now: Nanos, id: LaneId, messages: &Messages) -> (Slot, bool) {
        let clock = self.clock_of(id);
        let lane = self.occupied.get(id).expect(OCCUPIED);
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
    #[inline(always)]
    pub fn end_first_wait(&mut self, now: Nanos, slot: Slot, messages: &mut Messages) -> Nanos {
        messages.set(slot, Flags::UNRUN, false);
        let clock = self.clock_of(messages[slot].lane);
        let lane = self.occupied.get(messages[slot].lane).expect(OCCUPIED);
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
        let after = *self.owners.insert(Divisor::new(workers.max(1)));
        for (id, lane) in self.occupied.all() {
            let owners = [before, after].map(|owners| WorkerId(owners.remainder(id.0)));
            let stalled = lane.stall.is_stalled();
            self.stalls.set_lane(now, &mut lane.stall, stalled, owners);
        }
    }
}
