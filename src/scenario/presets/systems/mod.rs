//! The presets, a file for each system. Each rule names the page or file that it was read in.

mod bullmq;
mod celery;
mod kafka_retry_topics;
mod kafka_share;
mod kafka_spring;
mod lambda_sqs;
mod lambda_stream;
mod nats;
mod pubsub;
mod pulsar;
mod rabbitmq;
mod service_bus;
mod sidekiq;
mod sqs;
mod sqs_fifo;
mod temporal;

use super::preset::Preset;
use crate::text::word_index;

/// Every preset.
pub const PRESETS: &[&Preset] = &[
    &sqs::PRESET,
    &sqs_fifo::PRESET,
    &lambda_sqs::PRESET,
    &lambda_stream::PRESET,
    &rabbitmq::PRESET,
    &kafka_spring::PRESET,
    &kafka_retry_topics::PRESET,
    &kafka_share::PRESET,
    &nats::PRESET,
    &pubsub::PRESET,
    &service_bus::PRESET,
    &sidekiq::PRESET,
    &celery::PRESET,
    &bullmq::PRESET,
    &temporal::PRESET,
    &pulsar::PRESET,
];

impl Preset {
    /// The preset with this name, or else what the choices are.
    pub fn find(name: &str) -> Result<&'static Self, String> {
        let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
        word_index(name, &names).map(|index| PRESETS[index])
    }
}
