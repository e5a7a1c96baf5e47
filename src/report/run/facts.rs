//! The headline figures of a run.

use super::verdict::mean;
use crate::measure::Unit;
use crate::report::figures::{show_estimate, show_total};
use crate::scenario::Ordering;
use crate::study::Run;
use crate::units::{show_count, show_number, show_seconds, show_share};

pub(super) fn of(run: &Run) -> Vec<(String, String)> {
    let facts = [
        ("Wasted time", waste(run)),
        ("Head-of-line", blocking(run)),
        ("Delay added", delay(run)),
        ("DLQ growth", dlq(run)),
        ("Latency", latency(run)),
        ("Order", order(run)),
        ("Messages", Some(messages(run))),
    ];
    facts.into_iter().filter_map(|(label, fact)| Some((label.into(), fact?))).collect()
}

/// The parts that are not zero, and the first `always` of them even so.
fn parts(run: &Run, always: usize, parts: &[(&str, &str)]) -> String {
    let shown = parts
        .iter()
        .enumerate()
        .filter(|(index, (metric, _))| *index < always || mean(run, metric) > 0.0);
    shown
        .map(|(_, (metric, word))| format!("{} {word}", show_number(mean(run, metric))))
        .collect::<Vec<_>>()
        .join(", ")
}

fn waste(run: &Run) -> Option<String> {
    let total = show_total(run.summary.estimate("wasted_worker_seconds")?, Unit::WorkerSeconds);
    let uses = [
        ("failed_worker_seconds", "failed"),
        ("asleep_worker_seconds", "asleep"),
        ("duplicate_worker_seconds", "on duplicates"),
        ("discarded_worker_seconds", "discarded"),
        ("restart_worker_seconds", "restarting"),
    ];
    Some(format!(
        "{total}, {} of the fleet: {}",
        show_share(mean(run, "wasted_share")),
        parts(run, 2, &uses)
    ))
}

fn blocking(run: &Run) -> Option<String> {
    let blocked = run.summary.estimate("hol_blocked_seconds")?;
    Some(match run.scenario.queue.ordering {
        Ordering::Concurrent => "no blocking: without order, failures cost capacity instead".into(),
        _ if blocked.mean == 0.0 => "no blocking".into(),
        _ => format!(
            "{} blocked, over {}",
            show_total(blocked, Unit::MessageSeconds),
            show_count(mean(run, "hol_blocked_messages"), "message")
        ),
    })
}

fn bound(run: &Run) -> &'static str {
    if run.summary.latency_is_lower_bound() { "at least " } else { "" }
}

fn delay(run: &Run) -> Option<String> {
    let Some(added) = run.summary.estimate("delay_added_seconds") else {
        return (!run.scenario.baseline).then(|| "not measured, as baseline = false".into());
    };
    let baseline = show_seconds(mean(run, "baseline_latency_mean_seconds"));
    let (at_least, total) =
        (if added.mean > 0.0 { bound(run) } else { "" }, show_total(added, Unit::MessageSeconds));
    let leaves_some_out =
        added.mean < 0.0 && mean(run, "dead_lettered_good") + mean(run, "lost_good") > 0.0;
    let caveat =
        if leaves_some_out { ", leaving out the good messages that were given up" } else { "" };
    Some(format!("{at_least}{total}{caveat}; with no failures, mean latency is {baseline}"))
}

fn dlq(run: &Run) -> Option<String> {
    let (entries, good) = (mean(run, "dead_lettered"), mean(run, "dead_lettered_good"));
    if entries + mean(run, "dlq_peak") == 0.0 {
        return Some("none".into());
    }
    let growth = run
        .summary
        .estimate("dlq_growth_per_hour")
        .map(|growth| format!("{}; ", show_estimate(growth, Unit::PerHour)));
    Some(format!(
        "{}{} poison and {} good entered, and it ends with {}",
        growth.unwrap_or_default(),
        show_number(entries - good),
        show_estimate(run.summary.estimate("dead_lettered_good")?, Unit::Messages),
        show_number(mean(run, "dlq_depth"))
    ))
}

fn latency(run: &Run) -> Option<String> {
    let figure = |metric| {
        run.summary.estimate(metric).map(|estimate| show_estimate(estimate, Unit::Seconds))
    };
    let (Some(average), Some(p50), Some(p99)) = (
        figure("latency_mean_seconds"),
        figure("latency_p50_seconds"),
        figure("latency_p99_seconds"),
    ) else {
        return Some("no data: no good message completed or was still waiting".into());
    };
    let at_least = bound(run);
    let censored = match at_least {
        "" => String::new(),
        _ => format!(
            "; {} counted at their age",
            show_count(mean(run, "latency_censored"), "unfinished message")
        ),
    };
    Some(format!("mean {at_least}{average}, median {at_least}{p50}, p99 {at_least}{p99}{censored}"))
}

fn order(run: &Run) -> Option<String> {
    let (gaps, reordered) = (mean(run, "order_gaps"), mean(run, "out_of_order"));
    (gaps + reordered > 0.0).then(|| {
        format!("{}, {} out of order", show_count(gaps, "gap"), show_count(reordered, "message"))
    })
}

fn messages(run: &Run) -> String {
    let carried = mean(run, "backlog_at_warmup") + mean(run, "dlq_depth_at_warmup");
    let carried = if carried > 0.0 {
        format!(" and {} were left from the warm-up", show_number(carried))
    } else {
        String::new()
    };
    let fates = [
        ("completed", "completed"),
        ("dlq_depth", "in the DLQ"),
        ("lost", "lost"),
        ("unfinished", "unfinished"),
    ];
    let runs = show_count(mean(run, "handler_runs"), "run");
    format!(
        "{} arrived{carried}: {}; {runs}",
        show_number(mean(run, "arrived")),
        parts(run, 1, &fates)
    )
}
