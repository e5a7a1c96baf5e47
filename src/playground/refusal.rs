//! Why a request has no answer, in words that the page can show.

use serde::Serialize;

use crate::scenario::ScenarioError;
use crate::study;
use crate::units::show_number;

/// The longest scenario that the playground takes.
pub const SCENARIO_BYTES: usize = 64 << 10;
pub(super) const ANSWER_BYTES: usize = 16 << 20;
const HOW_TO_GIVE_A_FILE: &str = match cfg!(target_family = "wasm") {
    true => "choose it with “Open a traffic file”",
    false => "`retrysim serve` reads no files; use `retrysim run`, or the one-file playground",
};

/// Why a request has no answer.
#[derive(Debug, Serialize)]
pub struct Refusal {
    /// Whose fault it is.
    #[serde(skip)]
    pub kind: RefusalKind,
    /// The cause. Keys are in backticks.
    pub message: String,
    /// The line of the scenario that is at fault.
    line: Option<usize>,
    /// What to do about it.
    help: Option<String>,
}

/// Whose fault a refusal is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// The request has a mistake, or passes a limit.
    Unusable,
    /// Its text is too long to read.
    TooLarge,
    /// It asks for something that does not exist.
    NotFound,
    /// Its transport does not answer whoever sent it.
    Forbidden,
    /// Its transport has too many others.
    Busy,
    /// The fault is retrysim's.
    Internal,
}

impl Refusal {
    /// A refusal with no line and no help.
    pub fn new(kind: RefusalKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), line: None, help: None }
    }

    /// Of a page or a file.
    pub fn not_found() -> Self {
        Self::new(RefusalKind::NotFound, "there is no such page or file")
    }

    /// Of what should never fail.
    pub fn internal(cause: impl ToString) -> Self {
        Self::new(RefusalKind::Internal, cause)
    }

    /// Of a request with a mistake.
    pub fn unusable(message: impl ToString) -> Self {
        Self::new(RefusalKind::Unusable, message)
    }

    /// Of a scenario that is sound, but too much for the playground.
    pub fn over_limit(limit: u64, what: &str) -> Self {
        let limit = show_number(limit as f64);
        Self::unusable(format!("this passes the playground's limit of {limit} {what}"))
            .help("make the scenario smaller, or download it and use the `retrysim` command")
    }

    /// Of a text over [`SCENARIO_BYTES`].
    pub fn too_large() -> Self {
        let limit = SCENARIO_BYTES as u64 >> 10;
        Self { kind: RefusalKind::TooLarge, ..Self::over_limit(limit, "KiB of text") }
    }

    pub(super) fn too_long() -> Self {
        Self::over_limit(ANSWER_BYTES as u64 >> 20, "MiB in one result")
    }

    pub(super) fn help(self, help: &str) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<ScenarioError> for Refusal {
    fn from(error: ScenarioError) -> Self {
        let (message, help) = match error.missing_file() {
            Some(name) => (format!("this needs the file `{name}`"), Some(HOW_TO_GIVE_A_FILE)),
            None => (error.message().into(), error.suggestion()),
        };
        Self { line: error.line(), help: help.map(String::from), ..Self::unusable(message) }
    }
}

impl From<study::Error> for Refusal {
    fn from(error: study::Error) -> Self {
        match error {
            study::Error::Scenario(error) => error.into(),
            study::Error::Halt(halt) => Self::unusable(halt),
            study::Error::OverBudget(limit, what) => Self::over_limit(limit, what),
            other => Self::unusable(other.to_string().trim_start_matches("error: ")),
        }
    }
}
