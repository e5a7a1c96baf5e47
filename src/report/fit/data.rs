//! A fit as JSON and CSV.

use serde_json::{Value, json};

use super::show;
use super::verdict::known_rates;
use crate::report::{File, sheet};
use crate::study::fit::{Figure, Fit, Lengths, Shape, Trial};
use crate::units::seconds;

/// Adds figures to an object, each under its name, with its interval under `<name>_ci95`.
fn with<const N: usize>(mut object: Value, figures: [(&str, Option<Figure>); N]) -> Value {
    for (name, figure) in figures {
        object[name] = json!(figure.map(|figure| figure.value));
        object[format!("{name}_ci95")] = json!(figure.map(|figure| [figure.low, figure.high]));
    }
    object
}

fn lengths(lengths: &Lengths) -> Value {
    let Lengths { runs, mean, p50, p99, .. } = *lengths;
    with(json!({ "runs": runs }), [("mean", Some(mean)), ("p50", Some(p50)), ("p99", p99)])
}

pub fn json(fit: &Fit, trial: &Trial) -> Value {
    let Fit { counts, arrivals, failures, endings, waits, pool, .. } = fit;
    let outages = failures.outages.iter().map(|outage| {
        let facts = json!({
            "kind": if outage.is_deploy { "deploy" } else { "outage" },
            "job": outage.job.map(|job| show::job_name(fit, job.into())),
            "cut_by_start": outage.is_cut[0],
            "cut_by_end": outage.is_cut[1],
        });
        let figures = [
            ("at_seconds", outage.at),
            ("lasts_seconds", outage.lasts),
            ("fail_rate", outage.fail_rate),
        ];
        with(facts, figures.map(|(name, figure)| (name, Some(figure))))
    });
    let jobs = fit.jobs.iter().zip(&failures.by_job).enumerate().map(|(place, (job, rates))| {
        let known = |rate| failures.are_told_apart.then_some(rate);
        with(
            json!({ "name": show::job_name(fit, place), "run_seconds": job.lengths.as_ref().map(lengths) }),
            [("share", Some(job.share)), ("poison_rate", known(rates.poison)), ("transient_rate", known(rates.transient))],
        )
    });
    let errors = fit.errors.iter().map(|error| {
        json!({ "name": error.name, "runs": error.runs, "completed": error.completed, "given_up": error.given_up })
    });
    let comparison = trial.pairs.iter().map(|pair| {
        let Figure { value, low, high } = pair.simulated;
        let pair_json = json!({
            "observed": pair.observed, "simulated": value, "simulated_range": [low, high], "matches": pair.matches,
        });
        (show::total_names(pair.total).1, pair_json)
    });
    let [poison, transient] = known_rates(fit);
    let all = json!({
        "matches": trial.misses().next().is_none(),
        "messages": counts.messages,
        "runs": counts.runs,
        "completed": counts.completed,
        "dead_lettered": counts.given_up,
        "dead_lettered_good": poison.map(|_| counts.given_up_good),
        "unfinished": counts.unfinished,
        "carried_over": counts.carried_over,
        "starts_at": fit.starts_at,
        "span_seconds": seconds(fit.span),
        "arrivals": match arrivals.shape { Shape::Steady => "steady", Shape::Even => "even", Shape::Varying => "varying" },
        "max_attempts": endings.max_attempts,
        "most_attempts_seen": endings.most_attempts,
        "max_age_seconds": endings.max_age,
        "waits_seconds": waits.after.iter().map(|wait| wait.mean.value).collect::<Value>(),
        "waits_seconds_ci95": waits.after.iter().map(|wait| json!([wait.mean.low, wait.mean.high])).collect::<Value>(),
        "jitter": waits.jitter,
        "wait": match () {
            () if waits.are_leases => Some("lease"),
            () if pool.sleeps => Some("worker"),
            () => waits.are_any().then_some("broker"),
        },
        "workers": pool.workers,
        "workers_is_lower_bound": !pool.is_whole,
        "run_seconds": fit.lengths.as_ref().filter(|_| counts.completed > 0).map(|all| lengths(&all.succeeded)),
        "failed_run_seconds": fit.lengths.as_ref().and_then(|all| all.failed.as_ref()).map(lengths),
        "keys": fit.keys.map(|keys| keys.count),
        "outages": outages.collect::<Value>(),
        "jobs": jobs.filter(|_| fit.jobs.len() > 1).collect::<Value>(),
        "errors": errors.collect::<Value>(),
        "comparison": comparison.collect::<Value>(),
    });
    let key_skew = fit.keys.map(|keys| keys.skew);
    with(
        all,
        [
            ("messages_per_second", arrivals.per_second),
            ("poison_rate", poison),
            ("transient_rate", transient),
            ("key_skew", key_skew),
        ],
    )
}

pub fn sheet(trial: &Trial) -> File {
    let rows = trial.pairs.iter().map(|pair| {
        let Figure { value, low, high } = pair.simulated;
        let name = show::total_names(pair.total).1.to_owned();
        let figures = [pair.observed, value, low, high].map(sheet::number);
        [name].into_iter().chain(figures).chain([pair.matches.to_string()]).collect()
    });
    let header = ["figure", "observed", "simulated", "simulated_low", "simulated_high", "matches"];
    sheet::file("fit.csv", &header, rows)
}
