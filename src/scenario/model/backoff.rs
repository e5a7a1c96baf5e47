//! The wait after each failed attempt.

use crate::units::Nanos;

/// Far past any simulated time, and finite, so that jitter cannot turn it into a short wait.
const SATURATED: f64 = 1e30;

#[derive(Clone, Debug)]
pub(crate) struct Backoff {
    pub growth: Growth,
    pub max: Option<Nanos>,
    pub jitter: Jitter,
    /// Jitter moves in whole steps of this length.
    pub step: Option<Nanos>,
    /// Whether all messages have the same draws of jitter.
    pub is_shared: bool,
}

/// The wait after attempt k, before `max` and jitter.
#[derive(Clone, Debug)]
pub(crate) enum Growth {
    /// Entry k; the last repeats. Never empty.
    List(Vec<Nanos>),
    /// `base` x `factor`^(k-1).
    Exponential { base: Nanos, factor: f64 },
    /// `base` x (k - `lag`)^`power` + `offset`, where `lag` is 0 or 1.
    Polynomial { base: Nanos, power: f64, offset: Nanos, lag: u32 },
}

/// Full, equal and decorrelated jitter are those of AWS's "Exponential Backoff and Jitter".
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Jitter {
    None,
    /// The wait times a uniform draw from `low` to `high`.
    Between {
        low: f64,
        high: f64,
    },
    /// A uniform draw from the first wait to three times the previous one, held to `max`.
    Decorrelated,
    /// The wait plus a uniform draw from 0 up to, but short of, this x k.
    Added(Nanos),
    /// This much more or less than the first wait, and in proportion for later ones. The range is
    /// cut to lie between the first wait and `max`.
    Bounded(Nanos),
}

impl Backoff {
    pub fn list(waits: Vec<Nanos>) -> Self {
        let growth = Growth::List(waits);
        Self { growth, max: None, jitter: Jitter::None, step: None, is_shared: false }
    }

    /// Whether every wait is zero.
    pub fn is_none(&self) -> bool {
        match &self.growth {
            _ if matches!(self.jitter, Jitter::Added(_) | Jitter::Bounded(_)) => false,
            Growth::List(waits) => self.max == Some(0) || waits.iter().all(|&wait| wait == 0),
            _ => self.nominal(2) == 0,
        }
    }

    pub fn is_random(&self) -> bool {
        self.jitter != Jitter::None && !self.is_none()
    }

    /// The wait after attempt number `attempt`, counted from 1, before jitter.
    pub fn nominal(&self, attempt: u32) -> Nanos {
        self.unjittered(attempt).round() as Nanos
    }

    /// The wait with jitter, given a uniform `draw` from 0 to 1 and the previous wait, if any.
    pub fn jittered(&self, attempt: u32, draw: f64, previous: Option<Nanos>) -> Nanos {
        let (low, high) = self.range(attempt, previous);
        let wait = match self.step.map(|step| step as f64) {
            Some(step) => {
                let steps = ((high - low) / step).floor();
                low + step * ((steps + 1.0) * draw).floor().min(steps)
            }
            None => low + (high - low) * draw,
        };
        let is_held = self.jitter == Jitter::Decorrelated;
        (if is_held { self.held_to_max(wait) } else { wait }).round() as Nanos
    }

    /// The least and the most that the jitter can draw.
    fn range(&self, attempt: u32, previous: Option<Nanos>) -> (f64, f64) {
        let wait = self.unjittered(attempt);
        match self.jitter {
            Jitter::None => (wait, wait),
            Jitter::Between { low, high } => (wait * low, wait * high),
            Jitter::Decorrelated => {
                let first = self.unjittered(1);
                (first, 3.0 * previous.map_or(first, |previous| previous as f64))
            }
            Jitter::Added(spread) => {
                let most = spread as f64 * f64::from(attempt) - self.step.unwrap_or(0) as f64;
                (wait, wait + most.max(0.0))
            }
            Jitter::Bounded(spread) => {
                let first = self.unjittered(1);
                let spread = spread as f64 * if first > 0.0 { wait / first } else { 1.0 };
                ((wait - spread).max(first), self.held_to_max(wait + spread))
            }
        }
    }

