//! The life of one message whose every run fails, alone in the queue, by the engine's rules.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::manner::Manner;
use super::waits::Waits;
use crate::scenario::{
    Caps, Expires, Failure, History, Holder, NextStep, Reason, Retry, Scenario, abandoned_lease,
};
use crate::units::{LONGEST, NEVER, Nanos};

/// This many attempts are followed one by one. Later ones are taken in leaps.
pub(crate) const FOLLOWED: u64 = 4_096;
/// A leap adds at most one part in this many to the attempts, so that its waits barely differ.
const LEAP_PARTS: u64 = 256;
/// More attempts than 100 years have nanoseconds: they take no time at all.
const COUNTLESS: u64 = LONGEST + 2;

/// What can end the retries. [`NEVER`] stands for no limit.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub cap: u64,
    pub max_age: Nanos,
    pub retention: Nanos,
    /// `queue.expiry`, where it applies to a message that has been tried.
    pub expiry: Nanos,
}

impl Limits {
    pub const NONE: Self = Self { cap: NEVER, max_age: NEVER, retention: NEVER, expiry: NEVER };

    /// The limits on age, with no cap.
    pub fn of_age(scenario: &Scenario) -> Self {
        let Scenario { queue, traffic, retry, .. } = scenario;
        // A schedule counts from the first delivery, and an age from the arrival.
        let left = |age: Option<Nanos>| age.map_or(NEVER, |age| age.saturating_sub(traffic.delay));
        Self {
            cap: NEVER,
            max_age: left(retry.max_age),
            retention: left(queue.retention),
            expiry: left(queue.expiry.filter(|it| it.ends != Expires::Untried).map(|it| it.after)),
        }
    }

    /// `cap` is on tries of any kind, so it stands for the caps on both attempts and crashes.
    fn caps(self) -> Caps {
        let [cap, age] = [self.cap, self.max_age].map(|limit| (limit != NEVER).then_some(limit));
        Caps { attempts: cap, crashes: cap, age }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Cap,
    Age,
    Recognized,
    /// Deleted by `queue.retention` before it is given up.
    Retention,
    /// The same, by a `queue.expiry` that makes no dead letters.
    Expiry,
    /// It goes down with the worker that it crashes.
    LostInCrash,
    /// There is a cap, but it lies over 100 years away.
    OutOfReach,
    Never,
}

impl Ending {
    pub fn is_deletion(self) -> bool {
        matches!(self, Self::Retention | Self::Expiry)
    }

    pub(super) fn is_by_age(self) -> bool {
        self == Self::Age || self.is_deletion()
    }

    /// Of a deletion, the key that causes it and the age that it gives.
    pub(super) fn deleter(self, scenario: &Scenario) -> Option<(&'static str, Nanos)> {
        match self {
            Self::Retention => Some(("queue.retention", scenario.queue.retention?)),
            Self::Expiry => Some(("queue.expiry.after", scenario.queue.expiry?.after)),
            _ => None,
        }
    }
}

/// One attempt. Times count from the first delivery.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    pub number: u64,
    pub start: Nanos,
    /// When its last run ends.
    pub end: Nanos,
    /// When the broker or the worker takes it to have failed.
    pub failed_at: Nanos,
    /// When the message may be tried again, or is given up.
    pub until: Nanos,
    pub asleep: Nanos,
    /// When its lease ends, unless that is renewed.
    pub lease_end: Nanos,
    /// Its lease ends while the worker still runs it or sleeps on it.
    pub loses_lease: bool,
    /// The same worker makes the next attempt, under the same lease.
    pub is_rerun_next: bool,
    ending: Option<Ending>,
}

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    pub manner: Manner,
    /// The first [`FOLLOWED`] attempts, and then the last. Never empty.
    pub listed: Vec<Attempt>,
    pub ending: Ending,
    /// Whether any count of attempts or crashes applies to it.
    pub is_capped: bool,
    /// When it is given up or deleted; `None` if not within 100 years.
    pub end: Option<Nanos>,
    /// `None` if nothing bounds them.
    pub attempts: Option<u64>,
    /// Nanoseconds that workers sleep on it.
    pub asleep: f64,
    /// The start of the last run that ends before `Limits::retention`.
    pub last_chance: Option<Nanos>,
    /// The longest time from the start of an attempt to the start of the next, or to the end.
    pub longest_gap: Nanos,
}

