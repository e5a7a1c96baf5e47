//! What goes wrong.

use super::errors::{ErrorKind, Errors};
use super::traffic::Service;
use super::word::words;
use crate::units::{Nanos, Rate, SECOND};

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
    /// The dependency takes this many calls in each period.
    pub quota: Option<Rate>,
    pub errors: Errors,
}

impl Failures {
    /// The kind of error of each outage, and of the random ones.
    pub fn outage_errors(&self) -> impl Iterator<Item = Option<&ErrorKind>> {
        let random = self.random_outages.iter().map(|_| self.errors.of_random_outages);
        self.outages.iter().map(|outage| outage.error).chain(random).map(|it| self.errors.kind(it))
    }

    /// The kind of error, if every outage names the same one.
    pub fn error_of_all_outages(&self) -> Option<&ErrorKind> {
        let first = self.outage_errors().next()??;
        self.outage_errors().all(|it| it.is_some_and(|it| it.name == first.name)).then_some(first)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Outage {
    pub at: Nanos,
    pub lasts: Nanos,
    pub fail_rate: f64,
    pub job: Option<u8>,
    pub error: Option<u8>,
}

/// Outages that alternate with exponential gaps.
#[derive(Clone, Debug)]
pub(crate) struct RandomOutages {
    /// Mean time from one start to the next.
    pub every: Nanos,
    /// Its mean is above 0, and below `every`.
    pub lasts: Service,
}

impl RandomOutages {
    pub fn share_of_time(&self) -> f64 {
        self.lasts.mean() / self.every as f64
    }

    /// Mean nanoseconds from the end of one to the start of the next.
    pub fn mean_gap(&self) -> f64 {
        self.every as f64 - self.lasts.mean()
    }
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

impl Dependency {
    /// By default the window holds at least this many calls at the capacity. A Poisson count of
    /// them strays by a tenth, so chance bunching well under the capacity is not taken for overload.
    const CALLS_IN_WINDOW: u64 = 100;

    /// A given `window` is lengthened to hold one call, as a lone call is never an overload.
    pub fn new(capacity: Rate, window: Option<Nanos>, collapse: f64) -> Self {
        let window = match window {
            Some(window) => window.max(capacity.time_for(1)),
            None => SECOND.max(capacity.time_for(Self::CALLS_IN_WINDOW)),
        };
        Self { capacity, window, collapse }
    }

    /// The chance that a run fails, while runs start at this `rate` a second.
    pub fn failure_chance(&self, rate: f64) -> f64 {
        let headroom = self.capacity.per_second() / rate;
        if headroom < 1.0 { 1.0 - libm::pow(headroom, 1.0 + self.collapse) } else { 0.0 }
    }
}
