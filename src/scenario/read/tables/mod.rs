//! A file for each group of tables: its keys, and the reading of them into the model.

mod backoff;
mod errors;
mod failures;
mod fleet;
mod policy;
mod queue;
mod script;
mod top;
mod traffic;

pub use top::KEYS;
pub(super) use top::read;
