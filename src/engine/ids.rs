//! Typed numbers for messages, workers and lanes.

use crate::direct_map::Key;

/// Where a message is stored. A slot is reused once nothing refers to its message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot(pub u32);

/// A worker, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WorkerId(pub u32);

/// A lane: the key, the partition, or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LaneId(pub u32);

impl Key for LaneId {
    const VACANT: Self = Self(u32::MAX);

    #[inline(always)]
    fn number(self) -> u32 {
        self.0
    }
}

/// Refers to a message for as long as it stays in its present state, and is void after that.
/// Timers, ready entries and deliveries hold tickets, so nothing has to find and cancel them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub slot: Slot,
    pub version: u32,
}

/// Refers to a worker until it is taken down or opens another batch, and is void after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shift {
    pub worker: WorkerId,
    pub version: u32,
}
