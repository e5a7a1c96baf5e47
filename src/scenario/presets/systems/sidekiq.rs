//! Sidekiq 8, without Pro's reliable fetch.

use crate::scenario::presets::prelude::*;

const RETRY: &str = "Sidekiq, lib/sidekiq/job_retry.rb";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "sidekiq",
    system: "Sidekiq",
    versions: &[],
    wait: "(k-1)^4 + 15 s, plus jitter",
    blocks: "nothing",
    settings: &[
        setting("retry", Whole(0, ANY), "Retries. With `false` a failed job is discarded, while with 0 it goes to the dead set.").aliases(&["max_retries"]).synonyms(&[("true", "25"), ("false", "0")]).default("25").caps_retries().example("5"),
        setting("retry_for", Time(Seconds, 0, ANY), "Retry for this long, however many times that is.").sets("retry.max_age"),
        setting("sidekiq_retry_in", Time(Seconds, 1, ANY), "A fixed wait in place of the formula. The jitter stays.").aliases(&["retry_in"]),
        setting("dead", Flag, "Keep given-up jobs in the dead set.").default("true"),
        setting("dead_max_jobs", Whole(1, ANY), "The size of the dead set.").default("10000").sets("dlq.max_depth"),
        setting("dead_timeout_in_seconds", Time(Seconds, 1, ANY), "Age at which a dead job is deleted.").default("15552000").sets("dlq.retention"),
        setting("concurrency", Whole(1, ANY), "Threads in one process.").concurrency(),
    ],
    prefixes: &["sidekiq_options."],
    ignored: &["queue", "backtrace", "average_scheduled_poll_interval"],
    behaviours: &[&[
        docs("`retry` counts retries, so N gives N+1 runs: 26 by default.", RETRY),
        docs("The wait after run k is (k-1)^4 + 15 s, plus a whole number of seconds below 10 x k. Redis holds the job meanwhile.", RETRY),
        docs("The last failure moves the job to the dead set, which is trimmed by age and size, oldest first.", RETRY),
        docs("Fetching removes a job from Redis, so a crash loses it.", "Sidekiq, lib/sidekiq/fetch.rb"),
        docs("A dead job that is retried by hand gets one more run.", "Sidekiq, lib/sidekiq/api.rb"),
        assumed("A retry joins the back as soon as it is due. Sidekiq's poller adds a few seconds.", retries),
        assumed("A crash takes down one thread. A real one loses the job of every thread in its process.", crashes),
        assumed("`retry_for` counts from the job's arrival. Sidekiq counts from its first failure.", |s| s.retry.max_age.is_some()),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    let retry = broker.find_given("retry").and_then(|given| given.node.text());
    let discards = retry.is_some_and(|text| text.eq_ignore_ascii_case("false"));
    if broker.is_on("retry_for") && !discards {
        broker.cap(None, &[]);
        broker.unused("retry", "`retry_for` replaces it");
    }
    if let Some(wait) = broker.time("sidekiq_retry_in") {
        broker.backoff("fixed", wait, &["sidekiq_retry_in"]);
    } else {
        broker.backoff("polynomial", SECOND, &[]);
        broker.default("retry.backoff.power", 4);
        broker.default("retry.backoff.from_zero", true);
        broker.default("retry.backoff.offset", "15s");
    }
    broker.default("retry.backoff.jitter", "added");
    broker.default("retry.backoff.spread", "10s");
    broker.default("retry.backoff.step", "1s");
    let exhausted = if broker.is_on("dead") && !discards { "dead-letter" } else { "drop" };
    broker.set("retry.exhausted", exhausted, &[if discards { "retry" } else { "dead" }]);
    broker.default("retry.crash.returns", "never");
    broker.terms.crash_safe_edition = Some("Sidekiq Pro's reliable fetch");
    broker.default("replay.reset_attempts", false);
}
