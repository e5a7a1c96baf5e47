//! Finding a table's column of times, and reading it as times from the start.

use super::cell::looks_numeric;
use super::error::{FileError, quote};
use super::heading;
use super::hints::{DateOrder, Decimal, Hints};
use super::layout::is_value;
use super::numbers::{self, Number};
use super::sheet::{Cell, Sheet};
use super::timestamps::{Day, Stamp, Zone};
use crate::units::{HOUR, MILLISECOND, Nanos, SECOND, seconds};

/// Seconds since 1970 that are taken for dates: the years 1989 to 2103.
const EPOCH_SECONDS: std::ops::Range<f64> = 6e8..4.2e9;

/// A table's times.
pub struct Times {
    /// One for each row, from the start.
    pub at: Vec<Nanos>,
    /// The column that they came from, or the two if dates and times of day stand apart.
    pub columns: Vec<usize>,
}

/// Reads a table that has a column of times, and those times.
pub fn read(text: &str, hints: Hints) -> Result<(Sheet, Times), FileError> {
    let named = hints.time_column.map(heading::plain);
    // CloudWatch's console heads its times `Label`.
    let expected = |cell: &str| match &named {
        Some(name) => heading::plain(cell) == *name,
        None => heading::names_time(cell) || cell.eq_ignore_ascii_case("label"),
    };
    let sheet = Sheet::read(text, &expected)?;
    let columns = choose(&sheet, hints)?;
    for &column in &columns {
        if let Some(cell) = sheet.column(column).find(|cell| cell.text.is_empty()) {
            let name = sheet.list(&[column]);
            return Err(FileError::at(
                cell.line,
                format!("{name} is empty; fill it in or remove the row"),
            ));
        }
    }
    let at = match first_stamp(&sheet, columns[0]) {
        Some(_) => from_earliest(&sheet, columns[0], &read_stamps(&sheet, &columns, hints)?)?,
        None => read_numbers(&sheet, columns[0], hints)?,
    };
    Ok((sheet, Times { at, columns }))
}

/// A column's first number or time, if one is near the top.
fn first_value(sheet: &Sheet, column: usize) -> Option<Cell<'_>> {
    sheet.column(column).take(20).find(|cell| is_value(cell.text))
}

fn first_stamp(sheet: &Sheet, column: usize) -> Option<Stamp<'_>> {
    Stamp::parse(first_value(sheet, column)?.text)
}

/// The unit in which a number is a plausible time since 1970. At most one is.
fn epoch_unit(value: f64) -> Option<Nanos> {
    let units = [SECOND, MILLISECOND, 1_000, 1];
    units.into_iter().find(|&unit| EPOCH_SECONDS.contains(&(value * seconds(unit))))
}

fn choose(sheet: &Sheet, hints: Hints) -> Result<Vec<usize>, FileError> {
    let all = sheet.filled_columns();
    let those = |test: &dyn Fn(usize) -> bool| -> Vec<usize> {
        all.iter().copied().filter(|&column| test(column)).collect()
    };
    let dates = those(&|c| first_stamp(sheet, c).is_some_and(|stamp| stamp.clock.is_none()));
    let clocks = those(&|c| first_stamp(sheet, c).is_some_and(|stamp| stamp.day.is_none()));
    let with_partner = |column: usize| match (&dates[..], &clocks[..]) {
        (&[date], &[clock]) if column == date || column == clock => vec![date, clock],
        (&[date], _) if clocks.contains(&column) => vec![date, column],
        _ => vec![column],
    };
    if let Some(name) = hints.time_column {
        return Ok(with_partner(sheet.named("traffic.time_column", name)?));
    }
    if let Some(column) = sheet.find(|name| heading::name_and_unit(name).0 == "at")? {
        return Ok(vec![column]);
    }
    let is_epoch = |column: usize| {
        let number = first_value(sheet, column).and_then(|c| Number::read(c, Decimal::Point).ok());
        number.is_some_and(|number| epoch_unit(number.value).is_some())
    };
    let is_named = |column: usize| heading::names_time(&sheet.headings[column]);
    let mut found = those(&|c| first_stamp(sheet, c).is_some() || is_named(c) && is_epoch(c));
    if found.is_empty() {
        found = those(&is_named);
    }
    if found.is_empty() {
        found = those(&|c| is_epoch(c) && !heading::plain(&sheet.headings[c]).ends_with("id"));
    }
    match found[..] {
        [] => Err(FileError::whole(format!(
            "none of the columns {} holds times; head one `at_s` (seconds from the start) or \
             `timestamp`, or set traffic.time_column",
            sheet.list(&all)
        ))),
        [column] => Ok(vec![column]),
        [column, _] if with_partner(column).len() == 2 => Ok(with_partner(column)),
        _ => Err(FileError::whole(format!(
            "the columns {} all hold times; set traffic.time_column to one of them",
            sheet.list(&found)
        ))),
    }
}

