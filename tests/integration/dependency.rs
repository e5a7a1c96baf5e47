//! A dependency fails runs when it is over its capacity, however small that is, and only then.

use retrysim::Draft;

use crate::support::*;

fn slow(overrides: &[&str]) -> Draft {
    with(Draft::load(project("tests/rules/slow-dependency.toml")).unwrap(), overrides)
}

#[test]
fn nothing_fails_at_a_tenth_of_the_capacity() {
    for overrides in [&[][..], &["traffic.arrivals=poisson"], &["dependency.window=1s"]] {
        assert_means(&run(&slow(overrides)), &[("failed_worker_seconds", 0.0)]);
    }
}

#[test]
fn a_queue_at_four_fifths_of_a_small_capacity_keeps_up() {
    // The window holds a Poisson count with mean 80. It passes 100 about 1% of the time, and then
    // by a few percent, so under one run in a thousand fails for each unit of 1 + collapse.
    for (unit, duration) in [("s", "20min"), ("min", "20h")] {
        for collapse in ["dependency.collapse=0", "dependency.collapse=1"] {
            let run = run(&slow(&[
                &format!("duration={duration}"),
                &format!("traffic={{ rate = '8/{unit}', service = '100ms' }}"),
                &format!("dependency.capacity=10/{unit}"),
                collapse,
                "queue.workers=8",
                "replications=4",
            ]));
            assert!(run.summary.pace().keeps_up());
            assert!(mean(&run, "completed") > 0.995 * mean(&run, "arrived"));
        }
    }
}

#[test]
fn twice_a_small_capacity_fails_half_of_the_runs() {
    let run = run(&slow(&["traffic.rate=20/min", "retry.max_attempts=1", "warmup=20min"]));
    let share = mean(&run, "dead_lettered") / mean(&run, "arrived");
    assert!((share - 0.5).abs() < 0.02, "{share}");
}
