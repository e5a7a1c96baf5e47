//! A check's charts: the attempts over time, and the load as poison rises.

use super::schedule::{FILE_ROWS, shown};
use crate::report::chart::{Axis, Body, Callout, Chart, Ink, Mark, Plot, Scale, Series, Style};
use crate::report::{describe, names};
use crate::scenario::{DlqClock, Scenario};
use crate::study::check::Check;
use crate::study::check::load::Demand;
use crate::study::check::schedule::{Ending, Schedule};
use crate::units::{seconds, show_duration, show_rate, show_share};

pub(super) fn all(check: &Check) -> Vec<Chart> {
    std::iter::once(attempts(check)).chain(load(check)).collect()
}

/// The attempts made by each moment, as far as they are listed without a gap.
fn steps(schedule: &Schedule) -> Vec<(f64, f64)> {
    let most = if schedule.end.is_some() { FILE_ROWS } else { 20 };
    let mut points: Vec<_> = (shown(schedule, most).zip(1..))
        .take_while(|(attempt, number)| attempt.number == *number)
        .map(|(attempt, number)| (seconds(attempt.start), number as f64))
        .collect();
    let made = points.len() as u64;
    let end = schedule.end.filter(|_| schedule.attempts == Some(made));
    points.extend(end.map(|end| (seconds(end), made as f64)));
    points
}

fn attempts(check: &Check) -> Chart {
    let (life, scenario @ Scenario { queue, retry, dlq, .. }) = (&check.poison, check.scenario());
    let line = |label, ink, schedule| Series::new(label, ink, Style::Steps, steps(schedule));
    let series = match life.retry.backoff.is_random() {
        true => vec![
            line("shortest waits", Ink::Nth(0), &life.shortest),
            line("longest waits", Ink::Nth(1), &life.longest),
            line("mean waits", Ink::Poison, &life.typical),
        ],
        false => vec![line("", Ink::Poison, &life.typical)],
    };
    let limits = [
        ("queue retention", queue.retention),
        ("maximum age", retry.max_age),
        ("DLQ retention", dlq.retention.filter(|_| dlq.clock == DlqClock::Arrival)),
    ];
    let mut plot = Plot::new(
        Axis::new("time since the first delivery", Scale::Seconds),
        Axis::new("attempts made", Scale::Whole),
        series,
    );
    plot.marks = (limits.into_iter())
        .filter_map(|(label, at)| Some(Mark { label: label.into(), at: seconds(at?), until: None }))
        .collect();
    let (x, y) = *steps(&life.typical).last().expect("there is a first attempt");
    let end = life.typical.end.filter(|_| life.typical.attempts == Some(y as u64));
    let fate = if life.typical.ending.is_deletion() || life.typical.ending == Ending::LostInCrash {
        "lost"
    } else {
        "given up"
    };
    let label = end.map_or("and so on".into(), |end| format!("{fate} at {}", show_duration(end)));
    plot.callouts.push(Callout { label, x, y });
    let title = "The attempts of a poison message";
    Chart::new("schedule", title, describe::policy(scenario), Body::Plot(plot))
}

fn load(check: &Check) -> Option<Chart> {
    let load = check.load.as_ref()?;
    let (_, critical) = load.first_to_fill().filter(|&(_, critical)| critical > 0.0)?;
    let widest = (1.25 * critical.max(load.poison_rate)).min(1.0);
    let line = |(index, demand): (usize, &Demand)| {
        let at = |rate: f64| (rate, demand.load_without_poison + demand.slope * rate);
        let label = names::resource(demand.resource, check.scenario().queue.ordering);
        Series::new(label, Ink::Nth(index), Style::Line, vec![at(0.0), at(widest)])
    };
    let mut series: Vec<_> = load.demands.iter().enumerate().map(line).collect();
    series.push(Series::new("full", Ink::Baseline, Style::Line, vec![(0.0, 1.0), (widest, 1.0)]));
    let mut plot =
        Plot::new(Axis::new("poison rate", Scale::Share), Axis::new("load", Scale::Share), series);
    let now = format!("now: {} poison", show_share(load.poison_rate));
    let behind = format!("falls behind from {}", show_share(critical));
    plot.callouts = vec![
        Callout { label: now, x: load.poison_rate, y: load.bottleneck()?.load },
        Callout { label: behind, x: critical, y: 1.0 },
    ];
    let subtitle = format!("At {}", show_rate(load.rate));
    Some(Chart::new("load", "Load as the poison rate rises", subtitle, Body::Plot(plot)))
}
