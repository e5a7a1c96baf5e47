//! The pool: what each worker holds and does, and which has room for the next message.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Index;

use crate::engine::broker::Delivery;
use crate::engine::event::Cause;
use crate::engine::gauges::Level;
use crate::engine::ids::WorkerId;
use crate::scenario::{Dispatch, Ordering, Queue};
use crate::units::Nanos;
use Activity::*;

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

/// How a run will fail.
#[derive(Clone, Copy)]
pub(super) struct RunFailure {
    pub cause: Cause,
    /// Whether the handler takes it for permanent.
    pub permanent: bool,
}

/// A run that succeeded.
#[derive(Clone, Copy)]
pub(super) struct Success {
    pub delivery: Delivery,
    pub from: Nanos,
    pub to: Nanos,
}

/// Outside this file a worker can only be read. The verbs of [`Pool`] change it.
#[derive(Clone, Default)]
pub(super) struct Worker {
    pub activity: Activity,
    /// The start of the time that it has not reported yet.
    pub since: Nanos,
    /// The message that it runs, sleeps on or crashed on.
    pub current: Delivery,
    pub failure: Option<RunFailure>,
    /// The rest of the batch.
    pub batch: VecDeque<Delivery>,
    /// Successes that wait for the end of their batch.
    successes: VecDeque<Success>,
    /// Halves of a bisected batch that are still to run, the next one last.
    halves: Vec<Vec<Delivery>>,
    prefetched: VecDeque<Delivery>,
    /// How many messages it holds in all.
    holding: u32,
    /// While asleep: how many at the front of the batch failed with the current message.
    mates: u32,
    /// In-process tries that have failed in this attempt.
    inner_failures: u32,
    /// Whether the next run opens a batch or an attempt.
    pays_overhead: bool,
    /// Its key in [`Pool::ranked`], or any value while it is in [`Pool::offers`].
    listed_as: Option<u64>,
}

/// Which worker gets the next message.
#[derive(Clone, Copy, Default, PartialEq)]
enum Choice {
    #[default]
    LongestIdle,
    /// The longest idle, or else the one that holds least.
    Emptiest,
    InTurn,
    /// The owner of the message's lane.
    Owner,
}

/// The workers. Every verb leaves the lists of those that have room true.
#[derive(Default)]
pub(super) struct Pool {
    workers: Vec<Worker>,
    /// Workers from this number up leave once they hold nothing.
    size: u32,
    prefetch: u32,
    batch: u32,
    choice: Choice,
    /// Longest idle first, where that is the choice.
    idle: VecDeque<WorkerId>,
    idle_count: u32,
    /// The worker that is filling a batch, where any worker may take any message.
    filling: Option<WorkerId>,
    /// Busy workers with room, emptiest first; or all with room, by turn.
    ranked: BTreeSet<(u64, WorkerId)>,
    last_turn: u64,
    /// Owners that have room and have yet to look for a message.
    offers: Vec<WorkerId>,
    /// Workers that start a run at this instant.
    due: VecDeque<WorkerId>,
    prefetched: usize,
    present: Level,
}

impl Pool {
    pub fn new(queue: &Queue) -> Self {
        let choice = match queue.prefetch {
            _ if queue.ordering == Ordering::Partitioned => Choice::Owner,
            ..=1 => Choice::LongestIdle,
            _ if queue.dispatch == Dispatch::RoundRobin => Choice::InTurn,
            _ => Choice::Emptiest,
        };
        let Queue { prefetch, batch, .. } = *queue;
        let workers = vec![Worker::default(); queue.most_workers() as usize];
        let mut pool = Self { workers, prefetch, batch, choice, ..Self::default() };
        pool.resize(0, queue.workers, |_, _| {});
        pool
    }

