//! The line: the messages that a worker may take, in the order in which it must take them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::event::Arrival;
use super::messages::{Flags, Messages, NONE, Slot, Ticket};
use crate::units::Nanos;

/// Which kinds of message may be taken now.
#[derive(Clone, Copy)]
pub(super) struct Admits {
    pub untried: bool,
    pub tried: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    since: Nanos,
    arrival: Arrival,
    pub ticket: Ticket,
}

impl Place {
    #[inline(always)]
    pub fn new(since: Nanos, ticket: Ticket, messages: &Messages) -> Self {
        Self { since, arrival: messages[ticket.slot].tag().arrival(), ticket }
    }
}

#[derive(Clone, Default)]
struct Heap(BinaryHeap<Reverse<Place>>);

impl Heap {
    /// The first place whose message is still in line.
    #[inline(always)]
    fn first(&mut self, messages: &Messages) -> Option<Place> {
        while !messages.is_valid(self.0.peek()?.0.ticket) {
            self.0.pop();
        }
        self.0.peek().map(|first| first.0)
    }

    fn take(&mut self, messages: &Messages) -> Option<Place> {
        self.first(messages).and_then(|_| self.0.pop()).map(|first| first.0)
    }
}

/// Kept apart because a gate may stop one kind and not the other.
#[derive(Clone, Default)]
struct Heaps {
    untried: Heap,
    tried: Heap,
}

impl Heaps {
    fn push(&mut self, place: Place, messages: &Messages) {
        let is_tried = messages[place.ticket.slot].is(Flags::IN_FLIGHT);
        if is_tried { &mut self.tried } else { &mut self.untried }.0.push(Reverse(place));
    }
}

pub(super) struct Line {
    retries_first: bool,
    /// Without lanes, untried messages join in order, so a list through them does for a heap.
    first_listed: Slot,
    last_listed: Slot,
    open: Heaps,
    /// Under partitioned ordering, the places whose own worker had no room.
    parked: Vec<Heaps>,
}

impl Line {
    pub fn new(retries_first: bool, owners: u32) -> Self {
        let parked = vec![Heaps::default(); owners as usize];
        Self {
            retries_first,
            first_listed: NONE,
            last_listed: NONE,
            open: Heaps::default(),
            parked,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.first_listed == NONE && self.open.tried.0.is_empty() && self.open.untried.0.is_empty()
    }

    /// Adds an untried message that has no lane.
    #[inline(always)]
    pub fn append(&mut self, slot: Slot, messages: &mut Messages) {
        messages[slot].next = NONE;
        match self.first_listed {
            NONE => self.first_listed = slot,
            _ => messages[self.last_listed].next = slot,
        }
        self.last_listed = slot;
    }

    pub fn insert(&mut self, place: Place, messages: &Messages) {
        self.open.push(place, messages);
    }

    /// Removes the first message that may be taken.
    #[inline(always)]
    pub fn take(&mut self, admits: Admits, messages: &Messages) -> Option<Taken> {
        let listed = Some(self.first_listed).filter(|&slot| slot != NONE && admits.untried);
        if admits.tried
            && let Some(tried) = self.open.tried.first(messages)
        {
            let untried = match listed {
                Some(slot) => Some((messages.queued_at(slot), messages[slot].tag().arrival())),
                None if admits.untried => {
                    self.open.untried.first(messages).map(|place| (place.since, place.arrival))
                }
                None => None,
            };
            if self.retries_first
                || untried.is_none_or(|untried| (tried.since, tried.arrival) < untried)
            {
                return self.open.tried.take(messages).map(Taken::Placed);
            }
        }
        match listed {
            Some(slot) => {
                self.first_listed = messages[slot].next;
                Some(Taken::Listed(slot))
            }
            None if admits.untried && !self.open.untried.0.is_empty() => {
                self.open.untried.take(messages).map(Taken::Placed)
            }
            None => None,
        }
    }

    /// Forgets a message that was resolved while in line. A listed one is always the first, since
    /// only retention can resolve it.
    pub fn forget(&mut self, slot: Slot, owner: Option<u32>, messages: &Messages) {
        if self.first_listed == slot {
            self.first_listed = messages[slot].next;
        }
        if let Some(owner) = owner {
            self.unpark(owner, messages);
        }
        self.waiting(messages);
    }

    /// Whether any untried message is in line, and how many tried ones are.
    pub fn waiting(&mut self, messages: &Messages) -> (bool, u32) {
        let has_untried = self.open.untried.first(messages).is_some() || self.first_listed != NONE;
        (has_untried, self.open.tried.first(messages).map_or(0, |_| self.open.tried.0.len() as u32))
    }

    pub fn park(&mut self, place: Place, owner: u32, messages: &Messages) {
        self.parked[owner as usize].push(place, messages);
    }

    /// Puts the first places of a worker that has room again back in line.
    pub fn unpark(&mut self, owner: u32, messages: &Messages) {
        let parked = &mut self.parked[owner as usize];
        self.open.untried.0.extend(parked.untried.take(messages).map(Reverse));
        self.open.tried.0.extend(parked.tried.take(messages).map(Reverse));
    }

    pub fn unpark_all(&mut self) {
        for parked in &mut self.parked {
            self.open.untried.0.append(&mut parked.untried.0);
            self.open.tried.0.append(&mut parked.tried.0);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Taken {
    Listed(Slot),
    Placed(Place),
}

impl Taken {
    #[inline(always)]
    pub fn slot(self) -> Slot {
        match self {
            Self::Listed(slot) => slot,
            Self::Placed(place) => place.ticket.slot,
        }
    }
}
