//! One look at a guessed pose, by one of the locator's three networks.
//!
//! Each is shown a window, and answers with a correction to the pose and the log-odds that a face is
//! within its reach. `training/train_locator.py` trains them, and has the same figures.

use std::sync::LazyLock;

use fearless_simd::Level;

use super::Thumbnail;
use super::pose::{Frame, Pose};
use super::pyramid::{Pyramid, Window};
use crate::network::{self, Network, standardise};
use crate::simd::dispatch;

/// A network and its window.
pub(crate) struct Stage {
    pub network: LazyLock<Network>,
    window: Window,
}

/// It reaches far.
pub(crate) static ROUGH: Stage = Stage {
    network: network::embedded!("rough.i8"),
    window: Window { columns: 28, rows: 36, eye_distance: 7.5, eye_line: 16.0 },
};
/// It is exact.
pub(crate) static FINE: Stage = Stage {
    network: network::embedded!("fine.i8"),
    window: Window { columns: 36, rows: 36, eye_distance: 14.0, eye_line: 13.0 },
};
/// It is larger, and tells a face from other things where the others are in doubt.
pub(crate) static JUDGE: Stage = Stage {
    network: network::embedded!("judge.i8"),
    window: Window { columns: 44, rows: 52, eye_distance: 14.0, eye_line: 21.0 },
};

/// What the networks' outputs are multiplied by to give a correction and log-odds.
const CORRECTION_UNIT: f32 = 0.125;
const SCORE_UNIT: f32 = 4.0;
/// The most exact looks at one place. Another is taken while the eyes move by more than
/// [`SETTLED`] of their distance.
const LOOKS: usize = 3;
const SETTLED: f32 = 0.17;
/// A few samples from the brows to the chin, and the grey levels that they span on any face.
const GLANCE: Window = Window { columns: 8, rows: 8, eye_distance: 4.0, eye_line: 2.5 };
const LEAST_CONTRAST: f32 = 8.0;

/// A pose in one of the photographs at hand.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub photograph: usize,
    pub pose: Pose,
    /// The log-odds of a face, by the last look.
    pub score: f32,
    /// The log-odds that the face has been squeezed from top to bottom.
    pub squeezed: f32,
}

impl Guess {
    pub fn new(photograph: usize, pose: Pose) -> Self {
        Self { photograph, pose, score: 0.0, squeezed: 0.0 }
    }
}

/// The photographs at hand, and the working memory for looking at them.
pub(super) struct Looker {
    level: Level,
    pyramids: Vec<Pyramid>,
    grey: Vec<f32>,
    pictures: Vec<u8>,
    network: network::Scratch,
}

impl Looker {
    pub fn at(level: Level) -> Self {
        let network = network::Scratch::at(level);
        Self { level, pyramids: Vec::new(), grey: Vec::new(), pictures: Vec::new(), network }
    }

    /// Makes `view` the photograph with this number.
    pub fn load(&mut self, photograph: usize, view: &Thumbnail, frame: Frame) {
        self.pyramids.resize_with(self.pyramids.len().max(photograph + 1), Pyramid::default);
        self.pyramids[photograph].load(view, frame);
    }

    /// Whether there is too little to see near `guess` for a network's look to be worth its time.
    pub fn is_plain(&mut self, guess: &Guess) -> bool {
        let mut grey = [0.0; GLANCE.len()];
        dispatch!(self.level, _ => {
            self.pyramids[guess.photograph].sample(guess.pose, GLANCE, &mut grey);
        });
        let [least, most] = [f32::min, f32::max].map(|pick| grey.into_iter().fold(grey[0], pick));
        most - least < LEAST_CONTRAST
    }

    /// Corrects and scores each guess.
    pub fn look(&mut self, stage: &Stage, guesses: &mut [Guess]) {
        if guesses.is_empty() {
            return;
        }
        let Self { level, pyramids, grey, pictures, network } = self;
        grey.resize(stage.window.len(), 0.0);
        pictures.resize(guesses.len() * grey.len(), 0);
        for (guess, picture) in guesses.iter().zip(pictures.chunks_mut(grey.len())) {
            dispatch!(*level, _ => {
                pyramids[guess.photograph].sample(guess.pose, stage.window, grey);
                standardise(grey, stage.window.columns, picture);
            });
        }
        let mut answers = vec![[0.0; 6]; guesses.len()];
        stage.network.run(pictures, answers.as_flattened_mut(), network);
        for (guess, [correction @ .., score, squeezed]) in guesses.iter_mut().zip(answers) {
            let correction = correction.map(|part| (part * CORRECTION_UNIT).clamp(-1.0, 1.0));
            guess.pose = guess.pose.corrected(correction);
            (guess.score, guess.squeezed) = (score * SCORE_UNIT, squeezed * SCORE_UNIT);
        }
    }

    /// Takes exact looks from each guess until it settles.
    pub fn refine(&mut self, guesses: &mut [Guess]) {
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

    /// Has the judge look at each guess after an exact look. Two networks are seldom deceived by the
    /// same thing, so the score becomes the mean of both. The pose stays, so that every face is aligned
    /// by one network.
    pub fn judge(&mut self, guesses: &mut [Guess]) {
        let before = guesses.to_vec();
        self.look(&JUDGE, guesses);
        for (guess, before) in guesses.iter_mut().zip(before) {
            (guess.pose, guess.score) = (before.pose, guess.score.midpoint(before.score));
        }
    }
}
