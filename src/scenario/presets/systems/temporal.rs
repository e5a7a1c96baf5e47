//! Temporal activities. A message is one activity execution.

use crate::scenario::presets::prelude::*;

const POLICY: &str = "Temporal server, common/retrypolicy/retry_policy.go";
const RETRY: &str = "Temporal server, service/history/workflow/retry.go";

#[rustfmt::skip]
pub const PRESET: Preset = Preset {
    name: "temporal",
    system: "Temporal activity",
    versions: &[],
    wait: "1 s, doubling to 100 s",
    blocks: "nothing but its own workflow",
    settings: &[
        setting("MaximumAttempts", Whole(1, ANY), "Runs, the first included.").default("0").off(&["0"]).caps_runs().example("5"),
        setting("InitialInterval", Time(Seconds, 0, ANY), "The first wait.").synonyms(&[("0", "1"), ("0s", "1")]).default("1").sets("retry.backoff.base").example("\"1s\""),
        setting("BackoffCoefficient", Number(1.0, f64::MAX), "Its growth.").synonyms(&[("0", "2")]).default("2").sets("retry.backoff.factor"),
        setting("MaximumInterval", Time(Seconds, 0, ANY), "The longest wait. Unset, it is 100 times the first.").off(&["0"]).sets("retry.backoff.max"),
        setting("StartToCloseTimeout", Time(Seconds, 0, ANY), "How long one attempt may take.").off(&["0"]).sets("queue.lease").example("\"30s\""),
        setting("ScheduleToCloseTimeout", Time(Seconds, 0, ANY), "How long all attempts may take.").off(&["0"]).sets("retry.max_age"),
    ],
    prefixes: &["RetryPolicy.", "retry."],
    ignored: &["TaskQueue"],
    behaviours: &[&[
        docs("`MaximumAttempts` includes the first run, so N gives N runs. By default there is no limit.", RETRY),
        docs("The server holds the wait, which by default doubles from 1 s to 100 times that.", POLICY),
        docs("An attempt that passes `StartToCloseTimeout` is retried like any failure, after the backoff.", RETRY),
        docs("Retrying stops once the next attempt would start after `ScheduleToCloseTimeout`.", RETRY),
        assumed("A retry joins the back of the task queue, with no jitter.", retries),
        assumed("An activity that runs out of attempts counts as a dead letter. Temporal hands the failure to its workflow.", counts_dead_letters),
        assumed("`ScheduleToCloseTimeout` is looked at only when an attempt fails, not while the activity waits or runs.", |s| s.retry.max_age.is_some()),
        assumed("A crash is noticed at once. Temporal notices at `StartToCloseTimeout`, so give that.", |s| crashes(s) && s.queue.leases.is_empty()),
        assumed("A success after `StartToCloseTimeout` still completes the activity. Temporal may refuse it.", nears_its_lease),
    ]],
    expand,
};

fn expand(broker: &mut Expansion) {
    broker.require_order("InitialInterval", "MaximumInterval");
    broker.default("retry.backoff.kind", "exponential");
    if let (Some(first), None) = (broker.time("InitialInterval"), broker.time("MaximumInterval")) {
        let longest = first.saturating_mul(100).min(LONGEST);
        broker.default("retry.backoff.max", duration(longest));
    }
    if broker.is_on("StartToCloseTimeout") || broker.has("queue.lease") {
        broker.default("retry.backoff_after_lease", true);
        broker.default("retry.crash.returns", "lease");
    }
    if broker.is_on("ScheduleToCloseTimeout") {
        broker.default("retry.look_ahead", true);
    }
}
