//! Leases and timeouts that end while a worker still has the message.

use super::{EVICTION, Hazard, any_of};
use crate::scenario::{Ordering, Scenario};
use crate::study::check::Check;
use crate::units::{Nanos, show_count, show_duration, show_share};

/// The share of runs that may outlast a lease. Every distribution with a tail has a few.
const RARE_DUPLICATE: f64 = 0.001;
/// The share of runs that a timeout may stop. Cutting off the slowest is what it is for.
const RARE_TIMEOUT: f64 = 0.05;

/// The shortest lease that an attempt can have, unless leases are renewed.
fn shortest_lease(scenario: &Scenario) -> Option<Nanos> {
    let used = scenario.retry.max_attempts.map_or(usize::MAX, |cap| cap as usize);
    scenario.queue.leases.iter().take(used).min().copied().filter(|_| !scenario.queue.renew_lease)
}

/// The worst job type's share of runs longer than `limit`, in words, if it reaches `rare`.
fn runs_over(check: &Check, limit: Nanos, rare: f64) -> Option<String> {
    let (kind, share) = (check.kinds.iter())
        .filter_map(|kind| Some((kind, kind.service.as_ref()?.share_over(limit as f64))))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let of_kind = if kind.name.is_empty() { String::new() } else { format!(" of {}", kind.name) };
    (share >= rare).then(|| format!("{} of runs{of_kind}", show_share(share)))
}

/// The time that `count` messages take in turn, where that is known.
fn time_for(check: &Check, count: u32) -> Option<Nanos> {
    let queue = &check.scenario().queue;
    let overhead = queue.overhead.saturating_mul(count.div_ceil(queue.batch).into());
    Some(check.run?.saturating_mul(count.into()).saturating_add(overhead))
}

pub(super) fn work(check: &Check) -> Option<Hazard> {
    let scenario @ Scenario { queue, .. } = check.scenario();
    let lease = shortest_lease(scenario)?;
    let allowed = lease.saturating_sub(queue.overhead);
    let single = runs_over(check, allowed, RARE_DUPLICATE)
        .filter(|_| queue.timeout.is_none_or(|timeout| timeout > allowed));
    let batch = queue.batch.min(queue.max_in_flight.unwrap_or(u32::MAX));
    let failing = check.poison.typical.listed[0].end.max(check.failing.typical.listed[0].end);
    let what = match (single, time_for(check, batch)) {
        (Some(runs), _) => runs,
        (None, Some(time)) if time > lease => {
            format!("a batch of {batch}, which takes {}", show_duration(time))
        }
        _ if failing > lease => {
            format!("a failing attempt, which takes {}", show_duration(failing))
        }
        _ => return None,
    };
    let cause = format!(
        "The lease of {} is shorter than {what}. The message returns while its run goes on, so it runs twice and uses up attempts.",
        show_duration(lease)
    );
    let fix = "Raise `queue.lease` above the slowest attempt, or set `queue.renew_lease = true`.";
    Some(Hazard::new("lease-shorter-than-work", cause, fix))
}

pub(super) fn sleep(check: &Check) -> Option<Hazard> {
    let lost =
        [&check.poison.longest, &check.failing.longest].into_iter().find_map(|schedule| {
            let index = schedule.listed.iter().position(|attempt| attempt.loses_lease)?;
            let was_kept = index > 0 && schedule.listed[index - 1].is_rerun_next;
            Some(&schedule.listed[index]).filter(|attempt| was_kept || attempt.asleep > 0)
        })?;
    let cause = format!(
        "A worker that keeps a message to retry it keeps its first lease, which can end at {}, in attempt {}. The message then returns while the worker is still tied up.",
        show_duration(lost.failed_at),
        lost.number
    );
    let fix = any_of(
        check,
        &[
            "set `retry.wait = \"broker\"`",
            "have the handler renew its lease (`queue.renew_lease`)",
            "raise `queue.lease` above all the runs and waits together",
        ],
    );
    Some(Hazard::new("lease-shorter-than-sleep", cause, fix))
}

