//! Azure Service Bus in peek-lock mode.

use crate::scenario::presets::prelude::*;

const LOCKS: &str = "Service Bus docs, message transfers, locks and settlement";
const DLQ: &str = "Service Bus docs, dead-letter queues";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "service-bus",
    system: "Azure Service Bus",
    versions: &[],
    wait: "none",
    blocks: "nothing; with sessions, its session",
    settings: &[
        setting("MaxDeliveryCount", Whole(1, ANY), "Deliveries before the move to the DLQ.").default("10").caps_runs().example("10"),
        setting("LockDuration", Time(Seconds, 1, 300), "How long a delivered message is locked.").default("60").sets("queue.lease").example("\"PT1M\""),
        setting("RequiresSession", Flag, "Deliver each session in order.").default("false"),
        setting("PrefetchCount", Whole(0, 65_534), "Messages that a receiver buffers besides the one it is running.").default("0"),
        setting("DefaultMessageTimeToLive", Time(Seconds, 1, ANY), "Age at which a message expires.").sets("queue.retention"),
        setting("MaxConcurrentCalls", Whole(1, ANY), "Handlers in one process.").concurrency(),
    ],
    prefixes: &[],
    ignored: &["MaxSizeInMegabytes", "EnableBatchedOperations", "EnablePartitioning"],
    behaviours: &[&[
        docs("A message is dead-lettered after N deliveries, 10 by default.", "azure-servicebus, QueueProperties"),
        docs("An abandon or an expired lock counts. The DLQ always exists, and is never cleaned up.", DLQ),
        docs("An abandoned message is unlocked at once, and returns at or near the front.", LOCKS),
        docs("In a session, an abandoned message is the next one served.", "Service Bus docs, message sessions"),
        assumed("The handler abandons a failed message. If yours lets the lock expire, set `retry.wait = \"lease\"`.", |s| retries(s) && s.retry.wait == Wait::Broker && !backs_off(s)),
        assumed("The handler's backoff frees its worker and keeps the count. Service Bus has no delay of its own; for a handler that sleeps, set `retry.wait = \"worker\"`.", |s| backs_off(s) && s.retry.wait == Wait::Broker),
        assumed("Any free worker serves any session. A real receiver keeps its session until it closes it.", is_ordered),
        assumed("Locks are not renewed. Set `queue.renew_lease = true` for a client that renews them.", nears_its_lease),
        assumed("An expired message is deleted, not dead-lettered.", |s| s.queue.retention.is_some()),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    let ordering = if broker.is_on("RequiresSession") { "keyed" } else { "concurrent" };
    broker.set("queue.ordering", ordering, &["RequiresSession"]);
    let buffered = broker.whole("PrefetchCount").unwrap_or(0);
    broker.set("queue.prefetch", buffered as i64 + 1, &["PrefetchCount"]);
    broker.default("retry.requeue", "front");
    broker.default("retry.crash.returns", "lease");
    broker.way("queue.renew_lease", "true", &[]);
}
