//! What a policy implies, worked out with no simulation: schedules, load and hazards.

mod caveats;
pub(crate) mod cost;
pub(crate) mod courses;
mod exposure;
mod figures;
pub(crate) mod fixes;
pub(crate) mod hazards;
mod lanes;
mod lengths;
pub(crate) mod life;
mod line;
pub(crate) mod load;
pub(crate) mod long_run;
mod manner;
pub(crate) mod mix;
pub(crate) mod omissions;
mod overruns;
pub(crate) mod policy;
pub mod risk;
pub(crate) mod schedule;
mod waits;

use std::sync::OnceLock;

use crate::scenario::{ErrorKind, Outline, Scenario};
pub(crate) use caveats::Caveat;
use cost::{Cost, Costs};
use courses::Poison;
use exposure::Exposure;
pub use figures::Check;
pub use hazards::Severity;
use load::Load;
use long_run::LongRun;
use mix::Kind;
use risk::Coverage;

/// Judges a policy at once, from as much of a scenario as is given.
pub fn check(outline: &Outline) -> Check {
    let mut check = unjudged(outline.clone());
    check.hazards = hazards::of(&check, &|_| true);
    check.caveats = caveats::of(&check);
    check
}

/// The figures alone, with no hazards or caveats.
fn unjudged(outline: Outline) -> Check {
    let scenario = &outline.scenario;
    let kinds = mix::kinds(scenario);
    let poison = Poison::of(&outline, &kinds);
    let (courses, in_outage) = courses::of_good(&outline, &kinds);
    let run = mix::blended_run(scenario, &kinds, &mix::good_parts(&kinds));
    let costs: Vec<_> = kinds.iter().map(|kind| Costs::of(&outline, kind)).collect();
    let load = |kinds: &[Kind]| run.and_then(|_| Load::of(&outline, kinds, &costs));
    let deployed = mix::after_deploys(scenario, &kinds);
    let (quiet_load, load_after_deploys) = (load(&kinds), deployed.as_deref().and_then(load));
    let last_load = load_after_deploys.as_ref().or(quiet_load.as_ref());
    let exposure = Exposure {
        effects: scenario.effects(),
        scenario,
        kinds: deployed.as_ref().unwrap_or(&kinds),
        cost: last_load.map(|load| load.cost).unwrap_or_default(),
        load: last_load,
        poison: &poison.longest,
        courses: &courses,
    };
    let omissions = omissions::of(&exposure);
    let long_run = last_load.map(|load| LongRun::of(load, &omissions, &exposure));
    let poison_costs = mix::poison_parts(&kinds).into_iter().zip(costs.iter().map(|it| it.poison));
    Check {
        coverage: Coverage::of(&exposure, &omissions, long_run),
        mixes_errors: omissions::mixes_by_chance(&exposure, &ErrorKind::is_special),
        unqueued: OnceLock::new(),
        risk: OnceLock::new(),
        long_run,
        omissions,
        hazards: Vec::new(),
        caveats: Vec::new(),
        run,
        runs_per_poison: poison.runs,
        poison_end: poison.end,
        poison: poison.longest,
        poison_cost: run.map(|_| Cost::blend(poison_costs)),
        outage_survived: courses[in_outage].outage_survived,
        failing: courses[in_outage].life.clone(),
        courses,
        in_outage,
        load: quiet_load,
        load_after_deploys,
        costs,
        kinds,
        outline,
    }
}

impl Check {
    /// What [`check`] finds in a scenario that can be simulated.
    pub(crate) fn of(scenario: &Scenario) -> Self {
        check(&Outline { scenario: scenario.clone(), has_workers: true })
    }
}
