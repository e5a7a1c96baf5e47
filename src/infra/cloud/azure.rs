//! Service Bus queues and subscriptions, and Storage queues, as Terraform defines them.

use super::resource::{Resource, Resources, Type};
use crate::infra::queue::Queue;
use crate::infra::value::Value;

pub(super) fn queues(resources: &Resources) -> Vec<Queue> {
    // What forwards its messages delivers none.
    let is_read = |it: &&Resource| {
        let forward = it.values.get("forward_to");
        (forward.is_empty() || forward.is_opaque()) && !resources.is_dead_letter_queue(it)
    };
    let entities = resources.of(Type::ServiceBusEntity).filter(is_read).map(service_bus);
    let storage = resources.of(Type::StorageQueue).filter(|it| !it.name().ends_with("-poison"));
    let reason = "a Storage queue has no retry settings; its function app's host.json does";
    entities.chain(storage.map(|it| it.unread(reason))).collect()
}

fn service_bus(resource: &Resource) -> Queue {
    let (mut queue, values) = (resource.queue("service-bus"), &resource.values);
    queue.set("MaxDeliveryCount", &values.get("max_delivery_count"));
    queue.set("LockDuration", &values.get("lock_duration"));
    queue.set_minor("RequiresSession", &values.get("requires_session"), false);
    let life = values.get("default_message_ttl");
    // .NET's longest time span stands for no limit.
    let life =
        if life.sketch().starts_with("P10675199D") { Value::null(&life.place) } else { life };
    queue.set("DefaultMessageTimeToLive", &life);
    let on_expiry = values.get("dead_lettering_on_message_expiration");
    queue.set_if_written("DeadLetteringOnMessageExpiration", &on_expiry, true);
    queue
}
