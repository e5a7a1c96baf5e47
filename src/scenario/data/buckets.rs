//! Dashboard exports: a count or a rate for each bucket of time.

use super::cell::{Measure, count_unit, is_null, looks_numeric};
use super::error::FileError;
use super::hints::{Decimal, Hints};
use super::numbers::{self, Number};
use super::sheet::{Cell, Sheet};
use super::{heading, time_column};
use crate::scenario::model::{Bucket, Buckets};
use crate::units::{
    MINUTE, Nanos, SECOND, seconds, show_count, show_duration, show_number, show_rate,
};

/// The most messages in a file. A float counts exactly well past this.
const MAX_MESSAGES: f64 = 1e14;

/// What a file's figures are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BucketValue {
    /// Messages in the bucket.
    Count,
    /// Messages per second during the bucket.
    RatePerSecond,
}

/// Reads counts or rates and multiplies them by `scale`. Fractions carry over to the next bucket.
pub fn read_buckets(
    text: &str,
    value: BucketValue,
    scale: f64,
    hints: Hints,
) -> Result<Buckets, FileError> {
    if !(scale.is_finite() && scale >= 0.0) {
        return Err(FileError::whole(format!("traffic.scale is {scale}; it must be 0 or more")));
    }
    let (sheet, times) = time_column::read(text, hints)?;
    let column = value_column(&sheet, &times.columns, hints)?;
    let mut rows: Vec<(Nanos, Cell)> = times.at.into_iter().zip(sheet.column(column)).collect();
    rows.sort_by_key(|(at, _)| *at);
    let step = find_step(&rows)?;
    let figures = Figures::new(&sheet, column, value, step, hints)?;

    let mut buckets = Vec::with_capacity(rows.len());
    let (mut missing, mut total, mut carried) = (0, 0.0, 0.0);
    for (index, &(at, cell)) in rows.iter().enumerate() {
        let gap = rows.get(index + 1).map_or(step, |(next, _)| next - at);
        let steps = whole_steps(gap, step).unwrap_or(1);
        let length = if steps == 1 { gap } else { step };
        missing += steps - 1 + u64::from(is_null(cell.text));
        carried += figures.messages(cell, length)? * scale;
        let count = (carried + 0.5).floor();
        carried -= count;
        total += count;
        if !(0.0..=MAX_MESSAGES).contains(&total) {
            return Err(cell.error(format_args!(
                "takes the total over the limit of {} messages; lower it or traffic.scale",
                show_number(MAX_MESSAGES)
            )));
        }
        let start = at - rows[0].0;
        if numbers::within_limit(start + length).is_none() {
            return Err(FileError::at(cell.line, "this bucket ends past the limit of 100 years"));
        }
        buckets.push(Bucket { start, length, count: count as u64 });
    }

    let rate = |bucket: &Bucket| bucket.count as f64 / seconds(bucket.length);
    let echo = format!(
        "{} of {} from {}, {} missing, {} in all, peak {}{}",
        show_count(buckets.len() as f64, "bucket"),
        show_duration(step),
        sheet.list(&[column]),
        show_number(missing as f64),
        show_count(total, "message"),
        show_rate(buckets.iter().map(rate).fold(0.0, f64::max)),
        sheet.skipped_note()
    );
    Ok(Buckets { buckets, echo })
}

fn value_column(sheet: &Sheet, times: &[usize], hints: Hints) -> Result<usize, FileError> {
    let mut columns = sheet.filled_columns();
    columns.retain(|column| !times.contains(column));
    if let Some(name) = hints.column {
        columns = vec![sheet.named("traffic.column", name)?];
        if times.contains(&columns[0]) {
            return Err(FileError::whole(
                "traffic.column names the times; name the figures instead",
            ));
        }
    }
    if columns.len() > 1 {
        // Data frames write their row numbers in a first column with no heading.
        columns.retain(|&column| column > 0 || !sheet.headings[0].is_empty());
        columns.retain(|&column| sheet.column(column).any(|c| looks_numeric(c.text)));
    }
    match columns[..] {
        [column] if sheet.column(column).any(|cell| !is_null(cell.text)) => Ok(column),
        [] | [_] => Err(FileError::whole(
            "there are no figures beside the times; for a row per message, use traffic.trace",
        )),
        _ => Err(FileError::whole(format!(
            "the columns {} all hold figures; set traffic.column to one of them",
            sheet.list(&columns)
        ))),
    }
}

