//! A remedy with the edits that might achieve it, and the usual ways to come by those.

use super::fix::{Remedy, Remedy::*};
use super::values::{Edits, Value, Value::*, caps, round_times};
use crate::scenario::{Scenario, Word};
use crate::study::check::Check;
use crate::study::check::hazards::Work;
use crate::units::Nanos;

pub(super) const CAP: &str = "retry.max_attempts";
/// The cap to start from where there is none.
pub(super) const USUAL_CAP: u32 = 5;
/// The share of good messages, or of their runs, that a raised limit may still end.
pub(super) const NEGLIGIBLE: f64 = 1e-6;

/// A remedy, and the edits that might achieve it, the preferred first.
pub(super) struct Proposal(pub Remedy, pub Vec<Edits>);

pub(super) fn each(
    remedy: Remedy,
    key: &'static str,
    values: impl IntoIterator<Item = Value>,
) -> Proposal {
    Proposal(remedy, values.into_iter().map(|value| vec![(key, value)]).collect())
}

pub(super) fn word(value: impl Word) -> Value {
    Toml(format!("\"{}\"", value.word()))
}

/// Round times from `least` up.
pub(super) fn at_least(remedy: Remedy, key: &'static str, least: Nanos) -> Proposal {
    each(remedy, key, round_times().filter(|&time| time >= least).map(Time))
}

/// The usual cap, then higher ones, then lower ones.
pub(super) fn new_cap(remedy: Remedy, key: &'static str) -> Proposal {
    let higher = caps().filter(|&cap| cap >= USUAL_CAP);
    each(remedy, key, higher.chain(caps().rev().filter(|&cap| cap < USUAL_CAP)).map(Count))
}

pub(super) fn lower_cap(scenario: &Scenario) -> Proposal {
    match scenario.retry.max_attempts {
        Some(now) => each(GiveUpSooner, CAP, caps().rev().filter(|&cap| cap < now).map(Count)),
        None => new_cap(Cap, CAP),
    }
}

/// Twice the time that some work takes, and enough for all but the rarest runs.
pub(super) fn time_to_allow(check: &Check, work: &Work) -> Nanos {
    let services = || check.kinds.iter().filter_map(|kind| kind.service.as_ref());
    let covers = |&time: &Nanos| services().all(|it| it.share_over(time as f64) <= NEGLIGIBLE);
    let usual = match *work {
        Work::Runs { .. } => services().map(|service| service.mean() as Nanos).max().unwrap_or(0),
        Work::Listed { longest, .. } => longest,
        Work::Batch { time, .. } | Work::FailingAttempt(time) => time,
    };
    round_times().find(covers).unwrap_or(0).max(usual.saturating_mul(2))
}
