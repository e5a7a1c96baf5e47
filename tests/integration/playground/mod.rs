//! The playground's answers, asked for as its page asks. `serve` has what HTTP adds.

mod controls;
mod playback;

use std::fs;

use rayon::prelude::*;
use retrysim::lesson;
use retrysim::playground::Request;
use serde_json::{Value, json};

use crate::support::{assert_means, bundled, project, run};

pub const SMALL: &str = r#"duration = "1min"
[queue]
workers = 2
[traffic]
rate = "5/s"
service = { kind = "exponential", mean = "100ms" }
[failures]
poison_rate = "5%"
[retry]
max_attempts = 3
"#;

fn ask(request: Value) -> Value {
    answer(serde_json::from_value(request).unwrap())
}

/// The answer, or else the refusal.
fn answer(request: Request) -> Value {
    let control = request.control();
    match request.answer(&control) {
        Ok(answer) => serde_json::from_slice(&answer).unwrap(),
        Err(refusal) => json!(refusal),
    }
}

pub fn source(text: &str) -> Value {
    json!({ "name": "test", "text": text })
}

pub fn run_request(text: &str, preview: bool, follow: Option<&str>) -> Value {
    let view = json!({ "preview": preview, "chart_width": 900, "follow": follow });
    json!({ "ask": "run", "source": source(text), "view": view })
}

fn result(text: &str) -> Value {
    ask(run_request(text, false, None))
}

fn edit(text: &str, changes: Value) -> Value {
    ask(json!({ "ask": "edit", "source": source(text), "changes": changes }))
}

fn text_of(name: &str) -> String {
    fs::read_to_string(project(&format!("scenarios/{name}.toml"))).unwrap()
}

#[test]
fn the_opening_scenario_piles_up_only_in_strict_order() {
    // The poison arrives at 4.5 s and lasts 5 x 0.25 + 1 + 2 + 4 + 8 = 16.25 s. The 32 messages
    // that arrive meanwhile wait 15.75, 15.25, ... 0.25 s for it: 32 x 8 s.
    let both = [("dead_lettered", 1.0), ("wasted_worker_seconds", 1.25), ("completed", 79.0)];
    let strict = run(&bundled("pile-up", &[]));
    assert_means(&strict, &both);
    assert_means(&strict, &[("hol_blocked_messages", 32.0), ("hol_blocked_seconds", 256.0)]);
    let concurrent = run(&bundled("pile-up", &["queue.ordering=concurrent"]));
    assert_means(&concurrent, &both);
    assert_means(&concurrent, &[("hol_blocked_seconds", 0.0), ("delay_added_seconds", 0.0)]);
}

#[test]
fn the_picker_has_every_scenario_and_lesson() {
    let catalog = ask(json!({ "ask": "catalog" }));
    let entries = catalog["entries"].as_array().unwrap();
    let has = |text: &str| entries.iter().any(|entry| entry["source"]["text"] == text);
    let mut paths = vec![project("scenarios")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            assert!(has(&fs::read_to_string(&path).unwrap()), "{} is missing", path.display());
        }
    }
    assert_eq!(catalog["lessons"].as_array().unwrap().len(), lesson::all().len());
    assert!(entries.iter().any(|entry| entry["id"] == catalog["opening"]));
}

#[test]
fn a_preview_is_the_first_replication_and_says_so() {
    let text = SMALL.replace("1min", "1h");
    let (preview, full) = (ask(run_request(&text, true, None)), result(&text));
    assert_eq!([&preview["replications"], &preview["replications_wanted"]], [1, 10]);
    assert_eq!(preview["figures"], result(&format!("replications = 1\n{text}"))["figures"]);
    assert_eq!((&full["replications"], &full["playback"]), (&json!(10), &preview["playback"]));
    assert_eq!(ask(run_request(SMALL, true, None))["replications"], 10, "too small to need one");
}

#[test]
fn each_step_of_a_lesson_shows_the_figures_of_its_key() {
    lesson::all().par_iter().for_each(|lesson| {
        let seed = u64::MAX - u64::from(lesson.number);
        let questions = lesson.handout(seed).unwrap().exercise.questions;
        let sheet =
            ask(json!({ "ask": "lesson", "number": lesson.number, "seed": seed.to_string() }));
        let mut answered = 0;
        for step in sheet["steps"].as_array().unwrap() {
            let text = step["source"]["text"].as_str().unwrap();
            let result = ask(run_request(text, false, step["follow"].as_str()));
            assert!(result["playback"].is_object(), "{text}");
            for asked in step["questions"].as_array().unwrap() {
                let question = &questions[asked["number"].as_u64().unwrap() as usize - 1];
                let shown = result["lesson_figures"][asked["figure"].as_str().unwrap()].as_str();
                let in_key = question.reading.show(question.simulated);
                match question.reading.printed_in {
                    lesson::PrintedIn::JobRow(job) => {
                        assert!(
                            shown.unwrap().split(", ").any(|row| row == format!("{job} {in_key}"))
                        );
                    }
                    _ => assert_eq!(shown, Some(in_key.as_str()), "{}", question.text),
                }
                answered += 1;
            }
        }
        assert_eq!(answered, questions.len());
    });
    for (number, seed, cause) in [(9, "1", "numbered 1 to 8"), (1, "-1", "whole number")] {
        let refusal = ask(json!({ "ask": "lesson", "number": number, "seed": seed }));
        assert!(refusal["message"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn an_opened_file_stands_for_any_path_that_ends_in_its_name() {
    let text = "extends = '../base.toml'\ntraffic.trace = 'logs\\monday.csv'";
    let files = [
        ("base.toml", "queue.workers = 1\nretry.max_attempts = 3"),
        ("monday.csv", "at_s,service_s,fails\n0,2,always\n"),
    ];
    let ask_with = |count| {
        let files =
            files[..count].iter().map(|&(name, text)| (name.into(), text.as_bytes().into()));
        let request: Request = serde_json::from_value(run_request(text, false, None)).unwrap();
        answer(request.with_files(files.collect()))
    };
    assert!(ask_with(0)["message"].as_str().unwrap().contains("base.toml"));
    assert!(ask_with(1)["message"].as_str().unwrap().contains("monday.csv"));
    assert_eq!(ask_with(2)["lesson_figures"]["Worker-seconds wasted"], "6");
}

#[test]
fn a_message_that_never_arrives_costs_only_its_story() {
    let result = ask(run_request(&text_of("three-jobs"), false, Some("D")));
    assert!(result["no_story"]["message"].as_str().unwrap().contains("`D`"));
    assert!(result["story"].is_null() && result["figures"].is_array());
}
