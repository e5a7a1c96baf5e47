//! The failure history of each message, handed on when the message is dead-lettered.

use rustc_hash::FxHashMap;

use crate::engine::{Cause, Event, MessageId, MessageInfo, Reason};
use crate::scenario::Scenario;
use crate::units::Nanos;

/// One entry into the DLQ.
#[derive(Clone, Copy, Debug)]
pub struct DeadLetter<'a> {
    /// The message.
    pub message: MessageInfo,
    /// The number of its key.
    pub key: u32,
    /// When it was given up.
    pub at: Nanos,
    /// The rule that gave it up.
    pub reason: Reason,
    /// Its attempts, as the cap counts them.
    pub attempts: u32,
    /// The cause of each failed attempt, those before a replay included, with how often it came
    /// in a row.
    pub failures: &'a [(Cause, u32)],
}

/// The histories of the messages that have failed and may yet be dead-lettered.
pub(super) struct Histories {
    failures: FxHashMap<MessageId, Vec<(Cause, u32)>>,
    /// Emptied lists, so that a failure allocates nothing.
    spare: Vec<Vec<(Cause, u32)>>,
    /// When the last replay begins. No later dead letter can fail again.
    last_replay: Option<Nanos>,
}

impl Histories {
    /// No histories yet.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            failures: FxHashMap::default(),
            spare: Vec::new(),
            last_replay: scenario.replays().last().map(|replay| replay.at),
        }
    }

    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.failures.len()
    }

    /// Hears an event, and calls `on_dead_letter` if it is one.
    #[inline(always)]
    pub fn observe(
        &mut self,
        now: Nanos,
        event: Event,
        on_dead_letter: &mut dyn FnMut(&DeadLetter),
    ) {
        match event {
            Event::AttemptFailed { message, cause } => self.add(message.id, cause),
            Event::DeadLettered { message, reason, attempts, key, .. } => {
                let failures = self.failures.get(&message.id).map_or(&[][..], Vec::as_slice);
                on_dead_letter(&DeadLetter { message, key, at: now, reason, attempts, failures });
                if self.last_replay < Some(now) {
                    self.forget(message.id);
                }
            }
            Event::Completed { message, has_failed: true } | Event::Lost { message, .. } => {
                self.forget(message.id)
            }
            _ => {}
        }
    }

    fn add(&mut self, id: MessageId, cause: Cause) {
        let failures =
            self.failures.entry(id).or_insert_with(|| self.spare.pop().unwrap_or_default());
        match failures.last_mut() {
            Some((last, times)) if *last == cause => *times += 1,
            _ => failures.push((cause, 1)),
        }
    }

    fn forget(&mut self, id: MessageId) {
        if let Some(mut failures) = self.failures.remove(&id) {
            failures.clear();
            self.spare.push(failures);
        }
    }
}
