//! What `check` and `tune` say of a scenario.

use serde_json::Value;

use super::edit;
use super::refusal::Refusal;
use super::scenario_text::ScenarioText;

use crate::report::{self, live};
use crate::study::tune::Question;
use crate::study::{self, Control};

/// It needs only the retry settings, so it can answer where a run is refused.
pub fn check(source: &ScenarioText, chart_width: u16) -> Result<Value, Refusal> {
    let check = study::check::check(&source.outline()?);
    live::report(&report::of_check(&check), chart_width).map_err(Refusal::internal)
}

/// The report of a search, with the `text` that follows its advice, if it has any.
pub fn tune(source: &ScenarioText, chart_width: u16, control: &Control) -> Result<Value, Refusal> {
    source.outline()?;
    let question = Question { draft: source.draft()?, varies: Vec::new(), minimize: None };
    let tuning = study::tune::tune(question, control)?;
    let report = report::of_tuning(&tuning);
    let mut answer = live::report(&report, chart_width).map_err(Refusal::internal)?;
    let advised = edit::with_settings(&source.text, tuning.changes()).ok().filter(|text| {
        report.passed && *text != source.text && source.with(text.clone()).outline().is_ok()
    });
    answer["text"] = advised.into();
    Ok(answer)
}
