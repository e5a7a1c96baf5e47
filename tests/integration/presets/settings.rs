//! Reading `[broker]`: spellings, ranges, overrides, and ordinary keys beside it.

use retrysim::measure::METRICS;
use retrysim::report;
use retrysim::scenario::presets::PRESETS;

use super::*;

/// The resolved scenario, without the comment that echoes the settings.
fn keys(draft: &Draft) -> toml::Table {
    checked(draft).resolved().parse().unwrap()
}

fn screen(draft: &Draft) -> String {
    report::of_run(&run(draft)).terminal(10_000)
}

#[test]
fn every_spelling_gives_the_same_scenario() {
    let spellings: [(&str, &[&str]); 7] = [
        (
            "sqs",
            &[
                "maxReceiveCount = 3\nVisibilityTimeout = 90",
                "max_receive_count = '3'\nvisibility_timeout_seconds = '1.5 min'",
                "RedrivePolicy = { deadLetterTargetArn = 'arn', maxReceiveCount = 3 }\nvisibilitytimeout = '90'",
                "RedrivePolicy = '{\"maxReceiveCount\": \"3\"}'\nVisibilityTimeout = 'PT90S'",
            ],
        ),
        (
            "rabbitmq",
            &[
                "version = '4.2'\ndelivery-limit = 3",
                "version = 4.2\nx-delivery-limit = 3",
                "version = 'v4.2.5'\narguments = { x-delivery-limit = 3, x-queue-type = 'quorum' }",
            ],
        ),
        (
            "kafka-share",
            &[
                "group.share.delivery.count.limit = 3",
                "'group.share.delivery.count.limit' = 3",
                "[broker.share]\n'delivery.count'.limit = 3",
            ],
        ),
        (
            "nats",
            &[
                "MaxDeliver = 2\nAckWait = '5s'",
                "max_deliver = 2\nack_wait = 5",
                "max_deliver = 2\nack_wait = 5_000_000_000",
            ],
        ),
        (
            "bullmq",
            &[
                "attempts = 2\nbackoff = 500",
                "attempts = 2\nbackoff = { type = 'FIXED', delay = '0.5s' }",
            ],
        ),
        (
            "pubsub",
            &[
                "max_delivery_attempts = 6\nminimum_backoff = 5",
                "deadLetterPolicy.maxDeliveryAttempts = 6\nretryPolicy.minimumBackoff = '5s'",
            ],
        ),
        (
            "service-bus",
            &["LockDuration = 90", "lock_duration = '00:01:30'", "lockDuration = 'PT1M30S'"],
        ),
    ];
    for (preset, texts) in spellings {
        let [first, rest @ ..] = texts else { unreachable!() };
        for text in rest {
            let of = |text| keys(&one_poison(preset, text, &[]));
            assert_eq!(of(text), of(first), "{text}");
        }
    }
}

#[test]
fn a_mistake_points_at_its_line_in_the_systems_words() {
    // The first line after `preset` is line 5.
    for (preset, lines, line, expected) in [
        ("pubsub", "max_delivery_attempts = 3", 5, "it must be 5 to 100"),
        ("sqs", "VisibilityTimeout = '13h'", 5, "0 to 43200 s"),
        ("sqs", "VisibilityTimeout = -1", 5, "0 to 43200 s"),
        ("sqs", "maxReceiveCount = 2.5", 5, "whole number"),
        ("sqs", "maxReceiveCount = [1, 2]", 5, "single value"),
        ("sqs", "maxRecieveCount = 3", 5, "did you mean `maxReceiveCount`?"),
        ("sqs", "workers = 3", 5, "It goes under [queue]"),
        ("rabbitmq", "maxReceiveCount = 3", 5, "that is for sqs; did you mean `delivery-limit`?"),
        ("rabbitmq", "version = '4.2'\ndelayed-retry-min = 5", 6, "came with RabbitMQ 4.3"),
        ("rabbitmq", "delivery-limit = 1\nx-delivery-limit = 2", 6, "given twice"),
        ("rabbitmq", "delivery-limit = 2_000_000_000", 5, "invalid `delivery-limit`"),
        ("nats", "AckWait = 30000", 5, "seconds or milliseconds"),
        ("nats", "MaxDeliver = 2\nBackOff = [1, 2, 3]", 5, "of 3 or more"),
        ("nats", "MaxDeliver = -1", 5, "give `MaxDeliver` a number"),
        ("pubsub", "minimum_backoff = 60\nmaximum_backoff = 30", 6, "is below `minimum_backoff`"),
        ("sqs", "maxReceiveCount = 3\n[retry]\nmax_attempts = 3", 7, "set the same thing"),
        ("bullmq", "backoff = 500\n[retry]\nbackoff = '1s'", 7, "`backoff.delay` under [broker]"),
        ("sqs", "[retry]\nwait = 'lease'\nbackoff = '1s'", 7, "contradicts"),
        ("sqs-fif", "", 4, "did you mean \"sqs-fifo\""),
    ] {
        let error = one_poison(preset, lines, &[]).check().expect_err(lines);
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(error.line(), Some(line), "{error}");
    }
}

