//! Retries that end too late, too soon, or with the message lost.

use super::{Hazard, any_of, leases};
use crate::scenario::{Exhausted, Ordering, Scenario};
use crate::study::check::Check;
use crate::study::check::schedule::Ending;
use crate::units::{seconds, show_count, show_duration, show_seconds, show_share};

/// An outage matters if it is at least this likely to use up the attempts of a message it meets.
const LIKELY: f64 = 0.05;
/// The share of good messages that may be given up in quiet times.
const RARELY_GIVEN_UP: f64 = 0.01;

pub(super) fn no_cap(check: &Check) -> Option<Hazard> {
    let Scenario { queue, retry, .. } = check.scenario();
    if check.poison.typical.is_capped
        || !matches!(check.poison.typical.ending, Ending::Never | Ending::Retention)
    {
        return None;
    }
    if retry.max_attempts.is_some() {
        let cause = "A crash does not count toward the cap, so poison that crashes its worker is never given up.";
        let fix = any_of(
            check,
            &["limit the crashes with `retry.crash.max`", "make the handler fail without crashing"],
        );
        return Some(Hazard::new("crashes-escape-cap", cause, fix));
    }
    let fix = any_of(check, &["give `retry.max_attempts` a number", "set `retry.max_age`"]);
    let until = queue.retention.map_or("for ever".into(), |retention| {
        format!("until retention deletes it after {}", show_duration(retention))
    });
    let blocked = match queue.ordering {
        _ if retry.overtake || retry.max_age.is_some() => None,
        Ordering::Concurrent => None,
        Ordering::Strict => Some("the whole queue"),
        Ordering::Keyed => Some("every later message of its key"),
        Ordering::Partitioned => Some("its partition"),
    };
    Some(match (blocked, queue.max_in_flight) {
        (Some(blocked), _) => {
            let cause = format!("With no cap, one poison message blocks {blocked} {until}.");
            Hazard::new("no-cap-under-ordering", cause, fix)
        }
        _ if queue.retention.is_some() => return None,
        (None, Some(limit)) => {
            let cause = format!(
                "With no cap, poison never leaves. After {} the limit in flight is full and nothing new is delivered, however many workers are idle.",
                show_count(limit, "poison message")
            );
            Hazard::new("poison-fills-in-flight", cause, fix)
        }
        (None, None) => {
            let cause = "With no cap, poison never leaves: it piles up, goes on using workers, and never reaches the DLQ.";
            Hazard::new("poison-never-leaves", cause, fix)
        }
    })
}

pub(super) fn cap_out_of_reach(check: &Check) -> Option<Hazard> {
    let schedule = &check.poison.typical;
    let cap = schedule.attempts.filter(|_| schedule.ending == Ending::OutOfReach)?;
    let cause = format!(
        "100 years hold only {}, so the cap of {} never ends the retries.",
        show_count(schedule.last().number as f64, "attempt"),
        show_count(cap as f64, "attempt")
    );
    let fix = any_of(
        check,
        &["lower `retry.max_attempts`", "limit the longest wait", "set `retry.max_age`"],
    );
    Some(Hazard::new("cap-out-of-reach", cause, fix))
}

pub(super) fn expiry_on_arrival(check: &Check) -> Option<Hazard> {
    let stay = check.dlq_stay().filter(|stay| stay.least == 0.0)?;
    let (when, age) = match stay.typical {
        0.0 => ("at", check.poison.end.typical),
        _ => ("as late as", check.poison.end.most),
    };
    let age = if age.is_finite() { show_seconds(age) } else { "over 100 years".into() };
    let cause = format!(
        "The DLQ keeps a message for {} from its first arrival, and poison is given up {when} age {age}. It is deleted on arrival, and the DLQ looks empty.",
        show_duration(check.scenario().dlq.retention?)
    );
    let fix = format!(
        "Raise `dlq.retention` to {age} plus the time you need to respond, or give up sooner."
    );
    Some(Hazard::new("dead-letters-expire-on-arrival", cause, fix))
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
    let is_typical =
        [&check.poison, &check.failing].iter().any(|life| life.typical.ending == Ending::Retention);
    let made = deleted.attempts.map(|made| format!(" and {}", show_count(made as f64, "attempt")));
    let cause = format!(
        "{} deletes a failing message after {}{}, before it is given up, so it is lost with no dead letter.",
        if is_typical { "The queue" } else { "When jitter draws long waits, the queue" },
        show_duration(queue.retention?),
        made.unwrap_or_default()
    );
    let fix = any_of(
        check,
        &[
            "raise `queue.retention`",
            "give up sooner with a lower `retry.max_attempts` or shorter waits",
            "set `retry.max_age`",
        ],
    );
    Some(Hazard::new("retention-before-cap", cause, fix))
}

