//! What one poison message costs, from its first attempt until it is first given up.
//!
//! Dividing totals would understate that, since some poison has always only just arrived.

use crate::direct_map::DirectMap;
use crate::engine::MessageId;

/// The cost of one poison message, or the sum over several. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PoisonCost {
    pub messages: u64,
    pub runs: u64,
    pub worker_time: u128,
    /// From arrival.
    pub lifetime: u128,
}

impl std::ops::AddAssign for PoisonCost {
    fn add_assign(&mut self, other: Self) {
        self.messages += other.messages;
        self.runs += other.runs;
        self.worker_time += other.worker_time;
        self.lifetime += other.lifetime;
    }
}

/// The poison messages that have been tried, and not yet given up or cured.
pub(super) type OpenCosts = DirectMap<MessageId, PoisonCost>;
