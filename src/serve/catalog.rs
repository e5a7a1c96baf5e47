//! What the picker offers: every file under `scenarios/`, and the lessons.

use include_dir::{Dir, include_dir};
use retrysim::{Draft, lesson};
use serde_json::{Value, json};

use super::refusal::SCENARIO_BYTES;
use super::scenario_text::ScenarioText;

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
/// Small enough to play back whole, and made for that.
const OPENING: &str = "pile-up";

pub fn all(own: Option<ScenarioText>) -> Value {
    let opening = if own.is_some() { "own" } else { OPENING };
    let mut entries: Vec<_> = own.map(|own| entry("own", "Your file", own)).into_iter().collect();
    add_folder(&SCENARIOS, &mut entries);
    for lesson in lesson::all() {
        let name = format!("lesson-{}", lesson.number);
        let source =
            ScenarioText { name: name.clone(), text: lesson.scenario(lesson::CLASSIC_SEED) };
        let mut entry = entry(&name, "Lessons", source);
        entry["title"] = format!("Lesson {}: {}", lesson.number, lesson.title).into();
        entries.push(entry);
    }
    json!({ "opening": opening, "entries": entries, "most_bytes": SCENARIO_BYTES })
}

fn add_folder(folder: &Dir, entries: &mut Vec<Value>) {
    let path = folder.path().to_string_lossy().replace('\\', "/");
    let group = match path.split_at_checked(1) {
        Some((first, rest)) => first.to_uppercase() + rest,
        None => "Scenarios".into(),
    };
    for file in
        folder.files().filter(|file| file.path().extension().is_some_and(|end| end == "toml"))
    {
        let name: String = file.path().file_stem().unwrap_or_default().to_string_lossy().into();
        let id = if path.is_empty() { name.clone() } else { format!("{path}/{name}") };
        let text = String::from_utf8_lossy(file.contents()).replace("\r\n", "\n");
        entries.push(entry(&id, &group, ScenarioText { name, text }));
    }
    folder.dirs().for_each(|inner| add_folder(inner, entries));
}

fn entry(id: &str, group: &str, source: ScenarioText) -> Value {
    let title = Draft::parse(id, &source.text).ok().and_then(|draft| draft.get("title"));
    let title = title.as_ref().and_then(toml::Value::as_str).unwrap_or(&source.name);
    json!({ "id": id, "group": group, "title": title, "source": source })
}
