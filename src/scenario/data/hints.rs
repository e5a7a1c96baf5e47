//! What a data file may leave open, and the scenario settles.

use crate::scenario::model::words;

words!(
    /// How to read a date such as `01/02/2024`.
    DateOrder { DayFirst = "day-first", MonthFirst = "month-first" }
);

words!(
    /// The mark before a number's decimals. The other one may group thousands.
    Decimal { Point = "point", Comma = "comma" }
);

/// The scenario's answers to what a file leaves open. An error names the one that is needed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// `traffic.column`: the column of counts or rates.
    pub column: Option<&'a str>,
    /// `traffic.time_column`: the column of times.
    pub time_column: Option<&'a str>,
    /// `traffic.date_order`.
    pub date_order: Option<DateOrder>,
    /// `traffic.decimal`.
    pub decimal: Option<Decimal>,
    /// `traffic.counter`: whether the figures are a running total.
    pub counter: Option<bool>,
}
