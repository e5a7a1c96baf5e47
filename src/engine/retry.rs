//! What becomes of a failed attempt: a wait, in the worker or the broker, and then another or none.

use super::Engine;
use super::calendar::Action;
use super::event::{Cause, Event, Observer, Reason, Use};
use super::luck::Purpose;
use super::messages::{Flags, Slot, State};
use super::workers::{Activity, Delivery};
use crate::scenario::{Jitter, Wait};
use crate::units::Nanos;

impl<O: Observer> Engine<'_, O> {
    /// Fails the attempts of `group`. All wait as long as its culprit must.
    pub(super) fn fail_attempts(
        &mut self,
        number: u32,
        group: &mut Vec<Delivery>,
        culprit: usize,
        cause: Cause,
    ) {
        let (permanent, retry) = (self.pool[number].permanent, &self.scenario.retry);
        let culprit = group[culprit].ticket;
        let wait = if permanent { 0 } else { self.backoff(culprit.slot) };
        group.retain_mut(|delivery| {
            let slot = delivery.slot();
            // The failure of a copy whose lease has ended is ignored.
            if self.messages.is_valid(delivery.ticket) {
                let is_culprit = delivery.ticket == culprit;
                self.fail_attempt(slot, if is_culprit { cause } else { Cause::BatchMate });
                match self.reason_to_give_up(slot, wait) {
                    _ if is_culprit && permanent => self.give_up(slot, Reason::Permanent),
                    reason
                        if retry.wait == Wait::Worker
                            && (reason.is_none() || (retry.wait_after_last && wait > 0)) =>
                    {
                        delivery.giving_up = reason;
                        return true;
                    }
                    _ => self.hand_back(*delivery, wait),
                }
            }
            self.release(number, *delivery);
            false
        });
        match group.split_first() {
            Some((&first, mates)) => self.sleep(number, first, mates, wait),
            None => self.carry_on(number),
        }
    }

    /// Records the failure of a message's current attempt, unless it has failed already.
    pub(super) fn fail_attempt(&mut self, slot: Slot, cause: Cause) {
        if self.messages[slot].cause.is_none() {
            self.messages[slot].cause = Some(cause);
            self.mark_failing(slot);
            self.emit(Event::AttemptFailed { message: self.messages[slot].tag(), cause });
        }
    }

    pub(super) fn backoff(&mut self, slot: Slot) -> Nanos {
        let (backoff, message) = (&self.scenario.retry.backoff, &self.messages[slot]);
        // A replay, or a refund, can leave an old copy's message with no attempt.
        let attempt = message.attempts.max(1);
        if let Some(&wait) = self.fixed_waits.get(attempt as usize - 1) {
            return wait;
        }
        let draw = self.luck.of(message.id()).uniform(Purpose::Jitter, message.runs);
        if backoff.jitter != Jitter::Decorrelated {
            return backoff.jittered(attempt, draw, None);
        }
        let previous = &mut self.messages.extras.entry(slot).or_default().previous_wait;
        *previous.insert(backoff.jittered(attempt, draw, previous.filter(|_| attempt > 1)))
    }

    /// Why a failed message may not be retried after `wait`, if it may not.
    pub(super) fn reason_to_give_up(&self, slot: Slot, wait: Nanos) -> Option<Reason> {
        let retry = &self.scenario.retry;
        let crashes = || self.messages.extras.get(&slot).map_or(0, |extras| extras.crashes);
        if retry.max_attempts.is_some_and(|cap| self.messages[slot].attempts >= cap) {
            Some(Reason::Attempts)
        } else if retry.crash.max.is_some_and(|most| crashes() >= most) {
            Some(Reason::Crashes)
        } else {
            let then = self.now.saturating_add(if retry.look_ahead { wait } else { 0 });
            retry
                .max_age
                .filter(|&age| then - self.messages.queued_at(slot) >= age)
                .map(|_| Reason::Age)
        }
    }

    /// Leaves a failed delivery to the broker.
    fn hand_back(&mut self, delivery: Delivery, wait: Nanos) {
        match self.scenario.retry.wait {
            Wait::Lease => {
                self.overtake(delivery.slot());
                self.abandon(delivery);
            }
            Wait::Broker | Wait::Worker => self.retry_or_give_up(delivery.slot(), wait),
        }
    }

    pub(super) fn retry_or_give_up(&mut self, slot: Slot, wait: Nanos) {
        let reason = self.reason_to_give_up(slot, wait);
        if reason.is_none() || self.scenario.retry.wait_after_last {
            self.overtake(slot);
        }
        if wait == 0 || (reason.is_some() && !self.scenario.retry.wait_after_last) {
            return self.end_wait(slot, reason);
        }
        let ticket = self.messages.change(slot, State::Waiting);
        self.emit(Event::WaitStarted {
            message: self.messages[slot].tag(),
            worker: None,
            length: wait,
        });
        self.set_timer(self.now.saturating_add(wait), Action::EndWait(ticket, reason));
    }

    fn overtake(&mut self, slot: Slot) {
        if self.scenario.retry.overtake && self.messages[slot].is(Flags::IN_LANE) {
            self.leave_lane(slot);
            self.emit(Event::LeftLane { message: self.messages[slot].tag() });
        }
    }

    pub(super) fn end_wait(&mut self, slot: Slot, giving_up: Option<Reason>) {
        if let Some(reason) = giving_up {
            return self.give_up(slot, reason);
        }
        self.emit(Event::Returned { message: self.messages[slot].tag() });
        if self.messages[slot].is(Flags::IN_LANE) && !self.is_head(slot) {
            self.messages.change(slot, State::Behind);
        } else {
            self.line_up(slot, self.now);
        }
    }

    fn sleep(&mut self, number: u32, first: Delivery, mates: &[Delivery], wait: Nanos) {
        let worker = &mut self.pool[number];
        (worker.activity, worker.current, worker.mates) =
            (Activity::Asleep, first, mates.len() as u32);
        mates.iter().rev().for_each(|&mate| worker.hand.batch.push_front(mate));
        self.offer_room(number);
        if wait == 0 {
            return self.pool.woken.push_back(number);
        }
        let message = self.messages[first.slot()].tag();
        self.emit(Event::WaitStarted { message, worker: Some(number), length: wait });
        self.set_timer(self.now.saturating_add(wait), Action::Wake { worker: number });
    }

    pub(super) fn end_sleep(&mut self, number: u32) {
        if self.review_sleeper(number) {
            self.pool.woken.push_back(number);
        }
    }

    /// Lets go of what a worker slept on and may not rerun. False if nothing is left, in which case
    /// the worker has moved on.
    fn review_sleeper(&mut self, number: u32) -> bool {
        self.spend(number, Use::Asleep, Some(self.pool[number].current.slot()));
        let mut group = std::mem::take(&mut self.spare_group);
        let worker = &mut self.pool[number];
        group.push(worker.current);
        group.extend(worker.hand.batch.drain(..worker.mates as usize));
        group.retain(|&delivery| {
            match delivery.giving_up {
                _ if !self.messages.is_valid(delivery.ticket) => {}
                Some(reason) => self.give_up(delivery.slot(), reason),
                None => return true,
            }
            self.release(number, delivery);
            false
        });
        let has_rerun = !group.is_empty();
        let worker = &mut self.pool[number];
        worker.mates = group.len().saturating_sub(1) as u32;
        group.drain(..).rev().for_each(|delivery| worker.hand.batch.push_front(delivery));
        self.spare_group = group;
        if has_rerun {
            worker.current = worker.hand.batch.pop_front().expect("it was just put there");
            self.offer_room(number);
        } else {
            self.carry_on(number);
        }
        has_rerun
    }

    /// Starts the reruns that the gates allow, in the order in which their workers woke.
    pub(super) fn rerun_woken(&mut self) {
        while let Some(&number) = self.pool.woken.front() {
            let is_current = self.messages.is_valid(self.pool[number].current.ticket);
            if is_current && !self.gates.admit(self.now).tried {
                break;
            }
            if !self.review_sleeper(number) {
                self.pool.woken.pop_front();
            } else if self.gates.admit(self.now).tried {
                self.pool.woken.pop_front();
                self.rerun(number);
            }
        }
    }

    fn rerun(&mut self, number: u32) {
        self.gates.on_attempt(self.now, number, true);
        self.charge_attempt(self.pool[number].current.slot(), number);
        for mate in 0..self.pool[number].mates as usize {
            self.charge_attempt(self.pool[number].hand.batch[mate].slot(), number);
        }
        let worker = &mut self.pool[number];
        (worker.activity, worker.pays_overhead) = (Activity::Due, true);
        self.pool.due.push(number);
    }
}
