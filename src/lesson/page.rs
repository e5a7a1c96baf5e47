//! The worksheet and the key, as pages that need nothing else and print on A4 or Letter.

use maud::{Markup, html};

use super::exercise::{Formula, Question, Step, TOLERANCE};
use super::handout::{Handout, Lesson};
use super::link::Link;
use super::reading::{PrintedIn, Reading};
use crate::report::File;
use crate::report::chart::ChartError;
use crate::report::html::figure;
use crate::units::{keep_units, show_number, show_seconds};

type Drawn<T> = Result<T, ChartError>;

impl Lesson {
    /// `worksheet.html` and `key.html`, which each hold all the handouts, and their scenarios.
    /// With a `link`, the sheets send students to the playground, and not to a terminal.
    pub fn files(&self, handouts: &[Handout], link: Option<&Link>) -> Drawn<Vec<File>> {
        let file = |name: &str, text: String| File { name: name.into(), bytes: text.into_bytes() };
        let worksheets = handouts.iter().map(|handout| worksheet(self, handout, link));
        let keys = handouts.iter().map(|handout| key(self, handout, link));
        let mut files = vec![
            file("worksheet.html", document(self, "Worksheet", worksheets)?),
            file("key.html", document(self, "Answer key", keys)?),
        ];
        files.extend(
            handouts.iter().map(|each| file(&each.scenario_name, self.scenario(each.seed))),
        );
        Ok(files)
    }
}

fn document(
    lesson: &Lesson,
    kind: &str,
    handouts: impl Iterator<Item = Drawn<Markup>>,
) -> Drawn<String> {
    let title = format!("{kind}, lesson {}: {}", lesson.number, lesson.title);
    let body = html! { @for handout in handouts { (handout?) } };
    Ok(crate::report::html::document(&title, include_str!("page.css"), body))
}

/// The line at the top of each side, by which loose sheets are matched to their keys.
fn banner(lesson: &Lesson, handout: &Handout, note: &str) -> Markup {
    html! {
        header {
            span { "retrysim lesson " (lesson.number) " · " b { "seed " (handout.seed) } }
            span { (note) }
        }
    }
}

/// It may wrap between options, and is still one line when copied.
fn command(handout: &Handout, step: &Step) -> Markup {
    html! {
        code {
            "retrysim run " (handout.scenario_name)
            @for option in step.options() { " " span { (option) } }
        }
    }
}

/// Two sides, so that the commands or the link are out of sight while the student predicts.
fn worksheet(lesson: &Lesson, handout: &Handout, link: Option<&Link>) -> Drawn<Markup> {
    let exercise = &handout.exercise;
    let name = format!("Name {}", "_".repeat(32));
    Ok(html! {
        article {
            (banner(lesson, handout, &name))
            h1 { (lesson.title) }
            @for paragraph in &exercise.story { p { (keep_units(paragraph)) } }
            @if let Some(chart) = &exercise.exhibit { div.exhibit { (figure(chart)?) } }
            h2 { "Predict" }
            p.hint {
                "Answer all of these before you "
                @if link.is_some() { "turn over and open the link" } @else { "run anything or open the scenario file" }
                ". A guess is fine."
            }
            ol.predictions {
                @for question in &exercise.questions {
                    li { div { p { (keep_units(&question.text)) } div.box { "My prediction" } } }
                }
            }
        }
        article {
            (banner(lesson, handout, &name))
            h2 { "Run" }
            @if let Some(link) = link { (in_a_browser(lesson, handout, link)) }
            @else { (in_a_terminal(handout)) }
            h2 { "Explain" }
            p { "Which result was furthest from your prediction? What had you assumed?" }
            (ruled_lines(2))
            p { (keep_units(&exercise.why)) }
            (ruled_lines(4))
        }
    })
}

fn in_a_terminal(handout: &Handout) -> Markup {
    html! {
        p.hint {
            "Open a terminal in the folder that holds " code { (handout.scenario_name) }
            ". Type each command on one line, and find the figure in what it prints."
        }
        @for step in handout.exercise.steps() {
            section.check {
                p.command { (command(handout, step)) }
                @for (number, question) in handout.exercise.questions_of(step) {
                    (result_box(html! { b { "Question " (number) ". " } (where_to_look(question.reading)) }))
                }
            }
        }
    }
}

