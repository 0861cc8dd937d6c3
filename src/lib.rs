//! Matches face photographs straight from their JPEG 2000 and JPEG coefficients.
//!
//! The decoders in [`codec`] stop after entropy decoding, and skip the components, resolutions and
//! bit-planes that recognition does not need. A [`Gallery`] trains a [`Model`] on known faces and
//! finds the nearest of them for each probe:
//!
//! ```
//! use coeface::search::Strategy;
//! use coeface::source::Source;
//! use coeface::{Gallery, Outcome, Settings};
//!
//! let settings = Settings::default();
//! let gallery = Gallery::from_source("corpora/demo/gallery", &settings, Strategy::Auto, |_| {})?;
//!
//! let mut right = 0;
//! gallery.identify(Source::open("corpora/demo/probes".as_ref())?, 1, |outcome| {
//!     match outcome {
//!         Outcome::Done { identity, value: found, .. } => {
//!             right += usize::from(found[0].label == identity.label);
//!         }
//!         Outcome::Skipped(skip) => eprintln!("{skip}"),
//!         Outcome::PassedOver => {}
//!     }
//!     Ok::<_, coeface::Error>(())
//! })?;
//! assert!(right >= 190);
//! # Ok::<_, coeface::Error>(())
//! ```
//!
//! Jobs use as many threads as rayon's current pool has.

pub mod bench;
pub mod codec;
pub mod container;
mod decision;
pub mod dedupe;
mod error;
pub mod eval;
pub mod examine;
pub mod face;
pub mod feature;
pub mod gallery;
mod groups;
pub mod job;
pub mod limits;
pub mod linalg;
pub mod model;
pub mod pixel;
pub mod plane;
pub mod report;
pub mod search;
mod shard;
pub mod simd;
pub mod source;
pub mod subspace;
pub mod transform;

pub use decision::Decision;
pub use error::Error;
pub use face::Align;
pub use gallery::{Candidate, Gallery};
pub use job::{Domain, Input, Outcome};
pub use model::{FEWEST_PEOPLE, Labels, Method, Model, Parameters, Settings};
pub use shard::Shard;
pub use simd::instruction_set;
