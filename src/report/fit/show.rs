//! A log's estimates in words.

use crate::study::fit::{Figure, Fit, Formula, Outage, Total};
use crate::units::{show_count, show_number, show_seconds, show_share};

/// `1.2% (0.9% to 1.6%)`. An interval that would show as the value itself is left out.
pub fn figure(figure: Figure, show: fn(f64) -> String) -> String {
    // A hair under a second is 1 s, not 1,000 ms.
    let show = |value: f64| show(if (0.999_5..1.0).contains(&value) { 1.0 } else { value });
    match [figure.value, figure.low, figure.high].map(show) {
        [value, low, high] if low == high => value,
        [value, low, high] => format!("{value} ({low} to {high})"),
    }
}

pub fn count(count: u64, noun: &str) -> String {
    show_count(count as f64, noun)
}

/// A time from the start of the log, as a clock would show it: `0:20:00.5`.
pub fn offset(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    let fraction =
        if tenths.is_multiple_of(10) { String::new() } else { format!(".{}", tenths % 10) };
    format!("{}:{:02}:{:02}{fraction}", tenths / 36_000, tenths / 600 % 60, tenths / 10 % 60)
}

pub fn job_name(fit: &Fit, job: usize) -> &str {
    Some(&*fit.jobs[job].name).filter(|name| !name.is_empty()).unwrap_or("(untyped)")
}

/// What an outage failed: `all runs`, `40% (38% to 42%) of runs of mail`.
pub fn victims(fit: &Fit, outage: &Outage) -> String {
    let noun = if outage.is_deploy { "messages" } else { "runs" };
    let job =
        outage.job.map(|job| format!(" of {}", job_name(fit, job.into()))).unwrap_or_default();
    match outage.fail_rate.value < 1.0 {
        true => format!("{} of {noun}{job}", figure(outage.fail_rate, show_share)),
        false => format!("all {noun}{job}"),
    }
}

pub fn outage_length(outage: &Outage) -> String {
    match outage.is_cut {
        [false, false] => figure(outage.lasts, show_seconds),
        _ => format!("at least {}", show_seconds(outage.lasts.low)),
    }
}

/// The cap or the age limit, or why there is neither.
pub fn cap(fit: &Fit) -> String {
    let endings = &fit.endings;
    match (endings.max_attempts, endings.max_age) {
        (Some(cap), _) => show_count(cap, "attempt"),
        (_, Some(age)) => format!("none; a failure is final from an age of {}", show_seconds(age)),
        _ => format!("not shown; at least {}", show_count(endings.most_attempts, "attempt")),
    }
}

/// The rule behind the waits: `doubling`, `the same each time`.
pub fn growth(formula: &Formula) -> String {
    let (words, max) = match *formula {
        Formula::Exponential { factor: 1.0, .. } => ("the same each time".into(), None),
        Formula::Exponential { factor: 2.0, max, .. } => ("doubling".into(), max),
        Formula::Exponential { factor, max, .. } => (format!("times {}", show_number(factor)), max),
        Formula::Linear { max, .. } => ("growing evenly".into(), max),
    };
    words + &max.map(|max| format!(" up to {}", show_seconds(max))).unwrap_or_default()
}

/// A total's name in words, and in files.
pub fn total_names(total: Total) -> (&'static str, &'static str) {
    match total {
        Total::Messages => ("messages", "messages"),
        Total::Runs => ("runs", "runs"),
        Total::DeadLetters => ("dead letters", "dead_letters"),
        Total::Waste => ("wasted run time", "wasted_run_seconds"),
        Total::LatencyMean => ("mean latency", "latency_mean_seconds"),
        Total::LatencyP99 => ("p99 latency", "latency_p99_seconds"),
        Total::LateSuccesses => ("successes after 2+ failures", "late_successes"),
    }
}

pub fn total_units(total: Total) -> fn(f64) -> String {
    if total.is_time() { show_seconds } else { show_number }
}
