//! Amazon SQS FIFO queues. A message group is a key.

use super::sqs;
use crate::scenario::presets::prelude::*;

#[rustfmt::skip]
pub const FIFO: &[Behaviour] = &[
    docs("In a FIFO queue, no more of a message group is handed out while one of its messages is in flight.", "SQS developer guide, FIFO delivery logic"),
    docs("In a FIFO queue, a dead letter's retention starts when it is moved.", "SQS developer guide, setting up dead-letter queue retention"),
    assumed("Free groups are always found. SQS looks only at the first 120,000 messages, so a larger backlog in stuck groups blocks the rest.", |s| is_ordered(s) && s.expected_messages() > 120_000.0),
];

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "sqs-fifo",
    system: "Amazon SQS, FIFO queue",
    blocks: "its message group",
    settings: &[
        sqs::MAX_RECEIVE_COUNT, sqs::VISIBILITY, sqs::RETENTION, sqs::REDRIVE, sqs::DELAY, sqs::BATCH,
        sqs::FIFO.default("true"),
    ],
    behaviours: &[sqs::BEHAVIOURS, FIFO],
    ..sqs::PRESET
};
