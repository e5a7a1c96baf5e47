//! Traces: a row for each message.

use super::cell::is_null;
use super::error::FileError;
use super::hints::{Decimal, Hints};
use super::numbers::{self, Number};
use super::samples::service_column;
use super::sheet::{Cell, Sheet};
use super::{heading, time_column};
use crate::scenario::model::Fails;
use crate::units::{Nanos, SECOND, seconds, show_count, show_duration, show_rate};

/// One recorded message. What its row leaves empty is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TraceRow {
    /// Its line in the file.
    pub line: u64,
    /// When it arrives.
    pub at: Nanos,
    /// Its name in the results.
    pub id: Option<Box<str>>,
    /// Its ordering key.
    pub key: Option<Box<str>>,
    /// Its job type.
    pub job: Option<Box<str>>,
    /// The length of each of its runs.
    pub service: Option<Nanos>,
    /// Which of its runs fail.
    pub fails: Option<Fails>,
}

/// Recorded messages.
#[derive(Clone, Debug)]
pub struct Trace {
    /// At least one, in order of arrival. Ties keep the file's order.
    pub rows: Vec<TraceRow>,
    /// One line on what was read: rows, span, mean and peak rate, ignored columns.
    pub echo: String,
}

/// Reads a trace: a column of times, and optionally `id`, `key`, `job`, `service_s` and `fails`.
pub fn read_trace(text: &str, hints: Hints) -> Result<Trace, FileError> {
    let (sheet, times) = time_column::read(text, hints)?;
    let row = |(&at, cell): (&Nanos, Cell)| TraceRow { line: cell.line, at, ..TraceRow::default() };
    let mut rows: Vec<TraceRow> = times.at.iter().zip(sheet.column(0)).map(row).collect();
    let mut ignored = sheet.filled_columns();
    ignored.retain(|column| !times.columns.contains(column));

    let find = |name: &str| sheet.find(|heading| heading::plain(heading) == name);
    let (id, key, job, fails) = (find("id")?, find("key")?, find("job")?, find("fails")?);
    let service = service_column(&sheet)?;
    ignored.retain(|&column| ![id, key, job, service, fails].contains(&Some(column)));
    for (name, found) in [("key", key), ("job", job), ("service_s", service), ("fails", fails)] {
        if found.is_none() {
            refuse_near_miss(&sheet, &ignored, name)?;
        }
    }

    let cells = |column: Option<usize>| column.into_iter().flat_map(|column| sheet.column(column));
    for (row, cell) in rows.iter_mut().zip(cells(id)) {
        row.id = (!cell.text.is_empty()).then(|| cell.text.into());
    }
    for (row, cell) in rows.iter_mut().zip(cells(key)) {
        row.key = read_name(cell)?;
    }
    for (row, cell) in rows.iter_mut().zip(cells(job)) {
        row.job = read_name(cell)?;
    }
    if let Some(column) = service {
        let decimal = numbers::decimal_or(hints.decimal, &sheet, column)?;
        let unit = heading::name_and_unit(&sheet.headings[column]).1;
        for (row, cell) in rows.iter_mut().zip(cells(service)).filter(|(_, c)| !is_null(c.text)) {
            row.service = Some(numbers::duration(cell, decimal, unit)?);
        }
    }
    if let Some(column) = fails {
        let decimal = numbers::decimal_or(hints.decimal, &sheet, column)?;
        for (row, cell) in rows.iter_mut().zip(cells(fails)).filter(|(_, c)| !is_null(c.text)) {
            row.fails = Some(read_fails(cell, decimal)?);
        }
    }

    rows.sort_by_key(|row| row.at);
    let mut echo = describe(&rows);
    if !ignored.is_empty() {
        echo += &format!("; ignored {}", sheet.list(&ignored));
    }
    Ok(Trace { rows, echo: echo + &sheet.skipped_note() })
}

/// Refuses to ignore a column that looks like a slip for `name`.
fn refuse_near_miss(sheet: &Sheet, ignored: &[usize], name: &str) -> Result<(), FileError> {
    let is_near = |column: &&usize| {
        let heading = heading::plain(&sheet.headings[**column]);
        match name {
            "key" | "job" => heading.strip_suffix('s') == Some(name),
            "fails" if heading == "failures" => true,
            "fails" => strsim::osa_distance(&heading, name) <= 1,
            _ => ["service_s", "service_ms"].iter().any(|n| strsim::osa_distance(&heading, n) <= 1),
        }
    };
    ignored.iter().find(is_near).map_or(Ok(()), |&column| {
        Err(FileError::whole(format!(
            "the column {} looks like `{name}`; correct its heading, or give it a quite different \
             one to have it ignored",
            sheet.list(&[column])
        )))
    })
}

/// Reads a key or a job type. Two of them could merge where characters were lost in decoding.
fn read_name(cell: Cell) -> Result<Option<Box<str>>, FileError> {
    match cell.text.contains(char::REPLACEMENT_CHARACTER) {
        true => Err(cell.error("has a character that is not UTF-8; save the file as CSV in UTF-8")),
        false => Ok((!cell.text.is_empty()).then(|| cell.text.into())),
    }
}

fn read_fails(cell: Cell, decimal: Decimal) -> Result<Fails, FileError> {
    if cell.text.eq_ignore_ascii_case("always") {
        return Ok(Fails::Always);
    }
    match Number::read(cell, decimal) {
        Ok(Number { value, unit: "", .. }) if f64::from(value as u32) == value => {
            Ok(Fails::First(value as u32))
        }
        _ => {
            Err(cell.error("is not a value for `fails`; write a whole number of runs, or `always`"))
        }
    }
}

fn describe(rows: &[TraceRow]) -> String {
    let count = show_count(rows.len() as f64, "message");
    let span = rows.last().zip(rows.first()).map_or(0, |(last, first)| last.at - first.at);
    if span == 0 {
        return format!("{count} at one instant");
    }
    let by_second = rows.chunk_by(|a, b| a.at / SECOND == b.at / SECOND);
    format!(
        "{count} over {}, {} on average, {} in the busiest second",
        show_duration(span),
        show_rate(rows.len() as f64 / seconds(span)),
        by_second.map(<[_]>::len).max().unwrap_or(0)
    )
}
