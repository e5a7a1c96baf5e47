//! A failing message's schedule under every draw of its jitter, and the ranges that follow.

use super::schedule::{Drawn, Ending, Limits, Manner, Rules, Schedule};
use super::waits::{Draw, Waits};
use crate::scenario::{AfterTimeout, Failure, Ordering, Overrun, PoisonEffect, Scenario};
use crate::units::{NEVER, Nanos, seconds};

/// A figure with every wait at its mean, and the bounds that jitter keeps it in. Infinity is never.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub least: f64,
    pub typical: f64,
    pub most: f64,
}

impl Span {
    fn of([shortest, typical, longest]: [f64; 3]) -> Self {
        Self {
            least: shortest.min(typical).min(longest),
            typical,
            most: shortest.max(typical).max(longest),
        }
    }

    /// The figure where `share` of the messages follow `other` instead.
    pub fn mixed(self, other: Self, share: f64) -> Self {
        match share {
            0.0 => self,
            1.0 => other,
            _ => Self {
                least: self.least.min(other.least),
                typical: self.typical * (1.0 - share) + other.typical * share,
                most: self.most.max(other.most),
            },
        }
    }
}

/// The schedules of a message with every wait at its shortest, at its mean and at its longest.
#[derive(Clone, Debug)]
pub(crate) struct Life {
    pub shortest: Schedule,
    pub typical: Schedule,
    pub longest: Schedule,
    pub runs: Span,
    /// Seconds from its first delivery until it is given up or deleted.
    pub end: Span,
}

impl Life {
    fn each(&self) -> [&Schedule; 3] {
        [&self.shortest, &self.typical, &self.longest]
    }

    /// Whether some draw of the jitter ends it so.
    pub fn may_end_by(&self, ending: Ending) -> bool {
        self.each().iter().any(|schedule| schedule.ending == ending)
    }
}

fn or_never(time: Option<Nanos>) -> f64 {
    time.map_or(f64::INFINITY, seconds)
}

/// The mean wait after each inner try but the last.
pub(super) fn inner_waits(scenario: &Scenario) -> impl Iterator<Item = Nanos> {
    let retry = &scenario.retry;
    let tries = if retry.inner_backoff.is_none() { 1 } else { retry.inner_attempts };
    (1..tries).map(|number| {
        let [least, most] = [0.0, 1.0].map(|draw| retry.inner_backoff.jittered(number, draw, None));
        least.midpoint(most)
    })
}

/// Works out schedules under one scenario's policy.
pub(crate) struct Planner<'s> {
    pub scenario: &'s Scenario,
    takers: u64,
    waits: [Waits<'s>; 3],
}

impl<'s> Planner<'s> {
    pub fn new(scenario: &'s Scenario, has_workers: bool) -> Self {
        let takers = match scenario.queue.ordering {
            Ordering::Partitioned => 1,
            _ if has_workers => scenario.queue.most_workers().into(),
            _ => NEVER,
        };
        let draws = [Draw::Shortest, Draw::Mean, Draw::Longest];
        Self { scenario, takers, waits: draws.map(|draw| Waits::new(&scenario.retry, draw)) }
    }

