//! Bounds on kernel PCA's input.

use std::ops::RangeInclusive;

/// The polynomial kernel's degree.
pub const DEGREE: RangeInclusive<f64> = 1.0..=32.0;
/// The Gaussian kernel's width and the sigmoid kernel's gain.
pub const RELATIVE_SCALE: RangeInclusive<f64> = 0.001..=1000.0;
