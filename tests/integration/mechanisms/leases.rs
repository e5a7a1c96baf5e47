//! Late successes, limits on renewal, and hangs that a lease ends.

use super::timeline::*;

const SLOW: [&str; 3] = ["queue.lease=2s", "traffic.service=3s", "traffic.backlog=1"];

#[test]
fn a_job_slower_than_its_lease_dies_where_a_late_success_is_refused() {
    // The lease ends at 2 s, the run at 3 s. The second lease ends at 5 s, and its run at 6 s.
    under_every_ordering(&SLOW, |slow| {
        slow.starts_at(&[0.0]).gives(&[("completed", 1.0)]);
        let refused = slow.and(&["queue.late_success=refused"]);
        refused.starts_at(&[0.0, 3.0]).says("came after the lease had ended");
        refused.gives(&[
            ("dead_lettered_good", 1.0),
            ("refused_successes", 2.0),
            ("duplicate_effects", 1.0),
        ]);
    });
}

#[test]
fn renewal_stops_at_its_limit() {
    let renewed = timeline(&SLOW).and(&["queue.renew_lease=true", "queue.workers=2"]);
    renewed.and(&["queue.renew_for=3s"]).starts_at(&[0.0]);
    renewed.and(&["queue.renew_for=2.5s"]).starts_at(&[0.0, 2.5]);
    renewed.and(&["queue.renew_for=1s"]).starts_at(&[0.0, 2.0]);
}

#[test]
fn an_ended_lease_is_noticed_at_the_next_sweep() {
    let swept = timeline(&SLOW).and(&["queue.workers=2"]);
    swept.and(&["queue.lease_sweep=1.25s"]).starts_at(&[0.0, 2.5]);
    swept.and(&["queue.lease_sweep=5s"]).starts_at(&[0.0]);
}

#[test]
fn a_lease_that_uses_no_attempt_escapes_the_cap() {
    let endless = ["queue.late_success=refused", "retry.lease_uses_attempt=false", "duration=10s"];
    timeline(&SLOW).and(&endless).starts_at(&[0.0, 3.0, 6.0, 9.0]).gives(&[("unfinished", 1.0)]);
}

#[test]
fn a_hang_ends_with_its_lease_and_brings_no_backoff() {
    let hang = [
        "message={ fails = 'always' }",
        "failures.poison_effect=hang",
        "queue.lease=5s",
        "retry.backoff=1min",
    ];
    under_every_ordering(&hang, |hang| {
        hang.starts_at(&[0.0, 5.0])
            .gives(&[("failed_worker_seconds", 10.0), ("dead_lettered", 1.0)]);
        hang.and(&["queue.renew_lease=true", "queue.renew_for=8s"]).starts_at(&[0.0, 8.0]);
        assert!(hang.and(&["queue.renew_lease=true"]).0.check().is_err());
    });
}

#[test]
fn a_timeout_can_be_final() {
    let stopped = timeline(&["traffic.backlog=1", "queue.timeout=500ms"]);
    stopped.starts_at(&[0.0, 0.5]);
    stopped
        .and(&["retry.after_timeout=give-up"])
        .starts_at(&[0.0])
        .gives(&[("dead_lettered_good", 1.0)]);
}
