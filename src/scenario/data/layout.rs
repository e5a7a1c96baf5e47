//! Where a file's table starts, below whatever titles it has.

use super::cell::{count_unit, is_null, looks_numeric};
use super::heading;
use super::timestamps::Stamp;

/// How a file's first rows are laid out under one delimiter.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The row of headings, if there is one.
    pub header: Option<usize>,
    /// A row of units under the header, if there is one.
    pub units: Option<usize>,
    /// The first row of data.
    pub start: usize,
    /// Whether the header has a heading that the reader expects.
    pub recognized: bool,
    /// Whether most rows fit under the header or, without one, all are equally long.
    pub fits: bool,
    /// The number of columns.
    pub width: usize,
}

/// Whether a cell holds a number or a time.
pub fn is_value(cell: &str) -> bool {
    looks_numeric(cell) || Stamp::parse(cell).is_some()
}

/// Finds the table in a file's first rows, none of them blank.
pub fn find(rows: &[Vec<&str>], expected: &dyn Fn(&str) -> bool) -> Option<Layout> {
    let header = expected_header(rows, expected);
    let start = match header {
        Some(row) => row + 1 + usize::from(holds_units(rows, row + 1)),
        None => first_data_row(rows)?,
    };
    let is_under_header = |row: usize| header.is_none_or(|header| header + 1 == row);
    let units = start.checked_sub(1).filter(|&row| is_under_header(row) && holds_units(rows, row));
    let data = &rows[start..];
    let fits_under = |header: usize| {
        let too_long = data.iter().filter(|row| overflows(row, rows[header].len())).count();
        too_long * 2 < data.len().max(1)
    };
    // Above timestamps, a row too short to be a header is a title.
    let is_title = |row: usize| !fits_under(row) && Stamp::parse(data[0][0]).is_some();
    let recognized = header.is_some();
    let header =
        header.or_else(|| units.unwrap_or(start).checked_sub(1).filter(|&row| !is_title(row)));
    let width = rows[header.unwrap_or(start)].len();
    let fits = header.map_or_else(|| data.iter().all(|row| row.len() == width), fits_under);
    Some(Layout { header, units, start, recognized, fits, width })
}

/// Whether a row gives the units of the one above: it has a unit and no value, and values follow.
fn holds_units(rows: &[Vec<&str>], row: usize) -> bool {
    let is_unit = |cell: &&str| {
        let unit = heading::bare(cell);
        let is_for_times =
            ["utc", "epoch", "yyyy", "hh:mm"].iter().any(|word| unit.to_lowercase().contains(word));
        !unit.is_empty()
            && (is_for_times || heading::time_unit(unit).is_some() || count_unit(unit).is_some())
    };
    let has_value = |row: &Vec<&str>| row.iter().any(|cell| is_value(cell));
    match row.checked_sub(1).and_then(|above| rows.get(above..row + 2)) {
        Some([above, units, below]) => {
            // A dash stands for a figure with no unit.
            let are_dashes = units.iter().all(|&cell| ["", "-"].contains(&heading::bare(cell)));
            (are_dashes || units.iter().any(is_unit))
                && above.len() >= units.len()
                && !has_value(above)
                && !units.iter().any(|cell| is_value(cell) && !is_unit(cell))
                && has_value(below)
                // A title has one cell, and the header below it may be named for a unit.
                && above.iter().filter(|cell| !cell.is_empty()).count()
                    >= units.iter().filter(|cell| !cell.is_empty()).count()
        }
        _ => false,
    }
}

fn overflows(row: &[&str], width: usize) -> bool {
    row.iter().skip(width).any(|cell| !cell.is_empty())
}

fn starts_with_value(row: &[&str]) -> bool {
    row.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| is_value(cell))
}

/// The row with an expected heading. One with a value below wins over a title like `Time,UTC`.
fn expected_header(rows: &[Vec<&str>], expected: &dyn Fn(&str) -> bool) -> Option<usize> {
    let data = rows.windows(2).position(|pair| pair.iter().all(|row| starts_with_value(row)));
    let mut found = None;
    for (index, row) in rows.iter().enumerate().take(data.map_or(rows.len(), |row| row + 1)) {
        if row.iter().any(|cell| Stamp::parse(cell).is_some()) {
            continue;
        }
        for column in (0..row.len()).filter(|&column| expected(row[column])) {
            let below = rows.get(index + 1).and_then(|next| next.get(column));
            if below.is_some_and(|cell| is_value(cell)) {
                return Some(index);
            }
            found = found.or(Some(index));
        }
    }
    found
}

/// The first row that starts with a value, or that opens a column of timestamps; failing that, the
/// first with a value anywhere.
fn first_data_row(rows: &[Vec<&str>]) -> Option<usize> {
    let opens_stamps = |index: usize| {
        let next = rows.get(index + 1).unwrap_or(&rows[index]);
        let mut pairs = rows[index].iter().zip(next);
        pairs.any(|(cell, below)| Stamp::parse(cell).and(Stamp::parse(below)).is_some())
    };
    let has_value = |row: usize| rows[row].iter().any(|cell| is_value(cell));
    let first = (0..rows.len()).find(|&row| starts_with_value(&rows[row]) || opens_stamps(row));
    let first = first.or_else(|| (1..rows.len()).find(|&row| has_value(row)))?;
    // A damaged first row must be reported, not taken for the header.
    let is_data = |row: &&Vec<&str>| {
        row.iter().any(|cell| is_value(cell)) || row.iter().all(|cell| is_null(cell))
    };
    Some(first - rows[..first].iter().rev().take_while(is_data).count())
}
