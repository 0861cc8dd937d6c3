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

/// The coarsest quantization, in grey levels of the reduced plane, that matching puts up with:
/// the largest at which `examples/shortcut_cost.rs` finds a loss of under half a point.
pub const TOLERANCE: f32 = 1.5;

/// Columns of the face grid.
pub const GRID_WIDTH: usize = 44;
/// Rows of the face grid.
pub const GRID_HEIGHT: usize = 52;
