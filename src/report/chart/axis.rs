//! Axes for plotters, with what its own lack: round ends, units of time, and ticks that fit.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::{IntoLogRange, LogCoord};

use super::area::PX;
use super::data::{Axis, Scale};
use super::text::{LABEL, TICK};
use crate::units::{show_count, show_number, show_odds, show_seconds, show_share, time_unit};

/// Sizes beyond this count as infinite, and below its inverse as zero, so that no sum overflows.
const HUGE: f64 = 1e60;
/// Rounding error, as a share of a step or of a value.
const SLACK: f64 = 1e-9;

/// Units of time in seconds, with their round multiples and which of those are major.
const TIME_TICKS: [(f64, &str, &[u8], &[u8]); 4] = [
    (1.0, "s", &[1, 2, 5, 10, 30], &[1, 10]),
    (60.0, "min", &[1, 2, 5, 10, 30], &[1, 10]),
    (3_600.0, "h", &[1, 2, 6, 12], &[1, 6]),
    (86_400.0, "day", &[1, 2, 7, 14, 30, 100], &[1, 7, 30]),
];

/// Shows one value with its unit.
pub fn show(scale: Scale, value: f64) -> String {
    match scale {
        _ if value.is_nan() => "n/a".into(),
        _ if value.abs() >= HUGE => if value > 0.0 { "∞" } else { "-∞" }.into(),
        Scale::Number | Scale::Whole => show_number(value),
        Scale::Seconds => show_seconds(value),
        Scale::Share => show_share(value),
        Scale::Odds => show_odds(value),
    }
}

/// Which way an axis runs, and how long it is.
#[derive(Clone, Copy)]
pub enum Length {
    Across(i32),
    Up(i32),
}

/// Where a linear axis starts and ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    /// At the data.
    Tight,
    /// A little beyond the data, to leave room for markers.
    Padded,
    /// At ticks, taking in zero.
    Round,
}

/// An axis fitted to its data.
#[derive(Clone, Debug, Default)]
pub struct FittedAxis {
    pub low: f64,
    pub high: f64,
    pub log: bool,
    /// Its name with its unit, already wrapped if the axis runs up.
    pub title: String,
    /// Values and their labels, in rising order.
    ticks: Vec<(f64, String)>,
    /// In place of ticks, on an axis of categories.
    pub names: Vec<(f64, String)>,
    runs_down: bool,
}

impl FittedAxis {
    pub fn new(
        axis: &Axis,
        values: impl IntoIterator<Item = f64>,
        ends: Ends,
        length: Length,
    ) -> Self {
        let mut values: Vec<_> = values.into_iter().filter(|value| value.abs() < HUGE).collect();
        let log = axis.log && values.iter().any(|value| *value > 1.0 / HUGE);
        if log {
            values.retain(|value| *value > 1.0 / HUGE);
        } else if ends == Ends::Round || values.is_empty() {
            values.push(0.0);
        }
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut fitted = Self { low, high, log, title: axis.label.clone(), ..Self::default() };
        match log {
            true => fitted.fit_logarithmic(axis.scale, length),
            false => fitted.fit_linear(axis.scale, ends, length),
        }
        if let Length::Up(height) = length {
            fitted.title = LABEL.wrap(&fitted.title, height, 2);
        }
        fitted
    }

    /// A horizontal axis and its two ends. These are at least `gaps` inside `left` and `right`,
    /// and further if the first or last label would reach more than 12 px outside.
    pub fn across(
        axis: &Axis,
        values: impl IntoIterator<Item = f64> + Clone,
        ends: Ends,
        (left, right): (i32, i32),
        gaps: (i32, i32),
    ) -> (Self, (i32, i32)) {
        let fit = |length| Self::new(axis, values.clone(), ends, Length::Across(length));
        let overhang = fit(right - left - gaps.0 - gaps.1).widest_label() / 2 - 12 * PX;
        let (left, right) = (left + gaps.0.max(overhang), right - gaps.1.max(overhang));
        (fit(right - left), (left, right))
    }

    /// Categories at 0, 1, 2 and so on.
    pub fn categories(title: String, names: Vec<String>) -> Self {
        let high = names.len().max(1) as f64 - 0.5;
        let names = (0..).map(f64::from).zip(names).collect();
        Self { low: -0.5, high, title, names, ..Self::default() }
    }

    /// Categories from the top down.
    pub fn rows(names: impl IntoIterator<Item = String>) -> Self {
        Self { runs_down: true, ..Self::categories(String::new(), Vec::from_iter(names)) }
    }

    /// Whether the value has a position on this kind of axis.
    pub fn can_show(&self, value: f64) -> bool {
        value.abs() < HUGE && (!self.log || value > 1.0 / HUGE)
    }

    /// The width that a vertical axis takes with its labels and title.
    pub fn breadth(&self) -> i32 {
        let parts = [LABEL.height(&self.title), self.widest_label()];
        parts.into_iter().filter(|width| *width > 0).map(|width| width + 8 * PX).sum()
    }

    fn widest_label(&self) -> i32 {
        let names = LABEL.widest(self.names.iter().map(|(_, name)| name));
        TICK.widest(self.ticks.iter().map(|(_, label)| label)).max(names)
    }

