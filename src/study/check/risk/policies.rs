//! The policy that one kind of message meets after one kind of error, as a scenario of its own.

use crate::scenario::{ErrorKind, Job, Scenario, Wait};

/// The number of a kind's job type.
pub(super) fn job_of(scenario: &Scenario, kind: &Job) -> u8 {
    scenario.jobs.iter().position(|job| job.name == kind.name).unwrap_or(0) as u8
}

/// The chance that a run fails by chance and uses an attempt under the usual cap, among the runs
/// that succeed or use one.
pub(super) fn transient_rate(scenario: &Scenario, kind: &Job) -> f64 {
    let rate = |applies: fn(&ErrorKind) -> bool| -> f64 {
        let errors = scenario.failures.errors.kinds.iter().filter(|error| applies(error));
        errors.map(|error| error.rate_for(job_of(scenario, kind))).sum()
    };
    let (usual, refunded) =
        (rate(|it| it.counts && it.max_attempts.is_none()), rate(|it| !it.counts));
    let usual = if usual > 0.0 { (usual / (1.0 - refunded).max(0.0)).min(1.0) } else { 0.0 };
    kind.transient_rate + (1.0 - kind.transient_rate) * usual
}

/// The scenario in which every failure is handled as this one is; `None` if it already is.
pub(super) fn after(
    scenario: &Scenario,
    kind: &Job,
    error: Option<&ErrorKind>,
) -> Option<Scenario> {
    let error = error.filter(|error| error.has_own_policy());
    if error.is_none() && kind.max_attempts.is_none() {
        return None;
    }
    let mut own = scenario.clone();
    own.retry.max_attempts =
        scenario.caps(job_of(scenario, kind), error).attempts.map(|cap| cap as u32);
    own.jobs.iter_mut().for_each(|job| job.max_attempts = None);
    if let Some(backoff) = error.and_then(|error| error.backoff.clone()) {
        (own.retry.backoff, own.retry.first_layer) = (backoff, 0);
        // The handler must tell the broker of such a wait.
        if own.retry.wait == Wait::Lease {
            own.retry.wait = Wait::Broker;
        }
    }
    Some(own)
}
