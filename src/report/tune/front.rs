//! The Pareto front: the candidates that no other beats on both the cost and the main goal.

use super::labels::{short_value, standing};
use crate::measure::metrics::*;
use crate::report::Block;
use crate::report::chart::{Body, Callout, Chart, Ink, Plot, Series, Style};
use crate::report::figures::{NO_DATA, show_value};
use crate::report::variants::Figure;
use crate::study::tune::{Candidate, Flaw, Tuning};

/// A longer front is thinned in the table. The CSV has it all.
const MOST_ROWS: usize = 12;

/// What the cost is traded against.
#[derive(Clone, Copy)]
struct Rival {
    figure: Figure,
    /// Its place among the goals, if it is one.
    goal: Option<usize>,
    is_better_low: bool,
}

impl Rival {
    /// The first goal that tells the candidates apart, or else latency, or else waste.
    fn of(tuning: &Tuning) -> Self {
        let goals = tuning.goals.iter().enumerate().map(|(place, goal)| Self {
            figure: Figure::of(goal.metric),
            goal: Some(place),
            is_better_low: goal.at_most,
        });
        let others = [LATENCY_P99_SECONDS, WASTED_WORKER_SECONDS].map(|metric| Self {
            figure: Figure::of(metric),
            goal: None,
            is_better_low: true,
        });
        let differs = |rival: &Self| {
            let mut values =
                tuning.candidates.iter().filter_map(|candidate| rival.value(candidate));
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let mut rivals = goals.chain(others).filter(|rival| rival.figure.metric != tuning.minimize);
        rivals.clone().find(differs).or(rivals.next()).expect("one of the two others is left")
    }

    fn value(self, candidate: &Candidate) -> Option<f64> {
        match self.goal {
            Some(goal) => candidate.judgements[goal].estimate.map(|estimate| estimate.mean),
            None => self.figure.mean(&candidate.digest),
        }
    }

    fn place(self, candidate: &Candidate) -> Option<(f64, f64)> {
        Some((candidate.cost?.mean, self.value(candidate)?))
    }
}

/// Whether its figures mean what they say.
fn is_steady(candidate: &Candidate) -> bool {
    candidate.flaw < Some(Flaw::NeverSettles) && candidate.digest.pace.keeps_up()
}

/// The front from the cheapest up. The choice stands on it, in place of those that it ties with.
pub(super) fn of(tuning: &Tuning) -> Vec<&Candidate> {
    let (rival, chosen) = (Rival::of(tuning), &tuning.choice.candidate);
    let sign = if rival.is_better_low { 1.0 } else { -1.0 };
    let place = |candidate| rival.place(candidate).map(|(cost, value)| (cost, sign * value));
    let stands_in_for = |candidate: &Candidate, value: f64| {
        chosen.flaw.is_none()
            && candidate.flaw.is_none()
            && place(chosen).is_some_and(|(_, own)| own <= value)
    };
    let mut placed: Vec<_> = (tuning.candidates.iter().filter(|candidate| is_steady(candidate)))
        .filter_map(|candidate| Some((place(candidate)?, candidate)))
        .filter(|&((_, value), other)| {
            other.variant == chosen.variant || !stands_in_for(other, value)
        })
        .collect();
    placed.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut best = f64::INFINITY;
    placed.retain(|&((_, value), candidate)| {
        let improves = value < best;
        best = best.min(value);
        improves || Some(candidate.variant) == tuning.recommended()
    });
    placed.into_iter().map(|(_, candidate)| candidate).collect()
}

pub(super) fn heading(tuning: &Tuning) -> String {
    let (cost, rival) = (Figure::of(tuning.minimize), Rival::of(tuning).figure);
    format!("Pareto front: {} against {}", cost.label, rival.label)
}

pub(super) fn table(tuning: &Tuning, front: &[&Candidate]) -> Block {
    let (cost, rival) = (Figure::of(tuning.minimize), Rival::of(tuning));
    let latency = Some(Figure::of(LATENCY_P99_SECONDS))
        .filter(|latency| ![cost.label, rival.figure.label].contains(&latency.label));
    let show = |value: Option<f64>, figure: Figure, candidate: &Candidate| {
        let bound = if figure.is_lower_bound(&candidate.digest) { "≥ " } else { "" };
        value.map_or(NO_DATA.into(), |value| {
            format!("{bound}{}", show_value(value, figure.metric.unit))
        })
    };
    let row = |candidate: &Candidate| {
        (tuning.space.settings(candidate.variant).map(|(_, value)| short_value(value)))
            .chain([show(candidate.cost.map(|cost| cost.mean), cost, candidate)])
            .chain([show(rival.value(candidate), rival.figure, candidate)])
            .chain(latency.map(|latency| latency.show_mean(&candidate.digest)))
            .chain([candidate.digest.replications.to_string(), standing(tuning, candidate).into()])
            .collect()
    };
    let stride = front.len().div_ceil(MOST_ROWS);
    let shown = front.iter().enumerate().filter(|(index, candidate)| {
        index % stride == 0 || candidate.variant == tuning.choice.candidate.variant
    });
    let keys = tuning.space.varies.iter().map(|vary| vary.key.trim_start_matches("retry."));
    let figures = [cost, rival.figure].into_iter().chain(latency).map(|figure| figure.label);
    let header = keys.chain(figures).chain(["replications", ""]).map(String::from).collect();
    Block::Table(header, shown.map(|(_, candidate)| row(candidate)).collect())
}

pub(super) fn chart(tuning: &Tuning, front: &[&Candidate]) -> Chart {
    let (cost, rival) = (Figure::of(tuning.minimize), Rival::of(tuning));
    let group = |label, ink, belongs: fn(&Candidate) -> bool| {
        let members = tuning.candidates.iter().filter(|candidate| belongs(candidate));
        Series::new(label, ink, Style::Points, members.filter_map(|one| rival.place(one)).collect())
    };
    let line = front.iter().filter_map(|candidate| rival.place(candidate)).collect();
    let mut series = vec![
        group("misses a goal", Ink::Failed, |one| is_steady(one) && one.flaw.is_some()),
        group("no miss seen", Ink::Useful, |one| is_steady(one) && one.flaw.is_none()),
        Series::new("Pareto front", Ink::Baseline, Style::Line, line),
    ];
    let left_out = tuning.candidates.iter().filter(|candidate| !is_steady(candidate)).count();
    let mut subtitle = format!("{}.", tuning.choice.scenario.title.trim_end_matches('.'));
    if left_out == tuning.candidates.len() {
        series.push(group("ruled out", Ink::Failed, |_| true));
    } else if left_out > 0 {
        subtitle +=
            &format!(" Candidates ruled out whatever their cost are left out ({left_out}).");
    }
    series.retain(|series| !series.points.is_empty());
    let label =
        tuning.recommended().map_or("nearest miss", |_| standing(tuning, &tuning.choice.candidate));
    let callout =
        rival.place(&tuning.choice.candidate).map(|(x, y)| Callout { label: label.into(), x, y });
    let points = || series.iter().flat_map(|series| &series.points);
    let (x, y) = (cost.axis(points().map(|at| at.0)), rival.figure.axis(points().map(|at| at.1)));
    let plot = Plot { callouts: Vec::from_iter(callout), ..Plot::new(x, y, series) };
    Chart { name: "pareto".into(), title: heading(tuning), subtitle, body: Body::Plot(plot) }
}
