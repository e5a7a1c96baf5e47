//! The terms that several finders speak in.

use crate::measure::Pace;
use crate::measure::metrics::*;
use crate::report::names;
use crate::report::run::means::{mean, mean_of_job};
use crate::study::Run;
use crate::study::check::hazards::Hazard;
use crate::units::{show_count, show_number};

/// `1 message is`, `5 messages are`.
pub(super) fn subject(count: f64, noun: &str, [one, many]: [&str; 2]) -> String {
    format!("{} {}", show_count(count, noun), if show_number(count) == "1" { one } else { many })
}

/// The hazards that the scenario has not accepted, and that the run has not disproved.
pub(in crate::report) fn open_hazards(run: &Run) -> impl Iterator<Item = &Hazard> {
    // Where closed forms are sure of an overload, they have already overruled these paces.
    let was_handled = run.summary.outcomes.iter().all(|outcome| outcome.pace <= Pace::KeepsUp);
    let is_moot = move |hazard: &Hazard| was_handled && matches!(hazard, Hazard::Overload { .. });
    (run.check.hazards.iter())
        .filter(move |hazard| !is_moot(hazard) && run.check.accepted(hazard).is_none())
}

/// The messages that were not poison.
pub(super) fn good_arrivals(run: &Run) -> f64 {
    mean(run, ARRIVED) + mean(run, BACKLOG_AT_WARMUP) - mean(run, POISON_ARRIVED)
}

/// Whether most of the blocking is behind dead letters.
pub(in crate::report::run) fn is_held(run: &Run) -> bool {
    mean(run, HOL_HELD_SECONDS) > mean(run, HOL_BLOCKED_SECONDS) / 2.0
}

/// The job type that all of a count belongs to, if there are several and it does.
pub(super) fn hardest_hit<'r>(run: &'r Run, metric: &Metric) -> Option<&'r str> {
    let has_all =
        |&(job, _): &(usize, &str)| mean_of_job(run, metric, job) >= 0.99 * mean(run, metric);
    names::jobs(&run.scenario).into_iter().find(has_all).map(|(_, name)| name)
}
