//! The default method: the project's own network, on a window of the thumbnail.
//!
//! `docs/model-card.md` says what it learnt from, and how often it errs.

use std::sync::LazyLock;

use crate::face::{Face, Window};
use crate::network::{self, Network, standardise};
use crate::simd::dispatch;

/// From the forehead to the chin. `training/geometry.py` has the same figures.
pub const WINDOW: Window = Window { columns: 52, rows: 52, eye_distance: 20.0, eye_line: 18.0 };

/// The network. Its outputs come in order of variance, so the first few make a shorter template.
pub static NETWORK: LazyLock<Network> = network::embedded!("compact.i8");

/// Shares of the pairs of strangers, and the distance that each falls within, in whichever group has
/// the nearest strangers. `training/measure_groups.py` prints them.
pub const STRANGERS: [(f32, f32); 8] = [
    (0.005, 1.034),
    (0.01, 1.068),
    (0.02, 1.106),
    (0.05, 1.161),
    (0.1, 1.21),
    (0.25, 1.285),
    (0.5, 1.358),
    (1.0, 1.6),
];
/// Below the first of those, the share goes as the distance to this power.
pub const TAIL_EXPONENT: f64 = 20.0;
/// About the standard deviation of the logarithms of their distances. It sets the lead that a match
/// needs over its crowd, so it is chosen for the rates that `scripts/measure-decisions` prints.
pub const SPREAD: f32 = 0.047;

/// The network's inputs for `faces`, one after another.
pub fn pictures(faces: &[Face]) -> Vec<u8> {
    let mut pictures = vec![0; faces.len() * WINDOW.len()];
    for (face, picture) in faces.iter().zip(pictures.chunks_mut(WINDOW.len())) {
        let grey = face.cut(WINDOW);
        let grey = grey.as_slice().expect("standard layout");
        dispatch!(crate::simd::level(), _ => standardise(grey, WINDOW.columns, picture));
    }
    pictures
}

/// Writes a template of `dims` values and unit length to `rows` for each of `pictures`.
pub fn embed(pictures: &[u8], dims: usize, rows: &mut [f32], scratch: &mut network::Scratch) {
    let mut outputs = vec![0.0; pictures.len() / WINDOW.len() * NETWORK.outputs()];
    NETWORK.run(pictures, &mut outputs, scratch);
    for (row, outputs) in rows.chunks_mut(dims).zip(outputs.chunks(NETWORK.outputs())) {
        let length = outputs[..dims].iter().map(|value| value * value).sum::<f32>().sqrt();
        let gain = length.max(f32::MIN_POSITIVE).recip();
        row.iter_mut().zip(outputs).for_each(|(value, output)| *value = output * gain);
    }
}
