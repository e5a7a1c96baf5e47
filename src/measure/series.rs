//! A replication over time, in a few hundred buckets.

use super::levels::Levels;
use crate::engine::{Event, Gauges, Observer, Use};
use crate::units::{DAY, HOUR, MILLISECOND, MINUTE, NEVER, Nanos, SECOND};

const MOST_BUCKETS: usize = 400;

/// Round widths, each a multiple of the one before, so that buckets merge exactly.
#[rustfmt::skip]
const WIDTHS: [Nanos; 23] = [
    1_000, 10_000, 100_000, MILLISECOND, 5 * MILLISECOND, 10 * MILLISECOND, 50 * MILLISECOND,
    250 * MILLISECOND, SECOND, 5 * SECOND, 10 * SECOND, 30 * SECOND, MINUTE, 5 * MINUTE,
    15 * MINUTE, HOUR, 2 * HOUR, 6 * HOUR, DAY, 2 * DAY, 10 * DAY, 50 * DAY, 100 * DAY,
];

/// What happened from `start` up to the instant of `end`.
#[derive(Clone, Debug, Default)]
pub struct Bucket {
    /// The gauges at its start.
    pub start: Gauges,
    /// The gauges at its end.
    pub end: Gauges,
    /// Messages that arrived.
    pub arrived: u64,
    /// Messages that completed.
    pub completed: u64,
    /// Entries into the DLQ.
    pub dead_lettered: u64,
    /// The backlog and the DLQ, with their peaks and troughs.
    pub levels: Levels,
    /// Worker-nanoseconds by [`Use`].
    pub time: [u128; Use::COUNT],
}

impl Bucket {
    /// The mean number of messages blocked.
    pub fn blocked(&self) -> f64 {
        self.mean(self.end.blocked_time - self.start.blocked_time)
    }

    /// A time integral over the bucket, as a mean level.
    pub fn mean(&self, integral: u128) -> f64 {
        integral as f64 / (self.end.now - self.start.now).max(1) as f64
    }

    fn absorb(&mut self, later: Self) {
        self.end = later.end;
        self.levels.extend(later.levels);
        self.arrived += later.arrived;
        self.completed += later.completed;
        self.dead_lettered += later.dead_lettered;
        self.time.iter_mut().zip(later.time).for_each(|(total, time)| *total += time);
    }
}

/// Fills buckets. Where the length of the simulation is not known, they widen as it goes.
pub(crate) struct Series {
    width: usize,
    closed: Vec<Bucket>,
    open: Bucket,
}

impl Series {
    /// No buckets yet, for a simulation of this `duration`.
    pub fn new(duration: Option<Nanos>) -> Self {
        let width = WIDTHS
            .partition_point(|&width| width * (MOST_BUCKETS as Nanos) < duration.unwrap_or(0));
        Self { width, closed: Vec::new(), open: Bucket::default() }
    }

    /// One bucket, which never closes.
    pub fn undivided() -> Self {
        Self { width: WIDTHS.len(), ..Self::new(None) }
    }

    /// When the open bucket ends.
    pub fn next_boundary(&self) -> Nanos {
        WIDTHS.get(self.width).map_or(NEVER, |width| (self.closed.len() as Nanos + 1) * width)
    }

    /// Closes the open bucket, at the boundary.
    pub fn close(&mut self, end: Gauges, levels: Levels) {
        let bucket = std::mem::replace(&mut self.open, Bucket { start: end, ..Bucket::default() });
        self.closed.push(Bucket { end, levels, ..bucket });
        let merged = WIDTHS
            .get(self.width + 1)
            .map_or(usize::MAX, |wider| (wider / WIDTHS[self.width]) as usize);
        if self.closed.len() > MOST_BUCKETS && self.closed.len().is_multiple_of(merged) {
            for (index, bucket) in std::mem::take(&mut self.closed).into_iter().enumerate() {
                self.append(bucket, index % merged > 0);
            }
            self.width += 1;
        }
    }

    fn append(&mut self, bucket: Bucket, merge: bool) {
        match self.closed.last_mut() {
            Some(last) if merge => last.absorb(bucket),
            _ => self.closed.push(bucket),
        }
    }

    /// The buckets, given the last gauges.
    pub fn finish(mut self, end: Gauges, levels: Levels) -> Vec<Bucket> {
        let last = Bucket { end, levels, ..std::mem::take(&mut self.open) };
        let is_empty = last.start.now == end.now;
        self.append(last, is_empty);
        for bucket in &mut self.closed {
            let busy: u128 = bucket.time.iter().sum();
            bucket.time[Use::Idle as usize] =
                bucket.end.offered_time - bucket.start.offered_time - busy;
        }
        self.closed
    }

    /// Shares out a stretch that began in a closed bucket.
    fn spread(&mut self, from: Nanos, to: Nanos, on: Use) {
        self.open.time[on as usize] += u128::from(to.saturating_sub(self.open.start.now));
        for bucket in self.closed.iter_mut().rev().take_while(|bucket| bucket.end.now > from) {
            bucket.time[on as usize] +=
                u128::from(to.min(bucket.end.now).saturating_sub(from.max(bucket.start.now)));
        }
    }
}

impl Observer for Series {
    #[inline(always)]
    fn observe(&mut self, _: Nanos, event: Event) {
        match event {
            Event::Arrived { .. } => self.open.arrived += 1,
            Event::Completed { .. } => self.open.completed += 1,
            Event::DeadLettered { .. } => self.open.dead_lettered += 1,
            Event::Spent { on: Use::Idle, .. } => {}
            Event::Spent { from, to, on, .. } if from < self.open.start.now => {
                self.spread(from, to, on)
            }
            Event::Spent { from, to, on, .. } => {
                self.open.time[on as usize] += u128::from(to - from)
            }
            _ => {}
        }
    }
}
