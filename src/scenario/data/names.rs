//! Numbers for the names that rows repeat, such as keys and workers.

use std::collections::HashMap;

/// Names, numbered from 0 as they come.
#[derive(Debug, Default)]
pub struct Names(HashMap<Box<str>, u32>);

impl Names {
    pub fn number(&mut self, name: &str) -> u32 {
        self.number_within(name, u32::MAX)
    }

    /// A name's number, or `most` for each new name once there are that many.
    pub fn number_within(&mut self, name: &str, most: u32) -> u32 {
        let next = self.0.len() as u32;
        match self.0.get(name) {
            Some(&number) => number,
            None if next < most => *self.0.entry(name.into()).or_insert(next),
            None => most,
        }
    }

    /// The names, in the order of their numbers.
    pub fn into_list(self) -> Vec<Box<str>> {
        let mut list = vec![Box::default(); self.0.len()];
        self.0.into_iter().for_each(|(name, number)| list[number as usize] = name);
        list
    }
}
