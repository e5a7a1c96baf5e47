//! Charts: plain data in, SVG and PNG out. No system font is needed, and no file is touched.

mod axis;
mod bars;
mod canvas;
mod frame;
mod heat_map;
mod marks;
mod palette;
mod plot;
#[cfg(feature = "png")]
mod png;
#[cfg(all(test, feature = "png"))]
mod tests;
mod text;
mod timeline;

#[cfg(feature = "png")]
pub use self::png::png;

/// One figure, with its heading.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The stem of its file names.
    pub name: String,
    /// The heading.
    pub title: String,
    /// A grey line under the heading; may be empty.
    pub subtitle: String,
    /// What is drawn.
    pub body: Body,
}

impl Chart {
    /// Draws the chart as an SVG document, which can also stand inline in HTML.
    pub fn svg(&self) -> Result<String, ChartError> {
        let mut canvas = canvas::Canvas::default();
        let top = frame::heading(&mut canvas, &self.title, &self.subtitle);
        let bottom = match &self.body {
            Body::Plot(plot) => plot::draw(&mut canvas, plot, top),
            Body::Timeline(timeline) => timeline::draw(&mut canvas, timeline, top),
            Body::HeatMap(map) => heat_map::draw(&mut canvas, map, top),
            Body::Bars(panels) => bars::draw(&mut canvas, panels, top),
        };
        canvas.finish(bottom + 16.0)
    }
}

/// Why a chart could not be drawn or converted.
#[derive(Clone, Debug)]
pub struct ChartError(String);

impl ChartError {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

impl std::fmt::Display for ChartError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot draw the chart: {}", self.0)
    }
}

impl std::error::Error for ChartError {}

/// The kinds of chart.
#[derive(Clone, Debug)]
pub enum Body {
    /// Lines, areas and points on two axes.
    Plot(Plot),
    /// Rows of spans along a time axis.
    Timeline(Timeline),
    /// A grid of coloured cells.
    HeatMap(HeatMap),
    /// Small panels of horizontal bars.
    Bars(Vec<BarPanel>),
}

/// What the numbers on an axis are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Any number.
    Number,
    /// A count: ticks fall on whole numbers.
    Whole,
    /// Seconds, shown in a unit that suits them.
    Seconds,
    /// A fraction, shown as a percentage.
    Share,
}

/// How a quantity is named and measured out.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The name of the quantity. A unit of time is added when it is drawn.
    pub label: String,
    /// What its numbers are.
    pub scale: Scale,
    /// Whether it is logarithmic.
    pub log: bool,
}

impl Axis {
    /// A linear axis.
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, log: false }
    }

    /// Makes the axis logarithmic. With nothing above zero to show, it is drawn linear.
    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }
}

/// A colour, by its meaning, so that it is the same in every chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    /// Work that succeeded.
    Useful,
    /// Work that failed.
    Failed,
    /// A worker sleeping through a wait.
    Asleep,
    /// Work whose result was thrown away.
    Discarded,
    /// A worker restarting.
    Restart,
    /// A worker with nothing to do.
    Idle,
    /// Poison messages.
    Poison,
    /// Good messages.
    Good,
    /// A reference to compare with: grey and dashed.
    Baseline,
    /// One of several categories, counted from 0.
    Nth(usize),
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Straight lines between the points.
    Line,
    /// Each value holds until the next x.
    Steps,
    /// Areas stacked in order. All stacked series share their x values; a repeated x makes a
    /// vertical edge.
    Stacked,
    /// A line with a marker on each point.
    LineWithPoints,
    /// Markers alone.
    Points,
}

/// One set of points in a [`Plot`].
#[derive(Clone, Debug)]
pub struct Series {
    /// Its name in the legend; an empty one is left out.
    pub label: String,
    /// Its colour.
    pub ink: Ink,
    /// How it is drawn.
    pub style: Style,
    /// x and y. A point that the axes cannot hold, such as NaN, leaves a gap.
    pub points: Vec<(f64, f64)>,
    /// x, low and high of an interval around the points; may be empty.
    pub band: Vec<(f64, f64, f64)>,
}

