//! What one message costs on average, from its first delivery until it is resolved.

use super::life::{Planner, inner_waits};
use super::mix;
use super::schedule::{Attempt, FOLLOWED, Schedule};
use crate::scenario::{CrashCount, CrashReturn, Job, Scenario, Wait};
use crate::units::{Nanos, SECOND, seconds};

/// Means over messages. Times are in seconds; infinity stands for a cost that never stops.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub attempts: f64,
    pub runs: f64,
    pub useful: f64,
    pub failed: f64,
    pub asleep: f64,
    pub restarting: f64,
    /// Time until it is resolved.
    pub unresolved: f64,
    /// Time for which it holds its lane.
    pub in_lane: f64,
    /// The chance that it is given up or deleted.
    pub given_up: f64,
}

/// A product in which none of something endless is nothing.
pub(super) fn times(weight: f64, figure: f64) -> f64 {
    if weight == 0.0 || figure == 0.0 { 0.0 } else { weight * figure }
}

impl Cost {
    pub fn wasted(&self) -> f64 {
        self.failed + self.asleep + self.restarting
    }

    pub fn worker_time(&self) -> f64 {
        self.useful + self.wasted()
    }

    /// The sum of several costs, each with its weight.
    pub fn blend(parts: impl IntoIterator<Item = (f64, Self)>) -> Self {
        parts.into_iter().fold(Self::default(), |sum, (weight, part)| Self {
            attempts: sum.attempts + times(weight, part.attempts),
            runs: sum.runs + times(weight, part.runs),
            useful: sum.useful + times(weight, part.useful),
            failed: sum.failed + times(weight, part.failed),
            asleep: sum.asleep + times(weight, part.asleep),
            restarting: sum.restarting + times(weight, part.restarting),
            unresolved: sum.unresolved + times(weight, part.unresolved),
            in_lane: sum.in_lane + times(weight, part.in_lane),
            given_up: sum.given_up + times(weight, part.given_up),
        })
    }
}

/// The costs of a kind of message.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    pub good: Cost,
    pub poison: Cost,
}

impl Costs {
    /// `None` if the kind has no service time.
    pub fn of(planner: &Planner, kind: &Job) -> Option<Self> {
        let scenario = planner.scenario;
        let run = mix::mean_run(scenario, kind)?.round() as Nanos;
        let recognized = scenario.failures.recognized;
        let poison =
            [(1.0 - recognized, planner.poison(run)), (recognized, planner.recognized(run))]
                .map(|(share, manner)| (share, always_failing(scenario, &planner.typical(manner))));
        let good = good(scenario, kind, &planner.typical(planner.failing(run)))?;
        Some(Self { good, poison: Cost::blend(poison) })
    }

    /// The mean over all messages, given the costs of each kind.
    pub fn overall(kinds: &[Job], costs: &[Self]) -> Cost {
        Cost::blend(kinds.iter().zip(costs).flat_map(|(kind, costs)| {
            let poison = kind.share * kind.poison_rate;
            [(kind.share - poison, costs.good), (poison, costs.poison)]
        }))
    }
}

/// The overhead of a good message's attempt, in seconds. A full batch shares it, but a rerun does not.
fn overhead(scenario: &Scenario, is_rerun: bool) -> f64 {
    seconds(scenario.queue.overhead) / if is_rerun { 1.0 } else { f64::from(scenario.queue.batch) }
}

pub(super) fn always_failing(scenario: &Scenario, schedule: &Schedule) -> Cost {
    let (manner, made) = (schedule.manner, schedule.last().number);
    // Waits that keep growing leave a century with few attempts, and so with a bounded cost.
    let is_endless = schedule.end.is_none() && made > FOLLOWED;
    let attempts = match schedule.attempts {
        None if schedule.end.is_some() => f64::INFINITY,
        _ if is_endless => f64::INFINITY,
        _ => made as f64,
    };
    let runs = attempts * f64::from(manner.tries);

    let unresolved = schedule.end.map_or(f64::INFINITY, seconds);
    let failed = match manner.hangs_on_lease {
        // Each attempt may have a lease of its own, and the last that is listed repeats.
        true => {
            let length = |attempt: &Attempt| seconds(attempt.end - attempt.start);
            let later = attempts - schedule.listed.len() as f64;
            schedule.listed.iter().map(length).sum::<f64>() + times(later, length(schedule.last()))
        }
        false => {
            times(runs, seconds(manner.run)) + times(attempts, seconds(scenario.queue.overhead))
        }
    };
    let restart = if manner.crashes { seconds(scenario.queue.restart) } else { 0.0 };
    Cost {
        attempts,
        runs,
        useful: 0.0,
        failed,
        asleep: times(attempts, seconds(manner.inner_sleep))
            + match schedule.end {
                Some(_) => schedule.asleep / SECOND as f64,
                None => times(f64::INFINITY, schedule.asleep),
            },
        restarting: times(attempts, restart),
        unresolved,
        in_lane: leaves_lane(scenario, schedule).map_or(unresolved, seconds),
        given_up: f64::from(schedule.end.is_some()),
    }
}

