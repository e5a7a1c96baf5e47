//! Text to a header and rows of trimmed cells.

use std::ops::Range;

use super::error::{FileError, quote};
use super::heading;
use super::layout::{self, Layout};
use super::timestamps::Stamp;
use crate::scenario::model::limits::TRAFFIC_FILE_ROWS;
use crate::units::show_number;

/// How many rows are searched for the header.
const PREVIEW_ROWS: usize = 200;
/// The most columns that a table may have: as many as a spreadsheet has.
const MAX_COLUMNS: usize = 16_384;

/// A cell, and the line on which its row starts.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub line: u64,
    pub text: &'a str,
}

impl Cell<'_> {
    /// An error that quotes this cell and goes on with `problem`.
    pub fn error(self, problem: impl std::fmt::Display) -> FileError {
        FileError::at(self.line, format!("{} {problem}", quote(self.text)))
    }
}

struct Row {
    line: u64,
    /// Its part of `Sheet::bounds`.
    cells: Range<usize>,
}

/// A table. All cells share one string, since there can be millions of rows.
pub struct Sheet {
    /// One for each column; empty where the file gives none.
    pub headings: Vec<String>,
    pub delimiter: u8,
    rows: Vec<Row>,
    text: String,
    /// Cell `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    /// Lines of totals and notes that were left out.
    skipped: Vec<u64>,
}

impl Sheet {
    /// Reads a table of at least one row. `expected` recognizes a heading, to find the header.
    pub fn read(text: &str, expected: &dyn Fn(&str) -> bool) -> Result<Self, FileError> {
        if text.contains('\0') {
            return Err(FileError::whole("the file is not UTF-8 text; save it as CSV in UTF-8"));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let (text, delimiters) = declared_delimiter(&text);
        let preview = |&delimiter: &u8| {
            let sheet = Self::split(text, delimiter, PREVIEW_ROWS).ok()?;
            let rows: Vec<Vec<_>> = sheet.rows.iter().map(|r| sheet.cells(r).collect()).collect();
            Some((delimiter, layout::find(&rows, expected)?))
        };
        let best = delimiters.iter().filter_map(preview);
        let best = best.max_by_key(|(_, layout)| (layout.recognized, layout.fits, layout.width));
        let Some((delimiter, layout)) = best else {
            Self::split(text, delimiters[0], PREVIEW_ROWS)?;
            return Err(FileError::whole(
                "the file has no table of times or numbers; it needs a header row, then rows of \
                 cells separated by commas, semicolons or tabs",
            ));
        };
        let mut sheet = Self::split(text, delimiter, TRAFFIC_FILE_ROWS + layout.start + 1)?;
        sheet.keep_table(layout)?;
        Ok(sheet)
    }

    /// Splits up to `limit` rows into cells, leaving out the blank ones.
    fn split(text: &str, delimiter: u8, limit: usize) -> Result<Self, FileError> {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        let (headings, rows, skipped) = (Vec::new(), Vec::new(), Vec::new());
        let mut sheet =
            Self { headings, delimiter, rows, text: String::new(), bounds: vec![0], skipped };
        let mut record = csv::StringRecord::new();
        while sheet.rows.len() < limit {
            let from = reader.position().clone();
            if !reader.read_record(&mut record).map_err(|e| FileError::whole(e.to_string()))? {
                break;
            }
            let raw = &text.as_bytes()[from.byte() as usize..reader.position().byte() as usize];
            let line = from.line() + raw.iter().take_while(|&&byte| byte == b'\n').count() as u64;
            let quotes = raw.iter().filter(|&&byte| byte == b'"').count();
            if quotes % 2 == 1 && record.as_slice().contains('\n') {
                return Err(FileError::at(line, "a quotation mark is never closed; remove it"));
            }
            if record.len() > MAX_COLUMNS {
                let limit = show_number(MAX_COLUMNS as f64);
                return Err(FileError::at(
                    line,
                    format!("this is over the limit of {limit} columns"),
                ));
            }
            if record.iter().any(|cell| !tidy(cell).is_empty()) {
                let first = sheet.bounds.len() - 1;
                for cell in &record {
                    sheet.text.push_str(tidy(cell));
                    sheet.bounds.push(sheet.text.len());
                }
                sheet.rows.push(Row { line, cells: first..first + record.len() });
            }
        }
        Ok(sheet)
    }

    /// Takes the header, and drops the rows that are not data.
    fn keep_table(&mut self, Layout { header, start, width, .. }: Layout) -> Result<(), FileError> {
        self.headings = match header {
            Some(header) => self.cells(&self.rows[header]).map(String::from).collect(),
            None => vec![String::new(); width],
        };
        let mut rows = self.rows.split_off(start);
        if rows.len() > TRAFFIC_FILE_ROWS {
            return Err(FileError::whole(format!(
                "the file is over the limit of {} rows; use a shorter stretch of it",
                show_number(TRAFFIC_FILE_ROWS as f64)
            )));
        }
        // Exports that were joined end to end repeat their header.
        rows.retain(|row| !self.cells(row).eq(&self.headings) && !self.is_comment(row));
        while let Some(row) = rows.pop_if(|row| self.is_footer(row)) {
            self.skipped.push(row.line);
        }
        self.rows = rows;
        for row in &self.rows {
            if let Some(text) = self.cells(row).skip(width).find(|cell| !cell.is_empty()) {
                return Err(Cell { line: row.line, text }.error(
                    "lies beyond the header's last column; give it a heading, or put quotation \
                     marks around a cell that holds the delimiter",
                ));
            }
        }
        match self.rows.is_empty() {
            true => Err(FileError::whole("the file has a header but no rows of data")),
            false => Ok(()),
        }
    }

    /// Whether a row is only a `# comment`, or the fence around a table pasted from Markdown.
    fn is_comment(&self, row: &Row) -> bool {
        let mut cells = self.cells(row);
        cells.next().is_some_and(|first| first.starts_with("# ") || first == "```")
            && cells.all(str::is_empty)
    }

    /// Whether a last row is a total, or a note in words such as `(12 rows)`.
    fn is_footer(&self, row: &Row) -> bool {
        let mut filled = self.cells(row).filter(|cell| !cell.is_empty());
        let first = filled.next().unwrap_or_default();
        let is_total = ["total", "totals", "grand_total", "sum"].contains(&&*heading::plain(first));
        let is_note = self.headings.len() > 1
            && filled.next().is_none()
            && first.contains(' ')
            && !first.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
        (is_total || is_note) && self.cells(row).all(|cell| Stamp::parse(cell).is_none())
    }

    fn cells(&self, row: &Row) -> impl Iterator<Item = &str> + use<'_> {
        row.cells.clone().map(|cell| &self.text[self.bounds[cell]..self.bounds[cell + 1]])
    }

