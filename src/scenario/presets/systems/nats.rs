//! NATS JetStream pull consumers.

use crate::scenario::presets::prelude::*;

const SOURCE: &str = "nats-server, server/consumer.go";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "nats",
    system: "NATS JetStream",
    versions: &["2.12", "2.11", "2.10", "2.9"],
    wait: "the rest of a 30 s ack wait",
    blocks: "one of `MaxAckPending`; at 1, the stream",
    settings: &[
        setting("MaxDeliver", Whole(1, ANY), "Deliveries of one message.").default("-1").off(&["-1", "0"]).caps_runs().example("5"),
        setting("AckWait", Time(SecondsOrNanos, 0, ANY), "How long a delivery may stay unacknowledged.").synonyms(&[("0", "30")]).default("30").sets("queue.lease").example("\"30s\""),
        setting("BackOff", Times(SecondsOrNanos), "The ack wait of each delivery; the last repeats. It replaces `AckWait`."),
        setting("MaxAckPending", Whole(1, ANY), "Unacknowledged messages, those waiting to retry included.").synonyms(&[("0", "1000")]).default("1000").off(&["-1"]).sets("queue.max_in_flight"),
        setting("batch", Whole(1, 65_535), "Messages in one pull.").aliases(&["pull_batch"]).default("1").sets("queue.batch"),
        setting("MaxAge", Time(SecondsOrNanos, 0, ANY), "Age at which the stream deletes a message.").default("0").off(&["0"]).sets("queue.retention"),
        setting("AckPolicy", Word(&["explicit"]), "Only explicit acks retry single messages.").default("explicit"),
    ],
    prefixes: &[],
    ignored: &["storage", "retention", "replicas", "num_replicas", "durable_name", "filter_subject", "deliver_policy"],
    behaviours: &[&[
        measured("Every delivery counts, so N gives N runs.", "nats-concurrent, nats-ackwait"),
        measured("An unacknowledged message returns when `AckWait` has passed since its delivery, even while it is still running.", "nats-ackwait"),
        measured("Entry k of `BackOff` is the ack wait of delivery k, with no jitter.", "nats-backoff"),
        measured("A nak with a delay frees the worker, and the message then goes ahead of new ones.", "nats-concurrent"),
        measured("Messages that wait to retry fill `MaxAckPending`. At 1 the order is strict.", "nats-pending, nats-ordered"),
        docs("By default there is no limit on deliveries, the ack wait is 30 s, and 1,000 may be pending.", SOURCE),
        docs("`BackOff` may be no longer than `MaxDeliver`; in 2.9 it must be shorter.", SOURCE),
        assumed("A failing handler sends nothing. If yours naks, set `retry.wait = \"broker\"`, with its delay as `retry.backoff`.", |s| retries(s) && s.retry.wait == Wait::Lease),
        assumed("A message at `MaxDeliver` counts as a dead letter. JetStream has no DLQ: it leaves the message in the stream, and publishes an advisory.", counts_dead_letters),
        assumed("The last nak has no delay. If yours has, the server waits it out: set `retry.wait_after_last = true`.", |s| backs_off(s) && gives_up(s) && !s.retry.wait_after_last),
        assumed("A nak's delay is exact. With `BackOff` set too, the server lengthens it.", |s| backs_off(s) && s.queue.leases.len() > 1),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    let entries = broker.times("BackOff").len() as u64;
    if entries > 0 {
        broker.copy("BackOff", "queue.lease");
        broker.unused("AckWait", "`BackOff` replaces it");
        let least = entries + u64::from(broker.version() == "2.9");
        if broker.whole("MaxDeliver").is_some_and(|cap| cap < least) {
            let cause =
                format!("with this `BackOff`, NATS needs a `MaxDeliver` of {least} or more");
            broker.refuse(&["MaxDeliver"], cause, "raise it, or shorten `BackOff`");
        }
    }
    if broker.whole("MaxAckPending") == Some(1) {
        broker.default("queue.ordering", "strict");
    }
    broker.wait_for_lease();
    broker.way("queue.renew_lease", "true", &[]);
    broker.default("retry.requeue", "front");
}
