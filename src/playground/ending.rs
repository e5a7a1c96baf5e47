//! A control can make a scenario endless, as no cap does to poison. The scenario then gets a
//! `duration`, for as long as it needs one.

use super::scenario_text::{MESSAGES_IN_MEMORY, ScenarioText};
use crate::measure::metrics::ELAPSED_SECONDS;
use crate::study::{self, Control, Error};
use crate::units::{DAY, HOUR, MINUTE, Nanos, nanos, write_duration};

const REMARK: &str = "  # added, or this would never end";
/// Few enough that a slider does not lag.
const TRIAL_EVENTS: u64 = 300_000;

/// `changed` with the `duration` that it needs, which is long enough for `original` to finish.
pub fn settled(original: &ScenarioText, changed: ScenarioText) -> ScenarioText {
    let lines = changed.text.split_inclusive('\n');
    let bare = changed.with(lines.filter(|line| !line.trim_end().ends_with(REMARK)).collect());
    if bare.draft().is_ok_and(|draft| draft.get("duration").is_some()) {
        return changed;
    } else if length(&bare).is_ok() {
        return bare;
    } else if bare.text != changed.text {
        return changed;
    }
    let needed = length(original).ok().flatten().unwrap_or(HOUR);
    let unit = [DAY, HOUR].into_iter().find(|&unit| needed > 2 * unit).unwrap_or(MINUTE);
    let duration = write_duration(needed.max(1).next_multiple_of(unit));
    let heading = bare.text.split_inclusive('\n').take_while(|line| line.starts_with('#'));
    let (heading, rest) = bare.text.split_at(heading.map(str::len).sum());
    let bounded = bare.with(format!("{heading}duration = \"{duration}\"{REMARK}\n{rest}"));
    if length(&bounded).is_ok() { bounded } else { changed }
}

/// How long the first replication lasts; `None` if that takes too long to find out.
fn length(source: &ScenarioText) -> Result<Option<Nanos>, ()> {
    let mut scenario = source.check().map_err(drop)?;
    scenario.baseline = false;
    let control = Control::with_budget(TRIAL_EVENTS, MESSAGES_IN_MEMORY);
    match study::replicate(&[(&scenario, 0..1)], &control) {
        Ok(summaries) => Ok(summaries[0].mean(ELAPSED_SECONDS).map(nanos)),
        Err(Error::OverBudget(..)) => Ok(None),
        Err(_) => Err(()),
    }
}
