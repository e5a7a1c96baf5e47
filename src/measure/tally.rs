//! Counts and times that belong to messages, and so can be split by job type.

use std::collections::BTreeMap;

use super::latency::Latency;
use super::poison::PoisonCost;
use crate::engine::{Cause, Use};

/// What happened to the messages of one job type, or of all. Times are in nanoseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub(crate) arrived: u64,
    pub(crate) poison_arrived: u64,
    /// Those of them that a deploy made poison.
    pub(crate) poisoned: u64,
    pub(crate) completed: u64,
    /// Poison that completed after a fix, and the sum of its latencies.
    pub(crate) cured: u64,
    pub(crate) cured_latency: u128,
    pub(crate) unfinished: u64,
    pub(crate) unfinished_poison: u64,
    pub(crate) never_ran: u64,
    pub(crate) attempts: u64,
    pub(crate) failed_attempts: BTreeMap<Cause, u64>,
    pub(crate) runs: u64,
    pub(crate) poison_runs: u64,
    /// By [`Use`]. Idle time belongs to no message.
    pub(crate) time: [u128; Use::COUNT],
    pub(crate) poison_time: u128,
    pub(crate) blocked_messages: u64,
    pub(crate) dead_lettered: u64,
    /// Of the poison that was given up or deleted.
    pub(crate) poison_cost: PoisonCost,
    pub(crate) dlq_depth: u64,
    /// By [`Loss`](crate::engine::Loss).
    pub(crate) lost: [u64; 3],
    pub(crate) good_dead_letters: BTreeMap<Cause, u64>,
    pub(crate) good_losses: BTreeMap<Cause, u64>,
    pub(crate) replayed: u64,
    pub(crate) dead_lettered_again: u64,
    pub(crate) duplicate_runs: u64,
    pub(crate) duplicate_effects: u64,
    pub(crate) crashes: u64,
    pub(crate) latency: Option<Latency>,
    pub(crate) baseline_latency: Option<Latency>,
}

impl Tally {
    /// Adds everything but the latencies, which are merged from their histograms.
    pub(super) fn add(&mut self, other: &Self) {
        macro_rules! add {
            ($($field:ident),*) => { $(self.$field += other.$field;)* };
        }
        add!(arrived, poison_arrived, completed, unfinished, unfinished_poison, never_ran);
        add!(attempts, runs, poison_runs, poison_time, blocked_messages, dead_lettered, dlq_depth);
        add!(poisoned, cured, cured_latency, poison_cost, replayed, dead_lettered_again);
        add!(duplicate_runs, duplicate_effects, crashes);
        self.time.iter_mut().zip(other.time).for_each(|(total, time)| *total += time);
        self.lost.iter_mut().zip(other.lost).for_each(|(total, lost)| *total += lost);
        for (totals, counts) in [
            (&mut self.failed_attempts, &other.failed_attempts),
            (&mut self.good_dead_letters, &other.good_dead_letters),
            (&mut self.good_losses, &other.good_losses),
        ] {
            counts.iter().for_each(|(cause, count)| *totals.entry(*cause).or_default() += count);
        }
    }

    pub(crate) fn wasted_time(&self) -> u128 {
        self.time.iter().sum::<u128>() - self.time[Use::Useful as usize]
    }
}
