//! The lessons: their formulas, their points, their commands and their files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use retrysim::lesson::{self, Exercise, MOST_HANDOUTS, PrintedIn, Question, TOLERANCE};
use tempfile::tempdir;

use crate::support::retrysim;

/// Each lesson's exercises, for the seeds from 1. `LESSON_SEEDS=100` makes a longer test.
static EXERCISES: LazyLock<Vec<Vec<Exercise>>> = LazyLock::new(|| {
    let seeds = std::env::var("LESSON_SEEDS").map_or(24, |count| count.parse().unwrap());
    let of = |lesson: &lesson::Lesson| {
        (1..=seeds).into_par_iter().map(|seed| lesson.handout(seed).unwrap().exercise).collect()
    };
    lesson::all().iter().map(of).collect()
});

fn every_exercise() -> impl Iterator<Item = (usize, usize, &'static Exercise)> {
    (1..).zip(&*EXERCISES).flat_map(|(number, exercises)| {
        (1..).zip(exercises).map(move |(seed, exercise)| (number, seed, exercise))
    })
}

fn simulated(exercise: &Exercise) -> Vec<f64> {
    exercise.questions.iter().map(|question| question.simulated).collect()
}

fn stdout(folder: &Path, command: &str) -> String {
    let done = retrysim(folder).args(command.split(' ')).assert().success().stderr("");
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}

/// What a reader sees of some HTML.
fn text_of(html: &str) -> String {
    let html = html.replace('\u{a0}', " ");
    html.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect()
}

#[test]
fn every_hand_formula_agrees_with_the_simulation() {
    for (number, seed, exercise) in every_exercise() {
        for Question { text, simulated, by_hand, .. } in &exercise.questions {
            // Among hundreds of counts one may pass the key's range by chance; the next test is
            // the strict one.
            let allowed = by_hand.standard_error.map_or(1e-9, |error| (TOLERANCE + 1.0) * error);
            assert!(
                (simulated - by_hand.value).abs() <= allowed,
                "lesson {number}, seed {seed}: {text} {simulated} against {by_hand:?}"
            );
        }
    }
}

#[test]
fn no_expectation_is_biased_over_all_the_seeds() {
    for (number, exercises) in (1..).zip(&*EXERCISES) {
        for index in 0..exercises[0].questions.len() {
            let (mut excess, mut variance) = (0.0, 0.0);
            for Question { simulated, by_hand, .. } in
                exercises.iter().map(|each| &each.questions[index])
            {
                if let Some(error) = by_hand.standard_error {
                    excess += simulated - by_hand.value;
                    variance += error * error;
                }
            }
            let allowed = TOLERANCE * f64::sqrt(variance);
            assert!(
                excess.abs() <= allowed,
                "lesson {number}, question {}: {excess} against {allowed}",
                index + 1
            );
        }
    }
}

#[test]
fn every_lesson_makes_its_point_with_every_seed() {
    for (number, seed, exercise) in every_exercise() {
        let answers = simulated(exercise);
        let holds = match (number, &answers[..]) {
            (1, &[stuck, endless_waste, capped_waste, _, replayed, dropped]) => {
                (stuck, replayed, dropped) == (1.0, 3.0, 2.0) && capped_waste < endless_waste
            }
            (2, &[cost, _, _, without_last, broker_waste, lifetime]) => {
                without_last < cost / 2.0 && broker_waste == 0.0 && lifetime == without_last
            }
            (3, &[waste, concurrent, _, strict, more_workers, one_worker]) => {
                concurrent == 0.0
                    && strict > 10.0 * waste
                    && [more_workers, one_worker] == [strict; 2]
            }
            (4, &[low_victims, low_cost, enough, high_victims, high_cost, _]) => {
                low_victims > 30.0
                    && high_victims == 0.0
                    && low_cost < enough
                    && 2.0 * enough < high_cost
            }
            (5, &[flood, left_after_fix, back_early, back_late]) => {
                flood > 2_000.0
                    && left_after_fix > flood
                    && back_early > 1_000.0
                    && (1.0..flood / 10.0).contains(&back_late)
            }
            (6, &[_, unchecked, same_ids, new_ids, idempotent]) => {
                unchecked > new_ids && new_ids > 100.0 && [same_ids, idempotent] == [0.0; 2]
            }
            (7, &[skip_wait, skip_disorder, hold_wait, blocked, diverted, divert_disorder]) => {
                hold_wait > 10.0 * skip_wait
                    && diverted == blocked + 1.0
                    && (skip_disorder, divert_disorder) == (1.0, 0.0)
            }
            (8, &[herd, jitter, storm, budget, breaker]) => {
                herd > 20.0 && storm > 2_000.0 && [jitter, budget, breaker] == [0.0; 3]
            }
            _ => false,
        };
        assert!(holds, "lesson {number}, seed {seed}: {answers:?}");
    }
}

