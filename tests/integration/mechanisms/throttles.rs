//! Rate limits, quotas and refused deliveries.

use super::timeline::*;

#[test]
fn a_rate_limit_spaces_attempts_after_its_burst() {
    under_every_ordering(
        &["traffic={ backlog = 4, service = 0 }", "queue.rate_limit=30/min"],
        |limited| {
            limited
                .starts_at(&[0.0, 2.0, 4.0, 6.0])
                .gives(&[("idle_rate_limit_worker_seconds", 6.0)])
                .says("rate limit");
            limited.and(&["queue.rate_burst=3"]).starts_at(&[0.0, 0.0, 0.0, 2.0]);
        },
    );
    let reruns = ["message={ fails = 1 }", "retry.wait=worker", "queue.rate_limit=30/min"];
    timeline(&reruns).starts_at(&[0.0, 2.0]);
}

#[test]
fn a_quota_fails_every_call_past_it_until_the_next_period() {
    // The calls at 0, 1, 5 and 6 s pass. Those at 2, 3 and 4 s do not.
    under_every_ordering(
        &["traffic.backlog=7", "dependency.quota=2/5s", "retry.max_attempts=1"],
        |quota| {
            quota
                .gives(&[("completed", 4.0), ("dead_lettered_good", 3.0)])
                .says("the dependency's quota");
        },
    );
}

#[test]
fn a_delivery_that_is_refused_uses_an_attempt() {
    // While the first runs, the next two are refused, at 2 s and 4 s.
    let busy = timeline(&[
        "traffic={ backlog = 4, service = '5s' }",
        "queue.refusal_rate=1/2s",
        "retry.max_attempts=1",
    ]);
    busy.runs(&[0, 3])
        .gives(&[("refused_deliveries", 2.0), ("dead_lettered_good", 2.0)])
        .says("refused");
    busy.and(&["queue.workers=4"]).gives(&[("completed", 4.0)]);
    let lanes = [
        "message=[{ key = 0 }, { key = 1 }, { key = 2 }, { key = 3 }]",
        "traffic.backlog=0",
        "queue.partitions=4",
    ];
    for ordering in ["queue.ordering=keyed", "queue.ordering=partitioned"] {
        busy.and(&lanes).and(&[ordering]).runs(&[0, 3]);
    }
}
