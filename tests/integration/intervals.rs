//! Intervals cover the truth, or the run says that it is too short. RETRYSIM_SEEDS=400 prints the
//! table of docs/intervals.md.

use retrysim::study::goals::Standing;
use retrysim::study::{Estimate, Run, TooShort};

use crate::support::{advice, bundled, draft, run, verdict};

fn covers(estimate: Option<Estimate>, truth: f64) -> bool {
    estimate.is_some_and(|it| (it.low()..=it.high()).contains(&truth))
}

/// The exact mean and p99 of the time in an M/M/c queue with services of 1 s.
fn mmc(workers: u32, load: f64) -> [f64; 2] {
    let offered = load * f64::from(workers);
    let blocked = (1..=workers).fold(1.0, |b, n| offered * b / (f64::from(n) + offered * b));
    let (waits, drains) = (blocked / (1.0 - load * (1.0 - blocked)), f64::from(workers) - offered);
    // A service, and for those that wait an exponential time before it.
    let longer_than = |time: f64| {
        let both = (drains * (-time).exp() - (-drains * time).exp()) / (drains - 1.0);
        (1.0 - waits) * (-time).exp() + waits * both
    };
    let p99 = (0..).map(|ms| f64::from(ms) / 1e3).find(|&time| longer_than(time) <= 0.01);
    [1.0 + waits / drains, p99.unwrap()]
}

fn mmc_run(workers: u32, load: f64, duration: f64, seed: u32) -> Run {
    let rate = load * f64::from(workers);
    run(&draft(
        &format!(
            "duration = '{duration:.0}s'\nseed = {seed}\nqueue.workers = {workers}\n\
             retry.max_attempts = 1\n\
             traffic = {{ rate = '{rate:.2}/s', service = {{ kind = 'exponential', mean = '1s' }} }}"
        ),
        &[],
    ))
}

#[test]
fn the_shortest_run_that_is_not_flagged_covers_the_exact_latency() {
    let asked = std::env::var("RETRYSIM_SEEDS").ok().map(|seeds| seeds.parse().unwrap());
    let (mut covered, mut tried) = ([0, 0], 0);
    for (workers, load, seeds) in [
        (1, 0.5, 30),
        (3, 0.5, 30),
        (16, 0.5, 30),
        (3, 0.8, 20),
        (16, 0.8, 10),
        (3, 0.9, 5),
        (16, 0.9, 2),
    ] {
        let [TooShort::Line { needs, .. }] = *mmc_run(workers, load, 10.0, 0).summary.too_short()
        else {
            panic!("10 s is too short");
        };
        let (truth, seeds, mut hits) = (mmc(workers, load), asked.unwrap_or(seeds), [0, 0]);
        for seed in 0..seeds {
            let summary = mmc_run(workers, load, needs.ceil(), seed).summary;
            assert_eq!(summary.too_short(), []);
            for (at, metric) in ["latency_mean_seconds", "latency_p99_seconds"].iter().enumerate() {
                hits[at] += u32::from(covers(summary.estimate(metric), truth[at]));
            }
        }
        println!("M/M/{workers} at {load}, {needs:.0} s: {hits:?} of {seeds} cover {truth:.2?}");
        assert!(asked.is_none() || hits.iter().all(|hits| 10 * hits >= 9 * seeds));
        (covered, tried) = ([covered[0] + hits[0], covered[1] + hits[1]], tried + seeds);
    }
    assert!(covered.iter().all(|covered| 10 * covered >= 9 * tried), "{covered:?} of {tried}");
}

#[test]
fn a_run_too_short_for_its_line_says_so_and_meets_no_goal_on_latency() {
    assert!((mmc(3, 0.9)[1] - 15.9).abs() < 0.05);
    let goals = ["goals.latency_p99_seconds.at_most=13s", "goals.wasted_share.at_most=50%"];
    let mut flattered = 0;
    for seed in 0..10 {
        let run = run(&advice("p99", &[&format!("seed={seed}"), goals[0], goals[1]]));
        assert_ne!(run.goals[0].standing, Standing::Met);
        assert_eq!(run.goals[1].standing, Standing::Met);
        flattered += u32::from(matches!(run.goals[0].standing, Standing::TooShort(_)));
        // 100 x 1 s / (3 x (1 - √0.9)²) is 3.5 h.
        assert!(verdict(&run).contains("takes a `duration` of 4 h"), "{}", verdict(&run));
    }
    assert!(flattered > 0);
    assert_eq!(run(&advice("p99", &["duration=4h"])).summary.too_short(), []);
}

#[test]
fn a_rare_count_has_a_real_upper_bound_and_none_below_zero() {
    // 600 messages, each of which fails three times with a chance of 0.05³.
    let mut covered = 0;
    for seed in 0..40 {
        let run = run(&advice("rare-count", &[&format!("seed={seed}"), "baseline=false"]));
        let estimate = run.summary.estimate("dead_lettered_good");
        assert!(estimate.is_some_and(|it| it.low() >= 0.0 && it.high() > 0.3));
        covered += u32::from(covers(estimate, 0.075));
    }
    assert!(covered >= 38, "{covered}");
}

#[test]
fn a_goal_of_zero_is_met_only_if_it_cannot_happen_or_a_million_show_it() {
    let standing = |overrides: &[&str]| {
        let overrides = [&["retry.max_attempts=9", "baseline=false"], overrides].concat();
        run(&advice("rare-count", &overrides)).goals[0].standing
    };
    assert_eq!(standing(&["goals.crashes.at_most=0"]), Standing::Met);
    assert_eq!(standing(&["goals.dead_lettered.at_most=0"]), Standing::Unproven);
    // None in 4.2 million messages leaves at most 3.69, which is under one in a million.
    let many = ["goals.dead_lettered.at_most=0", "traffic={ rate = '700/s', service = '1ms' }"];
    assert_eq!(standing(&many), Standing::Met);
}

#[test]
fn a_percentile_is_that_of_all_the_replications_together() {
    // A replication has one message, so its own median and p99 are that message's uniform run.
    let text = "replications = 2000\nqueue.workers = 1\nretry.max_attempts = 1\n\
                traffic = { backlog = 1, service = { kind = 'uniform', min = '0s', max = '1s' } }";
    let summary = run(&draft(text, &[])).summary;
    for (metric, truth) in [("latency_p50_seconds", 0.5), ("latency_p99_seconds", 0.99)] {
        assert!(covers(summary.estimate(metric), truth), "{:?}", summary.estimate(metric));
    }
}

#[test]
fn rare_outages_and_single_replications_meet_no_goal() {
    let goal = "goals={ wasted_worker_seconds = { at_most = '1h' } }";
    let rare = run(&advice("rare-outage", &[goal, "seed=2"]));
    assert!(matches!(rare.goals[0].standing, Standing::TooShort(TooShort::Outages { .. })));
    assert!(verdict(&rare).contains("hold 0.417 outages on average"), "{}", verdict(&rare));

    // Down 1/144 of the time, which gives up nearly all of 25 messages an hour.
    assert!(covers(rare.summary.estimate("dead_lettered_good"), 24.9));

    let once = run(&advice("rare-count", &[goal, "replications=1"]));
    assert_eq!(once.goals[0].standing, Standing::OneReplication);
    assert_eq!(run(&bundled("three-jobs", &[goal])).goals[0].standing, Standing::Met);
}
