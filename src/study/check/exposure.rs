//! How much of the traffic is exposed to each thing that the load leaves out.

use super::cost::Cost;
use super::courses::Course;
use super::lanes;
use super::life::Life;
use super::load::Load;
use super::mix::{self, Kind};
use crate::scenario::{
    CrashReturn, Effects, Errors, Fails, Ordering, Overrun, PoisonEffect, Scenario, Wait,
};
use crate::units::{Nanos, SECOND};

/// A share of the messages that counts as none. Every tail has some runs beyond any limit.
pub(super) const NEGLIGIBLE: f64 = 1e-6;
/// Under this load a dependency stays within its capacity, chance peaks included.
const LIGHT_LOAD: f64 = 0.25;

/// A scenario as it is in the long run. The shares that it gives err on the high side.
pub(super) struct Exposure<'a> {
    pub scenario: &'a Scenario,
    pub effects: Effects,
    pub kinds: &'a [Kind],
    /// The mean over all messages.
    pub cost: Cost,
    pub load: Option<&'a Load>,
    pub poison: &'a Life,
    pub courses: &'a [Course],
}

impl Exposure<'_> {
    /// The life of poison, if there is any, and those of good messages that keep failing.
    pub fn lives(&self) -> impl Iterator<Item = &Life> {
        let poison = self.scenario.has_any_poison().then_some(self.poison);
        poison.into_iter().chain(self.courses.iter().map(|course| &course.life))
    }

    /// Whether messages go on meeting this `[[error]]`, rather than only in an `[[outage]]` or never.
    pub fn recurs(&self, error: u8) -> bool {
        let Scenario { traffic, failures, .. } = self.scenario;
        let Errors { kinds, of_poison, of_random_outages, of_dependency } = &failures.errors;
        kinds[usize::from(error)].rate > 0.0
            || [of_poison, of_random_outages, of_dependency].contains(&&Some(error))
            || traffic.script.details.iter().any(|detail| detail.errors.contains(&error))
    }

    /// The largest of some figure among good messages that keep failing.
    pub fn most_of_good(&self, figure: fn(&Life) -> f64) -> f64 {
        self.courses.iter().map(|course| figure(&course.life)).fold(0.0, f64::max)
    }

    /// The largest of some share among the kinds of message.
    fn worst(&self, share: impl Fn(&Kind) -> f64) -> f64 {
        self.kinds.iter().map(share).fold(0.0, f64::max)
    }

    fn runs_over(&self, nanos: f64) -> f64 {
        self.worst(|kind| kind.share_over(nanos as Nanos))
    }

    /// Seconds for which any message is retried.
    pub fn longest_life(&self) -> f64 {
        self.lives().map(|life| life.end.most).fold(0.0, f64::max)
    }

    /// Whether an `[[error]]` holds up all deliveries during its backoff.
    pub fn errors_pause(&self) -> bool {
        self.scenario.failures.errors.kinds.iter().any(|kind| kind.pauses)
    }

    /// Whether a failed message keeps its lane.
    pub fn keeps_order(&self) -> bool {
        lanes::keep_order(self.scenario)
    }

    /// Whether a message that waits to retry keeps a worker, a lane or all deliveries waiting.
    pub fn waits_hold_others(&self) -> bool {
        self.scenario.retry.wait == Wait::Worker || self.keeps_order() || self.errors_pause()
    }

    /// The same, or a place in flight.
    pub fn waits_block(&self) -> bool {
        self.waits_hold_others() || self.scenario.queue.max_in_flight.is_some()
    }

    /// The most seconds that `retry.repeat_followers` adds to a failing attempt.
    pub fn followers_time(&self) -> f64 {
        let run = self.worst(|kind| mix::mean_run(self.scenario, kind).unwrap_or(0.0));
        f64::from(self.scenario.retry.repeat_followers) * run / SECOND as f64
    }

    /// Whether a lane's worker can be busy with a message from outside that lane.
    pub fn lanes_share_workers(&self) -> bool {
        let Scenario { queue, retry, .. } = self.scenario;
        let has_more_lanes = match queue.ordering {
            Ordering::Partitioned => queue.partitions() > mix::final_workers(self.scenario),
            _ => lanes::count(self.scenario) > Some(1),
        };
        has_more_lanes || (retry.overtake && queue.ordering != Ordering::Concurrent)
    }

    /// The most messages that a worker holds. One lane leaves nothing to prefetch.
    pub fn in_hand(&self) -> f64 {
        let queue = &self.scenario.queue;
        let is_one_lane = lanes::count(self.scenario) == Some(1) && self.keeps_order();
        queue.batch.max(if is_one_lane { 1 } else { queue.prefetch }).into()
    }

    /// The share of messages that crash their worker.
    pub fn crashing(&self) -> f64 {
        let crashes = self.scenario.failures.poison_effect == PoisonEffect::Crash;
        if crashes { mix::poison_rate(self.kinds) } else { 0.0 }
    }

    /// Whether retries could bring the dependency near its capacity.
    pub fn may_overload_dependency(&self) -> bool {
        let Scenario { traffic, failures, .. } = self.scenario;
        let most_runs = self.most_of_good(|life| life.runs.most).max(self.poison.runs.most);
        (failures.dependency.zip(mix::rate(traffic)))
            .is_some_and(|(it, rate)| rate * most_runs > LIGHT_LOAD * it.capacity.per_second())
    }

    /// The share of recorded traffic that fails a set number of times.
    pub fn scripted_to_fail(&self) -> f64 {
        let traffic = &self.scenario.traffic;
        let rows = || traffic.script.all().filter(|_| !traffic.has_generated());
        let failing = rows().filter(|row| matches!(row.fails, Some(Fails::First(1..))));
        failing.count() as f64 / rows().count().max(1) as f64
    }

    /// The share of messages with a run that fails.
    fn with_failed_run(&self) -> f64 {
        let failures = &self.scenario.failures;
        mix::poison_rate(self.kinds)
            + self.worst(|kind| kind.transient_rate)
            + self.timing_out()
            + failures.not_ready.map_or(0.0, |not_ready| not_ready.share)
            + failures.random_outages.as_ref().map_or(0.0, |it| it.share_of_time())
            + self.scripted_to_fail()
            + failures.errors.kinds.iter().map(|kind| kind.rate).sum::<f64>()
            + f64::from(failures.quota.is_some())
            + f64::from(self.may_overload_dependency())
    }

    /// The share of messages that a worker holds for longer than their lease, behind slow runs or
    /// behind a failing message. If it is renewed, that matters only to those that wait for its end.
    pub fn outlasting_lease(&self) -> f64 {
        let Scenario { queue, retry, .. } = self.scenario;
        let awaits_end = retry.wait == Wait::Lease || retry.crash.returns == CrashReturn::Lease;
        let lease = queue.leases.iter().min().copied();
        let lease = match queue.renew_lease && !awaits_end {
            true => lease.and(queue.renew_for).map(|most| most.max(lease.unwrap_or(0))),
            false => lease,
        };
        let Some(lease) = lease else { return 0.0 };
        let per_message =
            lease.saturating_sub(queue.overhead + queue.filling_time()) as f64 / self.in_hand();
        let per_run = per_message / f64::from(retry.inner_attempts);
        let times_out_first = queue.timeout.is_some_and(|timeout| timeout as f64 <= per_run);
        let slow = if times_out_first { 0.0 } else { self.runs_over(per_run) };
        let failure_is_slow = self.lives().flat_map(|it| [&it.typical, &it.longest]).any(|it| {
            let held = if retry.wait == Wait::Worker { it.last().until } else { it.listed[0].end };
            held as f64 > per_message
        });
        self.in_hand() * (slow + if failure_is_slow { self.with_failed_run() } else { 0.0 })
    }

    /// The share of messages that a worker holds past `queue.deadline`.
    pub fn overrunning_deadline(&self) -> f64 {
        let queue = &self.scenario.queue;
        let both = queue.deadline.zip(queue.time_before_deadline());
        both.map_or(0.0, |(it, limit)| self.held_for_over(limit, it.then != Overrun::Fail))
    }

    /// Whether a worker that must stop can still hold a message after this `grace`.
    pub fn may_outlast(&self, grace: Nanos) -> bool {
        // A rerun can wait at a gate for any length of time.
        let Scenario { queue, retry, failures, .. } = self.scenario;
        let has_gates =
            retry.budget.is_some() || retry.breaker.is_some() || queue.rate_limit.is_some();
        (has_gates && retry.wait == Wait::Worker)
            || !failures.errors.kinds.is_empty()
            || (!failures.outages.is_empty() && retry.wait == Wait::Worker)
            || self.held_for_over(grace, true) > NEGLIGIBLE
    }

    /// The share of messages whose worker takes longer than `limit` over all that it holds.
    fn held_for_over(&self, limit: Nanos, counts_sleeps: bool) -> f64 {
        let Scenario { queue, retry, .. } = self.scenario;
        let per_message = limit.saturating_sub(queue.overhead) as f64 / self.in_hand();
        let slow = self.runs_over(per_message / f64::from(retry.inner_attempts));
        let failure_is_slow = self.lives().any(|life| {
            let (first, last) = (&life.longest.listed[0], life.longest.last());
            let sleeps = retry.wait == Wait::Worker && counts_sleeps;
            (if sleeps { last.until } else { first.end }) as f64 >= per_message
        });
        self.in_hand() * (slow + if failure_is_slow { self.with_failed_run() } else { 0.0 })
    }

    /// How many other workers go down with one.
    pub fn process_mates(&self) -> f64 {
        let queue = &self.scenario.queue;
        (queue.fleet.process_size.min(queue.most_workers()) - 1).into()
    }

    /// Whether as many messages as `queue.max_span` can arrive while one is unresolved.
    pub fn may_fill_span(&self) -> bool {
        let Scenario { queue, traffic, .. } = self.scenario;
        let (Some(span), Some(rate)) = (queue.max_span, mix::rate(traffic)) else { return false };
        // Half of it leaves room for chance, in the arrivals and in the line.
        let fills_in = f64::from(span) / 2.0 / rate;
        let has_failures = self.failing() > NEGLIGIBLE;
        (has_failures && self.longest_life() > fills_in)
            || self.runs_over(fills_in * 1e9 / self.in_hand()) > NEGLIGIBLE
    }

    /// How far the load can be above the heavier of those on the rate limit and on the workers:
    /// at worst the two take turns, and their loads add.
    pub fn rate_limit_idles(&self) -> f64 {
        let Scenario { queue, traffic, .. } = self.scenario;
        let Some((limit, rate)) = queue.rate_limit.zip(mix::rate(traffic)) else { return 0.0 };
        let on_limit = rate * self.cost.attempts / limit.rate.per_second();
        let workers = f64::from(mix::final_workers(self.scenario));
        let is_plain = queue.ordering == Ordering::Concurrent && !self.waits_block();
        if is_plain { on_limit.min(rate * self.cost.worker_time() / workers) } else { on_limit }
    }

    /// The share of runs that `queue.timeout` stops, hangs aside.
    pub fn timing_out(&self) -> f64 {
        self.scenario.queue.timeout.map_or(0.0, |timeout| self.runs_over(timeout as f64))
    }

    /// Whether any wait in the broker can outlast `retry.copy_after`.
    pub fn waits_make_copies(&self) -> bool {
        let longest = self.lives().map(|life| life.longest.longest_gap).max();
        self.scenario.traffic.has_delays() || longest > self.scenario.retry.copy_after
    }

    /// The share of messages that fail at times when others succeed.
    pub fn failing_apart(&self) -> f64 {
        let failures = &self.scenario.failures;
        let together = failures.random_outages.as_ref().map_or(0.0, |it| it.share_of_time());
        let is_partial = failures.outages.iter().any(|it| it.fail_rate < 1.0 || it.job.is_some());
        let apart = self.with_failed_run() - together;
        f64::from(is_partial || !failures.deploys.is_empty())
            + if apart > NEGLIGIBLE * NEGLIGIBLE { apart } else { 0.0 }
    }

    /// Whether messages can come much faster than the mean rate, or be released together.
    pub fn has_rush(&self) -> bool {
        let Scenario { traffic, failures, dlq, .. } = self.scenario;
        let has_outage = !failures.outages.is_empty() || failures.random_outages.is_some();
        traffic.rate.is_none()
            || traffic.backlog > 0
            || !traffic.bursts.is_empty()
            || has_outage
            || !dlq.replays.is_empty()
    }

    /// The share of messages with an attempt that fails.
    pub fn failing(&self) -> f64 {
        self.with_failed_run() + self.outlasting_lease()
    }
}
