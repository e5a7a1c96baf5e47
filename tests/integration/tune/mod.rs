//! `tune` gives a cap that can be shipped, and says how far to trust it.

mod answers;
mod cases;
mod condensed;
mod searches;

use retrysim::Draft;
use retrysim::measure::Metric;
use retrysim::report::{Report, of_tuning};
use retrysim::study::Control;
use retrysim::study::tune::{Question, Tuning, tune};
use serde_json::{Value, json};

use crate::support::{advice, assert_says, bundled, column, draft, mean, retrysim, run, varies};

/// Runs start at 0, 1, 3, 7, 15, 31 and 63 s, so the seventh is the first that is sure to succeed.
const OUTAGE: &str = r#"
duration = "20min"
queue = { workers = 8 }
traffic = { rate = "2/s", service = "10ms" }
failures = { poison_rate = "1%" }
outage = [{ at = "5min", lasts = "60s" }]

[retry]
max_attempts = 3
backoff = { kind = "exponential", base = "1s" }
wait = "broker"
"#;
const CAPS: &str = "retry.max_attempts=1..9";
const NOTHING_RANDOM: [&str; 2] = ["traffic.arrivals=even", "failures.poison_rate=0"];

fn tuning(draft: Draft, vary: &[&str], minimize: Option<&str>) -> Tuning {
    let minimize = minimize.map(|name| Metric::find(name).unwrap());
    tune(Question { draft, varies: varies(vary), minimize }, &Control::default())
        .unwrap_or_else(|error| panic!("{error}"))
}

/// The default question.
fn asked(draft: Draft) -> Report {
    of_tuning(&tuning(draft, &[], None))
}

fn tuned(overrides: &[&str], vary: &[&str]) -> Report {
    of_tuning(&tuning(draft(OUTAGE, overrides), vary, None))
}

/// The outage, under a preset in place of `[retry]`.
fn tuned_under(broker: &str, overrides: &[&str], vary: &[&str]) -> Report {
    let broker = format!("broker={{ {broker} }}");
    let text = OUTAGE.split_once("[retry]").unwrap().0;
    of_tuning(&tuning(draft(text, &[&[&*broker], overrides].concat()), vary, None))
}

fn cap(report: &Report) -> &Value {
    &report.json["recommended"]["retry.max_attempts"]
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    let found = found.as_f64().unwrap_or_else(|| panic!("{found} is no number"));
    assert!((found / expected - 1.0).abs() <= tolerance, "{found} is not near {expected}");
}
