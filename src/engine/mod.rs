//! A checked scenario and a replication number to events.
//!
//! The engine does no I/O, reads no clock and starts no thread. Its caller steps it with
//! [`Engine::advance`], and an [`Observer`] hears what happens.
//!
//! # The states of a message
//!
//! ```text
//!                                            backoff ends
//!                                 +------------------------------------+
//!                        heads    v                                    |
//! arrives    +--------+ its lane +-------+ taken +-----------+ fails +---------+
//! ---------> | Behind | -------> | Ready | ----> | Delivered | ----> | Waiting |
//!            +--------+          +-------+       +-----------+       +---------+
//!                ^                ^                |   |   |           |
//!                |                +----------------+   |   | given up  | given up
//!                |                  lease ends, or     |   v           v
//!                |                  fails with no      | +---------------+
//!                |                  backoff            | |  DeadLetter   |
//!                |                            succeeds | +---------------+
//!                |                                     v   | expires   |
//!                |                               +------+  |           |
//!                |                               | Done | <+           |
//!                |                               +------+              |
//!                +------------------- is replayed ---------------------+
//! ```
//!
//! The four states of the top row are the backlog. From any of them, retention leads to Deleted,
//! `queue.expiry` and `queue.max_length` to that or to DeadLetter, a stale copy's success to Done,
//! and `dlq.lane = "divert"` to DeadLetter. A batch takes messages straight from Behind, and a retry
//! that no longer heads its lane returns there. A delayed message begins by Waiting. A message that
//! is dropped goes to Done, and one that its worker sleeps on stays Delivered.
//!
//! # Who owns what
//!
//! Calls go one way, down this list.
//!
//! - [`Engine`] moves the clock from one instant to the next.
//! - `queue/` holds one queue: its traffic, its pool of workers and its broker.
//! - `broker/` holds its messages, lanes, gates and DLQ. Only it can change a message.
//! - `context.rs` holds what queues would share: the clock, the timers, the draws and the faults.

mod action;
mod broker;
mod by_job;
mod context;
mod divisor;
mod event;
mod faults;
mod gauges;
mod halt;
mod ids;
mod keys;
mod lengths;
mod luck;
mod outages;
mod queue;
mod script;
mod switches;
#[cfg(test)]
mod tests;
mod timers;
mod traffic;
mod upcoming;
mod window;
mod workload;

pub(crate) use by_job::ByJob;
pub use event::{
    Arrival, Cause, Event, Loss, MessageId, MessageInfo, Observer, Odds, Reason, TrafficSource, Use,
};
pub use gauges::{Gauges, Obstacle};
pub use halt::Halt;
pub(crate) use keys::Keys;
pub(crate) use outages::random_outages;
pub(crate) use script::scripted;
pub use switches::Switches;

use crate::scenario::{Scenario, limits};
use crate::units::{LONGEST, NEVER, Nanos};
use context::Context;
use queue::Queue;
use switches::specialized;

/// Whether failures happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conditions {
    /// As the scenario says.
    AsWritten,
    /// The baseline: the same messages, but every run succeeds and nothing cuts one short.
    NothingFails,
}

/// Why [`Engine::advance`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It did a few milliseconds of work. Call it again.
    Paused,
    /// Everything before the time asked for has happened.
    Reached,
    /// The simulation is over. Call [`Engine::finish`].
    Ended,
}

/// One replication of a scenario.
pub struct Engine<'s, O> {
    duration: Option<Nanos>,
    context: Context<'s, O>,
    queue: Queue<'s>,
    /// Where it must end by itself and may not: its last progress, and the events by then.
    last_progress: Option<((Nanos, u32), u64)>,
}

impl<'s, O: Observer> Engine<'s, O> {
    /// Sets up a replication at time 0. Its number and the scenario's seed fix every draw.
    pub fn new(
        scenario: &'s Scenario,
        replication: u32,
        conditions: Conditions,
        observer: O,
    ) -> Self {
        let can_fail = conditions == Conditions::AsWritten;
        let mut context = Context::new(scenario, replication, can_fail, observer);
        let queue = Queue::new(&mut context, scenario, can_fail);
        let may_not_end = scenario.duration.is_none() && scenario.may_go_in_circles();
        let last_progress = may_not_end.then_some((queue.progress(), 0));
        Self { duration: scenario.duration, context, queue, last_progress }
    }

    /// Simulates everything before `until`, or as much of it as comes before a pause or the end.
    pub fn advance(&mut self, until: Nanos) -> Result<Progress, Halt> {
        let end = self.duration.unwrap_or(LONGEST + 1);
        let until = until.min(end);
        let on = self.context.resume();
        let progress = specialized!(Self::simulate, &mut *self, on, until);
        if progress == Progress::Ended {
            return Ok(progress);
        }
        self.context.check_limits(self.messages_in_memory())?;
        if progress == Progress::Paused {
            return self.check_progress().map(|()| progress);
        }
        if self.duration.is_none() && self.next_instant() >= end {
            return Err(Halt::Endless(self.queue.why_endless(self.context.now())));
        }
        self.context.move_to(self.context.now().max(until));
        Ok(if until == end { Progress::Ended } else { progress })
    }

    #[inline(always)]
    fn simulate(&mut self, on: Switches, until: Nanos) -> Progress {
        loop {
            if on.has(Switches::OPEN_END) && self.queue.is_drained() {
                return Progress::Ended;
            }
            let next = self.next_instant();
            if next >= until {
                return Progress::Reached;
            }
            self.context.move_to(next);
            let must_dispatch = self.queue.settle(&mut self.context, on);
            if must_dispatch {
                self.queue.dispatch(&mut self.context, on);
            }
            self.queue.note_obstacle(on, next);
            if must_dispatch && self.context.must_pause() {
                return Progress::Paused;
            }
        }
    }

    #[inline(always)]
    fn next_instant(&self) -> Nanos {
        self.queue.next_instant().min(self.context.timers.next())
    }

    fn check_progress(&mut self) -> Result<(), Halt> {
        let (progress, events) = (self.queue.progress(), self.context.events());
        match &mut self.last_progress {
            Some(last) if last.0 != progress => *last = (progress, events),
            Some((_, since)) if events - *since > limits::EVENTS_WITHOUT_PROGRESS => {
                return Err(Halt::Endless(
                    "the same messages are tried, or the workers restarted, again and again, and nothing is resolved",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Settles the last instant, at which runs end but none starts, and reports what is cut off.
    /// Hands back the observer with the last gauges.
    pub fn finish(mut self) -> (O, Gauges) {
        self.queue.settle_last(&mut self.context);
        let gauges = self.gauges();
        self.queue.cut_off(&mut self.context);
        (self.context.observer, gauges)
    }

    /// Advances to the end, and finishes.
    pub fn run(mut self) -> Result<(O, Gauges), Halt> {
        while self.advance(NEVER)? != Progress::Ended {}
        Ok(self.finish())
    }

    /// The observer, to read or change between steps.
    pub fn observer(&mut self) -> &mut O {
        &mut self.context.observer
    }

    /// The state now.
    pub fn gauges(&self) -> Gauges {
        self.queue.gauges(self.context.now())
    }

    /// Arrivals, attempts and runs so far.
    pub fn events(&self) -> u64 {
        self.context.events()
    }

    /// The memory that it holds, as a number of messages that would take as much.
    pub fn messages_in_memory(&self) -> usize {
        // A timer takes about half the memory of a message.
        self.queue.weight() + self.context.timers.count() / 2
    }
}
