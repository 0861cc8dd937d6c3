//! Finds the face of a photograph, with two small networks.
//!
//! Each is shown a window at a guessed pose, and answers with a correction and the log-odds that a
//! face is within its reach. One reaches far and the other is exact. An ordinary portrait takes one
//! look from each. Only if that does not convince are other places and sizes searched.

use std::sync::LazyLock;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::pose::{Frame, Pose};
use super::pyramid::{Pyramid, Window};
use super::{Face, Thumbnail};
use crate::network::{self, Network, SAMPLES, standardise};
use crate::simd::dispatch;

/// A network and its window. `training/train_locator.py` trains both, and has the same figures.
pub(crate) struct Stage {
    pub network: LazyLock<Network>,
    window: Window,
}

pub(crate) static ROUGH: Stage = Stage {
    network: network::embedded!("rough.i8"),
    window: Window { columns: 28, rows: 36, eye_distance: 7.5, eye_line: 16.0 },
};
pub(crate) static FINE: Stage = Stage {
    network: network::embedded!("fine.i8"),
    window: Window { columns: 36, rows: 36, eye_distance: 14.0, eye_line: 13.0 },
};
/// What the networks' outputs are multiplied by to give a correction and log-odds.
const CORRECTION_UNIT: f32 = 0.125;
const SCORE_UNIT: f32 = 4.0;

/// Where passports have the point between the eyes, as shares of the width and height.
const USUAL_CENTRE: [f32; 2] = [0.5, 0.44];
/// Their eye distance, as a share of the shorter side.
const USUAL_SCALE: f32 = 0.29;
/// The eye distances of a search, largest first: the main face of a photograph is the largest.
const SCALES: [f32; 4] = [0.5, USUAL_SCALE, 0.18, 0.115];
/// The distance between the places of a search, across and down, in eye distances.
const SPACING: [f32; 2] = [0.9, 1.1];
/// The places of one scale that get an exact look.
const SHORTLIST: usize = SAMPLES;
/// The most exact looks at one place. Another is taken while the eyes move by more than
/// [`SETTLED`] of their distance.
const LOOKS: usize = 3;
const SETTLED: f32 = 0.17;
/// The score at which the search ends, and the least score of a face. Nearly all portraits reach
/// the first, which clutter seldom does.
const CONVINCING: f32 = 6.0;
const POSSIBLE: f32 = 0.0;
/// Given eyes may be moved by this share of their distance; if the network goes further, they stand.
const LEEWAY: f32 = 0.2;
/// Photographs that are looked at together.
const AT_ONCE: usize = 4 * SAMPLES;

/// Whether faces are brought to a common position and size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    /// By the eyes, given or found, except in photographs that have no face to be found.
    #[default]
    Auto,
    /// Never: the whole frame is taken for the face.
    None,
}

/// A pose in one of the photographs at hand.
#[derive(Clone, Copy)]
struct Guess {
    photograph: usize,
    pose: Pose,
    /// The log-odds of a face, by the last look.
    score: f32,
}

impl Guess {
    fn level(photograph: usize, centre: [f32; 2], scale: f32) -> Self {
        Self { photograph, pose: Pose { centre, axis: [scale, 0.0] }, score: 0.0 }
    }
}

/// Working memory for finding faces, to be reused from batch to batch.
pub struct Locator {
    level: Level,
    pyramids: Vec<Pyramid>,
    grey: Vec<f32>,
    pictures: Vec<u8>,
    network: network::Scratch,
}

impl Default for Locator {
    fn default() -> Self {
        Self::at(crate::simd::level())
    }
}

impl Locator {
    pub(super) fn at(level: Level) -> Self {
        let network = network::Scratch::at(level);
        Self { level, pyramids: Vec::new(), grey: Vec::new(), pictures: Vec::new(), network }
    }

    /// Finds the face of each thumbnail. The result for one depends on no other.
    pub fn locate(&mut self, thumbnails: Vec<Thumbnail>, align: Align) -> Vec<Face> {
        let unplaced = thumbnails.into_iter().map(|thumbnail| Face { thumbnail, place: None });
        let mut faces: Vec<_> = unplaced.collect();
        if align == Align::Auto {
            faces.chunks_mut(AT_ONCE).for_each(|faces| self.place(faces));
        }
        faces
    }

