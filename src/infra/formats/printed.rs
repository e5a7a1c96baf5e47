//! The JSON that `aws sqs get-queue-attributes` and `nats consumer info` print.

use crate::infra::cloud::{self, Dialect, Resource, Type};
use crate::infra::queue::Queue;
use crate::infra::value::Value;

/// One answer, or a list of them: a queue's and its DLQ's.
pub(in crate::infra) fn sqs(document: &Value) -> Option<Vec<Queue>> {
    let answers = if document.is_map() { std::slice::from_ref(document) } else { document.items() };
    let is_queue = |it: &&Value| {
        ["QueueArn", "VisibilityTimeout", "RedrivePolicy"].iter().any(|key| it.find(key).is_some())
    };
    let all =
        answers.iter().map(|answer| answer.find("Attributes").unwrap_or(answer)).filter(is_queue);
    let resources: Vec<_> = all.map(sqs_resource).collect();
    (!resources.is_empty()).then(|| cloud::queues(resources))
}

fn sqs_resource(attributes: &Value) -> Resource {
    let place = &attributes.place;
    let arn = attributes.get("QueueArn").text();
    let stem = place.file.file_stem().unwrap_or_default().to_string_lossy();
    let name = arn.as_deref().and_then(|arn| arn.rsplit(':').next()).unwrap_or(&stem);
    let mut values = attributes.with("QueueName", Value::of_text(name, place));
    // SQS leaves out a redrive policy that is not set, and every attribute that was not asked for.
    let always = ["QueueArn", "VisibilityTimeout", "MessageRetentionPeriod"];
    if always.iter().any(|key| attributes.find(key).is_none()) {
        let unasked = Value::unknown("it was not asked for; use --attribute-names All", place);
        for key in ["VisibilityTimeout", "MessageRetentionPeriod", "RedrivePolicy"] {
            values = values.with(key, values.get(key).or(unasked.clone()));
        }
    }
    if name.ends_with(".fifo") {
        values = values.with("FifoQueue", Value::of_text("true", place));
    }
    Resource::new(Type::SqsQueue, Dialect::CloudFormation, name, values, place)
}

/// A consumer's information, or its configuration alone.
pub(in crate::infra) fn nats(document: &Value) -> Option<Vec<Queue>> {
    let answers = if document.is_map() { std::slice::from_ref(document) } else { document.items() };
    let queues: Vec<_> = answers.iter().filter_map(nats_consumer).collect();
    (!queues.is_empty()).then_some(queues)
}

fn nats_consumer(answer: &Value) -> Option<Queue> {
    let config = answer.find("config").unwrap_or(answer);
    let policy = config.find("ack_policy")?;
    let name =
        answer.get("name").or(config.get("durable_name")).text().unwrap_or("consumer".into());
    let id =
        answer.get("stream_name").text().map_or(name.clone(), |stream| format!("{stream}/{name}"));
    if !policy.is("explicit") {
        return Some(Queue::unread(
            &name,
            &id,
            &config.place,
            "only explicit acks retry single messages",
        ));
    }
    let mut queue = Queue::new(&name, &id, &config.place, "nats");
    // The API counts nanoseconds, however few.
    let time = |it: &Value| match it.number() {
        Some(nanoseconds) if nanoseconds > 0.0 => {
            Value::of_text(&format!("{}s", nanoseconds / 1e9), &it.place)
        }
        _ => it.clone(),
    };
    let (cap, backoff) = (config.get("max_deliver"), config.get("backoff"));
    queue.set("MaxDeliver", &cap);
    match backoff.items() {
        [] => queue.set("AckWait", &time(&config.get("ack_wait"))),
        waits => queue.set("BackOff", &Value::list(waits.iter().map(time), &backoff.place)),
    }
    queue.set("MaxAckPending", &config.get("max_ack_pending"));
    queue.notes.push(
        "The stream's `max_age` is not in this file, and may delete a message sooner.".into(),
    );
    Some(queue)
}
