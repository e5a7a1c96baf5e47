//! What a search found, and how far to trust it.

use super::change;
use super::labels::short_name;
use crate::measure::metrics::*;
use crate::report::figures::{listed, show_goal, show_standing};
use crate::report::hazards::Finding;
use crate::report::variants::Figure;
use crate::study::Error;
use crate::study::goals::{Judgement, Standing};
use crate::study::tune::{Flaw, Tuning};
use crate::units::{show_count, show_duration, show_number, show_share};

/// With fewer, even a policy that fails in one outage of ten can come through clean.
const ENOUGH_OUTAGES: u64 = 30;

pub(super) fn sentences(tuning: &Tuning, findings: &[Finding]) -> Vec<String> {
    let choice = &tuning.choice;
    let mut sentences = match choice.candidate.flaw {
        None if choice.is_untested => untested(tuning),
        None => recommendation(tuning),
        Some(flaw) => nothing_fits(tuning, flaw),
    };
    sentences.extend(findings.iter().map(|it| format!("It has the hazard {}", it.line())));
    sentences.extend(match (tuning.assumed, tuning.goals.len()) {
        (0, _) => None,
        (assumed, all) if assumed == all => Some(
            "The scenario has no [goals], so the goal is that no good message is dead-lettered or \
             lost."
                .into(),
        ),
        _ => {
            Some("No goal limits losses, so it is assumed that no good message may be lost.".into())
        }
    });
    sentences.extend(choice.edges.iter().filter(|_| !choice.is_untested).map(|edge| {
        let (end, beyond) =
            if edge.is_highest { ("highest", "higher") } else { ("lowest", "lower") };
        format!(
            "This is on the edge of the range: its {} is the {end} tried, and a {beyond} one may \
             do better. Widen the range with --vary.",
            edge.key
        )
    }));
    if tuning.recommended().is_some() && !choice.is_untested {
        sentences.extend([side_effects(tuning), zero_seen(tuning), outages(tuning)].concat());
    }
    sentences.extend(tuning.refused.as_ref().map(|(count, error)| {
        let cause = match error {
            Error::Scenario(error) => error.message().into(),
            _ => error.to_string(),
        };
        format!("Skipped {}; the first {cause}.", show_count(*count as f64, "candidate"))
    }));
    sentences
}

fn untested(tuning: &Tuning) -> Vec<String> {
    vec![
        "Nothing here makes a good message fail, so the scenario cannot say what cap is needed. Add \
         an [[outage]] as long as the one that you must ride out, or a failures.transient_rate."
            .into(),
        format!(
            "With no good message to save, retries only cost, so the cheapest candidate is {}. \
             That is not advice.",
            short_name(&tuning.choice)
        ),
    ]
}

fn recommendation(tuning: &Tuning) -> Vec<String> {
    let (choice, cost) = (&tuning.choice, Figure::of(tuning.minimize));
    let before = (tuning.before.as_ref())
        .map_or(String::new(), |before| format!(", against {} before", cost.show(&before.digest)));
    let confirmed = choice.confirmation.as_ref().map_or(String::new(), |fresh| {
        format!(" It held on {} fresh replications.", fresh.replications)
    });
    let mut sentences = vec![
        format!("Recommended: {}.", short_name(choice)),
        format!(
            "Of the candidates that meet the goals, it has the least {}: {}{before}.{confirmed}",
            cost.label,
            cost.show(&choice.candidate.digest)
        ),
    ];
    if choice.ties > 0 {
        sentences.push(format!(
            "On that it cannot be told from {}; of them it is the fastest, with the fewest attempts.",
            show_count(choice.ties as f64, "other")
        ));
    }
    sentences.extend(change::saving(tuning));
    sentences.extend(change::cost_past_the_end(tuning));
    sentences.extend(change::outage_survived(tuning));
    let dlq = choice.scenario.notes.broker.as_ref().and_then(|broker| broker.terms.implied_dlq);
    sentences.extend(dlq.map(|setting| {
        format!("Set up the {setting} too: without it, the messages given up are lost.")
    }));
    sentences
}

fn nothing_fits(tuning: &Tuning, flaw: Flaw) -> Vec<String> {
    let nearest = &tuning.choice.candidate;
    let missed = nearest.judgements.iter().filter(|judgement| judgement.standing != Standing::Met);
    let mut sentences = vec![format!(
        "Nothing fits among {}. The nearest miss is {}.",
        show_count(tuning.candidates.len() as f64, "candidate"),
        short_name(&tuning.choice)
    )];
    sentences.extend(match flaw {
        Flaw::MissesGoal => None,
        Flaw::Unconfirmed => Some("It met the goals at first, but not on fresh seeds.".into()),
        Flaw::NoData => Some(format!("It has no value for {}.", tuning.minimize.name)),
        Flaw::NeverSettles => {
            Some("It leaves messages unresolved long after arrivals have stopped.".into())
        }
        Flaw::SometimesBehind => Some(
            "Its queue keeps up in most replications, but falls behind in more than one in ten."
                .into(),
        ),
        Flaw::FallsBehind => Some("Its queue does not keep up.".into()),
        Flaw::Evicted => Some("A worker would sleep past the poll interval.".into()),
    });
    sentences.extend(missed.map(|judgement| {
        format!("Goal {}: {}.", show_goal(judgement.goal), show_standing(judgement))
    }));
    let piles_up = tuning.candidates.iter().filter(|candidate| {
        matches!(candidate.flaw, Some(Flaw::NeverSettles | Flaw::FallsBehind))
            && candidate.judgements.iter().all(|judgement| judgement.standing == Standing::Met)
    });
    sentences.extend(Some(piles_up.count()).filter(|&count| count > 0).map(|count| {
        format!(
            "{} met the goals only with a backlog that was still growing or never cleared; the \
             check command shows whether their load is over 100%, and what would relieve it.",
            show_count(count as f64, "candidate")
        )
    }));
    sentences
}

