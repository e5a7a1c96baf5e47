//! A policy that was considered, and what is known of it.

use crate::measure::Metric;
use crate::measure::metrics::*;
use crate::study::Digest;
use crate::study::check::risk::{ONE_IN_A_MILLION, Risk};
use crate::study::goals::{Goal, Judgement, Standing};

/// Keys and their values, as [`Draft::set`](crate::Draft::set) takes them.
pub type Settings = Vec<(String, String)>;

/// Figures that are closer than this share cannot be told apart.
pub(super) const NEGLIGIBLE: f64 = 0.01;

/// Why a candidate cannot be recommended, from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Flaw {
    /// It met the goals in its sample, but not in its full simulation.
    Unconfirmed,
    /// It misses a goal.
    MissesGoal,
    /// The metric to minimize has no value.
    NoData,
    /// Messages are unresolved long after arrivals have stopped.
    NeverSettles,
    /// Its queue keeps up in most replications, but not in enough.
    SometimesBehind,
    /// Its queue does not keep up.
    FallsBehind,
    /// A worker would sleep past the broker's poll interval.
    Evicted,
    /// Its system does not take it, or it cannot be simulated.
    Refused,
}

/// A policy, and how it does in the worst of the cases.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// What it sets in the scenario.
    pub settings: Settings,
    /// Its attempts; `None` is unlimited.
    pub cap: Option<u32>,
    /// The chance that a good message is given up.
    pub risk: Risk,
    /// Seconds of outage that a good message survives.
    pub outage_survived: Option<f64>,
    /// The codes of its hazards that lose, block or repeat messages, less those that were accepted
    /// and those that the goals judge.
    pub hazards: Vec<&'static str>,
    /// Whether anything makes a good message fail.
    pub good_can_fail: bool,
    /// How it stands against each goal; `None` for one that nothing so far could judge.
    pub judgements: Vec<Option<Judgement>>,
    /// The figures of the few replications that rank it, if it got that far.
    pub sample: Option<Digest>,
    /// The figures of its full simulation, on other seeds, if it got that far.
    pub full: Option<Digest>,
    /// What rules it out. One with no flaw may not have been simulated.
    pub flaw: Option<Flaw>,
    /// The case of its flaw, or else of its risk.
    pub case: usize,
}

impl Candidate {
    /// A metric in its sample.
    pub fn mean(&self, metric: &Metric) -> Option<f64> {
        self.sample.as_ref()?.mean(metric)
    }

    /// Whether it misses a goal that more attempts could meet.
    pub(super) fn wants_more_attempts(&self) -> bool {
        let helps = |goal: Goal| match goal.at_most {
            true => is_on_giving_up(goal) || [LOST, LOST_GOOD].contains(&goal.metric),
            false => goal.metric != KEEPS_UP,
        };
        self.judgements.iter().flatten().any(|it| helps(it.goal) && self.fails(it))
    }

    /// Whether it would do with no retry at all, as far as is known of it.
    pub(super) fn needs_no_retry(&self) -> bool {
        let is_safe_at_once = self.cap == Some(1) && self.risk.share <= ONE_IN_A_MILLION;
        !self.wants_more_attempts() && (!self.good_can_fail || is_safe_at_once)
    }

    /// Whether a judgement rules it out. A sample is too small to show that a goal is met, and so
    /// is nearly any simulation for one in a million: those rule out only by a miss.
    pub fn fails(&self, judgement: &Judgement) -> bool {
        let goal = judgement.goal;
        let is_rare = goal.at_most && (goal.metric == GOOD_GIVEN_UP_SHARE || goal.limit == 0.0);
        match judgement.standing {
            Standing::Met => false,
            Standing::Missed | Standing::NoData => true,
            _ => self.full.is_some() && !is_rare,
        }
    }

    /// Whether it is no worse than `other` in any column of the table, and clearly better in one.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let costs = [WASTED_WORKER_SECONDS, LATENCY_MEAN_SECONDS, LATENCY_P99_SECONDS]
            .map(|metric| (self.mean(metric), other.mean(metric)));
        self.flaw.is_none()
            && self.cap.unwrap_or(u32::MAX) <= other.cap.unwrap_or(u32::MAX)
            && self.risk.share <= other.risk.share
            && self.outage_survived >= other.outage_survived
            && self.hazards.len() <= other.hazards.len()
            && costs.iter().all(|(mine, theirs)| mine.is_some() && mine <= theirs)
            && costs.iter().any(|&(mine, theirs)| mine < theirs.map(|it| it * (1.0 - NEGLIGIBLE)))
    }

    /// How far it is from fitting, for finding the nearest miss.
    pub(super) fn distance(&self) -> (Option<Flaw>, f64) {
        let shortfall = |judgement: &Judgement| {
            let Goal { at_most, limit, .. } = judgement.goal;
            let Some(estimate) = judgement.estimate else { return f64::MAX };
            let past = if at_most { estimate.mean - limit } else { limit - estimate.mean };
            (if limit == 0.0 { past } else { past / limit.abs() }).max(1e-9)
        };
        let missed = self.judgements.iter().flatten().filter(|it| self.fails(it));
        (self.flaw.max(Some(Flaw::MissesGoal)), missed.map(shortfall).sum())
    }
}

/// Whether a goal says how many good messages may be given up.
pub(super) fn is_on_giving_up(goal: Goal) -> bool {
    goal.at_most && [GOOD_GIVEN_UP_SHARE, DEAD_LETTERED_GOOD, DEAD_LETTERED].contains(&goal.metric)
}

/// `base` with `more`, which replaces a key that both have and the keys inside it.
pub(super) fn merged(base: &Settings, more: &[(String, String)]) -> Settings {
    let is_replaced =
        |key: &str| more.iter().any(|(new, _)| format!("{key}.").starts_with(&format!("{new}.")));
    base.iter().filter(|(key, _)| !is_replaced(key)).chain(more).cloned().collect()
}
