//! The settings to recommend: a variant's own, less those with no effect, plus a DLQ that they imply.

use crate::scenario::{Draft, Scenario, ScenarioError};
use crate::study::vary::Space;

/// Keys with their values.
pub(super) type Settings = Vec<(String, String)>;

/// The settings, and the scenario that has them. It behaves as the variant does.
pub(super) fn of(space: &Space, variant: usize) -> Result<(Settings, Draft), ScenarioError> {
    let scenario = space.scenario(variant)?;
    let mut settings: Settings =
        space.settings(variant).map(|(key, value)| (key.into(), value.into())).collect();
    for (key, _) in space.settings(variant).filter(|(key, _)| is_unused(&scenario, key)) {
        let fewer: Settings = settings.iter().filter(|(other, _)| other != key).cloned().collect();
        // The scenario's own value comes back in its place, and must have no effect either.
        let draft = space.draft.with(&fewer)?;
        if draft.check().is_ok_and(|own| draft.get(key).is_none() || is_unused(&own, key)) {
            settings = fewer;
        }
    }
    let dlq = scenario.notes.broker.and_then(|broker| broker.terms.implied_dlq);
    settings.extend(dlq.map(|setting| (format!("broker.{setting}"), "true".into())));
    let draft = space.draft.with(&settings)?;
    Ok((settings, draft))
}

fn is_unused(scenario: &Scenario, key: &str) -> bool {
    let setting = (scenario.notes.broker.as_ref())
        .and_then(|broker| broker.preset().setting(key.strip_prefix("broker.").unwrap_or(key)));
    let path = format!("{}.", setting.map_or(key, |setting| setting.name));
    scenario.notes.unused.iter().any(|(unused, _)| path.starts_with(&format!("{unused}.")))
}
