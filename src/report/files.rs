//! A report as files.

use rayon::prelude::*;

use super::chart::{Chart, ChartError};
use super::{File, Report, html};

impl Report {
    /// Its CSV files, `report.html`, and each chart as SVG and, with the `png` feature, as PNG.
    pub fn files(&self) -> Result<Vec<File>, ChartError> {
        let svgs: Vec<_> = self.charts.par_iter().map(Chart::svg).collect::<Result<_, _>>()?;
        let images = self.charts.par_iter().zip(&svgs).map(|(chart, svg)| {
            Ok([
                File { name: format!("{}.svg", chart.name), bytes: svg.clone().into_bytes() },
                #[cfg(feature = "png")]
                File { name: format!("{}.png", chart.name), bytes: super::chart::png(svg)? },
            ])
        });
        let images: Vec<_> = images.collect::<Result<_, _>>()?;
        let figures =
            self.charts.par_iter().zip(&svgs).map(|(chart, svg)| html::figure_around(chart, svg));
        let page = html::report(self, &figures.collect::<Result<Vec<_>, _>>()?);
        let page = File { name: "report.html".into(), bytes: page.into() };
        Ok(self.sheets.iter().cloned().chain([page]).chain(images.into_iter().flatten()).collect())
    }
}
