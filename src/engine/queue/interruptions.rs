//! A worker loses all that it holds: it crashes, is killed, or is evicted.

use super::pool::{Activity, Success};
use super::state::{Queue, idle_time};
use crate::engine::action::Action;
use crate::engine::broker::Delivery;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Use};
use crate::engine::ids::WorkerId;

impl Queue<'_> {
    /// Moves the successes that a worker holds to `group`, as time spent `on` this.
    pub(super) fn undo_successes(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        on: Use,
        group: &mut Vec<Delivery>,
    ) {
        while let Some(Success { delivery, from, to }) = self.pool.take_success(id) {
            cx.emit(self.spent(id, (from, to), on, delivery.slot()));
            group.push(delivery);
        }
    }

    /// A worker's current message takes it down, for this `cause`.
    pub(super) fn crash(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, cause: Cause) {
        let mut group = std::mem::take(&mut self.spare_group);
        self.undo_successes(cx, id, Use::Discarded, &mut group);
        let (place, culprit) = (group.len(), self.pool.take_current(cx.on, id));
        group.push(culprit);
        cx.emit(Event::Crashed { message: self.broker[culprit.slot()].info(), worker: id.0 });
        self.pool.take_down(id, cx.now(), &mut group);
        if self.processes.have_several_workers() {
            // Their runs that end at this instant do so first.
            cx.timers.set(cx.now(), Action::KillProcess(id));
        }
        self.restart_after_crash(cx, id, culprit);
        for (index, delivery) in group.drain(..).enumerate() {
            let cause = if index == place { cause } else { Cause::Crash };
            self.broker.fail_as_crashed(cx, delivery, cause);
        }
        self.spare_group = group;
    }

    pub(super) fn restart_after_crash(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        culprit: Delivery,
    ) {
        // The restart is charged to this message, so its slot must outlive its delivery.
        self.broker.retain(cx, culprit.slot());
        self.pool.blame(id, culprit);
        cx.set_timer_after(self.scenario.queue.restart, Action::EndRestart(self.pool.shift(id)));
    }

    /// Takes a worker down, whatever it is doing.
    pub(super) fn kill(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        cause: Cause,
        hands_back: bool,
    ) {
        let (now, activity) = (cx.now(), self.pool[id].activity);
        match activity {
            Activity::Absent => unreachable!("only a worker in the pool is killed"),
            Activity::Idle => cx.emit(idle_time(id, self.pool[id].since, now)),
            Activity::Restarting => self.spend_restart(cx, id),
            Activity::Filling | Activity::Due => self.end_lingering(cx, id),
            Activity::Asleep => self.spend(cx, id, Use::Asleep),
            Activity::Running => {
                self.run_ends.cancel(id);
                let message = self.broker[self.pool[id].current.slot()].info();
                cx.emit(Event::RunEnded { message, worker: id.0, failure: Some(cause) });
                self.spend_on_failed_run(cx, id);
            }
        }
        let mut group = std::mem::take(&mut self.spare_group);
        self.undo_successes(cx, id, Use::Discarded, &mut group);
        if !matches!(activity, Activity::Idle | Activity::Restarting) {
            group.push(self.pool.take_current(cx.on, id));
        }
        self.pool.take_down(id, now, &mut group);
        self.broker.on_worker_down(now, id);
        for delivery in group.drain(..) {
            match hands_back {
                true => self.broker.hand_back(cx, delivery, cause),
                false => self.broker.fail_as_crashed(cx, delivery, cause),
            }
        }
        self.spare_group = group;
    }

    /// A worker that is past its deadline next calls the broker, and finds that it holds nothing.
    pub(super) fn evict(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        has_current: bool,
    ) {
        let (now, mut group) = (cx.now(), std::mem::take(&mut self.spare_group));
        cx.emit(Event::Evicted { worker: id.0 });
        self.undo_successes(cx, id, Use::Duplicate, &mut group);
        for delivery in &group {
            cx.emit(Event::SuccessRefused { message: self.broker[delivery.slot()].info() });
        }
        group.extend(has_current.then(|| self.pool.take_current(cx.on, id)));
        self.pool.take_down(id, now, &mut group);
        for delivery in group.drain(..) {
            self.broker.fail_as_crashed(cx, delivery, Cause::Deadline);
        }
        self.spare_group = group;
        self.broker.pause(now + self.deadline.map_or(0, |deadline| deadline.pause));
        self.move_on(now, id);
    }
}
