//! What stops and starts workers: `[[scale]]`, `[[restart]]`, `[autoscale]` and their keys in `[queue]`.

use crate::scenario::model::*;
use crate::scenario::read::keys::Kind::*;
use crate::scenario::read::keys::{Key, key};
use crate::scenario::read::section::{
    Read, Section, flag, number, positive_duration, whole, whole_or,
};
use crate::units::{Nanos, parse_duration};

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("queue.process_size", WholeOr("all"), "1", "Workers in one process. A crash kills them all, and a restart takes them together."),
    key("queue.grace", Duration, "", "How long a worker that must stop may go on with what it holds. Then it is killed, and its messages return by `retry.crash`. Without it, a restart kills at once and scale-in waits."),
    key("queue.hand_back", Flag, "false", "At the end of a grace above 0, a worker returns what it holds to the front of the line, with no attempt used."),
    key("queue.worker_price", Number, "", "The price of one worker for one hour, for the bill."),

    key("scale", Tables, "", "A change in the size of the pool."),
    key("scale.at", Duration, "", "Required."),
    key("scale.workers", Whole, "", "Required. The new size. A worker that must go first finishes what it holds, within its grace."),
    key("scale.grace", Duration, "", "Replaces `queue.grace`."),

    key("restart", Tables, "", "A deploy or a lost machine. Each process takes nothing new, stops when its workers are done or its grace is over, and is down for a while."),
    key("restart.at", Duration, "", "When it first begins. The default is `every`."),
    key("restart.every", Duration, "", "It begins again this often."),
    key("restart.grace", Duration, "", "Replaces `queue.grace`. A lost machine has 0."),
    key("restart.down", Duration, "", "How long each process is down. The default is `queue.restart`."),
    key("restart.stagger", Duration, "0", "For a rolling restart, the time from one process to the next. At 0 all stop at once."),
    key("restart.workers", Whole, "", "It takes only the processes of the first so many workers."),

    key("autoscale", Table, "", "The size of the pool follows the backlog. `queue.workers` is its size at time 0."),
    key("autoscale.min", Whole, "1", "The fewest workers. It may be 0."),
    key("autoscale.max", Whole, "", "Required. The most workers."),
    key("autoscale.backlog_per_worker", Number, "", "Required. It wants one worker for every so many messages."),
    key("autoscale.counts", Words(Signal::WORDS), "'backlog'", "`backlog`: every unresolved message. `visible`: not those that are delivered or waiting out a delay."),
    key("autoscale.period", Duration, "'30s'", "How often it looks."),
    key("autoscale.startup", Duration, "0", "How long a new worker takes to start. It is paid for meanwhile."),
    key("autoscale.cooldown", Duration, "'5min'", "The pool shrinks no further than the largest size that was wanted within this time."),
    key("autoscale.grace", Duration, "", "Replaces `queue.grace`."),
];

fn grace(table: &Section, top: &Section) -> Read<Option<Nanos>> {
    let usual = top.table("queue")?.get("grace", parse_duration)?;
    Ok(table.get("grace", parse_duration)?.or(usual))
}

pub(super) fn scales(top: &Section) -> Read<Vec<Scale>> {
    let mut scales = top.each("scale", limits::SCALES, |scale| {
        Ok(Scale {
            at: scale.need("at", parse_duration)?,
            workers: scale.need("workers", whole(0..=limits::WORKERS))?,
            grace: grace(scale, top)?,
        })
    })?;
    scales.sort_by_key(|scale| scale.at);
    Ok(scales)
}

/// `down` is `queue.restart`.
pub(super) fn read(top: &Section, down: Nanos) -> Read<Fleet> {
    let queue = top.table("queue")?;
    // A bad value is an error even where nothing stops a worker.
    grace(&queue, top)?;
    let restart = |restart: &Section| {
        let every = restart.get("every", positive_duration)?;
        let at = restart.get("at", parse_duration)?.or(every);
        Ok(Restart {
            at: at.ok_or_else(|| restart.missing("at"))?,
            every,
            grace: grace(restart, top)?.unwrap_or(0),
            down: restart.get("down", parse_duration)?.unwrap_or(down),
            stagger: restart.need("stagger", parse_duration)?,
            workers: restart.get("workers", whole(1..=limits::WORKERS))?.unwrap_or(u32::MAX),
        })
    };
    let process_size = queue.need("process_size", whole_or("all", 1..=limits::WORKERS))?;
    Ok(Fleet {
        process_size: process_size.unwrap_or(u32::MAX),
        hand_back: queue.need("hand_back", flag)?,
        restarts: top.each("restart", limits::RESTARTS, restart)?,
        autoscale: top.optional("autoscale", |table| autoscale(table, top))?,
        worker_price: queue.get("worker_price", number(0.0..=1e9))?,
    })
}

fn autoscale(table: &Section, top: &Section) -> Read<Autoscale> {
    let min = table.need("min", whole(0..=limits::WORKERS))?;
    let max = table.need("max", whole(1..=limits::WORKERS))?;
    if max < min {
        return Err(table.invalid("max", "it is less than `min`"));
    }
    Ok(Autoscale {
        min,
        max,
        backlog_per_worker: table.need("backlog_per_worker", number(0.001..=1e9))?,
        counts: table.word("counts")?,
        period: table.need("period", positive_duration)?,
        startup: table.need("startup", parse_duration)?,
        cooldown: table.need("cooldown", parse_duration)?,
        grace: grace(table, top)?,
    })
}
