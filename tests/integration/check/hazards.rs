//! Each hazard has a case that raises it, and a near one that does not.

use retrysim::Draft;

use super::json;
use crate::support::{bundled, project};

pub(crate) fn codes(draft: &Draft) -> Vec<String> {
    let hazards = json(draft)["hazards"].take();
    hazards
        .as_array()
        .unwrap()
        .iter()
        .map(|hazard| hazard["code"].as_str().unwrap().into())
        .collect()
}

/// The code; the scenario and the settings that raise it and no other; the change that mends it.
type Case = (&'static str, &'static str, &'static [&'static str], &'static str);

#[rustfmt::skip]
pub(super) const CASES: &[Case] = &[
    ("no-cap-under-ordering", "strict-order", &["retry.max_attempts=unlimited"], "retry.max_age=10s"),
    ("no-cap-under-ordering", "strict-order", &["retry.max_attempts=unlimited", "queue.ordering=keyed"], "failures.recognized=100%"),
    ("poison-never-leaves", "orders", &["retry.max_attempts=unlimited", "retry.backoff=5s"], "retry.max_age=20s"),
    ("poison-fills-in-flight", "incidents/06-in-flight-limit", &[], "retry.max_attempts=5"),
    ("crashes-escape-cap", "orders", &["failures.poison_effect=crash", "retry.crash.count=free"], "retry.crash.max=3"),
    ("cap-out-of-reach", "incidents/07-backoff-overflows", &[], "retry.backoff.max=1min"),
    ("dead-letters-expire-on-arrival", "incidents/04-expired-on-arrival", &["dlq.retention=7d"], "dlq.retention=7d1s"),
    ("dead-letters-expire-on-arrival", "orders", &["dlq.retention=10s", "dlq.clock=arrival", "retry.backoff.jitter=full"], "dlq.clock=dead-lettered"),
    ("retention-before-cap", "orders", &["queue.retention=15.4s"], "queue.retention=15.5s"),
    ("retention-before-cap", "orders", &["queue.retention=4d", "queue.expiry.after=10s", "queue.expiry.dead_letter=false"], "queue.expiry.after=20s"),
    ("lost-in-crash", "orders", &["failures.poison_effect=crash", "retry.crash.returns=never"], "retry.crash.returns=at-once"),
    ("lane-never-released", "strict-order", &["dlq.lane=hold", "traffic.count=1000"], "replay.at=30min"),
    ("lane-never-released", "strict-order", &["dlq.lane=hold", "replay.at=30min"], "dlq.lane=skip"),
    ("lane-never-released", "strict-order", &["dlq.lane=hold", "failures={ transient_rate = '1%' }", "retry.max_attempts=2"], "retry.max_attempts=4"),
    ("overload", "orders", &["queue.workers=10"], "queue.workers=11"),
    ("overload", "minority-bug", &[], "retry.wait=broker"),
    ("overload", "strict-order", &["failures.poison_rate=0.4%"], "failures.poison_rate=0.39%"),
    ("overload", "strict-order", &["failures.poison_rate=1%"], "retry.overtake=true"),
    ("overload", "orders", &["queue.ordering=keyed", "traffic.key_skew=1"], "traffic.key_skew=0.5"),
    ("overload", "orders", &["queue.ordering=partitioned", "queue.partitions=17", "failures={}"], "queue.partitions=16"),
    ("overload", "orders", &["queue.max_in_flight=30"], "queue.max_in_flight=32"),
    ("overload", "orders", &["retry.budget.ratio=9%"], "retry.budget.ratio=10%"),
    ("overload", "orders", &["dependency.capacity=105/s"], "dependency.capacity=115/s"),
    // Poison takes 5 x 0.1 s and the rest 0.1 s, so 16 workers at 100/s are full at 15% poison.
    ("overload-after-deploy", "orders", &["failures={}", "deploy={ at = '50min', poison_rate = '16%' }"], "deploy.poison_rate=14%"),
    ("overload-after-deploy", "orders", &["deploy={ at = '50min', poison_rate = '20%' }"], "deploy.fixed_at=55min"),
    // 0.11^2 is 1.2%, and 0.09^2 is 0.8%.
    ("good-messages-given-up", "orders", &["failures.transient_rate=11%", "retry.max_attempts=2"], "failures.transient_rate=9%"),
    // The last sleep is 8 s, after a run of 0.1 s.
    ("sleep-outlasts-poll-interval", "orders", &["retry.wait=worker", "queue.workers=32", "queue.deadline={ after = '8s', then = 'evict' }"], "queue.deadline.after=8.1s"),
    ("lease-shorter-than-work", "incidents/02-short-lease", &["queue.workers=5"], "queue.lease=6s"),
    ("lease-shorter-than-work", "orders", &["queue.lease=600ms"], "queue.lease=700ms"),
    ("lease-shorter-than-work", "orders", &["queue.lease=2s", "queue.batch=30"], "queue.renew_lease=true"),
    ("lease-shorter-than-work", "orders", &["queue.lease=2s", "retry.inner_attempts=21", "queue.workers=32"], "retry.inner_attempts=20"),
    ("lease-shorter-than-sleep", "incidents/10-known-bad", &["queue.lease=15s"], "queue.lease=15.5s"),
    ("lease-shorter-than-prefetch", "orders", &["queue.lease=10s", "queue.prefetch=101"], "queue.prefetch=100"),
    ("timeout-shorter-than-work", "orders", &["queue.timeout=250ms"], "queue.timeout=350ms"),
    ("outage-outlasts-retries", "orders", &["outage={ at = '1min', lasts = '60s' }", "retry.max_attempts=6", "failures={}"], "retry.max_attempts=7"),
    // 28 s of the hour's messages have 2 attempts left after it: 28 / 3,600 x 0.05^2 is 2e-5.
    ("outage-outlasts-retries", "outage", &["retry.max_attempts=8"], "retry.max_attempts=10"),
    ("outage-outlasts-retries", "outage", &["retry.max_attempts=8"], "goals.good_given_up_share.at_most=30ppm"),
    ("outage-outlasts-retries", "outage", &["retry.max_attempts=8", "failures={}", "retry.backoff.jitter=full"], "retry.backoff.jitter=equal"),
    ("outage-outlasts-retention", "outage", &["retry.breaker={ failure_rate = '50%', window = '10s', open_for = '10s' }", "queue.retention=30s"], "queue.retention=70s"),
    ("budget-deadlock", "outage", &["retry={ max_attempts = 8, backoff = '10s', budget = { ratio = 0.2 } }", "failures={}"], "retry.budget.min_rate=1/s"),
    ("budget-deadlock", "strict-order", &["retry.budget={ ratio = 0.5, burst = 2 }"], "retry.budget.burst=1000"),
    ("outage-outlasts-retries", "orders", &["failures={ outages = { every = '1h', lasts = '3s' } }"], "failures.outages.lasts=1s"),
    ("given-up-before-ready", "incidents/05-wrong-setting-raised", &[], "retry.max_attempts=20"),
    ("batch-mates-given-up", "incidents/01-follower-dies", &[], "queue.batch_failure=bisect"),
    ("batch-mates-given-up", "orders", &["queue.batch=10", "queue.batch_failure=all"], "queue.batch_failure=one"),
    ("crash-charges-neighbours", "orders", &["failures.poison_effect=crash", "queue.prefetch=2"], "queue.prefetch=1"),
    ("timeout-shorter-than-work", "orders", &["queue.deadline.after=250ms"], "queue.deadline.after=350ms"),
    ("timeout-shorter-than-batch", "orders", &["queue.batch=30", "queue.deadline.after=2.9s"], "queue.deadline.after=3s"),
    ("work-outlasts-poll-interval", "orders", &["queue.batch=30", "queue.deadline={ after = '2.9s', then = 'evict' }"], "queue.batch=29"),
    ("deadline-kills-worker", "orders", &["queue.deadline={ after = '600ms', then = 'kill' }"], "queue.deadline.after=700ms"),
    ("lease-shorter-than-work", "orders", &["queue.lease=100ms", "queue.renew_lease=true", "queue.renew_for=600ms"], "queue.renew_for=700ms"),
    ("restart-kills-runs", "orders", &["restart={ every = '10min', grace = '600ms' }"], "restart.grace=700ms"),
    ("restart-kills-runs", "orders", &["restart.at=10min", "retry.crash.returns=never"], "retry.crash.returns=at-once"),
    ("scale-in-kills-runs", "orders", &["autoscale={ max = 20, backlog_per_worker = 5, grace = 0 }"], "autoscale.grace=700ms"),
    ("autoscale-beyond-lanes", "strict-order", &["autoscale={ max = 2, backlog_per_worker = 5 }"], "autoscale.max=1"),
    ("slow-errors-fill-pool", "orders", &["outage={ at = 0, lasts = '3s', error = 'hung' }", "error={ name = 'hung', takes = '5s' }"], "error.takes=50ms"),
    // Poison stays for 15.5 s, in which 1,550 messages arrive.
    ("stuck-message-fills-span", "orders", &["queue.max_span=1500"], "queue.max_span=1600"),
    // 16 workers take 25 s for 4,000 messages, and the waits add up to 15 s.
    ("refusals-use-attempts", "orders", &["queue.refusal_rate=10/s", "traffic.backlog=4000"], "traffic.backlog=2000"),
    ("expires-in-line", "orders", &["queue.expiry.after=20s", "traffic.backlog=4000"], "queue.expiry.after=25s"),
    // 16 of the backlog start at once.
    ("queue-overflows", "orders", &["queue.max_length.messages=983", "traffic.backlog=1000"], "queue.max_length.messages=984"),
    // 152 messages arrive in the 15.2 s of one poison message.
    ("queue-overflows", "strict-order", &["queue.max_length.messages=150"], "queue.max_length.messages=153"),
    // 1,000 arrive in the outage, and the 16 workers sleep for 15.5 s on each that they take.
    ("queue-overflows", "orders", &["queue.max_length.messages=900", "retry.wait=worker", "failures={}", "outage={ at = 0, lasts = '10s' }"], "queue.max_length.messages=1000"),
    // 6,000 arrive in the outage. 16 run, and in a wait of 20 s the workers fail 3,200.
    ("queue-overflows", "outage", &["queue.max_length.messages=2700", "retry.backoff=20s", "failures={}"], "queue.max_length.messages=2800"),
    ("queue-overflows", "outage", &["queue.max_length={ messages = 5900, counts_waits = true }", "retry.backoff=20s", "failures={}"], "queue.max_length.messages=6000"),
    ("failure-repeats-followers", "strict-order", &["retry.repeat_followers=10"], "handler.dedupe=idempotent"),
    ("wait-outlasts-lease", "orders", &["retry.copy_after=7s"], "retry.copy_after=8s"),
    ("short-waits-behind-long", "orders", &["retry.wait_in_order=true"], "retry.backoff=4s"),
    ("overload", "orders", &["queue.rate_limit=105/s"], "queue.rate_limit=115/s"),
    ("overload", "orders", &["dependency.quota=105/s"], "dependency.quota=115/s"),
    ("crash-charges-neighbours", "orders", &["failures.poison_effect=crash", "queue.process_size=2"], "queue.process_size=1"),
    ("retry-storm", "incidents/09-retry-storm", &["outage.lasts=300ms"], "retry.budget.ratio=0.1"),
    ("herd-without-jitter", "incidents/08-herd", &[], "retry.backoff.jitter=full"),
    ("replay-defeats-dedupe", "bad-deploy", &["handler={ dedupe = 'message-id', partial_effects = '5%' }", "replay.identity=new"], "handler.dedupe=idempotent"),
];

