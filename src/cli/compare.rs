//! `retrysim compare`.

use std::path::PathBuf;

use retrysim::report;
use retrysim::study::compare::compare;

use super::answer::Answer;
use super::input::Variations;
use super::session::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Several scenario files, or one with --vary; the rest are held against the first
    #[arg(required = true)]
    scenarios: Vec<PathBuf>,
    #[command(flatten)]
    variations: Variations,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: Args) -> Answer {
    let Variations { vary, overrides } = args.variations;
    let mut drafts = Vec::new();
    for path in &args.scenarios {
        let draft = overrides.load(path)?;
        let namesakes = args.scenarios.iter().filter(|other| other.file_stem() == path.file_stem());
        let name = match namesakes.count() {
            1 => draft.name().into(),
            _ => path.to_string_lossy().into(),
        };
        drafts.push((name, draft));
    }
    let inputs: Vec<_> = drafts.iter().map(|(_, draft)| draft).collect();
    let session = args.output.open(inputs[0].name(), "compare", &inputs)?;
    let comparison = session.watch(|control| compare(drafts, vary, control))?;
    session.publish(&report::of_comparison(&comparison))
}
