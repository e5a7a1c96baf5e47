//! Changes the kind of a scenario's backoff, so that changing it back gives the same backoff.
//!
//! What the new kind cannot hold is set aside in a comment at the end of the text. It then lasts
//! through a reload, a link and a download, as the rest of the text does.

use toml_edit::{DocumentMut, InlineTable, Item, Value};

use super::document::{entries, remove, set, table};
use super::refusal::Refusal;
use crate::units::parse_duration;

const SET_ASIDE: &str = "# Backoff set aside, ";
const OF_THE_PRESET: &str = "the preset's";
/// The base of a backoff that had none.
const FIRST_BASE: &str = "1s";
/// The other keys of a backoff, such as `max` and `jitter`, suit every kind.
const KEYS_OF_ONE_KIND: [(&str, &str); 4] = [
    ("factor", "exponential"),
    ("power", "polynomial"),
    ("offset", "polynomial"),
    ("from_zero", "polynomial"),
];

/// A backoff that the scenario had.
pub struct Former {
    pub kind: String,
    /// `None` if a preset gave it.
    value: Option<Value>,
}

impl Former {
    fn parse(line: &str) -> Option<Self> {
        let (kind, value) = line.trim_end().strip_prefix(SET_ASIDE)?.split_once(": ")?;
        let value = if value == OF_THE_PRESET { None } else { Some(value.parse().ok()?) };
        Some(Self { kind: kind.into(), value })
    }

    fn line(&self) -> String {
        let value = self.value.as_ref().map_or(OF_THE_PRESET.into(), Value::to_string);
        format!("{SET_ASIDE}{}: {value}\n", self.kind)
    }

    /// The keys that only its own kind takes.
    fn own_keys(&self) -> impl Iterator<Item = (&str, &Value)> {
        let formula = self.value.as_ref().and_then(Value::as_inline_table);
        let keys = KEYS_OF_ONE_KIND.into_iter().map(|(key, _)| key);
        keys.filter_map(move |key| Some((key, formula?.get(key)?)))
    }

    /// Whether it is more than a base and the keys that suit every kind.
    fn is_particular(&self) -> bool {
        self.value.as_ref().is_none_or(Value::is_array) || self.own_keys().next().is_some()
    }
}

/// The backoffs that the text has set aside, oldest first.
pub fn set_aside(text: &str) -> Vec<Former> {
    text.lines().filter_map(Former::parse).collect()
}

/// The text with a backoff of another `kind`. `old_kind` is the one that its control shows.
pub fn with_kind(text: &str, old_kind: &str, kind: &str) -> Result<String, Refusal> {
    let mut formers = set_aside(text);
    let rest: String =
        text.split_inclusive('\n').filter(|line| Former::parse(line).is_none()).collect();
    let mut document: DocumentMut = rest.parse().map_err(Refusal::internal)?;
    let retry = table(&mut document, "retry")?;
    if old_kind != "none" {
        formers.retain(|former| former.kind != old_kind);
        formers
            .push(Former { kind: old_kind.into(), value: retry.get("backoff").map(on_one_line) });
    } else if let Some(last) = formers.iter().rev().find_map(|former| former.value.clone()) {
        set(retry, "backoff", last);
    }
    match formers.iter().find(|former| former.kind == kind) {
        _ if kind == "none" => set(retry, "backoff", kind.into()),
        Some(Former { value: None, .. }) => remove(retry, "backoff"),
        Some(Former { value: Some(list), .. }) if list.is_array() => {
            set(retry, "backoff", list.clone());
        }
        former => {
            convert(retry, kind);
            let formula = entries(retry).get_mut("backoff").filter(|new| new.is_table_like());
            if let Some((formula, former)) = formula.zip(former) {
                former.own_keys().for_each(|(key, value)| set(formula, key, value.clone()));
            }
        }
    }
    // With no backoff left, the last one is all that has the base and the shared keys.
    let last = formers.pop_if(|_| kind == "none");
    formers.retain(|former| former.kind != kind && former.is_particular());
    formers.extend(last);
    let mut text = document.to_string();
    if !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text + &formers.iter().map(Former::line).collect::<String>())
}

/// A value with no comments, however it was written.
fn on_one_line(item: &Item) -> Value {
    let mut value = match (item.as_table_like(), item.as_array()) {
        (Some(formula), _) => {
            Value::from_iter(formula.iter().map(|(key, value)| (key, on_one_line(value))))
        }
        (_, Some(waits)) => Value::from_iter(waits.iter().map(|wait| on_one_line(&wait.into()))),
        _ => item.as_value().cloned().unwrap_or("none".into()),
    };
    value.decor_mut().clear();
    value
}

/// Keeps the base, and every key that the new kind takes.
fn convert(retry: &mut Item, kind: &str) {
    let value = match entries(retry).get_mut("backoff") {
        Some(formula) if formula.is_table_like() => {
            let foreign = KEYS_OF_ONE_KIND.into_iter().filter(|&(_, owner)| owner != kind);
            foreign.for_each(|(key, _)| remove(formula, key));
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
            let is_a_wait = |text: &&str| parse_duration(text).is_ok_and(|wait| wait > 0);
            let base = first.filter(is_a_wait).unwrap_or(FIRST_BASE);
            match kind {
                "fixed" => base.into(),
                _ => InlineTable::from_iter([("kind", kind), ("base", base)]).into(),
            }
        }
    };
    set(retry, "backoff", value);
}

pub fn set_base(retry: &mut Item, base: &str) -> Result<(), Refusal> {
    match entries(retry).get_mut("backoff") {
        Some(formula) if formula.is_table_like() => set(formula, "base", base.into()),
        Some(wait) if wait.is_str() => set(retry, "backoff", base.into()),
        _ => return Err(Refusal::unusable("this backoff has no base to change; edit its text")),
    }
    Ok(())
}
