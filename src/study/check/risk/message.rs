//! The chance that a good message is given up on one schedule, by cause.

use super::arrivals::Arrivals;
use super::fate::{self, CELLS, Fate, Outages, Step};
use super::figure::Cause;
use super::tries::Tries;
use crate::engine::Cause::{
    self as Failure, Expired, Lease, NotReady, Retention, Timeout, Transient,
};
use crate::scenario::{Outage, Scenario};
use crate::units::Nanos;

pub(super) const QUIET_CAUSES: [Cause; 7] = [
    Cause::Failure(Transient),
    Cause::Failure(Timeout),
    Cause::Failure(Lease),
    Cause::Failure(Retention),
    Cause::Failure(Expired),
    Cause::Failure(NotReady),
    Cause::Misjudged,
];
pub(super) const OUTAGE_CAUSES: [Cause; 3] =
    [Cause::Failure(Failure::Outage), Cause::SecondOutage, Cause::Misjudged];

/// The outages of one kind of error.
pub(super) struct Weather<'a> {
    pub scripted: Vec<Outage>,
    pub arrivals: &'a Arrivals<'a>,
    pub random: Option<&'a Outages<'a>>,
}

/// A good message of one kind, and what it meets.
pub(super) struct Message<'a> {
    pub transient: f64,
    misjudged: f64,
    /// The share of messages that is not ready, and until what age.
    not_ready: (f64, Nanos),
    /// Each time at which the scripted outages change, and their chance of failure from then on.
    edges: Vec<(Nanos, f64)>,
    weather: &'a Weather<'a>,
}

impl<'a> Message<'a> {
    pub fn new(scenario: &Scenario, job: u8, transient: f64, weather: &'a Weather) -> Self {
        let failures = &scenario.failures;
        let hits = |outage: &&Outage| outage.job.is_none_or(|only| only == job);
        let outages: Vec<_> = weather.scripted.iter().filter(hits).collect();
        let mut times: Vec<_> = outages.iter().flat_map(|it| [it.at, it.at + it.lasts]).collect();
        times.sort_unstable();
        times.dedup();
        let chance_at = |time: Nanos| {
            let under_way = outages.iter().filter(|it| (it.at..it.at + it.lasts).contains(&time));
            (time, 1.0 - under_way.map(|it| 1.0 - it.fail_rate).product::<f64>())
        };
        Self {
            transient,
            misjudged: failures.misjudged,
            not_ready: failures.not_ready.map_or((0.0, 0), |it| {
                (it.share, it.until_age.saturating_sub(scenario.traffic.delay))
            }),
            edges: times.into_iter().map(chance_at).collect(),
            weather,
        }
    }

    pub fn meets_outages(&self) -> bool {
        !self.edges.is_empty() || self.weather.random.is_some()
    }

    /// The step of a try at which scripted outages fail `outage` of the runs.
    fn step(&self, it: &fate::Try, ready_at: Nanos, outage: f64) -> Step {
        let errs =
            if it.at < ready_at { 1.0 } else { self.transient + (1.0 - self.transient) * outage };
        it.step(errs, self.misjudged)
    }

    fn steps(&self, tries: &Tries, ready_at: Nanos, outage: f64) -> Vec<Step> {
        tries.tries.iter().map(|it| self.step(it, ready_at, outage)).collect()
    }

    /// The chance of each of [`QUIET_CAUSES`].
    pub fn quiet(&self, tries: &Tries) -> [f64; 7] {
        let fate = |ready_at| {
            let fate = fate::plain(&self.steps(tries, ready_at, 0.0));
            (if tries.end { fate.exhausted } else { 0.0 }, fate.misjudged)
        };
        let ((share, until_age), (exhausted, misjudged)) = (self.not_ready, fate(0));
        let early = if share > 0.0 { fate(until_age) } else { (exhausted, misjudged) };
        let last = tries.tries[tries.tries.len() - 1].slow;
        let slow = if last > 0.0 { last / (last + (1.0 - last) * self.transient) } else { 0.0 };
        let too_slow = |cause| if cause == tries.too_slow_for { exhausted * slow } else { 0.0 };
        [
            exhausted * (1.0 - slow),
            too_slow(Timeout),
            too_slow(Lease),
            too_slow(Retention),
            too_slow(Expired),
            share * (early.0 - exhausted).max(0.0),
            misjudged + share * (early.1 - misjudged),
        ]
    }

    /// The steps that [`outages`](Self::outages) takes.
    pub fn cost(&self, tries: usize) -> usize {
        let each = match &self.weather.random {
            Some(outages) if outages.lasts.is_exponential() => 2 * tries,
            Some(_) => CELLS.saturating_mul(tries).saturating_mul(tries),
            None => tries / 8 + 1,
        };
        each.saturating_mul(1 + self.edges.len() * tries)
    }

    /// What outages add, by each of [`OUTAGE_CAUSES`].
    pub fn outages(&self, tries: &Tries) -> [f64; 3] {
        let mut added = [0.0; 3];
        let (not_ready, until_age) = self.not_ready;
        for (share, ready_at) in [(1.0 - not_ready, 0), (not_ready, until_age)] {
            if share > 0.0 {
                let quiet = fate::plain(&self.steps(tries, ready_at, 0.0));
                let all = self.in_all_weather(tries, ready_at);
                let exhausted =
                    if tries.end { excess(all.exhausted, quiet.exhausted) } else { 0.0 };
                let second = all.by_second_outage.min(exhausted);
                let parts = [exhausted - second, second, excess(all.misjudged, quiet.misjudged)];
                added.iter_mut().zip(parts).for_each(|(added, part)| *added += share * part);
            }
        }
        added
    }

    /// The mean fate over all times of arrival. Between the arrivals that put some try at the edge of
    /// a scripted outage, it stays the same.
    fn in_all_weather(&self, tries: &Tries, ready_at: Nanos) -> Fate {
        let (mut steps, inside) =
            (self.steps(tries, ready_at, 0.0), self.steps(tries, ready_at, 1.0));
        let fate = |steps: &[Step]| match &self.weather.random {
            Some(outages) => outages.fate(&tries.tries, steps, &inside),
            None => fate::plain(steps),
        };
        let (usual, mut changes) = (fate(&steps), Vec::new());
        for &(edge, chance) in &self.edges {
            let each = tries.tries.iter().enumerate();
            changes.extend(each.map(|(index, it)| (edge.saturating_sub(it.at), index, chance)));
        }
        // The sort is stable, so of the changes to one try before time 0 the last one stands.
        changes.sort_by_key(|&(arrival, ..)| arrival);
        let mut mean = usual;
        for (&(from, index, chance), &(until, ..)) in changes.iter().zip(changes.iter().skip(1)) {
            steps[index] = self.step(&tries.tries[index], ready_at, chance);
            let share =
                if from < until { self.weather.arrivals.share_between(from, until) } else { 0.0 };
            if share > 0.0 {
                let own = fate(&steps);
                mean.exhausted += share * (own.exhausted - usual.exhausted);
                mean.by_second_outage += share * (own.by_second_outage - usual.by_second_outage);
                mean.misjudged += share * (own.misjudged - usual.misjudged);
            }
        }
        mean
    }
}

/// How much more one chance is than another, apart from rounding.
fn excess(chance: f64, over: f64) -> f64 {
    if chance > over * (1.0 + 1e-9) { chance - over } else { 0.0 }
}
