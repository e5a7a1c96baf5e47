//! A histogram of lengths of time, with 1,024 bins to each doubling.
//!
//! It is this project's own because recording is on the path of every message: the top bits of a
//! float are the bin, in a quarter of the instructions that HdrHistogram takes.

use std::ops::Range;

use crate::units::Nanos;

/// Of a float's 52 fraction bits, 10 are kept.
const DROPPED_BITS: u32 = 42;
/// The bin of 1 ns.
const ONE: usize = (1_f64.to_bits() >> DROPPED_BITS) as usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Histogram {
    /// No replication has more messages than a `u32` counts.
    counts: Vec<u32>,
    /// The bin of the first count. The thousands under it are empty.
    first: usize,
    /// The bin of the latest value, which is counted with the next: a store to a place that has only
    /// just been worked out holds up the loads after it. It has a count, unless it is 0.
    latest: usize,
    zeros: u64,
}

impl Histogram {
    #[inline(always)]
    pub fn record(&mut self, value: Nanos) {
        let bin = ((value as i64 as f64).to_bits() >> DROPPED_BITS) as usize;
        let earlier = std::mem::replace(&mut self.latest, bin);
        let is_covered = bin.wrapping_sub(self.first) < self.counts.len();
        if let Some(count) = self.counts.get_mut(earlier.wrapping_sub(self.first)) {
            *count += 1;
        }
        if !is_covered {
            self.make_room();
        }
    }

    #[cold]
    fn make_room(&mut self) {
        match self.latest {
            0 => self.zeros += 1,
            // A doubling of room on each side makes this rare.
            bin => self.cover(bin.saturating_sub(1_024).max(ONE)..bin + 1_024),
        }
    }

    /// The count of each bin from the first.
    fn counts(&self) -> impl Iterator<Item = u32> {
        (self.first..).zip(&self.counts).map(|(bin, count)| count + u32::from(bin == self.latest))
    }

    fn cover(&mut self, bins: Range<usize>) {
        if self.counts.is_empty() {
            self.first = bins.start;
        }
        let missing = self.first.saturating_sub(bins.start);
        self.counts.splice(..0, std::iter::repeat_n(0, missing));
        self.first -= missing;
        self.counts.resize(self.counts.len().max(bins.end - self.first), 0);
    }

    pub fn add(&mut self, other: &Self) {
        self.zeros += other.zeros;
        if !other.counts.is_empty() {
            self.cover(other.first..other.first + other.counts.len());
            let counts = &mut self.counts[other.first - self.first..];
            counts.iter_mut().zip(other.counts()).for_each(|(count, more)| *count += more);
        }
    }

    pub fn count(&self) -> u64 {
        self.zeros + self.counts().map(u64::from).sum::<u64>()
    }

    /// The highest value that each occupied bin can hold, and its count, in rising order.
    pub fn bins(&self) -> impl Iterator<Item = (Nanos, u64)> {
        let highest =
            |bin: usize| f64::from_bits((bin as u64 + 1) << DROPPED_BITS).ceil() as Nanos - 1;
        let occupied = (self.first..).zip(self.counts()).filter(|&(_, count)| count > 0);
        let zeros = (self.zeros > 0).then_some((0, self.zeros));
        zeros.into_iter().chain(occupied.map(move |(bin, count)| (highest(bin), count.into())))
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
        let (mut direct, mut merged) = (Histogram::default(), Histogram::default());
        for &value in values.iter().rev() {
            let mut alone = Histogram::default();
            alone.record(value);
            merged.add(&alone);
            direct.record(value);
        }
        for (rank, value) in (1..).zip(values) {
            assert!((value..=value + value / 1_000).contains(&direct.at_rank(rank)), "{value}");
            assert_eq!(merged.at_rank(rank), direct.at_rank(rank));
        }
    }
}
