//! The result of a check, and the figures that follow from it.

use super::caveats::Caveat;
use super::cost::{Cost, Costs};
use super::exposure::NEGLIGIBLE;
use super::hazards::Hazard;
use super::life::{Life, Planner, Span};
use super::load::Load;
use super::long_run::{LongRun, Outlook};
use super::omissions::{Effect, Form, Omission};
use super::risk::{Risk, Unqueued};
use super::schedule::Ending;
use crate::measure::Metric;
use crate::scenario::{DlqClock, Exhausted, Job, Outline, Scenario};
use crate::units::{Nanos, seconds};

/// What [`check`](super::check) found. [`of_check`](crate::report::of_check) reports it.
#[derive(Clone, Debug)]
pub struct Check {
    /// The chance that a good message is given up, if none ever waits behind another.
    pub risk: Risk,
    pub(super) unqueued: Unqueued,
    /// What will go wrong.
    pub(crate) hazards: Vec<Hazard>,
    /// What the figures leave out or cannot know.
    pub(crate) caveats: Vec<Caveat>,
    pub(crate) outline: Outline,
    pub(crate) kinds: Vec<Job>,
    /// The mean run of a good message; `None` if no service time is given.
    pub(crate) run: Option<Nanos>,
    /// Poison that is not recognized, unless all of it is.
    pub(crate) poison: Life,
    /// A good message whose runs all fail.
    pub(crate) failing: Life,
    /// Runs of a poison message, recognized or not.
    pub(crate) runs_per_poison: Span,
    /// Seconds until it is given up or deleted.
    pub(crate) poison_end: Span,
    pub(crate) poison_cost: Option<Cost>,
    pub(crate) outage_survived: Option<Span>,
    /// The chance that a good message is given up in quiet times.
    pub(super) good_given_up: Option<f64>,
    pub(crate) load: Option<Load>,
    /// The load under the deploys that are never fixed, if there are any.
    pub(super) load_after_deploys: Option<Load>,
    /// `None` where there is no `load`.
    pub(crate) long_run: Option<LongRun>,
    /// The costs of each of `kinds`; `None` if no service time is given.
    pub(crate) costs: Option<Vec<Costs>>,
    pub(super) omissions: Vec<Omission>,
}

impl Check {
    pub(crate) fn scenario(&self) -> &Scenario {
        &self.outline.scenario
    }

    /// Whether the queue keeps up in the long run; `None` if only a simulation can tell.
    pub fn keeps_up(&self) -> Option<bool> {
        let outlook = self.long_run?.outlook;
        (outlook != Outlook::Unknown).then_some(outlook == Outlook::KeepsUp)
    }

    /// What one outage of this length gives up, as a share of the good messages that arrive in it.
    /// The scenario's own outages are left out.
    pub fn share_given_up_in_outage(&self, length: Nanos) -> f64 {
        let planner = Planner::new(self.scenario(), self.outline.has_workers);
        Unqueued::in_one_outage(&planner, &self.kinds, length)
    }

    /// The value that a goal on this metric is held against, if closed forms give one. Where jitter
    /// moves it, it is the least favourable. [`f64::MAX`] stands for what has no bound.
    pub(crate) fn figure(&self, metric: &Metric) -> Option<f64> {
        const DAY: f64 = 86_400.0;
        let load = self.load.as_ref();
        let counted = load.filter(|_| !self.has_uncounted_failures());
        let poison_is_exact = self.is_exact(Form::Costs) && self.scenario().has_poison();
        let figure = match metric.name {
            "seconds_to_give_up" => self.poison_end.most,
            "outage_survived_seconds" => self.outage_survived.map_or(0.0, |span| span.least),
            "dlq_stay_seconds" if !self.reaches_dlq() => return None,
            "dlq_stay_seconds" => self.dlq_stay().map_or(f64::INFINITY, |span| span.least),
            "load" => load?.bottleneck()?.load,
            "workers_occupied" => load?.rate * load?.cost.worker_time(),
            "workers_asleep" => load?.rate * load?.cost.asleep,
            "wasted_worker_seconds_per_day" => DAY * counted?.rate * counted?.cost.wasted(),
            "given_up_per_day" => DAY * counted?.rate * counted?.cost.given_up,
            "critical_poison_rate" => match load?.first_to_fill() {
                Some((_, rate)) => rate,
                None => f64::from(load?.bottleneck()?.load < 1.0),
            },
            "keeps_up" if !self.has_passing_event() && !self.scenario().traffic.is_finite() => {
                f64::from(self.keeps_up()?)
            }
            "runs_per_poison" if poison_is_exact => self.runs_per_poison.typical,
            "worker_seconds_per_poison" if poison_is_exact => self.poison_cost?.worker_time(),
            _ => return None,
        };
        Some(figure.min(f64::MAX))
    }

