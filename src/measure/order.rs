//! What giving up and overtaking do to the order of a lane: gaps and reorderings.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use rustc_hash::FxHashMap;

use crate::engine::{Arrival, MessageInfo};

/// Kept for a lane only while one of its messages is pending or unpassed.
#[derive(Default)]
struct LaneRecord {
    latest_completed: Option<Arrival>,
    /// Messages that may yet complete, although later ones are resolved before them.
    pending: BTreeSet<Arrival>,
    /// Those of them that already count as a gap.
    counted: BTreeSet<Arrival>,
    /// How many were given up with no later message completed yet, by the earliest of them.
    /// Those with nothing pending between them share an entry, as one completion passes them all.
    unpassed: BTreeMap<Arrival, u64>,
}

impl LaneRecord {
    /// The message can no longer complete, so the entries on both sides of it become one.
    fn settle(&mut self, arrival: Arrival) {
        self.pending.remove(&arrival);
        self.counted.remove(&arrival);
        let from = self.pending.range(..arrival).next_back().map_or(Unbounded, |&at| Excluded(at));
        let to = self.pending.range(arrival..).next().map_or(Unbounded, |&at| Excluded(at));
        let between = self.unpassed.extract_if((from, to), |_, _| true);
        let merged = between.reduce(|(first, count), (_, more)| (first, count + more));
        self.unpassed.extend(merged);
    }

    /// Its memory in messages.
    fn weight(&self) -> usize {
        match self.pending.len() + self.unpassed.len() {
            0 => 0,
            entries => 8 + entries,
        }
    }
}

/// Its memory grows with the lanes and the pending messages, and not with those that are gone.
#[derive(Default)]
pub(super) struct Order {
    lanes: FxHashMap<u32, LaneRecord>,
    weight: usize,
    pub gaps: u64,
    pub out_of_order: u64,
}

impl Order {
    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// Later messages of its lane may be resolved before this one.
    pub fn on_pending(&mut self, message: MessageInfo) {
        self.change(message, |lane, arrival| lane.pending.insert(arrival));
    }

    /// A message was dead-lettered or lost. It `may_return` if a replay is still to come.
    pub fn on_given_up(&mut self, message: MessageInfo, may_return: bool) {
        let is_new_gap = self.change(message, |lane, arrival| {
            let is_passed = lane.latest_completed > Some(arrival);
            if !is_passed {
                lane.unpassed.insert(arrival, 1);
            }
            let is_new_gap = is_passed && lane.counted.insert(arrival);
            match may_return {
                true => _ = lane.pending.insert(arrival),
                false => lane.settle(arrival),
            }
            is_new_gap
        });
        self.gaps += u64::from(is_new_gap);
    }

    pub fn on_replayed(&mut self, message: MessageInfo) {
        self.change(message, |lane, arrival| lane.unpassed.remove(&arrival));
    }

    /// The DLQ deleted it.
    pub fn on_deleted(&mut self, message: MessageInfo) {
        self.change(message, LaneRecord::settle);
    }

    #[inline(always)]
    pub fn on_completed(&mut self, message: MessageInfo) {
        if !self.lanes.is_empty() && self.lanes.contains_key(&message.lane) {
            self.pass(message);
        }
    }

    fn pass(&mut self, message: MessageInfo) {
        let (is_late, gaps) = self.change(message, |lane, arrival| {
            let (is_late, mut gaps) = (lane.latest_completed > Some(arrival), 0);
            lane.latest_completed = lane.latest_completed.max(Some(arrival));
            for (passed, count) in lane.unpassed.extract_if(..arrival, |_, _| true) {
                gaps += count;
                lane.counted.extend(lane.pending.get(&passed));
            }
            lane.settle(arrival);
            (is_late, gaps)
        });
        self.out_of_order += u64::from(is_late);
        self.gaps += gaps;
    }

    /// Changes the record of a message's lane, which exists only while it holds anything.
    fn change<T>(
        &mut self,
        of: MessageInfo,
        change: impl FnOnce(&mut LaneRecord, Arrival) -> T,
    ) -> T {
        let lane = self.lanes.entry(of.lane).or_default();
        self.weight -= lane.weight();
        let result = change(lane, of.arrival());
        self.weight += lane.weight();
        if lane.weight() == 0 {
            self.lanes.remove(&of.lane);
        }
        result
    }
}
