//! The warning that `duration` ends a simulation before its traffic file does.

use crate::scenario::Scenario;
use crate::units::{show_count, show_duration, show_number};

/// What a verdict must lead with, if some of a traffic file's messages never arrive.
pub(super) fn warning(scenario: &Scenario) -> Option<String> {
    let (duration, traffic) = (scenario.duration?, &scenario.traffic);
    let (before, all) = traffic.in_file_before(duration);
    let end = traffic.flow_end().filter(|_| all - before >= 0.5)?;
    Some(format!(
        "Only {} of the traffic file's {} arrive: `duration` is {}, but the file spans {}. Nothing \
         here holds for the rest. Remove `duration` to take the whole file.",
        show_number(before.round().min(all - 1.0)),
        show_count(all, "message"),
        show_duration(duration),
        show_duration(end)
    ))
}

/// A verdict, led by the first warning that any of its scenarios calls for.
pub(super) fn leading<'a>(
    scenarios: impl IntoIterator<Item = &'a Scenario>,
    verdict: Vec<String>,
) -> Vec<String> {
    scenarios.into_iter().find_map(warning).into_iter().chain(verdict).collect()
}
