//! Why a request has no answer, in words that the page can show.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use retrysim::scenario::ScenarioError;
use retrysim::study;
use retrysim::units::show_number;
use serde::Serialize;

/// The longest scenario that the playground takes.
pub const SCENARIO_BYTES: usize = 64 << 10;

#[derive(Debug, Serialize)]
pub struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    pub message: String,
    /// The line of the scenario that is at fault.
    line: Option<usize>,
    /// What to do about it.
    help: Option<String>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), line: None, help: None }
    }

    pub(super) fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "there is no such page or file")
    }

    pub(super) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
    }

    pub(super) fn unusable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    /// The scenario is sound, but too much for the playground.
    pub(super) fn over_limit(limit: u64, what: &str) -> Self {
        let limit = show_number(limit as f64);
        Self {
            help: Some("make the scenario smaller, or download it and use `retrysim run`".into()),
            ..Self::unusable(format!("this passes the playground's limit of {limit} {what}"))
        }
    }

    pub(super) fn too_large() -> Self {
        let limit = SCENARIO_BYTES as u64 >> 10;
        Self { status: StatusCode::PAYLOAD_TOO_LARGE, ..Self::over_limit(limit, "KiB of text") }
    }
}

impl From<ScenarioError> for Refusal {
    fn from(error: ScenarioError) -> Self {
        let (message, help) = match error.names_a_file() {
            true => (
                "the playground reads no files, and this scenario names one",
                Some("describe the traffic with `rate` and `service`, or use `retrysim run`"),
            ),
            false => (error.message(), error.suggestion()),
        };
        Self { line: error.line(), help: help.map(String::from), ..Self::unusable(message) }
    }
}

impl From<study::Error> for Refusal {
    fn from(error: study::Error) -> Self {
        match error {
            study::Error::Scenario(error) => error.into(),
            study::Error::Halt(halt) => Self::unusable(halt.to_string()),
            study::Error::OverBudget(limit, what) => Self::over_limit(limit, what),
            study::Error::Cancelled => {
                Self::new(StatusCode::CONFLICT, "a newer request took the place of this one")
            }
            other => Self::unusable(other.to_string()),
        }
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Self::too_large(),
            status => Self::new(status, rejection.body_text()),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}
