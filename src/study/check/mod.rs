//! What a policy implies, worked out with no simulation: schedules, load and hazards.

mod caveats;
pub(crate) mod cost;
mod exposure;
mod figures;
pub(crate) mod fixes;
pub(crate) mod hazards;
mod lengths;
pub(crate) mod life;
pub(crate) mod load;
pub(crate) mod long_run;
pub(crate) mod mix;
pub(crate) mod omissions;
pub mod risk;
pub(crate) mod schedule;
mod waits;

use crate::scenario::{Job, Outline, Scenario};
pub(crate) use caveats::Caveat;
use cost::{Cost, Costs};
use exposure::Exposure;
pub use figures::Check;
pub use hazards::Severity;
use life::Planner;
use load::Load;
use long_run::LongRun;
use risk::{Coverage, Unqueued};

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
        (kind.service.as_ref().zip(scenario.queue.longest_success()))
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
    let long_run = last_load.map(|load| LongRun::of(load, &omissions, &exposure));
    let unqueued = Unqueued::of(&planner, &kinds);
    let coverage = Coverage::of(&exposure, &omissions, last_load.zip(long_run));
    let mut check = Check {
        long_run,
        risk: unqueued.risk(&planner, &kinds, coverage),
        unqueued,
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
}
