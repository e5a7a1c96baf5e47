//! Drawing the length of a run or of an outage.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::luck::Bits;
use super::traffic::{exponential, to_nanos};
use crate::scenario::Service;
use crate::units::Nanos;

#[inline(always)]
pub(super) fn draw_length(lengths: &Service, bits: &mut Bits) -> Nanos {
    match lengths {
        Service::Fixed(length) => *length,
        Service::Exponential { mean } => exponential(*mean, bits),
        Service::LogNormal { median, sigma } => {
            to_nanos(median * libm::exp(sigma * bits.sample::<f64, _>(StandardNormal)))
        }
        Service::Uniform { min, max } => bits.random_range(*min..=*max),
        Service::Samples(samples) => samples[bits.random_range(0..samples.len())],
    }
}
