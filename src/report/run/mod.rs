//! The report of one scenario.

pub(super) mod charts;
pub(super) mod data;
mod facts;
mod means;
mod theory;
mod timeline;
mod verdict;

pub(super) use verdict::open_hazards;

use super::figures::{NO_DATA, show_estimate, show_goal, show_standing};
use super::{Block, Report, Section, describe, names};
use crate::measure::metrics::*;
use crate::study::Run;
use crate::study::goals::Standing;
use crate::study::theory::closed_forms;
use crate::units::{show_count, show_duration, show_seconds};

/// The verdict, figures, charts and files of a run.
pub fn of_run(run: &Run) -> Report {
    let verdict = verdict::sentences(run);
    let mut settings = describe::facts(&run.scenario);
    settings.push(("Method".into(), method(run)));
    let goals = run
        .goals
        .iter()
        .map(|judgement| format!("{}: {}", show_goal(judgement.goal), show_standing(judgement)));
    let jobs = by_job(run);
    let (forms, mut json) = (closed_forms(run), data::json(run, &verdict));
    json["closed_forms"] = theory::json(&forms);
    Report {
        title: run.scenario.title.clone(),
        sections: vec![
            Section::new("Figures", Block::Facts(facts::of(run))),
            Section {
                on_screen: run.scenario.jobs.len() <= 6,
                ..Section::new("By job type", jobs)
            },
            Section::new("Goals", Block::Lines(goals.collect())),
            Section::new("What was simulated", Block::Facts(settings)),
            Section::for_page("Beside theory", theory::table(&forms)),
            Section::for_page("Every metric that is not 0", all_metrics(run)),
            Section::for_page("The resolved scenario", Block::Code(run.scenario.resolved().into())),
        ],
        charts: timeline::chart(run).into_iter().chain(charts::all(run)).collect(),
        sheets: data::sheets(run),
        json,
        passed: run.goals.iter().all(|judgement| judgement.standing == Standing::Met),
        verdict,
    }
}

fn method(run: &Run) -> String {
    let scenario = &run.scenario;
    let measured = show_seconds(run.summary.mean(ELAPSED_SECONDS).unwrap_or(0.0));
    let warmup = if scenario.warmup > 0 {
        format!(" after a warm-up of {}", show_duration(scenario.warmup))
    } else {
        String::new()
    };
    let repeats = match scenario.replications {
        1 if !scenario.is_random() => "once, as nothing is random".into(),
        1 => "once, so with no intervals".into(),
        count => format!("means of {}, ± their 95% intervals", show_count(count, "replication")),
    };
    format!("{measured} simulated{warmup}; {repeats}")
}

fn by_job(run: &Run) -> Block {
    const COLUMNS: [(&str, &Metric); 6] = [
        ("arrived", ARRIVED),
        ("completed", COMPLETED),
        ("dead letters", DEAD_LETTERED),
        ("wasted", WASTED_WORKER_SECONDS),
        ("mean latency", LATENCY_MEAN_SECONDS),
        ("p99", LATENCY_P99_SECONDS),
    ];
    let row = |(job, name): (usize, &str)| {
        let cells = COLUMNS.iter().map(|(_, metric)| {
            let mean = run.summary.estimate_of_job(metric, job).map(|estimate| estimate.mean);
            mean.map_or(NO_DATA.into(), |mean| super::figures::show_value(mean, metric.unit))
        });
        std::iter::once(name.into()).chain(cells).collect()
    };
    let jobs = names::jobs(&run.scenario).into_iter().filter(|_| run.scenario.jobs.len() > 1);
    let header = std::iter::once("job").chain(COLUMNS.map(|(label, _)| label));
    Block::Table(header.map(String::from).collect(), jobs.map(row).collect())
}

fn all_metrics(run: &Run) -> Block {
    let row = |metric: &Metric| {
        let figure = run
            .summary
            .estimate(metric)
            .map_or(NO_DATA.into(), |estimate| show_estimate(estimate, metric.unit));
        let bound =
            if metric.is_latency() && run.summary.latency_is_lower_bound() { "≥ " } else { "" };
        vec![metric.name.into(), format!("{bound}{figure}"), metric.meaning.replace('`', "")]
    };
    Block::Table(
        ["metric", "value", "meaning"].map(String::from).into(),
        METRICS.iter().filter(|metric| means::mean(run, metric) != 0.0).map(row).collect(),
    )
}
