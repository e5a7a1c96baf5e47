//! The waits between attempts, and the backoff that would give them.

use super::figure::{Figure, Moments, Z, quantile, sorted};
use super::pool::Crowding;
use crate::scenario::data::log::{Attempt, Log};
use crate::units::seconds;

/// Waits after later attempts than this are taken with those after this one.
const LAST_ATTEMPT: usize = 30;
/// How many waits after each attempt are looked at.
const SAMPLED: usize = 20_000;
/// The seconds in which a broker on a busy host can deliver a message again.
const ROUND_TRIP: f64 = 0.03;

/// The wait after one attempt, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    /// How many retries it rests on.
    pub retries: u64,
    /// Its mean, with any queueing left out.
    pub mean: Figure,
    /// What 99 in 100 retries started within, queueing included, and what all did.
    pub(super) long: f64,
    pub(super) longest: f64,
}

/// The mean wait after attempt k.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are named as a scenario's keys are")]
pub enum Formula {
    /// With a factor of 1, it is fixed.
    Exponential { base: f64, factor: f64, max: Option<f64> },
    /// `base` x k.
    Linear { base: f64, max: Option<f64> },
}

/// The waits of a log.
#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// After attempt 1, 2 and so on, as far as the log has retries.
    pub after: Vec<Wait>,
    /// What gives them all, if anything simple does.
    pub formula: Option<Formula>,
    /// How far a wait may be from its mean, as a share of that.
    pub jitter: f64,
    /// Whether they are measured from the start of the failed run, as a lease is.
    pub are_leases: bool,
    /// Whether nearly every retry queued, so that the true waits may be shorter.
    pub include_queueing: bool,
}

/// The gaps after one attempt.
#[derive(Clone, Default)]
struct Gaps {
    all: Vec<f64>,
    /// Of the retries that did not queue: from the failed run's end, and from its start.
    from_end: Vec<f64>,
    from_start: Vec<f64>,
    longest: f64,
}

impl Waits {
    pub(super) fn of<'a>(
        log: &Log,
        messages: impl Iterator<Item = &'a [Attempt]>,
        crowding: &Crowding,
    ) -> Self {
        let gaps = gather(messages, crowding);
        let Some(first) = gaps.first() else { return Self::default() };
        let rounding = 2.0 * seconds(log.resolution);
        let include_queueing =
            first.from_end.len() < 5 && first.from_end.len() * 5 < first.all.len();
        let spread = |gaps: &[f64]| quantile(gaps, 0.6) - quantile(gaps, 0.1);
        let are_leases = first.from_end.len() >= 5
            && 4.0 * (spread(&first.from_start) + rounding) < spread(&first.from_end)
            && quantile(&first.from_end, 0.5) > spread(&first.from_end);
        let clean = |gaps: &'_ Gaps| match () {
            () if gaps.from_end.is_empty() || include_queueing => gaps.all.clone(),
            () if are_leases => gaps.from_start.clone(),
            () => gaps.from_end.clone(),
        };
        // Timers and round trips blur a wait by a few per cent, and by a few milliseconds.
        let blur =
            |wait: f64| 0.03 * wait.abs() + rounding + 0.005_f64.min(wait.abs() / 10.0 + 0.001);
        let is_blurred =
            |gaps: &[f64]| gaps.len() >= 5 && spread(gaps) > 1.7 * blur(quantile(gaps, 0.5));
        let jitter = match clean(first) {
            gaps if include_queueing
                || are_leases
                || !is_blurred(&gaps)
                || quantile(&gaps, 0.9) < 2.0 * ROUND_TRIP =>
            {
                0.0
            }
            _ => jitter(gaps.iter().map(clean)),
        };
        let wait = |gaps: &Gaps| {
            let waits = clean(gaps);
            let mean = if jitter > 0.0 {
                let limit = 1.5 * quantile(&waits, 0.9);
                let moments =
                    Moments::of(waits.iter().copied().filter(|&wait| wait <= limit.abs()));
                Figure::around(
                    moments.mean,
                    Z * moments.mean * jitter / (3.0 * moments.count).sqrt(),
                )
            } else {
                let is_clean = !gaps.from_end.is_empty() && !include_queueing;
                let usual = quantile(&waits, if is_clean { 0.3 } else { 0.0 });
                let near = waits.iter().copied().filter(|wait| (wait - usual).abs() <= blur(usual));
                let figure = Moments::of(near).figure();
                Figure::around(
                    figure.value.max(0.0),
                    figure.high - figure.value + rounding / waits.len() as f64,
                )
            };
            let long = quantile(&gaps.all, 0.99).max(0.0);
            Wait { retries: waits.len() as u64, mean, long, longest: gaps.longest }
        };
        let after: Vec<Wait> = gaps.iter().map(wait).collect();
        Self { formula: Formula::of(&after), after, jitter, are_leases, include_queueing }
    }

    /// Whether a retry waits for longer than a round trip.
    pub fn are_any(&self) -> bool {
        self.after.iter().any(|wait| wait.mean.value >= ROUND_TRIP)
    }
}

