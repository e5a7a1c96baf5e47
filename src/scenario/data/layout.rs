//! Where a file's table starts, below whatever titles it has.

use super::cell::{is_null, looks_numeric};
use super::timestamps::Stamp;

/// How a file's first rows are laid out under one delimiter.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The row of headings, if there is one.
    pub header: Option<usize>,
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
    let start = header.map(|row| row + 1).or_else(|| first_data_row(rows))?;
    let data = &rows[start..];
    let fits_under = |header: usize| {
        let too_long = data.iter().filter(|row| overflows(row, rows[header].len())).count();
        too_long * 2 < data.len().max(1)
    };
    // Above timestamps, a row too short to be a header is a title.
    let is_title = |row: usize| !fits_under(row) && Stamp::parse(data[0][0]).is_some();
    let recognized = header.is_some();
    let header = header.or_else(|| start.checked_sub(1).filter(|&row| !is_title(row)));
    let width = rows[header.unwrap_or(start)].len();
    let fits = header.map_or_else(|| data.iter().all(|row| row.len() == width), fits_under);
    Some(Layout { header, start, recognized, fits, width })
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

/// The first row that starts with a value, or that opens a column of timestamps.
fn first_data_row(rows: &[Vec<&str>]) -> Option<usize> {
    let opens_stamps = |index: usize| {
        let next = rows.get(index + 1).unwrap_or(&rows[index]);
        let mut pairs = rows[index].iter().zip(next);
        pairs.any(|(cell, below)| Stamp::parse(cell).and(Stamp::parse(below)).is_some())
    };
    let first = (0..rows.len()).find(|&row| starts_with_value(&rows[row]) || opens_stamps(row))?;
    // A damaged first row must be reported, not taken for the header.
    let is_data = |row: &&Vec<&str>| {
        row.iter().any(|cell| is_value(cell)) || row.iter().all(|cell| is_null(cell))
    };
    Some(first - rows[..first].iter().rev().take_while(is_data).count())
}
