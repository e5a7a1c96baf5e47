//! Results to terminal text, CSV, JSON, charts and HTML. Every command builds one [`Report`].

pub mod chart;
mod check;
mod compare;
mod describe;
mod figures;
pub(crate) mod html;
mod live;
mod logs;
pub(crate) mod names;
pub mod presets;
mod run;
mod sheet;
mod story;
mod sweep;
mod terminal;
mod tune;
mod variants;

use rayon::prelude::*;

use chart::{Chart, ChartError};
pub use check::of_check;
pub use compare::of_comparison;
pub use live::live;
pub use logs::{DeadLetterLog, EventLog};
pub use run::of_run;
pub use story::Story;
pub use sweep::of_sweep;
pub use tune::of_tuning;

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
    /// Its CSV files, `report.html`, and each chart as SVG and, with the `png` feature, as PNG.
    pub fn files(&self) -> Result<Vec<File>, ChartError> {
        let svgs: Vec<_> = self.charts.par_iter().map(Chart::svg).collect::<Result<_, _>>()?;
        let images = self.charts.par_iter().zip(&svgs).map(|(chart, svg)| {
            Ok([
                File { name: format!("{}.svg", chart.name), bytes: svg.clone().into_bytes() },
                #[cfg(feature = "png")]
                File { name: format!("{}.png", chart.name), bytes: chart::png(svg)? },
            ])
        });
        let images: Vec<_> = images.collect::<Result<_, _>>()?;
        let page = File { name: "report.html".into(), bytes: html::report(self, &svgs).into() };
        Ok(self.sheets.iter().cloned().chain([page]).chain(images.into_iter().flatten()).collect())
    }

    fn filled_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.block.is_empty())
    }
}
