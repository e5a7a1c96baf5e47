//! An unbiased count of the good messages given up, which needs none of them to be seen.
//!
//! A poison message runs when a good one would have, had its runs all failed. If they all fail with
//! chance w, such a life is seen w times for each good message and once for each such probe. So each
//! one that is seen, good or poison, counts as w x good / (w x good + probes) messages. That is the
//! balance heuristic of Veach and Guibas (1995). With no probes it is the plain count.

use std::collections::BTreeMap;

use crate::direct_map::DirectMap;
use crate::engine::{Cause, MessageId, MessageInfo, Odds};
use crate::scenario::Scenario;

/// The good messages that one replication gave up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GivenUp {
    pub by_cause: BTreeMap<Cause, f64>,
    /// The sum of the squares of what each message counted as.
    pub squares: f64,
    pub probes: u64,
    /// The metric. The study fills this in.
    pub share: Option<f64>,
}

/// A message with a failed run.
struct Failing {
    /// The chance that a good message would have failed the same runs.
    chance: f64,
    /// The first cause other than transient errors.
    cause: Cause,
    failed_runs: u32,
    runs: u32,
}

impl Default for Failing {
    fn default() -> Self {
        Self { chance: 1.0, cause: Cause::Transient, failed_runs: 0, runs: 1 }
    }
}

pub(super) struct Scales {
    /// Probes for each good message, by job type. Empty if there are none.
    probes: Vec<f64>,
    failing: DirectMap<MessageId, Failing>,
    pub given_up: GivenUp,
}

impl Scales {
    pub fn new(scenario: &Scenario) -> Self {
        let unrecognized = 1.0 - scenario.failures.recognized;
        let each = scenario
            .jobs
            .iter()
            .map(|job| unrecognized * job.poison_rate / (1.0 - job.poison_rate));
        let has_probes = scenario.poison_fails_as_good_would() && each.clone().any(|it| it > 0.0);
        let probes = each.filter(|_| has_probes).collect();
        Self { probes, failing: DirectMap::default(), given_up: GivenUp::default() }
    }

    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.failing.displaced()
    }

    pub fn on_failing_run(&mut self, message: MessageInfo, Odds { chance, cause }: Odds) {
        if !self.probes.is_empty() {
            let it = self.failing.get_or_add(message.id);
            (it.chance, it.failed_runs) = (it.chance * chance, it.failed_runs + 1);
            it.cause = if it.cause == Cause::Transient { cause } else { it.cause };
        }
    }

    /// Call it after [`on_failing_run`](Self::on_failing_run), for any run but the first.
    pub fn on_later_run(&mut self, id: MessageId, run: u32) {
        if let Some(failing) = self.failing.get(id) {
            failing.runs = run;
        }
    }

    pub fn on_completed(&mut self, id: MessageId) {
        self.failing.remove(id);
    }

    /// A message left the backlog without completing. One that `was_replayed` is counted already.
    pub fn on_given_up(&mut self, message: MessageInfo, cause: Cause, was_replayed: bool) {
        let failing = self.failing.remove(message.id).filter(|it| it.failed_runs == it.runs);
        if was_replayed {
            return;
        }
        self.given_up.probes += u64::from(message.poison && failing.is_some());
        let (count, cause) = match failing.filter(|it| it.chance > 0.0) {
            Some(it) => {
                let count = it.chance / (it.chance + self.probes[usize::from(message.job)]);
                (
                    count,
                    if matches!(cause, Cause::Poison | Cause::Transient) {
                        it.cause
                    } else {
                        cause
                    },
                )
            }
            // No probe lives such a life.
            None => (f64::from(!message.poison), cause),
        };
        if count > 0.0 {
            *self.given_up.by_cause.entry(cause).or_default() += count;
            self.given_up.squares += count * count;
        }
    }
}
