//! Timelines of the life-cycle mechanisms, worked by hand.

use crate::support::*;
use crate::timelines::starts;

const BASE: &str = r#"
    queue.workers = 1
    traffic.service = "1s"
    retry = { max_attempts = 2, wait = "broker" }
"#;

#[track_caller]
fn expect(overrides: &[&str], expected: &[(&str, f64)]) {
    assert_means(&run(&draft(BASE, overrides)), expected);
}

fn run_order(overrides: &[&str]) -> Vec<u32> {
    starts(&draft(BASE, overrides)).into_iter().map(|(_, number)| number).collect()
}

fn run_times(overrides: &[&str]) -> Vec<f64> {
    starts(&draft(BASE, overrides)).into_iter().map(|(at, _)| at).collect()
}

#[test]
fn an_outage_fails_the_runs_that_start_inside_it() {
    // Runs start at 0.5 (before it), 1.5 and 2.5 (inside) and 3.5 s (as it ends).
    let overrides = [
        "outage={ at = '1s', lasts = '2.5s' }",
        "message=[{ at = '0.5s' }, { at = '1.5s' }, { at = '3.5s' }]",
    ];
    expect(&overrides, &[("completed", 2.0), ("dead_lettered_good", 1.0), ("poison_arrived", 0.0)]);
    assert!(verdict(&run(&draft(BASE, &overrides))).contains("because of an outage"));
}

#[test]
fn an_outage_or_a_deploy_can_strike_one_job_type() {
    let jobs = ["job=[{ name = 'a' }, { name = 'b' }]", "message=[{ job = 'a' }, { job = 'b' }]"];
    expect(
        &[&jobs[..], &["outage={ at = 0, lasts = '1h', job = 'b' }"]].concat(),
        &[("completed", 1.0), ("dead_lettered_good", 1.0)],
    );
    expect(
        &[&jobs[..], &["deploy={ at = 0, poison_rate = '100%', job = 'b' }"]].concat(),
        &[("completed", 1.0), ("poison_arrived", 1.0), ("dead_lettered_good", 0.0)],
    );
}

#[test]
fn a_fix_cures_only_its_own_deploy() {
    let overrides = [
        "deploy={ at = 0, poison_rate = '100%', fixed_at = '2s' }",
        "message=[{}, { fails = 'always' }]",
    ];
    expect(&overrides, &[("poison_arrived", 2.0), ("completed", 1.0), ("dead_lettered", 1.0)]);
}

#[test]
fn a_run_exactly_as_long_as_its_lease_succeeds() {
    expect(
        &["queue.lease=1s", "queue.workers=2", "traffic.backlog=1"],
        &[("attempts", 1.0), ("completed", 1.0)],
    );
}

#[test]
fn a_success_after_the_giving_up_is_a_duplicate() {
    let overrides = ["queue.lease=400ms", "queue.workers=2", "traffic.backlog=1"];
    expect(
        &overrides,
        &[
            ("dead_lettered_good", 1.0),
            ("completed", 0.0),
            ("duplicate_runs", 2.0),
            ("duplicate_effects", 1.0),
        ],
    );
}

#[test]
fn a_sleeping_worker_loses_its_message_when_the_lease_ends() {
    // Worker 0 fails at 1 s and sleeps until 11 s. At 3 s the lease ends, and worker 1 takes over.
    let overrides = [
        "queue={ workers = 2, lease = '3s' }",
        "retry.wait=worker",
        "retry.backoff=10s",
        "message=[{ fails = 1 }]",
    ];
    assert_eq!(run_times(&overrides), [0.0, 3.0]);
    expect(
        &overrides,
        &[
            ("asleep_worker_seconds", 10.0),
            ("latency_mean_seconds", 4.0),
            ("elapsed_seconds", 11.0),
        ],
    );
}

