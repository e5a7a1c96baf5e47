//! `retrysim init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use retrysim::report::presets::starter_table;
use retrysim::scenario::presets::Preset;
use retrysim::text::printable;

use super::answer::{Answer, Failure, print};

const STARTER: &str = include_str!("starter.toml");

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; it is never overwritten
    #[arg(default_value = "scenario.toml")]
    path: PathBuf,
    /// Write the policy in the settings of this system; `retrysim presets` lists them
    #[arg(long, value_name = "NAME", value_parser = Preset::find)]
    broker: Option<&'static Preset>,
}

pub fn execute(Args { path, broker }: Args) -> Answer {
    let text = broker.map_or(STARTER.into(), starter_for);
    let mut file = File::create_new(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Failure::new(format!("{} already exists; choose another name", path.display()))
        }
        _ => Failure::writing(&path, error),
    })?;
    if let Err(error) = file.write_all(text.as_bytes()) {
        _ = fs::remove_file(&path);
        return Err(Failure::writing(&path, error));
    }
    let shown = printable(&path.to_string_lossy());
    print(&format!("Wrote {shown}. Put in your own figures, then:\n  retrysim run {shown}\n"))?;
    Ok(true)
}

/// The starter, with a `[broker]` table in place of its ordering and its policy.
fn starter_for(preset: &Preset) -> String {
    let shared = (STARTER.lines().take_while(|line| *line != "[retry]"))
        .filter(|line| !line.starts_with("ordering"));
    shared.flat_map(|line| [line, "\n"]).collect::<String>() + &starter_table(preset)
}
