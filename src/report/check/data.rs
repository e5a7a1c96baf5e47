//! A check's figures for programs: CSV files and JSON. What is unknown or endless is left empty.

use serde_json::{Map, Value, json};

use super::goals::Goals;
use super::{caveats, schedule};
use crate::measure::Metric;
use crate::report::hazards::Finding;
use crate::report::{File, describe, policies, risk, sheet};
use crate::study::check::Check;
use crate::study::check::courses::Course;
use crate::study::check::life::Span;
use crate::study::check::load::{Load, Resource};
use crate::study::check::schedule::Ending;

pub(super) struct Figure {
    name: &'static str,
    unit: &'static str,
    value: Option<f64>,
    /// The least and the most, for a figure that jitter can move.
    range: Option<[Option<f64>; 2]>,
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

pub(super) fn figures(check: &Check) -> Vec<Figure> {
    let ranged = |name, unit, span: Option<Span>| Figure {
        name,
        unit,
        value: span.and_then(|span| finite(span.typical)),
        range: span.map(|span| [span.least, span.most].map(finite)),
    };
    let plain = |name, unit, value: Option<f64>| Figure {
        name,
        unit,
        value: value.and_then(finite),
        range: None,
    };
    let of_load = |name, unit, read: fn(&Load) -> Option<f64>| {
        plain(name, unit, check.load.as_ref().and_then(read))
    };
    let of_goals = |name, unit| {
        let figure = check.figure(Metric::find(name).expect("goals can name it"));
        plain(name, unit, figure.filter(|&figure| figure < f64::MAX))
    };
    vec![
        ranged("runs_per_poison", "runs", Some(check.runs_per_poison)),
        ranged("seconds_to_give_up", "seconds", Some(check.poison_end)),
        ranged("outage_survived_seconds", "seconds", check.outage_survived),
        ranged("dlq_stay_seconds", "seconds", check.dlq_stay()),
        plain(
            "worker_seconds_per_poison",
            "worker-seconds",
            check.poison_cost.map(|cost| cost.worker_time()),
        ),
        of_load("messages_per_second", "per second", |load| Some(load.rate)),
        of_goals("load", "share"),
        of_goals("workers_occupied", "workers"),
        of_goals("workers_asleep", "workers"),
        of_goals("wasted_worker_seconds_per_day", "worker-seconds"),
        of_goals("given_up_per_day", "messages"),
        plain(
            "good_given_up_share",
            "share",
            Some(check.risk().share).filter(|_| check.risk().left_out.is_empty()),
        ),
        of_load("critical_poison_rate", "share", |load| Some(load.first_to_fill()?.1)),
    ]
}

pub(super) fn sheet(figures: &[Figure]) -> File {
    let row = |figure: &Figure| {
        let [least, most] = figure.range.unwrap_or_default();
        let [value, least, most] = [figure.value, least, most].map(sheet::number);
        vec![figure.name.into(), value, least, most, figure.unit.into()]
    };
    sheet::file("check.csv", &["figure", "value", "least", "most", "unit"], figures.iter().map(row))
}

pub(super) fn hazards(findings: &[Finding]) -> File {
    let rows = findings.iter().map(|hazard| {
        [hazard.code, &hazard.cause, &hazard.fix].map(|cell| sheet::text(cell).into()).into()
    });
    sheet::file("hazards.csv", &["code", "cause", "fix"], rows)
}

/// Whole numbers are written without a point, so that a count reads as one.
fn number(value: Option<f64>) -> Value {
    match value {
        Some(whole) if whole.fract() == 0.0 && whole < 1e15 => json!(whole as u64),
        _ => json!(value),
    }
}

fn resource_name(resource: Resource) -> &'static str {
    match resource {
        Resource::Workers => "workers",
        Resource::BusiestWorker => "busiest-worker",
        Resource::HottestLane => "hottest-lane",
        Resource::InFlightLimit => "in-flight-limit",
        Resource::RateLimit => "rate-limit",
        Resource::RetryBudget => "retry-budget",
        Resource::Dependency => "dependency",
    }
}

fn ending(ending: Ending) -> &'static str {
    match ending {
        Ending::Cap => "cap",
        Ending::Age => "age",
        Ending::Recognized => "recognized",
        Ending::LostInCrash => "lost-in-crash",
        Ending::Retention => "retention",
        Ending::Expiry => "expiry",
        Ending::OutOfReach => "over-100-years",
        Ending::Never => "never",
    }
}

fn courses(check: &Check) -> Value {
    let scenario = check.scenario();
    let row = |Course { of, life, outage_survived }: &Course| {
        let names = of.jobs(scenario).map(|job| &scenario.jobs[usize::from(job)].name);
        json!({
            "error": of.error_kind(scenario).map(|kind| &kind.name),
            "jobs": policies::jobs(scenario, *of).map(|_| names.collect::<Vec<_>>()),
            "runs": number(Some(life.runs.typical)),
            "seconds_to_give_up": number(Some(life.end.typical)),
            "ending": ending(life.typical.ending),
            "outage_survived_seconds": number(outage_survived.map(|span| span.typical)),
        })
    };
    check.courses.iter().map(row).collect()
}

pub(super) fn json(
    check: &Check,
    figures: &[Figure],
    findings: &[Finding],
    goals: &Goals,
    verdict: &[String],
) -> Value {
    let ranges: Map<_, _> = (figures.iter())
        .filter_map(|figure| Some((figure.name.into(), json!(figure.range?.map(number)))))
        .collect();
    let loads: Map<_, _> = (check.load.iter().flat_map(|load| &load.demands))
        .map(|demand| (resource_name(demand.resource).into(), number(finite(demand.load))))
        .collect();
    let bottleneck = check.load.as_ref().and_then(Load::bottleneck);
    let opening = [
        ("title", json!(check.scenario().title)),
        ("verdict", json!(verdict)),
        ("hazards", json!(findings)),
        ("goals", goals.json()),
        ("policy", json!(describe::policy(check.scenario()))),
        ("ending", json!(ending(check.poison.typical.ending))),
    ];
    let closing = [
        ("deleted_on_arrival", json!(check.dlq_stay().is_some_and(|stay| stay.typical == 0.0))),
        ("risk", risk::json(check.risk())),
        ("keeps_up", json!(check.keeps_up())),
        ("bottleneck", json!(bottleneck.map(|demand| resource_name(demand.resource)))),
        ("loads", loads.into()),
        ("ranges", ranges.into()),
        ("assumptions", json!(describe::assumptions(check.scenario()))),
        ("caveats", json!(caveats::sentences(check))),
        ("failing", courses(check)),
        ("schedule", schedule::json(check)),
    ];
    let figures = figures.iter().map(|figure| (figure.name, number(figure.value)));
    opening.into_iter().chain(figures).chain(closing).collect()
}
