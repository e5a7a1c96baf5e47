//! `tune`: the policy that meets the goals at the least cost.

mod advice;
mod broker;
mod range;
mod search;
mod trial;

use std::collections::BTreeMap;
use std::ops::Range;

pub use range::{Edge, default_space};
use search::{Search, Winner};
pub use trial::Flaw;
use trial::{Trial, followed_through};

use super::check::{Check, check};
use super::control::Control;
use super::error::Error;
use super::estimate::Estimate;
use super::goals::{self, Goal, Judgement};
use super::replicate::replicate;
use super::variants::Digest;
use super::vary::Space;
use crate::engine::random_outages;
use crate::measure::metrics::*;
use crate::scenario::{Draft, Scenario, ScenarioError};

/// The result of a search.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// What was searched.
    pub space: Space,
    /// What was to be least.
    pub minimize: &'static Metric,
    /// The scenario's goals, and then those that were assumed.
    pub goals: Vec<Goal>,
    /// How many of the goals were assumed.
    pub assumed: usize,
    /// Every variant that could be simulated.
    pub candidates: Vec<Candidate>,
    /// How many could not, and the first one's error.
    pub refused: Option<(usize, Error)>,
    /// The scenario as it was given, if it is complete without the varied keys.
    pub before: Option<Before>,
    /// The recommendation, or else the nearest miss.
    pub choice: Choice,
}

/// The user's own policy, held against the choice.
#[derive(Clone, Debug)]
pub struct Before {
    /// Its figures, as `run` measures them.
    pub digest: Digest,
    /// What `check` finds in it.
    pub check: Check,
    /// As [`Candidate::cost`].
    pub cost: Option<Estimate>,
    /// What would rule it out as a candidate.
    pub flaw: Option<Flaw>,
    /// How much less of the metric to minimize the choice has, from paired replications.
    pub saving: Option<Estimate>,
}

/// A variant, and how it did.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its number in the space.
    pub variant: usize,
    /// Its figures, as `run` measures them.
    pub digest: Digest,
    /// The metric to minimize, with what unfinished messages go on to add if it was in the running.
    pub cost: Option<Estimate>,
    /// How it stands against each goal.
    pub judgements: Vec<Judgement>,
    /// What rules it out. One with no flaw may only have been too costly to look at further.
    pub flaw: Option<Flaw>,
}

/// The candidate that a search ends with.
#[derive(Clone, Debug)]
pub struct Choice {
    /// It is recommended only if it has no flaw.
    pub candidate: Candidate,
    /// Its scenario.
    pub scenario: Scenario,
    /// Its keys and values, less those with no effect, and with the system's DLQ if they imply one.
    pub settings: Vec<(String, String)>,
    /// The scenario with those settings.
    pub draft: Draft,
    /// What `check` finds in it.
    pub check: Check,
    /// Whether anything makes a good message fail.
    pub good_can_fail: bool,
    /// Whether the search chose a cap although nothing in the scenario calls for a retry.
    pub is_untested: bool,
    /// How many others could not be told from it on the metric to minimize.
    pub ties: usize,
    /// The keys at the end of their range.
    pub edges: Vec<Edge>,
    /// `None` for a miss, and where nothing is random.
    pub confirmation: Option<Confirmation>,
}

/// Replications that had no part in choosing the winner.
#[derive(Clone, Debug)]
pub struct Confirmation {
    /// How many.
    pub replications: u32,
    /// The good messages in them all.
    pub good_messages: u64,
    /// The random outages that began in their measured time.
    pub random_outages: u64,
    /// How they stand against each goal.
    pub judgements: Vec<Judgement>,
}

impl Tuning {
    /// The variant to use, if any fits.
    pub fn recommended(&self) -> Option<usize> {
        let candidate = &self.choice.candidate;
        candidate.flaw.is_none().then_some(candidate.variant)
    }
}

/// Searches the space for the variant that meets the goals with the least of `minimize`.
pub fn tune(space: Space, minimize: &'static Metric, control: &Control) -> Result<Tuning, Error> {
    if let Some(vary) = space.varies.iter().find(|vary| !is_a_choice(&vary.key)) {
        let cause = format!("`{}` changes how a policy is judged, not the policy", vary.key);
        return Err(ScenarioError::new(cause).help("fix it with --set, or use `sweep`").into());
    }
    let first = (0..space.count()).find_map(|variant| space.scenario(variant).ok());
    let first = first.map_or_else(|| space.scenario(0), Ok)?;
    let mut goals = goals::of(&first)?;
    let assumed = assumed_goals(&goals, minimize);
    goals.extend(&assumed);

    let trials = BTreeMap::new();
    let mut search =
        Search { space: &space, goals: &goals, minimize, control, trials, refused: None };
    search.open()?;
    let Winner { variant, ties, fresh } = match search.winner()? {
        Some(winner) => winner,
        None => match search.nearest_miss()? {
            Some(variant) => Winner { variant, ties: 0, fresh: None },
            None => return Err(search.refused.expect("a variant has a trial or was refused").1),
        },
    };
    let scenario = search.scenario(variant)?;
    let mut chosen = candidate(&search, variant);
    if search.trials[&variant].needs > 1 && fresh.is_none() {
        chosen.flaw.get_or_insert(Flaw::MissesGoal);
    }
    let candidates: Vec<_> =
        search.trials.keys().map(|&variant| candidate(&search, variant)).collect();
    let (settings, draft) = advice::of(&space, variant)?;
    let mut edges = range::edges(&space, variant, &scenario);
    edges.retain(|edge| settings.iter().any(|(key, _)| *key == edge.key));
    let good_can_fail = search.trials[&variant].check.good_can_fail();
    let choice = Choice {
        is_untested: chosen.flaw.is_none() && !good_can_fail && cap_is_free(&search, variant),
        candidate: chosen,
        settings,
        check: check(&draft.outline()?),
        draft,
        good_can_fail,
        ties,
        edges,
        confirmation: fresh.map(|(seeds, trial)| confirmation(&scenario, seeds, &trial, &goals)),
        scenario,
    };
    let before = before(&search, &search.trials[&variant])?;
    let (refused, assumed) = (search.refused, assumed.len());
    Ok(Tuning { space, minimize, goals, assumed, candidates, refused, before, choice })
}

