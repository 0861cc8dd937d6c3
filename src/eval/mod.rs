//! Measures of accuracy, and the protocols that they are taken under.
//!
//! The measures work from ranks and distances, whatever matcher gave them.

pub mod preprocess;
pub mod quality;
pub mod ranks;
pub mod split;
pub mod statistics;
pub mod tradeoff;
