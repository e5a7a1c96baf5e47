//! The report of a comparison.

mod charts;
mod contest;
mod verdict;

use serde_json::{Value, json};

use super::figures::{NO_DATA, show_bounded, show_estimate};
use super::json::{metrics_json, settings_json};
use super::variants::{self, Figure, show_pace};
use super::{Block, File, Report, Section, describe, sheet};
use crate::measure::metrics::*;
use crate::study::Digest;
use crate::study::compare::{Comparison, Contrast, Variant};
use crate::units::show_seconds;
use verdict::{bounds, is_clear};

/// More variants than this do not fit side by side.
const MOST_COLUMNS: usize = 4;
/// Stands for a count of disorder, in a variant that keeps no order.
const NO_ORDER: &str = "no order";

/// The verdict, tables, charts and files of a comparison.
pub fn of_comparison(comparison: &Comparison) -> Report {
    let (first, runs) = (&comparison.runs[0].scenario, &comparison.runs);
    let figures = Figure::headlines(digests(comparison));
    let scenarios = runs.iter().map(|run| &run.scenario);
    let verdict = super::cut::leading(scenarios, verdict::sentences(comparison));
    let mut shown = Figure::with_rates(&figures);
    let baseline = Figure::of(BASELINE_LATENCY_MEAN_SECONDS);
    if digests(comparison).any(|digest| baseline.mean(digest).is_some()) {
        shown.insert(2, baseline);
    }
    let mut shared = variants::shared_facts(first, runs.iter().map(|run| &run.scenario));
    shared.retain(|_| runs.len() == comparison.variants.len());
    shared.push(("Method".into(), variants::method(digests(comparison))));
    // Two systems differ in more than the name says, so the terminal shows each in full.
    let system = |scenario: &crate::Scenario| {
        scenario.notes.broker.as_ref().map(|broker| (broker.name, broker.version))
    };
    let is_migration = runs.iter().any(|run| system(&run.scenario) != system(first));
    shared.retain(|(label, _)| !is_migration || label != variants::ASSUMED_FOR_SOME);
    let each = runs.iter().zip(&comparison.variants).map(|(run, variant)| {
        let heading = format!("What was simulated: {}", variant.name);
        let mut facts = describe::facts(&run.scenario);
        facts.retain(|fact| !is_migration || !shared.contains(fact));
        Section { on_screen: is_migration, ..Section::new(heading, Block::Facts(facts)) }
    });
    let against = format!("Differences from {} (? may be chance)", comparison.variants[0].name);
    // With a row for each variant, only a few figures fit across a terminal.
    let is_wide = comparison.variants.len() > MOST_COLUMNS;
    let fitting = |all: &[Figure]| match is_wide {
        true => Figure::leading(&figures, MOST_COLUMNS),
        false => all.to_vec(),
    };
    let in_full = is_wide.then(|| {
        [
            Section::for_page("More figures", figures_table(comparison, &shown)),
            Section::for_page(
                "More differences",
                differences_table(comparison, &Figure::per_message(&figures)),
            ),
        ]
    });
    let sections = [
        Section::new("Figures", figures_table(comparison, &fitting(&shown))),
        Section::new(
            against,
            differences_table(comparison, &fitting(&Figure::per_message(&figures))),
        ),
        Section::new("What they share", Block::Facts(shared.clone())),
    ];
    let title = match runs.iter().all(|run| run.scenario.title == first.title) {
        true => first.title.clone(),
        false => variants::some_of(comparison.variants.iter().map(|v| v.name.clone()).collect()),
    };
    Report {
        sections: sections.into_iter().chain(in_full.into_iter().flatten()).chain(each).collect(),
        charts: charts::all(comparison, &title, &Figure::per_message(&figures)),
        sheets: vec![variants_sheet(comparison), differences_sheet(comparison)],
        json: json(comparison, &title, &verdict, &figures),
        passed: true,
        title,
        verdict,
    }
}

fn digests(comparison: &Comparison) -> impl Iterator<Item = &Digest> + Clone {
    comparison.variants.iter().map(|variant| &variant.digest)
}

/// A row for each variant, or a column for each if they are few.
fn table(header: Vec<String>, rows: Vec<Vec<String>>, variants: usize) -> Block {
    if variants > MOST_COLUMNS {
        return Block::Table(header, rows);
    }
    let mut turned = header.into_iter().enumerate().map(|(column, name)| {
        std::iter::once(name).chain(rows.iter().map(|row| row[column].clone())).collect()
    });
    Block::Table(turned.next().unwrap_or_default(), turned.collect())
}

fn header(leading: &[&str], figures: &[Figure]) -> Vec<String> {
    let labels = figures.iter().map(|figure| figure.label);
    leading.iter().copied().chain(labels).map(String::from).collect()
}

