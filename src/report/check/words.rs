//! A check's verdict and figures in words.

use crate::report::figures::{listed, show_bounded, show_finite_seconds as time};
use crate::report::{hazards, names, overrides, policies, risk};
use crate::scenario::{BatchFailure, Exhausted};
use crate::study::check::Check;
use crate::study::check::life::Span;
use crate::study::check::load::Load;
use crate::study::check::long_run::Outlook;
use crate::study::check::schedule::Ending;
use crate::units::{show_count, show_number, show_rate, show_seconds, show_share};

const DAY_SECONDS: f64 = 86_400.0;

/// `15 s`, or `about 7.5 s (0 s to 15 s)`.
fn ranged(span: Span, show: fn(f64) -> String) -> String {
    let [least, typical, most] = [span.least, span.typical, span.most].map(show);
    if least == most || span.typical.is_infinite() {
        typical
    } else {
        format!("about {typical} ({least} to {most})")
    }
}

pub(super) fn runs(span: Span) -> String {
    ranged(span, |runs| if runs.is_finite() { show_number(runs) } else { "no limit".into() })
}

pub(super) fn verdict(check: &Check, findings: &[hazards::Finding]) -> Vec<String> {
    let mut sentences = Vec::from_iter(hazards::late_outage(check.scenario()));
    sentences.extend(overrides::sentences(check.scenario()));
    sentences.extend(hazards::opening(findings));
    sentences.extend([poison(check), outage(check)]);
    if check.risk().share > 0.0 || !check.risk().left_out.is_empty() {
        let risk = risk::explained(&names::own_keys(check.scenario(), check.risk()));
        sentences.push(format!("Good messages given up: {risk}"));
    }
    let queue = &check.scenario().queue;
    if queue.batch > 1 {
        let bisects = queue.batch_failure == BatchFailure::Bisect;
        let halving = if bisects { "each halving adds a run, and " } else { "" };
        let alone = "These times are for a message alone in its batch";
        sentences.push(format!("{alone}: {halving}its batch-mates' runs add time."));
    }
    sentences.extend(check.load.as_ref().map(|load| pace(check, load)));
    sentences.extend(overrides::version(check));
    sentences
}

fn poison(check: &Check) -> String {
    let (life, scenario) = (&check.poison, check.scenario());
    let gets = match life.runs.typical {
        1.0 if life.runs.most == 1.0 => "gets 1 run".into(),
        f64::INFINITY => "is retried without pause".into(),
        _ if life.runs.most.is_finite() && life.runs.least < life.runs.most => {
            format!("gets {} to {} runs", show_number(life.runs.least), show_number(life.runs.most))
        }
        _ => format!("gets {} runs", runs(life.runs)),
    };
    let after = ranged(life.end, time);
    let fate = match life.typical.ending {
        Ending::Never => "is retried for ever, and never given up".into(),
        Ending::OutOfReach => "would take over 100 years to reach its cap".into(),
        Ending::LostInCrash => format!("{gets} and is lost with the worker that it crashes"),
        Ending::Retention | Ending::Expiry => {
            format!("{gets} and is deleted by the queue after {after}")
        }
        _ if scenario.retry.exhausted == Exhausted::Drop => {
            format!("{gets} and is dropped after {after}")
        }
        _ if check.dlq_stay().is_some_and(|stay| stay.typical == 0.0) => {
            format!("{gets}, is given up after {after}, and is deleted on arrival in the DLQ")
        }
        _ => format!("{gets} and is dead-lettered after {after}"),
    };
    let which = policies::which(scenario, life.policy);
    match scenario.failures.recognized {
        0.0 | 1.0 => format!("A poison message{which} {fate}."),
        share => format!(
            "The handler recognizes {} of poison. Any other poison message{which} {fate}.",
            show_share(share)
        ),
    }
}

fn outage(check: &Check) -> String {
    let which = policies::which(check.scenario(), check.outage_policy());
    let survives = match check.outage_survived {
        None => {
            return "Even a good message cannot complete: none of its runs ends in time.".into();
        }
        Some(Span { least: f64::INFINITY, .. }) => "any outage".into(),
        Some(Span { most: 0.0, .. }) => "no outage, however short".into(),
        Some(span) => format!("an outage of up to {}", ranged(span, time)),
    };
    format!("A good message{which} survives {survives}.")
}

/// The longest outage that is survived, for a table.
pub(super) fn survived(span: Option<Span>) -> String {
    match span {
        Some(Span { least: f64::INFINITY, .. }) => "any".into(),
        None | Some(Span { most: 0.0, .. }) => "none".into(),
        Some(span) => ranged(span, time),
    }
}

/// When a message's retries end, and by what.
pub(super) fn end(span: Span, ending: Ending) -> String {
    let by = match ending {
        Ending::Never if span.typical.is_infinite() => return "never".into(),
        Ending::Cap => ", by the cap",
        Ending::Age => ", by its age",
        Ending::Recognized => ", as it is taken for permanent",
        Ending::Retention => ", by retention, with no dead letter",
        Ending::Expiry => ", by the age limit, with no dead letter",
        Ending::LostInCrash => ", by its crash, with no dead letter",
        Ending::OutOfReach | Ending::Never => "",
    };
    ranged(span, time) + by
}

