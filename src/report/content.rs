//! What a report holds, in no format yet.

use super::chart::Chart;

/// A result, ready for any format.
#[derive(Clone, Debug)]
pub struct Report {
    /// What it is about.
    pub title: String,
    /// The answer in plain words, most important sentence first.
    pub verdict: Vec<String>,
    /// The figures behind it.
    pub sections: Vec<Section>,
    /// Its charts.
    pub charts: Vec<Chart>,
    /// Its CSV files.
    pub sheets: Vec<File>,
    /// What `--json` prints.
    pub json: serde_json::Value,
    /// False if a goal was missed, a hazard was found or a search found nothing.
    pub passed: bool,
}

/// A part of a report.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its heading.
    pub heading: String,
    /// Its content.
    pub block: Block,
    /// Whether the terminal shows it. The page shows every section, and these before the charts.
    pub on_screen: bool,
}

/// The content of a section. All of it is plain text, never markup.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Block {
    /// Labelled lines.
    Facts(Vec<(String, String)>),
    /// A header and rows.
    Table(Vec<String>, Vec<Vec<String>>),
    /// A list.
    Lines(Vec<String>),
    /// Text to be copied as it is.
    Code(String),
}

impl Section {
    /// A section for both the terminal and the page.
    pub fn new(heading: impl Into<String>, block: Block) -> Self {
        Self { heading: heading.into(), block, on_screen: true }
    }

    /// A section for the page alone.
    pub fn for_page(heading: impl Into<String>, block: Block) -> Self {
        Self { on_screen: false, ..Self::new(heading, block) }
    }
}

impl Block {
    fn is_empty(&self) -> bool {
        match self {
            Self::Facts(facts) => facts.is_empty(),
            Self::Table(_, rows) => rows.is_empty(),
            Self::Lines(lines) => lines.is_empty(),
            Self::Code(code) => code.is_empty(),
        }
    }
}

/// A file of a report. Its name never comes from a user's text.
#[derive(Clone, Debug)]
pub struct File {
    /// Its name, with no folder.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl Report {
    pub(super) fn filled_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.block.is_empty())
    }
}
