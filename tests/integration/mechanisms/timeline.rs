//! A small scenario, and what is asserted of it.

use retrysim::Draft;

use crate::support::*;
use crate::timelines::starts;

const BASE: &str = r#"
    queue.workers = 1
    traffic.service = "1s"
    retry = { max_attempts = 2, wait = "broker" }
"#;

pub const ORDERINGS: [&str; 4] = [
    "queue.ordering=concurrent",
    "queue.ordering=strict",
    "queue.ordering=keyed",
    "queue.ordering=partitioned",
];

pub struct Timeline(pub Draft);

/// One worker, runs of 1 s, and two attempts with the wait in the broker, but for `overrides`.
pub fn timeline(overrides: &[&str]) -> Timeline {
    Timeline(draft(BASE, overrides))
}

/// The same under each ordering, with a single key. It suits what has one worker or one message.
pub fn under_every_ordering(overrides: &[&str], assert: impl Fn(Timeline)) {
    for ordering in ORDERINGS {
        assert(timeline(&[overrides, &[ordering, "traffic.keys=1"]].concat()));
    }
}

impl Timeline {
    pub fn and(&self, overrides: &[&str]) -> Self {
        Self(with(self.0.clone(), overrides))
    }

    #[track_caller]
    pub fn starts_at(&self, seconds: &[f64]) -> &Self {
        assert_eq!(starts(&self.0).into_iter().map(|(at, _)| at).collect::<Vec<_>>(), seconds);
        self
    }

    /// The number of the message of each run.
    #[track_caller]
    pub fn runs(&self, numbers: &[u32]) -> &Self {
        assert_eq!(starts(&self.0).into_iter().map(|(_, it)| it).collect::<Vec<_>>(), numbers);
        self
    }

    #[track_caller]
    pub fn gives(&self, means: &[(&str, f64)]) -> &Self {
        assert_means(&run(&self.0), means);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert_says(&retrysim::report::of_run(&run(&self.0)), words);
        self
    }
}
