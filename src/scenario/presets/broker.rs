//! What a scenario remembers of its `[broker]` table, so that answers can use the same words.

use super::behaviour::{Basis, sets};
use super::endless;
use super::preset::Preset;
use super::setting::{Role, Setting};
use crate::scenario::model::{Broker, Effects, Scenario};
use crate::scenario::read::{KEYS, Kind};

const CAP: &str = "retry.max_attempts";

impl Broker {
    pub(crate) fn preset(&self) -> &'static Preset {
        Preset::find(self.name).expect("it was made from a preset")
    }

    /// The setting that caps attempts here, and how many more runs than its value a message gets.
    pub(crate) fn cap(&self) -> (&'static Setting, u32) {
        let preset = self.preset();
        let entry = self.keys.iter().find(|entry| entry.key == CAP);
        let (setting, extra_runs) = match entry.and_then(|entry| preset.setting(entry.setting?)) {
            Some(setting @ &Setting { role: Role::Cap { extra_runs }, .. }) => {
                (setting, extra_runs)
            }
            _ => preset.cap(),
        };
        (setting, extra_runs.saturating_add(self.terms.runs_beyond_cap))
    }

    /// `rabbitmq 4.2: delivery-limit 3, prefetch_count 1`.
    pub(crate) fn describe(&self) -> String {
        let name = format!("{} {}", self.name, self.version);
        let given: Vec<_> =
            self.given.iter().map(|(name, value)| format!("{name} {value}")).collect();
        match given.is_empty() {
            true => format!("{}, with its defaults", name.trim_end()),
            false => format!("{}: {}", name.trim_end(), given.join(", ")),
        }
    }

    /// The setting to change in place of an ordinary key, unless the user wrote that key instead.
    pub(crate) fn setting_for(&self, key: &str) -> Option<&'static Setting> {
        let preset = self.preset();
        match self.keys.iter().find(|entry| entry.key == key) {
            Some(_) if key == CAP => Some(self.cap().0),
            Some(entry) if key == "queue.workers" && entry.by.is_empty() => None,
            Some(entry) => preset.setting(entry.setting?),
            None if key == "retry.backoff.base" => {
                preset.settings.iter().find(|setting| setting.role == Role::FirstWait)
            }
            None => None,
        }
    }

    /// The system's name for a key that an error gives, with or without its table.
    pub(crate) fn name_for(&self, given: &str) -> Option<&'static str> {
        let is_meant = |key: &&str| *key == given || key.split_once('.').unzip().1 == Some(given);
        let key = self.keys.iter().map(|entry| entry.key).find(is_meant)?;
        // The words that such a key takes would mean nothing to the setting.
        let takes_words = KEYS.find(key).is_some_and(|key| matches!(key.kind, Kind::Words(_)));
        self.setting_for(key).filter(|_| !takes_words).map(|setting| setting.name)
    }

    /// The settings that were given and have no effect, each with the reason.
    pub(crate) fn unused(&self, effects: &Effects) -> Vec<(String, &'static str)> {
        let idle = self.influences.iter().filter_map(|(name, keys)| {
            let reasons: Option<Vec<_>> = keys.iter().map(|key| effects.why_unused(key)).collect();
            Some((name.to_string(), *reasons?.first()?))
        });
        self.unused.iter().cloned().chain(idle).collect()
    }

    /// The assumptions that shape the result of `scenario`.
    pub(crate) fn assumptions(&self, scenario: &Scenario) -> Vec<&'static str> {
        (self.preset().behaviours())
            .filter(|rule| matches!(rule.basis, Basis::Assumed(matters) if matters(scenario)))
            .map(|rule| rule.text)
            .chain(sets(scenario, "duration").then_some(endless::ASSUMPTION))
            .collect()
    }
}
