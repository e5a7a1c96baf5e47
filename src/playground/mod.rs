//! What the playground's page asks, and the answers. `retrysim serve` carries them over HTTP, and
//! the one-file page to and from a WebAssembly module. Their shapes follow the page, and may change
//! in any release.

mod advise;
mod backoff;
mod catalog;
mod controls;
mod document;
mod edit;
mod ending;
mod refusal;
mod scenario_text;
mod simulate;

use serde::Deserialize;
use serde_json::Value;

pub use catalog::catalog;
pub use refusal::{Refusal, RefusalKind, SCENARIO_BYTES};
pub use scenario_text::{DataFile, ScenarioText};

use crate::study::Control;
use refusal::ANSWER_BYTES;
use scenario_text::MESSAGES_IN_MEMORY;

/// Arrivals, attempts and runs in one request: some seconds of computing.
const EVENTS: u64 = 250_000_000;
/// The same for a search, which the user asks for and expects to wait for.
const SEARCH_EVENTS: u64 = 2_000_000_000;

/// Something that the page asks, read from JSON.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Request(Ask);

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
enum Ask {
    Catalog,
    /// The seed is text, since JavaScript's numbers cannot hold every one.
    Lesson {
        number: u32,
        seed: String,
    },
    Edit {
        source: ScenarioText,
        changes: Box<edit::Changes>,
    },
    Run {
        source: ScenarioText,
        view: simulate::View,
    },
    Sheet {
        source: ScenarioText,
        name: String,
    },
    Check {
        source: ScenarioText,
        chart_width: u16,
    },
    Tune {
        source: ScenarioText,
        chart_width: u16,
    },
}

impl Request {
    /// The same, with the files that its scenario may name.
    pub fn with_files(mut self, files: Vec<DataFile>) -> Self {
        match &mut self.0 {
            Ask::Catalog | Ask::Lesson { .. } => {}
            Ask::Edit { source, .. }
            | Ask::Run { source, .. }
            | Ask::Sheet { source, .. }
            | Ask::Check { source, .. }
            | Ask::Tune { source, .. } => source.files = files,
        }
        self
    }

    /// Whether it asks for the [`catalog`].
    pub fn is_for_catalog(&self) -> bool {
        matches!(self.0, Ask::Catalog)
    }

    /// Whether it asks for a CSV file. Every other answer is JSON.
    pub fn is_for_csv(&self) -> bool {
        matches!(self.0, Ask::Sheet { .. })
    }

    /// Whether it may take more than a moment.
    pub fn is_slow(&self) -> bool {
        !matches!(self.0, Ask::Catalog | Ask::Edit { .. } | Ask::Lesson { .. })
    }

    /// The limits on its work, and the means to cancel it.
    pub fn control(&self) -> Control {
        let events = if matches!(self.0, Ask::Tune { .. }) { SEARCH_EVENTS } else { EVENTS };
        Control::with_budget(events, MESSAGES_IN_MEMORY)
    }

    /// Does what it asks.
    pub fn answer(self, control: &Control) -> Result<Vec<u8>, Refusal> {
        let answer: Value = match self.0 {
            Ask::Catalog => catalog(None),
            Ask::Lesson { number, seed } => catalog::lesson(number, &seed)?,
            Ask::Edit { source, changes } => controls::after(edit::apply(source, &changes)?),
            Ask::Run { source, view } => simulate::result(&source, &view, control)?,
            Ask::Sheet { source, name } => return simulate::sheet(&source, &name, control),
            Ask::Check { source, chart_width } => advise::check(&source, chart_width)?,
            Ask::Tune { source, chart_width } => advise::tune(&source, chart_width, control)?,
        };
        let bytes = serde_json::to_vec(&answer).map_err(Refusal::internal)?;
        if bytes.len() > ANSWER_BYTES { Err(Refusal::too_long()) } else { Ok(bytes) }
    }
}
