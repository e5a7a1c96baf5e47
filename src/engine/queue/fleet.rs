//! Changes to the pool itself: scaling, restarts, and a crash that takes its whole process down.

use super::pool::Activity;
use super::restarts::Stopping;
use super::state::{Queue, idle_time};
use crate::engine::action::Action;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer};
use crate::engine::ids::WorkerId;
use crate::scenario::{Restart, Signal, WORKERS_PER_EVENT};
use crate::units::{NEVER, Nanos};

impl Queue<'_> {
    pub(super) fn scale(&mut self, cx: &mut Context<impl Observer>, index: usize) {
        let scale = self.scenario.queue.scales[index];
        self.resize(cx, scale.workers, scale.grace);
        self.scalings_left -= 1;
    }

    fn resize(&mut self, cx: &mut Context<impl Observer>, workers: u32, grace: Option<Nanos>) {
        let now = cx.now();
        let grace = grace.filter(|_| self.can_fail && workers < self.pool.size());
        let leaves_by = grace.map_or(NEVER, |grace| now + grace);
        cx.emit(Event::Scaled { workers });
        self.pool.resize(now, workers, leaves_by, |id, since| cx.emit(idle_time(id, since, now)));
        self.broker.backlog.rebalance(now, workers);
        if let Some(grace) = grace {
            cx.timers.set(leaves_by, Action::EndStay { hands_back: self.hands_back(grace) });
        }
    }

    /// With no grace, a worker has no time to hand anything back.
    fn hands_back(&self, grace: Nanos) -> bool {
        self.scenario.queue.fleet.hand_back && grace > 0
    }

    pub(super) fn end_stay(&mut self, cx: &mut Context<impl Observer>, hands_back: bool) {
        let overdue = self.pool.overdue(cx.now());
        overdue.iter().for_each(|&id| self.kill(cx, id, Cause::ScaleIn, hands_back));
        self.tidy(cx);
        overdue.into_iter().for_each(|id| self.move_on(cx.now(), id));
    }

    pub(super) fn autoscale(&mut self, cx: &mut Context<impl Observer>) {
        let Some(autoscaler) = &mut self.autoscaler else { return };
        let (now, rules, size) = (cx.now(), autoscaler.rules, self.pool.size());
        let messages = match rules.counts {
            Signal::Visible => self.broker.backlog.visible() + self.broker.due_copies() as u32,
            _ => self.broker.backlog.size() + self.broker.spare_copies() as u32,
        };
        let (kept, has_ordered) = autoscaler.look(now, messages, size);
        if has_ordered {
            cx.set_timer_after(rules.startup, Action::EndStartup);
        }
        if kept < size {
            self.resize(cx, kept, rules.grace);
        }
        cx.count_work(1 + u64::from(size.abs_diff(kept)) / WORKERS_PER_EVENT);
        self.set_timer_before_end(cx, now + rules.period, Action::Autoscale);
    }

    pub(super) fn end_startup(&mut self, cx: &mut Context<impl Observer>) {
        let ready = self.autoscaler.as_mut().map_or(0, |it| it.take_ready(cx.now()));
        if ready > 0 {
            // A `[[scale]]` may have added workers meanwhile.
            self.resize(
                cx,
                (self.pool.size() + ready).min(self.scenario.queue.most_workers()),
                None,
            );
        }
    }

    /// Nothing begins at the last instant.
    fn set_timer_before_end(&self, cx: &mut Context<impl Observer>, at: Nanos, action: Action) {
        if at < self.scenario.duration.unwrap_or(NEVER) {
            cx.timers.set(at, action);
        }
    }

    /// The `[[restart]]` of this index reaches `process` and, unless it rolls, all the later ones.
    pub(super) fn restart(&mut self, cx: &mut Context<impl Observer>, index: u8, process: u32) {
        let (now, restart) = (cx.now(), self.scenario.queue.fleet.restarts[usize::from(index)]);
        // Where arrivals are cut off, what follows is only the end of the messages under way.
        let recurs = |&at: &Nanos| process == 0 && at < self.scenario.arrivals_end();
        if let Some(at) = restart.every.map(|every| now + every).filter(recurs) {
            cx.timers.set(at, Action::Restart(index, 0));
        }
        let last = match restart.stagger {
            0 => self.processes.count_for(restart.workers),
            _ => process + 1,
        };
        (process..last).for_each(|process| self.stop_process(cx, process, restart));
        self.tidy(cx);
        if last < self.processes.count_for(restart.workers.min(self.pool.size())) {
            self.set_timer_before_end(cx, now + restart.stagger, Action::Restart(index, last));
        }
    }

    fn stop_process(&mut self, cx: &mut Context<impl Observer>, process: u32, restart: Restart) {
        let (kill_at, hands_back) = (cx.now() + restart.grace, self.hands_back(restart.grace));
        if self.processes.stopping(process).is_some() {
            if self.processes.hasten(process, kill_at, hands_back) {
                cx.timers.set(kill_at, Action::EndGrace(process));
            }
            return;
        }
        let is_present = |&id: &WorkerId| self.pool[id].activity != Activity::Absent;
        let members: Vec<_> = self.processes.workers(process).filter(is_present).collect();
        cx.count_work(members.len() as u64);
        for &id in &members {
            self.pool.ask_to_stop(id);
            if matches!(self.pool[id].activity, Activity::Idle | Activity::Restarting) {
                self.kill(cx, id, Cause::Restart, false);
                self.move_on(cx.now(), id);
            }
        }
        if members.iter().any(|&id| self.pool[id].is_stopping) {
            cx.timers.set(kill_at, Action::EndGrace(process));
        }
        if let left @ 1.. = members.len() {
            let stopping = Stopping { members, left, kill_at, hands_back, down: restart.down };
            self.processes.begin_stopping(process, stopping);
        }
    }

    pub(super) fn end_grace(&mut self, cx: &mut Context<impl Observer>, process: u32) {
        let found = self.processes.stopping(process).filter(|it| it.kill_at == cx.now());
        let Some((members, hands_back)) = found.map(|it| (it.members.clone(), it.hands_back))
        else {
            return;
        };
        for id in members {
            if self.pool[id].is_stopping {
                self.kill(cx, id, Cause::Restart, hands_back);
                self.move_on(cx.now(), id);
            }
        }
        self.tidy(cx);
    }

    /// Starts the time down of each process whose last worker has stopped.
    pub(super) fn restart_stopped(&mut self, cx: &mut Context<impl Observer>) {
        while let Some(id) = self.pool.take_stopped() {
            let Some(Stopping { members, down, .. }) = self.processes.on_stopped(id) else {
                continue;
            };
            for id in members {
                cx.set_timer_after(down, Action::EndRestart(self.pool.shift(id)));
            }
        }
    }

    /// Takes down the rest of the process of a worker that has crashed on this message.
    pub(super) fn kill_process(&mut self, cx: &mut Context<impl Observer>, crashed: WorkerId) {
        let culprit = self.pool[crashed].current;
        for id in self.processes.workers(self.processes.of(crashed)) {
            if !matches!(self.pool[id].activity, Activity::Absent | Activity::Restarting) {
                self.kill(cx, id, Cause::Crash, false);
                self.restart_after_crash(cx, id, culprit);
            }
        }
        self.tidy(cx);
    }

    pub(super) fn end_restart(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        self.spend_restart(cx, id);
        self.move_on(cx.now(), id);
    }

    /// Must follow any kill, before its worker is back.
    fn tidy(&mut self, cx: &mut Context<impl Observer>) {
        self.pool.tidy();
        self.woken.retain(|&id| self.pool[id].activity == Activity::Asleep);
        cx.count_work(1 + u64::from(self.pool.size()) / WORKERS_PER_EVENT);
    }
}
