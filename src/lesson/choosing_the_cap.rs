//! Lesson 4: a cap must outlast a restart, and every attempt that it allows also feeds poison.

use super::dice::Dice;
use super::reading::{GOOD_DEAD_LETTERS, LAST_ATTEMPT, POISON_COST, POISON_LIFETIME, WASTED};
use super::trial::{Bench, bars, chart};
use super::{Exercise, Formula, Lesson};
use crate::report::chart::{Body, Chart, Ink};
use crate::study::Error;

pub(super) const LESSON: Lesson = Lesson {
    number: 4,
    title: "Choosing the cap",
    topic: "surviving a restart against feeding poison",
    stem: "choosing-the-cap",
    tables,
    exercise,
};

const TRAFFIC_SECONDS: f64 = 300.0;

struct Numbers {
    per_second: f64,
    poison_percent: f64,
    wait: f64,
    restart: f64,
    low_cap: f64,
    high_cap: f64,
    luck: f64,
}

fn numbers(seed: u64) -> Numbers {
    let mut dice = Dice::new(seed);
    Numbers {
        per_second: dice.roll(4, 3..=5),
        poison_percent: dice.roll(2, 2..=4),
        wait: dice.roll(4, 4..=7),
        restart: 5.0 * dice.roll(9, 8..=14),
        low_cap: dice.roll(3, 3..=4),
        high_cap: 10.0 * dice.roll(5, 4..=9),
        luck: dice.luck(),
    }
}

fn tables(seed: u64) -> String {
    let Numbers { per_second, poison_percent, wait, restart, low_cap, luck, .. } = numbers(seed);
    let count = per_second * TRAFFIC_SECONDS;
    format!(
        r#"seed = {luck}
replications = 1

[queue]
workers = 100

[traffic]
rate = "{per_second}/s"
arrivals = "even"
count = {count}
service = "1s"

[failures]
poison_rate = "{poison_percent}%"

# The database restarts. Every run that starts in this time fails.
[[outage]]
at = "1min"
lasts = "{restart}s"

[retry]
max_attempts = {low_cap}
backoff = "{wait}s"
wait = "broker"

# One more good message, to follow.
[[message]]
id = "unlucky"
at = "1min"
fails = 0
"#
    )
}

fn exercise(seed: u64, bench: &Bench) -> Result<Exercise, Error> {
    let Numbers { per_second, poison_percent, wait, restart, low_cap, high_cap, .. } =
        numbers(seed);
    let low = bench.run("")?;
    let high = bench.follow("unlucky", &format!("retry.max_attempts={high_cap}"))?;
    let (cycle, good_percent) = (wait + 1.0, 100.0 - poison_percent);
    let (reach, enough) = ((low_cap - 1.0) * cycle, (restart / cycle).ceil() + 1.0);
    let story = vec![
        format!(
            "A booking site gets {per_second} messages a second, evenly spaced, and has workers to spare. A run takes 1 s. After a failed run the message waits {wait} s in the queue, and is then tried again."
        ),
        format!(
            "The cap is the most attempts that a message gets, the first included. After that it is dead-lettered: moved to a side queue for a person to look at. About {poison_percent}% of the messages are poison, and fail every run. The rest are good."
        ),
        format!(
            "Today the database restarts, and every run that starts during those {restart} s fails. A run that starts just as they end succeeds. One extra good message, called “unlucky”, arrives just as the restart begins."
        ),
    ];
    let questions = vec![
        low.ask(
            format!("The cap is {low_cap}. About how many good messages are dead-lettered?"),
            GOOD_DEAD_LETTERS,
            Formula::binomial(format!("{per_second}/s × ({restart} s − {reach} s) × {good_percent}%"), per_second * (restart - reach), good_percent / 100.0).plus(1.0),
            format!("Attempts start {cycle} s apart, so the last starts {reach} s after the first. Only messages from the restart's last {reach} s outlast it. The 1 is “unlucky”."),
        ),
        low.ask(
            "With that cap, how much worker time does one poison message cost?",
            POISON_COST,
            Formula::exact(format!("{low_cap} runs × 1 s"), low_cap),
            "The waits are free, because the message spends them in the queue.",
        ),
        high.ask(
            format!("The team raises the cap to {high_cap}. On which attempt does “unlucky” succeed?"),
            LAST_ATTEMPT,
            Formula::exact(format!("1 + ({restart} s ÷ {cycle} s, rounded up)"), enough),
            "No good message has worse luck, so this is the smallest cap that saves them all.",
        ),
        high.ask(
            "How many good messages are dead-lettered now?",
            GOOD_DEAD_LETTERS,
            Formula::exact(format!("messages that need over {high_cap} attempts"), 0.0),
            format!("None needs more than {enough} attempts."),
        ),
        high.ask(
            "How much worker time does one poison message cost now?",
            POISON_COST,
            Formula::exact(format!("{high_cap} runs × 1 s"), high_cap),
            "Poison uses every attempt that it is given, on every day, with or without a restart.",
        ),
        high.ask(
            "How long does a poison message now take to be dead-lettered?",
            POISON_LIFETIME,
            Formula::exact(format!("{high_cap} runs × 1 s + {} waits × {wait} s", high_cap - 1.0), high_cap * cycle - wait),
            "A high cap also delays the moment when a person hears of the problem.",
        ),
    ];
    Ok(Exercise {
        story,
        exhibit: None,
        questions,
        why: "Which cap would you choose for this site, and why not a lower or a higher one?"
            .into(),
        because: format!(
            "{enough}, or a little more in case a restart runs long. Below {enough}, good messages are given up. Above it there are none left to save, and each extra attempt only feeds poison. What counts is the time that the attempts span, so longer waits would let a lower cap do the same job."
        ),
        charts: vec![by_cap(bench, [low_cap, enough - 1.0, enough, high_cap])?],
    })
}

fn by_cap(bench: &Bench, caps: [f64; 4]) -> Result<Chart, Error> {
    let run = |cap| Ok((format!("cap {cap}"), bench.run(&format!("retry.max_attempts={cap}"))?));
    let trials = caps.into_iter().map(run).collect::<Result<Vec<_>, Error>>()?;
    let trials: Vec<_> = trials.iter().map(|(label, trial)| (label, trial)).collect();
    let panels = vec![
        bars("good messages dead-lettered", Ink::Good, GOOD_DEAD_LETTERS, &trials),
        bars("wasted worker-seconds", Ink::Failed, WASTED, &trials),
    ];
    Ok(chart("What each cap saves, and what it costs", Body::Bars(panels)))
}
