//! Google Cloud Pub/Sub pull subscriptions.

use crate::scenario::presets::prelude::*;

const API: &str = "Pub/Sub API reference, Subscription, RetryPolicy and DeadLetterPolicy";
const BOUNDS: &[&str] = &["minimum_backoff", "maximum_backoff"];

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "pubsub",
    system: "Google Cloud Pub/Sub",
    versions: &[],
    wait: "none; 10 s to 10 min with a retry policy",
    blocks: "nothing; with ordering, its key",
    settings: &[
        setting("max_delivery_attempts", Whole(5, 100), "Deliveries before the move to the dead-letter topic. Unset, there is none.").synonyms(&[("0", "5")]).caps_runs().example("5"),
        setting("dead_letter_topic", Named, "Naming it makes `max_delivery_attempts` 5 by default.").aliases(&["dead_letter_policy"]),
        setting("ack_deadline_seconds", Time(Seconds, 10, 600), "How long a delivery may stay unacknowledged.").aliases(&["ack_deadline"]).synonyms(&[("0", "10")]).default("10").sets("queue.lease"),
        setting("retry_policy", Flag, "Retry with a backoff. Giving either bound turns it on.").default("false"),
        setting("minimum_backoff", Time(Seconds, 0, 600), "The first wait.").aliases(&["min_retry_delay"]).default("10").waits().example("\"10s\""),
        setting("maximum_backoff", Time(Seconds, 0, 600), "The longest wait.").aliases(&["max_retry_delay"]).default("600").example("\"600s\""),
        setting("message_retention_duration", Time(Seconds, 600, 2_678_400), "Age at which the subscription deletes a message.").default("604800").sets("queue.retention"),
        setting("enable_message_ordering", Flag, "Deliver each ordering key in order.").default("false"),
    ],
    prefixes: &["retry_policy.", "dead_letter_policy."],
    ignored: &["name", "topic", "retain_acked_messages"],
    behaviours: &[&[
        docs("Each nack or missed deadline uses an attempt, so N gives N runs.", API),
        docs("With no retry policy, a message returns as soon as possible. With one, the backoff follows nacks and missed deadlines alike.", API),
        docs("With no dead-letter topic, a message cycles until its retention ends.", API),
        assumed("The count is exact, and the last nack moves the message. Google promises only its best effort.", gives_up),
        assumed("The backoff doubles, with no jitter. Google says only that it is exponential.", backs_off),
        assumed("The handler nacks a failed message, which joins the back.", |s| retries(s) && s.retry.wait == Wait::Broker),
        assumed("A failing message holds its key, and later messages of the key are not delivered meanwhile.", is_ordered),
        assumed("The deadline is not extended. Client libraries do extend it: set `queue.renew_lease = true` for one.", nears_its_lease),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    const CAP: &str = "max_delivery_attempts";
    if broker.is_on("dead_letter_topic") && !broker.gave(&[CAP]) {
        broker.cap(Some(5), &[]);
    } else if broker.gave(&["dead_letter_topic"]) && !broker.is_on("dead_letter_topic") {
        broker.cap(None, &["dead_letter_topic"]);
        broker.unused(CAP, "there is no dead-letter topic");
    }
    if broker.is_on("retry_policy") || (broker.gave(BOUNDS) && !broker.gave(&["retry_policy"])) {
        broker.require_order(BOUNDS[0], BOUNDS[1]);
        broker.set("retry.backoff.kind", "exponential", &["retry_policy"]);
        broker.copy(BOUNDS[0], "retry.backoff.base");
        broker.copy(BOUNDS[1], "retry.backoff.max");
        broker.default("retry.backoff_after_lease", true);
    } else {
        BOUNDS.iter().for_each(|name| broker.unused(name, "`retry_policy` is off"));
    }
    let ordering = if broker.is_on("enable_message_ordering") { "keyed" } else { "concurrent" };
    broker.set("queue.ordering", ordering, &["enable_message_ordering"]);
    broker.default("retry.crash.returns", "lease");
    broker.way("queue.renew_lease", "true", &[]);
    broker.default("replay.identity", "new");
}