fn from_earliest(sheet: &Sheet, column: usize, times: &[i128]) -> Result<Vec<Nanos>, FileError> {
    let cells = || times.iter().zip(sheet.column(column));
    let Some((earliest, first)) = cells().min_by_key(|(time, _)| **time) else {
        return Ok(Vec::new());
    };
    let shift = |(time, cell): (&i128, Cell)| {
        numbers::within_limit(time - earliest).ok_or_else(|| {
            cell.error(format_args!(
                "is over the limit of 100 years after {} on line {}; correct one of them",
                quote(first.text),
                first.line
            ))
        })
    };
    cells().map(shift).collect()
}

/// Reads times since 1970, or lengths of time from the start.
fn read_numbers(sheet: &Sheet, column: usize, hints: Hints) -> Result<Vec<Nanos>, FileError> {
    let decimal = numbers::decimal_or(hints.decimal, sheet, column)?;
    let (name, unit) = heading::name_and_unit(&sheet.headings[column]);
    if let Some(cell) = sheet.column(column).find(|cell| !looks_numeric(cell.text)) {
        return Err(not_a_time(cell));
    }
    let first = first_value(sheet, column).map(|cell| Number::read(cell, decimal)).transpose()?;
    let epoch = first.and_then(|number| epoch_unit(number.value));
    let times: Vec<i128> = match epoch.filter(|&epoch| unit.is_none_or(|unit| unit == epoch)) {
        Some(unit) => {
            sheet.column(column).map(|c| read_epoch(c, decimal, unit)).collect::<Result<_, _>>()?
        }
        None => {
            let lengths = sheet.column(column).map(|cell| numbers::duration(cell, decimal, unit));
            if ["at", "offset"].contains(&name.as_str()) {
                return lengths.collect();
            }
            if unit.is_none()
                && let Some(cell) = sheet.column(column).find(|c| !numbers::has_unit(c.text))
            {
                return Err(cell.error(
                    "is neither a date nor a time since 1970; head the column `at_s` if it is \
                     seconds from the start, or format a spreadsheet's day numbers as dates",
                ));
            }
            lengths.map(|length| length.map(i128::from)).collect::<Result<_, _>>()?
        }
    };
    from_earliest(sheet, column, &times)
}

fn read_epoch(cell: Cell, decimal: Decimal, unit: Nanos) -> Result<i128, FileError> {
    let number = Number::read(cell, decimal)?;
    if epoch_unit(number.value) != Some(unit) || !number.unit.is_empty() {
        return Err(cell.error("is not a time since 1970 in the unit of the first row; correct it"));
    }
    // Whole seconds take ten digits and the decimal mark.
    if cell.text.find(['e', 'E']).is_some_and(|length| length < 11) {
        return Err(cell.error("has lost digits in a spreadsheet; export the times again, in full"));
    }
    Ok(number.times(unit) as i128)
}

