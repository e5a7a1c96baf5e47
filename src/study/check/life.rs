//! A failing message's schedule under every draw of its jitter, and the ranges that follow.

use super::manner::Manner;
use super::overruns;
use super::policy::Policy;
use super::schedule::{Drawn, Ending, Limits, Rules, Schedule};
use super::waits::{Draw, Waits};
use crate::scenario::{Failure, Ordering, Outline, Retry, Scenario};
use crate::units::{NEVER, Nanos, seconds};

const DRAWS: [Draw; 3] = [Draw::Shortest, Draw::Mean, Draw::Longest];
/// A chance that no figure shows.
const OUT_OF_REACH: f64 = 1e-30;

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

    /// The figure over several groups of messages, each with its share of them.
    pub(super) fn blend(groups: impl Iterator<Item = (f64, Self)>) -> Self {
        let none = Self { least: f64::INFINITY, typical: 0.0, most: 0.0 };
        let all = groups.filter(|(share, _)| *share > 0.0).fold(none, |all, (share, it)| Self {
            least: all.least.min(it.least),
            typical: all.typical + share * it.typical,
            most: all.most.max(it.most),
        });
        // The shares may add up to a little more or less than 1.
        Self { typical: all.typical.max(all.least).min(all.most), ..all }
    }
}

/// The schedules of a message with every wait at its shortest, at its mean and at its longest.
#[derive(Clone, Debug)]
pub(crate) struct Life {
    /// Whose cap and waits it has.
    pub policy: Policy,
    /// `[retry]`, with those in place.
    pub retry: Retry,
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

/// Works out the schedules of a message whose attempts all fail in one manner.
pub(super) struct Planner<'s> {
    scenario: &'s Scenario,
    policy: Policy,
    pub retry: Retry,
    manner: Manner,
    takers: u64,
    waits: [Waits; 3],
}

impl<'s> Planner<'s> {
    pub fn new(Outline { scenario, has_workers }: &'s Outline, job: u8, manner: Manner) -> Self {
        let takers = match scenario.queue.ordering {
            Ordering::Partitioned => 1,
            _ if *has_workers => scenario.queue.most_workers().into(),
            _ => NEVER,
        };
        let policy = Policy::of(scenario, job, manner.error);
        let retry = policy.retry(scenario);
        let waits = DRAWS.map(|draw| Waits::new(&retry.backoff, draw));
        Self { scenario, policy, retry, manner, takers, waits }
    }

    /// For poison, which goes on failing after a deadline has cut its sleeps short.
    pub fn of_poison(outline: &'s Outline, job: u8, manner: Manner) -> Self {
        let (planner, scenario) = (Self::new(outline, job, manner), &outline.scenario);
        let cut =
            scenario.queue.deadline.and_then(|_| overruns::as_crash(scenario, &planner.typical()));
        cut.map_or(planner, |manner| Self::new(outline, job, manner))
    }

    fn rules(&self, draw: Draw) -> Rules<'_> {
        let &Self { scenario, ref retry, manner, takers, .. } = self;
        let cap = retry.max_attempts.map_or(NEVER, u64::from);
        let (drawn, limits) = (Drawn::default(), Limits { cap, ..Limits::of_age(scenario) });
        let waits = &self.waits[draw as usize];
        let mut rules = Rules { scenario, retry, waits, drawn, takers, manner, limits };
        if rules.ends_in_crashes() {
            rules.limits.cap = retry.attempt_cap(Failure::Crash).map_or(NEVER, u64::from);
        } else if rules.escapes_cap() {
            rules.limits.cap = NEVER;
        }
        rules
    }

    pub fn typical(&self) -> Schedule {
        self.rules(Draw::Mean).schedule()
    }

    /// The typical schedule, cut off where runs that fail with this chance are as good as sure to
    /// have succeeded; and whether it was.
    pub fn within_reach(&self, fails: f64) -> (Schedule, bool) {
        let rules = self.rules(Draw::Mean);
        let reach = ((OUT_OF_REACH.ln() / fails.min(1.0).ln()).abs() as u64).saturating_add(1);
        let limits = Limits { cap: rules.limits.cap.min(reach), ..rules.limits };
        let schedule = Rules { limits, ..rules }.schedule();
        let is_cut = schedule.last().number >= reach;
        (schedule, is_cut)
    }

    pub fn drawn(&self, drawn: Drawn) -> Schedule {
        Rules { drawn, ..self.rules(Draw::Mean) }.schedule()
    }

    pub fn life(&self) -> Life {
        let schedules = DRAWS.map(|draw| self.rules(draw).schedule());
        let runs = Span::of(schedules.each_ref().map(|each| each.runs().unwrap_or(f64::INFINITY)));
        let end = Span::of(schedules.each_ref().map(|each| or_never(each.end)));
        let [shortest, typical, longest] = schedules;
        let (policy, retry) = (self.policy, self.retry.clone());
        let mut life = Life { policy, retry, shortest, typical, longest, runs, end };
        // An age is passed at any point of a wait, so the extreme draws are not the extreme ends.
        let may_age = life.may_end_by(Ending::Age) || life.may_end_by(Ending::Expiry);
        if let Some(slowest) = self.slowest(&life).filter(|_| may_age) {
            let Limits { max_age, retention, expiry, .. } = Limits::of_age(self.scenario);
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
        let Limits { max_age, expiry, .. } = Limits::of_age(self.scenario);
        max_age.saturating_sub(foreseen).min(expiry.saturating_sub(slowest.longest_gap))
    }

    /// As many attempts as any draw makes, each with its longest wait. `None` without jitter.
    fn slowest(&self, life: &Life) -> Option<Schedule> {
        let limits = Limits { cap: life.shortest.attempts.unwrap_or(NEVER), ..Limits::NONE };
        let rules = Rules { limits, ..self.rules(Draw::Longest) };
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
                let rules = self.rules(draw);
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
            let retention = Limits::of_age(self.scenario).retention;
            let length = slowest.listed[0].end;
            let too_old = self.earliest_too_old(&slowest).saturating_sub(length);
            let limits = [
                (Ending::Age, too_old),
                (Ending::Expiry, too_old),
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
