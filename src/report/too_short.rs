//! Why a simulation is too short, in words.

use crate::study::{ENOUGH_EVENTS, TooShort};
use crate::units::{show_number, show_seconds, show_share, time_unit};

/// Its name in files and JSON.
pub(super) fn name(reason: TooShort) -> &'static str {
    match reason {
        TooShort::Recovery => "recovery",
        TooShort::Line { .. } => "line",
        TooShort::Outages { .. } => "outages",
        TooShort::Poison { .. } => "poison",
        TooShort::Retries { .. } => "retries",
    }
}

/// The reason and its remedy, to follow a colon.
pub(super) fn cause(reason: TooShort) -> String {
    let few = |expected: f64, what: &str| {
        format!(
            "its replications hold {} {what} on average, where {ENOUGH_EVENTS} are needed, so \
             lengthen `duration` or raise `replications`",
            show_number(expected)
        )
    };
    match reason {
        TooShort::Recovery => {
            "it ends before the queue has recovered, so lengthen `duration`".into()
        }
        TooShort::Line { load, needs } => {
            // Rounded up, so that the duration named is enough.
            let (unit, _) = time_unit(needs);
            format!(
                "at a load of {} the line takes a `duration` of {} to settle",
                show_share(load),
                show_seconds((needs / unit).ceil() * unit)
            )
        }
        TooShort::Outages { expected } => few(expected, "outages"),
        TooShort::Poison { expected } => few(expected, "poison messages"),
        TooShort::Retries { life } => format!(
            "poison is retried for {}, so much of its cost falls after the end of `duration`",
            show_seconds(life)
        ),
    }
}

/// A sentence for each reason that nothing else in a report would betray.
pub(super) fn warnings(reasons: &[TooShort]) -> impl Iterator<Item = String> {
    reasons.iter().filter_map(|&reason| {
        let figures = match reason {
            TooShort::Line { .. } => "Latency and backlog",
            TooShort::Outages { .. } => "The counts, waste and latency that outages cause",
            _ => return None,
        };
        Some(format!("{figures} may read too low, as the run is too short: {}.", cause(reason)))
    })
}
