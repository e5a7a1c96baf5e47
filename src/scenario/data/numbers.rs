//! Columns of numbers: decimal marks, thousands separators and units.

use super::cell::{GROUPING, is_null, split};
use super::error::{FileError, quote};
use super::hints::Decimal;
use super::sheet::{Cell, Sheet};
use crate::text::printable;
use crate::units::{LONGEST, Nanos, parse_duration};

/// How to settle `1,234` in a file that the scenario has keys for.
pub const SET_DECIMAL: &str = "set traffic.decimal to \"point\" or \"comma\"";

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

/// Decides a column's decimal mark, from the cells that are well formed under only one.
pub fn decimal_mark(sheet: &Sheet, column: usize, fix: &str) -> Result<Decimal, FileError> {
    // Files with decimal commas separate their cells by something else.
    let point_is_usual = sheet.delimiter == b',' || sheet.headings.len() == 1;
    let (mut point, mut comma, mut doubtful) = (None, None, None);
    for cell in sheet.column(column).filter(|cell| cell.text.contains(['.', ','])) {
        let number = split(cell.text).0;
        match (plain(number, Decimal::Point), plain(number, Decimal::Comma)) {
            (Some(_), None) => point = point.or(Some(cell)),
            (None, Some(_)) => comma = comma.or(Some(cell)),
            (one, other) if one != other && (number.contains(',') || !point_is_usual) => {
                doubtful = doubtful.or(Some(cell));
            }
            _ => {}
        }
    }
    match (point, comma, doubtful) {
        (Some(point), Some(comma), _) => Err(comma.error(format_args!(
            "has a decimal comma, but {} on line {} has a decimal point; use one or the other",
            quote(point.text),
            point.line
        ))),
        (None, Some(_), _) => Ok(Decimal::Comma),
        (None, None, Some(cell)) => {
            Err(cell.error(format_args!("could have decimals or a thousands separator; {fix}")))
        }
        _ => Ok(Decimal::Point),
    }
}

/// The decimal mark that the scenario gives, or else the column's own.
pub fn decimal_or(
    hint: Option<Decimal>,
    sheet: &Sheet,
    column: usize,
) -> Result<Decimal, FileError> {
    hint.map_or_else(|| decimal_mark(sheet, column, SET_DECIMAL), Ok)
}

/// A number that is finite and not negative, and the unit written after it.
pub struct Number<'a> {
    pub value: f64,
    pub unit: &'a str,
    digits: String,
}

impl<'a> Number<'a> {
    pub fn read(cell: Cell<'a>, decimal: Decimal) -> Result<Self, FileError> {
        let (number, unit) = split(cell.text);
        let digits = plain(number, decimal).unwrap_or_default();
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

/// Reads a length of time: one with its own unit, or a number of `unit`s.
pub fn duration(cell: Cell, decimal: Decimal, unit: Option<Nanos>) -> Result<Nanos, FileError> {
    let with_units = |text: &str| {
        parse_duration(text)
            .map_err(|why| cell.error(format_args!("is not a length of time: {}", printable(&why))))
    };
    if cell.text.starts_with("PT") {
        return with_units(cell.text);
    }
    let number = Number::read(cell, decimal)?;
    if !number.unit.is_empty() {
        return with_units(&format!("{} {}", number.value, number.unit));
    }
    let length = match unit {
        Some(unit) => number.times(unit),
        None if number.value == 0.0 => 0,
        None => return Err(cell.error("has no unit; end the column's heading in `_s` or `_ms`")),
    };
    within_limit(length).ok_or_else(|| cell.error("is over the limit of 100 years; check its unit"))
}

/// A length of time, if a scenario can reach it.
pub fn within_limit(nanos: impl TryInto<Nanos>) -> Option<Nanos> {
    nanos.try_into().ok().filter(|&nanos| nanos <= LONGEST)
}

/// Whether a cell has anything after its number.
pub fn has_unit(cell: &str) -> bool {
    !is_null(cell) && !split(cell).1.is_empty()
}