/// When a failing message lets the rest of its lane overtake it, if it does.
fn leaves_lane(scenario: &Scenario, schedule: &Schedule) -> Option<Nanos> {
    let (retry, first) = (&scenario.retry, &schedule.listed[0]);
    let awaits_lease = retry.wait == Wait::Lease || retry.crash.returns == CrashReturn::Lease;
    match schedule.manner.crashes {
        _ if !retry.overtake => None,
        false => Some(first.end.min(first.failed_at)),
        // A crash that is neither counted nor waited out is no failure to the broker.
        true => {
            (awaits_lease || retry.crash.count == CrashCount::Attempt).then_some(first.failed_at)
        }
    }
}

/// 1 + `ratio` + `ratio`² + ..., to `terms` terms.
pub(super) fn geometric_sum(ratio: f64, terms: f64) -> f64 {
    if ratio >= 1.0 { terms } else { (1.0 - ratio.powf(terms)) / (1.0 - ratio) }
}

/// The cost of a good message, which follows `schedule` for as long as its runs fail.
fn good(scenario: &Scenario, kind: &Job, schedule: &Schedule) -> Option<Cost> {
    let timeout = scenario.queue.timeout;
    let timed_out =
        timeout.map_or(Some(0.0), |limit| Some(kind.service.as_ref()?.share_over(limit as f64)))?;
    let run = mix::mean_run(scenario, kind)? / SECOND as f64;
    let succeeds = (1.0 - timed_out) * (1.0 - kind.transient_rate);
    let misjudged = (1.0 - timed_out) * kind.transient_rate * scenario.failures.misjudged;
    let goes_on = timed_out + (1.0 - timed_out) * kind.transient_rate - misjudged;
    if goes_on >= 1.0 {
        return Some(always_failing(scenario, schedule));
    }
    // The part of a run's mean length that falls to runs that succeed.
    let useful_run = (run - timed_out * timeout.map_or(0.0, seconds)) * (1.0 - kind.transient_rate);
    let tries = f64::from(schedule.manner.tries);
    let (runs, fails) = (geometric_sum(goes_on, tries), goes_on.powf(tries));
    let naps = inner_waits(scenario).zip(1..schedule.manner.tries as i32);
    let napping: f64 = naps.map(|(wait, failed)| seconds(wait) * goes_on.powi(failed)).sum();

    let cost_of = |attempt: &Attempt, next: Nanos, is_rerun| {
        let overhead = overhead(scenario, is_rerun);
        let (working, useful) = (overhead + runs * run, overhead * succeeds + runs * useful_run);
        let unresolved = working + napping + fails * (seconds(next) - seconds(attempt.end));
        let in_lane = match (scenario.retry.overtake, attempt.number) {
            (false, _) => unresolved,
            (true, 1) => working + napping,
            (true, _) => 0.0,
        };
        let (asleep, given_up) = (napping + fails * seconds(attempt.asleep), runs * misjudged);
        let failed = (working - useful).max(0.0);
        Cost {
            attempts: 1.0,
            runs,
            useful,
            failed,
            asleep,
            restarting: 0.0,
            unresolved,
            in_lane,
            given_up,
        }
    };
    let followed = &schedule.listed[..schedule.listed.len().min(FOLLOWED as usize)];
    let made = schedule.last().number;
    let parts = followed.iter().enumerate().map(|(index, attempt)| {
        let next = followed.get(index + 1).map_or(attempt.until, |next| next.start);
        let next = next.min(schedule.end.unwrap_or(next));
        // The last attempt that was followed stands for all that come after it.
        let repeats = if index + 1 == followed.len() { made - attempt.number + 1 } else { 1 };
        let reached = fails.powi(index as i32) * geometric_sum(fails, repeats as f64);
        (reached, cost_of(attempt, next, index > 0 && followed[index - 1].is_rerun_next))
    });
    let mut cost = Cost::blend(parts);
    cost.given_up += f64::from(schedule.end.is_some()) * fails.powf(made as f64);
    Some(cost)
}
