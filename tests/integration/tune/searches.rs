//! `--vary` and `--minimize` search as told.

use retrysim::study::tune::default_space;

use super::*;

#[test]
fn caps_that_closed_forms_rule_out_are_not_simulated() {
    let report = tuned(&[], &[CAPS]);
    assert_eq!((cap(&report), &report.json["edges"]), (&json!(7), &json!([])));
    // The user's own cap is 3, and 5 and 6 are in the table.
    let spent = column(&report, "tune.csv", "replications_run");
    assert_eq!(spent, ["0", "0", "10", "0", "3", "3", "10", "3", "3"]);
    assert_eq!(
        column(&report, "tune.csv", "standing")[5..8],
        ["misses a goal", "recommended", "costs more"]
    );
    assert_eq!(report.json["confirmation"]["replications"], 10);
}

#[test]
fn minimize_alone_searches_caps_and_waits_and_keeps_the_jitter() {
    // Runs at 0, 30 and 90 s.
    let least = tuning(draft(OUTAGE, &["replications=3"]), &[], Some("wasted_worker_seconds"));
    let changes = &of_tuning(&least).json["changes"];
    assert_eq!(
        *changes,
        json!({ "retry.backoff": { "kind": "exponential", "base": "30s", "factor": 2 } })
    );

    let space = default_space(&draft(OUTAGE, &["retry.backoff.jitter=full"]));
    assert_eq!(space[1].values.len(), 4);
    assert!(space[1].values.iter().all(|backoff| backoff.contains("full")));
}

#[test]
fn a_hazard_loses_to_a_candidate_without_it_whatever_it_saves() {
    // The dead letters of cap 7 are 63 s old, and expire on arrival unless they are kept for longer.
    let dlq = ["dlq={ retention = '1min', clock = 'arrival' }", "retry.max_attempts=7"];
    let report = tuned(&dlq, &["dlq.retention=1min,14d"]);
    assert_eq!(report.json["recommended"], json!({ "dlq.retention": "14d" }));
}

#[test]
fn a_goal_is_met_only_if_its_interval_is() {
    let waste = run(&draft(OUTAGE, &["retry.max_attempts=7"]))
        .summary
        .estimate("wasted_worker_seconds")
        .unwrap();
    let goal = format!("goals.wasted_worker_seconds.at_most={}", (waste.mean + waste.high()) / 2.0);
    let report = tuned(&[&goal], &["retry.max_attempts=7"]);
    assert_eq!(report.json["recommended"], Value::Null);
}

#[test]
fn an_answer_at_either_end_of_the_range_is_flagged() {
    assert_says(&tuned(&[], &["retry.max_attempts=4..7"]), "is the highest tried");
    assert_says(&tuned(&[], &["retry.max_attempts=8..9"]), "is the lowest tried");
}

#[test]
fn dropping_does_not_win() {
    for goals in ["goals={}", "goals={ dead_lettered_good = { at_most = 0 } }"] {
        assert_eq!(cap(&tuned(&["retry.exhausted=drop", goals], &[CAPS])), 7);
    }
}

#[test]
fn a_queue_that_does_not_keep_up_does_not_win() {
    // The load is 2.5 workers. Fewer would cost less, and give up nothing.
    let overrides = ["traffic.service=1250ms", "outage=[]", "duration=1h", "replications=3"];
    let report = of_tuning(&tuning(
        draft(OUTAGE, &overrides),
        &["queue.workers=1..5"],
        Some("fleet_worker_seconds"),
    ));
    assert_eq!(report.json["recommended"], json!({ "queue.workers": 3 }));
}

#[test]
fn dead_letters_that_fall_past_the_end_still_count() {
    // The one message runs at 0 s and, past the end, at 30 min and 60 min. It needs the third run.
    let overrides = [
        "traffic={ service = '1s' }",
        "outage=[]",
        "message=[{ fails = 2 }]",
        "retry.backoff=30min",
    ];
    let two = run(&draft(OUTAGE, &[&overrides[..], &["retry.max_attempts=2"]].concat()));
    assert_eq!(mean(&two, "dead_lettered_good"), 0.0);
    assert_eq!(cap(&tuned(&overrides, &[CAPS])), 3);
}

#[test]
fn waste_that_falls_past_the_end_still_counts() {
    // The poison costs three runs under either backoff, but the longer shows only one in time.
    let overrides = [
        "traffic={ service = '1s' }",
        "outage=[]",
        "message=[{ fails = 'always' }, { fails = 1 }]",
    ];
    let report = tuned(&overrides, &["retry.backoff=1h,1s"]);
    assert_eq!(column(&report, "tune.csv", "cost"), ["4", "4"]);
    assert_eq!(report.json["recommended"], json!({ "retry.backoff": "1s" }));
}

