//! The report of a search.

mod change;
mod front;
mod labels;
mod paste;
mod verdict;

use serde_json::{Value, json};

use super::figures::{show_goal, show_standing};
use super::hazards::{Finding, findings};
use super::json::{estimate_json, goal_json, settings_json};
use super::variants::{self, Figure, show_pace};
use super::{Block, File, Report, Section, describe, sheet};
use crate::study::Digest;
use crate::study::tune::{Candidate, Tuning};
use crate::units::{show_count, show_number};
use labels::{short_value, standing};

/// The verdict, the settings to paste, the figures and the files of a search.
pub fn of_tuning(tuning: &Tuning) -> Report {
    let (choice, findings) = (&tuning.choice, findings(&tuning.choice.check));
    let (verdict, front) = (verdict::sentences(tuning, &findings), front::of(tuning));
    let mut sections = Vec::from_iter(paste::section(tuning));
    let mut facts = describe::facts(&choice.scenario);
    facts.extend([("Searched".into(), searched(tuning)), ("Method".into(), method(tuning))]);
    sections.extend([
        Section::new("Figures, as the run command gives them", before_and_after(tuning)),
        goals(tuning),
        Section::new(front::heading(tuning), front::table(tuning, &front)),
        Section::new("What was simulated", Block::Facts(facts)),
    ]);
    Report {
        title: choice.scenario.title.clone(),
        sections,
        charts: vec![front::chart(tuning, &front)],
        sheets: vec![candidates_sheet(tuning, &front)],
        json: json(tuning, &verdict, &findings, &front),
        passed: tuning.recommended().is_some(),
        verdict,
    }
}

fn before_and_after(tuning: &Tuning) -> Block {
    let after = match tuning.recommended() {
        Some(_) if tuning.choice.is_untested => "cheapest",
        Some(_) => "after",
        None => "nearest miss",
    };
    let before = tuning.before.iter().map(|before| ("before", &before.digest));
    let sides: Vec<(&str, &Digest)> =
        before.chain([(after, &tuning.choice.candidate.digest)]).collect();
    let mut figures = Figure::headlines(sides.iter().map(|side| side.1));
    for metric in tuning.goals.iter().map(|goal| goal.metric).chain([tuning.minimize]) {
        if figures.iter().all(|figure| figure.metric != metric) {
            figures.push(Figure::of(metric));
        }
    }
    let row = |label: &str, cell: &dyn Fn(&(&str, &Digest)) -> String| {
        std::iter::once(label.into()).chain(sides.iter().map(cell)).collect()
    };
    let mut rows = vec![row("keeps up", &|side| show_pace(side.1.pace).into())];
    rows.extend(figures.iter().map(|figure| row(figure.label, &|side| figure.show(side.1))));
    Block::Table(row("", &|side| side.0.into()), rows)
}

fn goals(tuning: &Tuning) -> Section {
    let (heading, judgements) = match &tuning.choice.confirmation {
        Some(fresh) => ("Goals, on fresh seeds", &fresh.judgements),
        None => ("Goals", &tuning.choice.candidate.judgements),
    };
    let lines = judgements.iter().enumerate().map(|(index, judgement)| {
        let assumed = if index + tuning.assumed >= judgements.len() { " (assumed)" } else { "" };
        format!("{}{assumed}: {}", show_goal(judgement.goal), show_standing(judgement))
    });
    Section::new(heading, Block::Lines(lines.collect()))
}

fn searched(tuning: &Tuning) -> String {
    let keys = tuning.space.varies.iter().map(|vary| {
        let values: Vec<_> = vary.values.iter().map(|value| short_value(value)).collect();
        match values.as_slice() {
            [first, second, .., last] if values.len() > 6 => {
                format!("{}: {first}, {second} and on to {last}", vary.key)
            }
            _ => format!("{}: {}", vary.key, values.join(", ")),
        }
    });
    keys.collect::<Vec<_>>().join("; ")
}

fn method(tuning: &Tuning) -> String {
    let counts = tuning.candidates.iter().map(|candidate| candidate.digest.replications);
    let spent = match counts.clone().max() {
        Some(1) => "once each, as nothing is random".into(),
        _ => format!(
            "{} replications in all, most on those that stayed in the running",
            show_number(counts.sum::<usize>() as f64)
        ),
    };
    format!(
        "{}, {spent}; for those that met the goals, the front includes what their unfinished \
         messages go on to cost",
        show_count(tuning.candidates.len() as f64, "candidate")
    )
}

fn candidates_sheet(tuning: &Tuning, front: &[&Candidate]) -> File {
    let keys = tuning.space.varies.iter().map(|vary| variants::typed_cell(&vary.key));
    let own = ["standing", "on_pareto_front", "cost", "cost_ci95"].map(String::from);
    let header: Vec<_> = keys.chain(own).chain(variants::columns()).collect();
    let row = |candidate: &Candidate| {
        let on_front = front.iter().any(|member| member.variant == candidate.variant);
        (tuning.space.settings(candidate.variant).map(|(_, value)| variants::typed_cell(value)))
            .chain([standing(tuning, candidate).into(), on_front.to_string()])
            .chain(variants::estimate_cells(candidate.cost))
            .chain(variants::cells(&candidate.digest))
            .collect()
    };
    sheet::file("tune.csv", &header, tuning.candidates.iter().map(row))
}

fn json(tuning: &Tuning, verdict: &[String], findings: &[Finding], front: &[&Candidate]) -> Value {
    let (choice, recommended) = (&tuning.choice, tuning.recommended());
    let settings = |variant| settings_json(tuning.space.settings(variant));
    let chosen = &choice.candidate;
    let member = |candidate: &&Candidate| {
        json!({
            "settings": settings(candidate.variant),
            "standing": standing(tuning, candidate),
            "cost": estimate_json(candidate.cost, tuning.minimize.unit),
            "goals": candidate.judgements.iter().map(goal_json).collect::<Value>(),
        })
    };
    let edges = choice.edges.iter().map(|edge| {
        json!({ "key": edge.key, "end": if edge.is_highest { "highest" } else { "lowest" } })
    });
    json!({
        "title": choice.scenario.title,
        "verdict": verdict,
        "recommended": recommended.map(|_| settings_json(choice.settings.clone())),
        "cap_is_untested": choice.is_untested,
        "hazards": findings,
        "nearest_miss": recommended.is_none().then(|| settings(chosen.variant)),
        "toml": paste::toml(tuning).map(|(_, toml)| toml),
        "minimize": tuning.minimize.name,
        "goals": chosen.judgements.iter().map(goal_json).collect::<Value>(),
        "confirmation": choice.confirmation.as_ref().map(|fresh| json!({
            "replications": fresh.replications,
            "good_messages": fresh.good_messages,
            "random_outages": fresh.random_outages,
            "goals": fresh.judgements.iter().map(goal_json).collect::<Value>(),
        })),
        "edges": edges.collect::<Value>(),
        "before": tuning.before.as_ref().map(|before| variants::variant_json(json!({}), &before.digest)),
        "after": variants::variant_json(settings(chosen.variant), &chosen.digest),
        "pareto_front": front.iter().map(member).collect::<Value>(),
        "candidates": tuning.candidates.len(),
        "skipped": tuning.refused.as_ref().map_or(0, |(count, _)| *count),
    })
}
