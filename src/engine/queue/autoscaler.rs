//! The autoscaler's memory: the sizes that it has wanted, and the workers that it has ordered.

use std::collections::VecDeque;

use crate::engine::gauges::Level;
use crate::scenario::Autoscale;
use crate::units::Nanos;

pub(super) struct Autoscaler {
    pub rules: Autoscale,
    /// The sizes wanted within the cooldown that no later one has reached, largest first.
    wanted: VecDeque<(Nanos, u32)>,
    /// When each order is ready, and for how many workers it is.
    orders: VecDeque<(Nanos, u32)>,
    starting: Level,
}

impl Autoscaler {
    pub fn new(rules: Autoscale, workers: u32) -> Self {
        let wanted = VecDeque::from([(0, workers.min(rules.max))]);
        Self { rules, wanted, orders: VecDeque::new(), starting: Level::default() }
    }

    /// Workers x time spent starting up, up to `now`.
    pub fn starting_time(&self, now: Nanos) -> u128 {
        self.starting.integral(now)
    }

    /// Looks at so many `messages`, and orders or cancels workers. Gives the size that a pool of
    /// `size` must shrink to, or else `size`, and whether an order was placed.
    pub fn look(&mut self, now: Nanos, messages: u32, size: u32) -> (u32, bool) {
        let wanted = self.rules.wanted(messages);
        let cooled = self.wanted.partition_point(|(at, _)| now - at >= self.rules.cooldown);
        self.wanted.drain(..cooled);
        self.wanted.truncate(self.wanted.partition_point(|&(_, earlier)| earlier > wanted));
        self.wanted.push_back((now, wanted));
        let (kept, ordered) = (self.wanted[0].1, size + self.starting.count());
        if wanted > ordered {
            self.orders.push_back((now + self.rules.startup, wanted - ordered));
            self.starting.add(now, (wanted - ordered) as i32);
        }
        let mut surplus = ordered.saturating_sub(kept);
        while surplus > 0
            && let Some((at, count)) = self.orders.pop_back()
        {
            let cancelled = count.min(surplus);
            self.orders.extend((count > cancelled).then_some((at, count - cancelled)));
            self.starting.add(now, -(cancelled as i32));
            surplus -= cancelled;
        }
        (size - surplus, wanted > ordered)
    }

    /// How many workers have finished starting by `now`.
    pub fn take_ready(&mut self, now: Nanos) -> u32 {
        let ready = self.orders.partition_point(|&(at, _)| at <= now);
        let count: u32 = self.orders.drain(..ready).map(|(_, count)| count).sum();
        self.starting.add(now, -(count as i32));
        count
    }
}
