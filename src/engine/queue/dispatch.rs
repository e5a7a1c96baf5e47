//! Handing messages to workers, once everything else at an instant is settled.

use super::pool::Activity;
use super::state::{Queue, idle_time};
use crate::engine::action::Action;
use crate::engine::broker::{Delivery, Failed, Start};
use crate::engine::context::Context;
use crate::engine::event::{Cause, Observer};
use crate::engine::ids::{Slot, WorkerId};
use crate::engine::switches::Switches;
use crate::scenario::{BatchFailure, Failure, next_tick};
use crate::units::Nanos;

/// Whether a run can start the moment that its message is delivered, because no later delivery at
/// that instant depends on it.
#[inline(always)]
pub(super) fn starts_on_delivery(on: Switches) -> bool {
    !on.has(Switches::GATES | Switches::FULL_HANDS)
}

impl Queue<'_> {
    #[inline(always)]
    pub fn dispatch(&mut self, cx: &mut Context<impl Observer>, on: Switches) {
        self.choose(cx, on);
        if on.has(Switches::CHORES) {
            self.after_choosing(cx);
        }
        while let Some(id) = self.pool.take_due() {
            self.start_due_run(cx, id);
        }
        if on.has(Switches::GATES) {
            self.broker.set_gate_timer(cx);
        }
    }

    /// Gives each worker that has room what it may take.
    #[inline(always)]
    pub(super) fn choose(&mut self, cx: &mut Context<impl Observer>, on: Switches) {
        if !self.woken.is_empty() {
            self.rerun_woken(cx);
        }
        if on.has(Switches::CHORES) {
            self.before_choosing(cx);
        }
        while let Some((slot, id)) = self.next_match(on, cx.now()) {
            if !on.has(Switches::FULL_HANDS) || self.pool[id].activity == Activity::Idle {
                let start = if starts_on_delivery(on) { Start::AtOnce } else { Start::Later };
                self.deliver_to_idle(cx, on, slot, id, start);
            } else {
                self.deliver_to_busy(cx, slot, id);
            }
        }
    }

    /// Copies, and followers that join an open batch, do not stand in line.
    #[inline(never)]
    fn before_choosing(&mut self, cx: &mut Context<impl Observer>) {
        self.broker.tidy(cx);
        for lane in self.open_batches.as_mut().map(|open| open.take_grown()).unwrap_or_default() {
            let tail = self.open_batches.as_ref().and_then(|open| open.tail(lane));
            if let Some((id, last)) = tail.filter(|&(_, last)| self.broker.is_current(last)) {
                self.fill_batch(cx, id, last);
            }
        }
        while self.broker.spare_copies() > 0
            && let Some((copy, id)) = self.broker.take_copy(cx.now(), |owner| match owner {
                Some(owner) => self.pool.has_room(owner).then_some(owner),
                None => self.pool.next_taker(),
            })
        {
            if self.pool[id].activity == Activity::Idle {
                let since = self.pool.assign(cx.on, id, copy);
                cx.emit(idle_time(id, since, cx.now()));
                self.pool.schedule(id, cx.now(), false);
            } else {
                self.pool.add(id, copy);
            }
        }
    }

    #[inline(never)]
    fn after_choosing(&mut self, cx: &mut Context<impl Observer>) {
        self.restart_stopped(cx);
        let Some(gap) = self.refusal_gap else { return };
        let (now, are_all_busy) = (cx.now(), self.pool.idle_count() == 0);
        if self.refusal_at.take_if(|at| *at <= now).is_some() && are_all_busy {
            self.refuse_batch(cx);
        }
        if are_all_busy && self.refusal_at.is_none() && self.broker.backlog.size() > 0 {
            let next = *self.refusal_at.insert(next_tick(now + 1, Some(gap)));
            cx.timers.set(next, Action::Refuse);
        }
    }

    /// Delivers the first batch in line, and fails it with no run.
    fn refuse_batch(&mut self, cx: &mut Context<impl Observer>) {
        cx.count_work(1);
        let mut refused = Vec::new();
        // The breaker's probe must be a run.
        while refused.len() < self.scenario.queue.batch as usize
            && self.broker.admits_prefetch()
            && let Some(slot) = self.broker.take_any(cx.now())
        {
            let worker = self.broker.backlog.owner(slot).unwrap_or(WorkerId(0));
            refused.push(self.deliver(cx, slot, worker));
        }
        // What comes back, or comes to head its lane, may suit a worker that prefetches.
        if !refused.is_empty() {
            cx.timers.set(cx.now(), Action::TryGates);
        }
        for mut delivery in refused {
            let backoff = self.broker.backoff(cx, delivery.slot(), None);
            let failed = Failed::plain(Failure::Refusal, Cause::Refused);
            self.broker.fail(cx, &mut delivery, failed, backoff);
        }
    }

    /// A batch that has waited long enough takes what it still can, and starts at this instant.
    pub(super) fn end_filling(&mut self, id: WorkerId) {
        if self.pool[id].hand.has_lingered {
            for lane in self.lanes_of_batch(id) {
                self.open_batches.iter_mut().for_each(|open| open.note_growth(lane));
            }
            self.pool.close(id);
        }
    }

    #[inline(never)]
    fn start_due_run(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        if let Some(failed) = self.pool.take_unreported(id, cx.now()) {
            // Workers have chosen already, and must do so again.
            cx.timers.set(cx.now(), Action::TryGates);
            return self.report_failure(cx, id, failed);
        }
        self.end_lingering(cx, id);
        let slot = self.pool[id].current.slot();
        let message = self.broker.count_run(slot);
        self.start_run(cx, cx.on, id, slot, &message);
    }

    /// Takes the first ready message that a worker may have, and says which worker.
    #[inline(always)]
    fn next_match(&mut self, on: Switches, now: Nanos) -> Option<(Slot, WorkerId)> {
        if on.has(Switches::OWNERS) {
            return self.next_owned(on, now);
        }
        if !self.broker.backlog.has_ready() {
            return None;
        }
        let id = match on.has(Switches::FULL_HANDS) {
            true if self.broker.admits_prefetch() => self.pool.next_taker()?,
            true => self.pool.next_idle()?,
            false => self.pool.longest_idle()?,
        };
        Some((self.broker.take(on, now)?, id))
    }

    /// Makes each owner that may have a new first message look for it, if it has room.
    #[inline(always)]
    pub(super) fn offer_changed_owners(&mut self) {
        while let Some(owner) = self.broker.backlog.take_changed_owner() {
            self.pool.offer(owner);
        }
    }

    #[inline(always)]
    fn next_owned(&mut self, on: Switches, now: Nanos) -> Option<(Slot, WorkerId)> {
        self.offer_changed_owners();
        let (backlog, pool) = (&mut self.broker.backlog, &mut self.pool);
        if starts_on_delivery(on) && !backlog.has_ready() {
            let owner = pool.take_offer()?;
            // With no rival, its messages need not stand in the common line.
            if !pool.has_offers() && pool.is_idle(owner) {
                return Some((backlog.take_parked(owner)?, owner));
            }
            backlog.unpark(owner);
        }
        self.next_among_owners(now)
    }

    #[inline(never)]
    fn next_among_owners(&mut self, now: Nanos) -> Option<(Slot, WorkerId)> {
        while let Some(owner) = self.pool.take_offer() {
            self.broker.backlog.unpark(owner);
        }
        let (pool, may_prefetch) = (&self.pool, self.broker.admits_prefetch());
        self.broker.take_owned(now, |id| pool.has_room(id) && (may_prefetch || pool.is_idle(id)))
    }

    /// Gives a worker a message for its open batch, or else to prefetch.
    #[inline(never)]
    fn deliver_to_busy(&mut self, cx: &mut Context<impl Observer>, slot: Slot, id: WorkerId) {
        let delivery = self.deliver(cx, slot, id);
        self.pool.add(id, delivery);
        self.fill_batch(cx, id, delivery);
    }

    #[inline(never)]
    fn deliver(&mut self, cx: &mut Context<impl Observer>, slot: Slot, id: WorkerId) -> Delivery {
        self.broker.deliver(cx, cx.on, slot, id, Start::Later).0
    }

    #[inline(always)]
    pub(super) fn deliver_to_idle(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        slot: Slot,
        id: WorkerId,
        start: Start,
    ) {
        let (delivery, message, is_retry) = self.broker.deliver(cx, on, slot, id, start);
        let since = self.pool.assign(on, id, delivery);
        cx.emit_under(on, idle_time(id, since, cx.now()));
        match start {
            Start::Later => self.open_batch(cx, id, delivery, is_retry),
            Start::AtOnce | Start::OnArrival => self.start_run(cx, on, id, slot, &message),
        }
    }

    /// Makes a worker start once all have chosen, with whatever else it is given by then.
    #[inline(never)]
    fn open_batch(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        delivery: Delivery,
        is_retry: bool,
    ) {
        // A culprit that bisection has isolated stays alone.
        let is_isolated = is_retry && self.scenario.queue.batch_failure == BatchFailure::Bisect;
        if self.pool.schedule(id, cx.now(), !is_isolated) {
            cx.set_timer_after(
                self.scenario.queue.batch_wait,
                Action::EndFilling(self.pool.shift(id)),
            );
        }
        self.fill_batch(cx, id, delivery);
    }

    /// Adds the messages behind `last` in its lane to a worker's batch, while that is open.
    #[inline(never)]
    fn fill_batch(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, mut last: Delivery) {
        while self.pool[id].activity == Activity::Filling
            && let Some(follower) = self.broker.take_follower(cx.now(), last.slot())
        {
            last = self.deliver(cx, follower, id);
            self.pool.add(id, last);
        }
        if let Some(open) = self.open_batches.as_mut().filter(|_| self.pool[id].hand.has_lingered)
            && self.pool[id].activity == Activity::Filling
        {
            open.set_tail(self.broker[last.slot()].lane, id, last);
        }
    }
}
