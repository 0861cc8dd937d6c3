//! From features to short templates; a file for each way to train that map.

pub mod ica;
pub mod kernel;
mod lanczos;
pub mod lda;
pub mod pca;
pub mod projection;
pub mod whitening;
