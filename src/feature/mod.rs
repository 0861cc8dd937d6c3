//! From a face to a vector of numbers; a file for each method.

pub mod coefficients;
pub mod compact;
pub mod dct;
pub mod dual_tree;
pub mod local;
pub mod neural;
pub mod texture;
pub mod wavelet;
