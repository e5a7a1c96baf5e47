//! `queue.max_span`: the first deliveries from the oldest unresolved one on, resolved ones included.

use std::collections::VecDeque;

use super::messages::{Flags, Messages};
use crate::engine::event::MessageId;
use crate::engine::ids::Slot;

pub(super) struct Span {
    most: usize,
    /// A slot may have been reused, so the id is kept too.
    delivered: VecDeque<(Slot, MessageId)>,
}

impl Span {
    pub fn new(most: u32) -> Self {
        Self { most: most as usize, delivered: VecDeque::new() }
    }

    pub fn is_full(&self) -> bool {
        self.delivered.len() >= self.most
    }

    pub fn extend(&mut self, slot: Slot, id: MessageId) {
        self.delivered.push_back((slot, id));
    }

    /// Moves its start past what is resolved.
    pub fn trim(&mut self, messages: &Messages) {
        while let Some(&(slot, id)) = self.delivered.front()
            && !(messages[slot].is(Flags::IN_FLIGHT) && messages[slot].info().id == id)
        {
            self.delivered.pop_front();
        }
    }
}
