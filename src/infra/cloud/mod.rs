//! Resources of any format, joined into queues: each with its DLQ, its trigger and its function.

mod aws;
mod azure;
mod google;
mod resource;

use super::queue::Queue;
pub(super) use resource::{Condition, Dialect, Resource, Type, is_dead_letter_key};

/// The queues that the resources of one configuration make up.
pub(super) fn queues(resources: Vec<Resource>) -> Vec<Queue> {
    let resources = resource::Resources::new(resources);
    let read = [aws::queues, google::queues, azure::queues]
        .map(|find| find(&resources))
        .into_iter()
        .flatten();
    let unread =
        resources.of(Type::Unreadable).map(|it| it.unread(it.values.reason().unwrap_or_default()));
    read.chain(unread).collect()
}
