//! A lesson, and the handouts that seeds make of it.

use super::exercise::Exercise;
use super::trial::Bench;
use crate::scenario::Draft;
use crate::study::Error;

/// The largest class set. Every lesson has more different handouts than this.
pub const MOST_HANDOUTS: u8 = 100;
/// Several times what the largest set needs, so that the search is sure to end.
const MOST_SEEDS_TRIED: u64 = 2_000;

/// One lesson.
#[derive(Debug)]
pub struct Lesson {
    /// Its place in the course, from 1.
    pub number: u32,
    /// Its title, which gives no answer away.
    pub title: &'static str,
    /// What it is about, in a few words.
    pub topic: &'static str,
    /// The start of its scenario's file name. `retrysim run` names its folder after that file, so
    /// this must not be `lesson`, or a run would replace the worksheet.
    pub(super) stem: &'static str,
    pub(super) tables: fn(u64) -> String,
    pub(super) exercise: fn(u64, &Bench) -> Result<Exercise, Error>,
}

/// What one student gets, with its answers.
#[derive(Clone, Debug)]
pub struct Handout {
    /// The seed of its numbers.
    pub seed: u64,
    /// The name of the scenario file that its commands run.
    pub scenario_name: String,
    /// Its story, questions and answers.
    pub exercise: Exercise,
}

impl Lesson {
    /// The text of its scenario file. It names no other file.
    pub fn scenario(&self, seed: u64) -> String {
        let (Self { number, title, .. }, tables) = (self, (self.tables)(seed));
        let gap = if tables.starts_with('[') { "\n" } else { "" };
        format!("# Lesson {number}, seed {seed}.\ntitle = \"{title}\"\n{gap}{tables}")
    }

    /// Simulates every command of the worksheet for this seed.
    pub fn handout(&self, seed: u64) -> Result<Handout, Error> {
        let scenario_name = format!("{}-{seed}.toml", self.stem);
        let bench = Bench(Draft::parse(&scenario_name, &self.scenario(seed))?);
        Ok(Handout { seed, scenario_name, exercise: (self.exercise)(seed, &bench)? })
    }

    /// Handouts for `count` students, or [`MOST_HANDOUTS`] if that is fewer. The seeds count up
    /// from `first_seed`, and pass over any whose numbers an earlier one has.
    pub fn class_set(&self, first_seed: u64, count: u8) -> Result<Vec<Handout>, Error> {
        let mut handouts = Vec::<Handout>::new();
        for step in 0..MOST_SEEDS_TRIED {
            if handouts.len() == usize::from(count.min(MOST_HANDOUTS)) {
                break;
            }
            let handout = self.handout(first_seed.wrapping_add(step))?;
            if !handouts.iter().any(|earlier| earlier.exercise.reads_like(&handout.exercise)) {
                handouts.push(handout);
            }
        }
        Ok(handouts)
    }
}
