//! The messages in memory, their states, and their order of age.

use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::engine::event::{Cause, MessageId, MessageInfo, TrafficSource};
use crate::engine::gauges::Gauges;
use crate::engine::ids::{LaneId, Slot, Ticket};
use crate::engine::switches::Switches;
use crate::engine::workload::{NewMessage, RunDraw};
use crate::scenario::{History, Identity, Replay};
use crate::units::Nanos;

/// Ends a list, and is the default link. It holds a dummy message that is both ends of the list by
/// age, so that linking needs no branch.
const NONE: Slot = Slot(0);

/// `engine/mod.rs` has a diagram of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    /// In its lane, behind the head.
    #[default]
    Behind,
    /// In the ready queue.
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

    fn is_hidden(self) -> bool {
        matches!(self, Self::Delivered | Self::Waiting)
    }
}

/// When the run of a delivery starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Start {
    Later,
    AtOnce,
    /// At once, and its message has only just been added.
    OnArrival,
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

/// Outside this file a message can only be read. The verbs of [`Messages`] change it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(in crate::engine) struct Message {
    pub arrived_at: Nanos,
    pub first_run: RunDraw,
    /// Its lane's stall clock when it arrived.
    pub(super) stall_mark: Nanos,
    number: u32,
    pub lane: LaneId,
    /// The next in its [`List`], or the next free slot.
    next: Slot,
    older: Slot,
    newer: Slot,
    pub(super) attempts: u32,
    pub runs: u32,
    /// Rises at every change of state, and never goes back when the slot is reused.
    pub(super) version: u32,
    source: TrafficSource,
    pub job: u8,
    /// Deliveries that workers still hold, current or not. The slot is kept while there are any.
    /// At a multiple of 4 bytes, it would be read wider than it is written, which stalls the CPU.
    pub(super) copies: u16,
    pub(super) replays: u8,
    pub(super) state: State,
    /// Why the current attempt failed, once it has.
    pub(super) cause: Option<Cause>,
    flags: Flags,
}

// The limit on messages in memory assumes this size. It is not aligned to a cache line, since the
// store could then grow only by copying, at twice the memory.
const _: () = assert!(size_of::<Message>() == 64);

impl Message {
    #[inline(always)]
    pub fn info(&self) -> MessageInfo {
        let Self { source, number, arrived_at, lane, job, .. } = *self;
        let (id, poison) = (MessageId { source, number }, self.is(Flags::POISON));
        MessageInfo { id, arrived_at, lane: lane.0, job, poison }
    }

    #[inline(always)]
    pub fn was_born_poison(&self) -> bool {
        self.is(Flags::BORN_POISON)
    }

    pub fn is_failing(&self) -> bool {
        self.is(Flags::FAILING)
    }

    #[inline(always)]
    pub(super) fn is(&self, flag: Flags) -> bool {
        self.flags.contains(flag)
    }

    /// Whether it is failing, or was given up before.
    #[inline(always)]
    pub fn has_failed(&self, on: Switches) -> bool {
        self.is_failing() || (on.has(Switches::REPLAYS) && self.replays > 0)
    }

    /// Whether it is delivered, is not poison, has not failed, and has had no effect.
    #[inline(always)]
    pub fn is_untroubled(&self) -> bool {
        !self.flags.intersects(Flags::POISON | Flags::FAILING | Flags::APPLIED)
            && self.state == State::Delivered
    }

    /// A new attempt has not failed yet.
    #[inline(always)]
    fn count_attempt(&mut self) {
        (self.attempts, self.cause) = (self.attempts.saturating_add(1), None);
    }

    /// The simulation halts once the count is at its most.
    #[inline(always)]
    fn count_copy(&mut self) {
        self.copies = self.copies.saturating_add(1);
    }

    /// Whether nothing more can happen to it, and no worker has a copy.
    #[inline(always)]
    pub(super) fn is_gone(&self) -> bool {
        self.copies == 0 && matches!(self.state, State::Done | State::Deleted)
    }

    /// The message behind it in its lane.
    pub(super) fn follower(&self) -> Option<Slot> {
        Some(self.next).filter(|&next| next != NONE && self.is(Flags::IN_LANE))
    }
}

/// What few messages need, and so is kept out of [`Message`].
#[derive(Clone, Copy, Default)]
struct Extras {
    replayed_at: Nanos,
    previous_wait: Option<Nanos>,
    crashes: u64,
    /// The kind of error that last failed an attempt, and how many errors used up no attempt.
    error: Option<u8>,
    uncounted_errors: u32,
    /// Whether it goes ahead of the whole line when it next returns.
    returns_to_front: bool,
    /// Under `retry.copy_after`, when its last wait lets it run again, if it does.
    runs_again_at: Option<Nanos>,
}

