//! What each message is like: its key, its job type, whether it is poison, how long its runs take.

use super::event::{MessageId, MessageInfo};
use super::faults::Run;
use super::keys::Keys;
use super::lengths::draw_length;
use super::luck::{Chance, Luck, Purpose};
use super::script::scripted;
use crate::scenario::{Fails, Ordering, Scenario, Service};
use crate::units::Nanos;

/// A job type, ready to draw from.
struct JobDraws {
    poison: Chance,
    transient: Chance,
    service: Option<Service>,
}

impl JobDraws {
    /// How long the handler takes in run number `run`.
    #[inline(always)]
    fn run_length(&self, luck: Luck, run: u32) -> Nanos {
        let service = self.service.as_ref().expect("a checked scenario gives every message one");
        draw_length(service, &mut luck.bits(Purpose::Length, run))
    }
}

pub(super) struct Workload<'s> {
    scenario: &'s Scenario,
    luck: Luck,
    keys: Keys,
    /// The share of the traffic that falls to each job type and those before it.
    job_bounds: Vec<f64>,
    jobs: Vec<JobDraws>,
}

impl<'s> Workload<'s> {
    pub fn new(scenario: &'s Scenario, replication: u32) -> Self {
        let (luck, keys) =
            (Luck::new(scenario.seed, replication), Keys::new(scenario, replication));
        let last_drawn = scenario.jobs.iter().rposition(|job| job.share > 0.0).unwrap_or(0);
        let job_bounds = (scenario.jobs[..last_drawn].iter())
            .scan(0.0, |total, job| {
                *total += job.share;
                Some(*total)
            })
            .collect();
        let jobs = scenario.jobs.iter().map(|job| JobDraws {
            poison: job.poison_rate.into(),
            transient: job.transient_rate.into(),
            service: job.service.clone(),
        });
        Self { scenario, luck, keys, job_bounds, jobs: jobs.collect() }
    }

    #[inline(always)]
    pub fn luck(&self) -> Luck {
        self.luck
    }

    #[inline(always)]
    pub fn new_message(&self, id: MessageId, arrived_at: Nanos) -> MessageInfo {
        let (luck, row, queue) =
            (self.luck.of(id), scripted(self.scenario, id), &self.scenario.queue);
        let job = match row.and_then(|row| row.job) {
            Some(job) => job,
            None if self.job_bounds.is_empty() => 0,
            None => {
                let draw = luck.uniform(Purpose::Job, 0);
                self.job_bounds.partition_point(|&bound| bound <= draw) as u8
            }
        };
        let poison = match row.and_then(|row| row.fails) {
            Some(fails) => fails == Fails::Always,
            None => luck.happens(Purpose::Poison, 0, self.jobs[usize::from(job)].poison),
        };
        let lane = match queue.ordering {
            Ordering::Concurrent | Ordering::Strict => 0,
            Ordering::Keyed => self.key(id),
            Ordering::Partitioned => self.key(id) % queue.partitions(),
        };
        MessageInfo { id, arrived_at, lane, job, poison }
    }

    /// The chance that a run of this message fails by itself; `None` if its script decides.
    pub fn transient_rate(&self, message: MessageInfo) -> Option<f64> {
        let is_drawn = scripted(self.scenario, message.id).is_none_or(|row| row.fails.is_none());
        is_drawn.then(|| self.scenario.jobs[usize::from(message.job)].transient_rate)
    }

    /// How long a run of this message takes, and whether it fails by chance or by its script.
    #[inline(always)]
    pub fn draw_run(&self, Run { number, luck, message, .. }: Run) -> (Nanos, bool) {
        let (row, job) =
            (scripted(self.scenario, message.id), &self.jobs[usize::from(message.job)]);
        let length = match row.and_then(|row| row.service) {
            Some(length) => length,
            None => job.run_length(luck, number),
        };
        match row.and_then(|row| row.fails) {
            Some(Fails::First(count)) => (length, number <= count),
            _ => (length, luck.happens(Purpose::Transient, number, job.transient)),
        }
    }

    pub fn key(&self, id: MessageId) -> u32 {
        self.keys.of(id)
    }
}
