//! What a run means, in a few plain sentences.

use std::collections::BTreeMap;

use crate::engine::Cause;
use crate::measure::metrics::*;
use crate::measure::{Pace, Tally};
use crate::report::figures::{listed, show_goal, show_standing};
use crate::report::{hazards, names, too_short};
use crate::scenario::{Exhausted, Ordering, Outage};
use crate::study::check::Check;
use crate::study::check::hazards::Hazard;
use crate::study::check::long_run::Outlook;
use crate::study::goals::Standing;
use crate::study::{Run, outlook};
use crate::units::{NEVER, show_count, show_duration, show_number, show_seconds, show_share};

pub(super) fn sentences(run: &Run) -> Vec<String> {
    let missed = run.goals.iter().filter(|judgement| judgement.standing != Standing::Met);
    let mut sentences: Vec<_> = missed
        .map(|judgement| {
            format!("Goal {}: {}.", show_goal(judgement.goal), show_standing(judgement))
        })
        .collect();
    sentences.push(pace(run, &run.check));
    sentences.extend(too_short::warnings(run.summary.too_short()));
    sentences.extend(
        [
            poison_cost(run),
            idleness(run),
            good_dead_letters(run),
            losses(run),
            duplicates(run),
            alert(run),
            replay(run),
            hazards(run, &run.check),
        ]
        .into_iter()
        .flatten(),
    );
    sentences
}

/// The mean of a metric, with no data as 0.
pub(super) fn mean(run: &Run, metric: &Metric) -> f64 {
    run.summary.mean(metric).unwrap_or(0.0)
}

/// `1 message is`, `5 messages are`.
fn subject(count: f64, noun: &str, [one, many]: [&str; 2]) -> String {
    format!("{} {}", show_count(count, noun), if show_number(count) == "1" { one } else { many })
}

