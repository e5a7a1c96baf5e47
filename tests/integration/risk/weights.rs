//! The queued figure: poison weighed as unlucky good messages, against plain counts and theory.

use retrysim::study::check::risk::Doubt;

use super::*;
use crate::support::{draft, run};

const BUSY: &str = r#"
    duration = "1000s"
    baseline = false
    replications = 12
    queue = { workers = 2 }
    traffic = { rate = "3/s", service = { kind = "exponential", mean = "150ms" } }
    failures = { poison_rate = "10%", transient_rate = "35%" }
    retry = { max_attempts = 3, backoff = "200ms", wait = "broker" }
"#;

const OUTAGES: &str = "failures.outages={ every = '20s', lasts = '3s' }";

#[rustfmt::skip]
const CASES: &[&[&str]] = &[
    &[OUTAGES, "queue.workers=1"],
    &[OUTAGES, "queue.ordering=strict", "traffic.rate=2/s"],
    &[OUTAGES, "retry.budget={ ratio = 0.8, min_rate = '1/s' }", "retry.max_age=2s"],
    &[OUTAGES, "retry.breaker={ failure_rate = '80%', window = '3s', open_for = '1s', min_runs = 5 }", "queue.retention=3s"],
    &["dependency={ capacity = '5/s', window = '2s', collapse = 1 }"],
    &["dependency.quota=6/s", "error={ name = 'reset', rate = '10%' }"],
    &["queue.batch=4", "queue.batch_failure=all", "queue.workers=1"],
    &["queue.lease=300ms", "queue.timeout=400ms", "failures.recognized=50%", "failures.misjudged=5%"],
    &["deploy={ at = '100s', poison_rate = '30%', fixed_at = '600s' }", "failures.not_ready={ share = '10%', until_age = '500ms' }"],
    &["restart={ every = '5s' }", "queue.deadline.after=500ms"],
];

#[test]
fn weighing_has_the_mean_of_counting_where_the_queue_decides() {
    let mut wrong = Vec::new();
    for &case in CASES {
        let run = run(&draft(BUSY, case));
        let (queued, count) = (run.summary.risk().queued.unwrap(), counted(&run).mean);
        let metric = |name, it| retrysim::measure::Metric::find(name).unwrap().of(it).unwrap();
        let gaps = run.summary.outcomes.iter().map(|it| {
            (it.good_given_up() - metric("dead_lettered_good", it) - metric("lost_good", it))
                / it.good_arrived()
        });
        let gap = Estimate::of(gaps).unwrap();
        let tolerance = 2.0 * gap.half_width.unwrap();
        println!(
            "{:.5} against {count:.5}, a gap of {:.5} ± {:.5}: {case:?}",
            queued.share,
            gap.mean,
            tolerance / 2.0
        );
        if gap.mean.abs() > tolerance || tolerance > 0.15 * count || queued.probes < 500 {
            wrong.push(format!("{queued:?} against {count}, {gap:?}: {case:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn one_in_a_trillion_is_weighed_with_no_loss_seen() {
    // However long it waits in its lane, a good message fails 6 runs with chance 0.01^6.
    let rare = [
        "queue.ordering=strict",
        "failures.transient_rate=1%",
        "retry.max_attempts=6",
        "traffic.rate=1/s",
    ];
    let run = run(&draft(BUSY, &rare));
    assert_eq!(counted(&run).mean, 0.0);
    assert_near(run.summary.risk().queued.unwrap().share, 1e-12, 0.1);
    assert_near(run.summary.mean("good_given_up_share").unwrap(), 1e-12, 1e-6);
}

#[test]
fn the_worse_of_the_two_figures_counts() {
    // 8 workers take so long over the retries that few messages use up their 7 attempts.
    let slow = [
        "retry.max_attempts=7",
        "retry.backoff.base=30s",
        "replications=1",
        "duration=2h",
        "baseline=false",
    ];
    let scaled = ["queue.workers=1", "traffic.rate=1.25/s", "failures.poison_rate=0"];
    let busy = run(&advice("saved-by-saturation", &[&slow[..], &scaled].concat()));
    let risk = busy.summary.risk();
    assert!(counted(&busy).mean < risk.share / 10.0, "{risk:?}");
    assert_near(risk.share, (2_400.0 - 1_893.0) / 7_200.0, 1e-6);

    // Alone in the queue no good message fails, but each poison one takes its batch along.
    let mates = [
        "failures.transient_rate=0",
        "queue.batch=5",
        "queue.batch_failure=all",
        "queue.workers=1",
    ];
    let batches = run(&draft(BUSY, &mates));
    let risk = batches.summary.risk();
    assert_eq!((risk.unqueued, &risk.left_out[..]), (0.0, &["queue.batch"][..]));
    assert_near(batches.summary.mean("good_given_up_share").unwrap(), counted(&batches).mean, 0.02);
    assert!(retrysim::report::risk::explained(risk).contains("a batch-mate's failure"));
}

#[test]
fn what_was_not_seen_is_not_called_safe() {
    let calm = [
        "failures.transient_rate=1%",
        "retry.max_attempts=8",
        "dependency.capacity=50/s",
        "goals.dead_lettered_good.at_most=0",
        "replications=3",
    ];
    for (more, doubt) in [
        (&[][..], None),
        (&["failures.poison_rate=0"], Some(Doubt::NoProbes)),
        (&["failures.poison_effect=crash"], Some(Doubt::NoProbes)),
        (&["failures.poison_rate=0.2%"], Some(Doubt::FewProbes)),
        (
            &["failures.poison_rate=0", "queue.batch=2", "queue.batch_failure=all"],
            Some(Doubt::OnlyCounted),
        ),
        (&["failures.outages={ every = '30d', lasts = '10ms' }"], Some(Doubt::FewOutages)),
        (&["retry.backoff=10min"], Some(Doubt::TooShort)),
    ] {
        let run = run(&draft(BUSY, &[&calm[..], more].concat()));
        let (risk, report) = (run.summary.risk(), retrysim::report::of_run(&run));
        assert_eq!((risk.doubt, report.passed), (doubt, doubt.is_none()), "{more:?}: {risk:?}");
        let words = retrysim::report::risk::explained(risk);
        assert_eq!(words.contains("It may be"), doubt.is_some(), "{words}");
    }
}
