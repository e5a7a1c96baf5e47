//! Measured run lengths.

use super::cell::{is_null, looks_numeric};
use super::error::FileError;
use super::heading;
use super::numbers::{self, Numbers};
use super::row::Cell;
use super::sheet::Sheet;
use super::source::Source;
use crate::scenario::model::limits::TRAFFIC_FILE_ROWS;
use crate::units::{Nanos, SECOND};

/// Reads at least one run length, from a `service_s` column or from the only column.
///
/// Numbers are seconds, unless they or the heading name another unit. Empty cells are left out.
pub fn read_samples(source: &Source) -> Result<Vec<Nanos>, FileError> {
    let sheet = Sheet::survey(source, TRAFFIC_FILE_ROWS, &heading::names_service)?;
    let column = match (service_column(&sheet)?, &sheet.filled_columns()[..]) {
        (Some(column), _) | (None, &[column]) => column,
        (None, columns) => {
            return Err(FileError::whole(format!(
                "any of {} could hold the run lengths; head that column `service_s` or `service_ms`",
                sheet.list(columns)
            )));
        }
    };
    let mut numbers = Numbers::new(&sheet, column, None);
    numbers.fix = "write the numbers with a decimal point, in a file separated by commas";
    // Beside `250ms`, a bare `300` is not safely seconds.
    let mut all_bare = true;
    sheet.scan_while(&mut |row| {
        all_bare = !numbers::has_unit(row.cell(column).text);
        Ok(all_bare)
    })?;
    let unit = sheet.time_unit(column)?.or(all_bare.then_some(SECOND));
    let mut samples = Vec::with_capacity(sheet.rows);
    sheet.scan(|row| match row.cell(column) {
        cell if is_null(cell.text) => Ok(()),
        cell => numbers.duration(cell, unit).map(|length| samples.push(length)),
    })?;
    match samples.is_empty() {
        true => Err(FileError::whole(format!("{} holds no run lengths", sheet.list(&[column])))),
        false => Ok(samples),
    }
}

/// The column of run lengths. A `service` with no numbers in it names a program instead.
pub fn service_column(sheet: &Sheet) -> Result<Option<usize>, FileError> {
    let has_unit = |name: &str| heading::name_and_unit(name).1.is_some();
    if let Some(column) = sheet.find(|name| heading::names_service(name) && has_unit(name))? {
        return Ok(Some(column));
    }
    let is_length = |cell: Cell| looks_numeric(cell.text) || cell.text.starts_with("PT");
    Ok(sheet.find(heading::names_service)?.filter(|&column| sheet.examples(column).any(is_length)))
}
