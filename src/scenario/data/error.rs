//! What is wrong with a data file.

use std::fmt;

use crate::text::printable;

/// Why a file could not be read.
#[derive(Debug)]
pub struct FileError {
    /// The line at fault, counted from 1, if one line is.
    pub line: Option<u64>,
    /// The cause, the value and the fix.
    pub message: String,
}

impl FileError {
    /// An error on a line, where 0 stands for none.
    pub(crate) fn at(line: u64, message: impl Into<String>) -> Self {
        Self { line: Some(line).filter(|&line| line > 0), message: message.into() }
    }

    pub(super) fn whole(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    /// The message, after the name of the file and the line.
    pub(crate) fn in_file(&self, name: &str) -> String {
        format!("{name}{} {self}", if self.line.is_some() { "," } else { ":" })
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "line {line}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for FileError {}

impl From<std::io::Error> for FileError {
    fn from(error: std::io::Error) -> Self {
        Self::whole(error.to_string())
    }
}

/// `line 3`, or words for a row that has no line of its own.
pub(super) fn place(line: u64) -> String {
    if line > 0 { format!("line {line}") } else { "another record".into() }
}

/// Shows a file's text in a message: in backticks, short, and without control characters.
pub(super) fn quote(text: &str) -> String {
    const LONGEST_QUOTE: usize = 80;
    let shown = printable(&text.chars().take(LONGEST_QUOTE).collect::<String>());
    format!("`{shown}{}`", if text.chars().nth(LONGEST_QUOTE).is_some() { "…" } else { "" })
}
