//! Settings of a preset that the real system refuses, ignores, or does not have.

use super::hazard::Hazard;
use crate::scenario::{Overridden, Override};
use crate::study::check::Check;

pub(super) fn refused(check: &Check) -> Option<Hazard> {
    let refusals = &check.scenario().notes.broker.as_ref()?.refusals;
    (!refusals.is_empty()).then(|| Hazard::RefusedSetting(refusals.clone()))
}

pub(super) fn borrowed(check: &Check) -> Option<Hazard> {
    let (name, owner) = check.scenario().notes.broker.as_ref()?.borrowed.first()?.clone();
    Some(Hazard::AnotherSystemsSetting { name, owner })
}

pub(super) fn without_effect(check: &Check) -> Option<Hazard> {
    let needs = |Override { setting, how }: &Override| match how {
        Overridden::Needs { switch, .. } => Some((setting.name.clone(), switch.clone())),
        _ => None,
    };
    let overrides = &check.scenario().notes.broker.as_ref()?.overrides;
    let settings: Vec<_> = overrides.iter().filter_map(needs).collect();
    (!settings.is_empty()).then_some(Hazard::SettingWithoutEffect(settings))
}
