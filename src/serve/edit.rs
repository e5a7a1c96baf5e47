//! Writes a control's value into the scenario's text, and leaves the rest as it was typed.

use serde::Deserialize;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::refusal::Refusal;
use super::scenario_text::ScenarioText;

/// The base of a backoff that had none.
const FIRST_BASE: &str = "1s";
/// The other keys of a backoff, such as `max` and `jitter`, suit every kind.
const KEYS_OF_ONE_KIND: [(&str, &str); 4] = [
    ("factor", "exponential"),
    ("power", "polynomial"),
    ("offset", "polynomial"),
    ("from_zero", "polynomial"),
];

/// New values, as a scenario file spells them. A control that was not moved is absent.
#[derive(Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    pub workers: Option<String>,
    pub ordering: Option<String>,
    pub poison_rate: Option<String>,
    pub max_attempts: Option<String>,
    pub backoff_kind: Option<String>,
    pub backoff_base: Option<String>,
    pub wait: Option<String>,
}

pub fn apply(source: ScenarioText, changes: &Changes) -> Result<ScenarioText, Refusal> {
    source.refuse_oversized()?;
    if *changes == Changes::default() {
        return Ok(source);
    }
    // The scenario's own parser gives a mistake its line.
    source.draft()?;
    let mut document: DocumentMut = source.text.parse().map_err(Refusal::internal)?;
    let plain = [
        ("queue", "workers", &changes.workers),
        ("queue", "ordering", &changes.ordering),
        ("failures", "poison_rate", &changes.poison_rate),
        ("retry", "max_attempts", &changes.max_attempts),
        ("retry", "wait", &changes.wait),
    ];
    for (name, key, value) in plain {
        if let Some(value) = value {
            let value = value.parse::<i64>().map_or_else(|_| value.into(), Value::from);
            set(table(&mut document, name)?, key, value);
        }
    }
    if let Some(kind) = &changes.backoff_kind {
        set_backoff_kind(table(&mut document, "retry")?, kind);
    }
    if let Some(base) = &changes.backoff_base {
        set_backoff_base(table(&mut document, "retry")?, base)?;
    }
    Ok(ScenarioText { text: document.to_string(), ..source })
}

/// The table of this name, in whichever way it is written. A missing one is added at the end.
fn table<'d>(document: &'d mut DocumentMut, name: &str) -> Result<&'d mut Item, Refusal> {
    let item = document.entry(name).or_insert_with(|| Table::new().into());
    match item.is_table_like() {
        true => Ok(item),
        false => Err(Refusal::unusable(format!("`{name}` must be a table, such as [{name}]"))),
    }
}

fn entries(table: &mut Item) -> &mut dyn TableLike {
    table.as_table_like_mut().expect("the caller checked that it is a table")
}

/// Keeps the spaces and the comment around a value that was there.
fn set(table: &mut Item, key: &str, mut value: Value) {
    if let Some(old) = entries(table).get_mut(key).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
        return;
    }
    entries(table).remove(key);
    entries(table).insert(key, value.into());
    tidy(table);
}

/// An inline table that gained or lost an entry would keep the spaces of its old last one.
fn tidy(table: &mut Item) {
    if let Some(inline) = table.as_inline_table_mut()
        && !inline.to_string().trim().contains('\n')
    {
        inline.fmt();
    }
}

fn set_backoff_kind(retry: &mut Item, kind: &str) {
    let old = entries(retry).get_mut("backoff");
    let value = match old {
        _ if kind == "none" => kind.into(),
        Some(formula) if formula.is_table_like() => {
            for (key, owner) in KEYS_OF_ONE_KIND {
                if owner != kind && entries(formula).remove(key).is_some() {
                    tidy(formula);
                }
            }
            if !entries(formula).contains_key("base") {
                set(formula, "base", FIRST_BASE.into());
            }
            return set(formula, "kind", kind.into());
        }
        old => {
            let first = old.and_then(|old| old.as_value()).and_then(|old| match old {
                Value::Array(waits) => waits.get(0)?.as_str(),
                wait => wait.as_str(),
            });
            let is_a_wait =
                |text: &&str| retrysim::units::parse_duration(text).is_ok_and(|wait| wait > 0);
            let base = first.filter(is_a_wait).unwrap_or(FIRST_BASE);
            match kind {
                "fixed" => base.into(),
                _ => InlineTable::from_iter([("kind", kind), ("base", base)]).into(),
            }
        }
    };
    set(retry, "backoff", value);
}

fn set_backoff_base(retry: &mut Item, base: &str) -> Result<(), Refusal> {
    match entries(retry).get_mut("backoff") {
        Some(formula) if formula.is_table_like() => set(formula, "base", base.into()),
        Some(wait) if wait.is_str() => set(retry, "backoff", base.into()),
        _ => return Err(Refusal::unusable("this backoff has no base to change; edit its text")),
    }
    Ok(())
}
