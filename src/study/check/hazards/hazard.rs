//! Every hazard, with the figures that show it. docs/check.md says when each is raised.

use super::disruption::Disruption;
use super::work::Work;
use crate::scenario::{BatchFailure, DlqLane, NotReady, Ordering};
use crate::scenario::{Mend, Refusal};
use crate::study::check::life::Span;
use crate::study::check::load::Demand;
use crate::study::check::policy::Policy;
use crate::units::Nanos;

/// Something that will go wrong. Rates are per second, and times that are `f64` are in seconds.
#[derive(Clone, Debug)]
#[rustfmt::skip]
pub(crate) enum Hazard {
    RefusedSetting(Vec<Refusal>),
    /// `owner` is the preset that has a setting of this name.
    AnotherSystemsSetting { name: String, owner: &'static str },
    /// Each setting, with the one that it needs.
    SettingWithoutEffect(Vec<(String, Mend)>),
    NoCapUnderOrdering { ordering: Ordering, retention: Option<Nanos> },
    PoisonFillsInFlight { limit: u32 },
    PoisonNeverLeaves,
    CrashesEscapeCap,
    CapOutOfReach { cap: u64, in_100_years: u64 },
    /// `by_jitter`: only when the jitter draws long waits.
    ExpireOnArrival { retention: Nanos, age: f64, by_jitter: bool },
    RetentionBeforeCap { key: &'static str, retention: Nanos, attempts: Option<u64>, by_jitter: bool },
    LostInCrash,
    LaneNeverReleased(DlqLane),
    Overload { rate: f64, poison_rate: f64, demand: Demand },
    OverloadAfterDeploy { poison_rate: f64, demand: Demand },
    LeaseShorterThanWork { lease: Nanos, work: Work },
    LeaseShorterThanSleep { ends_at: Nanos, attempt: u64 },
    /// A worker holds `held` messages, which take `time`. The lease has room for `fitting`.
    LeaseShorterThanPrefetch { lease: Nanos, held: u32, time: Nanos, fitting: u32 },
    TimeoutShorterThanWork { timeout: Nanos, work: Work },
    Disruption(Disruption),
    /// `by_misjudging`: half or more are ended by an error that is taken for permanent.
    GoodMessagesGivenUp { under: Policy, share: f64, by_misjudging: bool },
    /// `share` of all good messages are given up because of outages, most of them `under` that policy.
    OutageOutlastsRetries { under: Policy, survived: Span, outages: LongOutages, share: f64, by_misjudging: bool },
    OutageOutlastsRetention { retention: Nanos, share: f64 },
    GivenUpBeforeReady { survived: f64, late: NotReady, share: f64 },
    /// `full` names what retries fill, such as "every worker".
    BudgetDeadlock { full: &'static str, by_outage: bool },
    BatchMatesGivenUp { returns: BatchFailure, mates: u32 },
    CrashChargesNeighbours { neighbours: u32 },
    RetryStorm { rate: f64, capacity: f64 },
    /// `together` runs start at once, and the dependency has room for `fitting`.
    HerdWithoutJitter { together: u32, fitting: u32, capacity: f64 },
    ReplayDefeatsDedupe,
}

/// The outages that give good messages up.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LongOutages {
    /// The longest `[[outage]]`.
    Scripted(Nanos),
    /// The random ones, of which this share outlasts the mean schedule.
    Random(f64),
}

impl Hazard {
    /// A name for programs, which never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::RefusedSetting(_) => "refused-setting",
            Self::AnotherSystemsSetting { .. } => "another-systems-setting",
            Self::SettingWithoutEffect(_) => "setting-without-effect",
            Self::NoCapUnderOrdering { .. } => "no-cap-under-ordering",
            Self::PoisonFillsInFlight { .. } => "poison-fills-in-flight",
            Self::PoisonNeverLeaves => "poison-never-leaves",
            Self::CrashesEscapeCap => "crashes-escape-cap",
            Self::CapOutOfReach { .. } => "cap-out-of-reach",
            Self::ExpireOnArrival { .. } => "dead-letters-expire-on-arrival",
            Self::RetentionBeforeCap { .. } => "retention-before-cap",
            Self::LostInCrash => "lost-in-crash",
            Self::LaneNeverReleased(_) => "lane-never-released",
            Self::Overload { .. } => "overload",
            Self::OverloadAfterDeploy { .. } => "overload-after-deploy",
            Self::LeaseShorterThanWork { .. } => "lease-shorter-than-work",
            Self::LeaseShorterThanSleep { .. } => "lease-shorter-than-sleep",
            Self::LeaseShorterThanPrefetch { .. } => "lease-shorter-than-prefetch",
            Self::TimeoutShorterThanWork { .. } => "timeout-shorter-than-work",
            Self::Disruption(disruption) => disruption.code(),
            Self::GoodMessagesGivenUp { .. } => "good-messages-given-up",
            Self::OutageOutlastsRetries { .. } => "outage-outlasts-retries",
            Self::OutageOutlastsRetention { .. } => "outage-outlasts-retention",
            Self::BudgetDeadlock { .. } => "budget-deadlock",
            Self::GivenUpBeforeReady { .. } => "given-up-before-ready",
            Self::BatchMatesGivenUp { .. } => "batch-mates-given-up",
            Self::CrashChargesNeighbours { .. } => "crash-charges-neighbours",
            Self::RetryStorm { .. } => "retry-storm",
            Self::HerdWithoutJitter { .. } => "herd-without-jitter",
            Self::ReplayDefeatsDedupe => "replay-defeats-dedupe",
        }
    }

    /// Whether a lease ends under a worker, so that messages run twice.
    pub fn causes_duplicates(&self) -> bool {
        matches!(
            self,
            Self::LeaseShorterThanWork { .. }
                | Self::LeaseShorterThanSleep { .. }
                | Self::LeaseShorterThanPrefetch { .. }
        )
    }

    /// Whether it makes good messages fail in a way that the closed forms leave out.
    pub fn causes_uncounted_failures(&self) -> bool {
        if let Self::Disruption(disruption) = self {
            return disruption.causes_uncounted_failures();
        }
        matches!(
            self,
            Self::LeaseShorterThanWork { .. }
                | Self::LeaseShorterThanPrefetch { .. }
                | Self::BatchMatesGivenUp { .. }
                | Self::CrashChargesNeighbours { .. }
        )
    }
}
