//! Lesson 8: retries that come back together, and retries that keep an overload alive.

use std::ops::Range;

use super::dice::Dice;
use super::reading::GOOD_DEAD_LETTERS;
use super::trial::{Bench, Trial, chart, over_time};
use super::{Exercise, Formula, Lesson};
use crate::engine::Use;
use crate::report::chart::{Body, Chart, Ink, Mark, Series, Style};
use crate::study::Error;
use crate::units::show_number;

pub(super) const LESSON: Lesson = Lesson {
    number: 8,
    title: "Herds and storms",
    topic: "jitter, budgets and breakers",
    stem: "storms",
    tables,
    exercise,
};

const CAP: i32 = 4;
const BREAKER: &str =
    "retry.breaker.failure_rate=50% retry.breaker.window=1s retry.breaker.open_for=5s";

struct Numbers {
    /// Calls a second that the dependency can take.
    capacity: f64,
    /// Messages a second: 80% of the capacity.
    rate: f64,
    herd: f64,
    outage: f64,
    luck: f64,
}

fn numbers(seed: u64) -> Numbers {
    let mut dice = Dice::new(seed);
    let size = dice.roll(4, 2..=5);
    Numbers {
        capacity: 25.0 * size,
        rate: 20.0 * size,
        herd: 10.0 * size * dice.roll(25, 22..=33),
        outage: 5.0 * dice.roll(2, 2..=4),
        luck: dice.luck(),
    }
}

fn tables(seed: u64) -> String {
    let Numbers { capacity, rate, outage, luck, .. } = numbers(seed);
    format!(
        r#"duration = "5min"
seed = {luck}
replications = 1

[queue]
workers = 2000

[traffic]
rate = "{rate}/s"
arrivals = "even"
service = "100ms"

# The service that every run calls.
[dependency]
capacity = "{capacity}/s"
window = "1s"
collapse = 1  # past its capacity, a call succeeds with chance (capacity / load) squared

[[outage]]
at = "2min"
lasts = "{outage}s"

[retry]
max_attempts = {CAP}
backoff = {{ kind = "exponential", base = "1s", factor = 1 }}  # the same wait each time
wait = "broker"
"#
    )
}

impl Numbers {
    /// The k-th call of a wave succeeds with chance 1 up to the capacity c, and (c/k)² after it.
    /// Over n calls that adds up to 2c - c²/n, to within one call.
    fn herd_dead_letters(&self) -> (Formula, String) {
        let Self { capacity, herd, .. } = *self;
        let (mut left, mut variance, mut working) = (herd, 0.0, show_number(herd));
        for _ in 0..CAP {
            let chances =
                (capacity as u32..=left as u32).map(|k| (capacity / f64::from(k)).powi(2));
            variance += chances.map(|chance| chance * (1.0 - chance)).sum::<f64>();
            let served = (2.0 * capacity - capacity * capacity / left).round();
            working += &format!(" − {served}");
            left -= served;
        }
        let reason = format!(
            "The failures come back together, in {CAP} waves. The story's rule gives the successes of each wave, from the n that are left. Between waves the service is idle."
        );
        (Formula::expected(working, left, variance), reason)
    }

    /// The storm settles at the load whose failures bring just enough retries to keep it there.
    fn storm_dead_letters(&self) -> (Formula, String) {
        let Self { capacity, rate, .. } = *self;
        // Calls start about three at an instant, and each sees only those before it: one fewer.
        let failing = |load: f64| 1.0 - (capacity / (load - 1.0)).powi(2);
        let caused_by =
            |load| rate * (0..CAP).map(|failures| failing(load).powi(failures)).sum::<f64>();
        let load = (0..50).fold(rate * f64::from(CAP), |load, _| caused_by(load));
        let (fails, percent) = (failing(load), show_number(100.0 * failing(load)));
        let mut formula = Formula::binomial(
            format!("{rate}/s × 120 s × ({percent}%)⁴"),
            rate * 120.0,
            fails.powi(CAP),
        );
        // Each chance failure adds load and so more failures, which widens the spread.
        let feedback = caused_by(load + 1.0) - load;
        formula.standard_error = formula.standard_error.map(|error| error / (1.0 - feedback));
        let reason = format!(
            "The overload feeds itself. At {load:.0} calls a second, {percent}% of them fail. A message then makes {:.2} calls on average, and {rate} messages a second make those {load:.0} calls again. Count any answer in the thousands as a good prediction.",
            load / rate
        );
        (formula, reason)
    }
}

