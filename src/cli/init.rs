//! `retrysim init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use retrysim::infra::{DLQ_RETENTION, Inventory, Queue, Repository, Variables};
use retrysim::report::presets::starter_table;
use retrysim::scenario::choose_queue;
use retrysim::scenario::presets::{Preset, Role};
use retrysim::text::printable;

use super::answer::{Answer, Failure, print};
use super::input::VariableArgs;

const STARTER: &str = include_str!("starter.toml");

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; it is never overwritten
    #[arg(default_value = "scenario.toml")]
    path: PathBuf,
    /// Write the policy in the settings of this system; `retrysim presets` lists them
    #[arg(long, value_name = "NAME", value_parser = Preset::find, conflicts_with_all = ["from", "queue", "var", "var_file"])]
    broker: Option<&'static Preset>,
    /// Take the policy from an infrastructure file or folder, each time that the scenario is read
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// Which queue, if there are several; `retrysim check PATH` lists them
    #[arg(long, value_name = "NAME", requires = "from")]
    queue: Option<String>,
    #[command(flatten)]
    variables: VariableArgs,
}

pub fn execute(Args { path, broker, from, queue, variables }: Args) -> Answer {
    let text = match (broker, from) {
        (Some(preset), _) => without_policy(&["ordering"]) + &starter_table(preset),
        (_, Some(from)) => following(&path, &from, queue.as_deref(), &variables.variables())?,
        _ if variables.is_given() => return Err(Failure::new("--var and --var-file need --from")),
        _ => STARTER.into(),
    };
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
    let unknown =
        if text.contains(UNKNOWN) { " and the settings that are marked as unknown" } else { "" };
    print(&format!(
        "Wrote {shown}. Put in your own figures{unknown}, then:\n  retrysim run {shown}\n"
    ))?;
    Ok(true)
}

/// The starter up to its policy, without the lines of these keys.
fn without_policy(keys: &[&str]) -> String {
    let lines = STARTER.lines().take_while(|line| *line != "[retry]");
    lines
        .filter(|line| !keys.iter().any(|key| line.starts_with(key)))
        .flat_map(|line| [line, "\n"])
        .collect()
}

const UNKNOWN: &str = "# Unknown: ";

/// A starter whose `[broker]` table points at a queue of `from`.
fn following(
    scenario: &Path,
    from: &Path,
    name: Option<&str>,
    variables: &Variables,
) -> Result<String, Failure> {
    let repository = Repository::of(from, &[scenario.parent().unwrap_or(scenario).into()])?;
    let inventory = Inventory::of(&[from.into()], variables, &repository)?;
    let names: Vec<_> = inventory.queues.iter().map(|queue| queue.name.clone()).collect();
    let queue = choose_queue(inventory, name, "--queue")
        .map_err(|(cause, help)| Failure::new(format!("{cause}; {help}")))?;
    let preset = queue.preset.clone().and_then(Preset::find).map_err(Failure::new)?;
    let sets_workers =
        |name| preset.setting(name).is_some_and(|it| it.role == Role::Key("queue.workers"));
    let has_workers = queue.settings.iter().any(|it| sets_workers(it.name) && it.value().is_some());
    let is_shared = names.iter().filter(|name| **name == queue.name).count() > 1;
    let path = |path: &Path| relative(path, scenario).map(toml::Value::from);
    let mut text = without_policy(if has_workers {
        &["ordering", "workers", "[queue]"]
    } else {
        &["ordering"]
    });
    text += &format!(
        "# {}. Its settings are read from the file each time; one that you add here wins.\n",
        preset.system
    );
    text += &format!("[broker]\nfrom = {}\n", path(from)?);
    text += &format!(
        "queue = {}\n",
        toml::Value::from(if is_shared { queue.label() } else { queue.name.clone() })
    );
    if !variables.files.is_empty() {
        let files: Vec<_> =
            variables.files.iter().map(|file| path(file)).collect::<Result<_, _>>()?;
        text += &format!("var_files = {}\n", toml::Value::from(files));
    }
    if !variables.values.is_empty() {
        let values: toml::Table = variables
            .values
            .iter()
            .map(|(name, value)| (name.clone(), value.as_str().into()))
            .collect();
        text += &format!("vars = {}\n", toml::Value::from(values));
    }
    Ok(text + &unknowns(&queue, preset))
}

/// A line to fill in for each setting that the files leave open.
fn unknowns(queue: &Queue, preset: &Preset) -> String {
    let mut unknowns: Vec<_> = queue.unknowns().collect();
    // It has a table of its own, which must come last.
    unknowns.sort_by_key(|(setting, _)| setting.name == DLQ_RETENTION);
    let lines = unknowns.into_iter().map(|(setting, reason)| {
        let entry = match preset.setting(setting.name) {
            _ if setting.name == DLQ_RETENTION => "[dlq]\n# retention = \"4d\"".into(),
            Some(known) => format!("\"{}\" =   # {}", known.name, known.allowed()),
            None => format!("{} =", setting.name),
        };
        format!("\n{UNKNOWN}{}.\n# {entry}\n", printable(reason))
    });
    lines.collect()
}

/// The way to `target` from the folder of `scenario`.
fn relative(target: &Path, scenario: &Path) -> Result<String, Failure> {
    let folder = Path::new(".").join(scenario.parent().unwrap_or(Path::new("")));
    let folder = folder.canonicalize().map_err(|error| Failure::writing(scenario, error))?;
    let target = target
        .canonicalize()
        .map_err(|error| Failure::new(format!("cannot read {}: {error}", target.display())))?;
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let ups = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> = ups
        .chain(target.components().skip(shared))
        .map(|part| part.as_os_str().to_string_lossy())
        .collect();
    Ok(if parts.is_empty() { ".".into() } else { parts.join("/") })
}
