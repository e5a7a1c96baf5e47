//! One module for each format, which turns its text into queues or into resources.

pub(super) mod cloudformation;
pub(super) mod host_json;
mod intrinsics;
pub(super) mod printed;
pub(super) mod rabbitmq;
pub(super) mod serverless;
mod serverless_variables;
pub(super) mod sidekiq;
pub(super) mod spring;
mod spring_properties;
pub(super) mod terraform;

use super::given::Given;
use super::repository::Repository;

/// What a format may draw on besides its own file.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub repository: &'a Repository,
    pub given: &'a Given,
}
