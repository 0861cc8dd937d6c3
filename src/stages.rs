//! The single stages that `benches/` and `examples/shortcut_cost.rs` measure. They are no part of
//! the API.

pub use crate::face::{Locator, PLANE_SIDE};
pub use crate::feature::{compact, local};
pub use crate::pixel::{jpeg, jpeg2000};
pub use crate::subspace::projection::{Projection, SparseRows};
pub use crate::subspace::whitening;
pub use crate::transform::resample::resize;
