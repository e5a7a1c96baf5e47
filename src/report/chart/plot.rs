//! Lines, stacked areas and points on two axes.

use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use super::axis::{Ends, Room, Ruler};
use super::canvas::{Area, Canvas, LEFT, Pen, Point, RIGHT};
use super::frame::{self, Swatch, TICK_ROW};
use super::marks::Marks;
use super::palette::{self, DARK, GRID, WHITE};
use super::text::{LABEL, SUBTITLE, TICK};
use super::{Ink, Plot, Series, Style};
use crate::units::show_count;

const HEIGHT: f64 = 320.0;
/// The distance between the markers that tell one line from another, in pixels.
const MARKER_GAP: f64 = 110.0;

/// Two fitted axes and the area between them.
struct Plane {
    x: Ruler,
    y: Ruler,
    area: Area,
}

impl Plane {
    fn holds(&self, (x, y): (f64, f64)) -> bool {
        self.x.holds(x) && self.y.holds(y)
    }

    fn pixel(&self, (x, y): (f64, f64)) -> Point {
        let Area { left, top, right, bottom } = self.area;
        (self.x.pixel(x, left, right), self.y.pixel(y, bottom, top))
    }
}

/// Draws a plot from `top` down, and returns its bottom.
pub fn draw(canvas: &mut Canvas, plot: &Plot, top: f64) -> f64 {
    let series = stack(&plot.series);
    let callouts = plot.callouts.iter().chain(&plot.labels).map(|callout| (callout.x, callout.y));
    let bands =
        series.iter().flat_map(|s| &s.band).flat_map(|&(x, low, high)| [(x, low), (x, high)]);
    let points = series.iter().flat_map(|s| s.points.iter().copied()).chain(bands).chain(callouts);
    let y = Ruler::fit(&plot.y, points.clone().map(|p| p.1), Ends::Round, Room::Up(HEIGHT));
    let (y_title, title_width) = frame::y_title(&y.title, HEIGHT);
    let left = LEFT + title_width + y.widest_tick() + 8.0;
    let ends = if series.iter().any(has_points) { Ends::Padded } else { Ends::Tight };
    let x =
        Ruler::fit(&plot.x, points.clone().map(|p| p.0), ends, Room::Across(RIGHT - left - 60.0));
    let right = RIGHT - (x.widest_tick() / 2.0 - 12.0).max(0.0);

    let marks = Marks::place(&plot.marks, &x, left, right);
    let swatches = swatches(&series);
    let keys = swatches.iter().zip(&series).map(|(swatch, s)| (*swatch, s.label.as_str()));
    // A lone series that the axis already names needs no legend.
    let keys =
        keys.filter(|(_, label)| series.len() > 1 || !label.eq_ignore_ascii_case(&plot.y.label));
    let top = frame::legend(canvas, keys.chain(marks.keys()).collect(), top) + marks.headroom();
    let area = Area { left, top, right, bottom: top + HEIGHT };
    let plane = Plane { x, y, area };

    canvas.upright(&y_title, (LEFT, area.centre().1), LABEL);
    for (value, label) in &plane.y.ticks {
        let y = plane.y.pixel(*value, area.bottom, top);
        canvas.line(&[(left, y), (right, y)], Pen::solid(GRID, 1.0));
        canvas.text(label, (left - 8.0, y), TICK, HPos::Right);
    }
    frame::x_ticks(canvas, &plane.x, area);
    fills(canvas, &plane, &series);
    marks.draw(canvas, area);
    let mut inked = Vec::new();
    for (index, (one, swatch)) in series.iter().zip(swatches).enumerate() {
        let stagger = (index as f64 + 0.5) / series.len() as f64;
        inked.extend(strokes(canvas, &plane, one, swatch, stagger));
    }
    label_points(canvas, &plane, plot, &inked);
    if !points.clone().any(|point| plane.holds(point)) {
        frame::no_data(canvas, area);
    } else if plot.callouts.is_empty() && points.clone().all(|(_, y)| y == 0.0) {
        canvas.text("Zero throughout", area.centre(), SUBTITLE, HPos::Center);
    }
    let bottom = frame::x_title(canvas, &plane.x.title, area, area.bottom + TICK_ROW);
    note_missing(canvas, &plane, &series, bottom)
}

fn has_points(series: &Series) -> bool {
    matches!(series.style, Style::Points | Style::LineWithPoints)
}

