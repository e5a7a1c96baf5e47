//! Charts: plain data in, SVG and PNG out. No system font is needed, and no file is touched.
//!
//! Plotters draws the axes, grids and series. The rest is what it lacks: ticks in units of time,
//! wrapped text, and labels that keep clear of each other. Its captions, legends and right-hand
//! axes are not used, since they measure text by a guess, and on wasm32 through the DOM.

mod area;
mod axis;
mod bars;
mod canvas;
mod data;
mod error;
mod heat_map;
mod labels;
mod legend;
mod marks;
mod palette;
mod plot;
#[cfg(feature = "png")]
mod png;
#[cfg(all(test, feature = "png"))]
mod tests;
mod text;
mod timeline;

use self::area::PX;
pub(crate) use self::data::*;
pub use self::error::ChartError;
#[cfg(feature = "png")]
pub(crate) use self::png::png;

/// One figure, with its heading.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The stem of its file names.
    pub name: String,
    /// The heading.
    pub title: String,
    /// A grey line under the heading; may be empty.
    pub subtitle: String,
    pub(crate) body: Body,
}

impl Chart {
    pub(crate) fn new(name: &str, title: &str, subtitle: String, body: Body) -> Self {
        Self { name: name.into(), title: title.into(), subtitle, body }
    }

    /// Whether it has nothing to show but zeros. Reports leave such a chart out.
    pub(crate) fn is_blank(&self) -> bool {
        match &self.body {
            Body::Plot(plot) => {
                let mut points = plot.series.iter().flat_map(|series| &series.points);
                plot.callouts.is_empty() && points.all(|&(_, y)| is_nothing(y))
            }
            Body::HeatMap(map) => {
                map.cells.iter().flatten().flatten().all(|&cell| is_nothing(cell))
            }
            Body::Bars(panels) => panels.iter().all(BarPanel::is_blank),
            Body::Timeline(_) => false,
        }
    }

    /// Draws the chart 900 px wide, as an SVG document that can also stand inline in HTML.
    pub fn svg(&self) -> Result<String, ChartError> {
        self.svg_at_width(900)
    }

    /// Lays the chart out for another width, from 320 to 2,000 px. Its text keeps its size.
    pub fn svg_at_width(&self, pixels: u16) -> Result<String, ChartError> {
        let svg = canvas::document(pixels.clamp(320, 2_000).into(), |canvas| {
            canvas.paragraph(&self.title, text::TITLE, 18 * PX)?;
            canvas.paragraph(&self.subtitle, text::SUBTITLE, 4 * PX)?;
            match &self.body {
                Body::Plot(plot) => plot::draw(canvas, plot),
                Body::Timeline(timeline) => timeline::draw(canvas, timeline),
                Body::HeatMap(map) => heat_map::draw(canvas, map),
                Body::Bars(panels) => bars::draw(canvas, panels),
            }
        });
        svg.map_err(ChartError::new)
    }
}
