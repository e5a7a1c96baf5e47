//! What a worker does after a failed run: it tries again, or fails the attempt with its batch
//! mates and perhaps sleeps on them, or crashes with all that it holds.

use super::pool::{RunFailure, Success};
use super::state::Queue;
use crate::engine::broker::Delivery;
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Use};
use crate::engine::ids::WorkerId;
use crate::engine::luck::Purpose;
use crate::engine::timers::Action;
use crate::scenario::{BatchFailure, Failure, Ordering, PoisonEffect, Scenario};

impl Queue<'_> {
    #[inline(never)]
    pub(super) fn fail_run(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        RunFailure { cause, permanent }: RunFailure,
    ) {
        let Scenario { queue, retry, failures, handler, .. } = self.scenario;
        let slot = self.pool[id].current.slot();
        self.spend(cx, id, Use::Failed);
        let luck = cx.workload.luck().of(self.broker[slot].info().id);
        if luck.happens(Purpose::PartialEffect, self.broker[slot].runs, handler.partial_effects) {
            self.broker.apply_effect(cx, slot);
        }
        let failure = match (cause, failures.poison_effect) {
            _ if permanent => Failure::Permanent,
            (Cause::Poison, PoisonEffect::Crash) => Failure::Crash,
            _ if self.pool.try_again(id, retry.inner_attempts) => return,
            _ => Failure::Error,
        };

        // The deliveries that fail together, in the order of their batch.
        let mut group = std::mem::take(&mut self.spare_group);
        while let Some(Success { delivery, from, to }) = self.pool.take_success(id) {
            cx.emit(self.spent(id, (from, to), Use::Discarded, delivery.slot()));
            group.push(delivery);
        }
        let culprit = group.len();
        group.push(self.pool.take_current(id));
        if failure == Failure::Crash {
            self.crash(cx, id, &mut group, culprit);
        } else if queue.batch == 1 || self.gather_batch_mates(cx, id, &mut group) {
            self.fail_attempts(cx, id, &mut group, culprit, (failure, cause));
        }
        group.clear();
        self.spare_group = group;
    }

    /// Adds to `group` what `queue.batch_failure` returns. False if the batch was halved instead.
    fn gather_batch_mates(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        group: &mut Vec<Delivery>,
    ) -> bool {
        let Scenario { queue, retry, .. } = self.scenario;
        let keeps_order = queue.ordering != Ordering::Concurrent && !retry.overtake;
        let lane = self.broker[self.pool[id].current.slot()].lane;
        let follows = |mate: &Delivery| keeps_order && self.broker[mate.slot()].lane == lane;
        let rest = self.pool[id].batch.iter();
        let mates = match queue.batch_failure {
            BatchFailure::One => rest.take_while(|mate| follows(mate)).count(),
            _ => rest.len(),
        };
        self.pool.take_from_batch(id, mates, group);
        if queue.batch_failure != BatchFailure::Bisect {
            return true;
        }
        if group.len() > 1 {
            self.pool.bisect(id, group);
            self.move_on(cx.now(), id);
            return false;
        }
        // The culprit is isolated, and those behind it in its lane may not pass it.
        for follower in self.pool.take_from_halves(id, follows) {
            self.broker.take_back(cx, follower);
        }
        true
    }

    /// Fails the attempts of `group`. All wait as long as the one at index `culprit` must.
    fn fail_attempts(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        group: &mut Vec<Delivery>,
        culprit: usize,
        own: (Failure, Cause),
    ) {
        let length = match own.0 {
            Failure::Permanent => 0,
            _ => self.broker.backoff(cx, group[culprit].slot()),
        };
        let mut index = 0;
        group.retain_mut(|delivery| {
            let how = if index == culprit { own } else { (Failure::Error, Cause::BatchMate) };
            index += 1;
            self.broker.fail(cx, delivery, how, length)
        });
        let Some(first) = group.first() else { return self.move_on(cx.now(), id) };
        self.pool.sleep(id, group);
        if length == 0 {
            return self.woken.push_back(id);
        }
        let message = self.broker[first.slot()].info();
        cx.emit(Event::WaitStarted { message, worker: Some(id.0), length });
        cx.set_timer_after(length, Action::EndSleep(id));
    }

    fn crash(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        group: &mut Vec<Delivery>,
        culprit: usize,
    ) {
        let slot = group[culprit].slot();
        cx.emit(Event::Crashed { message: self.broker[slot].info(), worker: id.0 });
        self.pool.crash(id, group);
        // The restart is charged to this message, so its slot must outlive its delivery.
        self.broker.retain(cx, slot);
        for (index, delivery) in group.iter_mut().enumerate() {
            let cause = if index == culprit { Cause::Poison } else { Cause::Crash };
            self.broker.fail(cx, delivery, (Failure::Crash, cause), 0);
        }
        cx.set_timer_after(self.scenario.queue.restart, Action::EndRestart(id));
    }

    pub(super) fn end_restart(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        self.spend(cx, id, Use::Restart);
        self.broker.release(cx, self.pool[id].current.slot());
        self.move_on(cx.now(), id);
    }

    pub(super) fn end_sleep(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        if self.wake(cx, id, false) {
            self.woken.push_back(id);
        }
    }

    /// Starts the reruns that the gates allow, in the order in which their workers woke.
    #[inline(never)]
    pub(super) fn rerun_woken(&mut self, cx: &mut Context<impl Observer>) {
        while let Some(&id) = self.woken.front() {
            let is_admitted = self.broker.admits(cx.now()).tried;
            if !is_admitted && self.broker.is_current(self.pool[id].current) {
                break;
            }
            if !self.wake(cx, id, is_admitted) {
                self.woken.pop_front();
            }
        }
    }

    /// Lets go of what a worker slept on and may not retry, and reruns the rest if it `may_rerun`.
    /// True if the worker still waits to rerun.
    fn wake(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, may_rerun: bool) -> bool {
        self.spend(cx, id, Use::Asleep);
        let mut group = std::mem::take(&mut self.spare_group);
        self.pool.take_slept_on(id, &mut group);
        group.retain(|&delivery| self.broker.wake(cx, delivery));
        let has_rerun = !group.is_empty();
        match has_rerun {
            true => self.pool.sleep(id, &group),
            false => self.move_on(cx.now(), id),
        }
        if has_rerun && may_rerun {
            self.broker.rerun(cx, id, &group);
            self.pool.rerun(id);
        }
        group.clear();
        self.spare_group = group;
        has_rerun && !may_rerun
    }
}
