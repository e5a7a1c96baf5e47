//! Kinds of error, each with its own length and its own policy.

use super::backoff::Backoff;
use crate::units::Nanos;

/// A kind is named by its index in `kinds`.
#[derive(Clone, Debug)]
pub(crate) struct Errors {
    pub kinds: Vec<ErrorKind>,
    pub of_poison: Option<u8>,
    pub of_random_outages: Option<u8>,
    pub of_dependency: Option<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct ErrorKind {
    pub name: String,
    /// The chance that a run of a good message fails so.
    pub rate: f64,
    pub job: Option<u8>,
    /// Replaces the length of the run.
    pub takes: Option<Nanos>,
    /// Its own cap, if it has one. `Some(None)` is unlimited.
    pub max_attempts: Option<Option<u32>>,
    pub backoff: Option<Backoff>,
    pub counts: bool,
    pub pauses: bool,
}

impl ErrorKind {
    /// The chance that it fails a run of this job type.
    pub fn rate_for(&self, job: u8) -> f64 {
        if self.job.is_none_or(|only| only == job) { self.rate } else { 0.0 }
    }

    /// Whether anything that follows it differs from what follows any other error.
    pub fn has_own_policy(&self) -> bool {
        self.max_attempts.is_some() || self.backoff.is_some() || !self.counts || self.pauses
    }
}

impl Errors {
    pub fn kind(&self, index: Option<u8>) -> Option<&ErrorKind> {
        index.map(|index| &self.kinds[usize::from(index)])
    }
}
