//! Waits in the broker, and the copies that they make.

use super::attempts::{Broker, Delivery};
use super::copies::SpareCopy;
use super::messages::State;
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Event, Observer};
use crate::engine::ids::{Slot, Ticket, WorkerId};
use crate::scenario::{limits, next_tick};
use crate::units::{NEVER, Nanos};

impl Broker<'_> {
    /// Holds a message for a wait that asks for `length`, and then does `action`.
    #[inline(always)]
    pub(super) fn start_wait(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        length: Nanos,
        action: impl FnOnce(Ticket) -> Action,
    ) {
        let (ticket, end) = (self.backlog.hold(slot), self.end_of_wait(cx.now(), length));
        let (message, action) = (self[slot].info(), action(ticket));
        let length = if end == NEVER { length } else { end - cx.now() };
        cx.emit(Event::WaitStarted { message, worker: None, length });
        self.backlog.set_timer(cx, end, action);
        if self.scenario.retry.copy_after.is_some() {
            // A message that is given up after its wait runs no more, and nor would its copies.
            let runs_again = !matches!(action, Action::EndWait(_, Some(_)));
            *self.backlog.messages.runs_again_at(slot) = runs_again.then_some(end);
            if runs_again && self.can_fail {
                self.copy_wait(cx, SpareCopy { slot, attempts: self[slot].attempts }, end, 0);
            }
        }
    }

    /// When a wait really ends that begins `now` and asks for `length`.
    #[inline(always)]
    pub(super) fn end_of_wait(&mut self, now: Nanos, length: Nanos) -> Nanos {
        let retry = &self.scenario.retry;
        let end = next_tick(now.saturating_add(length), retry.poll);
        if !retry.wait_in_order {
            return end;
        }
        self.last_wait_end = self.last_wait_end.max(end);
        self.last_wait_end
    }

    /// Makes the copies of a wait from now to its `end`. They are due then, with `others` like them.
    pub(super) fn copy_wait(
        &mut self,
        cx: &mut Context<impl Observer>,
        copy: SpareCopy,
        end: Nanos,
        others: u16,
    ) {
        let (message, made) = (&self[copy.slot], self.scenario.copies_of_wait(cx.now(), end));
        let kept = made.min(limits::WAIT_COPIES.saturating_sub(message.copies).into()) as u16;
        if made > 0 {
            let left_out = made - u64::from(kept);
            cx.emit(Event::Copied { message: message.info(), copies: kept.into(), left_out });
        }
        self.add_copies(cx, copy, kept + others, end);
    }

    /// An original that a copy is about to complete is one copy among others, and still runs.
    #[cold]
    pub(super) fn keep_original_as_copy(&mut self, cx: &mut Context<impl Observer>, slot: Slot) {
        let at = match self[slot].state {
            State::Delivered => None,
            State::Waiting => *self.backlog.messages.runs_again_at(slot),
            _ => Some(cx.now()),
        };
        if let Some(at) = at {
            self.add_copies(cx, SpareCopy { slot, attempts: self[slot].attempts }, 1, at);
        }
    }

    /// Makes `count` copies due `at` then.
    fn add_copies(
        &mut self,
        cx: &mut Context<impl Observer>,
        SpareCopy { slot, attempts }: SpareCopy,
        count: u16,
        at: Nanos,
    ) {
        if count > 0 {
            (0..count).for_each(|_| self.retain(cx, slot));
            self.copies.begin_wait(count);
            cx.timers.set(at, Action::EndCopyWait { slot, attempts, count });
        }
    }

    /// The copies that no worker has yet.
    pub fn spare_copies(&self) -> usize {
        self.copies.count()
    }

    /// Those of them whose wait is over.
    pub fn due_copies(&self) -> usize {
        self.copies.due_count()
    }

    /// Delivers a copy that is due, if `taker` finds a worker, given the owner of its lane.
    pub fn take_copy(
        &mut self,
        now: Nanos,
        taker: impl Fn(Option<WorkerId>) -> Option<WorkerId>,
    ) -> Option<(Delivery, WorkerId)> {
        let (SpareCopy { slot, attempts }, worker) =
            self.copies.take(|slot| taker(self.backlog.owner(slot)))?;
        let own_attempts = attempts.saturating_add(1);
        Some((Delivery { own_attempts, ..self.stale_delivery(slot, now) }, worker))
    }
}
