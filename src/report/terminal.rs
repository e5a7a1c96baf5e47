//! A report as plain text.

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::{Block, Report};
use crate::text::printable;
use crate::units::keep_units;

impl Report {
    /// The verdict and the main sections, wrapped to `width` columns. Tables and code do not wrap.
    pub fn terminal(&self, width: usize) -> String {
        let mut lines = wrap(&self.title, width, "", "");
        lines.push(String::new());
        lines.extend(self.verdict.iter().flat_map(|sentence| wrap(sentence, width, "", "")));
        for section in self.filled_sections().filter(|section| section.on_screen) {
            lines.push(String::new());
            // Facts carry their own labels.
            if !matches!(section.block, Block::Facts(_)) {
                lines.extend(wrap(&section.heading, width, "", ""));
            }
            match &section.block {
                Block::Facts(facts) => lines.extend(facts_lines(facts, width)),
                Block::Table(header, rows) => lines.extend(table_lines(header, rows)),
                Block::Lines(items) => {
                    lines.extend(items.iter().flat_map(|item| wrap(item, width, "  ", "    ")))
                }
                Block::Code(code) => {
                    lines.extend(code.lines().map(|line| format!("  {}", printable(line))))
                }
            }
        }
        lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

fn wrap(text: &str, width: usize, first_indent: &str, indent: &str) -> Vec<String> {
    let options = (Options::new(width).initial_indent(first_indent).subsequent_indent(indent))
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
        .break_words(false);
    // A figure stays on one line, and so does a setting.
    let glued = keep_units(&printable(text)).replace(" = ", "\u{a0}=\u{a0}");
    textwrap::wrap(&glued, options).into_iter().map(|line| line.replace('\u{a0}', " ")).collect()
}

fn padded(text: &str, width: usize) -> String {
    let text = printable(text);
    format!("{text}{}", " ".repeat(width.saturating_sub(display_width(&text))))
}

fn facts_lines(facts: &[(String, String)], width: usize) -> Vec<String> {
    let label_width = facts.iter().map(|(label, _)| display_width(label)).max().unwrap_or(0);
    let indent = " ".repeat(label_width + 4);
    (facts.iter())
        .flat_map(|(label, fact)| {
            wrap(fact, width, &format!("  {}  ", padded(label, label_width)), &indent)
        })
        .collect()
}

fn table_lines(header: &[String], rows: &[Vec<String>]) -> Vec<String> {
    let all = || std::iter::once(header).chain(rows.iter().map(Vec::as_slice));
    let widest = |column| {
        all().filter_map(|row| row.get(column)).map(|cell: &String| display_width(cell)).max()
    };
    let widths: Vec<usize> = (0..header.len()).filter_map(widest).collect();
    all()
        .map(|row| {
            row.iter()
                .zip(&widths)
                .map(|(cell, &width)| format!("  {}", padded(cell, width)))
                .collect()
        })
        .collect()
}
