//! The pace in the long run, where the closed-form load says more than a short simulation can.

use super::check::Check;
use super::check::load::Resource;
use crate::engine::Use;
use crate::measure::{Outcome, Pace};
use crate::scenario::Scenario;
use crate::units::seconds;

/// The load is a mean for quiet times, so within this much of 100% it settles nothing.
const MARGIN: f64 = 0.05;
/// A backlog needs about this many lives of a failing message to reach its level.
const LIVES_TO_SETTLE: f64 = 4.0;

/// The heaviest load on anything that makes messages wait. A dependency fails them instead.
pub(crate) fn load(check: &Check) -> Option<f64> {
    let mut demands = check.load.as_ref()?.demands.iter();
    demands.find(|demand| demand.resource != Resource::Dependency).map(|demand| demand.load)
}

/// Seconds for which a message that keeps failing is retried.
pub(crate) fn life(check: &Check) -> f64 {
    check.poison.end.typical.max(check.failing.end.typical)
}

/// Corrects the paces that are only an effect of `duration`: a backlog that is still on its way to
/// a steady level, and an overload that has not had time to show.
pub(super) fn revise(check: &Check, outcomes: &mut [Outcome]) {
    let Scenario { traffic, queue, failures, retry, .. } = check.scenario();
    if traffic.is_finite() || traffic.until.is_some() || !queue.scales.is_empty() {
        return;
    }
    let Some(load) = load(check) else { return };
    // Giving up by age sheds attempts as the line grows, which the load does not allow for.
    let is_overloaded = load > 1.0 + MARGIN && retry.max_age.is_none();
    let load_is_whole =
        failures.deploys.is_empty() && failures.dependency.is_none() && traffic.bursts.is_empty();
    for outcome in outcomes {
        let is_short =
            seconds(outcome.elapsed) < LIVES_TO_SETTLE * life(check) && life(check).is_finite();
        // Duplicates, discarded runs and crashed neighbours are work that the load leaves out.
        let all = &outcome.all;
        let had_no_more =
            all.duplicate_runs + all.crashes == 0 && all.time[Use::Discarded as usize] == 0;
        outcome.pace = match outcome.pace {
            pace if pace.keeps_up() && is_overloaded => Pace::Overloaded,
            Pace::RetriesPileUp | Pace::FallsBehind
                if load < 1.0 - MARGIN && is_short && load_is_whole && had_no_more =>
            {
                Pace::Settling
            }
            pace => pace,
        };
    }
}
