//! One cell's date and time of day, in the spellings of dashboards and spreadsheets.

use jiff::civil::{Date, Time};

use super::hints::DateOrder;
use crate::units::{DAY, SECOND};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A date as written.
#[derive(Clone, Copy, PartialEq)]
pub enum Day {
    /// Year, month and day.
    Known(i16, i8, i8),
    /// The year, and two numbers that are the day and the month in some order.
    Unordered(i16, i8, i8),
}

/// What follows the time of day.
#[derive(Clone, Copy, PartialEq)]
pub enum Zone<'a> {
    /// Seconds ahead of UTC.
    Offset(i32),
    /// An abbreviation, or nothing. Such times compare only with others that have the same.
    Local(&'a str),
}

/// A date, a time of day, or both.
#[derive(Clone, Copy)]
pub struct Stamp<'a> {
    pub day: Option<Day>,
    pub clock: Option<Time>,
    pub zone: Zone<'a>,
}

impl<'a> Stamp<'a> {
    /// Reads a cell. Whether its date exists depends on the column, and is not checked.
    pub fn parse(cell: &'a str) -> Option<Self> {
        let cell = cell.trim_start_matches('\'');
        let Some(colon) = cell.find(':') else {
            let day = parse_day(cell).map(Some);
            let date_only = day.map(|day| Self { day, clock: None, zone: Zone::Local("") });
            return date_only.or_else(|| Self::parse_compact(cell));
        };
        let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let rest = &cell[date.len()..];
        let end = rest.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
        let (clock, rest) = rest.split_at(end.unwrap_or(rest.len()));
        let (afternoon, zone) = split_meridiem(rest.trim_start());
        let day = match date {
            "" => None,
            _ => Some(parse_day(date.trim_end_matches(['T', 't']))?),
        };
        Some(Self { day, clock: Some(parse_clock(clock, afternoon)?), zone: parse_zone(zone)? })
    }

    /// ISO 8601 without separators: `20240131T101500Z`.
    fn parse_compact(cell: &'a str) -> Option<Self> {
        let (local, zone) = cell.split_at(cell.find(['Z', '+', '-']).unwrap_or(cell.len()));
        let time: jiff::civil::DateTime = local.contains('T').then(|| local.parse().ok())??;
        let day = Some(Day::Known(time.year(), time.month(), time.day()));
        Some(Self { day, clock: Some(time.time()), zone: parse_zone(zone)? })
    }

    /// Nanoseconds since 1970, or since midnight without a date. `None` if there is no such day.
    pub fn nanos(self, order: DateOrder) -> Option<i128> {
        let date = match (self.day, order) {
            (None, _) => Date::new(1970, 1, 1),
            (Some(Day::Known(year, month, day)), _)
            | (Some(Day::Unordered(year, month, day)), DateOrder::MonthFirst)
            | (Some(Day::Unordered(year, day, month)), DateOrder::DayFirst) => {
                Date::new(year, month, day)
            }
        };
        let days = date.ok()?.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24;
        let clock = self.clock.unwrap_or_default().duration_since(Time::midnight()).as_nanos();
        let offset = if let Zone::Offset(seconds) = self.zone { seconds } else { 0 };
        Some(i128::from(days) * i128::from(DAY) + clock - i128::from(offset) * i128::from(SECOND))
    }
}

/// Finds a name that is written out, or cut short to three letters or more.
fn position_of(word: &str, names: &[&str]) -> Option<usize> {
    let begins = |name: &&str| name.get(..word.len()).is_some_and(|n| n.eq_ignore_ascii_case(word));
    names.iter().position(begins).filter(|_| word.len() >= 3)
}

fn parse_day(text: &str) -> Option<Day> {
    // A log has millions of dates in this form.
    if let [_, _, _, _, b'-', _, _, b'-', _, _] = text.trim_end().as_bytes()
        && let Ok(date) = text.trim_end().parse::<Date>()
    {
        return Some(Day::Known(date.year(), date.month(), date.day()));
    }
    let words = text.split(|c: char| c.is_whitespace() || "-/.,@_".contains(c));
    let mut words =
        words.filter(|w| !["", "at"].contains(w) && position_of(w, &WEEKDAYS).is_none());
    let (a, b, c) = (words.next()?, words.next()?, words.next()?);
    if words.next().is_some() {
        return None;
    }
    let small = |word: &str| {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        digits.unwrap_or(word).parse::<i8>().ok().filter(|number| (1..=31).contains(number))
    };
    let month = |word: &str| position_of(word, &MONTHS).map(|index| index as i8 + 1);
    // Two-digit years run from 1969 to 2068, as in POSIX.
    let year = |word: &str| match (word.len(), word.parse::<i16>().ok()?) {
        (4, year) => Some(year),
        (2, year) => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => None,
    };
    Some(match (month(a), month(b)) {
        (Some(month), _) => Day::Known(year(c)?, month, small(b)?),
        (_, month) if a.len() == 4 && small(a).is_none() => {
            Day::Known(year(a)?, month.or(small(b))?, small(c)?)
        }
        (_, Some(month)) => Day::Known(year(c)?, month, small(a)?),
        // `24-01-02` could also have its year first, and `1 2 24` is no date.
        _ if c.len() == 2 && text.matches(['/', '.']).count() < 2 => return None,
        _ => Day::Unordered(year(c)?, small(a)?, small(b)?),
    })
}

/// Splits off a leading AM (false) or PM (true).
fn split_meridiem(text: &str) -> (Option<bool>, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    match word.to_ascii_lowercase().as_str() {
        "am" | "a.m." => (Some(false), rest),
        "pm" | "p.m." => (Some(true), rest),
        _ => (None, text),
    }
}

fn parse_clock(text: &str, afternoon: Option<bool>) -> Option<Time> {
    let (hour, rest) = text.split_once(':')?;
    if hour.len() == 2 && afternoon.is_none() {
        return text.parse().ok();
    }
    let hour = match (hour.parse::<u8>().ok()?, afternoon) {
        (hour, None) => hour,
        (hour @ 0..=12, Some(afternoon)) => hour % 12 + 12 * u8::from(afternoon),
        _ => return None,
    };
    format!("{hour:02}:{rest}").parse().ok()
}

/// Reads `Z`, `UTC`, `+02:00`, `GMT-5`, `+0200 CEST`, an abbreviation, or nothing.
fn parse_zone(text: &str) -> Option<Zone<'_>> {
    let text = text.trim();
    let offset = ["UTC", "GMT", "Z", "z"].iter().find_map(|utc| text.strip_prefix(utc));
    if offset == Some("") {
        return Some(Zone::Offset(0));
    }
    let offset = offset.unwrap_or(text).trim_start();
    let Some(digits) = offset.strip_prefix(['+', '-']) else {
        let is_name = text.len() <= 5 && text.chars().all(|c| c.is_ascii_uppercase());
        return is_name.then_some(Zone::Local(text));
    };
    let digits = digits.split([' ', '[']).next()?.replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let (hours, minutes) =
        if digits.len() <= 2 { (number, 0) } else { (number / 100, number % 100) };
    let sign = if offset.starts_with('-') { -1 } else { 1 };
    (hours <= 18 && minutes < 60).then_some(Zone::Offset(sign * (hours * 60 + minutes) * 60))
}
