//! The runs of a good message that keeps failing, under any draw of its waits and run lengths.

use super::draws;
use super::fate::Try;
use super::groups::FEW_KINDS;
use super::lengths::Lengths;
use crate::engine::Cause;
use crate::scenario::{Expires, Jitter, LateSuccess, Outline, Overrun, Retry, Service};
use crate::study::check::life::Planner;
use crate::study::check::manner::{Manner, inner_waits};
use crate::study::check::schedule::{Drawn, Ending, Limits, Schedule};
use crate::units::{LONGEST, NEVER, Nanos};

/// Later attempts have their mean wait and length. By then the draws have evened out.
const DRAWN_ATTEMPTS: u64 = 512;
/// The inner tries of an attempt that are told apart. The rest count as starting with the last.
const TRIES_APART: u32 = 8;
/// Draws this near to 0 and 1 stand for the shortest and the longest.
const EXTREME: f64 = 1e-12;
/// The steps that one schedule, and all that are drawn, may take. One is about 20 ns.
const ONE_SCHEDULE: usize = 4_000_000;
const ALL_SCHEDULES: usize = 600_000;

/// What one schedule offers a good message.
pub(super) struct Tries {
    pub tries: Vec<Try>,
    /// Whether it is given up once they have all failed.
    pub end: bool,
    /// What the last is too slow for, if it is.
    pub too_slow_for: Cause,
}

/// A mean over all schedules.
pub(super) struct Integral {
    /// Empty where all are 0.
    pub parts: Vec<f64>,
    /// The standard error of their sum, if schedules were drawn.
    pub error: Option<f64>,
    /// Whether some runs were taken together, or some jitter at its mean.
    pub is_coarse: bool,
}

/// The schedules of one kind of message.
#[derive(Clone, Copy)]
pub(super) struct Schedules<'a> {
    pub outline: &'a Outline,
    pub job: u8,
    /// The kind of its every failure.
    pub error: Option<u8>,
    pub service: &'a Service,
    pub lengths: &'a Lengths<'a>,
    /// The chance of an error in a run that does not time out. The lower it is, the more of the
    /// failed runs are those that do.
    pub errs: f64,
    /// This kind's part of the good messages, and so of the work that is allowed.
    pub part: f64,
    /// Each kind has its own, so that their errors are independent.
    pub seed: u64,
}

