//! The pool: what each worker holds and does, and which has room for the next message.

use std::collections::{BTreeSet, VecDeque};
use std::ops::{Index, IndexMut};

use super::event::{Cause, Reason};
use super::messages::{Slot, Ticket};
use crate::scenario::{Dispatch, Queue};
use crate::units::Nanos;

/// A worker's copy of a message. It is current while its ticket is valid.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delivery {
    pub ticket: Ticket,
    pub delivered_at: Nanos,
    /// The message's replays at delivery. A copy from before a replay can complete nothing.
    pub replays: u8,
    /// Set while the worker sleeps after the last attempt.
    pub giving_up: Option<Reason>,
}

impl Delivery {
    #[inline(always)]
    pub fn slot(&self) -> Slot {
        self.ticket.slot
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Activity {
    /// Not in the pool.
    #[default]
    Absent,
    Idle,
    /// Starts a run at this instant, and may still add to its batch.
    Filling,
    /// Starts a run at this instant.
    Due,
    Running,
    Asleep,
    Restarting,
}

/// A successful run whose batch may still fail.
#[derive(Clone, Copy)]
pub(super) struct Passed {
    pub delivery: Delivery,
    pub from: Nanos,
    pub to: Nanos,
}

/// The messages that a worker holds besides the one that it is on.
#[derive(Clone, Default)]
pub(super) struct Hand {
    pub passed: Vec<Passed>,
    /// The rest of the batch.
    pub batch: VecDeque<Delivery>,
    /// Halves of a bisected batch that are still to run, the next one last.
    pub halves: Vec<Vec<Delivery>>,
    /// Prefetched.
    pub buffer: VecDeque<Delivery>,
}

#[derive(Clone, Default)]
pub(super) struct Worker {
    pub activity: Activity,
    /// When the activity began.
    pub since: Nanos,
    /// The message that it runs, sleeps on or crashed on.
    pub current: Delivery,
    /// Why the current run will fail.
    pub failure: Option<Cause>,
    /// Whether the handler takes that failure for permanent.
    pub permanent: bool,
    /// Whether the next run opens a batch or an attempt.
    pub pays_overhead: bool,
    /// In-process tries that have failed in this attempt.
    pub inner_failures: u32,
    /// While asleep: how many at the front of the batch failed with the current message.
    pub mates: u32,
    /// How many messages it holds in all.
    pub holding: u32,
    /// Its key in [`Pool::buffers`].
    listed_as: Option<u64>,
    pub hand: Hand,
}

pub(super) struct Pool {
    workers: Vec<Worker>,
    /// Workers from this number up leave once they hold nothing.
    pub size: u32,
    pub prefetch: u32,
    pub batch: u32,
    /// Longest idle first. Unused where lanes have owners, or workers take turns.
    pub idle: VecDeque<u32>,
    pub idle_count: u32,
    /// The worker that is filling a batch, where any worker may take any message.
    pub filling: Option<u32>,
    /// Busy workers with room to prefetch, emptiest first; or all with room, by turn.
    buffers: BTreeSet<(u64, u32)>,
    /// Under round-robin dispatch, the last turn given out.
    turns: Option<u64>,
    /// Messages in all buffers.
    pub buffered: usize,
    /// Workers that start a run at this instant.
    pub due: Vec<u32>,
    /// Workers whose sleep is over, and whose rerun waits for the gates.
    pub woken: VecDeque<u32>,
    pub present: u32,
    /// Worker time that the pool offered, up to `counted_at`.
    offered: u128,
    counted_at: Nanos,
}

impl Pool {
    /// A pool with room for every worker that the scenario will need, all absent.
    pub fn new(queue: &Queue) -> Self {
        Self {
            workers: vec![Worker::default(); queue.most_workers() as usize],
            size: 0,
            prefetch: queue.prefetch,
            batch: queue.batch,
            idle: VecDeque::new(),
            idle_count: 0,
            filling: None,
            buffers: BTreeSet::new(),
            turns: (queue.dispatch == Dispatch::RoundRobin && queue.prefetch > 1).then_some(0),
            buffered: 0,
            due: Vec::new(),
            woken: VecDeque::new(),
            present: 0,
            offered: 0,
            counted_at: 0,
        }
    }

    pub fn capacity(&self) -> u32 {
        self.workers.len() as u32
    }

    /// Workers x time, up to `now`.
    pub fn offered_time(&self, now: Nanos) -> u128 {
        self.offered + u128::from(self.present) * u128::from(now - self.counted_at)
    }

    pub fn count_present(&mut self, now: Nanos, change: i32) {
        (self.offered, self.counted_at) = (self.offered_time(now), now);
        self.present = self.present.wrapping_add_signed(change);
    }

    /// Whether a worker can take another message, into its batch or its buffer.
    #[inline(always)]
    pub fn has_room(&self, number: u32) -> bool {
        let worker = &self[number];
        number < self.size
            && match worker.activity {
                Activity::Idle | Activity::Filling => true,
                Activity::Due | Activity::Running | Activity::Asleep => {
                    worker.holding < self.prefetch
                }
                Activity::Absent | Activity::Restarting => false,
            }
    }

    /// The worker that gets the next message: one with an open batch, an idle one, or else the
    /// one with the emptiest buffer.
    #[inline(always)]
    pub fn next_taker(&self) -> Option<u32> {
        (self.filling.or_else(|| self.idle.front().copied()))
            .or_else(|| self.buffers.first().map(|&(_, worker)| worker))
    }

    /// Call after any change in what a worker holds.
    #[inline(always)]
    pub fn review_buffer(&mut self, number: u32) {
        if self.prefetch > 1 {
            self.relist(number);
        }
    }

    fn relist(&mut self, number: u32) {
        let (worker, has_room) = (&self.workers[number as usize], self.has_room(number));
        let rank = match &mut self.turns {
            _ if !has_room => None,
            Some(turns) => worker.listed_as.or_else(|| {
                *turns += 1;
                Some(*turns)
            }),
            None if matches!(worker.activity, Activity::Idle | Activity::Filling) => None,
            None => Some(worker.holding.into()),
        };
        self.unlist(number);
        self[number].listed_as = rank;
        self.buffers.extend(rank.map(|rank| (rank, number)));
    }

    /// Ends a worker's turn.
    #[inline(always)]
    pub fn unlist(&mut self, number: u32) {
        if let Some(rank) = self[number].listed_as.take() {
            self.buffers.remove(&(rank, number));
        }
    }

    #[inline(always)]
    pub fn takes_turns(&self) -> bool {
        self.turns.is_some()
    }
}

impl Index<u32> for Pool {
    type Output = Worker;

    #[inline(always)]
    fn index(&self, number: u32) -> &Worker {
        &self.workers[number as usize]
    }
}

impl IndexMut<u32> for Pool {
    #[inline(always)]
    fn index_mut(&mut self, number: u32) -> &mut Worker {
        &mut self.workers[number as usize]
    }
}
