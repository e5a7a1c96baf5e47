//! What became of each message, and the rule that gave messages up.
//!
//! A log seldom says that a message was given up: its rows just stop, as do those of a message that
//! was still waiting when the log ended. It was given up if it stayed silent for longer than a
//! retry could have taken.

use std::collections::BTreeMap;

use super::figure::{Figure, quantile, sorted};
use super::waits::{Wait, Waits};
use crate::scenario::data::log::{Attempt, Log};
use crate::units::{Nanos, nanos, seconds};

/// What became of a message within the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Completed,
    GivenUp,
    Unfinished,
}

/// When messages were given up.
#[derive(Clone, Debug, Default)]
pub struct Endings {
    /// The cap on attempts, if the log shows one.
    pub max_attempts: Option<u32>,
    /// How many messages were given up at it.
    pub at_cap: u64,
    /// The most attempts that any message had.
    pub most_attempts: u32,
    /// The age in seconds from which a failure was final, where that explains more than a cap does.
    pub max_age: Option<f64>,
    /// Whether the log went on after the arrivals stopped, until all was done.
    pub(super) has_drained: bool,
    /// Messages that first show before this may have had attempts before the log.
    pub(super) trusted_from: Nanos,
    /// How far into the log a message from before it can first show.
    reach: Nanos,
    waits: Vec<Wait>,
    span: Nanos,
    long_run: f64,
}

/// How many attempts a message had. A log that numbers them may lack some, or count afresh.
pub fn attempts(message: &[Attempt]) -> u32 {
    let highest = message.iter().map(|attempt| u32::from(attempt.number)).max().unwrap_or(0);
    match is_replayed(message) {
        true => highest,
        false => highest.max(message.len() as u32),
    }
}

/// Whether a message's attempts were numbered again from the start.
pub fn is_replayed(message: &[Attempt]) -> bool {
    message.windows(2).any(|pair| pair[1].number == 1 && pair[0].number > 1)
}

fn has_completed(message: &[Attempt]) -> bool {
    message.iter().any(|attempt| !attempt.has_failed())
}

/// Whether far more of the unnumbered messages that show before `time` only fail than of the rest.
fn fail_more_before(log: &Log, time: Nanos) -> bool {
    let share = |is_early: bool| {
        let part =
            log.messages().filter(|it| it[0].number == 0 && (it[0].start() < time) == is_early);
        let failing = part.clone().filter(|message| !has_completed(message)).count();
        Figure::share(failing as f64, part.count().max(1) as f64)
    };
    share(true).low > share(false).high
}

