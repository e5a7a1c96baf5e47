//! How much a hazard matters, and whether it was accepted.

use super::hazard::Hazard;
use crate::study::check::Check;

/// How much a hazard matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It leaves little margin, or may be meant. By default it fails no check.
    Warning,
    /// It loses, blocks or repeats messages.
    Error,
}

impl Hazard {
    pub fn severity(&self) -> Severity {
        match self {
            Self::Disruption(disruption) if disruption.is_mild() => Severity::Warning,
            Self::Disruption(_) => Severity::Error,
            // The policy is not the one that was written.
            Self::RefusedSetting(_)
            | Self::AnotherSystemsSetting { .. }
            | Self::SettingWithoutEffect(_) => Severity::Error,
            // These lose messages, or give good ones up.
            Self::ExpireOnArrival { .. }
            | Self::RetentionBeforeCap { .. }
            | Self::LostInCrash
            | Self::TimeoutShorterThanWork { .. }
            | Self::GoodMessagesGivenUp { .. }
            | Self::OutageOutlastsRetries { .. }
            | Self::OutageOutlastsRetention { .. }
            | Self::GivenUpBeforeReady { .. }
            | Self::BatchMatesGivenUp { .. }
            | Self::CrashChargesNeighbours { .. } => Severity::Error,
            // These block them.
            Self::NoCapUnderOrdering { .. }
            | Self::PoisonFillsInFlight { .. }
            | Self::PoisonNeverLeaves
            | Self::CrashesEscapeCap
            | Self::CapOutOfReach { .. }
            | Self::LaneNeverReleased(_)
            | Self::BudgetDeadlock { .. }
            | Self::Overload { .. }
            | Self::OverloadAfterDeploy { .. }
            | Self::RetryStorm { .. } => Severity::Error,
            // These repeat them.
            Self::LeaseShorterThanWork { .. }
            | Self::LeaseShorterThanSleep { .. }
            | Self::LeaseShorterThanPrefetch { .. }
            | Self::HerdWithoutJitter { .. }
            | Self::ReplayDefeatsDedupe => Severity::Error,
        }
    }
}

impl Check {
    /// The reason for which the scenario accepts a hazard, if it does.
    pub(crate) fn accepted(&self, hazard: &Hazard) -> Option<&str> {
        let accepted =
            self.scenario().notes.accepted.iter().find(|(code, _)| code == hazard.code());
        accepted.map(|(_, reason)| reason.as_str())
    }

    /// Whether it found a hazard of this severity or worse that the scenario does not accept.
    pub fn fails_on(&self, least: Severity) -> bool {
        (self.hazards.iter()).any(|it| it.severity() >= least && self.accepted(it).is_none())
    }
}
