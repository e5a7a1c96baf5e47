//! Keys that are allowed but have no effect, so that one file can serve every variant.

use super::backoff::{Growth, Jitter};
use super::failures::PoisonEffect;
use super::policy::{Exhausted, Wait};
use super::queue::Ordering;
use super::scenario::Scenario;
use super::traffic::Service;
use crate::units::{NEVER, Nanos};

/// The keys that were given and have no effect, each with the reason.
pub(crate) fn unused_keys(
    scenario: &Scenario,
    is_given: impl Fn(&str) -> bool,
) -> Vec<(String, &'static str)> {
    let mut unused: Vec<(String, &str)> = Vec::new();
    for (key, reason) in without_effect(scenario) {
        let inside_a_named_one =
            unused.iter().any(|(named, _)| key.starts_with(&format!("{named}.")));
        if is_given(key) && !inside_a_named_one {
            unused.push((key.into(), reason));
        }
    }
    let end = scenario.duration.unwrap_or(NEVER);
    let Scenario { queue, traffic, failures, dlq, .. } = scenario;
    let starts: [(&str, Vec<Nanos>); 6] = [
        ("message", traffic.script.messages.iter().map(|message| message.at).collect()),
        ("burst", traffic.bursts.iter().map(|burst| burst.at).collect()),
        ("scale", queue.scales.iter().map(|scale| scale.at).collect()),
        ("outage", failures.outages.iter().map(|outage| outage.at).collect()),
        ("deploy", failures.deploys.iter().map(|deploy| deploy.at).collect()),
        ("replay", dlq.replays.iter().map(|replay| replay.at).collect()),
    ];
    for (name, starts) in starts {
        let late = starts.iter().filter(|&&at| at >= end).count();
        if late > 0 {
            unused.push((format!("{late} of [[{name}]]"), "at or past the end of `duration`"));
        }
    }
    unused
}

/// Every key that would have no effect in this scenario, given or not, with the first reason.
pub(crate) fn without_effect(scenario: &Scenario) -> Vec<(&'static str, &'static str)> {
    let mut found: Vec<(&str, &str)> = Vec::new();
    for (applies, keys, reason) in traffic_rules(scenario).into_iter().chain(policy_rules(scenario))
    {
        for &key in keys.iter().filter(|_| applies) {
            if found.iter().all(|(known, _)| *known != key) {
                found.push((key, reason));
            }
        }
    }
    found
}

/// Whether it applies, the keys that then have no effect, and the reason.
type Rule = (bool, &'static [&'static str], &'static str);

#[rustfmt::skip]
fn traffic_rules(scenario: &Scenario) -> Vec<Rule> {
    let Scenario { queue, traffic, jobs, .. } = scenario;
    let keyed = matches!(queue.ordering, Ordering::Keyed | Ordering::Partitioned);
    let has_file = traffic.buckets.is_some() || traffic.script.trace_echo.is_some();
    let no_job_has = |kind: fn(&Service) -> bool| !jobs.iter().any(|job| job.service.as_ref().is_some_and(kind));
    let other_kind = "not of this kind of service";
    vec![
        (!scenario.is_random(), &["seed", "replications"], "nothing is random"),
        (queue.ordering != Ordering::Partitioned, &["queue.partitions"], "the ordering is not partitioned"),
        (!keyed, &["traffic.keys", "traffic.key_skew"], "this ordering ignores keys"),
        (!traffic.any_lacks(|m| m.key.is_none()), &["traffic.keys", "traffic.key_skew"], "every message gives its key"),
        (!traffic.any_lacks(|m| m.service.is_none()) && traffic.script.all().next().is_some(), &["traffic.service"], "every message gives its own"),
        (!traffic.any_lacks(|m| m.fails.is_none()) && traffic.script.all().next().is_some(), &["failures.poison_rate", "failures.transient_rate"], "every message gives `fails`"),
        (traffic.rate.is_none() && traffic.bursts.is_empty(), &["traffic.arrivals"], "there is no rate"),
        (traffic.buckets.is_none(), &["traffic.column", "traffic.scale"], "there is no file of counts or rates"),
        (!has_file, &["traffic.time_column", "traffic.date_order", "traffic.decimal"], "there is no traffic file"),
        (no_job_has(|s| matches!(s, Service::Exponential { .. })), &["traffic.service.mean"], other_kind),
        (no_job_has(|s| matches!(s, Service::LogNormal { .. })), &["traffic.service.p50", "traffic.service.p99"], other_kind),
        (no_job_has(|s| matches!(s, Service::Uniform { .. })), &["traffic.service.min", "traffic.service.max"], other_kind),
        (no_job_has(|s| matches!(s, Service::Samples(_))), &["traffic.service.file"], other_kind),
    ]
}

