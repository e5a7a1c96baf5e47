//! A candidate's values and standing, in few words.

use crate::study::tune::{Candidate, Choice, Flaw, Tuning};
use crate::study::vary::{plain, typed};

/// A value in few words: a doubling backoff is named by its first wait.
pub(super) fn short_value(value: &str) -> String {
    let table = typed(value);
    let doubles = table.get("kind").and_then(toml::Value::as_str) == Some("exponential")
        && table.get("factor").is_none_or(|factor| factor.as_integer() == Some(2));
    match table.get("base").and_then(toml::Value::as_str).filter(|_| doubles) {
        Some(base) => {
            let more = ["max", "jitter"].into_iter().filter_map(|name| {
                Some(format!(" {name} {}", plain(&table.get(name)?.to_string())))
            });
            format!("{base} doubling{}", more.collect::<String>())
        }
        None => plain(value),
    }
}

/// `retry.max_attempts = 7, retry.backoff = 1s doubling`.
pub(super) fn short_name(choice: &Choice) -> String {
    let settings = choice.settings.iter();
    let settings: Vec<_> =
        settings.map(|(key, value)| format!("{key} = {}", short_value(value))).collect();
    if settings.is_empty() { "the scenario as it is".into() } else { settings.join(", ") }
}

pub(super) fn standing(tuning: &Tuning, candidate: &Candidate) -> &'static str {
    let is_chosen = tuning.recommended() == Some(candidate.variant);
    let costs = candidate.cost.zip(tuning.choice.candidate.cost);
    let costs_more = costs.is_some_and(|(own, best)| own.mean - best.mean > 1e-9 * best.mean.abs());
    match candidate.flaw {
        None if is_chosen && tuning.choice.is_untested => "cheapest",
        None if is_chosen => "recommended",
        None if costs_more => "costs more",
        None => "no better",
        Some(Flaw::Unconfirmed) => "failed on fresh seeds",
        Some(Flaw::MissesGoal) => "misses a goal",
        Some(Flaw::NoData) => "no data",
        Some(Flaw::NeverSettles) => "leaves messages unresolved",
        Some(Flaw::SometimesBehind) => "does not always keep up",
        Some(Flaw::FallsBehind) => "does not keep up",
        Some(Flaw::Evicted) => "sleeps past the poll interval",
    }
}
