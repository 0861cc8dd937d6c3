//! Bounds on the memory that experiments take.

/// Distances of one kind, mated or not, that are kept for the error rates. FERET's 2,345 probes
/// against its gallery of 1,196 fit; past this, an even sample is kept.
pub const DISTANCES: usize = 1 << 22;

/// Bytes of images that are held in memory: 130,000 preprocessed faces.
pub const HELD_BYTES: usize = 1 << 31;
