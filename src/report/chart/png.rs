//! SVG to PNG, with the embedded font.

use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};

use super::error::ChartError;

/// Image pixels per chart pixel: sharp on a slide, at about half the cost of 2.
const SCALE: f32 = 1.5;

static FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| {
    FontdbResolver::new(|| {
        let mut fonts = fontdb::Database::new();
        for face in [dejavu::sans::regular(), dejavu::sans::bold()] {
            fonts.load_font_source(fontdb::Source::Binary(Arc::new(face)));
        }
        fonts
    })
});

/// Converts the SVG of a chart to PNG.
pub fn png(svg: &str) -> Result<Vec<u8>, ChartError> {
    let tree = parse(svg)?;
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| (side * SCALE) as u32);
    let mut image =
        Pixmap::new(width, height).ok_or_else(|| ChartError::new("it has no usable size"))?;
    resvg::render(&tree, Transform::from_scale(SCALE, SCALE), &mut image.as_mut());
    encode(&image).map_err(ChartError::new)
}

/// Reads an SVG, and lays out its text in the embedded font.
pub(super) fn parse(svg: &str) -> Result<Tree, ChartError> {
    let resolvers = Resolvers { font: &*FONTS, ..Resolvers::default() };
    Tree::from_str(svg, &Options::default(), &resolvers).map_err(ChartError::new)
}

/// A chart is opaque, so its premultiplied pixels can be written as they are.
fn encode(image: &Pixmap) -> Result<Vec<u8>, ::png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut bytes, image.width(), image.height());
    encoder.set_color(::png::ColorType::Rgba);
    encoder.set_deflate_compression(::png::DeflateCompression::Level(1));
    encoder.set_filter(::png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.data())?;
    writer.finish()?;
    Ok(bytes)
}
