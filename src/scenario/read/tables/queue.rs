//! The tables that say who does the work: `[queue]` and `[[scale]]`.

use crate::scenario::model::*;
use crate::scenario::read::keys::Kind::*;
use crate::scenario::read::keys::{Key, key};
use crate::scenario::read::section::{Purpose, Read, Section, flag, positive_duration, whole};
use crate::units::parse_duration;

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("queue", Table, "", "The workers, and how messages reach them."),
    key("queue.workers", Whole, "", "Required. How many runs can go on at once."),
    key("queue.ordering", Words(Ordering::WORDS), "'concurrent'", "`concurrent` has no lanes. `strict` has one. `keyed` has a lane per key, served by any worker. `partitioned` puts key n in lane n mod `partitions`, and lane p belongs to worker p mod `workers`."),
    key("queue.partitions", Whole, "", "Lanes under `partitioned`. The default is `workers`."),
    key("queue.overhead", Duration, "0", "The broker's round trip, added to each attempt's run. A batch pays it once."),
    key("queue.lease", Durations, "", "Visibility timeout, lock or ack wait, from delivery. When it ends the attempt has failed and the message returns, though its run goes on. A list gives each attempt's lease; the last repeats."),
    key("queue.renew_lease", Flag, "false", "A lease that ends while the worker still holds the message starts again."),
    key("queue.prefetch", Whole, "1", "Messages that a worker holds, the running one included. Each was delivered: its attempt counts and its lease runs."),
    key("queue.dispatch", Words(Dispatch::WORDS), "'emptiest'", "Which worker gets a message under `prefetch`. `emptiest`: an idle one, or else the one that holds fewest. `round-robin`: those with room take turns, busy or not, as in RabbitMQ."),
    key("queue.batch", Whole, "1", "A worker takes up to this many at once, successive messages of a lane included, and runs them in turn."),
    key("queue.batch_failure", Words(BatchFailure::WORDS), "'one'", "What a failure in a batch returns. `one`: that message and its lane's followers. `rest`: it and all after it. `all`: the whole batch, successes too. `bisect`: the batch is halved, with no attempt charged, until the culprit is alone."),
    key("queue.max_in_flight", Whole, "", "Limit on messages that are delivered and unresolved, those waiting to retry included."),
    key("queue.retention", Duration, "", "Age at which the queue deletes a message, even a running one."),
    key("queue.restart", Duration, "0", "How long a crashed worker is down."),
    key("queue.timeout", Duration, "", "A handler that takes longer than this is stopped, and its run fails."),

    key("scale", Tables, "", "A change in the size of the pool."),
    key("scale.at", Duration, "", "Required."),
    key("scale.workers", Whole, "", "Required. The new size. A worker that must go first finishes what it holds."),
];

pub(super) fn read(top: &Section) -> Read<Queue> {
    let queue = top.table("queue")?;
    let workers = match queue.get("workers", whole(1..=limits::WORKERS))? {
        Some(workers) => workers,
        None if top.purpose == Purpose::Outline => 1,
        None => return Err(queue.missing("workers")),
    };
    let mut scales = top.each("scale", limits::SCALES, |scale| {
        Ok(Scale {
            at: scale.need("at", parse_duration)?,
            workers: scale.need("workers", whole(0..=limits::WORKERS))?,
        })
    })?;
    scales.sort_by_key(|scale| scale.at);
    Ok(Queue {
        workers,
        ordering: queue.word("ordering")?,
        partitions: queue.get("partitions", whole(1..=limits::KEYS))?,
        overhead: queue.need("overhead", parse_duration)?,
        leases: queue.list("lease", positive_duration)?,
        renew_lease: queue.need("renew_lease", flag)?,
        prefetch: queue.need("prefetch", whole(1..=limits::HELD_BY_A_WORKER))?,
        dispatch: queue.word("dispatch")?,
        batch: queue.need("batch", whole(1..=limits::HELD_BY_A_WORKER))?,
        batch_failure: queue.word("batch_failure")?,
        max_in_flight: queue.get("max_in_flight", whole(1..=limits::MESSAGES))?,
        retention: queue.get("retention", positive_duration)?,
        restart: queue.need("restart", parse_duration)?,
        timeout: queue.get("timeout", positive_duration)?,
        scales,
    })
}
