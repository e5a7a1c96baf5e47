//! What each control shows for a scenario, and why one cannot be moved.

use serde::Serialize;
use serde_json::{Value, json};

use super::refusal::Refusal;
use super::scenario_text::ScenarioText;
use super::{backoff, edit};
use crate::scenario::Draft;
use crate::units::{parse_share, write_duration};

#[derive(Default, Serialize)]
struct Control {
    /// As a scenario file spells it. The page adds it to its choices if it is not among them.
    value: String,
    is_locked: bool,
    /// Choices that this scenario cannot take.
    barred: Vec<&'static str>,
    /// Choices that it can go back to, which the page adds too.
    former: Vec<String>,
    note: Option<&'static str>,
}

impl Control {
    fn showing(value: impl ToString) -> Self {
        Self { value: value.to_string(), ..Self::default() }
    }

    fn noting(self, applies: bool, note: &'static str) -> Self {
        Self { note: self.note.or(applies.then_some(note)), ..self }
    }

    fn locked_if(self, applies: bool, reason: &'static str) -> Self {
        Self { is_locked: self.is_locked || applies, ..self.noting(applies, reason) }
    }
}

/// The text and its controls. The text goes back even if it has a mistake, which the next change
/// may mend.
pub fn after(edited: ScenarioText) -> Value {
    match read(&edited) {
        Ok(controls) => json!({ "text": edited.text, "controls": controls }),
        Err(mistake) => json!({ "text": edited.text, "mistake": mistake }),
    }
}

fn read(source: &ScenarioText) -> Result<Value, Refusal> {
    let draft = source.draft()?;
    let settings = draft.check()?.settings();
    let (kind, base) = (settings.backoff_kind, settings.backoff_base.map(write_duration));
    let backoff = draft.get("retry.backoff");
    let is_from_preset = backoff.is_none() && kind != "none";
    let has_no_base = base.is_none() || backoff.is_none_or(|backoff| backoff.is_array());
    let cap = settings.max_attempts.map_or("unlimited".into(), |cap| cap.to_string());
    let workers = Control::showing(settings.workers)
        .noting(draft.get("scale").is_some(), "At the start; [[scale]] changes it later.");
    let former = backoff::set_aside(&source.text).into_iter().map(|former| former.kind).collect();
    let kind = Control { former, ..Control::showing(kind) }
        .locked_if(settings.wait == "lease" && kind == "none", "The lease is the only wait.")
        .noting(is_from_preset, "The preset's backoff. Another choice replaces it.")
        .noting(kind == "list", "A list of waits: edit it in the text.");
    let base = Control { is_locked: has_no_base, ..Control::showing(base.unwrap_or_default()) };
    let barred = if settings.has_lease { Vec::new() } else { vec!["lease"] };
    let controls = [
        ("workers", workers),
        ("ordering", Control::showing(settings.ordering)),
        ("poison_rate", poison_rate(&draft)),
        ("max_attempts", Control::showing(cap)),
        ("backoff_kind", kind),
        ("backoff_base", base),
        ("wait", Control { barred, ..Control::showing(settings.wait) }),
    ];
    let has_preset = draft.get("broker").is_some();
    let finish = |(name, mut control): (&str, Control)| {
        if has_preset && !control.is_locked && !can_write(source, name, &control.value) {
            (control.is_locked, control.note) = (true, Some("Set under [broker]: edit it there."));
        }
        (name.to_owned(), json!(control))
    };
    Ok(Value::Object(controls.into_iter().map(finish).collect()))
}

/// A key that a `[broker]` setting already gives is refused, even with the same value.
fn can_write(source: &ScenarioText, name: &str, value: &str) -> bool {
    // Not every kind that can be shown can be written, but this one always can.
    let value = if name == "backoff_kind" { "none" } else { value };
    let changes = serde_json::from_value(json!({ name: value })).expect("it names a control");
    edit::write(source, &changes)
        .is_ok_and(|edited| edited.draft().is_ok_and(|draft| draft.check().is_ok()))
}

fn poison_rate(draft: &Draft) -> Control {
    let share = match draft.get("failures.poison_rate") {
        Some(toml::Value::String(text)) => parse_share(&text).ok(),
        other => other.and_then(|number| number.as_float()),
    };
    // Rounding hides the error of the multiplication, and no digit that a person would type.
    let percent = (share.unwrap_or(0.0) * 1e14).round() / 1e12;
    let giving = |list, key: &str| {
        let list = draft.get(list);
        let entries = list.as_ref().and_then(toml::Value::as_array).map_or(&[][..], Vec::as_slice);
        (entries.iter().filter(|entry| entry.get(key).is_some()).count(), entries.len())
    };
    let (own_rates, jobs) = giving("job", "poison_rate");
    Control::showing(format!("{percent}%"))
        .locked_if(jobs > 0 && own_rates == jobs, "Every [[job]] has a rate of its own.")
        .noting(own_rates > 0, "For each [[job]] with no rate of its own.")
        .noting(giving("deploy", "poison_rate").0 > 0, "A [[deploy]] adds poison of its own.")
        .noting(giving("message", "fails").0 > 0, "A [[message]] with `fails` is exempt.")
}
