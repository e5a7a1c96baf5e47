//! Properties that hold over generated scenarios. Each failure prints its scenario.

mod checker;
mod generator;
mod held_reference;
mod pace;
mod playback;
mod reference;
mod risk;
mod unused;

use std::panic::{AssertUnwindSafe, catch_unwind};

use retrysim::engine::{Event, Use};
use retrysim::measure::METRICS;
use retrysim::study::{Control, Taps, replicate, run_with};
use retrysim::{Draft, report};

use crate::support::*;
use generator::{Generator, Reach};

/// `count` seeds, or more if RETRYSIM_CASES says so.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..std::env::var("RETRYSIM_CASES").map_or(count, |cases| cases.parse().unwrap())
}

/// Tries `property` on the scenario of each seed.
fn for_each_scenario(
    count: u64,
    generate: impl Fn(&mut Generator) -> String,
    property: impl Fn(&Draft),
) {
    let failure = |seed| {
        let text = generate(&mut Generator::new(seed));
        let outcome = catch_unwind(AssertUnwindSafe(|| property(&draft(&text, &[]))));
        outcome.err().map(|_| format!("generator seed {seed} fails:\n{text}"))
    };
    let failures: Vec<_> = seeds(count).filter_map(failure).take(5).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn an_outside_observer_finds_every_invariant_kept() {
    for_each_scenario(
        1_500,
        |generator| generator.scenario(Reach::Everything),
        |draft| {
            let seen = checker::check(draft, &events(draft));
            let run = run(draft);
            let of = |metric| mean(&run, metric);
            assert_eq!(
                of("arrived"),
                of("completed") + of("dlq_depth") + of("lost") + of("unfinished")
            );
            assert_eq!(
                [of("arrived"), of("completed"), of("dlq_depth"), of("lost"), of("unfinished")],
                seen.fates
            );
            assert_eq!([of("order_gaps"), of("out_of_order")], seen.disorder);
            let spent = of("useful_worker_seconds")
                + of("wasted_worker_seconds")
                + of("idle_worker_seconds");
            assert!((spent - of("fleet_worker_seconds")).abs() < 1e-6);
            if draft.get("queue.ordering").is_some_and(|it| it == "concurrent".into()) {
                assert_eq!(of("idle_order_worker_seconds"), 0.0, "there is no order");
            }
            if draft.get("scale").is_none() && draft.get("autoscale").is_none() {
                assert!((spent - seen.workers * of("elapsed_seconds")).abs() < 1e-6);
            }
            assert!(
                (of("hol_blocked_seconds") - seen.blocked_seconds).abs() < 1e-6,
                "the total is the sum over messages"
            );
            let over_time = |on: Use| {
                run.detail.buckets.iter().map(|bucket| bucket.time[on as usize]).sum::<u128>()
                    as f64
                    / 1e9
            };
            assert_eq!(
                (over_time(Use::Idle), over_time(Use::Failed)),
                (of("idle_worker_seconds"), of("failed_worker_seconds"))
            );
        },
    );
}

#[test]
fn everything_drains_once_faults_and_traffic_stop() {
    for_each_scenario(
        1_000,
        |generator| generator.scenario(Reach::Draining),
        |draft| {
            checker::check(draft, &events(draft));
            assert_eq!(mean(&run(draft), "unfinished"), 0.0);
        },
    );
}

#[test]
fn every_report_can_be_drawn() {
    for_each_scenario(
        60,
        |generator| generator.scenario(Reach::Everything),
        |draft| {
            let report = report::of_run(&run(&with(
                draft.clone(),
                &["replications=2", "baseline=true", "warmup=1s"],
            )));
            let charts: String = report.charts.iter().map(|chart| chart.svg().unwrap()).collect();
            let text = report.terminal(100) + &charts;
            assert!(!text.contains("NaN") && !text.contains(" inf"), "{text}");
        },
    );
}

#[test]
fn the_engine_agrees_with_a_plain_reading_of_the_rules() {
    for seed in 0..2_000 {
        let case = reference::Case::generate(&mut Generator::new(seed));
        let scenario = draft(&case.toml(), &[]);
        let (mut expected, blocked_seconds) = case.play();
        let mut found = crate::timelines::starts(&scenario);
        [&mut expected, &mut found]
            .into_iter()
            .for_each(|starts| starts.sort_by(|a, b| a.partial_cmp(b).unwrap()));
        assert_eq!(found, expected, "{}", case.toml());
        assert_eq!(
            mean(&run(&scenario), "hol_blocked_seconds"),
            blocked_seconds,
            "{}",
            case.toml()
        );
    }
}

#[test]
fn the_engine_agrees_with_a_plain_reading_of_leases_batches_and_crashes() {
    for seed in seeds(2_000) {
        let case = held_reference::Case::generate(&mut Generator::new(seed));
        let (mut expected, mut found) = (case.play(), held_reference::Played::default());
        for (now, event) in events(&draft(&case.toml(), &[])) {
            match event {
                Event::RunStarted { message, .. } => {
                    found.starts.push((now as f64 / 1e9, message.id.number))
                }
                Event::Completed { .. } => found.completed += 1.0,
                Event::DeadLettered { .. } => found.dead_lettered += 1.0,
                Event::Spent { on: Use::Duplicate, .. } => found.duplicates += 1.0,
                _ => {}
            }
        }
        for starts in [&mut expected.starts, &mut found.starts] {
            starts.sort_by(|a, b| a.partial_cmp(b).unwrap());
        }
        assert_eq!(found, expected, "{}", case.toml());
    }
}

#[test]
fn one_key_behaves_as_strict_order() {
    for_each_scenario(
        300,
        |generator| generator.scenario(Reach::OneLane),
        |draft| {
            let ordered = |ordering| run(&with(draft.clone(), &[ordering])).summary.outcomes;
            assert_eq!(ordered("queue.ordering=keyed"), ordered("queue.ordering=strict"));
        },
    );
}

/// A run with a listener takes the general copy of the loop, and a bare replication the leanest.
#[test]
fn every_copy_of_the_loop_gives_the_same_result() {
    for_each_scenario(
        600,
        |generator| generator.scenario(Reach::Lean),
        |draft| {
            let (scenario, control) = (checked(draft), Control::default());
            let mut listener = |_: u64, _: Event| {};
            let taps = Taps { events: Some(&mut listener), dead_letters: None };
            let heard = run_with(&scenario, &control, taps).unwrap().summary;
            let bare = replicate(&[(&scenario, 0..1)], &control).unwrap().remove(0);
            assert_eq!(heard.outcomes, bare.outcomes);
        },
    );
}

#[test]
fn results_do_not_depend_on_threads() {
    let pools =
        [1, 4].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for_each_scenario(
        60,
        |generator| generator.scenario(Reach::Everything),
        |draft| {
            let draft = with(draft.clone(), &["replications=5", "baseline=true"]);
            let sheets = |pool: &rayon::ThreadPool| -> Vec<_> {
                report::of_run(&pool.install(|| run(&draft)))
                    .sheets
                    .into_iter()
                    .map(|sheet| sheet.bytes)
                    .collect()
            };
            assert_eq!(sheets(&pools[0]), sheets(&pools[1]));
        },
    );
}

#[test]
fn a_change_of_policy_changes_neither_arrivals_nor_poison_nor_run_lengths() {
    for_each_scenario(
        300,
        |generator| generator.scenario(Reach::Everything),
        |draft| {
            let arrivals = |draft: &Draft| -> Vec<_> {
                let arrival = |(_, event)| match event {
                    Event::Arrived { message } => {
                        Some((message.arrival(), message.job, message.poison))
                    }
                    _ => None,
                };
                events(draft).into_iter().filter_map(arrival).collect()
            };
            let plain = |policy: &[&str]| {
                with(
                    draft.clone(),
                    &[policy, &["dlq={}", "failures.poison_effect=error", "restart=[]"]].concat(),
                )
            };
            let one = plain(&[
                "queue={ workers = 1, ordering = 'strict' }",
                "retry={ max_attempts = 7, backoff = '1s' }",
            ]);
            let other = plain(&["queue={ workers = 9 }", "retry={ max_attempts = 1 }"]);
            assert_eq!((arrivals(&one), arrivals(&other)), (arrivals(draft), arrivals(draft)));
            let (one, other) =
                (checker::run_lengths(&events(&one)), checker::run_lengths(&events(&other)));
            assert!(
                one.iter().all(|(run, length)| other.get(run).is_none_or(|same| same == length))
            );
        },
    );
}

#[test]
fn the_resolved_scenario_gives_the_same_result() {
    for_each_scenario(
        200,
        |generator| generator.scenario(Reach::Everything),
        |original| {
            let first = run(original);
            let second = run(&draft(first.scenario.resolved(), &[]));
            assert!(METRICS.iter().all(|metric| first.summary.estimate(metric.name)
                == second.summary.estimate(metric.name)));
        },
    );
}
