//! What a scenario's replications can show, and what they are too short or too few for.

use super::check::Check;
use super::check::cost::Costs;
use super::check::load::{Demand, Resource};
use super::outlook::{ends_before_retries_settle, has_long_run};
use crate::measure::Pace;
use crate::measure::metrics::*;
use crate::scenario::{Arrivals, Dedupe, Exhausted, Ordering, PoisonEffect, Scenario};
use crate::units::{NEVER, SECOND, seconds};

/// A replication must last this many of its line's relaxation times. With fewer, the intervals of
/// an M/M/c queue cover its exact p99 on under 90% of seeds.
const RELAXATIONS: f64 = 100.0;
/// So many outages or poison messages must be expected in all, for their mean effect to show.
pub(crate) const ENOUGH_EVENTS: f64 = 30.0;

/// Why a simulation is too short to show the long run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TooShort {
    /// It ends before the queue is over an outage or a burst, as closed forms show that it will be.
    Recovery,
    /// The line starts empty, and near saturation it moves slowly.
    Line {
        /// The load on what limits the queue.
        load: f64,
        /// The `duration` that would do, in seconds.
        needs: f64,
    },
    /// Few random outages fall in it.
    Outages {
        /// How many, on average, in all the replications together.
        expected: f64,
    },
    /// Little poison arrives in it.
    Poison {
        /// How much, on average, in all the replications together.
        expected: f64,
    },
    /// Much of its poison is still being retried at the end.
    Retries {
        /// Seconds for which a poison message is retried.
        life: f64,
    },
}

/// What is known of a scenario's replications apart from their figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Evidence {
    pub is_random: bool,
    pub too_short: Vec<TooShort>,
    /// Whether a failing message keeps others waiting.
    failures_block: bool,
    /// The counts that no seed could raise above 0.
    impossible: Vec<&'static str>,
}

impl Evidence {
    pub fn of(check: &Check, replications: usize, pace: Pace) -> Self {
        let scenario = check.scenario();
        Self {
            is_random: scenario.is_random(),
            too_short: too_short(check, replications as f64, pace),
            failures_block: scenario.queue.ordering != Ordering::Concurrent
                || scenario.queue.max_in_flight.is_some()
                || check.poison_cost.is_some_and(|cost| cost.asleep > 0.0),
            impossible: impossible(check),
        }
    }

    /// Whether a count that was seen as 0 could be higher on another seed.
    pub fn may_occur(&self, metric: &Metric) -> bool {
        self.is_random && metric.is_count() && !self.impossible.contains(&metric.name)
    }

    /// Why a ceiling on a metric could be met only because the simulation is short.
    pub fn flatterers(&self, metric: &Metric) -> impl Iterator<Item = TooShort> {
        let is_of_line = is_of_line(metric);
        let is_of_poison = metric.unit == Unit::WorkerSeconds
            || [WASTED_SHARE, DEAD_LETTERED, DLQ_DEPTH, DLQ_PEAK, DLQ_GROWTH_PER_HOUR, LOST]
                .contains(&metric)
            || [ATTEMPTS, HANDLER_RUNS, POISON_RUNS, CRASHES].contains(&metric);
        let applies = move |reason: &TooShort| match reason {
            TooShort::Line { .. } => is_of_line,
            TooShort::Recovery | TooShort::Outages { .. } => {
                is_of_line || is_of_poison || metric.is_count()
            }
            TooShort::Poison { .. } | TooShort::Retries { .. } => {
                is_of_poison || (is_of_line && self.failures_block)
            }
        };
        let is_possible = !self.impossible.contains(&metric.name);
        self.too_short.iter().copied().filter(move |reason| is_possible && applies(reason))
    }
}

/// Whether a metric rises with the length of the line.
pub(super) fn is_of_line(metric: &Metric) -> bool {
    metric.is_latency()
        || [BACKLOG_PEAK, UNFINISHED, NEVER_RAN].contains(&metric)
        || (metric.name.starts_with("hol_") && !metric.is_count())
}