    fn unjittered(&self, attempt: u32) -> f64 {
        let k = f64::from(attempt);
        self.held_to_max(match &self.growth {
            Growth::List(waits) => waits[waits.len().min(attempt as usize) - 1] as f64,
            Growth::Exponential { base, factor } => {
                *base as f64 * libm::pow(*factor, k - 1.0).min(SATURATED)
            }
            Growth::Polynomial { base, power, offset, lag } => {
                *base as f64 * libm::pow(k - f64::from(*lag), *power).min(SATURATED)
                    + *offset as f64
            }
        })
    }

    fn held_to_max(&self, wait: f64) -> f64 {
        wait.min(self.max.map_or(SATURATED, |max| max as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::{MILLISECOND, NEVER, SECOND};

    fn doubling(base: Nanos, max: Option<Nanos>, jitter: Jitter) -> Backoff {
        Backoff {
            growth: Growth::Exponential { base, factor: 2.0 },
            max,
            jitter,
            ..Backoff::list(vec![0])
        }
    }

    #[test]
    fn growth_saturates_and_never_wraps() {
        let backoff = doubling(200 * MILLISECOND, None, Jitter::None);
        let waits: Vec<_> = (1..=100_000).map(|attempt| backoff.nominal(attempt)).collect();
        assert!(waits.is_sorted());
        assert_eq!((waits[3], waits[99_999]), (1_600 * MILLISECOND, NEVER));
        assert_eq!(doubling(0, None, Jitter::None).nominal(100_000), 0);
    }

    #[test]
    fn a_share_of_jitter_applies_after_the_maximum() {
        let backoff = doubling(SECOND, Some(10 * SECOND), Jitter::Between { low: 0.8, high: 1.2 });
        assert_eq!(backoff.jittered(9, 0.0, None), 8 * SECOND);
        assert_eq!(backoff.jittered(9, 1.0, None), 12 * SECOND);
    }

    #[test]
    fn whole_steps_are_equally_likely_and_include_both_ends() {
        let full = doubling(SECOND, None, Jitter::Between { low: 0.0, high: 1.0 });
        let backoff = Backoff { step: Some(SECOND), ..full };
        let waits = [0.0, 0.33, 0.34, 0.66, 0.67, 1.0].map(|draw| backoff.jittered(2, draw, None));
        assert_eq!(waits, [0, 0, 1, 1, 2, 2].map(|seconds| seconds * SECOND));
    }

    #[test]
    fn added_jitter_grows_with_the_attempt_and_stops_a_step_short() {
        let added = doubling(SECOND, None, Jitter::Added(10 * SECOND));
        let backoff = Backoff { step: Some(SECOND), ..added };
        assert_eq!(backoff.jittered(3, 0.0, None), 4 * SECOND);
        assert_eq!(backoff.jittered(3, 1.0, None), (4 + 29) * SECOND);
    }

    #[test]
    fn bounded_jitter_stays_between_the_first_wait_and_the_maximum() {
        let backoff = doubling(2 * SECOND, Some(8 * SECOND), Jitter::Bounded(SECOND));
        let ends = |attempt| [0.0, 1.0].map(|draw| backoff.jittered(attempt, draw, None) / SECOND);
        assert_eq!([1, 2, 3].map(ends), [[2, 3], [2, 6], [4, 8]]);
    }

    #[test]
    fn decorrelated_jitter_spans_the_base_to_three_times_the_previous_wait() {
        let backoff = doubling(SECOND, Some(10 * SECOND), Jitter::Decorrelated);
        assert_eq!(backoff.jittered(1, 1.0, None), 3 * SECOND);
        assert_eq!(backoff.jittered(2, 0.5, Some(3 * SECOND)), 5 * SECOND);
        assert_eq!(backoff.jittered(3, 1.0, Some(5 * SECOND)), 10 * SECOND);
        assert_eq!(backoff.jittered(4, 0.0, Some(10 * SECOND)), SECOND);
    }
}
