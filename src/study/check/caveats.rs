//! What the closed forms leave out of a scenario, said plainly.

use super::{Check, mix};
use crate::scenario::Fails;
use crate::scenario::{DlqLane, Ordering, Scenario};
use crate::units::{seconds, show_count, show_rate, show_share};

pub(super) fn of(check: &Check) -> Vec<String> {
    let mut caveats = of_schedule(check);
    caveats.extend(match &check.load {
        Some(_) => of_load(check),
        None if mix::rate(&check.scenario().traffic).is_some() => Vec::new(),
        None => vec![
            "There is no flow of traffic (`traffic.rate` or a file), so no load is worked out."
                .into(),
        ],
    });
    caveats
}

fn those_that_apply<const N: usize>(caveats: [(bool, &str); N]) -> Vec<String> {
    caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).collect()
}

fn of_schedule(check: &Check) -> Vec<String> {
    let Scenario { queue, retry, failures, dlq, .. } = check.scenario();
    let runs_vary = (check.kinds.iter().filter_map(|kind| kind.service.as_ref()))
        .any(|service| service.variance() > 0.0);
    let deadline = retry.max_age.into_iter().chain(queue.retention).min();
    let nears_deadline = deadline.is_some_and(|age| seconds(age) <= 2.0 * check.poison.end.most);
    let loses_lease = check.poison.longest.listed.iter().any(|attempt| attempt.loses_lease);
    let misjudged = format!(
        "{} of a good message's failures are misjudged as permanent, which ends it at once, however short the outage.",
        show_share(failures.misjudged)
    );
    those_that_apply([
        (
            check.run.is_none(),
            "No `traffic.service` is given, so runs count as taking no time: the times are the waits alone, and neither load nor a lease shorter than the work can be judged.",
        ),
        (
            retry.budget.is_some(),
            "The retry budget delays retries once it is spent, so the schedule may stretch. By how much, only `run` can tell.",
        ),
        (
            retry.breaker.is_some(),
            "An open breaker pauses attempts, so the schedule may stretch and longer outages may be survived. By how much, only `run` can tell.",
        ),
        (
            nears_deadline && (runs_vary || retry.backoff.is_random()),
            "How many attempts fit before an age limit varies by chance. The figures are for runs and waits of mean length.",
        ),
        (
            loses_lease
                && (runs_vary
                    || retry.backoff.is_random()
                    || queue.prefetch > 1
                    || check.poison.typical.manner.crashes),
            "Where a lease ends under a worker depends on chance and on the other workers, so the times and their ranges are rough.",
        ),
        (
            dlq.max_depth.is_some() && check.reaches_dlq(),
            "A full DLQ deletes its oldest entry, so a flood of dead letters cuts their stay short.",
        ),
        (failures.misjudged > 0.0, &misjudged),
    ])
}

fn of_load(check: &Check) -> Vec<String> {
    let scenario @ Scenario { queue, traffic, failures, dlq, .. } = check.scenario();
    let bucket_rates = (traffic.buckets.iter().flat_map(|file| &file.buckets))
        .map(|bucket| bucket.count as f64 / seconds(bucket.length));
    let peak =
        bucket_rates.reduce(f64::max).map(|peak| format!(", which reach {}", show_rate(peak)));
    let from_file = format!(
        "The load is for the mean rate of the traffic file. Only `run` sees its peaks{}.",
        peak.unwrap_or_default()
    );
    let pool = format!(
        "The load is for the pool as it ends up, with {}.",
        show_count(mix::final_workers(scenario), "worker")
    );
    let has_events = !failures.outages.is_empty()
        || failures.random_outages.is_some()
        || !failures.deploys.is_empty()
        || failures.not_ready.is_some()
        || !traffic.bursts.is_empty()
        || !dlq.replays.is_empty();
    let scripts_failures =
        traffic.script.trace.iter().any(|row| matches!(row.fails, Some(Fails::First(1..))));
    those_that_apply([
        (
            !check.outline.has_workers,
            "No `queue.workers` is given, so whether the queue keeps up is not judged.",
        ),
        (traffic.rate.is_none(), &from_file),
        (
            scripts_failures,
            "Rows of the trace that fail a set number of times count as never failing.",
        ),
        (check.outline.has_workers && !queue.scales.is_empty(), &pool),
        (
            has_events,
            "The load is for quiet times. Outages, deploys, bursts, replays and messages that are not ready add to it; `run` shows how much.",
        ),
        (
            queue.batch > 1,
            "The load takes batches to be full, and leaves out the messages that a failure returns with it.",
        ),
        (
            check.hazards.iter().any(|hazard| hazard.code.starts_with("lease-")),
            "The load leaves out the duplicate runs that ended leases cause, so the real one is higher.",
        ),
        (
            check.has_uncounted_failures(),
            "A hazard above makes good messages fail, so the waste and the number given up are left out.",
        ),
        (
            queue.ordering != Ordering::Concurrent && dlq.lane != DlqLane::Skip,
            "The load leaves out what `dlq.lane` does to the messages behind a dead letter.",
        ),
        (
            failures.dependency.is_some(),
            "The load takes the dependency to stay within its capacity.",
        ),
    ])
}
