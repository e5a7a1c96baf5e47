//! BullMQ on Redis.

use crate::scenario::presets::prelude::*;

const STALLS: &[&str] = &["lockDuration", "stalledInterval"];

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
        setting("lockDuration", Time(Millis, 1, ANY), "How long a lock outlives its worker.").default("30000"),
        setting("stalledInterval", Time(Millis, 1, ANY), "Time between the checks for lapsed locks.").default("30000"),
        setting("maxStalledCount", Whole(0, ANY), "Crashes that a job may survive.").default("1"),
        setting("removeOnFail", Whole(0, ANY), "How many failed jobs are kept. `true` keeps none.").aliases(&["removeOnFail.count"]).synonyms(&[("true", "0")]).default("false").off(&["false"]),
        setting("removeOnFail.age", Time(Seconds, 1, ANY), "How long they are kept.").sets("dlq.retention"),
        setting("concurrency", Whole(1, ANY), "Jobs at once in one Worker.").concurrency(),
    ],
    prefixes: &["defaultJobOptions."],
    ignored: &["removeOnComplete", "removeOnComplete.count", "removeOnComplete.age", "lockRenewTime"],
    behaviours: &[&[
        measured("`attempts` of N gives N runs, and the last failure moves the job to the failed set.", "bullmq"),
        measured("An exponential backoff doubles from `delay`. Redis holds the job, which then joins the back.", "bullmq"),
        docs("The backoff has no upper limit, and jitter only shortens it.", "BullMQ, src/classes/backoffs.ts"),
        docs("A crash uses no attempt. Above `maxStalledCount` crashes, the job fails.", "BullMQ, moveStalledJobsToWait.lua"),
        docs("A failed job that is retried by hand keeps its count, and so gets one more run.", "BullMQ, src/classes/job.ts"),
        assumed("A crashed job joins the back within `lockDuration` plus half of `stalledInterval`. BullMQ puts it at the front, at the first check after its lock lapses.", crashes),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    if let Some(jitter) = broker.number("backoff.jitter").filter(|&jitter| jitter > 0.0) {
        let share = if jitter < 1.0 { format!("-{jitter}") } else { "full".into() };
        broker.set("retry.backoff.jitter", share, &["backoff.jitter"]);
    }
    broker.way("retry.backoff.jitter", "full", &[("backoff.jitter", "1")]);
    let [lock, check] = [STALLS[0], STALLS[1]].map(|name| broker.time(name).unwrap_or(0));
    broker.set("queue.lease", duration(lock + check / 2), STALLS);
    broker.default("queue.renew_lease", true);
    broker.default("retry.crash.returns", "lease");
    broker.default("retry.crash.count", "free");
    let stalls = broker.whole("maxStalledCount").unwrap_or(0);
    broker.set("retry.crash.max", stalls as i64 + 1, &["maxStalledCount"]);
    match broker.whole("removeOnFail") {
        Some(0) => broker.set("retry.exhausted", "drop", &["removeOnFail"]),
        _ => broker.copy("removeOnFail", "dlq.max_depth"),
    }
    broker.default("replay.reset_attempts", false);
}
