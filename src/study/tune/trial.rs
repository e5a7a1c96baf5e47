//! One candidate's replications so far, and what they say about it.
//!
//! A replication stops at `duration`, so a policy that waits long enough pushes its waste and its
//! dead letters past the end. Each is therefore simulated twice: as written, and with the same
//! arrivals followed until every one is resolved. A candidate is held to the worse of the two.

use crate::measure::{Metric, Outcome, Pace, Unit};
use crate::scenario::Scenario;
use crate::study::check::Check;
use crate::study::goals::{Goal, Judgement, Standing};
use crate::study::variants::difference;
use crate::study::{Estimate, Summary};
use crate::units::{DAY, LONGEST, Nanos, SECOND, seconds};

/// The fewest replications whose interval is trusted.
pub(super) const FEWEST: u32 = 3;
/// Retries that last up to this long are followed to their end.
const LONGEST_FOLLOWED: Nanos = 30 * DAY;

/// Why a candidate cannot be recommended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Flaw {
    /// It met the goals in the search, but not on fresh seeds.
    Unconfirmed,
    /// It misses a goal, or its interval does.
    MissesGoal,
    /// The metric to minimize has no value.
    NoData,
    /// Messages are unresolved long after arrivals have stopped.
    NeverSettles,
    /// Its queue keeps up in most replications, but not in enough.
    SometimesBehind,
    /// Its queue does not keep up.
    FallsBehind,
    /// A worker would sleep past the broker's poll interval, which is not simulated.
    Evicted,
}

/// Some replications of one candidate.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub check: Check,
    pub as_written: Summary,
    /// The same replications, with what became of the unfinished messages where that was simulated.
    pub followed: Summary,
    /// How many replications make it complete: one if nothing is random.
    pub needs: u32,
    pub cap: Option<u32>,
    pub never_settles: bool,
    is_evicted: bool,
    pub failed_confirmation: bool,
}

impl Trial {
    pub fn new(scenario: &Scenario) -> Self {
        let check = Check::of(scenario);
        Self {
            as_written: Summary {
                outcomes: Vec::new(),
                pools: Default::default(),
                evidence: Default::default(),
                risk: check.risk.clone(),
                figures: Vec::new(),
            },
            followed: Summary {
                outcomes: Vec::new(),
                pools: Default::default(),
                evidence: Default::default(),
                risk: check.risk.clone(),
                figures: Vec::new(),
            },
            needs: if scenario.is_random() { scenario.replications.max(FEWEST) } else { 1 },
            cap: scenario.retry.max_attempts,
            never_settles: false,
            is_evicted: (check.hazards.iter())
                .any(|hazard| hazard.code() == "sleep-outlasts-poll-interval"),
            check,
            failed_confirmation: false,
        }
    }

    pub fn has(&self) -> u32 {
        self.as_written.outcomes.len() as u32
    }

    pub fn is_complete(&self) -> bool {
        self.has() >= self.needs
    }

    pub fn add(&mut self, outcomes: &[Outcome]) {
        self.as_written.outcomes.extend_from_slice(outcomes);
        self.followed.outcomes.extend_from_slice(outcomes);
    }

    /// Takes the latest replications again, as simulated by [`followed_through`].
    pub fn follow(&mut self, scenario: &Scenario, longer: Summary) {
        let latest = self.followed.outcomes.iter_mut().rev();
        for (outcome, longer) in latest.zip(longer.outcomes.into_iter().rev()) {
            // A retry budget is earned by arrivals, so it can run dry only because they stopped.
            self.never_settles |= longer.all.unfinished > 0 && scenario.retry.budget.is_none();
            (outcome.all, outcome.blocked_time) = (longer.all, longer.blocked_time);
        }
    }

    /// A metric in each replication: the higher of its two readings.
    fn values(&self, metric: &Metric) -> Vec<Option<f64>> {
        (self.as_written.outcomes.iter().zip(&self.followed.outcomes))
            .map(|(a, b)| metric.of(a).into_iter().chain(metric.of(b)).reduce(f64::max))
            .collect()
    }

    pub fn estimate(&self, metric: &Metric) -> Option<Estimate> {
        Estimate::of(self.values(metric).into_iter().flatten())
    }

    pub fn mean(&self, metric: &Metric) -> f64 {
        self.estimate(metric).map_or(f64::INFINITY, |estimate| estimate.mean)
    }

    /// How much lower a metric is here than in `other`, as `run` measures them.
    pub fn saving(&self, other: &Self, metric: &Metric) -> Option<Estimate> {
        let sides = [other, self];
        let [theirs, mine] = sides.map(|trial| {
            trial.as_written.outcomes.iter().map(|outcome| metric.of(outcome)).collect::<Vec<_>>()
        });
        difference([&theirs, &mine], sides.map(|trial| trial.needs == 1))
    }

