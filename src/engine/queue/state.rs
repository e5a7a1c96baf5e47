//! The parts of a queue, and what is read from them together.

use std::collections::VecDeque;

use super::autoscaler::Autoscaler;
use super::open_batches::OpenBatches;
use super::pool::{Pool, Success};
use super::restarts::Processes;
use super::run_ends::RunEnds;
use crate::engine::action::Action;
use crate::engine::broker::{Broker, Delivery, Message};
use crate::engine::context::Context;
use crate::engine::event::{Cause, Event, Observer, Use};
use crate::engine::gauges::{Gauges, Level, Obstacle};
use crate::engine::ids::{LaneId, Slot, WorkerId};
use crate::engine::luck::Purpose;
use crate::engine::switches::Switches;
use crate::engine::traffic::Traffic;
use crate::engine::upcoming::Upcoming;
use crate::scenario::{Deadline, Overrun, Scenario};
use crate::units::{NEVER, Nanos};

pub(in crate::engine) struct Queue<'s> {
    pub(super) scenario: &'s Scenario,
    pub(super) traffic: Upcoming<'s>,
    pub(super) broker: Broker<'s>,
    pub(super) pool: Pool,
    pub(super) run_ends: RunEnds,
    pub(super) processes: Processes,
    pub(super) autoscaler: Option<Autoscaler>,
    /// Where batches wait to fill and there are lanes.
    pub(super) open_batches: Option<OpenBatches>,
    /// Workers whose sleep is over, and whose rerun waits for the gates.
    pub(super) woken: VecDeque<WorkerId>,
    /// Kept between failures only so that they allocate nothing.
    pub(super) spare_group: Vec<Delivery>,
    /// `queue.timeout`, or `NEVER`.
    pub(super) timeout: Nanos,
    /// `None` in the baseline.
    pub(super) deadline: Option<Deadline>,
    /// False in the baseline.
    pub(super) can_fail: bool,
    /// The time between refusals, and when the next is due, if a timer is set for it.
    pub(super) refusal_gap: Option<Nanos>,
    pub(super) refusal_at: Option<Nanos>,
    pub(super) scalings_left: usize,
    /// Idle workers beside waiting messages, by [`Obstacle`]. At most one count is not 0.
    obstructed: [Level; Obstacle::COUNT],
    obstacle: Obstacle,
}

impl<'s> Queue<'s> {
    pub fn new(cx: &mut Context<impl Observer>, scenario: &'s Scenario, can_fail: bool) -> Self {
        let (queue, end) = (&scenario.queue, scenario.duration.unwrap_or(NEVER));
        let scales = queue.scales.iter().filter(|scale| scale.at < end);
        for (scale, index) in scales.clone().zip(0..) {
            cx.timers.set(scale.at, Action::Scale(index));
        }
        let restarts = if can_fail { &queue.fleet.restarts[..] } else { &[] };
        for (restart, index) in restarts.iter().zip(0..).filter(|(restart, _)| restart.at < end) {
            cx.timers.set(restart.at, Action::Restart(index, 0));
        }
        let autoscale = queue.fleet.autoscale;
        if let Some(autoscale) = autoscale.filter(|autoscale| autoscale.period < end) {
            cx.timers.set(autoscale.period, Action::Autoscale);
        }
        let refusal_rate = queue.refusal_rate.filter(|_| can_fail);
        let has_open_batches = cx.on.has(Switches::LANES) && queue.filling_time() > 0;
        Self {
            scenario,
            broker: Broker::new(cx, scenario, can_fail),
            processes: Processes::new(queue.fleet.process_size, queue.most_workers()),
            autoscaler: autoscale.map(|rules| Autoscaler::new(rules, queue.workers)),
            open_batches: has_open_batches.then(OpenBatches::default),
            deadline: queue.deadline.filter(|_| can_fail),
            refusal_gap: refusal_rate.map(|rate| rate.time_for(1).max(1)),
            refusal_at: None,
            traffic: Upcoming::new(cx.on, Traffic::new(scenario, cx.workload.luck()), &cx.workload),
            pool: Pool::new(queue),
            run_ends: RunEnds::new(queue.most_workers()),
            woken: VecDeque::new(),
            spare_group: Vec::new(),
            timeout: queue.timeout.filter(|_| can_fail).unwrap_or(NEVER),
            can_fail,
            scalings_left: scales.count(),
            obstructed: Default::default(),
            obstacle: Obstacle::Order,
        }
    }

    /// When a run next ends or a message next arrives.
    #[inline(always)]
    pub fn next_instant(&self) -> Nanos {
        self.run_ends.next().min(self.traffic.next())
    }

