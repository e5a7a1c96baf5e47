//! Whether the queue keeps up, and what holds it back.

use super::costs::main_waste;
use super::terms::{amount, good_arrivals, is_held, number, subject};
use crate::measure::Pace;
use crate::measure::metrics::*;
use crate::report::figures::listed;
use crate::report::run::means::mean;
use crate::report::verdict::{Rank, Verdict};
use crate::scenario::{Ordering, Outage};
use crate::sort;
use crate::study::check::long_run::Outlook;
use crate::study::{Run, outlook};
use crate::units::{NEVER, show_duration, show_seconds, show_share};

/// An obstacle that idles less of the fleet than this goes unmentioned.
const NOTICEABLE: f64 = 0.02;

pub(super) fn pace(run: &Run, verdict: &mut Verdict) {
    let (pace, elapsed) = (run.summary.pace(), show_seconds(mean(run, ELAPSED_SECONDS)));
    let (unfinished, arrived) = (mean(run, UNFINISHED), mean(run, ARRIVED));
    if arrived + mean(run, BACKLOG_AT_WARMUP) == 0.0 {
        return verdict.say(Rank::Premise, format!("No message arrives in {elapsed}."));
    }
    let busy = match 1.0 - mean(run, IDLE_WORKER_SECONDS) / mean(run, FLEET_WORKER_SECONDS) {
        busy @ 0.01.. => show_share((100.0 * busy).round() / 100.0),
        _ => "under 1%".into(),
    };
    let (rank, line) = match pace {
        Pace::Drained => {
            (Rank::Pace, format!("The queue drains after {elapsed}, with workers {busy} busy."))
        }
        Pace::KeepsUp if unfinished > 0.0 && unfinished >= 0.1 * arrived => {
            let is_poison = mean(run, UNFINISHED_POISON) == unfinished;
            let rank = if is_poison { Rank::Pace } else { Rank::Delay };
            (rank, format!("The backlog is not growing, but {}.", left(run)))
        }
        Pace::KeepsUp if gives_up_many(run) => {
            (Rank::Pace, format!("The backlog does not grow, with workers {busy} busy."))
        }
        Pace::KeepsUp if crate::report::cut::warning(&run.scenario).is_some() => (
            Rank::Pace,
            format!("In that part alone, no backlog builds and workers are {busy} busy."),
        ),
        Pace::KeepsUp => (Rank::Pace, format!("The queue keeps up, with workers {busy} busy.")),
        Pace::CatchingUp => {
            (Rank::Delay, format!("The queue is still catching up: {}.", left(run)))
        }
        Pace::Settling => (Rank::Delay, settling(run)),
        _ if ends_too_soon(run) => (
            Rank::Delay,
            format!(
                "The simulation ends during an outage, or just after one, and {}. Lengthen the \
                 duration to see whether the queue recovers.",
                left(run)
            ),
        ),
        _ => (Rank::Behind, behind(run)),
    };
    verdict.say(rank, line + &dissent(run));
    let is_unknown = outlook_of(run) == Outlook::Unknown;
    if is_unknown && unfinished > 0.0 && outlook::ends_before_retries_settle(&run.check) {
        let retries = show_seconds(run.check.retry_seconds());
        let caveat =
            format!("Retries last {retries}, so it takes a longer run to be sure of the backlog.");
        verdict.say(Rank::Caveat, caveat);
    }
}

fn gives_up_many(run: &Run) -> bool {
    mean(run, DEAD_LETTERED_GOOD).max(mean(run, LOST_GOOD)) >= 0.05 * good_arrivals(run).max(1.0)
}

/// `5 messages are unfinished after 1 h, and 3 never ran`.
fn left(run: &Run) -> String {
    let never_ran = match mean(run, NEVER_RAN) {
        0.0 => String::new(),
        count => format!(", and {} never ran", number(run, count)),
    };
    let unfinished = subject(run, mean(run, UNFINISHED), "message", ["is", "are"]);
    format!("{unfinished} unfinished after {}{never_ran}", show_seconds(mean(run, ELAPSED_SECONDS)))
}

