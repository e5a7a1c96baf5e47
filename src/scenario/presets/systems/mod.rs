//! The presets, a file for each system. Each rule names the page or file that it was read in.

mod active_job;
mod activemq;
mod artemis;
mod azure_storage_queue;
mod bullmq;
mod celery;
mod cloud_tasks;
mod hangfire;
mod kafka;
mod kafka_retry_topics;
mod kafka_share;
mod kafka_spring;
mod lambda;
mod lambda_async;
mod lambda_sqs;
mod lambda_stream;
mod laravel;
mod nats;
mod pubsub;
mod pulsar;
mod rabbitmq;
mod service_bus;
mod sidekiq;
mod spring_amqp;
mod spring_cloud_stream;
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
    &lambda_async::PRESET,
    &rabbitmq::PRESET,
    &kafka_spring::PRESET,
    &kafka_retry_topics::PRESET,
    &kafka_share::PRESET,
    &spring_cloud_stream::PRESET,
    &spring_amqp::PRESET,
    &nats::PRESET,
    &pubsub::PRESET,
    &cloud_tasks::PRESET,
    &service_bus::PRESET,
    &azure_storage_queue::PRESET,
    &sidekiq::PRESET,
    &active_job::PRESET,
    &celery::PRESET,
    &bullmq::PRESET,
    &laravel::PRESET,
    &hangfire::PRESET,
    &temporal::PRESET,
    &pulsar::PRESET,
    &activemq::PRESET,
    &artemis::PRESET,
];

impl Preset {
    /// The preset with this name, or else what the choices are.
    pub fn find(name: &str) -> Result<&'static Self, String> {
        let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
        word_index(name, &names).map(|index| PRESETS[index])
    }
}
