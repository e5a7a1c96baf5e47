//! Under `queue.batch_wait`, the lanes whose later messages may join a batch that is still filling.

use rustc_hash::FxHashMap;

use crate::engine::broker::Delivery;
use crate::engine::ids::{LaneId, WorkerId};

#[derive(Default)]
pub(super) struct OpenBatches {
    /// Each lane's last message in an open batch, and the worker that has it.
    tails: FxHashMap<LaneId, (WorkerId, Delivery)>,
    /// Lanes that may have a new message behind that.
    grown: Vec<LaneId>,
}

impl OpenBatches {
    pub fn set_tail(&mut self, lane: LaneId, worker: WorkerId, last: Delivery) {
        self.tails.insert(lane, (worker, last));
    }

    /// The worker's batch has started, or is gone.
    pub fn close(&mut self, lane: LaneId, worker: WorkerId) {
        if self.tails.get(&lane).is_some_and(|tail| tail.0 == worker) {
            self.tails.remove(&lane);
        }
    }

    pub fn note_growth(&mut self, lane: LaneId) {
        self.grown.extend(self.tails.contains_key(&lane).then_some(lane));
    }

    /// The lanes that have grown, in the order in which they did.
    pub fn take_grown(&mut self) -> Vec<LaneId> {
        std::mem::take(&mut self.grown)
    }

    pub fn tail(&self, lane: LaneId) -> Option<(WorkerId, Delivery)> {
        self.tails.get(&lane).copied()
    }
}
