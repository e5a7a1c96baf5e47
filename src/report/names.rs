//! The names by which results refer to messages, keys, job types and causes.

use std::borrow::Cow;

use crate::engine::{Cause, Loss, MessageId, Reason, TrafficSource, Use, scripted};
use crate::scenario::{Ordering, Rows, Scenario, is_within};
use crate::study::check::load::Resource;
use crate::study::check::risk::Risk;

/// A message's own id, or else its number from 1, after its source unless that is the main traffic.
pub(super) fn message(scenario: &Scenario, id: MessageId) -> Cow<'_, str> {
    let number = u64::from(id.number) + 1;
    match own_id(scenario, id) {
        Some(own) => own.into(),
        None if id.source == main_source(scenario) => number.to_string().into(),
        None => format!("{}-{number}", source(id.source)).into(),
    }
}

/// The id that a `[[message]]` or a trace gives a message.
pub(super) fn own_id(scenario: &Scenario, id: MessageId) -> Option<&str> {
    let (_, rows) = lists(scenario).into_iter().find(|(source, _)| *source == id.source)?;
    rows.id(id.number as usize)
}

fn lists(scenario: &Scenario) -> [(TrafficSource, &Rows); 2] {
    let script = &scenario.traffic.script;
    [(TrafficSource::SCRIPT, &script.messages), (TrafficSource::TRACE, &script.trace)]
}

fn main_source(scenario: &Scenario) -> TrafficSource {
    let traffic = &scenario.traffic;
    if traffic.rate.is_some() || traffic.buckets.is_some() {
        TrafficSource::STEADY
    } else if !traffic.script.trace.is_empty() {
        TrafficSource::TRACE
    } else if traffic.backlog > 0 {
        TrafficSource::BACKLOG
    } else {
        TrafficSource::SCRIPT
    }
}

/// The message that has this name, if any can.
pub(crate) fn find_message(scenario: &Scenario, name: &str) -> Option<MessageId> {
    let own = lists(scenario).into_iter().find_map(|(source, rows)| {
        let number = (0..rows.len()).find(|&row| rows.id(row) == Some(name))?;
        Some(MessageId { source, number: number as u32 })
    });
    own.or_else(|| {
        let number = name.rsplit('-').next()?.parse::<u32>().ok()?.checked_sub(1)?;
        TrafficSource::all()
            .map(|source| MessageId { source, number })
            .find(|&id| message(scenario, id) == name)
    })
}

pub(super) fn source(source: TrafficSource) -> Cow<'static, str> {
    match (source, source.burst()) {
        (_, Some(index)) => format!("burst{}", u32::from(index) + 1).into(),
        (TrafficSource::BACKLOG, _) => "backlog".into(),
        (TrafficSource::SCRIPT, _) => "message".into(),
        (TrafficSource::TRACE, _) => "trace".into(),
        _ => "traffic".into(),
    }
}

/// A key as it was recorded, or else its number.
pub(super) fn key(scenario: &Scenario, id: MessageId, key: u32) -> Cow<'_, str> {
    match scripted(scenario, id).and_then(|row| row.key) {
        Some(_) => scenario.traffic.script.key_names.get(key as usize).into(),
        None => key.to_string().into(),
    }
}