/// How many steps a gap is, give or take a tenth of one: scrapes are late, and days and months vary.
fn whole_steps(gap: Nanos, step: Nanos) -> Option<u64> {
    let steps = (gap + step / 2) / step;
    (steps > 0 && gap.abs_diff(steps * step) <= step / 10).then_some(steps)
}

/// The length of a bucket: the usual gap between sorted rows, of which all others are multiples.
fn find_step(rows: &[(Nanos, Cell)]) -> Result<Nanos, FileError> {
    let gaps =
        || rows.windows(2).map(|pair| (pair[1].0 - pair[0].0, pair[0].1.line, pair[1].1.line));
    if let Some((_, other, line)) = gaps().find(|(gap, ..)| *gap == 0) {
        return Err(FileError::at(
            line,
            format!(
                "this row has the same time as line {other}; keep one row for each bucket, and \
             export in UTC if the clocks went back"
            ),
        ));
    }
    let rounded = |gap: Nanos| whole_steps(gap, SECOND).map_or(gap, |seconds| seconds * SECOND);
    let mut sorted: Vec<Nanos> = gaps().map(|(gap, ..)| rounded(gap)).collect();
    sorted.sort_unstable();
    let tallies = || sorted.chunk_by(|a, b| a == b);
    let most = tallies().map(<[_]>::len).max().unwrap_or(0);
    // CloudWatch leaves out idle minutes, so its true step need not be the commonest gap.
    let is_usual = |same: &&[Nanos]| {
        same.len() == most || same.len() * 4 >= most && same[0].is_multiple_of(MINUTE)
    };
    let Some(&[step, ..]) = tallies().find(is_usual) else {
        return Err(FileError::whole(
            "one row does not show how long a bucket is; give two or more",
        ));
    };
    match gaps().find(|(gap, ..)| whole_steps(*gap, step).is_none()) {
        None => Ok(step),
        Some((gap, other, line)) => Err(FileError::at(
            line,
            format!(
                "this row is {} after line {other}, which does not fit buckets of {}; export at one \
             interval, or add rows of 0 for the empty buckets",
                show_duration(gap),
                show_duration(step)
            ),
        )),
    }
}

/// How a column's figures become messages.
struct Figures {
    value: BucketValue,
    decimal: Decimal,
    /// What a rate is per, unless its cell says.
    period: Nanos,
}

impl Figures {
    fn new(
        sheet: &Sheet,
        column: usize,
        value: BucketValue,
        step: Nanos,
        hints: Hints,
    ) -> Result<Self, FileError> {
        let period = heading::period(&sheet.headings[column]);
        if value == BucketValue::Count && period.is_some_and(|period| period != step) {
            return Err(FileError::whole(format!(
                "{} is the heading of a rate, but traffic.counts takes messages per bucket; use \
                 traffic.rates, or rename the column",
                sheet.list(&[column])
            )));
        }
        let decimal = numbers::decimal_or(hints.decimal, sheet, column)?;
        Ok(Self { value, decimal, period: period.unwrap_or(SECOND) })
    }

    fn messages(&self, cell: Cell, length: Nanos) -> Result<f64, FileError> {
        if is_null(cell.text) {
            return Ok(0.0);
        }
        let number = Number::read(cell, self.decimal)?;
        let Some((factor, measure)) = count_unit(number.unit) else {
            return Err(cell.error("is not a count or a rate of messages; export plain numbers"));
        };
        let amount = number.value * factor;
        let over = |period: Nanos| amount * (length as f64 / period as f64);
        match (self.value, measure) {
            (BucketValue::Count, Measure::Per(_)) => Err(cell.error(
                "is a rate, but traffic.counts takes messages per bucket; use traffic.rates",
            )),
            (BucketValue::Count, _) => Ok(amount),
            (_, Measure::Count) => Err(cell.error(
                "is a count, but traffic.rates takes messages per second; use traffic.counts",
            )),
            (_, Measure::Per(period)) => Ok(over(period)),
            (_, Measure::Unstated) => Ok(over(self.period)),
        }
    }
}
