//! A JSON Schema for scenario files, made from the table of keys, so that editors complete them.

use serde_json::{Map, Value, json};

use super::presets::{Form, PRESETS, Preset, Setting};
use super::read::{KEYS, Key, Kind};

const UNIT: &str = "ns|us|µs|μs|ms|msecs?|millis|(nano|micro|milli)?seconds?|s|secs?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?";
const AMOUNT: &str = "[0-9._]+";

/// The schema, given the name and meaning of each metric that a goal may name.
pub fn json<'m>(metrics: impl IntoIterator<Item = (&'m str, &'m str)>) -> Value {
    let bound = json!({ "type": ["number", "string"] });
    let goals: Map<_, _> = (metrics.into_iter())
        .map(|(name, meaning)| {
            (name.into(), json!({ "description": meaning, "allOf": [shared("goal")] }))
        })
        .collect();
    let unit = any_case(UNIT);
    let duration = format!("({AMOUNT}\\s*({unit})[, ]*)+|[Pp][0-9.TtWwDdHhMmSs]+");
    let zero = json!({ "const": 0 });
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "retrysim scenario",
        "definitions": {
            "duration": { "anyOf": [text(&format!("0|{duration}"), &["250ms", "30s", "1h30m"]), zero] },
            "rate": { "anyOf": [
                text(&format!("0|{AMOUNT}([Ee][-+]?[0-9]+)?\\s*(/| per )\\s*({unit}|{duration})"), &["100/s", "30/min"]),
                zero,
            ] },
            "share": { "anyOf": [
                text(&format!("{AMOUNT}([Ee][-+]?[0-9]+)?\\s*(%|ppm)|0|0?\\.[0-9]+"), &["1%"]),
                { "type": "number", "minimum": 0, "exclusiveMaximum": 1 },
            ] },
            "goal": {
                "type": "object",
                "properties": { "at_most": bound, "at_least": bound },
                "additionalProperties": false,
                "minProperties": 1,
            },
        },
    });
    extend(&mut schema, table(""));
    extend(
        &mut schema["properties"]["goals"],
        json!({ "properties": goals, "additionalProperties": false }),
    );
    extend(&mut schema["properties"]["broker"], broker());
    schema
}

/// Offers each preset's settings. It forbids nothing, since every setting has many spellings.
fn broker() -> Value {
    let setting = |setting: &Setting| {
        let mut schema =
            json!({ "description": format!("{} ({})", setting.meaning, setting.allowed()) });
        if let Form::Word(words) = setting.form {
            schema["examples"] = json!(words);
        }
        (setting.name, schema)
    };
    let settings = |preset: &&Preset| {
        let version = (!preset.versions.is_empty())
            .then(|| ("version", json!({ "examples": preset.versions })));
        let properties: Value =
            version.into_iter().chain(preset.settings.iter().map(setting)).collect();
        json!({
            "if": { "properties": { "preset": { "const": preset.name } }, "required": ["preset"] },
            "then": { "properties": properties },
        })
    };
    let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
    json!({
        "properties": {
            "preset": { "description": "The system.", "anyOf": words(&names) },
            "from": { "description": "An infrastructure file or folder that holds the settings.", "type": "string" },
            "queue": { "description": "With `from`: which queue, if there are several." },
            "vars": { "description": "With `from`: values for its variables.", "type": "object" },
            "var_files": { "description": "With `from`: files of such values." },
        },
        "anyOf": [{ "required": ["preset"] }, { "required": ["from"] }],
        "allOf": PRESETS.iter().map(settings).collect::<Value>(),
    })
}

fn extend(schema: &mut Value, more: Value) {
    if let (Value::Object(schema), Value::Object(more)) = (schema, more) {
        schema.extend(more);
    }
}

fn shared(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn text(pattern: &str, examples: &[&str]) -> Value {
    json!({ "type": "string", "pattern": format!("^\\s*({pattern})\\s*$"), "examples": examples })
}

/// A schema's patterns have no flag for ignoring case.
fn any_case(pattern: &str) -> String {
    let either = |letter: char| match letter {
        'a'..='z' => format!("[{}{letter}]", letter.to_ascii_uppercase()),
        '-' => "[-_ ]?".into(),
        _ => letter.into(),
    };
    pattern.chars().map(either).collect()
}

/// The list is what an editor offers; the pattern also lets other spellings pass.
fn words(words: &[&str]) -> [Value; 2] {
    let pattern = format!("^({})$", any_case(&words.join("|")));
    [json!({ "enum": words }), json!({ "type": "string", "pattern": pattern })]
}

fn table(path: &str) -> Value {
    let properties: Map<_, _> =
        KEYS.children(path).map(|key| (key.name().into(), property(key))).collect();
    let mut schema =
        json!({ "type": "object", "properties": properties, "additionalProperties": false });
    // A preset may supply the cap or the backoff, and `check` needs no workers.
    let required: Vec<_> = KEYS
        .children(path)
        .filter(|key| {
            key.meaning.starts_with("Required.")
                && !matches!(path, "queue" | "retry" | "retry.backoff")
        })
        .map(Key::name)
        .collect();
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

fn property(key: &Key) -> Value {
    let mut schema = json!({ "description": key.meaning });
    if let Ok(default) = key.default.parse::<toml::Value>() {
        schema["default"] = json!(default);
    }
    let (duration, own_table) = (shared("duration"), || table(key.table_path()));
    let durations = json!({ "type": "array", "items": duration, "minItems": 1 });
    let whole = json!({ "type": "integer", "minimum": 0 });
    let words_or =
        |names: &[&str], others: &[Value]| json!({ "anyOf": ([&words(names), others].concat()) });
    let shape = match key.kind {
        // Ids and keys are often numbers.
        Kind::Text => json!({ "type": ["string", "number"] }),
        Kind::Names => json!({ "type": ["string", "array"], "items": { "type": "string" } }),
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Whole => whole,
        Kind::WholeOr(word) => words_or(&[word], &[whole]),
        Kind::Number if key.meaning.contains("percentage") => {
            json!({ "anyOf": [{ "type": "number", "minimum": 0 }, shared("share")] })
        }
        Kind::Number => json!({ "type": "number", "minimum": 0 }),
        Kind::Duration => json!({ "allOf": [duration] }),
        Kind::Durations => json!({ "anyOf": [duration, durations] }),
        Kind::Rate => json!({ "allOf": [shared("rate")] }),
        Kind::Share => json!({ "allOf": [shared("share")] }),
        Kind::Words(names) => words_or(names, &[]),
        Kind::WordsOrShare(names) => {
            words_or(names, &[shared("share"), text(&format!("[-+±]{AMOUNT}\\s*%?"), &["+20%"])])
        }
        Kind::Distribution => json!({ "anyOf": [duration, own_table()] }),
        Kind::Waits => words_or(&["none"], &[duration, durations, own_table()]),
        Kind::Table => own_table(),
        Kind::Tables => {
            json!({ "anyOf": [{ "type": "array", "items": own_table() }, own_table()] })
        }
        Kind::Open => json!({ "type": "object" }),
    };
    extend(&mut schema, shape);
    schema
}