fn figures_table(comparison: &Comparison, figures: &[Figure]) -> Block {
    let first = comparison.variants[0].outage_survived;
    let varies = comparison.variants.iter().any(|variant| variant.outage_survived != first);
    let row = |(at, Variant { name, digest, outage_survived, .. }): (usize, &Variant)| {
        let cells =
            figures.iter().map(|figure| match contest::applies(comparison, at, figure.metric) {
                true => figure.show(digest),
                false => NO_ORDER.into(),
            });
        let survived = outage_survived.map_or(NO_DATA.into(), |it| show_bounded(it, show_seconds));
        let cells = cells.chain(varies.then_some(survived));
        [name.clone(), show_pace(digest.pace).into()].into_iter().chain(cells).collect()
    };
    let rows = comparison.variants.iter().enumerate().map(row).collect();
    let mut header = header(&["", "keeps up"], figures);
    header.extend(varies.then(|| "outage survived".into()));
    table(header, rows, comparison.variants.len())
}

fn differences_table(comparison: &Comparison, figures: &[Figure]) -> Block {
    let row = |contrast: &Contrast| {
        let cells = figures.iter().map(|&figure| show_difference(comparison, contrast, figure));
        let paired = if contrast.unpaired.is_none() { "yes" } else { "no" };
        let label = comparison.variants[contrast.variant].name.clone();
        [label, paired.into()].into_iter().chain(cells).collect()
    };
    let rows = comparison.contrasts.iter().filter(|contrast| contrast.against == 0).map(row);
    table(header(&["", "paired"], figures), rows.collect(), comparison.variants.len())
}

fn show_difference(comparison: &Comparison, contrast: &Contrast, figure: Figure) -> String {
    let applies = |variant| contest::applies(comparison, variant, figure.metric);
    if !(applies(contrast.variant) && applies(contrast.against)) {
        return NO_ORDER.into();
    }
    let Some(difference) = contrast.difference(figure.metric) else { return NO_DATA.into() };
    let sign = if difference.mean > 0.0 { "+" } else { "" };
    let shown = format!("{sign}{}", show_estimate(difference, figure.metric.unit));
    match bounds(comparison, contrast, figure) {
        _ if difference.low() == 0.0 && difference.high() == 0.0 => "same".into(),
        [true, true] => "both unfinished".into(),
        [true, false] => format!("≥ {shown}"),
        [false, true] => format!("≤ {shown}"),
        _ if difference.half_width.is_some() && !is_clear(difference) => {
            format!("{shown} ?")
        }
        _ => shown,
    }
}

fn variants_sheet(comparison: &Comparison) -> File {
    let keys = comparison.keys.iter().map(|key| variants::typed_cell(key));
    let header: Vec<_> = keys.chain(["variant".into()]).chain(variants::columns()).collect();
    let row = |variant: &Variant| {
        (variant.values.iter().map(|value| variants::typed_cell(value)))
            .chain([sheet::text(&variant.label).into()])
            .chain(variants::cells(&variant.digest))
            .collect()
    };
    sheet::file("compare.csv", &header, comparison.variants.iter().map(row))
}

fn differences_sheet(comparison: &Comparison) -> File {
    let label = |variant: usize| sheet::text(&comparison.variants[variant].label).into_owned();
    let rows = comparison.contrasts.iter().flat_map(|contrast| {
        METRICS.iter().zip(&contrast.differences).map(move |(metric, &difference)| {
            let [mean, half_width] = variants::estimate_cells(difference);
            let (variant, against) = (label(contrast.variant), label(contrast.against));
            let paired = contrast.unpaired.is_none().to_string();
            vec![variant, against, metric.name.into(), mean, half_width, paired]
        })
    });
    let header = ["variant", "against", "metric", "difference", "difference_ci95", "paired"];
    sheet::file("differences.csv", &header, rows)
}

fn json(comparison: &Comparison, title: &str, verdict: &[String], figures: &[Figure]) -> Value {
    let variant = |variant: &Variant| {
        let settings = comparison.keys.iter().zip(&variant.values);
        let mut json = variants::variant_json(settings_json(settings), &variant.digest);
        json["variant"] = json!(variant.label);
        json
    };
    let contrast = |contrast: &Contrast| {
        json!({
            "variant": comparison.variants[contrast.variant].label,
            "against": comparison.variants[contrast.against].label,
            "paired": contrast.unpaired.is_none(),
            "told_apart": verdict::is_told_apart(contrast, figures),
            "metrics": metrics_json(METRICS.iter().zip(contrast.differences.iter().copied())),
        })
    };
    json!({
        "title": title,
        "verdict": verdict,
        "variants": comparison.variants.iter().map(variant).collect::<Value>(),
        "differences": comparison.contrasts.iter().map(contrast).collect::<Value>(),
    })
}
