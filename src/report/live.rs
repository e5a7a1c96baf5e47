//! Reports as the playground shows them, in JSON. Only `html` is markup, and its text is escaped.

use serde_json::{Value, json};

use super::chart::{Chart, ChartError};
use super::figures::{NO_DATA, show_estimate};
use super::{Report, Section, describe, html, of_run, playback};
use crate::measure::Playback;
use crate::measure::metrics::*;
use crate::study::{Estimate, Run};
use crate::units::{show_number, show_share};

/// Any report, with its charts laid out `chart_width` pixels wide.
pub fn report(report: &Report, chart_width: u16) -> Result<Value, ChartError> {
    let chart = |chart: &Chart| {
        let svg = chart.svg_at_width(chart_width)?;
        Ok(json!({ "name": chart.name, "title": chart.title, "svg": svg }))
    };
    Ok(json!({
        "title": report.title,
        "verdict": report.verdict,
        "passed": report.passed,
        "sections": report.filled_sections().map(section).collect::<Vec<_>>(),
        "charts": report.charts.iter().map(chart).collect::<Result<Vec<_>, _>>()?,
        "sheets": report.sheets.iter().map(|sheet| &sheet.name).collect::<Vec<_>>(),
    }))
}

/// One section of a report.
pub fn section(section: &Section) -> Value {
    json!({ "heading": section.heading, "html": html::section(section).into_string() })
}

/// The report of a run, with its headline figures and its playback.
pub fn run(run: &Run, playback: &Playback, chart_width: u16) -> Result<Value, ChartError> {
    let (scenario, mut result) = (&run.scenario, report(&of_run(run), chart_width)?);
    result["queue"] = describe::queue(scenario).into();
    result["policy"] = describe::policy(scenario).into();
    let workload = describe::facts(scenario).into_iter().filter_map(|(label, fact)| {
        ["Traffic", "Failures"].contains(&label.as_str()).then_some(fact)
    });
    result["workload"] = workload.collect::<Vec<_>>().join(", ").into();
    result["ordering"] = scenario.settings().ordering.into();
    result["replications"] = scenario.replications.into();
    result["figures"] = figures(run);
    match playback::json(run, playback) {
        Ok(playback) => result["playback"] = playback,
        Err(reason) => result["no_playback"] = reason.into(),
    }
    Ok(result)
}

fn figures(run: &Run) -> Value {
    let mean = |metric| run.summary.mean(metric).unwrap_or(0.0);
    let good = show_number(mean(DEAD_LETTERED_GOOD));
    let dead_letters = match mean(LOST) {
        0.0 => format!("{good} good"),
        lost => format!("{good} good, {} lost", show_number(lost)),
    };
    // A caption's `{}` is left for the page, which may have two details to put there.
    let figures = [
        (
            WASTED_WORKER_SECONDS,
            "Wasted time",
            "worker-seconds; {} of the fleet",
            show_share(mean(WASTED_SHARE)),
        ),
        (HOL_BLOCKED_SECONDS, "Head-of-line blocking", "message-seconds", String::new()),
        (DLQ_GROWTH_PER_HOUR, "DLQ growth", "an hour; ends with {}", show_number(mean(DLQ_DEPTH))),
        (DELAY_ADDED_SECONDS, "Delay added", "message-seconds", String::new()),
        (LATENCY_MEAN_SECONDS, "Mean latency", "of good messages", String::new()),
        (LATENCY_P99_SECONDS, "p99 latency", "of good messages", String::new()),
        (DEAD_LETTERED, "Dead letters", "{}", dead_letters),
    ];
    let figure = |(metric, label, caption, detail): (&Metric, &str, &str, String)| {
        let estimate = run.summary.estimate(metric).map(|estimate| match estimate.mean {
            ..0.0 if metric.is_delay() => Estimate::exact(0.0),
            _ => estimate,
        });
        // Sums stay in seconds, as in the terminal; their caption names the unit.
        let unit = if metric.unit == Unit::Seconds { Unit::Seconds } else { Unit::Count };
        let is_bound = metric.is_latency() && run.summary.latency_is_lower_bound();
        let shown = estimate.map_or(NO_DATA.into(), |estimate| {
            format!("{}{}", if is_bound { "≥ " } else { "" }, show_estimate(estimate, unit))
        });
        json!({
            "metric": metric.name,
            "label": label,
            "meaning": metric.meaning.replace('`', ""),
            "mean": estimate.map(|estimate| estimate.mean),
            "shown": shown,
            "caption": caption,
            "detail": detail,
        })
    };
    figures.into_iter().map(figure).collect()
}
