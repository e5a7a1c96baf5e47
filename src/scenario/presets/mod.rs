//! Real systems in their own words. A `[broker]` table expands into ordinary keys before the
//! scenario is read, so nothing further on depends on a broker's name.
//!
//! To add a system, write a [`Preset`] in a file under `systems/` and list it in [`PRESETS`].

mod behaviour;
mod broker;
mod expansion;
mod merge;
mod prelude;
mod preset;
mod setting;
mod systems;
mod table;

pub use behaviour::{Basis, Behaviour};
pub(super) use merge::expand;
pub use preset::Preset;
pub use setting::{Form, Role, Setting, Unit};
pub use systems::PRESETS;
pub(super) use table::{get, name_in_broker, set};