#[test]
fn each_hazard_is_raised_and_its_near_case_is_not() {
    let mut wrong = Vec::new();
    for &(code, name, settings, mend) in CASES {
        let raised = codes(&bundled(name, settings));
        let mended = codes(&bundled(name, &[settings, &[mend]].concat()));
        if raised != [code] || !mended.is_empty() {
            wrong.push(format!("{code} in {name} {settings:?}: {raised:?}, then {mended:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn sound_scenarios_have_none() {
    for name in ["orders", "strict-order", "bad-deploy", "three-jobs", "sleeping-worker"] {
        assert_eq!(codes(&bundled(name, &[])), [""; 0], "{name}");
    }
}

#[test]
fn the_manual_explains_every_code() {
    let manual = std::fs::read_to_string(project("docs/check.md")).unwrap();
    for (code, ..) in CASES {
        assert!(manual.contains(&format!("| `{code}` |")), "{code}");
    }
}

#[test]
fn figures_that_ended_leases_would_change_are_left_out() {
    let under = |lease| json(&bundled("orders", &["traffic.service=100ms", "failures={}", lease]));
    for figure in ["wasted_worker_seconds_per_day", "given_up_per_day", "good_given_up_share"] {
        assert!(under("queue.lease=90ms")[figure].is_null(), "{figure}");
        assert_eq!(under("queue.lease=110ms")[figure], 0, "{figure}");
    }
}

#[test]
fn a_limit_that_the_line_cannot_reach_leaves_the_figures_alone() {
    // In M/M/1 at half load a message stays over t with a chance of exp(-t / 2 s), and over n wait
    // with a chance of 2^-(n + 2).
    let under = |limit| {
        let single =
            ["queue.workers=1", "traffic.rate=0.5/s", "traffic.service.mean=1s", "failures={}"];
        json(&bundled("orders", &[&single[..], &[limit]].concat()))["risk"]["left_out"].take()
    };
    for (near, far, key) in [
        ("queue.retention=25s", "queue.retention=10min", "queue.retention"),
        ("queue.max_length.messages=15", "queue.max_length.messages=100", "queue.max_length"),
    ] {
        assert_eq!([under(near), under(far)], [serde_json::json!([key]), serde_json::json!([])]);
    }
}

#[test]
fn an_accepted_hazard_is_listed_with_its_reason_and_fails_nothing() {
    let report = |overrides: &[&str]| {
        let draft = bundled("orders", &[&["queue.retention=15.4s"], overrides].concat());
        retrysim::report::of_check(&retrysim::study::check::check(&draft.outline().unwrap()))
    };
    assert!(!report(&[]).passed);
    assert!(!report(&["accept.overload=another hazard"]).passed);
    let accepted = report(&["accept.retention-before-cap=only metrics"]);
    assert!(accepted.passed);
    assert_eq!(accepted.json["hazards"][0]["severity"], "error");
    assert_eq!(accepted.json["hazards"][0]["accepted"], "only metrics");
    for unexplained in ["accept.overload=true", "accept.overload=' '", "accept=overload"] {
        let error = bundled("orders", &[unexplained]).outline().unwrap_err();
        assert!(error.message().contains("with a reason"), "{unexplained}");
    }
}
