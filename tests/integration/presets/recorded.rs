//! The recordings of real brokers, through their presets.

use super::*;
use crate::recordings::{case_file, misses, scenario_of};

/// Each recording whose scenario is in ordinary keys, its preset, and the keys for what its handler did.
#[rustfmt::skip]
const CASES: [(&str, &str, &[&str]); 11] = [
    ("nats-concurrent", "nats", &["retry.backoff=['0.5s', '1s', '2s']"]),
    ("nats-ordered", "nats", &["retry.backoff=['0.2s', '0.4s', '0.8s']"]),
    ("nats-pending", "nats", &["retry.backoff=['0.5s', '1s', '2s']"]),
    ("nats-ackwait", "nats", &[]),
    ("nats-backoff", "nats", &[]),
    ("rabbit-requeue", "rabbitmq", &[]),
    ("rabbit-prefetch", "rabbitmq", &[]),
    ("rabbit-sleep", "rabbitmq", &["retry.backoff=['0.25s', '0.5s', '1s']", "retry.wait=worker"]),
    ("rabbit-crash", "rabbitmq", &["failures.poison_effect=crash", "queue.restart=0.5s"]),
    ("celery", "celery", &[]),
    ("bullmq", "bullmq", &[]),
];

/// The recorded workload, with no policy but the recorded settings and the handler's keys.
pub fn through_preset(case: &str) -> Draft {
    let Some((_, preset, handler)) = CASES.iter().find(|(name, ..)| *name == case) else {
        return scenario_of(case);
    };
    let file = case_file(case);
    let queue = format!(
        "queue={{ workers = {}, overhead = '{}ms' }}",
        file["workers"], file["overhead_ms"]
    );
    let mut draft = with(scenario_of(case), &[&queue, "retry={}", "failures={}"]);
    draft.set("broker.preset", preset).unwrap();
    draft.set("broker.version", &file["version"].to_string()).unwrap();
    for (name, value) in file["settings"].as_object().unwrap() {
        // The recorder marks a setting that is in seconds with `_s`.
        let name = format!("broker.{}", name.trim_end_matches("_s"));
        draft.set(&name, &toml::Value::try_from(value).unwrap().to_string()).unwrap();
    }
    with(draft, handler)
}

#[test]
fn the_recordings_in_ordinary_keys_pass_through_their_presets_too() {
    let misses: Vec<_> =
        CASES.iter().flat_map(|(case, ..)| misses(case, &through_preset(case))).collect();
    assert!(misses.is_empty(), "{misses:#?}");
}
