//! Finds the eyes of a portrait.
//!
//! A linear detector slides over the likely places and sizes. Its best proposals are moved onto
//! the face by regression (Xiong and De la Torre, 2013, "Supervised Descent Method") and judged by
//! a second detector. `scripts/train_locator.py` learns all the weights from `corpora/orl`, and
//! holds the same windows.

use std::sync::LazyLock;

use fearless_simd::{Simd, prelude::*};

use super::patch::{CHANNELS, COLUMNS, Patch};
use super::pose::{Frame, Pose};
use super::pyramid::{Pyramid, Window};

/// Eye distances that the detector tries, as shares of the shorter side.
const SCALES: [f32; 7] = [0.19, 0.22, 0.256, 0.297, 0.344, 0.399, 0.463];
/// Places that it tries at each of them, across and down, one sample apart.
const SHIFTS: [usize; 2] = [8, 12];
/// Columns and rows of the detector.
const DETECTOR: [usize; 2] = [15, 15];
/// The window that holds all the places of one scale.
const SEARCH: Window = Window { eye_distance: 6.0, eye_line: 11.5, rows: 28 };
/// The window of the first regression and of the judge.
const ROUGH: Window = Window { eye_distance: 9.0, eye_line: 9.0, rows: 26 };
/// The window of the last regression.
const FINE: Window = Window { eye_distance: 12.0, eye_line: 9.0, rows: 28 };
/// Times that each regression is applied.
const STEPS: usize = 2;
/// The most proposals that are judged.
const PROPOSALS: usize = 8;
/// No further proposal is judged after one scores this much.
const CONVINCING: f32 = 0.7;
/// Where portraits have the point between the eyes, as shares of the width and height.
const USUAL_CENTRE: [f32; 2] = [0.5, 0.44];
/// The usual eye distance of a passport photograph.
const USUAL_SCALE: f32 = 0.29;

/// The best pose in a photograph.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    pub pose: Pose,
    /// The judge's score less a penalty for an unusual pose. It was trained to give at least 1 to
    /// a face and at most -1 to anything else.
    pub score: f32,
}

/// Linear functions in the layout of [`Patch::slide`] and [`Patch::apply`].
struct Weights {
    detector: Vec<f32>,
    judge: Vec<f32>,
    rough: [Vec<f32>; 4],
    fine: [Vec<f32>; 4],
}

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    let bytes = include_bytes!("locator.f32").as_chunks().0;
    let mut values = bytes.iter().map(|&value| f32::from_le_bytes(value));
    let mut function = |samples: usize| values.by_ref().take(CHANNELS * samples + 1).collect();
    let samples = |window: Window| COLUMNS * (window.rows - 2);
    Weights {
        detector: function(DETECTOR[0] * DETECTOR[1]),
        judge: function(samples(ROUGH)),
        rough: std::array::from_fn(|_| function(samples(ROUGH))),
        fine: std::array::from_fn(|_| function(samples(FINE))),
    }
});

/// Searches the thumbnail that `pyramid` holds.
#[inline(always)]
pub(super) fn locate<S: Simd>(
    simd: S,
    frame: Frame,
    pyramid: &mut Pyramid,
    patch: &mut Patch,
) -> Sighting {
    let weights = &*WEIGHTS;
    let mut proposals = Proposals::new(simd, frame, pyramid, patch, &weights.detector);
    let mut best = Sighting { pose: usual_pose(frame, USUAL_SCALE), score: f32::MIN };
    for _ in 0..PROPOSALS {
        let pose = descend(simd, pyramid, patch, proposals.take_best(), ROUGH, &weights.rough);
        patch.read(simd, pyramid, pose, ROUGH);
        let score = patch.apply(simd, &weights.judge) - penalty(frame, pose);
        if score > best.score {
            best = Sighting { pose, score };
        }
        if best.score >= CONVINCING {
            break;
        }
    }
    Sighting { pose: descend(simd, pyramid, patch, best.pose, FINE, &weights.fine), ..best }
}

