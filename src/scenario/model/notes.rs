//! How a scenario was written and understood. Nothing here changes a simulation.

use std::any::Any;
use std::sync::Arc;

use crate::units::Nanos;

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// The scenario as TOML, with overrides applied and defaults filled in.
    pub resolved: String,
    /// Keys that were given and have no effect, each with the reason.
    pub unused: Vec<(String, &'static str)>,
    /// What was read from each traffic file.
    pub files: Vec<String>,
    /// The codes of the hazards that fail no check, each with the reason.
    pub accepted: Vec<(String, String)>,
    /// The preset, if the scenario has one.
    pub broker: Option<Broker>,
    /// The `Draft` that it was read from, whose type this layer does not know.
    pub draft: Option<Arc<dyn Any + Send + Sync>>,
}

/// A preset, as one scenario set it.
#[derive(Clone, Debug)]
pub(crate) struct Broker {
    /// The preset's name.
    pub name: &'static str,
    /// Empty if the preset has no versions.
    pub version: &'static str,
    /// The settings that were given, each with its value as it was understood.
    pub given: Vec<(&'static str, String)>,
    /// The keys that follow from each of those settings.
    pub influences: Vec<(&'static str, Vec<&'static str>)>,
    /// The keys that it added to the scenario.
    pub keys: Vec<Expanded>,
    pub terms: Terms,
    pub ways: Vec<Way>,
    pub unused: Vec<(String, &'static str)>,
}

impl Broker {
    /// Whether the user gave this setting.
    pub fn gave(&self, name: &str) -> bool {
        self.given.iter().any(|(given, _)| *given == name)
    }
}

/// An ordinary key that a preset sets.
#[derive(Clone, Debug)]
pub(crate) struct Expanded {
    pub key: &'static str,
    /// `None` where a setting turns the key off.
    pub value: Option<toml::Value>,
    /// The settings that the user gave for it. With none, it is a mere default.
    pub by: Vec<&'static str>,
    /// The first of the settings that it follows from, given or not.
    pub setting: Option<&'static str>,
}

/// How a system's user changes a key that is not just one setting's value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Way {
    pub key: &'static str,
    /// The value that the key is to have; empty for any.
    pub word: &'static str,
    /// The settings to give, with their values as TOML. With none, the handler can do it itself.
    pub settings: &'static [(&'static str, &'static str)],
}

/// What a system requires that no ordinary key can say. `check` and `tune` hold a policy to it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Terms {
    /// `queue.timeout` is for all the runs of a batch together.
    pub timeout_covers_batch: bool,
    /// The setting, and its value, that limits how long a worker may stay away from the broker.
    pub poll_interval: Option<(&'static str, Nanos)>,
    /// The setting that turns the DLQ on, where it is taken to be on but was not given.
    pub implied_dlq: Option<&'static str>,
    /// The most that `dlq.retention` can be.
    pub longest_dlq_retention: Option<Nanos>,
    /// The edition that returns a crashed worker's messages, where this one loses them.
    pub crash_safe_edition: Option<&'static str>,
}
