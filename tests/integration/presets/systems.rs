//! The files of `tests/systems/`: failures that operators reported, each with its right value.

use super::*;

fn system(name: &str, overrides: &[&str]) -> Draft {
    let draft = Draft::load(project(&format!("tests/systems/{name}.toml"))).unwrap();
    with(with(draft, &["replications=1", "baseline=false"]), overrides)
}

/// Runs a file, and asserts that its verdict names this cause.
#[track_caller]
fn run_naming(draft: &Draft, cause: &str) -> retrysim::study::Run {
    let run = run(draft);
    assert_says(&retrysim::report::of_run(&run), cause);
    run
}

#[test]
fn a_rate_limited_job_outlasts_its_attempts() {
    let run = run_naming(&system("bullmq-rate-limit", &["baseline=true"]), "outage");
    // Runs start every 5.1 s, and the 13th is the first after the minute.
    assert_means(&run, &[("handler_runs", 13.0), ("completed", 1.0), ("dead_lettered", 0.0)]);
}

#[test]
fn a_stalled_job_leaves_its_attempts_unused() {
    let run = run_naming(
        &system("bullmq-stall-ignores-attempts", &[]),
        "`maxStalledCount` (1) overrides",
    );
    assert_means(&run, &[("handler_runs", 2.0), ("dead_lettered", 1.0)]);
}

#[test]
fn the_default_ceiling_cuts_an_hour_to_ten_minutes() {
    let draft = system("celery-backoff-ceiling", &["retry_jitter=false"]);
    run_naming(&draft, "`retry_backoff_max` (10 min by default) overrides");
    assert_eq!(waits(&draft), [600.0, 600.0]);
}

#[test]
fn no_job_outlasts_the_consumer_timeout() {
    let draft = system("celery-consumer-timeout", &[]);
    assert_means(&run_naming(&draft, "consumer_timeout"), &[("completed", 0.0)]);
    assert_eq!(run_starts(&draft), Vec::from_iter((0..8).map(|run| 1_800.0 * f64::from(run))));
}

#[test]
fn a_long_countdown_is_copied_each_hour() {
    let run = run_naming(&system("celery-delay-over-visibility", &[]), "visibility_timeout");
    assert_means(&run, &[("handler_runs", 1.0 + 6.0), ("duplicate_runs", 5.0)]);
}

#[test]
fn a_full_poll_gets_its_consumer_evicted() {
    let run = run_naming(&system("kafka-poll-evicted", &[]), "max.poll.");
    assert!(mean(&run, "duplicate_runs") > 1_000.0 && !run.summary.pace().keeps_up());
    let mended = super::run(&system("kafka-poll-evicted", &["max.poll.records=200"]));
    assert_means(&mended, &[("duplicate_runs", 0.0)]);
}

#[test]
fn one_stuck_record_stalls_a_share_partition() {
    let one =
        ["failures={}", "message=[{ fails = 'always' }]", "traffic.arrivals=even", "duration=2min"];
    let run = run_naming(&system("kafka-share-span", &one), "span");
    // The span of 2,000 is full after 4 s, and the record is stuck for 150 s.
    assert_means(&run, &[("completed", 1_999.0)]);
}

#[test]
fn the_age_limit_discards_a_backlog_unrun() {
    let run = run_naming(&system("lambda-age-in-backlog", &[]), "age limit");
    assert_means(&run, &[("handler_runs", 60.0), ("dead_lettered_good", 940.0)]);
}

#[test]
fn every_full_batch_times_out() {
    let draft = system("lambda-batch-timeout", &["duration=5min"]);
    let run = run_naming(&draft, "timeout-shorter-than-batch");
    assert!(mean(&run, "completed") == 0.0 && mean(&run, "dead_lettered_good") >= 2_000.0);
}

#[test]
fn a_window_fills_batches_with_poison() {
    let draft = system("lambda-batching-window", &["duration=20min"]);
    let run = run_naming(&draft, "batch-mate");
    assert!(mean(&run, "dead_lettered_good") > 0.9 * mean(&run, "dead_lettered"));
    // At 5/s the first batch is full, or its window over, at about 20 s.
    assert!((15.0..21.0).contains(&run_starts(&draft)[0]));
}

