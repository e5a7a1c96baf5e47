//! Spending replications where they can change the answer.
//!
//! Every candidate gets one. The cheapest that is not ruled out gets more until it is complete, and
//! then so does any that might still beat it. Nothing is dropped for its cost, only left waiting,
//! so it comes back if the leader fails.

use std::collections::BTreeMap;
use std::ops::Range;

use super::trial::{FEWEST, Flaw, Trial, followed_through};
use crate::measure::metrics::{LATENCY_MEAN_SECONDS, Metric};
use crate::scenario::Scenario;
use crate::study::goals::{Goal, Standing};
use crate::study::variants::{BATCH, replicate_each};
use crate::study::vary::Space;
use crate::study::{Control, Error, Summary};

pub(super) struct Search<'a> {
    pub space: &'a Space,
    pub goals: &'a [Goal],
    pub minimize: &'static Metric,
    pub control: &'a Control,
    /// By variant.
    pub trials: BTreeMap<usize, Trial>,
    /// The variants that could not be checked or simulated: how many, and the first one's error.
    pub refused: Option<(usize, Error)>,
}

/// The candidate that was chosen.
pub(super) struct Winner {
    pub variant: usize,
    /// How many others could not be told from it on the metric to minimize.
    pub ties: usize,
    /// The fresh replications that confirmed it, unless nothing is random.
    pub fresh: Option<(Range<u32>, Trial)>,
}

/// A variant's trial, and the replications to add to it.
type Step = (usize, Trial, Range<u32>);

