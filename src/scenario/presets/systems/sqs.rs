//! Amazon SQS standard queues, and what FIFO queues and Lambda share with them.

use crate::scenario::presets::prelude::*;
use crate::units::DAY;

pub const API: &str = "SQS API reference, CreateQueue";
const DLQ_GUIDE: &str = "SQS developer guide, dead-letter queues";

#[rustfmt::skip]
pub const MAX_RECEIVE_COUNT: Setting = setting("maxReceiveCount", Whole(1, 1_000), "Receives before the move to the DLQ. Unset, there is no DLQ.").caps_runs().example("5");
#[rustfmt::skip]
pub const REDRIVE: Setting = setting("deadLetterTargetArn", Named, "The DLQ. Naming it makes `maxReceiveCount` 10 by default.").aliases(&["RedrivePolicy"]);
#[rustfmt::skip]
pub const VISIBILITY: Setting = setting("VisibilityTimeout", Time(Seconds, 0, 43_200), "How long a received message is hidden.").aliases(&["visibility_timeout_seconds"]).default("30").sets("queue.lease").example("30");
#[rustfmt::skip]
pub const RETENTION: Setting = setting("MessageRetentionPeriod", Time(Seconds, 60, 1_209_600), "Age at which the queue deletes a message. The DLQ's own is `dlq.retention`.").aliases(&["message_retention_seconds"]).default("345600").sets("queue.retention");
#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    MAX_RECEIVE_COUNT, VISIBILITY, RETENTION, REDRIVE,
    setting("MaxNumberOfMessages", Whole(1, 10), "Messages in one receive.").default("1").sets("queue.batch"),
];

#[rustfmt::skip]
pub const BEHAVIOURS: &[Behaviour] = &[
    docs("Every receive counts, so a cap of N gives N runs.", API),
    docs("A failed message is not deleted, and returns when `VisibilityTimeout` has passed since its receive.", API),
    docs("With no DLQ, a message cycles until its retention ends.", DLQ_GUIDE),
    docs("A redriven message is a new one, with a new id.", DLQ_GUIDE),
    docs("At most 120,000 messages are in flight.", "SQS developer guide, quotas"),
    assumed("The move to the DLQ comes when the last visibility timeout ends, as it does while a consumer is polling.", gives_up),
    assumed("The handler asks for its backoff with ChangeMessageVisibility, after the last attempt too.", |s| backs_off(s) && s.retry.wait == Wait::Broker && s.retry.wait_after_last),
    assumed("A `VisibilityTimeout` of 0 hides a message for 1 ms.", |s| s.queue.leases == [MILLISECOND]),
    assumed("`maxReceiveCount` goes up to 1,000.", |_| false),
];

#[rustfmt::skip]
pub const STANDARD: &[Behaviour] = &[
    docs("A dead letter keeps its first enqueue time, so its time in the queue shortens its life in the DLQ.", DLQ_GUIDE),
    assumed("A returned message joins the back of a standard queue. AWS says so only from its third receive.", |s| retries(s) && !is_ordered(s)),
];

pub const PRESET: Preset = Preset {
    name: "sqs",
    system: "Amazon SQS, standard queue",
    versions: &[],
    wait: "the rest of a 30 s visibility timeout",
    blocks: "nothing",
    settings: SETTINGS,
    prefixes: &["RedrivePolicy."],
    ignored: &["QueueName", "ReceiveMessageWaitTimeSeconds", "WaitTimeSeconds"],
    behaviours: &[BEHAVIOURS, STANDARD],
    expand: |broker| expand(broker, false),
};

pub fn expand(broker: &mut Expansion, is_fifo: bool) {
    if broker.is_on("deadLetterTargetArn") && !broker.gave(&["maxReceiveCount"]) {
        broker.cap(Some(10), &[]);
    } else if broker.gave(&["deadLetterTargetArn"]) && !broker.is_on("deadLetterTargetArn") {
        broker.cap(None, &["deadLetterTargetArn"]);
        broker.unused("maxReceiveCount", "there is no DLQ");
    }
    if broker.time("VisibilityTimeout") == Some(0) {
        broker.set("queue.lease", "1ms", &["VisibilityTimeout"]);
    }
    // A consumer of the user's own can call ChangeMessageVisibility; Lambda's does not.
    if !broker.terms.timeout_covers_batch {
        broker.way("queue.renew_lease", "true", &[]);
    }
    broker.terms.longest_dlq_retention = Some(14 * DAY);
    broker.wait_for_lease();
    if !broker.has_word("retry.wait", "worker") {
        broker.default("retry.wait_after_last", true);
    }
    broker.default("queue.ordering", if is_fifo { "keyed" } else { "concurrent" });
    broker.default("queue.max_in_flight", 120_000);
    broker.default("retry.requeue", if is_fifo { "front" } else { "back" });
    broker.default("dlq.retention", "4d");
    broker.default("dlq.clock", if is_fifo { "dead-lettered" } else { "arrival" });
    broker.default("replay.identity", "new");
}
