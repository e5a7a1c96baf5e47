//! Choosing the range, the unit and round ticks of an axis.

use super::text::TICK;
use super::{Axis, Scale};
use crate::units::{show_number, show_seconds, show_share, time_unit};

/// Sizes beyond this count as infinite, and below its inverse as zero, so that no sum overflows.
const HUGE: f64 = 1e60;
/// Rounding error, as a share of a step or of a value.
const SLACK: f64 = 1e-9;

/// Round lengths of time from 1 s up, in seconds, and whether each is a major one.
const CLOCK: [(f64, &str, bool); 20] = [
    (1.0, "1 s", true),
    (2.0, "2 s", false),
    (5.0, "5 s", false),
    (10.0, "10 s", true),
    (30.0, "30 s", false),
    (60.0, "1 min", true),
    (120.0, "2 min", false),
    (300.0, "5 min", false),
    (600.0, "10 min", true),
    (1_800.0, "30 min", false),
    (3_600.0, "1 h", true),
    (7_200.0, "2 h", false),
    (21_600.0, "6 h", true),
    (43_200.0, "12 h", false),
    (86_400.0, "1 day", true),
    (172_800.0, "2 days", false),
    (604_800.0, "7 days", true),
    (1_209_600.0, "14 days", false),
    (2_592_000.0, "30 days", true),
    (8_640_000.0, "100 days", false),
];

/// Shows one value with its unit.
pub fn show(scale: Scale, value: f64) -> String {
    match scale {
        _ if value.is_nan() => "n/a".into(),
        _ if value.abs() >= HUGE => if value > 0.0 { "∞" } else { "-∞" }.into(),
        Scale::Number | Scale::Whole => show_number(value),
        Scale::Seconds => show_seconds(value),
        Scale::Share => show_share(value),
    }
}

/// Which way an axis runs, and its length in pixels.
#[derive(Clone, Copy)]
pub enum Room {
    Across(f64),
    Up(f64),
}

impl Room {
    /// Whether the labels stay clear of each other.
    fn suits(self, ruler: &Ruler) -> bool {
        ruler.ticks.windows(2).all(|pair| {
            let gap = ruler.share(pair[1].0) - ruler.share(pair[0].0);
            match self {
                Room::Up(length) => gap * length >= if ruler.log { 26.0 } else { 40.0 },
                Room::Across(length) => {
                    let labels = (TICK.width(&pair[0].1) + TICK.width(&pair[1].1)) / 2.0;
                    gap * length >= (labels + 14.0).max(if ruler.log { 0.0 } else { 48.0 })
                }
            }
        })
    }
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
#[derive(Debug)]
pub struct Ruler {
    pub low: f64,
    pub high: f64,
    pub log: bool,
    /// Values and their labels, in rising order.
    pub ticks: Vec<(f64, String)>,
    /// The label of the axis, with its unit.
    pub title: String,
}

impl Ruler {
    pub fn fit(axis: &Axis, values: impl IntoIterator<Item = f64>, ends: Ends, room: Room) -> Self {
        let mut values: Vec<_> = values.into_iter().filter(|value| value.abs() < HUGE).collect();
        let log = axis.log && values.iter().any(|value| *value > 1.0 / HUGE);
        if log {
            values.retain(|value| *value > 1.0 / HUGE);
        } else if ends == Ends::Round || values.is_empty() {
            values.push(0.0);
        }
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        match log {
            true => logarithmic(axis, low, high, room),
            false => linear(axis, widen(axis.scale, low, high), ends, room),
        }
    }

    /// Whether the value has a place on this kind of axis.
    pub fn holds(&self, value: f64) -> bool {
        value.abs() < HUGE && (!self.log || value > 1.0 / HUGE)
    }

