//! Kafka under Spring's `@RetryableTopic`, which moves a failed record out of the way.

use super::kafka_spring;
use crate::scenario::presets::prelude::*;

const PATTERN: &str = "Spring for Apache Kafka reference, non-blocking retries";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "kafka-retry-topics",
    system: "Kafka with Spring's @RetryableTopic",
    versions: &[],
    wait: "1 s",
    blocks: "nothing; order is lost",
    settings: &[
        setting("attempts", Whole(1, ANY), "Runs, the first included.").default("3").caps_runs().example("4"),
        setting("delay", Time(Millis, 0, ANY), "The first wait.").aliases(&["value", "backOff"]).default("1000").sets("retry.backoff.base").example("1000"),
        setting("multiplier", Number(1.0, f64::MAX), "Its growth.").default("0").off(&["0"]).sets("retry.backoff.factor").example("2"),
        setting("maxDelay", Time(Millis, 1, ANY), "The longest wait.").default("0").off(&["0"]).sets("retry.backoff.max"),
        setting("jitter", Time(Millis, 1, ANY), "Jitter on the first wait.").default("0").off(&["0"]),
        setting("timeout", Time(Millis, 0, ANY), "Age after which a failure goes straight to the DLT.").default("-1").off(&["-1"]).sets("retry.max_age"),
        setting("dltStrategy", Word(&["ALWAYS_RETRY_ON_ERROR", "FAIL_ON_ERROR", "NO_DLT"]), "`NO_DLT` drops what is given up.").default("ALWAYS_RETRY_ON_ERROR"),
        kafka_spring::CONCURRENCY, kafka_spring::PARTITIONS, kafka_spring::RETENTION,
    ],
    prefixes: &["backOff."],
    ignored: &["numPartitions", "sameIntervalTopicReuseStrategy", "topicSuffixingStrategy", "autoCreateTopics", "group.id"],
    behaviours: &[&[
        docs("`attempts` includes the first run, so N gives N runs, 1 s apart by default.", "Spring for Apache Kafka, RetryableTopic.java and BackOff.java"),
        docs("A failed record waits in a retry topic. Its partition goes on, and order is lost.", PATTERN),
        docs("The last failure, or the first after `timeout`, sends it to the dead-letter topic. With none, it is dropped.", PATTERN),
        docs("Without `maxDelay`, the wait grows without limit.", "Spring for Apache Kafka, BackOffFactory.java"),
        kafka_spring::JITTER, kafka_spring::EXPIRY, kafka_spring::RESTART,
        assumed("Retries share the main topic's workers. Spring gives each retry topic consumers of its own.", retries),
        assumed("Jitter is drawn anew for each wait.", |s| s.retry.backoff.is_random()),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    let kind = if broker.is_on("multiplier") { "exponential" } else { "fixed" };
    broker.set("retry.backoff.kind", kind, &["multiplier", "delay"]);
    kafka_spring::jitter(broker);
    let exhausted = if broker.word("dltStrategy") == "NO_DLT" { "drop" } else { "dead-letter" };
    broker.set("retry.exhausted", exhausted, &["dltStrategy"]);
    broker.default("queue.ordering", "partitioned");
    broker.default("retry.overtake", true);
    broker.default("retry.crash.count", "free");
}
