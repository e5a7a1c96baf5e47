//! The workers, and how messages reach them.

use super::word::words;
use crate::units::Nanos;

#[derive(Clone, Debug)]
pub(crate) struct Queue {
    pub workers: u32,
    pub ordering: Ordering,
    /// `None` follows `workers`.
    pub partitions: Option<u32>,
    pub overhead: Nanos,
    /// The lease of each attempt; the last repeats. Empty for none.
    pub leases: Vec<Nanos>,
    pub renew_lease: bool,
    pub prefetch: u32,
    pub dispatch: Dispatch,
    pub batch: u32,
    pub batch_failure: BatchFailure,
    pub max_in_flight: Option<u32>,
    pub retention: Option<Nanos>,
    pub restart: Nanos,
    pub timeout: Option<Nanos>,
    /// Sorted by time.
    pub scales: Vec<Scale>,
}

impl Queue {
    pub fn partitions(&self) -> u32 {
        self.partitions.unwrap_or(self.workers)
    }

    /// The lease of attempt number `attempt`, counted from 1.
    pub fn lease(&self, attempt: u32) -> Option<Nanos> {
        self.leases.get(attempt as usize - 1).or(self.leases.last()).copied()
    }

    /// The size of the pool at its largest.
    pub fn most_workers(&self) -> u32 {
        self.scales.iter().map(|scale| scale.workers).fold(self.workers, u32::max)
    }
}

words!(Ordering { Concurrent = "concurrent", Strict = "strict", Keyed = "keyed", Partitioned = "partitioned" });

words!(Dispatch { Emptiest = "emptiest", RoundRobin = "round-robin" });

words!(BatchFailure { One = "one", Rest = "rest", All = "all", Bisect = "bisect" });

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub at: Nanos,
    pub workers: u32,
}
