//! What a worksheet asks and its key answers.

use super::reading::Reading;
use crate::report::chart::Chart;

/// The range that a key gives around an expectation, in standard errors. Chance alone goes further
/// about once in 16,000 times, so a whole class set rarely holds one such answer.
pub const TOLERANCE: f64 = 4.0;

/// One student's version of a lesson, with every answer computed.
#[derive(Clone, Debug)]
pub struct Exercise {
    /// The situation, in paragraphs.
    pub story: Vec<String>,
    /// A chart that is part of the story.
    pub exhibit: Option<Chart>,
    /// What the student predicts, and then checks.
    pub questions: Vec<Question>,
    /// The closing question.
    pub why: String,
    /// What a good answer to it says.
    pub because: String,
    /// The key's charts.
    pub charts: Vec<Chart>,
}

/// A figure to predict.
#[derive(Clone, Debug)]
pub struct Question {
    /// The question.
    pub text: String,
    /// The run that answers it.
    pub step: Step,
    /// Where the terminal shows the answer.
    pub reading: Reading,
    /// The answer, from the simulation.
    pub simulated: f64,
    /// The answer, from the story's numbers alone.
    pub by_hand: Formula,
    /// Why that is the answer.
    pub reason: String,
}

/// A run of a lesson's scenario, which answers one question or more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The keys that it changes, with their values.
    pub settings: Vec<(String, String)>,
    /// The id of the message that it follows.
    pub follow: Option<String>,
}

impl Step {
    /// The options of `retrysim run`, each with its value.
    pub fn options(&self) -> impl Iterator<Item = String> {
        let settings = self.settings.iter().map(|(key, value)| format!("--set {key}={value}"));
        settings.chain(self.follow.iter().map(|id| format!("--follow {id}")))
    }
}

/// An answer worked out by hand.
#[derive(Clone, Debug)]
pub struct Formula {
    /// The arithmetic, with this sheet's numbers.
    pub working: String,
    /// Its result.
    pub value: f64,
    /// `None` if it is exact. Otherwise it is an expectation, and chance spreads it by this much.
    pub standard_error: Option<f64>,
}

impl Formula {
    pub(super) fn exact(working: impl Into<String>, value: f64) -> Self {
        Self { working: working.into(), value, standard_error: None }
    }

    pub(super) fn expected(working: String, value: f64, variance: f64) -> Self {
        Self { working, value, standard_error: Some(variance.sqrt()) }
    }

    /// The expected number of `tries` that come off, each with this `chance`.
    pub(super) fn binomial(working: String, tries: f64, chance: f64) -> Self {
        Self::expected(working, tries * chance, tries * chance * (1.0 - chance))
    }

    /// The same, with a sure `amount` added at the end of the working.
    pub(super) fn plus(self, amount: f64) -> Self {
        Self { working: format!("{} + {amount}", self.working), value: self.value + amount, ..self }
    }
}

impl Exercise {
    /// Each different step, in the order that the questions need them.
    pub fn steps(&self) -> Vec<&Step> {
        let mut steps = Vec::new();
        for question in &self.questions {
            if !steps.contains(&&question.step) {
                steps.push(&question.step);
            }
        }
        steps
    }

    /// The questions that a step answers, with their numbers.
    pub fn questions_of(&self, step: &Step) -> impl Iterator<Item = (u32, &Question)> {
        (1..).zip(&self.questions).filter(move |(_, question)| question.step == *step)
    }

    /// Whether a student would see the same story and questions in both.
    pub(super) fn reads_like(&self, other: &Self) -> bool {
        let text = |question: &Question| question.text.clone();
        self.story == other.story
            && self.questions.iter().map(text).eq(other.questions.iter().map(text))
    }
}
