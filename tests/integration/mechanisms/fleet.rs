//! Restarts, kills, processes and the autoscaler.

use super::timeline::*;

const DEPLOY: [&str; 2] =
    ["message={ service = '10s' }", "restart={ at = '2s', grace = '3s', down = '1s' }"];

#[test]
fn a_run_that_outlasts_the_grace_is_killed_and_returns_by_the_crash_rules() {
    under_every_ordering(&DEPLOY, |deploy| {
        deploy.starts_at(&[0.0, 6.0]).says("A restart kills 1 run");
        deploy.gives(&[
            ("killed_runs", 1.0),
            ("failed_worker_seconds", 5.0),
            ("restart_worker_seconds", 1.0),
        ]);
        deploy.and(&["retry.max_attempts=1"]).gives(&[("dead_lettered_good", 1.0)]);
        deploy.and(&["retry.crash.returns=never"]).gives(&[("lost_good", 1.0)]);
        deploy.and(&["retry.crash.returns=lease", "queue.lease=20s"]).starts_at(&[0.0, 20.0]);
        deploy.and(&["retry.crash.backoff=true", "retry.backoff=4s"]).starts_at(&[0.0, 9.0]);
        deploy.and(&["restart.grace=8s"]).starts_at(&[0.0]).gives(&[("killed_runs", 0.0)]);
    });
}

#[test]
fn a_job_longer_than_the_time_between_deploys_never_finishes() {
    let endless = timeline(&[
        "message={ service = '10s' }",
        "restart={ every = '6s', grace = '1s' }",
        "duration=20s",
    ]);
    // Handed back, it uses up no attempt. A lost machine hands nothing back.
    let handed_back = endless.and(&["queue.hand_back=true", "retry.crash.returns=never"]);
    handed_back.starts_at(&[0.0, 7.0, 13.0, 19.0]).gives(&[("unfinished", 1.0), ("lost", 0.0)]);
    handed_back.and(&["restart.grace=0"]).gives(&[("lost", 1.0)]);
}

#[test]
fn what_is_handed_back_or_crashed_can_go_to_the_front() {
    let line = timeline(&DEPLOY).and(&["message=[{ service = '10s' }, { at = '1s' }]"]);
    line.runs(&[0, 1, 0]);
    line.and(&["queue.hand_back=true"]).runs(&[0, 0, 1]);
    line.and(&["retry.crash.requeue=front"]).runs(&[0, 0, 1]);
}

#[test]
fn a_process_takes_nothing_new_and_goes_down_when_its_last_worker_is_done() {
    let both = ["queue.workers=2", "message=[{ service = '4s' }, { at = '2.5s' }]"];
    // Alone, the idle worker is back at 3 s. In one process it waits for the run to end at 4 s.
    timeline(&DEPLOY).and(&both).starts_at(&[0.0, 3.0]);
    timeline(&DEPLOY).and(&both).and(&["queue.process_size=all"]).starts_at(&[0.0, 5.0]);
}

#[test]
fn a_rolling_restart_leaves_the_others_working() {
    let deploy = timeline(&[
        "queue.workers=2",
        "message={ at = '1s' }",
        "restart={ at = 0, down = '3s' }",
        "duration=10s",
    ]);
    deploy.starts_at(&[3.0]);
    deploy.and(&["restart.stagger=4s"]).starts_at(&[1.0]).gives(&[("restart_worker_seconds", 6.0)]);
    deploy.and(&["restart.workers=1"]).starts_at(&[1.0]).gives(&[("restart_worker_seconds", 3.0)]);
}

#[test]
fn a_crash_takes_down_its_process_and_no_other() {
    let crash = timeline(&[
        "queue={ workers = 4, restart = '2s', process_size = 3 }",
        "message=[{ fails = 'always' }, { service = '5s' }, { service = '1s' }, { service = '5s' }]",
        "failures.poison_effect=crash",
        "retry.crash.returns=never",
    ]);
    // The run that ends at the instant of the crash is safe, and so is the fourth worker's.
    crash.gives(&[
        ("lost", 2.0),
        ("completed", 2.0),
        ("crashes", 1.0),
        ("restart_worker_seconds", 6.0),
    ]);
    crash.gives(&[("worker_seconds_per_poison", 7.0)]).says("the crash of a neighbour");
}

#[test]
fn scale_in_kills_only_where_there_is_a_grace() {
    let scales = "scale=[{ at = '2s', workers = 0 }, { at = '20s', workers = 1 }]";
    under_every_ordering(&["message={ service = '10s' }", scales], |shrinks| {
        shrinks.starts_at(&[0.0]);
        let kills = shrinks.and(&["queue.grace=1s"]);
        kills
            .starts_at(&[0.0, 20.0])
            .gives(&[("fleet_worker_seconds", 13.0)])
            .says("Scale-in kills 1 run");
    });
}

const AUTOSCALE: &str =
    "autoscale={ max = 4, backlog_per_worker = 1, period = '1s', startup = '2s', cooldown = '3s' }";

#[test]
fn the_autoscaler_orders_workers_pays_while_they_start_and_shrinks_after_the_cooldown() {
    // Three are ordered at 1 s, and run from 3 s to 8 s. Four were last wanted at 4 s and three at
    // 7 s, so one leaves when its run ends, and two at 10 s.
    let burst = timeline(&[
        AUTOSCALE,
        "traffic={ backlog = 4, service = '5s' }",
        "duration=12s",
        "queue.worker_price=3600",
    ]);
    burst.starts_at(&[0.0, 3.0, 3.0, 3.0]);
    burst.gives(&[("workers_peak", 4.0), ("fleet_worker_seconds", 31.0), ("bill", 37.0)]);
}

#[test]
fn under_strict_order_more_workers_buy_nothing() {
    let stalled =
        timeline(&[AUTOSCALE, "traffic={ backlog = 4, service = '5s' }", "queue.ordering=strict"]);
    stalled.starts_at(&[0.0, 5.0, 10.0, 15.0]).gives(&[("workers_peak", 4.0)]).says("buy nothing");
}

#[test]
fn a_pool_that_is_scaled_to_nothing_wakes_at_the_next_look() {
    let asleep = timeline(&[AUTOSCALE, "autoscale.min=0", "message={ at = '10.5s' }"]);
    asleep.starts_at(&[13.0]).gives(&[("fleet_worker_seconds", 4.0)]);
}
