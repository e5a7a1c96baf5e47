//! The commands speak a system's own words.

use retrysim::report;
use retrysim::scenario::presets::PRESETS;
use retrysim::study::tune::default_space;
use serde_json::{Value, json};

use super::*;

/// What a command prints, whatever its answer, when started in `folder`.
fn printed(folder: &std::path::Path, arguments: &str) -> String {
    let output = retrysim(folder).args(arguments.split(' ')).output().unwrap();
    assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The same, in a new folder that has a copy of a bundled scenario as `s.toml`.
fn printed_for(scenario: &str, arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = project(&format!("scenarios/brokers/{scenario}.toml"));
    std::fs::copy(file, folder.path().join("s.toml")).unwrap();
    printed(folder.path(), arguments)
}

#[test]
fn presets_lists_them_and_shows_one_in_full() {
    let list = printed(&project(""), "presets");
    assert!(PRESETS.iter().all(|preset| list.contains(&format!("  {} ", preset.name))));
    let shown = printed(&project(""), "presets RabbitMQ --set delivery-limit=3");
    for part in ["retry.max_attempts = 4  # from delivery-limit", "Measured", "Assumed"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(printed(&project(""), "presets sqs").contains("never run against the real system"));
    retrysim(&project("")).args(["presets", "zeromq"]).assert().code(2);
}

#[test]
fn every_starter_keeps_up_and_dead_letters_its_poison() {
    let folder = tempfile::tempdir().unwrap();
    for preset in PRESETS {
        printed(folder.path(), &format!("init {0}.toml --broker {0}", preset.name));
        let starter = Draft::load(folder.path().join(format!("{}.toml", preset.name))).unwrap();
        let run = run(&with(starter, &["duration=20min", "replications=1", "baseline=false"]));
        assert!(mean(&run, "completed") > 0.9 * mean(&run, "arrived"), "{}", preset.name);
        let given_up = if preset.name == "cloud-tasks" { "lost" } else { "dead_lettered" };
        assert!(mean(&run, given_up) > 0.0, "{}", preset.name);
        assert_eq!(report::of_run(&run).json["unused"], json!([]), "{}", preset.name);
    }
}

#[test]
fn tune_answers_with_the_systems_own_settings() {
    let tuned = |arguments: &str| -> Value {
        let command = format!("tune s.toml --json --set replications=3 {arguments}");
        serde_json::from_str(&printed_for("sqs-outage", &command)).unwrap()
    };
    let cap_alone = tuned("--vary max_receive_count=5..10");
    let table = "[broker]\npreset = \"sqs\"\nmaxReceiveCount = 8\nVisibilityTimeout = 30\n";
    assert_eq!(cap_alone["toml"], table);
    // Two receives waste the least, if the second comes after the outage.
    let both = tuned("--set traffic.rate=1/s --minimize wasted_worker_seconds");
    let expected = json!({ "broker.maxReceiveCount": 2, "broker.VisibilityTimeout": 600 });
    assert_eq!(both["recommended"], expected);
}

#[test]
fn tune_searches_only_what_a_system_allows() {
    let space = |preset, lines| -> Vec<String> {
        let varies = default_space(&one_poison(preset, lines, &[])).into_iter();
        varies
            .map(|vary| format!("{} {}..{}", vary.key, vary.values[0], vary.values.last().unwrap()))
            .collect()
    };
    assert_eq!(
        space("pubsub", ""),
        ["broker.max_delivery_attempts 5..100", "broker.minimum_backoff 0..600"]
    );
    assert_eq!(space("kafka-share", ""), ["broker.group.share.delivery.count.limit 2..10"]);
    assert_eq!(space("rabbitmq", "version = '4.2'"), ["broker.delivery-limit 0..99"]);
    assert_eq!(space("sidekiq", "[retry]\nmax_attempts = 3"), ["retry.max_attempts 1..100"]);
    assert!(space("nats", "[retry]\nbackoff = '1s'")[1].starts_with("retry.backoff "));
    for preset in PRESETS {
        let draft = one_poison(preset.name, "", &[]);
        for vary in default_space(&draft) {
            for value in &vary.values {
                let variant = with(draft.clone(), &[&format!("{}={value}", vary.key)]);
                variant.outline().unwrap_or_else(|error| panic!("{error}"));
            }
        }
    }
}

#[test]
fn compare_shows_what_a_migration_changes() {
    let command =
        "compare s.toml --vary broker.preset=sqs,sidekiq --set retry=5 --set replications=3";
    let shown = printed_for("sqs-outage", command).split_whitespace().collect::<Vec<_>>().join(" ");
    for part in ["sqs: maxReceiveCount 5", "sidekiq 8.1: retry 5", "6 attempts"] {
        assert!(shown.contains(part), "{shown}");
    }
    let good_dead = |preset| {
        let draft = bundled("brokers/sqs-outage", &["retry=5", preset, "replications=3"]);
        mean(&run(&draft), "dead_lettered_good")
    };
    assert!(good_dead("preset=sqs") > 0.0 && good_dead("preset=sidekiq") == 0.0);
}

#[test]
fn check_names_the_systems_settings_in_its_fixes() {
    let fixes = |scenario, overrides: &str| {
        let json = printed_for(scenario, &format!("check s.toml --json --set {overrides}"));
        serde_json::from_str::<Value>(&json).unwrap()["hazards"].to_string()
    };
    assert!(fixes("sqs-outage", "traffic.service=40s").contains("`VisibilityTimeout = 120`"));
    assert!(fixes("sqs-outage", "maxReceiveCount=3").contains("`maxReceiveCount = 8`"));
    let shown = printed_for("sqs-outage", "check s.toml");
    assert!(shown.contains("sqs: maxReceiveCount 5") && shown.contains("Assumed"), "{shown}");
    assert!(fixes("lambda-batch", "BatchSize=5").contains("ReportBatchItemFailures"));
    assert!(fixes("rabbitmq-upgrade", "version=4.3").contains("basic.reject"));
}
