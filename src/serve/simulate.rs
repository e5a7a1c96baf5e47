//! A posted scenario to a result for the page, or to one CSV file.

use std::io::Cursor;

use retrysim::Scenario;
use retrysim::measure::{DeadLetter, Playback};
use retrysim::report::{self, DeadLetterLog};
use retrysim::study::{self, Control, Taps};

use super::refusal::Refusal;
use super::scenario_text::ScenarioText;

/// Below this many events over all replications, the full result comes as fast as a preview.
const EVENTS_WORTH_A_PREVIEW: f64 = 200_000.0;
const RESPONSE_MIB: u64 = 16;
const RESPONSE_BYTES: usize = (RESPONSE_MIB as usize) << 20;

/// The result as JSON. A preview is the first replication of the full result.
pub fn result(source: &ScenarioText, preview: bool, control: &Control) -> Result<Vec<u8>, Refusal> {
    let mut scenario = source.check()?;
    let wanted = scenario.replications();
    if preview && scenario.expected_events() * f64::from(wanted) > EVENTS_WORTH_A_PREVIEW {
        scenario = source.draft()?.set("replications", "1")?.check()?;
    }
    let mut playback = Playback::new(&scenario);
    let taps = Taps { events: Some(&mut playback), dead_letters: None };
    let run = study::run_with(&scenario, control, taps)?;
    let mut result = report::live(&run, &playback).map_err(Refusal::internal)?;
    result["replications_wanted"] = wanted.into();
    let body = serde_json::to_vec(&result).map_err(Refusal::internal)?;
    if body.len() > RESPONSE_BYTES { Err(too_long()) } else { Ok(body) }
}

/// The CSV file of this name, as `retrysim run` writes it.
pub fn sheet(source: &ScenarioText, name: &str, control: &Control) -> Result<Vec<u8>, Refusal> {
    let scenario = source.check()?;
    if name == DeadLetterLog::<Vec<u8>>::NAME {
        return dead_letters(&source.draft()?.set("replications", "1")?.check()?, control);
    }
    let report = report::of_run(&study::run_with(&scenario, control, Taps::default())?);
    let sheet = report.sheets.into_iter().find(|sheet| sheet.name == name);
    sheet.map(|sheet| sheet.bytes).ok_or_else(Refusal::not_found)
}

fn dead_letters(scenario: &Scenario, control: &Control) -> Result<Vec<u8>, Refusal> {
    // A write past the end of this room fails, which is what bounds the file.
    let mut room = vec![0; RESPONSE_BYTES];
    let mut log =
        DeadLetterLog::new(scenario, Cursor::new(&mut room[..])).map_err(Refusal::internal)?;
    let mut is_full = false;
    let mut write = |letter: &DeadLetter| {
        if !is_full && log.write(letter).is_err() {
            is_full = true;
            control.cancel();
        }
    };
    let run =
        study::run_with(scenario, control, Taps { events: None, dead_letters: Some(&mut write) });
    let length = log.finish().ok().filter(|_| !is_full).ok_or_else(too_long)?.position();
    run?;
    room.truncate(length as usize);
    Ok(room)
}

fn too_long() -> Refusal {
    Refusal::over_limit(RESPONSE_MIB, "MiB in one result")
}
