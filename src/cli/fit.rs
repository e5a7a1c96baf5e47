//! `retrysim fit`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use retrysim::report::{self, FittedFiles};
use retrysim::scenario::data::log::{Log, Options};
use retrysim::scenario::data::{DateOrder, Decimal, Source};
use retrysim::study::fit::{Fit, Trial};
use retrysim::units::{Nanos, parse_duration};

use super::answer::{Answer, Failure};
use super::session::Output;

const COLUMNS: &str = "Columns, by heading or by dotted path in JSON (usual names are found)";
const FORMATS: &str = "Values, where the log does not settle them";

#[derive(clap::Args)]
pub struct Args {
    /// The log's files, with a row for each attempt: CSV or JSON Lines, plain or gzipped
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,

    /// The message's id, which its attempts share
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    id: Option<String>,
    /// The attempt's time, whether of its start or its end
    #[arg(long, value_name = "NAME", help_heading = COLUMNS, conflicts_with = "start")]
    time: Option<String>,
    /// When the run started
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    start: Option<String>,
    /// When the run ended
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    end: Option<String>,
    /// How long the run took
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    duration: Option<String>,
    /// When the message was enqueued
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    arrival: Option<String>,
    /// The attempt's number, from 0 or from 1
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    attempt: Option<String>,
    /// Whether the attempt succeeded
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    outcome: Option<String>,
    /// The error's name
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    error: Option<String>,
    /// The ordering key
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    key: Option<String>,
    /// The job type
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    job: Option<String>,
    /// The worker's name
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    worker: Option<String>,

    /// The outcomes that mean success, such as ok,skipped; any other is then a failure
    #[arg(long, value_name = "VALUES", value_delimiter = ',', help_heading = FORMATS)]
    success: Vec<String>,
    /// The unit of durations that are bare numbers: s, ms, us or ns
    #[arg(long, value_name = "UNIT", value_parser = unit, help_heading = FORMATS)]
    duration_unit: Option<Nanos>,
    /// The unit of times that are bare numbers and do not count from 1970
    #[arg(long, value_name = "UNIT", value_parser = unit, help_heading = FORMATS)]
    time_unit: Option<Nanos>,
    /// How to read 01/02/2026
    #[arg(long, value_name = "ORDER", help_heading = FORMATS)]
    #[arg(value_parser = either(["day-first", "month-first"], [DateOrder::DayFirst, DateOrder::MonthFirst]))]
    date_order: Option<DateOrder>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", help_heading = FORMATS)]
    #[arg(value_parser = either(["point", "comma"], [Decimal::Point, Decimal::Comma]))]
    decimal: Option<Decimal>,
}

fn unit(text: &str) -> Result<Nanos, String> {
    parse_duration(&format!("1 {text}"))
}

fn either<T: Copy + Send + Sync + 'static>(
    words: [&'static str; 2],
    values: [T; 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words).map(move |word| values[usize::from(word == words[1])])
}

pub fn execute(args: Args) -> Answer {
    let options = Options {
        id: args.id,
        time: args.time,
        start: args.start,
        end: args.end,
        duration: args.duration,
        arrival: args.arrival,
        attempt: args.attempt,
        outcome: args.outcome,
        error: args.error,
        key: args.key,
        job: args.job,
        worker: args.worker,
        success: args.success,
        duration_unit: args.duration_unit,
        time_unit: args.time_unit,
        date_order: args.date_order,
        decimal: args.decimal,
    };
    let open =
        |path: &PathBuf| Ok((path.to_string_lossy().into(), Source::on_disk(path, u64::MAX)?));
    let sources: Vec<_> =
        args.logs.iter().map(open).collect::<Result<_, String>>().map_err(Failure::new)?;
    let name = name_of(&args.logs[0]);
    let mut session = args.output.open(&name, "fit", &[])?;
    session.protect(&args.logs)?;
    let is_cancelled = || session.control.is_cancelled();
    let log = Log::read(&sources, &options, &is_cancelled);
    if is_cancelled() {
        return Err(retrysim::study::Error::Cancelled.into());
    }
    let fit = Fit::of(&log.map_err(Failure::new)?);

    let folder = session.folder.path().to_owned();
    let files = unused_files(&fit, &name, &folder);
    let scenario = files.draft()?.check()?;
    let trial = session.watch(|control| Trial::of(&fit, &scenario, control))?;
    // The scenario comes last, so that it is never there without its data.
    files.data.iter().chain([&files.scenario]).try_for_each(|file| write_new(&folder, file))?;
    let path = folder.join(&files.scenario.name);
    session.publish(&report::of_fit(&fit, &trial, &files, &path.to_string_lossy()))
}

/// `orders` for `logs/orders.jsonl.gz`, in characters that are safe in any file's name.
fn name_of(log: &Path) -> String {
    let name = log.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or("log");
    stem.chars().take(60).map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }).collect()
}

/// The files under `name`, or `name-2` and so on: the first under which no other file is in the way.
fn unused_files(fit: &Fit, name: &str, folder: &Path) -> FittedFiles {
    let is_free = |file: &report::File| {
        let path = folder.join(&file.name);
        path.symlink_metadata().is_err() || fs::read(&path).is_ok_and(|bytes| bytes == file.bytes)
    };
    let names =
        std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}-{number}")));
    (names.map(|name| FittedFiles::new(fit, &name)))
        .find(|files| files.data.iter().chain([&files.scenario]).all(is_free))
        .expect("the names never run out")
}

/// Writes a file that is the user's from then on, unless it is already there.
fn write_new(folder: &Path, file: &report::File) -> Result<(), Failure> {
    let path = folder.join(&file.name);
    if fs::read(&path).is_ok_and(|bytes| bytes == file.bytes) {
        return Ok(());
    }
    let mut new = File::create_new(&path).map_err(|error| Failure::writing(&path, error))?;
    new.write_all(&file.bytes).map_err(|error| {
        _ = fs::remove_file(&path);
        Failure::writing(&path, error)
    })
}
