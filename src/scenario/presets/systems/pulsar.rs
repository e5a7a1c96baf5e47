//! Apache Pulsar, through its Java client.

use crate::scenario::presets::prelude::*;

const CONCEPTS: &str = "Pulsar docs, messaging concepts";
const CLIENT: &str = "Pulsar, ConsumerImpl.java and NegativeAcksTracker.java";
const MULTIPLIER: &[&str] = &["minDelayMs", "maxDelayMs", "multiplier"];

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "pulsar",
    system: "Apache Pulsar",
    versions: &[],
    wait: "60 s",
    blocks: "nothing; order is lost",
    settings: &[
        setting("maxRedeliverCount", Whole(1, ANY), "Redeliveries before the move to the dead-letter topic. Unset, there is none.").caps_retries().example("3"),
        setting("negativeAckRedeliveryDelay", Time(Millis, 0, ANY), "The wait after a nack.").aliases(&["negativeAckRedeliveryDelayMs"]).default("60000").sets("retry.backoff.base").example("\"60s\""),
        setting("minDelayMs", Time(Millis, 0, ANY), "The first wait of a MultiplierRedeliveryBackoff.").default("10000"),
        setting("maxDelayMs", Time(Millis, 0, ANY), "Its longest wait.").default("600000"),
        setting("multiplier", Number(1.0, f64::MAX), "Its growth, above 1.").default("2"),
        setting("ackTimeout", Time(Millis, 1, ANY), "How long a delivery may stay unacknowledged.").aliases(&["ackTimeoutMillis"]).default("0").off(&["0"]).sets("queue.lease"),
        setting("subscriptionType", Word(&["Shared", "Key_Shared", "Failover", "Exclusive"]), "Only the first two have a dead-letter topic.").default("Shared"),
        setting("enableRetry", Flag, "The handler uses reconsumeLater, with the wait above, in place of a nack.").default("false"),
    ],
    prefixes: &["deadLetterPolicy.", "negativeAckRedeliveryBackoff."],
    ignored: &["receiverQueueSize", "deadLetterTopic", "retryLetterTopic", "initialSubscriptionName", "subscriptionName"],
    behaviours: &[&[
        docs("The cap counts redeliveries, so N gives N+1 runs. With no policy they never end.", CLIENT),
        docs("The client dead-letters a nacked message in place of redelivering it, so the wait also follows the last run.", CLIENT),
        docs("A nacked message returns after 60 s by default, and out of order on any subscription.", CONCEPTS),
        docs("A MultiplierRedeliveryBackoff grows from `minDelayMs` to `maxDelayMs`, with no jitter.", "Pulsar, MultiplierRedeliveryBackoff.java"),
        docs("Only Shared and Key_Shared subscriptions have a dead-letter topic.", CONCEPTS),
        assumed("The subscription is Shared, though the client's own default is Exclusive.", |s| !gave(s, "subscriptionType") && !is_ordered(s)),
        assumed("Consumers take one message at a time, producers do not batch, and a retry joins the back.", retries),
        assumed("The dead-letter topic has a subscription. Without one its messages may be lost.", gives_up),
        assumed("A consumer's crash does not raise the count.", crashes),
        assumed("`enableRetry` makes `maxRedeliverCount` 16 by default.", |s| gave(s, "enableRetry") && !gave(s, "maxRedeliverCount")),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    if broker.gave(MULTIPLIER) {
        broker.require_order(MULTIPLIER[0], MULTIPLIER[1]);
        if broker.number("multiplier") == Some(1.0) {
            broker.refuse(&["multiplier"], "`multiplier` must be above 1", "raise it");
        }
        broker.set("retry.backoff.kind", "exponential", MULTIPLIER);
        broker.copy("minDelayMs", "retry.backoff.base");
        broker.copy("maxDelayMs", "retry.backoff.max");
        broker.copy("multiplier", "retry.backoff.factor");
        broker.unused("negativeAckRedeliveryDelay", "the backoff replaces it");
    } else {
        broker.set("retry.backoff.kind", "fixed", &["negativeAckRedeliveryDelay"]);
    }
    let ordering = match broker.word("subscriptionType") {
        "Shared" => "concurrent",
        "Key_Shared" => "keyed",
        "Failover" => "partitioned",
        _ => "strict",
    };
    if matches!(ordering, "partitioned" | "strict") && broker.gave(&["maxRedeliverCount"]) {
        let cause = "this `subscriptionType` has no dead-letter topic, and so no cap";
        broker.refuse(&["maxRedeliverCount"], cause, "use Shared or Key_Shared");
    }
    broker.set("queue.ordering", ordering, &["subscriptionType"]);
    if !broker.is_on("enableRetry") {
        broker.default("retry.wait_after_last", !broker.has_word("retry.wait", "worker"));
    } else if !broker.gave(&["maxRedeliverCount"]) {
        broker.cap(Some(17), &[]);
    }
    broker.default("retry.overtake", true);
    broker.default("retry.crash.count", "free");
}
