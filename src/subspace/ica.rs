//! ica
