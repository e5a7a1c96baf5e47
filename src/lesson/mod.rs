//! Lessons for a class. A seed gives a lesson its numbers; from them come a scenario, a worksheet
//! and an answer key. Each lesson has its own file.

mod choosing_the_cap;
mod dice;
mod duplicates;
mod exercise;
mod figures;
mod flood;
mod handout;
mod link;
mod page;
mod poison_cost;
mod quarantine;
mod reading;
mod storms;
mod strict_order;
mod three_jobs;
mod trial;

pub use dice::CLASSIC_SEED;
pub use exercise::{Exercise, Formula, Question, Step, TOLERANCE};
pub use figures::{Followed, figures};
pub use handout::{Handout, Lesson, MOST_HANDOUTS};
pub use link::Link;
pub use reading::{PrintedIn, Reading};

/// Every lesson, in order.
pub fn all() -> &'static [Lesson] {
    &[
        three_jobs::LESSON,
        poison_cost::LESSON,
        strict_order::LESSON,
        choosing_the_cap::LESSON,
        flood::LESSON,
        duplicates::LESSON,
        quarantine::LESSON,
        storms::LESSON,
    ]
}
