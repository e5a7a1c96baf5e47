//! Helpers that the test modules share.

use std::path::{Path, PathBuf};

use retrysim::engine::{Conditions, Engine, Event};
use retrysim::study::Run;
use retrysim::{Draft, Scenario};

/// A path from the top of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Applies overrides written as `KEY=VALUE`.
pub fn with(mut draft: Draft, overrides: &[&str]) -> Draft {
    for assignment in overrides {
        let (key, value) = assignment.split_once('=').unwrap();
        draft.set(key, value).unwrap_or_else(|error| panic!("{error}"));
    }
    draft
}

/// A scenario from text, with overrides.
pub fn draft(text: &str, overrides: &[&str]) -> Draft {
    with(Draft::parse("test.toml", text).unwrap_or_else(|error| panic!("{error}")), overrides)
}

/// A file under `scenarios/`, with overrides.
pub fn bundled(name: &str, overrides: &[&str]) -> Draft {
    with(Draft::load(project(&format!("scenarios/{name}.toml"))).unwrap(), overrides)
}

/// A file under `tests/advice/`, with overrides.
pub fn advice(name: &str, overrides: &[&str]) -> Draft {
    with(Draft::load(project(&format!("tests/advice/{name}.toml"))).unwrap(), overrides)
}

pub fn checked(draft: &Draft) -> Scenario {
    draft.check().unwrap_or_else(|error| panic!("{error}"))
}

pub fn run(draft: &Draft) -> Run {
    retrysim::run(&checked(draft)).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn mean(run: &Run, metric: &str) -> f64 {
    run.summary.mean(metric).unwrap_or_else(|| panic!("{metric} has no data"))
}

/// Asserts each metric's mean, to the nanosecond.
#[track_caller]
pub fn assert_means(run: &Run, expected: &[(&str, f64)]) {
    for &(metric, expected) in expected {
        let found = mean(run, metric);
        assert!((found - expected).abs() < 1e-9, "{metric} is {found}, not {expected}");
    }
}

/// The verdict, as one text.
pub fn verdict(run: &Run) -> String {
    retrysim::report::of_run(run).verdict.join(" ")
}

/// Every event of the first replication, with its time in nanoseconds.
pub fn events(draft: &Draft) -> Vec<(u64, Event)> {
    let (scenario, mut events) = (checked(draft), Vec::new());
    let observer = |now, event| events.push((now, event));
    _ = Engine::new(&scenario, 0, Conditions::AsWritten, observer).run().unwrap();
    events
}

/// The command, started in `folder`.
pub fn retrysim(folder: &Path) -> assert_cmd::Command {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("retrysim");
    command.current_dir(folder);
    command
}

/// Keys and their values, each written as for `--vary`.
pub fn varies(texts: &[&str]) -> Vec<retrysim::study::vary::Vary> {
    texts.iter().map(|text| retrysim::study::vary::Vary::parse(text).unwrap()).collect()
}

/// A column of one of a report's CSV files.
pub fn column(report: &retrysim::report::Report, file: &str, name: &str) -> Vec<String> {
    let sheet = report.sheets.iter().find(|sheet| sheet.name == file).unwrap();
    let mut reader = csv::Reader::from_reader(&sheet.bytes[..]);
    let place = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[place].into()).collect()
}

/// Asserts that a report's verdict has these words.
#[track_caller]
pub fn assert_says(report: &retrysim::report::Report, words: &str) {
    let verdict = report.verdict.join(" ");
    assert!(verdict.contains(words), "`{words}` is not in: {verdict}");
}

/// Asserts that a committed file has this text. With RETRYSIM_BLESS=1, writes it first.
#[track_caller]
pub fn assert_is_current(file: &str, text: &str) {
    if std::env::var_os("RETRYSIM_BLESS").is_some_and(|bless| bless == "1") {
        std::fs::write(project(file), text).unwrap();
    }
    let is_current = std::fs::read_to_string(project(file)).unwrap() == text;
    assert!(is_current, "{file} is stale; run the tests with RETRYSIM_BLESS=1");
}

/// Asserts that `text` is what a page has between the marks of this name.
#[track_caller]
pub fn assert_part_is_current(page: &str, name: &str, text: &str) {
    let whole = std::fs::read_to_string(project(page)).unwrap();
    let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- end of {name} -->\n"));
    let (before, after) = (whole.split_once(&open).unwrap().0, whole.split_once(&close).unwrap().1);
    assert_is_current(page, &format!("{before}{open}{text}{close}{after}"));
}
