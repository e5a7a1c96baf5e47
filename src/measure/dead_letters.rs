//! The failure history of each message, which says what killed it when it is given up.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::direct_map::DirectMap;
use crate::engine::{Cause, Event, Loss, MessageId, MessageInfo, Reason};
use crate::scenario::Scenario;
use crate::units::{NEVER, Nanos};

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

/// Hears each entry into the DLQ.
pub type Listener<'a> = dyn FnMut(&DeadLetter) + Send + 'a;

/// As [`DeadLetter::failures`]. Most messages fail in one way, which then allocates nothing.
type Failures = SmallVec<[(Cause, u32); 2]>;

/// The histories of the messages that have failed and may yet be dead-lettered.
pub(super) struct Histories {
    failures: DirectMap<MessageId, Failures>,
    /// When the last replay begins. No later dead letter can fail again.
    last_replay: Option<Nanos>,
    /// Whether the DLQ may delete a dead letter, whose loss then has the cause of its death.
    dlq_deletes: bool,
}

impl Histories {
    /// No histories yet.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            failures: DirectMap::default(),
            last_replay: scenario.replays().last().map(|replay| replay.at),
            dlq_deletes: scenario.dlq.max_depth.is_some()
                || (scenario.dlq.retention)
                    .is_some_and(|retention| retention <= scenario.duration.unwrap_or(NEVER)),
        }
    }

    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.failures.displaced()
    }

    /// Hears an event, and tells the `listener` if it is a dead letter. Gives the event back with a
    /// good message's death put down to what used up its attempts, not to its last failure.
    #[inline(always)]
    pub fn observe(
        &mut self,
        now: Nanos,
        mut event: Event,
        listener: Option<&mut Listener>,
    ) -> Event {
        match &mut event {
            Event::AttemptFailed { message, cause } if !message.poison || listener.is_some() => {
                self.add(message.id, *cause)
            }
            &mut Event::DeadLettered { message, reason, ref mut cause, attempts, key, .. } => {
                let failures = self.of(message.id);
                if reason != Reason::Permanent {
                    *cause = blame(failures, *cause);
                }
                if let Some(listener) = listener {
                    listener(&DeadLetter { message, key, at: now, reason, attempts, failures });
                }
                if self.last_replay < Some(now) && (message.poison || !self.dlq_deletes) {
                    self.forget(message.id);
                }
            }
            Event::Lost { message, loss, cause } => {
                if *loss != Loss::Retention {
                    *cause = blame(self.of(message.id), *cause);
                }
                self.forget(message.id)
            }
            Event::Completed { message, has_failed: true } => self.forget(message.id),
            _ => {}
        }
        event
    }

    fn of(&mut self, id: MessageId) -> &[(Cause, u32)] {
        self.failures.get(id).map_or(&[], |failures| failures)
    }

    fn add(&mut self, id: MessageId, cause: Cause) {
        let failures = self.failures.get_or_add(id);
        match failures.last_mut() {
            Some((last, times)) if *last == cause => *times += 1,
            _ => failures.push((cause, 1)),
        }
    }

    fn forget(&mut self, id: MessageId) {
        self.failures.remove(id);
    }
}

/// The cause of most of the failures. Chance loses a tie, and otherwise the later cause wins it.
/// A `last` cause that is no failure of an attempt, such as a diverted lane, stands.
fn blame(failures: &[(Cause, u32)], last: Cause) -> Cause {
    if failures.len() < 2 || failures.last().is_some_and(|&(cause, _)| cause != last) {
        return last;
    }
    let mut counts = BTreeMap::<Cause, (u64, usize)>::new();
    for (place, &(cause, times)) in failures.iter().enumerate() {
        let (count, latest) = counts.entry(cause).or_default();
        (*count, *latest) = (*count + u64::from(times), place);
    }
    let weight = |&(cause, (count, latest)): &(Cause, (u64, usize))| {
        (count, cause != Cause::Transient, latest)
    };
    counts.into_iter().max_by_key(weight).map_or(last, |(cause, _)| cause)
}
