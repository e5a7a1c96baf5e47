//! `tune` answers any scenario, and its answer is what it says.

use retrysim::report::of_tuning;
use retrysim::study::Control;
use retrysim::study::tune::{Question, tune};

use super::for_each_scenario;
use super::generator::Reach;
use crate::support::{run, with};

#[test]
fn what_tune_advises_reads_and_gives_up_no_good_message_when_run() {
    for_each_scenario(
        25,
        |generator| generator.scenario(Reach::Everything),
        |draft| {
            let question = Question { draft: draft.clone(), varies: Vec::new(), minimize: None };
            let tuning =
                tune(question, &Control::default()).unwrap_or_else(|error| panic!("{error}"));
            let report = of_tuning(&tuning);
            report.charts.iter().for_each(|chart| _ = chart.svg().unwrap());
            if tuning.is_advice() && tuning.condensed.is_none() {
                let changes: Vec<_> =
                    tuning.changes().iter().map(|(key, value)| format!("{key}={value}")).collect();
                let changes: Vec<_> =
                    changes.iter().map(String::as_str).chain(["replications=3"]).collect();
                let share = run(&with(draft.clone(), &changes)).summary.risk().share;
                assert!(share <= 1e-6, "{changes:?} gives up {share}");
            }
        },
    );
}
