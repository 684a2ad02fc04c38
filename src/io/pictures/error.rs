//! Why a picture could not be made.

use crate::io::FileError;

/// Why a picture could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The file could not be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The matrix does not have one column for each pixel.
    #[error("images of {height} by {width} pixels cannot be made from rows of {values} values")]
    ImageShape {
        /// The stated height.
        height: usize,
        /// The stated width.
        width: usize,
        /// The matrix's number of columns.
        values: usize,
    },
    /// Something that must be positive is 0.
    #[error("a grid of images needs at least one {what}")]
    Empty {
        /// What there is none of.
        what: &'static str,
    },
    /// The range of values is empty, reversed or not finite.
    #[error("the range from {black} to {white} must be finite and increasing")]
    BadRange {
        /// The value for black.
        black: f64,
        /// The value for white.
        white: f64,
    },
    /// The picture would have too many pixels.
    #[error("the picture would have more than {limit} pixels; draw fewer images or zoom less")]
    TooLarge {
        /// The most pixels in a picture.
        limit: usize,
    },
    /// There is not one name for each visible unit.
    #[error("{names} names were given for {units} visible units")]
    NameCount {
        /// The number of names.
        names: usize,
        /// The number of visible units.
        units: usize,
    },
}
