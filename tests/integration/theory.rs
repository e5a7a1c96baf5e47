//! The simulation against closed forms. Tolerances come from the standard error.

use retrysim::measure::{Metric, Outcome, Pace};
use retrysim::study::{Estimate, Run};

use crate::support::*;

fn value(outcome: &Outcome, metric: &str) -> f64 {
    Metric::find(metric).unwrap().of(outcome).unwrap()
}

/// Asserts that a figure is within twice its 95% half-width of `truth`, which is over four standard
/// errors, and that this is tight enough to mean something.
#[track_caller]
fn assert_agrees(run: &Run, truth: f64, precision: f64, figure: impl Fn(&Outcome) -> f64) {
    let Estimate { mean, half_width, .. } =
        run.summary.estimate_by(|outcome| Some(figure(outcome))).unwrap();
    let tolerance = 2.0 * half_width.unwrap();
    assert!((mean - truth).abs() <= tolerance, "{mean} ± {tolerance} misses {truth}");
    assert!(tolerance <= precision * truth, "{tolerance} is too wide to test {truth}");
}

#[track_caller]
fn assert_per_message(run: &Run, metric: &str, truth: f64, precision: f64) {
    assert_agrees(run, truth, precision, |outcome| {
        value(outcome, metric) / value(outcome, "arrived")
    });
}

/// The mean wait in an M/M/c queue with `load` workers' worth of work.
fn erlang_c_wait(workers: u32, load: f64, service: f64) -> f64 {
    let blocking = (1..=workers).fold(1.0, |b, n| load * b / (f64::from(n) + load * b));
    let waits = blocking / (1.0 - load / f64::from(workers) * (1.0 - blocking));
    waits * service / (f64::from(workers) - load)
}

#[test]
fn the_orders_example_agrees_with_erlang_c() {
    let (poison, transient, service, rate) = (0.01, 0.05_f64, 0.1, 100.0);
    let good_runs: f64 = (0..5).map(|failed| transient.powi(failed)).sum();
    let runs = poison * 5.0 + (1.0 - poison) * good_runs;
    let completes = 1.0 - transient.powi(5);
    let failed_seconds = (runs - (1.0 - poison) * completes) * service;
    let visit = erlang_c_wait(16, rate * runs * service, service) + service;
    // Success at run k + 1 follows waits of 2^k - 1 seconds.
    let latency = (0..5)
        .map(|k| {
            transient.powi(k) * (1.0 - transient) * (f64::from(k + 1) * visit + 2_f64.powi(k) - 1.0)
        })
        .sum::<f64>()
        / completes;
    assert!(
        (runs - 1.0921).abs() < 5e-5
            && (failed_seconds - 0.010_210_5).abs() < 5e-8
            && (latency - 0.163_066).abs() < 5e-7
    );

    let run = run(&bundled("orders", &["warmup=1min", "baseline=false", "replications=12"]));
    assert_per_message(&run, "handler_runs", runs, 0.002);
    assert_per_message(&run, "failed_worker_seconds", failed_seconds, 0.02);
    assert_agrees(&run, latency, 0.01, |outcome| value(outcome, "latency_mean_seconds"));
}

#[test]
fn strict_order_agrees_with_pollaczek_khinchine() {
    // A message holds the lane for one exponential run or, as poison, for three and 0.3 s of waits.
    let (rate, service, poison, waits) = (4.0, 0.1, 0.05, 0.3);
    let poison_mean = 3.0 * service + waits;
    let first = (1.0 - poison) * service + poison * poison_mean;
    let second = (1.0 - poison) * 2.0 * service * service
        + poison * (3.0 * service * service + poison_mean * poison_mean);
    let latency = rate * second / (2.0 * (1.0 - rate * first)) + service;
    let baseline = service / (1.0 - rate * service);
    for wait in ["retry.wait=worker", "retry.wait=broker"] {
        let text = r#"
            duration = "3h"
            warmup = "1min"
            queue = { workers = 3, ordering = "strict" }
            traffic = { rate = "4/s", service = { kind = "exponential", mean = "100ms" } }
            failures.poison_rate = "5%"
            retry = { max_attempts = 3, backoff = { kind = "exponential", base = "100ms" } }
        "#;
        let run = run(&draft(text, &[wait]));
        assert_agrees(&run, latency, 0.05, |outcome| value(outcome, "latency_mean_seconds"));
        assert_agrees(&run, baseline, 0.05, |outcome| {
            value(outcome, "baseline_latency_mean_seconds")
        });
    }
}

