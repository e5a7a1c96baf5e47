//! Lesson 5: thousands of dead letters of one type. Read the chart, fix, replay.

use super::dice::Dice;
use super::reading::{CAME_BACK, DLQ_DEPTH, Reading};
use super::trial::Bench;
use super::{Exercise, Formula, Lesson};
use crate::report::chart::{Body, Callout};
use crate::study::Error;
use crate::units::show_number;

pub(super) const LESSON: Lesson = Lesson {
    number: 5,
    title: "A flood of dead letters",
    topic: "read the chart, fix, replay",
    stem: "flood",
    tables,
    exercise,
};

const JOBS: [&str; 3] = ["invoice", "email", "thumbnail"];
const DEPLOY_MINUTE: f64 = 5.0;
const END_MINUTE: f64 = 30.0;
/// The share of the traffic that has the type with corrupt messages, and their share of that type.
const TRICKLE_PERCENTS: (f64, f64) = (20.0, 2.0);

struct Numbers {
    per_minute: f64,
    /// The index in `JOBS` of the type that the deploy breaks. The next type has the trickle.
    broken: usize,
    broken_percent: f64,
    fix_minute: f64,
    luck: f64,
}

fn numbers(seed: u64) -> Numbers {
    let mut dice = Dice::new(seed);
    Numbers {
        per_minute: 100.0 * dice.roll(10, 8..=12),
        broken: dice.roll(0, 0..=2) as usize,
        broken_percent: 10.0 * dice.roll(5, 4..=6),
        fix_minute: dice.roll(15, 12..=19),
        luck: dice.luck(),
    }
}

fn tables(seed: u64) -> String {
    let Numbers { per_minute, broken, broken_percent, fix_minute, luck } = numbers(seed);
    let (share, corrupt) = TRICKLE_PERCENTS;
    let mut settings = [
        format!("share = \"{broken_percent}%\"\n"),
        format!("share = \"{share}%\"\npoison_rate = \"{corrupt}%\"\n"),
        String::new(),
    ];
    settings.rotate_right(broken);
    let table = |(name, settings)| format!("[[job]]\nname = \"{name}\"\n{settings}\n");
    let (jobs, broken) = (JOBS.iter().zip(settings).map(table).collect::<String>(), JOBS[broken]);
    format!(
        r#"duration = "{END_MINUTE}min"
seed = {luck}
replications = 1

[queue]
workers = 4

[traffic]
rate = "{per_minute}/min"
arrivals = "even"
service = "10ms"

[retry]
max_attempts = 3

{jobs}# The release, and its fix.
[[deploy]]
at = "{DEPLOY_MINUTE}min"
job = "{broken}"
poison_rate = "100%"
fixed_at = "{fix_minute}min"
"#
    )
}

impl Numbers {
    /// The dead letters that the deploy adds each minute.
    fn slope(&self) -> f64 {
        self.per_minute * self.broken_percent / 100.0
    }

    /// The dead letters by `minute`, with or without those that the deploy has caused.
    fn dead_letters(&self, minute: f64, with_flood: bool) -> Formula {
        let (share, corrupt) = TRICKLE_PERCENTS;
        let rate = show_number(self.per_minute);
        let (rare, arrived) = (share * corrupt / 1e4, self.per_minute * minute);
        let trickle = format!("{rate}/min × {minute} min × {share}% × {corrupt}%");
        if !with_flood {
            return Formula::binomial(trickle, arrived, rare);
        }
        let (flood, exposed) = self.flood(minute);
        // While the bug lasts a message may be either kind; at other times, only corrupt.
        let either = self.broken_percent / 100.0 + rare;
        let variance =
            exposed * either * (1.0 - either) + (arrived - exposed) * rare * (1.0 - rare);
        Formula::expected(
            format!("{} + {trickle}", flood.working),
            flood.value + arrived * rare,
            variance,
        )
    }