fn exercise(seed: u64, bench: &Bench) -> Result<Exercise, Error> {
    let numbers @ Numbers { capacity, rate, herd, outage, .. } = numbers(seed);
    let at_once = format!("traffic.rate=0/s traffic.backlog={herd} retry.backoff.base=30s");
    let workers = (capacity / 10.0).floor();
    let few = format!("queue.workers={workers}");
    let together = bench.run(&at_once)?;
    let jittered = bench.run(&format!("{at_once} retry.backoff.jitter=equal"))?;
    let storm = bench.run("warmup=3min")?;
    let budget = bench.run("warmup=3min retry.budget.ratio=0.1")?;
    let breaker = bench.run(&format!("{few} {BREAKER}"))?;
    let no_breaker = show_number(bench.run(&few)?.read(GOOD_DEAD_LETTERS));
    let (herd_formula, herd_reason) = numbers.herd_dead_letters();
    let (storm_formula, storm_reason) = numbers.storm_dead_letters();
    let (spread, herd) = ((herd - 2.0 * capacity) / 15.0, show_number(herd));
    let story = vec![
        format!(
            "Every run takes 0.1 s and calls an address service, which can take {capacity} calls a second. A call's load is the number of calls in the last second, up to and including itself. Past {capacity} the service chokes, and the call succeeds with chance ({capacity} ÷ load)²: 1 in 4 at twice the capacity. So when n calls come at once, the first {capacity} succeed and ever fewer after them: about {} − ({} ÷ n) in all.",
            2.0 * capacity,
            show_number(capacity * capacity)
        ),
        format!(
            "There is nothing wrong with any message, and there are workers to spare. A message gets {CAP} attempts. If they all fail it is dead-lettered: set aside for a person to look at."
        ),
        format!(
            "On Monday, {herd} messages arrive at the same instant, and no others. Each failed one waits 30 s before its next attempt."
        ),
        format!(
            "On Tuesday, a steady {rate} messages arrive each second, and a failed one waits 1 s. At minute 2 the service goes down for {outage} s."
        ),
    ];
    let questions = vec![
        together.ask("About how many of Monday's messages are dead-lettered?", GOOD_DEAD_LETTERS, herd_formula, herd_reason),
        jittered.ask(
            "Monday again, with jitter: each wait is picked at random from 15 to 30 s. How many are dead-lettered?",
            GOOD_DEAD_LETTERS,
            Formula::expected(format!("{spread:.0}/s is within the {capacity}/s that it takes, so failed retries"), 0.0, 0.0),
            "The waits are shorter, yet the retries spread over 15 s, and the service can take them.",
        ),
        storm.ask("About how many of Tuesday's messages are dead-lettered from minute 3 to minute 5, when the outage is well over? Hint: start from the load during the outage, and work out the load that its failures cause next.", GOOD_DEAD_LETTERS, storm_formula, storm_reason),
        budget.ask(
            "Tuesday again, with a retry budget: only 1 retry may start for every 10 new messages, and the others wait their turn. How many are dead-lettered in those two minutes?",
            GOOD_DEAD_LETTERS,
            Formula::exact(format!("{rate}/s + {}/s is within the {capacity}/s that it takes, so failed runs", rate / 10.0), 0.0),
            "The load stays under the capacity, so the failures end with the outage.",
        ),
        breaker.ask(
            format!("Tuesday with no budget, only {workers} workers, and a circuit breaker. When half of the last second's runs have failed, it stops all work, and tries a different waiting message every 5 s until one succeeds. How many are dead-lettered, outage included?"),
            GOOD_DEAD_LETTERS,
            Formula::exact(format!("the breaker opens before any message has failed {CAP} times, and afterwards {workers} × 10/s is within {capacity}/s, so dead letters"), 0.0),
            format!("Messages keep their attempts while they wait. Afterwards the workers are too few to overload the service. The same workers with no breaker dead-letter {no_breaker}."),
        ),
    ];
    let down = Mark { label: "outage".into(), at: 120.0, until: Some(120.0 + outage) };
    let monday = [("no jitter", &together), ("jitter", &jittered)];
    let tuesday = [("plain retries", &storm), ("budget", &budget), ("breaker", &breaker)];
    Ok(Exercise {
        story,
        exhibit: None,
        questions,
        why: "Jitter, a budget and a breaker each change retries in a different way. What does each change, and why does that matter to the service?".into(),
        because: "Retries are load, and they arrive when the service can least take it. Jitter changes when they come, so that a herd spreads out. A budget limits how many come, so that they cannot keep an overload alive after its cause has gone. A breaker stops spending attempts while they cannot succeed; the work that piles up must then be let through at a pace that the service can take.".into(),
        charts: vec![
            loads("Monday's load on the service", capacity, 0.0..100.0, &monday, None),
            loads("Tuesday's load on the service", capacity, 90.0..300.0, &tuesday, Some(down)),
        ],
    })
}

fn loads(
    title: &str,
    capacity: f64,
    seconds: Range<f64>,
    trials: &[(&str, &Trial)],
    mark: Option<Mark>,
) -> Chart {
    let limit = vec![(seconds.start, capacity), (seconds.end, capacity)];
    // A busy worker makes ten calls a second.
    let mut plot = over_time("calls a second", seconds, trials, |bucket| {
        10.0 * bucket.mean(bucket.time[Use::Useful as usize] + bucket.time[Use::Failed as usize])
    });
    plot.series.push(Series::new("capacity", Ink::Baseline, Style::Line, limit));
    plot.marks.extend(mark);
    chart(title, Body::Plot(plot))
}