fn outlook_of(run: &Run) -> Outlook {
    run.check.long_run.map_or(Outlook::Unknown, |long_run| long_run.outlook)
}

/// The bound on the load that decides the outlook, and how it is shown.
fn load(run: &Run) -> (f64, String) {
    let (least, most) = run.check.long_run.map_or((0.0, 0.0), |it| (it.least, it.most));
    let (load, bound) = match outlook_of(run) {
        Outlook::KeepsUp => (most, " or less"),
        _ => (least, " or more"),
    };
    (load, show_share(load) + if run.check.left_out().is_empty() { "" } else { bound })
}

fn settling(run: &Run) -> String {
    let retries = match outlook::ends_before_retries_settle(&run.check) {
        true => format!("retries last {}, and ", show_seconds(run.check.retry_seconds())),
        false => String::new(),
    };
    format!(
        "The queue can keep up, at a load of {}, but its backlog is still growing: {retries}{}. \
         Simulate for longer to see it level off.",
        load(run).1,
        left(run)
    )
}

/// Whether a late outage, rather than the queue, may be why the backlog is there.
fn ends_too_soon(run: &Run) -> bool {
    let end = run.scenario.duration.unwrap_or(NEVER);
    let ends_late = |outage: &Outage| outage.at < end && outage.at + outage.lasts > end - end / 8;
    run.check.keeps_up() != Some(false) && run.scenario.failures.outages.iter().any(ends_late)
}

fn behind(run: &Run) -> String {
    let elapsed = show_seconds(mean(run, ELAPSED_SECONDS));
    let because = bottleneck(run).map_or(String::new(), |cause| format!(", because {cause}"));
    let mut line = match run.summary.pace() {
        Pace::Overloaded => {
            let cause = match (outlook_of(run), load(run)) {
                (Outlook::LanesHeld, _) => {
                    "dead letters hold its lanes, until the backlog has no bound".into()
                }
                (Outlook::RetriesNeverEnd, _) => {
                    "failing messages are never given up, so its backlog grows without bound".into()
                }
                (_, (f64::INFINITY, _)) => "its load grows without bound".into(),
                (_, (_, shown)) => format!("its load rises to {shown}"),
            };
            format!(
                "The queue does not keep up in the long run: {cause}, which {elapsed} is too short to show."
            )
        }
        Pace::FallsBehind if run.scenario.duration.is_none() => {
            let flow = run.scenario.traffic.flow_end().unwrap_or(0) - run.scenario.warmup;
            let flow = show_duration(flow);
            format!(
                "The queue does not keep up: {flow} of traffic takes {elapsed} to resolve{because}."
            )
        }
        Pace::RetriesPileUp => format!(
            "The queue does not keep up with its retries: new messages are served, but {}.",
            left(run)
        ),
        Pace::Expiring if mean(run, EXPIRED) > 0.0 => format!(
            "The queue does not keep up{because}: only the age limit holds the backlog level, by ending {}.",
            amount(run, mean(run, EXPIRED), "message")
        ),
        Pace::Expiring => format!(
            "The queue does not keep up{because}: only retention holds the backlog level, by deleting {}.",
            amount(run, mean(run, LOST_RETENTION), "message")
        ),
        Pace::Overflowing => format!(
            "The queue does not keep up{because}: it is full, and removes {}.",
            amount(run, mean(run, OVERFLOWED), "message")
        ),
        Pace::Stuck => format!("The queue does not keep up: it is stuck{because}. {}.", left(run)),
        _ => format!("The queue does not keep up{because}. {}.", left(run)),
    };
    if outlook_of(run) == Outlook::KeepsUp && outlook::has_long_run(&run.check) {
        line += &format!(" At a load of {}, it recovers in the end.", load(run).1);
    }
    line
}

