//! `retrysim tune`.

use std::path::PathBuf;

use retrysim::measure::metrics::Metric;
use retrysim::report;
use retrysim::study::goals::metric_named;
use retrysim::study::tune::{Question, tune};

use super::answer::Answer;
use super::input::Variations;
use super::session::Output;

#[derive(clap::Args)]
#[command(
    after_help = "By default it keeps your waits, and gives the lowest cap that gives up at most\n\
    one good message in a million, with the fixes of any hazards.\n\
    --vary on a setting searches those values. On traffic or failures, the answer holds for them all."
)]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// Search caps and waits for the least of this metric [default with --vary: wasted_worker_seconds]
    #[arg(long, value_name = "METRIC", value_parser = metric_named)]
    minimize: Option<&'static Metric>,
    #[command(flatten)]
    variations: Variations,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: Args) -> Answer {
    let Variations { vary, overrides } = args.variations;
    let draft = overrides.load(&args.scenario)?;
    let session = args.output.open(draft.name(), "tune", &[&draft])?;
    let question = Question { draft: draft.clone(), varies: vary, minimize: args.minimize };
    let tuning = session.watch(|control| tune(question, control))?;
    let mut report = report::of_tuning(&tuning);
    report.add_edits(&draft, tuning.changes());
    session.publish(&report)
}