    #[inline(always)]
    pub fn is_drained(&self) -> bool {
        self.traffic.next() == NEVER
            && self.broker.is_drained()
            && self.pool.is_all_idle()
            && self.scalings_left == 0
    }

    /// What changes whenever a message arrives or is resolved, unless one does each.
    pub fn progress(&self) -> (Nanos, u32) {
        (self.traffic.next(), self.broker.backlog.size())
    }

    /// Why nothing more happens within the longest time, although it is not drained.
    pub fn why_endless(&mut self, now: Nanos) -> &'static str {
        match self.broker.obstacle(now, self.woken.len() as u32) {
            _ if self.traffic.next() != NEVER => "the traffic lasts over 100 years",
            _ if self.pool.size() == 0 => "the pool is scaled to 0 workers while messages wait",
            Some((Obstacle::Budget, _)) => {
                "retries wait for a budget that only first attempts refill (give it a `min_rate`)"
            }
            Some((Obstacle::RateLimit | Obstacle::Pause, _)) => {
                "`queue.rate_limit`, or a pause, holds messages for over 100 years"
            }
            Some(_) if self.broker.dlq_holds_a_lane() => {
                "a dead letter holds its lane, and no later [[replay]] frees it"
            }
            _ => {
                "its waits or runs add up to over 100 years (give the backoff a `max`, or allow fewer attempts with `retry.max_attempts`)"
            }
        }
    }

    /// Its memory in messages. A prefetched copy takes about half as much as one.
    pub fn weight(&self) -> usize {
        self.broker.backlog.weight() + (self.pool.prefetched() + self.broker.spare_copies()) / 2
    }

    pub fn gauges(&self, now: Nanos) -> Gauges {
        let obstructed_time = self.obstructed.map(|level| level.integral(now));
        let offered_time = self.pool.offered_time(now);
        let starting_time = self.autoscaler.as_ref().map_or(0, |it| it.starting_time(now));
        Gauges { offered_time, starting_time, obstructed_time, ..self.broker.gauges(now) }
    }

    /// Notes why workers stay idle until the next instant. At most one for each waiting message counts.
    #[inline(always)]
    pub fn note_obstacle(&mut self, on: Switches, now: Nanos) {
        let idle = self.pool.idle_count();
        if on.has(Switches::GATES) {
            self.note_gate(now, idle);
        } else if on.has(Switches::LANES) {
            let count = idle.min(self.broker.backlog.due_untried());
            self.obstructed[Obstacle::Order as usize].set(now, count);
        }
    }

    #[inline(never)]
    fn note_gate(&mut self, now: Nanos, idle: u32) {
        let found = (idle > 0).then(|| self.broker.obstacle(now, self.woken.len() as u32));
        let (obstacle, waiting) = found.flatten().unwrap_or((self.obstacle, 0));
        if obstacle != self.obstacle {
            self.obstructed[std::mem::replace(&mut self.obstacle, obstacle) as usize].set(now, 0);
        }
        if self.obstructed[obstacle as usize].count() != idle.min(waiting) {
            self.obstructed[obstacle as usize].set(now, idle.min(waiting));
        }
    }

    /// Reports a worker's time since its last report as spent on its current message.
    pub(super) fn spend(&mut self, cx: &mut Context<impl Observer>, id: WorkerId, on: Use) {
        let from = self.pool.take_time(id, cx.now());
        cx.emit(self.spent(id, (from, cx.now()), on, self.pool[id].current.slot()));
    }

    /// Reports that the handler has returned.
    #[inline(always)]
    pub(super) fn report_end(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        (id, slot): (WorkerId, Slot),
        failure: Option<Cause>,
    ) {
        let message = self.broker[slot].info();
        cx.emit_under(on, Event::RunEnded { message, worker: id.0, failure });
        self.broker.on_run_end(cx, on, id, failure.is_some());
    }

    /// Reports a run that has failed, which may have applied its side effect first.
    #[inline(always)]
    pub(super) fn spend_on_failed_run(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        let slot = self.pool[id].current.slot();
        let from = self.pool.take_time(id, cx.now());
        cx.emit(self.spent(id, (from, cx.now()), Use::Failed, slot));
        let (chance, message) = (self.scenario.handler.partial_effects, &self.broker[slot]);
        if chance > 0.0
            && cx.workload.luck().of(message.info().id).happens(
                Purpose::PartialEffect,
                message.runs,
                chance,
            )
        {
            self.broker.apply_effect(cx, slot);
        }
    }

    /// Completes what a worker's held successes can.
    pub(super) fn commit(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        while let Some(success) = self.pool.take_success(id) {
            let message = self.broker[success.delivery.slot()];
            self.acknowledge(cx, cx.on, id, success, &message);
        }
    }

    #[inline(always)]
    pub(super) fn acknowledge(
        &mut self,
        cx: &mut Context<impl Observer>,
        on: Switches,
        id: WorkerId,
        success: Success,
        message: &Message,
    ) {
        let Success { delivery, from, to } = success;
        match self.broker.worth_of_success(on, delivery, message) {
            Use::Useful => {
                self.broker.complete(cx, on, delivery);
                let (info, has_failed) = (message.info(), message.has_failed(on));
                cx.emit_under(
                    on,
                    Event::Spent { worker: id.0, from, to, on: Use::Useful, message: Some(info) },
                );
                cx.emit_under(on, Event::Completed { message: info, has_failed });
            }
            worth => self.discard(
                cx,
                id,
                (from, to),
                delivery.slot(),
                worth,
                self.broker.refuses(on, delivery),
            ),
        }
    }

    /// Reports a success that completes nothing.
    #[cold]
    fn discard(
        &mut self,
        cx: &mut Context<impl Observer>,
        id: WorkerId,
        span: (Nanos, Nanos),
        slot: Slot,
        worth: Use,
        is_late: bool,
    ) {
        cx.emit(self.spent(id, span, worth, slot));
        if worth == Use::Duplicate && is_late {
            cx.emit(Event::SuccessRefused { message: self.broker[slot].info() });
        }
        self.broker.release(cx, slot);
    }

    /// Reports the time for which a worker has been down, and lets go of the message that caused it.
    pub(super) fn spend_restart(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        if self.pool[id].hand.blames_current {
            self.spend(cx, id, Use::Restart);
            self.broker.release(cx, self.pool[id].current.slot());
        } else {
            cx.emit(down_time(id, self.pool[id].since, cx.now()));
        }
    }

    /// Reports the time for which a worker's batch has waited to fill, and closes its lanes.
    pub(super) fn end_lingering(&mut self, cx: &mut Context<impl Observer>, id: WorkerId) {
        let Some(since) = self.pool.take_lingering(id) else { return };
        cx.emit(idle_time(id, since, cx.now()));
        for lane in self.lanes_of_batch(id) {
            self.open_batches.iter_mut().for_each(|open| open.close(lane, id));
        }
    }

    /// The lane of each message in a worker's batch, where they matter to one that is filling.
    pub(super) fn lanes_of_batch(&self, id: WorkerId) -> Vec<LaneId> {
        let worker = &self.pool[id];
        let members = std::iter::once(&worker.current).chain(&worker.hand.batch);
        let lanes = members.map(|member| self.broker[member.slot()].lane);
        if self.open_batches.is_some() { lanes.collect() } else { Vec::new() }
    }

    /// When a worker's deadline passes, and what happens then.
    pub(super) fn deadline_of(&self, id: WorkerId) -> Option<(Nanos, Overrun)> {
        let (Deadline { after, then, .. }, worker) = (self.deadline?, &self.pool[id]);
        let start = if then == Overrun::Kill {
            worker.current.delivered_at
        } else {
            worker.hand.clock_started
        };
        Some((start + after, then))
    }

    pub(super) fn is_evicted(&self, id: WorkerId, now: Nanos) -> bool {
        self.deadline_of(id).is_some_and(|(at, then)| then == Overrun::Evict && now > at)
    }

    #[inline(always)]
    pub(super) fn spent(&self, id: WorkerId, span: (Nanos, Nanos), on: Use, slot: Slot) -> Event {
        let (worker, (from, to), message) = (id.0, span, Some(self.broker[slot].info()));
        Event::Spent { worker, from, to, on, message }
    }

    /// Moves a worker that is done with its current message on to its next, or frees it.
    pub(super) fn move_on(&mut self, now: Nanos, id: WorkerId) {
        self.move_on_under(Switches::all(), now, id);
    }

    #[inline(always)]
    pub(super) fn move_on_under(&mut self, on: Switches, now: Nanos, id: WorkerId) {
        if !self.pool.move_on(on, id, now) && on.has(Switches::OWNERS) {
            self.broker.backlog.stall_worker(now, id, false);
        }
    }
}

#[inline(always)]
pub(super) fn idle_time(id: WorkerId, from: Nanos, to: Nanos) -> Event {
    Event::Spent { worker: id.0, from, to, on: Use::Idle, message: None }
}

/// Time that a worker is down through no message's fault.
pub(super) fn down_time(id: WorkerId, from: Nanos, to: Nanos) -> Event {
    Event::Spent { worker: id.0, from, to, on: Use::Restart, message: None }
}
