//! Retries that end too late, too soon, or with the message lost.

use super::hazard::Hazard;
use super::leases;
use crate::scenario::{Exhausted, Ordering, Scenario};
use crate::study::check::Check;
use crate::study::check::schedule::Ending;

/// The share of good messages that may be given up in quiet times.
const RARELY_GIVEN_UP: f64 = 0.01;

pub(super) fn no_cap(check: &Check) -> Option<Hazard> {
    let Scenario { queue, retry, .. } = check.scenario();
    if check.poison.typical.is_capped
        || !matches!(check.poison.typical.ending, Ending::Never | Ending::Retention)
    {
        return None;
    }
    // A deadline or a lease that ends every run has a hazard of its own, which is the one to mend.
    if retry.max_attempts.is_some() && check.scenario().poison_cap().is_some() {
        return None;
    }
    let deletes = queue.expiry.filter(|_| check.poison.typical.ending == Ending::Retention);
    let (ordering, retention) = (queue.ordering, queue.retention.or(deletes.map(|it| it.after)));
    let blocks = ordering != Ordering::Concurrent && !retry.overtake && retry.max_age.is_none();
    match queue.max_in_flight {
        _ if retry.max_attempts.is_some() => Some(Hazard::CrashesEscapeCap),
        _ if blocks => Some(Hazard::NoCapUnderOrdering { ordering, retention }),
        _ if retention.is_some() => None,
        Some(limit) => Some(Hazard::PoisonFillsInFlight { limit }),
        None => Some(Hazard::PoisonNeverLeaves),
    }
}

pub(super) fn cap_out_of_reach(check: &Check) -> Option<Hazard> {
    let schedule = &check.poison.typical;
    let cap = schedule.attempts.filter(|_| schedule.ending == Ending::OutOfReach)?;
    Some(Hazard::CapOutOfReach { cap, in_100_years: schedule.last().number })
}

pub(super) fn expiry_on_arrival(check: &Check) -> Option<Hazard> {
    let by_jitter = check.dlq_stay().filter(|stay| stay.least == 0.0)?.typical > 0.0;
    let age = if by_jitter { check.poison.end.most } else { check.poison.end.typical };
    Some(Hazard::ExpireOnArrival { retention: check.scenario().dlq.retention?, age, by_jitter })
}

pub(super) fn retention_before_cap(check: &Check) -> Option<Hazard> {
    let Scenario { queue, retry, .. } = check.scenario();
    let deleted = [&check.poison.typical, &check.poison.longest, &check.failing.typical]
        .into_iter()
        .find(|schedule| schedule.ending == Ending::Retention)?;
    // With no DLQ, a message is gone either way.
    if retry.exhausted == Exhausted::Drop && retry.max_attempts.is_none() {
        return None;
    }
    let by_jitter =
        [&check.poison, &check.failing].iter().all(|life| life.typical.ending != Ending::Retention);
    let (retention, attempts) = (queue.retention?, deleted.attempts);
    Some(Hazard::RetentionBeforeCap { retention, attempts, by_jitter })
}

pub(super) fn bad_luck(check: &Check) -> Option<Hazard> {
    let share = check.good_given_up.filter(|&share| share >= RARELY_GIVEN_UP)?;
    // A timeout that fails good runs has a hazard of its own, which is the one to mend.
    if leases::timeout(check).is_some() {
        return None;
    }
    let errs: f64 = check.kinds.iter().map(|kind| kind.share * kind.transient_rate).sum();
    let by_misjudging = errs * check.scenario().failures.misjudged >= share / 2.0;
    Some(Hazard::GoodMessagesGivenUp { share, by_misjudging })
}