/// The store. It keeps its counts, and the order of age, in step with each message's state.
#[derive(Default)]
pub(super) struct Messages {
    slots: Vec<Message>,
    first_free: Slot,
    extras: FxHashMap<Slot, Extras>,
    backlog: u32,
    in_flight: u32,
    /// Those that wait out the delay before their first run.
    delayed: u32,
    first_attempts: u64,
    /// By [`State`]. The counts of those that are delivered or waiting are right under
    /// [`Switches::STATE_COUNTS`].
    in_state: [u32; 8],
    /// The youngest message that `queue.expiry` has spared, or `NONE`.
    last_spared: Slot,
}

impl Messages {
    pub fn new() -> Self {
        Self { slots: vec![Message::default()], ..Self::default() }
    }

    /// The backlog, less what is delivered or waiting. It needs [`Switches::STATE_COUNTS`].
    pub fn visible(&self) -> u32 {
        self.undelivered() - self.in_state[State::Waiting as usize]
    }

    /// The backlog, less what is delivered. It needs the same.
    pub fn undelivered(&self) -> u32 {
        self.backlog - self.in_state[State::Delivered as usize]
    }

    /// The oldest that is [`visible`](Self::visible), and how many older ones are not.
    pub fn oldest_visible(&self) -> (Option<Slot>, u64) {
        let by_age = std::iter::successors(self.oldest(), |&slot| self.next_younger(slot));
        let found = by_age.zip(0..).find(|&(slot, _)| !self[slot].state.is_hidden());
        found.map_or((None, 0), |(slot, passed)| (Some(slot), passed))
    }

    /// The oldest message that has not been [`spare`](Self::spare)d.
    pub fn oldest_unspared(&self) -> Option<Slot> {
        self.next_younger(self.last_spared)
    }

    pub fn spare(&mut self, oldest_unspared: Slot) {
        self.last_spared = oldest_unspared;
    }

    /// The most that were ever held at once, which is what the store keeps memory for.
    pub fn capacity(&self) -> usize {
        self.slots.len() - 1
    }

    pub fn backlog(&self) -> u32 {
        self.backlog
    }

    pub fn in_flight(&self) -> u32 {
        self.in_flight
    }

    /// Those that have not been delivered yet, and whose delay is over.
    #[inline(always)]
    pub fn due_untried(&self) -> u32 {
        self.backlog - self.in_flight - self.delayed
    }

    pub fn gauges(&self, now: Nanos) -> Gauges {
        let Self { backlog, first_attempts, .. } = *self;
        let untried = backlog - self.in_flight;
        let oldest_age = self.oldest().map(|oldest| now - self.queued_at(oldest));
        Gauges { now, backlog, untried, first_attempts, oldest_age, ..Gauges::default() }
    }

    #[inline(always)]
    pub fn is_valid(&self, ticket: Ticket) -> bool {
        self[ticket.slot].version == ticket.version
    }

    /// The oldest message of the backlog.
    pub fn oldest(&self) -> Option<Slot> {
        self.next_younger(NONE)
    }