/// The outage survived, in seconds, unless a budget or a breaker may stretch the schedule past it.
fn last_chance(check: &Check) -> Option<f64> {
    let retry = &check.scenario().retry;
    let survived =
        check.outage_survived.filter(|_| retry.budget.is_none() && retry.breaker.is_none());
    survived.map(|survived| survived.typical).filter(|survived| survived.is_finite())
}

fn retry_for_longer(check: &Check) -> &'static str {
    match check.failing.typical.ending {
        Ending::Age => "Raise `retry.max_age`: it is what ends the retries.",
        Ending::Retention => "Raise `queue.retention`: it is what ends the retries.",
        _ => "Raise `retry.max_attempts` or lengthen the waits: the cap is what ends the retries.",
    }
}

pub(super) fn bad_luck(check: &Check) -> Option<Hazard> {
    let share = check.good_given_up.filter(|&share| share >= RARELY_GIVEN_UP)?;
    // A timeout that fails good runs has a hazard of its own, which is the one to mend.
    if leases::timeout(check).is_some() {
        return None;
    }
    let Scenario { retry, failures, .. } = check.scenario();
    let fate = if retry.exhausted == Exhausted::Drop { "dropped" } else { "given up" };
    let cause = format!(
        "Even with no outage, {} of good messages are {fate} after transient errors.",
        show_share(share)
    );
    let errs: f64 = check.kinds.iter().map(|kind| kind.share * kind.transient_rate).sum();
    let fix = match errs * failures.misjudged >= share / 2.0 {
        true => "Treat fewer errors as permanent: `failures.misjudged` is what ends the retries.",
        false if check.failing.typical.ending == Ending::Cap => "Raise `retry.max_attempts`.",
        false => retry_for_longer(check),
    };
    Some(Hazard::new("good-messages-given-up", cause, fix))
}

pub(super) fn outage(check: &Check) -> Option<Hazard> {
    let (failures, survived) = (&check.scenario().failures, last_chance(check)?);
    let longest = (failures.outages.iter())
        .filter(|outage| outage.fail_rate.powf(check.failing.runs.typical) >= LIKELY)
        .map(|outage| outage.lasts)
        .max()
        .filter(|&lasts| seconds(lasts) > survived);
    let longer = failures.random_outages.map(|outages| (-survived / seconds(outages.lasts)).exp());
    let which = match (longest, longer) {
        (Some(lasts), _) => format!("an outage lasts {}", show_duration(lasts)),
        (None, Some(share @ LIKELY..)) => {
            format!("{} of the outages last longer", show_share(share))
        }
        _ => return None,
    };
    let cause = format!(
        "A good message's last chance comes {} after its first run, but {which}, so good messages do not survive it.",
        show_seconds(survived)
    );
    Some(Hazard::new("outage-outlasts-retries", cause, retry_for_longer(check)))
}

pub(super) fn not_ready(check: &Check) -> Option<Hazard> {
    let (late, survived) = (check.scenario().failures.not_ready?, last_chance(check)?);
    let cause = format!(
        "{} of messages are not ready until age {}, but their last chance comes at {}.",
        show_share(late.share),
        show_duration(late.until_age),
        show_seconds(survived)
    );
    (late.share > 0.0 && seconds(late.until_age) > survived)
        .then(|| Hazard::new("given-up-before-ready", cause, retry_for_longer(check)))
}
