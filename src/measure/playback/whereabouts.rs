//! The engine's events, as moves from one location to another.

use rustc_hash::FxHashMap;

use crate::engine::{Event, MessageId};
use crate::scenario::{Scenario, Wait};
use crate::units::Nanos;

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

impl Location {
    /// The name of each kind of location.
    pub const NAMES: [&str; 6] = ["queued", "delivered", "waiting", "done", "dead", "lost"];

    /// Its kind, as an index of [`NAMES`](Self::NAMES).
    pub fn kind(self) -> usize {
        match self {
            Self::Queued => 0,
            Self::Delivered(_) => 1,
            Self::Waiting => 2,
            Self::Done => 3,
            Self::Dead => 4,
            Self::Lost => 5,
        }
    }

    pub(super) fn is_final(self) -> bool {
        matches!(self, Self::Done | Self::Lost)
    }
}

pub(super) struct Move {
    /// `None` for an arrival.
    pub from: Option<Location>,
    pub to: Location,
}

pub(super) struct Whereabouts {
    /// Of every message that can still move.
    locations: FxHashMap<MessageId, Location>,
    failure_waits_for_lease: bool,
    /// When, and which worker.
    last_crash: Option<(Nanos, Location)>,
}

impl Whereabouts {
    pub fn new(scenario: &Scenario) -> Self {
        let failure_waits_for_lease = scenario.retry.wait == Wait::Lease;
        Self { locations: FxHashMap::default(), failure_waits_for_lease, last_crash: None }
    }

    /// The move that this event makes of its message, if any.
    pub fn follow(&mut self, now: Nanos, event: Event) -> Option<Move> {
        let id = event.message()?.id;
        let to = match event {
            Event::Arrived { .. } => {
                self.locations.insert(id, Location::Queued);
                return Some(Move { from: None, to: Location::Queued });
            }
            Event::Crashed { worker, .. } => {
                self.last_crash = Some((now, Location::Delivered(worker)));
                return None;
            }
            Event::AttemptStarted { worker, .. } => Location::Delivered(worker),
            // After any other failure its worker keeps it, or another event says where it goes.
            Event::AttemptFailed { .. }
                if self.failure_waits_for_lease
                    || self.last_crash == Some((now, *self.locations.get(&id)?)) =>
            {
                Location::Waiting
            }
            Event::WaitStarted { worker: None, .. } => Location::Waiting,
            Event::Returned { .. } | Event::Replayed { .. } => Location::Queued,
            Event::Completed { .. } => Location::Done,
            Event::DeadLettered { .. } => Location::Dead,
            Event::Lost { .. } => Location::Lost,
            _ => return None,
        };
        let from = match to.is_final() {
            true => self.locations.remove(&id)?,
            false => std::mem::replace(self.locations.get_mut(&id)?, to),
        };
        Some(Move { from: Some(from), to })
    }
}
