//! `[goals]`: limits on metrics, and whether a result meets them.

use super::estimate::Estimate;
pub use super::standing::Standing;
use super::summary::Summary;
use crate::measure::{METRICS, Metric, Unit};
use crate::scenario::{Scenario, ScenarioError, Side};
use crate::text::nearest;
use crate::units::{parse_duration, parse_rate, parse_share, seconds};

/// A limit on a metric.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The metric.
    pub metric: &'static Metric,
    /// Whether the limit is a ceiling; else it is a floor.
    pub at_most: bool,
    /// In the metric's own unit.
    pub limit: f64,
}

/// A goal, with the result that it was held against.
#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    /// The goal.
    pub goal: Goal,
    /// The metric's value.
    pub estimate: Option<Estimate>,
    /// The finding. Only [`Standing::Met`] passes.
    pub standing: Standing,
}

impl Goal {
    /// Holds a result against the goal.
    pub fn judge(self, summary: &Summary) -> Judgement {
        let estimate = summary.estimate(self.metric);
        let standing = summary.standing(self.metric, self.at_most, self.limit);
        Judgement { goal: self, estimate, standing }
    }
}

/// The metric that a user named, or a message with a suggestion.
pub fn metric_named(name: &str) -> Result<&'static Metric, String> {
    Metric::find(name).ok_or_else(|| {
        match nearest(name, METRICS.iter().map(|metric| metric.name)) {
            Some(meant) => format!("unknown metric `{name}`; did you mean `{meant}`?"),
            None => format!("unknown metric `{name}`; summary.csv lists them all"),
        }
    })
}

/// The scenario's goals, checked against the metrics.
pub fn of(scenario: &Scenario) -> Result<Vec<Goal>, ScenarioError> {
    let checked = scenario.goals.iter().map(|goal| {
        let metric =
            metric_named(&goal.metric).map_err(|cause| ScenarioError::at(&goal.origin, cause))?;
        let limit = parse_limit(&goal.limit, metric.unit).map_err(|cause| {
            ScenarioError::at(&goal.origin, format!("invalid goal for `{}`: {cause}", metric.name))
        })?;
        Ok(Goal { metric, at_most: goal.side == Side::AtMost, limit })
    });
    checked.collect()
}

fn parse_limit(text: &str, unit: Unit) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(share) if unit == Unit::Share && share > 1.0 => parse_share(text),
        Ok(number) if number.is_finite() => Ok(number),
        _ if unit.is_time() => parse_duration(text).map(seconds),
        _ if unit == Unit::Share => parse_share(text),
        _ if unit == Unit::PerHour => parse_rate(text).map(|rate| rate.per_second() * 3_600.0),
        _ => Err(format!("it must be a plain number ({})", unit.name())),
    }
}