#[test]
fn a_renewed_lease_runs_out_once_the_worker_lets_go() {
    let overrides = [
        "queue={ workers = 1, lease = '2s', renew_lease = true }",
        "retry.wait=lease",
        "message=[{ fails = 1, service = '5s' }]",
    ];
    assert_eq!(run_times(&overrides), [0.0, 6.0]);
}

#[test]
fn a_prefetched_copy_still_runs_after_its_lease_ends() {
    // The third waits in the buffer until 2 s, and is given up there at 1.5 s.
    let overrides = [
        "queue={ workers = 1, prefetch = 3, lease = '1.5s' }",
        "retry.max_attempts=1",
        "traffic.backlog=3",
    ];
    expect(
        &overrides,
        &[
            ("handler_runs", 3.0),
            ("completed", 1.0),
            ("dead_lettered_good", 2.0),
            ("duplicate_runs", 2.0),
        ],
    );
}

#[test]
fn prefetch_fills_idle_workers_and_then_the_emptiest_buffer() {
    // Message 2 goes to worker 0, and sits behind its long run while worker 1 idles.
    let overrides =
        ["queue={ workers = 2, prefetch = 2 }", "message=[{ service = '10s' }, {}, {}, {}]"];
    assert_eq!(starts(&draft(BASE, &overrides)), [(0.0, 0), (0.0, 1), (1.0, 3), (10.0, 2)]);
}

const FOUR: [&str; 2] = ["queue.batch=4", "message=[{}, {}, { fails = 'always' }, {}]"];

#[test]
fn each_kind_of_batch_failure_returns_its_own_share() {
    for (mode, order, attempts, good_dead, discarded) in [
        ("one", &[0, 1, 2, 3, 2][..], 5.0, 0.0, 0.0),
        ("rest", &[0, 1, 2, 2], 6.0, 1.0, 0.0),
        ("all", &[0, 1, 2, 0, 1, 2], 8.0, 3.0, 4.0),
        ("bisect", &[0, 1, 2, 0, 1, 2, 2, 3, 2], 5.0, 0.0, 2.0),
    ] {
        let mode = format!("queue.batch_failure={mode}");
        let overrides = [&FOUR[..], &[&mode]].concat();
        assert_eq!(run_order(&overrides), order, "{mode}");
        expect(
            &overrides,
            &[
                ("attempts", attempts),
                ("dead_lettered_good", good_dead),
                ("discarded_worker_seconds", discarded),
            ],
        );
    }
}

#[test]
fn a_follower_never_passes_a_failure_in_its_batch() {
    let strict = |mode| [&FOUR[..], &["queue.ordering=strict", mode]].concat();
    assert_eq!(run_order(&strict("queue.batch_failure=one")), [0, 1, 2, 2]);
    assert_eq!(run_order(&strict("queue.batch_failure=bisect")), [0, 1, 2, 0, 1, 2, 2, 2, 3]);
    expect(
        &strict("queue.batch_failure=bisect"),
        &[("completed", 3.0), ("dead_lettered_good", 0.0)],
    );
}

#[test]
fn a_sleeping_worker_reruns_what_would_have_returned_and_pays_overhead_once_a_batch() {
    let overrides = [
        "queue={ workers = 1, batch = 2, batch_failure = 'all', overhead = '1s' }",
        "retry.wait=worker",
        "retry.backoff=5s",
        "message=[{}, { fails = 1 }]",
    ];
    assert_eq!(run_times(&overrides), [0.0, 2.0, 8.0, 10.0]);
    expect(
        &overrides,
        &[
            ("attempts", 4.0),
            ("completed", 2.0),
            ("duplicate_effects", 1.0),
            ("latency_mean_seconds", 11.0),
        ],
    );
}