fn pace(run: &Run, check: &Check) -> String {
    let (pace, outcomes) = (run.summary.pace(), &run.summary.outcomes);
    let (unfinished, never_ran) = (mean(run, UNFINISHED), mean(run, NEVER_RAN));
    let elapsed = show_seconds(mean(run, ELAPSED_SECONDS));
    let busy =
        match 1.0 - mean(run, IDLE_WORKER_SECONDS) / mean(run, FLEET_WORKER_SECONDS).max(1e-9) {
            ..0.01 => "under 1%".into(),
            busy => show_share((100.0 * busy).round() / 100.0),
        };
    let left =
        format!("{} unfinished after {elapsed}", subject(unfinished, "message", ["is", "are"]));
    let left_unrun = if never_ran > 0.0 {
        format!("{left}, and {} never ran", show_number(never_ran))
    } else {
        left.clone()
    };
    let good = mean(run, ARRIVED) - mean(run, POISON_ARRIVED);
    let given_up = mean(run, DEAD_LETTERED_GOOD).max(mean(run, LOST_GOOD));
    let sacrificed = (given_up / good.max(1.0)).min(1.0);
    let outlook = check.long_run.map_or(Outlook::Unknown, |it| it.outlook);
    let (least, most) = check.long_run.map_or((0.0, 0.0), |it| (it.least, it.most));
    let (load, bound) =
        if outlook == Outlook::KeepsUp { (most, " or less") } else { (least, " or more") };
    let shown_load = show_share(load) + if check.left_out().is_empty() { "" } else { bound };
    let retries = show_seconds(check.retry_seconds());
    let is_short = outlook::ends_before_retries_settle(check);
    let mut sentence = match pace {
        _ if mean(run, ARRIVED) + mean(run, BACKLOG_AT_WARMUP) == 0.0 => {
            format!("No message arrives in {elapsed}.")
        }
        Pace::Drained => format!(
            "The queue drains: every message is resolved after {elapsed}, with workers {busy} busy."
        ),
        Pace::KeepsUp if unfinished > 0.0 && unfinished >= 0.1 * mean(run, ARRIVED) => {
            format!("The backlog is not growing, but {left_unrun}.")
        }
        Pace::KeepsUp if sacrificed >= 0.05 => {
            format!(
                "The backlog does not grow, but the queue gives up on {} of the good messages.",
                show_share(sacrificed)
            )
        }
        Pace::KeepsUp => format!("The queue keeps up, with workers {busy} busy."),
        Pace::CatchingUp => format!("The queue is still catching up: {left_unrun}."),
        Pace::Settling => format!(
            "The queue can keep up, at a load of {shown_load}, but its backlog is still growing: {}{left}. Simulate for longer to see it level off.",
            if is_short { format!("retries last {retries}, and ") } else { String::new() }
        ),
        Pace::Overloaded => {
            let cause = match outlook {
                Outlook::LanesHeld => {
                    "dead letters hold its lanes, until the backlog has no bound".into()
                }
                Outlook::RetriesNeverEnd => {
                    "failing messages are never given up, so its backlog grows without bound".into()
                }
                _ if load.is_infinite() => "its load grows without bound".into(),
                _ => format!("its load rises to {shown_load}"),
            };
            format!(
                "The queue does not keep up in the long run: {cause}, which {elapsed} is too short to show."
            )
        }
        Pace::FallsBehind if run.scenario.duration.is_none() => {
            let flow = run.scenario.traffic.flow_end().unwrap_or(0) - run.scenario.warmup;
            format!(
                "The queue does not keep up: {} of traffic takes {elapsed} to resolve.",
                show_duration(flow)
            )
        }
        Pace::RetriesPileUp => format!(
            "The queue does not keep up with its retries: new messages are served, but the backlog is still growing, and {left}."
        ),
        Pace::Expiring => format!(
            "The queue does not keep up: only retention holds the backlog level, by deleting {}, and {left_unrun}.",
            show_count(mean(run, LOST_RETENTION), "message")
        ),
        Pace::FallsBehind => format!("The queue does not keep up: {left_unrun}."),
        Pace::Stuck => format!("The queue does not keep up: it is stuck. {left_unrun}."),
    };
    if !pace.keeps_up() && run.scenario.duration.is_some() {
        sentence += &format!(" Latency reflects only the {elapsed} simulated.");
    }
    if is_short && outlook == Outlook::Unknown && unfinished > 0.0 {
        sentence += &format!(" Retries last {retries}, so it takes a longer run to be sure.");
    }
    let end = run.scenario.duration.unwrap_or(NEVER);
    let ends_late = |outage: &Outage| outage.at < end && outage.at + outage.lasts > end - end / 8;
    let may_recover = !pace.keeps_up() && check.keeps_up() != Some(false);
    if may_recover && run.scenario.failures.outages.iter().any(ends_late) {
        sentence += " It ends during an outage, or just after one; lengthen the duration to see whether it recovers.";
    } else if may_recover && outlook == Outlook::KeepsUp && outlook::has_long_run(check) {
        sentence += &format!(" At a load of {shown_load}, it recovers in the end.");
    }
    let others =
        outcomes.iter().filter(|outcome| outcome.pace.keeps_up() != pace.keeps_up()).count();
    if others > 0 {
        let did = if pace.keeps_up() { "did not keep up" } else { "kept up" };
        sentence += &format!(" It {did} in {others} of {} replications.", outcomes.len());
    }
    sentence
}

