//! Moving messages between states. Every verb leaves three things true: a message is in the ready
//! queue exactly while it is Ready, no lane's head is Behind, and a slot is freed once its message
//! is gone and no worker has a copy.

use std::ops::Index;

use super::lanes::Lanes;
use super::messages::{Flags, Message, Messages, State};
use super::ready::{Admits, ReadyQueue};
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Loss, Observer};
use crate::engine::gauges::Gauges;
use crate::engine::halt::Halt;
use crate::engine::ids::{LaneId, Slot, Ticket, WorkerId};
use crate::engine::switches::Switches;
use crate::engine::workload::NewMessage;
use crate::scenario::{DlqLane, Ordering, Replay, Requeue, Scenario, limits};
use crate::units::Nanos;

pub(in crate::engine) struct Backlog {
    /// Open for reading, and for the verbs that change no state and no list.
    pub(super) messages: Messages,
    ready: ReadyQueue,
    lanes: Lanes,
    /// Under `queue.expiry`, the messages that have come back from workers since it last looked.
    returned: Option<Vec<Slot>>,
    dead_letters_hold_lanes: bool,
    retention: Option<Nanos>,
    /// Whether there is retention, and no timer is set for it.
    needs_retention_timer: bool,
}

impl Backlog {
    pub fn new(Scenario { queue, retry, dlq, .. }: &Scenario) -> Self {
        let owners = if queue.ordering == Ordering::Partitioned { queue.most_workers() } else { 0 };
        Self {
            messages: Messages::new(),
            returned: queue.expiry.map(|_| Vec::new()),
            ready: ReadyQueue::new(retry.requeue == Requeue::Front, owners),
            lanes: Lanes::new(queue.workers, owners),
            dead_letters_hold_lanes: dlq.lane == DlqLane::Hold,
            retention: queue.retention,
            needs_retention_timer: queue.retention.is_some(),
        }
    }

    /// Its memory in messages. A lane and its ready entry take about as much as two.
    pub fn weight(&self) -> usize {
        let void_entries = self.ready.entries().saturating_sub(self.messages.backlog() as usize);
        self.messages.capacity() + 2 * self.lanes.displaced() + void_entries
    }

    /// The gauges that are about messages.
    pub(super) fn gauges(&self, now: Nanos) -> Gauges {
        let (blocked_time, held_time) = self.lanes.blocked_and_held_time(now);
        Gauges { blocked_time, held_time, ..self.messages.gauges(now) }
    }

    /// Adds a new message, which the caller must deliver, give up or enqueue.
    #[inline(always)]
    pub fn add(&mut self, cx: &mut Context<impl Observer>, on: Switches, new: NewMessage) -> Slot {
        let slot = self.messages.add(new);
        cx.emit_under(on, Event::Arrived { message: new.info });
        if slot.0 > limits::MESSAGES_IN_MEMORY {
            cx.halt(Halt::TooManyMessages);
        }
        if on.has(Switches::RETENTION) && self.needs_retention_timer {
            self.expire_oldest(cx);
        }
        slot
    }

    /// As [`add`](Self::add), for a dead letter.
    pub(super) fn replay(&mut self, cx: &mut Context<impl Observer>, slot: Slot, replay: Replay) {
        self.messages.replay(slot, cx.now(), replay);
        cx.emit(Event::Replayed { message: self[slot].info() });
        if self.needs_retention_timer {
            self.expire_oldest(cx);
        }
    }

    /// Puts an untried message in its lane or, where there are none, in the ready queue.
    #[inline(always)]
    pub(super) fn enqueue(&mut self, cx: &mut Context<impl Observer>, on: Switches, slot: Slot) {
        if !on.has(Switches::LANES | Switches::DELAYS) {
            self.messages.change_under(on, slot, State::Ready);
            self.ready.append(slot, &mut self.messages);
        } else if !on.has(Switches::LANES) {
            self.make_ready(slot, cx.now());
        } else if on.has(Switches::REPLAYS) && self[slot].is(Flags::IN_LANE) {
            // A dead letter that held its lane never left it.
            self.follow_head(cx, self[slot].lane);
        } else if self.lanes.join(cx.now(), slot, &mut self.messages) {
            self.make_ready_under(on, slot, cx.now());
        }
    }

    /// Makes a new message the head of its lane, if that is empty. The caller must then run it.
    #[inline(always)]
    pub fn open_lane(&mut self, slot: Slot) -> bool {
        self.lanes.open(slot, &mut self.messages)
    }

    /// Lets a failed message be delivered again, once it heads its lane.
    #[inline(always)]
    pub(super) fn requeue(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        cx.emit(Event::Returned { message: self[slot].info() });
        self.note_return(slot);
        let since = if self.messages.take_front(slot) { 0 } else { cx.now() };
        self.line_up(slot, since);
    }

