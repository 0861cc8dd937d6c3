//! The papers' mathematics against other libraries' results and the papers' own figures.
//!
//! `scripts/make-reference` writes the results in `tests/reference`.

mod accuracy;
mod metrics;
mod subspaces;
mod texture;
mod transforms;

use std::collections::HashMap;

use ndarray::Array2;

/// The named matrices of one file of reference results.
fn reference(name: &str) -> HashMap<String, Array2<f32>> {
    let path = format!("{}/tests/reference/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Holds each value within `tolerance` of its reference, relatively so above 1.
#[track_caller]
fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f32>,
    expected: impl IntoIterator<Item = &'a f32>,
    tolerance: f32,
    what: &str,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len(), "{what}");
    for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        let allowed = tolerance * expected.abs().max(1.0);
        assert!((found - expected).abs() <= allowed, "{what}[{index}]: {found}, not {expected}");
    }
}

/// Describes each frame with a feature module's extractor: a row for each.
macro_rules! describe {
    ($feature:ident, $options:expr, $frames:expr) => {{
        let frames: &[crate::plane::Plane] = $frames;
        let size = [frames[0].ncols(), frames[0].nrows()];
        let extractor = $feature::Extractor::new($options, size).unwrap();
        let mut rows = ndarray::Array2::from_elem((frames.len(), extractor.len()), f32::NAN);
        for (frame, mut row) in frames.iter().zip(rows.rows_mut()) {
            extractor.describe(frame, row.as_slice_mut().unwrap());
        }
        rows
    }};
}
use describe;
