//! What is due when, apart from the ends of runs.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::event::Reason;
use super::messages::{Messages, Ticket};
use crate::units::{NEVER, Nanos};

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    /// A very long run will end one [`REACH`](super::run_ends::REACH) from now.
    NearRunEnd {
        worker: u32,
    },
    /// A sleep or a restart is over.
    Wake {
        worker: u32,
    },
    EndLease(Ticket),
    /// A backoff is over. With a reason, it was the one after the last attempt.
    EndWait(Ticket, Option<Reason>),
    /// The budget or the breaker may let something through.
    TryGates,
    ExpireOldest,
    ExpireDeadLetter(Ticket),
    Scale {
        workers: u32,
    },
    Replay {
        index: u8,
    },
}

impl Action {
    /// The order of actions that are due at one instant.
    fn phase(self) -> u8 {
        match self {
            Self::NearRunEnd { .. } | Self::Wake { .. } => 0,
            Self::EndLease(_) => 1,
            Self::EndWait(..) | Self::TryGates => 2,
            Self::ExpireOldest | Self::ExpireDeadLetter(_) => 3,
            Self::Scale { .. } | Self::Replay { .. } => 4,
        }
    }

    fn is_void(self, messages: &Messages) -> bool {
        matches!(self, Self::EndLease(ticket) | Self::EndWait(ticket, _) | Self::ExpireDeadLetter(ticket)
            if !messages.is_valid(ticket))
    }
}

struct Timer {
    at: Nanos,
    /// The phase in the top byte, then the order of setting.
    rank: u64,
    action: Action,
}

impl Ord for Timer {
    /// Reversed, so that the heap gives the earliest.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.rank).cmp(&(self.at, self.rank))
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for Timer {}

/// The actions that are due, earliest first.
pub(super) struct Timers {
    heap: BinaryHeap<Timer>,
    /// When the earliest is due.
    pub next: Nanos,
    set_so_far: u64,
    sweep_at_length: usize,
}

impl Timers {
    const FEW: usize = 256;

    pub fn new() -> Self {
        Self { heap: BinaryHeap::new(), next: NEVER, set_so_far: 0, sweep_at_length: Self::FEW }
    }

    pub fn set(&mut self, at: Nanos, action: Action, messages: &Messages) {
        // Most leases are void long before they end. Sweeping keeps memory in step with the backlog.
        if self.heap.len() >= self.sweep_at_length {
            self.heap.retain(|timer| !timer.action.is_void(messages));
            self.sweep_at_length = 2 * self.heap.len() + Self::FEW;
        }
        self.set_so_far += 1;
        self.heap.push(Timer {
            at,
            rank: u64::from(action.phase()) << 56 | self.set_so_far,
            action,
        });
        self.note_next();
    }

    /// The next action that is due at `now` and still applies.
    pub fn take_due(&mut self, now: Nanos, messages: &Messages) -> Option<Action> {
        while self.next == now {
            let action = self.heap.pop()?.action;
            self.note_next();
            if !action.is_void(messages) {
                return Some(action);
            }
        }
        None
    }

    pub fn count(&self) -> usize {
        self.heap.len()
    }

    fn note_next(&mut self) {
        self.next = self.heap.peek().map_or(NEVER, |timer| timer.at);
    }
}
