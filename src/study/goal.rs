//! A limit on a figure, and how `[goals]` is read.

use crate::measure::metrics::{CHECK_FIGURES, DEAD_LETTERED_GOOD, GOOD_GIVEN_UP_SHARE, LOST_GOOD};
use crate::measure::{METRICS, Metric, Unit};
use crate::scenario::{self, Exhausted, Scenario, ScenarioError, Side};
use crate::text::nearest;
use crate::units::{parse_duration, parse_rate, parse_share, seconds};

/// What a goal of 0 stands for, where chance can always give up some message.
pub const ONE_IN_A_MILLION: f64 = 1e-6;

/// A limit on a metric, or on a figure of `check`.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The metric.
    pub metric: &'static Metric,
    /// Whether the limit is a ceiling; else it is a floor.
    pub at_most: bool,
    /// In the metric's own unit.
    pub limit: f64,
    /// The metric and the limit as written, if they stand for this limit on `good_given_up_share`.
    pub written: Option<(&'static Metric, f64)>,
}

impl Goal {
    /// A ceiling.
    pub fn at_most(metric: &'static Metric, limit: f64) -> Self {
        Self { metric, at_most: true, limit, written: None }
    }

    /// A floor.
    pub fn at_least(metric: &'static Metric, limit: f64) -> Self {
        Self { at_most: false, ..Self::at_most(metric, limit) }
    }

    fn read(goal: &scenario::Goal, scenario: &Scenario) -> Result<Self, String> {
        let metric = named(&goal.metric, METRICS.iter().chain(CHECK_FIGURES))?;
        let (text, at_most) = (goal.limit.trim(), goal.side == Side::AtMost);
        let invalid = |cause| format!("invalid goal for `{}`: {cause}", metric.name);
        let counts_good = [DEAD_LETTERED_GOOD, LOST_GOOD].contains(&metric);
        let is_share = counts_good && at_most && (text.ends_with('%') || text.ends_with("ppm"));
        let limit =
            parse_limit(text, if is_share { Unit::Share } else { metric.unit }).map_err(invalid)?;
        let given_up = match scenario.retry.exhausted {
            Exhausted::DeadLetter => DEAD_LETTERED_GOOD,
            Exhausted::Drop => LOST_GOOD,
        };
        // With messages and nothing random, a simulation is the whole truth, and 0 means 0.
        let by_chance = scenario.is_random() || !scenario.traffic.any_lacks(|_| true);
        let means_rare = at_most
            && limit == 0.0
            && by_chance
            && [given_up, GOOD_GIVEN_UP_SHARE].contains(&metric);
        let share = if means_rare { ONE_IN_A_MILLION } else { limit };
        Ok(match means_rare || is_share {
            true => {
                Self { written: Some((metric, limit)), ..Self::at_most(GOOD_GIVEN_UP_SHARE, share) }
            }
            false => Self { metric, at_most, limit, written: None },
        })
    }
}

/// The metric that a user named, or a message with a suggestion.
pub fn metric_named(name: &str) -> Result<&'static Metric, String> {
    named(name, METRICS.iter())
}

fn named(
    name: &str,
    known: impl Iterator<Item = &'static Metric> + Clone,
) -> Result<&'static Metric, String> {
    known.clone().find(|metric| metric.name == name).ok_or_else(|| {
        match nearest(name, known.map(|metric| metric.name)) {
            Some(meant) => format!("unknown metric `{name}`; did you mean `{meant}`?"),
            None => format!("unknown metric `{name}`; summary.csv lists them all"),
        }
    })
}

/// The scenario's goals, checked against the metrics and the figures of `check`.
pub fn of(scenario: &Scenario) -> Result<Vec<Goal>, ScenarioError> {
    let read =
        |goal| Goal::read(goal, scenario).map_err(|cause| ScenarioError::at(&goal.origin, cause));
    scenario.goals.iter().map(read).collect()
}

/// The share of good messages that may be given up: the scenario's goal, or one in a million.
pub(super) fn allowed_share(scenario: &Scenario) -> f64 {
    let goals = scenario.goals.iter().filter_map(|goal| Goal::read(goal, scenario).ok());
    let limits = goals.filter(|goal| goal.metric == GOOD_GIVEN_UP_SHARE && goal.at_most);
    limits.map(|goal| goal.limit).reduce(f64::min).unwrap_or(ONE_IN_A_MILLION)
}

fn parse_limit(text: &str, unit: Unit) -> Result<f64, String> {
    match text.parse::<f64>() {
        Ok(share) if unit == Unit::Share && share > 1.0 => parse_share(text),
        Ok(share) if unit == Unit::Share && share < 0.0 => Err("a share cannot be negative".into()),
        Ok(number) if number.is_finite() => Ok(number),
        _ if unit.is_time() => parse_duration(text).map(seconds),
        _ if unit == Unit::Share => parse_share(text),
        _ if unit == Unit::PerHour => parse_rate(text).map(|rate| rate.per_second() * 3_600.0),
        _ => Err(format!("it must be a plain number ({})", unit.name())),
    }
}
