//! One queue and its workers.
//!
//! `state` defines [`Queue`]. Its behaviour is in these files, each of which calls only those after
//! it: `instant`, `dispatch`, `fleet`, `runs`, `failed_runs` and `interruptions`. They change nothing
//! themselves, but use the verbs of the pool and the broker.

mod autoscaler;
mod dispatch;
mod failed_runs;
mod fleet;
mod instant;
mod interruptions;
mod open_batches;
mod pool;
mod restarts;
mod run_ends;
mod runs;
mod state;
#[cfg(test)]
mod tests;

pub(super) use state::Queue;
