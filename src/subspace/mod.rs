//! From features to short templates; a file for each way to train that map.

pub mod ica;
pub mod kernel;
pub mod lda;
pub mod pca;
pub mod whitening;