/// How many messages one worker can come to hold. Only the head of a lane is prefetched.
pub(super) fn most_prefetched(check: &Check) -> u32 {
    let Scenario { queue, traffic, .. } = check.scenario();
    let each = |all: u32| all.div_ceil(queue.workers);
    let heads = match queue.ordering {
        Ordering::Concurrent => u32::MAX,
        Ordering::Strict => 1,
        Ordering::Keyed => each(traffic.keys.max(traffic.script.key_names.len() as u32)),
        Ordering::Partitioned => each(queue.partitions()),
    };
    queue.prefetch.min(heads).min(queue.max_in_flight.map_or(u32::MAX, each))
}

pub(super) fn prefetch(check: &Check) -> Option<Hazard> {
    let (lease, held) = (shortest_lease(check.scenario())?, most_prefetched(check));
    let batch = check.scenario().queue.batch;
    let time = time_for(check, held).filter(|&time| time > lease && held > batch)?;
    let fitting = lease / time_for(check, 1)?.max(1);
    if fitting == 0 {
        return None;
    }
    let cause = format!(
        "Under a backlog a worker holds {}, which take {}, but each lease of {} runs from delivery. Messages time out in the buffer, run twice and use up attempts.",
        show_count(held, "message"),
        show_duration(time),
        show_duration(lease)
    );
    let fix = format!(
        "Lower `queue.prefetch` to about {}, raise `queue.lease`, or set `queue.renew_lease = true`.",
        fitting.div_ceil(2)
    );
    Some(Hazard::new("lease-shorter-than-prefetch", cause, fix))
}

pub(super) fn timeout(check: &Check) -> Option<Hazard> {
    let timeout = check.scenario().queue.timeout?;
    let cause = format!(
        "The timeout of {} stops {}, so good messages fail for being slow.",
        show_duration(timeout),
        runs_over(check, timeout, RARE_TIMEOUT)?
    );
    Some(Hazard::new(
        "timeout-shorter-than-work",
        cause,
        "Raise `queue.timeout` above the slow runs.",
    ))
}

pub(super) fn batch_timeout(check: &Check) -> Option<Hazard> {
    let Scenario { queue, notes, .. } = check.scenario();
    let limit = queue.timeout.filter(|_| timeout(check).is_none())?;
    let time = time_for(check, queue.batch).filter(|&time| time > limit && queue.batch > 1)?;
    let cause = format!(
        "The timeout of {} covers a whole batch, and a full one of {} takes {}. Under a backlog batches time out, and good messages use up their attempts. `run` does not simulate this.",
        show_duration(limit),
        queue.batch,
        show_duration(time)
    );
    let fix = format!(
        "Raise `queue.timeout` well above {}, or lower `queue.batch` to about {}.",
        show_duration(time),
        (limit / time_for(check, 1)?.max(1) / 2).max(1)
    );
    (notes.broker.as_ref()?.terms.timeout_covers_batch)
        .then(|| Hazard::new("timeout-shorter-than-batch", cause, fix))
}

pub(super) fn poll_interval(check: &Check) -> Option<Hazard> {
    let (setting, interval) = check.scenario().notes.broker.as_ref()?.terms.poll_interval?;
    let away = (check.poison.longest.listed.iter().chain(&check.failing.longest.listed))
        .map(|attempt| (attempt.end - attempt.start).saturating_add(attempt.asleep))
        .max()
        .filter(|&away| away > interval)?;
    let cause = format!(
        "A run and its wait keep a worker from polling for {}, but `{setting}` is {}. The broker evicts the worker and gives its messages to another. `run` does not simulate this.",
        show_duration(away),
        show_duration(interval)
    );
    let fix = format!("Use more attempts with shorter waits, or raise `{setting}`.");
    Some(Hazard::new(EVICTION, cause, fix))
}
