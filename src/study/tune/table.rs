//! The candidates to show beside the answer.

use super::candidate::{Candidate, Flaw};
use super::ladder::Ladder;
use super::simulation::Depth;
use super::smallest_change::{Policy, broker_waits};
use super::trials::{Id, Trials};
use crate::measure::Metric;
use crate::measure::metrics::{LATENCY_MEAN_SECONDS, WASTED_WORKER_SECONDS};
use crate::study::Error;

/// So many caps are shown on each side of the answer.
const CAPS_AROUND: usize = 2;
/// So many lower caps are charted at most.
const MOST_CHARTED: u32 = 16;
/// An alternative is shown only if it saves this share.
const WORTH_SHOWING: f64 = 0.05;
/// An alternative may have this many attempts, or else no more than the answer.
const MOST_ATTEMPTS: u32 = 100;

/// Why a candidate is in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// It is the answer, or the answer at another cap.
    Cap,
    /// It is the user's own policy.
    Own,
    /// Of the other waits, it wastes least.
    LeastWaste,
    /// Of the other waits, it has the least mean latency.
    LeastDelay,
    /// It is one of the best trade-offs that a search found.
    Front,
}

/// The answer's policy at a range of caps, which end a little above its own.
pub(super) fn caps_charted(
    trials: &mut Trials,
    ladder: &Ladder,
    answer: Id,
) -> Result<Vec<Id>, Error> {
    let Some(cap) = trials.candidates[answer].cap else { return Ok(vec![answer]) };
    let near = cap.saturating_sub(CAPS_AROUND as u32)..=cap.saturating_add(CAPS_AROUND as u32);
    let lower = (1..*near.start()).step_by(cap.div_ceil(MOST_CHARTED).max(1) as usize);
    let mut ids = Vec::new();
    for other in lower.chain(near) {
        ids.extend(if other == cap { Some(answer) } else { ladder.with(trials, other)? });
    }
    Ok(ids)
}

/// The answer, and the candidates of a search that differ from it in one value and in their cap.
pub(super) fn same_but_for_cap(trials: &Trials, answer: Id) -> Vec<Id> {
    let chosen = &trials.candidates[answer];
    let is_alike = |other: &Candidate| {
        let differing = other.settings.iter().zip(&chosen.settings).filter(|(a, b)| a != b);
        other.cap != chosen.cap && differing.count() == 1
    };
    let all = 0..trials.candidates.len();
    let mut ids: Vec<_> =
        all.filter(|&id| id == answer || is_alike(&trials.candidates[id])).collect();
    ids.sort_by_key(|&id| trials.candidates[id].cap.unwrap_or(u32::MAX));
    ids
}

/// The answer and its neighbours in a list.
pub(super) fn around(ids: &[Id], answer: Id) -> Vec<Id> {
    let place = ids.iter().position(|&id| id == answer).unwrap_or(0);
    ids[place.saturating_sub(CAPS_AROUND)..ids.len().min(place + CAPS_AROUND + 1)].to_vec()
}

/// The answer with other waits, each at its own lowest cap, where it fits in its sample.
pub(super) fn alternatives(trials: &mut Trials, answer: &Policy) -> Result<Vec<Policy>, Error> {
    let (cap, hazards) =
        (trials.candidates[answer.id].cap, trials.candidates[answer.id].hazards.len());
    let fits = |candidate: &Candidate| {
        candidate.flaw.is_none()
            && candidate.hazards.len() <= hazards
            && candidate.cap <= cap.max(Some(MOST_ATTEMPTS))
    };
    let mut policies = Vec::new();
    // With nothing to outlast, shorter waits would always win.
    let steps = match answer.is_untested {
        true => Vec::from_iter(broker_waits(
            trials.check(&trials.candidates[answer.id].settings, 0)?.scenario(),
        )),
        false => answer.other_waits(trials)?,
    };
    for step in steps {
        let policy = Policy::new(trials, [&answer.steps[..], &[step]].concat())?;
        policies.extend(policy.filter(|policy| fits(&trials.candidates[policy.id])));
    }
    // Where only simulation can find a cap, a search for each would cost too much.
    for policy in policies.iter_mut().filter(|_| answer.has_spare) {
        if let Some(cap) = cap.filter(|&cap| trials.candidates[policy.id].cap < Some(cap)) {
            policy.id = policy.ladder.with(trials, cap)?.unwrap_or(policy.id);
        }
    }
    trials.simulate(&policies.iter().map(|policy| policy.id).collect::<Vec<_>>(), Depth::Sample)?;
    policies.retain(|policy| fits(&trials.candidates[policy.id]));
    Ok(policies)
}

/// Of some alternatives, those that clearly improve on the answer's waste and on its delay.
pub(super) fn best(trials: &Trials, answer: Id, others: &[Id]) -> Vec<(Id, Role)> {
    let least = |metric: &Metric| {
        let mean = |id: Id| trials.candidates[id].mean(metric);
        let bar = mean(answer)? * (1.0 - WORTH_SHOWING);
        let means = others.iter().filter_map(|&id| Some((id, mean(id).filter(|&it| it < bar)?)));
        means.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(id, _)| id)
    };
    [(WASTED_WORKER_SECONDS, Role::LeastWaste), (LATENCY_MEAN_SECONDS, Role::LeastDelay)]
        .into_iter()
        .filter_map(|(metric, role)| Some((least(metric)?, role)))
        .collect()
}

/// The sampled candidates that keep up, and that no other betters in cost, risk and delay at once,
/// from the cheapest up.
pub(super) fn front(trials: &Trials, answer: Id) -> Vec<Id> {
    let place = |id: Id| {
        let it = &trials.candidates[id];
        let is_steady = it.flaw <= Some(Flaw::MissesGoal) || id == answer;
        let delay = it.mean(LATENCY_MEAN_SECONDS).unwrap_or(0.0);
        Some((id, [it.mean(trials.minimize).filter(|_| is_steady)?, it.risk.share, delay]))
    };
    let mut placed: Vec<_> = (0..trials.candidates.len()).filter_map(place).collect();
    placed.sort_by(|a, b| a.1.partial_cmp(&b.1).unwrap_or(std::cmp::Ordering::Equal));
    let mut front: Vec<(Id, [f64; 3])> = Vec::new();
    for (id, figures) in placed {
        let betters = |(_, other): &(Id, [f64; 3])| other.iter().zip(figures).all(|(a, b)| *a <= b);
        if id == answer || !front.iter().any(betters) {
            front.push((id, figures));
        }
    }
    front.into_iter().map(|(id, _)| id).collect()
}