#[test]
fn a_crash_returns_all_that_the_worker_holds_without_backoff() {
    let overrides = [
        "queue={ workers = 1, prefetch = 2, restart = '2s' }",
        "failures.poison_effect=crash",
        "retry.backoff=1h",
        "message=[{ fails = 'always' }, {}]",
    ];
    assert_eq!(run_times(&overrides), [0.0, 3.0]);
    expect(
        &overrides,
        &[
            ("crashes", 2.0),
            ("dead_lettered_good", 1.0),
            ("poison_worker_seconds", 6.0),
            ("worker_seconds_per_poison", 6.0),
        ],
    );
    assert!(verdict(&run(&draft(BASE, &overrides))).contains("the crash of a neighbour"));
    expect(
        &[&overrides[..], &["failures.recognized=100%"]].concat(),
        &[("crashes", 0.0), ("completed", 1.0)],
    );
}

#[test]
fn a_hang_or_a_slow_run_lasts_until_the_timeout() {
    let overrides = [
        "queue.timeout=5s",
        "failures.poison_effect=hang",
        "message=[{ fails = 'always' }, { service = '6s' }, { service = '5s' }]",
    ];
    expect(
        &overrides,
        &[("poison_worker_seconds", 10.0), ("failed_worker_seconds", 20.0), ("completed", 1.0)],
    );
}

#[test]
fn retries_pass_the_limit_on_messages_in_flight() {
    let overrides = [
        "queue={ workers = 2, max_in_flight = 1 }",
        "retry.backoff=3s",
        "message=[{ fails = 1 }, {}]",
    ];
    assert_eq!(starts(&draft(BASE, &overrides)), [(0.0, 0), (4.0, 0), (5.0, 1)]);
    expect(&overrides, &[("idle_in_flight_worker_seconds", 5.0)]);
}

#[test]
fn retention_deletes_even_a_running_message() {
    let overrides = ["queue.retention=1.5s", "traffic.backlog=3"];
    expect(
        &overrides,
        &[
            ("completed", 1.0),
            ("lost_retention", 2.0),
            ("lost_good", 2.0),
            ("wasted_worker_seconds", 1.0),
            ("handler_runs", 2.0),
        ],
    );
}

#[test]
fn giving_up_by_age_waits_for_a_failure() {
    // Failures come at 1, 5 and 9 s.
    let aged = |age| {
        ["retry.max_attempts=unlimited", "retry.backoff=3s", age, "message=[{ fails = 'always' }]"]
    };
    expect(&aged("retry.max_age=5s"), &[("handler_runs", 2.0), ("poison_lifetime_seconds", 5.0)]);
    expect(&aged("retry.max_age=6s"), &[("handler_runs", 3.0), ("poison_lifetime_seconds", 9.0)]);
}

#[test]
fn a_misjudged_error_is_given_up_at_once() {
    expect(
        &["failures.misjudged=100%", "retry.inner_attempts=3", "message=[{ fails = 1 }]"],
        &[("handler_runs", 1.0), ("dead_lettered_good", 1.0)],
    );
}

#[test]
fn a_dropped_message_is_lost() {
    expect(
        &["retry.exhausted=drop", "message=[{ fails = 9 }]"],
        &[("lost_dropped", 1.0), ("lost_good", 1.0), ("dead_lettered", 0.0)],
    );
}

#[test]
fn a_retry_waits_for_a_token() {
    let poison = ["traffic.service=0", "retry.max_attempts=4", "message=[{ fails = 'always' }]"];
    for wait in ["retry.wait=broker", "retry.wait=worker"] {
        let by_time =
            [&poison[..], &[wait, "retry.budget={ ratio = 0, min_rate = '6/min', burst = 1 }"]]
                .concat();
        assert_eq!(run_times(&by_time), [0.0, 0.0, 10.0, 20.0]);
    }
    // Two first attempts earn the second token.
    let by_traffic = [
        "retry.max_attempts=3",
        "retry.budget={ ratio = 0.5, burst = 1 }",
        "message=[{ fails = 2 }, { at = '5s' }, { at = '8s' }]",
    ];
    assert_eq!(
        starts(&draft(BASE, &by_traffic)),
        [(0.0, 0), (1.0, 0), (5.0, 1), (8.0, 2), (9.0, 0)]
    );
    assert!(verdict(&run(&draft(BASE, &by_traffic))).contains("the retry budget is spent"));
}

