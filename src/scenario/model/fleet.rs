//! What stops and starts workers: restarts and the autoscaler.

use super::word::words;
use crate::units::{NEVER, Nanos};

#[derive(Clone, Debug)]
pub(crate) struct Fleet {
    /// Workers in one process; `u32::MAX` for all.
    pub process_size: u32,
    /// Whether a worker returns what it holds at the end of a grace, instead of being killed.
    pub hand_back: bool,
    pub restarts: Vec<Restart>,
    pub autoscale: Option<Autoscale>,
    /// Of one worker for one hour.
    pub worker_price: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Restart {
    pub at: Nanos,
    pub every: Option<Nanos>,
    pub grace: Nanos,
    pub down: Nanos,
    /// From one process to the next.
    pub stagger: Nanos,
    /// It takes the processes of this many workers, from the first; `u32::MAX` for all.
    pub workers: u32,
}

impl Restart {
    /// How many times it begins before `end`.
    pub fn count_before(&self, end: Nanos) -> u64 {
        end.saturating_sub(self.at).div_ceil(self.every.unwrap_or(NEVER))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Autoscale {
    pub min: u32,
    pub max: u32,
    pub backlog_per_worker: f64,
    pub counts: Signal,
    pub period: Nanos,
    pub startup: Nanos,
    pub cooldown: Nanos,
    /// `None` waits for the worker.
    pub grace: Option<Nanos>,
}

words!(Signal { Backlog = "backlog", Visible = "visible" });

impl Autoscale {
    /// The size that so many messages ask for.
    pub fn wanted(&self, messages: u32) -> u32 {
        ((f64::from(messages) / self.backlog_per_worker).ceil() as u32).clamp(self.min, self.max)
    }
}
