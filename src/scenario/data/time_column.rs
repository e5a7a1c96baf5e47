//! Finding a traffic file's column of times.

use super::error::FileError;
use super::heading;
use super::hints::Hints;
use super::sheet::Sheet;
use super::source::Source;
use super::times::{first_stamp, holds_epochs};
use crate::scenario::model::limits::TRAFFIC_FILE_ROWS;

/// Surveys a table that has a column of times.
pub fn survey<'s>(source: &'s Source, hints: Hints) -> Result<Sheet<'s>, FileError> {
    let named = hints.time_column.map(heading::plain);
    // CloudWatch's console heads its times `Label`.
    let expected = |cell: &str| match &named {
        Some(name) => heading::plain(cell) == *name,
        None => heading::names_time(cell) || cell.eq_ignore_ascii_case("label"),
    };
    Sheet::survey(source, TRAFFIC_FILE_ROWS, &expected)
}

/// A column, with its partner if dates and times of day stand apart. The dates come first.
pub fn with_partner(sheet: &Sheet, column: usize) -> Vec<usize> {
    let (mut dates, mut clocks) = (sheet.filled_columns(), sheet.filled_columns());
    dates.retain(|&c| first_stamp(sheet, c).is_some_and(|stamp| stamp.clock.is_none()));
    clocks.retain(|&c| first_stamp(sheet, c).is_some_and(|stamp| stamp.day.is_none()));
    match (&dates[..], &clocks[..]) {
        (&[date], &[clock]) if column == date || column == clock => vec![date, clock],
        (&[date], _) if clocks.contains(&column) => vec![date, column],
        _ => vec![column],
    }
}

/// The column of times, or the two.
pub fn choose(sheet: &Sheet, hints: Hints) -> Result<Vec<usize>, FileError> {
    let all = sheet.filled_columns();
    let those = |test: &dyn Fn(usize) -> bool| -> Vec<usize> {
        all.iter().copied().filter(|&column| test(column)).collect()
    };
    let with_partner = |column: usize| with_partner(sheet, column);
    if let Some(name) = hints.time_column {
        return Ok(with_partner(sheet.named("traffic.time_column", name)?));
    }
    if let Some(column) = sheet.find(|name| heading::name_and_unit(name).0 == "at")? {
        return Ok(vec![column]);
    }
    let is_epoch = |column: usize| holds_epochs(sheet, column);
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
