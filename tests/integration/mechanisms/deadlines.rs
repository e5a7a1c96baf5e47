//! A deadline on all that a worker took, commits, and batches that wait to fill.

use super::timeline::*;

const THREE: [&str; 3] = ["traffic.backlog=3", "queue.batch=3", "queue.deadline.after=2.5s"];

#[test]
fn a_deadline_fails_the_whole_batch_with_what_was_not_committed() {
    under_every_ordering(&THREE, |batch| {
        // The first two are committed, so only the third, stopped at 2.5 s, runs again.
        batch.runs(&[0, 1, 2, 2]).starts_at(&[0.0, 1.0, 2.0, 2.5]).gives(&[("completed", 3.0)]);
        let together = batch.and(&["queue.commit=batch"]);
        together.starts_at(&[0.0, 1.0, 2.0, 2.5, 3.5, 4.5]).says("deadline of 2.5 s");
        together.gives(&[
            ("dead_lettered_good", 3.0),
            ("discarded_worker_seconds", 4.0),
            ("killed_runs", 2.0),
        ]);
        together.and(&["queue.deadline.after=3s"]).gives(&[("completed", 3.0), ("attempts", 3.0)]);
    });
}

#[test]
fn bisection_halves_a_batch_that_is_too_slow() {
    let halved = timeline(&THREE).and(&["queue.batch_failure=bisect"]);
    halved.runs(&[0, 1, 2, 0, 1, 2]).gives(&[
        ("completed", 3.0),
        ("attempts", 3.0),
        ("elapsed_seconds", 5.5),
    ]);
}

#[test]
fn an_evicted_worker_runs_on_commits_nothing_and_pauses_the_pool() {
    let evicts = [
        "queue.deadline.then=evict",
        "queue.deadline.pause=2s",
        "retry.crash.count=reset",
        "duration=10s",
    ];
    under_every_ordering(&[&THREE[..], &evicts].concat(), |poll| {
        // The third success, at 3 s, is too late. After the pause it runs alone.
        poll.starts_at(&[0.0, 1.0, 2.0, 5.0]).gives(&[("completed", 3.0), ("evictions", 1.0)]);
        let looping = poll.and(&["queue.commit=batch"]);
        looping.starts_at(&[0.0, 1.0, 2.0, 5.0, 6.0, 7.0]).says("evicted 2 times");
        looping.gives(&[
            ("completed", 0.0),
            ("refused_successes", 6.0),
            ("idle_paused_worker_seconds", 4.0),
        ]);
    });
}

#[test]
fn sleeps_count_toward_eviction_and_reruns_can_too() {
    let sleeper = timeline(&[
        "message={ fails = 'always' }",
        "retry={ max_attempts = 3, backoff = '2s', crash = { count = 'reset' } }",
        "queue.deadline={ after = '4s', then = 'evict' }",
        "duration=13s",
    ]);
    sleeper.starts_at(&[0.0, 3.0, 6.0]).gives(&[("dead_lettered", 1.0)]);
    // The second sleep ends at 6 s, past the deadline, and the count starts again.
    let spanned = sleeper.and(&["queue.deadline.spans_retries=true"]);
    spanned
        .starts_at(&[0.0, 3.0, 6.0, 9.0, 12.0])
        .gives(&[("evictions", 2.0), ("dead_lettered", 0.0)]);
}

#[test]
fn a_deadline_that_kills_counts_from_delivery() {
    let held = ["traffic.backlog=3", "queue.prefetch=3", "queue.restart=5s"];
    let killed = timeline(&held).and(&["queue.deadline={ after = '2.5s', then = 'kill' }"]);
    killed
        .starts_at(&[0.0, 1.0, 2.0, 7.5])
        .gives(&[("crashes", 1.0), ("restart_worker_seconds", 5.0)]);
}

#[test]
fn under_culprit_the_followers_wait_and_are_not_charged() {
    let poll = timeline(&[
        "message=[{ fails = 'always' }, {}, {}]",
        "queue={ workers = 1, ordering = 'strict', batch = 3, batch_failure = 'culprit' }",
        "retry.backoff=1s",
    ]);
    let fates = [("completed", 2.0), ("dead_lettered", 1.0)];
    poll.runs(&[0, 0, 1, 2]).starts_at(&[0.0, 2.0, 3.0, 4.0]).gives(&fates);
    poll.and(&["retry.wait=worker"])
        .starts_at(&[0.0, 2.0, 3.0, 4.0])
        .gives(&fates)
        .gives(&[("attempts", 4.0)]);
    poll.and(&["dlq.lane=divert"]).runs(&[0, 0]).gives(&[("dead_lettered", 3.0)]);
}

#[test]
fn a_batch_starts_when_it_is_full_or_has_waited() {
    let arrivals = "message=[{}, { at = '1s' }, { at = '2s' }, { at = '10s' }, { at = '15s' }]";
    under_every_ordering(&[arrivals, "queue.batch=3", "queue.batch_wait=5s"], |batches| {
        batches.starts_at(&[2.0, 3.0, 4.0, 15.0, 16.0]).gives(&[("idle_worker_seconds", 12.0)]);
    });
}
