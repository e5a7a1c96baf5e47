//! A scan as a comment on a pull request.

use super::{HEADER, ScanReport, changes};
use crate::text::printable;

/// GitHub refuses a comment of over 65,536 characters. Each of the four parts gets this many.
const LONGEST_PART: usize = 15_000;

impl ScanReport<'_> {
    /// As GitHub-flavoured Markdown.
    pub fn markdown(&self) -> String {
        let item = |line: &String| format!("- {}\n", escaped(line));
        let row = |cells: Vec<String>| {
            format!("| {} |\n", cells.iter().map(|it| escaped(it)).collect::<Vec<_>>().join(" | "))
        };
        let mut page = format!("## Retry policies\n\n{}\n", escaped(&self.verdict().join(" ")));
        let mut part = |opening: String, pieces: Vec<String>, closing: &str| {
            if pieces.is_empty() {
                return;
            }
            let mut length = 0;
            let fitting = pieces.iter().take_while(|piece| {
                length += piece.len();
                length <= LONGEST_PART
            });
            let fitting: Vec<_> = fitting.map(String::as_str).collect();
            page += &format!("\n{opening}{}", fitting.concat());
            if fitting.len() < pieces.len() {
                page += &format!(
                    "\nAnd {} more, which `retrysim check` lists.\n",
                    pieces.len() - fitting.len()
                );
            }
            page += closing;
        };
        part("### What changed\n\n".into(), changes::all(self.scan).iter().map(item).collect(), "");
        let header = row(HEADER.map(String::from).into()) + &"|---".repeat(HEADER.len()) + "|\n";
        part(header, self.shown().map(|entry| row(entry.cells())).collect(), "");
        part("### Not read\n\n".into(), self.problems().iter().map(item).collect(), "");
        let flagged = self.shown().filter(|entry| !entry.items.is_empty());
        let details = flagged.map(|entry| {
            format!(
                "#### {}\n\n{}\n",
                escaped(&entry.heading()),
                entry.lines().iter().map(item).collect::<String>()
            )
        });
        part(
            "<details><summary>Causes and fixes</summary>\n\n".into(),
            details.collect(),
            "</details>\n",
        );
        page
    }
}

/// Text that Markdown shows as it is, with no markup, link, mention or emoji made of it.
fn escaped(text: &str) -> String {
    /// Has no width, and breaks up what GitHub would link.
    const BREAK: &str = "&#8203;";
    let chars: Vec<_> = printable(text).chars().collect();
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let (before, after) = (at.checked_sub(1).map(|at| chars[at]), chars.get(at + 1));
        let is_in_word = before.is_some_and(char::is_alphanumeric)
            && after.is_some_and(|it| it.is_alphanumeric());
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '_' if is_in_word => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => out.extend(['\\', c]),
            '#' => out += &format!("\\#{BREAK}"),
            '@' => out += &format!("@{BREAK}"),
            ':' if after.is_some_and(|it| *it == '/' || it.is_alphabetic()) => {
                out += &format!(":{BREAK}")
            }
            '.' if out.to_lowercase().ends_with("www") => out += &format!("{BREAK}."),
            '-' | '+' if at == 0 => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}
