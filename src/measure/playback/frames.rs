//! A crowd's counts at each of its ticks.

use super::shot::Shot;
use super::whereabouts::{Location, Move};
use crate::engine::{Event, Use};
use crate::units::Nanos;

type Counts = [u32; Location::NAMES.len()];

/// A crowd at one instant, and on average until the next.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The instant.
    pub at: Nanos,
    /// The messages in each kind of location. Those done or lost before the shot are left out.
    pub counts: Counts,
    /// The mean number of messages blocked.
    pub blocked: f64,
    /// The mean number of workers, by [`Use`].
    pub workers: [f64; Use::COUNT],
}

pub(super) struct Frames {
    from: Nanos,
    frames: Vec<Frame>,
    /// How many frames have their counts.
    taken: usize,
    counts: Counts,
}

impl Frames {
    pub fn new(shot: Shot) -> Self {
        let frames = shot.ticks().map(|at| Frame { at, ..Frame::default() }).collect();
        Self { from: shot.from, frames, taken: 0, counts: Counts::default() }
    }

    pub fn hear(&mut self, now: Nanos, event: Event) {
        self.take_before(now);
        let Event::Spent { from, to, on, .. } = event else { return };
        let first = self.frames.partition_point(|frame| frame.at <= from).max(1);
        for next in first..self.frames.len() {
            let (start, end) = (self.frames[next - 1].at, self.frames[next].at);
            if start >= to {
                break;
            }
            let share = (end.min(to) - start.max(from)) as f64 / (end - start) as f64;
            self.frames[next - 1].workers[on as usize] += share;
        }
    }

    pub fn count(&mut self, now: Nanos, &Move { from, to }: &Move) {
        if let Some(from) = from {
            self.counts[from.kind()] -= 1;
        }
        self.counts[to.kind()] += u32::from(now >= self.from || !to.is_final());
    }

    fn take_before(&mut self, now: Nanos) {
        while let Some(frame) = self.frames.get_mut(self.taken).filter(|frame| frame.at < now) {
            frame.counts = self.counts;
            self.taken += 1;
        }
    }

    /// The frames, given the engine's total of blocked time at each.
    pub fn finish(mut self, blocked_times: &[u128]) -> Vec<Frame> {
        self.take_before(Nanos::MAX);
        for next in 1..self.frames.len() {
            let length = self.frames[next].at - self.frames[next - 1].at;
            let blocked = blocked_times[next] - blocked_times[next - 1];
            self.frames[next - 1].blocked = blocked as f64 / length as f64;
        }
        // No time follows the last frame, so it keeps the means of the one before.
        if let [.., before, last] = &mut self.frames[..] {
            (last.blocked, last.workers) = (before.blocked, before.workers);
        }
        self.frames
    }
}