#[test]
fn throttled_messages_die_without_running() {
    let dead = |service| {
        let run = run_naming(&system("lambda-throttling", &[service]), "refused");
        assert_eq!(mean(&run, "handler_runs") + mean(&run, "dead_lettered_good"), 100.0);
        mean(&run, "dead_lettered_good")
    };
    let (quick, slow) = (dead("traffic.service=100ms"), dead("traffic.service=200ms"));
    assert!((7.0..13.0).contains(&quick) && slow > quick, "{quick} and {slow}");
}

#[test]
fn a_visibility_timeout_below_the_functions_is_never_offered() {
    let file = "tests/systems/lambda-visibility-below-timeout.toml";
    let folder = tempfile::tempdir().unwrap();
    let quick = ["--set", "replications=2", "--set", "traffic.rate=1/s"];
    let output = retrysim(folder.path())
        .arg("tune")
        .arg(project(file))
        .arg("--json")
        .args(quick)
        .output()
        .unwrap();
    let tuned: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(!tuned["toml"].to_string().contains("VisibilityTimeout = 30"), "{}", tuned["toml"]);
    let below = system("lambda-visibility-below-timeout", &["VisibilityTimeout=30"]);
    assert!(
        hazard(&below, "refused-setting").unwrap()["cause"]
            .to_string()
            .contains("`Timeout` (2 min)")
    );
}

#[test]
fn a_plain_nak_ignores_back_off() {
    let draft = system("nats-nak-ignores-backoff", &[]);
    run_naming(&draft, "a plain nak redelivers at once");
    assert_eq!(run_starts(&draft), [0.0, 0.01, 0.02, 0.03]);
}

#[test]
fn a_short_delay_waits_behind_a_long_one() {
    let draft = system("rabbitmq-shared-delay-queue", &[]);
    run_naming(&draft, "short-waits-behind-long");
    // "first" is back at 5402 s. "second", due at 3611 s, comes after it.
    assert_eq!(run_starts(&draft), [0.0, 1_801.0, 1_810.0, 5_402.0, 5_403.0]);
}

#[test]
fn a_success_without_its_lock_ends_in_the_dlq() {
    let draft = system("service-bus-late-success", &[]);
    assert_means(&run_naming(&draft, "lease"), &[("completed", 0.0), ("dead_lettered_good", 1.0)]);
    assert_eq!(run_starts(&draft), Vec::from_iter((0..10).map(|run| 300.0 * f64::from(run))));
}

#[test]
fn deploys_keep_long_jobs_from_ever_finishing() {
    let run = run_naming(&system("sidekiq-deploys-kill-long-jobs", &[]), "kill");
    // Five threads start anew after each of five deploys, and nothing else gets one.
    assert_means(
        &run,
        &[("handler_runs", 30.0), ("completed", 0.0), ("dead_lettered", 0.0), ("lost", 0.0)],
    );
}

#[test]
fn check_sees_long_jobs_that_are_listed_beside_generated_traffic() {
    let outline = system("sidekiq-deploys-kill-long-jobs", &[]).outline().unwrap();
    let report = retrysim::report::of_check(&retrysim::study::check::check(&outline));
    assert_says(&report, "scale-in-kills-runs");
    assert_says(&report, "6 listed messages");
}

#[test]
fn check_does_not_say_that_a_queue_keeps_up_when_listed_jobs_can_never_finish() {
    let outline = system("sidekiq-deploys-kill-long-jobs", &["restart={ every = '20min' }"]);
    assert_eq!(retrysim::study::check::check(&outline.outline().unwrap()).keeps_up(), None);
}

#[test]
fn active_job_and_sidekiq_add_up() {
    let run =
        run_naming(&system("sidekiq-under-active-job", &[]), "until `retry` (25) is reached too");
    assert_means(&run, &[("handler_runs", 30.0), ("dead_lettered", 1.0)]);
}

#[test]
fn spring_cloud_streams_names_are_not_spring_kafkas() {
    let poison = ["queue.workers=1", "message=[{ service = '1s', fails = 'always' }]"];
    let borrowed = system("spring-cloud-stream", &poison);
    run_naming(&borrowed, "is a setting of spring-cloud-stream");
    assert_eq!(waits(&with(borrowed, &["preset=spring-cloud-stream"])), [0.1, 0.2, 0.4, 0.8]);
}

#[test]
fn scale_in_is_noticed_only_at_the_timeout() {
    let draft = system("temporal-scale-in", &[]);
    run_naming(&draft, "scale-in");
    assert_fate(&draft, 1, 300.0, "DLQ");
}