    /// Every worker that the scenario will need, present or not.
    pub fn all(&self) -> impl Iterator<Item = WorkerId> + use<> {
        (0..self.workers.len() as u32).map(WorkerId)
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn idle_count(&self) -> u32 {
        self.idle_count
    }

    pub fn is_all_idle(&self) -> bool {
        self.idle_count == self.present.count()
    }

    /// Messages in all prefetch buffers.
    pub fn prefetched(&self) -> usize {
        self.prefetched
    }

    /// Workers x time, up to `now`.
    pub fn offered_time(&self, now: Nanos) -> u128 {
        self.present.integral(now)
    }

    /// Whether a worker can take another message, into its batch or its prefetch buffer.
    #[inline(always)]
    pub fn has_room(&self, id: WorkerId) -> bool {
        id.0 < self.size
            && match self[id].activity {
                Idle | Filling => true,
                Due | Running | Asleep => self[id].holding < self.prefetch,
                Absent | Restarting => false,
            }
    }

    #[inline(always)]
    pub fn longest_idle(&self) -> Option<WorkerId> {
        self.idle.front().copied()
    }

    /// The worker that gets the next message, where lanes have no owners. An open batch is first.
    #[inline(always)]
    pub fn next_taker(&self) -> Option<WorkerId> {
        (self.filling.or_else(|| self.longest_idle()))
            .or_else(|| self.ranked.first().map(|&(_, id)| id))
    }

    /// Makes an owner look for a message, if it has room.
    pub fn offer(&mut self, id: WorkerId) {
        if self.has_room(id) && self.workers[id.0 as usize].listed_as.replace(0).is_none() {
            self.offers.push(id);
        }
    }

    pub fn take_offer(&mut self) -> Option<WorkerId> {
        self.offers.pop().inspect(|id| self.workers[id.0 as usize].listed_as = None)
    }

    /// The next worker that must start a run at this instant. Batches stop filling here.
    #[inline(always)]
    pub fn take_due(&mut self) -> Option<WorkerId> {
        self.due.pop_front().inspect(|_| self.filling = None)
    }

    /// Gives a message to the idle worker whose turn it is. It must then be
    /// [`schedule`](Self::schedule)d, or start its run at once.
    #[inline(always)]
    pub fn assign(&mut self, id: WorkerId, delivery: Delivery) {
        self.idle.pop_front();
        self.idle_count -= 1;
        let worker = &mut self.workers[id.0 as usize];
        (worker.current, worker.holding) = (delivery, 1);
        (worker.pays_overhead, worker.inner_failures) = (true, 0);
    }

    /// Makes a newly assigned worker start at this instant, with a batch if it `may_fill` one.
    pub fn schedule(&mut self, id: WorkerId, now: Nanos, may_fill: bool) {
        self.due.push_back(id);
        self.workers[id.0 as usize].since = now;
        self.end_turn(id, if may_fill && self.batch > 1 { Filling } else { Due });
    }

    /// Gives a busy worker another message: into its batch if that is open, or else to prefetch.
    pub fn add(&mut self, id: WorkerId, delivery: Delivery) {
        let worker = &mut self.workers[id.0 as usize];
        worker.holding += 1;
        if worker.activity == Filling {
            worker.batch.push_back(delivery);
            self.end_turn(id, if self[id].holding < self.batch { Filling } else { Due });
        } else {
            worker.prefetched.push_back(delivery);
            self.prefetched += 1;
            self.end_turn(id, self[id].activity);
        }
    }

    /// Sets what a worker does after a delivery. Under round robin, it loses its turn.
    fn end_turn(&mut self, id: WorkerId, activity: Activity) {
        self.filling = (activity == Filling).then_some(id);
        if self.choice == Choice::InTurn {
            self.rank(id, None);
        }
        self.update(id, |worker| worker.activity = activity);
    }

    /// Starts a run on the current message. True if it pays `queue.overhead`.
    #[inline(always)]
    pub fn start_run(&mut self, id: WorkerId, now: Nanos, failure: Option<RunFailure>) -> bool {
        self.update(id, |worker| {
            (worker.activity, worker.since, worker.failure) = (Running, now, failure);
            std::mem::take(&mut worker.pays_overhead)
        })
    }

    /// Gives the start of a worker's unreported time, which now counts as reported.
    pub fn take_time(&mut self, id: WorkerId, now: Nanos) -> Nanos {
        std::mem::replace(&mut self.workers[id.0 as usize].since, now)
    }

    /// Counts a failed in-process try, and starts another unless that makes `most`.
    pub fn try_again(&mut self, id: WorkerId, most: u32) -> bool {
        let worker = &mut self.workers[id.0 as usize];
        worker.inner_failures += 1;
        let tries_again = worker.inner_failures < most;
        if tries_again {
            worker.activity = Due;
            self.due.push_back(id);
        }
        tries_again
    }

    /// Takes the current message from a worker.
    #[inline(always)]
    pub fn take_current(&mut self, id: WorkerId) -> Delivery {
        self.update(id, |worker| worker.holding -= 1);
        self[id].current
    }

    /// Sets the current message aside as a success that waits for the end of its batch.
    pub fn hold_success(&mut self, id: WorkerId, now: Nanos) {
        let Worker { successes, current, since, .. } = &mut self.workers[id.0 as usize];
        successes.push_back(Success { delivery: *current, from: *since, to: now });
    }

    pub fn take_success(&mut self, id: WorkerId) -> Option<Success> {
        self.update(id, |worker| worker.successes.pop_front().inspect(|_| worker.holding -= 1))
    }

    /// Moves the next `count` messages of the batch to `group`.
    pub fn take_from_batch(&mut self, id: WorkerId, count: usize, group: &mut Vec<Delivery>) {
        self.update(id, |worker| {
            group.extend(worker.batch.drain(..count));
            worker.holding -= count as u32;
        });
    }

    /// Gives a failed batch back as two halves, to be run one after the other.
    pub fn bisect(&mut self, id: WorkerId, group: &[Delivery]) {
        let (first, second) = group.split_at(group.len().div_ceil(2));
        self.update(id, |worker| {
            worker.halves.extend([second.to_vec(), first.to_vec()]);
            worker.holding += group.len() as u32;
        });
    }

    /// Takes the messages that `picks` chooses out of the halves that are still to run.
    pub fn take_from_halves(
        &mut self,
        id: WorkerId,
        picks: impl Fn(&Delivery) -> bool,
    ) -> Vec<Delivery> {
        let mut taken = Vec::new();
        self.update(id, |worker| {
            for half in worker.halves.iter_mut().rev() {
                taken.extend(half.extract_if(.., |delivery| picks(delivery)));
            }
            worker.halves.retain(|half| !half.is_empty());
            worker.holding -= taken.len() as u32;
        });
        taken
    }

    /// Takes a worker down, and moves all that it had yet to run to `group`.
    pub fn crash(&mut self, id: WorkerId, group: &mut Vec<Delivery>) {
        self.prefetched -= self[id].prefetched.len();
        self.update(id, |worker| {
            group.extend(worker.batch.drain(..));
            group.extend(worker.halves.drain(..).rev().flatten());
            group.extend(worker.prefetched.drain(..));
            (worker.activity, worker.holding) = (Restarting, 0);
        });
    }

    /// Gives a worker failed messages to sleep on. `group` is not empty.
    pub fn sleep(&mut self, id: WorkerId, group: &[Delivery]) {
        self.update(id, |worker| {
            (worker.activity, worker.current) = (Asleep, group[0]);
            group[1..].iter().rev().for_each(|&mate| worker.batch.push_front(mate));
            (worker.mates, worker.inner_failures) = (group.len() as u32 - 1, 0);
            worker.holding += group.len() as u32;
        });
    }

    /// Moves the messages that a worker sleeps on to `group`.
    pub fn take_slept_on(&mut self, id: WorkerId, group: &mut Vec<Delivery>) {
        group.push(self.take_current(id));
        self.take_from_batch(id, self[id].mates as usize, group);
    }

    /// Makes a sleeping worker run its messages again, at this instant.
    pub fn rerun(&mut self, id: WorkerId) {
        self.update(id, |worker| (worker.activity, worker.pays_overhead) = (Due, true));
        self.due.push_back(id);
    }

    /// Moves a worker whose current message was taken on to its next. False if it has none, and
    /// is now idle or has left.
    #[inline(always)]
    pub fn move_on(&mut self, id: WorkerId, now: Nanos) -> bool {
        let holding = self[id].holding;
        match holding {
            0 => self.free(id, now),
            _ => self.take_up_next(id),
        }
        holding > 0
    }

    #[inline(never)]
    fn take_up_next(&mut self, id: WorkerId) {
        let (batch_size, before) = (self.batch as usize, self[id].prefetched.len());
        self.update(id, |worker| {
            if worker.batch.is_empty() {
                worker.pays_overhead = true;
                match worker.halves.pop() {
                    Some(half) => worker.batch.extend(half),
                    None => worker.batch.extend(worker.prefetched.drain(..batch_size.min(before))),
                }
            }
            worker.current = worker.batch.pop_front().expect("a worker holds what it counts");
            (worker.activity, worker.inner_failures) = (Due, 0);
        });
        self.prefetched -= before - self[id].prefetched.len();
        self.due.push_back(id);
    }

    #[inline(always)]
    fn free(&mut self, id: WorkerId, now: Nanos) {
        let activity = if id.0 < self.size { Idle } else { Absent };
        self.update(id, |worker| (worker.activity, worker.since) = (activity, now));
        if activity == Absent {
            return self.present.add(now, -1);
        }
        self.idle_count += 1;
        if let Choice::LongestIdle | Choice::Emptiest = self.choice {
            self.idle.push_back(id);
        }
    }

    /// Changes the size. A busy worker that must go finishes what it holds first. `on_leave` hears
    /// of each idle one that goes, with the time since which it was idle.
    pub fn resize(&mut self, now: Nanos, size: u32, mut on_leave: impl FnMut(WorkerId, Nanos)) {
        let before = std::mem::replace(&mut self.size, size);
        self.idle.retain(|id| id.0 < size);
        for id in (before.min(size)..before.max(size)).map(WorkerId) {
            match self[id].activity {
                Absent if id.0 < size => self.present.add(now, 1),
                Idle if id.0 >= size => {
                    on_leave(id, self[id].since);
                    self.idle_count -= 1;
                }
                _ => {
                    self.relist(id);
                    continue;
                }
            }
            self.free(id, now);
        }
    }

    /// Makes a change that may affect a worker's room, and lists it accordingly.
    #[inline(always)]
    fn update<T>(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker) -> T) -> T {
        let result = change(&mut self.workers[id.0 as usize]);
        if self.choice != Choice::LongestIdle {
            self.relist(id);
        }
        result
    }

    #[inline(never)]
    fn relist(&mut self, id: WorkerId) {
        let Worker { activity, holding, listed_as, .. } = self[id];
        match self.choice {
            Choice::LongestIdle => {}
            Choice::Owner => self.offer(id),
            _ if !self.has_room(id) => self.rank(id, None),
            Choice::InTurn => {
                self.last_turn += 1;
                self.rank(id, listed_as.or(Some(self.last_turn)));
            }
            Choice::Emptiest => {
                let is_busy = !matches!(activity, Idle | Filling);
                self.rank(id, is_busy.then_some(holding.into()));
            }
        }
    }

    fn rank(&mut self, id: WorkerId, rank: Option<u64>) {
        let before = std::mem::replace(&mut self.workers[id.0 as usize].listed_as, rank);
        if before != rank {
            before.inspect(|&before| _ = self.ranked.remove(&(before, id)));
            self.ranked.extend(rank.map(|rank| (rank, id)));
        }
    }
}

impl Index<WorkerId> for Pool {
    type Output = Worker;

    #[inline(always)]
    fn index(&self, id: WorkerId) -> &Worker {
        &self.workers[id.0 as usize]
    }
}
