//! Everything that is kept of one replication.

use super::given_up::GivenUp;
use super::pace::Pace;
use super::strains::Strains;
use super::tally::Tally;
use crate::engine::Obstacle;
use crate::units::Nanos;

/// The result of one replication. A [`Metric`](super::Metric) reads a figure from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub(crate) all: Tally,
    /// Empty if there is only one job type.
    pub(crate) jobs: Vec<Tally>,
    pub(crate) elapsed: Nanos,
    pub(crate) backlog_at_warmup: u64,
    pub(crate) dlq_depth_at_warmup: u64,
    pub(crate) backlog_peak: u64,
    pub(crate) dlq_peak: u64,
    pub(crate) fleet_time: u128,
    pub(crate) idle_time: u128,
    pub(crate) obstructed_time: [u128; Obstacle::COUNT],
    pub(crate) blocked_time: u128,
    pub(crate) held_time: u128,
    pub(crate) order_gaps: u64,
    pub(crate) out_of_order: u64,
    pub(crate) alert_at: Option<Nanos>,
    pub(crate) strains: Strains,
    pub(crate) given_up: GivenUp,
    /// Whether the queue kept up.
    pub pace: Pace,
}

impl Outcome {
    /// The good messages that were dead-lettered or lost, with poison weighed in for those that are
    /// too rare to see. Its mean is that of the plain count.
    pub fn good_given_up(&self) -> f64 {
        self.given_up.by_cause.values().fold(0.0, |sum, count| sum + count)
    }

    /// The good messages that arrived.
    pub fn good_arrived(&self) -> f64 {
        self.all.arrived.saturating_sub(self.all.poison_arrived) as f64
    }

    /// Takes the latencies of the same replication with no failures.
    pub fn set_baseline(&mut self, baseline: &Self) {
        self.all.baseline_latency = baseline.all.latency;
        for (job, baseline) in self.jobs.iter_mut().zip(&baseline.jobs) {
            job.baseline_latency = baseline.latency;
        }
    }
}