impl Schedules<'_> {
    /// When a run is stopped. For a message alone, a deadline that fails it is a timeout.
    fn timeout(&self) -> f64 {
        let queue = &self.outline.scenario.queue;
        let deadline = queue.deadline.filter(|it| it.then == Overrun::Fail);
        let deadline = deadline.map(|it| it.after.saturating_sub(queue.overhead));
        queue.timeout.into_iter().chain(deadline).min().map_or(f64::INFINITY, |limit| limit as f64)
    }

    fn timed_out(&self) -> f64 {
        if self.timeout().is_finite() { self.lengths.share_over(self.timeout()) } else { 0.0 }
    }

    /// The share of failed runs that ended before the timeout.
    fn in_time(&self) -> f64 {
        let (late, errs) = (self.timed_out(), (1.0 - self.timed_out()) * self.errs);
        if late == 0.0 { 1.0 } else { errs / (errs + late) }
    }

    fn planner(&self) -> Planner<'_> {
        let (timeout, late) = (self.timeout(), self.timed_out());
        let mean = match late {
            0.0 => self.lengths.mean,
            1.0 => timeout,
            _ => {
                let short = (self.service.mean_up_to(timeout) - late * timeout) / (1.0 - late);
                timeout + (short - timeout) * self.in_time()
            }
        };
        let manner = Manner::failing(&self.outline.scenario, mean.round() as Nanos, self.error);
        Planner::new(self.outline, self.job, manner)
    }

    /// Whether its errors alone are as good as sure not to use its attempts up.
    pub fn outlast_errors(&self) -> bool {
        self.planner().within_reach(self.errs).1
    }

    /// The schedule under `draws`: one for the wait after each attempt, and then one for its runs.
    fn drawn(&self, planner: &Planner, draws: [&[f64]; 2]) -> Schedule {
        let (retry, mut previous) = (&planner.retry, None);
        let waits = (1..).zip(draws[0]).map(|(attempt, &draw)| {
            let (backoff, number) = retry.layer_of(attempt);
            let before = previous.filter(|_| number > 1);
            *previous.insert(backoff.jittered(number, draw.min(1.0 - EXTREME), before))
        });
        let (in_time, below) = (self.in_time(), 1.0 - self.timed_out());
        let runs =
            draws[1].iter().map(|&draw| match draw.clamp(EXTREME, 1.0 - EXTREME) / in_time {
                share @ ..1.0 => self.lengths.quantile(share * below).round() as Nanos,
                _ => self.timeout() as Nanos,
            });
        let (waits, runs): (Vec<_>, Vec<_>) = (waits.collect(), runs.collect());
        planner.drawn(Drawn { waits: &waits, runs: &runs })
    }

    /// The runs of a schedule, as at most `most` tries.
    fn tries(&self, schedule: &Schedule, most: usize) -> Tries {
        let queue = &self.outline.scenario.queue;
        let Limits { retention, expiry, .. } = Limits::of_age(&self.outline.scenario);
        let stops_runs = queue.expiry.is_some_and(|expiry| expiry.ends == Expires::Any);
        let expiry = if stops_runs { expiry } else { NEVER };
        let removal = (retention, Cause::Retention).min((expiry, Cause::Expired));
        let Manner { tries: inner, inner_sleep, .. } = schedule.manner;
        let sleeps = inner_waits(&self.outline.scenario).filter(|_| inner_sleep > 0);
        let slept: Vec<_> = (sleeps.take(TRIES_APART as usize))
            .scan(0, |slept: &mut Nanos, wait| {
                Some(std::mem::replace(slept, slept.saturating_add(wait)))
            })
            .collect();
        let (mut tries, mut too_slow_for, mut made) = (Vec::new(), Cause::Timeout, 0);
        for attempt in &schedule.listed {
            // A run that outlasts its lease still counts, unless the message is given up by then.
            let given_up = match queue.late_success {
                LateSuccess::Completes => attempt.lease_end.max(schedule.end.unwrap_or(NEVER)),
                LateSuccess::Refused => attempt.lease_end,
            };
            let first = attempt.start.saturating_add(queue.overhead);
            let run =
                attempt.end.saturating_sub(first).saturating_sub(inner_sleep) / Nanos::from(inner);
            let mut counted = 0;
            for number in (1..inner.min(TRIES_APART)).chain([inner]) {
                let slept = slept.get(number as usize - 1).filter(|_| number < inner);
                let before = run.saturating_mul((number - 1).into());
                let begins =
                    first.saturating_add(before).saturating_add(*slept.unwrap_or(&inner_sleep));
                let (deadline, cause) = (given_up, Cause::Lease).min(removal);
                let left =
                    if deadline == NEVER { f64::INFINITY } else { deadline as f64 - begins as f64 };
                too_slow_for = if self.timeout() <= left { Cause::Timeout } else { cause };
                let slow = match left.min(self.timeout()) {
                    f64::INFINITY => 0.0,
                    ..0.0 => 1.0,
                    limit => self.lengths.share_over(limit),
                };
                // An attempt that was leapt to stands for those that were leapt over.
                let count = f64::from(number - counted) * (attempt.number - made) as f64;
                let at = if number == 1 { attempt.start } else { begins };
                tries.push(Try { at, count, slow });
                counted = number;
            }
            made = attempt.number;
        }
        // Under a lease, runs of one message can overlap.
        tries.sort_by_key(|it| it.at);
        Tries { tries: thinned(tries, most), end: schedule.end.is_some(), too_slow_for }
    }

    /// The time that each draw can add, for the waits and for the runs. Empty where nothing is drawn.
    fn widths(&self, retry: &Retry, typical: &Schedule) -> [Vec<f64>; 2] {
        let (backoff, usual) = (&retry.backoff, typical.last().number);
        let may_wait = usual > 1 || retry.max_attempts != Some(1);
        let is_random = may_wait && (backoff.is_random() || retry.layer_of(1).0.is_random());
        let is_aged = typical.ending.is_by_age();
        let attempts = 1..=(if is_aged { 2 * usual + 8 } else { usual }).min(DRAWN_ATTEMPTS);
        let weighs = |attempt| f64::from(attempt < usual + u64::from(is_aged));
        let wait = |attempt: u64| match backoff.jitter {
            // Each of these waits scales all the later ones, so the first matters as much as the last.
            Jitter::Decorrelated => typical.last().start as f64 / usual as f64,
            _ => {
                let (backoff, number) = retry.layer_of(attempt as u32);
                let [least, most] = [0.0, 1.0].map(|it| backoff.jittered(number, it, None));
                most.saturating_sub(least) as f64
            }
        };
        // That of a uniform length with the same variance.
        let run = (12.0 * self.service.variance()).sqrt() * f64::from(typical.manner.tries);
        let run = run.min(LONGEST as f64);
        let runs_matter = run * (usual as f64).sqrt() > 0.01 * typical.last().start as f64;
        let takes = self.outline.scenario.failures.errors.kind(self.error).and_then(|it| it.takes);
        let runs_vary = usual > 1 && takes.is_none() && self.in_time() > 0.0;
        let each = |applies: bool, width: &dyn Fn(u64) -> f64| {
            attempts.clone().filter(|_| applies).map(|it| weighs(it) * width(it)).collect()
        };
        [each(is_random, &wait), each(runs_matter && runs_vary, &|_| run)]
    }

    /// The mean of `parts` over all schedules. `cost` gives the steps that it takes for so many tries.
    pub fn mean(
        &self,
        cost: &dyn Fn(usize) -> usize,
        parts: &dyn Fn(&Tries) -> Vec<f64>,
    ) -> Integral {
        let planner = self.planner();
        let typical = planner.typical();
        // With no end to its retries, only a misjudged error gives a message up.
        if typical.ending == Ending::Never && self.outline.scenario.failures.misjudged == 0.0 {
            return Integral { parts: Vec::new(), error: None, is_coarse: false };
        }
        let (manner, [waits, runs]) = (typical.manner, self.widths(&planner.retry, &typical));
        let (widths, is_drawn) = ([&waits[..], &runs].concat(), waits.len() + runs.len() > 0);
        let allowed = if is_drawn { ALL_SCHEDULES / 16 } else { ONE_SCHEDULE };
        let allowed = (allowed as f64 * (self.part * FEW_KINDS as f64).min(1.0)) as usize;
        let most = (5..=12).map(|power| 1 << power).rfind(|&it| cost(it) <= allowed).unwrap_or(32);
        let is_coarse = typical.last().number * u64::from(manner.tries) > most as u64;
        let is_coarse = is_coarse
            || manner.tries > TRIES_APART
            || (manner.tries > 1 && self.outline.scenario.retry.inner_backoff.is_random());
        let usual = self.tries(&typical, most);
        let exact = Integral { parts: parts(&usual), error: None, is_coarse };
        if !is_drawn {
            return exact;
        }
        let drawn = |draws: &[f64]| self.drawn(&planner, draws.split_at(waits.len()).into());
        // Where only the cap ends it, shorter waits never help: the extremes bound all draws.
        let total = |parts: &[f64]| parts.iter().sum::<f64>();
        let is_as_usual = |schedule: Schedule| {
            let (usual, own) = (total(&exact.parts), total(&parts(&self.tries(&schedule, most))));
            let is_bound =
                schedule.ending == Ending::Cap || schedule.last().number > DRAWN_ATTEMPTS;
            is_bound && (own - usual).abs() <= 1e-4 * usual + 1e-30
        };
        if [0.0, 1.0].into_iter().all(|draw| is_as_usual(drawn(&vec![draw; widths.len()]))) {
            return exact;
        }
        let each =
            cost(usual.tries.len()).saturating_add(8 * (typical.listed.len() + widths.len()));
        let points = (ALL_SCHEDULES as f64 * self.part) as usize / each;
        let (parts, error) = draws::mean(&widths, points.min(8_192), self.seed, &|draws| {
            parts(&self.tries(&drawn(draws), most))
        });
        Integral { parts, error: Some(error), is_coarse }
    }
}

/// Keeps the first and the last tries, which decide the most, and takes those between in groups.
fn thinned(tries: Vec<Try>, most: usize) -> Vec<Try> {
    if tries.len() <= most {
        return tries;
    }
    let (first, rest) = tries.split_at(most / 4);
    let (middle, last) = rest.split_at(rest.len() - most / 2);
    let groups = middle.chunks(middle.len().div_ceil(most / 4)).map(|group| Try {
        count: group.iter().map(|it| it.count).sum(),
        ..group[group.len() - 1]
    });
    first.iter().copied().chain(groups).chain(last.iter().copied()).collect()
}