    fn are_labels_apart(&self, length: Length) -> bool {
        self.ticks.windows(2).all(|pair| {
            let (length, least) = match length {
                Length::Up(length) => (length, if self.log { 26 } else { 40 } * PX),
                Length::Across(length) => {
                    let labels = (TICK.width(&pair[0].1) + TICK.width(&pair[1].1)) / 2;
                    (length, (labels + 14 * PX).max(if self.log { 0 } else { 48 * PX }))
                }
            };
            self.map(&pair[1].0, (0, length)) - self.map(&pair[0].0, (0, length)) >= least
        })
    }

    /// Takes the smallest round step whose labels are exact and apart.
    fn fit_linear(&mut self, scale: Scale, ends: Ends, length: Length) {
        let (low, high) = widen(scale, self.low, self.high);
        let (unit, name) = match scale {
            Scale::Seconds => time_unit(low.abs().max(high.abs())),
            Scale::Share => (0.01, "%"),
            Scale::Number | Scale::Whole | Scale::Odds => (1.0, ""),
        };
        if scale == Scale::Seconds {
            self.title += &format!(" ({name})");
        }
        let suffix = if scale == Scale::Share { name } else { "" };
        let pad = if ends == Ends::Padded { (high - low) * 0.03 } else { 0.0 };
        (self.low, self.high) = (low - pad, high + pad);
        let (from, to) = (self.low / unit, self.high / unit);
        let steps = one_two_five(((to - from) / 20.0).log10().floor() as i32).take(12);
        for (step, _) in steps.filter(|(step, _)| scale != Scale::Whole || *step >= 1.0) {
            let step = match (name, step) {
                ("s" | "min", 50.0) => 30.0,
                ("min" | "h" | "days", 0.2) => 0.25,
                ("h", 5.0 | 10.0 | 20.0) => step / 5.0 * 6.0,
                _ => step,
            };
            let (first, last) = match ends {
                Ends::Round => ((from / step + SLACK).floor(), (to / step - SLACK).ceil()),
                _ => ((from / step - SLACK).ceil(), (to / step + SLACK).floor()),
            };
            if last - first > 12.0 {
                continue;
            }
            if ends == Ends::Round {
                (self.low, self.high) = (first * step * unit, last * step * unit);
            }
            let mut values = (first as i64..=last as i64).map(|index| index as f64 * step);
            self.ticks = values.clone().map(|v| (v * unit, show_number(v) + suffix)).collect();
            if self.are_labels_apart(length) && values.all(is_shown_exactly) {
                break;
            }
        }
    }

    /// Ends at round values, and marks as many of those between as stay apart.
    fn fit_logarithmic(&mut self, scale: Scale, length: Length) {
        let all = log_ticks(scale, self.low, self.high);
        let first = all.iter().rposition(|tick| tick.0 <= self.low * (1.0 + SLACK)).unwrap_or(0);
        let last = all.iter().position(|tick| tick.0 >= self.high * (1.0 - SLACK));
        let last = last.unwrap_or(all.len() - 1);
        // A single round value would leave the axis no length.
        let ticks = &all[if first == last { first - 1 } else { first }..=last];
        (self.low, self.high) = (ticks[0].0, all[last].0);
        let least = if scale == Scale::Whole && self.high >= 2.0 { 1.0 } else { 0.0 };
        let majors = ticks.iter().filter(|tick| tick.2).count();
        let thinned = (1..=ticks.len()).map(|stride| (majors > 1, stride));
        for (major_only, stride) in (majors < 4).then_some((false, 1)).into_iter().chain(thinned) {
            let kept = ticks.iter().filter(|tick| (tick.2 || !major_only) && tick.0 >= least);
            // Counted from the top, so that 100% keeps its tick.
            self.ticks = kept.rev().step_by(stride).map(|tick| (tick.0, tick.1.clone())).collect();
            self.ticks.reverse();
            if self.are_labels_apart(length) {
                break;
            }
        }
    }
}

impl Ranged for FittedAxis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// A value that is off the axis gets the nearer end, and NaN the low one.
    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        let value = value.max(self.low).min(self.high);
        let limits = if self.runs_down { (end, start) } else { (start, end) };
        match self.log {
            true => LogCoord::from(self.range().log_scale()).map(&value, limits),
            false => RangedCoordf64::from(self.range()).map(&value, limits),
        }
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_minor_grid = hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| !is_minor_grid).map(|(value, _)| *value).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for FittedAxis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().filter(|tick| tick.0 == *value).map(|tick| tick.1.as_str()).collect()
    }
}

/// Makes a range wide enough for ticks of three significant digits to differ.
fn widen(scale: Scale, low: f64, high: f64) -> (f64, f64) {
    let size = low.abs().max(high.abs());
    if size < 1.0 / HUGE {
        return (0.0, 1.0);
    }
    let least = if scale == Scale::Whole { (size * 0.05).max(1.0) } else { size * 0.05 };
    match high - low >= least {
        true => (low, high),
        false if low >= 0.0 && low < least => (0.0, high.max(least)),
        false => (low - least, high + least),
    }
}

