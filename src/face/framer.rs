//! Cuts the face grid out of a thumbnail, and knows when to leave the frame as it is.

use std::collections::BTreeMap;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::locator::{Sighting, locate};
use super::patch::Patch;
use super::pose::{Frame, Pose};
use super::pyramid::{Pyramid, Window};
use super::{GRID_HEIGHT, GRID_WIDTH, Thumbnail};
use crate::plane::{Eyes, Plane, SampledPlane};
use crate::transform::resample::resample;

/// The face grid: from the hairline to the chin, and from ear to ear.
const GRID: Window = Window { eye_distance: 18.0, eye_line: 21.0, rows: GRID_HEIGHT };
/// The least score of a face.
const FOUND: f32 = -0.5;
/// The least score of a face that leaves no doubt.
const CERTAIN: f32 = 0.5;
/// A face with a larger eye distance, as a share of the shorter side, has been cropped already.
const TIGHT: f32 = 0.48;
/// Images of one size are taken for one collection if there are this many.
const COLLECTION: usize = 5;

/// Whether faces are brought to a common position and size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
        Self { level: crate::simd::level(), pyramid: Box::default(), patch: Box::default() }
    }
}

impl Framer {
    /// The framer for photographs of which nothing is known.
    pub fn built_in() -> Self {
        Self { align: Align::Auto, least_score: FOUND, collections: Vec::new() }
    }

    /// Learns which kinds of photograph in a gallery can be aligned.
    pub fn train(faces: &[&Thumbnail], align: Align) -> Self {
        if align == Align::None {
            return Self { align, ..Self::built_in() };
        }
        let found: Vec<bool> = faces
            .par_iter()
            .map_init(Scratch::default, |scratch, face| scratch.pose(face, FOUND).is_some())
            .collect();
        let mut by_size = BTreeMap::<_, Vec<_>>::new();
        for (face, &found) in faces.iter().zip(&found) {
            by_size.entry(face.image_size()).or_default().push(found);
        }
        let mostly =
            |found: &[bool]| 2 * found.iter().filter(|&&found| found).count() >= found.len();
        let collections = by_size.into_iter().filter(|(_, found)| found.len() >= COLLECTION);
        Self {
            align,
            least_score: if mostly(&found) { FOUND } else { CERTAIN },
            collections: collections.map(|(size, found)| (size, mostly(&found))).collect(),
        }
    }

    /// The face grid: [`GRID_HEIGHT`] rows of [`GRID_WIDTH`] grey levels.
    pub fn grid(&self, face: &Thumbnail, scratch: &mut Scratch) -> Plane {
        let Some(pose) = self.pose(face, scratch) else {
            let whole = SampledPlane::from_pixels(face.samples().mapv(f32::from));
            return resample(&whole, [GRID_WIDTH, GRID_HEIGHT]);
        };
        let mut grid = Plane::zeros((GRID_HEIGHT, GRID_WIDTH));
        let out = grid.as_slice_mut().expect("standard layout");
        dispatch!(scratch.level, _ => scratch.pyramid.sample::<GRID_WIDTH>(pose, GRID, out));
        grid
    }

    /// The eyes by which the grid is placed, in pixels, or none if it is the whole frame.
    pub fn eyes(&self, face: &Thumbnail, scratch: &mut Scratch) -> Option<Eyes> {
        Some(Frame::of(face.image_size())?.eyes(self.pose(face, scratch)?))
    }

    fn pose(&self, face: &Thumbnail, scratch: &mut Scratch) -> Option<Pose> {
        if self.align == Align::None {
            return None;
        }
        let known = self.collections.binary_search_by_key(&face.image_size(), |&(size, _)| size);
        match known.map(|index| self.collections[index].1) {
            Ok(true) => scratch.pose(face, f32::MIN),
            Ok(false) => None,
            Err(_) => scratch.pose(face, self.least_score),
        }
    }
}

impl Scratch {
    /// The pose that was given, or else one that scores at least `least_score`. Leaves `face` in
    /// the pyramid.
    fn pose(&mut self, face: &Thumbnail, least_score: f32) -> Option<Pose> {
        let frame = Frame::of(face.image_size())?;
        dispatch!(self.level, _ => self.pyramid.load(face, frame));
        face.given_eyes().and_then(|eyes| frame.pose(eyes)).or_else(|| {
            let Sighting { pose, score } =
                dispatch!(self.level, simd => locate(simd, frame, &mut self.pyramid, &mut self.patch));
            (score >= least_score && pose.scale() <= TIGHT).then_some(pose)
        })
    }
}
