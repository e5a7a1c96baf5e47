//! The tables that say what goes wrong: `[failures]`, `[[outage]]`, `[[deploy]]`, `[dependency]`.

use super::errors::{self, error_number};
use super::script::job_number;
use super::traffic::distribution;
use crate::scenario::data::Files;
use crate::scenario::model::*;
use crate::scenario::read::keys::Kind::{self, *};
use crate::scenario::read::keys::{Key, key};
use crate::scenario::read::section::{Read, Section, number, positive_duration, positive_rate};
use crate::units::{parse_duration, parse_share};

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("failures", Table, "", "What goes wrong."),
    key("failures.poison_rate", Share, "0", "Share of messages that are poison."),
    key("failures.transient_rate", Share, "0", "Chance that any one run of a good message fails."),
    key("failures.poison_effect", Words(PoisonEffect::WORDS), "'error'", "`crash`: at the end of the run all that the worker holds returns without backoff, and it is down for `queue.restart`. `hang`: the run lasts until `queue.timeout` or, with none, until its lease or the deadline ends."),
    key("failures.poison_error", Kind::Text, "", "The `[[error]]` with which poison fails."),
    key("failures.recognized", Share, "0", "Share of poison that the handler knows to be permanent. It is given up at its first failure."),
    key("failures.misjudged", Share, "0", "Share of good messages' errors that the handler wrongly takes for permanent."),
    key("failures.outages", Table, "", "Random outages, in which every run that starts fails. One may be under way at time 0."),
    key("failures.outages.every", Duration, "", "Required. Mean time from one start to the next. The gaps are exponential."),
    key("failures.outages.lasts", Distribution, "", "Required. A duration is the mean of exponential lengths. A table is as for `traffic.service`, such as `{ kind = \"uniform\", min = \"2min\", max = \"40min\" }`."),
    key("failures.outages.error", Kind::Text, "", "The `[[error]]` with which runs fail."),
    key("failures.not_ready", Table, "", "Good messages that fail until they reach an age."),
    key("failures.not_ready.share", Share, "", "Required."),
    key("failures.not_ready.until_age", Duration, "", "Required."),

    key("outage", Tables, "", "Runs that start inside it fail. Good messages stay good."),
    key("outage.at", Duration, "", "Required."),
    key("outage.lasts", Duration, "", "Required."),
    key("outage.fail_rate", Share, "'100%'", "Chance that a run fails."),
    key("outage.job", Kind::Text, "", "Only this job type fails."),
    key("outage.error", Kind::Text, "", "The `[[error]]` with which runs fail."),

    key("deploy", Tables, "", "Bad code or data that turns some messages into poison."),
    key("deploy.at", Duration, "", "Required."),
    key("deploy.poison_rate", Share, "", "Required. This share of messages, chosen once per message, fails every run from `at` until `fixed_at`."),
    key("deploy.job", Kind::Text, "", "Only this job type is affected."),
    key("deploy.ramp", Duration, "0", "The share climbs evenly from 0 over this time."),
    key("deploy.fixed_at", Duration, "", "When the fix lands. It cures this deploy alone."),

    key("dependency", Table, "", "Something that every run calls, and that fails under load."),
    key("dependency.capacity", Kind::Rate, "", "Required, unless there is a `quota`. While runs start at a rate r above this rate c, each succeeds with chance (c/r)^(1 + `collapse`)."),
    key("dependency.window", Duration, "", "The time over which r is measured. By default, the time that 100 calls take at the capacity, or 1 s if that is longer. It is never shorter than one call takes."),
    key("dependency.collapse", Number, "0", "At 0 it sheds the excess. Above 0, overload destroys its throughput."),
    key("dependency.quota", Kind::Rate, "", "A hard limit: with `\"100/min\"`, each call past the 100th of a minute on the clock fails."),
    key("dependency.error", Kind::Text, "", "The `[[error]]` with which runs fail."),
];

pub(super) fn read(top: &Section, jobs: &[Job], files: &Files) -> Read<Failures> {
    let failures = top.table("failures")?;
    let names: Vec<_> = jobs.iter().map(|job| job.name.clone()).collect();
    let job = |name: &str| job_number(&names, name);
    let error_names = errors::names(top)?;
    let dependency = top.table("dependency")?;
    let quota = dependency.get("quota", positive_rate)?;
    let mut outages = top.each("outage", limits::OUTAGES, |outage| {
        Ok(Outage {
            at: outage.need("at", parse_duration)?,
            lasts: outage.need("lasts", parse_duration)?,
            fail_rate: outage.need("fail_rate", parse_share)?,
            job: outage.get("job", job)?,
            error: outage.get("error", |name| error_number(&error_names, name))?,
        })
    })?;
    outages.sort_by_key(|outage| outage.at);
    let deploys = top.each("deploy", limits::DEPLOYS, |deploy| {
        let (at, fixed_at) =
            (deploy.need("at", parse_duration)?, deploy.get("fixed_at", parse_duration)?);
        if fixed_at.is_some_and(|fixed_at| fixed_at < at) {
            return Err(deploy
                .invalid("fixed_at", "the fix lands before the deploy; both times count from 0"));
        }
        Ok(Deploy {
            at,
            poison_rate: deploy.need("poison_rate", parse_share)?,
            job: deploy.get("job", job)?,
            ramp: deploy.need("ramp", parse_duration)?,
            fixed_at,
        })
    })?;
    Ok(Failures {
        outages,
        deploys,
        random_outages: failures.optional("outages", |table| random_outages(table, files))?,
        not_ready: failures.optional("not_ready", |not_ready| {
            Ok(NotReady {
                share: not_ready.need("share", parse_share)?,
                until_age: not_ready.need("until_age", parse_duration)?,
            })
        })?,
        poison_effect: failures.word("poison_effect")?,
        recognized: failures.need("recognized", parse_share)?,
        misjudged: failures.need("misjudged", parse_share)?,
        dependency: match dependency.given("capacity") {
            None if quota.is_some() || !dependency.is_given() => None,
            _ => Some(Dependency::new(
                dependency.need("capacity", positive_rate)?,
                dependency.get("window", positive_duration)?,
                dependency.need("collapse", number(0.0..=100.0))?,
            )),
        },
        quota,
        errors: errors::read(top, jobs.len(), job)?,
    })
}

fn random_outages(outages: &Section, files: &Files) -> Read<RandomOutages> {
    let every = outages.need("every", positive_duration)?;
    let lasts = match distribution(outages, "lasts", files)? {
        Some(lengths) => lengths,
        None => Service::Exponential { mean: outages.need("lasts", positive_duration)? as f64 },
    };
    let fault = match lasts.mean() {
        0.0 => "its mean must be above 0",
        mean if mean < every as f64 => return Ok(RandomOutages { every, lasts }),
        _ => "on average it must be shorter than `every`, the time from one start to the next",
    };
    Err(outages.invalid("lasts", fault))
}
