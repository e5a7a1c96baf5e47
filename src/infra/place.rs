//! Where something stands in a file, and what can be wrong there.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

/// Where a value is written, or would be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, as it was reached from the path that was given.
    pub file: Arc<Path>,
    /// From 1. It is 0 for a file as a whole, and for a value from the command line.
    pub line: u32,
    /// The key that holds the value. For one that is left out, its dotted path below `line`.
    pub key: Arc<str>,
    /// False if the file leaves the value out.
    pub is_written: bool,
}

const COMMAND_LINE: &str = "--var";

impl Place {
    /// A file as a whole.
    pub fn of(file: &Path) -> Self {
        Self { file: file.into(), line: 0, key: "".into(), is_written: true }
    }

    /// Where `--var` gives a value.
    pub(super) fn of_variable(name: &str) -> Self {
        Self::of(Path::new(COMMAND_LINE)).named(name)
    }

    /// Whether `--var` gives the value.
    pub fn is_from_command_line(&self) -> bool {
        *self.file == *Path::new(COMMAND_LINE)
    }

    /// The file, with `/` between its parts.
    pub fn path(&self) -> String {
        let path = self.file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if path.is_empty() { ".".into() } else { path }
    }

    pub(super) fn at(&self, line: usize) -> Self {
        Self { line: line as u32, ..self.clone() }
    }

    pub(super) fn named(self, key: &str) -> Self {
        Self { key: key.into(), ..self }
    }

    /// Where `key` would go, under this.
    pub(super) fn lacking(&self, key: &str) -> Self {
        let key = if self.is_written { key.into() } else { format!("{}.{key}", self.key).into() };
        Self { key, is_written: false, ..self.clone() }
    }

    pub(super) fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem { place: self.clone(), cause: cause.into(), is_partial: false }
    }

    pub(super) fn failure(&self, error: &io::Error) -> Problem {
        match error.kind() {
            io::ErrorKind::NotFound => self.problem("it does not exist"),
            kind => self.problem(kind.to_string()),
        }
    }

    /// A problem that leaves the rest of its file readable.
    pub(super) fn gap(&self, cause: impl Into<String>) -> Problem {
        Problem { is_partial: true, ..self.problem(cause) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => out.write_str(&self.path()),
            line => write!(out, "{}:{line}", self.path()),
        }
    }
}

/// Something that could not be read. Its cause never quotes the file, which may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Where.
    pub place: Place,
    /// Why.
    pub cause: String,
    /// Whether the rest of the file was read.
    pub is_partial: bool,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for Problem {}

/// Turns offsets in a text into lines.
pub(super) struct Lines(Vec<u32>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset as u32).collect())
    }

    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| (end as usize) < offset) + 1
    }
}
