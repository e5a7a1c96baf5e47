//! The end of a simulation: knowing that it has come, or never will, and closing the books.

use super::event::{Event, Observer, Use};
use super::gates::Obstacle;
use super::messages::NONE;
use super::workers::{Activity, Passed};
use super::{Engine, Gauges};
use crate::units::NEVER;

impl<O: Observer> Engine<'_, O> {
    #[inline(always)]
    pub(super) fn is_drained(&self) -> bool {
        self.traffic.next() == NEVER
            && self.messages.backlog == 0
            && self.pool.idle_count == self.pool.present
            && self.scripted_actions == 0
    }

    /// Why nothing more happens within the longest time, although not everything is resolved.
    pub(super) fn why_endless(&mut self) -> &'static str {
        match self.obstacle() {
            _ if self.traffic.next() != NEVER => "the traffic lasts over 100 years",
            _ if self.pool.size == 0 => "the pool is scaled to 0 workers while messages wait",
            Some((Obstacle::Budget, _)) => {
                "retries wait for a budget that only first attempts refill (give it a `min_rate`)"
            }
            Some(_) if self.dlq.holds_a_lane() => {
                "a dead letter holds its lane, and no later [[replay]] frees it"
            }
            _ => {
                "its waits or runs add up to over 100 years (give the backoff a `max`, or lower `max_attempts`)"
            }
        }
    }

    /// Settles the last instant, at which runs end but none starts, and reports what is cut off.
    pub fn finish(mut self) -> (O, Gauges) {
        self.settle();
        let gauges = self.gauges();
        (0..self.pool.capacity()).for_each(|worker| self.cut_off(worker));
        let mut slot = NONE;
        while let Some(younger) = self.messages.younger_than(slot) {
            slot = younger;
            self.end_first_wait(slot);
            self.emit(Event::Unfinished {
                message: self.messages[slot].tag(),
                runs: self.messages[slot].runs,
            });
        }
        (self.observer, gauges)
    }

    /// Counts a worker's unfinished activity up to now, under the outcome that it would have had.
    fn cut_off(&mut self, number: u32) {
        let worker = self.pool[number].clone();
        let fails = worker.activity == Activity::Running && worker.failure.is_some();
        for Passed { delivery, from, to } in worker.hand.passed {
            let on = if fails { Use::Discarded } else { self.worth_of_success(delivery) };
            self.report_stretch(number, from, to, on, Some(delivery.slot()));
        }
        let on = match worker.activity {
            Activity::Absent | Activity::Filling | Activity::Due => return,
            Activity::Idle => return self.spend(number, Use::Idle, None),
            Activity::Running if fails => Use::Failed,
            Activity::Running => self.worth_of_success(worker.current),
            Activity::Asleep => Use::Asleep,
            Activity::Restarting => Use::Restart,
        };
        self.spend(number, on, Some(worker.current.slot()));
    }
}
