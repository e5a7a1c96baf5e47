//! `retrysim fit`: logs of known scenarios give their parameters back, however they were saved.

mod command;
mod coverage;
mod formats;
mod recovery;

use retrysim::engine::Event;
use retrysim::report::FittedFiles;
use retrysim::scenario::data::Source;
use retrysim::scenario::data::log::{Log, Options};
use retrysim::study::Control;
use retrysim::study::fit::{Fit, Trial};

use crate::support::*;

const BASE: &str = r#"
    duration = "5min"
    queue = { workers = 8 }
    traffic = { rate = "10/s", service = { kind = "exponential", mean = "200ms" } }
    failures = { poison_rate = "3%", transient_rate = "10%" }
    retry = { max_attempts = 4, backoff = { kind = "exponential", base = "1s" }, wait = "broker" }
"#;

/// One row of a log. Times are in seconds.
#[derive(Clone, Copy)]
struct Row {
    id: u64,
    attempt: u32,
    worker: u32,
    arrived: f64,
    start: f64,
    end: f64,
    failed: bool,
    lane: u32,
    job: u8,
}

/// The runs of the base scenario with overrides, in the order in which they end.
fn simulate(overrides: &[&str]) -> Vec<Row> {
    let (mut started, mut rows) = (std::collections::HashMap::new(), Vec::new());
    for (now, event) in events(&draft(BASE, overrides)) {
        match event {
            Event::RunStarted { worker, run, .. } => _ = started.insert(worker, (now, run)),
            Event::RunEnded { message, worker, failure, .. } => rows.push(Row {
                id: u64::from(message.id.number) << 8
                    | u64::from(message.id.source.burst().map_or(0, |n| n + 1)),
                attempt: started[&worker].1,
                worker,
                arrived: message.arrived_at as f64 / 1e9,
                start: started[&worker].0 as f64 / 1e9,
                end: now as f64 / 1e9,
                failed: failure.is_some(),
                lane: message.lane,
                job: message.job,
            }),
            _ => {}
        }
    }
    rows
}

impl Row {
    fn cell(&self, column: &str) -> String {
        match column {
            "id" => format!("m{}", self.id),
            "attempt" => self.attempt.to_string(),
            "worker" => self.worker.to_string(),
            "arrived_s" => format!("{:.6}", self.arrived),
            "start_s" | "time_s" => format!("{:.6}", self.start),
            "end_s" => format!("{:.6}", self.end),
            "outcome" => if self.failed { "fail" } else { "ok" }.into(),
            "key" => format!("k{}", self.lane),
            "job" => format!("job{}", self.job),
            _ => panic!("no column {column}"),
        }
    }
}

const USUAL: &str = "id,attempt,start_s,end_s,outcome";

fn csv(rows: &[Row], header: &str) -> String {
    let line =
        |row: &Row| header.split(',').map(|name| row.cell(name)).collect::<Vec<_>>().join(",");
    lines(header, rows, line)
}

fn lines(header: &str, rows: &[Row], line: impl Fn(&Row) -> String) -> String {
    rows.iter().fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

fn read(files: &[&str], options: &Options) -> Result<Fit, String> {
    let source = |text: &&str| ("log".into(), Source::in_memory(text.as_bytes(), u64::MAX));
    let files: Vec<_> = files.iter().map(source).collect();
    Log::read(&files, options, &|| false).map(|log| Fit::of(&log))
}

#[track_caller]
fn fit(text: &str) -> Fit {
    read(&[text], &Options::default()).unwrap()
}

/// The scenario's text, and its report.
fn report(fit: &Fit) -> (String, retrysim::report::Report) {
    let files = FittedFiles::new(fit, "log");
    let text = String::from_utf8(files.scenario.bytes.clone()).unwrap();
    let scenario = files.draft().and_then(|draft| draft.check());
    let scenario = scenario.unwrap_or_else(|error| panic!("{error}\n{text}"));
    let trial = Trial::of(fit, &scenario, &Control::default()).unwrap();
    (text, retrysim::report::of_fit(fit, &trial, &files, "log.toml"))
}
