//! What the metrics count, and whom they blame.

use retrysim::report;

use crate::support::*;

const BASE: &str = r#"
    queue.workers = 1
    traffic.service = "1s"
    retry = { max_attempts = 2, wait = "broker" }
"#;

#[test]
fn a_message_that_a_fix_cures_counts_in_latency_and_delay() {
    // It fails at 0 and 1 s, and its replay at 10 s completes at 11 s, where 1 s would have done.
    let overrides = [
        "deploy={ at = 0, poison_rate = '100%', fixed_at = '5s' }",
        "replay.at=10s",
        "message=[{}, { at = '6s' }, { at = '7s', fails = 'always' }]",
    ];
    assert_means(
        &run(&draft(BASE, &overrides)),
        &[
            ("poisoned_by_deploy", 1.0),
            ("cured", 1.0),
            ("cured_latency_seconds", 11.0),
            ("latency_mean_seconds", 6.0),
            ("baseline_latency_mean_seconds", 1.0),
            ("delay_added_seconds", 10.0),
        ],
    );
}

#[test]
fn order_is_counted_within_a_key_and_not_a_partition() {
    let disorder = |second_key: &str, fails: &str| {
        let messages =
            format!("message=[{{ key = 'a', fails = {fails} }}, {{ key = '{second_key}' }}]");
        let policy = ["queue.ordering=partitioned", "retry.overtake=true", "retry.backoff=30s"];
        let run = run(&draft(BASE, &[&policy[..], &[&messages]].concat()));
        [mean(&run, "out_of_order"), mean(&run, "order_gaps")]
    };
    assert_eq!([disorder("a", "1"), disorder("b", "1")], [[1.0, 0.0], [0.0, 0.0]]);
    assert_eq!([disorder("a", "'always'"), disorder("b", "'always'")], [[0.0, 1.0], [0.0, 0.0]]);
}

#[test]
fn a_death_is_put_down_to_what_used_up_most_attempts() {
    // Runs start each second. Those inside the outage fail by it, and the rest by the script.
    let blamed = |outage_seconds: u32, ending: &str, field: &str| {
        let outage = format!("outage={{ at = 0, lasts = '{outage_seconds}s' }}");
        let overrides =
            ["retry.max_attempts=4", "message=[{ fails = 9 }]", "duration=1min", &outage, ending];
        report::of_run(&run(&draft(BASE, &overrides))).json[field].to_string()
    };
    for (ending, field) in [
        ("retry.exhausted=dead-letter", "dead_lettered_good_by_cause"),
        ("retry.exhausted=drop", "lost_good_by_cause"),
        ("dlq.retention=10s", "lost_good_by_cause"),
    ] {
        assert_eq!(blamed(3, ending, field), r#"{"outage":1.0}"#);
        assert_eq!(blamed(2, ending, field), r#"{"outage":1.0}"#);
        assert_eq!(blamed(1, ending, field), r#"{"transient":1.0}"#);
    }
}

#[test]
fn blocking_behind_a_dead_letter_is_told_from_blocking_behind_retries() {
    // The head fails until 2 s, is a dead letter until 10 s, and completes at 11 s.
    let overrides = [
        "queue.ordering=strict",
        "dlq.lane=hold",
        "replay.at=10s",
        "message=[{ fails = 2 }, {}, { at = '6s' }]",
    ];
    assert_means(
        &run(&draft(BASE, &overrides)),
        &[("hol_blocked_seconds", 10.0 + 4.0), ("hol_held_seconds", 8.0 + 4.0)],
    );
}
