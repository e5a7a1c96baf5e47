//! What a command may replace or remove in its output folder, and what it must leave.

use std::fs;
use std::path::Path;

use crate::support::*;

const SMALL: &str = "queue.workers = 1\nretry.max_attempts = 1\n[traffic]\nservice = '1s'\n";
/// Far too long for a test to wait for.
const ENDLESS: &str = "run s.toml --out out --set traffic.rate=0.5/s --set duration=36000d";

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let messages = "[[message]]\nkey = '+1'\nfails = 'always'";
    fs::write(folder.path().join("s.toml"), format!("{SMALL}{messages}")).unwrap();
    folder
}

/// Asserts the exit status, and gives stdout and stderr together.
#[track_caller]
fn call(folder: &Path, line: &str, status: i32) -> String {
    let output = retrysim(folder).args(line.split(' ')).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join("out").join(name)).unwrap()
}

#[test]
fn a_changed_file_is_neither_removed_nor_replaced() {
    let folder = folder();
    let folder = folder.path();
    call(folder, "run s.toml --out out --events", 0);
    assert!(read(folder, "dead_letters.csv").contains(",'+1,"));
    fs::write(folder.join("out/events.csv"), "at_s\n1\n").unwrap();
    fs::write(folder.join("out/timeline.svg"), "mine").unwrap();
    let said = call(folder, "run s.toml --out out --set traffic.trace=out/events.csv", 0);
    assert_eq!(read(folder, "events.csv"), "at_s\n1\n");
    assert_eq!(read(folder, "timeline.svg"), "mine");
    assert!(said.contains("run-timeline.svg") && read(folder, "run-timeline.svg").contains("<svg"));

    // The same length, so that only the checksum tells.
    let edited = read(folder, "summary.csv").replace("metric", "Metric");
    fs::write(folder.join("out/summary.csv"), &edited).unwrap();
    assert!(call(folder, ENDLESS, 2).contains("summary.csv has changed"));
    assert_eq!(read(folder, "summary.csv"), edited);
}

#[test]
fn an_input_is_safe_even_as_it_was_written() {
    let folder = folder();
    let folder = folder.path();
    call(folder, "run s.toml --out out", 0);
    let series = read(folder, "timeseries.csv");
    let keys = "counts = './out/timeseries.csv'\ntime_column = 'start_s'\ncolumn = 'arrived'";
    fs::write(folder.join("s.toml"), format!("{SMALL}{keys}")).unwrap();
    assert!(call(folder, "run s.toml --out out", 2).contains("timeseries.csv is an input"));
    assert_eq!(read(folder, "timeseries.csv"), series);
}

#[test]
fn commands_share_a_folder() {
    let folder = folder();
    let folder = folder.path();
    call(folder, "run s.toml --out out", 0);
    let before = ["report.html", "summary.csv"].map(|name| read(folder, name));
    for _ in 0..2 {
        let checked = retrysim(folder).args(["check", "s.toml", "--out", "out"]).output().unwrap();
        assert!(String::from_utf8_lossy(&checked.stdout).contains("out/check-report.html"));
    }
    assert_eq!(["report.html", "summary.csv"].map(|name| read(folder, name)), before);
    let page = read(folder, "check-report.html");
    call(folder, "run s.toml --out out", 0);
    assert_eq!(read(folder, "check-report.html"), page);
}

#[test]
fn a_list_of_bare_names_covers_only_files_that_are_no_newer() {
    let folder = folder();
    let folder = folder.path();
    fs::create_dir(folder.join("out")).unwrap();
    for name in ["summary.csv", "report.html"] {
        fs::write(folder.join("out").join(name), "old").unwrap();
    }
    fs::write(folder.join("out/.retrysim-files"), "report.html\nsummary.csv\n").unwrap();
    let page = fs::File::options().write(true).open(folder.join("out/report.html")).unwrap();
    page.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(60)).unwrap();
    assert!(call(folder, ENDLESS, 2).contains("report.html"));
    fs::remove_file(folder.join("out/report.html")).unwrap();
    call(folder, "run s.toml --out out", 0);
    assert!(read(folder, "summary.csv").starts_with("metric,"));
}

#[test]
fn the_staging_folder_of_a_killed_run_is_cleared_but_not_that_of_a_live_one() {
    let folder = folder();
    let folder = folder.path();
    let staged = || {
        let entries = fs::read_dir(folder.join("out")).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().contains("partial")).count()
    };
    let mut slow = std::process::Command::new(env!("CARGO_BIN_EXE_retrysim"));
    let mut slow =
        slow.args(ENDLESS.split(' ')).args(["--threads", "1"]).current_dir(folder).spawn().unwrap();
    while staged() < 2 && slow.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let beside = retrysim(folder).args(["check", "s.toml", "--out", "out"]).output();
    let while_alive = staged();
    slow.kill().and_then(|()| slow.wait()).and(beside).unwrap();
    assert_eq!((while_alive, staged()), (2, 2), "a folder and its lock");
    call(folder, "run s.toml --out out", 0);
    assert_eq!(staged(), 0);
}
