//! The risk of a message that never waits behind another, so that every retry comes on time.

use std::collections::BTreeMap;

use super::arrivals::Arrivals;
use super::coverage::Coverage;
use super::fate::Outages;
use super::figure::{GoodTraffic, Precision, Risk, rounded};
use super::groups::{self, FEW_KINDS};
use super::lengths::Lengths;
use super::message::{Message, OUTAGE_CAUSES, QUIET_CAUSES, Weather};
use super::tries::{Integral, Schedules};
use crate::scenario::{ErrorKind, Outage, Outline, Scenario, Service};
use crate::study::check::mix::{self, Kind};
use crate::study::check::policy::Policy;
use crate::units::{LONGEST, NEVER, Nanos, seconds};

/// Outages whose lengths are not exponential give an exact figure up to this share of the time.
const RARE_OUTAGES: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub(in crate::study::check) struct Unqueued {
    /// The share with no outage, by each of [`QUIET_CAUSES`].
    quiet: [f64; 7],
    /// What outages add to it, by each of [`OUTAGE_CAUSES`].
    outages: [f64; 3],
    /// The policy under which outages give up the most.
    pub hit_hardest: Policy,
    /// Of the sum, if anything was drawn.
    variance: Option<f64>,
    is_coarse: bool,
    /// The messages of the scenario.
    count: Option<f64>,
}

/// Calls `visit` for each kind that has good messages, with its schedules under plain errors.
fn for_each_kind(outline: &Outline, kinds: &[Kind], visit: &mut dyn FnMut(&Kind, Schedules)) {
    for ((kind, part), seed) in groups::of(outline, kinds).into_iter().zip(1..) {
        let service = kind.service.as_ref().unwrap_or(&Service::Fixed(0));
        let (lengths, errs) = (&Lengths::new(service), usual_rate(&outline.scenario, kind));
        let job = kind.job;
        visit(kind, Schedules { outline, job, error: None, service, lengths, errs, part, seed });
    }
}

/// The chance that a run fails by chance and uses an attempt under the usual cap, among the runs
/// that succeed or use one.
fn usual_rate(scenario: &Scenario, kind: &Kind) -> f64 {
    let rate = |applies: fn(&ErrorKind) -> bool| -> f64 {
        let errors = scenario.failures.errors.kinds.iter().filter(|error| applies(error));
        errors.map(|error| kind.rate_of(error)).sum()
    };
    let (usual, refunded) =
        (rate(|it| it.counts && it.max_attempts.is_none()), rate(|it| !it.counts));
    let usual = if usual > 0.0 { (usual / (1.0 - refunded).max(0.0)).min(1.0) } else { 0.0 };
    kind.transient_rate + (1.0 - kind.transient_rate) * usual
}

/// The error that stands for all of those with the usual cap: the one that strikes, if only one does.
fn usual_error(scenario: &Scenario, kind: &Kind) -> Option<u8> {
    let errors = (0..).zip(&scenario.failures.errors.kinds);
    let striking: Vec<_> = errors.filter(|(_, error)| kind.rate_of(error) > 0.0).collect();
    match striking[..] {
        [(index, only)] if only.counts && only.max_attempts.is_none() => {
            (kind.transient_rate == 0.0).then_some(index)
        }
        _ => None,
    }
}

