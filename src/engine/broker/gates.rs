//! What may hold an attempt back although a worker is free: the limits on messages in flight and on
//! their span, the retry budget, the breaker, the rate limit, a pause, and the wait for a poll.

use super::breaker::Circuit;
use super::budget::Tokens;
use super::messages::Messages;
use super::ready::Admits;
use super::span::Span;
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Event, MessageId, Observer};
use crate::engine::gauges::Obstacle;
use crate::engine::ids::{Slot, WorkerId};
use crate::scenario::{Budget, RateLimit, Scenario, next_tick};
use crate::units::{NEVER, Nanos};

pub(super) struct Gates {
    max_in_flight: u32,
    span: Option<Span>,
    tokens: Option<Tokens>,
    circuit: Option<Circuit>,
    rate: Option<Tokens>,
    paused_until: Nanos,
    poll: Option<Poll>,
    /// When a timer is already set to try them again.
    timer_at: Nanos,
}

struct Poll {
    period: Nanos,
    last_run_end: Nanos,
    timer_at: Nanos,
}

impl Poll {
    fn looks(&self, now: Nanos) -> bool {
        now == self.last_run_end || now.is_multiple_of(self.period)
    }
}

impl Gates {
    pub fn new(Scenario { queue, retry, .. }: &Scenario) -> Self {
        let bucket = |RateLimit { rate, burst }| Budget { ratio: 0.0, min_rate: rate, burst };
        Self {
            max_in_flight: queue.max_in_flight.unwrap_or(u32::MAX),
            span: queue.max_span.map(Span::new),
            tokens: retry.budget.map(Tokens::full),
            circuit: retry.breaker.map(Circuit::closed),
            rate: queue.rate_limit.map(bucket).map(Tokens::full),
            paused_until: 0,
            poll: queue.poll.map(|period| Poll { period, last_run_end: 0, timer_at: 0 }),
            timer_at: NEVER,
        }
    }

    /// When each gate that stops every attempt next lets one start.
    fn openings(&self) -> [(Nanos, Obstacle); 3] {
        [
            (self.circuit.as_ref().map_or(0, Circuit::ready_at), Obstacle::Breaker),
            (self.paused_until, Obstacle::Pause),
            (self.rate.as_ref().map_or(0, Tokens::ready_at), Obstacle::RateLimit),
        ]
    }

    /// When all of those, and when the budget, next let an attempt start.
    fn ready_at(&self) -> (Nanos, Nanos) {
        let common = self.openings().into_iter().fold(0, |latest, (at, _)| at.max(latest));
        (common, self.tokens.as_ref().map_or(0, Tokens::ready_at))
    }

    fn is_span_full(&self) -> bool {
        self.span.as_ref().is_some_and(Span::is_full)
    }

    fn is_looked_at(&self, now: Nanos) -> bool {
        self.poll.as_ref().is_none_or(|poll| poll.looks(now))
    }

    pub fn admits(&self, now: Nanos, in_flight: u32) -> Admits {
        let (common_ready, token_ready) = self.ready_at();
        let is_open = common_ready <= now && self.is_looked_at(now);
        Admits {
            untried: is_open && in_flight < self.max_in_flight && !self.is_span_full(),
            tried: is_open && token_ready <= now,
        }
    }

    /// A worker that has its message already need not poll.
    pub fn admits_rerun(&self, now: Nanos) -> bool {
        let (common_ready, token_ready) = self.ready_at();
        common_ready.max(token_ready) <= now
    }

    /// A probe must run at once, so it may not go to a busy worker.
    pub fn admits_prefetch(&self) -> bool {
        self.circuit.as_ref().is_none_or(Circuit::is_closed)
    }

    /// The gate that stops the ready messages, given which kinds there are.
    pub fn obstacle(&self, now: Nanos, in_flight: u32, untried: bool, tried: bool) -> Obstacle {
        match self.openings().into_iter().find(|(at, _)| *at > now) {
            _ if !untried && !tried => Obstacle::Order,
            Some((_, gate)) => gate,
            None if untried && in_flight >= self.max_in_flight => Obstacle::InFlightLimit,
            None if untried && self.is_span_full() => Obstacle::Span,
            None if tried && self.ready_at().1 > now => Obstacle::Budget,
            None if !self.is_looked_at(now) => Obstacle::Pause,
            None => Obstacle::Order,
        }
    }

    pub fn on_attempt(&mut self, now: Nanos, worker: WorkerId, is_retry: bool) {
        if let Some(tokens) = &mut self.tokens {
            tokens.count(now, is_retry);
        }
        if let Some(circuit) = &mut self.circuit {
            circuit.on_attempt(worker);
        }
        if let Some(rate) = &mut self.rate {
            rate.count(now, true);
        }
    }

    pub fn on_first_delivery(&mut self, slot: Slot, id: MessageId) {
        if let Some(span) = &mut self.span {
            span.extend(slot, id);
        }
    }

    pub fn trim_span(&mut self, messages: &Messages) {
        if let Some(span) = &mut self.span {
            span.trim(messages);
        }
    }

    pub fn on_run_end(&mut self, cx: &mut Context<impl Observer>, worker: WorkerId, failed: bool) {
        if let Some(poll) = &mut self.poll {
            poll.last_run_end = cx.now();
        }
        let Some(circuit) = &mut self.circuit else { return };
        let was_closed = circuit.is_closed();
        circuit.on_run_end(cx.now(), worker, failed);
        if circuit.is_closed() != was_closed {
            cx.emit(Event::BreakerMoved { open: was_closed });
        }
    }

    pub fn on_worker_down(&mut self, now: Nanos, worker: WorkerId) {
        if let Some(circuit) = &mut self.circuit {
            circuit.on_worker_down(now, worker);
        }
    }

    pub fn pause(&mut self, until: Nanos) {
        self.paused_until = self.paused_until.max(until);
    }

    /// Makes sure that a timer is set for when time alone opens a gate.
    pub fn set_timer(&mut self, cx: &mut Context<impl Observer>) {
        let (now, (common_ready, token_ready)) = (cx.now(), self.ready_at());
        let opening = if common_ready > now { common_ready } else { token_ready };
        if opening > now && (opening < self.timer_at || self.timer_at <= now) {
            self.timer_at = opening;
            if opening != NEVER {
                cx.timers.set(opening, Action::TryGates);
            }
        }
        // Only what has happened since the last look can make the next one find anything.
        if let Some(poll) = self.poll.as_mut().filter(|it| !it.looks(now) && it.timer_at <= now) {
            poll.timer_at = next_tick(now, Some(poll.period));
            cx.timers.set(poll.timer_at, Action::TryGates);
        }
    }
}
