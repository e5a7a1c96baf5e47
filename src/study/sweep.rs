//! `sweep`: every combination of some keys' values.

use super::control::Control;
use super::error::Error;
use super::goal::allowed_share;
use super::goals::{self, Judgement};
use super::variants::{BATCH, Digest, foresee, replicate_each};
use super::vary::Space;
use crate::scenario::Scenario;

/// The result of a sweep.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// What was varied.
    pub space: Space,
    /// The first variant.
    pub first: Scenario,
    /// The figures of each variant.
    pub points: Vec<Digest>,
    /// How each variant stands against its goals.
    pub goals: Vec<Vec<Judgement>>,
    /// The share of good messages that may be given up.
    pub allowed_share: f64,
    /// Which of the keys sets the attempt cap, under whatever name.
    pub cap_key: Option<usize>,
}

/// Simulates every variant, each exactly as `run` would.
pub fn sweep(space: Space, control: &Control) -> Result<Sweep, Error> {
    let variants: Vec<usize> = (0..space.count()).collect();
    let checked = |&variant: &usize| {
        space.scenario(variant).and_then(|scenario| goals::of(&scenario).map(|_| scenario))
    };
    foresee(variants.iter().map(checked), control)?;
    let (mut points, mut goals) = (Vec::new(), Vec::new());
    for batch in variants.chunks(BATCH) {
        let scenarios = batch.iter().map(checked).collect::<Result<Vec<_>, _>>()?;
        let plans: Vec<_> =
            scenarios.iter().map(|scenario| (scenario, 0..scenario.replications)).collect();
        for ((&variant, scenario), summary) in
            batch.iter().zip(&scenarios).zip(replicate_each(&plans, control))
        {
            let summary = summary.map_err(|error| error.in_variant(&space.name(variant)))?;
            goals.push(goals::of(scenario)?.iter().map(|goal| goal.judge(&summary)).collect());
            points.push(Digest::of(&summary));
        }
    }
    let first = space.scenario(0)?;
    let cap_key = (0..space.varies.len()).find(|&key| {
        let last = space.stride(key) * (space.varies[key].values.len() - 1);
        space.scenario(last).is_ok_and(|last| last.retry.max_attempts != first.retry.max_attempts)
    });
    Ok(Sweep { space, allowed_share: allowed_share(&first), first, points, goals, cap_key })
}
