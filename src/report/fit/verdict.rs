//! Whether the scenario matches the log, what the log shows, and what it cannot tell.

use super::show;
use crate::report::figures::listed;
use crate::study::fit::{Figure, Fit, Pair, Total, Trial};
use crate::units::{show_count, show_number, show_share};

/// An interval wider than this says nothing of a share.
const WIDEST: f64 = 0.6;

/// The poison rate and the transient rate, where the log tells them.
pub fn known_rates(fit: &Fit) -> [Option<Figure>; 2] {
    let rates = fit.failures.rates;
    let is_known = |rate: &Figure| fit.failures.are_told_apart && rate.high - rate.low <= WIDEST;
    [rates.poison, rates.transient].map(|rate| Some(rate).filter(is_known))
}

pub fn sentences(fit: &Fit, trial: &Trial) -> Vec<String> {
    [Some(headline(fit, trial)), rates(fit), dead_letters(fit), clustering(trial)]
        .into_iter()
        .flatten()
        .collect()
}

fn against(pair: &Pair) -> String {
    let show = show::total_units(pair.total);
    let (name, observed) = (show::total_names(pair.total).0, show(pair.observed));
    format!("{name} ({observed} in the log, {} simulated)", show(pair.simulated.value))
}

fn headline(fit: &Fit, trial: &Trial) -> String {
    let misses: Vec<_> = trial.misses().map(against).collect();
    if !misses.is_empty() {
        return format!(
            "POOR MATCH: the scenario does not reproduce the log's {}. Do not act on it until it \
             does. {}",
            listed(&misses),
            suspect(fit, trial)
        );
    }
    let totals = match fit.lengths {
        Some(_) => "runs, dead letters, waste and latency",
        None => "runs, dead letters and latency",
    };
    match fit.counts.messages < 100 {
        true => {
            format!("The scenario matches the log's {totals}, but so short a log tests little.")
        }
        false => format!("The scenario matches the log's {totals}."),
    }
}

/// The likeliest cause of a poor match.
fn suspect(fit: &Fit, trial: &Trial) -> &'static str {
    let clings = late_successes(trial).is_some_and(|late| late.observed > late.simulated.value);
    let counts = &fit.counts;
    if counts.replayed > 0 {
        "Dead letters seem to have been replayed: add a [[replay]]."
    } else if counts.duplicates * 100 > counts.messages {
        "Messages ran again after they had succeeded: add the queue.lease that ran out."
    } else if counts.with_gaps > 0 {
        "Attempts are missing from the log, as when it is sampled or workers crash."
    } else if fit.endings.at_cap * 10 < counts.given_up * 9 && fit.endings.max_age.is_none() {
        "Messages were given up after differing numbers of attempts: fit each queue or job type alone."
    } else if clings {
        "Some good messages fail many times running: try failures.not_ready, or a [[job]] for them."
    } else if fit.waits.include_queueing || fit.arrivals.hidden_share > 0.2 {
        "Messages queued for much of the log, which hides their waits: put in your own backoff and requeue."
    } else {
        "Put in the settings that you know, such as the ordering, the workers and the backoff."
    }
}

fn rates(fit: &Fit) -> Option<String> {
    let [poison, transient] = known_rates(fit).map(|rate| Some(show::figure(rate?, show_share)));
    let outages = fit.failures.outages.iter().filter(|outage| !outage.is_deploy).count();
    let deploys = fit.failures.outages.len() - outages;
    let spells =
        [(outages, "outage"), (deploys, "bad deploy")].into_iter().filter(|(count, _)| *count > 0);
    let spells: Vec<_> = spells.map(|(count, noun)| show_count(count as f64, noun)).collect();
    let outside =
        if spells.is_empty() { String::new() } else { format!(", outside {}", listed(&spells)) };
    match (poison, transient) {
        _ if fit.errors.is_empty() => Some("No attempt in the log failed.".into()),
        (Some(poison), Some(transient)) => Some(format!(
            "{poison} of messages are poison, and {transient} of the others' runs fail{outside}."
        )),
        _ => (!spells.is_empty()).then(|| format!("The log has {}.", listed(&spells))),
    }
}