impl Endings {
    /// `long_run` is the seconds that few runs exceed, and `have_stopped` is said of the arrivals.
    pub(super) fn of(log: &Log, waits: &Waits, long_run: f64, have_stopped: bool) -> Self {
        let most_attempts = log.messages().map(attempts).max().unwrap_or(1);
        let (waits, span) = (waits.after.clone(), log.span);
        let reach = nanos(waits.iter().map(|wait| wait.long).fold(0.0, f64::max) + long_run);
        let mut endings = Self { most_attempts, reach, waits, span, long_run, ..Self::default() };
        let failing = || log.messages().filter(|message| !has_completed(message));
        // A log that was cut short leaves messages at every stage.
        endings.has_drained = have_stopped
            && failing().count() >= 2
            && failing().all(|message| attempts(message) == most_attempts);

        let mut stops: BTreeMap<u32, u64> = BTreeMap::new();
        // One that came early and has no numbers may only be the tail of a message.
        let is_whole = |message: &&[Attempt]| {
            message[0].number > 0
                || message[0].start() > reach
                || attempts(message) == most_attempts
        };
        let stopped = || {
            let whole = failing().filter(is_whole);
            whole.filter(|message| endings.has_stopped(message, |wait| 1.2 * wait.long))
        };
        stopped().for_each(|message| *stops.entry(attempts(message)).or_default() += 1);
        let mut reached: BTreeMap<u32, u64> = BTreeMap::new();
        let retried = || log.messages().filter(|message| attempts(message) > 1);
        retried().for_each(|message| *reached.entry(attempts(message)).or_default() += 1);
        let total: u64 = stops.values().sum();
        let is_cap = |&(&cap, &count): &(&u32, &u64)| {
            let beyond: u64 = reached.range(cap + 1..).map(|(_, count)| count).sum();
            count * 20 >= total && count >= 4 * beyond
        };
        let cap = stops.iter().rev().find(is_cap).map(|(&cap, _)| cap);
        let at_cap = cap.map_or(0, |cap| stops[&cap]);

        let age = |message: &[Attempt], back: usize| {
            let arrival = message[0].arrival().filter(|_| message[0].number <= 1)?;
            Some(seconds(message[message.len().checked_sub(back)?].end().saturating_sub(arrival)))
        };
        let last_ages =
            sorted(stopped().filter(|m| m.len() > 1).filter_map(|m| age(m, 1)).collect());
        if last_ages.len() >= 10 && at_cap * 10 < last_ages.len() as u64 * 9 {
            let (limit, before) = (quantile(&last_ages, 0.02), retried().filter_map(|m| age(m, 2)));
            let oldest_retried = quantile(&sorted(before.collect()), 0.998);
            endings.max_age =
                (oldest_retried <= 1.02 * limit).then_some((oldest_retried + limit) / 2.0);
        }
        endings.max_attempts = cap.filter(|_| endings.max_age.is_none());
        let is_at_cap = |message: &&[Attempt]| Some(attempts(message)) == endings.max_attempts;
        endings.at_cap = failing().filter(is_at_cap).count() as u64;
        let early = endings.reach.min(span / 3) + 1;
        let stops_short =
            |message: &[Attempt]| message[0].number == 0 && endings.is_carried_over(message);
        if log.messages().any(stops_short) || cap.is_none() && fail_more_before(log, early) {
            endings.trusted_from = early;
        }
        endings
    }

    /// Whether a message had attempts before the log. Without numbers, that shows only in one that
    /// comes early and stops short of the cap.
    pub(super) fn is_carried_over(&self, message: &[Attempt]) -> bool {
        message[0].number > 1
            || message[0].number == 0
                && message[0].start() <= self.reach
                && self.max_attempts.is_some_and(|cap| attempts(message) < cap)
                && self.fate(message) == Fate::GivenUp
    }

    /// Whether a message was silent for longer than its next wait, as `bound` puts that.
    fn has_stopped(&self, message: &[Attempt], bound: impl Fn(&Wait) -> f64) -> bool {
        let (last, attempts) = (&message[message.len() - 1], attempts(message) as usize);
        let wait = match (self.waits.get(attempts - 1), &self.waits[..]) {
            (Some(wait), _) => bound(wait),
            // A wait that was never seen may have grown as the last one did.
            (None, [.., before, last]) => {
                bound(last) * (last.mean.value / before.mean.value.max(1e-3)).clamp(1.0, 10.0)
            }
            (None, [only]) => 3.0 * bound(only),
            (None, []) => seconds(self.span) / 2.0,
        };
        let silence = seconds(self.span.saturating_sub(last.end()));
        self.has_drained || last.is_said_to_be_last() || silence > wait + self.long_run
    }

    pub(super) fn fate(&self, message: &[Attempt]) -> Fate {
        if has_completed(message) {
            Fate::Completed
        } else if self.max_attempts.is_some_and(|cap| attempts(message) >= cap)
            || self.has_stopped(message, |wait| 1.5 * wait.longest)
        {
            Fate::GivenUp
        } else {
            Fate::Unfinished
        }
    }

    /// Whether the log has a message from its first attempt on. Those that it has not are more
    /// often poison, since poison stays longest.
    pub(super) fn is_trusted(&self, message: &[Attempt]) -> bool {
        message[0].start() >= self.trusted_from && !self.is_carried_over(message)
    }

    /// Whether a message was given up at its first failure, though others were retried.
    pub(super) fn is_recognized(&self, message: &[Attempt]) -> bool {
        message.len() == 1 && self.most_attempts > 1 && self.fate(message) == Fate::GivenUp
    }
}
