//! A job that its system would run again for ever still gets a simulation, of a day.

use super::behaviour::waits_for;
use super::expansion::{Expansion, duration};
use crate::scenario::model::{CrashCount, Scenario, Wait};
use crate::units::DAY;

pub(super) const ASSUMPTION: &str = "The simulation stops a day after the last arrival, since a job that is too slow comes back without end. Give a `duration` for another length.";

/// Gives finite traffic an end, where it has none and some message can never be resolved.
pub(super) fn set_duration(expansion: &mut Expansion) {
    let Some(scenario) = expansion.scenario().filter(|it| it.duration.is_none()) else { return };
    let traffic = &scenario.traffic;
    if traffic.is_finite() && scenario.expected_messages() > 0.0 && never_ends(scenario) {
        let last = traffic.script.all().map(|message| message.at).chain(traffic.flow_end()).max();
        expansion.default("duration", duration(last.unwrap_or(0).saturating_add(DAY)));
    }
}

fn never_ends(scenario @ Scenario { queue, retry, .. }: &Scenario) -> bool {
    let Some(limit) = queue.longest_success() else { return false };
    let ages = retry.max_age.is_some() || queue.retention.is_some() || queue.expiry.is_some();
    let is_counted = match queue.deadline {
        Some(_) => retry.crash.count == CrashCount::Attempt || retry.crash.max.is_some(),
        None => queue.timeout.is_some() || retry.lease_uses_attempt,
    };
    let is_slow = scenario.mean_run().is_some_and(|mean| mean > limit as f64)
        || scenario.traffic.script.all().any(|message| message.service > Some(limit));
    let oversleeps =
        retry.wait == Wait::Worker && scenario.has_poison() && waits_for(scenario, limit);
    !ages && (!is_counted || retry.max_attempts.is_none()) && (is_slow || oversleeps)
}
