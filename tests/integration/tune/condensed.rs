//! Long horizons and rare outages are simulated as a few weighted stretches.

use super::*;

#[test]
fn a_month_of_a_large_fleet_takes_a_bounded_effort() {
    let policy_alone = asked(advice("fleet", &["retry.max_attempts=11", "queue={}"]));
    assert_eq!(policy_alone.json["changes"], json!({ "retry.max_attempts": 12 }));

    let varies = varies(&["retry.max_attempts=12"]);
    let question = Question { draft: advice("fleet", &[]), varies, minimize: None };
    // One replication as written has 40 billion events.
    let report = of_tuning(&tune(question, &Control::with_budget(200_000_000, 4_000_000)).unwrap());
    assert_eq!(cap(&report), 12);
    assert_near(&report.json["risk"]["share"], 2.37e-7, 0.02);
    let after = &report.json["after"]["metrics"];
    assert_near(&after["arrived"]["mean"], 5_000.0 * 30.0 * 86_400.0, 0.01);
    assert!(report.json["method"].as_str().unwrap().contains("weighted by how often it occurs"));
}

#[test]
fn an_outage_that_no_replication_meets_still_sets_the_cap() {
    // Down 1/144 of the time, and longer than t with a chance of exp(-t / 600 s): retries must last
    // 5,307 s. At 1 s each that is too many, and doubling takes 14.
    let report = asked(advice("rare-outage", &["seed=2"]));
    assert_eq!(cap(&report), 14);
    assert_eq!(report.json["changes"]["retry.backoff"]["base"], "1s");
}

#[test]
fn the_weighted_stretches_add_up_to_the_whole() {
    // A message that comes x before an outage's end fails each
    // run that starts within x, which over x from 0 to 60 s is 60 + 59 + 57 + 53 + 45 + 29 = 303
    // runs for each message a second.
    let overrides = ["outage=[]", "duration=50d", "traffic.rate=0.4/s", "failures.poison_rate=0"];
    let scripted: Vec<_> =
        (0..50).map(|day| format!("{{ at = '{day}d 1h', lasts = '60s' }}")).collect();
    let scripted = format!("outage=[{}]", scripted.join(","));
    for outages in [
        &*scripted,
        "failures.outages={ every = '2d', lasts = { kind = 'uniform', min = '60s', max = '60s' } }",
    ] {
        let count = if outages == scripted { 50.0 } else { 25.0 };
        let overrides = [&overrides[..], &[outages]].concat();
        let tuning = tuning(draft(OUTAGE, &overrides), &["retry.max_attempts=9"], None);
        assert!(tuning.condensed.is_some());
        let waste =
            tuning.chosen().full.as_ref().unwrap().estimate("wasted_worker_seconds").unwrap();
        let expected = count * 0.4 * 303.0 * 0.01;
        assert!(
            (waste.mean - expected).abs() < 2.0 * waste.half_width.unwrap(),
            "{waste:?} {expected}"
        );
        assert!(waste.half_width.unwrap() < 0.25 * expected);
    }
}
