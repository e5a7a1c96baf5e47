//! Retries that end too late, too soon, or with the message lost.

use super::hazard::Hazard;
use super::leases;
use crate::scenario::{Exhausted, Scenario};
use crate::study::check::mix::{self, Kind};
use crate::study::check::schedule::Ending;
use crate::study::check::{Check, lanes};

/// The share of good messages that may be given up in quiet times.
const RARELY_GIVEN_UP: f64 = 0.01;

pub(super) fn no_cap(check: &Check) -> Option<Hazard> {
    let (scenario @ Scenario { queue, .. }, retry) = (check.scenario(), &check.poison.retry);
    let ending = check.poison.typical.ending;
    if check.poison.typical.is_capped || !(ending == Ending::Never || ending.is_deletion()) {
        return None;
    }
    // A deadline or a lease that ends every run has a hazard of its own, which is the one to mend.
    if retry.max_attempts.is_some() && retry.attempt_cap(scenario.poison_failure()).is_some() {
        return None;
    }
    let ordering = queue.ordering;
    let retention = ending.deleter(scenario).map(|(_, age)| age).or(queue.retention);
    let blocks = lanes::keep_order(scenario) && retry.max_age.is_none();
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
    let retry = &check.poison.retry;
    // An `[[error]]` with no cap, such as a 429, is meant to be retried for as long as can be.
    let good = check.courses.iter().filter(|it| it.of.error.is_none() || it.life.typical.is_capped);
    let typical =
        std::iter::once(&check.poison).chain(good.map(|it| &it.life)).map(|it| &it.typical);
    let (deleted, by_jitter) = (typical.map(|schedule| (schedule, false)))
        .chain([(&check.poison.longest, true)])
        .find(|(schedule, _)| schedule.ending.is_deletion())?;
    // With no DLQ, a message is gone either way. Sleeps past a deadline have a hazard of their own.
    let is_gone = retry.exhausted == Exhausted::Drop && retry.max_attempts.is_none();
    if is_gone || deleted.manner.would_stay_away.is_some() {
        return None;
    }
    let (ending, attempts) = (deleted.ending, deleted.attempts);
    let (key, retention) = ending.deleter(check.scenario())?;
    Some(Hazard::RetentionBeforeCap { key, retention, attempts, by_jitter })
}

pub(super) fn bad_luck(check: &Check) -> Option<Hazard> {
    // A timeout that fails good runs has a hazard of its own, which is the one to mend.
    given_up_by_chance(check, RARELY_GIVEN_UP).filter(|_| leases::timeout(check).is_none())
}

/// The hazard of transient errors, if they give up at least this share of the good messages.
pub(crate) fn given_up_by_chance(check: &Check, least: f64) -> Option<Hazard> {
    let kinds = || mix::good_parts(&check.kinds).into_iter().zip(&check.costs);
    let share: f64 = kinds().map(|(part, costs)| part * costs.good.given_up).sum();
    if share < least || mix::poison_rate(&check.kinds) >= 1.0 {
        return None;
    }
    let failures = &check.scenario().failures;
    let errs = |kind: &Kind| {
        kind.transient_rate + failures.errors.kinds.iter().map(|it| kind.rate_of(it)).sum::<f64>()
    };
    let errs: f64 = check.kinds.iter().map(|kind| kind.share * errs(kind)).sum();
    let (under, _) = (kinds()
        .map(|(part, costs)| (costs.most_given_up.0, part * costs.most_given_up.1)))
    .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let by_misjudging = errs * failures.misjudged >= share / 2.0;
    Some(Hazard::GoodMessagesGivenUp { under, share, by_misjudging })
}
