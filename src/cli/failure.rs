//! Why a command has no answer, and the exit status that says so.

use std::io;
use std::path::Path;

use retrysim::report::chart::ChartError;
use retrysim::scenario::ScenarioError;
use retrysim::study;
use retrysim::text::printable;

const BAD_INPUT_OR_IO: u8 = 2;
/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

pub struct Failure {
    pub message: String,
    pub status: u8,
}

impl Failure {
    pub fn new(cause: impl AsRef<str>) -> Self {
        Self { message: format!("error: {}", printable(cause.as_ref())), status: BAD_INPUT_OR_IO }
    }

    pub fn writing(path: &Path, error: io::Error) -> Self {
        Self::new(format!("cannot write {}: {error}", path.display()))
    }
}

impl From<study::Error> for Failure {
    fn from(error: study::Error) -> Self {
        let status =
            if matches!(error, study::Error::Cancelled) { INTERRUPTED } else { BAD_INPUT_OR_IO };
        Self { message: error.to_string(), status }
    }
}

impl From<ScenarioError> for Failure {
    fn from(error: ScenarioError) -> Self {
        study::Error::from(error).into()
    }
}

impl From<ChartError> for Failure {
    fn from(error: ChartError) -> Self {
        Self::new(error.to_string())
    }
}