    /// The keys of the mechanisms that can move the load in the long run. With none it is exact.
    pub(crate) fn left_out(&self) -> Vec<&'static str> {
        let lasts = |it: &&Omission| !matches!(it.effect, Effect::Nothing | Effect::Passes);
        self.omissions.iter().filter(lasts).map(|it| it.key).collect()
    }

    /// The keys of all the mechanisms that it has beyond a plain queue with retries.
    pub(crate) fn mechanisms(&self) -> impl Iterator<Item = &'static str> {
        self.omissions.iter().map(|omission| omission.key)
    }

    /// Whether something that happens once, such as a burst, can leave a backlog behind.
    pub(crate) fn has_passing_event(&self) -> bool {
        self.omissions.iter().any(|omission| omission.effect == Effect::Passes)
    }

    /// Whether a closed form allows for every mechanism that the scenario has.
    pub(crate) fn is_exact(&self, form: Form) -> bool {
        self.omissions.iter().all(|omission| !omission.spoils.contains(&form))
    }

    /// Seconds for which a message that keeps failing is retried.
    pub(crate) fn retry_seconds(&self) -> f64 {
        self.poison.end.typical.max(self.failing.end.typical)
    }

    /// Whether it found a hazard of the same kind.
    pub(crate) fn has(&self, hazard: &Hazard) -> bool {
        self.hazards.iter().any(|found| found.code() == hazard.code())
    }

    /// Whether good messages fail in ways that the closed forms leave out, so that neither the
    /// waste nor the number given up is known.
    pub(crate) fn has_uncounted_failures(&self) -> bool {
        self.hazards.iter().any(Hazard::causes_uncounted_failures)
    }

    /// Whether anything makes an attempt of a good message fail.
    pub(crate) fn good_can_fail(&self) -> bool {
        let queue = &self.scenario().queue;
        let leases =
            (1..=queue.leases.len() as u32).filter_map(|attempt| queue.lease_limit(attempt));
        let limit = leases.chain(queue.timeout).min();
        let fails = |kind: &Job| {
            kind.transient_rate > 0.0
                || (kind.service.as_ref().zip(limit))
                    .is_some_and(|(service, limit)| service.share_over(limit as f64) > NEGLIGIBLE)
        };
        self.kinds.iter().any(fails)
            || !self.is_exact(Form::OwnFailures)
            || self.has_uncounted_failures()
    }

    /// Whether poison ends in the DLQ, if only to be deleted there.
    pub(crate) fn reaches_dlq(&self) -> bool {
        let ending = self.poison.typical.ending;
        self.scenario().retry.exhausted == Exhausted::DeadLetter
            && matches!(ending, Ending::Cap | Ending::Age | Ending::Recognized)
    }

    /// Seconds for which a poison message stays in the DLQ; `None` if it never gets there, or is
    /// kept without limit.
    pub(crate) fn dlq_stay(&self) -> Option<Span> {
        let dlq = &self.scenario().dlq;
        let entries = self.load.as_ref().map_or(0.0, |load| load.rate * load.cost.given_up);
        let until_full = dlq.max_depth.map_or(f64::INFINITY, |depth| f64::from(depth) / entries);
        let left = |age: f64| match (dlq.retention.map(seconds), dlq.clock) {
            (None, _) => until_full,
            (Some(retention), DlqClock::DeadLettered) => retention.min(until_full),
            (Some(retention), DlqClock::Arrival) => (retention - age).clamp(0.0, until_full),
        };
        let Span { least, typical, most } = self.poison.end;
        let stay = Span { least: left(most), typical: left(typical), most: left(least) };
        (self.reaches_dlq() && stay.typical.is_finite()).then_some(stay)
    }
}
