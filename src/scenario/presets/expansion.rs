//! What a preset works with: the values of its settings, and the ordinary keys that it has set.

use super::setting::{Given, Reading, Role, Setting};
use crate::scenario::model::{Expanded, Terms, Way};
use crate::scenario::read::{Node, Read, ScenarioError};
use crate::text::squashed;
use crate::units::{Nanos, write_duration};

pub(super) struct Expansion<'a> {
    settings: &'static [Setting],
    version: &'static str,
    given: &'a [Given],
    /// Where the preset is named.
    named_at: &'a Node,
    /// Settings that were given and have no effect, each with the reason.
    pub unused: Vec<(String, &'static str)>,
    /// The scenario as the user wrote it.
    pub root: &'a Node,
    pub keys: Vec<Expanded>,
    pub ways: Vec<Way>,
    pub terms: Terms,
    refusal: Option<ScenarioError>,
}

/// A length of time as the value of a key.
pub(super) fn duration(time: Nanos) -> toml::Value {
    write_duration(time).into()
}

impl<'a> Expansion<'a> {
    /// Starts by expanding each setting by its role. The preset's own function does the rest.
    pub fn new(
        settings: &'static [Setting],
        version: &'static str,
        given: &'a [Given],
        named_at: &'a Node,
        root: &'a Node,
    ) -> Self {
        let (unused, keys, ways, terms, refusal) = Default::default();
        let mut this =
            Self { settings, version, given, named_at, unused, root, keys, ways, terms, refusal };
        this.default("retry.wait", "broker");
        settings.iter().for_each(|setting| this.play_role(setting));
        this
    }

    /// The expansion, unless the preset refused the scenario.
    pub fn finish(mut self) -> Read<Self> {
        self.refusal.take().map_or(Ok(self), Err)
    }

    /// Where the first of these settings that was given stands, or else where the preset is named.
    pub fn node_of(&self, names: &[&str]) -> &Node {
        let given = names.iter().find_map(|name| self.find_given(name));
        given.map_or(self.named_at, |given| &given.node)
    }

    fn play_role(&mut self, &Setting { name, role, .. }: &Setting) {
        match role {
            Role::Other | Role::FirstWait => {}
            Role::Key(key) => self.copy(name, key),
            Role::Cap { extra_runs } => {
                self.cap(self.whole(name).map(|cap| cap + u64::from(extra_runs)), &[name])
            }
            Role::Concurrency if self.has("queue.workers") => {
                self.unused(name, "`queue.workers` is the total of all processes")
            }
            Role::Concurrency => self.copy(name, "queue.workers"),
        }
    }

    pub fn find_given(&self, name: &str) -> Option<&Given> {
        self.given.iter().find(|given| given.setting.name == name)
    }

