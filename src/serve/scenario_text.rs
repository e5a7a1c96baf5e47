//! A scenario as the page holds it, and the limits on its size.

use retrysim::{Draft, Scenario};
use serde::{Deserialize, Serialize};

use super::refusal::{Refusal, SCENARIO_BYTES};

const NAME_CHARACTERS: usize = 100;
const WORKERS: u64 = 10_000;
const REPLICATIONS: u64 = 200;
/// Each replication sets up every worker, which the count of events does not see.
const WORKERS_IN_ALL: u64 = 200_000;
/// Messages held at once by one request: about 64 MiB.
pub const MESSAGES_IN_MEMORY: u64 = 1_000_000;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ScenarioText {
    /// Stands for the file's name. It is only ever shown.
    pub name: String,
    pub text: String,
}

impl ScenarioText {
    pub fn refuse_oversized(&self) -> Result<(), Refusal> {
        if self.text.len() > SCENARIO_BYTES { Err(Refusal::too_large()) } else { Ok(()) }
    }

    /// A draft made from text can read no file.
    pub(super) fn draft(&self) -> Result<Draft, Refusal> {
        self.refuse_oversized()?;
        let name: String = self.name.chars().take(NAME_CHARACTERS).collect();
        Ok(Draft::parse(&format!("{name}.toml"), &self.text)?)
    }

    /// The scenario, if it is sound and small enough to start on.
    pub fn check(&self) -> Result<Scenario, Refusal> {
        let scenario = self.draft()?.check()?;
        let settings = scenario.settings();
        let (workers, replications) =
            (settings.most_workers.into(), scenario.replications().into());
        let sizes: [(u64, _, _); 4] = [
            (workers, WORKERS, "workers"),
            (replications, REPLICATIONS, "replications"),
            (workers * replications, WORKERS_IN_ALL, "workers times replications"),
            // A backlog arrives in one step, before the running count of memory is read.
            (settings.backlog.into(), MESSAGES_IN_MEMORY, "messages held in memory"),
        ];
        match sizes.into_iter().find(|(size, limit, _)| size > limit) {
            Some((_, limit, what)) => Err(Refusal::over_limit(limit, what)),
            None => Ok(scenario),
        }
    }
}
