//! The commands in the docs work as written.
//!
//! A page is run from top to bottom in an empty folder that holds a copy of `scenarios/`.
//! - A `toml` block whose first line is a comment such as `# cap.toml` is saved as that file.
//! - In an `sh` or `console` block, each line that starts with `retrysim` or `$ retrysim` is run. It
//!   must exit 0, or as a closing comment such as `# exits 1` says.
//! - In a `console` block, each line after such a command, but for `...`, must be in its output.

use std::fs;
use std::path::Path;

use crate::support::{project, retrysim};

#[test]
fn the_readme() {
    follow("README.md");
}

#[test]
fn choose_a_cap() {
    follow("docs/choose-a-cap.md");
}

#[test]
fn strict_or_concurrent() {
    follow("docs/strict-or-concurrent.md");
}

#[test]
fn fit_a_log() {
    follow("docs/fit.md");
}

/// Does what a page says.
pub fn follow(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    copy(&project("scenarios"), &folder.path().join("scenarios"));
    let text = fs::read_to_string(project(page)).unwrap().replace("\r\n", "\n");
    let mut commands = 0;
    for block in text.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap_or_default() {
            ("toml", body) => {
                let name = body.lines().next().and_then(|line| line.strip_prefix("# "));
                if let Some(name) = name.filter(|name| name.ends_with(".toml")) {
                    fs::write(folder.path().join(name), body).unwrap();
                }
            }
            (kind @ ("sh" | "console"), body) => {
                let mut output = None;
                for line in body.replace("\\\n", " ").lines() {
                    let typed = line.trim_start_matches("$ ");
                    if typed.starts_with("retrysim ") {
                        output = Some(run(typed, folder.path()));
                        commands += 1;
                    } else if kind == "sh" || line.starts_with("$ ") {
                        output = None;
                    } else if let Some(output) = output.as_ref().filter(|_| line.trim() != "...") {
                        assert!(output.contains(&words(line)), "{page}: `{line}` in {output}");
                    }
                }
            }
            _ => {}
        }
    }
    assert!(commands > 0, "{page} has no commands");
}

fn run(command: &str, folder: &Path) -> String {
    let status = command.split_once("# exits ").map_or(0, |(_, code)| code[..1].parse().unwrap());
    let arguments = shlex::split(command).expect("its quotes are closed");
    let result = retrysim(folder).args(&arguments[1..]).assert().code(status);
    words(&String::from_utf8_lossy(&result.get_output().stdout))
}

/// Text without its line breaks and padding.
fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}
