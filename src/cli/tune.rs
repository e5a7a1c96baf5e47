//! `retrysim tune`.

use std::path::PathBuf;

use retrysim::measure::metrics::{Metric, WASTED_WORKER_SECONDS};
use retrysim::report;
use retrysim::study::goals::metric_named;
use retrysim::study::tune::{default_space, tune};
use retrysim::study::vary::Space;

use super::answer::Answer;
use super::input::Variations;
use super::session::Output;

#[derive(clap::Args)]
#[command(after_help = "Without --vary, it searches the attempt cap and the backoff.\n\
    Without [goals], it asks that no good message is dead-lettered or lost.")]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// The metric to make least
    #[arg(long, value_name = "METRIC", default_value = WASTED_WORKER_SECONDS.name, value_parser = metric_named)]
    minimize: &'static Metric,
    #[command(flatten)]
    variations: Variations,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: Args) -> Answer {
    let Variations { vary, overrides } = args.variations;
    let draft = overrides.load(&args.scenario)?;
    let varies = if vary.is_empty() { default_space(&draft) } else { vary };
    let space = Space::new(draft, varies)?;
    let session = args.output.open(space.draft.name(), "tune", &[&space.draft])?;
    let tuning = session.watch(|control| tune(space, args.minimize, control))?;
    session.publish(&report::of_tuning(&tuning))
}
