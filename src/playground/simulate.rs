//! A scenario to a result for the page, or to one CSV file.

use std::io::Cursor;

use serde::Deserialize;
use serde_json::{Value, json};

use super::refusal::{ANSWER_BYTES, Refusal};
use super::scenario_text::ScenarioText;
use crate::engine::Observer;
use crate::lesson::{self, Followed};
use crate::measure::{DeadLetter, Playback, Scout};
use crate::report::{self, DeadLetterLog, Story, live};
use crate::scenario::Scenario;
use crate::study::{self, Control, Taps};

/// Below this many events over all replications, the full result comes as fast as a preview.
const EVENTS_WORTH_A_PREVIEW: f64 = 200_000.0;

/// How the page wants a result.
#[derive(Deserialize)]
pub struct View {
    /// Whether the first replication will do, if all of them would take a while.
    preview: bool,
    chart_width: u16,
    /// The id of a message whose story to tell.
    follow: Option<String>,
}

pub fn result(source: &ScenarioText, view: &View, control: &Control) -> Result<Value, Refusal> {
    let mut scenario = source.check()?;
    let wanted = scenario.replications();
    if view.preview && scenario.expected_events() * f64::from(wanted) > EVENTS_WORTH_A_PREVIEW {
        scenario = source.draft()?.set("replications", "1")?.check()?;
    }
    let id = view.follow.as_deref();
    let (mut scout, mut followed) = (Scout::new(&scenario), Followed::new(&scenario, id));
    let mut story = id.map(|id| Story::new(&scenario, id));
    let mut listen = |now, event| {
        scout.observe(now, event);
        followed.observe(now, event);
        story.iter_mut().flatten().for_each(|story| story.observe(now, event));
    };
    let taps = Taps { events: Some(&mut listen), dead_letters: None };
    let run = study::run_with(&scenario, control, taps)?;
    let shot = scout.shot(&run.detail.buckets);
    let playback =
        Playback::record(&scenario, shot, || control.is_cancelled()).map_err(Refusal::unusable)?;

    let mut result = live::run(&run, &playback, view.chart_width).map_err(Refusal::internal)?;
    result["replications_wanted"] = wanted.into();
    result["lesson_figures"] = Value::from_iter(lesson::figures(&run, &followed));
    match story.map(|story| story?.section()) {
        Some(Ok(section)) => result["story"] = live::section(&section),
        Some(Err(error)) => {
            let help = "pick a message in the playback, or take an id from dead_letters.csv";
            result["no_story"] = json!(Refusal::from(error).help(help));
        }
        None => {}
    }
    Ok(result)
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
    let mut room = vec![0; ANSWER_BYTES];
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
    let length = log.finish().ok().filter(|_| !is_full).ok_or_else(Refusal::too_long)?.position();
    run?;
    room.truncate(length as usize);
    Ok(room)
}
