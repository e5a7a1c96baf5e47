//! Measured run lengths.

use super::cell::{is_null, looks_numeric};
use super::error::FileError;
use super::heading;
use super::numbers;
use super::sheet::{Cell, Sheet};
use crate::units::{Nanos, SECOND};

/// Reads at least one run length, from a `service_s` column or from the only column.
///
/// Numbers are seconds, unless they or the heading name another unit. Empty cells are left out.
pub fn read_samples(text: &str) -> Result<Vec<Nanos>, FileError> {
    let sheet = Sheet::read(text, &heading::names_service)?;
    let column = match (service_column(&sheet)?, &sheet.filled_columns()[..]) {
        (Some(column), _) | (None, &[column]) => column,
        (None, columns) => {
            return Err(FileError::whole(format!(
                "any of {} could hold the run lengths; head that column `service_s` or `service_ms`",
                sheet.list(columns)
            )));
        }
    };
    let fix = "write the numbers with a decimal point, in a file separated by commas";
    let decimal = numbers::decimal_mark(&sheet, column, fix)?;
    let cells = sheet.column(column).filter(|cell| !is_null(cell.text));
    // Beside `250ms`, a bare `300` is not safely seconds.
    let all_bare = !cells.clone().any(|cell| numbers::has_unit(cell.text));
    let unit = heading::name_and_unit(&sheet.headings[column]).1.or(all_bare.then_some(SECOND));
    let samples: Vec<Nanos> =
        cells.map(|cell| numbers::duration(cell, decimal, unit)).collect::<Result<_, _>>()?;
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
    Ok(sheet.find(heading::names_service)?.filter(|&column| sheet.column(column).any(is_length)))
}
