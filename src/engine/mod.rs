//! A checked scenario and a replication number to events.
//!
//! The engine does no I/O, reads no clock and starts no thread. Its caller steps it with
//! [`Engine::advance`], and an [`Observer`] hears what happens. Each mechanism has a file; those
//! that touch several parts of the state are `impl` blocks of [`Engine`].

mod backlog;
mod breaker;
mod budget;
mod calendar;
mod dispatch;
mod dlq;
mod ending;
mod event;
mod failure;
mod faults;
mod gates;
mod halt;
mod lanes;
mod leases;
mod line;
mod luck;
mod messages;
mod retry;
mod run_ends;
mod runs;
mod stalls;
mod traffic;
mod traits;
mod window;
mod workers;

pub use event::{Arrival, Cause, Event, Loss, MessageId, Observer, Reason, Source, Tag, Use};
pub(crate) use faults::random_outages;
pub use gates::Obstacle;
pub use halt::Halt;
pub(crate) use traits::scripted;

use crate::scenario::{Requeue, Scenario, limits};
use crate::units::{LONGEST, NEVER, Nanos};
use calendar::{Action, Timers};
use messages::{Messages, NONE, Slot};
use run_ends::{REACH, RunEnds};
use workers::{Activity, Delivery, Pool};

/// Events between pauses: a few milliseconds of work.
const EVENTS_PER_PAUSE: u64 = 1 << 17;
/// The limit on events at one instant is this, and so many more for each message in memory.
const EVENTS_PER_INSTANT: u64 = 5_000_000;
const EVENTS_PER_INSTANT_AND_MESSAGE: u64 = 50;

/// Whether failures happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conditions {
    /// As the scenario says.
    AsWritten,
    /// The baseline: the same messages, but every run succeeds and no lease or timeout ends.
    NothingFails,
}

/// Why [`Engine::advance`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It did a good deal of work. Call it again.
    Paused,
    /// Everything before the time asked for has happened.
    Reached,
    /// The simulation is over. Call [`Engine::finish`].
    Ended,
}

/// The state at an instant, and the running totals that no single event shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gauges {
    /// The instant.
    pub now: Nanos,
    /// Messages that have arrived and are not resolved.
    pub backlog: u32,
    /// Those of them that have not been delivered yet.
    pub untried: u32,
    /// First deliveries so far.
    pub first_attempts: u64,
    /// The age of the oldest message in the backlog.
    pub oldest_age: Option<Nanos>,
    /// Head-of-line blocking so far, in message-nanoseconds.
    pub blocked_time: u128,
    /// Workers x time so far, in nanoseconds.
    pub offered_time: u128,
    /// Worker-nanoseconds left idle beside waiting messages so far, by [`Obstacle`].
    pub obstructed_time: [u128; Obstacle::COUNT],
}

/// One replication of a scenario.
pub struct Engine<'s, O> {
    /// Hears every event.
    pub observer: O,
    scenario: &'s Scenario,
    conditions: Conditions,
    now: Nanos,
    luck: luck::Luck,
    traffic: traffic::Traffic<'s>,
    traits: traits::Traits<'s>,
    faults: faults::Faults<'s>,
    messages: Messages,
    line: line::Line,
    lanes: lanes::Lanes,
    pool: Pool,
    gates: gates::Gates,
    dlq: dlq::DeadLetters,
    run_ends: RunEnds,
    timers: Timers,
    leased: bool,
    /// Whether a delivery is no more than a message and an idle worker: there is no lease, gate,
    /// prefetch, batch or owner of lanes. One test then skips them all.
    delivery_is_plain: bool,
    timeout: Nanos,
    retention_is_watched: bool,
    /// Scalings and replays that are not over.
    scripted_actions: usize,
    /// Reused, so that a failure allocates nothing.
    spare_group: Vec<Delivery>,
    /// The first few waits, where they have no jitter.
    fixed_waits: Vec<Nanos>,
    events: u64,
    pause_at: u64,
    /// The time of the first pause at this instant, and the events by then.
    last_movement: (Nanos, u64),
    halt: Option<Halt>,
}

