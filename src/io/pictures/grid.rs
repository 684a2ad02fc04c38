//! Rows of a matrix, drawn as a grid of images.

use std::path::Path;

use nalgebra::DMatrix;

use super::PictureError;
use super::colour::Colour;
use super::extent::{Extent, largest_magnitude};
use crate::io::write_atomically;

const GUTTER_PIXELS: usize = 2;

/// How values become colours. NaN is always amber.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Scale {
    /// Greys, from the smallest value in all images to the largest.
    #[default]
    Auto,
    /// Greys over this range. Values outside it are clipped.
    Range {
        /// The value drawn black.
        black: f64,
        /// The value drawn white.
        white: f64,
    },
    /// Blue below zero, white at zero and red above, each image up to its own largest magnitude.
    Signed,
}

/// Draws each row of a matrix as one row-major image, left to right and then downwards.
///
/// ```
/// use cibp::io::pictures::{ImageGrid, Scale};
/// use cibp::nalgebra::DMatrix;
///
/// let features = DMatrix::from_fn(6, 64, |image, pixel| ((image * pixel) as f64).sin());
/// let png = ImageGrid::new(8, 8).columns(3).zoom(4).scale(Scale::Signed).to_png(&features)?;
/// assert!(png.starts_with(b"\x89PNG"));
/// # Ok::<(), cibp::io::pictures::PictureError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct ImageGrid {
    height: usize,
    width: usize,
    columns: Option<usize>,
    zoom: usize,
    scale: Scale,
}

impl ImageGrid {
    /// The most pixels in one picture.
    pub const MAX_PIXELS: usize = 100_000_000;

    /// A roughly square grid of images of this size.
    pub fn new(height: usize, width: usize) -> Self {
        Self { height, width, columns: None, zoom: 1, scale: Scale::Auto }
    }

    /// Sets the most images side by side.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// Draws each value as a square of this many pixels a side.
    pub fn zoom(self, zoom: usize) -> Self {
        Self { zoom, ..self }
    }

    /// Sets how values become colours.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// The bytes of a PNG file.
    ///
    /// # Errors
    /// If there is no image, the rows do not have the images' size, a setting is 0, the range is empty,
    /// or the picture would pass [`Self::MAX_PIXELS`].
    pub fn to_png(&self, images: &DMatrix<f64>) -> Result<Vec<u8>, PictureError> {
        self.check(images)?;
        let count = images.nrows();
        let columns = self.columns.unwrap_or((count - 1).isqrt() + 1).min(count);
        let pitch = |side: usize| side.saturating_mul(self.zoom).saturating_add(GUTTER_PIXELS);
        let extent = |side, images: usize| pitch(side).saturating_mul(images).saturating_add(GUTTER_PIXELS);
        let (width, height) = (extent(self.width, columns), extent(self.height, count.div_ceil(columns)));
        if width.saturating_mul(height) > Self::MAX_PIXELS {
            return Err(PictureError::TooLarge { limit: Self::MAX_PIXELS });
        }

        let greys = match self.scale {
            Scale::Auto => Some(Extent::of(images.iter().copied()).unwrap_or_default()),
            Scale::Range { black, white } => Some(Extent { low: black, high: white }),
            Scale::Signed => None,
        };
        let mut canvas = vec![Colour::GUTTER.0; width * height];
        for (place, image) in images.row_iter().enumerate() {
            let top = GUTTER_PIXELS + place / columns * pitch(self.height);
            let left = GUTTER_PIXELS + place % columns * pitch(self.width);
            let largest = largest_magnitude(image);
            for (pixel, &value) in image.iter().enumerate() {
                let colour = colour_of(value, greys, largest);
                let (y, x) = (top + pixel / self.width * self.zoom, left + pixel % self.width * self.zoom);
                (y..y + self.zoom).for_each(|y| canvas[y * width + x..][..self.zoom].fill(colour.0));
            }
        }
        Ok(encode(canvas.as_flattened(), width as u32, height as u32)
            .expect("the size is checked and memory does not fail"))
    }

    /// Writes a PNG file.
    ///
    /// # Errors
    /// As for [`Self::to_png`], or if the file cannot be written.
    pub fn write_png(&self, path: impl AsRef<Path>, images: &DMatrix<f64>) -> Result<(), PictureError> {
        let path = path.as_ref();
        let png = self.to_png(images)?;
        Ok(write_atomically(path, |file| file.write_all(&png))?)
    }

    fn check(&self, images: &DMatrix<f64>) -> Result<(), PictureError> {
        let Self { height, width, .. } = *self;
        if height.checked_mul(width) != Some(images.ncols()) {
            return Err(PictureError::ImageShape { height, width, values: images.ncols() });
        }
        let counts = [
            ("image", images.nrows()),
            ("value in each image", images.ncols()),
            ("column", self.columns.unwrap_or(1)),
            ("pixel for each value", self.zoom),
        ];
        if let Some(&(what, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(PictureError::Empty { what });
        }
        match self.scale {
            Scale::Range { black, white } if !(black.is_finite() && white.is_finite() && black < white) => {
                Err(PictureError::BadRange { black, white })
            }
            _ => Ok(()),
        }
    }
}

/// A grey if there is a range for greys, and otherwise a signed colour that is full at `largest`.
fn colour_of(value: f64, greys: Option<Extent>, largest: f64) -> Colour {
    match greys {
        _ if value.is_nan() => Colour::MISSING,
        Some(range) => Colour::BLACK.towards(Colour::WHITE, range.position(value)),
        None => Colour::WHITE.towards(Colour::of_sign(value), value.abs() / largest),
    }
}

fn encode(rgb: &[u8], width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    writer.finish()?;
    Ok(bytes)
}
