//! What giving up and overtaking do to the order of a lane: gaps and reorderings.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::engine::{Arrival, MessageId, Tag};
use crate::scenario::limits;
use crate::units::Nanos;

/// A lane that some message has stepped out of. Other lanes need no record.
#[derive(Default)]
struct Disturbed {
    latest_completed: Option<Arrival>,
    /// Out of the lane's order, and may yet complete.
    away: BTreeSet<Arrival>,
    /// Given up, with no later message completed yet.
    not_passed: BTreeSet<Arrival>,
    /// More of those, older and gone for good, which are only counted.
    not_passed_earlier: u64,
    /// Those of `away` that already count as a gap.
    counted: BTreeSet<Arrival>,
}

#[derive(Default)]
pub(super) struct Order {
    lanes: FxHashMap<u32, Disturbed>,
    pub gaps: u64,
    pub out_of_order: u64,
}

impl Order {
    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        8 * self.lanes.len()
    }

    pub fn on_left_lane(&mut self, message: Tag) {
        self.lanes.entry(message.lane).or_default().away.insert(message.arrival());
    }

    /// A message was dead-lettered or lost. Only a replay can make it `may_return`.
    pub fn on_given_up(&mut self, message: Tag, may_return: bool) {
        let (lane, arrival) = (self.lanes.entry(message.lane).or_default(), message.arrival());
        if lane.latest_completed < Some(arrival) {
            lane.not_passed.insert(arrival);
        } else if lane.counted.insert(arrival) {
            self.gaps += 1;
        }
        if may_return {
            lane.away.insert(arrival);
        } else {
            if lane.away.is_empty() && lane.not_passed.len() > limits::HELD_BY_A_WORKER as usize {
                // No batch reaches back this far, so whatever completes next passes it.
                lane.not_passed.pop_first();
                lane.not_passed_earlier += 1;
            }
            self.forget(message.lane, arrival);
        }
    }

    pub fn on_replayed(&mut self, message: Tag) {
        self.lanes.entry(message.lane).or_default().not_passed.remove(&message.arrival());
    }

    #[inline(always)]
    pub fn on_completed(&mut self, message: Tag) {
        if !self.lanes.is_empty() {
            self.pass(message.lane, message.arrived_at, message.id);
        }
    }

    fn pass(&mut self, number: u32, arrived_at: Nanos, id: MessageId) {
        let (Some(lane), arrival) = (self.lanes.get_mut(&number), (arrived_at, id)) else {
            return;
        };
        self.out_of_order += u64::from(lane.latest_completed > Some(arrival));
        lane.latest_completed = lane.latest_completed.max(Some(arrival));
        self.gaps += std::mem::take(&mut lane.not_passed_earlier);
        while let Some(&passed) = lane.not_passed.first().filter(|&&given_up| given_up < arrival) {
            lane.not_passed.pop_first();
            self.gaps += 1;
            if lane.away.contains(&passed) {
                lane.counted.insert(passed);
            }
        }
        self.forget(number, arrival);
    }

    /// The message will never complete again.
    pub fn forget(&mut self, number: u32, arrival: Arrival) {
        let Some(lane) = self.lanes.get_mut(&number) else { return };
        lane.away.remove(&arrival);
        lane.counted.remove(&arrival);
        if lane.away.is_empty() && lane.not_passed.is_empty() {
            self.lanes.remove(&number);
        }
    }
}
