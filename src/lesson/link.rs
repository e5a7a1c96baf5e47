//! The address of the playground, and each worksheet's own link to it.

use std::fmt::Write;
use std::str::FromStr;

use maud::{Markup, html};
use qrcode::{Color, QrCode};

/// A longer address makes a code too fine to scan from paper.
const MOST_BYTES: usize = 300;
/// The blank margin that a scanner needs, in modules (ISO/IEC 18004).
const QUIET_ZONE: usize = 4;

/// Where students find the playground.
#[derive(Clone, Debug)]
pub struct Link(String);

impl FromStr for Link {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // An address copied from the open page has that page's state after a #.
        let address = text.split('#').next().unwrap_or_default().trim().replace(' ', "%20");
        let (scheme, rest) = address.split_once("://").unwrap_or_default();
        let is_known = ["https", "http", "file"].contains(&scheme.to_lowercase().as_str());
        if !is_known || rest.is_empty() || address.contains(char::is_control) {
            Err("give the page's whole address, starting with https://, http:// or file://".into())
        } else if address.len() > MOST_BYTES {
            Err(format!("an address of over {MOST_BYTES} bytes makes a QR code too fine to scan"))
        } else {
            Ok(Self(address))
        }
    }
}

impl Link {
    /// The address that opens one worksheet's steps.
    pub fn to(&self, lesson: u32, seed: u64) -> String {
        format!("{}#lesson={lesson}&seed={seed}", self.0)
    }

    /// That address as a QR code, in SVG.
    pub(super) fn qr_code(&self, lesson: u32, seed: u64) -> Markup {
        let code = QrCode::new(self.to(lesson, seed)).expect("a code holds over 2,000 bytes");
        let (width, mut path) = (code.width(), String::new());
        for (y, row) in code.to_colors().chunks(width).enumerate() {
            let mut x = QUIET_ZONE;
            for run in row.chunk_by(PartialEq::eq) {
                if run[0] == Color::Dark {
                    _ = write!(path, "M{x} {}h{}v1H{x}z", y + QUIET_ZONE, run.len());
                }
                x += run.len();
            }
        }
        let side = width + 2 * QUIET_ZONE;
        html! {
            svg.qr viewBox={ "0 0 " (side) " " (side) } role="img" aria-label="The link as a QR code" shape-rendering="crispEdges" {
                rect width=(side) height=(side) fill="#fff" {}
                path d=(path) {}
            }
        }
    }
}
