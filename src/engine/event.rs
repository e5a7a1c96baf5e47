//! What the engine tells its observers.

use super::switches::Switches;
use crate::direct_map::Key;
pub use crate::scenario::Reason;
use crate::units::Nanos;

/// Where a message came from. Sources that tie on time arrive in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TrafficSource(pub(super) u8);

impl TrafficSource {
    /// `traffic.backlog`.
    pub const BACKLOG: Self = Self(0);
    /// `[[message]]`.
    pub const SCRIPT: Self = Self(1);
    /// `traffic.trace`.
    pub const TRACE: Self = Self(2);
    /// `traffic.rate`, `traffic.counts` or `traffic.rates`.
    pub const STEADY: Self = Self(3);
    const FIRST_BURST: u8 = 4;

    /// Every source that there can be.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).map(Self)
    }

    pub(super) fn of_burst(index: usize) -> Self {
        Self(Self::FIRST_BURST + index as u8)
    }

    /// Which `[[burst]]` this is, from 0.
    pub fn burst(self) -> Option<u8> {
        self.0.checked_sub(Self::FIRST_BURST)
    }
}

/// Names a message, the same under every policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId {
    /// Where it came from.
    pub source: TrafficSource,
    /// Its number there, from 0.
    pub number: u32,
}

impl Key for MessageId {
    const VACANT: Self = Self { source: TrafficSource::BACKLOG, number: u32::MAX };

    #[inline(always)]
    fn number(self) -> u32 {
        self.number
    }
}

/// Sorts messages in order of arrival.
pub type Arrival = (Nanos, MessageId);

/// What an event says about its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageInfo {
    /// Its identity.
    pub id: MessageId,
    /// When it first arrived.
    pub arrived_at: Nanos,
    /// Its lane; 0 where there are none.
    pub lane: u32,
    /// The number of its job type.
    pub job: u8,
    /// Whether it counts as poison by now.
    pub poison: bool,
}

impl MessageInfo {
    /// What sorts it in order of arrival.
    pub fn arrival(&self) -> Arrival {
        (self.arrived_at, self.id)
    }
}

/// Why a run or an attempt failed, or why a message was removed without failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// The message is poison.
    Poison,
    /// Chance, or a scripted `fails`.
    Transient,
    /// The run started inside an outage.
    Outage,
    /// The message was too young.
    NotReady,
    /// The dependency was over its capacity.
    Overload,
    /// The handler took longer than `queue.timeout`.
    Timeout,
    /// The lease ended first.
    Lease,
    /// Another message of its batch failed.
    BatchMate,
    /// Another message crashed the worker that held it.
    Crash,
    /// Its lane has a dead letter.
    Diverted,
    /// It reached `queue.retention`.
    Retention,
    /// Its worker passed `queue.deadline`.
    Deadline,
    /// A restart stopped its worker.
    Restart,
    /// Its worker was removed from the pool.
    ScaleIn,
    /// The dependency's quota was used up.
    Quota,
    /// It was delivered when no worker was free.
    Refused,
    /// It reached `queue.expiry`.
    Expired,
    /// The queue was at `queue.max_length`.
    Overflow,
}

impl Cause {
    /// How many causes there are.
    pub const COUNT: usize = Self::Overflow as usize + 1;
    /// Every cause, in order.
    #[rustfmt::skip]
    pub const ALL: [Self; Self::COUNT] = [
        Self::Poison, Self::Transient, Self::Outage, Self::NotReady, Self::Overload, Self::Timeout,
        Self::Lease, Self::BatchMate, Self::Crash, Self::Diverted, Self::Retention, Self::Deadline,
        Self::Restart, Self::ScaleIn, Self::Quota, Self::Refused, Self::Expired, Self::Overflow,
    ];
}

/// How a message was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// It was given up with no DLQ to take it, or went down with a crashed worker.
    Dropped,
    /// The queue deleted it.
    Retention,
    /// The DLQ deleted it, for its age or to make room.
    DlqRetention,
}

/// What a stretch of a worker's time went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// A run that completed a message.
    Useful,
    /// A run that failed.
    Failed,
    /// Waiting to retry, holding the message.
    Asleep,
    /// A success on a message that was already completed or given up, or one that was refused.
    Duplicate,
    /// A success that was thrown away with its batch, or whose message was deleted.
    Discarded,
    /// Down after a crash, or in a restart.
    Restart,
    /// Nothing.
    Idle,
}

impl Use {
    /// How many uses there are.
    pub const COUNT: usize = Self::Idle as usize + 1;
}

