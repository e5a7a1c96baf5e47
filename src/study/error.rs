//! Why a study has no result.

use std::fmt;

use crate::engine::Halt;
use crate::scenario::ScenarioError;

/// Why a study has no result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The scenario, or what was asked of it, has a mistake.
    Scenario(ScenarioError),
    /// A simulation could not go on.
    Halt(Halt),
    /// The work or the memory passed what the [`Control`](super::Control) allows: the limit, and
    /// what it is on.
    OverBudget(u64, &'static str),
    /// The caller stopped it.
    Cancelled,
}

impl From<ScenarioError> for Error {
    fn from(error: ScenarioError) -> Self {
        Self::Scenario(error)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scenario(error) => error.fmt(out),
            Self::Halt(halt) => write!(out, "error: {halt}"),
            Self::OverBudget(limit, what) => write!(
                out,
                "error: this passes the limit of {} {what}; shorten `duration`, or lower the traffic or `replications`",
                crate::units::show_number(*limit as f64)
            ),
            Self::Cancelled => out.write_str("error: interrupted"),
        }
    }
}

impl std::error::Error for Error {}