impl Series {
    /// A series with no band.
    pub fn new(label: impl Into<String>, ink: Ink, style: Style, points: Vec<(f64, f64)>) -> Self {
        Self { label: label.into(), ink, style, points, band: Vec::new() }
    }
}

/// An event along x: a vertical line, or a shaded span.
#[derive(Clone, Debug)]
pub struct Mark {
    /// What happened. Marks that share a label are named once.
    pub label: String,
    /// Where it starts.
    pub at: f64,
    /// Where it ends, if it is a span.
    pub until: Option<f64>,
}

/// A ringed, labelled point.
#[derive(Clone, Debug)]
pub struct Callout {
    /// The text beside it.
    pub label: String,
    /// Its place on the x axis.
    pub x: f64,
    /// Its place on the y axis.
    pub y: f64,
}

/// Series on two axes.
#[derive(Clone, Debug)]
pub struct Plot {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis, which includes 0 if it is linear.
    pub y: Axis,
    /// The data.
    pub series: Vec<Series>,
    /// Events along x. Those outside the range of the data are left out.
    pub marks: Vec<Mark>,
    /// Points to single out.
    pub callouts: Vec<Callout>,
    /// Points that are named, but not ringed.
    pub labels: Vec<Callout>,
}

impl Plot {
    /// A plot with no marks or callouts.
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { x, y, series, marks: Vec::new(), callouts: Vec::new(), labels: Vec::new() }
    }
}

/// What each of a few workers did, and when.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// Where the time axis ends, in seconds.
    pub end: f64,
    /// The rows, from the top down.
    pub rows: Vec<TimelineRow>,
    /// What each colour means.
    pub legend: Vec<(Ink, String)>,
    /// Events that concern every row.
    pub marks: Vec<Mark>,
}

/// One row of a [`Timeline`].
#[derive(Clone, Debug)]
pub struct TimelineRow {
    /// Its name.
    pub label: String,
    /// Its runs and sleeps.
    pub spans: Vec<Span>,
    /// Its dead letters.
    pub pins: Vec<Pin>,
}

/// A run or a sleep. One of no length is still visible.
#[derive(Clone, Debug)]
pub struct Span {
    /// Its start, in seconds.
    pub from: f64,
    /// Its end, in seconds.
    pub to: f64,
    /// Its colour.
    pub ink: Ink,
    /// Written inside it, if it fits.
    pub label: String,
}

/// A message given up, drawn as a cross.
#[derive(Clone, Debug)]
pub struct Pin {
    /// When, in seconds.
    pub at: f64,
    /// Written beside the cross, if it fits.
    pub label: String,
}

/// One value over two lists of settings.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// What the columns vary.
    pub x_label: String,
    /// What the rows vary.
    pub y_label: String,
    /// The names of the columns, from the left.
    pub columns: Vec<String>,
    /// The names of the rows, from the bottom up, as on any y axis.
    pub rows: Vec<String>,
    /// The quantity that colour shows.
    pub value: Axis,
    /// The values, by row and then column.
    pub cells: Vec<Vec<Option<f64>>>,
    /// The cells to hatch, by row and then column.
    pub flagged: Vec<Vec<bool>>,
    /// What hatching means, such as "does not keep up".
    pub flag_label: String,
}

/// Bars that share an axis.
#[derive(Clone, Debug)]
pub struct BarPanel {
    /// The quantity, whose label heads the panel.
    pub value: Axis,
    /// The bars, from the top down.
    pub bars: Vec<Bar>,
}

/// One horizontal bar, with its value written beside it.
#[derive(Clone, Debug)]
pub struct Bar {
    /// Its name.
    pub label: String,
    /// Its colour.
    pub ink: Ink,
    /// Its length.
    pub value: f64,
    /// The low and high ends of its whisker.
    pub interval: Option<(f64, f64)>,
}
