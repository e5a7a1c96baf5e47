//! `retrysim run`.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use retrysim::engine::{Event, Observer};
use retrysim::measure::DeadLetter;
use retrysim::report::{self, DeadLetterLog, EventLog, Story};
use retrysim::study::{self, Control, Taps};

use super::answer::Answer;
use super::input::Overrides;
use super::session::Output;

const DEAD_LETTERS: &str = DeadLetterLog::<File>::NAME;
const EVENTS: &str = EventLog::<File>::NAME;

#[derive(clap::Args)]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// Also write events.csv: every event of the first replication
    #[arg(long)]
    events: bool,
    /// Tell the story of the message with this id, as in dead_letters.csv
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    follow: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: Args) -> Answer {
    let draft = args.overrides.load(&args.scenario)?;
    let scenario = draft.check()?;
    let mut story = args.follow.map(|id| Story::new(&scenario, &id)).transpose()?;
    let mut session = args.output.open(draft.name(), "run", &[&draft])?;
    let mut dead_letters = DeadLetterLog::new(&scenario, session.create(DEAD_LETTERS)?)
        .map_err(|error| session.folder.failure(DEAD_LETTERS, error))?;
    let mut events = match args.events {
        true => Some(
            EventLog::new(&scenario, session.create(EVENTS)?)
                .map_err(|error| session.folder.failure(EVENTS, error))?,
        ),
        false => None,
    };

    let (mut dead_letters_written, mut events_written) = (Ok(()), Ok(()));
    let run = session.watch(|control| {
        let hears_events = events.is_some() || story.is_some();
        let mut on_event = |now, event: Event| {
            story.iter_mut().for_each(|story| story.observe(now, event));
            events
                .iter_mut()
                .for_each(|log| stop_at_error(log.write(now, event), &mut events_written, control));
        };
        let mut on_dead_letter = |letter: &DeadLetter| {
            stop_at_error(dead_letters.write(letter), &mut dead_letters_written, control)
        };
        let events = hears_events.then_some(&mut on_event as &mut (dyn Observer + Send));
        study::run_with(
            &scenario,
            control,
            Taps { events, dead_letters: Some(&mut on_dead_letter) },
        )
    });
    dead_letters_written
        .and(dead_letters.finish())
        .map_err(|error| session.folder.failure(DEAD_LETTERS, error))?;
    events_written
        .and(events.map(EventLog::finish).transpose())
        .map_err(|error| session.folder.failure(EVENTS, error))?;

    let mut report = report::of_run(&run?);
    if let Some(story) = story {
        story.add_to(&mut report)?;
    }
    session.publish(&report)
}

/// Keeps a failure to write, and stops the simulation for it.
fn stop_at_error(result: io::Result<()>, kept: &mut io::Result<()>, control: &Control) {
    if result.is_err() {
        *kept = result;
        control.cancel();
    }
}