impl Unqueued {
    pub fn of(outline: &Outline, kinds: &[Kind]) -> Self {
        let scenario @ Scenario { failures, .. } = &outline.scenario;
        let run = mix::blended_run(scenario, kinds, &mix::good_parts(kinds)).unwrap_or(0);
        let turn = run as f64 / f64::from(scenario.queue.workers.max(1));
        let arrivals = &Arrivals::of(scenario, turn);
        let random = failures.random_outages.as_ref().map(Outages::new);
        // Each kind of error has its own schedule, so its outages are taken apart from the others.
        let mut weathers = BTreeMap::new();
        let calm = || Weather { scripted: Vec::new(), arrivals, random: None };
        let kind_of = |error| Policy::of(scenario, 0, error).error;
        for outage in
            failures.outages.iter().filter(|it| it.at < scenario.duration.unwrap_or(NEVER))
        {
            weathers.entry(kind_of(outage.error)).or_insert_with(calm).scripted.push(*outage);
        }
        if let Some(random) = &random {
            let error = kind_of(failures.errors.of_random_outages);
            weathers.entry(error).or_insert_with(calm).random = Some(random);
        }

        let is_rough = |it: &Outages| !it.lasts.is_exponential() && it.down > RARE_OUTAGES;
        let is_coarse = random.as_ref().is_some_and(is_rough) || kinds.len() > FEW_KINDS;
        let mut all = Self { count: arrivals.count(), is_coarse, ..Self::default() };
        let mut by_policy = BTreeMap::<_, f64>::new();
        for_each_kind(outline, kinds, &mut |kind, usual| {
            all.add_quiet(kind, usual, &calm());
            for (&error, weather) in &weathers {
                let message = Message::new(scenario, kind.job, usual.errs, weather);
                if message.meets_outages() {
                    let added = Schedules { error, errs: 1.0, ..usual }
                        .mean(&|tries| message.cost(tries), &|it| message.outages(it).into());
                    *by_policy.entry(Policy::of(scenario, kind.job, error)).or_default() +=
                        usual.part * added.parts.iter().sum::<f64>();
                    all.outages = all.add(all.outages, &added, usual.part);
                }
            }
        });
        all.hit_hardest =
            by_policy.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().0;
        all
    }

    /// Adds the failures under the usual cap, and those of each `[[error]]` under its own.
    fn add_quiet(&mut self, kind: &Kind, usual: Schedules, calm: &Weather) {
        let scenario = &usual.outline.scenario;
        let capped = ((0..).zip(&scenario.failures.errors.kinds))
            .filter(|(_, it)| (it.max_attempts.is_some() || !it.counts) && kind.rate_of(it) > 0.0)
            .map(|(index, it)| Schedules { error: Some(index), errs: kind.rate_of(it), ..usual })
            .filter(|it| scenario.failures.misjudged > 0.0 || !it.outlast_errors());
        let usual = Schedules { error: usual_error(scenario, kind), ..usual };
        for schedules in std::iter::once(usual).chain(capped) {
            let message = Message::new(scenario, kind.job, schedules.errs, calm);
            let quiet = schedules.mean(&|tries| tries, &|tries| message.quiet(tries).into());
            self.quiet = self.add(self.quiet, &quiet, usual.part);
        }
    }

    /// What one outage of each length gives up, as a share of the good messages that arrive in it.
    pub fn in_one_outage(
        outline: &Outline,
        kinds: &[Kind],
        error: Option<u8>,
        lengths: &[Nanos],
    ) -> Vec<f64> {
        // Long after the start, so that earlier messages meet it too.
        let (at, lengths) = (LONGEST, lengths.iter().map(|&lasts| lasts.clamp(1, LONGEST)));
        let around = |lasts: Nanos| {
            (lasts, Arrivals::even(at - lasts.saturating_mul(100_000).min(at), at + lasts))
        };
        let arrivals: Vec<_> = lengths.map(around).collect();
        let weathers: Vec<_> = (arrivals.iter())
            .map(|&(lasts, ref arrivals)| {
                let scripted = vec![Outage { at, lasts, fail_rate: 1.0, job: None, error }];
                Weather { scripted, arrivals, random: None }
            })
            .collect();
        let calm = Weather { scripted: Vec::new(), arrivals: &Arrivals::even(0, 1), random: None };
        let (mut shares, mut quiet) = (vec![0.0; weathers.len()], Self::default());
        for_each_kind(outline, kinds, &mut |kind, usual| {
            quiet.add_quiet(kind, usual, &calm);
            let meeting = |weather| Message::new(&outline.scenario, kind.job, usual.errs, weather);
            let messages: Vec<_> = weathers.iter().map(meeting).collect();
            // One set of schedules serves every length, and a chart needs few of them.
            let added = Schedules { error, errs: 1.0, part: usual.part / 4.0, ..usual }.mean(
                &|tries| messages.iter().map(|it| it.cost(tries)).fold(0, usize::saturating_add),
                &|tries| messages.iter().map(|it| it.outages(tries).iter().sum()).collect(),
            );
            shares.iter_mut().zip(added.parts).for_each(|(sum, part)| *sum += usual.part * part);
        });
        let share = |(share, (lasts, arrivals)): (f64, &(Nanos, Arrivals))| {
            let share = share / arrivals.share_between(at, at + lasts);
            rounded((share + quiet.quiet.iter().sum::<f64>()).min(1.0))
        };
        shares.into_iter().zip(&arrivals).map(share).collect()
    }

