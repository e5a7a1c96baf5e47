//! Small panels of horizontal bars.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::area::{Area, PX};
use super::axis::{self, Ends, FittedAxis};
use super::canvas::{Canvas, Drawn, stroke};
use super::data::BarPanel;
use super::palette::{self, AXIS, DARK};
use super::text::{LABEL, PANEL_TITLE, SMALL};

const GUTTER: i32 = 36 * PX;

/// Draws the panels in two columns if their bars' names allow it, and otherwise in one.
pub fn draw(canvas: &Canvas, panels: &[BarPanel]) -> Drawn {
    if panels.is_empty() {
        return canvas.paragraph("No data", LABEL, 24 * PX);
    }
    let half = (canvas.width() - GUTTER) / 2;
    let mut names = panels.iter().flat_map(|panel| &panel.bars).map(|bar| &bar.label);
    let is_paired = panels.len() > 1
        && half >= 300 * PX
        && names.all(|name| LABEL.wrap(name, name_room(half), 3).lines().count() < 3);
    let (columns, width) = if is_paired { (2, half) } else { (1, canvas.width()) };
    for row in panels.chunks(columns) {
        let top = canvas.bottom() + 18 * PX;
        for (column, one) in (0..).zip(row) {
            let left = canvas.left + column * (width + GUTTER);
            panel(canvas, one, (left, left + width), top)?;
        }
    }
    Ok(())
}

/// The most of a panel's width that the names of its bars may take.
fn name_room(width: i32) -> i32 {
    width * 2 / 5
}

fn panel(canvas: &Canvas, panel: &BarPanel, edges @ (left, right): (i32, i32), top: i32) -> Drawn {
    let BarPanel { value: quantity, bars } = panel;
    let names = bars.iter().map(|bar| LABEL.wrap(&bar.label, name_room(right - left), 2));
    let pitch = if names.clone().any(|name| name.contains('\n')) { 38 * PX } else { 26 * PX };
    let y = FittedAxis::rows(names);
    let values: Vec<_> = bars.iter().map(|bar| axis::show(quantity.scale, bar.value)).collect();
    let whiskers = bars.iter().filter_map(|bar| bar.interval).flat_map(|(low, high)| [low, high]);
    // A log axis starts below the shortest bar, which would otherwise have no length.
    let floor = bars.iter().filter(|_| quantity.log).map(|bar| bar.value / 2.0);
    let extent = bars.iter().map(|bar| bar.value).chain(whiskers).chain(floor);
    let gaps = (y.breadth(), SMALL.widest(&values).max(24 * PX) + 8 * PX);
    let (mut x, limits) = FittedAxis::across(quantity, extent, Ends::Round, edges, gaps);

    let title = PANEL_TITLE.wrap(&std::mem::take(&mut x.title), right - left, 2);
    canvas.text_under(&title, (left, top), PANEL_TITLE, HPos::Left)?;
    let top = top + PANEL_TITLE.height(&title) + 8 * PX;
    let area = Area::new(limits, top, bars.len().max(1) as i32 * pitch);
    let mut plane = canvas.axes(area, &x, &y)?;
    plane.draw_series(LineSeries::new([(0.0, -1.0), (0.0, f64::MAX)], stroke(AXIS, 1.0)))?;
    // Half the thickness of a bar, in rows.
    let half = f64::from(8 * PX) / f64::from(pitch);
    for (row, (bar, value)) in (0..).map(f64::from).zip(bars.iter().zip(&values)) {
        let end = if bar.value.is_nan() { 0.0 } else { bar.value };
        let corners = [(0.0, row - half), (end, row + half)];
        plane.draw_series([Rectangle::new(corners, palette::fill(bar.ink).filled())])?;
        let interval = bar.interval.filter(|(low, high)| low < high);
        if let Some((low, high)) = interval {
            let cap = |x| [(x, row), (x, row - half / 2.0), (x, row + half / 2.0), (x, row)];
            let whisker = |style| LineSeries::new([cap(low), cap(high)].concat(), style);
            // A white edge shows the whisker on a dark bar; on a short one it would hide the end.
            if plane.backend_coord(&(high, row)).0 - plane.backend_coord(&(low, row)).0 > 6 * PX {
                plane.draw_series(whisker(stroke(WHITE, 2.8)))?;
            }
            plane.draw_series(whisker(stroke(DARK, 1.2)))?;
        }
        let reach = end.max(0.0).max(interval.map_or(0.0, |(_, high)| high));
        let (x, y) = plane.backend_coord(&(reach, row));
        canvas.text_on(WHITE, value, (x + 6 * PX + SMALL.width(value) / 2, y), SMALL)?;
    }
    if bars.is_empty() { canvas.note("No data", area) } else { Ok(()) }
}
