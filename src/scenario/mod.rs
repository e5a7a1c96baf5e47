//! Text to a checked [`Scenario`]. Each part imports only those before it: `model`, `data` (traffic
//! files), `read` (TOML), `presets`, and the [`Draft`] that joins them.

pub mod data;
mod draft;
mod extends;
mod model;
pub mod presets;
mod read;
pub mod schema;

pub use draft::{Draft, Outline};
pub(crate) use model::*;
pub use model::{Reason, Scenario, Settings, limits};
pub use read::{KEYS, Key, Keys, Kind, ScenarioError};
