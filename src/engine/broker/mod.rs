//! The broker's side of a queue: every message, from its arrival until it is gone.
//!
//! [`Broker`] calls `dlq`, which calls `backlog`, which keeps `messages`, `lanes` and `ready` in
//! step. Verbs that could break a delivery are not visible outside this module.

mod attempts;
mod backlog;
mod breaker;
mod budget;
mod dlq;
mod gates;
mod lanes;
mod messages;
mod ready;
mod stalls;
#[cfg(test)]
mod tests;

pub(super) use attempts::{Broker, Delivery};