fn not_a_time(cell: Cell) -> FileError {
    cell.error(
        "is not a time like the rest of its column, such as 2024-01-31 14:05:00; correct it or \
         remove the row",
    )
}

/// Reads dates from the first of `columns`, and times of day from the last.
fn read_stamps(sheet: &Sheet, columns: &[usize], hints: Hints) -> Result<Vec<i128>, FileError> {
    let cells = sheet.column(columns[0]);
    let mut stamps: Vec<Stamp> = Vec::new();
    for (cell, clock) in cells.clone().zip(sheet.column(columns[columns.len() - 1])) {
        let mut stamp = Stamp::parse(cell.text).ok_or_else(|| not_a_time(cell))?;
        if columns.len() > 1 {
            stamp = Stamp {
                day: stamp.day,
                ..Stamp::parse(clock.text).ok_or_else(|| not_a_time(clock))?
            };
        }
        let first = stamps.first().unwrap_or(&stamp);
        if first.day.is_some() != stamp.day.is_some() {
            return Err(not_a_time(cell));
        }
        if first.zone != stamp.zone
            && !matches!((first.zone, stamp.zone), (Zone::Offset(_), Zone::Offset(_)))
        {
            return Err(clock.error(
                "differs from the first row in its time zone; export all in UTC, or all with offsets",
            ));
        }
        if stamp.day.is_none() && cell.text.matches(':').count() < 2 {
            return Err(
                cell.error("could be hours and minutes, or minutes and seconds; add the date")
            );
        }
        stamps.push(stamp);
    }
    let times = resolve_dates(&stamps, cells.clone(), hints.date_order)?;
    let jump = times.windows(2).position(|pair| pair[0].abs_diff(pair[1]) > u128::from(12 * HOUR));
    match jump.and_then(|row| cells.clone().nth(row + 1)) {
        Some(cell) if stamps[0].day.is_none() => {
            Err(cell.error("may be on another day; add the dates"))
        }
        _ => Ok(times),
    }
}

/// Settles day against month for a whole column, where it makes a difference.
fn resolve_dates<'a>(
    stamps: &[Stamp],
    cells: impl Iterator<Item = Cell<'a>> + Clone,
    order: Option<DateOrder>,
) -> Result<Vec<i128>, FileError> {
    let rows = stamps.iter().zip(cells);
    let under = |order: DateOrder| -> Result<Vec<i128>, FileError> {
        let no_such_day = |stamp: &Stamp| match (stamp.day, order) {
            (Some(Day::Unordered(..)), DateOrder::DayFirst) => "is no date with the day first",
            (Some(Day::Unordered(..)), DateOrder::MonthFirst) => "is no date with the month first",
            _ => "is not in the calendar",
        };
        let fail =
            |stamp, cell: Cell| cell.error(format_args!("{}; correct it", no_such_day(stamp)));
        rows.clone()
            .map(|(stamp, cell)| stamp.nanos(order).ok_or_else(|| fail(stamp, cell)))
            .collect()
    };
    let unordered = rows.clone().find(|(stamp, _)| matches!(stamp.day, Some(Day::Unordered(..))));
    let (None, Some((_, example))) = (order, unordered) else {
        return under(order.unwrap_or(DateOrder::DayFirst));
    };
    let is_dotted = example.text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('.');
    let same_spacing = |a: &[i128], b: &[i128]| a.iter().zip(b).all(|(x, y)| x - a[0] == y - b[0]);
    match (under(DateOrder::DayFirst), under(DateOrder::MonthFirst)) {
        (Ok(day), Ok(month)) if is_dotted || same_spacing(&day, &month) => Ok(day),
        (Ok(_), Ok(_)) => Err(example.error(
            "could have the day or the month first; set traffic.date_order to \"day-first\" or \
             \"month-first\"",
        )),
        (Ok(times), _) | (_, Ok(times)) => Ok(times),
        // The order that held for longer is the likelier one.
        (Err(day), Err(month)) => Err(if day.line >= month.line { day } else { month }),
    }
}
