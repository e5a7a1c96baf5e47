//! Kinds of error, and layers of retries.

use super::timeline::*;
use crate::support::*;

#[test]
fn an_error_sets_the_length_of_the_runs_that_an_outage_fails() {
    let outage = [
        "traffic.backlog=1",
        "outage={ at = 0, lasts = '5s', error = 'slow' }",
        "error={ name = 'slow', takes = '10s' }",
    ];
    under_every_ordering(&outage, |outage| {
        outage.starts_at(&[0.0, 10.0]).says("`slow` errors");
        outage.and(&["queue.timeout=6s"]).starts_at(&[0.0, 6.0]);
        outage.and(&["error.takes=0"]).starts_at(&[0.0, 0.0]).gives(&[("dead_lettered_good", 1.0)]);
    });
}

#[test]
fn each_kind_has_its_cap_and_its_backoff_on_one_shared_count() {
    let kinds = "error=[{ name = 'a', max_attempts = 5, backoff = ['1s', '2s', '3s'] }, { name = 'b', max_attempts = 3 }]";
    let mixed =
        |errors: &str| timeline(&[kinds, &format!("message={{ fails = 9, error = {errors} }}")]);
    mixed("'a'").starts_at(&[0.0, 2.0, 5.0, 9.0, 13.0]);
    mixed("['a', 'a', 'a', 'b']").starts_at(&[0.0, 2.0, 5.0, 9.0]);
    mixed("['b', 'a', 'b']").starts_at(&[0.0, 1.0, 4.0]);
}

#[test]
fn an_error_that_does_not_count_waits_by_its_own_count() {
    let throttled = timeline(&[
        "error={ name = '429', counts = false, backoff = { kind = 'exponential', base = '1s' } }",
        "message={ fails = 3, error = '429' }",
        "retry.max_attempts=1",
    ]);
    for wait in ["retry.wait=broker", "retry.wait=worker", "retry.wait=lease"] {
        throttled
            .and(&[wait, "queue.lease=1h"])
            .starts_at(&[0.0, 2.0, 5.0, 10.0])
            .gives(&[("completed", 1.0)]);
    }
    throttled
        .and(&["error.max_attempts=2"])
        .starts_at(&[0.0, 2.0])
        .gives(&[("dead_lettered", 1.0)]);
}

#[test]
fn an_error_can_pause_the_whole_queue() {
    let limited = timeline(&[
        "error={ name = 'limit', backoff = '5s' }",
        "message=[{ fails = 1, error = 'limit' }, {}]",
    ]);
    limited.starts_at(&[0.0, 1.0, 6.0]);
    limited.and(&["error.pauses=true"]).starts_at(&[0.0, 6.0, 7.0]);
}

#[test]
fn kinds_strike_at_their_rates() {
    let kinds =
        "error=[{ name = 'a', rate = '10%', max_attempts = 1 }, { name = 'b', rate = '20%' }]";
    let run = run(&timeline(&[kinds, "traffic.backlog=2000", "retry.max_attempts=100"]).0);
    // Of the runs that end a message, 10 in 80 give it up. The standard error is 0.0023.
    assert!((mean(&run, "dead_lettered") / 2000.0 - 0.125).abs() < 0.01);
}

#[test]
fn poison_can_have_a_kind_and_a_job_type_a_cap() {
    let poison = timeline(&["message={ fails = 'always' }"]);
    poison
        .and(&[
            "error={ name = 'parse', takes = '2s', max_attempts = 3 }",
            "failures.poison_error=parse",
        ])
        .starts_at(&[0.0, 2.0, 4.0]);
    poison.and(&["job={ name = 'once', max_attempts = 1 }"]).starts_at(&[0.0]);
}

#[test]
fn layers_multiply_or_add_each_with_its_own_backoff() {
    let layers = [
        "message={ fails = 'always' }",
        "retry.inner_attempts=3",
        "retry.inner_backoff=['1s', '2s']",
        "retry.backoff=['10s', '20s']",
    ];
    under_every_ordering(&layers, |layers| {
        layers
            .starts_at(&[0.0, 2.0, 5.0, 16.0, 18.0, 21.0])
            .gives(&[("asleep_worker_seconds", 6.0)]);
        layers
            .and(&["retry.layers=add"])
            .starts_at(&[0.0, 2.0, 5.0, 16.0])
            .gives(&[("asleep_worker_seconds", 0.0)]);
    });
}

#[test]
fn a_cap_gives_nothing_up_before_the_least_age() {
    let poison = timeline(&["message={ fails = 'always' }", "retry.backoff=1s"]);
    poison.and(&["retry.min_age=5s"]).starts_at(&[0.0, 2.0, 4.0]);
    poison.and(&["retry.min_age=1s"]).starts_at(&[0.0, 2.0]);
}

#[test]
fn shared_jitter_brings_every_message_back_together() {
    let herd = timeline(&[
        "queue.workers=2",
        "message=[{ fails = 1 }, { fails = 1 }]",
        "retry.backoff={ kind = 'fixed', base = '1min', jitter = 'full' }",
    ]);
    let come_together = |herd: &Timeline| {
        let starts = crate::timelines::starts(&herd.0);
        starts[2].0 == starts[3].0
    };
    assert!(!come_together(&herd) && come_together(&herd.and(&["retry.backoff.shared=true"])));
}
