//! What the commands that make a report share: threads, Ctrl-C, progress, files and printing.

use std::path::PathBuf;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use retrysim::report::Report;
use retrysim::study::{self, Control};
use retrysim::text::printable;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::answer::{Answer, Failure, print};
use super::folder::Folder;

/// Work shorter than this shows no bar, and a bar is redrawn this often.
const TICK: Duration = Duration::from_millis(250);
const WIDEST_TEXT: usize = 100;

#[derive(clap::Args)]
pub struct Output {
    /// Where to write the files [default: under output/<scenario name>/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// How many threads to use; results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub struct Session {
    pub control: Control,
    pub folder: Folder,
    json: bool,
}

impl Output {
    /// Opens `--out`, or else `output/<name>/<subfolder>`.
    pub fn open(self, name: &str, subfolder: &str) -> Result<Session, Failure> {
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        threads
            .build_global()
            .map_err(|error| Failure::new(format!("cannot start the threads: {error}")))?;
        let control = Control::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, control.cancel_flag())
                .map_err(|error| Failure::new(error.to_string()))?;
        }
        // A file called `...toml` must not lead out of `output`.
        let name = if name.trim_matches('.').is_empty() { "scenario" } else { name };
        let path = self.out.unwrap_or_else(|| {
            ["output", name, subfolder].iter().filter(|part| !part.is_empty()).collect()
        });
        Ok(Session { control, folder: Folder::open(&path)?, json: self.json })
    }
}

impl Session {
    /// Does the work, with a progress bar if it is long and stderr is a terminal.
    pub fn watch<T>(&self, work: impl FnOnce(&Control) -> T) -> T {
        let (working, finished) = mpsc::channel::<()>();
        let control = &self.control;
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let style =
                    ProgressStyle::with_template("simulating {wide_bar} {percent:>3}%, {eta} left");
                let bar =
                    ProgressBar::no_length().with_style(style.expect("the template is valid"));
                while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let (done, planned) = control.progress();
                    bar.set_length(planned);
                    bar.set_position(done);
                }
                bar.finish_and_clear();
            });
            let _working = working;
            work(control)
        })
    }

    /// Writes the report's files, and then prints it.
    pub fn publish(mut self, report: &Report) -> Answer {
        report.files()?.iter().try_for_each(|file| self.folder.write(&file.name, &file.bytes))?;
        if self.control.is_cancelled() {
            return Err(study::Error::Cancelled.into());
        }
        let page = printable(&self.folder.path().join("report.html").to_string_lossy());
        self.folder.commit()?;
        print(&match self.json {
            true => format!("{:#}\n", report.json),
            false => format!(
                "{}\nWrote {page}, with its CSVs and charts beside it.\n",
                report.terminal(text_width())
            ),
        })?;
        Ok(report.passed)
    }
}

/// The columns to wrap text to.
pub fn text_width() -> usize {
    let terminal = terminal_size::terminal_size_of(std::io::stdout());
    terminal.map_or(WIDEST_TEXT, |(width, _)| usize::from(width.0).clamp(40, WIDEST_TEXT))
}
