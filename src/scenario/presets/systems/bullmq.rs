//! BullMQ on Redis.

use crate::scenario::presets::prelude::*;
use crate::scenario::presets::rules::is_same_error;
use crate::units::write_duration;

const LIMITER: &[&str] = &["limiter.max", "limiter.duration"];
const STARTS: &str = "maxStartedAttempts";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "bullmq",
    system: "BullMQ",
    versions: &[],
    wait: "none",
    blocks: "nothing",
    settings: &[
        setting("attempts", Whole(1, ANY), "Runs, the first included.").synonyms(&[("0", "1")]).default("1").caps_runs().example("4"),
        setting("backoff.type", Word(&["fixed", "exponential"]), "`exponential` doubles, without limit.").default("fixed").sets("retry.backoff.kind").example("\"exponential\""),
        setting("backoff.delay", Time(Millis, 0, ANY), "The first wait.").aliases(&["backoff"]).default("0").sets("retry.backoff.base").example("1000"),
        setting("backoff.jitter", Number(0.0, 1.0), "The most that a wait is shortened by, as a fraction.").default("0"),
        setting("lockDuration", Time(Millis, 1, ANY), "How long a lock outlives its worker.").default("30000").sets("queue.lease"),
        setting("stalledInterval", Time(Millis, 1, ANY), "Time between the checks for lapsed locks.").default("30000").sets("queue.lease_sweep"),
        setting("maxStalledCount", Whole(0, ANY), "Crashes that a job may survive.").default("1"),
        setting(STARTS, Whole(1, ANY), "Starts of one job, however they end."),
        setting("delay", Time(Millis, 0, ANY), "How long a new job waits.").default("0").off(&["0"]).sets("traffic.delay"),
        setting(LIMITER[0], Whole(1, ANY), "Jobs that all workers together may start in one period."),
        setting(LIMITER[1], Time(Millis, 1, ANY), "That period."),
        setting("removeOnFail", Whole(0, ANY), "How many failed jobs are kept. `true` keeps none.").aliases(&["removeOnFail.count"]).synonyms(&[("true", "0")]).default("false").off(&["false"]),
        setting("removeOnFail.age", Time(Seconds, 1, ANY), "How long they are kept.").sets("dlq.retention"),
        setting("concurrency", Whole(1, ANY), "Jobs at once in one Worker.").concurrency(),
    ],
    prefixes: &["defaultJobOptions.", "opts."],
    ignored: &["removeOnComplete removeOnFail.limit lockRenewTime priority lifo jobId name prefix connection repeat deduplication parent \
        failParentOnFailure removeDependencyOnFailure ignoreDependencyOnFailure keepLogs stackTraceLimit sizeLimit timestamp \
        autorun drainDelay runRetryDelay metrics telemetry useWorkerThreads streams"],
    behaviours: &[&[
        measured("`attempts` of N gives N runs, and the last failure moves the job to the failed set.", "bullmq"),
        measured("An exponential backoff doubles from `delay`. Redis holds the job, which then joins the back.", "bullmq"),
        docs("The backoff has no upper limit, and jitter only shortens it.", "BullMQ, src/classes/backoffs.ts"),
        measured("A crash uses no attempt. Above `maxStalledCount` crashes, the job fails.", "bullmq-stalled"),
        measured("A crash stalls every job of the process. They return to the front, at a check after their locks lapse.", "bullmq-stalled-shared"),
        docs("A failed job that is retried by hand keeps its count, and so gets one more run.", "BullMQ, src/classes/job.ts"),
        docs("An `UnrecoverableError` ends the retries. A `RateLimitError` uses no attempt, and pauses the queue. An [[error]] of either name does so.", "BullMQ, src/classes/job.ts and worker.ts"),
        assumed("`limiter` is a bucket that refills evenly. BullMQ counts in periods.", |s| gave(s, LIMITER[0])),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    if let Some(jitter) = broker.number("backoff.jitter").filter(|&jitter| jitter > 0.0) {
        let share = if jitter < 1.0 { format!("-{jitter}") } else { "full".into() };
        broker.set("retry.backoff.jitter", share, &["backoff.jitter"]);
    }
    broker.way("retry.backoff.jitter", "full", &[("backoff.jitter", "1")]);
    broker.default("queue.renew_lease", true);
    broker.default("retry.crash.returns", "lease");
    broker.default("retry.crash.count", "free");
    broker.default("retry.crash.requeue", "front");
    broker.threads("concurrency");
    let stalls = broker.whole("maxStalledCount").unwrap_or(0);
    broker.set("retry.crash.max", stalls as i64 + 1, &["maxStalledCount"]);
    match broker.whole("removeOnFail") {
        Some(0) => broker.set("retry.exhausted", "drop", &["removeOnFail"]),
        _ => broker.copy("removeOnFail", "dlq.max_depth"),
    }
    broker.default("replay.reset_attempts", false);
    if let Some(starts) = broker.whole(STARTS) {
        if Some(starts) < broker.whole("attempts") {
            broker.cap(Some(starts), &[STARTS]);
            broker.replaced("attempts", STARTS);
        }
        if starts <= stalls {
            broker.set("retry.crash.max", starts as i64, &[STARTS]);
        }
    }
    limiter(broker);
    errors(broker);
}

fn limiter(broker: &mut Expansion) {
    match (broker.whole(LIMITER[0]), broker.time(LIMITER[1])) {
        (Some(most), Some(period)) => {
            let rate = format!("{most}/{}", write_duration(period));
            broker.set("queue.rate_limit", rate, LIMITER);
            broker.set("queue.rate_burst", most as i64, LIMITER);
        }
        (None, None) => {}
        _ => broker.fail(
            LIMITER,
            "a `limiter` needs both `limiter.max` and `limiter.duration`",
            "add the other",
        ),
    }
}

/// The errors that BullMQ knows by their class.
fn errors(broker: &mut Expansion) {
    let named = |class: &str| -> Vec<_> {
        broker.error_names().into_iter().filter(|name| is_same_error(name, class)).collect()
    };
    let (unrecoverable, limited) = (named("UnrecoverableError"), named("RateLimitError"));
    broker.set_for_errors(unrecoverable, "error.max_attempts", 1, &[]);
    broker.set_for_errors(limited.clone(), "error.counts", false, &[]);
    broker.set_for_errors(limited, "error.pauses", true, &[]);
}
