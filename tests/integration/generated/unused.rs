//! A key that a report calls unused can be removed, and no metric changes.

use std::cell::LazyCell;

use retrysim::scenario::presets::PRESETS;
use retrysim::study::Run;
use retrysim::{Draft, report};

use super::generator::{Generator, Reach};
use super::seeds;
use crate::support::*;

fn unused(run: &Run) -> Vec<String> {
    serde_json::from_value(report::of_run(run).json["unused"].clone()).unwrap()
}

fn remove(table: &mut toml::Table, path: &str) -> Option<toml::Value> {
    table.remove(path).or_else(|| {
        let (first, rest) = path.split_once('.')?;
        remove(table.get_mut(first)?.as_table_mut()?, rest)
    })
}

/// Removes each unused key of the scenario in turn, and gives how many there were.
fn assert_unused_keys_change_nothing(text: &str) -> usize {
    let scenario = draft(text, &[]).check().unwrap();
    let first = LazyCell::new(|| retrysim::run(&scenario).unwrap());
    let mut removed = 0;
    for key in scenario.unused_keys().filter(|key| !key.contains("[[")) {
        let mut table: toml::Table = text.parse().unwrap();
        let found =
            remove(&mut table, key).or_else(|| remove(&mut table, &format!("broker.{key}")));
        assert!(found.is_some(), "`{key}` is called unused, but was not given:\n{text}");
        // Another key may need it to be there.
        let Ok(without) = draft(&table.to_string(), &[]).check() else { continue };
        let second = retrysim::run(&without).unwrap();
        assert!(
            first.summary.outcomes == second.summary.outcomes,
            "`{key}` has an effect:\n{text}"
        );
        removed += 1;
    }
    removed
}

#[test]
fn removing_an_unused_key_changes_no_metric() {
    let scenario = |seed| Generator::new(seed).scenario(Reach::Everything);
    let removed: usize =
        seeds(600).map(|seed| assert_unused_keys_change_nothing(&scenario(seed))).sum();
    assert!(removed > 600, "only {removed} keys were tried");
}

#[test]
fn an_age_limit_on_a_single_attempt_leaves_the_risk_exact() {
    let text = "duration = '30s'
        queue = { workers = 1, ordering = 'strict' }
        traffic = { rate = '1/s', service = '1s' }
        failures.transient_rate = '10%'
        retry = { max_attempts = 1, max_age = '2s' }";
    assert_eq!(assert_unused_keys_change_nothing(text), 1);
    assert_means(&run(&draft(text, &[])), &[("good_given_up_share", 0.1)]);
}

#[test]
fn jitter_that_is_never_drawn_leaves_the_risk_exact() {
    // Every run takes longer than the queue keeps its message.
    let text = "duration = '30s'
        queue = { workers = 8, retention = '1s' }
        traffic = { rate = '1/s', service = '2s' }
        failures.transient_rate = '10%'
        retry = { max_attempts = 1, backoff = { kind = 'fixed', base = '1s', jitter = 'full' } }";
    assert_eq!(assert_unused_keys_change_nothing(text), 1);
    assert_means(&run(&draft(text, &[])), &[("good_given_up_share", 1.0)]);
}

#[test]
fn what_poison_would_do_has_no_say_in_the_pace_where_there_is_none() {
    let text = "duration = '10s'
        queue = { workers = 1, ordering = 'strict' }
        traffic = { rate = '1/s', service = '250ms' }
        failures = { transient_rate = '1%', poison_effect = 'crash' }
        retry = { max_attempts = 1, crash.returns = 'never' }
        dlq.lane = 'hold'";
    assert_eq!(assert_unused_keys_change_nothing(text), 2);
    // One message in a hundred stops the only lane for good.
    assert!(!run(&draft(text, &[])).summary.pace().keeps_up());
}

#[test]
fn a_setting_that_turns_retries_on_is_not_unused() {
    let text = "queue.workers = 1
        message = [{ service = '1s', fails = 'always' }]
        broker = { preset = 'celery', retry_backoff = 1 }";
    let alone = run(&draft(text, &[]));
    assert_eq!((mean(&alone, "poison_runs"), unused(&alone)), (4.0, vec![]));
    assert_eq!(unused(&run(&draft(text, &["broker.max_retries=3"]))).len(), 1);
}

#[test]
fn removing_an_unused_setting_of_a_preset_changes_no_metric() {
    let scenario = |seed| Generator::new(seed).with_preset(PRESETS[seed as usize % PRESETS.len()]);
    let opens = |text: &String| Draft::parse("test.toml", text).unwrap().check().is_ok();
    let removed: usize = seeds(600)
        .map(scenario)
        .filter(opens)
        .map(|text| assert_unused_keys_change_nothing(&text))
        .sum();
    assert!(removed > 50, "only {removed} settings were tried");
}

#[test]
fn an_age_limit_ends_crashes_that_use_up_no_attempt() {
    // Runs start every 2 s, and the sixth fails at 11 s, past the limit.
    let run = run(&draft(
        "duration = '1h'
         queue = { workers = 1, restart = '1s' }
         message = [{ service = '1s', fails = 'always' }]
         failures.poison_effect = 'crash'
         retry = { max_attempts = 1, max_age = '10s', crash = { count = 'free' } }",
        &[],
    ));
    assert_eq!((mean(&run, "poison_runs"), unused(&run)), (6.0, vec![]));
}

#[test]
fn overtaking_frees_a_lane_while_the_only_lease_runs_out() {
    let run = run(&draft(
        "queue = { workers = 1, ordering = 'strict', lease = '30s' }
         traffic.service = '1s'
         message = [{ fails = 'always' }, { fails = 0 }]
         retry = { max_attempts = 1, wait = 'lease', overtake = true }",
        &[],
    ));
    assert_eq!((mean(&run, "hol_blocked_seconds"), unused(&run)), (1.0, vec![]));
}

#[test]
fn a_nack_that_escapes_the_delivery_limit_is_not_unused() {
    assert_eq!(unused(&run(&bundled("brokers/rabbitmq-upgrade", &["version=4.3"]))), [""; 0]);
}
