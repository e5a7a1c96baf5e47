//! What goes wrong.

use super::word::words;
use crate::units::{Nanos, Rate};

#[derive(Clone, Debug)]
pub(crate) struct Failures {
    /// Sorted by time.
    pub outages: Vec<Outage>,
    pub random_outages: Option<RandomOutages>,
    pub deploys: Vec<Deploy>,
    pub not_ready: Option<NotReady>,
    pub poison_effect: PoisonEffect,
    pub recognized: f64,
    pub misjudged: f64,
    pub dependency: Option<Dependency>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Outage {
    pub at: Nanos,
    pub lasts: Nanos,
    pub fail_rate: f64,
    pub job: Option<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RandomOutages {
    /// Mean time from one start to the next.
    pub every: Nanos,
    pub lasts: Nanos,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Deploy {
    pub at: Nanos,
    pub poison_rate: f64,
    pub job: Option<u8>,
    pub ramp: Nanos,
    pub fixed_at: Option<Nanos>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NotReady {
    pub share: f64,
    pub until_age: Nanos,
}

words!(PoisonEffect { Error = "error", Crash = "crash", Hang = "hang" });

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dependency {
    pub capacity: Rate,
    pub window: Nanos,
    pub collapse: f64,
}
