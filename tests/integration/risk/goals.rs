//! Goals on the share, and the goals that `check` judges.

use serde_json::json;

use super::*;
use crate::support::{assert_says, draft, retrysim, run};

#[test]
fn an_outage_that_no_replication_meets_still_misses_the_goal() {
    for seed in ["seed=2", "seed=3"] {
        let run = run(&advice("rare-outage", &[seed, "replications=2"]));
        // 10 min of each day, less the 2.2 s that the retries last: 25 messages an hour.
        assert_near(run.summary.risk().unqueued * 3_600.0, 24.9, 0.01);
        let report = retrysim::report::of_run(&run);
        assert!(!report.passed);
        assert_says(
            &report,
            "at most 0 (taken as 1 in 1 million, since chance can always cause it): missed",
        );
        let goal = &report.json["goals"][0];
        assert_eq!(
            (&goal["metric"], &goal["at_most"]),
            (&json!("dead_lettered_good"), &json!(0.0))
        );
        assert_eq!(goal["judged_as"], json!({ "metric": "good_given_up_share", "at_most": 1e-6 }));
    }
}

#[test]
fn a_goal_takes_a_share_in_any_spelling() {
    // 0.1^5 is 10 in a million.
    let policy = "failures.transient_rate = '10%'\nretry.max_attempts = 5";
    for (goal, passes) in [
        ("good_given_up_share.at_most=2e-5", true),
        ("good_given_up_share.at_most=1e-6", false),
        ("good_given_up_share.at_most=11ppm", true),
        ("good_given_up_share.at_most=9 ppm", false),
        ("good_given_up_share.at_most=0.01%", true),
        ("good_given_up_share.at_most=0", false),
        ("dead_lettered_good.at_most=0", false),
        ("dead_lettered_good.at_most=0.01%", true),
        ("dead_lettered_good.at_most=1ppm", false),
    ] {
        assert_eq!(
            check_report(&draft(policy, &[&format!("goals.{goal}")])).passed,
            passes,
            "{goal}"
        );
    }
    assert!(
        check_report(&draft(
            policy,
            &["goals.dead_lettered_good.at_most=0", "retry.max_attempts=6"]
        ))
        .passed
    );
}

#[test]
fn with_nothing_random_a_goal_of_0_means_0() {
    let script = r#"
        queue = { workers = 1 }
        traffic = { service = "1s" }
        message = [{ fails = 2 }]
        retry = { max_attempts = 3 }
        goals = { dead_lettered_good = { at_most = 0 } }
    "#;
    let passes = |cap| retrysim::report::of_run(&run(&draft(script, &[cap]))).passed;
    assert!(passes("retry.max_attempts=3") && !passes("retry.max_attempts=2"));
}

#[test]
fn check_judges_the_goals_that_it_can_and_names_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let check = |setting: &str| {
        let file = project("tests/advice/check-ignores-goals.toml");
        let output = retrysim(folder.path())
            .arg("check")
            .arg(file)
            .args(["--set", setting, "--json"])
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    for (setting, status, words) in [
        ("maxReceiveCount=1", 1, "Goal outage_survived_seconds at least 40 min: missed, at 0 s."),
        // 40 leases of 60 s come before attempt 41.
        ("maxReceiveCount=40", 1, "missed, at 39 min."),
        ("maxReceiveCount=41", 0, "No hazards"),
        (
            "goals.latency_p99_seconds.at_most=2s",
            0,
            "Only `run` can judge the goal on latency_p99_seconds.",
        ),
        ("goals.load.at_most=80%", 1, "Goal load at most 80%: missed, as there is no data."),
        ("goals.outage_survived.at_least=1h", 2, "did you mean `outage_survived_seconds`?"),
        ("goals.good_given_up_share.at_most=often", 2, "invalid goal for `good_given_up_share`"),
    ] {
        let (code, text) = check(setting);
        assert!(code == Some(status) && text.contains(words), "{setting}: {code:?} {text}");
    }
}

#[test]
fn run_judges_goals_on_the_figures_of_check() {
    let at_least = |time| {
        let goal = format!("goals={{ outage_survived_seconds = {{ at_least = '{time}' }} }}");
        retrysim::report::of_run(&run(&advice("rare-outage", &[&goal, "replications=1"]))).passed
    };
    assert!(at_least("2.2s") && !at_least("2.3s"));
}
