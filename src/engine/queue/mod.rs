//! One queue and its workers.
//!
//! `state` defines [`Queue`]. Its behaviour is in four files, each of which calls only those after
//! it: `instant`, `dispatch`, `runs` and `failed_runs`. They change nothing themselves, but use the
//! verbs of the pool and the broker.

mod dispatch;
mod failed_runs;
mod instant;
mod pool;
mod run_ends;
mod runs;
mod state;
#[cfg(test)]
mod tests;

pub(super) use state::Queue;
