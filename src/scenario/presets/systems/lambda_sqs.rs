//! AWS Lambda reading an SQS queue.

use super::{sqs, sqs_fifo};
use crate::scenario::presets::prelude::*;

const GUIDE: &str = "Lambda developer guide, using Lambda with Amazon SQS";

#[rustfmt::skip]
pub const TIMEOUT: Setting = setting("Timeout", Time(Seconds, 1, 1_800), "The function's timeout.").default("3").sets("queue.timeout");
#[rustfmt::skip]
pub const RESPONSE_TYPES: Setting = setting("FunctionResponseTypes", Word(&["ReportBatchItemFailures"]), "The function reports which messages of a batch failed.").aliases(&["ReportBatchItemFailures"]).synonyms(&[("true", "ReportBatchItemFailures")]).off(&["false"]);

#[rustfmt::skip]
pub const INVOCATIONS: &[Behaviour] = &[
    assumed("The function takes a batch's messages in turn, and throws at the first failure unless it reports failures.", batches),
    assumed("`Timeout` limits each message's run. Lambda applies it to the whole batch.", |s| {
        let batch = s.mean_run().unwrap_or(0.0) * f64::from(s.queue.batch);
        batches(s) && s.queue.timeout.is_some_and(|timeout| 2.0 * batch >= timeout as f64)
    }),
];

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "lambda-sqs",
    system: "AWS Lambda on an SQS queue",
    blocks: "its batch; in a FIFO queue, its group too",
    settings: &[
        sqs::MAX_RECEIVE_COUNT, sqs::VISIBILITY, sqs::RETENTION, sqs::REDRIVE,
        setting("BatchSize", Whole(1, 10_000), "Messages in one invocation.").default("10").sets("queue.batch").example("10"),
        RESPONSE_TYPES, TIMEOUT,
        setting("MaximumConcurrency", Whole(2, 1_000), "Invocations at once.").aliases(&["ScalingConfig.MaximumConcurrency"]).sets("queue.workers"),
        setting("FifoQueue", Flag, "The queue is FIFO.").default("false"),
    ],
    ignored: &["MaximumBatchingWindowInSeconds", "FunctionName", "EventSourceArn", "QueueName"],
    behaviours: &[sqs::BEHAVIOURS, sqs::STANDARD, sqs_fifo::FIFO, INVOCATIONS, &[
        docs("An error returns the whole batch, successes too, and each has used a receive.", GUIDE),
        docs("With `ReportBatchItemFailures` only the failures return; in a FIFO queue, so does all that follows the first.", GUIDE),
        assumed("Concurrency is fixed, and a batch is whatever is waiting. Lambda scales up from 5 invocations, slows down on errors, and can wait to fill a batch.", always),
    ]],
    expand,
    ..sqs::PRESET
};

fn expand(broker: &mut Expansion) {
    let is_fifo = broker.is_on("FifoQueue");
    broker.terms.timeout_covers_batch = true;
    sqs::expand(broker, is_fifo);
    broker.set("queue.ordering", if is_fifo { "keyed" } else { "concurrent" }, &["FifoQueue"]);
    if is_fifo && broker.whole("BatchSize") > Some(10) {
        broker.refuse(&["BatchSize"], "a FIFO queue's `BatchSize` must be 1 to 10", "lower it");
    }
    let returns = match (broker.is_on("FunctionResponseTypes"), is_fifo) {
        (false, _) => "all",
        (true, true) => "rest",
        (true, false) => "one",
    };
    broker.set("queue.batch_failure", returns, &["FunctionResponseTypes"]);
    let report = &[("FunctionResponseTypes", r#"["ReportBatchItemFailures"]"#)];
    broker.way("queue.batch_failure", "one", report);
}
