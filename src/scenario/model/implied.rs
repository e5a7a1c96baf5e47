//! What a scenario's settings imply together: whether it has poison, failures or chance at all.

use super::failures::PoisonEffect;
use super::policy::{CrashCount, CrashReturn, Retry};
use super::queue::Ordering;
use super::scenario::Scenario;
use super::traffic::{Arrivals, Fails, Service};

impl Scenario {
    /// Whether any message is poison from its arrival.
    pub(crate) fn has_poison(&self) -> bool {
        self.traffic.script.all().any(|message| message.fails == Some(Fails::Always))
            || (self.jobs.iter().any(|job| job.poison_rate > 0.0)
                && self.traffic.any_lacks(|message| message.fails.is_none()))
    }

    /// The most attempts that a poison message gets, by count alone. `None` is unlimited.
    pub(crate) fn poison_cap(&self) -> Option<u32> {
        let Retry { max_attempts, crash, .. } = self.retry;
        match self.failures.poison_effect {
            PoisonEffect::Crash if crash.returns == CrashReturn::Never => Some(1),
            PoisonEffect::Crash => {
                let counted = max_attempts.filter(|_| crash.count == CrashCount::Attempt);
                counted.into_iter().chain(crash.max).min()
            }
            _ => max_attempts,
        }
    }

    /// Whether any run or attempt can fail.
    pub(crate) fn has_failures(&self) -> bool {
        let Self { failures, queue, .. } = self;
        self.jobs.iter().any(|job| job.poison_rate > 0.0 || job.transient_rate > 0.0)
            || self.traffic.script.all().any(|m| m.fails.is_some_and(|f| f != Fails::First(0)))
            || !failures.outages.is_empty()
            || !failures.deploys.is_empty()
            || failures.random_outages.is_some()
            || failures.not_ready.is_some()
            || failures.dependency.is_some()
            || !queue.leases.is_empty()
            || queue.timeout.is_some()
    }

    /// Whether replications can differ from each other.
    pub(crate) fn is_random(&self) -> bool {
        let Self { traffic, failures, jobs, .. } = self;
        let by_chance = |share: f64| share > 0.0 && share < 1.0;
        let has_rate = traffic.rate.is_some() || !traffic.bursts.is_empty();
        let keyed = matches!(self.queue.ordering, Ordering::Keyed | Ordering::Partitioned);
        (has_rate && traffic.arrivals == Arrivals::Poisson)
            || traffic.buckets.is_some()
            || (keyed && traffic.keys > 1 && traffic.any_lacks(|m| m.key.is_none()))
            || (jobs.iter().any(|job| by_chance(job.share))
                && traffic.any_lacks(|m| m.job.is_none()))
            || (jobs.iter().any(|job| !matches!(job.service, None | Some(Service::Fixed(_))))
                && traffic.any_lacks(|m| m.service.is_none()))
            || (jobs.iter().any(|job| by_chance(job.poison_rate) || by_chance(job.transient_rate))
                && traffic.any_lacks(|m| m.fails.is_none()))
            || failures.outages.iter().any(|outage| by_chance(outage.fail_rate))
            || failures
                .deploys
                .iter()
                .any(|deploy| by_chance(deploy.poison_rate) || deploy.ramp > 0)
            || failures.random_outages.is_some()
            || failures.not_ready.is_some_and(|not_ready| by_chance(not_ready.share))
            || failures.dependency.is_some()
            || [failures.recognized, failures.misjudged, self.handler.partial_effects]
                .into_iter()
                .any(by_chance)
            || self.retry.backoff.is_random()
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