    fn place(&mut self, faces: &mut [Face]) {
        self.pyramids.resize_with(faces.len().max(self.pyramids.len()), Pyramid::default);
        let (mut frames, mut given, mut guesses) = (Vec::new(), Vec::new(), Vec::new());
        for (photograph, face) in faces.iter().enumerate() {
            let (view, _) = face.thumbnail.nearest_view();
            frames.push(Frame::of(view.image_size()));
            let Some(frame) = frames[photograph] else { continue };
            self.pyramids[photograph].load(view, frame);
            let centre = [0, 1].map(|axis| USUAL_CENTRE[axis] * frame.extent[axis]);
            match view.given_eyes().and_then(|eyes| frame.pose(eyes)) {
                Some(pose) => given.push(Guess { photograph, pose, score: 0.0 }),
                None => guesses.push(Guess::level(photograph, centre, USUAL_SCALE)),
            }
        }

        // Given eyes are refined too, or they would not agree with those found in other images.
        let mut refined = given.clone();
        self.refine(&mut refined);
        for (given, refined) in given.into_iter().zip(refined) {
            let agrees = refined.score >= POSSIBLE && given.pose.distance(refined.pose) <= LEEWAY;
            let Guess { photograph, pose, .. } = if agrees { refined } else { given };
            faces[photograph].place = frames[photograph].zip(Some(pose));
        }

        self.look(&ROUGH, &mut guesses);
        self.refine(&mut guesses);
        for guess in guesses {
            faces[guess.photograph].place = frames[guess.photograph].and_then(|frame| {
                let best = self.search(frame, guess);
                (best.score >= POSSIBLE).then_some((frame, best.pose))
            });
        }
    }

    /// Tries ever smaller faces all over the frame, until one convinces. `best` is the best so far.
    fn search(&mut self, frame: Frame, mut best: Guess) -> Guess {
        for scale in SCALES {
            if best.score >= CONVINCING {
                break;
            }
            let places = |axis: usize| {
                // The eyes lie at least their own distance from the edges.
                let room = (frame.extent[axis] - 2.0 * scale).max(0.0);
                let count = (room / (SPACING[axis] * scale)).ceil().max(1.0);
                (0..count as usize).map(move |at| scale + room * (at as f32 + 0.5) / count)
            };
            let centres = places(1).flat_map(|y| places(0).map(move |x| [x, y]));
            let mut guesses: Vec<_> =
                centres.map(|centre| Guess::level(best.photograph, centre, scale)).collect();
            self.look(&ROUGH, &mut guesses);
            guesses.sort_by(|a, b| b.score.total_cmp(&a.score));
            guesses.truncate(SHORTLIST);
            self.look(&ROUGH, &mut guesses);
            self.refine(&mut guesses);
            for guess in guesses {
                best = if guess.score > best.score { guess } else { best };
            }
        }
        best
    }

    /// Takes exact looks from each guess until it settles.
    fn refine(&mut self, guesses: &mut [Guess]) {
        let mut moving: Vec<usize> = (0..guesses.len()).collect();
        for _ in 0..LOOKS {
            let mut moved: Vec<_> = moving.iter().map(|&at| guesses[at]).collect();
            self.look(&FINE, &mut moved);
            let mut moved = moved.into_iter();
            moving.retain(|&at| {
                let before = std::mem::replace(&mut guesses[at], moved.next().expect("one each"));
                before.pose.distance(guesses[at].pose) > SETTLED
            });
        }
    }

    /// Corrects and scores each guess.
    fn look(&mut self, stage: &Stage, guesses: &mut [Guess]) {
        let Self { level, pyramids, grey, pictures, network } = self;
        grey.resize(stage.window.len(), 0.0);
        pictures.resize(guesses.len() * grey.len(), 0);
        for (guess, picture) in guesses.iter().zip(pictures.chunks_mut(grey.len())) {
            dispatch!(*level, _ => {
                pyramids[guess.photograph].sample(guess.pose, stage.window, grey);
                standardise(grey, stage.window.columns, picture);
            });
        }
        let mut answers = vec![[0.0; 5]; guesses.len()];
        stage.network.run(pictures, answers.as_flattened_mut(), network);
        for (guess, [correction @ .., score]) in guesses.iter_mut().zip(answers) {
            let correction = correction.map(|part| (part * CORRECTION_UNIT).clamp(-1.0, 1.0));
            (guess.pose, guess.score) = (guess.pose.corrected(correction), score * SCORE_UNIT);
        }
    }
}
