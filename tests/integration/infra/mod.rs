//! Infrastructure files. Those in `tests/infra/` have the shapes and the traps of real ones, and
//! each expected figure is worked out from their settings.

mod following;
mod formats;
mod gate;
mod hostile;
mod terraform;

use std::fs;
use std::path::{Path, PathBuf};

use retrysim::infra::Variables;
use retrysim::study::scan::{FailOn, scan};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::project;

fn sample(path: &str) -> PathBuf {
    project("tests/infra").join(path)
}

/// A new folder with these files.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// What `check --json` prints, given variables as `NAME=VALUE`.
fn scanned(path: &Path, values: &[&str]) -> Value {
    let values =
        values.iter().map(|it| it.split_once('=').unwrap()).map(|(a, b)| (a.into(), b.into()));
    let found = scan(&[path.into()], &Variables { values: values.collect(), files: Vec::new() });
    retrysim::report::of_scan(&found.unwrap(), FailOn::Error).report().json
}

fn queues(scan: &Value) -> &[Value] {
    scan["queues"].as_array().unwrap()
}

fn names(scan: &Value) -> Vec<&str> {
    let mut names: Vec<_> = queues(scan).iter().map(|it| it["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

#[track_caller]
fn queue<'a>(scan: &'a Value, name: &str) -> &'a Value {
    let found = queues(scan).iter().find(|queue| queue["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} among {:?}: {}", names(scan), scan["problems"]))
}

fn codes(queue: &Value) -> Vec<&str> {
    queue["hazards"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

/// Asserts a queue's runs, its seconds to give up and all its hazards.
#[track_caller]
fn assert_judged(scan: &Value, name: &str, runs: u32, seconds: f64, hazards: &[&str]) {
    let queue = queue(scan, name);
    let found =
        (queue["runs_per_poison"].as_f64(), queue["seconds_to_give_up"].as_f64(), codes(queue));
    assert_eq!(
        found,
        (Some(runs.into()), Some(seconds), hazards.to_vec()),
        "{name}: {}",
        queue["hazards"]
    );
}

/// Asserts that a setting is unknown for this reason, and that the queue has no figure.
#[track_caller]
fn assert_unknown(scan: &Value, name: &str, setting: &str, reason: &str) {
    let queue = queue(scan, name);
    let found = queue["settings"][setting]["reason"].as_str().unwrap_or_default();
    assert!(found.contains(reason), "{name}: {}", queue["settings"]);
    assert!(queue["runs_per_poison"].is_null() && queue["seconds_to_give_up"].is_null());
    assert!(codes(queue).contains(&"not-judged"));
}
