//! Times, rates and shares. Errors show figures just as reports do, so this lies under every layer.

mod parse;
mod show;
mod time;

pub use parse::*;
pub use show::*;
pub use time::*;
