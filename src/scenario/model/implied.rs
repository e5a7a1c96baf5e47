//! What a scenario's settings imply together: its poison, and the mean length of a run.

use super::after_failure::Failure;
use super::failures::PoisonEffect;
use super::policy::Replay;
use super::queue::{LateSuccess, Overrun};
use super::scenario::Scenario;
use super::script::Fails;
use super::traffic::Service;
use crate::units::Nanos;

impl Scenario {
    /// Whether any message is poison from its arrival.
    pub(crate) fn has_poison(&self) -> bool {
        self.traffic.script.all().any(|message| message.fails == Some(Fails::Always))
            || (self.jobs.iter().any(|job| job.poison_rate > 0.0)
                && self.traffic.any_lacks(|message| message.fails.is_none()))
    }

    /// The same, or through a deploy.
    pub(crate) fn has_any_poison(&self) -> bool {
        self.has_poison() || !self.failures.deploys.is_empty()
    }

    /// How each attempt fails of a poison message that the handler does not recognize.
    pub(crate) fn poison_failure(&self) -> Failure {
        match self.failures.poison_effect {
            PoisonEffect::Error | PoisonEffect::Hang => Failure::Error,
            PoisonEffect::Crash => Failure::Crash,
        }
    }

    /// Whether poison that is not recognized is handled just as a good message whose runs all fail.
    pub(crate) fn poison_fails_as_good_would(&self) -> bool {
        let mut kinds = self.failures.errors.kinds.iter();
        self.failures.poison_effect == PoisonEffect::Error
            && kinds.all(|kind| !kind.has_own_policy() && kind.takes.is_none())
    }

    /// The most attempts that a poison message gets, by count alone. `None` is unlimited.
    pub(crate) fn poison_cap(&self) -> Option<u32> {
        self.retry.attempt_cap(self.poison_failure())
    }

    /// How long a hung run lasts. `None` if nothing ends it.
    pub(crate) fn hang_length(&self) -> Option<Nanos> {
        let queue = &self.queue;
        let deadline =
            queue.deadline.filter(|it| it.then != Overrun::Evict || queue.timeout.is_none());
        let own = queue.timeout.or(queue.lease_limit(1));
        own.into_iter().chain(deadline.map(|deadline| deadline.after)).min()
    }

    /// The copies that a wait in the broker makes, one each time that its lease is seen to have ended.
    pub(crate) fn copies_of_wait(&self, start: Nanos, end: Nanos) -> u64 {
        let Some(lease) = self.retry.copy_after else { return 0 };
        let first = self.queue.noticed(start.saturating_add(lease));
        // Each later lease begins at a sweep, so all are as long.
        end.saturating_sub(first).div_ceil(self.queue.noticed(lease))
    }

    /// Whether a worker can lose all that it holds through no crash of the handler.
    pub(crate) fn interrupts_workers(&self) -> bool {
        self.queue.stops_workers() || self.queue.deadline.is_some_and(|it| it.then != Overrun::Fail)
    }

    /// Whether a simulation can go on for ever in a way that no count of attempts shows.
    pub(crate) fn may_go_in_circles(&self) -> bool {
        let Self { queue, retry, failures, jobs, .. } = self;
        queue.stops_workers()
            || queue.deadline.is_some()
            || queue.late_success == LateSuccess::Refused
            || queue.refusal_rate.is_some()
            || queue.fleet.autoscale.is_some()
            || !retry.lease_uses_attempt
            || retry.copy_after.is_some()
            || !failures.errors.kinds.is_empty()
            || jobs.iter().any(|job| job.max_attempts.is_some())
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
