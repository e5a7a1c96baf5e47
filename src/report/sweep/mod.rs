//! The report of a sweep.

mod charts;
mod verdict;

use serde_json::{Value, json};

use super::json::settings_json;
use super::variants::{self, Figure, show_pace};
use super::{Block, File, Report, Section, sheet};
use crate::study::sweep::Sweep;
use crate::study::vary::plain;
use verdict::axes;

/// A longer table is left to the page, and a much longer one to the CSV.
const MOST_ROWS_ON_SCREEN: usize = 60;
const MOST_ROWS_ON_PAGE: usize = 1_000;
/// So many headline figures fit across a terminal.
const COLUMNS_ON_SCREEN: usize = 4;

/// The verdict, table, charts and CSV of a sweep.
pub fn of_sweep(sweep: &Sweep) -> Report {
    let Sweep { space, points, first, .. } = sweep;
    let figures = Figure::headlines(points.iter());
    let verdict = verdict::sentences(sweep, &figures);
    let mut sections = Vec::new();
    if points.len() <= MOST_ROWS_ON_SCREEN {
        let main = Figure::leading(&figures, COLUMNS_ON_SCREEN);
        sections.push(Section::new("Points", table(sweep, &main)));
    }
    if axes(sweep).len() > 1 {
        sections.push(Section::new("How far each key moves each figure", effects(sweep, &figures)));
    }
    // A fact that a key changes differs between the first variant and that key's other end.
    let ends = axes(sweep).into_iter().flat_map(|key| {
        [1, space.varies[key].values.len() - 1].map(|place| place * space.stride(key))
    });
    let ends: Vec<_> = ends.filter_map(|variant| space.scenario(variant).ok()).collect();
    let mut shared = variants::shared_facts(first, &ends);
    shared.push(("Method".into(), variants::method(points.iter())));
    sections.push(Section::new("What the points share", Block::Facts(shared)));
    if points.len() <= MOST_ROWS_ON_PAGE {
        sections.push(Section::for_page(
            "Every point, in more figures",
            table(sweep, &Figure::with_rates(&figures)),
        ));
    }
    let point =
        |(variant, digest)| variants::variant_json(settings_json(space.settings(variant)), digest);
    Report {
        title: first.title.clone(),
        sections,
        charts: charts::all(sweep, &figures),
        sheets: vec![points_sheet(sweep)],
        json: json!({
            "title": first.title,
            "verdict": verdict,
            "variants": points.iter().enumerate().map(point).collect::<Value>(),
        }),
        passed: true,
        verdict,
    }
}

fn table(sweep: &Sweep, figures: &[Figure]) -> Block {
    let keys = sweep.space.varies.iter().map(|vary| &*vary.key);
    let header = keys.chain(figures.iter().map(|figure| figure.label)).chain(["keeps up"]);
    let rows = sweep.points.iter().enumerate().map(|(variant, digest)| {
        (sweep.space.settings(variant).map(|(_, value)| plain(value)))
            .chain(figures.iter().map(|figure| figure.show(digest)))
            .chain([show_pace(digest.pace).into()])
            .collect()
    });
    Block::Table(header.map(String::from).collect(), rows.collect())
}

/// For each figure and key, the largest change that the key makes with the others held still.
fn effects(sweep: &Sweep, figures: &[Figure]) -> Block {
    let Sweep { space, points, .. } = sweep;
    let effect = |figure: Figure, key: usize| {
        let starts = (0..points.len()).filter(|&variant| space.place(variant, key) == 0);
        let spread = starts.map(|start| {
            let line = (0..space.varies[key].values.len())
                .filter_map(|place| figure.mean(&points[start + place * space.stride(key)]));
            line.clone().fold(f64::MIN, f64::max) - line.fold(f64::MAX, f64::min)
        });
        super::figures::show_value(spread.fold(0.0, f64::max), figure.metric.unit)
    };
    let row = |&figure: &Figure| {
        let effects = axes(sweep).into_iter().map(|key| effect(figure, key));
        std::iter::once(figure.label.into()).chain(effects).collect()
    };
    let keys = axes(sweep).into_iter().map(|key| space.varies[key].key.clone());
    let header = std::iter::once("largest change in".into()).chain(keys).collect();
    Block::Table(header, figures.iter().map(row).collect())
}

fn points_sheet(sweep: &Sweep) -> File {
    let keys = sweep.space.varies.iter().map(|vary| variants::typed_cell(&vary.key));
    let header: Vec<_> = keys.chain(variants::columns()).collect();
    let rows = sweep.points.iter().enumerate().map(|(variant, digest)| {
        let values = sweep.space.settings(variant).map(|(_, value)| variants::typed_cell(value));
        values.chain(variants::cells(digest)).collect()
    });
    sheet::file("sweep.csv", &header, rows)
}
