//! The settings to recommend: a candidate's own, less those with no effect.

use super::candidate::Settings;
use super::knobs::Caps;
use crate::scenario::{Draft, Scenario, ScenarioError};

/// With the scenario in one of its cases, the settings behave as the candidate does.
pub(super) fn of(given: &Draft, tried: &Settings) -> Result<Settings, ScenarioError> {
    let scenario = given.with(tried)?.outline()?.scenario;
    let mut settings = tried.clone();
    for (key, _) in tried.iter().filter(|(key, _)| is_unused(&scenario, key)) {
        let fewer: Settings = settings.iter().filter(|(other, _)| other != key).cloned().collect();
        // The scenario's own value comes back in its place, and must have no effect either.
        let draft = given.with(&fewer)?;
        if draft
            .outline()
            .is_ok_and(|own| draft.get(key).is_none() || is_unused(&own.scenario, key))
        {
            settings = fewer;
        }
    }
    Ok(settings)
}

/// Those of some settings that the scenario does not have already.
pub(super) fn changes(given: &Draft, settings: &Settings) -> Settings {
    let cap = |draft: &Draft| Some(draft.outline().ok()?.scenario.retry.max_attempts);
    let caps = Caps::of(given);
    let is_given = |setting @ (key, _): &(String, String)| {
        let Ok(with) = given.with(std::slice::from_ref(setting)) else { return false };
        match caps.as_ref().is_some_and(|caps| caps.is_named(key)) {
            // The system's default counts too.
            true => cap(&with) == cap(given),
            false => with.get(key).is_some() && with.get(key) == given.get(key),
        }
    };
    settings.iter().filter(|setting| !is_given(setting)).cloned().collect()
}

fn is_unused(scenario: &Scenario, key: &str) -> bool {
    let setting = (scenario.notes.broker.as_ref())
        .and_then(|broker| broker.preset().setting(key.strip_prefix("broker.").unwrap_or(key)));
    let path = format!("{}.", setting.map_or(key, |setting| setting.name));
    scenario.notes.unused.iter().any(|(unused, _)| path.starts_with(&format!("{unused}.")))
}
