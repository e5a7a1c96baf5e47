//! When the random outages of a replication happen.

use rand::RngExt;

use super::lengths::draw_length;
use super::luck::{Bits, Luck};
use super::traffic::exponential;
use crate::scenario::{Scenario, Service};
use crate::units::Nanos;

/// The start and end of each random outage of a replication, in order. They are in their steady
/// state from time 0, so one may be under way then.
pub(crate) fn random_outages(
    scenario: &Scenario,
    replication: u32,
) -> impl Iterator<Item = (Nanos, Nanos)> + use<> {
    let mut bits = Luck::new(scenario.seed, replication).outages();
    let outages = scenario.failures.random_outages.clone();
    let under_way = (outages.as_ref())
        .filter(|outages| bits.random::<f64>() < outages.share_of_time())
        .map(|outages| (0, time_left(&outages.lasts, &mut bits).max(1)));
    let mut end = under_way.map_or(0, |(_, end)| end);
    under_way.into_iter().chain(std::iter::from_fn(move || {
        let outages = outages.as_ref()?;
        let start = end.saturating_add(exponential(outages.mean_gap(), &mut bits).max(1));
        end = start.saturating_add(draw_length(&outages.lasts, &mut bits).max(1));
        Some((start, end))
    }))
}

/// What is left of the outage that a random moment falls in. The moment is anywhere in it, and
/// falls in a long one more often, in proportion to its length.
fn time_left(lasts: &Service, bits: &mut Bits) -> Nanos {
    let length = match *lasts {
        Service::Exponential { mean } => return exponential(mean, bits),
        Service::Fixed(length) => length as f64,
        Service::LogNormal { median, sigma } => {
            let median = median * libm::exp(sigma * sigma);
            draw_length(&Service::LogNormal { median, sigma }, bits) as f64
        }
        Service::Uniform { min, max } => {
            let [min, max] = [min, max].map(|length| (length as f64).powi(2));
            (min + (max - min) * bits.random::<f64>()).sqrt()
        }
        Service::Samples(ref samples) => {
            let mut moment = lasts.mean() * samples.len() as f64 * bits.random::<f64>();
            let holds_it = |length: &f64| {
                moment -= length;
                moment < 0.0
            };
            samples.iter().map(|&length| length as f64).find(holds_it).unwrap_or(0.0)
        }
    };
    (length * bits.random::<f64>()) as Nanos
}
