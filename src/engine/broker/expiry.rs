//! `queue.expiry`: ending messages for their age, whether they fail or are only queued.

use super::backlog::Backlog;
use super::dlq::DeadLetters;
use super::messages::{Flags, State};
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Observer, Reason};
use crate::engine::ids::Slot;
use crate::scenario::{Expires, Expiry};
use crate::units::Nanos;

pub(super) struct AgeLimit {
    expiry: Expiry,
    has_timer: bool,
}

impl AgeLimit {
    pub fn new(expiry: Expiry) -> Self {
        Self { expiry, has_timer: false }
    }

    fn due(&self, backlog: &Backlog, slot: Slot) -> Nanos {
        backlog.messages.queued_at(slot) + self.expiry.after
    }

    fn spares(&self, backlog: &Backlog, slot: Slot) -> bool {
        match self.expiry.ends {
            Expires::Waiting => backlog[slot].state == State::Delivered,
            Expires::Any => false,
            Expires::Untried => backlog[slot].is(Flags::IN_FLIGHT),
        }
    }

    /// Whether a message that its worker has slept on is too old to be rerun.
    pub fn forbids_rerun(&self, now: Nanos, backlog: &Backlog, slot: Slot) -> bool {
        self.expiry.ends != Expires::Untried && self.due(backlog, slot) <= now
    }

    /// Makes sure that a timer is set for the next message to come of age.
    pub fn set_timer(&mut self, cx: &mut Context<impl Observer>, backlog: &Backlog) {
        if let Some(slot) = backlog.messages.oldest_unspared().filter(|_| !self.has_timer) {
            self.has_timer = true;
            cx.timers.set(self.due(backlog, slot), Action::CheckAges);
        }
    }

    /// Ends or spares each message that has come of age.
    pub fn on_timer(
        &mut self,
        cx: &mut Context<impl Observer>,
        backlog: &mut Backlog,
        dlq: &mut DeadLetters,
    ) {
        self.has_timer = false;
        // These are older, and must leave their lanes first.
        self.end_returned(cx, backlog, dlq);
        while let Some(slot) = backlog.messages.oldest_unspared()
            && self.due(backlog, slot) <= cx.now()
        {
            match self.spares(backlog, slot) {
                true => backlog.messages.spare(slot),
                false => self.end(cx, backlog, dlq, slot),
            }
        }
    }

    /// Ends the messages that were spared while a worker had them, and are back.
    pub fn end_returned(
        &self,
        cx: &mut Context<impl Observer>,
        backlog: &mut Backlog,
        dlq: &mut DeadLetters,
    ) {
        // A dead letter that holds its lane brings its followers back.
        while let returned = backlog.take_returned()
            && !returned.is_empty()
        {
            for slot in returned {
                if backlog[slot].state.is_in_backlog()
                    && self.due(backlog, slot) <= cx.now()
                    && !self.spares(backlog, slot)
                {
                    self.end(cx, backlog, dlq, slot);
                }
            }
        }
    }

    pub fn end(
        &self,
        cx: &mut Context<impl Observer>,
        backlog: &mut Backlog,
        dlq: &mut DeadLetters,
        slot: Slot,
    ) {
        let why = (Cause::Expired, Reason::Expired);
        dlq.end_by_limit(cx, backlog, slot, why, self.expiry.dead_letter);
    }
}
