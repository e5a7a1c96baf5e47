//! The risk of a message that never waits behind another, so that every retry comes on time.

use super::arrivals::Arrivals;
use super::coverage::Coverage;
use super::fate::{self, CELLS, Fate, Outages, Step};
use super::figure::{Cause, GoodTraffic, Precision, Risk, rounded};
use super::lengths::Lengths;
use super::tries::{Integral, Schedules, Tries};
use crate::engine::Cause::{self as Failure, Lease, NotReady, Retention, Timeout, Transient};
use crate::scenario::{Job, Outage, Scenario, Service};
use crate::study::check::life::Planner;
use crate::study::check::mix;
use crate::units::{LONGEST, NEVER, Nanos, seconds};

const QUIET_CAUSES: [Cause; 6] = [
    Cause::Failure(Transient),
    Cause::Failure(Timeout),
    Cause::Failure(Lease),
    Cause::Failure(Retention),
    Cause::Failure(NotReady),
    Cause::Misjudged,
];
const OUTAGE_CAUSES: [Cause; 3] =
    [Cause::Failure(Failure::Outage), Cause::SecondOutage, Cause::Misjudged];

/// Outages whose lengths are not exponential give an exact figure up to this share of the time.
const RARE_OUTAGES: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub(in crate::study::check) struct Unqueued {
    /// The share with no outage, by each of [`QUIET_CAUSES`].
    quiet: [f64; 6],
    /// What outages add to it, by each of [`OUTAGE_CAUSES`].
    outages: [f64; 3],
    error: Option<f64>,
    is_coarse: bool,
    /// The messages of the scenario.
    count: Option<f64>,
}

/// The outages that messages meet.
struct Weather<'a> {
    scripted: Vec<Outage>,
    arrivals: Arrivals<'a>,
    random: Option<Outages<'a>>,
}

impl Unqueued {
    pub fn of(planner: &Planner, kinds: &[Job]) -> Self {
        let (scenario, failures) = (planner.scenario, &planner.scenario.failures);
        let run = mix::blended_run(scenario, kinds, &mix::good_parts(kinds)).unwrap_or(0);
        let arrivals =
            Arrivals::of(scenario, run as f64 / f64::from(scenario.queue.workers.max(1)));
        let scripted =
            failures.outages.iter().filter(|it| it.at < scenario.duration.unwrap_or(NEVER));
        let random = failures.random_outages.as_ref().map(Outages::new);
        Self::under(
            planner,
            kinds,
            &Weather { scripted: scripted.copied().collect(), arrivals, random },
        )
    }

    /// What one outage of this length gives up, as a share of the good messages that arrive in it.
    pub fn in_one_outage(planner: &Planner, kinds: &[Job], lasts: Nanos) -> f64 {
        // Long after the start, so that earlier messages meet it too.
        let (at, lasts) = (LONGEST, lasts.clamp(1, LONGEST));
        let from = at - lasts.saturating_mul(100_000).min(at);
        let scripted = vec![Outage { at, lasts, fail_rate: 1.0, job: None, error: None }];
        let weather =
            Weather { scripted, arrivals: Arrivals::even(from, at + lasts), random: None };
        let it = Self::under(planner, kinds, &weather);
        let share = it.by_outages() / weather.arrivals.share_between(at, at + lasts);
        rounded((share + it.quiet.iter().sum::<f64>()).min(1.0))
    }

    fn under(planner: &Planner, kinds: &[Job], weather: &Weather) -> Self {
        let mut all = Self { count: weather.arrivals.count(), ..Self::default() };
        for (kind, part) in kinds.iter().zip(mix::good_parts(kinds)).filter(|it| it.1 > 0.0) {
            let service = kind.service.as_ref().unwrap_or(&Service::Fixed(0));
            let lengths = &Lengths::new(service);
            let schedules = |errs| Schedules { planner, service, lengths, errs };
            let message = Message::new(planner, kind, weather);
            let quiet = schedules(kind.transient_rate).mean(|tries| tries, |it| message.quiet(it));
            all.quiet = all.add(all.quiet, quiet, part);
            if !message.edges.is_empty() || weather.random.is_some() {
                let added = schedules(1.0).mean(|it| message.cost(it), |it| message.outages(it));
                all.outages = all.add(all.outages, added, part);
            }
        }
        let is_rough = |it: &Outages| !it.lasts.is_exponential() && it.down > RARE_OUTAGES;
        all.is_coarse |= weather.random.as_ref().is_some_and(is_rough);
        all
    }

