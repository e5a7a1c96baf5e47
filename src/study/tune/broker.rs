//! The default search in a broker's own settings, within the ranges that it allows.

use crate::scenario::Broker;
use crate::scenario::presets::{Role, Setting};
use crate::scenario::{Draft, Scenario, Wait};
use crate::study::vary::Vary;
use crate::units::{MILLISECOND, MINUTE, Nanos, SECOND};

/// The waits to try. They reach further than the bases of a doubling backoff, since many are fixed.
const WAITS: [Nanos; 6] =
    [100 * MILLISECOND, SECOND, 5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE];

/// The broker's cap at each of these numbers of runs, unless the scenario caps by an ordinary key.
pub(super) fn caps(scenario: &Scenario, runs: impl Iterator<Item = u32>) -> Option<Vary> {
    let broker = scenario.notes.broker.as_ref()?;
    broker.setting_for("retry.max_attempts")?;
    let (cap, extra_runs) = broker.preset().cap();
    let mut runs: Vec<_> = runs.chain(scenario.retry.max_attempts).collect();
    runs.sort_unstable();
    Some(allowed(cap, runs.into_iter().map(|runs| (runs - extra_runs).to_string())))
}

/// The values of the setting that decides the wait, if the broker has one.
pub(super) fn waits(draft: &Draft, scenario: &Scenario) -> Option<Vary> {
    let broker = scenario.notes.broker.as_ref()?;
    let (setting, own) = match scenario.retry.wait {
        Wait::Lease => (broker.setting_for("queue.lease")?, scenario.queue.lease(1)?),
        _ => (first_wait(draft, broker)?, scenario.retry.backoff.nominal(1)),
    };
    // A lease that a run could outlast makes duplicates, and is no way to wait less.
    let shortest = match scenario.retry.wait {
        Wait::Lease => 10.0 * scenario.mean_run().unwrap_or(0.0) * f64::from(scenario.queue.batch),
        _ => 0.0,
    };
    let others = WAITS.into_iter().filter(|&wait| wait as f64 >= shortest);
    let mut waits: Vec<_> = others.chain([own]).collect();
    waits.sort_unstable();
    let texts: Vec<_> = waits.into_iter().map(|wait| setting.write(wait)).collect::<Option<_>>()?;
    // Systems take whole numbers of their unit.
    let own = setting.write(own)?;
    Some(allowed(setting, texts.into_iter().filter(|text| !text.contains('.') || *text == own)))
}

fn first_wait(draft: &Draft, broker: &Broker) -> Option<&'static Setting> {
    // An older version may lack it, and the scenario may have a backoff of its own.
    let is_open = |setting: &&Setting| {
        setting.role != Role::FirstWait
            || draft.clone().set(&key(setting), "1s").is_ok_and(|draft| draft.outline().is_ok())
    };
    broker.setting_for("retry.backoff.base").filter(is_open)
}

fn key(setting: &Setting) -> String {
    format!("broker.{}", setting.name)
}

fn allowed(setting: &Setting, values: impl Iterator<Item = String>) -> Vary {
    Vary::new(&key(setting), values.filter(|value| setting.takes(value)))
}

/// Whether the broker allows nothing beyond this value of `key`, above it or else below it.
pub(super) fn is_at_end(scenario: &Scenario, key: &str, value: &str, is_top: bool) -> bool {
    let name = key.strip_prefix("broker.").unwrap_or(key);
    (scenario.notes.broker.as_ref().and_then(|broker| broker.preset().setting(name)))
        .is_some_and(|setting| setting.is_at_end(value, is_top))
}
