//! `retrysim completions`.

use clap_complete::Shell;

use super::answer::{Answer, print};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write them for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn execute(Args { shell }: Args, mut command: clap::Command) -> Answer {
    // Written to memory first, because the generator panics if stdout is closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(true)
}
