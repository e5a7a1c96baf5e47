//! Text to a checked [`Scenario`]. Each part imports only those before it: `model`, `data` (traffic
//! files), `read` (TOML), `presets`, and the [`Draft`] that joins them.

pub mod data;
mod draft;
mod extends;
#[cfg(feature = "infra")]
mod from;
mod model;
pub mod presets;
mod read;
pub mod schema;

pub use draft::{Draft, Outline};
#[cfg(feature = "infra")]
pub use from::choose as choose_queue;
pub(crate) use model::*;
pub use model::{Reason, Scenario, Settings, limits};
pub use read::{KEYS, Key, Keys, Kind, ScenarioError};
