//! Kafka consumer groups under Spring's `DefaultErrorHandler`, which retries in place.

use crate::scenario::presets::prelude::*;

const REFERENCE: &str = "Spring for Apache Kafka reference, handling exceptions";
const POLL: &str = "max.poll.interval.ms";
const EXPONENTIAL: &[&str] = &["initialInterval", "multiplier", "maxInterval", "jitter"];

#[rustfmt::skip]
pub const PARTITIONS: Setting = setting("num.partitions", Whole(1, ANY), "Partitions of the topic. By default, one for each worker.").aliases(&["partitions"]).sets("queue.partitions");
#[rustfmt::skip]
pub const CONCURRENCY: Setting = setting("concurrency", Whole(1, ANY), "Consumer threads in one process.").concurrency();
#[rustfmt::skip]
pub const RETENTION: Setting = setting("retention.ms", Time(Millis, 1, ANY), "Age at which the topic deletes a record.").default("604800000").off(&["-1"]).sets("queue.retention");

#[rustfmt::skip]
pub const JITTER: Behaviour = docs("Jitter grows in proportion to the wait, and never takes it below the first wait or above the longest.", "Spring Framework, ExponentialBackOff.java");
#[rustfmt::skip]
pub const EXPIRY: Behaviour = docs("A topic keeps a record for 7 days by default.", "Apache Kafka, LogConfig.java");
#[rustfmt::skip]
pub const RESTART: Behaviour = assumed("A crashed consumer keeps its partitions, and resumes at the same record after `queue.restart`.", crashes);

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "kafka-spring",
    system: "Kafka with Spring's DefaultErrorHandler",
    versions: &[],
    wait: "none",
    blocks: "every partition of its consumer",
    settings: &[
        setting("maxAttempts", Whole(0, ANY), "Retries, despite its name. An exponential backoff has no default limit.").aliases(&["maxRetries"]).default("9").off(&["-1"]).caps_retries().example("4"),
        setting("interval", Time(Millis, 0, ANY), "The wait of a FixedBackOff.").default("0").sets("retry.backoff.base").example("100"),
        setting("initialInterval", Time(Millis, 0, ANY), "The first wait of an ExponentialBackOff.").default("2000"),
        setting("multiplier", Number(1.0, f64::MAX), "Its growth.").default("1.5"),
        setting("maxInterval", Time(Millis, 0, ANY), "Its longest wait.").default("30000"),
        setting("jitter", Time(Millis, 1, ANY), "Its jitter on the first wait.").default("0").off(&["0"]),
        setting("recoverer", Named, "A DeadLetterPublishingRecoverer. Without one a record is logged and skipped.").synonyms(&[("log", "false")]),
        setting(POLL, Time(Millis, 1, ANY), "The longest time between polls, and so the limit on a run and its wait.").default("300000"),
        CONCURRENCY, PARTITIONS, RETENTION,
    ],
    prefixes: &["backOff.", "FixedBackOff.", "ExponentialBackOff."],
    ignored: &["max.poll.records", "session.timeout.ms", "group.id", "auto.offset.reset"],
    behaviours: &[&[
        docs("The backoff counts retries, so N gives N+1 runs: 10 by default, with no wait.", REFERENCE),
        docs("The consumer's thread sleeps through the wait, so all of its partitions stall.", REFERENCE),
        docs("At the last failure the record is logged and skipped, unless a recoverer publishes it.", REFERENCE),
        docs("The count is kept in memory, so a crash loses it and the record comes back for ever.", "Spring for Apache Kafka, FailedRecordTracker.java"),
        docs("`max.poll.interval.ms` is 5 min by default.", "Apache Kafka, ConsumerConfig.java"),
        JITTER, EXPIRY, RESTART,
        assumed("There is a `recoverer` that publishes dead letters, though none is given. Without one, they are only logged and skipped.", implies_dlq),
        assumed("No consumer is evicted. A wait beyond `max.poll.interval.ms` would move its partitions.", waits_past_a_poll),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    if broker.gave(EXPONENTIAL) {
        if broker.gave(&["interval"]) {
            let cause = "`interval` is for a FixedBackOff, but other settings make it exponential";
            broker.refuse(&["interval"], cause, "use `initialInterval`");
        }
        if !broker.gave(&["maxAttempts"]) {
            broker.cap(None, &[]);
        }
        broker.set("retry.backoff.kind", "exponential", EXPONENTIAL);
        broker.copy("initialInterval", "retry.backoff.base");
        broker.copy("multiplier", "retry.backoff.factor");
        broker.copy("maxInterval", "retry.backoff.max");
        jitter(broker);
    } else {
        broker.set("retry.backoff.kind", "fixed", &["interval"]);
    }
    broker.default("queue.ordering", "partitioned");
    broker.default("retry.wait", "worker");
    broker.default("retry.requeue", "front");
    broker.default("retry.crash.count", "reset");
    broker.terms.poll_interval = broker.time(POLL).map(|interval| (POLL, interval));
    broker.drop_unless_capped(Some("recoverer"));
}

pub fn jitter(broker: &mut Expansion) {
    if broker.is_on("jitter") {
        broker.set("retry.backoff.jitter", "bounded", &["jitter"]);
        broker.copy("jitter", "retry.backoff.spread");
    }
}
