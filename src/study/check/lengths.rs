//! What the distribution of run lengths implies. All times are in nanoseconds.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::scenario::Service;

impl Service {
    /// The share of runs that take longer than `limit`.
    pub(crate) fn share_over(&self, limit: f64) -> f64 {
        match *self {
            Self::Fixed(length) => f64::from(length as f64 > limit),
            Self::Exponential { mean: 0.0 } => 0.0,
            Self::Exponential { mean } => (-limit / mean).exp(),
            Self::LogNormal { median, sigma: 0.0 } => f64::from(median > limit),
            Self::LogNormal { median, sigma } => {
                Normal::standard().sf((limit / median).ln() / sigma)
            }
            Self::Uniform { min, max } if min == max => f64::from(min as f64 > limit),
            Self::Uniform { min, max } => {
                ((max as f64 - limit) / (max - min) as f64).clamp(0.0, 1.0)
            }
            Self::Samples(ref samples) => mean_of(samples, |length| f64::from(length > limit)),
        }
    }

    /// The length that `share` of them do not exceed.
    pub(crate) fn quantile(&self, share: f64) -> f64 {
        match *self {
            Self::Fixed(length) => length as f64,
            Self::Exponential { mean } => -mean * (-share).ln_1p(),
            Self::LogNormal { median, sigma } => {
                median * (sigma * Normal::standard().inverse_cdf(share)).exp()
            }
            Self::Uniform { min, max } => min as f64 + share * (max - min) as f64,
            Self::Samples(ref samples) => {
                let index = ((share * samples.len() as f64) as usize).min(samples.len() - 1);
                *samples.to_vec().select_nth_unstable(index).1 as f64
            }
        }
    }

    /// The mean length when every run is stopped at `limit`.
    pub(crate) fn mean_up_to(&self, limit: f64) -> f64 {
        let over = self.share_over(limit);
        match *self {
            _ if over == 0.0 => self.mean(),
            _ if over == 1.0 => limit,
            Self::Fixed(length) => limit.min(length as f64),
            Self::Exponential { mean } => mean * (1.0 - over),
            Self::LogNormal { median, sigma } => {
                let below = Normal::standard().cdf((limit / median).ln() / sigma - sigma);
                self.mean() * below + limit * over
            }
            Self::Uniform { min, .. } => (min as f64 + limit) / 2.0 * (1.0 - over) + limit * over,
            Self::Samples(ref samples) => mean_of(samples, |length| length.min(limit)),
        }
    }

    pub(crate) fn variance(&self) -> f64 {
        let mean = self.mean();
        match *self {
            Self::Fixed(_) => 0.0,
            Self::Exponential { .. } => mean * mean,
            Self::LogNormal { sigma, .. } => mean * mean * (sigma * sigma).exp_m1(),
            Self::Uniform { min, max } => ((max - min) as f64).powi(2) / 12.0,
            Self::Samples(ref samples) => mean_of(samples, |length| (length - mean).powi(2)),
        }
    }
}

fn mean_of(samples: &[u64], figure: impl Fn(f64) -> f64) -> f64 {
    samples.iter().map(|&sample| figure(sample as f64)).sum::<f64>() / samples.len() as f64
}