    fn add<const N: usize>(&mut self, sum: [f64; N], more: Integral<N>, part: f64) -> [f64; N] {
        // The kinds share their points, so their errors add up.
        self.error = more.error.map(|it| it * part + self.error.unwrap_or(0.0)).or(self.error);
        self.is_coarse |= more.is_coarse && more.parts.iter().sum::<f64>() > 1e-30;
        std::array::from_fn(|index| sum[index] + part * more.parts[index])
    }

    /// The share that outages add.
    pub fn by_outages(&self) -> f64 {
        self.outages.iter().sum()
    }

    /// The part of that whose errors are taken for permanent.
    pub fn misjudged_in_outages(&self) -> f64 {
        self.outages[2]
    }

    pub fn risk(&self, planner: &Planner, kinds: &[Job], coverage: Coverage) -> Risk {
        let scenario = planner.scenario;
        let parts = QUIET_CAUSES
            .into_iter()
            .zip(self.quiet)
            .chain(OUTAGE_CAUSES.into_iter().zip(self.outages));
        let causes = Risk::ranked(parts.map(|(cause, share)| (cause, rounded(share))));
        let share = rounded((self.quiet.iter().sum::<f64>() + self.by_outages()).min(1.0));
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
            precision: match self.error {
                Some(error) if error > 0.0 => Precision::Drawn(rounded(error / share)),
                _ if self.is_coarse => Precision::Approximate,
                _ => Precision::Exact,
            },
            queued: None,
            left_out: coverage.left_out,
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

/// A good message of one kind, and what it meets.
struct Message<'a> {
    transient: f64,
    misjudged: f64,
    /// The share of messages that is not ready, and until what age.
    not_ready: (f64, Nanos),
    /// Each time at which the scripted outages change, and their chance of failure from then on.
    edges: Vec<(Nanos, f64)>,
    weather: &'a Weather<'a>,
}

impl<'a> Message<'a> {
    fn new(planner: &Planner, kind: &Job, weather: &'a Weather) -> Self {
        let (jobs, failures) = (&planner.scenario.jobs, &planner.scenario.failures);
        let hits = |outage: &&Outage| {
            outage.job.is_none_or(|job| jobs[usize::from(job)].name == kind.name)
        };
        let outages: Vec<_> = weather.scripted.iter().filter(hits).collect();
        let mut times: Vec<_> = outages.iter().flat_map(|it| [it.at, it.at + it.lasts]).collect();
        times.sort_unstable();
        times.dedup();
        let chance_at = |time: Nanos| {
            let under_way = outages.iter().filter(|it| (it.at..it.at + it.lasts).contains(&time));
            (time, 1.0 - under_way.map(|it| 1.0 - it.fail_rate).product::<f64>())
        };
        Self {
            transient: kind.transient_rate,
            misjudged: failures.misjudged,
            not_ready: failures.not_ready.map_or((0.0, 0), |it| (it.share, it.until_age)),
            edges: times.into_iter().map(chance_at).collect(),
            weather,
        }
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
    fn quiet(&self, tries: &Tries) -> [f64; 6] {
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
            share * (early.0 - exhausted).max(0.0),
            misjudged + share * (early.1 - misjudged),
        ]
    }

    /// The steps that [`outages`](Self::outages) takes.
    fn cost(&self, tries: usize) -> usize {
        let each = match &self.weather.random {
            Some(outages) if outages.lasts.is_exponential() => 2 * tries,
            Some(_) => CELLS.saturating_mul(tries).saturating_mul(tries),
            None => tries / 8 + 1,
        };
        each.saturating_mul(1 + self.edges.len() * tries)
    }

    /// What outages add, by each of [`OUTAGE_CAUSES`].
    fn outages(&self, tries: &Tries) -> [f64; 3] {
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
