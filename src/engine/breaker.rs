//! A circuit breaker: attempts pause when too many runs fail, and then one probe decides.

use super::window::Window;
use crate::scenario::Breaker;
use crate::units::{NEVER, Nanos};

enum Position {
    Closed {
        runs: Window,
        failures: Window,
    },
    Open {
        until: Nanos,
    },
    /// The next run that this worker ends is the probe.
    Probing {
        worker: u32,
    },
}

pub(super) struct Circuit {
    breaker: Breaker,
    position: Position,
}

impl Circuit {
    pub fn closed(breaker: Breaker) -> Self {
        let position = Position::Closed {
            runs: Window::new(breaker.window),
            failures: Window::new(breaker.window),
        };
        Self { breaker, position }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.position, Position::Closed { .. })
    }

    /// When it next lets an attempt start, if no run ends first. It may be in the past.
    pub fn ready_at(&self) -> Nanos {
        match self.position {
            Position::Closed { .. } => 0,
            Position::Open { until } => until,
            Position::Probing { .. } => NEVER,
        }
    }

    pub fn on_attempt(&mut self, worker: u32) {
        if let Position::Open { .. } = self.position {
            self.position = Position::Probing { worker };
        }
    }

    pub fn on_run_end(&mut self, now: Nanos, worker: u32, failed: bool) {
        let open = Position::Open { until: now + self.breaker.open_for };
        match &mut self.position {
            Position::Closed { runs, failures } => {
                let (runs, failures) = (runs.add(now, 1), failures.add(now, failed.into()));
                let too_many = failures as f64 / runs as f64 >= self.breaker.failure_rate;
                if failed && too_many && runs >= self.breaker.min_runs.into() {
                    self.position = open;
                }
            }
            Position::Probing { worker: prober } if *prober == worker => match failed {
                true => self.position = open,
                false => *self = Self::closed(self.breaker),
            },
            // Runs that began before it opened say nothing new.
            _ => {}
        }
    }
}
