//! What a timer can do.

use super::event::Reason;
use super::ids::{Shift, Slot, Ticket, WorkerId};

/// With a tag of one byte, it would be read wider than it is written, which stalls the CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub(super) enum Action {
    /// The end of a very long run is now near enough for the tree of run ends to hold it.
    NearRunEnd(Shift),
    EndSleep(Shift),
    EndInnerSleep(Shift),
    /// A batch has waited long enough to fill.
    EndFilling(Shift),
    /// This worker has crashed, so the rest of its process goes down.
    KillProcess(WorkerId),
    EndRestart(Shift),
    EndLease(Ticket),
    /// A backoff in the broker is over. With a reason, the message is now given up.
    EndWait(Ticket, Option<Reason>),
    EndDelay(Ticket),
    /// So many copies of a message have waited, each after this many attempts.
    EndCopyWait {
        slot: Slot,
        attempts: u32,
        count: u16,
    },
    /// A gate may let something through.
    TryGates,
    /// A batch is refused, if every worker is still busy once they have chosen.
    Refuse,
    ExpireOldest,
    /// A message may have reached `queue.expiry`.
    CheckAges,
    ExpireDeadLetter(Ticket),
    /// The `[[scale]]` of this index applies.
    Scale(u32),
    Autoscale,
    /// Workers that the autoscaler ordered are ready.
    EndStartup,
    /// The grace is over of some workers that must leave the pool.
    EndStay {
        hands_back: bool,
    },
    /// The `[[restart]]` of this index reaches this process.
    Restart(u8, u32),
    /// The grace of this process is over.
    EndGrace(u32),
    /// The `[[replay]]` of this index begins or goes on.
    Replay(u8),
}

impl Action {
    /// The order of actions that are due at one instant.
    #[inline(always)]
    pub fn phase(self) -> u8 {
        match self {
            Self::NearRunEnd(_) | Self::EndSleep(_) | Self::EndInnerSleep(_) => 0,
            Self::EndFilling(_) | Self::KillProcess(_) | Self::EndRestart(_) => 0,
            Self::EndLease(_) => 1,
            Self::EndWait(..) | Self::EndDelay(_) | Self::EndCopyWait { .. } => 2,
            Self::TryGates | Self::Refuse => 2,
            Self::ExpireOldest | Self::CheckAges | Self::ExpireDeadLetter(_) => 3,
            Self::Scale(_) | Self::Replay(_) | Self::EndStartup | Self::EndStay { .. } => 4,
            Self::Restart(..) | Self::EndGrace(_) => 4,
            Self::Autoscale => 5,
        }
    }

    /// The shift that must still be going on for the action to apply.
    pub fn shift(self) -> Option<Shift> {
        match self {
            Self::NearRunEnd(shift) | Self::EndSleep(shift) | Self::EndRestart(shift) => {
                Some(shift)
            }
            Self::EndInnerSleep(shift) | Self::EndFilling(shift) => Some(shift),
            _ => None,
        }
    }

    /// The ticket that must still be valid for the action to apply.
    pub fn ticket(self) -> Option<Ticket> {
        match self {
            Self::EndLease(ticket) | Self::EndWait(ticket, _) => Some(ticket),
            Self::ExpireDeadLetter(ticket) | Self::EndDelay(ticket) => Some(ticket),
            _ => None,
        }
    }
}
