//! The JSON Schema and the shell completions.

use retrysim::scenario::KEYS;
use serde_json::Value;

use crate::support::*;

fn printed(arguments: &[&str]) -> String {
    let done = retrysim(&project("")).args(arguments).assert().success();
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}

#[test]
fn the_committed_schema_is_current() {
    assert_is_current("docs/scenario.schema.json", &printed(&["schema"]));
}

#[test]
fn the_schema_offers_the_settings_of_the_chosen_preset() {
    let schema: Value = serde_json::from_str(&printed(&["schema"])).unwrap();
    let cases = schema["properties"]["broker"]["allOf"].as_array().unwrap();
    let sqs = cases.iter().find(|case| case["if"]["properties"]["preset"]["const"] == "sqs");
    let offered = &sqs.unwrap()["then"]["properties"];
    assert!(offered.get("maxReceiveCount").is_some() && offered.get("MaxDeliver").is_none());
}

/// The schema of the key `name` in a table, which may be one of several shapes.
fn child<'s>(schema: &'s Value, name: &str) -> Option<&'s Value> {
    let mut shapes = schema["anyOf"].as_array().into_iter().flatten().chain([schema]);
    let table = shapes.find(|shape| shape["properties"].get(name).is_some())?;
    assert_eq!(table["additionalProperties"], false, "a typo of {name} would pass");
    Some(&table["properties"][name])
}

#[test]
fn the_schema_describes_every_key_and_goal() {
    let schema: Value = serde_json::from_str(&printed(&["schema"])).unwrap();
    let at =
        |path: &str| path.split('.').try_fold(&schema, child).unwrap_or_else(|| panic!("{path}"));
    for key in KEYS.iter() {
        assert_eq!(at(key.path)["description"], key.meaning);
    }
    assert_eq!(at("job.service.p99")["allOf"][0]["$ref"], "#/definitions/duration");
    assert_eq!(at("retry.wait")["default"], "worker");
    assert!(at("goals.dead_lettered_good").is_object());
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = printed(&["completions", shell]);
        assert!(script.contains("check") && script.contains("threads"), "{shell}");
    }
    retrysim(&project("")).args(["completions", "csh"]).assert().code(2);
}