    pub fn next_younger(&self, slot: Slot) -> Option<Slot> {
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

    #[inline(always)]
    pub fn history(&self, slot: Slot, now: Nanos) -> History {
        let crashes = self.extras.get(&slot).map_or(0, |extras| extras.crashes);
        History { attempts: self[slot].attempts.into(), crashes, age: now - self.queued_at(slot) }
    }

    /// Stores a message as the youngest of the backlog.
    #[inline(always)]
    pub fn add(&mut self, NewMessage { info: new, first_run }: NewMessage) -> Slot {
        if self.first_free == NONE {
            self.grow();
        }
        let (slot, slots) = (self.first_free, &mut self.slots[..]);
        let vacant = &mut slots[slot.0 as usize];
        self.first_free = vacant.next;
        let MessageInfo { id: MessageId { source, number }, arrived_at, job, .. } = new;
        let flags = if new.poison { Flags::BORN_POISON | Flags::POISON } else { Flags::empty() };
        let (lane, version, rest) = (LaneId(new.lane), vacant.version, Message::default());
        *vacant =
            Message { source, number, arrived_at, first_run, lane, job, flags, version, ..rest };
        link_as_youngest(slots, slot);
        self.backlog += 1;
        slot
    }

    #[cold]
    fn grow(&mut self) {
        self.first_free = Slot(self.slots.len() as u32);
        self.slots.push(Message::default());
    }

    /// Makes a dead letter the youngest of the backlog.
    pub fn replay(&mut self, slot: Slot, now: Nanos, replay: Replay) {
        self.extras.insert(slot, Extras { replayed_at: now, ..Extras::default() });
        let message = self.at(slot);
        message.replays += 1;
        if replay.reset_attempts {
            message.attempts = 0;
        }
        if replay.identity == Identity::New {
            message.flags.remove(Flags::APPLIED_UNDER_ID);
        }
        link_as_youngest(&mut self.slots, slot);
        self.backlog += 1;
        self.change(slot, State::Behind);
    }

    /// Changes the state, which voids every earlier ticket. It neither joins the backlog nor
    /// leaves it: [`add`](Self::add), [`replay`](Self::replay) and [`resolve`](Self::resolve) do.
    #[inline(always)]
    pub fn change(&mut self, slot: Slot, state: State) -> Ticket {
        self.change_under(Switches::all(), slot, state)
    }

    #[inline(always)]
    pub fn change_under(&mut self, on: Switches, slot: Slot, state: State) -> Ticket {
        Ticket { slot, version: self.set_state(on, slot, state).1.version }
    }

    /// Gives the state that it had, and the message.
    #[inline(always)]
    fn set_state(&mut self, on: Switches, slot: Slot, state: State) -> (State, &mut Message) {
        let message = &mut self.slots[slot.0 as usize];
        let before = std::mem::replace(&mut message.state, state);
        message.version = message.version.wrapping_add(1);
        if on.has(Switches::STATE_COUNTS) {
            let counts = &mut self.in_state;
            counts[before as usize] = counts[before as usize].wrapping_sub(1);
            counts[state as usize] = counts[state as usize].wrapping_add(1);
        }
        if on.has(Switches::DELAYS) && !message.is(Flags::IN_FLIGHT) {
            self.delayed += u32::from(state == State::Waiting);
            self.delayed -= u32::from(before == State::Waiting);
        }
        (before, message)
    }

    /// Makes it Delivered, with one more attempt and one more copy, and with one more run unless that
    /// starts later. Gives it as it is then, and whether it was in flight already.
    #[inline(always)]
    pub fn deliver(&mut self, on: Switches, slot: Slot, start: Start) -> (Message, bool) {
        let message = self.set_state(on, slot, State::Delivered).1;
        if start == Start::OnArrival {
            // This changes nothing, but the compiler can then work out all that follows.
            (message.attempts, message.runs, message.copies, message.replays) = (0, 0, 0, 0);
            message.flags.remove(Flags::IN_FLIGHT | Flags::UNRUN | Flags::FAILING);
        }
        let is_retry = message.is(Flags::IN_FLIGHT);
        message.flags.insert(Flags::IN_FLIGHT);
        message.count_attempt();
        message.count_copy();
        message.runs += u32::from(start != Start::Later);
        let message = *message;
        self.in_flight += u32::from(!is_retry);
        self.first_attempts += u64::from(!is_retry);
        (message, is_retry)
    }

    /// Undoes a delivery: the message is Behind again, with its attempt refunded.
    pub fn undeliver(&mut self, slot: Slot) {
        self.change(slot, State::Behind);
        self.refund_attempt(slot);
        if self[slot].attempts == 0 {
            self.in_flight -= u32::from(self[slot].is(Flags::IN_FLIGHT));
            self.at(slot).flags.remove(Flags::IN_FLIGHT);
        }
    }

    /// Takes it out of the backlog, into `state`. Gives the state that it had.
    pub fn resolve(&mut self, slot: Slot, state: State) -> State {
        self.resolve_under(Switches::all(), slot, state, 0).0
    }

    /// As [`resolve`](Self::resolve), with so many of its `copies` given back. Gives the message too.
    #[inline(always)]
    pub fn resolve_under(
        &mut self,
        on: Switches,
        slot: Slot,
        state: State,
        copies: u16,
    ) -> (State, Message) {
        let (before, message) = self.set_state(on, slot, state);
        message.copies -= copies;
        let (was_in_flight, Message { older, newer, .. }) =
            (message.is(Flags::IN_FLIGHT), *message);
        message.flags.remove(Flags::IN_FLIGHT | Flags::FAILING);
        let message = *message;
        let slots = &mut self.slots[..];
        slots[older.0 as usize].newer = newer;
        slots[newer.0 as usize].older = older;
        if on.has(Switches::CHORES) && self.last_spared == slot {
            self.last_spared = older;
        }
        self.in_flight -= u32::from(was_in_flight);
        self.backlog -= 1;
        (before, message)
    }

    /// Counts the attempt of a rerun, and gives its number.
    pub fn count_attempt(&mut self, slot: Slot) -> u32 {
        self.at(slot).count_attempt();
        self[slot].attempts
    }

    pub fn count_run(&mut self, slot: Slot) {
        self.at(slot).runs += 1;
    }

    /// Notes that its side effect is applied. Gives it as it was before.
    #[inline(always)]
    pub fn apply_effect(&mut self, slot: Slot) -> Message {
        let message = self.at(slot);
        let before = *message;
        message.flags.insert(Flags::APPLIED | Flags::APPLIED_UNDER_ID);
        before
    }

    pub fn refund_attempt(&mut self, slot: Slot) {
        self.at(slot).attempts = self[slot].attempts.saturating_sub(1);
    }

    /// The kind of its last error, and how many of its errors used up no attempt.
    pub fn errors(&self, slot: Slot) -> (Option<u8>, u32) {
        self.extras.get(&slot).map_or((None, 0), |extras| (extras.error, extras.uncounted_errors))
    }

    /// Notes the kind of error that failed its attempt. One that never `counts` is refunded.
    pub fn set_error(&mut self, slot: Slot, error: Option<u8>, counts: bool) {
        if error.is_some() || self.extras.contains_key(&slot) {
            let extras = self.extras.entry(slot).or_default();
            extras.error = error;
            extras.uncounted_errors += u32::from(!counts);
        }
        if !counts {
            self.refund_attempt(slot);
        }
    }

    pub fn runs_again_at(&mut self, slot: Slot) -> &mut Option<Nanos> {
        &mut self.extras.entry(slot).or_default().runs_again_at
    }

    pub fn send_to_front(&mut self, slot: Slot) {
        self.extras.entry(slot).or_default().returns_to_front = true;
    }

    /// Whether it was sent to the front, which holds for one return.
    pub fn take_front(&mut self, slot: Slot) -> bool {
        !self.extras.is_empty()
            && self.extras.get_mut(&slot).is_some_and(|it| std::mem::take(&mut it.returns_to_front))
    }

    /// A ticket that is void already.
    pub fn void_ticket(&self, slot: Slot) -> Ticket {
        Ticket { slot, version: self[slot].version.wrapping_sub(1) }
    }

    /// Takes over the counts of a history that a crash has changed.
    pub fn count_crash(&mut self, slot: Slot, history: History) {
        self.at(slot).attempts = history.attempts as u32;
        self.extras.entry(slot).or_default().crashes = history.crashes;
    }

    pub fn set_cause(&mut self, slot: Slot, cause: Cause) {
        self.at(slot).cause = Some(cause);
    }

    pub fn set_stall_mark(&mut self, slot: Slot, reading: Nanos) {
        self.at(slot).stall_mark = reading;
    }

    /// Its last backoff, from which decorrelated jitter draws the next.
    pub fn previous_wait(&mut self, slot: Slot) -> &mut Option<Nanos> {
        &mut self.extras.entry(slot).or_default().previous_wait
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, flags: Flags, on: bool) {
        debug_assert!(!flags.contains(Flags::IN_FLIGHT), "that flag is counted");
        self.at(slot).flags.set(flags, on);
    }

    pub fn add_copy(&mut self, slot: Slot) {
        self.at(slot).count_copy();
    }

    pub fn remove_copy(&mut self, slot: Slot) {
        self.at(slot).copies -= 1;
    }

    /// Frees the slot of a resolved message that has no copy and is in no list.
    #[inline(always)]
    pub fn free(&mut self, slot: Slot) {
        self.at(slot).next = self.first_free;
        self.first_free = slot;
        if !self.extras.is_empty() {
            self.extras.remove(&slot);
        }
    }

    #[inline(always)]
    fn at(&mut self, slot: Slot) -> &mut Message {
        &mut self.slots[slot.0 as usize]
    }
}

#[inline(always)]
fn link_as_youngest(slots: &mut [Message], slot: Slot) {
    let youngest = std::mem::replace(&mut slots[NONE.0 as usize].older, slot);
    slots[youngest.0 as usize].newer = slot;
    let message = &mut slots[slot.0 as usize];
    (message.older, message.newer) = (youngest, NONE);
}

impl Index<Slot> for Messages {
    type Output = Message;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Message {
        &self.slots[slot.0 as usize]
    }
}

/// A first-in, first-out list whose links are stored in its messages, so that it allocates nothing.
/// A message can be in one list at a time.
#[derive(Clone, Copy, Default)]
pub(super) struct List {
    first: Slot,
    last: Slot,
}

impl List {
    #[inline(always)]
    pub fn first(&self) -> Option<Slot> {
        Some(self.first).filter(|&first| first != NONE)
    }

    #[inline(always)]
    pub fn push(&mut self, slot: Slot, messages: &mut Messages) {
        messages.at(slot).next = NONE;
        match self.first {
            NONE => self.first = slot,
            _ => messages.at(self.last).next = slot,
        }
        self.last = slot;
    }

    /// Removes a member, in time proportional to the number before it.
    #[inline(always)]
    pub fn remove(&mut self, slot: Slot, messages: &mut Messages) {
        if self.first == slot {
            self.first = messages[slot].next;
            return;
        }
        let mut before = self.first;
        while messages[before].next != slot {
            before = messages[before].next;
        }
        messages.at(before).next = messages[slot].next;
        if self.last == slot {
            self.last = before;
        }
    }
}