fn too_short(check: &Check, replications: f64, pace: Pace) -> Vec<TooShort> {
    let scenario = check.scenario();
    let Some(end) = scenario.duration.filter(|_| has_long_run(check)) else { return Vec::new() };
    let measured = seconds(end - scenario.warmup);
    let recovers = check.keeps_up() == Some(true) && check.has_passing_event();
    let line = relaxation(check)
        .map(|(load, time)| (load, time * relaxations(replications)))
        .filter(|&(_, needs)| measured < needs)
        .map(|(load, needs)| TooShort::Line { load, needs: needs + seconds(scenario.warmup) });
    let few = |per_second: f64| {
        Some(per_second * measured * replications)
            .filter(|&count| count > 0.0 && count < ENOUGH_EVENTS)
    };
    let outages =
        scenario.failures.random_outages.as_ref().and_then(|it| few(1.0 / seconds(it.every)));
    let poison = check.load.as_ref().filter(|load| load.poison_rate < 1.0);
    let poison = poison.and_then(|load| few(load.rate * load.poison_rate));
    let retries = scenario.has_poison() && ends_before_retries_settle(check);
    let reasons = [
        (recovers && pace > Pace::KeepsUp && pace != Pace::Settling).then_some(TooShort::Recovery),
        line,
        outages.map(|expected| TooShort::Outages { expected }),
        poison.map(|expected| TooShort::Poison { expected }),
        retries.then(|| TooShort::Retries { life: check.retry_seconds() }),
    ];
    reasons.into_iter().flatten().collect()
}

/// The seconds that a simulation takes to show the queue as it is in the long run.
pub(super) fn settling_seconds(check: &Check) -> f64 {
    settling_seconds_of(check, 1.0)
}

/// The same for the mean of so many replications.
pub(super) fn settling_seconds_of(check: &Check, replications: f64) -> f64 {
    relaxation(check).map_or(0.0, |(_, time)| time * relaxations(replications))
}

/// The empty start biases every replication alike, so many of them need longer to outgrow it.
fn relaxations(replications: f64) -> f64 {
    RELAXATIONS.max(replications)
}

