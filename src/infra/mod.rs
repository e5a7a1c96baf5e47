//! A team's own infrastructure files to queues, each with a preset's settings and their origins.
//!
//! It runs nothing, fetches nothing and reads nothing outside the [`Repository`]. What the files do
//! not settle is unknown, with the reason. Each part imports only those before it: `value`, `syntax`
//! (JSON, YAML and properties), `cloud` (resources joined into queues), `formats` and `inventory`.

mod accept;
mod cloud;
mod files;
mod formats;
mod given;
mod inventory;
pub mod limits;
mod place;
mod queue;
mod repository;
mod syntax;
mod value;
mod variables;

pub use files::is_infrastructure;
pub use inventory::Inventory;
pub use place::{Place, Problem};
pub use queue::{DLQ_RETENTION, Queue, Setting, State, Trait};
pub use repository::{Repository, tidy};
pub use variables::Variables;
