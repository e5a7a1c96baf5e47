//! The ready queue: the messages that a worker may take, in the order in which it must take them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::messages::{Flags, List, Messages};
use crate::engine::event::Arrival;
use crate::engine::ids::{Slot, Ticket, WorkerId};
use crate::units::Nanos;

/// Void entries are swept out once there are this many more of them than messages and workers.
const SPARE_ENTRIES: usize = 256;

/// Which kinds of message may be taken now.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Admits {
    pub untried: bool,
    pub tried: bool,
}

/// Entries sort by the time from which their messages have waited, and then by arrival.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    since: Nanos,
    arrival: Arrival,
    pub ticket: Ticket,
}

#[derive(Clone, Default)]
struct Heap(BinaryHeap<Reverse<Entry>>);

impl Heap {
    /// The first entry whose ticket is valid. Void ones before it are dropped.
    #[inline(always)]
    fn first(&mut self, messages: &Messages) -> Option<Entry> {
        while !messages.is_valid(self.0.peek()?.0.ticket) {
            self.0.pop();
        }
        self.0.peek().map(|first| first.0)
    }

    #[inline(always)]
    fn take(&mut self, messages: &Messages) -> Option<Entry> {
        self.first(messages).and_then(|_| self.0.pop()).map(|first| first.0)
    }
}

/// The two kinds are kept apart, because a gate may stop one and not the other.
#[derive(Clone, Default)]
struct Heaps {
    untried: Heap,
    tried: Heap,
}

impl Heaps {
    fn push(&mut self, entry: Entry, messages: &Messages) {
        let is_tried = messages[entry.ticket.slot].is(Flags::IN_FLIGHT);
        if is_tried { &mut self.tried } else { &mut self.untried }.0.push(Reverse(entry));
    }
}

#[derive(Default)]
pub(super) struct ReadyQueue {
    retries_first: bool,
    /// Untried messages that have no lane. They come already in order, so they need no heap.
    in_order: List,
    /// The entries that compete for the next delivery.
    open: Heaps,
    /// Under partitioned ordering, each worker's entries wait here until it has room.
    parked: Vec<Heaps>,
    /// The workers whose first entry may have changed since they were last unparked.
    changed_owners: Vec<WorkerId>,
    /// Entries voided since the last sweep.
    voided: usize,
}

impl ReadyQueue {
    pub fn new(retries_first: bool, owners: u32) -> Self {
        Self { retries_first, parked: vec![Heaps::default(); owners as usize], ..Self::default() }
    }

    /// Whether there is nothing to take, parked entries aside.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        let Heaps { untried, tried } = &self.open;
        self.in_order.first().is_none() && tried.0.is_empty() && untried.0.is_empty()
    }

    /// Adds an untried message that has no lane, and is the youngest of the backlog.
    #[inline(always)]
    pub fn append(&mut self, slot: Slot, messages: &mut Messages) {
        self.in_order.push(slot, messages);
    }

    /// Adds a message that has waited `since` then. One with an `owner` is parked.
    pub fn insert(
        &mut self,
        ticket: Ticket,
        since: Nanos,
        owner: Option<WorkerId>,
        messages: &Messages,
    ) {
        let entry = Entry { since, arrival: messages[ticket.slot].info().arrival(), ticket };
        match owner {
            Some(owner) => self.park(entry, owner, messages),
            None => self.open.push(entry, messages),
        }
        self.changed_owners.extend(owner);
    }

    /// Removes the first message that is admitted.
    #[inline(always)]
    pub fn take(&mut self, admits: Admits, messages: &mut Messages) -> Option<Slot> {
        if let Some(entry) = self.take_entry(admits, messages) {
            return Some(entry.ticket.slot);
        }
        let slot = self.in_order.first().filter(|_| admits.untried)?;
        self.in_order.remove(slot, messages);
        Some(slot)
    }

    /// As [`take`](Self::take), but `None` also if that message came through `append`.
    #[inline(always)]
    pub fn take_entry(&mut self, admits: Admits, messages: &Messages) -> Option<Entry> {
        let Heaps { untried, tried } = &mut self.open;
        if admits.tried
            && let Some(retry) = tried.first(messages)
        {
            let rival = match self.in_order.first() {
                _ if self.retries_first || !admits.untried => None,
                Some(slot) => Some((messages.queued_at(slot), messages[slot].info().arrival())),
                None => untried.first(messages).map(|entry| (entry.since, entry.arrival)),
            };
            if rival.is_none_or(|rival| (retry.since, retry.arrival) < rival) {
                return tried.take(messages);
            }
        }
        if admits.untried { untried.take(messages) } else { None }
    }

    /// Forgets a message that was resolved while it was ready. An appended one is always the
    /// first, since only its age can resolve it.
    pub fn forget(&mut self, slot: Slot, owner: Option<WorkerId>, messages: &mut Messages) {
        if self.in_order.first() == Some(slot) {
            return self.in_order.remove(slot, messages);
        }
        self.changed_owners.extend(owner);
        self.voided += 1;
        if self.voided > messages.backlog() as usize + self.parked.len() + SPARE_ENTRIES {
            self.voided = 0;
            for Heaps { untried, tried } in self.parked.iter_mut().chain([&mut self.open]) {
                untried.0.retain(|entry| messages.is_valid(entry.0.ticket));
                tried.0.retain(|entry| messages.is_valid(entry.0.ticket));
            }
        }
    }

    /// Whether any untried message can be taken, and how many tried ones can.
    pub fn waiting(&mut self, messages: &Messages) -> (bool, u32) {
        let Heaps { untried, tried } = &mut self.open;
        let has_untried = untried.first(messages).is_some() || self.in_order.first().is_some();
        (has_untried, tried.first(messages).map_or(0, |_| tried.0.len() as u32))
    }

    /// The entries in all heaps, void ones included.
    pub fn entries(&self) -> usize {
        let all = self.parked.iter().chain([&self.open]);
        all.map(|heaps| heaps.untried.0.len() + heaps.tried.0.len()).sum()
    }

    pub fn park(&mut self, entry: Entry, owner: WorkerId, messages: &Messages) {
        self.parked[owner.0 as usize].push(entry, messages);
    }

    pub fn take_changed_owner(&mut self) -> Option<WorkerId> {
        self.changed_owners.pop()
    }

    /// Opens the first entry of each kind of a worker that has room.
    pub fn unpark(&mut self, owner: WorkerId, messages: &Messages) {
        let parked = &mut self.parked[owner.0 as usize];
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