    /// Whether a metric is higher here than in `leader`, which is complete, by more than chance.
    pub fn is_clearly_above(&self, leader: &Self, metric: &Metric) -> bool {
        let sides = [self, leader];
        let [mine, theirs] = sides.map(|trial| trial.values(metric));
        let (Some(gap), Some(level)) = (
            difference([&mine, &theirs], sides.map(|trial| trial.needs == 1)),
            leader.estimate(metric),
        ) else {
            return false;
        };
        // One pair has no spread of its own. Two of the leader's replications stand in for it, as
        // if they shared no luck, which is the cautious side.
        let one_pair = || {
            let spread = level.half_width? * (2.0 * f64::from(leader.has())).sqrt();
            Some(spread).filter(|&spread| spread > 0.0)
        };
        let rounding = 1e-9 * level.mean.abs();
        gap.half_width.or_else(one_pair).is_some_and(|chance| gap.mean > chance + rounding)
    }

    /// How it stands against a goal, by the worse of its two readings.
    pub fn judge(&self, goal: Goal) -> Judgement {
        match goal.judge(&self.followed) {
            followed if followed.standing == Standing::Missed => followed,
            followed => match goal.judge(&self.as_written) {
                as_written if as_written.standing == Standing::Met => followed,
                as_written => as_written,
            },
        }
    }

    /// Whether more replications could not be expected to save a goal.
    fn clearly_misses(&self, goal: Goal) -> bool {
        let Judgement { estimate, standing, .. } = self.judge(goal);
        let Some(estimate) = estimate.filter(|_| standing == Standing::Missed) else {
            return false;
        };
        let is_spent = goal.at_most
            && goal.metric.unit == Unit::Messages
            && estimate.mean * f64::from(self.has()) > goal.limit * f64::from(self.needs);
        let is_past =
            if goal.at_most { estimate.low() > goal.limit } else { estimate.high() < goal.limit };
        is_spent || (self.has() >= FEWEST && is_past)
    }

    /// What rules it out, as far as its replications can tell yet.
    pub fn flaw(&self, goals: &[Goal], minimize: &Metric) -> Option<Flaw> {
        let count = |is_so: fn(Pace) -> bool| {
            self.as_written.outcomes.iter().filter(|outcome| is_so(outcome.pace)).count() as u32
        };
        let (behind, all) = (count(|pace| !pace.keeps_up()), self.needs.max(self.has()));
        // The few messages that wait to retry often rise by chance, so that takes half of the
        // replications, as in `run`. A growing line is a surer sign: one in ten is forgiven.
        let lines_up = count(|pace| !pace.keeps_up() && pace != Pace::RetriesPileUp);
        let misses = |&goal: &Goal| match self.is_complete() {
            true => self.judge(goal).standing != Standing::Met,
            false => self.clearly_misses(goal),
        };
        if self.is_evicted {
            Some(Flaw::Evicted)
        } else if 2 * behind >= all || (behind == self.has() && behind >= FEWEST) {
            Some(Flaw::FallsBehind)
        } else if 10 * lines_up > all {
            Some(if 2 * behind >= self.has() { Flaw::FallsBehind } else { Flaw::SometimesBehind })
        } else if self.never_settles {
            Some(Flaw::NeverSettles)
        } else if self.failed_confirmation {
            Some(Flaw::Unconfirmed)
        } else if goals.iter().any(misses) {
            Some(if lines_up == self.has() { Flaw::FallsBehind } else { Flaw::MissesGoal })
        } else if self.is_complete() && self.estimate(minimize).is_none() {
            Some(Flaw::NoData)
        } else {
            None
        }
    }
}

/// The scenario with the same arrivals and no later ones, and time for them all to be resolved.
pub(super) fn followed_through(check: &Check) -> Option<Scenario> {
    let scenario = check.scenario();
    let end = scenario.duration?;
    // Without a cap, poison would use all the time that it is given.
    let more = match scenario.retry.max_attempts {
        Some(_) => {
            let life = check.poison_end.most;
            let life = if life <= seconds(LONGEST_FOLLOWED) { life.ceil() as Nanos } else { 0 };
            end.saturating_mul(10).saturating_add(life * SECOND).max(DAY)
        }
        None => end,
    };
    let mut longer = scenario.clone();
    longer.duration = Some(end.saturating_add(more).min(LONGEST));
    longer.traffic.until = Some(end);
    longer.failures.outages.retain(|outage| outage.at < end);
    longer.failures.deploys.retain(|deploy| deploy.at < end);
    longer.queue.scales.retain(|scale| scale.at < end);
    longer.dlq.replays.retain(|replay| replay.at < end);
    // Dead letters must not expire merely because the simulation was made longer.
    longer.dlq.retention.take_if(|retention| *retention >= end);
    Some(longer)
}
