//! How the answer was reached.

use super::labels::{short_key, short_value};
use crate::report::figures::listed;
use crate::report::variants::some_of;
use crate::study::tune::{Condensed, Tuning, Unsimulated};
use crate::study::vary::Vary;
use crate::units::{show_count, show_duration, show_number};

pub(super) fn facts(tuning: &Tuning) -> Vec<(String, String)> {
    let lists = [("Searched", &tuning.searched), ("Cases", &tuning.cases.varies)];
    let lists = lists.into_iter().filter(|(_, varies)| !varies.is_empty());
    (lists.map(|(label, varies)| (label.into(), values(varies))))
        .chain([("Method".into(), sentences(tuning).join(" "))])
        .collect()
}

fn values(varies: &[Vary]) -> String {
    let keys = varies.iter().map(|vary| {
        let values: Vec<_> = vary.values.iter().map(|value| short_value(value)).collect();
        match values.as_slice() {
            [first, second, .., last] if values.len() > 6 => {
                format!("{}: {first}, {second} and on to {last}", short_key(&vary.key))
            }
            _ => format!("{}: {}", short_key(&vary.key), values.join(", ")),
        }
    });
    keys.collect::<Vec<_>>().join("; ")
}

pub(super) fn sentences(tuning: &Tuning) -> Vec<String> {
    let screened = format!(
        "Closed forms screened {}.",
        show_count(tuning.candidates.len() as f64, "candidate")
    );
    let sampled = tuning.candidates.iter().filter(|it| it.sample.is_some()).count() as f64;
    let chosen = tuning.chosen();
    let simulated = match (tuning.unsimulated, &chosen.sample, &chosen.full) {
        (_, Some(_), Some(full)) if full.replications == 1 => {
            format!("Nothing is random, so {} simulated once.", were(sampled))
        }
        (_, Some(sample), Some(full)) => format!(
            "{} simulated for {}, to give the table, and the answer for {} on other seeds.",
            were(sampled),
            show_count(sample.replications as f64, "replication"),
            full.replications
        ),
        (Some(Unsimulated::TooLarge), ..) => {
            return vec![
                screened,
                "The scenario is too large to simulate, and cannot be condensed.".into(),
            ];
        }
        _ => return vec![screened, "Nothing was simulated.".into()],
    };
    let followed = "The table follows each message to its end, and adds up worker time wasted over";
    let horizon =
        tuning.condensed.as_ref().map(|it| it.horizon).or(tuning.choice.check.scenario().duration);
    let over = format!(
        "{followed} {}.",
        horizon.map_or("all the traffic".into(), |it| show_duration(it) + " of traffic")
    );
    [screened, simulated]
        .into_iter()
        .chain(tuning.condensed.iter().flat_map(condensed))
        .chain([over])
        .collect()
}

fn were(count: f64) -> String {
    format!("{} {}", show_number(count), if count == 1.0 { "was" } else { "were" })
}

fn condensed(how: &Condensed) -> Vec<String> {
    let mut parts = Vec::from_iter(
        how.stretch.map(|it| format!("an ordinary stretch of {}", show_duration(it))),
    );
    if !how.outages.is_empty() {
        let lengths = some_of(how.outages.iter().map(|&lasts| show_duration(lasts)).collect());
        parts.push(format!(
            "{} of {lengths}",
            if how.outages.len() == 1 { "an outage" } else { "outages" }
        ));
    }
    let cut = (!parts.is_empty()).then(|| {
        format!("What was simulated is {}, each weighted by how often it occurs.", listed(&parts))
    });
    let thinned = (how.thinning > 1.0).then(|| {
        format!(
            "Traffic and workers were both divided by up to {}, which keeps the load and overstates latency a little.",
            show_number(how.thinning)
        )
    });
    cut.into_iter().chain(thinned).collect()
}
