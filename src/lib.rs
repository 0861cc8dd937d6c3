//! Matches face photographs straight from their JPEG 2000 and JPEG coefficients.

pub mod codec;
pub mod container;
pub mod eval;
pub mod face;
pub mod feature;
pub mod limits;
pub mod linalg;
pub mod pixel;
pub mod plane;
pub mod report;
pub mod search;
pub mod simd;
pub mod source;
pub mod subspace;
pub mod transform;
