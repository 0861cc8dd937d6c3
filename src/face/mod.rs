//! From a reduced plane of any codec to the face grid: thumbnail, eyes, crop.
//!
//! `docs/recognition.md` explains the method.

mod framer;
mod locator;
mod patch;
mod pose;
mod pyramid;
#[cfg(test)]
mod tests;
mod thumbnail;

pub use framer::{Align, Framer, Scratch};
pub use thumbnail::Thumbnail;

/// The fewest samples along the shorter side of a plane that make a good [`Thumbnail`]. Passport
/// photographs have them at 1/8 scale.
pub const PLANE_SIDE: usize = 48;

/// The coarsest quantization, in grey levels of the reduced plane, that matching puts up with.
pub const TOLERANCE: f32 = 0.0;

/// Columns of the face grid.
pub const GRID_WIDTH: usize = 44;
/// Rows of the face grid.
pub const GRID_HEIGHT: usize = 52;
