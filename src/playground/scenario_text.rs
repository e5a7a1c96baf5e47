//! A scenario as the page holds it, and the limits on its size.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::refusal::{Refusal, SCENARIO_BYTES};
use crate::scenario::{Draft, Outline, Scenario};

const NAME_CHARACTERS: usize = 100;
const WORKERS: u64 = 10_000;
const REPLICATIONS: u64 = 200;
/// Each replication sets up every worker, which the count of events does not see.
const WORKERS_IN_ALL: u64 = 200_000;
/// Messages held at once by one request: about 64 MiB.
pub const MESSAGES_IN_MEMORY: u64 = 1_000_000;

/// A scenario as the page holds it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ScenarioText {
    /// Stands for the file's name. It is only ever shown.
    pub name: String,
    /// Its TOML.
    pub text: String,
    /// What the user has opened. The transport brings them, if it can.
    #[serde(skip)]
    pub(super) files: Vec<DataFile>,
}

/// A file's name, with no folder, and its content.
pub type DataFile = (String, Arc<[u8]>);

impl ScenarioText {
    /// A scenario with no files.
    pub fn new(name: impl Into<String>, text: String) -> Self {
        Self { name: name.into(), text, files: Vec::new() }
    }

    pub(super) fn with(&self, text: String) -> Self {
        Self { text, ..self.clone() }
    }

    /// An error if the text is over [`SCENARIO_BYTES`].
    pub fn refuse_oversized(&self) -> Result<(), Refusal> {
        if self.text.len() > SCENARIO_BYTES { Err(Refusal::too_large()) } else { Ok(()) }
    }

    /// It reads no file from a disk. A browser gives a file no folder, so an opened one stands for
    /// any path in the text that ends in its name.
    pub(super) fn draft(&self) -> Result<Draft, Refusal> {
        self.refuse_oversized()?;
        let name: String = self.name.chars().take(NAME_CHARACTERS).collect();
        let draft = Draft::parse(&format!("{name}.toml"), &self.text)?;
        let values = self.text.parse().map(toml::Value::Table);
        let files = values.iter().flat_map(strings).filter_map(|path| {
            let last = path.rsplit(['/', '\\']).next();
            let (_, bytes) = self.files.iter().find(|(name, _)| Some(name.as_str()) == last)?;
            Some((path.into(), bytes.clone()))
        });
        Ok(draft.with_files(files))
    }

    /// The scenario, if it is sound and small enough to start on.
    pub fn check(&self) -> Result<Scenario, Refusal> {
        let scenario = self.draft()?.check()?;
        refuse_too_big(&scenario).map(|()| scenario)
    }

    /// The same for a scenario that may have no more than a policy.
    pub(super) fn outline(&self) -> Result<Outline, Refusal> {
        let outline = self.draft()?.outline()?;
        refuse_too_big(&outline.scenario).map(|()| outline)
    }
}

fn strings(value: &toml::Value) -> Vec<&str> {
    match value {
        toml::Value::Table(table) => table.values().flat_map(strings).collect(),
        toml::Value::Array(list) => list.iter().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

fn refuse_too_big(scenario: &Scenario) -> Result<(), Refusal> {
    let settings = scenario.settings();
    let (workers, replications) = (settings.most_workers.into(), scenario.replications().into());
    let sizes: [(u64, _, _); 4] = [
        (workers, WORKERS, "workers"),
        (replications, REPLICATIONS, "replications"),
        (workers * replications, WORKERS_IN_ALL, "workers times replications"),
        // A backlog arrives in one step, before the running count of memory is read.
        (settings.backlog.into(), MESSAGES_IN_MEMORY, "messages held in memory"),
    ];
    match sizes.into_iter().find(|(size, limit, _)| size > limit) {
        Some((_, limit, what)) => Err(Refusal::over_limit(limit, what)),
        None => Ok(()),
    }
}
