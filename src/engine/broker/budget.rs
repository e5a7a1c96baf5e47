//! A retry budget: a bucket of tokens that first attempts and time fill, and retries drain.

use crate::scenario::Budget;
use crate::units::{NEVER, Nanos};

/// Ten deposits of 0.1 must make a token, although they add up to just under 1.
const WHOLE_TOKEN: f64 = 1.0 - 1e-9;

pub(super) struct Tokens {
    budget: Budget,
    saved: f64,
    counted_at: Nanos,
}

impl Tokens {
    pub fn full(budget: Budget) -> Self {
        Self { budget, saved: budget.burst.into(), counted_at: 0 }
    }

    fn per_nanosecond(&self) -> f64 {
        self.budget.min_rate.amount / self.budget.min_rate.per as f64
    }

    /// When there is next a whole token, if only time adds any. It may be in the past.
    pub fn ready_at(&self) -> Nanos {
        match self.saved >= WHOLE_TOKEN {
            true => self.counted_at,
            false if self.per_nanosecond() == 0.0 => NEVER,
            false => self
                .counted_at
                .saturating_add(((1.0 - self.saved) / self.per_nanosecond()).round() as Nanos),
        }
    }

    /// Notes an attempt: a first one earns, and a retry spends.
    pub fn count(&mut self, now: Nanos, is_retry: bool) {
        let most = f64::from(self.budget.burst);
        let saved = most.min(self.saved + (now - self.counted_at) as f64 * self.per_nanosecond());
        self.saved = (saved + if is_retry { -1.0 } else { self.budget.ratio }).clamp(0.0, most);
        self.counted_at = now;
    }
}
