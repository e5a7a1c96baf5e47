//! A table that stays in its file: its headings, a taste of each column, and a way to visit its rows.

use super::delimited::Table;
use super::error::{FileError, quote};
use super::row::{Cell, Row, Visit};
use super::source::Source;
use super::{heading, json};
use crate::units::{Nanos, show_count, show_number};

/// How many different cells of each column are kept.
const EXAMPLES: usize = 24;

enum Body {
    Delimited(Table),
    Json(json::Form, json::Paths),
}

/// A table of at least one row.
pub struct Sheet<'s> {
    /// One for each column; empty where the file gives none.
    pub headings: Vec<String>,
    pub rows: usize,
    /// The end of an echo, which says what was left out.
    pub skipped_note: String,
    source: &'s Source,
    body: Body,
    /// The first few different cells of each column, with their lines. None is empty.
    examples: Vec<Vec<(u64, String)>>,
}

impl<'s> Sheet<'s> {
    /// Reads through a table once. `expected` recognizes a heading, to find the header.
    pub fn survey(
        source: &'s Source,
        most_rows: usize,
        expected: &dyn Fn(&str) -> bool,
    ) -> Result<Self, FileError> {
        let (mut rows, mut examples) = (0, Vec::<Vec<(u64, String)>>::new());
        let mut taste = |row: &Row| {
            for (column, text) in row.cells().enumerate().filter(|(_, text)| !text.is_empty()) {
                examples.resize(examples.len().max(column + 1), Vec::new());
                let known = &mut examples[column];
                if known.len() < EXAMPLES && known.iter().all(|(_, other)| other != text) {
                    known.push((row.line, text.into()));
                }
            }
            rows += 1;
            match rows > most_rows {
                true => Err(FileError::whole(format!(
                    "the file is over the limit of {} rows; use a shorter stretch of it",
                    show_number(most_rows as f64)
                ))),
                false => Ok(true),
            }
        };
        let (headings, skipped, body) = match json::Form::of(source)? {
            Some(form) => {
                let mut paths = json::Paths::default();
                let lines = json::scan(source, form, &mut paths, &mut taste)?;
                let mut headings = vec![String::new(); paths.len()];
                paths.iter().for_each(|(path, &column)| headings[column].clone_from(path));
                let skipped =
                    format!("{} of other text than JSON", show_count(lines as f64, "line"));
                (headings, (lines > 0).then_some(skipped), Body::Json(form, paths))
            }
            None => {
                let table = Table::find(source, expected)?;
                let footer = table.scan(source, &mut taste)?;
                let skipped = footer.map(|line| format!("totals or notes from line {line}"));
                (table.headings.clone(), skipped, Body::Delimited(table))
            }
        };
        if rows == 0 {
            return Err(FileError::whole("the file has no rows of data"));
        }
        examples.resize(headings.len(), Vec::new());
        let skipped_note = skipped.map(|what| format!("; skipped {what}")).unwrap_or_default();
        Ok(Self { headings, rows, skipped_note, source, body, examples })
    }

    /// Visits rows from the first, for as long as `visit` says so.
    pub fn scan_while(&self, visit: Visit) -> Result<(), FileError> {
        match &self.body {
            Body::Delimited(table) => table.scan(self.source, visit).map(drop),
            Body::Json(form, paths) => {
                json::scan(self.source, *form, &mut paths.clone(), visit).map(drop)
            }
        }
    }

    /// Visits each row that the survey saw. A log may have grown since.
    pub fn scan(
        &self,
        mut visit: impl FnMut(&Row) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let mut left = self.rows;
        self.scan_while(&mut |row| {
            left -= 1;
            visit(row).map(|()| left > 0)
        })?;
        match left {
            0 => Ok(()),
            _ => Err(FileError::whole("the file shrank while it was read; use a copy of it")),
        }
    }

    /// Whether `1.234` is safely a fraction. Files with decimal commas have another delimiter.
    pub fn point_is_usual(&self) -> bool {
        !matches!(&self.body, Body::Delimited(t) if t.delimiter != b',' && t.headings.len() > 1)
    }

    /// The first few different cells of a column. None is empty.
    pub fn examples(&self, column: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
        self.examples[column].iter().map(|(line, text)| Cell { line: *line, text })
    }

    /// What a row of units under the header says of a column, without its brackets.
    pub fn unit(&self, column: usize) -> &str {
        match &self.body {
            Body::Delimited(table) => {
                table.units.get(column).map_or("", |unit| heading::bare(unit))
            }
            Body::Json(..) => "",
        }
    }

    /// The unit of time that a column's heading, or the row under it, gives.
    pub fn time_unit(&self, column: usize) -> Result<Option<Nanos>, FileError> {
        let named = heading::name_and_unit(&self.headings[column]).1;
        match (named, heading::time_unit(self.unit(column))) {
            (Some(named), Some(below)) if named != below => Err(FileError::whole(format!(
                "{} has the unit {} under it; correct one of them",
                self.list(&[column]),
                quote(self.unit(column))
            ))),
            (named, below) => Ok(named.or(below)),
        }
    }

    /// The columns that hold anything.
    pub fn filled_columns(&self) -> Vec<usize> {
        (0..self.headings.len()).filter(|&column| !self.examples[column].is_empty()).collect()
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

    /// The column that `key`, a key or an option, names: exactly, or else in another spelling.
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
        const MOST_SHOWN: usize = 20;
        let shown = columns.iter().take(MOST_SHOWN).map(|&column| quote(&self.name(column)));
        let shown = shown.collect::<Vec<_>>().join(", ");
        match columns.len().saturating_sub(MOST_SHOWN) {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }
}
