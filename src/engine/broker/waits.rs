//! How long a wait in the broker really lasts, and how many copies it makes.

use crate::scenario::{Scenario, next_tick};
use crate::units::Nanos;

pub(super) struct Waits<'s> {
    scenario: &'s Scenario,
    /// Under `retry.wait_in_order`, when the latest wait ends.
    last_end: Nanos,
}

impl<'s> Waits<'s> {
    pub fn new(scenario: &'s Scenario) -> Self {
        Self { scenario, last_end: 0 }
    }

    /// Begins a wait that asks for `length`. Gives its end, and the copies that run with it then.
    pub fn begin(&mut self, now: Nanos, length: Nanos) -> (Nanos, u64) {
        let retry = &self.scenario.retry;
        let mut end = next_tick(now.saturating_add(length), retry.poll);
        if retry.wait_in_order {
            end = end.max(self.last_end);
            self.last_end = end;
        }
        (end, self.scenario.copies_of_wait(now, end))
    }
}
