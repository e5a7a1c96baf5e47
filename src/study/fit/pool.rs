//! How many workers there were, and what held messages back, from how the runs overlap.

use super::figure::Moments;
use crate::scenario::data::log::{Attempt, Log};
use crate::units::{Nanos, nanos, seconds};

/// What a log shows of the workers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pool {
    /// The most that were busy at once, or that the log names. `None` if it cannot tell.
    pub workers: Option<u32>,
    /// Whether that many were busy so often that there were no more.
    pub is_whole: bool,
    /// Whether a worker stays with a failed message through its wait.
    pub sleeps: bool,
    /// A limit on the messages that are running or waiting to retry.
    pub max_in_flight: Option<u32>,
    /// The mean number of runs under way.
    pub busy: f64,
    /// The mean number of messages that are running or waiting to retry.
    pub(super) held: f64,
}

/// How many of some stretches of time are under way at each moment.
struct Levels {
    starts: Vec<Nanos>,
    ends: Vec<Nanos>,
    peak: u32,
    /// Whether something kept the level from passing its peak.
    is_capped: bool,
    mean: f64,
}

impl Levels {
    fn of(log: &Log, stretches: impl Iterator<Item = (Nanos, Nanos)>) -> Self {
        // Rounding must not make a run overlap the next one of its worker.
        let trim = 2 * log.resolution;
        let (mut starts, mut ends, mut total) = (Vec::new(), Vec::new(), 0.0);
        for (start, end) in stretches {
            total += seconds(end - start);
            if end > start + trim {
                starts.push(start);
                ends.push(end - trim);
            }
        }
        starts.sort_unstable();
        ends.sort_unstable();
        let (mut reached, mut ended) = (vec![0_u64], 0);
        for (index, start) in starts.iter().enumerate() {
            ended += ends[ended..].iter().take_while(|&end| end <= start).count();
            let level = index + 1 - ended;
            reached.resize(reached.len().max(level + 1), 0);
            reached[level] += 1;
        }
        // Left alone, each level is reached about as much less often as the one below it was.
        let is_capped = match reached[..] {
            [_, once] => once >= 50 && total > 0.2 * seconds(log.span),
            [.., below, top] => top >= 12 && top * top >= 12 * below,
            _ => false,
        };
        let mean = total / seconds(log.span.max(1));
        Self { starts, ends, peak: reached.len() as u32 - 1, is_capped, mean }
    }

    fn ended_by(&self, time: Nanos) -> &[Nanos] {
        &self.ends[..self.ends.partition_point(|&end| end <= time)]
    }

    fn is_full_at(&self, time: Nanos) -> bool {
        let level = self.starts.partition_point(|&start| start <= time) - self.ended_by(time).len();
        self.is_capped && level == self.peak as usize
    }
}

/// When messages had to queue.
pub struct Crowding {
    /// Of the runs, and of the messages that are running or waiting to retry.
    levels: Option<[Levels; 2]>,
    /// The time in which a worker goes from one run to the next.
    handover: Nanos,
}

impl Crowding {
    pub fn of(log: &Log) -> Self {
        let mean = Moments::of(log.attempts.iter().filter_map(Attempt::length).map(seconds)).mean;
        let held = |message: &[Attempt]| {
            (message[0].start(), message.iter().map(Attempt::end).max().unwrap_or(0))
        };
        let levels = (log.has_lengths && nanos(mean) >= 4 * log.resolution).then(|| {
            let runs = log.attempts.iter().map(|attempt| (attempt.start(), attempt.end()));
            [Levels::of(log, runs), Levels::of(log, log.messages().map(held))]
        });
        Self { levels, handover: nanos(mean / 10.0) + 3 * log.resolution }
    }

    /// Whether new messages may have been queueing at a time.
    pub fn is_full_at(&self, time: Nanos) -> bool {
        let times = [time.saturating_sub(self.handover), time, time + self.handover];
        self.levels.iter().flatten().any(|levels| times.iter().any(|&time| levels.is_full_at(time)))
    }

    /// Whether a retry took the last free worker just as another message's run ended.
    pub fn has_queued(&self, failed: &Attempt, retry: &Attempt) -> bool {
        let Some([runs, _]) = &self.levels else { return false };
        let freed = runs.ended_by(retry.start()).last();
        runs.is_full_at(retry.start())
            && freed.is_some_and(|&end| end > failed.end() && retry.start() - end <= self.handover)
    }

    /// Whether named workers ran other messages while one that they had failed was waiting.
    fn works_through_waits(&self, log: &Log) -> bool {
        let mut starts: Vec<_> = log.attempts.iter().map(|run| (run.worker, run.start())).collect();
        starts.sort_unstable();
        let worked = |pair: &&[Attempt]| {
            let next = starts.partition_point(|&run| run <= (pair[0].worker, pair[0].start()));
            let halfway = pair[0].end().midpoint(pair[1].start());
            starts.get(next).is_some_and(|&(worker, start)| {
                worker == pair[0].worker && start + self.handover < halfway
            })
        };
        let retries = || log.messages().flat_map(|message| message.windows(2));
        retries().filter(worked).count() * 10 > retries().count()
    }

    pub fn pool(&self, log: &Log, has_waits: bool) -> Pool {
        let named = log.workers as u32;
        let Some([runs, held]) = &self.levels else {
            let total: f64 = log.attempts.iter().filter_map(Attempt::length).map(seconds).sum();
            let busy = total / seconds(log.span.max(1));
            let workers = Some(named).filter(|&named| named > 0 && f64::from(named) >= busy);
            return Pool { workers, busy, ..Pool::default() };
        };
        let retries = || log.messages().flat_map(|message| message.windows(2));
        let moved = retries().filter(|pair| pair[0].worker != pair[1].worker).count();
        let changes_worker = moved * 20 > retries().count();
        let is_staffed = named > 1 && held.peak <= named && retries().count() >= 10;
        let has_fewer_workers = runs.is_capped && runs.peak < held.peak;
        // A worker may also sleep and then hand the message back, for another to take.
        let may_sleep = match changes_worker {
            true => held.is_capped && held.peak >= named,
            false => held.is_capped || is_staffed,
        };
        let sleeps = has_waits
            && may_sleep
            && !has_fewer_workers
            && (named < held.peak || !self.works_through_waits(log));
        let max_in_flight =
            (held.is_capped && !sleeps && (has_waits || held.peak < named)).then_some(held.peak);
        let levels = if sleeps { held } else { runs };
        let is_whole = levels.is_capped && max_in_flight.is_none_or(|limit| limit > levels.peak);
        // A worker that restarts may come back under another name.
        let workers = if is_whole || named > 2 * levels.peak + 8 {
            levels.peak
        } else {
            levels.peak.max(named)
        };
        Pool {
            workers: Some(workers.max(1)),
            is_whole,
            sleeps,
            max_in_flight,
            busy: runs.mean,
            held: held.mean,
        }
    }
}
