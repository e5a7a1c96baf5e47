//! What a scenario remembers of its `[broker]` table, so that answers can use the same words.

use super::behaviour::Basis;
use super::expansion::Expansion;
use super::preset::Preset;
use super::setting::Setting;
use super::table::Table;
use crate::scenario::model::{Broker, Effects, Expanded, Scenario};
use crate::scenario::read::{KEYS, Kind};

const CAP: &str = "retry.max_attempts";
/// Keys for what only the system can do. The others describe the handler or the deployment.
const UP_TO_THE_SYSTEM: [&str; 6] = [
    "retry.crash.max",
    "retry.max_age",
    "retry.overtake",
    "retry.wait",
    "queue.max_in_flight",
    "queue.retention",
];

impl Broker {
    pub(super) fn new(table: &Table, expansion: Expansion, keys: Vec<Expanded>) -> Self {
        let is_settable = |key: &str| {
            expansion.has(key)
                || keys.iter().any(|entry| entry.key == key && entry.setting.is_some())
        };
        let lacks = UP_TO_THE_SYSTEM.into_iter().filter(|key| !is_settable(key)).collect();
        let Expansion { unused, fixes, terms, root, .. } = expansion;
        let unused = [table.unused.clone(), unused].concat();
        let is_used = |name: &str| unused.iter().all(|(unused, _)| unused != name);
        let given = (table.given.iter().filter(|given| is_used(given.setting.name)))
            .map(|given| (given.setting.name, given.reading.show()))
            .collect();
        let influences = (table.given.iter().map(|given| given.setting.name))
            .filter(|name| is_used(name))
            .map(|name| (name, table.keys_that_follow(name, root)))
            .collect();
        let (name, version) = (table.preset.name, table.version);
        Self { name, version, given, influences, keys, terms, lacks, fixes, unused }
    }

    pub(crate) fn preset(&self) -> &'static Preset {
        Preset::find(self.name).expect("it was made from a preset")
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
        let entry = self.keys.iter().find(|entry| entry.key == key)?;
        match entry.by.first() {
            _ if key == CAP => Some(self.preset().cap().0),
            Some(given) => self.preset().setting(given),
            None if key == "queue.workers" => None,
            None => self.preset().setting(entry.setting?),
        }
    }

    /// `text`, with the system's names in place of the keys that it has in backticks.
    pub(crate) fn reword(&self, text: &str) -> String {
        let theirs = |quoted: &str| {
            let is_meant =
                |key: &&str| *key == quoted || key.split_once('.').unzip().1 == Some(quoted);
            let key = self.keys.iter().map(|entry| entry.key).find(is_meant)?;
            // The words that such a key takes would mean nothing to the setting.
            let takes_words = KEYS.find(key).is_some_and(|key| matches!(key.kind, Kind::Words(_)));
            self.setting_for(key).filter(|_| !takes_words).map(|setting| setting.name)
        };
        let parts = text.split('`').enumerate();
        let parts = parts.map(|(at, part)| theirs(part).filter(|_| at % 2 == 1).unwrap_or(part));
        parts.collect::<Vec<_>>().join("`")
    }

    /// Whether the system has all that a fix names in backticks.
    pub(crate) fn allows(&self, fix: &str) -> bool {
        self.lacks.iter().all(|key| !fix.contains(&format!("`{key}")))
    }

    /// A fix in the system's own words, or the one that it needs instead.
    pub(crate) fn reword_fix(&self, fix: &str) -> String {
        let own = self.fixes.iter().find(|(key, _)| fix.contains(&format!("`{key}")));
        own.map_or_else(|| self.reword(fix), |(_, own)| (*own).into())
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
            .collect()
    }
}
