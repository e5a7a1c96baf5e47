//! The hour that times with no zone skip or repeat when the clocks change.
//!
//! The zone is not known, so an hour counts only on a Sunday on which the clocks change in North
//! America, Europe, Australia or New Zealand, and only if the rows around it show the change.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::civil::{Date, Weekday, date};

use super::error::FileError;
use super::times::Moment;
use crate::units;

const MINUTE: Moment = units::MINUTE as Moment;
const HOUR: Moment = units::HOUR as Moment;
const DAY: Moment = units::DAY as Moment;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Forward,
    Back,
}

/// The month, its nth Sunday, the hours of the day that may be affected, and the change.
const RULES: [(i8, i8, RangeInclusive<Moment>, Change); 7] = [
    (3, 2, 2..=2, Change::Forward),
    (3, -1, 1..=3, Change::Forward),
    (9, -1, 2..=2, Change::Forward),
    (10, 1, 2..=2, Change::Forward),
    (11, 1, 1..=1, Change::Back),
    (10, -1, 1..=3, Change::Back),
    (4, 1, 2..=2, Change::Back),
];

/// The date of a time, if that is in the small hours of a day on which clocks change, and how.
fn rule_at(time: Moment) -> Option<(Date, RangeInclusive<Moment>, Change)> {
    // The first Sunday of 1970 was its fourth day.
    let days = time.div_euclid(DAY);
    if days.rem_euclid(7) != 3 || time.rem_euclid(DAY) >= 6 * HOUR {
        return None;
    }
    let day = date(1970, 1, 1).checked_add(jiff::Span::new().days(days)).ok()?;
    let is_day = |nth| day.nth_weekday_of_month(nth, Weekday::Sunday).is_ok_and(|it| it == day);
    let rule = RULES.into_iter().find(|(month, nth, ..)| day.month() == *month && is_day(*nth))?;
    Some((day, rule.2, rule.3))
}

/// The time between two readings of a local clock that are less than an hour apart.
pub fn short_gap(from: Moment, to: Moment) -> Moment {
    match (rule_at(to), to - from) {
        (Some((.., Change::Forward)), gap) if (HOUR..2 * HOUR).contains(&gap) => gap - HOUR,
        (Some((.., Change::Back)), gap) if (-HOUR..-MINUTE).contains(&gap) => gap + HOUR,
        (_, gap) => gap,
    }
}

/// Takes the changes out of times in the file's order. Gives the end of an echo that says so.
pub fn mend(times: &mut [Moment]) -> Result<String, FileError> {
    let mut nights: BTreeMap<Moment, Vec<usize>> = BTreeMap::new();
    for (index, &time) in times.iter().enumerate().filter(|(_, time)| rule_at(**time).is_some()) {
        nights.entry(time.div_euclid(DAY) * DAY).or_default().push(index);
    }
    let is_newest_first = times.first() > times.last();
    let (mut shifts, mut repeated, mut note) = (Vec::new(), Vec::new(), String::new());
    for (midnight, mut rows) in nights {
        let Some((day, hours, change)) = rule_at(midnight) else { continue };
        if is_newest_first {
            rows.reverse();
        }
        let night: Vec<Moment> = rows.iter().map(|&row| times[row]).collect();
        for hour in hours {
            let start = midnight + hour * HOUR;
            if change == Change::Forward && is_skipped(&night, start) {
                shifts.push((start + HOUR, -HOUR));
                note += &format!("; the clocks went forward at {hour}:00 on {day}");
                break;
            } else if change == Change::Forward {
                continue;
            }
            if let Some(second) = second_pass(&night, start) {
                repeated.extend(second.into_iter().map(|place| rows[place]));
                shifts.push((start + HOUR, HOUR));
                note += &format!("; the clocks went back to {hour}:00 on {day}");
                break;
            }
            if is_doubled(&night, start) {
                return Err(FileError::whole(format!(
                    "the hour from {hour}:00 on {day} has twice the rows of those beside it, as if \
                     the clocks went back from summer time; export the times in UTC, or with offsets"
                )));
            }
        }
    }
    for time in times.iter_mut() {
        *time += shifts.iter().filter(|(from, _)| *time >= *from).map(|(_, by)| by).sum::<Moment>();
    }
    repeated.into_iter().for_each(|row| times[row] += HOUR);
    Ok(note)
}

/// How many times lie in the hour before `start`, in the one from it, and in the next.
fn counts(night: &[Moment], start: Moment) -> [usize; 3] {
    [-HOUR, 0, HOUR]
        .map(|by| night.iter().filter(|&&t| (0..HOUR).contains(&(t - start - by))).count())
}

/// Whether the hour from `start` is empty, amid rows too many or too regular for that to be chance.
fn is_skipped(night: &[Moment], start: Moment) -> bool {
    let [before, inside, after] = counts(night, start);
    if inside > 0 || before.min(after) == 0 {
        return false;
    }
    let mut sorted = night.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let next = sorted.partition_point(|&time| time < start);
    let gap = |later: usize| Some(sorted.get(later)? - sorted[later.checked_sub(1)?]);
    before.min(after) >= 10 || [gap(next - 1), gap(next + 1)].contains(&gap(next).map(|g| g - HOUR))
}

/// The places of the rows from the second pass through the hour from `start`, if the rows are in
/// order and pass through it twice.
fn second_pass(night: &[Moment], start: Moment) -> Option<Vec<usize>> {
    let [before, inside, after] = counts(night, start);
    let is_hourly = inside == 2 && before.max(after) == 1;
    let (mut second, mut previous, mut out_of_order) = (Vec::new(), night[0] - 1, 0);
    for (place, &time) in night.iter().enumerate() {
        let is_inside = (start..start + HOUR).contains(&time);
        let is_second = is_inside && (previous - time >= HOUR / 2 || is_hourly && previous == time);
        second.extend(is_second.then_some(place));
        let real = time + if is_second || time >= start + HOUR { HOUR } else { 0 };
        out_of_order += usize::from(real < previous - 5 * MINUTE);
        previous = real;
    }
    let is_in_order =
        out_of_order == 0 || out_of_order * 20 <= night.len() && second.len() * 5 >= inside;
    Some(second).filter(|second| !second.is_empty() && is_in_order)
}

fn is_doubled(night: &[Moment], start: Moment) -> bool {
    let [before, inside, after] = counts(night, start).map(|count| count as f64);
    before.min(after) >= 12.0
        && (1.6 * before.max(after)..2.5 * before.min(after)).contains(&inside)
}
