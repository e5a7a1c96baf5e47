//! Which mechanisms a replication has. This is the engine's only compile-time switch.
//!
//! The verbs on the path of every message are inlined, and take [`Switches`] by value as `on`.
//! `specialized!` makes copies of them in which the compiler knows most bits, and so drops the tests
//! for those mechanisms. All other code passes `cx.on`, or `Switches::all()` to rule nothing out.

use crate::scenario::{DlqLane, LateSuccess, Ordering, Overrun, PoisonEffect, Scenario, Signal};

bitflags::bitflags! {
    /// The mechanisms that are on, of those that cost something at every message. The bits may
    /// change in any release.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Switches: u32 {
        /// The observer [listens to everything](super::Observer::listens_to_all).
        const LISTENERS = 1;
        /// There is no `duration`.
        const OPEN_END = 1 << 1;
        /// Messages are listed one by one.
        const SCRIPT = 1 << 2;
        /// There are several job types.
        const JOBS = 1 << 3;
        /// Something outside a message can fail its run.
        const FAULTS = 1 << 4;
        /// The ordering is not concurrent.
        const LANES = 1 << 5;
        /// Each lane belongs to one worker.
        const OWNERS = 1 << 6;
        /// A lane with a dead letter sends its later messages to the DLQ.
        const DIVERSION = 1 << 7;
        /// Something can hold an attempt back although a worker is free.
        const GATES = 1 << 8;
        /// A lease can end under its worker. One that is renewed without limit cannot.
        const LEASE_LIMITS = 1 << 9;
        /// A success on a stale copy is refused.
        const LATE_REFUSALS = 1 << 10;
        /// A worker can take several messages, by prefetch or as a batch.
        const FULL_HANDS = 1 << 11;
        /// A success may have to wait for the end of its batch.
        const LATE_COMMITS = 1 << 12;
        /// The deadline or, in a hang, the lease may end a run.
        const CUTS = 1 << 13;
        /// Workers can leave the pool, or be told to stop.
        const FLEET = 1 << 14;
        /// Some runs are no attempts: those of a wait's copies, and of repeated followers.
        const COPIES = 1 << 15;
        /// A first run can be delayed.
        const DELAYS = 1 << 16;
        /// `queue.retention`.
        const RETENTION = 1 << 17;
        /// `queue.max_length`.
        const MAX_LENGTH = 1 << 18;
        /// Something asks how many messages wait for a worker.
        const STATE_COUNTS = 1 << 19;
        /// A dispatch has more to do than to match workers with ready messages.
        const CHORES = 1 << 20;
        /// Dead letters are replayed.
        const REPLAYS = 1 << 21;
        /// `queue.overhead`.
        const OVERHEAD = 1 << 22;
    }
}

/// Calls `verb(owner, on, input)` in the leanest of five copies that suits the switches: one
/// for none, one for each ordering with nothing else, one for any of the common ones, and one for any
/// at all. In each, the compiler knows the bits that are ruled in or out.
macro_rules! specialized {
    ($verb:path, $owner:expr, $switches:expr, $input:expr) => {{
        use $crate::engine::switches::apart;
        let (owner, on, input): (_, Switches, _) = ($owner, $switches, $input);
        if on.is_empty() {
            apart(owner, on, input, |it, _, input| $verb(it, Switches::empty(), input))
        } else if on == Switches::LANES {
            apart(owner, on, input, |it, _, input| $verb(it, Switches::LANES, input))
        } else if on == Switches::PARTITIONED {
            apart(owner, on, input, |it, _, input| $verb(it, Switches::PARTITIONED, input))
        } else if Switches::COMMON.contains(on) {
            apart(owner, on, input, |it, on, input| $verb(it, on & Switches::COMMON, input))
        } else {
            apart(owner, on, input, |it, on, input| $verb(it, on, input))
        }
    }};
}
pub(super) use specialized;

/// Makes a copy a function of its own. As an argument, `owner` is known to share no memory.
#[inline(never)]
pub(super) fn apart<O, I, T>(
    owner: O,
    on: Switches,
    input: I,
    verb: impl FnOnce(O, Switches, I) -> T,
) -> T {
    verb(owner, on, input)
}

