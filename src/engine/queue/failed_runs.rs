//! What a worker does after a failed run: it tries again, or fails the attempt with its batch
//! mates and perhaps sleeps on them.

use super::pool::{RunFailure, Stop};
use super::state::Queue;
use crate::engine::action::Action;
use crate::engine::broker::{Delivery, Failed};
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Use};
use crate::engine::ids::{Shift, Slot, WorkerId};
use crate::engine::luck::Purpose;
use crate::engine::switches::Switches;
use crate::scenario::{BatchFailure, Failure, Ordering, Overrun, PoisonEffect, Scenario, Wait};
use crate::units::{NEVER, Nanos};

impl Queue<'_> {
    #[inline(never)]
    pub(super) fn fail_run(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        run: RunFailure,
    ) {
        let RunFailure { cause, permanent, error, stop } = run;
        let Scenario { retry, failures, .. } = self.scenario;
        self.report_end(cx, cx.on, (id, self.pool[id].current.slot()), Some(cause));
        if let Some(kind) = error {
            let message = self.broker[self.pool[id].current.slot()].info();
            cx.emit(Event::ErrorRaised { message, kind, took: cx.now() - self.pool[id].since });
        }
        self.spend_on_failed_run(cx, id);
        let kind = failures.errors.kind(error);
        let crashes = cause == Cause::Poison && failures.poison_effect == PoisonEffect::Crash;
        let how = match stop {
            Some(Stop::Deadline) => return self.overrun(cx, id, cause),
            _ if crashes && !permanent => return self.crash(cx, id, cause),
            _ if self.is_evicted(id, cx.now()) => return self.evict(cx, id, true),
            Some(Stop::Lease) => Failure::LeaseLost,
            None if permanent => Failure::Permanent,
            None if self.pool.fail_try(id, retry.inner_attempts) => return self.await_try(cx, id),
            None if kind.is_some_and(|kind| kind.backoff.is_some()) => Failure::Deferred,
            None => Failure::Error,
        };
        let failed = Failed { how, cause, error };
        if retry.repeat_followers > 0
            && let repeats = self.broker.repeat_followers(cx, self.pool[id].current)
            && !repeats.is_empty()
        {
            return self.pool.put_off(id, failed, repeats);
        }
        if cx.on.has(Switches::FULL_HANDS | Switches::LATE_COMMITS) {
            return self.fail_with_mates(cx, id, failed, false);
        }
        let alone = &mut [self.pool.take_current(cx.on, id)];
        self.fail_attempts(cx, id, alone, (0, failed), cause);
    }

    /// Fails the message that a worker put off while it repeated the followers.
    pub(super) fn report_failure(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        failed: Failed,
    ) {
        match self.is_evicted(id, cx.now()) {
            true => self.evict(cx, id, true),
            false => self.fail_with_mates(cx, id, failed, false),
        }
    }

    /// Does what the deadline says to a worker that has reached it with a current message.
    fn overrun(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, cause: Cause) {
        match self.deadline.map(|deadline| deadline.then) {
            Some(Overrun::Kill) => self.crash(cx, id, cause),
            Some(Overrun::Evict) => self.evict(cx, id, true),
            _ => self.fail_with_mates(cx, id, Failed::plain(Failure::Error, cause), true),
        }
    }

    /// Fails a worker's current message, with the mates that `queue.batch_failure` gives it or,
    /// where it `is_overdue`, with all of them.
    #[inline(never)]
    fn fail_with_mates(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        own: Failed,
        is_overdue: bool,
    ) {
        let Scenario { queue, retry, .. } = self.scenario;
        // The deliveries that fail together, in the order of their batch.
        let mut group = std::mem::take(&mut self.spare_group);
        if is_overdue || queue.batch_failure.undoes_successes() {
            self.undo_successes(cx, id, Use::Discarded, &mut group);
        }
        let culprit = group.len();
        group.push(self.pool.take_current(cx.on, id));
        if queue.batch == 1 || self.gather_batch_mates(cx, id, &mut group, is_overdue) {
            let goes_on = queue.batch > 1
                && queue.batch_failure == BatchFailure::One
                && retry.wait != Wait::Worker
                && !self.pool[id].hand.batch.is_empty();
            if cx.on.has(Switches::LATE_COMMITS) && !goes_on {
                self.commit(cx, id);
            }
            let mates_cause = if is_overdue { Cause::Deadline } else { Cause::BatchMate };
            self.fail_attempts(cx, id, &mut group, (culprit, own), mates_cause);
        }
        group.clear();
        self.spare_group = group;
    }

    fn keeps_order(&self) -> bool {
        self.scenario.queue.ordering != Ordering::Concurrent && !self.scenario.retry.overtake
    }

    /// Adds to `group` what `queue.batch_failure` returns. False if the batch was halved instead.
    fn gather_batch_mates(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        group: &mut Vec<Delivery>,
        takes_all: bool,
    ) -> bool {
        let (rule, keeps_order) = (self.scenario.queue.batch_failure, self.keeps_order());
        let lane = self.broker[self.pool[id].current.slot()].lane;
        let follows = |mate: &Delivery| keeps_order && self.broker[mate.slot()].lane == lane;
        let rest = self.pool[id].hand.batch.iter();
        let mates = match rule {
            _ if takes_all => rest.len(),
            BatchFailure::Culprit => 0,
            BatchFailure::One => rest.take_while(|mate| follows(mate)).count(),
            _ => rest.len(),
        };
        self.pool.take_from_batch(id, mates, group);
        if rule == BatchFailure::One && self.open_batches.is_some() {
            // A follower that came while the batch waited may be anywhere in it.
            self.pool.pick_from_batch(id, follows, group);
        }
        if rule != BatchFailure::Bisect {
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
    #[inline(always)]
    fn fail_attempts(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        group: &mut [Delivery],
        (culprit, own): (usize, Failed),
        mates_cause: Cause,
    ) {
        let slot = group[culprit].slot();
        let length = match own.how {
            Failure::Permanent => 0,
            _ => self.broker.backoff(cx, slot, own.error),
        };
        if self.scenario.failures.errors.kind(own.error).is_some_and(|kind| kind.pauses) {
            self.broker.pause(cx.now().saturating_add(length));
        }
        let how = if own.how == Failure::Deferred { own.how } else { Failure::Error };
        let (mate, mut kept) = (Failed { how, cause: mates_cause, ..own }, 0);
        for index in 0..group.len() {
            let failed = if index == culprit { own } else { mate };
            if self.broker.fail(cx, &mut group[index], failed, length) {
                group[kept] = group[index];
                kept += 1;
            }
        }
        let group = &group[..kept];
        let Some(first) = group.first() else { return self.move_past(cx, id, slot) };
        self.pool.sleep(id, group);
        if length == 0 {
            return self.woken.push_back(id);
        }
        let message = self.broker[first.slot()].info();
        cx.emit(Event::WaitStarted { message, worker: Some(id.0), length });
        self.set_alarm(cx, id, length, Action::EndSleep, &[Overrun::Kill]);
    }

    /// Moves a worker on from a message that it has let go of. Under `culprit`, the followers that
    /// it still holds must go back if they may not pass that message, or have shared its fate.
    #[inline(always)]
    fn move_past(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, slot: Slot) {
        let queue = &self.scenario.queue;
        if queue.batch > 1 && queue.batch_failure == BatchFailure::Culprit && self.keeps_order() {
            let (broker, mut followers) = (&self.broker, Vec::new());
            let must_go = |mate: &Delivery| {
                broker[mate.slot()].lane == broker[slot].lane
                    && (broker.holds_its_lane(slot) || !broker.is_current(*mate))
            };
            self.pool.pick_from_batch(id, must_go, &mut followers);
            followers.into_iter().for_each(|follower| self.broker.take_back(cx, follower));
        }
        self.move_on_under(cx.on, cx.now(), id);
    }

    /// Wakes a worker after `length`, or at its deadline if that is one of those that `cut` a sleep.
    fn set_alarm(
        &self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        length: Nanos,
        action: fn(Shift) -> Action,
        cut: &[Overrun],
    ) {
        let deadline = self.deadline_of(id).filter(|(_, then)| cut.contains(then));
        let left = deadline.map_or(NEVER, |(at, _)| at.saturating_sub(cx.now()));
        cx.set_timer_after(length.min(left), action(self.pool.shift(id)));
    }

    /// Ends a sleep that has reached the deadline, if that evicts or is one of those that `cut` it.
    fn oversleeps(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        cut: &[Overrun],
    ) -> bool {
        let is_cut = |(at, then)| cut.contains(&then) && at <= cx.now();
        let is_over = self.deadline_of(id).is_some_and(is_cut) || self.is_evicted(id, cx.now());
        if is_over {
            self.spend(cx, id, Use::Asleep);
            self.overrun(cx, id, Cause::Deadline);
        }
        is_over
    }

    /// Starts a worker's next inner try, after `retry.inner_backoff`.
    fn await_try(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        let (slot, tries) = (self.pool[id].current.slot(), self.pool[id].inner_failures);
        let backoff = &self.scenario.retry.inner_backoff;
        let length = match backoff.is_none() {
            true => 0,
            false => self.broker.draw_wait(cx, slot, (backoff, tries), Purpose::InnerJitter),
        };
        if length == 0 {
            return self.pool.try_again(id);
        }
        cx.emit(Event::WaitStarted {
            message: self.broker[slot].info(),
            worker: Some(id.0),
            length,
        });
        self.set_alarm(cx, id, length, Action::EndInnerSleep, &[Overrun::Kill, Overrun::Fail]);
    }

    pub(super) fn end_inner_sleep(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        if !self.oversleeps(cx, id, &[Overrun::Kill, Overrun::Fail]) {
            self.spend(cx, id, Use::Asleep);
            self.pool.try_again(id);
        }
    }

    pub(super) fn end_sleep(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        if !self.oversleeps(cx, id, &[Overrun::Kill]) && self.wake(cx, id, false) {
            self.woken.push_back(id);
        }
    }

    /// Starts the reruns that the gates allow, in the order in which their workers woke.
    #[inline(never)]
    pub(super) fn rerun_woken(&mut self, cx: &mut Context<impl Observer>) {
        while let Some(&id) = self.woken.front() {
            let is_admitted = self.broker.admits_rerun(cx.now());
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
        let keeps_clock =
            self.deadline.is_some_and(|it| it.then == Overrun::Evict && it.spans_retries);
        if !keeps_clock {
            self.pool.reset_clock(id, cx.now());
        }
        let (slot, mut group) =
            (self.pool[id].current.slot(), std::mem::take(&mut self.spare_group));
        self.pool.take_slept_on(id, &mut group);
        group.retain(|&delivery| self.broker.wake(cx, delivery));
        let has_rerun = !group.is_empty();
        match has_rerun {
            true => self.pool.sleep(id, &group),
            false => self.move_past(cx, id, slot),
        }
        if has_rerun && may_rerun {
            self.broker.rerun(cx, id, &group);
            self.pool.rerun(id, keeps_clock);
        }
        group.clear();
        self.spare_group = group;
        has_rerun && !may_rerun
    }
}
