//! Kafka share groups.

use super::kafka_spring;
use crate::scenario::presets::prelude::*;

const CONFIG: &str = "Apache Kafka, ShareGroupConfig.java";
const QUEUES: &str = "Spring for Apache Kafka reference, Kafka queues";
const LOCKS: &str = "group.share.partition.max.record.locks";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "kafka-share",
    system: "Kafka share group",
    versions: &[],
    wait: "none",
    blocks: "one of its partition's record locks",
    settings: &[
        setting("group.share.delivery.count.limit", Whole(2, 10), "Deliveries before a record is archived.").aliases(&["share.delivery.count.limit", "delivery.count.limit"]).default("5").caps_runs().example("5"),
        setting("group.share.record.lock.duration.ms", Time(Millis, 15_000, 60_000), "How long a delivered record is locked.").aliases(&["share.record.lock.duration.ms", "record.lock.duration.ms"]).default("30000").sets("queue.lease").example("30000"),
        setting(LOCKS, Whole(100, 10_000), "Records in flight in one partition.").aliases(&["share.partition.max.record.locks"]).default("2000"),
        setting("num.partitions", Whole(1, ANY), "Partitions of the topic.").aliases(&["partitions"]).default("1"),
        kafka_spring::RETENTION,
    ],
    prefixes: &[],
    ignored: &["group.id", "share.acknowledgement.mode", "max.poll.records"],
    behaviours: &[&[
        docs("Every delivery counts, so a limit of N gives N runs.", CONFIG),
        docs("A released record is available again, and so is one whose lock has expired.", QUEUES),
        docs("At the limit the record is archived, and never delivered again.", QUEUES),
        kafka_spring::EXPIRY,
        assumed("The handler releases a failed record, which is redelivered at once, ahead of new ones.", retries),
        assumed("An archived record counts as a dead letter, though Kafka only skips it.", counts_dead_letters),
        assumed("Consumers fetch one record at a time. A real fetch locks a batch, and a crash counts against all of it.", |s| crashes(s) && !batches(s)),
        assumed("The record locks are a count across all partitions. Kafka may also stop a partition at that distance from its oldest unfinished record.", |s| crashes(s) || backs_off(s) || s.retry.wait == Wait::Lease),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    let locks = broker.whole(LOCKS).unwrap_or(1) * broker.whole("num.partitions").unwrap_or(1);
    broker.set("queue.max_in_flight", locks as i64, &[LOCKS, "num.partitions"]);
    broker.default("retry.requeue", "front");
    broker.default("retry.crash.returns", "lease");
    broker.drop_unless_capped(None);
}
