//! A count over a sliding window of time, in bounded memory.

use std::collections::VecDeque;

use crate::units::Nanos;

/// Additions within a thousandth of the window share one entry, and expire together.
const SLICES: Nanos = 1_000;

pub(super) struct Window {
    length: Nanos,
    slices: VecDeque<(Nanos, u64)>,
    total: u64,
}

impl Window {
    pub fn new(length: Nanos) -> Self {
        Self { length, slices: VecDeque::new(), total: 0 }
    }

    /// Adds `amount` at `now`, and gives the total since `now - length`, that instant excluded.
    pub fn add(&mut self, now: Nanos, amount: u64) -> u64 {
        while let Some(&(_, expired)) =
            self.slices.front().filter(|(at, _)| now - at >= self.length)
        {
            self.total -= expired;
            self.slices.pop_front();
        }
        match self.slices.back_mut() {
            Some((at, count)) if now - *at <= self.length / SLICES => *count += amount,
            _ => self.slices.push_back((now, amount)),
        }
        self.total += amount;
        self.total
    }
}
