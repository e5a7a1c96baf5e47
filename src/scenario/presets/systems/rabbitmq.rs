//! RabbitMQ quorum queues.

use crate::scenario::presets::prelude::*;

const QUORUM: &str = "RabbitMQ docs, quorum queues";
const DELAY: &[&str] = &["delayed-retry-min", "delayed-retry-type", "delayed-retry-max"];

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "rabbitmq",
    system: "RabbitMQ, quorum queue",
    versions: &["4.3", "4.2", "4.1", "4.0", "3.13"],
    wait: "none",
    blocks: "a prefetch slot",
    settings: &[
        setting("delivery-limit", Whole(0, ANY), "Redeliveries before a message is given up. 3.13 has no default limit.").default("20").off(&["-1"]).caps_retries().example("4"),
        setting("dead-letter-exchange", Named, "Where given-up messages go. Without one they are dropped."),
        setting("prefetch_count", Whole(0, 65_535), "Unacknowledged messages that one consumer may hold. 0 stands for the most, 2,000.").aliases(&["prefetch", "basic.qos"]).default("0").example("1"),
        setting("requeue-method", Word(&["basic.reject", "basic.nack"]), "How the handler returns a failed message. From 4.3 a nack does not count.").synonyms(&[("reject", "basic.reject"), ("nack", "basic.nack")]).default("basic.reject"),
        setting("delayed-retry-type", Word(&["disabled", "all", "failed", "returned"]), "From 4.3: which returns are delayed. `failed` are rejects, and `returned` are nacks.").default("disabled"),
        setting("delayed-retry-min", Time(Millis, 1, ANY), "From 4.3: the first delay, and the step by which it grows. Giving it implies the type `all`.").waits(),
        setting("delayed-retry-max", Time(Millis, 1, ANY), "From 4.3: the longest delay."),
        setting("consumer-timeout", Time(Millis, 1, ANY), "How long a delivery may stay unacknowledged.").default("1800000").sets("queue.lease"),
        setting("queue-type", Word(&["quorum"]), "Only quorum queues count deliveries.").default("quorum"),
    ],
    prefixes: &["x-", "arguments.x-"],
    ignored: &["dead-letter-routing-key", "dead-letter-strategy", "overflow", "quorum-initial-group-size", "replicas", "durable"],
    behaviours: &[&[
        measured("A limit of N gives N+1 runs, and the last reject dead-letters the message.", "rabbit-requeue, rabbit-sleep"),
        measured("With a limit, a rejected message returns at once, ahead of new ones.", "rabbit-requeue, rabbit-prefetch"),
        measured("Consumers with room take turns, busy or not.", "rabbit-prefetch"),
        measured("A crash returns all that the consumer had prefetched, and counts against each.", "rabbit-crash"),
        docs("The limit is 20 by default from 4.0. With no dead-letter exchange, a message over it is dropped.", QUORUM),
        docs("Up to 4.2, with no limit, a returned message joins the back.", QUORUM),
        docs("From 4.3 a nack does not count toward the limit, while a reject or a crash does.", QUORUM),
        docs("From 4.3 the delay is `delayed-retry-min` x the counted failures, held to `delayed-retry-max`.", QUORUM),
        docs("A quorum queue holds prefetch to 2,000.", "RabbitMQ docs, consumer acknowledgements and publisher confirms"),
        assumed("The queue has a `dead-letter-exchange`, though none is given. Without one, what counts here as a dead letter is deleted.", implies_dlq),
        assumed("Consumers set no prefetch limit, so each takes messages in turn however many it holds.", |s| s.queue.prefetch == 2_000),
        assumed("Without `delayed-retry-max`, the delay stays at `delayed-retry-min`.", |s| backs_off(s) && s.retry.backoff.max == Some(s.retry.backoff.nominal(1))),
        assumed("A crashed consumer's messages return with no delay.", |s| crashes(s) && backs_off(s)),
        assumed("In 4.3 a returned message goes ahead of new ones even with no limit.", |s| !gives_up(s) && s.retry.requeue == Requeue::Front),
        assumed("`consumer-timeout` returns one message, and counts. Up to 4.2 it closes the whole channel, and in 4.3 it does not count.", |s| {
            let held = s.mean_run().unwrap_or(0.0) * f64::from(s.queue.prefetch);
            s.queue.leases.iter().any(|&lease| 2.0 * held >= lease as f64)
        }),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    const LIMIT: &str = "delivery-limit";
    let is_4_3 = broker.version() == "4.3";
    let limit = broker.whole(LIMIT).filter(|_| broker.version() != "3.13" || broker.gave(&[LIMIT]));
    let runs = limit.map(|limit| limit + 1);
    let counts = !is_4_3 || broker.word("requeue-method") == "basic.reject";
    broker.cap(runs.filter(|_| counts), &[LIMIT]);
    if !counts {
        const COUNT: &[(&str, &str)] = &[("requeue-method", r#""basic.reject""#), (LIMIT, "20")];
        broker.way("retry.max_attempts", "", if runs.is_some() { &COUNT[..1] } else { COUNT });
    }
    if let (false, Some(runs)) = (counts, runs) {
        broker.set("retry.crash.count", "free", &["requeue-method"]);
        broker.set("retry.crash.max", runs as i64, &[LIMIT]);
    }
    let has_limit =
        if broker.has("retry.max_attempts") { broker.is_capped() } else { runs.is_some() };
    broker.default("retry.requeue", if has_limit || is_4_3 { "front" } else { "back" });
    broker.drop_unless_capped(Some("dead-letter-exchange"));
    let prefetch = broker.whole("prefetch_count").filter(|&count| count > 0);
    broker.set(
        "queue.prefetch",
        prefetch.map_or(2_000, |count| count.min(2_000)) as i64,
        &["prefetch_count"],
    );
    broker.default("queue.dispatch", "round-robin");
    if is_4_3 {
        delay(broker, counts);
    } else if broker.gave(DELAY) {
        broker.refuse(DELAY, "delayed retry came with RabbitMQ 4.3", "set version = \"4.3\"");
    }
}

fn delay(broker: &mut Expansion, counts: bool) {
    let kind = if broker.gave(&[DELAY[1]]) { broker.word(DELAY[1]) } else { "all" };
    let applies = kind == "all" || kind == if counts { "failed" } else { "returned" };
    broker.require_order(DELAY[0], DELAY[2]);
    match broker.time(DELAY[0]) {
        None if broker.gave(DELAY) && kind != "disabled" => broker.refuse(
            DELAY,
            "delayed retry needs `delayed-retry-min`",
            "add it, such as delayed-retry-min = 1000",
        ),
        Some(least) if applies && counts => {
            broker.backoff("linear", least, &DELAY[..2]);
            let most = broker.time(DELAY[2]).unwrap_or(least);
            broker.set("retry.backoff.max", duration(most), &DELAY[2..]);
        }
        Some(least) if applies => {
            broker.backoff("fixed", least, &DELAY[..2]);
            broker.unused(DELAY[2], "a nack does not lengthen the delay");
        }
        _ => [DELAY[0], DELAY[2]]
            .into_iter()
            .for_each(|name| broker.unused(name, "`delayed-retry-type` leaves out these returns")),
    }
}
