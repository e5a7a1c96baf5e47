//! One row of a log, in 40 bytes, since there can be tens of millions.

use super::outcome::Outcome;
use crate::units::Nanos;

/// One attempt of a message.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    /// A hash of the message's id.
    pub message: u64,
    pub(super) start: i64,
    pub(super) length: Nanos,
    /// Seconds from the message's arrival to the start, or NaN.
    pub(super) queued: f32,
    /// A hash of the key, or 0.
    pub key: u32,
    /// The attempt's number from 1, or 0.
    pub number: u16,
    /// The worker's number from 1, or 0.
    pub worker: u16,
    /// The place of the job type among the log's.
    pub job: u8,
    /// The place of a failure's error among the log's.
    pub error: u8,
    pub(super) file: u8,
    pub(super) outcome: Outcome,
}

impl Attempt {
    pub(super) const NO_LENGTH: Nanos = Nanos::MAX;

    /// When its run started, from the start of the log.
    pub fn start(&self) -> Nanos {
        self.start as Nanos
    }

    /// How long its run took, if the log says.
    pub fn length(&self) -> Option<Nanos> {
        Some(self.length).filter(|&length| length != Self::NO_LENGTH)
    }

    /// When its run ended, or its start if the log does not say.
    pub fn end(&self) -> Nanos {
        self.start() + self.length().unwrap_or(0)
    }

    /// When its message arrived, or its start if the log does not say. `None` if before the log.
    pub fn arrival(&self) -> Option<Nanos> {
        self.start().checked_sub(crate::units::nanos(self.queued.max(0.0).into()))
    }

    /// Whether its run failed.
    pub fn has_failed(&self) -> bool {
        self.outcome != Outcome::Succeeded
    }

    /// Whether the log says that the message was given up after it.
    pub fn is_said_to_be_last(&self) -> bool {
        self.outcome == Outcome::GivenUp
    }
}
