//! A circuit breaker: attempts pause when too many runs fail, and then one probe decides.

use crate::engine::ids::WorkerId;
use crate::engine::window::Window;
use crate::scenario::Breaker;
use crate::units::{NEVER, Nanos};

/// While `Probing`, the next run that `worker` ends is the probe.
enum Position {
    Closed { runs: Window, failures: Window },
    Open { until: Nanos },
    Probing { worker: WorkerId },
}

pub(super) struct Circuit {
    breaker: Breaker,
    position: Position,
}

impl Circuit {
    pub fn closed(breaker: Breaker) -> Self {
        let (runs, failures) = (Window::new(breaker.window), Window::new(breaker.window));
        Self { breaker, position: Position::Closed { runs, failures } }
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

    pub fn on_attempt(&mut self, worker: WorkerId) {
        if let Position::Open { .. } = self.position {
            self.position = Position::Probing { worker };
        }
    }

    /// A worker that is taken down cannot be the probe, so the next attempt is.
    pub fn on_worker_down(&mut self, now: Nanos, id: WorkerId) {
        if matches!(self.position, Position::Probing { worker } if worker == id) {
            self.position = Position::Open { until: now };
        }
    }

    pub fn on_run_end(&mut self, now: Nanos, worker: WorkerId, failed: bool) {
        let open = Position::Open { until: now + self.breaker.open_for };
        match &mut self.position {
            Position::Closed { runs, failures } => {
                let (runs, failures) = (runs.add(now, 1), failures.add(now, failed.into()));
                let too_many = failures as f64 / runs as f64 >= self.breaker.failure_rate;
                if failed && too_many && runs >= u64::from(self.breaker.min_runs) {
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
