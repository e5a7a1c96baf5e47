//! What the SQS and Lambda modules of terraform-aws-modules make, since nothing is downloaded.
//! The rules are those of SQS 3 to 5 and Lambda 2 to 8.

use super::module::ModuleSource;
use crate::infra::cloud::{Condition, Dialect, Resource, Type};
use crate::infra::place::Place;
use crate::infra::syntax::embedded;
use crate::infra::value::{Kind, Value};

pub(super) fn output(
    source: &ModuleSource,
    call: &str,
    name: &str,
    place: &Place,
) -> Option<Value> {
    let name = name.trim_start_matches("this_");
    let id = match source {
        ModuleSource::Sqs if name.starts_with("dead_letter_queue_") => dlq_id(call),
        ModuleSource::Sqs if name.starts_with("queue_") || name.starts_with("sqs_queue_") => {
            call.into()
        }
        ModuleSource::Lambda { is_alias: false } if name.starts_with("lambda_function_") => {
            call.into()
        }
        ModuleSource::Lambda { is_alias: true } if name.starts_with("lambda_alias_") => call.into(),
        // The DynamoDB module of the same authors.
        _ if name == "dynamodb_table_stream_arn" => {
            return Some(Value::sketched("${?}:dynamodb:", "it is known only on deploy", place));
        }
        _ => return None,
    };
    Some(Value::link(&id, place))
}

fn dlq_id(call: &str) -> String {
    format!("{call}.dlq")
}

/// A resource, unless one of these arguments of its module turns it off.
fn switched(mut resource: Resource, call: &str, switches: &[Value]) -> Option<Resource> {
    let reasons = switches.iter().filter_map(Value::reason);
    resource.conditions.extend(
        reasons.map(|reason| Condition {
            identity: format!("{call} {reason}"),
            reason: reason.into(),
        }),
    );
    switches.iter().all(|switch| switch.flag() != Some(false)).then_some(resource)
}

pub(super) fn sqs(call: &str, arguments: &Value) -> Vec<Resource> {
    let (place, create) = (&arguments.place, arguments.get("create"));
    let queue =
        |id: &str, values| Resource::new(Type::SqsQueue, Dialect::Terraform, id, values, place);
    let create_dlq = arguments.get("create_dlq").or_default(Kind::Bool(false));
    let own = embedded(&arguments.get("redrive_policy").or(Value::null(place)));
    let own = if arguments.get("redrive_policy").is_empty() {
        Value::null(&place.lacking("redrive_policy"))
    } else {
        own
    };
    let with_dlq =
        own.with("maxReceiveCount", own.get("maxReceiveCount").or_default(Kind::Number(5.0))).with(
            "deadLetterTargetArn",
            own.get("deadLetterTargetArn").or(Value::link(&dlq_id(call), place)),
        );
    let policy = match create_dlq.flag() {
        Some(true) => with_dlq,
        Some(false) => own,
        None => create_dlq.decides(&[with_dlq, own]),
    };
    let mut name = arguments.get("name");
    if arguments.get("fifo_queue").flag() == Some(true)
        && let Some(text) = name.text()
    {
        name = Value::of_text(&format!("{}.fifo", text.trim_end_matches(".fifo")), &name.place);
    }
    // The DLQ has the queue's settings, unless it is given its own.
    let inherited =
        ["message_retention_seconds", "visibility_timeout_seconds", "delay_seconds", "fifo_queue"]
            .map(|key| (key, arguments.get(&format!("dlq_{key}")).or(arguments.get(key))));
    let dlq = Value::map(inherited, place).with("name", arguments.get("dlq_name"));
    let values = arguments.with("redrive_policy", policy).with("name", name);
    [
        switched(queue(call, values), call, std::slice::from_ref(&create)),
        switched(queue(&dlq_id(call), dlq), call, &[create, create_dlq]),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub(super) fn lambda(call: &str, arguments: &Value, is_alias: bool) -> Vec<Resource> {
    let (place, link) = (&arguments.place, Value::link(call, &arguments.place));
    let resource = |kind, id: &str, values: Value| {
        let place = values.place.clone();
        Resource::new(kind, Dialect::Terraform, id, values, &place)
    };
    let user = |values: &Value, destination: &str| {
        let on_failure = Value::map([("on_failure", values.get(destination))], &values.place);
        values.with("function_name", link.clone()).with("destination_config", on_failure)
    };
    let function = arguments.with("dead_letter_config", arguments.get("dead_letter_target_arn"));
    let mut parts =
        vec![resource(if is_alias { Type::FunctionAlias } else { Type::Function }, call, function)];
    let mappings = arguments.get("event_source_mapping");
    let unknown = mappings
        .is_unknown()
        .then(|| ("*".into(), Value::map([("event_source_arn", mappings.spread())], place)));
    for (key, mapping) in mappings.entries().iter().chain(&unknown) {
        let id = format!("{call}.event_source_mapping[{key}]");
        parts.push(resource(Type::Trigger, &id, user(mapping, "destination_arn_on_failure")));
    }
    let config = resource(
        Type::InvokeConfig,
        &format!("{call}.async"),
        user(arguments, "destination_on_failure"),
    );
    parts.extend(switched(
        config,
        call,
        &[arguments.get("create_async_event_config").or_default(Kind::Bool(false))],
    ));
    let switches = [arguments.get("create"), arguments.get("create_function")];
    parts.into_iter().filter_map(|part| switched(part, call, &switches)).collect()
}
