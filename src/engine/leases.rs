//! Leases: a delivery that is not settled in time fails, whatever its worker is doing.

use super::Engine;
use super::calendar::Action;
use super::event::{Cause, Event, Observer};
use super::messages::{Slot, Ticket};
use super::workers::{Activity, Delivery};
use crate::units::Nanos;

impl<O: Observer> Engine<'_, O> {
    fn lease_length(&self, slot: Slot) -> Nanos {
        self.scenario.queue.lease(self.messages[slot].attempts).expect("the queue has leases")
    }

    /// A lease that is renewed cannot end while a worker holds the message, so it needs no timer yet.
    pub(super) fn start_lease(&mut self, ticket: Ticket) {
        if !self.scenario.queue.renew_lease {
            self.set_timer(self.now + self.lease_length(ticket.slot), Action::EndLease(ticket));
        }
    }

    /// The worker lets go without a word, and the lease runs out.
    pub(super) fn abandon(&mut self, delivery: Delivery) {
        if self.scenario.queue.renew_lease {
            let length = self.lease_length(delivery.slot());
            let terms = (self.now - delivery.delivered_at).div_ceil(length).max(1);
            self.set_timer(
                delivery.delivered_at + terms * length,
                Action::EndLease(delivery.ticket),
            );
        }
    }

    pub(super) fn end_lease(&mut self, slot: Slot) {
        let message = self.messages[slot].tag();
        self.emit(Event::LeaseEnded { message });
        self.fail_attempt(slot, Cause::Lease);
        if let Some(owner) = self.lanes.owner(message.lane)
            && self.pool[owner].activity == Activity::Running
            && self.pool[owner].current.slot() == slot
        {
            self.lanes.stall_worker(self.now, owner, true);
        }
        let wait = if self.scenario.retry.backoff_after_lease { self.backoff(slot) } else { 0 };
        self.retry_or_give_up(slot, wait);
    }
}
