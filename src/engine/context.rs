//! What belongs to the whole simulation rather than to its queue.

use super::action::Action;
use super::event::{Event, Observer};
use super::faults::Faults;
use super::halt::Halt;
use super::switches::Switches;
use super::timers::Timers;
use super::workload::Workload;
use crate::scenario::{Scenario, limits};
use crate::units::Nanos;

/// Events between pauses: a few milliseconds of work.
const EVENTS_PER_PAUSE: u64 = 1 << 17;
/// The limit on events at one instant is this, and so many more for each message in memory.
const EVENTS_PER_INSTANT: u64 = 5_000_000;
const EVENTS_PER_INSTANT_AND_MESSAGE: u64 = 50;

/// The clock, the timers, the observer, the draws and the faults, which a queue's verbs borrow.
pub(super) struct Context<'s, O> {
    pub observer: O,
    pub on: Switches,
    pub timers: Timers,
    pub workload: Workload<'s>,
    pub faults: Faults<'s>,
    now: Nanos,
    events: u64,
    pause_at: u64,
    /// The instant of the last check of the limits, and the events at its first check.
    last_movement: (Nanos, u64),
    halt: Option<Halt>,
}

impl<'s, O: Observer> Context<'s, O> {
    pub fn new(scenario: &'s Scenario, replication: u32, can_fail: bool, observer: O) -> Self {
        Self {
            on: Switches::of(scenario, can_fail) | Switches::LISTENERS,
            observer,
            timers: Timers::new(),
            workload: Workload::new(scenario, replication),
            faults: Faults::new(scenario, replication),
            now: 0,
            events: 0,
            pause_at: 0,
            last_movement: (0, 0),
            halt: None,
        }
    }

    #[inline(always)]
    pub fn now(&self) -> Nanos {
        self.now
    }

    #[inline(always)]
    pub fn move_to(&mut self, instant: Nanos) {
        debug_assert!(instant >= self.now, "time never goes back");
        self.now = instant;
    }

    /// Arrivals, replays, attempts and runs so far: the measure of work done.
    pub fn events(&self) -> u64 {
        self.events
    }

    #[inline(always)]
    pub fn emit(&mut self, event: Event) {
        self.emit_under(self.on, event);
    }

    #[inline(always)]
    pub fn emit_under(&mut self, on: Switches, event: Event) {
        use Event::{Arrived, AttemptStarted, Replayed, RunStarted};
        if let Arrived { .. } | Replayed { .. } | AttemptStarted { .. } | RunStarted { .. } = event
        {
            self.events += 1;
        }
        self.observer.observe_under(on, self.now, event);
    }

    /// Counts work that emits none of those events, so that it too is paused and limited.
    pub fn count_work(&mut self, events: u64) {
        self.events += events;
    }

    pub fn set_timer_after(&mut self, wait: Nanos, action: Action) {
        self.timers.set(self.now.saturating_add(wait), action);
    }

    /// Begins a stretch of work, and gives the switches that hold for it.
    pub fn resume(&mut self) -> Switches {
        self.pause_at = self.events + EVENTS_PER_PAUSE;
        self.on.set(Switches::LISTENERS, self.observer.listens_to_all());
        self.on
    }

    /// Whether it has halted, or done enough work since [`resume`](Self::resume).
    #[inline(always)]
    pub fn must_pause(&self) -> bool {
        self.events >= self.pause_at
    }

    /// Ends the simulation with this error, once the present instant is over.
    #[cold]
    pub fn halt(&mut self, halt: Halt) {
        (self.halt, self.pause_at) = (Some(halt), 0);
    }

    #[inline(always)]
    pub fn is_halted(&self) -> bool {
        self.halt.is_some()
    }

    /// The first limit that has been passed, if so many `messages` are in memory.
    pub fn check_limits(&mut self, messages: usize) -> Result<(), Halt> {
        if self.now != self.last_movement.0 {
            self.last_movement = (self.now, self.events);
        }
        let at_one_instant = EVENTS_PER_INSTANT + EVENTS_PER_INSTANT_AND_MESSAGE * messages as u64;
        let limits = [
            (messages > limits::MESSAGES_IN_MEMORY as usize, Halt::TooManyMessages),
            (self.events > limits::EVENTS, Halt::TooManyEvents),
            (self.events - self.last_movement.1 > at_one_instant, Halt::TimeStandsStill),
            (self.faults.has_too_many_outages(), Halt::TooManyOutages),
        ];
        let passed = limits.into_iter().find_map(|(passed, halt)| passed.then_some(halt));
        self.halt.or(passed).map_or(Ok(()), Err)
    }
}