    /// The cells of a column, one for each row.
    pub fn column(&self, column: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
        self.rows.iter().map(move |row| {
            let cell = row.cells.clone().nth(column);
            let text = cell.map_or("", |cell| &self.text[self.bounds[cell]..self.bounds[cell + 1]]);
            Cell { line: row.line, text }
        })
    }

    /// The columns that hold anything.
    pub fn filled_columns(&self) -> Vec<usize> {
        let mut filled = vec![false; self.headings.len()];
        for row in &self.rows {
            for (filled, cell) in filled.iter_mut().zip(self.cells(row)) {
                *filled |= !cell.is_empty();
            }
        }
        (0..filled.len()).filter(|&column| filled[column]).collect()
    }

    /// The one column whose heading `matches`, if there is any.
    pub fn find(&self, matches: impl Fn(&str) -> bool) -> Result<Option<usize>, FileError> {
        match self.columns_where(matches)[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            ref several => Err(FileError::whole(format!(
                "the columns {} mean the same thing; rename or remove all but one",
                self.list(several)
            ))),
        }
    }

    fn columns_where(&self, matches: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.headings.len()).filter(|&column| matches(&self.name(column))).collect()
    }

    /// The column that the scenario's `key` names: exactly, or else in another spelling.
    pub fn named(&self, key: &str, name: &str) -> Result<usize, FileError> {
        let column = match self.find(|heading| heading == name)? {
            None => self.find(|heading| heading::plain(heading) == heading::plain(name))?,
            exact => exact,
        };
        column.ok_or_else(|| {
            let columns = self.list(&self.filled_columns());
            FileError::whole(format!("{key} is {}, but the columns are {columns}", quote(name)))
        })
    }

    /// A column's heading, or `column 3` if it has none.
    pub fn name(&self, column: usize) -> String {
        match self.headings[column].as_str() {
            "" => format!("column {}", column + 1),
            heading => heading.into(),
        }
    }

    /// Names columns for a message.
    pub fn list(&self, columns: &[usize]) -> String {
        const MOST_SHOWN: usize = 12;
        let shown = columns.iter().take(MOST_SHOWN).map(|&column| quote(&self.name(column)));
        let shown = shown.collect::<Vec<_>>().join(", ");
        match columns.len().saturating_sub(MOST_SHOWN) {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }

    /// The end of an echo, which names the lines below the data that were left out.
    pub fn skipped_note(&self) -> String {
        let from = |line| format!("; skipped totals or notes from line {line}");
        self.skipped.last().map(from).unwrap_or_default()
    }
}

/// Splits off Excel's `sep=;` line, but not its line break. Gives the delimiters to try, of
/// which the last wins a tie.
fn declared_delimiter(text: &str) -> (&str, Vec<u8>) {
    let (first, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    match first.trim_start_matches('"').as_bytes().split_at_checked(4) {
        Some((key, &[delimiter, ..]))
            if key.eq_ignore_ascii_case(b"sep=") && delimiter.is_ascii() =>
        {
            // A spreadsheet may have saved the file again with another delimiter.
            (rest, vec![b',', b'|', b';', b'\t', delimiter])
        }
        _ => (text, b",|;\t".to_vec()),
    }
}

/// Trims spaces, and the quotation marks of `a, "b"` and of Excel's `="b"`.
fn tidy(cell: &str) -> &str {
    let cell =
        cell.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(c));
    let opened = cell.strip_prefix("=\"").or_else(|| cell.strip_prefix('"'));
    opened.and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}
