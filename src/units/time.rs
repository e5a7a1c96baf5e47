//! Simulated time, and rates.

/// Simulated time, and lengths of it, in whole nanoseconds.
pub type Nanos = u64;

/// One millisecond.
pub const MILLISECOND: Nanos = 1_000_000;
/// One second.
pub const SECOND: Nanos = 1_000 * MILLISECOND;
/// One minute.
pub const MINUTE: Nanos = 60 * SECOND;
/// One hour.
pub const HOUR: Nanos = 60 * MINUTE;
/// One day of 24 hours.
pub const DAY: Nanos = 24 * HOUR;
/// The longest duration, and the latest time, that a scenario can reach: 100 years.
pub const LONGEST: Nanos = 36_525 * DAY;
/// A time that never comes. Arithmetic on times saturates here.
pub const NEVER: Nanos = Nanos::MAX;

/// Converts to seconds.
pub fn seconds(nanos: Nanos) -> f64 {
    nanos as f64 / SECOND as f64
}

/// Converts from seconds, to the nearest nanosecond, saturating at 0 and [`NEVER`].
pub fn nanos(seconds: f64) -> Nanos {
    (seconds * SECOND as f64).round() as Nanos
}

/// So many things per length of time. The two are kept apart so that even spacing is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    /// How many.
    pub amount: f64,
    /// In how long.
    pub per: Nanos,
}

impl Rate {
    /// The rate per second.
    pub fn per_second(self) -> f64 {
        self.amount / seconds(self.per)
    }

    /// The time that `count` things take; [`NEVER`] at a rate of zero.
    pub fn time_for(self, count: u64) -> Nanos {
        match self.amount > 0.0 {
            true => (count as f64 * self.per as f64 / self.amount).round() as Nanos,
            false => NEVER,
        }
    }
}
