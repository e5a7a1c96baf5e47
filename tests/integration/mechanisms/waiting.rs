//! The rules of waiting: age limits, delays, copies, shared delay queues, spans and polls.

use super::timeline::*;
use crate::support::{draft, run};

#[test]
fn an_age_limit_ends_messages_that_are_only_queued() {
    under_every_ordering(&["traffic.backlog=5", "queue.expiry.after=2.5s"], |aged| {
        aged.runs(&[0, 1, 2])
            .gives(&[("completed", 3.0), ("dead_lettered_good", 2.0), ("expired", 2.0)])
            .says("age limit");
        aged.and(&["queue.expiry.dead_letter=false"])
            .gives(&[("completed", 3.0), ("lost_good", 2.0)]);
        aged.and(&["queue.expiry.ends=any"]).gives(&[
            ("completed", 2.0),
            ("expired", 3.0),
            ("duplicate_runs", 1.0),
        ]);
    });
}

#[test]
fn a_message_that_was_spared_ends_when_it_is_back() {
    let failing = timeline(&[
        "message={ fails = 1, service = '3s' }",
        "queue.expiry.after=2s",
        "retry.backoff=5s",
    ]);
    failing.starts_at(&[0.0]).gives(&[("expired", 1.0), ("elapsed_seconds", 3.0)]);
    failing
        .and(&["retry.wait=worker"])
        .starts_at(&[0.0])
        .gives(&[("expired", 1.0), ("elapsed_seconds", 8.0)]);
    failing.and(&["queue.expiry.ends=untried"]).starts_at(&[0.0, 8.0]).gives(&[("completed", 1.0)]);
}

#[test]
fn a_delayed_message_keeps_its_place_in_its_lane() {
    let delayed = timeline(&["message=[{ delay = '5s' }, {}]", "traffic.delay=1s"]);
    delayed.runs(&[1, 0]).starts_at(&[1.0, 5.0]);
    delayed.and(&["queue.ordering=strict"]).runs(&[0, 1]).starts_at(&[5.0, 6.0]);
}

#[test]
fn a_worker_that_idles_through_a_delay_is_not_held_back_by_order() {
    let delayed = timeline(&["message=[{ delay = '5s' }, {}]", "traffic.delay=1s"]);
    delayed.and(&["queue.max_in_flight=10"]).gives(&[("idle_order_worker_seconds", 0.0)]);
    // The second is due from 1 s, and the first lets it go only at 5 s.
    delayed.and(&["queue.ordering=strict"]).gives(&[("idle_order_worker_seconds", 4.0)]);
}

#[test]
fn a_wait_that_outlasts_its_lease_is_copied_and_every_copy_runs() {
    under_every_ordering(&["message={ delay = '10s' }", "retry.copy_after=3s"], |late| {
        late.starts_at(&[10.0, 11.0, 12.0, 13.0]).says("3 copies");
        late.gives(&[("completed", 1.0), ("duplicate_runs", 3.0), ("wait_copies", 3.0)]);
        late.and(&["retry.copy_after=10s"]).starts_at(&[10.0]);
        // Sweeps find it at 4 s and 8 s.
        late.and(&["queue.lease_sweep=4s"]).gives(&[("wait_copies", 2.0)]);
    });
}

#[test]
fn each_copy_is_retried_by_itself() {
    let poison = [
        "message={ fails = 'always' }",
        "retry.max_attempts=3",
        "retry.backoff=5s",
        "retry.copy_after=3s",
    ];
    let doubling = timeline(&poison).and(&["queue.workers=8"]);
    doubling.starts_at(&[0.0, 6.0, 6.0, 12.0, 12.0, 12.0, 12.0]).gives(&[("dead_lettered", 1.0)]);
}

#[test]
fn a_copy_that_fails_is_retried_although_another_has_succeeded() {
    // At 6 s the second run fails and the third succeeds, in either order. Two more follow at 12 s.
    let twice = [
        "message={ fails = 2 }",
        "retry.max_attempts=3",
        "retry.backoff=5s",
        "retry.copy_after=3s",
    ];
    for workers in ["queue.workers=2", "queue.workers=3"] {
        timeline(&twice)
            .and(&[workers])
            .starts_at(&[0.0, 6.0, 6.0, 12.0, 12.0])
            .gives(&[("duplicate_runs", 2.0)]);
    }
}

#[test]
fn one_delay_queue_releases_only_its_head() {
    // The first message's second wait is from 3 s to 13 s, and the second's 1 s wait begins at 5 s.
    let waits = timeline(&[
        "message=[{ fails = 2 }, { at = '4s', fails = 1 }]",
        "retry.max_attempts=3",
        "retry.backoff=['1s', '10s']",
    ]);
    waits.starts_at(&[0.0, 2.0, 4.0, 6.0, 13.0]);
    waits.and(&["retry.wait_in_order=true"]).starts_at(&[0.0, 2.0, 4.0, 13.0, 14.0]);
}

#[test]
fn one_stuck_message_fills_a_span_but_not_a_count() {
    let stuck = timeline(&["message=[{ fails = 1 }, {}, {}, {}]", "retry.backoff=9s"]);
    stuck.and(&["queue.max_in_flight=3"]).starts_at(&[0.0, 1.0, 2.0, 3.0, 10.0]);
    let span = stuck.and(&["queue.max_span=3"]);
    span.starts_at(&[0.0, 1.0, 2.0, 10.0, 11.0])
        .gives(&[("idle_span_worker_seconds", 7.0)])
        .says("span");
}

#[test]
fn pollers_add_their_lag() {
    under_every_ordering(
        &["message={ fails = 1 }", "retry.backoff=5s", "retry.poll=4s"],
        |retry| {
            retry.starts_at(&[0.0, 8.0]);
        },
    );
    // A worker that ends a run looks again at once.
    under_every_ordering(
        &["message=[{ at = '1s' }, { at = '2s' }, { at = '5.5s' }]", "queue.poll=3s"],
        |idle| {
            idle.starts_at(&[3.0, 4.0, 6.0]);
        },
    );
}

#[test]
fn copies_keep_an_autoscaled_pool_from_scaling_to_nothing() {
    // The look at 11 s comes after the first copy has completed the message, with three runs left.
    let autoscale =
        "autoscale={ min = 0, max = 1, backlog_per_worker = 1, period = '1s', cooldown = 0 }";
    timeline(&["message={ delay = '10s' }", "retry.copy_after=3s", autoscale])
        .starts_at(&[10.0, 11.0, 12.0, 13.0]);
}

#[test]
fn what_the_age_limit_deletes_is_never_put_down_to_retention() {
    // The run fails at 1 s, and the limit passes in the backoff.
    let run = run(&draft(
        "duration = '1h'
         queue = { workers = 1, retention = '4d', expiry = { after = '1min', dead_letter = false } }
         traffic = { rate = '1/min', arrivals = 'even', service = '1s' }
         failures.transient_rate = '50%'
         retry = { max_attempts = 3, backoff = '2min', wait = 'broker' }",
        &[],
    ));
    let report = retrysim::report::of_run(&run);
    let text = report.terminal(usize::MAX);
    assert!(text.contains("deletes a failing message after 60 s and 1 attempt"), "{text}");
    assert!(text.contains("because of the age limit"), "{text}");
    assert!(!text.contains("the queue's retention"), "{text}");
    // Three attempts leave one in eight, however long they may take.
    assert!(text.contains("Raise the limit on age, and any cap with it"), "{text}");
}
