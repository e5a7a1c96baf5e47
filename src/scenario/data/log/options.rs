//! What a user says of a log, where the log itself leaves it open.

use crate::scenario::data::hints::{DateOrder, Decimal};
use crate::units::Nanos;

/// The options of `retrysim fit`. A column is named by its heading, or by its dotted path in JSON.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of the message's id, which its attempts share.
    pub id: Option<String>,
    /// The column of a time that may be the run's start or its end.
    pub time: Option<String>,
    /// The column of the run's start.
    pub start: Option<String>,
    /// The column of the run's end.
    pub end: Option<String>,
    /// The column of the run's length.
    pub duration: Option<String>,
    /// The column of the time at which the message was enqueued.
    pub arrival: Option<String>,
    /// The column of the attempt's number.
    pub attempt: Option<String>,
    /// The column of the outcome.
    pub outcome: Option<String>,
    /// The column of the error's name.
    pub error: Option<String>,
    /// The column of the ordering key.
    pub key: Option<String>,
    /// The column of the job type.
    pub job: Option<String>,
    /// The column of the worker's name.
    pub worker: Option<String>,
    /// The outcomes that mean success. With none, the usual words do.
    pub success: Vec<String>,
    /// The unit of bare numbers in the column of lengths.
    pub duration_unit: Option<Nanos>,
    /// The unit of bare numbers in the columns of times.
    pub time_unit: Option<Nanos>,
    /// How to read `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
}