#[test]
fn the_default_seed_gives_the_classic_numbers() {
    assert_eq!(simulated(&EXERCISES[0][0]), [1.0, 59.0, 3.0, 5.0, 3.0, 2.0]);
    assert_eq!(simulated(&EXERCISES[1][0]), [31.0, 6_200.0, 6_200.0 / 86_400.0, 15.0, 0.0, 15.0]);
    assert_eq!(EXERCISES[4][0].questions[0].by_hand.value, 5_000.0);
}

/// The words of the part of `output` that a worksheet points to.
fn words_at(output: &str, place: PrintedIn) -> Vec<&str> {
    let lines: Vec<_> = match place {
        PrintedIn::Verdict => output.split("\n\n").nth(1).into_iter().collect(),
        PrintedIn::Story => output.split("The story of").skip(1).collect(),
        PrintedIn::Line(label) | PrintedIn::JobRow(label) => {
            let start = format!("  {label}  ");
            let mut lines = output.lines().skip_while(|line| !line.starts_with(&start));
            lines
                .next()
                .into_iter()
                .chain(lines.take_while(|line| line.starts_with("   ")))
                .collect()
        }
    };
    let words = lines.into_iter().flat_map(str::split_whitespace);
    words.map(|word| word.trim_end_matches([',', '.', ';', ':'])).collect()
}

/// The figure that a student would copy, given the worksheet's directions.
fn read_off(output: &str, question: &Question) -> Option<String> {
    let reading = question.reading;
    let words = words_at(output, reading.printed_in);
    if let PrintedIn::JobRow(_) = reading.printed_in {
        assert!(output.contains(&format!("arrived  completed  {}", reading.phrase)));
        return Some(words[3].into());
    }
    let phrase: Vec<_> = reading
        .phrase
        .split(' ')
        .map(|word| word.trim_end_matches(',').trim_end_matches("(s)"))
        .collect();
    let (before, after) = phrase.split_at(phrase.iter().position(|&word| word == "_").unwrap());
    // A time takes two words, and a noun may be plural.
    let length = reading.show(question.simulated).split(' ').count();
    let same =
        |found: &[&str], wanted: &[&str]| found.iter().zip(wanted).all(|(a, b)| a.starts_with(b));
    let found = words.windows(phrase.len() - 1 + length).rev().find_map(|window| {
        let (figure, rest) = window[before.len()..].split_at(length);
        (same(window, before) && same(rest, &after[1..])).then(|| figure.join(" "))
    });
    found.or(reading.absent_at_zero.then(|| "0".into()))
}

#[test]
fn the_worksheets_commands_print_the_keys_figures() {
    lesson::all().par_iter().for_each(|lesson| {
        let (folder, number) = (tempdir().unwrap(), lesson.number);
        let seed = 10 + u64::from(number);
        stdout(folder.path(), &format!("lesson {number} --seed {seed} --out ."));
        let [worksheet, key] = ["worksheet.html", "key.html"]
            .map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
        let exercise = lesson.handout(seed).unwrap().exercise;
        let mut answered = 0;
        for check in worksheet.split("<section class=\"check\">").skip(1) {
            let command = text_of(check.split_once("</code>").unwrap().0);
            let output = stdout(folder.path(), command.strip_prefix("retrysim ").unwrap());
            let in_key = key.split("<small>Simulated</small><b>").skip(1);
            for (index, (question, in_key)) in exercise.questions.iter().zip(in_key).enumerate() {
                if check.contains(&format!("Question {}. ", index + 1)) {
                    let in_key = in_key.split('<').next();
                    assert_eq!(
                        read_off(&output, question).as_deref(),
                        in_key,
                        "{}\n{output}",
                        question.text
                    );
                    answered += 1;
                }
            }
        }
        assert_eq!(answered, exercise.questions.len());
    });
}

#[test]
fn a_worksheet_asks_before_it_runs_and_gives_nothing_away() {
    for lesson in lesson::all() {
        let handout = lesson.handout(7).unwrap();
        let files = lesson.files(std::slice::from_ref(&handout), None).unwrap();
        let [worksheet, key, scenario] =
            [0, 1, 2].map(|index| str::from_utf8(&files[index].bytes).unwrap());
        for page in [worksheet, key] {
            assert!(page.contains("seed 7"));
            assert!(
                !["src=", "href=", "url(", "@import", "<script"]
                    .iter()
                    .any(|link| page.contains(link))
            );
        }
        assert!(key.contains("<svg"));

        // A chart's ticks are round numbers, which may be an answer by accident.
        let (top, rest) = worksheet.split_once("<svg").unwrap_or((worksheet, "</svg>"));
        let given = text_of(&format!("{top}{}", rest.rsplit_once("</svg>").unwrap().1)) + scenario;
        let (before_commands, _) = given.split_once("retrysim run").unwrap();
        let words: Vec<_> = given.split([' ', '\n', '"', '=']).collect();
        for question in &handout.exercise.questions {
            assert!(
                before_commands.contains(&question.text) && text_of(key).contains(&question.text)
            );
            assert!(!given.contains(&question.reason));
            // Small answers, and those that are one of the story's own numbers, prove nothing.
            let answer = question.reading.show(question.simulated);
            if question.simulated > 100.0 && !question.by_hand.working.contains(&answer) {
                assert!(
                    !words.contains(&answer.as_str()),
                    "lesson {} shows {answer}",
                    lesson.number
                );
            }
        }
        assert!(!given.contains(&handout.exercise.because));
    }
}