/// So many workers that nothing waits.
const AMPLE: &str = r#"
    baseline = false
    queue.workers = 500
    traffic = { rate = "10/s", count = 10000, service = "1s" }
    retry = { max_attempts = 1, wait = "broker" }
"#;

#[test]
fn service_times_have_their_stated_shapes() {
    let lognormal =
        run(&draft(AMPLE, &["traffic.service={ kind = 'lognormal', p50 = '1s', p99 = '5s' }"]));
    assert_agrees(&lognormal, 1.0, 0.03, |outcome| value(outcome, "latency_p50_seconds"));
    assert_agrees(&lognormal, 5.0, 0.06, |outcome| value(outcome, "latency_p99_seconds"));
    let uniform =
        run(&draft(AMPLE, &["traffic.service={ kind = 'uniform', min = '1s', max = '3s' }"]));
    assert_agrees(&uniform, 2.0, 0.01, |outcome| value(outcome, "latency_mean_seconds"));
}

#[test]
fn each_kind_of_jitter_has_its_mean() {
    // One wait of nominally 10 s. Decorrelated draws it from 10 to 30 s.
    for (jitter, wait) in [("full", 5.0), ("equal", 7.5), ("20%", 10.0), ("decorrelated", 20.0)] {
        let backoff =
            format!("retry.backoff={{ kind = 'exponential', base = '10s', jitter = '{jitter}' }}");
        let run =
            run(&draft(AMPLE, &[&backoff, "retry.max_attempts=2", "failures.poison_rate=100%"]));
        assert_agrees(&run, wait + 2.0, 0.02, |outcome| value(outcome, "poison_lifetime_seconds"));
    }
}

#[test]
fn shares_of_failure_come_out_as_given() {
    for (overrides, share) in [
        (&["failures.transient_rate=50%", "retry.max_attempts=3"][..], 0.125),
        (&["outage={ at = 0, lasts = '1d', fail_rate = '30%' }"], 0.3),
        (&["failures.outages={ every = '2s', lasts = '500ms' }"], 0.25),
        (&["failures.not_ready={ share = '20%', until_age = '1s' }"], 0.2),
        (&["deploy={ at = 0, poison_rate = '40%', ramp = '1000s' }", "traffic.arrivals=even"], 0.2),
        (
            &["failures={ transient_rate = '50%', misjudged = '50%' }", "retry.max_attempts=99"],
            1.0 / 3.0,
        ),
        (&["job=[{ name = 'a', share = '30%', poison_rate = '50%' }, { name = 'b' }]"], 0.15),
    ] {
        assert_per_message(&run(&draft(AMPLE, overrides)), "dead_lettered", share, 0.12);
    }
}

#[test]
fn an_overloaded_dependency_sheds_load_or_collapses() {
    for (collapse, succeeds) in [("dependency.collapse=0", 0.5), ("dependency.collapse=2", 0.125)] {
        let run = run(&draft(
            AMPLE,
            &["traffic.arrivals=even", "dependency.capacity=5/s", "warmup=25s", collapse],
        ));
        assert_agrees(&run, succeeds, 0.05, |outcome| {
            value(outcome, "completed")
                / (value(outcome, "completed") + value(outcome, "dead_lettered"))
        });
    }
}

#[test]
fn keys_follow_zipf() {
    let overrides =
        ["queue.ordering=keyed", "traffic.keys=4", "traffic.key_skew=1", "traffic.service=0"];
    let mut seen = [0.0_f64; 4];
    for (_, event) in events(&draft(AMPLE, &overrides)) {
        if let retrysim::engine::Event::Arrived { message } = event {
            seen[message.lane as usize] += 1.0;
        }
    }
    // 1 : 1/2 : 1/3 : 1/4.
    for (seen, share) in seen.into_iter().zip([0.48, 0.24, 0.16, 0.12_f64]) {
        assert!((seen - 1e4 * share).abs() < 4.0 * (1e4 * share * (1.0 - share)).sqrt(), "{seen}");
    }
}

