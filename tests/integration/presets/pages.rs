//! The tables in docs/presets.md and docs/validation.md say what the program does.

use retrysim::report::presets::{COLUMNS, row};
use retrysim::scenario::presets::PRESETS;

use super::recorded::through_preset;
use super::*;
use crate::recordings::{COUNTS, RECORDINGS, case_file};

fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | ")));
    format!(
        "| {} |\n|{}\n{}",
        header.join(" | "),
        "---|".repeat(header.len()),
        String::from_iter(rows)
    )
}

#[test]
fn the_table_of_presets_is_current() {
    let rows = PRESETS.iter().map(|preset| {
        let mut row = row(preset)[..7].to_vec();
        [0, 2].into_iter().for_each(|column| row[column] = format!("`{}`", row[column]));
        row
    });
    assert_part_is_current("docs/presets.md", "presets", &table(&COLUMNS[..7], rows));
}

#[test]
fn the_validation_is_current() {
    let (mut setups, mut real, mut mock, mut tolerances) = (vec![], vec![], vec![], vec![]);
    let mut measured = Vec::new();
    for &(case, tolerance) in RECORDINGS {
        let (file, run) = (case_file(case), run(&through_preset(case)));
        let (name, text) =
            (format!("`{case}`"), |name: &str| file[name].as_str().unwrap().to_owned());
        let both = |metric: &str| (file["measured"][metric].as_f64().unwrap(), mean(&run, metric));
        let count = |metric| format!("{} / {}", both(metric).0, both(metric).1);
        let (really, simulated) = both("latency_mean_seconds");
        let latency = tolerance.latency.map_or("cut off".into(), |_| {
            format!("{really:.3} / {simulated:.3} ({:+.1}%)", 100.0 * (simulated / really - 1.0))
        });
        let broker = report_line(&run, "Broker");
        let (preset, settings) = broker.split_once(": ").unwrap();
        setups.push(vec![
            name.clone(),
            format!("{} {}", text("broker"), text("version")),
            settings.into(),
            text("on_failure"),
            file["workers"].to_string(),
            format!("{} ms", file["overhead_ms"]),
        ]);
        let figures = [&[name.clone()][..], &COUNTS.map(count), &[latency]].concat();
        if file["mock"] == true {
            mock.push(figures);
        } else {
            real.push(figures);
            measured.push(preset.split(' ').next().unwrap().to_owned());
        }
        if !tolerance.reason.is_empty() {
            let counts = tolerance.counts.map(|off| off.to_string()).join(", ");
            let latency =
                tolerance.latency.map_or("not compared".into(), |it| format!("{}%", 100.0 * it));
            tolerances.push(vec![name, counts, latency, tolerance.reason.into()]);
        }
    }
    let is_current = |part, header: &[&str], rows| {
        assert_part_is_current("docs/validation.md", part, &table(header, rows))
    };
    let header = [
        "recording",
        "runs",
        "completed",
        "dead letters",
        "good ones",
        "duplicates",
        "mean latency (s)",
    ];
    is_current("figures", &header, real);
    is_current("mock", &header, mock);
    is_current("tolerances", &["recording", "the five counts", "latency", "why"], tolerances);
    is_current(
        "recordings",
        &["recording", "system", "settings", "the handler", "workers", "overhead"],
        setups,
    );

    let is_recorded = |name| measured.iter().any(|preset| preset == name);
    assert!(PRESETS.iter().all(|preset| preset.is_measured() == is_recorded(preset.name)));
    let never = PRESETS.iter().filter(|preset| !preset.is_measured());
    let never: Vec<_> = never.map(|preset| format!("`{}`", preset.name)).collect();
    assert_part_is_current("docs/validation.md", "never run", &format!("{}.\n", never.join(", ")));
}

/// The line of a run's report that has this label.
fn report_line(run: &retrysim::study::Run, label: &str) -> String {
    let screen = retrysim::report::of_run(run).terminal(10_000);
    screen.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap().trim().into()
}

#[test]
fn the_examples_of_the_page_load() {
    let page = std::fs::read_to_string(project("docs/presets.md")).unwrap();
    for block in page.split("```toml\n").skip(1) {
        let example = block.split("```").next().unwrap();
        draft(example, &[]).outline().unwrap_or_else(|error| panic!("{error}"));
    }
}