impl<'s, O: Observer> Engine<'s, O> {
    /// Sets up a replication at time 0. Its number and the scenario's seed fix every draw.
    pub fn new(
        scenario: &'s Scenario,
        replication: u32,
        conditions: Conditions,
        observer: O,
    ) -> Self {
        let (queue, luck) = (&scenario.queue, luck::Luck::new(scenario.seed, replication));
        let (lanes, can_fail) = (lanes::Lanes::new(scenario), conditions == Conditions::AsWritten);
        let owners = if lanes.are_owned() { queue.most_workers() } else { 0 };
        let (gates, leased) = (gates::Gates::new(scenario), can_fail && !queue.leases.is_empty());
        let delivery_is_plain =
            !(leased || gates.exist || lanes.are_owned() || queue.prefetch > 1 || queue.batch > 1);
        let backoff = &scenario.retry.backoff;
        let mut engine = Self {
            observer,
            scenario,
            conditions,
            now: 0,
            luck,
            traffic: traffic::Traffic::new(scenario, luck),
            traits: traits::Traits::new(scenario, luck),
            faults: faults::Faults::new(scenario, replication),
            messages: Messages::new(),
            line: line::Line::new(scenario.retry.requeue == Requeue::Front, owners),
            lanes,
            pool: Pool::new(queue),
            gates,
            dlq: dlq::DeadLetters::new(scenario),
            run_ends: RunEnds::new(queue.most_workers()),
            timers: Timers::new(),
            leased,
            delivery_is_plain,
            timeout: queue.timeout.filter(|_| can_fail).unwrap_or(NEVER),
            retention_is_watched: false,
            scripted_actions: 0,
            spare_group: Vec::new(),
            fixed_waits: (1..=32)
                .filter(|_| !backoff.is_random())
                .map(|attempt| backoff.nominal(attempt))
                .collect(),
            events: 0,
            pause_at: 0,
            last_movement: (0, 0),
            halt: None,
        };
        engine.resize_pool(queue.workers);
        let scales =
            queue.scales.iter().map(|scale| (scale.at, Action::Scale { workers: scale.workers }));
        let replays = scenario
            .dlq
            .replays
            .iter()
            .zip(0..)
            .map(|(replay, index)| (replay.at, Action::Replay { index }));
        for (at, action) in
            scales.chain(replays).filter(|(at, _)| *at < scenario.duration.unwrap_or(NEVER))
        {
            engine.set_timer(at, action);
            engine.scripted_actions += 1;
        }
        engine
    }

    /// Simulates everything before `until`, or as much of it as comes before a pause or the end.
    #[inline(never)]
    pub fn advance(&mut self, until: Nanos) -> Result<Progress, Halt> {
        let end = self.scenario.duration.unwrap_or(LONGEST + 1);
        let until = until.min(end);
        self.pause_at = self.events + EVENTS_PER_PAUSE;
        let is_open_ended = self.scenario.duration.is_none();
        let notes_idling = self.lanes.exist || self.gates.exist;
        loop {
            if is_open_ended && self.is_drained() {
                return Ok(Progress::Ended);
            }
            let next = self.run_ends.next.min(self.traffic.next()).min(self.timers.next);
            if next >= until {
                self.check_limits()?;
                if is_open_ended && next >= end {
                    return Err(Halt::Endless(self.why_endless()));
                }
                self.now = self.now.max(until);
                return Ok(if until == end { Progress::Ended } else { Progress::Reached });
            }
            self.now = next;
            self.settle();
            self.dispatch();
            if notes_idling {
                if self.gates.exist {
                    self.watch_gates();
                }
                self.note_idling();
            }
            if self.events >= self.pause_at {
                return self.check_limits().map(|()| Progress::Paused);
            }
        }
    }

    /// Runs to the end, and hands back the observer with the last gauges.
    pub fn run(mut self) -> Result<(O, Gauges), Halt> {
        while self.advance(NEVER)? != Progress::Ended {}
        Ok(self.finish())
    }

    /// Does everything that is due now, in the fixed order, before any worker chooses.
    #[inline(always)]
    fn settle(&mut self) {
        while self.run_ends.next == self.now {
            self.end_run();
        }
        if self.timers.next == self.now {
            self.fire_timers();
        }
        while self.traffic.next() == self.now && self.halt.is_none() {
            self.arrive();
        }
    }

