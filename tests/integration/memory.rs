//! Memory follows the backlog, and the limit sees whatever else is kept.

use retrysim::Draft;
use retrysim::study::{Control, Error, Run, Taps, run_with};

use crate::support::*;

/// Runs a minute of a keyed queue that drops every message, in the memory of `messages`.
fn run_within(messages: u64, overrides: &[&str]) -> Result<Run, Error> {
    let file = Draft::load(project("tests/rules/memory-grows.toml")).unwrap();
    let scenario = checked(&with(with(file, &["duration=1min"]), overrides));
    run_with(&scenario, &Control::with_budget(u64::MAX, messages), Taps::default())
}

#[test]
fn messages_that_are_gone_take_no_memory_under_keyed_order() {
    // Each of the 1,000 lanes counts as nine messages, however many it has dropped.
    for overrides in [&[][..], &["queue.batch=5"], &["retry.exhausted=dead-letter"]] {
        let run = run_within(10_000, overrides).unwrap();
        assert!(mean(&run, "arrived") > 50_000.0);
    }
}

#[test]
fn the_limit_counts_the_lanes_that_are_remembered() {
    let result = run_within(10_000, &["traffic.keys=1000000"]);
    assert!(matches!(result, Err(Error::OverBudget(10_000, _))));
}