/// One thing that happened.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
#[non_exhaustive]
pub enum Event {
    /// A new message joined the backlog.
    Arrived { message: MessageInfo },
    /// A deploy made a good message fail for the first time.
    BecamePoison { message: MessageInfo },
    /// A delivery, or a rerun after a sleep.
    AttemptStarted { message: MessageInfo, worker: u32, attempt: u32 },
    /// A wait for a first run is over, or the simulation is, and `blocked` of it was head-of-line
    /// blocking. Sent only if there was some.
    WasBlocked { message: MessageInfo, blocked: Nanos },
    /// The handler was called.
    RunStarted { message: MessageInfo, worker: u32, run: u32 },
    /// The handler returned.
    RunEnded { message: MessageInfo, worker: u32, failure: Option<Cause> },
    /// Sent once for each attempt that fails.
    AttemptFailed { message: MessageInfo, cause: Cause },
    /// A backoff began, in a sleeping worker or else in the broker.
    WaitStarted { message: MessageInfo, worker: Option<u32>, length: Nanos },
    /// The lease on the current delivery ran out.
    LeaseEnded { message: MessageInfo },
    /// The message may be delivered again.
    Returned { message: MessageInfo },
    /// The message left its lane, which goes on without it.
    LeftLane { message: MessageInfo },
    /// The first success, and whether anything went wrong before it.
    Completed { message: MessageInfo, has_failed: bool },
    /// The message entered the DLQ. An `expired` one is deleted at once.
    DeadLettered {
        message: MessageInfo,
        reason: Reason,
        cause: Cause,
        attempts: u32,
        key: u32,
        expired: bool,
    },
    /// The message is gone, unhandled. `cause` is that of its last failure, or the limit that deleted it.
    Lost { message: MessageInfo, loss: Loss, cause: Cause },
    /// A dead letter moved back to the backlog.
    Replayed { message: MessageInfo },
    /// A side effect was applied again.
    EffectRepeated { message: MessageInfo },
    /// The message took its worker down.
    Crashed { message: MessageInfo, worker: u32 },
    /// The run that just ended failed with the `[[error]]` of this index.
    ErrorRaised { message: MessageInfo, kind: u8, took: Nanos },
    /// A success came after its lease or its worker's deadline, and counts for nothing.
    SuccessRefused { message: MessageInfo },
    /// A wait outlasts its lease, so this many more copies will run when it ends. More are
    /// `left_out` if the message has as many as are simulated.
    Copied { message: MessageInfo, copies: u32, left_out: u64 },
    /// The message has failed, and its worker runs so many of its followers in vain.
    FollowersRepeated { message: MessageInfo, followers: u32 },
    /// The worker passed its deadline, and loses all that it holds.
    Evicted { worker: u32 },
    /// The breaker opened, or closed.
    BreakerMoved { open: bool },
    /// The pool was told to change size.
    Scaled { workers: u32 },
    /// A stretch of a worker's time, reported once its use is known.
    Spent { worker: u32, from: Nanos, to: Nanos, on: Use, message: Option<MessageInfo> },
    /// The message was still in the backlog at the end.
    Unfinished { message: MessageInfo, runs: u32 },
}

impl Event {
    /// The message that the event is about.
    pub fn message(&self) -> Option<MessageInfo> {
        match *self {
            Self::Arrived { message }
            | Self::BecamePoison { message }
            | Self::AttemptStarted { message, .. }
            | Self::WasBlocked { message, .. }
            | Self::RunStarted { message, .. }
            | Self::RunEnded { message, .. }
            | Self::AttemptFailed { message, .. }
            | Self::WaitStarted { message, .. }
            | Self::LeaseEnded { message }
            | Self::Returned { message }
            | Self::LeftLane { message }
            | Self::Completed { message, .. }
            | Self::DeadLettered { message, .. }
            | Self::Lost { message, .. }
            | Self::Replayed { message }
            | Self::EffectRepeated { message }
            | Self::Crashed { message, .. }
            | Self::ErrorRaised { message, .. }
            | Self::SuccessRefused { message }
            | Self::Copied { message, .. }
            | Self::FollowersRepeated { message, .. }
            | Self::Unfinished { message, .. } => Some(message),
            Self::Spent { message, .. } => message,
            Self::BreakerMoved { .. } | Self::Scaled { .. } | Self::Evicted { .. } => None,
        }
    }
}

/// How likely a good message was to fail a run as some message did, and be retried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Odds {
    /// 0 if the message's failure says nothing of a good one's.
    pub chance: f64,
    /// The likeliest reason.
    pub cause: Cause,
}

/// Receives every event, in order of time.
pub trait Observer {
    /// Called for each event as it happens.
    fn observe(&mut self, now: Nanos, event: Event);

    /// As [`observe`](Self::observe), for an observer that can skip work where a switch is off.
    #[inline(always)]
    fn observe_under(&mut self, _on: Switches, now: Nanos, event: Event) {
        self.observe(now, event);
    }

    /// Sets [`Switches::LISTENERS`], until the next pause.
    fn listens_to_all(&self) -> bool {
        true
    }

    /// Called just before [`Event::RunStarted`], for a run of an unresolved message that will fail.
    fn weigh(&mut self, _message: MessageInfo, _odds: Odds) {}
}

impl<F: FnMut(Nanos, Event)> Observer for F {
    fn observe(&mut self, now: Nanos, event: Event) {
        self(now, event);
    }
}
