//! What may hold an attempt back although a worker is free, and the idle time that each causes.

use super::Engine;
use super::breaker::Circuit;
use super::budget::Tokens;
use super::calendar::Action;
use super::event::{Event, Observer};
use super::line::Admits;
use crate::scenario::Scenario;
use crate::units::{NEVER, Nanos};

/// Why workers are idle although messages wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The messages are behind the heads of their lanes, or belong to a busy worker.
    Order,
    /// `queue.max_in_flight` is reached.
    InFlightLimit,
    /// The breaker is open.
    Breaker,
    /// The retry budget is spent.
    Budget,
}

impl Obstacle {
    /// How many obstacles there are.
    pub const COUNT: usize = Self::Budget as usize + 1;
}

pub(super) struct Gates {
    /// Whether there is any gate at all.
    pub exist: bool,
    pub in_flight: u32,
    pub first_attempts: u64,
    max_in_flight: u32,
    tokens: Option<Tokens>,
    circuit: Option<Circuit>,
    /// When a timer is already set to try them again.
    retry_at: Nanos,
    /// What keeps how many workers idle, and since when.
    idling: Option<(Obstacle, u32, Nanos)>,
    idle_time: [u128; Obstacle::COUNT],
}

impl Gates {
    pub fn new(scenario: &Scenario) -> Self {
        let Scenario { queue, retry, .. } = scenario;
        Self {
            exist: queue.max_in_flight.is_some()
                || retry.budget.is_some()
                || retry.breaker.is_some(),
            in_flight: 0,
            first_attempts: 0,
            max_in_flight: queue.max_in_flight.unwrap_or(u32::MAX),
            tokens: retry.budget.map(Tokens::full),
            circuit: retry.breaker.map(Circuit::closed),
            retry_at: NEVER,
            idling: None,
            idle_time: [0; Obstacle::COUNT],
        }
    }

    fn ready_at(&self) -> (Nanos, Nanos) {
        (
            self.circuit.as_ref().map_or(0, Circuit::ready_at),
            self.tokens.as_ref().map_or(0, Tokens::ready_at),
        )
    }

    /// Which attempts may start `now`.
    #[inline(always)]
    pub fn admit(&self, now: Nanos) -> Admits {
        if !self.exist {
            return Admits { untried: true, tried: true };
        }
        let (circuit_ready, token_ready) = self.ready_at();
        Admits {
            untried: circuit_ready <= now && self.in_flight < self.max_in_flight,
            tried: circuit_ready <= now && token_ready <= now,
        }
    }

    /// A probe must run at once, so it may not go to a buffer.
    pub fn admit_prefetch(&self) -> bool {
        self.circuit.as_ref().is_none_or(Circuit::is_closed)
    }

    pub fn on_attempt(&mut self, now: Nanos, worker: u32, is_retry: bool) {
        if let Some(tokens) = &mut self.tokens {
            tokens.count(now, is_retry);
        }
        if let Some(circuit) = &mut self.circuit {
            circuit.on_attempt(worker);
        }
    }

    /// Worker time left idle by each obstacle, up to `now`.
    pub fn idle_time(&self, now: Nanos) -> [u128; Obstacle::COUNT] {
        let mut time = self.idle_time;
        if let Some((obstacle, workers, since)) = self.idling {
            time[obstacle as usize] += u128::from(workers) * u128::from(now - since);
        }
        time
    }
}

impl<O: Observer> Engine<'_, O> {
    pub(super) fn tell_breaker(&mut self, worker: u32, failed: bool) {
        let Some(circuit) = &mut self.gates.circuit else { return };
        let was_closed = circuit.is_closed();
        circuit.on_run_end(self.now, worker, failed);
        if circuit.is_closed() != was_closed {
            self.emit(Event::BreakerMoved { open: was_closed });
        }
    }

    /// Makes sure that the simulation wakes when time alone opens a gate.
    pub(super) fn watch_gates(&mut self) {
        let (circuit_ready, token_ready) = self.gates.ready_at();
        let opening = if circuit_ready > self.now { circuit_ready } else { token_ready };
        if opening > self.now && (opening < self.gates.retry_at || self.gates.retry_at <= self.now)
        {
            self.gates.retry_at = opening;
            if opening != NEVER {
                self.set_timer(opening, Action::TryGates);
            }
        }
    }

    /// What holds messages back now, and how many.
    pub(super) fn obstacle(&mut self) -> Option<(Obstacle, u32)> {
        let untried = self.messages.backlog - self.gates.in_flight;
        if !self.gates.exist {
            return (untried > 0).then_some((Obstacle::Order, untried));
        }
        let (admits, (circuit_ready, _)) = (self.gates.admit(self.now), self.gates.ready_at());
        let (has_untried, tried) = self.line.waiting(&self.messages);
        let tried = tried + self.pool.woken.len() as u32;
        if circuit_ready > self.now && (has_untried || tried > 0) {
            Some((Obstacle::Breaker, untried + tried))
        } else if has_untried && !admits.untried {
            Some((Obstacle::InFlightLimit, untried))
        } else if tried > 0 && !admits.tried {
            // Under ordering, the rest of each lane waits for the same token.
            Some((Obstacle::Budget, untried + tried))
        } else {
            (untried > 0).then_some((Obstacle::Order, untried))
        }
    }

    /// Notes why workers stay idle until the next instant. No more count than messages wait.
    pub(super) fn note_idling(&mut self) {
        if self.gates.idling.is_some() {
            self.gates.idle_time = self.gates.idle_time(self.now);
        }
        self.gates.idling = match self.pool.idle_count {
            0 => None,
            idle => {
                self.obstacle().map(|(obstacle, waiting)| (obstacle, idle.min(waiting), self.now))
            }
        };
    }
}
