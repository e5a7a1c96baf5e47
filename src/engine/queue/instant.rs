//! What is due at an instant, before any worker chooses a message.

use super::pool::{Activity, Success};
use super::run_ends::REACH;
use super::state::{Queue, idle_time};
use crate::engine::context::Context;
use crate::engine::event::{Event, Observer, Use};
use crate::engine::timers::Action;

impl Queue<'_> {
    /// Ends runs, then fires timers, then takes arrivals.
    #[inline(always)]
    pub fn settle(&mut self, cx: &mut Context<impl Observer>) {
        let now = cx.now();
        while self.run_ends.next() == now {
            self.end_run(cx);
        }
        if cx.timers.next() == now {
            self.fire_timers(cx);
        }
        while self.traffic.next() == now && !cx.is_halted() {
            let slot = self.broker.backlog.add(cx, self.traffic.take());
            // Arrivals come last, so one that finds nothing ready would be taken next anyway.
            if self.starts_on_delivery
                && !self.has_obstacles
                && !self.broker.backlog.has_ready()
                && let Some(id) = self.pool.longest_idle()
            {
                self.deliver_to_idle(cx, slot, id);
            } else {
                self.broker.enqueue(cx, slot);
            }
        }
    }

    #[inline(never)]
    fn fire_timers(&mut self, cx: &mut Context<impl Observer>) {
        let now = cx.now();
        while let Some(action) = cx.timers.take_due(now) {
            match action {
                Action::NearRunEnd(id) => self.run_ends.add(now, id, now + REACH),
                Action::EndSleep(id) => self.end_sleep(cx, id),
                Action::EndRestart(id) => self.end_restart(cx, id),
                Action::Scale(workers) => {
                    cx.emit(Event::Scaled { workers });
                    self.pool.resize(now, workers, |id, since| cx.emit(idle_time(id, since, now)));
                    self.broker.backlog.rebalance(now, workers);
                    self.scalings_left -= 1;
                }
                Action::EndLease(ticket) if !self.broker.backlog.is_void(action) => {
                    // From now on the message is failing, and so is the run that outlasts it.
                    if let Some(owner) = self.broker.backlog.owner(ticket.slot)
                        && self.pool[owner].activity == Activity::Running
                        && self.pool[owner].current.slot() == ticket.slot
                    {
                        self.broker.backlog.stall_worker(now, owner, true);
                    }
                    self.broker.on_timer(cx, action);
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
                let on =
                    if fails { Use::Discarded } else { self.broker.worth_of_success(delivery) };
                cx.emit(self.spent(id, (from, to), on, delivery.slot()));
            }
            match activity {
                Activity::Absent | Activity::Filling | Activity::Due => {}
                Activity::Idle => cx.emit(idle_time(id, self.pool[id].since, cx.now())),
                Activity::Running if fails => self.spend(cx, id, Use::Failed),
                Activity::Running => {
                    self.spend(cx, id, self.broker.worth_of_success(self.pool[id].current));
                }
                Activity::Asleep => self.spend(cx, id, Use::Asleep),
                Activity::Restarting => self.spend(cx, id, Use::Restart),
            }
        }
        self.broker.cut_off(cx);
    }
}
