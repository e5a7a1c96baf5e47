//! The way of each message that is drawn, and the workers' time on it.

use rustc_hash::FxHashMap;

use super::shot::Shot;
use super::whereabouts::{Location, Move};
use crate::engine::{Event, MessageId, MessageInfo, Use};
use crate::measure::timeline::Stretch;
use crate::units::Nanos;

/// With this many moves and stretches together, a shot is cut short.
const MOST_RECORDS: usize = 30_000;

/// One message's way through the queue.
#[derive(Clone, Debug)]
pub struct Journey {
    /// The message, as it arrived.
    pub message: MessageInfo,
    /// When it was seen to move, where to, and its attempts by then.
    pub moves: Vec<(Nanos, Location, u32)>,
    /// When it began to count as poison.
    pub poison_from: Option<Nanos>,
    /// When its handler was first called.
    pub first_run_at: Option<Nanos>,
    /// When it began to fail.
    pub failing_from: Option<Nanos>,
    /// When its lane went on without it.
    pub left_lane_at: Option<Nanos>,
    /// Whether some of its wait for that first run was head-of-line blocking.
    pub was_blocked: bool,
}

impl Journey {
    fn new(message: MessageInfo) -> Self {
        Self {
            message,
            moves: Vec::new(),
            poison_from: message.poison.then_some(message.arrived_at),
            first_run_at: None,
            failing_from: None,
            left_lane_at: None,
            was_blocked: false,
        }
    }

    fn note(&mut self, now: Nanos, event: Event) {
        let mut fails_from = |at: Nanos| {
            self.failing_from = Some(self.failing_from.map_or(at, |known| known.min(at)));
        };
        match event {
            Event::AttemptFailed { .. } => fails_from(now),
            Event::Spent { on: Use::Failed, from, .. } => fails_from(from),
            Event::RunStarted { .. } => _ = self.first_run_at.get_or_insert(now),
            Event::BecamePoison { .. } => self.poison_from = Some(now),
            Event::LeftLane { .. } => self.left_lane_at = Some(now),
            Event::WasBlocked { .. } => self.was_blocked = true,
            _ => {}
        }
    }
}

pub(super) struct Journeys {
    shot: Shot,
    journeys: FxHashMap<MessageId, Journey>,
    stretches: Vec<Stretch>,
    records: usize,
    /// It is complete only before this time.
    cut_at: Option<Nanos>,
}

impl Journeys {
    pub fn new(shot: Shot) -> Self {
        Self { shot, journeys: FxHashMap::default(), stretches: vec![], records: 0, cut_at: None }
    }

    pub fn hear(&mut self, now: Nanos, event: Event, moved: Option<Move>) {
        let shot = self.shot;
        let Some(message) = event.message().filter(|message| shot.draws(message.id)) else {
            return;
        };
        if self.records >= MOST_RECORDS {
            self.cut_at.get_or_insert(shot.seen_at(now));
        }
        let moved = moved.filter(|_| self.cut_at.is_none());
        if moved.as_ref().is_some_and(|moved| moved.from.is_none()) {
            self.journeys.insert(message.id, Journey::new(message));
        }
        let Some(journey) = self.journeys.get_mut(&message.id) else { return };
        journey.note(now, event);
        match (moved, event) {
            (Some(Move { to, .. }), _) if to.is_final() && now < shot.from => {
                self.journeys.remove(&message.id);
            }
            (Some(Move { to, .. }), _) => {
                let attempts = match event {
                    Event::AttemptStarted { attempt, .. } => attempt,
                    _ => journey.moves.last().map_or(0, |&(.., attempts)| attempts),
                };
                // A location that is left before it is seen would never be drawn.
                let at = shot.seen_at(now);
                let replaced = journey.moves.pop_if(|(last, ..)| *last == at);
                journey.moves.push((at, to, attempts));
                self.records += usize::from(replaced.is_none() && now >= shot.from);
            }
            // A stretch is reported at its end, so it matters after the cut as well.
            (None, Event::Spent { worker, from, to, on, .. })
                if shot.one_in.is_none()
                    && from.max(shot.from) < to
                    && self.cut_at.is_none_or(|cut_at| from < cut_at) =>
            {
                self.stretches.push(Stretch { worker, from, to, on, message });
                self.records += 1;
            }
            _ => {}
        }
    }

    /// The journeys in order of arrival, the stretches, and the cut if there was one.
    pub fn finish(self) -> (Vec<Journey>, Vec<Stretch>, Option<Nanos>) {
        let mut journeys: Vec<_> = self.journeys.into_values().collect();
        journeys.sort_by_key(|journey| journey.message.arrival());
        (journeys, self.stretches, self.cut_at)
    }
}
