//! Where each message was, and what each worker did, over the start of a replication.

use rustc_hash::FxHashMap;

use super::Stretch;
use crate::engine::{Event, MessageId, MessageInfo, Observer, Use};
use crate::scenario::{Scenario, Wait};
use crate::units::Nanos;

/// It stops at the first new instant that brings more messages than this.
const ENOUGH_MESSAGES: usize = 400;
/// It stops here even in the middle of an instant, such as that of a large backlog.
const MOST_MESSAGES: usize = 2_000;
/// The same, for moves and stretches together.
const MOST_RECORDS: usize = 16_000;

/// Where a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// In the queue.
    Queued,
    /// With this worker.
    Delivered(u32),
    /// With the broker, until its backoff or its lease ends.
    Waiting,
    /// Completed.
    Done,
    /// In the DLQ.
    Dead,
    /// Dropped or deleted.
    Lost,
}

/// One message's way through the queue.
#[derive(Clone, Debug)]
pub struct Journey {
    /// The message, as it arrived.
    pub message: MessageInfo,
    /// When it moved, where to, and its attempts by then.
    pub moves: Vec<(Nanos, Location, u32)>,
    /// When it began to count as poison.
    pub poison_from: Option<Nanos>,
    /// When it began to fail.
    pub failing_from: Option<Nanos>,
    /// When its lane went on without it.
    pub left_lane_at: Option<Nanos>,
    /// Whether some of its first wait was head-of-line blocking.
    pub was_blocked: bool,
}

/// The first few hundred messages of a replication, in enough detail to animate.
#[derive(Clone, Debug)]
pub struct Playback {
    /// In order of arrival.
    pub journeys: Vec<Journey>,
    /// Runs, sleeps and restarts that began before the cut.
    pub stretches: Vec<Stretch>,
    /// It is complete only before this time. `None` if it holds the whole replication.
    pub cut_at: Option<Nanos>,
    numbers: FxHashMap<MessageId, usize>,
    records: usize,
    failure_waits_for_lease: bool,
    /// When, and which worker.
    last_crash: Option<(Nanos, u32)>,
}

impl Playback {
    /// An empty playback.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            journeys: Vec::new(),
            stretches: Vec::new(),
            cut_at: None,
            numbers: FxHashMap::default(),
            records: 0,
            failure_waits_for_lease: scenario.retry.wait == Wait::Lease,
            last_crash: None,
        }
    }

    /// The index of a message in `journeys`.
    pub fn number_of(&self, message: MessageInfo) -> Option<usize> {
        self.numbers.get(&message.id).copied()
    }

    fn journey(&mut self, message: MessageInfo) -> Option<&mut Journey> {
        self.number_of(message).map(|number| &mut self.journeys[number])
    }

    fn arrive(&mut self, now: Nanos, message: MessageInfo) {
        let is_new_instant = self.journeys.last().is_some_and(|last| last.message.arrived_at < now);
        if self.journeys.len() >= if is_new_instant { ENOUGH_MESSAGES } else { MOST_MESSAGES } {
            self.cut_at = Some(now);
            return;
        }
        self.numbers.insert(message.id, self.journeys.len());
        self.journeys.push(Journey {
            message,
            moves: vec![(now, Location::Queued, 0)],
            poison_from: message.poison.then_some(now),
            failing_from: None,
            left_lane_at: None,
            was_blocked: false,
        });
    }

    fn follow(&mut self, now: Nanos, event: Event) {
        let waits_for_lease = self.failure_waits_for_lease;
        let crashed = self
            .last_crash
            .filter(|(at, _)| *at == now)
            .map(|(_, worker)| Location::Delivered(worker));
        let Some(journey) = event.message().and_then(|message| self.journey(message)) else {
            return;
        };
        let &(_, before, attempts) = journey.moves.last().expect("it has arrived");
        let (location, attempts) = match event {
            Event::AttemptStarted { worker, attempt, .. } => (Location::Delivered(worker), attempt),
            Event::AttemptFailed { .. } => {
                journey.failing_from.get_or_insert(now);
                // Otherwise its worker keeps it, or another event says where it goes.
                if !waits_for_lease && crashed != Some(before) {
                    return;
                }
                (Location::Waiting, attempts)
            }
            Event::WaitStarted { worker: None, .. } => (Location::Waiting, attempts),
            Event::Returned { .. } | Event::Replayed { .. } => (Location::Queued, attempts),
            Event::Completed { .. } => (Location::Done, attempts),
            Event::DeadLettered { .. } => (Location::Dead, attempts),
            Event::Lost { .. } => (Location::Lost, attempts),
            Event::BecamePoison { .. } => return journey.poison_from = Some(now),
            Event::LeftLane { .. } => return journey.left_lane_at = Some(now),
            _ => return,
        };
        // A location that is left at the same instant would never be drawn.
        journey.moves.pop_if(|(at, ..)| *at == now);
        journey.moves.push((now, location, attempts));
        self.records += 1;
    }

    fn keep(&mut self, stretch: Stretch) {
        if stretch.on == Use::Failed
            && let Some(journey) = self.journey(stretch.message)
        {
            journey.failing_from =
                Some(stretch.from.min(journey.failing_from.unwrap_or(stretch.from)));
        }
        if stretch.from < stretch.to {
            self.stretches.push(stretch);
            self.records += 1;
        }
    }
}

impl Observer for Playback {
    fn observe(&mut self, now: Nanos, event: Event) {
        match (event, self.cut_at) {
            // These two describe earlier times, so they matter after the cut as well.
            (Event::Spent { worker, from, to, on, message: Some(message) }, cut_at) => {
                if cut_at.is_none_or(|cut_at| from < cut_at) {
                    self.keep(Stretch { worker, from, to, on, message });
                }
            }
            (Event::WasBlocked { message, .. }, _) => {
                self.journey(message).into_iter().for_each(|journey| journey.was_blocked = true);
            }
            (_, Some(_)) => {}
            _ if self.records >= MOST_RECORDS => self.cut_at = Some(now),
            (Event::Arrived { message }, _) => self.arrive(now, message),
            (Event::Crashed { worker, .. }, _) => self.last_crash = Some((now, worker)),
            _ => self.follow(now, event),
        }
    }
}
