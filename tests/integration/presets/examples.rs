//! Each bundled scenario that has a preset makes its point.

use super::*;

#[test]
fn a_fifo_group_waits_out_every_receive() {
    let expected = [("hol_blocked_seconds", 1_500.0), ("hol_blocked_messages", 1.0)];
    assert_means(&run(&bundled("brokers/sqs-fifo", &[])), &expected);
}

#[test]
fn the_eighth_receive_outlasts_the_outage() {
    let good_dead = |cap| mean(&run(&bundled("brokers/sqs-outage", &[cap])), "dead_lettered_good");
    // Those that arrive at 5/s in the outage's first 200 - 120 s have no receive left after it.
    assert!((good_dead("maxReceiveCount=5") / 400.0 - 1.0).abs() < 0.1);
    assert!(good_dead("maxReceiveCount=7") > 0.0);
    assert_eq!(good_dead("maxReceiveCount=8"), 0.0);
}

#[test]
fn most_of_a_lambda_dlq_is_good_until_failures_are_reported() {
    let throws = run(&bundled("brokers/lambda-batch", &[]));
    assert!(mean(&throws, "dead_lettered_good") > 0.5 * mean(&throws, "dead_lettered"));
    let reports = run(&bundled("brokers/lambda-batch", &["ReportBatchItemFailures=true"]));
    assert_eq!(mean(&reports, "dead_lettered_good"), 0.0);
}

#[test]
fn nacked_poison_takes_every_consumer_after_the_upgrade() {
    let on = |version| run(&bundled("brokers/rabbitmq-upgrade", &[version, "replications=3"]));
    let (before, after) = (on("version=4.2"), on("version=4.3"));
    assert!(before.summary.pace().keeps_up() && mean(&before, "dead_lettered") > 0.0);
    assert!(!after.summary.pace().keeps_up() && mean(&after, "dead_lettered") == 0.0);
}

#[test]
fn each_incident_on_a_preset_happens_and_its_hint_mends_it() {
    #[rustfmt::skip]
    let cases = [
        ("late-success", "dead_lettered_good", 1.0, "MaxAutoLockRenewalDuration=900", 0.0),
        ("poll-evicted", "completed", 0.0, "max.poll.records=200", 1_000.0),
        ("countdown-copied", "handler_runs", 13.0, "visibility_timeout=10800", 3.0),
        ("batch-timeout", "dead_lettered_good", 2_000.0, "BatchSize=30", 0.0),
    ];
    for (name, metric, harm, hint, mended) in cases {
        assert_means(&run(&incident(name, &[])), &[(metric, harm)]);
        assert_means(&run(&incident(name, &[hint])), &[(metric, mended)]);
    }
    let completed = |every| mean(&run(&incident("deploys-kill-long-jobs", &[every])), "completed");
    assert!(completed("restart.every=20min") == 0.0 && completed("restart.every=1h") > 1_000.0);
}

/// A file of `scenarios/incidents/`, by its name after the number.
fn incident(name: &str, overrides: &[&str]) -> Draft {
    let files = std::fs::read_dir(project("scenarios/incidents")).unwrap();
    let mut paths = files.map(|file| file.unwrap().path());
    let path = paths.find(|path| path.to_string_lossy().ends_with(&format!("-{name}.toml")));
    with(Draft::load(path.unwrap()).unwrap(), overrides)
}
