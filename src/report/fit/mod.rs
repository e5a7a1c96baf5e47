//! The report of a fit, and the scenario that it writes.

mod charts;
mod data;
mod scenario;
mod show;
mod tables;
mod verdict;

use super::{Block, Report, Section};
use crate::study::fit::{Fit, Trial};
use crate::text::printable;
pub use scenario::FittedFiles;

/// A table with more rows than this is left to the page.
const MOST_ON_SCREEN: usize = 12;

/// The report of a fit whose `files` were simulated in `trial`. The scenario was saved at `path`.
pub fn of_fit(fit: &Fit, trial: &Trial, files: &FittedFiles, path: &str) -> Report {
    let (verdict, unknowns) = (verdict::sentences(fit, trial), verdict::unknowns(fit));
    let mut json = data::json(fit, trial);
    json["scenario"] = path.into();
    json["verdict"] = verdict.clone().into();
    json["unknown"] = unknowns.clone().into();
    json["read"] = fit.echo.clone().into();
    let table = |heading: &str, rows: usize, block| Section {
        on_screen: rows <= MOST_ON_SCREEN,
        ..Section::new(heading, block)
    };
    let (path, cap) = (shell_word(&printable(path)), fit.endings.most_attempts);
    let next = format!(
        "retrysim compare {path} --vary retry.max_attempts={cap},{}\nretrysim tune {path}",
        cap + 3
    );
    Report {
        title: format!("A scenario fitted to the log: {}", files.scenario.name),
        verdict,
        sections: vec![
            Section::new("Observed beside simulated", tables::comparison(trial)),
            Section::new("Estimates, with 95% intervals", tables::estimates(fit)),
            table(
                "Outages, from the start of the log",
                fit.failures.outages.len(),
                tables::outages(fit),
            ),
            table("By job type", fit.jobs.len(), tables::jobs(fit)),
            table(
                "By the error of a message's first failure",
                fit.errors.len(),
                tables::errors(fit),
            ),
            Section::new("What the log cannot tell", Block::Lines(unknowns)),
            table("Read", fit.echo.len(), Block::Lines(fit.echo.clone())),
            Section::new("Next", Block::Code(next)),
            Section::for_page("The scenario", Block::Code(files.text())),
        ],
        charts: charts::all(fit, trial),
        sheets: vec![data::sheet(trial)],
        json,
        passed: true,
    }
}

/// A path as one word of a shell's command.
fn shell_word(path: &str) -> String {
    match path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true if path.starts_with('-') => format!("./{path}"),
        true => path.into(),
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