#[test]
fn intervals_cover_a_known_truth_95_times_in_100() {
    const TRIALS: f64 = 600.0;
    let overrides = [
        "queue.workers=20",
        "traffic.count=100",
        "failures.transient_rate=30%",
        "retry.max_attempts=99",
        "replications=5",
    ];
    let mut scenario = draft(AMPLE, &overrides);
    let covers = |seed: &u32| {
        let scenario = checked(scenario.set("seed", &seed.to_string()).unwrap());
        let summaries =
            retrysim::study::replicate(&[(&scenario, 0..5)], &Default::default()).unwrap();
        let estimate = summaries[0].estimate("handler_runs").unwrap();
        (estimate.low()..=estimate.high()).contains(&(100.0 / 0.7))
    };
    let covered = (0..TRIALS as u32).filter(covers).count() as f64;
    assert!(
        (covered - 0.95 * TRIALS).abs() <= 3.0 * (TRIALS * 0.95 * 0.05).sqrt(),
        "{covered} of {TRIALS}"
    );
}

#[test]
fn traffic_that_outruns_the_queue_does_not_count_as_drained() {
    // 1,000 s of traffic that needs 10 workers.
    let with = |workers| run(&draft(AMPLE, &[workers, "replications=3"]));
    assert_eq!(with("queue.workers=12").summary.pace(), Pace::Drained);
    assert_eq!(with("queue.workers=8").summary.pace(), Pace::FallsBehind);
    assert!(
        verdict(&with("queue.workers=5"))
            .contains("does not keep up: 16.7 min of traffic takes 33.3 min")
    );
}

#[test]
fn a_run_shorter_than_the_retries_is_judged_by_its_load() {
    let text = r#"
        duration = "1h"
        replications = 3
        baseline = false
        queue.workers = 4
        traffic = { rate = "2/s", service = "100ms" }
        failures.poison_rate = "1%"
        retry = { max_attempts = 101, backoff = "10min", wait = "broker" }
    "#;
    // 2/s x 0.1 s x (0.99 + 0.01 x 101) is a tenth of four workers.
    let light = run(&draft(text, &[]));
    assert!(
        light.summary.pace().keeps_up()
            && verdict(&light).contains("at a load of 10%, but its backlog is still growing")
    );
    // With 5,001 attempts it is 255%, and with no cap it has no bound; an hour shows neither.
    for cap in ["retry.max_attempts=5001", "retry.max_attempts=unlimited"] {
        for outage in ["outage=[]", "outage={ at = '15min', lasts = '20min' }"] {
            assert!(!run(&draft(text, &[cap, outage])).summary.pace().keeps_up(), "{cap} {outage}");
        }
    }
    let rare = run(&draft(text, &["retry.max_attempts=unlimited", "failures.poison_rate=0.01%"]));
    assert!(verdict(&rare).contains("grows without bound") && verdict(&rare).contains("Fix: "));
}

#[test]
fn the_verdict_tells_a_heavy_load_from_an_overload() {
    let text = r#"
        duration = "30min"
        baseline = false
        queue.workers = 2
        traffic.service = { kind = "exponential", mean = "100ms" }
        retry.max_attempts = 1
    "#;
    for (rate, keeps_up) in
        [("2/s", true), ("18/s", true), ("19.4/s", true), ("20.6/s", false), ("40/s", false)]
    {
        let run = run(&draft(text, &[&format!("traffic.rate={rate}")]));
        assert_eq!(run.summary.pace().keeps_up(), keeps_up, "{rate} against a capacity of 20/s");
    }
    let expiring = run(&draft(text, &["traffic.rate=30/s", "queue.retention=1min"]));
    assert!(verdict(&expiring).contains("only retention holds the backlog level"));
    // 2,400 pile up by 28 min, and go at 10/s: half are left at the end.
    let recovering = [
        "traffic.rate=10/s",
        "scale=[{ at = '24min', workers = 0 }, { at = '28min', workers = 2 }]",
    ];
    assert_eq!(run(&draft(text, &recovering)).summary.pace(), Pace::CatchingUp);
    let cut_short = [
        "traffic.rate=10/s",
        "retry={ max_attempts = 9, backoff = '1s' }",
        "outage={ at = '28min', lasts = '1h' }",
    ];
    assert!(verdict(&run(&draft(text, &cut_short))).contains("ends during an outage"));
    let draining = run(&draft(text, &["traffic.rate=10/s", "traffic.backlog=30000"]));
    assert!(verdict(&draining).contains("still catching up"));
}