fn in_a_browser(lesson: &Lesson, handout: &Handout, link: &Link) -> Markup {
    html! {
        div.link {
            div {
                p.hint { "Scan the code or open this link, on a phone or a computer. Check that the page shows seed " (handout.seed) ". Then choose each step in turn, and copy its figures." }
                p.command { (address(link, lesson, handout)) }
            }
            (link.qr_code(lesson.number, handout.seed))
        }
        @for (place, step) in (1..).zip(handout.exercise.steps()) {
            section.check {
                @for (number, question) in handout.exercise.questions_of(step) {
                    (result_box(html! { b { "Question " (number) ". " } "In step " (place) ": “" (question.reading.name()) "”." }))
                }
            }
        }
    }
}

fn address(link: &Link, lesson: &Lesson, handout: &Handout) -> Markup {
    let address = link.to(lesson.number, handout.seed);
    html! { a href=(address) { code { (address) } } }
}

fn result_box(directions: Markup) -> Markup {
    html! { div { p { (directions) } div.box { "Result" } } }
}

fn where_to_look(reading: Reading) -> String {
    let phrase = reading.phrase.replace('_', "___");
    let place = match reading.printed_in {
        PrintedIn::Verdict => "In the sentences at the top:".into(),
        PrintedIn::Line(label) => format!("On the line “{label}”:"),
        // Naming the row would give the answer away.
        PrintedIn::JobRow(_) => "In the table by job type, in your type's row, under".into(),
        PrintedIn::Story => "In the message's story, the last".into(),
    };
    let if_absent =
        if reading.absent_at_zero { " If that is not there, write\u{a0}0." } else { "" };
    format!("{place} “{phrase}”.{if_absent}")
}

fn ruled_lines(count: usize) -> Markup {
    html! { @for _ in 0..count { div.rule {} } }
}

fn key(lesson: &Lesson, handout: &Handout, link: Option<&Link>) -> Drawn<Markup> {
    let exercise = &handout.exercise;
    let has_chance = exercise.questions.iter().any(|each| each.by_hand.standard_error.is_some());
    Ok(html! {
        article {
            (banner(lesson, handout, "Answer key"))
            h1 { (lesson.title) }
            p.hint {
                "A student's result should be the simulated figure, digit for digit. "
                @if has_chance {
                    "Where chance plays a part, the hand formula gives an expectation. Its ± is "
                    (TOLERANCE) " standard errors: nearly every result falls in that range, and any prediction in it is right."
                } @else {
                    "Nothing here is random, so every hand formula is exact."
                }
            }
            ol.answers { @for question in &exercise.questions { li { (answer(handout, question, link)) } } }
            @if let Some(link) = link { p.hint { (address(link, lesson, handout)) } }
        }
        article {
            (banner(lesson, handout, "Answer key"))
            h2 { "Explain" }
            p { (keep_units(&exercise.why)) }
            p.because { (keep_units(&exercise.because)) }
            @for chart in &exercise.charts { (figure(chart)?) }
        }
    })
}

fn answer(handout: &Handout, question: &Question, link: Option<&Link>) -> Markup {
    let Question { reading, by_hand: Formula { working, value, standard_error }, .. } = question;
    let by_hand = match standard_error {
        Some(0.0) => show_number(*value),
        Some(error) => {
            format!("{} ± {}", show_number(value.round()), show_number((TOLERANCE * error).ceil()))
        }
        // The working is in seconds, which the terminal shows as minutes once they are many.
        None if reading.show(*value) == show_seconds(*value) && *value >= 120.0 => {
            format!("{} s = {}", show_number(*value), reading.show(*value))
        }
        None => reading.show(*value),
    };
    let steps = handout.exercise.steps();
    let steps_before = steps.iter().take_while(|step| ***step != question.step).count();
    let (kind, sign) = if standard_error.is_some() { ("expected", "≈") } else { ("exact", "=") };
    html! {
        p { (keep_units(&question.text)) }
        div.figures {
            p { small { "Simulated" } b { (reading.show(question.simulated)) } }
            p {
                small { "By hand, " (kind) }
                (working) " " (sign) " "
                b { (by_hand) }
            }
        }
        p { (keep_units(&question.reason)) }
        p.hint {
            @if link.is_some() { "Step " (steps_before + 1) ": " (reading.name()) }
            @else { (command(handout, &question.step)) }
        }
    }
}
