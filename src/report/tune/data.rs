//! A search's figures for programs: its CSV file and JSON.

use serde_json::{Value, json};

use super::labels::standing;
use super::{method, paste, table};
use crate::measure::metrics::{ARRIVED, GOOD_GIVEN_UP_SHARE, POISON_ARRIVED};
use crate::report::hazards::Finding;
use crate::report::json::{estimate_json, goal_json, settings_json};
use crate::report::{File, risk, sheet, variants};
use crate::study::tune::{Candidate, Tuning};

pub(super) fn sheet(tuning: &Tuning) -> File {
    let mut keys: Vec<&str> = Vec::new();
    for (key, _) in tuning.candidates.iter().flat_map(|candidate| &candidate.settings) {
        if !keys.contains(&&**key) {
            keys.push(key);
        }
    }
    let own = ["standing", "on_pareto_front", "cost", "cost_ci95"].map(String::from);
    let header = keys.iter().map(|key| variants::typed_cell(key)).chain(own);
    let header: Vec<_> = header.chain(variants::columns()).collect();
    let row = |(id, candidate): (usize, &Candidate)| {
        let value = |key: &&str| {
            let setting = candidate.settings.iter().find(|setting| setting.0 == *key);
            setting.map_or(String::new(), |(_, value)| variants::typed_cell(value))
        };
        let cost = candidate.sample.as_ref().and_then(|it| it.estimate(tuning.minimize));
        let figures: Vec<_> = match candidate.full.as_ref().or(candidate.sample.as_ref()) {
            Some(digest) => variants::cells(digest).collect(),
            None => variants::columns().map(|column| unsimulated(candidate, &column)).collect(),
        };
        (keys.iter().map(value))
            .chain([standing(tuning, id).into(), tuning.front.contains(&id).to_string()])
            .chain(variants::estimate_cells(cost))
            .chain(figures)
            .collect()
    };
    // A search has a row for each of its variants, and the user's own policy is not one of them.
    let is_listed =
        |(_, it): &(usize, &Candidate)| tuning.searched.is_empty() || !it.settings.is_empty();
    sheet::file(
        "tune.csv",
        &header,
        tuning.candidates.iter().enumerate().filter(is_listed).map(row),
    )
}

/// A cell of a candidate that closed forms alone have judged.
fn unsimulated(candidate: &Candidate, column: &str) -> String {
    match column {
        "replications_run" => "0".into(),
        _ if column == GOOD_GIVEN_UP_SHARE.name => sheet::number(candidate.risk.share),
        _ => String::new(),
    }
}

pub(super) fn json(tuning: &Tuning, verdict: &[String], findings: &[Finding]) -> Value {
    let (choice, chosen) = (&tuning.choice, tuning.chosen());
    let scenario = choice.check.scenario();
    let goals = |it: &Candidate| it.judgements.iter().flatten().map(goal_json).collect::<Value>();
    let member = |id: usize| {
        let candidate = &tuning.candidates[id];
        let figures = candidate.sample.as_ref();
        json!({
            "settings": settings_json(candidate.settings.clone()),
            "attempts": candidate.cap,
            "standing": standing(tuning, id),
            "good_given_up_share": candidate.risk.share,
            "outage_survived_seconds": candidate.outage_survived,
            "hazards": candidate.hazards,
            "cost": estimate_json(figures.and_then(|it| it.estimate(tuning.minimize)), tuning.minimize.unit),
            "goals": goals(candidate),
        })
    };
    let row = |(id, roles): (usize, Vec<_>)| {
        let mut row = member(id);
        let figures = tuning.candidates[id].sample.as_ref();
        for metric in table::COSTS {
            row[metric.name] = json!(figures.and_then(|it| it.mean(metric)));
        }
        row["roles"] = json!(roles);
        row
    };
    let figures =
        |it: &Candidate, settings| Some(variants::variant_json(settings, it.full.as_ref()?));
    let edges = choice.edges.iter().map(|edge| {
        json!({ "key": edge.key, "end": if edge.is_highest { "highest" } else { "lowest" } })
    });
    let confirmation =
        chosen.full.as_ref().filter(|full| chosen.flaw.is_none() && full.replications > 1);
    let confirmation = confirmation.map(|full| {
        let good = full.mean(ARRIVED).unwrap_or(0.0) - full.mean(POISON_ARRIVED).unwrap_or(0.0);
        json!({
            "replications": full.replications,
            "good_messages": (good * full.replications as f64).round() as u64,
            "goals": goals(chosen),
        })
    });
    let fits = tuning.recommended().is_some();
    json!({
        "title": scenario.title,
        "verdict": verdict,
        "recommended": fits.then(|| settings_json(choice.settings.clone())),
        "changes": settings_json(tuning.changes().to_vec()),
        "cap_is_untested": choice.is_untested,
        "risk": risk::json(&chosen.risk),
        "deciding_case": (tuning.cases.count() > 1).then(|| settings_json(tuning.cases.settings(choice.case))),
        "hazards": findings,
        "nearest_miss": (!fits).then(|| settings_json(chosen.settings.clone())),
        "toml": paste::toml(tuning).map(|(_, toml)| toml),
        "minimize": tuning.minimize.name,
        "goals": goals(chosen),
        "confirmation": confirmation,
        "edges": edges.collect::<Value>(),
        "before": tuning.own.and_then(|own| figures(&tuning.candidates[own], json!({}))),
        "after": figures(chosen, settings_json(chosen.settings.clone())),
        "table": table::rows(tuning).into_iter().map(row).collect::<Value>(),
        "pareto_front": tuning.front.iter().copied().map(member).collect::<Value>(),
        "candidates": tuning.candidates.iter().filter(|it| !it.settings.is_empty()).count(),
        "skipped": tuning.refused.as_ref().map_or(0, |(count, _)| *count),
        "method": method::sentences(tuning).join(" "),
    })
}
