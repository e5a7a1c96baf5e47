//! When each worker's run ends. Runs are most of all events, so they have a tournament tree of their
//! own, whose updates take no unpredictable branch.

use crate::engine::ids::WorkerId;
use crate::units::{NEVER, Nanos};

/// Low bits of a key that hold the worker's number.
const WORKER_BITS: u32 = 17;
const _: () = assert!(crate::scenario::limits::WORKERS < 1 << WORKER_BITS);

/// The tree takes ends up to this far ahead, about 19 hours: half of what the other bits can hold.
pub(super) const REACH: Nanos = 1 << (63 - WORKER_BITS);

const NO_RUN: u64 = u64::MAX;

pub(super) struct RunEnds {
    /// Each key is a time from `epoch` and a worker, so one comparison orders both. Node n is the
    /// lesser of nodes 2n and 2n + 1, and the second half are the workers.
    keys: Vec<u64>,
    epoch: Nanos,
    /// The earliest end.
    next: Nanos,
    /// Its worker; the lowest-numbered one in a tie.
    next_worker: u32,
}

impl RunEnds {
    pub fn new(workers: u32) -> Self {
        let keys = vec![NO_RUN; 2 * (workers as usize).next_power_of_two()];
        Self { keys, epoch: 0, next: NEVER, next_worker: 0 }
    }

    #[inline(always)]
    pub fn next(&self) -> Nanos {
        self.next
    }

    /// Adds an end that is within [`REACH`] of `now`.
    #[inline(always)]
    pub fn add(&mut self, now: Nanos, WorkerId(worker): WorkerId, end: Nanos) {
        if now - self.epoch >= REACH {
            self.move_epoch(now);
        }
        self.set(worker, (end - self.epoch) << WORKER_BITS | u64::from(worker));
    }

    /// Removes the earliest end, and gives its worker.
    #[inline(always)]
    pub fn take_next(&mut self) -> WorkerId {
        let worker = self.next_worker;
        self.set(worker, NO_RUN);
        WorkerId(worker)
    }

    pub fn cancel(&mut self, WorkerId(worker): WorkerId) {
        self.set(worker, NO_RUN);
    }

    #[inline(always)]
    fn set(&mut self, worker: u32, key: u64) {
        // Masking changes no index here. It shows the compiler that each is in bounds.
        let mask = self.keys.len() - 1;
        let keys = &mut self.keys[..=mask];
        let (mut node, mut least) = (keys.len() / 2 + worker as usize, key);
        while node > 1 {
            keys[node & mask] = least;
            least = least.min(keys[(node ^ 1) & mask]);
            node /= 2;
        }
        self.next = if least == NO_RUN { NEVER } else { self.epoch + (least >> WORKER_BITS) };
        self.next_worker = least as u32 & ((1 << WORKER_BITS) - 1);
    }

    #[cold]
    fn move_epoch(&mut self, now: Nanos) {
        let step = now - std::mem::replace(&mut self.epoch, now);
        self.keys
            .iter_mut()
            .filter(|key| **key != NO_RUN)
            .for_each(|key| *key -= step << WORKER_BITS);
    }
}
