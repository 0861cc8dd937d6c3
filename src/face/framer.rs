//! Cuts the face grid out of a thumbnail, and knows when to leave the frame as it is.

use std::collections::BTreeMap;

use fearless_simd::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::locator::{Sighting, locate, refine};
use super::patch::Patch;
use super::pose::{Frame, Pose};
use super::pyramid::{Pyramid, Window};
use super::{GRID_HEIGHT, GRID_WIDTH, Thumbnail};
use crate::plane::{Eyes, Plane};
use crate::simd::dispatch;
use crate::transform::resample::resize;

/// The face grid: from the hairline to the chin, and from ear to ear.
const GRID: Window = Window { eye_distance: 17.0, eye_line: 23.0, rows: GRID_HEIGHT };
/// The least score of anything that may be a face.
const POSSIBLE: f32 = -0.5;
/// The least score that hardly anything but a face reaches.
const CERTAIN: f32 = 0.4;
/// The score of eyes that came with the photograph.
const GIVEN: f32 = f32::INFINITY;
/// Refinement may move given eyes by this share of their distance; if it goes further, they stand.
const LEEWAY: f32 = 0.2;
/// A face with a larger eye distance, as a share of the shorter side, has been cropped already.
const TIGHT: f32 = 0.49;
/// The fewest images from which to conclude that the locator fails on their kind.
const QUORUM: usize = 5;

/// Whether faces are brought to a common position and size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    /// By the eyes, given or found, except in photographs that have no face to be found.
    #[default]
    Auto,
    /// Never: the grid is the whole frame.
    None,
}

/// Makes face grids in the same way for a gallery and for its probes.
///
/// Alignment harms photographs in which the locator often fails, such as tight crops and profiles.
/// Those come in collections of one pixel size, so the choice is made for each size, by what the
/// locator finds in the gallery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framer {
    align: Align,
    /// The least score at which an image of no known collection is aligned.
    least_score: f32,
    /// Image sizes in order, and whether each is aligned.
    collections: Vec<([usize; 2], bool)>,
}

/// Working memory for a [`Framer`], to be reused from face to face.
pub struct Scratch {
    level: Level,
    pyramid: Box<Pyramid>,
    patch: Box<Patch>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::at(crate::simd::level())
    }
}

impl Framer {
    /// The framer for photographs of which nothing is known.
    pub fn built_in() -> Self {
        Self { align: Align::Auto, least_score: POSSIBLE, collections: Vec::new() }
    }

    /// Learns which kinds of photograph in a gallery can be aligned.
    pub fn train(faces: &[&Thumbnail], align: Align) -> Self {
        if align == Align::None {
            return Self { align, ..Self::built_in() };
        }
        let sightings: Vec<_> = faces
            .par_iter()
            .map_init(Scratch::default, |scratch, face| scratch.sight(face))
            .collect();
        let mut by_size = BTreeMap::<_, Vec<_>>::new();
        for (face, &sighting) in faces.iter().zip(&sightings) {
            by_size.entry(face.image_size()).or_default().push(sighting);
        }
        let verdicts =
            by_size.into_iter().map(|(size, sightings)| Some((size, alignable(&sightings)?)));
        let least_score = if alignable(&sightings) == Some(false) { CERTAIN } else { POSSIBLE };
        Self { align, least_score, collections: verdicts.flatten().collect() }
    }

    /// The face grid: [`GRID_HEIGHT`] rows of [`GRID_WIDTH`] grey levels.
    pub fn grid(&self, face: &Thumbnail, scratch: &mut Scratch) -> Plane {
        let Some(rough) = self.sighting(face, scratch) else {
            return resize(&face.samples().mapv(f32::from), [GRID_WIDTH, GRID_HEIGHT]);
        };
        let mut grid = Plane::zeros((GRID_HEIGHT, GRID_WIDTH));
        let out = grid.as_slice_mut().expect("standard layout");
        // Given eyes are refined too, or they would not agree with those found in other images.
        let refined = scratch.refine(rough.pose);
        let overruled = rough.score == GIVEN && rough.pose.distance(refined) > LEEWAY;
        let pose = if overruled { rough.pose } else { refined };
        dispatch!(scratch.level, _ => scratch.pyramid.sample::<GRID_WIDTH>(pose, GRID, out));
        grid
    }

    /// The eyes in pixels, as given or else as found; none if the grid is the whole frame.
    pub fn eyes(&self, face: &Thumbnail, scratch: &mut Scratch) -> Option<Eyes> {
        let Sighting { pose, score } = self.sighting(face, scratch)?;
        let pose = if score == GIVEN { pose } else { scratch.refine(pose) };
        Some(Frame::of(face.image_size())?.eyes(pose))
    }

    /// Roughly where the face is, if it is to be aligned.
    fn sighting(&self, face: &Thumbnail, scratch: &mut Scratch) -> Option<Sighting> {
        let known = self.collections.binary_search_by_key(&face.image_size(), |&(size, _)| size);
        let alignable = known.ok().map(|index| self.collections[index].1);
        if self.align == Align::None || alignable == Some(false) {
            return None;
        }
        let sighting @ Sighting { pose, score } = scratch.sight(face)?;
        let found = score >= self.least_score && pose.scale() <= TIGHT;
        (found || score == GIVEN || alignable == Some(true)).then_some(sighting)
    }
}

/// Whether images like these gain by alignment, if there are enough of them to tell.
fn alignable(sightings: &[Option<Sighting>]) -> Option<bool> {
    let certain = || sightings.iter().flatten().filter(|sighting| sighting.score >= CERTAIN);
    let tight = certain().filter(|it| it.score != GIVEN && it.pose.scale() > TIGHT).count();
    if 2 * tight > sightings.len() {
        return Some(false);
    }
    (sightings.len() >= QUORUM).then(|| 3 * (certain().count() - tight) >= sightings.len())
}

impl Scratch {
    pub(super) fn at(level: Level) -> Self {
        Self { level, pyramid: Box::default(), patch: Box::default() }
    }

    /// Takes the eyes that were given or else searches, and leaves `face` in the pyramid.
    fn sight(&mut self, face: &Thumbnail) -> Option<Sighting> {
        let frame = Frame::of(face.image_size())?;
        dispatch!(self.level, _ => self.pyramid.load(face, frame));
        Some(match face.given_eyes().and_then(|eyes| frame.pose(eyes)) {
            Some(pose) => Sighting { pose, score: GIVEN },
            None => {
                dispatch!(self.level, simd => locate(simd, frame, &mut self.pyramid, &mut self.patch))
            }
        })
    }

    fn refine(&mut self, pose: Pose) -> Pose {
        dispatch!(self.level, simd => refine(simd, &mut self.pyramid, &mut self.patch, pose))
    }
}
