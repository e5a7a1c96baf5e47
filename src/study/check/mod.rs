//! What a policy implies, worked out with no simulation: schedules, load and hazards.

mod caveats;
pub(crate) mod cost;
mod exposure;
mod hazards;
mod lengths;
pub(crate) mod life;
pub(crate) mod load;
pub(crate) mod long_run;
pub(crate) mod mix;
pub(crate) mod omissions;
pub(crate) mod schedule;
mod waits;

use crate::scenario::{DlqClock, Exhausted, Job, Outline, Scenario};
use crate::units::{Nanos, seconds};
use cost::{Cost, Costs};
use exposure::{Exposure, NEGLIGIBLE};
pub(crate) use hazards::EVICTION;
pub use hazards::Hazard;
use life::{Life, Planner, Span};
use load::Load;
use long_run::{LongRun, Outlook};
use omissions::{Effect, Form, Omission};
use schedule::Ending;

/// What [`check`] found. [`of_check`](crate::report::of_check) gives its figures in every format.
#[derive(Clone, Debug)]
pub struct Check {
    /// What will go wrong, each with its cause and fix.
    pub hazards: Vec<Hazard>,
    /// What the figures leave out or cannot know.
    pub caveats: Vec<String>,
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
    good_given_up: Option<f64>,
    pub(crate) load: Option<Load>,
    /// The load under the deploys that are never fixed, if there are any.
    load_after_deploys: Option<Load>,
    /// `None` where there is no `load`.
    pub(crate) long_run: Option<LongRun>,
    /// The costs of each of `kinds`; `None` if no service time is given.
    pub(crate) costs: Option<Vec<Costs>>,
    omissions: Vec<Omission>,
}

/// Judges a policy at once, from as much of a scenario as is given.
pub fn check(outline: &Outline) -> Check {
    let scenario = &outline.scenario;
    let planner = Planner::new(scenario, outline.has_workers);
    let kinds = mix::kinds(scenario);
    let poison_parts = mix::poison_parts(&kinds);
    let poison_run = mix::blended_run(scenario, &kinds, &poison_parts).unwrap_or(0);
    let run = mix::blended_run(scenario, &kinds, &mix::good_parts(&kinds));
    let unrecognized = planner.life(planner.poison(poison_run));
    let recognized = planner.life(planner.recognized(poison_run));
    let failing = planner.life(planner.failing(run.unwrap_or(0)));
    let costs: Option<Vec<_>> = kinds.iter().map(|kind| Costs::of(&planner, kind)).collect();
    let share = scenario.failures.recognized;
    let always_times_out = kinds.iter().all(|kind| {
        (kind.service.as_ref().zip(scenario.queue.timeout))
            .is_some_and(|(service, timeout)| service.share_over(timeout as f64) == 1.0)
    });
    let load = |kinds: &[Job]| Load::of(scenario, outline.has_workers, kinds, costs.as_ref()?);
    let good = |costs: &Vec<Costs>| {
        Cost::blend(mix::good_parts(&kinds).into_iter().zip(costs.iter().map(|costs| costs.good)))
    };
    let has_good = mix::poison_rate(&kinds) < 1.0;
    let runs_per_poison = unrecognized.runs.mixed(recognized.runs, share);
    let poison_end = unrecognized.end.mixed(recognized.end, share);
    let poison = if share == 1.0 { recognized } else { unrecognized };
    let deployed = mix::after_deploys(scenario, &kinds);
    let (quiet_load, load_after_deploys) = (load(&kinds), deployed.as_deref().and_then(load));
    let last_load = load_after_deploys.as_ref().or(quiet_load.as_ref());
    let exposure = Exposure {
        scenario,
        kinds: deployed.as_ref().unwrap_or(&kinds),
        cost: last_load.map(|load| load.cost).unwrap_or_default(),
        lives: [&poison, &failing],
    };
    let omissions = omissions::of(&exposure);
    let mut check = Check {
        long_run: last_load.map(|load| LongRun::of(load, &omissions, &exposure)),
        omissions,
        hazards: Vec::new(),
        caveats: Vec::new(),
        outline: outline.clone(),
        run,
        runs_per_poison,
        poison_end,
        poison,
        poison_cost: costs.as_ref().map(|costs| {
            Cost::blend(poison_parts.into_iter().zip(costs.iter().map(|costs| costs.poison)))
        }),
        outage_survived: planner.outage_survived(&failing).filter(|_| !always_times_out),
        failing,
        good_given_up: costs.as_ref().filter(|_| has_good).map(|costs| good(costs).given_up),
        load: quiet_load,
        load_after_deploys,
        costs,
        kinds,
    };
    check.hazards = hazards::of(&check);
    check.caveats = caveats::of(&check);
    check
}

impl Check {
    /// What [`check`] finds in a scenario that can be simulated.
    pub(crate) fn of(scenario: &Scenario) -> Self {
        check(&Outline { scenario: scenario.clone(), has_workers: true })
    }

    pub(crate) fn scenario(&self) -> &Scenario {
        &self.outline.scenario
    }

    /// Whether the queue keeps up in the long run; `None` if only a simulation can tell.
    pub fn keeps_up(&self) -> Option<bool> {
        let outlook = self.long_run?.outlook;
        (outlook != Outlook::Unknown).then_some(outlook == Outlook::KeepsUp)
    }

    /// The keys of the mechanisms that can move the load in the long run. With none it is exact.
    pub(crate) fn left_out(&self) -> Vec<&'static str> {
        let lasts = |it: &&Omission| !matches!(it.effect, Effect::Nothing | Effect::Passes);
        self.omissions.iter().filter(lasts).map(|it| it.key).collect()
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

    /// Whether it found the hazard with this code.
    pub(crate) fn found(&self, code: &str) -> bool {
        self.hazards.iter().any(|hazard| hazard.code == code)
    }

    /// Whether good messages fail in ways that the closed forms leave out, so that neither the
    /// waste nor the number given up is known.
    pub(crate) fn has_uncounted_failures(&self) -> bool {
        let causes = [
            "lease-shorter-than-work",
            "lease-shorter-than-prefetch",
            "timeout-shorter-than-batch",
            "batch-mates-given-up",
            "crash-charges-neighbours",
        ];
        causes.iter().any(|code| self.found(code))
    }

    /// Whether anything makes an attempt of a good message fail.
    pub(crate) fn good_can_fail(&self) -> bool {
        let queue = &self.scenario().queue;
        let leases = queue.leases.iter().copied().filter(|_| !queue.renew_lease);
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
