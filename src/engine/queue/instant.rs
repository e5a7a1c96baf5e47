//! What is due at an instant, before any worker chooses a message.

use super::dispatch::starts_on_delivery;
use super::pool::{Activity, Stop, Success};
use super::run_ends::REACH;
use super::state::{Queue, down_time, idle_time};
use crate::engine::action::Action;
use crate::engine::broker::{Delivery, Start};
use crate::engine::context::Context;
use crate::engine::event::{Observer, Use};
use crate::engine::ids::{Slot, WorkerId};
use crate::engine::switches::Switches;
use crate::scenario::Removes;

/// Whether nothing can become of an arrival but to start a run or to join the line.
#[inline(always)]
fn arrivals_are_plain(on: Switches) -> bool {
    let detours = Switches::CHORES | Switches::DELAYS | Switches::DIVERSION | Switches::MAX_LENGTH;
    starts_on_delivery(on) && !on.has(detours)
}

impl Queue<'_> {
    /// Ends runs, then fires timers, then takes arrivals. False if that leaves nothing to dispatch.
    #[inline(always)]
    pub fn settle(&mut self, cx: &mut Context<impl Observer>, on: Switches) -> bool {
        let now = cx.now();
        let mut must_dispatch = self.end_what_is_due(cx, on);
        while self.traffic.next() == now {
            if !(on.has(Switches::MAX_LENGTH) && self.turns_away(cx)) {
                let slot = self.arrive(cx, on);
                if let Some(id) = self.take_at_once(on, slot) {
                    self.deliver_to_idle(cx, on, slot, id, Start::OnArrival);
                    continue;
                }
                if let Some(open) = self.open_batches.as_mut().filter(|_| on.has(Switches::CHORES))
                {
                    open.note_growth(self.broker[slot].lane);
                }
                self.broker.enqueue(cx, on, slot);
                if !must_dispatch && self.are_owners_busy(on) && !cx.must_pause() {
                    continue;
                }
            }
            must_dispatch = true;
            if cx.is_halted() {
                break;
            }
        }
        must_dispatch
    }

    #[inline(always)]
    fn arrive(&mut self, cx: &mut Context<impl Observer>, on: Switches) -> Slot {
        let slot = self.broker.backlog.add(cx, on, self.traffic.peek());
        self.traffic.pass(on, &cx.workload);
        slot
    }

    /// Settles the last instant, at which nothing arrives.
    pub fn settle_last(&mut self, cx: &mut Context<impl Observer>) {
        self.end_what_is_due(cx, cx.on);
    }

    /// False if nothing was.
    #[inline(always)]
    fn end_what_is_due(&mut self, cx: &mut Context<impl Observer>, on: Switches) -> bool {
        let (now, mut was_any) = (cx.now(), false);
        while self.run_ends.next() == now {
            self.end_run(cx, on);
            was_any = true;
        }
        if cx.timers.next() == now {
            self.fire_timers(cx);
            was_any = true;
        }
        was_any
    }

    /// The idle worker that an arrival can go straight to. Arrivals come last, so one that finds
    /// nothing ready would be taken next anyway.
    #[inline(always)]
    fn take_at_once(&mut self, on: Switches, slot: Slot) -> Option<WorkerId> {
        let backlog = &mut self.broker.backlog;
        if !arrivals_are_plain(on) || backlog.has_ready() {
            return None;
        }
        let id = match on.has(Switches::OWNERS) {
            false => self.pool.longest_idle()?,
            true if backlog.has_changed_owners() || self.pool.has_offers() => return None,
            true => backlog.owner(slot).filter(|&id| self.pool.is_idle(id))?,
        };
        (!on.has(Switches::LANES) || backlog.open_lane(slot)).then_some(id)
    }

    /// Whether all that is ready belongs to workers with no room, so that a dispatch would do nothing.
    #[inline(always)]
    fn are_owners_busy(&mut self, on: Switches) -> bool {
        if !on.has(Switches::OWNERS) || !arrivals_are_plain(on) {
            return false;
        }
        self.offer_changed_owners();
        !self.pool.has_offers() && !self.broker.backlog.has_ready()
    }

    /// Makes room for the next arrival. True if that is itself what is removed.
    #[inline(never)]
    fn turns_away(&mut self, cx: &mut Context<impl Observer>) -> bool {
        let Some(limit) = self.scenario.queue.max_length else { return false };
        if self.broker.is_full(limit) {
            // What a free worker is about to take does not count.
            self.choose(cx, cx.on);
        }
        while self.broker.is_full(limit) {
            if limit.removes == Removes::Newest || !self.broker.remove_oldest(cx, limit) {
                let slot = self.arrive(cx, cx.on);
                self.broker.overflow(cx, slot, limit);
                return true;
            }
        }
        false
    }

    #[inline(never)]
    fn fire_timers(&mut self, cx: &mut Context<impl Observer>) {
        let now = cx.now();
        while let Some(action) = cx.timers.take_due(now) {
            match action {
                _ if action.shift().is_some_and(|it| it != self.pool.shift(it.worker)) => {}
                Action::NearRunEnd(shift) => self.run_ends.add(now, shift.worker, now + REACH),
                Action::EndSleep(shift) => self.end_sleep(cx, shift.worker),
                Action::EndInnerSleep(shift) => self.end_inner_sleep(cx, shift.worker),
                Action::EndFilling(shift) => self.end_filling(shift.worker),
                Action::KillProcess(id) => self.kill_process(cx, id),
                Action::EndRestart(shift) => self.end_restart(cx, shift.worker),
                Action::Scale(index) => self.scale(cx, index as usize),
                Action::Autoscale => self.autoscale(cx),
                Action::EndStartup => self.end_startup(cx),
                Action::EndStay { hands_back } => self.end_stay(cx, hands_back),
                Action::Restart(index, process) => self.restart(cx, index, process),
                Action::EndGrace(process) => self.end_grace(cx, process),
                // It only makes an instant, at whose end `dispatch` refuses.
                Action::Refuse => {}
                Action::EndLease(ticket) if !self.broker.backlog.is_void(action) => {
                    // From now on the message is failing, and so is the run that outlasts it.
                    if let Some(owner) = self.broker.backlog.owner(ticket.slot)
                        && self.pool[owner].activity == Activity::Running
                        && self.pool[owner].current.slot() == ticket.slot
                    {
                        self.broker.backlog.stall_worker(now, owner, true);
                    }
                    self.broker.end_lease(cx, ticket.slot);
                }
                _ => self.broker.on_timer(cx, action),
            }
        }
    }

    /// Reports all that is unfinished. A run counts under the outcome that it would have had.
    pub fn cut_off(&mut self, cx: &mut Context<impl Observer>) {
        for id in self.pool.all() {
            let activity = self.pool[id].activity;
            let fails = activity == Activity::Running && self.pool[id].failure.is_some();
            while let Some(Success { delivery, from, to }) = self.pool.take_success(id) {
                let is_undone = fails && self.undoes_successes(id);
                let on =
                    if is_undone { Use::Discarded } else { self.worth_at_end(cx, id, delivery) };
                cx.emit(self.spent(id, (from, to), on, delivery.slot()));
            }
            match activity {
                Activity::Absent => {}
                Activity::Filling | Activity::Due => self.end_lingering(cx, id),
                Activity::Idle => cx.emit(idle_time(id, self.pool[id].since, cx.now())),
                Activity::Running if fails => self.spend(cx, id, Use::Failed),
                Activity::Running => {
                    self.spend(cx, id, self.worth_at_end(cx, id, self.pool[id].current));
                }
                Activity::Asleep => self.spend(cx, id, Use::Asleep),
                Activity::Restarting if self.pool[id].hand.blames_current => {
                    self.spend(cx, id, Use::Restart);
                }
                Activity::Restarting => cx.emit(down_time(id, self.pool[id].since, cx.now())),
            }
        }
        self.broker.cut_off(cx);
    }

    fn worth_at_end(&self, cx: &Context<impl Observer>, id: WorkerId, delivery: Delivery) -> Use {
        if self.is_evicted(id, cx.now()) {
            Use::Duplicate
        } else {
            self.broker.worth_of_success(cx.on, delivery, &self.broker[delivery.slot()])
        }
    }

    /// Whether the failure of a worker's run would throw away the successes that it holds.
    fn undoes_successes(&self, id: WorkerId) -> bool {
        self.scenario.queue.batch_failure.undoes_successes()
            || self.pool[id].failure.is_some_and(|failure| failure.stop == Some(Stop::Deadline))
    }
}
