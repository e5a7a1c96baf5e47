//! Every run and sleep of a replication that is small enough to draw.

use crate::engine::{Event, MessageInfo, Observer, Use};
use crate::units::Nanos;

const MOST_STRETCHES: usize = 400;

/// A stretch of one worker's time that was not idle.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the fields are those of `Event::Spent`")]
pub struct Stretch {
    pub worker: u32,
    pub from: Nanos,
    pub to: Nanos,
    pub on: Use,
    pub message: MessageInfo,
}

/// What each worker did, until there is too much of it.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// In order of their ends.
    pub stretches: Vec<Stretch>,
    /// When messages were dead-lettered or dropped.
    pub given_up: Vec<(Nanos, MessageInfo)>,
}

impl Timeline {
    /// Whether it has outgrown a chart, and so need hear no more.
    pub fn is_too_long(&self) -> bool {
        self.stretches.len() + self.given_up.len() > MOST_STRETCHES
    }
}

impl Observer for Timeline {
    fn observe(&mut self, now: Nanos, event: Event) {
        use crate::engine::Loss::Dropped;
        match event {
            Event::Spent { on: Use::Asleep | Use::Restart, from, to, .. } if from == to => {}
            Event::Spent { worker, from, to, on, message: Some(message) } => {
                self.stretches.push(Stretch { worker, from, to, on, message });
            }
            Event::DeadLettered { message, .. } | Event::Lost { message, loss: Dropped, .. } => {
                self.given_up.push((now, message));
            }
            _ => {}
        }
    }
}