#[test]
fn poison_that_is_never_given_up_does_not_win() {
    let overrides = ["traffic={ service = '1s' }", "message=[{ fails = 'always' }]"];
    let report = tuned(&overrides, &["retry.max_attempts=unlimited"]);
    assert!(!report.passed);
    assert_says(&report, "leaves messages unresolved");
}

#[test]
fn a_candidate_that_is_refused_is_skipped() {
    let report = tuned(&NOTHING_RANDOM, &["retry.max_attempts=0..9"]);
    assert_eq!((cap(&report), &report.json["skipped"]), (&json!(7), &json!(1)));
    assert_says(&report, "retry.max_attempts=0");
}

#[test]
fn when_nothing_fits_it_exits_1_with_the_nearest_miss() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.toml"), OUTAGE).unwrap();
    let arguments = ["tune", "s.toml", "--vary", "retry.max_attempts=1..6", "--json"];
    let result = retrysim(folder.path()).args(arguments).assert().code(1);
    let json: Value = serde_json::from_slice(&result.get_output().stdout).unwrap();
    assert_eq!(json.get("recommended"), Some(&Value::Null));
    assert_eq!(json["nearest_miss"], json!({ "retry.max_attempts": 6 }));
    for file in ["tune.csv", "pareto.svg", "risk_by_cap.png", "outage_length.png", "report.html"] {
        assert!(folder.path().join("output/s/tune").join(file).is_file(), "{file}");
    }
}

#[test]
fn a_cap_that_implies_a_dlq_comes_with_its_setting() {
    let cases = [
        (
            "preset = 'rabbitmq', delayed-retry-type = 'all', delayed-retry-min = 70000",
            "delivery-limit",
            "dead-letter-exchange",
        ),
        ("preset = 'kafka-spring', interval = 70000", "maxAttempts", "recoverer"),
    ];
    for (broker, cap, dlq) in cases {
        let report = tuned_under(broker, &NOTHING_RANDOM, &[&format!("{cap}=0..2")]);
        let pasted = report.json["toml"].as_str().unwrap();
        assert!(pasted.ends_with(&format!("{cap} = 1\n{dlq} = true\n")), "{pasted}");
        let assumes = |text: &str| {
            let check = retrysim::study::check::check(&draft(text, &[]).outline().unwrap());
            retrysim::report::of_check(&check).json["assumptions"].to_string().contains(dlq)
        };
        assert!(!assumes(pasted) && assumes(&pasted.replace(&format!("{dlq} = true"), "")));
    }
}

#[test]
fn the_winners_hazards_are_named() {
    let report = tuned_under("preset = 'lambda-sqs'", &["outage=[]"], &["maxReceiveCount=1,2"]);
    assert_eq!(report.json["hazards"][0]["code"], "batch-mates-given-up");
    assert_says(&report, "ReportBatchItemFailures");
}

#[test]
fn a_sleep_past_the_poll_interval_does_not_win() {
    // One message meets the outage. A wait of 61 s is the only one that gets it through.
    let broker = "preset = 'kafka-spring', maxAttempts = 1";
    let tuned = |poll| {
        let overrides = [&NOTHING_RANDOM[..], &[poll]].concat();
        tuned_under(broker, &overrides, &["interval=1000,61000"])
    };
    assert_eq!(tuned("max.poll.interval.ms=62000").json["recommended"]["interval"], 61000);
    let evicted = tuned("max.poll.interval.ms=60000");
    assert_eq!(evicted.json["recommended"], Value::Null);
    assert_eq!(column(&evicted, "tune.csv", "standing")[1], "sleeps past the poll interval");
}

#[test]
fn poison_alone_cannot_choose_a_cap() {
    let report = tuned(&["outage=[]", "replications=3"], &[CAPS, "retry.backoff=1s,2s"]);
    assert!(report.passed && report.verdict[0].starts_with("Nothing here makes a good message"));
    assert_eq!(report.json["recommended"], json!({ "retry.max_attempts": 1 }));
    assert_eq!(report.json["toml"], Value::Null);
}

#[test]
fn retries_that_rise_by_chance_do_not_rule_out_a_queue_that_keeps_up() {
    let traffic = "traffic={ rate = '3/s', service = '200ms' }";
    for seed in [1, 30] {
        let overrides = ["outage=[]", "duration=1h", traffic, &format!("seed={seed}")];
        let report = tuned_under("preset = 'sidekiq'", &overrides, &["retry=5"]);
        assert_eq!(report.json["recommended"], json!({ "retry": 5 }), "seed {seed}");
    }
}

#[test]
fn retries_that_last_for_days_are_followed_to_their_end() {
    let overrides =
        ["traffic={ service = '1s' }", "message=[{ fails = 'always' }]", "retry.backoff=2d"];
    assert_eq!(column(&tuned(&overrides, &["retry.max_attempts=3"]), "tune.csv", "cost"), ["3"]);
}
