//! The risk of a message that never waits behind another, so that every retry comes on time.

use super::arrivals::Arrivals;
use super::coverage::Coverage;
use super::fate::Outages;
use super::figure::{GoodTraffic, Precision, Risk, rounded};
use super::lengths::Lengths;
use super::message::{Message, OUTAGE_CAUSES, QUIET_CAUSES, Weather};
use super::policies;
use super::tries::{Integral, Schedules};
use crate::scenario::{ErrorKind, Job, Outage, Scenario, Service};
use crate::study::check::life::Planner;
use crate::study::check::mix;
use crate::units::{LONGEST, NEVER, Nanos, seconds};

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
            let scenario = planner.scenario;
            // Runs `integrate` on the schedules of a message whose failures are all of one kind.
            let after = |error: Option<&ErrorKind>, errs, integrate: &mut dyn FnMut(Schedules)| {
                let own = policies::after(scenario, kind, error);
                let own = own.as_ref().map(|scenario| planner.for_variant(scenario));
                let (planner, takes) =
                    (own.as_ref().unwrap_or(planner), error.and_then(|it| it.takes));
                integrate(Schedules { planner, service, lengths, errs, part, takes });
            };
            let job = policies::job_of(scenario, kind);
            let message =
                Message::new(scenario, job, policies::transient_rate(scenario, kind), weather);
            let capped =
                scenario.failures.errors.kinds.iter().filter(|it| it.max_attempts.is_some());
            let capped =
                capped.map(|error| (Some(error), error.rate_for(job))).filter(|it| it.1 > 0.0);
            for (error, transient) in [(None, message.transient)].into_iter().chain(capped) {
                let message = message.in_quiet_times(transient);
                after(error, transient, &mut |schedules| {
                    let quiet = schedules.mean(|tries| tries, |tries| message.quiet(tries));
                    all.quiet = all.add(all.quiet, quiet, part);
                });
            }
            if message.meets_outages() {
                after(scenario.failures.error_of_all_outages(), 1.0, &mut |schedules| {
                    let added = schedules.mean(|it| message.cost(it), |it| message.outages(it));
                    all.outages = all.add(all.outages, added, part);
                });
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