/// 1, 2 and 5 times each power of ten from `first` on, and whether each is the power itself.
fn one_two_five(first: i32) -> impl Iterator<Item = (f64, bool)> {
    (first..70).flat_map(|power| [1.0, 2.0, 5.0].map(|m| (m * 10_f64.powi(power), m == 1.0)))
}

fn is_shown_exactly(value: f64) -> bool {
    let shown = show_number(value).replace(',', "").parse::<f64>();
    shown.is_ok_and(|shown| (shown - value).abs() <= value.abs() * SLACK)
}

/// Every value that a logarithmic axis may mark, with its label and whether it is a major one.
fn log_ticks(scale: Scale, low: f64, high: f64) -> Vec<(f64, String, bool)> {
    let tick = |(value, major)| (value, show(scale, value), major);
    let decimal = one_two_five(low.log10().floor() as i32 - 1);
    if scale != Scale::Seconds {
        return decimal.take_while(|(value, _)| *value <= high * 10.0).map(tick).collect();
    }
    let clock = TIME_TICKS.into_iter().flat_map(|(unit, name, counts, majors)| {
        counts.iter().map(move |n| {
            let label = if name == "day" { show_count(*n, name) } else { format!("{n} {name}") };
            (f64::from(*n) * unit, label, majors.contains(n))
        })
    });
    let (year, _) = time_unit(HUGE);
    let years = (one_two_five(0).take_while(|(count, _)| count * year <= high.max(year) * 10.0))
        .map(|(count, major)| (count * year, show_count(count, "year"), major));
    decimal.take_while(|(value, _)| *value < 1.0).map(tick).chain(clock).chain(years).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: Axis, values: [f64; 2], ends: Ends) -> String {
        let fitted = FittedAxis::new(&axis, values, ends, Length::Up(300 * PX));
        let labels: Vec<_> = fitted.ticks.into_iter().map(|(_, label)| label).collect();
        format!("{}: {}", fitted.title, labels.join(" | "))
    }

    #[test]
    fn linear_ticks_are_round_in_the_unit_shown() {
        for (scale, values, expected) in [
            (Scale::Seconds, [0.0, 3_600.0], "x (min): 0 | 10 | 20 | 30 | 40 | 50 | 60"),
            (Scale::Seconds, [0.0, 86_400.0], "x (h): 0 | 6 | 12 | 18 | 24"),
            (Scale::Seconds, [0.1, 0.163], "x (ms): 0 | 50 | 100 | 150 | 200"),
            (Scale::Share, [0.0, 1.0 + 1e-12], "x: 0% | 20% | 40% | 60% | 80% | 100%"),
            (Scale::Whole, [1.0, 2.0], "x: 0 | 1 | 2"),
            (Scale::Whole, [0.0, 0.0], "x: 0 | 1"),
            (
                Scale::Number,
                [-800.0, 2_500.0],
                "x: -1,000 | -500 | 0 | 500 | 1,000 | 1,500 | 2,000 | 2,500",
            ),
        ] {
            assert_eq!(ticks(Axis::new("x", scale), values, Ends::Round), expected);
        }
    }

    #[test]
    fn log_ticks_carry_their_own_units() {
        for (scale, values, expected) in [
            (
                Scale::Seconds,
                [0.01, 3_000.0],
                "x: 10 ms | 100 ms | 1 s | 10 s | 1 min | 10 min | 1 h",
            ),
            (Scale::Share, [0.001, 1.0], "x: 0.1% | 1% | 10% | 100%"),
            (Scale::Number, [3.0, 40.0], "x: 2 | 5 | 10 | 20 | 50"),
            (Scale::Whole, [0.0, 0.0], "x: 0 | 1"),
        ] {
            assert_eq!(ticks(Axis::new("x", scale).log_if(true), values, Ends::Round), expected);
        }
    }

    #[test]
    fn any_range_gets_an_axis_with_length_and_distinct_ticks() {
        let ordinary = [-1.0, 0.0, 0.3, 1.0, 10.0, 10.01];
        let values =
            [&ordinary[..], &[-1e18, 1e-300, 1e-50, 1e18, 9e59, f64::MAX, f64::NAN]].concat();
        for scale in [Scale::Number, Scale::Whole, Scale::Seconds, Scale::Share] {
            for (log, ends) in [(true, Ends::Round), (false, Ends::Round), (false, Ends::Tight)] {
                for pair in values.iter().flat_map(|a| values.iter().map(|b| [*a, *b])) {
                    let axis = Axis { label: String::new(), scale, log };
                    let fitted = FittedAxis::new(&axis, pair, ends, Length::Across(700 * PX));
                    assert!(
                        fitted.low < fitted.high && !fitted.ticks.is_empty(),
                        "{pair:?} {fitted:?}"
                    );
                    assert!(fitted.ticks.windows(2).all(|t| t[0].1 != t[1].1), "{fitted:?}");
                    assert!(
                        pair.iter().all(|value| (0..=99).contains(&fitted.map(value, (0, 99))))
                    );
                }
            }
        }
    }
}
