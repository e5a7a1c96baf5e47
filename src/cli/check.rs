//! `retrysim check`.

use std::path::PathBuf;

use retrysim::{report, study};

use super::answer::Answer;
use super::input::Overrides;
use super::session::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The scenario file; only its retry settings are required
    scenario: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: Args) -> Answer {
    let draft = args.overrides.load(&args.scenario)?;
    let outline = draft.outline()?;
    study::goals::of(outline.scenario())?;
    let report = report::of_check(&study::check::check(&outline));
    args.output.open(draft.name(), "check", &[&draft])?.publish(&report)
}
