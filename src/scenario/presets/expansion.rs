//! What a preset works with: the values of its settings, and the ordinary keys that it has set.

use super::reading::{Given, Reading};
use super::setting::{Role, Setting};
use crate::scenario::model::{
    Expanded, LeftOut, Override, Refusal, Scenario, ScenarioError, Terms, Way, is_within,
};
use crate::scenario::read::{Node, Read};
use crate::text::squashed;
use crate::units::{LONGEST, Nanos, SECOND, write_duration};

/// What is expanded.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub settings: &'static [Setting],
    pub version: &'static str,
    pub is_version_given: bool,
    pub given: &'a [Given],
    /// Where the preset is named.
    pub named_at: &'a Node,
    /// The scenario as the user wrote it.
    pub root: &'a Node,
    /// What a first expansion read as. Rules that depend on the traffic, or on the user's own keys,
    /// act in a second one.
    pub first: Option<&'a Scenario>,
}

pub(super) struct Expansion<'a> {
    input: Input<'a>,
    /// The scenario as the user wrote it.
    pub root: &'a Node,
    /// Settings that were given and have no effect, each with the reason.
    pub unused: Vec<(String, &'static str)>,
    pub left_out: Vec<LeftOut>,
    pub keys: Vec<Expanded>,
    pub ways: Vec<Way>,
    pub terms: Terms,
    pub overrides: Vec<Override>,
    pub refusals: Vec<Refusal>,
    error: Option<ScenarioError>,
}

/// A length of time as the value of a key.
pub(super) fn duration(time: Nanos) -> toml::Value {
    write_duration(time.min(LONGEST)).into()
}

pub(super) fn durations(times: impl IntoIterator<Item = Nanos>) -> toml::Value {
    toml::Value::Array(times.into_iter().map(duration).collect())
}

impl<'a> Expansion<'a> {
    /// Starts by expanding each setting by its role. The preset's own function does the rest.
    pub fn new(input: Input<'a>) -> Self {
        let mut this = Self {
            input,
            root: input.root,
            unused: Vec::new(),
            left_out: Vec::new(),
            keys: Vec::new(),
            ways: Vec::new(),
            terms: Terms::default(),
            overrides: Vec::new(),
            refusals: Vec::new(),
            error: None,
        };
        this.default("retry.wait", "broker");
        for setting in input.settings {
            this.play_role(setting);
            this.refuse_fraction(setting);
        }
        this
    }

    /// The expansion, unless the preset found an error.
    pub fn finish(mut self) -> Read<Self> {
        self.error.take().map_or(Ok(self), Err)
    }

    /// Where the first of these settings that was given stands, or else where the preset is named.
    pub fn node_of(&self, names: &[&str]) -> &Node {
        let given = names.iter().find_map(|name| self.find_given(name));
        given.map_or(self.input.named_at, |given| &given.node)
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

    fn refuse_fraction(&mut self, &Setting { name, is_whole, .. }: &Setting) {
        let time = is_whole.then(|| self.time(name)).flatten();
        if let Some(time) = time.filter(|time| !time.is_multiple_of(SECOND)) {
            self.refuses(name, "must be a whole number of seconds", None, self.mend_to(name, time));
        }
    }

    pub fn find_given(&self, name: &str) -> Option<&Given> {
        self.input.given.iter().find(|given| given.setting.name == name)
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
        self.input.version
    }

    /// Takes this version unless one is given, as a setting that only it has was.
    pub fn imply_version(&mut self, version: &'static str) {
        if !self.input.is_version_given {
            self.input.version = version;
        }
    }

    /// The scenario that the first expansion gave. `None` during that one.
    pub fn scenario(&self) -> Option<&'a Scenario> {
        self.input.first
    }

    pub fn settings(&self) -> &'static [Setting] {
        self.input.settings
    }

    pub fn setting(&self, name: &str) -> &'static Setting {
        let setting = self.input.settings.iter().find(|setting| setting.name == name);
        setting.expect("a preset reads its own settings")
    }

    /// A setting's value, or else its default.
    pub fn reading(&self, name: &str) -> Reading {
        let setting = self.setting(name);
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

    pub fn names(&self, name: &str) -> Vec<String> {
        if let Reading::Names(names) = self.reading(name) { names } else { Vec::new() }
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
        self.clear(key);
        self.keys.push(Expanded { key, value, by, setting, amends: false, errors: Vec::new() });
    }

    /// Sets a key that follows from the settings `by`. It is a default unless one of them is given.
    pub fn set(&mut self, key: &'static str, value: impl Into<toml::Value>, by: &[&'static str]) {
        self.put(key, Some(value.into()), by);
    }

    /// Sets a key that the user's own may replace.
    pub fn default(&mut self, key: &'static str, value: impl Into<toml::Value>) {
        self.set(key, value, &[]);
    }

    /// Sets a key that follows from `by`, unless the user gave that key.
    pub fn offer(&mut self, key: &'static str, value: impl Into<toml::Value>, by: &[&'static str]) {
        if !self.has(key) {
            self.set(key, value, by);
        }
    }

    /// Sets a key even where the user gave it, as the system would not follow it as written.
    pub fn amend(&mut self, key: &'static str, value: impl Into<toml::Value>, by: &[&'static str]) {
        self.set(key, value, by);
        self.keys.last_mut().expect("it was just set").amends = true;
    }

    /// Sets a default in each `[[error]]` that has one of these names.
    pub fn set_for_errors(
        &mut self,
        errors: Vec<String>,
        key: &'static str,
        value: impl Into<toml::Value>,
        by: &[&'static str],
    ) {
        if !errors.is_empty() {
            self.set(key, value, by);
            self.keys.last_mut().expect("it was just set").errors = errors;
        }
    }

    /// Takes back a key, and all inside it.
    pub fn clear(&mut self, key: &str) {
        self.keys.retain(|entry| !is_within(entry.key, key));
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

    /// Takes that back.
    pub fn used(&mut self, name: &str) {
        self.unused.retain(|(unused, _)| unused != name);
    }

    /// Notes that a setting cannot be simulated beside the others.
    pub fn leave_out(&mut self, name: &str, instead: &'static str) {
        self.left_out.push(LeftOut { names: vec![name.into()], instead });
    }

    /// Refuses the scenario, pointing at the first of `names` that was given.
    pub fn fail(&mut self, names: &[&str], cause: impl Into<String>, fix: impl Into<String>) {
        let error = ScenarioError::at(&self.node_of(names).origin, cause).help(fix);
        self.error.get_or_insert(error);
    }

    /// Refuses a `most` below its `least`.
    pub fn require_order(&mut self, least: &'static str, most: &'static str) {
        if self.time(least).zip(self.time(most)).is_some_and(|(least, most)| most < least) {
            let shown = |name| self.reading(name).show();
            let cause = format!("`{most}` ({}) is below `{least}` ({})", shown(most), shown(least));
            self.fail(&[most, least], cause, format!("raise `{most}`, or lower `{least}`"));
        }
    }
}