impl Schedule {
    pub fn last(&self) -> &Attempt {
        self.listed.last().expect("there is a first attempt")
    }

    pub fn runs(&self) -> Option<f64> {
        self.attempts.map(|attempts| attempts as f64 * f64::from(self.manner.tries))
    }
}

/// The wait after each of the first attempts, and the length of its runs, where they were drawn.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawn<'d> {
    pub waits: &'d [Nanos],
    pub runs: &'d [Nanos],
}

/// What stays the same through a message's life.
#[derive(Clone, Copy)]
pub(super) struct Rules<'s> {
    pub scenario: &'s Scenario,
    /// In place of the scenario's.
    pub retry: &'s Retry,
    pub waits: &'s Waits,
    pub drawn: Drawn<'s>,
    /// How many workers may take the message.
    pub takers: u64,
    pub manner: Manner,
    pub limits: Limits,
}

/// Where a message has got to: the start of an attempt.
struct Position {
    number: u64,
    now: Nanos,
    /// The end of the lease, if a worker kept the message from its last attempt.
    kept_until: Option<Nanos>,
    /// When each worker that is still tied up by an earlier attempt is free.
    tied_up: BinaryHeap<Reverse<Nanos>>,
    asleep: f64,
}

/// A stretch of attempts that repeats.
struct Cycle {
    attempts: u64,
    length: Nanos,
    asleep: f64,
}

fn nth(drawn: &[Nanos], number: u64) -> Option<Nanos> {
    drawn.get(usize::try_from(number - 1).ok()?).copied()
}