    #[inline(never)]
    fn fire_timers(&mut self) {
        while let Some(action) = self.timers.take_due(self.now, &self.messages) {
            match action {
                Action::Wake { worker } if self.pool[worker].activity == Activity::Asleep => {
                    self.end_sleep(worker)
                }
                Action::Wake { worker } => self.end_restart(worker),
                Action::EndLease(ticket) => self.end_lease(ticket.slot),
                Action::EndWait(ticket, giving_up) => self.end_wait(ticket.slot, giving_up),
                Action::NearRunEnd { worker } => {
                    self.run_ends.add(self.now, worker, self.now + REACH)
                }
                Action::TryGates => {}
                Action::ExpireOldest => self.expire_oldest(),
                Action::ExpireDeadLetter(ticket) => self.expire_dead_letter(ticket.slot),
                Action::Scale { workers } => {
                    self.emit(Event::Scaled { workers });
                    self.resize_pool(workers);
                    self.scripted_actions -= 1;
                }
                Action::Replay { index } => {
                    self.scripted_actions -= usize::from(self.continue_replay(index))
                }
            }
        }
    }

    /// Makes `advance` return this error once the present instant is over.
    #[cold]
    fn halt(&mut self, halt: Halt) {
        (self.halt, self.pause_at) = (Some(halt), 0);
    }

    fn check_limits(&mut self) -> Result<(), Halt> {
        if self.now != self.last_movement.0 {
            self.last_movement = (self.now, self.events);
        }
        let at_one_instant =
            EVENTS_PER_INSTANT + EVENTS_PER_INSTANT_AND_MESSAGE * self.messages.room() as u64;
        let limits = [
            (
                self.messages_in_memory() > limits::MESSAGES_IN_MEMORY as usize,
                Halt::TooManyMessages,
            ),
            (self.events > limits::EVENTS, Halt::TooManyEvents),
            (self.events - self.last_movement.1 > at_one_instant, Halt::TimeStandsStill),
            (self.faults.random_outage_count > limits::RANDOM_OUTAGES, Halt::TooManyOutages),
        ];
        self.halt
            .or(limits.into_iter().find_map(|(passed, halt)| passed.then_some(halt)))
            .map_or(Ok(()), Err)
    }

    /// Arrivals, attempts and runs so far.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// The memory that it holds, as a number of messages that would take as much.
    pub fn messages_in_memory(&self) -> usize {
        // A lane and its place in line weigh about two messages; a timer or a copy, half of one.
        self.messages.room()
            + 2 * self.lanes.count()
            + (self.timers.count() + self.pool.buffered) / 2
    }

    /// The state now.
    pub fn gauges(&self) -> Gauges {
        let (now, backlog) = (self.now, self.messages.backlog);
        Gauges {
            now,
            backlog,
            untried: backlog - self.gates.in_flight,
            first_attempts: self.gates.first_attempts,
            oldest_age: self
                .messages
                .younger_than(NONE)
                .map(|oldest| now - self.messages.queued_at(oldest)),
            blocked_time: self.lanes.stalls.blocked_time(now),
            offered_time: self.pool.offered_time(now),
            obstructed_time: self.gates.idle_time(now),
        }
    }

    #[inline(always)]
    fn emit(&mut self, event: Event) {
        self.observer.observe(self.now, event);
    }

    fn set_timer(&mut self, at: Nanos, action: Action) {
        self.timers.set(at, action, &self.messages);
    }

    /// Reports what a worker has done since its last report.
    fn spend(&mut self, worker: u32, on: Use, slot: Option<Slot>) {
        let from = std::mem::replace(&mut self.pool[worker].since, self.now);
        self.report_stretch(worker, from, self.now, on, slot);
    }

    #[inline(never)]
    fn report_stretch(&mut self, worker: u32, from: Nanos, to: Nanos, on: Use, slot: Option<Slot>) {
        let message = slot.map(|slot| self.messages[slot].tag());
        self.emit(Event::Spent { worker, from, to, on, message });
    }
}
