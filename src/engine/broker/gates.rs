//! What may hold an attempt back although a worker is free: the limit on messages in flight, the
//! retry budget and the breaker.

use super::breaker::Circuit;
use super::budget::Tokens;
use super::ready::Admits;
use crate::engine::context::Context;
use crate::engine::event::{Event, Observer};
use crate::engine::gauges::Obstacle;
use crate::engine::ids::WorkerId;
use crate::engine::timers::Action;
use crate::scenario::Scenario;
use crate::units::{NEVER, Nanos};

pub(super) struct Gates {
    max_in_flight: u32,
    tokens: Option<Tokens>,
    circuit: Option<Circuit>,
    /// When a timer is already set to try them again.
    timer_at: Nanos,
}

impl Gates {
    /// `None` if the scenario has no gate.
    pub fn new(Scenario { queue, retry, .. }: &Scenario) -> Option<Self> {
        let (tokens, circuit) =
            (retry.budget.map(Tokens::full), retry.breaker.map(Circuit::closed));
        let exist = queue.max_in_flight.is_some() || tokens.is_some() || circuit.is_some();
        let max_in_flight = queue.max_in_flight.unwrap_or(u32::MAX);
        exist.then_some(Self { max_in_flight, tokens, circuit, timer_at: NEVER })
    }

    /// When the breaker, and the budget, next let an attempt start.
    fn ready_at(&self) -> (Nanos, Nanos) {
        let circuit = self.circuit.as_ref().map_or(0, Circuit::ready_at);
        (circuit, self.tokens.as_ref().map_or(0, Tokens::ready_at))
    }

    pub fn admits(&self, now: Nanos, in_flight: u32) -> Admits {
        let (circuit_ready, token_ready) = self.ready_at();
        Admits {
            untried: circuit_ready <= now && in_flight < self.max_in_flight,
            tried: circuit_ready <= now && token_ready <= now,
        }
    }

    /// A probe must run at once, so it may not go to a busy worker.
    pub fn admits_prefetch(&self) -> bool {
        self.circuit.as_ref().is_none_or(Circuit::is_closed)
    }

    /// The gate that stops the ready messages, given which kinds there are.
    pub fn obstacle(&self, now: Nanos, in_flight: u32, untried: bool, tried: bool) -> Obstacle {
        let admits = self.admits(now, in_flight);
        if self.ready_at().0 > now && (untried || tried) {
            Obstacle::Breaker
        } else if untried && !admits.untried {
            Obstacle::InFlightLimit
        } else if tried && !admits.tried {
            Obstacle::Budget
        } else {
            Obstacle::Order
        }
    }

    pub fn on_attempt(&mut self, now: Nanos, worker: WorkerId, is_retry: bool) {
        if let Some(tokens) = &mut self.tokens {
            tokens.count(now, is_retry);
        }
        if let Some(circuit) = &mut self.circuit {
            circuit.on_attempt(worker);
        }
    }

    pub fn on_run_end(&mut self, cx: &mut Context<impl Observer>, worker: WorkerId, failed: bool) {
        let Some(circuit) = &mut self.circuit else { return };
        let was_closed = circuit.is_closed();
        circuit.on_run_end(cx.now(), worker, failed);
        if circuit.is_closed() != was_closed {
            cx.emit(Event::BreakerMoved { open: was_closed });
        }
    }

    /// Makes sure that a timer is set for when time alone opens a gate.
    pub fn set_timer(&mut self, cx: &mut Context<impl Observer>) {
        let (now, (circuit_ready, token_ready)) = (cx.now(), self.ready_at());
        let opening = if circuit_ready > now { circuit_ready } else { token_ready };
        if opening > now && (opening < self.timer_at || self.timer_at <= now) {
            self.timer_at = opening;
            if opening != NEVER {
                cx.timers.set(opening, Action::TryGates);
            }
        }
    }
}
