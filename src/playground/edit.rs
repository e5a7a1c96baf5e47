//! Writes what the page changed into the scenario's text, and leaves the rest as it was typed.

use serde::Deserialize;
use toml_edit::DocumentMut;

use super::document::{remove, set, set_path, table};
use super::refusal::Refusal;
use super::scenario_text::ScenarioText;
use super::{backoff, ending};

/// What a file of arrivals replaces.
const ARRIVAL_KEYS: [&str; 10] = [
    "rate",
    "count",
    "trace",
    "counts",
    "rates",
    "column",
    "scale",
    "time_column",
    "date_order",
    "decimal",
];

/// New values, as a scenario file spells them. A control that was not moved is absent.
#[derive(Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    workers: Option<String>,
    ordering: Option<String>,
    poison_rate: Option<String>,
    max_attempts: Option<String>,
    backoff_kind: Option<String>,
    backoff_base: Option<String>,
    wait: Option<String>,
    /// The name of a file to use, in each of the ways that there are.
    trace: Option<String>,
    counts: Option<String>,
    rates: Option<String>,
    samples: Option<String>,
}

/// The text with these changes, and with an end if they took its end away.
pub fn apply(source: ScenarioText, changes: &Changes) -> Result<ScenarioText, Refusal> {
    source.refuse_oversized()?;
    match *changes == Changes::default() {
        true => Ok(source),
        false => Ok(ending::settled(&source, write(&source, changes)?)),
    }
}

/// The text with these changes and no other.
pub fn write(source: &ScenarioText, changes: &Changes) -> Result<ScenarioText, Refusal> {
    // The scenario's own parser gives a mistake its line.
    let draft = source.draft()?;
    let text = match &changes.backoff_kind {
        Some(kind) => {
            // The backoff can be read even where the other settings make no sense together.
            let policy = draft.outline().map(|outline| outline.scenario.settings().backoff_kind);
            let written = draft.get("retry.backoff.kind");
            let written = written.as_ref().and_then(toml::Value::as_str);
            backoff::with_kind(&source.text, policy.ok().or(written).unwrap_or("none"), kind)?
        }
        None => source.text.clone(),
    };
    let mut document: DocumentMut = text.parse().map_err(Refusal::internal)?;
    let plain = [
        ("queue.workers", &changes.workers),
        ("queue.ordering", &changes.ordering),
        ("failures.poison_rate", &changes.poison_rate),
        ("retry.max_attempts", &changes.max_attempts),
        ("retry.wait", &changes.wait),
    ];
    for (path, value) in plain {
        value.iter().try_for_each(|value| set_path(&mut document, path, value))?;
    }
    if let Some(base) = &changes.backoff_base {
        backoff::set_base(table(&mut document, "retry")?, base)?;
    }
    let files = [("trace", &changes.trace), ("counts", &changes.counts), ("rates", &changes.rates)];
    for (key, file) in files {
        file.iter().try_for_each(|file| take_arrivals_from(&mut document, key, file))?;
    }
    if let Some(file) = &changes.samples {
        let samples = [("kind", "samples"), ("file", file)];
        set(table(&mut document, "traffic")?, "service", samples.into_iter().collect());
    }
    Ok(source.with(document.to_string()))
}

/// The text with these keys set, as `--set` would set them.
pub fn with_settings(text: &str, settings: &[(String, String)]) -> Result<String, Refusal> {
    let mut document: DocumentMut = text.parse().map_err(Refusal::internal)?;
    settings.iter().try_for_each(|(path, value)| set_path(&mut document, path, value))?;
    Ok(document.to_string())
}

fn take_arrivals_from(document: &mut DocumentMut, key: &str, file: &str) -> Result<(), Refusal> {
    // The file has a length of its own, which a `duration` would cut. The comments above that key
    // are often the scenario's heading.
    if let Some((duration, _)) = document.remove_entry("duration") {
        let above = duration.leaf_decor().prefix().and_then(|above| above.as_str());
        let text = format!("{}{document}", above.unwrap_or_default());
        *document = text.parse().map_err(Refusal::internal)?;
    }
    let traffic = table(document, "traffic")?;
    ARRIVAL_KEYS.into_iter().for_each(|old| remove(traffic, old));
    set(traffic, key, file.into());
    Ok(())
}