    /// For the same workers under another policy.
    pub(super) fn for_variant<'v>(&self, scenario: &'v Scenario) -> Planner<'v> {
        Planner { takers: self.takers, ..Planner::new(scenario, false) }
    }

    /// A good message while its runs fail, as in an outage.
    pub fn failing(&self, run: Nanos) -> Manner {
        let tries = self.scenario.retry.inner_attempts;
        let inner_sleep = inner_waits(self.scenario).fold(0, Nanos::saturating_add);
        self.within_deadline(Manner { run, tries, inner_sleep, ..Manner::default() })
    }

    /// Poison that the handler does not recognize.
    pub fn poison(&self, run: Nanos) -> Manner {
        let Scenario { queue, retry, failures, .. } = self.scenario;
        let run = self.poison_run(run);
        // A mean run that is as long as the timeout is one that the timeout always stops.
        let is_final = |timeout| run == timeout && retry.after_timeout == AfterTimeout::GiveUp;
        let once = Manner { run, tries: 1, ..Manner::default() };
        match (failures.poison_effect, queue.timeout, queue.lease_limit(1)) {
            (PoisonEffect::Error | PoisonEffect::Crash, Some(timeout), _) if is_final(timeout) => {
                self.final_run(run)
            }
            (PoisonEffect::Error, ..) => self.failing(run),
            (PoisonEffect::Crash, ..) => self.within_deadline(Manner { crashes: true, ..once }),
            (_, Some(timeout), _) if retry.after_timeout == AfterTimeout::GiveUp => {
                self.final_run(timeout)
            }
            (_, Some(timeout), _) => self.failing(timeout),
            (_, None, Some(lease)) if queue.deadline.is_none_or(|it| lease < it.after) => {
                Manner { run: lease.saturating_sub(queue.overhead), hangs_on_lease: true, ..once }
            }
            _ => self.within_deadline(Manner { run: NEVER, ..once }),
        }
    }

    pub fn recognized(&self, run: Nanos) -> Manner {
        self.final_run(self.poison_run(run))
    }

    /// The length of a run of poison, where other runs take `usual`.
    fn poison_run(&self, usual: Nanos) -> Nanos {
        let Scenario { queue, failures, .. } = self.scenario;
        let takes = failures.errors.kind(failures.errors.of_poison).and_then(|kind| kind.takes);
        takes.map_or(usual, |takes| takes.min(queue.timeout.unwrap_or(NEVER)))
    }

    /// A run after which the handler gives its message up, unless the deadline stops it first.
    fn final_run(&self, run: Nanos) -> Manner {
        self.within_deadline(Manner { run, tries: 1, permanent: true, ..Manner::default() })
    }

    /// The same manner, once `queue.deadline` has cut its attempts short.
    fn within_deadline(&self, manner: Manner) -> Manner {
        let (queue, Manner { run, tries, inner_sleep, .. }) = (&self.scenario.queue, manner);
        let Some(deadline) = queue.deadline else { return manner };
        let allowed = deadline.after.saturating_sub(queue.overhead);
        if run.saturating_mul(tries.into()).saturating_add(inner_sleep) <= allowed {
            return manner;
        }
        let each = run.saturating_add(inner_sleep / Nanos::from(tries)).max(1);
        let tries = allowed.div_ceil(each).clamp(1, tries.into());
        let runs_on = deadline.then == Overrun::Evict && run != NEVER;
        let run = if runs_on { each } else { allowed / tries };
        Manner {
            run,
            tries: tries as u32,
            crashes: deadline.then != Overrun::Fail,
            ..Manner::default()
        }
    }

    fn rules(&self, manner: Manner, draw: Draw) -> Rules<'_> {
        let (scenario, waits) = (self.scenario, &self.waits[draw as usize]);
        let (drawn, limits) = (Drawn::default(), Limits::of(scenario));
        let mut rules = Rules { scenario, waits, drawn, takers: self.takers, manner, limits };
        if rules.ends_in_crashes() {
            let cap = u32::try_from(rules.limits.cap).ok();
            rules.limits.cap =
                scenario.retry.attempt_cap_under(cap, Failure::Crash).map_or(NEVER, u64::from);
        } else if rules.escapes_cap() {
            rules.limits.cap = NEVER;
        }
        rules
    }

    pub fn typical(&self, manner: Manner) -> Schedule {
        self.rules(manner, Draw::Mean).schedule()
    }

    pub(super) fn drawn(&self, manner: Manner, drawn: Drawn) -> Schedule {
        Rules { drawn, ..self.rules(manner, Draw::Mean) }.schedule()
    }

    pub fn life(&self, manner: Manner) -> Life {
        let schedules = [Draw::Shortest, Draw::Mean, Draw::Longest]
            .map(|draw| self.rules(manner, draw).schedule());
        let runs = Span::of(schedules.each_ref().map(|each| each.runs().unwrap_or(f64::INFINITY)));
        let end = Span::of(schedules.each_ref().map(|each| or_never(each.end)));
        let [shortest, typical, longest] = schedules;
        let mut life = Life { shortest, typical, longest, runs, end };
        // An age is passed at any point of a wait, so the extreme draws are not the extreme ends.
        if let Some(slowest) = self.slowest(&life).filter(|_| life.may_end_by(Ending::Age)) {
            let Limits { max_age, retention, expiry, .. } = Limits::of(self.scenario);
            let max_age = max_age.min(expiry);
            let gaps = 1 + u64::from(self.scenario.retry.wait_after_last);
            let latest =
                (slowest.longest_gap.saturating_mul(gaps).saturating_add(max_age)).min(retention);
            life.end.least = life.end.least.min(seconds(self.earliest_too_old(&slowest)));
            life.end.most = life.end.most.max(seconds(latest).min(or_never(slowest.end)));
        }
        life
    }

    /// The earliest failure that `max_age` can make the last.
    fn earliest_too_old(&self, slowest: &Schedule) -> Nanos {
        let retry = &self.scenario.retry;
        let foreseen = if retry.look_ahead { slowest.longest_gap } else { 0 };
        let Limits { max_age, expiry, .. } = Limits::of(self.scenario);
        max_age.saturating_sub(foreseen).min(expiry.saturating_sub(slowest.longest_gap))
    }

    /// As many attempts as any draw makes, each with its longest wait. `None` without jitter.
    fn slowest(&self, life: &Life) -> Option<Schedule> {
        let limits = Limits { cap: life.shortest.attempts.unwrap_or(NEVER), ..Limits::NONE };
        let rules = Rules { limits, ..self.rules(life.typical.manner, Draw::Longest) };
        (life.shortest.listed.iter().zip(&life.longest.listed))
            .any(|(shortest, longest)| shortest.until != longest.until)
            .then(|| rules.schedule())
    }

    /// The longest outage, in seconds from a good message's first run, after which it still has a
    /// run that ends in time. `None` if it has none even with no outage.
    pub fn outage_survived(&self, life: &Life) -> Option<Span> {
        let last_chance = |schedule: &Schedule, draw| match schedule.end {
            None => Some(f64::INFINITY),
            Some(end) if schedule.attempts.is_none() => Some(seconds(end)),
            Some(end) if end >= schedule.last().end => schedule.last_chance.map(seconds),
            // Its last runs end after it is given up, too late to count.
            Some(end) => {
                let rules = self.rules(schedule.manner, draw);
                let limits = Limits { retention: end, ..rules.limits };
                Rules { limits, ..rules }.schedule().last_chance.map(seconds)
            }
        };
        let mut span = Span::of([
            last_chance(&life.shortest, Draw::Shortest).unwrap_or(0.0),
            last_chance(&life.typical, Draw::Mean)?,
            last_chance(&life.longest, Draw::Longest).unwrap_or(0.0),
        ]);
        if let Some(slowest) = self.slowest(life) {
            let retention = Limits::of(self.scenario).retention;
            let length = slowest.listed[0].end;
            let limits = [
                (Ending::Age, self.earliest_too_old(&slowest).saturating_sub(length)),
                (
                    Ending::Retention,
                    retention.saturating_sub(slowest.longest_gap.saturating_add(length)),
                ),
            ];
            for (_, earliest) in limits.iter().filter(|(ending, _)| life.may_end_by(*ending)) {
                span.least = span.least.min(seconds(*earliest));
                span.most = span.most.max(life.end.most);
            }
        }
        Some(span)
    }
}
