//! The numbers that a seed gives a sheet.

use std::ops::RangeInclusive;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The seed whose numbers are the round ones that the docs quote.
pub const CLASSIC_SEED: u64 = 1;

/// `None` for the classic sheet, whose numbers are fixed.
pub(super) struct Dice(Option<Xoshiro256PlusPlus>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self((seed != CLASSIC_SEED).then(|| Xoshiro256PlusPlus::seed_from_u64(seed)))
    }

    /// A whole number from `range`. It is an `f64` because formulas use it, and prints as whole.
    pub fn roll(&mut self, classic: u32, range: RangeInclusive<u32>) -> f64 {
        self.0.as_mut().map_or(classic, |rng| rng.random_range(range)).into()
    }

    /// The `seed` key of a scenario. A sheet's own seed may be too large for a TOML integer.
    pub fn luck(&mut self) -> f64 {
        self.roll(1, 2..=999_999)
    }
}
