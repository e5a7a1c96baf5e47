//! What a run means, in a few plain sentences: the worst thing that happened and why, what to
//! change, and then the rest. Each finder says what it finds, and its [`Rank`] places it.

mod costs;
mod disruptions;
mod fates;
mod pace;

use super::means::{by_cause, mean};
use crate::engine::Cause;
use crate::measure::Pace;
use crate::measure::metrics::*;
use crate::report::figures::{show_goal, show_standing};
use crate::report::verdict::{Rank, Verdict};
use crate::report::{hazards, overrides, too_short};
use crate::study::Run;
use crate::study::check::hazards::Hazard;
use crate::study::goals::Standing;
use crate::units::{show_count, show_number};
pub(super) use pace::{is_held, obstacles};

/// Lines of one rank keep this order.
const FINDERS: &[fn(&Run, &mut Verdict)] = &[
    cut_file,
    preset,
    goals,
    pace::pace,
    fates::good_lost,
    fates::good_dead_lettered,
    fates::poison_lost,
    disruptions::kills,
    disruptions::deadline,
    fates::duplicates,
    disruptions::failing_copies,
    fates::reordering,
    hazards,
    fates::remedy,
    costs::blocking,
    fates::deploy,
    costs::slowdown,
    disruptions::errors,
    disruptions::refusals,
    disruptions::fleet,
    costs::poison,
    costs::waste,
    pace::idleness,
    fates::alert,
    fates::replay,
    too_short,
];

pub(super) fn sentences(run: &Run) -> Vec<String> {
    let mut verdict = Verdict::default();
    FINDERS.iter().for_each(|find| find(run, &mut verdict));
    verdict.lines()
}

/// `1 message is`, `5 messages are`.
fn subject(count: f64, noun: &str, [one, many]: [&str; 2]) -> String {
    format!("{} {}", show_count(count, noun), if show_number(count) == "1" { one } else { many })
}

fn cut_file(run: &Run, verdict: &mut Verdict) {
    verdict.say(Rank::Premise, crate::report::cut::warning(&run.scenario));
}

fn preset(run: &Run, verdict: &mut Verdict) {
    for sentence in overrides::sentences(run.check.scenario()) {
        verdict.say(Rank::Premise, sentence);
    }
    if let Some(sentence) = overrides::version(&run.check) {
        verdict.say(Rank::Caveat, sentence);
    }
}

fn goals(run: &Run, verdict: &mut Verdict) {
    for judgement in run.goals.iter().filter(|judgement| judgement.standing != Standing::Met) {
        let (goal, standing) = (show_goal(judgement.goal), show_standing(judgement));
        verdict.say(Rank::Goal, format!("Goal {goal}: {standing}."));
    }
}

/// The hazards that the scenario has not accepted, and that the run has not disproved.
pub(in crate::report) fn open_hazards(run: &Run) -> impl Iterator<Item = &Hazard> {
    // Where closed forms are sure of an overload, they have already overruled these paces.
    let was_handled = run.summary.outcomes.iter().all(|outcome| outcome.pace <= Pace::KeepsUp);
    let is_moot = move |hazard: &Hazard| was_handled && matches!(hazard, Hazard::Overload { .. });
    (run.check.hazards.iter())
        .filter(move |hazard| !is_moot(hazard) && run.check.accepted(hazard).is_none())
}

fn hazards(run: &Run, verdict: &mut Verdict) {
    let mut open: Vec<_> = open_hazards(run).collect();
    // An outage that only set off a storm is the lesser of the two.
    let deaths = by_cause(run, |tally| &tally.good_dead_letters);
    let is_storm = deaths.first().is_some_and(|(cause, _)| *cause == Cause::Overload);
    open.sort_by_key(|hazard| is_storm && !matches!(hazard, Hazard::RetryStorm { .. }));
    for hazard in open {
        hazards::finding(&run.check, hazard).tell(verdict);
    }
}

fn too_short(run: &Run, verdict: &mut Verdict) {
    for warning in too_short::warnings(run.summary.too_short()) {
        verdict.say(Rank::Caveat, warning);
    }
}

/// The messages that were not poison.
fn good_arrivals(run: &Run) -> f64 {
    mean(run, ARRIVED) + mean(run, BACKLOG_AT_WARMUP) - mean(run, POISON_ARRIVED)
}
