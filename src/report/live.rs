//! A run as the playground shows it: headline figures, the report's parts and a playback, as JSON.

use serde_json::{Value, json};

use super::chart::ChartError;
use super::figures::{NO_DATA, show_estimate};
use super::{describe, html, names, of_run};
use crate::engine::Use;
use crate::measure::metrics::*;
use crate::measure::{Journey, Location, Playback, Stretch};
use crate::scenario::DlqLane;
use crate::study::Run;
use crate::units::{seconds, show_number, show_share};

/// More workers than this could not be told apart.
const MOST_WORKERS_PLAYED: u32 = 64;

/// What the playground shows of a run. Only `sections` is markup, and its text is escaped.
pub fn live(run: &Run, playback: &Playback) -> Result<Value, ChartError> {
    let report = of_run(run);
    let charts = report
        .charts
        .iter()
        .map(|chart| Ok(json!({ "name": chart.name, "title": chart.title, "svg": chart.svg()? })));
    let sections: String =
        report.filled_sections().map(|section| html::section(section).into_string()).collect();
    let (playback, no_playback) = match played(run, playback) {
        Ok(playback) => (Some(playback), None),
        Err(reason) => (None, Some(reason)),
    };
    Ok(json!({
        "title": report.title,
        "queue": describe::queue(&run.scenario),
        "policy": describe::policy(&run.scenario),
        "ordering": run.scenario.settings().ordering,
        "replications": run.scenario.replications,
        "verdict": report.verdict,
        "figures": figures(run),
        "charts": charts.collect::<Result<Vec<_>, _>>()?,
        "sections": sections,
        "sheets": report.sheets.iter().map(|sheet| &sheet.name).collect::<Vec<_>>(),
        "playback": playback,
        "no_playback": no_playback,
    }))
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
        (HOL_BLOCKED_SECONDS, "Head-of-line blocking", "message-seconds", String::new()),
        (DELAY_ADDED_SECONDS, "Delay added by failures", "message-seconds", String::new()),
        (
            WASTED_WORKER_SECONDS,
            "Wasted time",
            "worker-seconds; {} of the fleet",
            show_share(mean(WASTED_SHARE)),
        ),
        (LATENCY_MEAN_SECONDS, "Mean latency", "of good messages", String::new()),
        (LATENCY_P99_SECONDS, "p99 latency", "of good messages", String::new()),
        (DEAD_LETTERED, "Dead letters", "{}", dead_letters),
    ];
    let figure = |(metric, label, caption, detail): (&Metric, &str, &str, String)| {
        let estimate = run.summary.estimate(metric);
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

/// The playback, or why there is none.
fn played(run: &Run, playback: &Playback) -> Result<Value, String> {
    let (scenario, workers) = (&run.scenario, run.scenario.queue.most_workers());
    let whole = run.detail.buckets.last().map_or(0, |bucket| bucket.end.now);
    let end = playback.cut_at.unwrap_or(whole);
    if workers > MOST_WORKERS_PLAYED {
        return Err(format!("The playback has room for {MOST_WORKERS_PLAYED} workers at most."));
    } else if playback.journeys.is_empty() {
        return Err("No message arrives, so there is nothing to play.".into());
    } else if end == 0 {
        return Err("Too much happens at time 0 to play it back. Try a smaller backlog, or runs that take some time.".into());
    }
    let stretch = |stretch: &Stretch| {
        let number = playback.number_of(stretch.message)?;
        let (from, to) = (seconds(stretch.from), seconds(stretch.to));
        Some(json!([from, to, stretch.worker, number, name_of(stretch.on)]))
    };
    let scales = scenario.queue.scales.iter().map(|scale| (seconds(scale.at), scale.workers));
    Ok(json!({
        "end": seconds(end),
        "is_cut": playback.cut_at.is_some(),
        "workers": workers,
        "pool": std::iter::once((0.0, scenario.queue.workers)).chain(scales).collect::<Vec<_>>(),
        "dead_letters_hold_lanes": scenario.dlq.lane == DlqLane::Hold,
        "messages": playback.journeys.iter().map(|one| journey(run, one)).collect::<Vec<_>>(),
        "stretches": playback.stretches.iter().filter_map(stretch).collect::<Vec<_>>(),
    }))
}

fn name_of(on: Use) -> &'static str {
    names::USES[on as usize].1
}

fn journey(run: &Run, journey: &Journey) -> Value {
    let moves = journey.moves.iter().map(|&(at, place, attempts)| {
        let (place, worker) = match place {
            Location::Queued => ("queued", 0),
            Location::Delivered(worker) => ("delivered", worker),
            Location::Waiting => ("waiting", 0),
            Location::Done => ("done", 0),
            Location::Dead => ("dead", 0),
            Location::Lost => ("lost", 0),
        };
        (seconds(at), place, attempts, worker)
    });
    json!({
        "name": names::message(&run.scenario, journey.message.id),
        "lane": journey.message.lane,
        "poison_from": journey.poison_from.map(seconds),
        "failing_from": journey.failing_from.map(seconds),
        "left_lane_at": journey.left_lane_at.map(seconds),
        "was_blocked": journey.was_blocked,
        "moves": moves.collect::<Vec<_>>(),
    })
}