/// The load on the line that is slowest to forget its state, and the seconds that it takes to.
///
/// For M/M/c that is 1 / (cμ (1 - √ρ)²). Other arrivals and services scale it by their
/// variability, as in heavy traffic, where a message's service is all the time that it holds a place.
fn relaxation(check: &Check) -> Option<(f64, f64)> {
    let (scenario, load, costs) = (check.scenario(), check.load.as_ref()?, &check.costs);
    let is_poisson = scenario.traffic.arrivals == Arrivals::Poisson;
    let of = |demand: &Demand| {
        let (places, held): (u32, fn(&Costs) -> [f64; 2]) = match demand.resource {
            Resource::Workers => {
                (load.workers?, |it| [it.good.worker_time(), it.poison.worker_time()])
            }
            Resource::BusiestWorker => (1, |it| [it.good.worker_time(), it.poison.worker_time()]),
            Resource::HottestLane => (1, |it| [it.good.in_lane, it.poison.in_lane]),
            Resource::InFlightLimit => {
                (scenario.queue.max_in_flight?, |it| [it.good.unresolved, it.poison.unresolved])
            }
            _ => return None,
        };
        let (mut mean, mut square) = (0.0, 0.0);
        for (kind, costs) in check.kinds.iter().zip(costs) {
            let ([good, poison], service) = (held(costs), kind.service.as_ref()?);
            let variance = service.variance() / (SECOND as f64 * SECOND as f64);
            // What retries add falls on the few that fail, and is taken to be exponential there.
            let added =
                (good - service.mean() / SECOND as f64 - seconds(scenario.queue.overhead)).max(0.0);
            let of_retries = if kind.transient_rate > 0.0 {
                added * added * (2.0 / kind.transient_rate - 1.0)
            } else {
                0.0
            };
            for (share, time, variance) in [
                (1.0 - kind.poison_rate, good, variance + of_retries),
                (kind.poison_rate, poison, variance * costs.poison.runs),
            ] {
                if share > 0.0 {
                    mean += kind.share * share * time;
                    square += kind.share * share * (time * time + variance);
                }
            }
        }
        let variability = if is_poisson { square } else { square - mean * mean };
        let slack = 1.0 - demand.load.sqrt();
        let time = variability / (2.0 * mean * f64::from(places) * slack * slack);
        (demand.load < 1.0 && time.is_finite()).then_some((demand.load, time))
    };
    load.demands.iter().filter_map(of).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The counts that are 0 whatever the seed. One that is not listed is taken to be possible.
fn impossible(check: &Check) -> Vec<&'static str> {
    let scenario @ Scenario { queue, retry, failures, dlq, handler, .. } = check.scenario();
    let end = scenario.duration.unwrap_or(NEVER);
    let has_poison = scenario.has_any_poison();
    let (good_fails, drops) = (
        check.good_can_fail() || queue.expiry.is_some() || queue.max_length.is_some(),
        retry.exhausted == Exhausted::Drop,
    );
    let fails = has_poison || good_fails;
    let crashes = has_poison && failures.poison_effect == PoisonEffect::Crash
        || scenario.interrupts_workers();
    let ages_out = queue.expiry.is_some_and(|expiry| expiry.after < end);
    let expires =
        queue.retention.is_some_and(|age| age < end) || ages_out || queue.max_length.is_some();
    let dropped = fails && drops || crashes;
    let leaves_dlq =
        fails && (dlq.max_depth.is_some() || dlq.retention.is_some_and(|age| age < end));
    let loses = expires || dropped || leaves_dlq;
    let copies = retry.copy_after.is_some() || retry.repeat_followers > 0;
    let runs_twice =
        ["queue.lease", "queue.deadline"].iter().any(|key| check.left_out().contains(key))
            || crashes
            || copies
            || ages_out;
    let repeats = handler.dedupe != Dedupe::Idempotent
        && (runs_twice || (fails && (handler.partial_effects > 0.0 || queue.batch > 1)));
    let has_lanes = queue.ordering != Ordering::Concurrent;
    let replays = fails && scenario.replays().next().is_some();
    let groups: [(bool, &[&Metric]); _] = [
        (has_poison, &[POISON_ARRIVED, POISON_RUNS, UNFINISHED_POISON]),
        (!failures.deploys.is_empty(), &[POISONED_BY_DEPLOY, CURED]),
        (has_long_run(check), &[UNFINISHED, UNFINISHED_POISON, NEVER_RAN, LATENCY_CENSORED]),
        (scenario.warmup > 0, &[BACKLOG_AT_WARMUP, DLQ_DEPTH_AT_WARMUP]),
        (fails && !drops, &[DEAD_LETTERED, DLQ_DEPTH, DLQ_PEAK, DLQ_DEPTH_AT_WARMUP]),
        (good_fails && !drops, &[DEAD_LETTERED_GOOD]),
        (loses, &[LOST]),
        (expires || (loses && good_fails), &[LOST_GOOD]),
        (dropped, &[LOST_DROPPED]),
        (expires, &[LOST_RETENTION]),
        (leaves_dlq, &[LOST_DLQ_RETENTION]),
        (replays, &[REPLAYED, DEAD_LETTERED_AGAIN]),
        (runs_twice, &[DUPLICATE_RUNS]),
        (repeats, &[DUPLICATE_EFFECTS]),
        (has_lanes && (fails || expires), &[HOL_BLOCKED_MESSAGES, ORDER_GAPS]),
        (
            has_lanes && fails && (retry.overtake || replays || runs_twice || queue.batch > 1),
            &[OUT_OF_ORDER],
        ),
        (crashes, &[CRASHES]),
        (crashes || queue.deadline.is_some(), &[KILLED_RUNS]),
        (queue.deadline.is_some(), &[EVICTIONS]),
        (runs_twice, &[REFUSED_SUCCESSES]),
        (queue.refusal_rate.is_some(), &[REFUSED_DELIVERIES]),
        (copies, &[WAIT_COPIES]),
        (ages_out, &[EXPIRED]),
    ];
    let groups = groups.into_iter().filter(|(is_possible, _)| !is_possible);
    groups.flat_map(|(_, metrics)| metrics.iter().map(|metric| metric.name)).collect()
}