fn poison_cost(run: &Run) -> Option<String> {
    let cost = |runs, seconds| {
        format!("{} and {} of worker time", show_count(runs, "run"), show_seconds(seconds))
    };
    let (arrived, unfinished) = (mean(run, POISON_ARRIVED), mean(run, UNFINISHED_POISON));
    if let Some(lifetime) = run.summary.mean(POISON_LIFETIME_SECONDS) {
        let fate = match run.scenario.retry.exhausted {
            _ if mean(run, LOST_RETENTION) > 0.0 => "given up or deleted",
            Exhausted::DeadLetter => "dead-lettered",
            Exhausted::Drop => "dropped",
        };
        let cost = cost(mean(run, RUNS_PER_POISON), mean(run, WORKER_SECONDS_PER_POISON));
        return Some(format!(
            "One poison message costs {cost}, and is {fate} {} after it arrives.",
            show_seconds(lifetime)
        ));
    }
    let total = cost(mean(run, POISON_RUNS), mean(run, POISON_WORKER_SECONDS));
    match (arrived, unfinished) {
        (0.0, 0.0) if run.scenario.has_poison() => {
            Some("No poison message arrived; a longer run would show what one costs.".into())
        }
        (0.0, 0.0) => None,
        (_, 0.0) => Some(format!("Poison costs {total} in all, before a fix lets it through.")),
        (_, 1.0) => {
            Some(format!("Poison has cost {total} so far, and the message is still not given up."))
        }
        _ => Some(format!(
            "Poison has cost {total} so far, and none of it is given up: {} messages are left.",
            show_number(unfinished)
        )),
    }
}

/// Why workers idle beside a backlog, if that takes a noticeable part of the fleet.
fn idleness(run: &Run) -> Option<String> {
    let lanes = match run.scenario.queue.ordering {
        Ordering::Strict => "strict order lets only one message run",
        Ordering::Partitioned => "order ties them to a partition that is busy or stalled",
        _ => "order keeps them behind the head of their key",
    };
    let obstacles = [
        (IDLE_ORDER_WORKER_SECONDS, lanes),
        (IDLE_IN_FLIGHT_WORKER_SECONDS, "the in-flight limit is full"),
        (IDLE_BREAKER_WORKER_SECONDS, "the breaker is open"),
        (IDLE_BUDGET_WORKER_SECONDS, "the retry budget is spent"),
    ];
    let reasons: Vec<_> = (obstacles.into_iter())
        .map(|(metric, reason)| (mean(run, metric) / mean(run, FLEET_WORKER_SECONDS), reason))
        .filter(|(share, _)| *share >= 0.02)
        .map(|(share, reason)| format!("{reason} ({} of the fleet's time)", show_share(share)))
        .collect();
    (!reasons.is_empty())
        .then(|| format!("Workers idle while messages wait, because {}.", listed(&reasons)))
}

/// The mean count of each cause, largest first.
pub(super) fn by_cause(
    run: &Run,
    counts: fn(&Tally) -> &BTreeMap<Cause, u64>,
) -> Vec<(Cause, f64)> {
    let mut totals = BTreeMap::<Cause, u64>::new();
    for (cause, count) in run.summary.outcomes.iter().flat_map(|outcome| counts(&outcome.all)) {
        *totals.entry(*cause).or_default() += count;
    }
    let mut means: Vec<_> = totals
        .into_iter()
        .map(|(cause, total)| (cause, total as f64 / run.summary.outcomes.len() as f64))
        .collect();
    means.sort_by(|a, b| b.1.total_cmp(&a.1));
    means
}

fn because(causes: &[(Cause, f64)]) -> String {
    let counted = |&(cause, count): &(Cause, f64)| {
        format!("{} ({})", names::cause(cause).1, show_number(count))
    };
    match causes {
        [(only, _)] => format!("because of {}", names::cause(*only).1),
        _ => format!("because of {}", listed(&causes.iter().map(counted).collect::<Vec<_>>())),
    }
}

/// `5 good messages are`, and says so where that is a mean of mostly zeros.
fn good_messages(count: f64) -> String {
    format!(
        "{}{}",
        if count < 1.0 { "On average " } else { "" },
        subject(count, "good message", ["is", "are"])
    )
}

