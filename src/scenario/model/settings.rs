//! The main settings of a checked scenario, whether its text, a default or a preset gave them.

use super::backoff::Growth;
use super::scenario::Scenario;
use super::word::Word;
use crate::units::Nanos;

/// The main settings, in the words of a scenario file.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// `queue.workers`.
    pub workers: u32,
    /// The pool at its largest.
    pub most_workers: u32,
    /// `queue.ordering`.
    pub ordering: &'static str,
    /// Whether there is a `queue.lease`.
    pub has_lease: bool,
    /// `traffic.backlog`.
    pub backlog: u32,
    /// `retry.max_attempts`; `None` is unlimited.
    pub max_attempts: Option<u32>,
    /// `none`, `list`, or the `kind` of `retry.backoff`.
    pub backoff_kind: &'static str,
    /// The `base` of a backoff that has one.
    pub backoff_base: Option<Nanos>,
    /// `retry.wait`.
    pub wait: &'static str,
}

impl Scenario {
    /// The main settings.
    pub fn settings(&self) -> Settings {
        let Self { queue, retry, .. } = self;
        let (backoff_kind, backoff_base) = match retry.backoff.growth {
            Growth::List(ref waits) => match waits[..] {
                [0] => ("none", None),
                [wait] => ("fixed", Some(wait)),
                _ => ("list", None),
            },
            Growth::Exponential { base, .. } => ("exponential", Some(base)),
            Growth::Polynomial { base, power: 1.0, offset: 0, lag: 0 } => ("linear", Some(base)),
            Growth::Polynomial { base, .. } => ("polynomial", Some(base)),
        };
        Settings {
            workers: queue.workers,
            most_workers: queue.most_workers(),
            ordering: queue.ordering.word(),
            has_lease: !queue.leases.is_empty(),
            backlog: self.traffic.backlog,
            max_attempts: retry.max_attempts,
            backoff_kind,
            backoff_base,
            wait: retry.wait.word(),
        }
    }
}
