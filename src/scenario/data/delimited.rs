//! Rows from text with commas, semicolons, tabs or bars between its cells.

use std::io::Read;

use super::error::FileError;
use super::layout::{self, Layout};
use super::row::{MAX_COLUMNS, Row, Visit};
use super::source::Source;
use super::timestamps::Stamp;
use crate::units::show_number;

/// How many rows are searched for the header.
const PREVIEW_ROWS: usize = 200;
/// More totals and notes than this in a row are taken for data.
const MOST_FOOTERS: usize = 1_000;
/// Put after the text. It makes a blank row, unless a quotation mark is still open.
const END: &str = "\n\u{1a}";

/// A delimited file's table.
pub struct Table {
    /// One for each column; empty where the file gives none.
    pub headings: Vec<String>,
    /// The cells of a row of units under the header, if there is one.
    pub units: Vec<String>,
    pub delimiter: u8,
    /// How many rows come before the data, blank ones aside.
    start: usize,
}

impl Table {
    /// Finds the delimiter and the header. `expected` recognizes a heading.
    pub fn find(source: &Source, expected: &dyn Fn(&str) -> bool) -> Result<Self, FileError> {
        let preview = |delimiter: u8| {
            let mut rows = Vec::new();
            split(source, delimiter, &mut |row| {
                rows.push(row.clone());
                Ok(rows.len() < PREVIEW_ROWS)
            })
            .map(|()| rows)
        };
        let under = |delimiter: u8| {
            let rows = preview(delimiter).ok()?;
            let rows: Vec<Vec<_>> = rows.iter().map(|row| row.cells().collect()).collect();
            let Layout { header, units, start, recognized, fits, width } =
                layout::find(&rows, expected)?;
            let cells = |row: usize| rows[row].iter().map(|&cell| cell.into()).collect();
            let headings = header.map_or_else(|| vec![String::new(); width], cells);
            let table = Self { headings, units: units.map_or(Vec::new(), cells), delimiter, start };
            Some(((recognized, fits, width), table))
        };
        // The last wins a tie. A spreadsheet may have saved a file with a `sep=` line again, with
        // another delimiter.
        let delimiters = b",|;\t".iter().copied().chain(declared_delimiter(source)?);
        match delimiters.filter_map(under).max_by_key(|(merit, _)| *merit) {
            Some((_, table)) => Ok(table),
            None => preview(b',').and(Err(FileError::whole(
                "the file has no table of times or numbers; it needs a header row, then rows of \
                 cells separated by commas, semicolons or tabs",
            ))),
        }
    }

    /// Visits the rows of data. Gives the line from which totals or notes were left out.
    pub fn scan(&self, source: &Source, visit: Visit) -> Result<Option<u64>, FileError> {
        let mut checked = |row: &Row| match row
            .cells()
            .skip(self.headings.len())
            .position(|cell| !cell.is_empty())
        {
            Some(beyond) => Err(row.cell(self.headings.len() + beyond).error(
                "lies beyond the header's last column; give it a heading, or put quotation \
                     marks around a cell that holds the delimiter",
            )),
            None => visit(row),
        };
        let (mut seen, mut footers) = (0, Vec::new());
        split(source, self.delimiter, &mut |row| {
            seen += 1;
            // Exports that were joined end to end repeat their header.
            let is_header = row.cells().eq(&self.headings) || row.cells().eq(&self.units);
            if seen <= self.start || is_header || is_comment(row) {
                return Ok(true);
            }
            if footers.len() < MOST_FOOTERS && self.is_footer(row) {
                footers.push(row.clone());
                return Ok(true);
            }
            for held in footers.drain(..) {
                if !checked(&held)? {
                    return Ok(false);
                }
            }
            checked(row)
        })?;
        Ok(footers.first().map(|row| row.line))
    }

    /// Whether a row, if no data follows, is a total or a note in words such as `(12 rows)`.
    fn is_footer(&self, row: &Row) -> bool {
        let mut filled = row.cells().filter(|cell| !cell.is_empty());
        let first = filled.next().unwrap_or_default();
        let word = first.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_total =
            ["total", "totals", "grand total", "sum"].iter().any(|t| word.eq_ignore_ascii_case(t));
        let is_note = self.headings.len() > 1
            && filled.next().is_none()
            && first.contains(' ')
            && !first.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
        (is_total || is_note) && row.cells().all(|cell| Stamp::parse(cell).is_none())
    }
}

/// Whether a row is only a `# comment`, or the fence around a table pasted from Markdown.
fn is_comment(row: &Row) -> bool {
    let mut cells = row.cells();
    cells.next().is_some_and(|first| first.starts_with("# ") || first == "```")
        && cells.all(str::is_empty)
}

/// Visits each row that is not blank, but for Excel's `sep=;` line.
fn split(source: &Source, delimiter: u8, visit: Visit) -> Result<(), FileError> {
    let mut text = source.open()?;
    let is_declared = declared_delimiter(source)?.is_some();
    if is_declared {
        text.skip_until(b'\n')?;
    }
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.chain(END.as_bytes()));
    let (mut record, mut row) = (csv::StringRecord::new(), Row::default());
    while reader.read_record(&mut record).map_err(|error| FileError::whole(error.to_string()))? {
        let text = record.as_slice();
        let breaks = if text.contains('\n') { text.matches('\n').count() as u64 } else { 0 };
        let last_line = reader.position().line() + u64::from(is_declared);
        // A stray mark runs on to the end, or to the mark that should open a later cell.
        let runs_on = |cell: &str| {
            cell.contains('\n') && cell.ends_with('"') && cell.matches('"').count() % 2 == 1
        };
        let is_open = text.ends_with(END);
        row.restart(last_line - breaks - u64::from(!is_open));
        if is_open || breaks > 0 && record.iter().any(runs_on) {
            return Err(FileError::at(row.line, "a quotation mark is never closed; remove it"));
        }
        if record.len() > MAX_COLUMNS {
            let limit = show_number(MAX_COLUMNS as f64);
            return Err(FileError::at(
                row.line,
                format!("this is over the limit of {limit} columns"),
            ));
        }
        record.iter().enumerate().for_each(|(column, cell)| row.set(column, tidy(cell)));
        if !row.is_blank() && !visit(&row)? {
            break;
        }
    }
    Ok(())
}

fn declared_delimiter(source: &Source) -> Result<Option<u8>, FileError> {
    let head = source.head(6)?;
    Ok(match head.strip_prefix(b"\"").unwrap_or(&head).split_at_checked(4) {
        Some((key, &[delimiter, ..])) if key.eq_ignore_ascii_case(b"sep=") => {
            Some(delimiter).filter(|&delimiter| delimiter.is_ascii() && delimiter != b'\n')
        }
        _ => None,
    })
}

/// Trims spaces, and the quotation marks of `a, "b"` and of Excel's `="b"`.
fn tidy(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    let opened = cell.strip_prefix("=\"").or_else(|| cell.strip_prefix('"'));
    opened.and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}
