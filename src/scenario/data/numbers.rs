//! Columns of numbers: decimal marks, thousands separators and units.

use std::borrow::Cow;

use super::cell::{GROUPING, is_null, looks_numeric, split};
use super::error::{FileError, place, quote};
use super::hints::Decimal;
use super::row::Cell;
use super::sheet::Sheet;
use super::timestamps::{Day, Stamp};
use crate::text::printable;
use crate::units::{LONGEST, Nanos, parse_duration};

/// Rewrites a number with a point and no grouping, if it is well formed under `decimal`.
fn plain(number: &str, decimal: Decimal) -> Option<String> {
    let (mark, separator) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let (whole, fraction) = number.split_at(number.find([mark, 'e', 'E']).unwrap_or(number.len()));
    let separates = |c: char| c == separator || GROUPING.contains(&c);
    let groups: Vec<&str> = whole.trim_start_matches('-').split(separates).collect();
    // Groups of two are Indian: 12,34,567.
    if let [first, middle @ .., last] = &groups[..]
        && !((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| (2..=3).contains(&group.len()))
            && last.len() == 3)
    {
        return None;
    }
    let plain = whole.replace(separates, "") + &fraction.replacen(mark, ".", 1);
    plain.parse::<f64>().is_ok().then_some(plain)
}

/// The one decimal mark under which a cell is well formed, if it is so under only one.
fn only_mark(cell: &str) -> Option<Decimal> {
    let number = split(cell).0;
    match (plain(number, Decimal::Point), plain(number, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// What a column's numbers are, which bears on whether `1,200` has decimals.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Counts,
    Rates,
    Other,
}

/// Reads a column's numbers. It settles their decimal mark when the first one needs it.
pub struct Numbers<'a> {
    sheet: &'a Sheet<'a>,
    column: usize,
    decimal: Option<Decimal>,
    /// The cell that settled it, as an error would name it.
    proof: Option<String>,
    pub kind: Kind,
    /// How a user can settle it.
    pub fix: &'static str,
}

impl<'a> Numbers<'a> {
    pub fn new(sheet: &'a Sheet, column: usize, decimal: Option<Decimal>) -> Self {
        let fix = "set traffic.decimal to \"point\" or \"comma\"";
        Self { sheet, column, decimal, proof: None, kind: Kind::Other, fix }
    }

    pub fn read<'c>(&mut self, cell: Cell<'c>) -> Result<Number<'c>, FileError> {
        if self.decimal.is_none() && cell.text.contains(['.', ',']) {
            self.decimal = Some(self.settle()?);
        }
        Number::read(cell, self.decimal.unwrap_or(Decimal::Point)).map_err(|error| {
            let [mine, its] = match only_mark(cell.text) {
                mark if mark == self.decimal => return error,
                Some(Decimal::Comma) => ["comma", "point"],
                Some(Decimal::Point) => ["point", "comma"],
                None => return error,
            };
            self.proof.as_ref().map_or(error, |proof| {
                cell.error(format_args!(
                    "has a decimal {mine}, but {proof} has a decimal {its}; use one or the other"
                ))
            })
        })
    }

    /// Reads a length of time: one with its own unit, or a number of `unit`s.
    pub fn duration(&mut self, cell: Cell, unit: Option<Nanos>) -> Result<Nanos, FileError> {
        let with_units = |text: &str| {
            parse_duration(text).map_err(|why| {
                cell.error(format_args!("is not a length of time: {}", printable(&why)))
            })
        };
        if cell.text.starts_with("PT") {
            return with_units(cell.text);
        }
        // A length as a clock shows it: 0:00:01.5.
        if cell.text.bytes().filter(|&byte| byte == b':').count() == 2
            && let Some(Stamp { day: None, clock: Some(clock), .. }) = Stamp::parse(cell.text)
        {
            return Ok(clock.duration_since(jiff::civil::Time::midnight()).as_nanos() as Nanos);
        }
        let number = self.read(cell)?;
        if !number.unit.is_empty() {
            return with_units(&format!("{} {}", number.value, number.unit));
        }
        let length = match unit {
            Some(unit) => number.times(unit),
            None if number.value == 0.0 => 0,
            None => {
                return Err(cell.error("has no unit; end the column's heading in `_s` or `_ms`"));
            }
        };
        within_limit(length)
            .ok_or_else(|| cell.error("is over the limit of 100 years; check its unit"))
    }

    /// Looks down the column for a cell that is well formed under only one mark, and failing that
    /// at the rest of the file.
    fn settle(&mut self) -> Result<Decimal, FileError> {
        let (mut found, mut doubt, mut largest_whole, mut is_padded) = (None, None, 0, false);
        self.sheet.scan_while(&mut |row| {
            let cell = row.cell(self.column);
            let number = split(cell.text).0;
            if !number.contains(['.', ',']) {
                largest_whole = largest_whole.max(number.parse::<u64>().unwrap_or(0));
            } else if let Some(mark) = only_mark(number) {
                found = Some((mark, format!("{} on {}", quote(cell.text), place(cell.line))));
            } else if (number.contains(',') || !self.sheet.point_is_usual())
                && plain(number, Decimal::Point) != plain(number, Decimal::Comma)
            {
                is_padded |= number.ends_with('0');
                doubt.get_or_insert_with(|| {
                    let fix = self.fix;
                    let cause = format!("could have decimals or a thousands separator; {fix}");
                    let as_thousands =
                        if number.contains(',') { Decimal::Point } else { Decimal::Comma };
                    (as_thousands, cell.error(cause))
                });
            }
            Ok(found.is_none())
        })?;
        if let Some((mark, proof)) = found {
            self.proof = Some(proof);
            return Ok(mark);
        }
        let Some((as_thousands, error)) = doubt else { return Ok(Decimal::Point) };
        // Counts are whole; a format that pads 1,2 to 1,200 would pad 50 as well; and 1.2 seldom
        // stands beside hundreds. Any two settle it, unless another figure has ungrouped thousands.
        let signs = [self.kind == Kind::Counts, is_padded, largest_whole >= 100];
        let groups_thousands = self.kind != Kind::Other
            && (1..1_000).contains(&largest_whole)
            && signs.iter().filter(|&&sign| sign).count() >= 2;
        self.mark_elsewhere().or(groups_thousands.then_some(as_thousands)).ok_or(error)
    }

    /// The mark on which other columns agree. Where the month comes first, it is a point.
    fn mark_elsewhere(&self) -> Option<Decimal> {
        let cells = (0..self.sheet.headings.len()).flat_map(|column| self.sheet.examples(column));
        let mut marks = cells.filter_map(|cell| match Stamp::parse(cell.text) {
            Some(Stamp { day: Some(Day::Unordered(_, _, 13..)), .. }) => Some(Decimal::Point),
            _ => only_mark(cell.text).filter(|_| looks_numeric(cell.text)),
        });
        marks.next().filter(|&first| marks.all(|mark| mark == first))
    }
}