impl Switches {
    pub(super) const PARTITIONED: Self = Self::LANES.union(Self::OWNERS);
    pub(super) const COMMON: Self = Self::PARTITIONED
        .union(Self::JOBS)
        .union(Self::FAULTS)
        .union(Self::LEASE_LIMITS)
        .union(Self::RETENTION)
        .union(Self::OVERHEAD);

    /// Whether any of these is on.
    #[inline(always)]
    pub fn has(self, any: Self) -> bool {
        self.intersects(any)
    }

    /// Those of a scenario, or of its baseline unless it `can_fail`.
    #[rustfmt::skip]
    pub(super) fn of(scenario: &Scenario, can_fail: bool) -> Self {
        let Scenario { queue, traffic, jobs, failures, retry, dlq, .. } = scenario;
        let has_lanes = queue.ordering != Ordering::Concurrent;
        let deadline = queue.deadline.filter(|_| can_fail);
        let evicts = |pause| queue.deadline.is_some_and(|it| it.then == Overrun::Evict && it.pause >= pause);
        let hangs = can_fail && failures.poison_effect == PoisonEffect::Hang && queue.timeout.is_none();
        let restarts = can_fail && !queue.fleet.restarts.is_empty();
        let has_dependency = failures.quota.is_some() || failures.dependency.is_some();
        let has_faults = !failures.outages.is_empty() || !failures.deploys.is_empty() || failures.random_outages.is_some()
            || failures.not_ready.is_some() || has_dependency || !failures.errors.kinds.is_empty();
        let has_gates = queue.max_in_flight.is_some() || queue.max_span.is_some() || queue.rate_limit.is_some() || queue.poll.is_some()
            || retry.budget.is_some() || retry.breaker.is_some() || evicts(1) || failures.errors.kinds.iter().any(|kind| kind.pauses);
        let has_chores = restarts || (can_fail && queue.refusal_rate.is_some()) || (has_lanes && queue.filling_time() > 0)
            || queue.expiry.is_some() || queue.max_span.is_some() || retry.copy_after.is_some();
        let rules = [
            (Self::OPEN_END, scenario.duration.is_none()),
            (Self::SCRIPT, traffic.script.all().next().is_some()),
            (Self::JOBS, jobs.len() > 1),
            (Self::FAULTS, has_faults),
            (Self::LANES, has_lanes),
            (Self::OWNERS, queue.ordering == Ordering::Partitioned),
            (Self::DIVERSION, has_lanes && dlq.lane == DlqLane::Divert),
            (Self::GATES, has_gates),
            (Self::LEASE_LIMITS, can_fail && queue.lease_limit(1).is_some()),
            (Self::LATE_REFUSALS, queue.late_success == LateSuccess::Refused && (!queue.leases.is_empty() || retry.copy_after.is_some())),
            (Self::FULL_HANDS, queue.prefetch > 1 || queue.batch > 1),
            (Self::LATE_COMMITS, queue.commits_batches() || (can_fail && evicts(0))),
            (Self::CUTS, deadline.is_some() || hangs),
            (Self::FLEET, restarts || !queue.scales.is_empty() || queue.fleet.autoscale.is_some()),
            (Self::COPIES, retry.copy_after.is_some() || retry.repeat_followers > 0),
            (Self::DELAYS, traffic.has_delays()),
            (Self::RETENTION, queue.retention.is_some()),
            (Self::MAX_LENGTH, queue.max_length.is_some()),
            (Self::STATE_COUNTS, queue.max_length.is_some() || queue.fleet.autoscale.is_some_and(|it| it.counts == Signal::Visible)),
            (Self::OVERHEAD, queue.overhead > 0),
            (Self::CHORES, has_chores),
            (Self::REPLAYS, scenario.replays().next().is_some()),
        ];
        rules.into_iter().filter_map(|(switch, is_on)| is_on.then_some(switch)).collect()
    }
}
