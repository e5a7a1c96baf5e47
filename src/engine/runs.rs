//! A run of the handler, from its start to what its success achieves.

use super::calendar::Action;
use super::event::{Cause, Event, Observer, Use};
use super::luck::{Luck, Purpose};
use super::messages::{Flags, Slot, State};
use super::run_ends::REACH;
use super::traits::scripted;
use super::workers::{Activity, Delivery, Passed, Worker};
use super::{Conditions, Engine, Halt};
use crate::scenario::Fails;
use crate::scenario::{BatchFailure, Dedupe, PoisonEffect, limits};
use crate::units::Nanos;

impl<O: Observer> Engine<'_, O> {
    /// Starts a worker on its current message, which is in `slot`.
    #[inline(always)]
    pub(super) fn start_run(&mut self, number: u32, slot: Slot) {
        self.end_first_wait(slot);
        let message = &mut self.messages[slot];
        message.runs += 1;
        let (luck, row) = (self.luck.of(message.id()), scripted(self.scenario, message.id()));
        let (job, run) = (&self.traits.jobs[usize::from(message.job)], message.runs);
        let mut length = match row.and_then(|row| row.service) {
            Some(length) => length,
            None => job.run_length(luck, run),
        };
        let slips = match row.and_then(|row| row.fails) {
            Some(Fails::First(count)) => run <= count,
            _ => luck.happens(Purpose::Transient, run, job.transient),
        };
        let mut failure = self.faults.of_run(self.now, message, luck, slips);
        if failure.is_some() || length > self.timeout {
            (failure, length) = self.begin_failure(number, luck, failure, length);
        }
        let worker = &mut self.pool[number];
        let overhead = if worker.pays_overhead { self.scenario.queue.overhead } else { 0 };
        (worker.activity, worker.since) = (Activity::Running, self.now);
        (worker.failure, worker.pays_overhead) = (failure, false);
        match overhead + length {
            length if length <= REACH => self.run_ends.add(self.now, number, self.now + length),
            length => self.set_timer(
                self.now.saturating_add(length - REACH),
                Action::NearRunEnd { worker: number },
            ),
        }
        self.events += 1;
        let message = &self.messages[slot];
        self.emit(Event::RunStarted { message: message.tag(), worker: number, run });
        if !self.delivery_is_plain {
            self.lanes.stall_worker(self.now, number, self.messages[slot].is(Flags::FAILING));
            self.pool.review_buffer(number);
        }
    }

    /// Settles how a run that is set to fail, or to outlast the timeout, will end.
    #[inline(never)]
    fn begin_failure(
        &mut self,
        number: u32,
        luck: Luck,
        failure: Option<Cause>,
        length: Nanos,
    ) -> (Option<Cause>, Nanos) {
        let slot = self.pool[number].current.slot();
        if self.messages[slot].runs > limits::RUNS_OF_A_MESSAGE {
            self.halt(Halt::TooManyRuns);
        }
        let message = &mut self.messages[slot];
        let cause = match failure {
            Some(cause) if cause == Cause::Poison || length <= self.timeout => cause,
            _ => Cause::Timeout,
        };
        if cause == Cause::Poison && !message.is(Flags::POISON) && message.state().is_in_backlog() {
            message.flags.insert(Flags::POISON);
            let message = message.tag();
            self.emit(Event::BecamePoison { message });
        }
        if self.conditions == Conditions::NothingFails {
            return (None, length);
        }
        let permanent = self.faults.looks_permanent(&self.messages[slot], luck, cause);
        let hangs = cause == Cause::Poison
            && !permanent
            && self.scenario.failures.poison_effect == PoisonEffect::Hang;
        self.pool[number].permanent = permanent;
        self.mark_failing(slot);
        (Some(cause), if hangs { self.timeout } else { length.min(self.timeout) })
    }

    /// Ends the run that is due first.
    #[inline(always)]
    pub(super) fn end_run(&mut self) {
        let number = self.run_ends.take_next();
        let worker = &mut self.pool[number];
        let (delivery, failure, from) = (worker.current, worker.failure, worker.since);
        let inner_failures = std::mem::take(&mut worker.inner_failures);
        let message = self.messages[delivery.slot()].tag();
        self.emit(Event::RunEnded { message, worker: number, failure });
        if self.gates.exist {
            self.tell_breaker(number, failure.is_some());
        }
        if let Some(cause) = failure {
            return self.fail_run(number, cause, inner_failures + 1);
        }

        self.apply_effect(delivery.slot());

        if self.pool.batch > 1
            && matches!(self.scenario.queue.batch_failure, BatchFailure::All | BatchFailure::Bisect)
        {
            self.pass_in_batch(number);
        } else {
            self.acknowledge(number, Passed { delivery, from, to: self.now });
        }
        self.carry_on(number);
    }

    /// Where a batch stands or falls as a whole, its successes wait for its last run.
    #[inline(never)]
    fn pass_in_batch(&mut self, number: u32) {
        let Worker { hand, current, since, .. } = &mut self.pool[number];
        hand.passed.push(Passed { delivery: *current, from: *since, to: self.now });
        if hand.batch.is_empty() {
            for index in 0..hand.passed.len() {
                self.acknowledge(number, self.pool[number].hand.passed[index]);
            }
            self.pool[number].hand.passed.clear();
        }
    }

    /// What a success on this copy would be worth now.
    #[inline(always)]
    pub(super) fn worth_of_success(&self, delivery: Delivery) -> Use {
        let message = &self.messages[delivery.slot()];
        match message.state() {
            state if state.is_in_backlog() && message.replays == delivery.replays => Use::Useful,
            State::Deleted => Use::Discarded,
            _ => Use::Duplicate,
        }
    }

    #[inline(always)]
    fn acknowledge(&mut self, worker: u32, Passed { delivery, from, to }: Passed) {
        let slot = delivery.slot();
        match self.worth_of_success(delivery) {
            Use::Useful => {
                let message = &self.messages[slot];
                let has_failed = message.is(Flags::FAILING) || message.replays > 0;
                self.emit(Event::Spent {
                    worker,
                    from,
                    to,
                    on: Use::Useful,
                    message: Some(message.tag()),
                });
                self.resolve(slot, State::Done);
                self.emit(Event::Completed { message: self.messages[slot].tag(), has_failed });
            }
            on => self.report_stretch(worker, from, to, on, Some(slot)),
        }
        self.release(worker, delivery);
    }

    /// A failed run may have got as far as its side effect.
    pub(super) fn apply_partial_effect(&mut self, slot: Slot) {
        let message = &self.messages[slot];
        if self.luck.of(message.id()).happens(
            Purpose::PartialEffect,
            message.runs,
            self.scenario.handler.partial_effects,
        ) {
            self.apply_effect(slot);
        }
    }

    #[inline(always)]
    fn apply_effect(&mut self, slot: Slot) {
        let before = self.messages[slot].flags;
        self.messages[slot].flags.insert(Flags::APPLIED | Flags::APPLIED_UNDER_ID);
        let repeats = before.contains(Flags::APPLIED)
            && match self.scenario.handler.dedupe {
                Dedupe::None => true,
                Dedupe::MessageId => !before.contains(Flags::APPLIED_UNDER_ID),
                Dedupe::Idempotent => false,
            };
        if repeats {
            self.emit(Event::EffectRepeated { message: self.messages[slot].tag() });
        }
    }
}