/// A number that is finite and not negative, and the unit written after it.
pub struct Number<'a> {
    pub value: f64,
    pub unit: &'a str,
    digits: Cow<'a, str>,
}

impl<'a> Number<'a> {
    pub fn read(cell: Cell<'a>, decimal: Decimal) -> Result<Self, FileError> {
        let is_plain =
            |byte: u8| byte.is_ascii_digit() || byte == b'.' && decimal == Decimal::Point;
        let (digits, unit) = match cell.text.bytes().all(is_plain) {
            true => (Cow::from(cell.text), ""),
            false => {
                let (number, unit) = split(cell.text);
                (plain(number, decimal).unwrap_or_default().into(), unit)
            }
        };
        match digits.parse::<f64>() {
            Ok(value) if value < 0.0 => Err(cell.error("is negative; it must be 0 or more")),
            Ok(value) if value.is_finite() => Ok(Self { value, unit, digits }),
            Ok(_) => Err(cell.error("is too large")),
            Err(_) => Err(cell.error(match decimal {
                Decimal::Point => "is not a number such as 1234.5; correct it or remove the row",
                Decimal::Comma => "is not a number such as 1234,5; correct it or remove the row",
            })),
        }
    }

    /// This many of `unit`, in nanoseconds. An epoch time has more digits than a float keeps.
    pub fn times(&self, unit: Nanos) -> u128 {
        let (whole, fraction) =
            self.digits.split_at(self.digits.find('.').unwrap_or(self.digits.len()));
        let scaled = |value: f64| (value * unit as f64).round() as u128;
        match whole.parse::<u64>() {
            Ok(whole) if !fraction.contains(['e', 'E']) => {
                u128::from(whole) * u128::from(unit) + fraction.parse().map_or(0, scaled)
            }
            _ => scaled(self.value),
        }
    }
}

/// A length of time, if a scenario can reach it.
pub fn within_limit(nanos: impl TryInto<Nanos>) -> Option<Nanos> {
    nanos.try_into().ok().filter(|&nanos| nanos <= LONGEST)
}

/// Whether a cell has anything after its number.
pub fn has_unit(cell: &str) -> bool {
    !is_null(cell) && !split(cell).1.is_empty()
}