/// Whether the cap was searched, and no goal held it up.
fn cap_is_free(search: &Search, variant: usize) -> bool {
    let cap = |trial: &Trial| trial.cap.unwrap_or(u32::MAX);
    let (chosen, trials) = (cap(&search.trials[&variant]), || search.trials.values());
    trials().any(|trial| cap(trial) != chosen)
        && trials().all(|trial| cap(trial) >= chosen || search.flaw(trial).is_none())
}

fn is_a_choice(key: &str) -> bool {
    let table = key.split('.').next().unwrap_or(key);
    !["goals", "seed", "replications", "duration", "warmup"].contains(&table)
}

/// Without goals, no good message may be given up. With them, none may be lost unless they say so,
/// since dropping messages is otherwise the cheapest way to meet any goal.
fn assumed_goals(given: &[Goal], minimize: &Metric) -> Vec<Goal> {
    let mut named = given.iter().map(|goal| goal.metric).chain([minimize]);
    let metrics: &[&Metric] = match given {
        [] => &[DEAD_LETTERED_GOOD, LOST_GOOD],
        _ if named.any(|metric| [LOST, LOST_GOOD].contains(&metric)) => &[],
        _ => &[LOST_GOOD],
    };
    metrics.iter().map(|metric| Goal::at_most(metric, 0.0)).collect()
}

fn candidate(search: &Search, variant: usize) -> Candidate {
    let trial = &search.trials[&variant];
    Candidate {
        variant,
        digest: Digest::of(&trial.as_written),
        cost: trial.estimate(search.minimize),
        judgements: search.goals.iter().map(|&goal| trial.judge(goal)).collect(),
        flaw: search.flaw(trial),
    }
}

fn before(search: &Search, chosen: &Trial) -> Result<Option<Before>, Error> {
    let Ok(scenario) = search.space.draft.check() else { return Ok(None) };
    let scenario = search.prepared(scenario);
    let mut trial = Trial::new(&scenario);
    let seeds = 0..trial.needs;
    let simulate = |scenario: &Scenario| {
        let simulated = replicate(&[(scenario, seeds.clone())], search.control);
        // A policy that is too bad to simulate is all the more in need of an answer.
        search.control.go_on().map(|()| simulated.ok().and_then(|mut all| all.pop()))
    };
    let Some(summary) = simulate(&scenario)? else { return Ok(None) };
    trial.add(&summary.outcomes);
    let matters = search.flaw(&trial).is_none() && summary.mean(UNFINISHED) > Some(0.0);
    if let Some(longer) = followed_through(&trial.check).filter(|_| matters) {
        match simulate(&longer)? {
            Some(summary) => trial.follow(&longer, summary),
            None => trial.never_settles = true,
        }
    }
    Ok(Some(Before {
        digest: Digest::of(&summary),
        check: check(&search.space.draft.outline()?),
        cost: trial.estimate(search.minimize),
        flaw: search.flaw(&trial),
        saving: chosen.saving(&trial, search.minimize),
    }))
}

fn confirmation(
    scenario: &Scenario,
    seeds: Range<u32>,
    trial: &Trial,
    goals: &[Goal],
) -> Confirmation {
    let outcomes = &trial.as_written.outcomes;
    let outages = seeds.zip(outcomes).map(|(replication, outcome)| {
        let end = scenario.warmup + outcome.elapsed;
        (random_outages(scenario, replication).take_while(|&(at, _)| at < end))
            .filter(|&(at, _)| at >= scenario.warmup)
            .count() as u64
    });
    let good = |outcome: &crate::measure::Outcome| {
        outcome.all.arrived.saturating_sub(outcome.all.poison_arrived)
    };
    Confirmation {
        replications: trial.has(),
        good_messages: outcomes.iter().map(good).sum(),
        random_outages: outages.sum(),
        judgements: goals.iter().map(|&goal| trial.judge(goal)).collect(),
    }
}
