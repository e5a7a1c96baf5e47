//! What a scenario's settings imply together: its poison, and the mean length of a run.

use super::after_failure::Failure;
use super::failures::PoisonEffect;
use super::policy::Replay;
use super::scenario::Scenario;
use super::traffic::{Fails, Service};

impl Scenario {
    /// Whether any message is poison from its arrival.
    pub(crate) fn has_poison(&self) -> bool {
        self.traffic.script.all().any(|message| message.fails == Some(Fails::Always))
            || (self.jobs.iter().any(|job| job.poison_rate > 0.0)
                && self.traffic.any_lacks(|message| message.fails.is_none()))
    }

    /// How each attempt fails of a poison message that the handler does not recognize.
    pub(crate) fn poison_failure(&self) -> Failure {
        match self.failures.poison_effect {
            PoisonEffect::Error | PoisonEffect::Hang => Failure::Error,
            PoisonEffect::Crash => Failure::Crash,
        }
    }

    /// The most attempts that a poison message gets, by count alone. `None` is unlimited.
    pub(crate) fn poison_cap(&self) -> Option<u32> {
        self.retry.attempt_cap(self.poison_failure())
    }

    /// The replays that begin before the end, in order of time.
    pub(crate) fn replays(&self) -> impl Iterator<Item = &Replay> {
        self.dlq.replays.iter().filter(|replay| self.duration.is_none_or(|end| replay.at < end))
    }

    /// The mean length of a run with its overhead, in nanoseconds, over all traffic.
    pub(crate) fn mean_run(&self) -> Option<f64> {
        let means: Vec<_> =
            self.jobs.iter().map(|job| job.service.as_ref().map(Service::mean)).collect();
        let drawn: Option<f64> = (self.jobs.iter().zip(&means))
            .filter(|(job, _)| job.share > 0.0)
            .map(|(job, mean)| mean.map(|mean| mean * job.share))
            .sum();
        let script = &self.traffic.script;
        let mean = match script.all().count() {
            count if count == 0 || self.traffic.has_generated() => drawn,
            count => script
                .all()
                .map(|message| match (message.service, message.job) {
                    (Some(service), _) => Some(service as f64),
                    (None, Some(job)) => means[usize::from(job)],
                    (None, None) => drawn,
                })
                .sum::<Option<f64>>()
                .map(|total| total / count as f64),
        };
        mean.map(|mean| mean + self.queue.overhead as f64 / f64::from(self.queue.batch))
    }
}