impl Rules<'_> {
    /// Whether its crashes are seen: a lease that ends first makes them ordinary failures.
    pub fn ends_in_crashes(&self) -> bool {
        let queue = &self.scenario.queue;
        let lease = queue.lease_limit(1);
        self.manner.crashes && lease.is_none_or(|lease| self.attempt_length() <= lease)
    }

    /// The age at which the message is ended, even if a worker holds it.
    fn ended_under_worker(&self) -> Nanos {
        let spares = self.scenario.queue.expiry.is_none_or(|expiry| expiry.ends != Expires::Any);
        self.limits.retention.min(if spares { NEVER } else { self.limits.expiry })
    }

    fn caps(&self) -> Caps {
        let (retry, caps) = (self.retry, self.limits.caps());
        // `retry.min_age` holds back the cap on attempts alone, so the two must be told apart.
        let own = |cap: Option<u32>| caps.attempts.and(cap.map(u64::from));
        match retry.min_age {
            0 => caps,
            _ if !self.ends_in_crashes() => Caps { crashes: None, ..caps },
            _ => Caps { attempts: own(retry.max_attempts), crashes: own(retry.crash.max), ..caps },
        }
    }

    /// Whether every attempt loses its lease, and so none counts.
    pub fn escapes_cap(&self) -> bool {
        let Scenario { queue, retry, .. } = self.scenario;
        let limit = queue.lease_limit(1).filter(|_| !retry.lease_uses_attempt);
        limit.is_some_and(|limit| self.manner.hangs_on_lease || self.attempt_length() > limit)
    }

    /// The number that picks the backoff after an attempt.
    fn counted(&self, number: u64) -> u64 {
        let crash_is_free = self.ends_in_crashes() && self.first_step().history.attempts == 0;
        if crash_is_free || self.escapes_cap() { 1 } else { number }
    }

    fn first_step(&self) -> NextStep {
        self.retry.after_first(self.manner.failure(), 0)
    }

    pub fn schedule(&self) -> Schedule {
        let mut position = Position {
            number: 1,
            now: 0,
            kept_until: None,
            tied_up: BinaryHeap::new(),
            asleep: 0.0,
        };
        let (mut listed, mut last_chance, mut longest_gap) = (Vec::new(), None, 0);
        let (ending, end) = loop {
            self.leap(&mut position);
            let lease_end = (position.kept_until)
                .unwrap_or_else(|| position.now.saturating_add(self.fixed_lease(position.number)));
            let run = nth(self.drawn.runs, position.number).unwrap_or(self.manner.run);
            let own = Self { manner: Manner { run, ..self.manner }, ..*self };
            let attempt = own.attempt(position.number, position.now, lease_end);
            listed.truncate(FOLLOWED as usize);
            listed.push(attempt);
            last_chance = own.last_run_in_time(&attempt).max(last_chance);
            self.pass(&mut position, &attempt, lease_end);
            longest_gap = longest_gap.max(position.now - attempt.start);
            if let Some(end) = self.end_after(&attempt, position.now) {
                break end;
            }
        };
        let made = position.number - 1;
        let attempts = match ending {
            Ending::OutOfReach => Some(self.limits.cap),
            _ => (ending != Ending::Never && made < COUNTLESS).then_some(made),
        };
        let (manner, asleep, is_capped) = (self.manner, position.asleep, self.limits.cap != NEVER);
        Schedule {
            manner,
            listed,
            ending,
            is_capped,
            end,
            attempts,
            asleep,
            last_chance,
            longest_gap,
        }
    }

    /// How and when the message's life ends, if `attempt` is its last. The next would be at `next`.
    fn end_after(&self, attempt: &Attempt, next: Nanos) -> Option<(Ending, Option<Nanos>)> {
        let Limits { cap, max_age, retention, .. } = self.limits;
        let is_countless = attempt.number >= COUNTLESS;
        let (ending, at) = match (self.expiry_after(attempt, next), attempt.ending) {
            (Some(expired), _) => expired,
            (_, Some(ending)) => (ending, attempt.until),
            _ if is_countless => (Ending::Age, max_age.min(self.limits.expiry)),
            _ if next >= retention || next > LONGEST => (Ending::Never, NEVER),
            _ => return None,
        };
        Some(match at {
            _ if at > retention => (Ending::Retention, Some(retention)),
            ..=LONGEST => (ending, Some(at)),
            _ if cap == NEVER => (Ending::Never, None),
            _ => (Ending::OutOfReach, None),
        })
    }

    /// How and when `queue.expiry` ends the message, if it does so before the attempt at `next`.
    fn expiry_after(&self, attempt: &Attempt, next: Nanos) -> Option<(Ending, Nanos)> {
        let (rule, age) = (self.scenario.queue.expiry?, self.limits.expiry);
        let at = match rule.ends {
            Expires::Any => age,
            _ if attempt.asleep > 0 && !attempt.loses_lease => age.max(attempt.until),
            _ => age.max(attempt.failed_at),
        };
        let expires = if attempt.ending.is_some() { attempt.until > at } else { next >= age };
        let ending = if rule.dead_letter { Ending::Age } else { Ending::Expiry };
        (expires && age != NEVER).then_some((ending, at))
    }

    fn attempt_length(&self) -> Nanos {
        self.manner.length(self.scenario)
    }

    /// The number that picks an attempt's lease, and the wait after that. An error that uses no
    /// attempt leaves it at 1.
    fn broker_number(&self, number: u64) -> u32 {
        match self.scenario.failures.errors.kind(self.manner.error) {
            Some(kind) if !kind.counts => 1,
            _ => u32::try_from(self.counted(number)).unwrap_or(u32::MAX),
        }
    }

    fn lease(&self, number: u64) -> Nanos {
        self.scenario.queue.lease(self.broker_number(number)).unwrap_or(NEVER)
    }

    /// The lease, with all its renewals. [`NEVER`] if it cannot end under a worker.
    fn fixed_lease(&self, number: u64) -> Nanos {
        let limit = self.scenario.queue.lease_limit(self.broker_number(number));
        limit.map_or(NEVER, |limit| limit + self.waits.lag(self.scenario.queue.lease_sweep))
    }

    fn attempt(&self, number: u64, start: Nanos, lease_end: Nanos) -> Attempt {
        let (retry, length) = (self.retry, self.attempt_length());
        let hangs = self.manner.hangs_on_lease;
        let end = if hangs { lease_end } else { start.saturating_add(length) };
        let backoff = |failure| {
            let number = match failure {
                Failure::LeaseEnd | Failure::LeaseLost => self.broker_number(number).into(),
                _ => self.counted(number),
            };
            nth(self.drawn.waits, number).unwrap_or_else(|| self.waits.after(retry, number))
        };
        let fail = |failure, history: History, age| {
            let history = History { age, ..history };
            retry.after_failure(failure, history, self.caps(), || backoff(failure))
        };
        let failed = |failed_at: Nanos, step: NextStep| Attempt {
            number,
            start,
            end,
            failed_at,
            until: failed_at.saturating_add(step.wait),
            asleep: 0,
            lease_end,
            loses_lease: false,
            is_rerun_next: false,
            ending: step.give_up.map(|reason| match reason {
                Reason::Age => Ending::Age,
                Reason::Permanent => Ending::Recognized,
                _ => Ending::Cap,
            }),
        };
        let lease_ends = |history, at| failed(at, fail(Failure::LeaseEnd, history, at));
        let crashes = if self.manner.crashes { number - 1 } else { 0 };
        let history = History { attempts: number, crashes, age: 0 };
        let step = fail(self.manner.failure(), history, end);
        let attempt = failed(end, step);
        match step.holder {
            _ if end > lease_end || hangs => {
                let lost = fail(Failure::LeaseLost, history, lease_end);
                Attempt { loses_lease: true, ..failed(lease_end, lost) }
            }
            // No wait follows if it was deleted under its worker.
            _ if end > self.ended_under_worker() => Attempt { until: end, ..attempt },
            Holder::Nobody => Attempt { ending: Some(Ending::LostInCrash), ..attempt },
            Holder::Broker => attempt,
            Holder::Lease => {
                let lease = abandoned_lease(self.lease(number), length);
                let noticed = lease.saturating_add(self.waits.lag(self.scenario.queue.lease_sweep));
                lease_ends(step.history, start.saturating_add(noticed).min(lease_end))
            }
            Holder::Worker => {
                let (asleep, is_rerun_next) = (attempt.until - end, attempt.ending.is_none());
                // At one instant sleeps end before leases do, but reruns start after.
                match attempt.until.saturating_add(is_rerun_next.into()) > lease_end {
                    true => Attempt { asleep, loses_lease: true, ..lease_ends(history, lease_end) },
                    false => Attempt { asleep, is_rerun_next, ..attempt },
                }
            }
        }
    }

    fn worker_free_at(&self, attempt: &Attempt) -> Nanos {
        let restart = if self.manner.crashes { self.scenario.queue.restart } else { 0 };
        attempt.end.saturating_add(attempt.asleep).saturating_add(restart)
    }

    /// Moves on to the start of the next attempt, which may have to wait for a worker.
    fn pass(&self, position: &mut Position, attempt: &Attempt, lease_end: Nanos) {
        position.number += 1;
        position.now = attempt.until;
        position.asleep += attempt.asleep as f64;
        position.kept_until = attempt.is_rerun_next.then_some(lease_end);
        if attempt.is_rerun_next || attempt.ending.is_some() {
            return;
        }
        position.tied_up.push(Reverse(self.worker_free_at(attempt)));
        while let Some(&Reverse(free_at)) = position.tied_up.peek()
            && (free_at <= position.now || position.tied_up.len() as u64 >= self.takers)
        {
            position.now = position.now.max(free_at);
            position.tied_up.pop();
        }
    }

    /// The start of the attempt's last run that could succeed before the message is deleted.
    fn last_run_in_time(&self, attempt: &Attempt) -> Option<Nanos> {
        let Manner { run, good_run, tries, inner_sleep, .. } = self.manner;
        let latest = self.limits.retention.checked_sub(good_run.unwrap_or(run))?;
        if inner_sleep > 0 && attempt.end - run <= latest {
            return Some(attempt.end - run);
        }
        let first = attempt.start.saturating_add(self.scenario.queue.overhead);
        let spare = latest.checked_sub(first)?;
        Some(match spare.checked_div(run).unwrap_or(NEVER).min(u64::from(tries) - 1) {
            0 => attempt.start,
            later => first + later * run,
        })
    }

    /// The cycle that would begin with attempt `number`, were there no limits.
    fn cycle(&self, number: u64, is_kept: bool) -> Cycle {
        let lease = if is_kept { NEVER } else { self.fixed_lease(number) };
        let first = Self { limits: Limits::NONE, ..*self }.attempt(number, 0, lease);
        if !first.is_rerun_next || lease == NEVER || first.until == 0 {
            let length = first.until.max(self.worker_free_at(&first) / self.takers);
            return Cycle { attempts: 1, length, asleep: first.asleep as f64 };
        }
        // A worker reruns the message until its lease ends, in a run or in a sleep.
        let attempts = lease.div_ceil(first.until);
        let runs_end = (attempts - 1) * first.until + first.end;
        let after_lease = self.retry.after_first(Failure::LeaseEnd, first.asleep).wait;
        let last_sleep = if runs_end > lease { 0 } else { first.asleep };
        Cycle {
            attempts,
            length: lease.saturating_add(after_lease).max((runs_end + last_sleep) / self.takers),
            asleep: ((attempts - 1) * first.asleep + last_sleep) as f64,
        }
    }

    /// Skips whole cycles, each taken to be like the middle one, and stops short of every limit.
    fn leap(&self, position: &mut Position) {
        if position.number <= FOLLOWED {
            return;
        }
        let is_kept = position.kept_until.is_some();
        // Past its cap, only `retry.min_age` keeps it alive.
        let (cap, least_age) = match position.number > self.limits.cap {
            true => (NEVER, self.retry.min_age),
            false => (self.limits.cap, NEVER),
        };
        let stride = (position.number / LEAP_PARTS).min(cap - position.number);
        let deadline = (self.limits.max_age.min(self.limits.retention).min(LONGEST))
            .min(self.limits.expiry.min(least_age))
            .min(position.kept_until.unwrap_or(NEVER));
        let time_left = deadline.saturating_sub(self.attempt_length()).saturating_sub(position.now);
        let room_for = |cycle: Cycle| match cycle.length {
            // Attempts that take no time never reach the end of a lease that has yet to begin.
            0 if !is_kept && self.first_step().holder == Holder::Worker => 0,
            0 => stride,
            length => (stride / cycle.attempts).min(time_left / length),
        };
        let room = room_for(self.cycle(position.number, is_kept))
            .min(room_for(self.cycle(position.number + stride, is_kept)));
        if room < 3 {
            return;
        }
        // An odd count has a middle.
        let count = (room - 2) | 1;
        let per_cycle = self.cycle(position.number, is_kept).attempts;
        let middle = self.cycle(position.number + count / 2 * per_cycle, is_kept);
        let time = middle.length.saturating_mul(count);
        position.number = (position.number + count * middle.attempts).min(cap);
        position.now = position.now.saturating_add(time);
        position.asleep += middle.asleep * count as f64;
        if !is_kept {
            let later = |Reverse(at): Reverse<Nanos>| Reverse(at.saturating_add(time));
            position.tied_up = position.tied_up.drain().map(later).collect();
        }
    }
}