    /// Whether the user gave any of these settings.
    pub fn gave(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.find_given(name).is_some())
    }

    /// Whether the user gave this ordinary key.
    pub fn has(&self, key: &str) -> bool {
        self.root.get(key).is_some()
    }

    /// Whether the user gave this ordinary key this word.
    pub fn has_word(&self, key: &str, word: &str) -> bool {
        self.root.get(key).and_then(Node::text).is_some_and(|text| squashed(&text) == word)
    }

    /// The value that this key has been set to.
    pub fn value(&self, key: &str) -> Option<&toml::Value> {
        self.keys.iter().find(|entry| entry.key == key)?.value.as_ref()
    }

    pub fn version(&self) -> &'static str {
        self.version
    }

    /// A setting's value, or else its default.
    fn reading(&self, name: &str) -> Reading {
        let setting = self.settings.iter().find(|setting| setting.name == name);
        let setting = setting.expect("a preset reads its own settings");
        match self.find_given(name) {
            Some(given) => given.reading.clone(),
            None if setting.default.is_empty() => Reading::Off,
            None => setting.parse(setting.default).expect("a default is in range"),
        }
    }

    pub fn whole(&self, name: &str) -> Option<u64> {
        if let Reading::Whole(whole) = self.reading(name) { Some(whole) } else { None }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        if let Reading::Number(number) = self.reading(name) { Some(number) } else { None }
    }

    pub fn time(&self, name: &str) -> Option<Nanos> {
        if let Reading::Time(time) = self.reading(name) { Some(time) } else { None }
    }

    pub fn times(&self, name: &str) -> Vec<Nanos> {
        if let Reading::Times(times) = self.reading(name) { times } else { Vec::new() }
    }

    pub fn word(&self, name: &str) -> &'static str {
        if let Reading::Word(word) = self.reading(name) { word } else { "" }
    }

    pub fn is_on(&self, name: &str) -> bool {
        !matches!(self.reading(name), Reading::Off | Reading::Flag(false))
    }

    fn put(&mut self, key: &'static str, value: Option<toml::Value>, by: &[&'static str]) {
        let setting = by.first().copied();
        let by = by.iter().copied().filter(|name| self.gave(&[name])).collect();
        self.keys.retain(|earlier| earlier.key != key);
        self.keys.push(Expanded { key, value, by, setting });
    }

    /// Sets a key that follows from the settings `by`. It is a default unless one of them is given.
    pub fn set(&mut self, key: &'static str, value: impl Into<toml::Value>, by: &[&'static str]) {
        self.put(key, Some(value.into()), by);
    }

    /// Sets a key that the user's own may replace.
    pub fn default(&mut self, key: &'static str, value: impl Into<toml::Value>) {
        self.set(key, value, &[]);
    }

    /// Sets a key to the value of a setting.
    pub fn copy(&mut self, name: &'static str, key: &'static str) {
        self.put(key, self.reading(name).to_toml(), &[name]);
    }

    /// Sets the cap on runs; `None` is unlimited.
    pub fn cap(&mut self, runs: Option<u64>, by: &[&'static str]) {
        let runs = runs.map_or("unlimited".into(), |runs| toml::Value::from(runs as i64));
        self.set("retry.max_attempts", runs, by);
    }

    /// Whether the user asked for a cap, in the system's words or in ours.
    pub fn is_capped(&self) -> bool {
        let is_on = |setting: &Setting| self.gave(&[setting.name]) && self.is_on(setting.name);
        match self.has("retry.max_attempts") {
            true => !self.has_word("retry.max_attempts", "unlimited"),
            false => self
                .settings
                .iter()
                .filter(|setting| matches!(setting.role, Role::Cap { .. }))
                .any(is_on),
        }
    }

    /// For a system that drops what it gives up unless told otherwise. Giving a cap, or keys about
    /// the DLQ, tells it otherwise. The setting `switch`, if it is given, decides.
    pub fn drop_unless_capped(&mut self, switch: Option<&'static str>) {
        let keeps = match switch.filter(|switch| self.gave(&[switch])) {
            Some(switch) => self.is_on(switch),
            None => self.is_capped() || self.has("dlq") || self.has("replay"),
        };
        self.terms.implied_dlq =
            switch.filter(|switch| keeps && !self.gave(&[switch]) && !self.has("retry.exhausted"));
        self.set("retry.exhausted", if keeps { "dead-letter" } else { "drop" }, switch.as_slice());
    }

    /// Sets a backoff of this kind, whose first wait is `base`.
    pub fn backoff(&mut self, kind: &str, base: Nanos, by: &[&'static str]) {
        self.set("retry.backoff.kind", kind, by);
        self.set("retry.backoff.base", duration(base), by);
    }

    /// A failing handler sends nothing, unless the user gave it a backoff of its own to ask for.
    pub fn wait_for_lease(&mut self) {
        let backs_off = self.has("retry.backoff") && !self.has_word("retry.backoff", "none");
        if !backs_off || self.has_word("retry.backoff_after_lease", "true") {
            self.default("retry.wait", "lease");
        }
        self.default("retry.crash.returns", "lease");
    }

    /// Says how a fix can give `key` the value `word`. See [`Way`].
    pub fn way(
        &mut self,
        key: &'static str,
        word: &'static str,
        settings: &'static [(&str, &str)],
    ) {
        self.ways.push(Way { key, word, settings });
    }

    /// Notes that a setting, if it was given, has no effect.
    pub fn unused(&mut self, name: &'static str, reason: &'static str) {
        if self.gave(&[name]) {
            self.unused.push((name.into(), reason));
        }
    }

    /// Refuses the scenario, pointing at the first of `names` that was given.
    pub fn refuse(&mut self, names: &[&str], cause: impl Into<String>, fix: impl Into<String>) {
        let error = ScenarioError::at(&self.node_of(names).origin, cause).help(fix);
        self.refusal.get_or_insert(error);
    }

    /// Refuses a `most` below its `least`.
    pub fn require_order(&mut self, least: &'static str, most: &'static str) {
        if self.time(least).zip(self.time(most)).is_some_and(|(least, most)| most < least) {
            let shown = |name| self.reading(name).show();
            let cause = format!("`{most}` ({}) is below `{least}` ({})", shown(most), shown(least));
            self.refuse(&[most, least], cause, format!("raise `{most}`, or lower `{least}`"));
        }
    }
}
