//! The drawing area of one chart: plotters' axes, and what is drawn by position, not by value.

use std::cell::Cell;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::area::{Area, PX, Point};
use super::axis::FittedAxis;
use super::palette::{AXIS, GRID};
use super::text::{Font, LABEL, SUBTITLE, TICK};

pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
/// A pair of axes, on which series are drawn by value.
pub type Plane<'a> = ChartContext<'a, SVGBackend<'a>, Cartesian2d<FittedAxis, FittedAxis>>;
/// The lengths of a dash and of the gap after it; none for a solid line.
pub type Dash = Option<(i32, i32)>;

pub fn stroke(colour: RGBColor, pixels: f64) -> ShapeStyle {
    colour.stroke_width((pixels * f64::from(PX)) as u32)
}

/// The SVG of what `draw` draws, `pixels` wide and as high as it needs, on a white ground.
pub fn document(pixels: i32, draw: impl FnOnce(&Canvas) -> Drawn) -> Drawn<String> {
    let (mut svg, width, bottom) = (String::new(), pixels * PX, Cell::new(0));
    let root = SVGBackend::with_string(&mut svg, (width as u32, i32::MAX as u32)).into();
    draw(&Canvas { root, left: 24 * PX, right: width - 24 * PX, bottom: &bottom })?;
    // Plotters' first line is an opening tag that has neither the height nor the scale.
    // Only fills are translucent, and `fill-opacity` spares the renderer a layer for each.
    // Quotes in text are escaped, so these patterns match attributes alone.
    let elements = (svg.lines().skip(1).collect::<String>().replace(r#" opacity="1""#, ""))
        .replace(r#" opacity=""#, r#" fill-opacity=""#)
        .replace(r#" stroke="none""#, "");
    let height = bottom.get() / PX + 16;
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{pixels}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {}\" stroke-linejoin=\"bevel\">\
         <rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>{elements}\n",
        height * PX
    ))
}

/// A chart in the making. Its parts are drawn from the top down, each under [`Self::bottom`].
pub struct Canvas<'a> {
    pub root: DrawingArea<SVGBackend<'a>, Shift>,
    /// The margins, which only the ends of tick labels may cross.
    pub left: i32,
    pub right: i32,
    bottom: &'a Cell<i32>,
}

impl<'a> Canvas<'a> {
    pub fn width(&self) -> i32 {
        self.right - self.left
    }

    /// The lowest point of the text and axes drawn so far.
    pub fn bottom(&self) -> i32 {
        self.bottom.get()
    }

    /// Draws the grid in `area`, and the two axes outside it, to its left and under it.
    pub fn axes(&self, area: Area, x: &FittedAxis, y: &FittedAxis) -> Drawn<Plane<'a>> {
        let (beside, under, tick) = (y.breadth(), 22 * PX, 4 * PX);
        let (left, middle) = (area.left - beside, area.centre());
        let size = (beside + area.width(), area.bottom - area.top + under);
        let mut plane = ChartBuilder::on(&self.root.clone().shrink((left, area.top), size))
            .y_label_area_size(beside)
            .x_label_area_size(under)
            .build_cartesian_2d(x.clone(), y.clone())?;
        (plane.configure_mesh().label_style(TICK.style()).set_all_tick_mark_size(tick))
            .bold_line_style(stroke(GRID, 1.0))
            .axis_style(stroke(AXIS, 1.0))
            .draw()?;
        self.bottom.update(|bottom| bottom.max(area.bottom + under));

        // Titles and the names of categories may take several lines, which the mesh cannot write.
        for (at, name) in &x.names {
            let x = plane.backend_coord(&(*at, 0.0)).0;
            self.text_under(name, (x, area.bottom + tick), LABEL, HPos::Center)?;
        }
        for (at, name) in &y.names {
            let y = plane.backend_coord(&(0.0, *at)).1;
            self.text(name, (area.left - 2 * tick, y), LABEL, HPos::Right)?;
        }
        let upright = LABEL.style().transform(FontTransform::Rotate270);
        let upright = upright.pos(Pos::new(HPos::Center, VPos::Top));
        for (nth, line) in (0..).zip(y.title.lines()) {
            self.root.draw_text(line, &upright, (left + nth * LABEL.line_height(), middle.1))?;
        }
        let title = LABEL.wrap(&x.title, area.width(), 2);
        self.text_under(&title, (middle.0, self.bottom() + 6 * PX), LABEL, HPos::Center)?;
        Ok(plane)
    }

    pub fn fill(&self, area: Area, colour: impl Color) -> Drawn {
        let corners = [(area.left, area.top), (area.right, area.bottom)];
        self.root.draw(&Rectangle::new(corners, colour.filled()))
    }

    pub fn line(&self, ends: [Point; 2], style: ShapeStyle, dash: Dash) -> Drawn {
        match dash {
            Some((on, off)) => self.root.draw(&DashedPathElement::new(ends, on, off, style)),
            None => self.root.draw(&PathElement::new(ends, style)),
        }
    }

    /// Writes text that has been through `clean` or `wrap`, from the height of `top` down.
    pub fn text_under(&self, text: &str, (x, mut top): Point, font: Font, align: HPos) -> Drawn {
        let style = font.style().pos(Pos::new(align, VPos::Center));
        for line in text.lines() {
            self.root.draw_text(line, &style, (x, top + font.line_height() / 2))?;
            top += font.line_height();
            self.bottom.update(|bottom| bottom.max(top));
        }
        Ok(())
    }

    /// The same, centred on the height of `y`.
    pub fn text(&self, text: &str, (x, y): Point, font: Font, align: HPos) -> Drawn {
        self.text_under(text, (x, y - font.height(text) / 2), font, align)
    }

    /// Writes centred text on a patch of colour, which hides the lines behind it.
    pub fn text_on(&self, ground: impl Color, text: &str, at: Point, font: Font) -> Drawn {
        self.fill(Area::around(at, font.width(text) + 4 * PX, font.height(text)), ground)?;
        self.text(text, at, font, HPos::Center)
    }

    /// Writes wrapped text, `gap` under everything drawn so far.
    pub fn paragraph(&self, text: &str, font: Font, gap: i32) -> Drawn {
        // Three lines at the usual width, and as many words at any other.
        let text = font.wrap(text, self.width(), (2_600 * PX / self.width()).max(3) as usize);
        self.text_under(&text, (self.left, self.bottom() + gap), font, HPos::Left)
    }

    /// Says in the middle of `area` why it is empty.
    pub fn note(&self, note: &str, area: Area) -> Drawn {
        self.text(note, area.centre(), SUBTITLE, HPos::Center)
    }
}
