//! A distribution of lengths, ready to be asked many times. All times are in nanoseconds.

use std::cell::OnceCell;

use statrs::distribution::{ContinuousCDF, Normal};

use crate::scenario::Service;

pub(super) struct Lengths<'s> {
    service: &'s Service,
    pub mean: f64,
    /// Samples in rising order, each with the sum of it and those after it.
    sorted: OnceCell<Vec<(f64, f64)>>,
}

impl<'s> Lengths<'s> {
    pub fn new(service: &'s Service) -> Self {
        Self { service, mean: service.mean(), sorted: OnceCell::new() }
    }

    pub fn is_exponential(&self) -> bool {
        matches!(self.service, Service::Exponential { .. })
    }

    fn sorted(&self) -> Option<&[(f64, f64)]> {
        let Service::Samples(samples) = self.service else { return None };
        Some(self.sorted.get_or_init(|| {
            let mut sorted: Vec<_> = samples.iter().map(|&length| (length as f64, 0.0)).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut sum = 0.0;
            for (length, from_here) in sorted.iter_mut().rev() {
                sum += *length;
                *from_here = sum;
            }
            sorted
        }))
    }

    pub fn share_over(&self, limit: f64) -> f64 {
        match self.sorted() {
            Some(sorted) => over(sorted, limit).len() as f64 / sorted.len() as f64,
            None => self.service.share_over(limit),
        }
    }

    /// The length that `share` of them do not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        match self.sorted() {
            Some(sorted) => {
                sorted[((share * sorted.len() as f64) as usize).min(sorted.len() - 1)].0
            }
            None => self.service.quantile(share),
        }
    }

    /// The mean of the part of a length that lies beyond `limit`. It is worked out from the tail,
    /// as the mean less the rest would lose all its digits there.
    pub fn mean_beyond(&self, limit: f64) -> f64 {
        if let Some(sorted) = self.sorted() {
            let longer = over(sorted, limit);
            let sum = longer.first().map_or(0.0, |(_, sum)| sum - limit * longer.len() as f64);
            return sum / sorted.len() as f64;
        }
        match *self.service {
            Service::Exponential { mean } => mean * (-limit / mean).exp(),
            Service::LogNormal { median, sigma } if sigma > 0.0 && limit > 0.0 => {
                let (normal, z) = (Normal::standard(), (limit / median).ln() / sigma);
                self.mean * normal.sf(z - sigma) - limit * normal.sf(z)
            }
            Service::Uniform { min, max } if (min as f64..max as f64).contains(&limit) => {
                (max as f64 - limit).powi(2) / (2.0 * (max - min) as f64)
            }
            // Every length is on one side of the limit.
            _ => self.mean - limit,
        }
        .max(0.0)
    }
}

fn over(sorted: &[(f64, f64)], limit: f64) -> &[(f64, f64)] {
    &sorted[sorted.partition_point(|&(length, _)| length <= limit)..]
}
