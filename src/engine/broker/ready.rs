//! The ready queue: the messages that a worker may take, in the order in which it must take them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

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

impl Admits {
    pub const ALL: Self = Self { untried: true, tried: true };
}

/// Entries sort by the time from which their messages have waited, and then by arrival.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    since: Nanos,
    arrival: Arrival,
    pub ticket: Ticket,
}

/// Entries, least first. Most come in order, and those need no heap.
#[derive(Clone, Default)]
struct Line {
    sorted: VecDeque<Entry>,
    /// Each is before the last of `sorted`, so that is empty only when this is too.
    early: BinaryHeap<Reverse<Entry>>,
    /// The latest `since` of all that it has held. It spares most entries a look at the last.
    latest: Nanos,
}

impl Line {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    fn len(&self) -> usize {
        self.sorted.len() + self.early.len()
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry) {
        if entry.since > self.latest {
            self.latest = entry.since;
        } else if self.sorted.back().is_some_and(|last| entry < *last) {
            return self.early.push(Reverse(entry));
        }
        self.sorted.push_back(entry);
    }

    #[inline(always)]
    fn is_early_first(&self) -> bool {
        self.early.peek().is_some_and(|early| Some(&early.0) < self.sorted.front())
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Entry> {
        if self.is_early_first() {
            self.early.pop().map(|early| early.0)
        } else {
            self.sorted.pop_front()
        }
    }

    /// The first entry whose ticket is valid. Void ones before it are dropped.
    #[inline(always)]
    fn first(&mut self, messages: &Messages) -> Option<Entry> {
        loop {
            let first =
                if self.is_early_first() { self.early.peek()?.0 } else { *self.sorted.front()? };
            if messages.is_valid(first.ticket) {
                return Some(first);
            }
            self.pop();
        }
    }

    #[inline(always)]
    fn take(&mut self, messages: &Messages) -> Option<Entry> {
        loop {
            let first = self.pop()?;
            if messages.is_valid(first.ticket) {
                return Some(first);
            }
        }
    }

    /// Adds the entries of `other` that `keeps` chooses.
    fn merge(&mut self, other: Self, keeps: impl Fn(&Entry) -> bool) {
        let all = other.sorted.into_iter().chain(other.early.into_iter().map(|early| early.0));
        all.filter(keeps).for_each(|entry| self.push(entry));
    }
}

/// The two kinds are kept apart, because a gate may stop one and not the other.
#[derive(Clone, Default)]
struct Lines {
    untried: Line,
    tried: Line,
}

impl Lines {
    #[inline(always)]
    fn push(&mut self, entry: Entry, messages: &Messages) {
        let is_tried = messages[entry.ticket.slot].is(Flags::IN_FLIGHT);
        if is_tried { &mut self.tried } else { &mut self.untried }.push(entry);
    }

    /// Removes the first entry that is admitted, unless the untried message `in_order` comes first.
    #[inline(always)]
    fn take(
        &mut self,
        admits: Admits,
        (retries_first, in_order): (bool, Option<Slot>),
        messages: &Messages,
    ) -> Option<Entry> {
        let Self { untried, tried } = self;
        if admits.tried
            && let Some(retry) = tried.first(messages)
        {
            let rival = match in_order {
                _ if retries_first || !admits.untried => None,
                Some(slot) => Some((messages.queued_at(slot), messages[slot].info().arrival())),
                None => untried.first(messages).map(|entry| (entry.since, entry.arrival)),
            };
            if rival.is_none_or(|rival| (retry.since, retry.arrival) < rival) {
                return tried.take(messages);
            }
        }
        if admits.untried { untried.take(messages) } else { None }
    }
}

#[derive(Default)]
pub(super) struct ReadyQueue {
    retries_first: bool,
    /// Untried messages that have no lane. They come already in order, so they need no entry.
    in_order: List,
    /// The entries that compete for the next delivery.
    open: Lines,
    /// Under partitioned ordering, each worker's entries wait here until it has room.
    parked: Vec<Lines>,
    /// The workers whose first entry may have changed since they were last unparked.
    changed_owners: Vec<WorkerId>,
    /// Entries voided since the last sweep.
    voided: usize,
}

impl ReadyQueue {
    pub fn new(retries_first: bool, owners: u32) -> Self {
        Self { retries_first, parked: vec![Lines::default(); owners as usize], ..Self::default() }
    }

    /// Whether there is nothing to take, parked entries aside.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        let Lines { untried, tried } = &self.open;
        self.in_order.first().is_none() & tried.is_empty() & untried.is_empty()
    }

    /// Adds an untried message that has no lane, and is the youngest of the backlog.
    #[inline(always)]
    pub fn append(&mut self, slot: Slot, messages: &mut Messages) {
        self.in_order.push(slot, messages);
    }

    /// Adds a message that has waited `since` then. One with an `owner` is parked.
    #[inline(always)]
    pub fn insert(
        &mut self,
        ticket: Ticket,
        since: Nanos,
        owner: Option<WorkerId>,
        messages: &Messages,
    ) {
        let entry = Entry { since, arrival: messages[ticket.slot].info().arrival(), ticket };
        let Some(owner) = owner else { return self.open.push(entry, messages) };
        self.park(entry, owner, messages);
        self.changed_owners.push(owner);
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
        self.open.take(admits, (self.retries_first, self.in_order.first()), messages)
    }

    /// Removes the first of an owner's entries, whatever its kind.
    #[inline(always)]
    pub fn take_parked(&mut self, owner: WorkerId, messages: &Messages) -> Option<Slot> {
        let parked = &mut self.parked[owner.0 as usize];
        Some(parked.take(Admits::ALL, (self.retries_first, None), messages)?.ticket.slot)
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
            for Lines { untried, tried } in self.parked.iter_mut().chain([&mut self.open]) {
                for line in [untried, tried] {
                    let all = std::mem::take(line);
                    line.merge(all, |entry| messages.is_valid(entry.ticket));
                }
            }
        }
    }

    /// Whether any untried message can be taken, and how many tried ones can.
    pub fn waiting(&mut self, messages: &Messages) -> (bool, u32) {
        let Lines { untried, tried } = &mut self.open;
        let has_untried = untried.first(messages).is_some() || self.in_order.first().is_some();
        (has_untried, tried.first(messages).map_or(0, |_| tried.len() as u32))
    }

    /// The entries in all lines, void ones included.
    pub fn entries(&self) -> usize {
        let all = self.parked.iter().chain([&self.open]);
        all.map(|lines| lines.untried.len() + lines.tried.len()).sum()
    }

    #[inline(always)]
    pub fn park(&mut self, entry: Entry, owner: WorkerId, messages: &Messages) {
        self.parked[owner.0 as usize].push(entry, messages);
    }

    #[inline(always)]
    pub fn has_changed_owners(&self) -> bool {
        !self.changed_owners.is_empty()
    }

    #[inline(always)]
    pub fn take_changed_owner(&mut self) -> Option<WorkerId> {
        self.changed_owners.pop()
    }

    /// Opens the first entry of each kind of a worker that has room.
    pub fn unpark(&mut self, owner: WorkerId, messages: &Messages) {
        let parked = &mut self.parked[owner.0 as usize];
        parked.untried.take(messages).inspect(|&entry| self.open.untried.push(entry));
        parked.tried.take(messages).inspect(|&entry| self.open.tried.push(entry));
    }

    pub fn unpark_all(&mut self) {
        for Lines { untried, tried } in self.parked.iter_mut().map(std::mem::take) {
            self.open.untried.merge(untried, |_| true);
            self.open.tried.merge(tried, |_| true);
        }
    }
}
