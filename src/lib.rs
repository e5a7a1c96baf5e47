//! A discrete-event simulator of retries and poison messages. It shows what a retry policy costs
//! in wasted worker time, head-of-line blocking and dead letters.
//!
//! ```
//! let scenario = retrysim::Scenario::parse(
//!     r#"
//!     queue = { workers = 1, ordering = "strict" }
//!     traffic = { service = "1s" }
//!     retry = { max_attempts = 3 }
//!     message = [{ fails = 0 }, { fails = "always" }, { fails = 0 }]
//!     "#,
//! )?;
//! let run = retrysim::run(&scenario)?;
//! assert_eq!(run.summary.mean("wasted_worker_seconds"), Some(3.0));
//! assert_eq!(run.summary.mean("hol_blocked_seconds"), Some(3.0));
//!
//! let report = retrysim::report::of_run(&run);
//! println!("{}", report.terminal(80));
//! assert!(report.files()?.iter().any(|file| file.name == "report.html"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Draft`] overrides keys before a scenario is checked. The modules build on each other in this
//! order: [`text`] and [`units`], [`scenario`], [`engine`], [`measure`], [`study`], [`report`],
//! [`lesson`], `playground`.

mod direct_map;
pub mod engine;
#[cfg(feature = "infra")]
pub mod infra;
pub mod lesson;
pub mod measure;
#[cfg(feature = "playground")]
pub mod playground;
pub mod report;
pub mod scenario;
mod sort;
pub mod study;
pub mod text;
pub mod units;

pub use scenario::{Draft, Scenario};
pub use study::run;
