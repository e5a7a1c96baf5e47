//! What a column of figures measures, as far as its heading and its shape tell.

use super::heading;
use crate::units::{Nanos, SECOND, parse_duration};

/// What a heading says that its figures are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Unstated,
    /// Messages in a bucket or, if the word is used loosely, so far.
    Count,
    /// Messages in a window that ends at each row: one of this length, or else the bucket.
    Increase(Option<Nanos>),
    /// Messages in a window of a length that the file does not give.
    IncreaseOverUnknown,
    /// Messages in this much time.
    Rate(Nanos),
    /// It has a counter's name, which the counter's increase often keeps.
    Counter,
}

pub fn of_heading(text: &str) -> Meaning {
    if let Some(period) = heading::period(text) {
        return Meaning::Rate(period);
    }
    let (lower, name) =
        (text.to_lowercase(), heading::plain(text.split('{').next().unwrap_or(text)));
    let has = |parts: &[&str]| parts.iter().any(|part| lower.contains(part));
    let window = lower.split_once('[').and_then(|(_, rest)| rest.split([']', ':']).next());
    let factor = factor(&lower);
    let scaled = |period: Nanos| Meaning::Rate(((period as f64 * factor) as Nanos).max(1));
    let words: Vec<&str> = name.split('_').collect();
    match window {
        Some(_) if has(&["rate("]) => scaled(SECOND),
        Some(window) if has(&["increase(", "delta(", "count_over_time("]) => {
            match parse_duration(window).ok().filter(|&window| window > 0) {
                Some(window) if factor != 1.0 => scaled(window),
                Some(window) => Meaning::Increase(Some(window)),
                None if has(&["/"]) => Meaning::Unstated,
                None if has(&["rate_interval", "range"]) => Meaning::IncreaseOverUnknown,
                None => Meaning::Increase(None),
            }
        }
        // Datadog's, CloudWatch's and Cloud Monitoring's words.
        _ if has(&["as_rate(", "per_second(", "align_rate"]) || lower.starts_with("rate(") => {
            scaled(SECOND)
        }
        _ if has(&["as_count(", "align_delta"]) => Meaning::Increase(None),
        _ => match words[..] {
            [.., "rate" | "throughput"] => Meaning::Rate(SECOND),
            [_, .., "total"] | [.., "counter"] | ["cumulative", ..] => Meaning::Counter,
            ["number", "of", ..] | [.., "increase"] => Meaning::Increase(None),
            [.., "count" | "counts" | "sum"] => Meaning::Count,
            _ => Meaning::Unstated,
        },
    }
}

/// What a query is multiplied by: 60 for `rate(x[5m]) * 60`.
fn factor(query: &str) -> f64 {
    let number = |text: &str| {
        text.trim_matches([' ', '(', ')']).parse::<f64>().ok().filter(|n| n.is_normal() && *n > 0.0)
    };
    (query.rsplit_once('*').and_then(|(_, last)| number(last)))
        .or_else(|| number(query.split_once('*')?.0))
        .or_else(|| Some(1.0 / number(query.rsplit_once('/')?.1)?))
        .unwrap_or(1.0)
}

/// How often figures rise, if they fall only as a counter does when its process starts again: by
/// half or more, and seldom.
pub fn rises_of_a_counter(figures: &[f64]) -> Option<usize> {
    let pairs = || figures.windows(2).map(|pair| (pair[0], pair[1]));
    let rises = pairs().filter(|(before, after)| after > before).count();
    let falls = || pairs().filter(|(before, after)| after < before);
    let restarts = falls().all(|(before, after)| after <= before / 2.0);
    Some(rises).filter(|_| restarts && falls().count() * 5 <= rises)
}

/// Whether figures are counts that were divided by `step`: each has a fraction too exact for chance.
pub fn are_per_second(figures: &[f64], step_seconds: f64) -> bool {
    // Grafana rounds to as few as four decimals.
    let is_whole = |figure: f64, slack: f64| (figure - figure.round()).abs() <= slack;
    let slack = step_seconds * 0.000_051;
    let telling = figures.iter().filter(|&&figure| !is_whole(figure * 1e3, 1e-6)).count();
    telling >= 3
        && step_seconds > 1.0
        && slack < 0.05
        && figures.iter().all(|figure| is_whole(figure * step_seconds, slack))
}
