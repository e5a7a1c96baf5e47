//! A `--vary` on a circumstance is not a choice.

use super::*;

#[test]
fn the_answer_holds_in_every_case_and_names_the_one_that_decides() {
    let uncertain = || advice("uncertain", &["traffic.rate=0.2/s"]);
    let cases = ["failures.poison_rate=0.01%,1%", "outage.lasts=2min,40min"];
    for vary in [&[&["retry.max_attempts=5..12"], &cases[..]].concat(), &cases.to_vec()] {
        let report = of_tuning(&tuning(uncertain(), vary, None));
        assert_eq!(report.json["recommended"], json!({ "retry.max_attempts": 10 }));
        assert_eq!(report.json["deciding_case"]["outage.lasts"], "40min");
        assert_says(&report, "It holds in all 4 cases. What decides it is outage.lasts = 40min.");
        assert!(!report.json["toml"].as_str().unwrap().contains("outage"));
    }
}

#[test]
fn a_case_that_overloads_the_queue_is_not_left_out() {
    let scenario = draft(OUTAGE, &["outage=[]", "traffic.service=1s", "replications=3"]);
    let vary = ["queue.workers=1..8", "traffic.rate=1/s,4.5/s"];
    let report = of_tuning(&tuning(scenario, &vary, Some("fleet_worker_seconds")));
    assert_eq!(report.json["recommended"], json!({ "queue.workers": 5 }));
}

#[test]
fn a_case_that_does_not_read_is_an_error() {
    let varies = varies(&["outage.lasts=1min,soon"]);
    let question = Question { draft: draft(OUTAGE, &[]), varies, minimize: None };
    assert!(
        tune(question, &Control::default()).unwrap_err().to_string().contains("outage.lasts=soon")
    );
}
