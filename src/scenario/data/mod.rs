//! Traffic files as dashboards and spreadsheets save them: traces, buckets and run lengths.
//!
//! Formats are decided per column, never per cell. What could be read in two ways is an error.

mod buckets;
mod cell;
mod error;
mod files;
mod heading;
mod hints;
mod layout;
mod numbers;
mod samples;
mod sheet;
mod time_column;
mod timestamps;
mod trace;

pub use buckets::{BucketValue, read_buckets};
pub use error::FileError;
pub(super) use files::{Files, NOT_FROM_TEXT, read_text};
pub use hints::{DateOrder, Decimal, Hints};
pub use samples::read_samples;
pub use trace::{Trace, TraceRow, read_trace};

#[cfg(test)]
mod tests;
