//! Measuring text in the embedded font, and wrapping or shortening it to fit.

use std::sync::LazyLock;

use plotters::style::{FontDesc, FontFamily, FontStyle, RGBColor, TextStyle};
use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size};
use skrifa::metrics::GlyphMetrics;
use skrifa::{FontRef, MetadataProvider};

use super::palette::{DARK, GREY};
use crate::units::joins_a_figure;

/// A size, a weight and a colour. Sizes and widths are in tenths of a pixel.
#[derive(Clone, Copy)]
pub struct Font {
    size: i32,
    bold: bool,
    colour: RGBColor,
}

pub const TITLE: Font = Font::new(170, true);
pub const SUBTITLE: Font = Font::new(125, false).coloured(GREY);
pub const PANEL_TITLE: Font = Font::new(125, true);
pub const LABEL: Font = Font::new(125, false);
pub const TICK: Font = Font::new(115, false).coloured(GREY);
pub const SMALL: Font = Font::new(110, false);

/// The fallbacks are narrower than the font that is measured, so text still fits in them.
const FAMILY: FontFamily = FontFamily::Name("DejaVu Sans,Helvetica,Arial,sans-serif");
/// More characters than any line holds. It bounds the work that a huge label can cause.
const MOST_CHARACTERS: usize = 300;

/// The regular and bold faces, measured in thousandths of their size.
static FACES: LazyLock<[(Charmap, GlyphMetrics); 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()].map(|data| {
        let face = FontRef::new(data).expect("the embedded font is valid");
        (face.charmap(), face.glyph_metrics(Size::new(1_000.0), LocationRef::default()))
    })
});

/// Puts text on one line, without the characters that XML forbids or that reorder a line.
pub fn clean(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Font {
    const fn new(size: i32, bold: bool) -> Self {
        Self { size, bold, colour: DARK }
    }

    pub const fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    pub fn style(self) -> TextStyle<'static> {
        let weight = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        // Plotters divides every size by 1.24.
        FontDesc::new(FAMILY, f64::from(self.size) * 1.24, weight).color(&self.colour)
    }

    pub fn line_height(self) -> i32 {
        self.size * 13 / 10
    }

    pub fn height(self, text: &str) -> i32 {
        text.lines().count() as i32 * self.line_height()
    }

    fn advance(self, character: char) -> f64 {
        let (glyphs, metrics) = &FACES[usize::from(self.bold)];
        // A browser takes a missing character from another font, where it may be a full square.
        let advance = glyphs.map(character).and_then(|glyph| metrics.advance_width(glyph));
        f64::from(self.size) * advance.map_or(1.0, |thousandths| f64::from(thousandths) / 1_000.0)
    }

    /// The width of the longest line.
    pub fn width(self, text: &str) -> i32 {
        let widths = text.lines().map(|line| line.chars().map(|c| self.advance(c)).sum());
        widths.fold(0.0, f64::max).round() as i32
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> i32 {
        texts.into_iter().map(|text| self.width(text)).max().unwrap_or(0)
    }

    /// How many bytes of these characters fit in `room`.
    fn fitting(self, characters: impl Iterator<Item = char>, room: i32) -> usize {
        let mut width = 0.0;
        let fits = |character: &char| {
            width += self.advance(*character);
            width.round() <= f64::from(room)
        };
        characters.take(MOST_CHARACTERS).take_while(fits).map(char::len_utf8).sum()
    }

    /// Cleans text, and breaks it into at most `most` lines. If the last is too long its middle
    /// goes, since names often differ only at their ends.
    pub fn wrap(self, text: &str, room: i32, most: usize) -> String {
        let text = clean(text);
        let (mut rest, mut wrapped) = (text.as_str(), String::new());
        for line in 1..=most {
            let fits = self.fitting(rest.chars(), room);
            if fits == rest.len() {
                return wrapped + rest;
            } else if line < most {
                let space = rest.match_indices(' ').map(|(at, _)| at).take_while(|at| *at <= fits);
                let space = space.filter(|&at| !joins_a_figure(rest, at));
                let joint = || rest[..fits].rfind(['=', '.', '_', '-', '/']).map(|at| at + 1);
                let (head, tail) = rest.split_at(space.last().or_else(joint).unwrap_or(fits));
                (wrapped, rest) = (wrapped + head + "\n", tail.trim_start());
            }
        }
        let half = (room - self.width("…") - 1) / 2;
        let (head, rest) = rest.split_at(self.fitting(rest.chars(), half));
        let tail = &rest[rest.len() - self.fitting(rest.chars().rev(), half)..];
        format!("{wrapped}{}…{}", head.trim_end(), tail.trim_start())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_are_the_fonts_own() {
        // DejaVu Sans gives each digit 1,303 of its 2,048 units.
        assert!((f64::from(LABEL.width("2024")) - 4.0 * 125.0 * 1303.0 / 2048.0).abs() < 0.5);
    }

    #[test]
    fn long_text_wraps_at_spaces_and_keeps_both_ends() {
        let room = LABEL.width("worker time");
        assert_eq!(LABEL.wrap("worker time\nby use", room, 3), "worker time\nby use");
        let short = LABEL.wrap("retry.backoff.initial=250ms", 1_200, 1);
        assert!(short.starts_with("retry") && short.ends_with("250ms") && short.contains('…'));
        assert!(LABEL.width(&short) <= 1_200);
    }
}
