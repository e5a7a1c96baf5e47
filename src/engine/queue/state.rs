//! The parts of a queue, and what is read from them together.

use std::collections::VecDeque;

use super::pool::Pool;
use super::run_ends::RunEnds;
use crate::engine::broker::{Broker, Delivery};
use crate::engine::context::Context;
use crate::engine::event::{Event, Observer, Use};
use crate::engine::gauges::{Gauges, Level, Obstacle};
use crate::engine::ids::{Slot, WorkerId};
use crate::engine::timers::Action;
use crate::engine::traffic::Traffic;
use crate::scenario::{Ordering, Scenario};
use crate::units::{NEVER, Nanos};

pub(in crate::engine) struct Queue<'s> {
    pub(super) scenario: &'s Scenario,
    pub(super) traffic: Traffic<'s>,
    pub(super) broker: Broker<'s>,
    pub(super) pool: Pool,
    pub(super) run_ends: RunEnds,
    /// Workers whose sleep is over, and whose rerun waits for the gates.
    pub(super) woken: VecDeque<WorkerId>,
    /// Kept between failures only so that they allocate nothing.
    pub(super) spare_group: Vec<Delivery>,
    /// `queue.timeout`, or `NEVER`.
    pub(super) timeout: Nanos,
    /// False in the baseline.
    pub(super) can_fail: bool,
    pub(super) lanes_have_owners: bool,
    /// Whether a run can start the moment that its message is delivered, because no later delivery
    /// at that instant depends on it: there is no gate, lease, prefetch, batch or owner of lanes.
    pub(super) starts_on_delivery: bool,
    /// Whether messages can wait beside idle workers: there are lanes or gates.
    pub(super) has_obstacles: bool,
    pub(super) scalings_left: usize,
    /// Idle workers beside waiting messages, by [`Obstacle`]. At most one count is not 0.
    obstructed: [Level; Obstacle::COUNT],
    obstacle: Obstacle,
}

impl<'s> Queue<'s> {
    pub fn new(cx: &mut Context<impl Observer>, scenario: &'s Scenario, can_fail: bool) -> Self {
        let (queue, end) = (&scenario.queue, scenario.duration.unwrap_or(NEVER));
        let scales = queue.scales.iter().filter(|scale| scale.at < end);
        scales.clone().for_each(|scale| cx.timers.set(scale.at, Action::Scale(scale.workers)));
        let broker = Broker::new(cx, scenario, can_fail);
        let lanes_have_owners = queue.ordering == Ordering::Partitioned;
        let (has_gates, is_leased) = (broker.has_gates(), can_fail && !queue.leases.is_empty());
        let holds_several = queue.prefetch > 1 || queue.batch > 1;
        Self {
            scenario,
            traffic: Traffic::new(scenario, cx.workload.luck()),
            pool: Pool::new(queue),
            run_ends: RunEnds::new(queue.most_workers()),
            woken: VecDeque::new(),
            spare_group: Vec::new(),
            timeout: queue.timeout.filter(|_| can_fail).unwrap_or(NEVER),
            can_fail,
            lanes_have_owners,
            starts_on_delivery: !(has_gates || is_leased || holds_several || lanes_have_owners),
            has_obstacles: has_gates || queue.ordering != Ordering::Concurrent,
            scalings_left: scales.count(),
            obstructed: Default::default(),
            obstacle: Obstacle::Order,
            broker,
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

    /// Why nothing more happens within the longest time, although it is not drained.
    pub fn why_endless(&mut self, now: Nanos) -> &'static str {
        match self.broker.obstacle(now, self.woken.len() as u32) {
            _ if self.traffic.next() != NEVER => "the traffic lasts over 100 years",
            _ if self.pool.size() == 0 => "the pool is scaled to 0 workers while messages wait",
            Some((Obstacle::Budget, _)) => {
                "retries wait for a budget that only first attempts refill (give it a `min_rate`)"
            }
            Some(_) if self.broker.dlq_holds_a_lane() => {
                "a dead letter holds its lane, and no later [[replay]] frees it"
            }
            _ => {
                "its waits or runs add up to over 100 years (give the backoff a `max`, or lower `max_attempts`)"
            }
        }
    }

    /// Its memory in messages. A prefetched copy takes about half as much as one.
    pub fn weight(&self) -> usize {
        self.broker.backlog.weight() + self.pool.prefetched() / 2
    }

    pub fn gauges(&self, now: Nanos) -> Gauges {
        let obstructed_time = self.obstructed.map(|level| level.integral(now));
        let offered_time = self.pool.offered_time(now);
        Gauges { offered_time, obstructed_time, ..self.broker.backlog.gauges(now) }
    }

    /// Notes why workers stay idle until the next instant. At most one for each waiting message counts.
    pub(super) fn note_obstacle(&mut self, now: Nanos) {
        let idle = self.pool.idle_count();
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

    #[inline(always)]
    pub(super) fn spent(&self, id: WorkerId, span: (Nanos, Nanos), on: Use, slot: Slot) -> Event {
        let (worker, (from, to), message) = (id.0, span, Some(self.broker[slot].info()));
        Event::Spent { worker, from, to, on, message }
    }

    /// Moves a worker that is done with its current message on to its next, or frees it.
    #[inline(always)]
    pub(super) fn move_on(&mut self, now: Nanos, id: WorkerId) {
        if !self.pool.move_on(id, now) {
            self.broker.backlog.stall_worker(now, id, false);
        }
    }
}

#[inline(always)]
pub(super) fn idle_time(id: WorkerId, from: Nanos, to: Nanos) -> Event {
    Event::Spent { worker: id.0, from, to, on: Use::Idle, message: None }
}
