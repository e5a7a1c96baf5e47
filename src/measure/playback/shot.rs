//! The part of a replication that is played, and in what detail.

use crate::engine::MessageId;
use crate::units::Nanos;

/// The steps from a crowd's first frame to its last.
const STEPS: u64 = 400;

/// The part of a replication that is played, and in what detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shot {
    /// Its start.
    pub from: Nanos,
    /// Its end.
    pub to: Nanos,
    /// `Some(n)` for a crowd, which has too many messages or workers to follow each. It is counted
    /// in frames, and one message in n is drawn.
    pub one_in: Option<u32>,
}

impl Shot {
    pub(super) fn draws(self, message: MessageId) -> bool {
        self.one_in.is_none_or(|one_in| message.number.is_multiple_of(one_in))
    }

    fn step(self) -> Nanos {
        (self.to - self.from).div_ceil(STEPS).max(1)
    }

    /// The times of a crowd's frames, from its start to its end.
    pub(super) fn ticks(self) -> impl Iterator<Item = Nanos> {
        let steps = (self.to - self.from).div_ceil(self.step());
        let count = if self.one_in.is_some() { steps + 1 } else { 0 };
        (0..count).map(move |index| (self.from + index * self.step()).min(self.to))
    }

    /// When something that happens `now` is first seen.
    pub(super) fn seen_at(self, now: Nanos) -> Nanos {
        let since = now.saturating_sub(self.from);
        let step = if self.one_in.is_some() { self.step() } else { 1 };
        (self.from + since.next_multiple_of(step)).min(self.to)
    }
}
