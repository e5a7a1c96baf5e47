//! Head-of-line blocking without a scan.
//!
//! Each lane has a clock that runs while it is stalled. A message's blocked time is the reading at
//! its first run less the reading at its arrival. Under partitioned ordering a lane is also stalled
//! while its worker is, so its reading is the worker's clock plus the time when it alone was.

use crate::engine::gauges::Level;
use crate::engine::ids::WorkerId;
use crate::units::Nanos;

/// Only differences of readings mean anything, so they may wrap.
#[derive(Clone, Copy, Default)]
struct Stopwatch {
    offset: Nanos,
    running: bool,
}

impl Stopwatch {
    fn read(self, time: Nanos) -> Nanos {
        self.offset.wrapping_add(std::hint::select_unpredictable(self.running, time, 0))
    }

    fn showing(reading: Nanos, running: bool, time: Nanos) -> Self {
        Self { offset: reading.wrapping_sub(if running { time } else { 0 }), running }
    }
}

/// What each lane keeps for [`Stalls`].
#[derive(Clone, Copy, Default)]
pub(super) struct LaneStall {
    /// Counts the time for which the lane is stalled and its worker is not.
    alone: Stopwatch,
    /// Messages waiting for their first run.
    unrun: u32,
    /// Whether its head is a dead letter.
    is_held: bool,
}

impl LaneStall {
    pub fn is_stalled(self) -> bool {
        self.alone.running
    }
}

#[derive(Clone, Copy, Default)]
struct WorkerStall {
    clock: Stopwatch,
    /// Unrun messages in those of its lanes that are not stalled by themselves.
    exposed: u32,
}

pub(super) struct Stalls {
    /// One per worker under partitioned ordering; otherwise one that never stalls.
    workers: Vec<WorkerStall>,
    /// Messages that are blocked.
    blocked: Level,
    /// Those of them that are in held lanes.
    held: Level,
}

impl Stalls {
    pub fn new(owners: u32) -> Self {
        let workers = vec![WorkerStall::default(); owners.max(1) as usize];
        Self { workers, blocked: Level::default(), held: Level::default() }
    }

    /// Blocked time of all messages up to `now`.
    pub fn blocked_time(&self, now: Nanos) -> u128 {
        self.blocked.integral(now)
    }

    /// The part of that which was spent in held lanes.
    pub fn held_time(&self, now: Nanos) -> u128 {
        self.held.integral(now)
    }

    pub fn set_held(&mut self, now: Nanos, lane: &mut LaneStall, is_held: bool) {
        if std::mem::replace(&mut lane.is_held, is_held) != is_held {
            self.held.add(now, if is_held { lane.unrun as i32 } else { -(lane.unrun as i32) });
        }
    }

    #[inline]
    pub fn reading(&self, now: Nanos, lane: LaneStall, owner: WorkerId) -> Nanos {
        let with_worker = self.workers[owner.0 as usize].clock.read(now);
        with_worker.wrapping_add(lane.alone.read(now - with_worker))
    }

    /// Adds `change` to the lane's unrun messages.
    #[inline]
    pub fn count_unrun(&mut self, now: Nanos, lane: &mut LaneStall, owner: WorkerId, change: i32) {
        lane.unrun = lane.unrun.wrapping_add_signed(change);
        if lane.is_held {
            self.held.add(now, change);
        }
        self.count(now, lane.is_stalled(), owner, change);
    }

    #[inline]
    fn count(&mut self, now: Nanos, lane_is_stalled: bool, owner: WorkerId, change: i32) {
        let worker = &mut self.workers[owner.0 as usize];
        // A branch here would often be mispredicted.
        worker.exposed = worker.exposed.wrapping_add_signed(change * i32::from(!lane_is_stalled));
        self.blocked.add(now, change * i32::from(lane_is_stalled | worker.clock.running));
    }

    /// Stalls or frees a lane, and moves it from one owner to another, keeping its reading.
    pub fn set_lane(
        &mut self,
        now: Nanos,
        lane: &mut LaneStall,
        stalled: bool,
        [from, to]: [WorkerId; 2],
    ) {
        let reading = self.reading(now, *lane, from);
        self.count(now, lane.is_stalled(), from, -(lane.unrun as i32));
        let with_worker = self.workers[to.0 as usize].clock.read(now);
        lane.alone =
            Stopwatch::showing(reading.wrapping_sub(with_worker), stalled, now - with_worker);
        self.count(now, stalled, to, lane.unrun as i32);
    }

    #[inline]
    pub fn set_worker(&mut self, now: Nanos, worker: WorkerId, stalled: bool) {
        let WorkerStall { clock, exposed } = &mut self.workers[worker.0 as usize];
        if clock.running != stalled {
            *clock = Stopwatch::showing(clock.read(now), stalled, now);
            let change = if stalled { *exposed as i32 } else { -(*exposed as i32) };
            self.blocked.add(now, change);
        }
    }
}
