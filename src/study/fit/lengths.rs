//! How long runs take.

use super::figure::{Figure, Moments, sorted};
use crate::scenario::data::log::Attempt;
use crate::units::seconds;

/// How many lengths the quantiles rest on. A log's messages are in an order as good as random.
const SAMPLED: usize = 200_000;
/// How many lengths stand for them all in a scenario's file.
const WRITTEN: usize = 1_000;

/// The lengths of some runs, in seconds.
#[derive(Clone, Debug)]
pub struct Lengths {
    /// How many runs.
    pub runs: u64,
    /// Their mean.
    pub mean: Figure,
    /// Their median.
    pub p50: Figure,
    /// Their 99th percentile, if there are enough for one.
    pub p99: Option<Figure>,
    /// Lengths to draw from: the mean of each equal slice of the sorted runs, which keeps the mean.
    pub(crate) samples: Vec<f64>,
}

/// Lengths as they are gathered.
#[derive(Clone, Default)]
pub struct Gatherer {
    moments: Moments,
    sample: Vec<f64>,
}

impl Gatherer {
    pub fn add(&mut self, attempt: &Attempt) {
        let Some(length) = attempt.length().map(seconds) else { return };
        self.moments.add(length);
        if self.sample.len() < SAMPLED {
            self.sample.push(length);
        }
    }

    pub fn finish(self) -> Option<Lengths> {
        let sample = Some(sorted(self.sample)).filter(|sample| !sample.is_empty())?;
        let slices = sample.len().min(WRITTEN);
        let slice = |n: usize| &sample[n * sample.len() / slices..(n + 1) * sample.len() / slices];
        let mut samples: Vec<_> =
            (0..slices).map(|n| Moments::of(slice(n).iter().copied()).mean).collect();
        if samples.first() == samples.last() {
            samples.truncate(1);
        }
        Some(Lengths {
            runs: self.moments.count as u64,
            mean: self.moments.figure(),
            p50: Figure::quantile(&sample, 0.5),
            p99: (sample.len() >= 300).then(|| Figure::quantile(&sample, 0.99)),
            samples,
        })
    }
}
