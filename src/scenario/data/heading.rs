//! What a column's heading says: its name, whatever the spelling, and its unit.

use crate::units::{MILLISECOND, Nanos, parse_duration};

/// The plain spelling of a heading: `Service (ms)` and `serviceMs` both give `service_ms`.
pub fn plain(heading: &str) -> String {
    let (mut spaced, mut after_lowercase) = (String::new(), false);
    for c in heading.replace('/', " per ").chars() {
        if after_lowercase && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        after_lowercase = c.is_lowercase();
    }
    spaced.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_")
}

/// A unit without the brackets around it.
pub fn bare(unit: &str) -> &str {
    unit.trim_matches(['(', ')', '[', ']', ' '])
}

/// The length of a unit of time such as `ms` or `minute`.
pub fn time_unit(word: &str) -> Option<Nanos> {
    match word {
        "nanos" | "nano" | "nsec" => Some(1),
        "micros" | "usec" => Some(1_000),
        _ if word.chars().all(char::is_alphabetic) => parse_duration(&format!("1 {word}")).ok(),
        _ => None,
    }
}

/// Splits a heading into its name and its unit of time: `Service (ms)` is `service` in ms.
pub fn name_and_unit(heading: &str) -> (String, Option<Nanos>) {
    let plain = plain(heading);
    let mut words: Vec<&str> = plain.split('_').filter(|w| !["in", "utc"].contains(w)).collect();
    // Before the last word, `min` or `day` is more likely part of the name than a unit.
    let unit = words.iter().enumerate().rev().find_map(|(index, word)| {
        let unit = time_unit(word)?;
        (index + 1 == words.len() || unit <= MILLISECOND || word.len() > 3).then_some((index, unit))
    });
    if let Some((index, _)) = unit {
        words.remove(index);
    }
    (words.join("_"), unit.map(|(_, unit)| unit))
}

/// The period of a rate's unit or heading: a second for `req/s`, a minute for `Jobs per minute`.
pub fn period(text: &str) -> Option<Nanos> {
    let plain = plain(text);
    let unit = match plain.rsplit('_').collect::<Vec<_>>()[..] {
        [unit, "per", ..] => unit,
        ["rps" | "reqps" | "qps" | "tps" | "cps" | "mps" | "eps", ..] => "s",
        ["rpm" | "reqpm" | "qpm" | "tpm" | "cpm" | "opm", ..] => "min",
        _ => return None,
    };
    time_unit(unit)
}

/// Whether a heading is one of the usual ones for a column of times.
pub fn names_time(heading: &str) -> bool {
    let names = [
        "at",
        "offset",
        "time",
        "timestamp",
        "time_stamp",
        "ts",
        "date",
        "datetime",
        "date_time",
        "epoch",
        "unix_time",
        "arrival",
        "arrival_time",
    ];
    names.contains(&name_and_unit(heading).0.as_str())
}

/// Whether a heading is that of the run lengths.
pub fn names_service(heading: &str) -> bool {
    ["service", "service_time"].contains(&name_and_unit(heading).0.as_str())
}