#[rustfmt::skip]
fn policy_rules(scenario: &Scenario) -> Vec<Rule> {
    let Scenario { queue, retry, failures, dlq, .. } = scenario;
    let one_attempt = retry.max_attempts == Some(1);
    let crashes = failures.poison_effect == PoisonEffect::Crash;
    let no_poison = !scenario.has_poison() && failures.deploys.is_empty();
    let never_returns = retry.wait == Wait::Worker && queue.leases.is_empty() && !crashes;
    let growth = &retry.backoff.growth;
    let other_kind = "not of this kind of backoff";
    vec![
        (one_attempt && !retry.wait_after_last, &["retry.backoff"], "there is one attempt"),
        (one_attempt, &["retry.requeue", "retry.max_age", "retry.budget", "retry.overtake"], "there is one attempt"),
        (retry.backoff.is_none(), &["retry.wait_after_last"], "there is no backoff"),
        (retry.max_attempts.is_none() && retry.max_age.is_none(), &["retry.wait_after_last"], "no attempt is the last"),
        (never_returns, &["retry.requeue"], "the worker keeps a failed message"),
        (queue.ordering == Ordering::Strict && !retry.overtake, &["retry.requeue", "queue.prefetch"], "one lane offers one message at a time"),
        (queue.ordering == Ordering::Concurrent, &["retry.overtake", "dlq.lane"], "there are no lanes"),
        (!matches!(growth, Growth::Exponential { .. }), &["retry.backoff.factor"], other_kind),
        (!matches!(growth, Growth::Polynomial { .. }), &["retry.backoff.power", "retry.backoff.offset", "retry.backoff.from_zero"], other_kind),
        (!matches!(retry.backoff.jitter, Jitter::Added(_) | Jitter::Bounded(_)), &["retry.backoff.spread"], "not of this kind of jitter"),
        (retry.backoff.jitter == Jitter::None, &["retry.backoff.step"], "there is no jitter"),
        (retry.backoff.is_none(), &["retry.backoff_after_lease", "retry.look_ahead"], "there is no backoff"),
        (retry.max_age.is_none(), &["retry.look_ahead"], "there is no `max_age`"),
        (queue.leases.is_empty(), &["queue.renew_lease", "retry.backoff_after_lease"], "there is no lease"),
        (queue.prefetch == 1, &["queue.dispatch"], "there is no prefetch"),
        (matches!(queue.ordering, Ordering::Strict | Ordering::Partitioned), &["queue.dispatch"], "the ordering leaves no choice of worker"),
        (queue.batch == 1, &["queue.batch_failure"], "there are no batches"),
        (no_poison, &["failures.poison_effect", "failures.recognized"], "there is no poison"),
        (no_poison || !crashes, &["queue.restart", "retry.crash", "retry.crash.returns", "retry.crash.count"], "nothing crashes"),
        (retry.exhausted == Exhausted::Drop, &["dlq.retention", "dlq.clock", "dlq.max_depth", "dlq.lane", "dlq.alert"], "nothing is dead-lettered"),
        (dlq.retention.is_none(), &["dlq.clock"], "there is no `dlq.retention`"),
    ]
}
