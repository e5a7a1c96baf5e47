//! The chance that a good message is dead-lettered or lost, and how well that is known.

use crate::engine;
use crate::sort;
use crate::study::estimate::Estimate;
use crate::units::to_digits;

/// Why good messages are given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// Failures of this kind use up the retries, alone or with transient errors.
    Failure(engine::Cause),
    /// A random outage uses up some retries, and another one the rest.
    SecondOutage,
    /// The handler takes an error for permanent.
    Misjudged,
}

/// How near the unqueued figure is to the true one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Precision {
    /// It is a closed form.
    Exact,
    /// It is integrated over jitter and run lengths, with this standard error as a share of it.
    Drawn(f64),
    /// The closed form is simplified: for very many runs, or for outages that follow each other closely.
    Approximate,
}

/// Why simulations say little of what the unqueued figure leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// They met few random outages.
    FewOutages,
    /// They end before a failing message's retries do.
    TooShort,
    /// It cannot be weighed, so only the messages that were given up count.
    OnlyCounted,
    /// There is no poison that fails as a good message would.
    NoProbes,
    /// There is little of it.
    FewProbes,
}

/// The good messages that the share is a share of.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum GoodTraffic {
    /// So many a day.
    PerDay(f64),
    /// So many in the scenario, which may last a set number of seconds.
    InAll(f64, Option<f64>),
}

/// The share as simulations weighed it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Queued {
    /// The estimate.
    pub share: f64,
    /// The low end of its 95% interval.
    pub least: f64,
    /// The high end.
    pub most: f64,
    /// The good messages of all replications.
    pub good_messages: f64,
    /// The poison messages that stood for unlucky good ones.
    pub probes: u64,
    /// The random outages that so much time has, on average.
    pub outages: f64,
}

/// The long-run chance that a good message is dead-lettered or lost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Risk {
    /// The worse of `unqueued` and `queued`.
    pub share: f64,
    /// The most that the evidence allows, by which goals are judged. 1 if there is none.
    pub most: f64,
    /// The parts of `share`, largest first.
    pub causes: Vec<(Cause, f64)>,
    /// `None` if the scenario has no traffic.
    pub traffic: Option<GoodTraffic>,
    /// The share if no message ever waited behind another.
    pub unqueued: f64,
    /// Of `unqueued`.
    pub precision: Precision,
    /// `None` with no simulation.
    pub queued: Option<Queued>,
    /// The keys that can give up good messages in ways that only a simulation sees.
    pub left_out: Vec<&'static str>,
    /// The key that holds messages back in an outage, so that fewer than `unqueued` may be given up.
    pub held_back_by: Option<&'static str>,
    /// Why the simulations do not settle what is left out.
    pub doubt: Option<Doubt>,
}

impl Risk {
    /// Whether `share` is a closed form that leaves no cause out.
    pub fn is_exact(&self) -> bool {
        self.precision == Precision::Exact
            && self.left_out.is_empty()
            && self.share == self.unqueued
    }

    /// `share`, with an interval that reaches `most`. It has none where it is worked out in full.
    pub fn estimate(&self) -> Estimate {
        let simulated = self.queued.filter(|_| self.share > self.unqueued);
        let least = simulated.map_or(self.share, |queued| queued.least.max(self.unqueued));
        match least < self.most {
            true => Estimate::reaching(self.share, self.share - least, self.most - self.share),
            false => Estimate::exact(self.share),
        }
    }

    /// The good messages given up in a day, where the scenario describes every day alike.
    pub fn good_per_day(&self) -> Option<f64> {
        match self.traffic? {
            GoodTraffic::PerDay(good) => Some(good * self.share),
            GoodTraffic::InAll(..) => None,
        }
    }

    /// The sum of each cause's parts, largest first, without those that are 0.
    pub(super) fn ranked(parts: impl Iterator<Item = (Cause, f64)>) -> Vec<(Cause, f64)> {
        let mut sums = std::collections::BTreeMap::new();
        parts.for_each(|(cause, part)| *sums.entry(cause).or_default() += part);
        let mut ranked: Vec<(Cause, f64)> = sums.into_iter().filter(|it| it.1 > 0.0).collect();
        sort::falling(&mut ranked, |&(_, part)| part);
        ranked
    }
}

/// Rounds to 9 digits, since `exp` and its kin differ between platforms in their last bits.
pub(super) fn rounded(figure: f64) -> f64 {
    to_digits(figure, 9)
}
