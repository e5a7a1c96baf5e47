//! Whether the queue keeps up, where a short run or the load alone would mislead.

use retrysim::Draft;
use retrysim::measure::Pace;
use retrysim::report::{self, Report};

use crate::support::*;

fn check(draft: &Draft) -> Report {
    report::of_check(&retrysim::study::check::check(&draft.outline().unwrap()))
}

#[test]
fn a_load_that_leaves_out_shed_batch_mates_does_not_overrule_the_run() {
    // The load is 110%, but a full batch stops at its first poison: 6.5 runs resolve 10 messages.
    let text = r#"
        duration = "2h"
        replications = 1
        baseline = false
        queue = { workers = 1, ordering = "strict", batch = 10, batch_failure = "all" }
        traffic = { rate = "11/s", service = "100ms" }
        failures.poison_rate = "10%"
        retry = { max_attempts = 1, wait = "broker" }
    "#;
    for more in [&[][..], &["retry.max_age=1000d"]] {
        let run = run(&draft(text, more));
        assert_eq!(run.summary.pace(), Pace::KeepsUp);
        assert!(mean(&run, "backlog_peak") <= 65.0, "the peak of 200 h");
        assert!(verdict(&run).contains("The backlog does not grow, with"));
        let check = check(&draft(text, more));
        assert!(check.json["keeps_up"].is_null());
        assert_says(&check, "leaves out the effect of `queue.batch`: only `run` can tell");
    }
}

#[test]
fn a_short_line_that_retention_keeps_level_is_expiring() {
    let text = r#"
        duration = "20h"
        replications = 1
        baseline = false
        queue = { workers = 1, retention = "6s" }
        traffic = { rate = "3/s", service = "500ms" }
        retry.max_attempts = 1
    "#;
    // Batches that can fail leave `check` unsure, so the second is judged by its readings alone.
    let unsure = ["queue.batch=2", "queue.batch_failure=all", "failures.poison_rate=30%"];
    assert!(check(&draft(text, &unsure)).json["keeps_up"].is_null());
    for more in [&[][..], &unsure] {
        let run = run(&draft(text, more));
        assert_eq!(run.summary.pace(), Pace::Expiring);
        assert!(verdict(&run).contains("only retention holds the backlog level, by deleting"));
    }
    // Of 216,000 messages there is time to start 144,000, and most of those expire as they run.
    let deleted = mean(&run(&draft(text, &[])), "lost_retention");
    assert!((deleted / 156_000.0 - 1.0).abs() < 0.02, "{deleted}");
}

#[test]
fn lanes_that_dead_letters_hold_do_not_keep_up_on_any_seed() {
    let text = r#"
        duration = "1h"
        baseline = false
        replications = 10
        queue = { workers = 4, ordering = "keyed" }
        traffic = { rate = "1/s", service = { kind = "exponential", mean = "1s" } }
        failures.poison_rate = "0.05%"
        retry.max_attempts = 3
        dlq.lane = "hold"
    "#;
    for seed in 1..=20 {
        let run = run(&draft(text, &[&format!("seed={seed}")]));
        assert_eq!(mean(&run, "keeps_up"), 0.0);
        assert!(verdict(&run).starts_with("The queue does not keep up"), "{}", verdict(&run));
    }
    assert_says(&check(&draft(text, &[])), "dead letters hold their lanes");
    // One of 10 keys has a dead letter every 20,000 s: a stay of a day is too long for it.
    let with_stay = |stay| check(&draft(text, &["traffic.keys=10", stay])).json["keeps_up"].take();
    assert_eq!(with_stay("dlq.retention=1d"), false);
    assert!(with_stay("dlq.retention=1h").is_null());
}

#[test]
fn a_heavy_load_with_long_waits_is_settling() {
    // 2.8/s x 1 s x (0.98 + 0.02 x 20) is 96.6% of four workers.
    let text = r#"
        duration = "1h"
        baseline = false
        replications = 10
        queue.workers = 4
        traffic = { rate = "2.8/s", service = { kind = "exponential", mean = "1s" } }
        failures.poison_rate = "2%"
        retry = { max_attempts = 20, wait = "broker", backoff = "10min" }
    "#;
    let short = run(&draft(text, &[]));
    assert_eq!((short.summary.pace(), mean(&short, "keeps_up")), (Pace::Settling, 1.0));
    assert!(verdict(&short).starts_with("The queue can keep up, at a load of 96.6%"));
    // Little's law has 2.8/s x 2% x 19 waits of 10 min, or 638, waiting; a million arrive in 100 h.
    let long = run(&draft(text, &["duration=100h", "replications=1"]));
    assert!((500.0..1_000.0).contains(&mean(&long, "unfinished")));
    // At 2.95/s it is 101.8%, however level the first hour looks.
    assert_eq!(mean(&run(&draft(text, &["traffic.rate=2.95/s"])), "keeps_up"), 0.0);
    // A breaker may or may not use up the spare 3.4%.
    let breaker = "retry.breaker={ failure_rate = '50%', window = '1min', open_for = '30s' }";
    assert!(verdict(&run(&draft(text, &[breaker]))).contains("it takes a longer run to be sure"));
}

#[test]
fn retries_that_never_end_do_not_keep_up_at_any_load() {
    // Doubling waits leave a poison message some 30 runs in a century, and never resolve it.
    let text = r#"
        duration = "10min"
        queue.workers = 4
        traffic = { rate = "1/s", service = "100ms" }
        failures.poison_rate = "0.1%"
        retry = { max_attempts = "unlimited", wait = "broker", backoff = { kind = "exponential", base = "1s" } }
    "#;
    assert_eq!(check(&draft(text, &[])).json["keeps_up"], false);
    assert!(verdict(&run(&draft(text, &[]))).contains("never given up"));
}

#[test]
fn a_failed_message_that_is_overtaken_frees_its_lane_before_its_lease_ends() {
    let text = r#"
        duration = "1h"
        queue = { workers = 4, ordering = "strict", lease = "30s" }
        traffic = { rate = "5/s", service = "100ms" }
        failures = { poison_rate = "2%", transient_rate = "5%" }
        retry = { max_attempts = 2, wait = "lease", overtake = true }
    "#;
    let found = check(&draft(text, &[])).json;
    assert!((found["loads"]["hottest-lane"].as_f64().unwrap() - 0.5).abs() < 1e-9);
    assert!(mean(&run(&draft(text, &[])), "unfinished") < 50.0);
}

#[test]
fn a_budget_that_a_short_outage_deadlocks_is_not_said_to_recover() {
    // The first retry spends the only token, and no later message can start and earn another.
    let stuck = run(&draft(
        "duration = '1h'
         queue = { workers = 1, ordering = 'strict' }
         traffic = { rate = '1/s', arrivals = 'even', service = '500ms' }
         outage = { at = '10s', lasts = '5s' }
         retry = { max_attempts = 5, backoff = '1s', budget = { ratio = 0.5, burst = 1 } }",
        &[],
    ));
    assert_eq!((stuck.summary.pace(), mean(&stuck, "completed")), (Pace::Stuck, 10.0));
    assert!(!verdict(&stuck).contains("recovers"), "{}", verdict(&stuck));
}