/// Moves `pose` towards the face by what `regression` makes of `window`.
#[inline(always)]
fn descend<S: Simd>(
    simd: S,
    pyramid: &mut Pyramid,
    patch: &mut Patch,
    mut pose: Pose,
    window: Window,
    regression: &[Vec<f32>; 4],
) -> Pose {
    for _ in 0..STEPS {
        patch.read(simd, pyramid, pose, window);
        let mut correction = [0.0; 4];
        for (part, function) in correction.iter_mut().zip(regression) {
            *part = patch.apply(simd, function).clamp(-0.25, 0.25);
        }
        pose = pose.corrected(correction);
    }
    pose
}

fn usual_pose(frame: Frame, scale: f32) -> Pose {
    let centre = [USUAL_CENTRE[0] * frame.extent[0], USUAL_CENTRE[1] * frame.extent[1]];
    Pose { centre, axis: [scale, 0.0] }
}

/// A Gaussian prior on the pose, as a negative logarithm.
#[inline(always)]
fn penalty(frame: Frame, pose: Pose) -> f32 {
    let scale = pose.scale();
    let deviations = [
        (pose.centre[0] / frame.extent[0] - USUAL_CENTRE[0]) / 0.1,
        (pose.centre[1] / frame.extent[1] - USUAL_CENTRE[1]) / 0.12,
        (scale - USUAL_SCALE) / (scale + USUAL_SCALE) / 0.25,
        pose.axis[1] / scale / 0.25,
    ];
    deviations.iter().map(|deviation| deviation * deviation).sum::<f32>() / 2.0
}

const PLACES: usize = SCALES.len() * SHIFTS[0] * SHIFTS[1];

/// Every place that the detector tried, with its score.
struct Proposals {
    xs: [f32; PLACES],
    ys: [f32; PLACES],
    scales: [f32; PLACES],
    scores: [f32; PLACES],
}

impl Proposals {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        frame: Frame,
        pyramid: &mut Pyramid,
        patch: &mut Patch,
        detector: &[f32],
    ) -> Self {
        let mut all = Self { xs: [0.0; _], ys: [0.0; _], scales: [0.0; _], scores: [0.0; _] };
        for (index, scale) in SCALES.into_iter().enumerate() {
            let usual = usual_pose(frame, scale);
            patch.read(simd, pyramid, usual, SEARCH);
            let scores = patch.slide::<S, { DETECTOR[1] }, { SHIFTS[1] }>(simd, detector);
            let pitch = scale / SEARCH.eye_distance;
            // The first place has the detector in the corner of the window, inside its border.
            let left =
                usual.centre[0] + pitch * (1.0 + (DETECTOR[0] as f32 - COLUMNS as f32) / 2.0);
            let top = usual.centre[1] - pitch * (SHIFTS[1] - 1) as f32 / 2.0;
            for (row, scores) in scores.into_iter().enumerate() {
                for (column, score) in scores.to_array().into_iter().enumerate() {
                    let at = (index * SHIFTS[1] + row) * SHIFTS[0] + column;
                    all.xs[at] = left + pitch * column as f32;
                    all.ys[at] = top + pitch * row as f32;
                    all.scales[at] = scale;
                    all.scores[at] = score;
                }
            }
        }
        for at in 0..PLACES {
            all.scores[at] -= penalty(frame, all.pose(at));
        }
        all
    }

    #[inline(always)]
    fn pose(&self, at: usize) -> Pose {
        Pose { centre: [self.xs[at], self.ys[at]], axis: [self.scales[at], 0.0] }
    }

    /// Withdraws the best proposal, and with it those from which regression would reach the same
    /// face.
    #[inline(always)]
    fn take_best(&mut self) -> Pose {
        let highest = self.scores.iter().copied().fold(f32::MIN, f32::max);
        let best = self.pose(self.scores.iter().position(|&score| score == highest).unwrap_or(0));
        let scale = best.axis[0];
        for at in 0..PLACES {
            let (x, y) = (self.xs[at] - best.centre[0], self.ys[at] - best.centre[1]);
            let near = x * x + y * y < (0.27 * scale).powi(2);
            let alike = (self.scales[at] - scale).abs() < 0.2 * scale;
            self.scores[at] = if near & alike { f32::MIN } else { self.scores[at] };
        }
        best
    }
}
