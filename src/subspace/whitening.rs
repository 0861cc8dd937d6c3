//! whitening
