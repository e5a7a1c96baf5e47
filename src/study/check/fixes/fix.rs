//! What can be done about a hazard.

use crate::study::check::hazards::Hazard;

#[derive(Clone, Debug)]
pub(crate) enum Fix {
    Change(Change),
    Advice(Advice),
}

/// Settings that were tried on the scenario, and removed the hazard.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub remedy: Remedy,
    /// Keys and values, as `Draft::set` takes them. With a preset, in the system's own settings.
    pub settings: Vec<(String, String)>,
    /// The hazards that the scenario has only after the change.
    pub brings: Vec<Hazard>,
    /// Whether it brings none, and leaves a margin.
    pub is_sound: bool,
}

/// What a change sets out to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    Cap,
    CapCrashes,
    LimitAge,
    GiveUpSooner,
    RetryLonger,
    LongerWaits,
    GrowingWaits,
    ShorterWaits,
    Jitter,
    Budget,
    RefillBudget,
    BrokerWaits,
    Overtake,
    KeepLonger,
    ReturnCrashed,
    SkipDeadLetters,
    AddCapacity,
    FewerWorkers,
    AllowLonger,
    RenewLease,
    HoldFewer,
    ReportFailures,
    Bisect,
    KeepIds,
    LongerGrace,
    HandBack,
    ScaleLess,
    FailSooner,
    Breaker,
    WiderSpan,
    LongerQueue,
    StopAtFailure,
    QueuePerWait,
    Conform,
    ChangePreset,
    TurnOn,
    OneLayer,
}

/// A fix that is no setting, and so cannot be tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Advice {
    /// Move to this product.
    Use(&'static str),
    RecognizePoison,
    DoNotCrash,
    Replay,
    ReplaySooner,
    Resend,
    SpreadLanes,
    EaseDependency,
    FasterHandler,
    MisjudgeLess,
    RetryError,
    WaitInHandler,
    RetryInHandler,
    /// A limit on age ends the retries, and raising it alone is not enough.
    RaiseAgeAndCap,
    JitterInHandler,
    Idempotent,
    Checkpoint,
    LimitPollers,
    WaitOutsideQueue,
    QueuePerWait,
    ShorterCallTimeout,
    MendSettings,
}