    fn add<const N: usize>(&mut self, mut sum: [f64; N], more: &Integral, part: f64) -> [f64; N] {
        if let Some(error) = more.error {
            *self.variance.get_or_insert(0.0) += (error * part).powi(2);
        }
        self.is_coarse |= more.is_coarse && more.parts.iter().sum::<f64>() > 1e-30;
        sum.iter_mut().zip(&more.parts).for_each(|(sum, more)| *sum += part * more);
        sum
    }

    /// The share that outages add.
    pub fn by_outages(&self) -> f64 {
        rounded(self.outages.iter().sum())
    }

    /// The part of that whose errors are taken for permanent.
    pub fn misjudged_in_outages(&self) -> f64 {
        self.outages[2]
    }

    pub fn risk(&self, scenario: &Scenario, kinds: &[Kind], coverage: &Coverage) -> Risk {
        let parts = QUIET_CAUSES
            .into_iter()
            .zip(self.quiet)
            .chain(OUTAGE_CAUSES.into_iter().zip(self.outages));
        let causes = Risk::ranked(parts.map(|(cause, share)| (cause, rounded(share))));
        let share = rounded(self.quiet.iter().chain(&self.outages).sum::<f64>().min(1.0));
        let good = 1.0 - mix::poison_rate(kinds);
        // What happens once in the scenario does not happen so many times a day.
        let is_once = scenario.traffic.flow_end().is_none() && scenario.traffic.is_finite()
            || (!scenario.failures.outages.is_empty() && scenario.arrivals_end() != NEVER);
        let per_day =
            mix::rate(&scenario.traffic).map(|rate| GoodTraffic::PerDay(good * rate * 86_400.0));
        let measured = scenario.duration.map(|end| seconds(end - scenario.warmup));
        let in_all = self.count.map(|count| GoodTraffic::InAll(good * count, measured));
        Risk {
            share,
            most: if coverage.left_out.is_empty() { share } else { 1.0 },
            causes,
            traffic: if is_once { in_all } else { per_day },
            unqueued: share,
            precision: match self.variance.map(f64::sqrt) {
                Some(error) if error > 0.0 => Precision::Drawn(rounded(error / share)),
                _ if self.is_coarse => Precision::Approximate,
                _ => Precision::Exact,
            },
            queued: None,
            left_out: coverage.left_out.clone(),
            held_back_by: coverage.held_back_by.filter(|_| self.by_outages() > 0.0),
            doubt: None,
        }
    }
}

/// The share of messages that arrive in an outage which goes on for at least this long.
pub(in crate::study::check) fn share_met_for(scenario: &Scenario, time: Nanos) -> f64 {
    let (failures, arrivals) = (&scenario.failures, Arrivals::of(scenario, 0.0));
    let scripted = (failures.outages.iter())
        .map(|it| arrivals.share_between(it.at, it.at + it.lasts.saturating_sub(time)));
    let random = (failures.random_outages.iter())
        .map(|it| Lengths::new(&it.lasts).mean_beyond(time as f64) / it.every as f64);
    scripted.chain(random).sum::<f64>().min(1.0)
}
