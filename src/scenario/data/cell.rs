//! What one cell holds, seen by itself: nothing, or a number and its unit.

use super::heading;
use crate::units::{Nanos, parse_duration};

/// What groups digits whichever the decimal mark is.
pub const GROUPING: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_'];

/// Whether a cell says that there is no value.
pub fn is_null(cell: &str) -> bool {
    ["", "-", "–", "—", "null", "nan", "na", "n/a", "#n/a", "none", "undefined", "no data", "\\n"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

/// Splits a cell into its number, exponent included, and the unit after it.
pub fn split(cell: &str) -> (&str, &str) {
    // A spreadsheet marks a number kept as text with an apostrophe.
    let cell = cell.trim_start_matches(['\'', '+']);
    let in_number = |&(at, c): &(usize, char)| match c {
        'e' | 'E' => cell[at + 1..].starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c)),
        _ => c.is_ascii_digit() || ".,+-".contains(c) || GROUPING.contains(&c),
    };
    let end = cell.char_indices().find(|c| !in_number(c)).map_or(cell.len(), |(at, _)| at);
    (cell[..end].trim_end(), &cell[end..])
}

/// Whether a cell is a number, perhaps with a unit, as opposed to a heading or a name.
pub fn looks_numeric(cell: &str) -> bool {
    let (number, unit) = split(cell);
    number.contains(|c: char| c.is_ascii_digit())
        && (unit.is_empty()
            || parse_duration(&format!("1{unit}")).is_ok()
            || count_unit(unit).is_some())
}

/// Reads what Grafana writes after a figure (`K`, `req/s`, `K ops/m`): a factor and a measure.
pub fn count_unit(unit: &str) -> Option<(f64, Measure)> {
    if unit.is_empty() {
        return Some((1.0, Measure::Unstated));
    }
    let factors = [("", 1.0), ("K", 1e3), ("k", 1e3), ("Mil", 1e6), ("M", 1e6), ("Bil", 1e9)];
    let nouns = ["req", "request", "msg", "message", "job", "event", "op", "c", "count", "1", ""];
    let is_noun =
        |word: &str| nouns.contains(&word.strip_suffix('s').unwrap_or(word)) && word != "s";
    factors.into_iter().find_map(|(prefix, factor)| {
        let rest = unit.strip_prefix(prefix)?.trim_start().to_lowercase();
        let noun = rest.split(['/', ' ']).next().unwrap_or_default();
        let measure = match heading::period(&rest) {
            _ if rest.is_empty() => Measure::Unstated,
            Some(period) if is_noun(noun) || noun == rest || noun == "per" => Measure::Per(period),
            None if is_noun(&rest) && rest != "1" => Measure::Count,
            _ => return None,
        };
        Some((factor, measure))
    })
}

/// What a cell's unit says that its figure is.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Unstated,
    Count,
    Per(Nanos),
}
