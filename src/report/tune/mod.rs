//! The report of a search.

mod charts;
mod data;
mod labels;
mod method;
mod paste;
mod table;
mod verdict;

use super::figures::{show_goal, show_standing};
use super::hazards::findings;
use super::variants::{Figure, show_pace};
use super::{Block, Report, Section, describe};
use crate::study::Digest;
use crate::study::tune::Tuning;

/// The verdict, the settings to paste, the figures and the files of a search.
pub fn of_tuning(tuning: &Tuning) -> Report {
    let check = &tuning.choice.check;
    let findings = findings(check);
    let verdict = super::cut::leading([check.scenario()], verdict::sentences(tuning, &findings));
    let mut sections = Vec::from_iter(paste::section(tuning));
    sections.extend([table::section(tuning), goals(tuning)]);
    sections.push(Section::new("How it was found", Block::Facts(method::facts(tuning))));
    sections.extend(before_and_after(tuning));
    sections
        .push(Section::for_page("The scenario", Block::Facts(describe::facts(check.scenario()))));
    Report {
        title: check.scenario().title.clone(),
        sections,
        charts: charts::all(tuning),
        sheets: vec![data::sheet(tuning)],
        json: data::json(tuning, &verdict, &findings),
        passed: tuning.recommended().is_some(),
        verdict,
    }
}

fn before_and_after(tuning: &Tuning) -> Option<Section> {
    let after = match tuning.recommended() {
        Some(_) if !tuning.is_advice() => labels::standing(tuning, tuning.choice.candidate),
        Some(_) => "after",
        None => "nearest miss",
    };
    let own = tuning.own.filter(|&own| own != tuning.choice.candidate);
    let before = own.and_then(|own| Some(("before", tuning.candidates[own].full.as_ref()?)));
    let sides: Vec<(&str, &Digest)> =
        before.into_iter().chain([(after, tuning.chosen().full.as_ref()?)]).collect();
    let mut figures = Figure::headlines(sides.iter().map(|side| side.1));
    for metric in tuning.goals.iter().map(|goal| goal.metric).chain([tuning.minimize]) {
        if figures.iter().all(|figure| figure.metric != metric)
            && sides[0].1.estimate(metric).is_some()
        {
            figures.push(Figure::of(metric));
        }
    }
    let row = |label: &str, cell: &dyn Fn(&(&str, &Digest)) -> String| {
        std::iter::once(label.into()).chain(sides.iter().map(cell)).collect()
    };
    let mut rows = vec![row("keeps up", &|side| show_pace(side.1.pace).into())];
    rows.extend(figures.iter().map(|figure| row(figure.label, &|side| figure.show(side.1))));
    let heading = match tuning.condensed {
        Some(_) => "Figures, from the weighted stretches",
        None => "Figures, as the run command gives them",
    };
    Some(Section::for_page(heading, Block::Table(row("", &|side| side.0.into()), rows)))
}

fn goals(tuning: &Tuning) -> Section {
    let goals = tuning.goals.iter().zip(&tuning.chosen().judgements);
    let lines = goals.enumerate().map(|(index, (&goal, judgement))| {
        let assumed = if index + tuning.assumed >= tuning.goals.len() { " (assumed)" } else { "" };
        let standing =
            judgement.as_ref().map_or("not judged, as it needs a simulation".into(), show_standing);
        format!("{}{assumed}: {standing}", show_goal(goal))
    });
    Section::new("Goals", Block::Lines(lines.collect()))
}
