//! One row of a table, in whichever format it was written.

use std::ops::Range;

use super::error::{FileError, quote};

/// The most columns that a table may have: as many as a spreadsheet has.
pub const MAX_COLUMNS: usize = 16_384;

/// Hears each row, and says whether to go on.
pub type Visit<'a> = &'a mut dyn FnMut(&Row) -> Result<bool, FileError>;

/// A cell, and the line on which its row starts.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub line: u64,
    pub text: &'a str,
}

impl<'a> Cell<'a> {
    /// An error that quotes this cell and goes on with `problem`.
    pub fn error(self, problem: impl std::fmt::Display) -> FileError {
        FileError::at(self.line, format!("{} {problem}", quote(self.text)))
    }

    /// An id, a key or a job type. Two of them could merge where characters were lost in decoding.
    pub fn name(self) -> Result<Option<&'a str>, FileError> {
        match !self.text.is_ascii() && self.text.contains(char::REPLACEMENT_CHARACTER) {
            true => Err(self.error("has a character that is not UTF-8; save the file in UTF-8")),
            false => Ok(Some(self.text).filter(|text| !text.is_empty())),
        }
    }
}

/// Trimmed cells. They share one string, which is used again for the next row.
#[derive(Clone, Default)]
pub struct Row {
    /// 0 for a record that a JSON document spreads over several lines.
    pub line: u64,
    text: String,
    bounds: Vec<Range<usize>>,
}

impl Row {
    pub fn restart(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.bounds.clear();
    }

    pub fn set(&mut self, column: usize, text: &str) {
        if self.bounds.len() <= column {
            self.bounds.resize(column + 1, 0..0);
        }
        self.bounds[column] = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.bounds.iter().map(|bounds| &self.text[bounds.clone()])
    }

    /// A cell, which is empty if the row is too short.
    pub fn cell(&self, column: usize) -> Cell<'_> {
        let text = self.bounds.get(column).map_or("", |bounds| &self.text[bounds.clone()]);
        Cell { line: self.line, text }
    }
}