#[test]
fn a_breaker_pauses_until_a_probe_succeeds() {
    // It opens at 1 s. The probe at 11 s is inside the outage; the one at 22 s closes it.
    let overrides = [
        "queue.workers=2",
        "traffic.backlog=2",
        "outage={ at = 0, lasts = '15s' }",
        "retry.max_attempts=9",
        "retry.breaker={ failure_rate = '50%', window = '5s', open_for = '10s', min_runs = 2 }",
    ];
    for wait in ["retry.wait=broker", "retry.wait=worker"] {
        assert_eq!(run_times(&[&overrides[..], &[wait]].concat()), [0.0, 0.0, 11.0, 22.0, 23.0]);
    }
    assert!(verdict(&run(&draft(BASE, &overrides))).contains("the breaker is open"));
}

#[test]
fn a_probe_goes_to_an_idle_worker_although_it_is_a_busy_ones_turn() {
    // It opens at 1 s, while the first worker has 99 s to go.
    let overrides = [
        "queue={ workers = 2, prefetch = 2, dispatch = 'round-robin' }",
        "message=[{ service = '100s' }, { fails = 1 }]",
        "retry={ max_attempts = 2, wait = 'broker' }",
        "retry.breaker={ failure_rate = '50%', window = '5s', open_for = '10s', min_runs = 1 }",
    ];
    assert_eq!(run_times(&overrides), [0.0, 0.0, 11.0]);
}

/// The second of three fails twice and is dead-lettered at 3 s; the replay at 10 s succeeds.
const QUARANTINE: [&str; 3] =
    ["queue.ordering=strict", "message=[{}, { fails = 2 }, {}]", "replay.at=10s"];

#[test]
fn skip_hold_and_divert_trade_blocking_against_order() {
    let lane = |rule| [&QUARANTINE[..], &[rule]].concat();
    expect(
        &lane("dlq.lane=skip"),
        &[
            ("hol_blocked_seconds", 2.0),
            ("order_gaps", 1.0),
            ("out_of_order", 1.0),
            ("dead_lettered", 1.0),
        ],
    );
    expect(
        &lane("dlq.lane=hold"),
        &[
            ("hol_blocked_seconds", 9.0),
            ("order_gaps", 0.0),
            ("out_of_order", 0.0),
            ("dead_lettered", 1.0),
        ],
    );
    expect(
        &lane("dlq.lane=divert"),
        &[
            ("hol_blocked_seconds", 2.0),
            ("order_gaps", 0.0),
            ("out_of_order", 0.0),
            ("dead_lettered", 2.0),
        ],
    );
    assert_eq!(run_order(&lane("dlq.lane=hold")), [0, 1, 1, 1, 2]);
    assert_eq!(run_order(&lane("dlq.lane=divert")), [0, 1, 1, 1, 2]);
}

#[test]
fn a_lane_is_diverted_or_held_only_while_it_has_a_dead_letter() {
    // Dead-lettered at 2 s, and deleted from the DLQ at 7 s.
    let messages = [
        "queue.ordering=strict",
        "dlq.retention=5s",
        "message=[{ fails = 'always' }, { at = '6s' }, { at = '20s' }]",
    ];
    expect(
        &[&messages[..], &["dlq.lane=divert"]].concat(),
        &[("completed", 1.0), ("lost_good", 1.0)],
    );
    assert_eq!(run_times(&[&messages[..], &["dlq.lane=hold"]].concat()), [0.0, 1.0, 7.0, 20.0]);
}

#[test]
fn an_overtaken_retry_blocks_only_for_its_first_run() {
    let overrides = [
        "queue.ordering=strict",
        "retry.overtake=true",
        "retry.backoff=5s",
        "message=[{ fails = 1 }, {}]",
    ];
    expect(&overrides, &[("hol_blocked_seconds", 1.0), ("out_of_order", 1.0), ("order_gaps", 0.0)]);
}

