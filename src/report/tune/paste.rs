//! The recommendation as TOML.
//!
//! TOML allows a table only once, so a fragment could not be added to a file. Each table that
//! changes is given whole, to take the place of the old one.

use toml::Value;

use crate::report::figures::listed;
use crate::report::{Block, Section};
use crate::scenario::KEYS;
use crate::study::tune::Tuning;

pub(super) fn section(tuning: &Tuning) -> Option<Section> {
    let (replaced, toml) = toml(tuning).filter(|_| !tuning.changes().is_empty())?;
    let heading = format!("Paste this into the scenario, in place of its {}", listed(&replaced));
    Some(Section::new(heading, Block::Code(toml)))
}

/// The names of what is replaced, and the text that replaces it.
pub(super) fn toml(tuning: &Tuning) -> Option<(Vec<String>, String)> {
    let given = &tuning.cases.draft;
    tuning.is_advice().then_some(())?;
    // Its `[broker]` would have the file's settings in place of `from`.
    #[cfg(feature = "infra")]
    given.followed().is_none().then_some(())?;
    let tuned = &tuning.choice.draft;
    // A broker's setting may be named without its table.
    let varied = tuning.choice.settings.iter().filter_map(|(key, _)| {
        let top = KEYS.find(key.split(['.', '[']).next()?).map(|key| key.path);
        top.filter(|top| tuned.get(top).is_some()).or(Some("broker"))
    });
    let changed =
        (KEYS.children("").map(|key| key.path)).filter(|name| tuned.get(name) != given.get(name));
    let mut names: Vec<&str> = varied.chain(changed).collect();
    names.sort_unstable();
    names.dedup();
    let mut parts: Vec<_> =
        names.into_iter().filter_map(|name| Some(part(name, &tuned.get(name)?))).collect();
    // A bare key after a heading would fall into that table.
    parts.sort_by_key(|(name, _)| name.starts_with('['));
    let (names, texts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    (!names.is_empty()).then(|| (names, texts.join("\n")))
}

/// A top-level key's name as a file has it, and its text.
fn part(name: &str, value: &Value) -> (String, String) {
    let (heading, tables) = match value {
        Value::Table(_) => (format!("[{name}]"), std::slice::from_ref(value)),
        Value::Array(items) if items.iter().all(Value::is_table) => {
            (format!("[[{name}]]"), &items[..])
        }
        _ => return (name.into(), line(name, value)),
    };
    let text = |table: &toml::Table| {
        format!(
            "{heading}\n{}",
            table.iter().map(|(key, value)| line(key, value)).collect::<String>()
        )
    };
    let texts: Vec<_> = tables.iter().filter_map(Value::as_table).map(text).collect();
    (heading, texts.join("\n"))
}

fn line(key: &str, value: &Value) -> String {
    match key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        true => format!("{key} = {value}\n"),
        false => format!("{} = {value}\n", Value::from(key)),
    }
}
