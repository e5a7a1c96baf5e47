//! A log of attempts to estimates ([`Fit`]), and a scenario made of them held against it ([`Trial`]).

mod arrivals;
mod endings;
mod estimates;
mod failures;
mod figure;
mod keys;
mod lengths;
mod pool;
mod rates;
mod spells;
mod totals;
mod trial;
mod waits;

pub use arrivals::{Arrivals, Shape};
pub use endings::Endings;
pub use estimates::{Counts, ErrorKind, Fit, JobType, RunLengths};
pub use failures::{Failures, Outage, Rates};
pub use figure::Figure;
pub use keys::Keys;
pub use lengths::Lengths;
pub use pool::Pool;
pub use totals::Totals;
pub use trial::{Pair, Total, Trial};
pub use waits::{Formula, Wait, Waits};