/// What the choice makes worse that no goal guards.
fn side_effects(tuning: &Tuning) -> Vec<String> {
    let after = &tuning.choice.candidate.digest;
    let is_guarded = |prefix| tuning.goals.iter().any(|goal| goal.metric.name.starts_with(prefix));
    let mut sentences = Vec::new();
    let given_up = Figure::of(DEAD_LETTERED_GOOD);
    if given_up.mean(after) > Some(0.0) && !is_guarded(DEAD_LETTERED.name) {
        sentences.push(format!(
            "It dead-letters {} good messages, which no goal forbids. To forbid it, add \
             dead_lettered_good = {{ at_most = 0 }} to [goals].",
            given_up.show(after)
        ));
    }
    let latency = Figure::of(LATENCY_P99_SECONDS);
    if let Some(before) = tuning.before.as_ref().map(|before| &before.digest)
        && let Some((old, new)) = latency.mean(before).zip(latency.mean(after))
        && new > 2.0 * old
        && !is_guarded("latency")
    {
        sentences.push(format!(
            "It takes p99 latency from {} to {}. If that matters, add a goal on latency_p99_seconds.",
            latency.show_mean(before),
            latency.show_mean(after)
        ));
    }
    sentences
}

/// The rule of three: with none seen in n independent trials, the chance is below 3/n at 95%.
fn zero_seen(tuning: &Tuning) -> Vec<String> {
    let Some(fresh) = &tuning.choice.confirmation else { return Vec::new() };
    let is_zero = |judgement: &&Judgement| {
        let is_possible =
            tuning.choice.good_can_fail || !judgement.goal.metric.name.ends_with("_good");
        is_possible
            && judgement.goal.at_most
            && judgement.estimate.is_some_and(|estimate| estimate.high() == 0.0)
    };
    let zeros = fresh.judgements.iter().filter(is_zero);
    let names: Vec<_> = zeros.map(|judgement| judgement.goal.metric.name).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let scenario = &tuning.choice.scenario;
    let (failures, queue) = (&scenario.failures, &scenario.queue);
    let is_independent = failures.outages.is_empty()
        && failures.dependency.is_none()
        && queue.leases.is_empty()
        && queue.retention.is_none()
        && (queue.batch, queue.prefetch) == (1, 1)
        && scenario.retry.max_age.is_none()
        && scenario.dlq.lane == crate::scenario::DlqLane::Skip;
    let (trials, noun, together) = match failures.random_outages {
        Some(_) => (fresh.random_outages, "outage", true),
        None if is_independent => (fresh.good_messages, "good message", false),
        None => (fresh.replications.into(), "replication", true),
    };
    let seen = format!(
        "Zero seen is not zero: {} stayed at 0 through {}",
        listed(&names),
        show_count(trials as f64, noun)
    );
    let why = if together { " Failures come together, so messages are not the unit." } else { "" };
    vec![match trials {
        ..=3 => format!("{seen}, which is too few to support any bound."),
        4..300 => format!(
            "{seen}, which supports a chance below {} per {noun} (95% confidence).{why}",
            show_share(3.0 / trials as f64)
        ),
        _ => format!(
            "{seen}, which supports a rate below about 1 in {} (95% confidence).{why}",
            show_count(two_digits(trials / 3) as f64, noun)
        ),
    }]
}

/// Rounds down to two significant digits, which loosens a bound of one in so many.
fn two_digits(count: u64) -> u64 {
    count - count % 10_u64.pow(count.ilog10().saturating_sub(1))
}

fn outages(tuning: &Tuning) -> Vec<String> {
    let (scenario, fresh) = (&tuning.choice.scenario, &tuning.choice.confirmation);
    let seen = fresh.as_ref().map_or(0, |fresh| fresh.random_outages);
    let scripted = scenario.failures.outages.iter();
    let longest = (scripted.filter(|outage| outage.at < scenario.arrivals_end()))
        .map(|outage| outage.lasts)
        .max();
    Vec::from_iter(match (&scenario.failures.random_outages, longest) {
        (Some(_), _) if seen >= ENOUGH_OUTAGES => None,
        (Some(_), _) => Some(format!(
            "Too few outages were seen to judge: {}, where {ENOUGH_OUTAGES} or more are needed. \
             Lengthen `duration`, or raise `replications`.",
            show_number(seen as f64)
        )),
        (None, Some(longest)) => Some(format!(
            "The answer covers an outage of {}, and says nothing of a longer one.",
            show_duration(longest)
        )),
        (None, None) => Some(
            "The scenario has no outage, so the answer says nothing of surviving one. Add an \
             [[outage]] as long as the one that you must ride out."
                .into(),
        ),
    })
}