#[test]
fn a_replay_is_paced_and_what_is_still_poison_comes_back() {
    let overrides = [
        "retry.max_attempts=1",
        "message=[{ fails = 1 }, { fails = 'always' }, { fails = 1 }]",
        "replay={ at = '10s', rate = '12/min' }",
    ];
    assert_eq!(run_times(&overrides), [0.0, 1.0, 2.0, 10.0, 15.0, 20.0]);
    let expected = [
        ("arrived", 3.0),
        ("replayed", 3.0),
        ("dead_lettered", 4.0),
        ("dead_lettered_again", 1.0),
        ("dlq_depth", 1.0),
        ("latency_mean_seconds", 16.0),
    ];
    expect(&overrides, &expected);
}

#[test]
fn a_replay_that_keeps_the_count_buys_one_attempt() {
    let replay = |reset| ["message=[{ fails = 'always' }]", "replay.at=10s", reset];
    expect(&replay("replay.reset_attempts=true"), &[("handler_runs", 4.0)]);
    expect(&replay("replay.reset_attempts=false"), &[("handler_runs", 3.0)]);
}

#[test]
fn a_replay_restarts_the_age_for_retention() {
    expect(
        &["queue.retention=5s", "message=[{ fails = 2 }]", "replay.at=10s"],
        &[("completed", 1.0), ("latency_mean_seconds", 11.0)],
    );
}

#[test]
fn only_the_right_dedupe_stops_a_replay_from_repeating_an_effect() {
    // Two failed runs and the replayed one all apply it.
    for (dedupe, identity, repeats) in [
        ("none", "keep", 2.0),
        ("none", "new", 2.0),
        ("message-id", "keep", 0.0),
        ("message-id", "new", 1.0),
        ("idempotent", "new", 0.0),
    ] {
        let handler = format!("handler={{ partial_effects = '100%', dedupe = '{dedupe}' }}");
        let replay = format!("replay={{ at = '10s', identity = '{identity}' }}");
        expect(&["message=[{ fails = 2 }]", &handler, &replay], &[("duplicate_effects", repeats)]);
    }
}

#[test]
fn the_alert_fires_once_the_depth_has_lasted() {
    // The depth reaches 2 at 2 s, and a replay empties the DLQ at 10 s.
    let alert = |alert| {
        ["retry.max_attempts=1", "message=[{ fails = 1 }, { fails = 1 }]", "replay.at=10s", alert]
    };
    expect(&alert("dlq.alert={ depth = 2, for = '5s' }"), &[("alert_seconds", 7.0)]);
    assert_eq!(
        run(&draft(BASE, &alert("dlq.alert={ depth = 2, for = '9s' }")))
            .summary
            .mean("alert_seconds"),
        None
    );
}

#[test]
fn the_pool_grows_at_once_and_shrinks_as_workers_finish() {
    // The second worker joins at 1 s, and leaves when its run ends at 3 s.
    let overrides = [
        "traffic={ backlog = 4, service = '2s' }",
        "scale=[{ at = '1s', workers = 2 }, { at = '2s', workers = 1 }]",
    ];
    assert_eq!(run_times(&overrides), [0.0, 1.0, 2.0, 4.0]);
    expect(&overrides, &[("fleet_worker_seconds", 8.0), ("idle_worker_seconds", 0.0)]);
}

#[test]
fn scaling_moves_partitions_between_workers() {
    let overrides = [
        "queue={ workers = 1, ordering = 'partitioned', partitions = 2 }",
        "message=[{ key = 'a', service = '10s' }, { key = 'b' }]",
        "scale={ at = '3s', workers = 2 }",
    ];
    assert_eq!(run_times(&overrides), [0.0, 3.0]);
}

#[test]
fn a_burst_adds_traffic_for_its_length() {
    assert_eq!(
        run_times(&[
            "traffic.arrivals=even",
            "burst={ at = '10s', lasts = '6s', rate = '30/min' }"
        ]),
        [10.0, 12.0, 14.0]
    );
}
