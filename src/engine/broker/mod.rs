//! The broker's side of a queue: every message, from its arrival until it is gone.
//!
//! [`Broker`] is in `attempts`, `failed_attempts`, `waiting` and `overflow`. It calls `expiry`, which
//! calls `dlq`, which calls `backlog`, which keeps `messages`, `lanes` and `ready` in step. Verbs that
//! could break a delivery are not visible outside this module.

mod attempts;
mod backlog;
mod breaker;
mod budget;
mod copies;
mod dlq;
mod expiry;
mod failed_attempts;
mod gates;
mod lanes;
mod messages;
mod overflow;
mod ready;
mod span;
mod stalls;
#[cfg(test)]
mod tests;
mod waiting;

pub(super) use attempts::{Broker, Delivery};
pub(super) use failed_attempts::Failed;
pub(super) use messages::{Message, Start};
