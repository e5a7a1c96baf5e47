//! Handing messages to workers, once everything else at an instant is settled.

use super::pool::{Activity, Pool};
use super::state::{Queue, idle_time};
use crate::engine::context::Context;
use crate::engine::event::Observer;
use crate::engine::ids::{Slot, WorkerId};
use crate::scenario::BatchFailure;
use crate::units::Nanos;

impl Queue<'_> {
    #[inline(always)]
    pub fn dispatch(&mut self, cx: &mut Context<impl Observer>) {
        if !self.woken.is_empty() {
            self.rerun_woken(cx);
        }
        if self.broker.backlog.has_ready() || self.lanes_have_owners {
            self.deliver_ready(cx);
        }
        while let Some(id) = self.pool.take_due() {
            self.start_due_run(cx, id);
        }
        if self.has_obstacles {
            self.broker.set_gate_timer(cx);
            self.note_obstacle(cx.now());
        }
    }

    #[inline(never)]
    fn start_due_run(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        self.start_run(cx, id, self.pool[id].current.slot());
    }

    #[inline(never)]
    fn deliver_ready(&mut self, cx: &mut Context<impl Observer>) {
        while let Some((slot, id)) = self.next_match(cx.now()) {
            if self.pool[id].activity == Activity::Idle {
                self.deliver_to_idle(cx, slot, id);
            } else {
                self.pool.add(id, self.broker.deliver(cx, slot, id).0);
                self.fill_batch(cx, id, slot);
            }
        }
    }

    /// Takes the first ready message that a worker may have, and says which worker.
    #[inline(always)]
    fn next_match(&mut self, now: Nanos) -> Option<(Slot, WorkerId)> {
        let may_prefetch = self.broker.admits_prefetch();
        let may_take = |pool: &Pool, id| may_prefetch || pool[id].activity == Activity::Idle;
        if !self.lanes_have_owners {
            let id = self.pool.next_taker().filter(|&id| may_take(&self.pool, id))?;
            return Some((self.broker.take(now)?, id));
        }
        while let Some(owner) = self.broker.backlog.take_changed_owner() {
            self.pool.offer(owner);
        }
        while let Some(owner) = self.pool.take_offer() {
            self.broker.backlog.unpark(owner);
        }
        self.broker.take_owned(now, |id| self.pool.has_room(id) && may_take(&self.pool, id))
    }

    #[inline(always)]
    pub(super) fn deliver_to_idle(
        &mut self,
        cx: &mut Context<impl Observer>,
        slot: Slot,
        id: WorkerId,
    ) {
        let (delivery, is_retry) = self.broker.deliver(cx, slot, id);
        self.pool.assign(id, delivery);
        cx.emit(idle_time(id, self.pool[id].since, cx.now()));
        if self.starts_on_delivery {
            return self.start_run(cx, id, slot);
        }
        // A culprit that bisection has isolated stays alone.
        let is_isolated = is_retry && self.scenario.queue.batch_failure == BatchFailure::Bisect;
        self.pool.schedule(id, cx.now(), !is_isolated);
        self.fill_batch(cx, id, slot);
    }

    /// Adds the messages behind `last` in its lane to a worker's batch, while that is open.
    #[inline(never)]
    fn fill_batch(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, mut last: Slot) {
        while self.pool[id].activity == Activity::Filling
            && let Some(follower) = self.broker.take_follower(cx.now(), last)
        {
            self.pool.add(id, self.broker.deliver(cx, follower, id).0);
            last = follower;
        }
    }
}
