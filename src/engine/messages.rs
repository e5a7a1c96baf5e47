//! The messages in memory, their states, and their order of age.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::event::{Cause, MessageId, Source, Tag};
use crate::units::Nanos;

/// A message's place in the store.
pub(super) type Slot = u32;

/// No message. Its slot closes the ring of ages, so that linking needs no branch.
pub(super) const NONE: Slot = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// In its lane, behind the head.
    Behind,
    /// In line for a worker.
    Ready,
    /// Held by a worker, or left for its lease to end.
    Delivered,
    /// The broker holds it for a backoff.
    Waiting,
    /// In the DLQ, where something may yet happen to it.
    DeadLetter,
    /// Completed, or given up for good.
    Done,
    /// Deleted by the queue's retention.
    Deleted,
}

impl State {
    pub fn is_in_backlog(self) -> bool {
        matches!(self, Self::Behind | Self::Ready | Self::Delivered | Self::Waiting)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(super) struct Flags: u8 {
        /// Poison from its arrival, which no fix cures.
        const BORN_POISON = 1;
        /// Counts as poison, born so or through a deploy.
        const POISON = 1 << 1;
        /// From the start of its first failure until it is resolved.
        const FAILING = 1 << 2;
        /// Waiting in its lane for a first run, and so liable to be blocked.
        const UNRUN = 1 << 3;
        const IN_LANE = 1 << 4;
        /// Delivered at least once, and unresolved.
        const IN_FLIGHT = 1 << 5;
        /// Its side effect has been applied.
        const APPLIED = 1 << 6;
        /// The same, under the id that it has now.
        const APPLIED_UNDER_ID = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Message {
    pub arrived_at: Nanos,
    /// Its lane's stall clock when it arrived.
    pub stall_mark: Nanos,
    pub number: u32,
    pub lane: u32,
    /// The next message in its lane or, where there are no lanes, in line. Links free slots too.
    pub next: Slot,
    older: Slot,
    newer: Slot,
    pub attempts: u32,
    pub runs: u32,
    /// Rises at every change of state, and never goes back when the slot is reused.
    version: u32,
    /// Deliveries that workers still hold, current or not. The slot is kept while there are any.
    pub copies: u16,
    pub source: Source,
    pub job: u8,
    pub replays: u8,
    state: State,
    /// Why the current attempt failed, once it has.
    pub cause: Option<Cause>,
    pub flags: Flags,
}

// A backlog of millions must fit, and a waiting message needs nothing but this.
const _: () = assert!(size_of::<Message>() == 56);

impl Message {
    #[inline(always)]
    pub fn new(id: MessageId, arrived_at: Nanos, lane: u32, job: u8, flags: Flags) -> Self {
        Self {
            arrived_at,
            stall_mark: 0,
            number: id.number,
            lane,
            next: NONE,
            older: NONE,
            newer: NONE,
            attempts: 0,
            runs: 0,
            version: 0,
            copies: 0,
            source: id.source,
            job,
            replays: 0,
            state: State::Behind,
            cause: None,
            flags,
        }
    }

    #[inline(always)]
    pub fn id(&self) -> MessageId {
        MessageId { source: self.source, number: self.number }
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        let Self { arrived_at, lane, job, .. } = *self;
        Tag { id: self.id(), arrived_at, lane, job, poison: self.is(Flags::POISON) }
    }

    #[inline(always)]
    pub fn is(&self, flag: Flags) -> bool {
        self.flags.contains(flag)
    }

    #[inline(always)]
    pub fn state(&self) -> State {
        self.state
    }

    /// Changes the state, which voids every earlier ticket. `slot` is this message's own.
    #[inline(always)]
    pub fn change(&mut self, slot: Slot, state: State) -> Ticket {
        self.state = state;
        self.version = self.version.wrapping_add(1);
        Ticket { slot, version: self.version }
    }
}

/// Refers to a message for as long as it stays in its present state. Timers and places in line
/// hold tickets, so nothing has to find and cancel them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub slot: Slot,
    version: u32,
}

/// What few messages need, and so is kept out of [`Message`].
#[derive(Clone, Copy, Default)]
pub(super) struct Extras {
    pub replayed_at: Nanos,
    pub previous_wait: Option<Nanos>,
    /// Counted only where `retry.crash.max` is set.
    pub crashes: u32,
}

pub(super) struct Messages {
    slots: Vec<Message>,
    first_free: Slot,
    pub extras: FxHashMap<Slot, Extras>,
    pub backlog: u32,
}

impl Messages {
    pub fn new() -> Self {
        let nobody =
            Message::new(MessageId { source: Source::BACKLOG, number: 0 }, 0, 0, 0, Flags::empty());
        Self { slots: vec![nobody], first_free: NONE, extras: FxHashMap::default(), backlog: 0 }
    }

    /// The most that were ever held at once, which is what the store keeps room for.
    pub fn room(&self) -> usize {
        self.slots.len() - 1
    }

    #[inline(always)]
    pub fn insert(&mut self, message: Message) -> Slot {
        if self.first_free == NONE {
            self.grow();
        }
        let slot = self.first_free;
        let vacant = &mut self.slots[slot as usize];
        self.first_free = vacant.next;
        *vacant = Message { version: vacant.version, ..message };
        slot
    }

    #[cold]
    fn grow(&mut self) {
        self.first_free = self.slots.len() as Slot;
        self.slots.push(self.slots[NONE as usize]);
    }

    #[inline(always)]
    pub fn free(&mut self, slot: Slot) {
        self[slot].next = self.first_free;
        self.first_free = slot;
        if !self.extras.is_empty() {
            self.extras.remove(&slot);
        }
    }

    #[inline(always)]
    pub fn change(&mut self, slot: Slot, state: State) -> Ticket {
        self[slot].change(slot, state)
    }

    #[inline(always)]
    pub fn is_valid(&self, ticket: Ticket) -> bool {
        self[ticket.slot].version == ticket.version
    }

    /// Adds a message to the backlog, as its youngest.
    #[inline(always)]
    pub fn join_backlog(&mut self, slot: Slot) {
        let slots = &mut self.slots[..];
        let youngest = std::mem::replace(&mut slots[NONE as usize].older, slot);
        slots[youngest as usize].newer = slot;
        (slots[slot as usize].older, slots[slot as usize].newer) = (youngest, NONE);
        self.backlog += 1;
    }

    #[inline(always)]
    pub fn leave_backlog(&mut self, slot: Slot) {
        let slots = &mut self.slots[..];
        let Message { older, newer, .. } = slots[slot as usize];
        slots[older as usize].newer = newer;
        slots[newer as usize].older = older;
        self.backlog -= 1;
    }

    /// The next younger message of the backlog. The one after [`NONE`] is the oldest.
    pub fn younger_than(&self, slot: Slot) -> Option<Slot> {
        Some(self[slot].newer).filter(|&newer| newer != NONE)
    }

    /// When it arrived, or was last replayed: what its age is counted from.
    #[inline(always)]
    pub fn queued_at(&self, slot: Slot) -> Nanos {
        match self[slot].replays {
            0 => self[slot].arrived_at,
            _ => self.extras[&slot].replayed_at,
        }
    }
}

impl Index<Slot> for Messages {
    type Output = Message;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Message {
        &self.slots[slot as usize]
    }
}

impl IndexMut<Slot> for Messages {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut Message {
        &mut self.slots[slot as usize]
    }
}