/// Raises each stacked series onto the one before it, with its area as its band.
fn stack(series: &[Series]) -> Vec<Series> {
    let (mut series, mut floor) = (series.to_vec(), Vec::new());
    for layer in series.iter_mut().filter(|s| s.style == Style::Stacked) {
        floor.resize(floor.len().max(layer.points.len()), 0.0);
        layer.band.clear();
        for ((x, y), floor) in layer.points.iter_mut().zip(&mut floor) {
            *y = *floor + if y.is_finite() { *y } else { 0.0 };
            layer.band.push((*x, *floor, *y));
            *floor = *y;
        }
    }
    series
}

/// How each series looks. Lines that share a plot get markers, so colour is never the only clue.
fn swatches(series: &[Series]) -> Vec<Swatch> {
    let is_line = |s: &Series| s.style != Style::Stacked;
    let is_baseline = |s: &Series| s.ink == Ink::Baseline;
    let look = |(index, one): (usize, &Series)| {
        let is_peer = |s: &&Series| is_line(s) && is_baseline(s) == is_baseline(one);
        let nth = series[..index].iter().filter(is_peer).count();
        let crowded = series.iter().filter(is_peer).count() > 1;
        let dash = match is_baseline(one) {
            true => Some((6.0, 4.0)),
            false => [None, Some((9.0, 3.0)), Some((2.0, 2.5))][nth / 5 % 3],
        };
        let width = if is_baseline(one) { 1.5 } else { 2.0 };
        let pen = Pen { colour: palette::stroke(one.ink), width, dash };
        match one.style {
            Style::Stacked => Swatch::Fill(palette::fill(one.ink)),
            Style::Points => Swatch::Marker(nth, pen.colour),
            _ => Swatch::Line { pen, marker: (crowded || has_points(one)).then_some(nth) },
        }
    };
    series.iter().enumerate().map(look).collect()
}

/// Adds the corner before each change, if each value holds until the next.
fn shaped(style: Style, points: Vec<Point>) -> Vec<Point> {
    match style {
        Style::Steps => {
            let steps = points.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]);
            steps.chain(points.last().copied()).collect()
        }
        _ => points,
    }
}

/// Draws the stacked areas, and then the bands.
fn fills(canvas: &mut Canvas, plane: &Plane, series: &[Series]) {
    let (stacked, others): (Vec<_>, Vec<_>) =
        series.iter().partition(|s| s.style == Style::Stacked);
    for one in stacked.into_iter().chain(others) {
        let colour = match one.style {
            Style::Stacked => palette::fill(one.ink).mix(1.0),
            _ => palette::stroke(one.ink).mix(0.18),
        };
        let is_gap = |&(x, low, high): &_| !plane.x.holds(x) || f64::is_nan(low + high);
        for run in one.band.split(is_gap) {
            let lows = shaped(one.style, run.iter().map(|b| plane.pixel((b.0, b.1))).collect());
            let highs = shaped(one.style, run.iter().map(|b| plane.pixel((b.0, b.2))).collect());
            if one.style == Style::Points || run.len() == 1 {
                for (low, high) in lows.iter().zip(&highs) {
                    canvas.line(&[*low, *high], Pen::solid(palette::stroke(one.ink), 1.2));
                }
            } else if lows != highs {
                let outline: Vec<_> = highs.into_iter().chain(lows.into_iter().rev()).collect();
                canvas.polygon(&outline, colour);
            }
        }
    }
}

/// Draws a series' line and markers, and returns points all along them.
fn strokes(
    canvas: &mut Canvas,
    plane: &Plane,
    one: &Series,
    swatch: Swatch,
    stagger: f64,
) -> Vec<Point> {
    let (pen, marker, colour) = match swatch {
        Swatch::Line { pen, marker } => (Some(pen), marker, pen.colour),
        Swatch::Marker(nth, colour) => (None, Some(nth), colour),
        _ => return Vec::new(),
    };
    let mut inked = Vec::new();
    for run in unbroken(plane, one) {
        let path = shaped(one.style, run.iter().map(|point| plane.pixel(*point)).collect());
        let mut along = path.clone();
        if let Some(pen) = pen {
            canvas.line(&path, pen);
            along = trace(&path);
        }
        let is_dot = path.iter().all(|point| *point == path[0]);
        let is_sparse = one.style == Style::Points || run.len() <= 60;
        if is_dot || (has_points(one) && is_sparse) {
            path.iter().for_each(|point| canvas.marker(*point, marker.unwrap_or(0), colour));
        } else if let Some(nth) = marker {
            let mut next = path[0].0 + stagger * MARKER_GAP.min(path[path.len() - 1].0 - path[0].0);
            for point in &along {
                if point.0 >= next {
                    canvas.marker(*point, nth, colour);
                    next = point.0 + MARKER_GAP;
                }
            }
        }
        inked.extend(along);
    }
    inked
}