    /// The deploy's dead letters by `minute`, and how many messages of all types met the bug.
    fn flood(&self, minute: f64) -> (Formula, f64) {
        let Self { per_minute, broken_percent, fix_minute, .. } = *self;
        let minutes = minute.min(fix_minute) - DEPLOY_MINUTE;
        let working = format!("{}/min × {minutes} min", self.slope());
        let exposed = per_minute * minutes;
        (Formula::binomial(working, exposed, broken_percent / 100.0), exposed)
    }
}

fn exercise(seed: u64, bench: &Bench) -> Result<Exercise, Error> {
    let numbers @ Numbers { per_minute, broken, fix_minute, .. } = numbers(seed);
    let (paged, late, (share, corrupt)) = (DEPLOY_MINUTE + 4.0, fix_minute + 5.0, TRICKLE_PERCENTS);
    let so_far = bench.run(&format!("duration={paged}min"))?;
    let fixed = bench.run("")?;
    let hasty = bench.run(&format!("replay.at={paged}min"))?;
    let patient = bench.run(&format!("replay.at={late}min replay.rate=50/s"))?;
    let (broken, trickling) = (JOBS[broken], JOBS[(broken + 1) % JOBS.len()]);
    let mut exhibit = so_far.chart("dlq_depth", "Messages in the DLQ, stacked by type");
    if let Body::Plot(plot) = &mut exhibit.body {
        // A legend's colours are lost on a black and white printer.
        plot.callouts.push(Callout {
            label: broken.into(),
            x: 60.0 * (DEPLOY_MINUTE + 2.0),
            y: 1.9 * numbers.slope(),
        });
    }
    let story = vec![
        format!(
            "You are on call for a queue that gets {} messages a minute, of three types. A failed message is tried again at once, and after 3 failures it goes to the dead-letter queue (DLQ). That is normal for a few: {share}% of the messages are of type {trickling}, and {corrupt}% of those are corrupt and can never succeed.",
            show_number(per_minute)
        ),
        format!(
            "New code was deployed at minute {DEPLOY_MINUTE}. It is now minute {paged}, and you see this chart. A fix for the new code will be live at minute {fix_minute}. A replay moves whatever is in the DLQ back to the main queue."
        ),
    ];
    let questions = vec![
        fixed.ask(
            "Which type did the deploy break? About how many of that type will be dead-lettered in all?",
            Reading::dead_letters_of(broken),
            numbers.flood(END_MINUTE).0,
            format!("The type is {broken}. The chart's slope gives about {} a minute, from the deploy until the fix.", numbers.slope()),
        ),
        fixed.ask(
            format!("The fix goes live, and you do nothing else. About how many messages are in the DLQ at minute {END_MINUTE}?"),
            DLQ_DEPTH,
            numbers.dead_letters(END_MINUTE, true),
            "The fix stops the flood, but takes nothing out. No worker reads the DLQ.",
        ),
        hasty.ask(
            format!("Instead you replay right now, at minute {paged}. About how many of the replayed messages come back to the DLQ?"),
            CAME_BACK,
            numbers.dead_letters(paged, true),
            "All of them. The code is still broken, so each one fails 3 more times.",
        ),
        patient.ask(
            format!("Instead you replay at minute {late}, at 50 messages a second. About how many come back?"),
            CAME_BACK,
            numbers.dead_letters(late, false),
            format!("Only the corrupt messages, which the fix does not cure. Every {broken} goes through."),
        ),
    ];
    Ok(Exercise {
        story,
        exhibit: Some(exhibit),
        questions,
        why: "Write the steps that you would give the next person on call. Why in that order?".into(),
        because: "Read the chart, fix, replay, and then look at what is left. A sudden slope in one type, starting at a deploy, points at the code; a slow, steady trickle points at the data. A replay changes neither, so it helps only after the fix. A limit on its rate leaves room for new messages. What still comes back has another cause, and needs a person.".into(),
        charts: vec![
            hasty.chart("dlq_depth", "The DLQ with a replay before the fix"),
            patient.chart("dlq_depth", "The DLQ with a replay after the fix"),
        ],
    })
}
