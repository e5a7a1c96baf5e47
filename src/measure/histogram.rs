//! A histogram of lengths of time, with 1,024 bins to each doubling.
//!
//! It is this project's own because recording is on the path of every message: the top bits of a
//! float are the bin, in a quarter of the instructions that HdrHistogram takes.

use crate::units::Nanos;

/// Of a float's 52 fraction bits, 10 are kept.
const DROPPED_BITS: u32 = 42;
/// Bin 0 is for zero, and bin 1 starts at 1 ns.
const BEFORE_FIRST: u64 = (1_f64.to_bits() >> DROPPED_BITS) - 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Histogram {
    /// No replication has more messages than a `u32` counts.
    counts: Vec<u32>,
}

impl Histogram {
    #[inline(always)]
    pub fn record(&mut self, value: Nanos) {
        let bin =
            ((value as i64 as f64).to_bits() >> DROPPED_BITS).saturating_sub(BEFORE_FIRST) as usize;
        if bin >= self.counts.len() {
            self.counts.resize(bin + 1, 0);
        }
        self.counts[bin] += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.counts.resize(self.counts.len().max(other.counts.len()), 0);
        self.counts.iter_mut().zip(&other.counts).for_each(|(count, more)| *count += more);
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().map(|&count| u64::from(count)).sum()
    }

    /// The highest value that each occupied bin can hold, and its count, in rising order.
    pub fn bins(&self) -> impl Iterator<Item = (Nanos, u64)> {
        let highest =
            |bin: u64| f64::from_bits((BEFORE_FIRST + bin + 1) << DROPPED_BITS).ceil() as Nanos - 1;
        (0..)
            .zip(&self.counts)
            .filter(|(_, count)| **count > 0)
            .map(move |(bin, &count)| (highest(bin), count.into()))
    }

    /// The value that is `rank`th from the least, counting from 1.
    pub fn at_rank(&self, rank: u64) -> Nanos {
        let mut seen = 0;
        let reaches = |&(_, count): &(Nanos, u64)| {
            seen += count;
            seen >= rank
        };
        self.bins().find(reaches).map_or(0, |(value, _)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::LONGEST;

    #[test]
    fn every_value_comes_back_within_a_thousandth_and_never_lower() {
        let values = [0, 1, 2, 3, 1_023, 2_049, 999_999_999, 1 << 40, LONGEST];
        let mut histogram = Histogram::default();
        values.iter().rev().for_each(|&value| histogram.record(value));
        for (rank, value) in (1..).zip(values) {
            assert!((value..=value + value / 1_000).contains(&histogram.at_rank(rank)), "{value}");
        }
    }
}