fn pace(check: &Check, load: &Load) -> String {
    let (rate, ordering) = (show_rate(load.rate), check.scenario().queue.ordering);
    let Some(demand) = load.bottleneck() else {
        return match load.rate * load.cost.worker_time() {
            f64::INFINITY => format!("At {rate} no number of workers is enough."),
            busy => format!("At {rate} the traffic keeps {} busy.", show_count(busy, "worker")),
        };
    };
    let now = format!(
        "At {rate} the load on {} is {}",
        names::resource(demand.resource, ordering),
        show_bounded(demand.load, show_share)
    );
    let long_run = check.long_run.expect("a load has a long run");
    let keys = names::own_names(check.scenario(), &check.left_out());
    let keys: Vec<_> = keys.iter().map(|key| format!("`{key}`")).collect();
    let is_full = demand.load >= 1.0;
    let rest = match (long_run.outlook, load.first_to_fill()) {
        (Outlook::Unknown, _) if keys.is_empty() => {
            ", and only `run` can tell whether the queue keeps up".into()
        }
        (Outlook::Unknown, _) => format!(
            ", but that leaves out the effect of {}: only `run` can tell whether the queue keeps up",
            listed(&keys)
        ),
        (Outlook::KeepsUp, _) if (long_run.most - demand.load).abs() > 0.01 => format!(
            ", and in the long run at most {}: the queue keeps up",
            show_share(long_run.most)
        ),
        (Outlook::KeepsUp, Some((_, 0.0))) => {
            ", but any poison at all stops the queue in the end".into()
        }
        (Outlook::KeepsUp, Some((_, critical))) => {
            format!("; the queue stops keeping up at {} poison", show_share(critical))
        }
        (Outlook::KeepsUp, None) => String::new(),
        (Outlook::LanesHeld, _) => {
            ", but dead letters hold their lanes, so the queue does not keep up".into()
        }
        (Outlook::RetriesNeverEnd, _) if !is_full => {
            ", but messages that are never given up pile up, so the queue does not keep up".into()
        }
        _ if !is_full => {
            ", but after a deploy that is never fixed the queue does not keep up".into()
        }
        (_, Some((_, 0.0))) => ": any poison at all stops the queue in the end".into(),
        (_, Some((_, critical))) => {
            format!(": the queue keeps up only below {} poison", show_share(critical))
        }
        (_, None) => ": the queue does not keep up".into(),
    };
    format!("{now}{rest}.")
}

pub(super) fn facts(check: &Check) -> Vec<(String, String)> {
    let schedule = &check.poison.typical;
    let layers = (schedule
        .attempts
        .filter(|_| schedule.manner.tries > 1 && check.runs_per_poison == check.poison.runs))
    .map(|attempts| {
        format!(
            ": {} of {} tries each",
            show_count(attempts as f64, "attempt"),
            schedule.manner.tries
        )
    });
    let stay = match check.dlq_stay() {
        Some(Span { most: 0.0, .. }) => Some("no time: it is deleted on arrival".into()),
        Some(stay) => Some(ranged(stay, time)),
        None if check.scenario().dlq.max_depth.is_some() => {
            check.reaches_dlq().then(|| "until it is replayed or pushed out".into())
        }
        None => check.reaches_dlq().then(|| "until it is replayed".into()),
    };
    let mut facts = vec![
        ("Runs per poison", Some(runs(check.runs_per_poison) + &layers.unwrap_or_default())),
        ("Time to give up", Some(end(check.poison_end, schedule.ending))),
        (
            "Worker time per poison",
            check.poison_cost.map(|cost| show_bounded(cost.worker_time(), show_seconds)),
        ),
        ("A dead letter stays", stay),
    ];
    facts.extend(check.load.iter().flat_map(|load| load_facts(check, load)));
    facts.into_iter().filter_map(|(label, fact)| Some((label.into(), fact?))).collect()
}

fn load_facts(check: &Check, load: &Load) -> [(&'static str, Option<String>); 5] {
    let (ordering, is_known) = (check.scenario().queue.ordering, check.knows_waste());
    let per_day = load.rate * DAY_SECONDS;
    let demands: Vec<_> = (load.demands.iter())
        .map(|demand| {
            format!(
                "{} on {}",
                show_bounded(demand.load, show_share),
                names::resource(demand.resource, ordering)
            )
        })
        .collect();
    let busy = match (load.rate * load.cost.worker_time(), load.rate * load.cost.asleep) {
        (f64::INFINITY, _) => None,
        (busy, 0.0) => Some(show_number(busy)),
        (busy, asleep) => {
            Some(format!("{}, of which {} asleep", show_number(busy), show_number(asleep)))
        }
    };
    let waste = show_bounded(per_day * load.cost.wasted(), |waste| match waste {
        600.0.. => format!("{} worker-seconds ({})", show_number(waste), show_seconds(waste)),
        _ => format!("{} worker-seconds", show_number(waste)),
    });
    let given_up = show_count(per_day * load.cost.given_up, "message") + " in quiet times";
    let critical = load.first_to_fill().map(|(resource, rate)| match rate {
        0.0 => {
            format!("any at all, which in the end fills {}", names::resource(resource, ordering))
        }
        _ => format!("{}, which fills {}", show_share(rate), names::resource(resource, ordering)),
    });
    [
        ("Load", (!demands.is_empty()).then(|| demands.join(", "))),
        ("Workers occupied", busy),
        ("Waste per day", is_known.then_some(waste)),
        ("Given up per day", (is_known && load.cost.given_up > 0.0).then_some(given_up)),
        ("Critical poison rate", critical),
    ]
}