fn good_dead_letters(run: &Run) -> Option<String> {
    let causes = by_cause(run, |tally| &tally.good_dead_letters);
    (!causes.is_empty()).then(|| {
        format!(
            "{} dead-lettered, {}.",
            good_messages(mean(run, DEAD_LETTERED_GOOD)),
            because(&causes)
        )
    })
}

fn losses(run: &Run) -> Option<String> {
    let ways = [
        (LOST_DROPPED, "dropped"),
        (LOST_RETENTION, "deleted by the queue's retention"),
        (LOST_DLQ_RETENTION, "deleted by the DLQ's retention"),
    ];
    let ways: Vec<_> = ways.into_iter().filter(|(metric, _)| mean(run, metric) > 0.0).collect();
    let counted =
        |(metric, way): &(&Metric, &str)| format!("{} {way}", show_number(mean(run, metric)));
    let how = match ways.as_slice() {
        [] => return None,
        [(_, only)] => (*only).into(),
        _ => listed(&ways.iter().map(counted).collect::<Vec<_>>()),
    };
    let good = good_messages(mean(run, LOST_GOOD));
    let whose = match by_cause(run, |tally| &tally.good_losses).as_slice() {
        [] => "Only poison is lost.".into(),
        [(Cause::Retention, _)] => format!("{good} among them."),
        causes => format!("{good} among them, {}.", because(causes)),
    };
    Some(format!("{} lost: {how}. {whose}", subject(mean(run, LOST), "message", ["is", "are"])))
}

fn duplicates(run: &Run) -> Option<String> {
    let (runs, effects) = (mean(run, DUPLICATE_RUNS), mean(run, DUPLICATE_EFFECTS));
    let mut parts = Vec::new();
    if runs > 0.0 {
        parts.push(format!(
            "{} after a lease ended",
            subject(runs, "run", ["is a duplicate", "are duplicates"])
        ));
    }
    if effects > 0.0 {
        parts.push(format!("{} applied again", subject(effects, "side effect", ["is", "are"])));
    }
    (!parts.is_empty()).then(|| format!("{}.", parts.join(", and ")))
}

fn alert(run: &Run) -> Option<String> {
    let outcomes = &run.summary.outcomes;
    let fired = outcomes.iter().filter(|outcome| outcome.alert_at.is_some()).count();
    let at = show_seconds(mean(run, ALERT_SECONDS));
    run.scenario.dlq.alert.map(|_| match fired {
        0 => "The DLQ alert never fires.".into(),
        _ if fired == outcomes.len() => format!("The DLQ alert fires at {at}."),
        _ => format!(
            "The DLQ alert fires in {fired} of {} replications, on average at {at}.",
            outcomes.len()
        ),
    })
}

fn hazards(run: &Run, check: &Check) -> Option<String> {
    // A load is that of endless traffic, and this traffic was seen to be handled.
    let is_moot = |hazard: &Hazard| {
        matches!(hazard, Hazard::Overload { .. }) && run.summary.pace() == Pace::Drained
    };
    let hazards = hazards::counted(check.hazards.iter().filter(|hazard| !is_moot(hazard)))?;
    Some(format!("The check command explains {hazards}."))
}

fn replay(run: &Run) -> Option<String> {
    let first = run
        .scenario
        .dlq
        .replays
        .first()
        .filter(|replay| run.scenario.duration.is_none_or(|end| replay.at < end))?;
    let (replayed, again) = (mean(run, REPLAYED), mean(run, DEAD_LETTERED_AGAIN));
    let back = if again == 0.0 {
        "none comes back".into()
    } else {
        format!(
            "{} of them {} back",
            show_number(again),
            if again == 1.0 { "comes" } else { "come" }
        )
    };
    Some(match replayed > 0.0 {
        true => format!(
            "Replay moves {}, and {back}; the DLQ ends with {}.",
            show_count(replayed, "dead letter"),
            show_number(mean(run, DLQ_DEPTH))
        ),
        false => format!("The replay at {} finds nothing in the DLQ.", show_duration(first.at)),
    })
}
