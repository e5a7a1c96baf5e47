//! The pieces that a description is made of.

use crate::units::{DAY, Rate, show_count, show_number, show_rate};

/// Collects the parts of a description that apply.
#[derive(Default)]
pub(super) struct Parts(Vec<String>);

impl Parts {
    pub fn add(&mut self, part: impl Into<Option<String>>) -> &mut Self {
        self.0.extend(part.into());
        self
    }

    pub fn add_if(&mut self, applies: bool, part: impl Into<String>) -> &mut Self {
        self.add(applies.then(|| part.into()))
    }

    /// Each of a few, or else how many.
    pub fn add_each<T>(
        &mut self,
        items: &[T],
        noun: &str,
        part: impl Fn(&T) -> String,
    ) -> &mut Self {
        match items.len() {
            ..=3 => self.0.extend(items.iter().map(part)),
            many => self.0.push(show_count(many as f64, noun)),
        }
        self
    }

    pub fn join(&self) -> String {
        self.0.join(", ")
    }
}

pub(super) fn rate(rate: Rate) -> String {
    match rate.per == DAY {
        true => format!("{}/day", show_number(rate.amount)),
        false => show_rate(rate.per_second()),
    }
}
