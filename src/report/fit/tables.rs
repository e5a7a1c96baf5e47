//! The estimates, and the log beside the simulation.

use super::show;
use super::verdict::known_rates;
use crate::report::Block;
use crate::study::fit::{Figure, Fit, Lengths, Shape, Trial};
use crate::units::{seconds, show_duration, show_number, show_rate, show_seconds, show_share};

/// How many waits are listed.
const MOST_WAITS: usize = 6;

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    Block::Table(header.map(String::from).into(), rows.map(Vec::from).collect())
}

pub fn comparison(trial: &Trial) -> Block {
    let rows = trial.pairs.iter().map(|pair| {
        let show = show::total_units(pair.total);
        [
            show::total_names(pair.total).0.into(),
            show(pair.observed),
            show::figure(pair.simulated, show),
            if pair.matches { "" } else { "DIFFERS" }.into(),
        ]
    });
    table(["", "observed", "simulated", ""], rows)
}

pub fn estimates(fit: &Fit) -> Block {
    let Fit { counts, lengths, pool, .. } = fit;
    let [poison, transient] = known_rates(fit).map(|rate| Some(show::figure(rate?, show_share)));
    let log = format!(
        "{} and {} over {}{}: {} completed, {} given up, {} unfinished",
        show::count(counts.messages, "message"),
        show::count(counts.runs, "attempt"),
        show_duration(fit.span),
        fit.starts_at.as_ref().map(|time| format!(" from {time}")).unwrap_or_default(),
        show_number(counts.completed as f64),
        show_number(counts.given_up as f64),
        show_number(counts.unfinished as f64)
    );
    let workers = pool.workers.map(|workers| {
        let least = if pool.is_whole { "" } else { "at least " };
        let sleeps = if pool.sleeps { ", who sleep through the waits" } else { "" };
        format!("{least}{}{sleeps}", show_number(workers.into()))
    });
    let keys = fit.keys.map(|keys| {
        format!(
            "{} seen, skew {}, the hottest has {}{}",
            show_number(keys.seen as f64),
            show::figure(keys.skew, show_number),
            show::figure(keys.hottest, show_share),
            if keys.are_ordered { "; kept in order" } else { "" }
        )
    });
    let has_successes = counts.completed > 0;
    let facts = [
        ("Log", Some(log)),
        ("Arrivals", Some(arrivals(fit))),
        (
            "Successes",
            lengths.as_ref().filter(|_| has_successes).map(|all| run_lengths(&all.succeeded)),
        ),
        ("Failed runs", lengths.as_ref().and_then(|all| all.failed.as_ref()).map(run_lengths)),
        ("Poison", poison.map(|rate| format!("{rate} of messages"))),
        ("Transient", transient.map(|rate| format!("{rate} of good messages' runs"))),
        ("Cap", Some(show::cap(fit))),
        ("Waits", waits(fit)),
        ("Workers", workers),
        ("Keys", keys),
    ];
    Block::Facts(
        facts.into_iter().filter_map(|(label, fact)| Some((label.into(), fact?))).collect(),
    )
}

fn arrivals(fit: &Fit) -> String {
    let arrivals = &fit.arrivals;
    let Some(rate) = arrivals.per_second else { return "all at once".into() };
    let peak = arrivals.buckets.iter().copied().fold(0.0, f64::max) / seconds(arrivals.width);
    let shape = match arrivals.shape {
        Shape::Steady => "steady".into(),
        Shape::Even => "evenly spaced".into(),
        Shape::Varying => format!("varying, with a peak of {}", show_rate(peak)),
    };
    format!("{}, {shape}", show::figure(rate, show_rate))
}

fn run_lengths(lengths: &Lengths) -> String {
    let shown = |figure: Figure| show::figure(figure, show_seconds);
    let p99 = lengths.p99.map(|p99| format!(", p99 {}", shown(p99))).unwrap_or_default();
    format!("mean {}, median {}{p99}", shown(lengths.mean), shown(lengths.p50))
}

fn waits(fit: &Fit) -> Option<String> {
    let waits = &fit.waits;
    let first =
        waits.after.iter().take(MOST_WAITS).map(|wait| show::figure(wait.mean, show_seconds));
    let more = (waits.after.len() > MOST_WAITS).then(|| "and so on".to_owned());
    let parts = [
        Some(first.chain(more).collect::<Vec<_>>().join(", ")),
        waits.formula.as_ref().filter(|_| waits.after.len() > 1).map(show::growth),
        (waits.jitter > 0.0)
            .then(|| format!("each up to {} more or less", show_share(waits.jitter))),
        waits.are_leases.then(|| "from the start of the failed run, as a lease is".into()),
    ];
    (!waits.after.is_empty()).then(|| parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

pub fn outages(fit: &Fit) -> Block {
    let rows = fit.failures.outages.iter().map(|outage| {
        [
            if outage.is_deploy { "deploy" } else { "outage" }.into(),
            show::figure(outage.at, show::offset),
            show::outage_length(outage),
            show::victims(fit, outage),
        ]
    });
    table(["", "at", "lasts", "fails"], rows)
}

pub fn jobs(fit: &Fit) -> Block {
    let rows = fit.jobs.iter().zip(&fit.failures.by_job).enumerate().filter(|_| fit.jobs.len() > 1);
    let rate = |rate| {
        if fit.failures.are_told_apart { show::figure(rate, show_share) } else { String::new() }
    };
    let rows = rows.map(|(place, (job, rates))| {
        [
            show::job_name(fit, place).into(),
            show_share(job.share.value),
            job.lengths
                .as_ref()
                .map(|lengths| show_seconds(lengths.mean.value))
                .unwrap_or_default(),
            rate(rates.poison),
            rate(rates.transient),
        ]
    });
    table(["job", "share", "mean run", "poison", "transient"], rows)
}

pub fn errors(fit: &Fit) -> Block {
    let rows = fit.errors.iter().filter(|_| fit.errors.len() > 1).map(|error| {
        let [runs, completed, given_up] =
            [error.runs, error.completed, error.given_up].map(|count| show_number(count as f64));
        [error.name.clone(), runs, completed, given_up]
    });
    table(["error", "failed runs", "then completed", "then given up"], rows)
}