    /// Makes a message ready `since` then, if it heads its lane, and otherwise leaves it behind.
    pub(super) fn line_up(&mut self, slot: Slot, since: Nanos) {
        if self[slot].is(Flags::IN_LANE) && self.lanes.head(self[slot].lane) != Some(slot) {
            self.messages.change(slot, State::Behind);
        } else {
            self.make_ready(slot, since);
        }
    }

    /// Follows [`take`](Self::take), for a message that will be resolved and not delivered.
    pub(super) fn set_aside(&mut self, slot: Slot) {
        self.messages.change(slot, State::Behind);
    }

    /// Makes a message wait in the broker. It keeps its place in its lane.
    #[inline(always)]
    pub(super) fn hold(&mut self, slot: Slot) -> Ticket {
        self.note_return(slot);
        self.messages.change(slot, State::Waiting)
    }

    #[inline(always)]
    fn note_return(&mut self, slot: Slot) {
        if let Some(returned) = &mut self.returned {
            returned.push(slot);
        }
    }

    /// The messages that have come back from workers since the last call.
    pub(super) fn take_returned(&mut self) -> Vec<Slot> {
        self.returned.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Returns a follower to its lane with its attempt refunded, as it was never free to run.
    pub(super) fn take_back(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        self.messages.undeliver(slot);
        self.note_return(slot);
        cx.emit(Event::Returned { message: self[slot].info() });
        self.follow_head(cx, self[slot].lane);
    }

    /// Takes a message out of the backlog, into `state`. Its slot stays until
    /// [`free_if_gone`](Self::free_if_gone), so that the caller can report it.
    pub(super) fn resolve(&mut self, cx: &mut Context<impl Observer>, slot: Slot, state: State) {
        let before = self.messages.resolve(slot, state);
        if before == State::Ready || self[slot].is(Flags::IN_LANE) {
            self.unlist_resolved(cx, slot, before);
        }
    }

    /// Makes a message Done, and takes back the copy that completed it.
    #[inline(always)]
    pub(super) fn complete(&mut self, cx: &mut Context<impl Observer>, on: Switches, slot: Slot) {
        let (before, message) = self.messages.resolve_under(on, slot, State::Done, 1);
        if before == State::Ready {
            self.unlist_resolved(cx, slot, before);
        } else if on.has(Switches::LANES) && message.is(Flags::IN_LANE) {
            self.leave_lane_inline(cx, slot, &message);
        }
        if message.is_gone() {
            self.messages.free(slot);
        }
    }

    #[inline(never)]
    fn unlist_resolved(&mut self, cx: &mut Context<impl Observer>, slot: Slot, before: State) {
        let Message { lane, state, copies, .. } = self[slot];
        if before == State::Ready {
            self.ready.forget(slot, self.lanes.owner(lane), &mut self.messages);
        }
        let keeps_its_lane = match state {
            State::DeadLetter => self.dead_letters_hold_lanes,
            // Its worker runs on, so the next message must not start beside it.
            State::Deleted => before == State::Delivered && copies > 0,
            _ => false,
        };
        if keeps_its_lane && self[slot].is(Flags::IN_LANE) {
            self.end_first_wait(cx, slot);
            self.follow_head(cx, lane);
        } else {
            self.leave_lane(cx, slot);
        }
    }

    #[inline]
    pub(super) fn free_if_gone(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        if self[slot].is_gone() {
            self.leave_lane(cx, slot);
            self.messages.free(slot);
        }
    }

    /// Deletes what has reached its retention, and sets one timer for the oldest of the rest.
    pub(super) fn expire_oldest(&mut self, cx: &mut Context<impl Observer>) {
        let Some(retention) = self.retention else { return };
        while let Some(slot) = self.messages.oldest() {
            let expiry = self.messages.queued_at(slot) + retention;
            if expiry > cx.now() {
                self.needs_retention_timer = false;
                return cx.timers.set(expiry, Action::ExpireOldest);
            }
            self.delete(cx, slot, Cause::Retention);
        }
        self.needs_retention_timer = true;
    }

    /// Deletes a message for its age, or to make room.
    pub(super) fn delete(&mut self, cx: &mut Context<impl Observer>, slot: Slot, cause: Cause) {
        self.resolve(cx, slot, State::Deleted);
        cx.emit(Event::Lost { message: self[slot].info(), loss: Loss::Retention, cause });
        self.free_if_gone(cx, slot);
    }

    /// Takes a message out of its lane, if it is in one, and lets the next go if it was the head.
    pub(super) fn leave_lane(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        let message = self[slot];
        if message.is(Flags::IN_LANE) {
            self.leave_lane_inline(cx, slot, &message);
        }
    }

    #[inline(always)]
    fn leave_lane_inline(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        message: &Message,
    ) {
        if message.is(Flags::UNRUN) {
            self.end_first_wait(cx, slot);
        }
        if self.lanes.leave(slot, &mut self.messages) {
            self.follow_head(cx, message.lane);
        }
    }

    pub fn mark_failing(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        if !self[slot].is(Flags::FAILING) && self[slot].state.is_in_backlog() {
            self.messages.set(slot, Flags::FAILING, true);
            if self[slot].is(Flags::IN_LANE) {
                self.follow_head(cx, self[slot].lane);
            }
        }
    }

    /// Ends a message's wait for its first run, and reports how much of it was blocking.
    #[inline(always)]
    pub(super) fn end_first_wait(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        if self[slot].is(Flags::UNRUN)
            && let blocked @ 1.. = self.lanes.end_first_wait(cx.now(), slot, &mut self.messages)
        {
            cx.emit(Event::WasBlocked { message: self[slot].info(), blocked });
        }
    }

    /// Brings a lane into step with its head: starts or stops its stall, and readies the head.
    fn follow_head(&mut self, cx: &mut Context<impl Observer>, lane: LaneId) {
        let (head, stalled) = self.lanes.update_stall(cx.now(), lane, &self.messages);
        if stalled {
            // A head that failed without running is not blocked by itself.
            self.end_first_wait(cx, head);
        }
        if self[head].state == State::Behind {
            self.make_ready(head, self.messages.queued_at(head));
        }
    }

    fn make_ready(&mut self, slot: Slot, since: Nanos) {
        self.make_ready_under(Switches::all(), slot, since);
    }

    #[inline(always)]
    fn make_ready_under(&mut self, on: Switches, slot: Slot, since: Nanos) {
        let ticket = self.messages.change_under(on, slot, State::Ready);
        self.ready.insert(ticket, since, self.lanes.owner(self[slot].lane), &self.messages);
    }

    /// Sets a timer that lapses if the message of its ticket changes state first.
    #[inline(always)]
    pub(super) fn set_timer(&self, cx: &mut Context<impl Observer>, at: Nanos, action: Action) {
        cx.timers.set_voidable(at, action, |ticket| self.messages.is_valid(ticket));
    }

    #[inline(always)]
    pub fn is_void(&self, action: Action) -> bool {
        action.ticket().is_some_and(|ticket| !self.messages.is_valid(ticket))
    }

    #[inline(always)]
    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Whether any untried message is ready, and how many tried ones are.
    pub(super) fn waiting(&mut self) -> (bool, u32) {
        self.ready.waiting(&self.messages)
    }

    /// Takes the first ready message that is admitted. The caller must deliver it.
    #[inline(always)]
    pub(super) fn take(&mut self, admits: Admits) -> Option<Slot> {
        self.ready.take(admits, &mut self.messages)
    }

    /// As [`take`](Self::take) under partitioned ordering, of those whose owner `can_take` one.
    pub(super) fn take_owned(
        &mut self,
        admits: Admits,
        can_take: impl Fn(WorkerId) -> bool,
    ) -> Option<(Slot, WorkerId)> {
        loop {
            let entry = self.ready.take_entry(admits, &self.messages)?;
            let owner = self.owner(entry.ticket.slot)?;
            if can_take(owner) {
                return Some((entry.ticket.slot, owner));
            }
            self.ready.park(entry, owner, &self.messages);
        }
    }

    /// As [`take`](Self::take), whoever owns it.
    pub(super) fn take_any(&mut self, admits: Admits) -> Option<Slot> {
        self.ready.unpark_all();
        self.take(admits)
    }

    /// The unresolved messages.
    pub fn size(&self) -> u32 {
        self.messages.backlog()
    }

    /// Those of them that have not been delivered yet, and whose delay is over.
    #[inline(always)]
    pub fn due_untried(&self) -> u32 {
        self.messages.due_untried()
    }

    /// Those of them that are neither delivered nor waiting.
    pub fn visible(&self) -> u32 {
        self.messages.visible()
    }

    /// The worker that owns a message's lane, under partitioned ordering.
    #[inline(always)]
    pub fn owner(&self, slot: Slot) -> Option<WorkerId> {
        self.lanes.owner(self[slot].lane)
    }

    /// Whether any owner may have a new first message.
    #[inline(always)]
    pub fn has_changed_owners(&self) -> bool {
        self.ready.has_changed_owners()
    }

    /// As [`take`](Self::take), of the messages of one owner, where no other is ready.
    #[inline(always)]
    pub fn take_parked(&mut self, owner: WorkerId) -> Option<Slot> {
        self.ready.take_parked(owner, &self.messages)
    }

    /// An owner that may have a new first message.
    #[inline(always)]
    pub fn take_changed_owner(&mut self) -> Option<WorkerId> {
        self.ready.take_changed_owner()
    }

    pub fn unpark(&mut self, owner: WorkerId) {
        self.ready.unpark(owner, &self.messages);
    }

    #[inline(always)]
    pub fn stall_worker(&mut self, now: Nanos, worker: WorkerId, stalled: bool) {
        self.lanes.stall_worker(now, worker, stalled);
    }

    pub fn rebalance(&mut self, now: Nanos, workers: u32) {
        self.lanes.rebalance(now, workers);
        self.ready.unpark_all();
    }
}

impl Index<Slot> for Backlog {
    type Output = Message;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Message {
        &self.messages[slot]
    }
}
