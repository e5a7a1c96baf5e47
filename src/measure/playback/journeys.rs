//! The way of each message that is drawn, and the workers' time on it.

use rustc_hash::FxHashMap;

use super::shot::Shot;
use super::whereabouts::{Location, Move};
use crate::engine::{Event, MessageId, MessageInfo, Use};
use crate::units::Nanos;

/// With this many moves and spells together, a shot is cut short.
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

/// A stretch of one worker's time that was not idle. A restart is on no message.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the fields are those of `Event::Spent`")]
pub struct Spell {
    pub worker: u32,
    pub from: Nanos,
    pub to: Nanos,
    pub on: Use,
    pub message: Option<MessageId>,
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
    spells: Vec<Spell>,
    records: usize,
    /// It is complete only before this time.
    cut_at: Option<Nanos>,
}

impl Journeys {
    pub fn new(shot: Shot) -> Self {
        Self { shot, journeys: FxHashMap::default(), spells: vec![], records: 0, cut_at: None }
    }

    pub fn hear(&mut self, now: Nanos, event: Event, moved: Option<Move>) {
        let shot = self.shot;
        if self.records >= MOST_RECORDS {
            self.cut_at.get_or_insert(shot.seen_at(now));
        }
        // A spell is reported at its end, so it matters after the cut as well.
        if let Event::Spent { worker, from, to, on, message } = event
            && (on != Use::Idle && shot.one_in.is_none() && from.max(shot.from) < to)
            && self.cut_at.is_none_or(|cut_at| from < cut_at)
        {
            let message = message.map(|message| message.id);
            self.spells.push(Spell { worker, from, to, on, message });
            self.records += 1;
        }
        let Some(message) = event.message().filter(|message| shot.draws(message.id)) else {
            return;
        };
        let moved = moved.filter(|_| self.cut_at.is_none());
        if moved.as_ref().is_some_and(|moved| moved.from.is_none()) {
            self.journeys.insert(message.id, Journey::new(message));
        }
        let Some(journey) = self.journeys.get_mut(&message.id) else { return };
        journey.note(now, event);
        let Some(Move { to, .. }) = moved else { return };
        if to.is_final() && now < shot.from {
            self.journeys.remove(&message.id);
            return;
        }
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

    /// The journeys in order of arrival, the spells, and the cut if there was one.
    pub fn finish(self) -> (Vec<Journey>, Vec<Spell>, Option<Nanos>) {
        let mut journeys: Vec<_> = self.journeys.into_values().collect();
        journeys.sort_by_key(|journey| journey.message.arrival());
        (journeys, self.spells, self.cut_at)
    }
}
