//! Lesson 7: after a dead letter, a lane can skip it, hold, or divert what follows.

use super::dice::Dice;
use super::reading::{BLOCKED_MESSAGES, FOLLOWED_LATENCY, OUT_OF_ORDER, REPLAYED};
use super::trial::{Bench, Trial, chart, timelines};
use super::{Exercise, Formula, Lesson};
use crate::report::chart::{Body, Chart, Ink};
use crate::study::Error;

pub(super) const LESSON: Lesson = Lesson {
    number: 7,
    title: "Order against quarantine",
    topic: "skip, hold or divert",
    stem: "quarantine",
    tables,
    exercise,
};

/// Seconds between entries, and of one run. Both attempts of the refund fit between two entries.
const GAP: f64 = 20.0;
const RUN: f64 = 5.0;

struct Numbers {
    entries: f64,
    /// How many entries arrive before the refund.
    ahead: f64,
    replay_second: f64,
}

fn numbers(seed: u64) -> Numbers {
    let mut dice = Dice::new(seed);
    Numbers {
        entries: dice.roll(10, 8..=14),
        ahead: dice.roll(3, 2..=5),
        replay_second: 30.0 * dice.roll(10, 10..=14),
    }
}

impl Numbers {
    fn refund_second(&self) -> f64 {
        (self.ahead - 1.0) * GAP + RUN
    }
}

fn tables(seed: u64) -> String {
    let numbers @ Numbers { entries, replay_second, .. } = numbers(seed);
    let (refund_second, per_minute) = (numbers.refund_second(), 60.0 / GAP);
    format!(
        r#"[queue]
workers = 1
ordering = "strict"

[traffic]
rate = "{per_minute}/min"
arrivals = "even"
count = {entries}
service = "{RUN}s"

[[job]]
name = "entry"
share = "100%"

[[job]]
name = "refund"

[[message]]
id = "refund"
job = "refund"
at = "{refund_second}s"

# The bug: every refund fails until the fix.
[[deploy]]
at = 0
job = "refund"
poison_rate = "100%"
fixed_at = "280s"

[retry]
max_attempts = 2

[dlq]
lane = "skip"  # or "hold", or "divert"

[[replay]]
at = "{replay_second}s"
"#
    )
}

fn exercise(seed: u64, bench: &Bench) -> Result<Exercise, Error> {
    let numbers @ Numbers { entries, ahead, replay_second: replay } = numbers(seed);
    let (next, next_second, refund) = (ahead + 1.0, ahead * GAP, numbers.refund_second());
    let skip = bench.follow(&next.to_string(), "")?;
    let hold = bench.follow(&next.to_string(), "dlq.lane=hold")?;
    let divert = bench.run("dlq.lane=divert")?;
    let story = vec![
        format!("One worker keeps a bank account, strictly in order. {entries} entries arrive, one every {GAP} s, with entry 1 at 0 s. A run takes {RUN} s."),
        format!("At {refund} s, after entry {ahead}, a refund arrives too. A bug makes it fail. After 2 attempts in a row it is put in quarantine, in the dead-letter queue (DLQ). The bug is fixed, and at {replay} s the team replays the DLQ: it moves what is there back to the queue, oldest first."),
        "What should happen to the account's later entries while the refund is in the DLQ? Skip: carry on with them. Hold: keep them in the queue until the refund is done. Divert: send them to the DLQ as well, without running them.".into(),
    ];
    let questions = vec![
        skip.ask(
            format!("The rule is skip. How long after it arrives is entry {next} completed?"),
            FOLLOWED_LATENCY,
            Formula::exact(format!("0 s of waiting + {RUN} s"), RUN),
            "The refund is out of the way before it arrives.",
        ),
        skip.ask(
            "Under skip, how many messages are completed out of order, that is, after one that arrived later?",
            OUT_OF_ORDER,
            Formula::exact("1 refund + 0 entries", 1.0),
            format!("Only the refund, but {} entries were applied to a balance that lacked it.", entries - ahead),
        ),
        hold.ask(
            format!("The rule is hold. How long after it arrives is entry {next} completed?"),
            FOLLOWED_LATENCY,
            Formula::exact(format!("{replay} s + 2 runs × {RUN} s − {next_second} s"), replay + 2.0 * RUN - next_second),
            "It waits for the replay and the refund's run. In real life that is as long as a person takes to fix the bug.",
        ),
        hold.ask(
            "Under hold, how many entries are blocked by the refund?",
            BLOCKED_MESSAGES,
            Formula::exact(format!("{entries} entries − {ahead} ahead of it"), entries - ahead),
            "Every later one. The order is kept, and the account stands still.",
        ),
        divert.ask(
            "The rule is divert. How many dead letters does the replay move?",
            REPLAYED,
            Formula::exact(format!("1 refund + ({entries} − {ahead}) entries"), 1.0 + entries - ahead),
            "All but one of them are good messages that never ran.",
        ),
        divert.ask(
            "Under divert, how many messages are completed out of order?",
            OUT_OF_ORDER,
            Formula::exact("0 refunds + 0 entries", 0.0),
            "They enter the DLQ in order, and the replay takes the oldest first.",
        ),
    ];
    let end = replay + (entries - ahead + 3.0) * RUN;
    Ok(Exercise {
        story,
        exhibit: None,
        questions,
        why: "Which rule would you choose for a bank account, and which for a count of page views? Why?".into(),
        because: "No rule keeps both the order and the flow. A balance depends on order, so the account needs hold or divert, and its entries will be late. Hold leaves them waiting in the queue. Divert keeps the queue empty, which matters if other accounts share it, but fills the DLQ with good messages that must be replayed in order. Page views add up the same in any order, so skip costs them nothing.".into(),
        charts: vec![three_rules(end, &[("skip", &skip), ("hold", &hold), ("divert", &divert)])],
    })
}

/// The runs are too narrow for labels, so the refund's success has a colour of its own.
fn three_rules(end: f64, trials: &[(&str, &Trial)]) -> Chart {
    let mut timeline = timelines(end, trials);
    for row in &mut timeline.rows {
        row.given_up.iter_mut().for_each(|cross| cross.label.clear());
        for span in &mut row.spans {
            if std::mem::take(&mut span.label) == "refund" && span.ink == Ink::Useful {
                span.ink = Ink::Nth(2);
            }
        }
    }
    timeline.legend = [
        (Ink::Useful, "an entry"),
        (Ink::Failed, "the refund fails"),
        (Ink::Nth(2), "the refund succeeds"),
    ]
    .map(|(ink, label)| (ink, label.into()))
    .into();
    chart("What the worker does under each rule", Body::Timeline(timeline))
}
