//! The pool: what each worker holds and does, and which has room for the next message.

mod idle;
mod stopping;
mod worker;

use std::collections::{BTreeSet, VecDeque};
use std::ops::Index;

use crate::engine::broker::{Delivery, Failed};
use crate::engine::gauges::Level;
use crate::engine::ids::{Shift, WorkerId};
use crate::engine::switches::Switches;
use crate::scenario::{Dispatch, Ordering, Queue};
use crate::units::{NEVER, Nanos};
use Activity::*;
use idle::IdleLine;
pub(super) use worker::{Activity, RunFailure, Stop, Success, Worker};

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
    batches_linger: bool,
    choice: Choice,
    /// Longest idle first, where that is the choice.
    idle: IdleLine,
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
    /// Workers that have finished stopping, and have yet to be restarted.
    stopped: VecDeque<WorkerId>,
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
        let batches_linger = queue.batch_wait > 0;
        let idle = IdleLine::new(queue.most_workers());
        let mut pool =
            Self { workers, idle, prefetch, batch, batches_linger, choice, ..Self::default() };
        pool.resize(0, queue.workers, NEVER, |_, _| {});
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
            && !self[id].is_stopping
            && match self[id].activity {
                Idle | Filling => true,
                Due | Running | Asleep => self[id].holding < self.prefetch,
                Absent | Restarting => false,
            }
    }

    /// As [`has_room`](Self::has_room), of a pool in which no worker holds several messages.
    #[inline(always)]
    pub fn is_idle(&self, id: WorkerId) -> bool {
        self[id].activity == Idle
    }

    #[inline(always)]
    pub fn longest_idle(&self) -> Option<WorkerId> {
        self.idle.first()
    }

    /// The worker that gets the next message, where lanes have no owners. An open batch is first.
    #[inline(always)]
    pub fn next_taker(&self) -> Option<WorkerId> {
        (self.filling.filter(|&id| self.has_room(id)).or_else(|| self.longest_idle()))
            .or_else(|| self.ranked.first().map(|&(_, id)| id))
    }

    /// As [`next_taker`](Self::next_taker), passing over those that are busy.
    pub fn next_idle(&self) -> Option<WorkerId> {
        let mut in_turn = self.ranked.iter().map(|&(_, id)| id).take_while(|_| self.idle_count > 0);
        self.longest_idle().or_else(|| in_turn.find(|&id| self.is_idle(id)))
    }

    /// Makes an owner look for a message, if it has room.
    #[inline(always)]
    pub fn offer(&mut self, id: WorkerId) {
        if self.has_room(id) {
            self.list_offer(id);
        }
    }

    #[inline(always)]
    fn list_offer(&mut self, id: WorkerId) {
        if !std::mem::replace(&mut self.workers[id.0 as usize].is_offered, true) {
            self.offers.push(id);
        }
    }

    #[inline(always)]
    pub fn has_offers(&self) -> bool {
        !self.offers.is_empty()
    }

    #[inline(always)]
    pub fn take_offer(&mut self) -> Option<WorkerId> {
        self.offers.pop().inspect(|id| self.workers[id.0 as usize].is_offered = false)
    }

    /// The next worker that must start a run at this instant. Batches stop filling here.
    #[inline(always)]
    pub fn take_due(&mut self) -> Option<WorkerId> {
        self.due.pop_front().inspect(|&id| _ = self.filling.take_if(|filling| *filling == id))
    }

    /// Gives a message to the idle worker whose turn it is, and says since when that was idle. It
    /// must then be [`schedule`](Self::schedule)d, or start its run at once.
    #[inline(always)]
    pub fn assign(&mut self, on: Switches, id: WorkerId, delivery: Delivery) -> Nanos {
        if self.lines_up(on) {
            self.idle.remove_first();
        }
        self.idle_count -= 1;
        let worker = &mut self.workers[id.0 as usize];
        (worker.current, worker.holding) = (delivery, 1);
        (worker.pays_overhead, worker.inner_failures) = (true, 0);
        worker.since
    }

    /// Makes a newly assigned worker start at this instant, with a batch if it `may_fill` one.
    /// True if that batch waits to fill instead, until it is full or [`close`](Self::close)d.
    pub fn schedule(&mut self, id: WorkerId, now: Nanos, may_fill: bool) -> bool {
        let (fills, worker) = (may_fill && self.batch > 1, &mut self.workers[id.0 as usize]);
        let lingers = fills && self.batches_linger;
        (worker.since, worker.hand.lingers, worker.hand.has_lingered) = (now, lingers, lingers);
        match lingers {
            true => worker.version = worker.version.wrapping_add(1),
            false => self.due.push_back(id),
        }
        self.end_turn(id, if fills { Filling } else { Due });
        lingers
    }

    /// Makes a batch that is waiting to fill start at this instant.
    pub fn close(&mut self, id: WorkerId) {
        if std::mem::take(&mut self.workers[id.0 as usize].hand.lingers) {
            self.due.push_back(id);
        }
    }

    /// Gives when a worker's batch began to wait, if that time is yet to be reported.
    pub fn take_lingering(&mut self, id: WorkerId) -> Option<Nanos> {
        let worker = &mut self.workers[id.0 as usize];
        std::mem::take(&mut worker.hand.has_lingered).then_some(worker.since)
    }

    /// What a timer holds, so that it lapses if the worker is taken down.
    pub fn shift(&self, worker: WorkerId) -> Shift {
        Shift { worker, version: self[worker].version }
    }

    /// Starts the deadline's clock, if the run that a worker starts `now` opens a batch or an attempt.
    pub fn start_clock(&mut self, id: WorkerId, now: Nanos) {
        let worker = &mut self.workers[id.0 as usize];
        if worker.pays_overhead && !std::mem::take(&mut worker.hand.keeps_clock) {
            worker.hand.clock_started = now;
        }
    }

    /// Starts the deadline's clock again.
    pub fn reset_clock(&mut self, id: WorkerId, now: Nanos) {
        self.workers[id.0 as usize].hand.clock_started = now;
    }

    /// Gives a busy worker another message: into its batch if that is open, or else to prefetch.
    pub fn add(&mut self, id: WorkerId, delivery: Delivery) {
        let worker = &mut self.workers[id.0 as usize];
        worker.holding += 1;
        if worker.activity == Filling {
            worker.hand.batch.push_back(delivery);
            let is_full = self[id].holding >= self.batch;
            self.end_turn(id, if is_full { Due } else { Filling });
            if is_full {
                self.close(id);
            }
        } else {
            worker.hand.prefetched.push_back(delivery);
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

    /// Starts a run on the current message.
    #[inline(always)]
    pub fn start_run(
        &mut self,
        on: Switches,
        id: WorkerId,
        now: Nanos,
        failure: Option<RunFailure>,
    ) {
        self.update_under(on, id, |worker| {
            (worker.activity, worker.since, worker.failure) = (Running, now, failure);
            worker.pays_overhead = false;
        });
    }

    /// Gives the start of a worker's unreported time, which now counts as reported.
    pub fn take_time(&mut self, id: WorkerId, now: Nanos) -> Nanos {
        std::mem::replace(&mut self.workers[id.0 as usize].since, now)
    }

    /// Counts a failed in-process try. True if that makes fewer than `most`: the worker then sleeps
    /// until it is told to [`try_again`](Self::try_again).
    pub fn fail_try(&mut self, id: WorkerId, most: u32) -> bool {
        let worker = &mut self.workers[id.0 as usize];
        worker.inner_failures += 1;
        let has_more = worker.inner_failures < most;
        if has_more {
            worker.activity = Asleep;
        }
        has_more
    }

    pub fn try_again(&mut self, id: WorkerId) {
        self.workers[id.0 as usize].activity = Due;
        self.due.push_back(id);
    }

    /// Makes a worker run `others` first, and only then report that its current message has `failed`.
    pub fn put_off(&mut self, id: WorkerId, failed: Failed, others: Vec<Delivery>) {
        let worker = &mut self.workers[id.0 as usize];
        worker.holding += others.len() as u32;
        worker.hand.batch.extend(others.into_iter().chain([worker.current]));
        worker.hand.unreported = Some(failed);
        self.take_up_next(id);
    }

    /// The failure that a worker put off, once it is back at that message.
    pub fn take_unreported(&mut self, id: WorkerId, now: Nanos) -> Option<Failed> {
        let worker = &mut self.workers[id.0 as usize];
        worker
            .hand
            .unreported
            .take_if(|_| worker.hand.batch.is_empty())
            .inspect(|_| worker.since = now)
    }

    /// Takes the current message from a worker.
    #[inline(always)]
    pub fn take_current(&mut self, on: Switches, id: WorkerId) -> Delivery {
        self.update_under(on, id, |worker| {
            worker.holding -= 1;
            worker.current
        })
    }

    /// Sets the current message aside as a success that waits for the end of its batch.
    pub fn hold_success(&mut self, id: WorkerId, now: Nanos) {
        let Worker { hand, current, since, .. } = &mut self.workers[id.0 as usize];
        hand.successes.push_back(Success { delivery: *current, from: *since, to: now });
    }

    pub fn take_success(&mut self, id: WorkerId) -> Option<Success> {
        self.update(id, |worker| worker.hand.successes.pop_front().inspect(|_| worker.holding -= 1))
    }

    /// Moves the next `count` messages of the batch to `group`.
    pub fn take_from_batch(&mut self, id: WorkerId, count: usize, group: &mut Vec<Delivery>) {
        self.update(id, |worker| {
            group.extend(worker.hand.batch.drain(..count));
            worker.holding -= count as u32;
        });
    }

    /// Moves the messages that `picks` chooses from the batch to `group`.
    pub fn pick_from_batch(
        &mut self,
        id: WorkerId,
        picks: impl Fn(&Delivery) -> bool,
        group: &mut Vec<Delivery>,
    ) {
        let before = group.len();
        self.update(id, |worker| {
            group.extend(worker.hand.batch.iter().copied().filter(&picks));
            worker.hand.batch.retain(|delivery| !picks(delivery));
            worker.holding -= (group.len() - before) as u32;
        });
    }

    /// Gives a failed batch back as two halves, to be run one after the other.
    pub fn bisect(&mut self, id: WorkerId, group: &[Delivery]) {
        let (first, second) = group.split_at(group.len().div_ceil(2));
        self.update(id, |worker| {
            worker.hand.halves.extend([second.to_vec(), first.to_vec()]);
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
            for half in worker.hand.halves.iter_mut().rev() {
                taken.extend(half.extract_if(.., |delivery| picks(delivery)));
            }
            worker.hand.halves.retain(|half| !half.is_empty());
            worker.holding -= taken.len() as u32;
        });
        taken
    }

    /// Gives a worker failed messages to sleep on. `group` is not empty.
    pub fn sleep(&mut self, id: WorkerId, group: &[Delivery]) {
        self.update(id, |worker| {
            (worker.activity, worker.current) = (Asleep, group[0]);
            group[1..].iter().rev().for_each(|&mate| worker.hand.batch.push_front(mate));
            (worker.hand.mates, worker.inner_failures) = (group.len() as u32 - 1, 0);
            worker.holding += group.len() as u32;
        });
    }

    /// Moves the messages that a worker sleeps on to `group`.
    pub fn take_slept_on(&mut self, id: WorkerId, group: &mut Vec<Delivery>) {
        group.push(self.take_current(Switches::all(), id));
        self.take_from_batch(id, self[id].hand.mates as usize, group);
    }

    /// Makes a sleeping worker run its messages again, at this instant.
    pub fn rerun(&mut self, id: WorkerId, keeps_clock: bool) {
        self.update(id, |worker| {
            (worker.activity, worker.pays_overhead, worker.hand.keeps_clock) =
                (Due, true, keeps_clock);
        });
        self.due.push_back(id);
    }

    /// Moves a worker whose current message was taken on to its next. False if it has none, and
    /// is now idle or has left.
    #[inline(always)]
    pub fn move_on(&mut self, on: Switches, id: WorkerId, now: Nanos) -> bool {
        let holding = self[id].holding;
        match holding {
            0 => self.free(on, id, now),
            _ => self.take_up_next(id),
        }
        holding > 0
    }

    /// Takes the current message from a worker, and [moves it on](Self::move_on).
    #[inline(always)]
    pub fn finish_current(&mut self, on: Switches, id: WorkerId, now: Nanos) -> bool {
        if on.has(Switches::FULL_HANDS | Switches::COPIES) {
            self.take_current(on, id);
            return self.move_on(on, id, now);
        }
        self.free(on, id, now);
        false
    }

    #[inline(never)]
    fn take_up_next(&mut self, id: WorkerId) {
        let (batch_size, before) = (self.batch as usize, self[id].hand.prefetched.len());
        self.update(id, |worker| {
            if worker.hand.batch.is_empty() {
                worker.pays_overhead = true;
                match worker.hand.halves.pop() {
                    Some(half) => worker.hand.batch.extend(half),
                    None => worker
                        .hand
                        .batch
                        .extend(worker.hand.prefetched.drain(..batch_size.min(before))),
                }
            }
            worker.current = worker.hand.batch.pop_front().expect("a worker holds what it counts");
            (worker.activity, worker.inner_failures) = (Due, 0);
        });
        self.prefetched -= before - self[id].hand.prefetched.len();
        self.due.push_back(id);
    }

    #[inline(always)]
    fn free(&mut self, on: Switches, id: WorkerId, now: Nanos) {
        if on.has(Switches::FLEET) && self[id].is_stopping {
            return self.finish_stopping(id, now);
        }
        let activity = if on.has(Switches::FLEET) && id.0 >= self.size { Absent } else { Idle };
        self.update_under(on, id, |worker| {
            (worker.activity, worker.since, worker.holding) = (activity, now, 0)
        });
        if activity == Absent {
            return self.present.add(now, -1);
        }
        self.idle_count += 1;
        if self.lines_up(on) {
            self.idle.push(id);
        } else if on.has(Switches::OWNERS) && self.choice == Choice::Owner {
            self.list_offer(id);
        }
    }

    /// Whether idle workers stand in [`Pool::idle`].
    #[inline(always)]
    fn lines_up(&self, on: Switches) -> bool {
        !on.has(Switches::OWNERS | Switches::FULL_HANDS)
            || matches!(self.choice, Choice::LongestIdle | Choice::Emptiest)
    }

    /// Changes the size. A busy worker that must go finishes what it holds first, and is overdue
    /// at `leaves_by`. `on_leave` hears of each idle one that goes, with the time since which it was idle.
    pub fn resize(
        &mut self,
        now: Nanos,
        size: u32,
        leaves_by: Nanos,
        mut on_leave: impl FnMut(WorkerId, Nanos),
    ) {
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
                    self.workers[id.0 as usize].hand.leaves_by = leaves_by;
                    self.relist(id);
                    continue;
                }
            }
            self.free(Switches::all(), id, now);
        }
    }

    /// Makes a change that may affect a worker's room, and lists it accordingly.
    #[inline(always)]
    fn update<T>(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker) -> T) -> T {
        self.update_under(Switches::all(), id, change)
    }

    /// A worker that holds one message at a time has room only once it is [`free`](Self::free).
    #[inline(always)]
    fn update_under<T>(
        &mut self,
        on: Switches,
        id: WorkerId,
        change: impl FnOnce(&mut Worker) -> T,
    ) -> T {
        let result = change(&mut self.workers[id.0 as usize]);
        if on.has(Switches::FULL_HANDS) && self.choice != Choice::LongestIdle {
            self.relist(id);
        }
        result
    }

    #[inline(never)]
    fn relist(&mut self, id: WorkerId) {
        let Worker { activity, holding, .. } = self[id];
        match self.choice {
            Choice::LongestIdle => {}
            Choice::Owner => self.offer(id),
            _ if !self.has_room(id) => self.rank(id, None),
            Choice::InTurn => {
                self.last_turn += 1;
                self.rank(id, self[id].hand.rank.or(Some(self.last_turn)));
            }
            Choice::Emptiest => {
                let is_busy = !matches!(activity, Idle | Filling);
                self.rank(id, is_busy.then_some(holding.into()));
            }
        }
    }

    fn rank(&mut self, id: WorkerId, rank: Option<u64>) {
        let before = std::mem::replace(&mut self.workers[id.0 as usize].hand.rank, rank);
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