/// What a preset calls a key, or a table by its first key; else the key itself.
pub(super) fn own_key(scenario: &Scenario, key: &'static str) -> &'static str {
    let Some(broker) = &scenario.notes.broker else { return key };
    let inside = broker.keys.iter().map(|entry| entry.key).filter(|path| is_within(path, key));
    std::iter::once(key).chain(inside).find_map(|path| broker.name_for(path)).unwrap_or(key)
}

/// What a preset calls these keys, each name once.
pub(super) fn own_names(scenario: &Scenario, keys: &[&'static str]) -> Vec<&'static str> {
    let mut names = Vec::new();
    for name in keys.iter().map(|key| own_key(scenario, key)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// The same risk, with its keys as a preset calls them.
pub(super) fn own_keys(scenario: &Scenario, risk: &Risk) -> Risk {
    let left_out = own_names(scenario, &risk.left_out);
    let held_back_by = risk.held_back_by.map(|key| own_key(scenario, key));
    Risk { left_out, held_back_by, ..risk.clone() }
}

/// The job types that messages can have, by number. The nameless one is "untyped".
pub(super) fn jobs(scenario: &Scenario) -> Vec<(usize, &str)> {
    let any_untyped =
        scenario.jobs.len() == 1 || scenario.traffic.any_lacks(|message| message.job.is_none());
    (scenario.jobs.iter().enumerate())
        .filter(|(_, job)| any_untyped || !job.name.is_empty())
        .map(|(number, job)| (number, if job.name.is_empty() { "untyped" } else { &job.name }))
        .collect()
}

/// The word that files use, and the phrase that sentences use.
pub(super) fn cause(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::Poison => ("poison", "poison"),
        Cause::Transient => ("transient", "transient errors"),
        Cause::Outage => ("outage", "an outage"),
        Cause::NotReady => ("not-ready", "not being ready yet"),
        Cause::Overload => ("overload", "an overloaded dependency"),
        Cause::Timeout => ("timeout", "the handler's timeout"),
        Cause::Lease => ("lease", "an expired lease"),
        Cause::BatchMate => ("batch-mate", "a batch-mate's failure"),
        Cause::Crash => ("crash", "the crash of a neighbour"),
        Cause::Diverted => ("diverted", "a diverted lane"),
        Cause::Retention => ("retention", "the queue's retention"),
        Cause::Deadline => ("deadline", "the deadline on all that a worker took"),
        Cause::Restart => ("restart", "a restart that killed the worker"),
        Cause::ScaleIn => ("scale-in", "scale-in that killed the worker"),
        Cause::Quota => ("quota", "the dependency's quota"),
        Cause::Refused => ("refused", "deliveries refused while every worker was busy"),
        Cause::Expired => ("expired", "the age limit"),
        Cause::Overflow => ("overflow", "a full queue"),
    }
}

pub(super) fn resource(resource: Resource, ordering: Ordering) -> &'static str {
    match (resource, ordering) {
        (Resource::Workers, _) => "the workers",
        (Resource::BusiestWorker, _) => "the busiest worker",
        (Resource::HottestLane, Ordering::Keyed) => "the hottest key",
        (Resource::HottestLane, Ordering::Partitioned) => "the hottest partition",
        (Resource::HottestLane, _) => "the one lane",
        (Resource::InFlightLimit, _) => "the limit in flight",
        (Resource::RetryBudget, _) => "the retry budget",
        (Resource::RateLimit, _) => "the rate limit",
        (Resource::Dependency, _) => "the dependency",
    }
}

pub(super) fn reason(reason: Reason) -> &'static str {
    match reason {
        Reason::Attempts => "max_attempts",
        Reason::Age => "max_age",
        Reason::Crashes => "max_crashes",
        Reason::Permanent => "permanent",
        Reason::Diverted => "diverted",
        Reason::Expired => "expired",
        Reason::Overflow => "overflow",
    }
}

pub(super) fn loss(loss: Loss) -> &'static str {
    match loss {
        Loss::Dropped => "dropped",
        Loss::Retention => "retention",
        Loss::DlqRetention => "dlq-retention",
    }
}

/// Every use of a worker's time, in the order of [`Use`].
pub(super) const USES: [(Use, &str); Use::COUNT] = [
    (Use::Useful, "useful"),
    (Use::Failed, "failed"),
    (Use::Asleep, "asleep"),
    (Use::Duplicate, "duplicate"),
    (Use::Discarded, "discarded"),
    (Use::Restart, "restart"),
    (Use::Idle, "idle"),
];
