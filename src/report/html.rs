//! A report as one page that needs nothing else. maud escapes all text.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{Chart, ChartError};
use super::table::table;
use super::verdict::FIX;
use super::{Block, Report, Section};
use crate::units::keep_units;

/// The width of a chart on a phone, in pixels: a screen of 390, less the page's margins.
const NARROW: u16 = 358;

/// A whole document around `body`. `style` is the project's own CSS, and is not escaped.
pub(crate) fn document(title: &str, style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("base.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

/// The page of a report, given the [`figure`] of each of its charts.
pub(super) fn report(report: &Report, figures: &[Markup]) -> String {
    let sections =
        |on_screen| report.filled_sections().filter(move |section| section.on_screen == on_screen);
    let body = html! {
        h1 { (report.title) }
        div.verdict { @for sentence in &report.verdict { (line_of_verdict(sentence)) } }
        @for shown in sections(true) { (section(shown)) }
        @for figure in figures { (figure) }
        @for more in sections(false) { (section(more)) }
    };
    let framed = html! {
        main { (body) }
        footer { p { "Made by retrysim " (env!("CARGO_PKG_VERSION")) } }
    };
    document(&report.title, include_str!("page.css"), framed)
}

/// A chart, laid out for a wide window and for a narrow one. Its SVG has escaped its own text.
pub(crate) fn figure(chart: &Chart) -> Result<Markup, ChartError> {
    figure_around(chart, &chart.svg()?)
}

/// The same, given its SVG at the usual width.
pub(super) fn figure_around(chart: &Chart, svg: &str) -> Result<Markup, ChartError> {
    Ok(html! {
        figure role="img" aria-label=(chart.title) {
            div.wide { (PreEscaped(svg)) }
            div.narrow { (PreEscaped(chart.svg_at_width(NARROW)?)) }
        }
    })
}

fn line_of_verdict(line: &str) -> Markup {
    html! {
        @match line.strip_prefix(FIX) {
            Some(fix) => p.fix { b { (FIX) } (prose(fix)) },
            None => p { (prose(line)) },
        }
    }
}

/// A sentence, with what it has between backticks as code.
fn prose(text: &str) -> Markup {
    let parts: Vec<_> = text.split('`').collect();
    html! {
        @if parts.len() % 2 == 0 {
            (keep_units(text))
        } @else {
            @for (index, part) in parts.iter().enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (keep_units(part)) }
            }
        }
    }
}

pub(super) fn section(section: &Section) -> Markup {
    html! {
        section {
            h2 { (section.heading) }
            @match &section.block {
                Block::Facts(facts) => dl {
                    @for (label, fact) in facts { dt { (label) } dd { (prose(fact)) } }
                },
                Block::Table(header, rows) => div.wide { (table(header, rows)) },
                Block::Lines(lines) => ul { @for line in lines { li { (prose(line)) } } },
                Block::Code(code) => pre { (code) },
            }
        }
    }
}
