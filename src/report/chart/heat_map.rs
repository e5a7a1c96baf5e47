//! A grid of coloured cells, with a colour bar under it.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::area::{Area, PX};
use super::axis::{self, Ends, FittedAxis};
use super::canvas::{Canvas, Drawn, stroke};
use super::data::HeatMap;
use super::legend::{self, Swatch, hatch};
use super::palette::{self, SHADES};
use super::text::{LABEL, SMALL};

pub fn draw(canvas: &Canvas, map: &HeatMap) -> Drawn {
    let is_flagged = map.flagged.iter().flatten().any(|flag| *flag);
    legend::draw(canvas, is_flagged.then_some((Swatch::Hatch, map.flag_label.as_str())))?;
    let (columns, rows) = (map.columns.len().max(1) as i32, map.rows.len().max(1) as i32);
    let height = (rows * 40 * PX).clamp(220 * PX, 420 * PX);
    let names = thinned(&map.rows, 18 * PX * rows / height, canvas.width() / 5, 1);
    let y = FittedAxis::categories(LABEL.wrap(&map.y_label, height, 2), names);

    // Wide columns are all named. Narrow ones leave gaps, into which names reach on either side.
    let left = canvas.left + y.breadth();
    let is_wide = (canvas.right - left) / columns >= 60 * PX;
    let needed = if is_wide { 0 } else { LABEL.widest(&map.columns).min(80 * PX) + 8 * PX };
    let (right, top) = (canvas.right - needed / 2, canvas.bottom() + 16 * PX);
    let room = needed.max((right - left) / columns) - 8 * PX;
    let names = thinned(&map.columns, needed * columns / (right - left), room, 3);
    let x = FittedAxis::categories(map.x_label.clone(), names);
    let area = Area::new((left, right), top, height);
    canvas.axes(area, &x, &y)?;

    let values = map.cells.iter().flatten().flatten().copied();
    let (scale, limits) =
        FittedAxis::across(&map.value, values, Ends::Round, (left, right), (0, 0));
    cells(canvas, map, area, &scale)?;
    if map.rows.is_empty() || map.columns.is_empty() {
        canvas.note("No data", area)?;
    }
    colour_bar(canvas, scale, Area::new(limits, canvas.bottom() + 18 * PX, 12 * PX))
}

/// Blanks at least `skip` names after each one kept, and wraps those to fit `room`. The roundest
/// are kept, such as 5, 10, 15.
fn thinned(names: &[String], skip: i32, room: i32, lines: usize) -> Vec<String> {
    let stride = [1, 2, 5, 10, 20].into_iter().find(|n| *n > skip).unwrap_or(skip + 1) as usize;
    let digits = |name: &String| {
        name.chars().filter(char::is_ascii_digit).collect::<String>().trim_matches('0').len()
    };
    let kept = |first: usize| names[first..].iter().step_by(stride);
    let first = (0..stride.min(names.len()))
        .min_by_key(|first| 100 * kept(*first).map(digits).sum::<usize>() / kept(*first).count());
    let fit = |(index, name): (usize, &String)| match Some(index % stride) == first {
        true => LABEL.wrap(name, room, lines),
        false => String::new(),
    };
    names.iter().enumerate().map(fit).collect()
}

struct Cell {
    area: Area,
    colour: RGBColor,
    is_flagged: bool,
    text: String,
}

fn cells(canvas: &Canvas, map: &HeatMap, area: Area, scale: &FittedAxis) -> Drawn {
    let (columns, rows) = (map.columns.len(), map.rows.len());
    let x = |column: usize| area.left + area.width() * column as i32 / columns as i32;
    let y = |row: usize| area.bottom - (area.bottom - area.top) * row as i32 / rows as i32;
    let cell = |row: usize, column: usize| {
        let value = map.cells.get(row).and_then(|row| *row.get(column)?).unwrap_or(f64::NAN);
        let shade = palette::ramp(scale.map(&value, (0, SHADES)));
        Cell {
            area: Area { left: x(column), right: x(column + 1), top: y(row + 1), bottom: y(row) },
            colour: if value.is_nan() { palette::GRID } else { shade },
            is_flagged: map.flagged.get(row).and_then(|row| row.get(column)) == Some(&true),
            text: axis::show(map.value.scale, value),
        }
    };
    let cells: Vec<_> = (0..rows * columns).map(|nth| cell(nth / columns, nth % columns)).collect();
    let Some(first) = cells.first().map(|cell| cell.area) else { return Ok(()) };
    let (width, height) = (first.width(), first.bottom - first.top);

    // Neighbours that look alike are drawn as one, to keep the file small.
    for run in cells.chunk_by(|a, b| a.area.top == b.area.top && a.colour == b.colour) {
        // Reaching under the cells to come keeps seams from showing.
        let Area { right, top, .. } = run[run.len() - 1].area;
        let (right, top) = ((right + PX).min(area.right), (top - PX).max(area.top));
        canvas.fill(Area { right, top, ..run[0].area }, run[0].colour)?;
    }
    if width.min(height) >= 14 * PX {
        let across = (1..rows).map(|row| [(area.left, y(row)), (area.right, y(row))]);
        let down = (1..columns).map(|column| [(x(column), area.top), (x(column), area.bottom)]);
        across.chain(down).try_for_each(|ends| canvas.line(ends, stroke(WHITE, 1.0), None))?;
    }
    hatch(canvas, area, |(x, y)| {
        let column = (x - area.left) as usize * columns / area.width() as usize;
        let row = (area.bottom - y) as usize * rows / (area.bottom - area.top) as usize;
        cells.get(row * columns + column).is_some_and(|cell| cell.is_flagged)
    })?;
    if height >= 16 * PX && SMALL.widest(cells.iter().map(|cell| &cell.text)) + 5 * PX <= width {
        for Cell { area, colour, is_flagged, text } in &cells {
            let font = SMALL.coloured(palette::readable_on(*colour));
            match is_flagged {
                true => canvas.text_on(*colour, text, area.centre(), font)?,
                false => canvas.text(text, area.centre(), font, HPos::Center)?,
            }
        }
    }
    Ok(())
}

fn colour_bar(canvas: &Canvas, scale: FittedAxis, bar: Area) -> Drawn {
    canvas.axes(bar, &scale, &FittedAxis::rows([]))?;
    (0..SHADES).try_for_each(|shade| {
        let left = bar.left + bar.width() * shade / SHADES;
        canvas.fill(Area { left, ..bar }, palette::ramp(shade))
    })
}
