//! Finds the eyes of a portrait.
//!
//! A linear detector slides over the likely places and sizes. Its best proposals are moved onto
//! the face by regression (Xiong and De la Torre, 2013, "Supervised Descent Method") and judged by
//! a second detector. `scripts/train-locator` learns all the weights from `corpora/orl`, and
//! holds the same windows.

use std::sync::LazyLock;

use fearless_simd::{Simd, prelude::*};

use super::patch::{CHANNELS, COLUMNS, Patch};
use super::pose::{Frame, Pose};
use super::pyramid::{Pyramid, Window};

/// Eye distances that the detector tries, as shares of the shorter side, the commonest first.
const SCALES: [f32; 8] = [0.256, 0.297, 0.344, 0.19, 0.22, 0.399, 0.463, 0.537];
/// The rest are tried only if these few give no convincing face.
const COMMON_SCALES: usize = 3;
/// Places that it tries at each of them, across and down, one sample apart.
const SHIFTS: [usize; 2] = [8, 12];
/// Columns and rows of the detector, which fills [`SEARCH`] as it slides.
const DETECTOR: [usize; 2] = [COLUMNS - 1 - SHIFTS[0], SEARCH.rows - 1 - SHIFTS[1]];
/// The window that holds all the places of one scale.
const SEARCH: Window = Window { eye_distance: 6.0, eye_line: 11.5, rows: 28 };
/// The window of the first regression and of the judge.
const ROUGH: Window = Window { eye_distance: 9.0, eye_line: 9.0, rows: 26 };
/// The window of the last regression.
const FINE: Window = Window { eye_distance: 12.0, eye_line: 9.0, rows: 28 };
/// The most times that a regression is applied. Faint features need more steps than strong ones.
const STEPS: usize = 5;
/// A regression has arrived when a step moves the eyes by less than this many of its samples.
const ARRIVED: f32 = 0.4;
/// The most proposals that are judged.
const PROPOSALS: usize = 8;
/// No further proposal is judged after one scores this much.
const CONVINCING: f32 = 1.0;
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
    let mut proposals = Proposals::default();
    let mut best = Sighting { pose: usual_pose(frame, USUAL_SCALE), score: f32::MIN };
    for attempt in 0..PROPOSALS {
        let scales = if attempt == 0 { COMMON_SCALES } else { SCALES.len() };
        while proposals.scales_tried < scales {
            proposals.try_next_scale(simd, frame, pyramid, patch);
        }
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
    best
}

/// Moves a pose that is nearly right to where it would be for any other photograph of that face.
#[inline(always)]
pub(super) fn refine<S: Simd>(
    simd: S,
    pyramid: &mut Pyramid,
    patch: &mut Patch,
    pose: Pose,
) -> Pose {
    descend(simd, pyramid, patch, pose, FINE, &WEIGHTS.fine)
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
        let [right, down, growth, roll] = correction.map(|part| part * part);
        if (right + down + (growth + roll) / 4.0).sqrt() * window.eye_distance < ARRIVED {
            break;
        }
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
        (pose.centre[0] - USUAL_CENTRE[0] * frame.extent[0]) / scale / 0.5,
        (pose.centre[1] / frame.extent[1] - USUAL_CENTRE[1]) / 0.12,
        (scale - USUAL_SCALE) / (scale + USUAL_SCALE) / 0.25,
        pose.axis[1] / scale / 0.25,
    ];
    deviations.iter().map(|deviation| deviation * deviation).sum::<f32>() / 2.0
}

/// Places at one scale.
const PLACES: usize = SHIFTS[0] * SHIFTS[1];

/// The detector's score, less the penalty, at every place that it has tried.
struct Proposals {
    scales_tried: usize,
    xs: [[f32; PLACES]; SCALES.len()],
    ys: [[f32; PLACES]; SCALES.len()],
    scores: [[f32; PLACES]; SCALES.len()],
}

impl Default for Proposals {
    fn default() -> Self {
        Self { scales_tried: 0, xs: [[0.0; _]; _], ys: [[0.0; _]; _], scores: [[0.0; _]; _] }
    }
}

impl Proposals {
    #[inline(always)]
    fn try_next_scale<S: Simd>(
        &mut self,
        simd: S,
        frame: Frame,
        pyramid: &mut Pyramid,
        patch: &mut Patch,
    ) {
        let index = self.scales_tried;
        self.scales_tried += 1;
        let usual = usual_pose(frame, SCALES[index]);
        patch.read(simd, pyramid, usual, SEARCH);
        let rows = patch.slide::<S, { DETECTOR[1] }, { SHIFTS[1] }>(simd, &WEIGHTS.detector);
        let scores = &mut self.scores[index];
        for (row, scores) in rows.into_iter().zip(scores.chunks_exact_mut(SHIFTS[0])) {
            row.store_slice(scores);
        }
        let pitch = SCALES[index] / SEARCH.eye_distance;
        let offset =
            |shift: usize, shifts: usize| pitch * (shift as f32 - (shifts - 1) as f32 / 2.0);
        for (at, score) in scores.iter_mut().enumerate() {
            let x = usual.centre[0] + offset(at % SHIFTS[0], SHIFTS[0]);
            let y = usual.centre[1] + offset(at / SHIFTS[0], SHIFTS[1]);
            (self.xs[index][at], self.ys[index][at]) = (x, y);
            *score -= penalty(frame, Pose { centre: [x, y], ..usual });
        }
    }

    /// Withdraws the best proposal, and with it those from which regression would reach the same
    /// face.
    #[inline(always)]
    fn take_best(&mut self) -> Pose {
        let scores = self.scores[..self.scales_tried].as_flattened();
        let highest = scores.iter().copied().fold(f32::MIN, f32::max);
        let best = scores.iter().position(|&score| score == highest).unwrap_or(0);
        let (index, at) = (best / PLACES, best % PLACES);
        let (centre, scale) = ([self.xs[index][at], self.ys[index][at]], SCALES[index]);
        let alike = |&index: &usize| (SCALES[index] - scale).abs() < 0.2 * scale;
        for index in (0..self.scales_tried).filter(alike) {
            for (at, score) in self.scores[index].iter_mut().enumerate() {
                let (x, y) = (self.xs[index][at] - centre[0], self.ys[index][at] - centre[1]);
                *score = if x * x + y * y < (0.27 * scale).powi(2) { f32::MIN } else { *score };
            }
        }
        Pose { centre, axis: [scale, 0.0] }
    }
}
