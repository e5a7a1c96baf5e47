//! Incidents that need no preset, from `tests/systems/`. Each gives its right value, and its cause.

use retrysim::Draft;

use super::timeline::Timeline;
use crate::check::codes;
use crate::support::*;

fn system(name: &str) -> Timeline {
    Timeline(Draft::load(project(&format!("tests/systems/{name}.toml"))).unwrap())
}

#[test]
fn an_autoscaler_that_cannot_see_a_running_job_kills_it() {
    // Each run is killed after 5 min, and returns when its lease ends 5 min later.
    let job = system("autoscaler-kills-job");
    job.starts_at(&[0.0, 600.0, 1200.0, 1800.0, 2400.0]).says("scale-in");
    job.gives(&[("completed", 0.0), ("killed_runs", 5.0), ("dead_lettered_good", 1.0)]);
    assert_eq!(codes(&job.0), ["scale-in-kills-runs"]);
    job.and(&["autoscale.counts=backlog"]).gives(&[("completed", 1.0), ("handler_runs", 1.0)]);
}

#[test]
fn a_deadlock_after_three_timeouts_ends_the_job_at_run_4() {
    let job = system("cap-for-each-error");
    job.gives(&[("handler_runs", 4.0), ("dead_lettered_good", 1.0)]).says("`deadlock`");
}

#[test]
fn slow_failures_fill_the_pool() {
    // The outage asks for 3.6 x 0.2 + 0.4 x 3 x 10 = 12.7 workers of 10, for 2 h.
    let outage = system("slow-failures-fill-pool");
    let longest_healthy_wait = |outage: &Timeline| {
        let metric = retrysim::measure::metrics::LATENCY_MAX_SECONDS;
        run(&outage.0).summary.estimate_of_job(metric, 0).unwrap().mean
    };
    assert!((300.0..1800.0).contains(&longest_healthy_wait(&outage)));
    assert!(longest_healthy_wait(&outage.and(&["error.0.takes=200ms"])) < 1.0);
    outage.says("`timeout` errors");
    assert!(codes(&outage.0).contains(&"slow-errors-fill-pool".into()));
}
