//! Lesson 2: what one poison message costs, and when waiting is not waste.

use super::dice::Dice;
use super::reading::{POISON_COST, POISON_LIFETIME, WASTED, WASTED_SHARE};
use super::trial::{Bench, bars, chart, timelines};
use super::{Exercise, Formula, Lesson};
use crate::report::chart::{Body, Ink};
use crate::study::Error;
use crate::units::show_number;

pub(super) const LESSON: Lesson = Lesson {
    number: 2,
    title: "What one poison message costs",
    topic: "backoff, and who does the waiting",
    stem: "poison-cost",
    tables,
    exercise,
};

const NO_LAST_WAIT: &str = "retry.wait_after_last=false";
const BROKER_WAITS: &str = "retry.wait_after_last=false retry.wait=broker";

struct Numbers {
    per_day: f64,
    cap: f64,
    first_wait: f64,
}

fn numbers(seed: u64) -> Numbers {
    let mut dice = Dice::new(seed);
    let cap = dice.roll(5, 3..=6);
    // All the waits stay under two minutes, which the terminal shows exactly, in seconds.
    let longest_first_wait = (119.0 / (cap.exp2() - 1.0)) as u32;
    Numbers {
        per_day: 10.0 * dice.roll(20, 10..=60),
        cap,
        first_wait: dice.roll(1, 1..=longest_first_wait.min(5)),
    }
}

fn tables(seed: u64) -> String {
    let Numbers { per_day, cap, first_wait } = numbers(seed);
    format!(
        r#"duration = "1d"

[queue]
workers = 1

# Only the poison is simulated. Each run of it fails at once.
[traffic]
rate = "{per_day}/day"
arrivals = "even"
service = 0

[failures]
poison_rate = "100%"

[retry]
max_attempts = {cap}
backoff = {{ kind = "exponential", base = "{first_wait}s", factor = 2 }}
wait = "worker"  # who holds the message during a wait: "worker" or "broker"
wait_after_last = true
"#
    )
}

fn exercise(seed: u64, bench: &Bench) -> Result<Exercise, Error> {
    let Numbers { per_day, cap, first_wait } = numbers(seed);
    let as_written = bench.run("")?;
    let no_last_wait = bench.run(NO_LAST_WAIT)?;
    let broker = bench.run(BROKER_WAITS)?;
    let waits: Vec<_> =
        (0..cap as i32).map(|doublings| first_wait * 2_f64.powi(doublings)).collect();
    let (all, but_last) = (sum_of(&waits), sum_of(&waits[..waits.len() - 1]));
    let (each, daily) = (all.value, per_day * all.value);
    let story = vec![
        format!("A shop's one worker sends out receipts. Each day {per_day} messages have a broken address. They are poison: every run of them fails, and it fails at once, in no time."),
        format!("The worker's code is a loop: try the message, and if that fails, sleep. It sleeps {first_wait} s the first time, and twice as long each time after that. This is called exponential backoff. The loop goes round {cap} times, sleep included. Then the message is moved to the dead-letter queue (DLQ), where failed messages are kept."),
        "A sleeping worker can do nothing else. One worker taken up for one second is a worker-second.".into(),
    ];
    let questions = vec![
        as_written.ask("How much worker time does one poison message cost?", POISON_COST, all, "The runs are free. The whole cost is sleep."),
        as_written.ask(
            "How many worker-seconds are wasted in a day?",
            WASTED,
            Formula::exact(format!("{per_day} messages × {each} s"), daily),
            format!("That is {:.1} hours a day.", daily / 3_600.0),
        ),
        as_written.ask(
            "What percentage of the worker's day is that? A day has 86,400 seconds.",
            WASTED_SHARE,
            Formula::exact(format!("{} s ÷ 86,400 s", show_number(daily)), daily / 86_400.0),
            "A total in seconds can sound huge or tiny. As a share of one worker, it can be judged.",
        ),
        no_last_wait.ask(
            "Someone changes the loop so that it does not sleep after the last attempt. What does one poison message cost now?",
            POISON_COST,
            but_last.clone(),
            "The last sleep led to no attempt, and was longer than all the others together.",
        ),
        broker.ask(
            "They also hand each wait to the broker, the server that holds the queue. It keeps the message out of sight until the wait is over. How many worker-seconds are wasted in a day now?",
            WASTED,
            Formula::exact(format!("{per_day} messages × {cap} runs × 0 s"), 0.0),
            "The worker is free during every wait. A real run takes a little time, and only that would be left.",
        ),
        broker.ask(
            "After both changes, how long does a poison message take to reach the DLQ?",
            POISON_LIFETIME,
            but_last,
            "Just as long as in question 4. The message still waits; the worker does not.",
        ),
    ];
    let first_of = |settings| bench.run(&format!("traffic.count=1 {settings}"));
    let firsts = [first_of("")?, first_of(NO_LAST_WAIT)?, first_of(BROKER_WAITS)?];
    let trials =
        [("as written", &as_written), ("no last sleep", &no_last_wait), ("broker waits", &broker)];
    let rows = [0, 1, 2].map(|index| (trials[index].0, &firsts[index]));
    let mut one_message = timelines(1.1 * each, &rows);
    one_message
        .rows
        .iter_mut()
        .flat_map(|row| &mut row.given_up)
        .for_each(|cross| cross.label.clear());
    Ok(Exercise {
        story,
        exhibit: None,
        questions,
        why: "When is waiting a waste, and when is it not? Explain why, from your last three results.".into(),
        because: "Waiting is waste when it holds something that other messages need. A sleeping worker is such a thing; a message set aside by the broker holds no worker. The wait itself is useful, because it gives a passing fault time to clear. Only the wait after the last attempt has no use at all.".into(),
        charts: vec![
            chart("The worker's time on one poison message", Body::Timeline(one_message)),
            chart("The cost of a day's poison", Body::Bars(vec![bars("wasted worker-seconds", Ink::Asleep, WASTED, &trials)])),
        ],
    })
}

fn sum_of(waits: &[f64]) -> Formula {
    let terms: Vec<_> = waits.iter().map(|wait| format!("{wait} s")).collect();
    Formula::exact(terms.join(" + "), waits.iter().sum())
}
