//! What giving up and overtaking do to the order of a key: gaps and reorderings.
//!
//! Strict order is one key. A partition holds many, whose order among each other matters to nobody.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use rustc_hash::FxHashMap;

use crate::engine::{Arrival, Keys, MessageInfo};
use crate::scenario::{Ordering, Scenario};

/// Kept for a key only while one of its messages is pending or unpassed.
#[derive(Default)]
struct KeyRecord {
    latest_completed: Option<Arrival>,
    /// Messages that may yet complete, although later ones are resolved before them.
    pending: BTreeSet<Arrival>,
    /// Those of them that already count as a gap.
    counted: BTreeSet<Arrival>,
    /// How many were given up with no later message completed yet, by the earliest of them.
    /// Those with nothing pending between them share an entry, as one completion passes them all.
    unpassed: BTreeMap<Arrival, u64>,
}

impl KeyRecord {
    /// The message can no longer complete, so the entries on both sides of it become one.
    fn settle(&mut self, arrival: Arrival) {
        self.pending.remove(&arrival);
        self.counted.remove(&arrival);
        if self.unpassed.len() < 2 {
            return;
        }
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

/// Its memory grows with the keys and the pending messages, and not with those that are gone.
#[derive(Default)]
pub(super) struct Order {
    /// `None` where each lane is a key.
    keys: Option<Keys>,
    /// Every completion looks its key up, mostly in vain. That is quickest in a table with much room.
    records: FxHashMap<u32, Box<KeyRecord>>,
    weight: usize,
    pub gaps: u64,
    pub out_of_order: u64,
}

impl Order {
    pub fn new(scenario: &Scenario, replication: u32) -> Self {
        let shares_lanes = scenario.queue.ordering == Ordering::Partitioned;
        Self { keys: shares_lanes.then(|| Keys::new(scenario, replication)), ..Self::default() }
    }

    #[inline(always)]
    fn key(&self, message: MessageInfo) -> u32 {
        self.keys.as_ref().map_or(message.lane, |keys| keys.of(message.id))
    }

    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// Later messages of its key may be resolved before this one.
    pub fn on_pending(&mut self, message: MessageInfo) {
        self.change(message, |record, arrival| record.pending.insert(arrival));
    }

    /// A message was dead-lettered or lost. It `may_return` if a replay is still to come.
    pub fn on_given_up(&mut self, message: MessageInfo, may_return: bool) {
        let is_new_gap = self.change(message, |record, arrival| {
            let is_passed = record.latest_completed > Some(arrival);
            if !is_passed {
                record.unpassed.insert(arrival, 1);
            }
            let is_new_gap = is_passed && record.counted.insert(arrival);
            match may_return {
                true => _ = record.pending.insert(arrival),
                false => record.settle(arrival),
            }
            is_new_gap
        });
        self.gaps += u64::from(is_new_gap);
    }

    pub fn on_replayed(&mut self, message: MessageInfo) {
        self.change(message, |record, arrival| record.unpassed.remove(&arrival));
    }

    /// The DLQ deleted it.
    pub fn on_deleted(&mut self, message: MessageInfo) {
        self.change(message, KeyRecord::settle);
    }

    #[inline(always)]
    pub fn on_completed(&mut self, message: MessageInfo) {
        if !self.records.is_empty()
            && let key = self.key(message)
            && self.records.contains_key(&key)
        {
            self.pass(message.arrival(), key);
        }
    }

    fn pass(&mut self, arrival: Arrival, key: u32) {
        let (is_late, gaps) = self.change_key(key, |record| {
            let (is_late, mut gaps) = (record.latest_completed > Some(arrival), 0);
            record.latest_completed = record.latest_completed.max(Some(arrival));
            for (passed, count) in record.unpassed.extract_if(..arrival, |_, _| true) {
                gaps += count;
                record.counted.extend(record.pending.get(&passed));
            }
            record.settle(arrival);
            (is_late, gaps)
        });
        self.out_of_order += u64::from(is_late);
        self.gaps += gaps;
    }

    /// Changes the record of a message's key, which exists only while it holds anything.
    fn change<T>(
        &mut self,
        of: MessageInfo,
        change: impl FnOnce(&mut KeyRecord, Arrival) -> T,
    ) -> T {
        self.change_key(self.key(of), |record| change(record, of.arrival()))
    }

    fn change_key<T>(&mut self, key: u32, change: impl FnOnce(&mut KeyRecord) -> T) -> T {
        self.records.reserve(2 * self.records.len());
        let record = self.records.entry(key).or_default();
        self.weight -= record.weight();
        let result = change(record);
        self.weight += record.weight();
        if record.weight() == 0 {
            self.records.remove(&key);
        }
        result
    }
}
