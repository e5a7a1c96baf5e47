//! A table on a page. One that is too wide for paper is cut into several, and on a phone one that
//! is too wide for the screen becomes a list, so that no column is ever out of sight.

use std::collections::HashSet;

use maud::{Markup, html};
use textwrap::core::display_width;

use crate::units::keep_units;

/// Widths in characters: of A4 paper, of a phone, and of the gap between two columns.
const PAPER: usize = 88;
const PHONE: usize = 38;
const GAP: usize = 2;
/// A longer word may break anywhere, and its column then takes `BROKEN`, as `.long` in the CSS says.
const LONGEST_WORD: usize = 32;
const BROKEN: usize = 16;
/// A heading of up to this length needs little of a phone's width.
const TERSE: usize = 9;

/// Its header first. A short row is padded.
struct Grid(Vec<Vec<String>>);

pub(super) fn table(header: &[String], rows: &[Vec<String>]) -> Markup {
    let glued = |row: &[String]| {
        (0..header.len())
            .map(|at| row.get(at).map_or(String::new(), |cell| keep_units(cell)))
            .collect()
    };
    let grid =
        Grid(std::iter::once(header).chain(rows.iter().map(Vec::as_slice)).map(glued).collect());
    html! { @for columns in grid.parts() { (grid.part(&columns)) } }
}

fn longest_word(cell: &str) -> usize {
    cell.split(' ').map(display_width).max().unwrap_or(0)
}

fn is_long(cell: &str) -> bool {
    longest_word(cell) > LONGEST_WORD
}

impl Grid {
    /// The least width that these columns can wrap to.
    fn width(&self, columns: &[usize]) -> usize {
        let least = |cell: &str| if is_long(cell) { BROKEN } else { longest_word(cell) };
        let of = |&column: &usize| self.0.iter().map(|row| least(&row[column])).max().unwrap_or(0);
        columns.iter().map(|column| of(column) + GAP).sum()
    }

    /// The leading columns that tell the rows apart, as far as they leave half of the paper free.
    fn keys(&self) -> Vec<usize> {
        let mut keys = Vec::new();
        for column in 0..self.0[0].len() {
            keys.push(column);
            if column > 0 && self.width(&keys) > PAPER / 2 {
                keys.pop();
                break;
            }
            let distinct: HashSet<_> = self.0.iter().map(|row| &row[..=column]).collect();
            if distinct.len() == self.0.len() {
                break;
            }
        }
        keys
    }

    /// The columns of each table. All repeat the keys, and share the rest about evenly.
    fn parts(&self) -> Vec<Vec<usize>> {
        let keys = self.keys();
        let rest: Vec<_> = (keys.len()..self.0[0].len()).collect();
        let cut = |count: usize| -> Vec<_> {
            rest.chunks(rest.len().div_ceil(count)).map(|own| [&keys, own].concat()).collect()
        };
        let fits = |parts: &Vec<Vec<usize>>| parts.iter().all(|part| self.width(part) <= PAPER);
        (1..=rest.len())
            .map(cut)
            .find(fits)
            .unwrap_or_else(|| vec![[keys.clone(), rest.clone()].concat()])
    }

    fn part(&self, columns: &[usize]) -> Markup {
        let (header, rows) = (&self.0[0], &self.0[1..]);
        let is_broad = self.width(columns) > PHONE;
        let is_terse = columns.iter().all(|&column| display_width(&header[column]) <= TERSE);
        html! {
            table.broad[is_broad].terse[is_terse] {
                thead { tr { @for &at in columns { th.long[is_long(&header[at])] scope="col" { (header[at]) } } } }
                tbody { @for row in rows { tr { @for &at in columns {
                    @let column = is_broad.then_some(&header[at]);
                    @if is_long(&row[at]) { td.long data-column=[column] { (row[at]) } }
                    @else { td data-column=[column] { (row[at]) } }
                } } } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_table_is_cut_into_parts_that_repeat_its_keys() {
        let row = |first: &str, second: &str| {
            [first, second].into_iter().chain(["12345678"; 12]).map(String::from).collect()
        };
        let grid = Grid(vec![row("a", "b"), row("1", "1"), row("1", "2")]);
        assert_eq!(grid.parts(), [[0, 1, 2, 3, 4, 5, 6, 7], [0, 1, 8, 9, 10, 11, 12, 13]]);
    }
}
