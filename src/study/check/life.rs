//! A failing message's schedule under every draw of its jitter, and the ranges that follow.

use super::schedule::{Drawn, Ending, Limits, Manner, Rules, Schedule};
use super::waits::{Draw, Waits};
use crate::scenario::{Ordering, PoisonEffect, Scenario};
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

    /// A good message while its runs fail, as in an outage.
    pub fn failing(&self, run: Nanos) -> Manner {
        Manner { run, tries: self.scenario.retry.inner_attempts, ..Manner::default() }
    }

    /// Poison that the handler does not recognize.
    pub fn poison(&self, run: Nanos) -> Manner {
        match self.scenario.failures.poison_effect {
            PoisonEffect::Error => self.failing(run),
            PoisonEffect::Hang => self.failing(self.scenario.hang_length().unwrap_or(NEVER)),
            PoisonEffect::Crash => Manner { run, tries: 1, crashes: true, permanent: false },
        }
    }

    pub fn recognized(&self, run: Nanos) -> Manner {
        Manner { run, tries: 1, crashes: false, permanent: true }
    }

    fn rules(&self, manner: Manner, draw: Draw) -> Rules<'_> {
        let (scenario, waits) = (self.scenario, &self.waits[draw as usize]);
        let (drawn, limits) = (Drawn::default(), Limits::of(scenario));
        let mut rules = Rules { scenario, waits, drawn, takers: self.takers, manner, limits };
        if rules.ends_in_crashes() {
            rules.limits.cap = scenario.poison_cap().map_or(NEVER, u64::from);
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
            let Limits { max_age, retention, .. } = Limits::of(self.scenario);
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
        retry.max_age.unwrap_or(NEVER).saturating_sub(foreseen)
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
