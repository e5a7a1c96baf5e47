//! A poison message's attempts, as a table, a CSV file and JSON.

use serde_json::{Value, json};

use crate::report::{Block, File, sheet};
use crate::scenario::{Exhausted, Wait};
use crate::study::check::Check;
use crate::study::check::schedule::{Attempt, Ending, Schedule};
use crate::units::{LONGEST, Nanos, seconds, show_duration, show_number};

/// The most rows of the table, and of the files. A longer schedule shows its start and its end.
const TABLE_ROWS: usize = 26;
pub(super) const FILE_ROWS: usize = 1_000;

const COLUMNS: [&str; 7] =
    ["attempt", "start_s", "earliest_start_s", "latest_start_s", "end_s", "wait_s", "then"];

/// The first attempts and the last, `most` in all.
pub(super) fn shown(schedule: &Schedule, most: usize) -> impl Iterator<Item = &Attempt> {
    let first = if schedule.listed.len() <= most { most } else { most.min(FILE_ROWS) - 1 };
    let has_last =
        schedule.listed.len() > first && schedule.end.is_some() && schedule.attempts.is_some();
    schedule.listed.iter().take(first).chain(has_last.then(|| schedule.last()))
}

/// When an attempt starts under another draw of the jitter, if it is made.
fn start_in(schedule: &Schedule, number: u64) -> Option<Nanos> {
    let index = schedule.listed.binary_search_by_key(&number, |attempt| attempt.number).ok()?;
    Some(schedule.listed[index].start)
}

/// The time from the end of an attempt's runs to the next attempt, or to the end of the message.
fn wait(schedule: &Schedule, attempt: &Attempt) -> Option<Nanos> {
    let next = start_in(schedule, attempt.number + 1).unwrap_or(attempt.until);
    next.min(schedule.end.unwrap_or(next)).checked_sub(attempt.end).filter(|&wait| wait > 0)
}

/// What follows an attempt.
fn then(check: &Check, attempt: &Attempt) -> &'static str {
    let (schedule, retry) = (&check.poison.typical, &check.poison.retry);
    let is_last = attempt.number == schedule.last().number && schedule.end.is_some();
    match retry.wait {
        _ if is_last && schedule.ending == Ending::Retention => "deleted by retention",
        _ if is_last && schedule.ending == Ending::Expiry => "deleted by the age limit",
        _ if is_last && schedule.ending == Ending::LostInCrash => "lost in the crash",
        _ if is_last && retry.exhausted == Exhausted::Drop => "dropped",
        _ if is_last => "dead-lettered",
        _ if attempt.loses_lease => "lease ends under the worker",
        Wait::Lease => "waits for the lease to end",
        _ if schedule.manner.crashes => "worker crashes",
        _ if attempt.until == attempt.end => "retried at once",
        Wait::Worker => "worker sleeps",
        Wait::Broker => "broker holds it",
    }
}

pub(super) fn heading(check: &Check) -> &'static str {
    match check.poison.retry.backoff.is_random() {
        true => "A poison message's attempts, with waits of mean length",
        false => "A poison message's attempts",
    }
}

pub(super) fn table(check: &Check) -> Block {
    let (life, has_jitter) = (&check.poison, check.poison.retry.backoff.is_random());
    let schedule = &life.typical;
    let most = if schedule.listed.len() <= TABLE_ROWS { TABLE_ROWS } else { TABLE_ROWS / 2 };
    let cells = |[number, start, range, wait, then]: [String; 5]| -> Vec<String> {
        [number, start].into_iter().chain(has_jitter.then_some(range)).chain([wait, then]).collect()
    };
    let gap = || cells(["...", "", "", "", ""].map(String::from));
    let (mut rows, mut expected) = (Vec::new(), 1);
    for attempt in shown(schedule, most) {
        rows.extend((attempt.number != expected).then(gap));
        expected = attempt.number + 1;
        let range =
            match [&life.shortest, &life.longest].map(|other| start_in(other, attempt.number)) {
                [Some(earliest), Some(latest)] if earliest == latest => String::new(),
                [Some(earliest), Some(latest)] => {
                    format!("{} to {}", show_duration(earliest), show_duration(latest))
                }
                [Some(earliest), None] => format!("{} or later", show_duration(earliest)),
                [None, _] => String::new(),
            };
        rows.push(cells([
            show_number(attempt.number as f64),
            show_duration(attempt.start),
            range,
            wait(schedule, attempt).map(show_duration).unwrap_or_default(),
            then(check, attempt).into(),
        ]));
    }
    rows.extend((schedule.end.is_none() || schedule.attempts.is_none()).then(gap));
    Block::Table(
        cells(
            ["attempt", "starts at", "with jitter", "then waits", "what follows"].map(String::from),
        ),
        rows,
    )
}

/// The times of [`COLUMNS`]. One that is over 100 years is left out.
fn times(check: &Check, attempt: &Attempt) -> [Option<Nanos>; 5] {
    let life = &check.poison;
    [
        Some(attempt.start),
        start_in(&life.shortest, attempt.number),
        start_in(&life.longest, attempt.number),
        Some(attempt.end),
        wait(&life.typical, attempt),
    ]
    .map(|time| time.filter(|&time| time <= LONGEST))
}

pub(super) fn sheet(check: &Check) -> File {
    let row = |attempt: &Attempt| {
        let times = times(check, attempt).map(|time| time.map(sheet::time).unwrap_or_default());
        let number = [attempt.number.to_string()];
        number.into_iter().chain(times).chain([then(check, attempt).into()]).collect()
    };
    sheet::file("schedule.csv", &COLUMNS, shown(&check.poison.typical, FILE_ROWS).map(row))
}

pub(super) fn json(check: &Check) -> Value {
    let row = |attempt: &Attempt| -> Value {
        let times = times(check, attempt).map(|time| json!(time.map(seconds)));
        let cells =
            [json!(attempt.number)].into_iter().chain(times).chain([json!(then(check, attempt))]);
        COLUMNS.into_iter().zip(cells).collect()
    };
    shown(&check.poison.typical, FILE_ROWS).map(row).collect()
}
