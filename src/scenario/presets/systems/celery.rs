//! Celery.

use crate::scenario::presets::prelude::*;

const RETRYING: &[&str] = &["max_retries", "retry_backoff", "default_retry_delay"];
const REQUEUE: &[(&str, &str)] = &[("acks_late", "true"), ("reject_on_worker_lost", "true")];
const JITTER: &[(&str, &str)] = &[("retry_backoff", "true"), ("retry_jitter", "true")];

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "celery",
    system: "Celery",
    versions: &[],
    wait: "180 s, once retries are on",
    blocks: "nothing",
    settings: &[
        setting("max_retries", Whole(0, ANY), "Retries. A task has none until this, a wait or `autoretry_for` is given.").default("3").off(&["None"]).caps_retries().example("3"),
        setting("autoretry_for", Named, "The exceptions that are retried."),
        setting("default_retry_delay", Time(Seconds, 0, ANY), "The wait, without `retry_backoff`.").aliases(&["countdown"]).default("180").sets("retry.backoff.base"),
        setting("retry_backoff", Time(Seconds, 0, ANY), "The first wait of a backoff that doubles. `true` is 1 s.").synonyms(&[("true", "1")]).default("false").off(&["false", "0"]).example("true"),
        setting("retry_backoff_max", Time(Seconds, 0, ANY), "Its longest wait.").default("600"),
        setting("retry_jitter", Flag, "Draw each of its waits from 0 up.").default("true"),
        setting("acks_late", Flag, "Acknowledge after the run, not before.").default("false"),
        setting("reject_on_worker_lost", Flag, "With `acks_late`, requeue the task of a process that dies.").default("false"),
        setting("concurrency", Whole(1, ANY), "Processes in one worker.").concurrency(),
    ],
    prefixes: &["task_", "worker_", "retry_kwargs."],
    ignored: &["prefetch_multiplier", "ignore_result", "enable_remote_control", "bind"],
    behaviours: &[&[
        measured("`max_retries` of N gives N+1 runs.", "celery"),
        measured("With `retry_backoff` the wait doubles, and takes no worker.", "celery"),
        docs("A task is retried only if it asks to be, by default 3 times, 180 s apart.", "Celery, celery/app/task.py and autoretry.py"),
        docs("`retry_backoff` is cut to whole seconds, at least 1. Jitter draws a whole number of seconds from 0 to the wait, both included.", "Celery, celery/app/autoretry.py and utils/time.py"),
        docs("A process that dies loses its task, unless `acks_late` and `reject_on_worker_lost` are both on. Then it is requeued, uncounted.", "Celery, celery/worker/request.py"),
        assumed("A task that runs out of retries counts as a dead letter. Celery only marks it failed.", counts_dead_letters),
        assumed("All processes share one queue, and a retry joins its back when due. A real worker prefetches, and holds retries itself.", retries),
        assumed("Long waits cause no duplicates. On Redis or SQS, one beyond the transport's visibility timeout does.", |s| waits_for(s, 30 * MINUTE)),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    let retries =
        broker.gave(RETRYING) || broker.is_on("autoretry_for") || broker.has("retry.backoff");
    if !retries {
        broker.cap(Some(1), &[]);
    }
    if let Some(first) = broker.time("retry_backoff") {
        broker.backoff("exponential", (first / SECOND).max(1) * SECOND, &["retry_backoff"]);
        broker.copy("retry_backoff_max", "retry.backoff.max");
        let jitter = if broker.is_on("retry_jitter") { "full" } else { "none" };
        broker.set("retry.backoff.jitter", jitter, &["retry_jitter"]);
        broker.default("retry.backoff.step", "1s");
        broker.unused("default_retry_delay", "`retry_backoff` replaces it");
    } else {
        broker.set("retry.backoff.kind", "fixed", &["default_retry_delay"]);
        broker.unused("retry_backoff_max", "there is no `retry_backoff`");
        broker.unused("retry_jitter", "there is no `retry_backoff`");
    }
    let requeues = broker.is_on("acks_late") && broker.is_on("reject_on_worker_lost");
    let returns = if requeues { "at-once" } else { "never" };
    broker.set("retry.crash.returns", returns, &["reject_on_worker_lost", "acks_late"]);
    broker.way("retry.crash.returns", "at-once", REQUEUE);
    let jitter = if broker.is_on("retry_backoff") { &JITTER[1..] } else { JITTER };
    broker.way("retry.backoff.jitter", "full", jitter);
    broker.default("retry.crash.count", "free");
    if !retries {
        broker.drop_unless_capped(None);
    }
}
