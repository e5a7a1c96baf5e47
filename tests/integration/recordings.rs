//! The model against workloads that were played on real systems, and on one mock.

use retrysim::Draft;
use retrysim::engine::Event;
use serde_json::Value;

use crate::support::*;

pub const COUNTS: [&str; 5] =
    ["handler_runs", "completed", "dead_lettered", "dead_lettered_good", "duplicate_runs"];

/// How far a simulation may lie from its recording.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// On each of [`COUNTS`].
    pub counts: [u32; 5],
    /// On mean latency, as a share. `None` where the two means are not of the same messages.
    pub latency: Option<f64>,
    /// Why it is wider than exact counts and 5%.
    pub reason: &'static str,
}

const fn within(latency: f64) -> Tolerance {
    Tolerance { counts: [0; 5], latency: Some(latency), reason: "" }
}

const USUAL: Tolerance = within(0.05);
const BUSY: Tolerance = Tolerance {
    reason: "The dev server shared the machine with other work. Besides the overhead of each run, it took time to hand a new activity to an idle worker.",
    ..within(0.08)
};

#[rustfmt::skip]
pub const RECORDINGS: &[(&str, Tolerance)] = &[
    ("nats-concurrent", within(0.03)),
    ("nats-ordered", within(0.03)),
    ("nats-pending", within(0.03)),
    ("nats-ackwait", within(0.04)),
    ("nats-backoff", within(0.03)),
    ("nats215-ackwait", USUAL),
    ("nats215-backoff", USUAL),
    ("nats215-backoff-nak", USUAL),
    ("nats215-nak", USUAL),
    ("nats215-ordered", USUAL),
    ("rabbit-requeue", within(0.03)),
    ("rabbit-prefetch", within(0.03)),
    ("rabbit-sleep", within(0.03)),
    ("rabbit-crash", within(0.04)),
    ("rabbit-ttl", USUAL),
    ("rabbit-ttl-tiers", USUAL),
    ("rabbit43-reject", USUAL),
    ("rabbit43-nack", USUAL),
    ("rabbit43-nolimit", USUAL),
    ("rabbit43-delayed", USUAL),
    ("rabbit43-delayed-nack", USUAL),
    ("rabbit43-delayed-nomax", USUAL),
    ("rabbit43-delayed-crash", USUAL),
    ("rabbit43-prefetch-crash", USUAL),
    ("rabbit43-timeout", Tolerance { counts: [20, 15, 0, 0, 35], latency: None, reason:
        "Three jobs outlast the timeout, and each then keeps two of five workers busy. Two of them got out by a race between a late ack and a redelivery, which the model does not have, so its queue starves. The third looped until the cut, and a test holds its runs to within one." }),
    ("celery", within(0.03)),
    ("celery-countdown", USUAL),
    ("celery-countdown-fast", USUAL),
    ("celery-long", USUAL),
    ("bullmq", within(0.03)),
    ("bullmq-stalled", USUAL),
    ("bullmq-stalled-shared", Tolerance { counts: [6, 1, 1, 1, 0], latency: Some(0.25), reason:
        "Which jobs share the process when it dies is a race, and each job that is caught waits some 5 s. The check for stalls also ran only while the one process was up, and restarted with it." }),
    ("sidekiq-default", USUAL),
    ("sidekiq-crash", USUAL),
    ("temporal-backoff", USUAL),
    ("temporal-backlog-1p", BUSY),
    ("temporal-timeout", BUSY),
    ("temporal-deadline", Tolerance { counts: [1, 4, 4, 4, 1], latency: Some(0.05), reason:
        "The task queue had four partitions, and so handed out a burst in no fixed order. That decides which activities run before the deadline: six failing ones took a turn there, and two do in order of arrival." }),
    ("kafka-mock-blocking", USUAL),
    ("kafka-mock-evicted", Tolerance { counts: [10, 2, 1, 0, 1], latency: None, reason:
        "The mock's handler made all four runs before it learned of its eviction, and logged a dead letter whose commit then failed. The model's consumer learns at its next failure. Both loop until the cut." }),
];

pub fn case_file(case: &str) -> Value {
    let path = project(&format!("tests/recordings/{case}/case.json"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

pub fn scenario_of(case: &str) -> Draft {
    let draft = Draft::load(project(&format!("tests/recordings/{case}/scenario.toml"))).unwrap();
    with(draft, &["baseline=false"])
}

/// How a simulation misses its recording, if it does.
pub fn misses(case: &str, draft: &Draft) -> Vec<String> {
    let (_, tolerance) = RECORDINGS.iter().find(|(name, _)| *name == case).unwrap();
    let (recorded, run) = (case_file(case), run(draft));
    let counts =
        COUNTS.into_iter().zip(tolerance.counts).map(|(count, off)| (count, off.into(), 0.0));
    let latency = tolerance.latency.map(|share| ("latency_mean_seconds", 0.0, share));
    let miss = |(metric, off, share): (&str, f64, f64)| {
        let (real, simulated) =
            (recorded["measured"][metric].as_f64().unwrap(), mean(&run, metric));
        ((simulated - real).abs() > off + share * real)
            .then(|| format!("{case}: {metric} is {simulated}, really {real}"))
    };
    counts.chain(latency).filter_map(miss).collect()
}

#[test]
fn every_recording_is_matched() {
    let folders = std::fs::read_dir(project("tests/recordings")).unwrap();
    assert_eq!(folders.count(), RECORDINGS.len());
    let misses: Vec<_> =
        RECORDINGS.iter().flat_map(|(case, _)| misses(case, &scenario_of(case))).collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

/// The runs of one message in a recording, and whether the last of them was past this second.
fn recorded_runs(case: &str, id: &str, past: f64) -> (usize, bool) {
    let path = project(&format!("tests/recordings/{case}/deliveries.csv"));
    let rows = csv::Reader::from_path(path).unwrap().into_records().map(Result::unwrap);
    let starts: Vec<f64> =
        rows.filter(|row| &row[0] == id).map(|row| row[3].parse().unwrap()).collect();
    (starts.len(), starts.iter().any(|&start| start > past))
}

#[test]
fn a_job_slower_than_the_consumer_timeout_loops_as_it_really_did() {
    let (real, looped) = recorded_runs("rabbit43-timeout", "11", 65.0);
    let alone = ["traffic={}", "message=[{ at = '5.464s', service = '4.752s' }]"];
    let run = run(&with(scenario_of("rabbit43-timeout"), &alone));
    assert!(looped && (mean(&run, "handler_runs") - real as f64).abs() <= 1.0);
    assert_means(&run, &[("completed", 0.0), ("dead_lettered", 0.0)]);
}

#[test]
fn an_evicted_consumer_loops_as_the_mock_did() {
    let (_, looped) = recorded_runs("kafka-mock-evicted", "24", 55.0);
    let is_late_poison = |(now, event): &(u64, Event)| {
        *now > 50_000_000_000
            && matches!(event, Event::RunStarted { message, .. } if message.poison)
    };
    assert!(looped && events(&scenario_of("kafka-mock-evicted")).iter().any(is_late_poison));
}