/// Splits a series at the points that the axes cannot hold. A step still lasts until such a point.
fn unbroken(plane: &Plane, one: &Series) -> Vec<Vec<(f64, f64)>> {
    let runs = one.points.split_inclusive(|point| !plane.holds(*point)).map(|run| {
        let mut run = run.to_vec();
        if let Some((x, _)) = run.pop_if(|point| !plane.holds(*point))
            && one.style == Style::Steps
            && plane.x.holds(x)
        {
            run.extend(run.last().map(|&(_, y)| (x, y)));
        }
        run
    });
    runs.filter(|run| !run.is_empty()).collect()
}

/// Points every few pixels along a path.
fn trace(path: &[Point]) -> Vec<Point> {
    let segments = path.windows(2).flat_map(|pair| {
        let (from, across, down) = (pair[0], pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
        let steps = (across.hypot(down) / 6.0).ceil();
        let shares = (0..steps as usize).map(move |step| step as f64 / steps);
        shares.map(move |share| (from.0 + across * share, from.1 + down * share))
    });
    segments.chain(path.last().copied()).collect()
}

/// Rings each callout, and puts each label where it hides the least data and no other label.
fn label_points(canvas: &mut Canvas, plane: &Plane, plot: &Plot, inked: &[Point]) {
    let all = plot.callouts.iter().chain(&plot.labels).enumerate();
    let shown = all.filter(|(_, callout)| !f64::is_nan(callout.x + callout.y));
    let shown: Vec<_> = shown.map(|(nth, c)| (nth, &c.label, plane.pixel((c.x, c.y)))).collect();
    let mut taken: Vec<_> = shown.iter().map(|(.., at)| Area::around(*at, 18.0, 18.0)).collect();
    let mut labels: Vec<(Vec<String>, Area)> = Vec::new();
    for (nth, label, (x, y)) in shown {
        if nth < plot.callouts.len() {
            canvas.ring((x, y), 8.0, Pen::solid(DARK, 1.6));
        }
        let lines = LABEL.wrap(label, 260.0, 3);
        let (width, height) =
            (LABEL.widest(&lines) + 8.0, lines.len() as f64 * LABEL.line_height() + 4.0);
        let sides = [(1, -1), (1, 0), (0, -1), (-1, -1), (-1, 0), (1, 1), (0, 1), (-1, 1)];
        let places = [11.0, 30.0, 55.0, 90.0].into_iter().flat_map(|gap| {
            sides.map(|(across, down)| {
                let x = x + f64::from(across) * (gap + width / 2.0);
                Area::around((x, y + f64::from(down) * (gap + height / 2.0)), width, height)
            })
        });
        let nearest = |a: &Area| (x.clamp(a.left, a.right), y.clamp(a.top, a.bottom));
        let hidden = |place: &Area| {
            let leader = trace(&[(x, y), nearest(place)]);
            let crosses = labels.iter().any(|(_, other)| leader.iter().any(|p| other.holds(*p)));
            (crosses, inked.iter().filter(|point| place.holds(**point)).count())
        };
        let best = places
            .filter(|a| plane.area.holds((a.left, a.top)) && plane.area.holds((a.right, a.bottom)))
            .filter(|place| !taken.iter().any(|other| other.overlaps(*place)))
            .min_by_key(hidden);
        let Some(place) = best.filter(|_| !lines.is_empty()) else { continue };
        let end = nearest(&place);
        let rim = 8.0 / (end.0 - x).hypot(end.1 - y);
        canvas.line(&[(x + (end.0 - x) * rim, y + (end.1 - y) * rim), end], Pen::solid(DARK, 1.0));
        taken.push(place);
        labels.push((lines, place));
    }
    for (lines, place) in labels {
        canvas.rectangle(place, WHITE.mix(0.88));
        canvas.paragraph(&lines, place.centre(), LABEL, HPos::Center);
    }
}

/// Says so if a logarithmic axis hides points, since a missing point is easily overlooked.
fn note_missing(canvas: &mut Canvas, plane: &Plane, series: &[Series], top: f64) -> f64 {
    let points = series.iter().filter(|s| has_points(s)).flat_map(|s| &s.points);
    match points.filter(|(x, y)| (plane.x.log && *x <= 0.0) || (plane.y.log && *y <= 0.0)).count() {
        0 => top,
        count => {
            let count = show_count(count as f64, "point");
            let note = format!("The log scale leaves out {count} at zero or below.");
            frame::block(canvas, &note, TICK, top + 6.0)
        }
    }
}
