//! `retrysim presets`.

use retrysim::report::presets;
use retrysim::scenario::presets::Preset;

use super::answer::{Answer, print};
use super::input::Overrides;
use super::session::text_width;

#[derive(clap::Args)]
pub struct Args {
    /// Show this preset's settings, expansion and rules
    #[arg(value_parser = Preset::find)]
    name: Option<&'static Preset>,
    #[command(flatten)]
    overrides: Overrides,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args) -> Answer {
    let report = match args.name {
        Some(preset) => presets::one(&args.overrides.apply(preset.draft())?)?,
        None => presets::all(),
    };
    print(&match args.json {
        true => format!("{:#}\n", report.json),
        false => report.terminal(text_width()),
    })?;
    Ok(true)
}