/// What the fleet does instead of working the backlog off.
fn bottleneck(run: &Run) -> Option<String> {
    // Runs that retention cuts off are an effect of the backlog, and not its cause.
    let is_expiring = run.summary.pace() == Pace::Expiring;
    let cut_off = if is_expiring { mean(run, DISCARDED_WORKER_SECONDS) } else { 0.0 };
    let wasted = mean(run, WASTED_WORKER_SECONDS) - cut_off;
    let useful = mean(run, USEFUL_WORKER_SECONDS) + cut_off;
    let is_strict = run.scenario.queue.ordering == Ordering::Strict;
    let has_failing_head = mean(run, HOL_BLOCKED_SECONDS) > 0.0 && wasted >= useful / 4.0;
    if is_held(run) {
        Some(HELD.into())
    } else if mean(run, EVICTIONS) > 0.0 && wasted >= useful {
        Some("its workers are evicted before they commit".into())
    } else if is_strict && has_failing_head {
        Some("under strict order everything waits for a failing message".into())
    } else if let Some(&(_, reason)) = obstacles(run).first() {
        Some(reason.into())
    } else if wasted > 0.0 && wasted >= useful / 4.0 {
        let share = show_share(mean(run, WASTED_SHARE));
        Some(format!("workers waste {share} of their time, {}", main_waste(run)))
    } else {
        let is_full = mean(run, IDLE_WORKER_SECONDS) < 0.25 * mean(run, FLEET_WORKER_SECONDS);
        is_full.then(|| "there is more work than the workers can do".into())
    }
}

const HELD: &str = "a dead letter holds its lane";

/// Why workers idle beside a backlog, with the share of the fleet's time, the largest first.
pub(in crate::report::run) fn obstacles(run: &Run) -> Vec<(f64, &'static str)> {
    let lanes = match run.scenario.queue.ordering {
        _ if is_held(run) => HELD,
        Ordering::Strict => "strict order lets only one message run",
        Ordering::Partitioned => "order ties messages to a partition that is busy or stalled",
        _ => "order keeps messages behind the head of their key",
    };
    let paused = match run.scenario.queue.poll {
        _ if mean(run, EVICTIONS) > 0.0 => "the group rebalances after an eviction",
        Some(_) => "they wait for the next poll",
        None => "an error pauses the queue",
    };
    let all = [
        (IDLE_ORDER_WORKER_SECONDS, lanes),
        (IDLE_IN_FLIGHT_WORKER_SECONDS, "the in-flight limit is full"),
        (IDLE_BREAKER_WORKER_SECONDS, "the breaker is open"),
        (IDLE_BUDGET_WORKER_SECONDS, "the retry budget is spent"),
        (IDLE_SPAN_WORKER_SECONDS, "one unresolved message holds the start of a span that is full"),
        (IDLE_RATE_LIMIT_WORKER_SECONDS, "the rate limit is reached"),
        (IDLE_PAUSED_WORKER_SECONDS, paused),
    ];
    let mut found: Vec<_> = (all.into_iter())
        .map(|(metric, reason)| (mean(run, metric) / mean(run, FLEET_WORKER_SECONDS), reason))
        .filter(|(share, _)| *share >= NOTICEABLE)
        .collect();
    sort::falling(&mut found, |&(share, _)| share);
    found
}

/// How many replications came out the other way, if any did.
fn dissent(run: &Run) -> String {
    let (keeps_up, outcomes) = (run.summary.pace().keeps_up(), &run.summary.outcomes);
    let all = outcomes.len();
    match outcomes.iter().filter(|outcome| outcome.pace.keeps_up() != keeps_up).count() {
        0 => String::new(),
        others if keeps_up => format!(
            " But {others} of {all} replications ended with a backlog that looked unbounded: \
             lengthen the duration to see whether it clears."
        ),
        others => format!(" It kept up in {others} of {all} replications."),
    }
}

pub(super) fn idleness(run: &Run, verdict: &mut Verdict) {
    let reasons: Vec<_> = (obstacles(run).into_iter())
        .map(|(share, reason)| format!("{reason} ({} of the fleet's time)", show_share(share)))
        .collect();
    if !reasons.is_empty() {
        let line = format!("Workers idle while messages wait, because {}.", listed(&reasons));
        verdict.say(Rank::Detail, line);
    }
}