#[test]
fn overrides_take_any_spelling_with_or_without_the_table() {
    for assignment in ["broker.delivery-limit=2", "delivery-limit=2", "broker.X_Delivery_Limit=2"] {
        let draft = one_poison("rabbitmq", "x-delivery-limit = 9", &[assignment]);
        assert_eq!((fate(&draft).0, draft.get("delivery-limit")), (3, Some(2.into())));
    }
    let runs = |preset, settings, overrides| fate(&one_poison(preset, settings, overrides)).0;
    let nested = "group.share.delivery.count.limit = 9";
    assert_eq!(runs("kafka-share", nested, &["group.share.delivery.count.limit=2"]), 2);
    assert_eq!(runs("sidekiq", "retry = 9", &["retry=2"]), 3);
    assert_eq!(runs("sidekiq", "", &["retry={ max_attempts = 2 }"]), 2);
    assert_eq!(runs("sidekiq", "", &["retry.max_attempts=2"]), 2);
}

#[test]
fn a_preset_chosen_on_the_command_line_sets_aside_the_settings_of_another() {
    let draft = one_poison(
        "rabbitmq",
        "version = '3.13'\ndelivery-limit = 3",
        &["MaxDeliver=2", "preset=nats"],
    );
    assert_fate(&draft, 2, 60.0, "DLQ");
    assert!(screen(&draft).contains("delivery-limit (it is another preset's)"));
}

#[test]
fn a_default_yields_to_an_ordinary_key() {
    let refined = |preset, settings, overrides| one_poison(preset, settings, overrides);
    assert_fate(&refined("sqs", "maxReceiveCount = 2", &["queue.lease=7s"]), 2, 14.0, "DLQ");
    // ChangeMessageVisibility hides the message after its last receive too.
    assert_fate(&refined("sqs", "maxReceiveCount = 2", &["retry.backoff=5s"]), 2, 12.0, "DLQ");
    assert_fate(&refined("sidekiq", "retry = 2", &["retry.backoff=4s"]), 3, 11.0, "DLQ");
    assert_fate(
        &refined("rabbitmq", "", &["retry.max_attempts=2", "queue.batch=3000"]),
        2,
        2.0,
        "DLQ",
    );
    assert_fate(&refined("kafka-retry-topics", "", &["retry.wait=worker"]), 3, 5.0, "DLQ");
    let silent =
        refined("pulsar", "maxRedeliverCount = 1\nackTimeout = 9000", &["retry.wait=lease"]);
    assert_fate(&silent, 2, 18.0, "DLQ");
}

#[test]
fn concurrency_is_the_pool_unless_the_total_is_given() {
    let text = "traffic = { backlog = 12, service = '1s' }\nbroker = { preset = 'sidekiq', concurrency = 3 }";
    let elapsed = |overrides| mean(&run(&draft(text, overrides)), "elapsed_seconds");
    assert_eq!((elapsed(&[]), elapsed(&["queue.workers=6"])), (4.0, 2.0));
}

#[test]
fn a_report_echoes_the_settings_and_only_the_assumptions_that_shape_it() {
    let plain = screen(&one_poison("pubsub", "max_delivery_attempts = 5", &[]));
    let backs_off =
        screen(&one_poison("pubsub", "max_delivery_attempts = 5\nminimum_backoff = 90", &[]));
    assert!(backs_off.contains("pubsub: max_delivery_attempts 5, minimum_backoff 90 s"));
    assert!(backs_off.contains("The backoff doubles") && !plain.contains("The backoff doubles"));
    let idle = screen(&one_poison("bullmq", "backoff.delay = 500", &[]));
    assert!(idle.contains("backoff.delay (there is one attempt)"), "{idle}");
}

#[test]
fn every_preset_resolves_to_a_scenario_with_the_same_result_and_nothing_unused() {
    for preset in PRESETS {
        for effect in ["error", "crash"] {
            let text = format!(
                "duration = '5min'\nreplications = 2\nqueue.workers = 3\nreplay.at = '2min'
                 traffic = {{ rate = '2/s', service = {{ kind = 'exponential', mean = '0.5s' }} }}
                 failures = {{ poison_rate = '2%', transient_rate = '9%', poison_effect = '{effect}' }}\n{}",
                report::presets::starter_table(preset)
            );
            let first = run(&draft(&text, &[]));
            let second = run(&draft(first.scenario.resolved(), &[]));
            let same = |name| first.summary.estimate(name) == second.summary.estimate(name);
            assert!(METRICS.iter().all(|metric| same(metric.name)), "{text}");
            assert_eq!(report::of_run(&first).json["unused"], serde_json::json!([]), "{text}");
        }
    }
}

#[test]
fn any_value_of_any_setting_is_read_or_refused() {
    let values =
        "0|1|-1|3|0.5|1e30|nan|true|false|''|'x'|[]|[0]|{}|'100 years'|'36500d'|'1:2:x'|4000000000";
    for preset in PRESETS {
        for setting in preset.settings {
            assert!(setting.names().all(|name| preset.setting(name).unwrap().name == setting.name));
            for value in values.split('|') {
                let assignment = format!("{}={value}", setting.name);
                if let Err(error) = with(preset.draft(), &[&assignment]).outline() {
                    let named =
                        preset.settings.iter().any(|any| error.message().contains(any.name));
                    assert!(named, "{} {assignment}: {error}", preset.name);
                }
            }
        }
    }
}