#[test]
fn the_same_seed_gives_the_same_files() {
    let folder = tempdir().unwrap();
    for options in ["", " --seed 9", " --seed 9 --out again"] {
        stdout(folder.path(), &format!("lesson 6{options}"));
    }
    let read = |path: String| fs::read(folder.path().join(path)).unwrap();
    for name in ["worksheet.html", "key.html", "duplicates-9.toml"] {
        assert_eq!(read(format!("output/lesson-6-seed-9/{name}")), read(format!("again/{name}")));
    }
    assert_ne!(read("output/lesson-6/key.html".into()), read("again/key.html".into()));
}

#[test]
fn a_class_set_has_a_different_worksheet_for_each_student() {
    let folder = tempdir().unwrap();
    stdout(folder.path(), &format!("lesson 1 --count 3 --seed {} --out .", u64::MAX));
    let worksheet = fs::read_to_string(folder.path().join("worksheet.html")).unwrap();
    for name in [u64::MAX, 0, 1].map(|seed| format!("three-jobs-{seed}.toml")) {
        assert!(folder.path().join(&name).exists() && worksheet.contains(&name));
    }
    // Lesson 3 has the fewest different sets of numbers.
    let handouts = lesson::all()[2].class_set(1, MOST_HANDOUTS).unwrap();
    let stories: BTreeSet<_> = handouts.iter().map(|handout| &handout.exercise.story).collect();
    assert_eq!(stories.len(), usize::from(MOST_HANDOUTS));
}

#[test]
fn with_a_link_each_sheet_has_its_own_in_place_of_the_commands() {
    let folder = tempdir().unwrap();
    // As it would be copied from the open page.
    let link = "https://example.org/a&b/<x>.html#name=pile-up";
    stdout(folder.path(), &format!("lesson 4 --count 2 --seed 7 --link {link} --out ."));
    let [worksheet, key] = ["worksheet.html", "key.html"]
        .map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    for page in [&worksheet, &key] {
        assert!(
            !page.contains("retrysim run") && !page.contains("terminal") && !page.contains("<x>")
        );
        for seed in [7, 8] {
            let link =
                format!("https://example.org/a&amp;b/&lt;x&gt;.html#lesson=4&amp;seed={seed}");
            assert!(page.contains(&format!("href=\"{link}\"")));
        }
    }
    assert_eq!(worksheet.matches("class=\"qr\"").count(), 2);
    assert_eq!(text_of(&worksheet).matches("Question 3. In step 2: ").count(), 2);
}

#[test]
fn the_herd_can_be_worked_from_the_rule_on_its_sheet() {
    let exercise = &EXERCISES[7][0];
    assert!(exercise.story[0].contains("about 200 − (10,000 ÷ n) in all"));
    let left = (0..4).fold(1_000.0, |n: f64, _| n - (200.0 - 10_000.0 / n).round());
    assert_eq!(exercise.questions[0].by_hand.value, left);
}

#[test]
fn the_list_names_every_lesson_and_bad_arguments_name_their_cause() {
    let folder = tempdir().unwrap();
    let list = stdout(folder.path(), "lesson");
    for (number, lesson) in (1..).zip(lesson::all()) {
        assert!(list.contains(&format!("{number}  {}", lesson.title)));
    }
    for (command, cause) in [
        ("lesson 9", "numbered 1 to 8"),
        ("lesson herds", "numbered 1 to 8"),
        ("lesson 1 --count 0", "1..=100"),
        ("lesson --seed 4", "<N>"),
        ("lesson 1 --link example.org/page.html", "https://"),
        ("lesson 1 --link javascript://alert(1)", "https://"),
        (&format!("lesson 1 --link https://example.org/{}", "x".repeat(300)), "QR code"),
    ] {
        let failed = retrysim(folder.path()).args(command.split(' ')).assert().code(2);
        assert!(String::from_utf8_lossy(&failed.get_output().stderr).contains(cause), "{command}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
