//! `queue.max_length`: what is removed when a message arrives at a full queue.

use super::attempts::Broker;
use super::ready::Admits;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Observer, Reason};
use crate::engine::ids::Slot;
use crate::engine::switches::Switches;
use crate::scenario::MaxLength;

/// A pass over this many messages takes about as long as one event.
const MESSAGES_PER_EVENT: u64 = 16;

impl Broker<'_> {
    pub fn is_full(&self, limit: MaxLength) -> bool {
        let messages = &self.backlog.messages;
        limit.messages
            <= if limit.counts_waits { messages.undelivered() } else { messages.visible() }
    }

    /// Removes the first in line. Where there are lanes, that is the oldest that waits for a worker.
    /// False if there is none, as all wait out a backoff or a delay.
    pub fn remove_oldest(&mut self, cx: &mut Context<impl Observer>, limit: MaxLength) -> bool {
        if self.backlog.visible() == 0 {
            return false;
        }
        let slot = if cx.on.has(Switches::LANES) {
            let (slot, passed) = self.backlog.messages.oldest_visible();
            cx.count_work(passed / MESSAGES_PER_EVENT);
            slot
        } else {
            let first = self.backlog.take(Admits::ALL);
            first.inspect(|&slot| self.backlog.set_aside(slot))
        };
        self.overflow(cx, slot.expect("one is visible"), limit);
        true
    }

    pub fn overflow(&mut self, cx: &mut Context<impl Observer>, slot: Slot, limit: MaxLength) {
        self.overflowed += 1;
        let why = (Cause::Overflow, Reason::Overflow);
        self.dlq.end_by_limit(cx, &mut self.backlog, slot, why, limit.dead_letter);
    }
}