fn dead_letters(fit: &Fit) -> Option<String> {
    let counts = &fit.counts;
    let [good, in_outages] = [counts.given_up_good, counts.given_up_in_outages].map(f64::round);
    let has_deploy = fit.failures.outages.iter().any(|outage| outage.is_deploy);
    let killer = if has_deploy { "a deploy or an outage" } else { "an outage" };
    let cause = match in_outages {
        0.0 => "unlucky in every attempt".into(),
        _ if in_outages == good => format!("killed by {killer}"),
        _ => format!("{} of them killed by {killer}", show_number(in_outages)),
    };
    (good >= 1.0 && known_rates(fit)[0].is_some()).then(|| {
        let all = show::count(counts.given_up, "dead letter");
        format!("About {} of the {all} were good messages, {cause}.", show_number(good))
    })
}

/// The successes after two failures or more, if they do not match.
fn late_successes(trial: &Trial) -> Option<&Pair> {
    trial.pairs.iter().find(|pair| pair.total == Total::LateSuccesses && !pair.matches)
}

/// The scenario fails each run on its own. Where the log does not, answers about the cap are off.
fn clustering(trial: &Trial) -> Option<String> {
    let late = late_successes(trial)?;
    let effect = match late.observed > late.simulated.value {
        true => "Failures cling to some messages, so a lower cap would give up more good ones",
        false => {
            "Retries succeed more often than first attempts, so a lower cap would give up fewer good messages"
        }
    };
    Some(format!("It differs in {}. {effect} than it says.", against(late)))
}

/// What the log cannot tell, and what was done about it.
pub fn unknowns(fit: &Fit) -> Vec<String> {
    let Fit { counts, endings, waits, pool, arrivals, failures, .. } = fit;
    let some = |count: u64, noun: &str, rest: &str| {
        (count > 0).then(|| format!("{} {rest}", show::count(count, noun)))
    };
    let when = |holds: bool, line: &str| holds.then(|| line.to_owned());
    let has_failures = !fit.errors.is_empty();
    let lines = [
        when(
            !failures.are_told_apart,
            "Poison from transient failures: no message was retried. The scenario has them all as transient.",
        ),
        when(
            failures.are_told_apart && known_rates(fit).contains(&None),
            "The poison and transient rates: too few messages were seen outside outages.",
        ),
        (endings.max_attempts.is_none() && endings.max_age.is_none()).then(|| {
            format!(
                "The cap: no message was surely given up at one. It is at least {}, and the scenario has none.",
                endings.most_attempts
            )
        }),
        when(waits.after.is_empty(), "The waits: there is no retry to measure."),
        when(waits.include_queueing, "The exact waits: nearly every retry queued, so they may be shorter."),
        when(
            waits.formula.is_none() && waits.jitter > 0.0,
            "The backoff's formula. The scenario lists the mean waits, without their jitter.",
        ),
        when(
            fit.lengths.is_none(),
            "Run lengths, and so waste and load: it has no end or duration. Each wait includes a run.",
        ),
        when(pool.workers.is_none() && fit.lengths.is_some(), "The workers: its times are too coarse to show how runs overlap."),
        when(pool.workers.is_none() && fit.lengths.is_none(), "The workers: it names none."),
        when(pool.workers.is_some() && !pool.is_whole, "Whether there were more workers: those seen were seldom all busy."),
        (!fit.has_arrivals).then(|| {
            let start = "Time spent queueing: it has no arrival times, so latency counts from the first attempt.";
            match arrivals.hidden_share > 0.5 {
                true => format!("{start} The pool was full for {} of it, so more may have arrived than it shows.", show_share(arrivals.hidden_share)),
                false => start.into(),
            }
        }),
        when(
            has_failures && failures.outages.is_empty(),
            "How often outages come: it has none. Add one before you lower the cap or the waits.",
        ),
        some(counts.carried_over, "message", "may have begun before it. The rates leave such messages out."),
        some(counts.unfinished, "message", "had not finished when it ended. The rates allow for that."),
        some(counts.duplicates, "run", "came after a success, as when a lease runs out.").filter(|_| !waits.are_leases),
        some(counts.replayed, "message", "began counting attempts again, as after a replay. The scenario has none."),
        some(counts.with_gaps, "message", "skipped an attempt's number, so runs may be missing."),
        some(failures.left_out as u64, "spell", "of failures did not fit in a scenario, and went into the rates."),
    ];
    lines.into_iter().flatten().collect()
}
