//! A JPEG (T.81) decoder that stops at the quantized DCT coefficients.
//!
//! `syntax` walks every marker of a file, `plan` picks the scans that a request needs, `entropy`
//! decodes them, and a `job` carries one file through those steps while the [`Decoder`] keeps
//! several under way at once. `docs/jpeg.md` tells how, and what is read.

mod coefficients;
mod colour;
mod decoder;
mod description;
mod entropy;
mod job;
mod limits;
mod orientation;
mod plan;
mod syntax;
#[cfg(test)]
mod tests;
mod view;

pub use coefficients::Coefficients;
pub(crate) use colour::Colour;
pub use decoder::Decoder;
pub use description::describe;
pub(crate) use orientation::Orientation;
pub(crate) use syntax::{Structure, marker};
pub(crate) use view::View;