    /// How far along a value lies, from 0 to 1. One that is off the axis gets the nearer end.
    pub fn share(&self, value: f64) -> f64 {
        let value = value.max(self.low).min(self.high);
        match self.log {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    /// The pixel of a value, on an axis that runs from `start` to `end`.
    pub fn pixel(&self, value: f64, start: f64, end: f64) -> f64 {
        start + self.share(value) * (end - start)
    }

    pub fn widest_tick(&self) -> f64 {
        TICK.widest(self.ticks.iter().map(|(_, label)| label))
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

fn linear(axis: &Axis, (low, high): (f64, f64), ends: Ends, room: Room) -> Ruler {
    let (unit, name) = match axis.scale {
        Scale::Seconds => time_unit(low.abs().max(high.abs())),
        Scale::Share => (0.01, "%"),
        Scale::Number | Scale::Whole => (1.0, ""),
    };
    let (title, suffix) = match axis.scale {
        Scale::Seconds => (format!("{} ({name})", axis.label), ""),
        _ => (axis.label.clone(), name),
    };
    let pad = if ends == Ends::Padded { (high - low) * 0.03 } else { 0.0 };
    let mut ruler = Ruler { low: low - pad, high: high + pad, log: false, ticks: vec![], title };
    let (from, to) = (ruler.low / unit, ruler.high / unit);
    let steps = one_two_five(((to - from) / 20.0).log10().floor() as i32).take(12);
    for (step, _) in steps.filter(|(step, _)| axis.scale != Scale::Whole || *step >= 1.0) {
        let step = match (name, step) {
            ("s" | "min", 50.0) => 30.0,
            ("min" | "h" | "days", 0.2) => 0.25,
            ("h", 5.0) => 6.0,
            ("h", 10.0) => 12.0,
            ("h", 20.0) => 24.0,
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
            (ruler.low, ruler.high) = (first * step * unit, last * step * unit);
        }
        let values = (first as i64..=last as i64).map(|index| index as f64 * step);
        ruler.ticks = values.clone().map(|v| (v * unit, show_number(v) + suffix)).collect();
        if room.suits(&ruler) && values.into_iter().all(is_shown_exactly) {
            break;
        }
    }
    ruler
}

fn is_shown_exactly(value: f64) -> bool {
    let shown = show_number(value).replace(',', "").parse::<f64>();
    shown.is_ok_and(|shown| (shown - value).abs() <= value.abs() * SLACK)
}

/// Every value that a logarithmic axis may mark, with its label and whether it is a major one.
fn ladder(scale: Scale, low: f64, high: f64) -> Vec<(f64, String, bool)> {
    let rung = |(value, major)| (value, show(scale, value), major);
    let decimal = one_two_five(low.log10().floor() as i32 - 1);
    if scale != Scale::Seconds {
        return decimal.take_while(|(value, _)| *value <= high * 10.0).map(rung).collect();
    }
    let (year, _) = time_unit(HUGE);
    let years = one_two_five(0).map(|(count, major)| (count * year, major));
    (decimal.take_while(|(value, _)| *value < 1.0).map(rung))
        .chain(CLOCK.map(|(value, label, major)| (value, label.to_owned(), major)))
        .chain([(year, "1 year".to_owned(), true)])
        .chain(years.skip(1).take_while(|(value, _)| *value <= high * 10.0).map(rung))
        .collect()
}

fn logarithmic(axis: &Axis, low: f64, high: f64, room: Room) -> Ruler {
    let ladder = ladder(axis.scale, low, high);
    let first = ladder.iter().rposition(|rung| rung.0 <= low * (1.0 + SLACK)).unwrap_or(0);
    let last = ladder.iter().position(|rung| rung.0 >= high * (1.0 - SLACK));
    let last = last.unwrap_or(ladder.len() - 1);
    // A single round value would leave the axis no length.
    let rungs = &ladder[if first == last { first - 1 } else { first }..=last];
    let (low, high) = (rungs[0].0, rungs[rungs.len() - 1].0);
    let mut ruler = Ruler { low, high, log: true, ticks: vec![], title: axis.label.clone() };
    let majors = rungs.iter().filter(|rung| rung.2).count();
    let choices = [(false, 1)].into_iter().filter(|_| majors < 4);
    for (major_only, stride) in choices.chain((1..=rungs.len()).map(|stride| (majors > 1, stride)))
    {
        let whole = |value: f64| axis.scale != Scale::Whole || value >= 1.0 || high < 2.0;
        let kept = rungs.iter().filter(|rung| (rung.2 || !major_only) && whole(rung.0));
        // Counted from the top, so that 100% keeps its tick.
        ruler.ticks = kept.rev().step_by(stride).map(|rung| (rung.0, rung.1.clone())).collect();
        ruler.ticks.reverse();
        if room.suits(&ruler) {
            break;
        }
    }
    ruler
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: Axis, values: [f64; 2], ends: Ends) -> String {
        let ruler = Ruler::fit(&axis, values, ends, Room::Up(300.0));
        let labels: Vec<_> = ruler.ticks.into_iter().map(|(_, label)| label).collect();
        format!("{}: {}", ruler.title, labels.join(" | "))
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
            assert_eq!(ticks(Axis::new("x", scale).log(), values, Ends::Round), expected);
        }
    }

    #[test]
    fn any_range_gets_an_axis_with_length_and_distinct_ticks() {
        let values = [
            -1e18,
            -1.0,
            0.0,
            1e-300,
            1e-50,
            0.3,
            1.0,
            10.0,
            10.01,
            1e18,
            9e59,
            f64::MAX,
            f64::NAN,
        ];
        for scale in [Scale::Number, Scale::Whole, Scale::Seconds, Scale::Share] {
            for (log, ends) in [(true, Ends::Round), (false, Ends::Round), (false, Ends::Tight)] {
                for pair in values.iter().flat_map(|a| values.map(|b| [*a, b])) {
                    let axis = Axis { label: String::new(), scale, log };
                    let ruler = Ruler::fit(&axis, pair, ends, Room::Across(700.0));
                    assert!(
                        ruler.low < ruler.high && !ruler.ticks.is_empty(),
                        "{pair:?} {ruler:?}"
                    );
                    assert!(ruler.ticks.windows(2).all(|t| t[0].1 != t[1].1), "{ruler:?}");
                    assert!(pair.iter().all(|value| (0.0..=1.0).contains(&ruler.share(*value))));
                }
            }
        }
    }
}