impl Search<'_> {
    /// Gives every variant its first replication.
    pub fn open(&mut self) -> Result<(), Error> {
        let (mut steps, mut events) = (Vec::new(), 0.0);
        for variant in 0..self.space.count() {
            self.control.go_on()?;
            match self.space.scenario(variant) {
                Ok(scenario) => {
                    events += scenario.expected_events();
                    steps.push((variant, Trial::new(&scenario), 0..1));
                }
                Err(error) => self.refuse(variant, error.into())?,
            }
        }
        // The later rounds usually take about twice as much again.
        self.control.foresee(3 * steps.len() as u64, events)?;
        self.trials = self.simulate(steps)?.into_iter().collect();
        Ok(())
    }

    /// The best candidate that holds on fresh seeds.
    pub fn winner(&mut self) -> Result<Option<Winner>, Error> {
        let mut unused = self.trials.values().map(|trial| trial.needs).max().unwrap_or(0);
        while let Some(tied) = self.cheapest()? {
            let (variant, ties) = (self.simplest(&tied), tied.len() - 1);
            let needs = self.trials[&variant].needs;
            if needs == 1 {
                return Ok(Some(Winner { variant, ties, fresh: None }));
            }
            // Seeds that have turned one candidate down have had a part in choosing the next.
            let seeds = unused..unused + needs;
            unused = seeds.end;
            let step = (variant, Trial::new(&self.scenario(variant)?), seeds.clone());
            let fresh = self.simulate(vec![step])?.pop().map(|(_, fresh)| fresh);
            let (Some(fresh), Some(trial)) = (fresh, self.trials.get_mut(&variant)) else {
                self.trials.remove(&variant);
                continue;
            };
            if fresh.flaw(self.goals, self.minimize).is_none() {
                return Ok(Some(Winner { variant, ties, fresh: Some((seeds, fresh)) }));
            }
            trial.failed_confirmation = true;
            trial.as_written.outcomes.extend(fresh.as_written.outcomes);
            trial.followed.outcomes.extend(fresh.followed.outcomes);
        }
        Ok(None)
    }

    /// The candidate that comes closest, with all its replications.
    pub fn nearest_miss(&mut self) -> Result<Option<usize>, Error> {
        loop {
            let distance = |trial: &Trial| {
                let flaw = self.flaw(trial).max(Some(Flaw::MissesGoal));
                let misses = self.goals.iter().map(|&goal| shortfall(trial, goal));
                (flaw, misses.sum::<f64>(), trial.mean(self.minimize))
            };
            let nearest = (self.trials.iter().map(|(&variant, trial)| (variant, distance(trial))))
                .min_by(|(_, a), (_, b)| {
                    a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.total_cmp(&b.2))
                });
            match nearest {
                Some((variant, _)) if !self.trials[&variant].is_complete() => {
                    self.advance(&[variant])?
                }
                nearest => return Ok(nearest.map(|(variant, _)| variant)),
            }
        }
    }

    pub fn flaw(&self, trial: &Trial) -> Option<Flaw> {
        trial.flaw(self.goals, self.minimize)
    }

    /// The sound candidates that cannot be told from the cheapest, all complete.
    fn cheapest(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let mut open: Vec<usize> = self.trials.keys().copied().collect();
        loop {
            open.retain(|variant| {
                self.trials.get(variant).is_some_and(|trial| self.flaw(trial).is_none())
            });
            let complete: Vec<usize> =
                open.iter().copied().filter(|variant| self.trials[variant].is_complete()).collect();
            let contenders = match self.lowest(&complete, self.minimize) {
                Some(leader) => self.not_above(&open, leader, self.minimize),
                None => match self.lowest(&open, self.minimize) {
                    Some(most_promising) => vec![most_promising],
                    None => return Ok(None),
                },
            };
            let mut waiting = contenders.clone();
            waiting.retain(|variant| !self.trials[variant].is_complete());
            if waiting.is_empty() {
                return Ok(Some(contenders));
            }
            self.advance(&waiting)?;
        }
    }

    /// Of candidates that cost the same: the fastest, and of those the one with the lowest cap.
    fn simplest(&self, tied: &[usize]) -> usize {
        let fastest = self.lowest(tied, LATENCY_MEAN_SECONDS).expect("a leader ties with itself");
        let as_fast = self.not_above(tied, fastest, LATENCY_MEAN_SECONDS).into_iter();
        as_fast
            .min_by_key(|variant| self.trials[variant].cap.unwrap_or(u32::MAX))
            .unwrap_or(fastest)
    }

    fn lowest(&self, variants: &[usize], metric: &Metric) -> Option<usize> {
        let means = variants.iter().map(|variant| (*variant, self.trials[variant].mean(metric)));
        means.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(variant, _)| variant)
    }

    fn not_above(&self, variants: &[usize], leader: usize, metric: &Metric) -> Vec<usize> {
        let is_above =
            |variant| self.trials[variant].is_clearly_above(&self.trials[&leader], metric);
        variants.iter().filter(|variant| !is_above(*variant)).copied().collect()
    }

    /// Triples the replications of some candidates.
    fn advance(&mut self, variants: &[usize]) -> Result<(), Error> {
        let steps = variants.iter().filter_map(|&variant| {
            let trial = self.trials.remove(&variant)?;
            let next = trial.has() * FEWEST;
            let seeds = trial.has()..if 2 * next > trial.needs { trial.needs } else { next };
            Some((variant, trial, seeds))
        });
        let steps = steps.collect();
        let advanced = self.simulate(steps)?;
        self.trials.extend(advanced);
        Ok(())
    }

    /// A variant, with a baseline only if some metric in question needs one.
    pub fn scenario(&self, variant: usize) -> Result<Scenario, Error> {
        Ok(self.prepared(self.space.scenario(variant)?))
    }

    pub fn prepared(&self, scenario: Scenario) -> Scenario {
        let mut metrics = self.goals.iter().map(|goal| goal.metric).chain([self.minimize]);
        Scenario { baseline: metrics.any(Metric::needs_baseline), ..scenario }
    }

    /// Takes the steps, and gives back the trials that could be simulated.
    fn simulate(&mut self, mut steps: Vec<Step>) -> Result<Vec<(usize, Trial)>, Error> {
        let mut done = Vec::new();
        while !steps.is_empty() {
            let batch: Vec<Step> = steps.drain(..steps.len().min(BATCH)).collect();
            let mut plans = Vec::new();
            for (variant, _, seeds) in &batch {
                plans.push((*variant, self.scenario(*variant)?, seeds.clone()));
            }
            let (mut open_ended, mut longer_plans) = (Vec::new(), Vec::new());
            let summaries = self.replicate(&plans)?;
            for ((variant, mut trial, seeds), summary) in batch.into_iter().zip(summaries) {
                let Some(summary) = summary else { continue };
                trial.add(&summary.outcomes);
                let matters = self.flaw(&trial).is_none()
                    && (trial.has() > 1 || summary.pace().keeps_up())
                    && summary.outcomes.iter().any(|outcome| outcome.all.unfinished > 0);
                match followed_through(&trial.check).filter(|_| matters) {
                    Some(longer) => {
                        longer_plans.push((variant, longer, seeds));
                        open_ended.push(trial);
                    }
                    None => done.push((variant, trial)),
                }
            }
            let summaries = self.replicate(&longer_plans)?;
            for ((mut trial, (variant, longer, _)), summary) in
                open_ended.into_iter().zip(longer_plans).zip(summaries)
            {
                let Some(summary) = summary else { continue };
                trial.follow(&longer, summary);
                done.push((variant, trial));
            }
        }
        Ok(done)
    }

    /// The result of each variant's plan; `None` for one that could not be simulated.
    fn replicate(
        &mut self,
        plans: &[(usize, Scenario, Range<u32>)],
    ) -> Result<Vec<Option<Summary>>, Error> {
        let borrowed: Vec<_> =
            plans.iter().map(|(_, scenario, seeds)| (scenario, seeds.clone())).collect();
        let mut summaries = Vec::new();
        for ((variant, ..), result) in plans.iter().zip(replicate_each(&borrowed, self.control)) {
            summaries.push(match result {
                Ok(summary) => Some(summary),
                Err(error) => {
                    self.refuse(*variant, error.in_variant(&self.space.name(*variant)))?;
                    None
                }
            });
        }
        Ok(summaries)
    }

    /// Skips a variant, unless its error ends the whole search.
    fn refuse(&mut self, variant: usize, error: Error) -> Result<(), Error> {
        self.control.go_on()?;
        self.trials.remove(&variant);
        self.refused.get_or_insert((0, error)).0 += 1;
        Ok(())
    }
}

/// How far a goal is from being met, relative to its limit where that is not 0.
fn shortfall(trial: &Trial, goal: Goal) -> f64 {
    let judgement = trial.judge(goal);
    let Some(estimate) = judgement.estimate else { return f64::MAX };
    let past = match goal.at_most {
        true => estimate.mean - goal.limit,
        false => goal.limit - estimate.mean,
    };
    match judgement.standing {
        Standing::Met => 0.0,
        _ if goal.limit == 0.0 => past.max(1e-9),
        _ => (past / goal.limit.abs()).max(1e-9),
    }
}