fn gather<'a>(messages: impl Iterator<Item = &'a [Attempt]>, crowding: &Crowding) -> Vec<Gaps> {
    let mut all = vec![Gaps::default(); LAST_ATTEMPT];
    for message in messages {
        for (place, pair) in
            message.windows(2).enumerate().take_while(|(_, pair)| pair[0].has_failed())
        {
            let (failed, retry) = (&pair[0], &pair[1]);
            // A gap in the numbers hides an attempt, and a fall is a replay.
            if failed.number > 0
                && !(failed.number..=failed.number.saturating_add(1)).contains(&retry.number)
            {
                break;
            }
            let attempt = place + usize::from(message[0].number.max(1));
            let gaps = &mut all[attempt.min(LAST_ATTEMPT) - 1];
            let from_start = seconds(retry.start()) - seconds(failed.start());
            let from_end = seconds(retry.start()) - seconds(failed.end());
            gaps.longest = gaps.longest.max(from_end);
            if gaps.all.len() < SAMPLED {
                gaps.all.push(from_end);
                if !crowding.has_queued(failed, retry) {
                    gaps.from_end.push(from_end);
                    gaps.from_start.push(from_start);
                }
            }
        }
    }
    let in_order = |Gaps { all, from_end, from_start, longest }| Gaps {
        all: sorted(all),
        from_end: sorted(from_end),
        from_start: sorted(from_start),
        longest,
    };
    all.into_iter().take_while(|gaps| !gaps.all.is_empty()).map(in_order).collect()
}

/// Half the width of the even spread that the waits have about their means, as a share of them.
fn jitter(waits: impl Iterator<Item = Vec<f64>>) -> f64 {
    let mut shares = Vec::new();
    for waits in waits.take_while(|waits| waits.len() >= 5) {
        let middle = (quantile(&waits, 0.1) + quantile(&waits, 0.9)) / 2.0;
        shares.extend(waits.iter().map(|wait| wait / middle).filter(|_| middle > 0.0));
    }
    match sorted(shares) {
        shares if shares.is_empty() => 0.0,
        shares => match (quantile(&shares, 0.9) - quantile(&shares, 0.1)) / 1.6 {
            // Full jitter, and equal jitter.
            0.85.. => 1.0,
            0.31..0.36 => 1.0 / 3.0,
            other => (other * 100.0).round() / 100.0,
        },
    }
}

impl Formula {
    /// The simplest formula that gives all the waits.
    fn of(waits: &[Wait]) -> Option<Self> {
        let (first, last) = (waits.first()?.mean.value, waits.last()?.mean.value);
        let fits = |formula: &Self| {
            (waits.iter().zip(1..)).all(|(Wait { mean, .. }, attempt)| {
                let slack = 0.03 * mean.value + (0.3 * first).clamp(0.002, 0.01);
                (formula.after(attempt) - mean.value).abs()
                    <= slack + 1.7 * (mean.high - mean.value)
            })
        };
        let seen = waits.get(1).map(|second| (second.mean.value / first * 100.0).round() / 100.0);
        // With `growing` waits below the maximum. A factor of 0 stands for linear growth.
        let with = |factor: f64, growing: usize| {
            let formula = |base, max| match factor > 0.0 {
                true => Self::Exponential { base, factor, max },
                false => Self::Linear { base, max },
            };
            let unit = formula(1.0, None);
            let bases = waits[..growing].iter().zip(1..).map(|(wait, k)| (wait, unit.after(k)));
            let max = (growing < waits.len())
                .then(|| pooled(waits[growing..].iter().map(|wait| (wait, 1.0))));
            formula(pooled(bases), max)
        };
        let counts = [waits.len()].into_iter().chain((2..waits.len()).filter(|_| last > first));
        // Any two waits have some factor, so an unusual one needs a third to bear it out.
        let formulas = |growing: usize| {
            let seen =
                seen.filter(|seen| growing >= waits.len().min(3) && (1.0..1e3).contains(seen));
            let factors = [1.0, 2.0, 0.0, 3.0, 1.5, 4.0, 5.0, 10.0].into_iter().chain(seen);
            factors.map(move |factor| with(factor, growing))
        };
        counts.flat_map(formulas).find(fits)
    }

    /// The mean wait after an attempt, counted from 1.
    pub fn after(&self, attempt: u32) -> f64 {
        let (wait, max) = match *self {
            Self::Exponential { base, factor, max } => {
                (base * factor.powi(attempt as i32 - 1), max)
            }
            Self::Linear { base, max } => (base * f64::from(attempt), max),
        };
        wait.min(max.unwrap_or(f64::INFINITY))
    }
}

/// The mean of waits, each divided by its multiple and weighted by its retries.
fn pooled<'a>(waits: impl Iterator<Item = (&'a Wait, f64)>) -> f64 {
    let (sum, weight) = waits.fold((0.0, 0.0), |(sum, weight), (wait, multiple)| {
        (sum + wait.retries as f64 * wait.mean.value / multiple, weight + wait.retries as f64)
    });
    sum / weight
}
