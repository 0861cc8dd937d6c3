//! A thumbnail with the pose of its face, and what is cut from it.

use super::pose::{Frame, Pose};
use super::pyramid::Pyramid;
use super::{GRID, PLANE_SIDE, Thumbnail, Window};
use crate::plane::{Eyes, Plane, SampledPlane};
use crate::simd::dispatch;
use crate::transform::resample::resize;

/// With fewer samples than this between its eyes, a face gets a close-up. Passports have 15 to 20.
const FEWEST_SAMPLES: f32 = 13.0;
/// A face with a larger eye distance, as a share of the shorter side, has been cropped already.
const TIGHT: f32 = 0.49;
/// A close-up's width in eye distances, and the share of its height that lies above the eyes.
const CLOSE_UP_WIDTH: f32 = 3.4;
const CLOSE_UP_EYE_LINE: f32 = 0.44;

/// A photograph as the methods that align take it.
#[derive(Clone, Debug)]
pub struct Face {
    /// What a gallery keeps of it.
    pub thumbnail: Thumbnail,
    /// In the thumbnail's nearest view. There is none if no face was found or looked for.
    pub(super) place: Option<(Frame, Pose)>,
}

impl Face {
    /// The eyes in the photograph's pixels.
    pub fn eyes(&self) -> Option<Eyes> {
        self.place.map(|(frame, pose)| frame.eyes(pose).moved(self.thumbnail.nearest_view().1))
    }

    /// The grey levels of `window` on the face or, if there is none, of the whole frame.
    pub fn cut(&self, window: Window) -> Plane {
        let Some((frame, pose)) = self.place else {
            return self.whole(window);
        };
        let (mut plane, mut pyramid) =
            (Plane::zeros((window.rows, window.columns)), Pyramid::default());
        pyramid.load(self.thumbnail.nearest_view().0, frame);
        let out = plane.as_slice_mut().expect("standard layout");
        dispatch!(crate::simd::level(), _ => pyramid.sample(pose, window, out));
        plane
    }

    /// The face grid. A face that has been cropped already keeps its whole frame, as the grid
    /// would reach far beyond it.
    pub fn grid(&self) -> Plane {
        match self.place {
            Some((_, pose)) if pose.scale() > TIGHT => self.whole(GRID),
            _ => self.cut(GRID),
        }
    }

    fn whole(&self, window: Window) -> Plane {
        resize(&self.thumbnail.samples().mapv(f32::from), [window.columns, window.rows])
    }

    /// If the face is too small in the thumbnail and the photograph has more of it: the samples
    /// along the photograph's shorter side that a close-up needs.
    pub fn close_up_side(&self) -> Option<usize> {
        let (frame, pose) = self.place?;
        let samples = pose.scale() * Thumbnail::WIDTH as f32 / frame.extent[0];
        let needed = PLANE_SIDE as f32 / (CLOSE_UP_WIDTH * pose.scale());
        // A few sizes serve all faces, so that they can be decoded in batches.
        let side = PLANE_SIDE * ((needed / PLANE_SIDE as f32).ceil() as usize).next_power_of_two();
        (samples < FEWEST_SAMPLES && pose.scale() * frame.unit > 1.2 * samples).then_some(side)
    }

    /// The thumbnail with a close-up from `luma`, in which the face lies as in a passport.
    pub fn closer(&self, luma: &SampledPlane) -> Thumbnail {
        let Some((frame, pose)) = self.place else { return self.thumbnail.clone() };
        let width = (CLOSE_UP_WIDTH * pose.scale() * frame.unit).round().max(1.0);
        let height = (width * Thumbnail::HEIGHT as f32 / Thumbnail::WIDTH as f32).round();
        let [x, y] = pose.centre.map(|at| at * frame.unit);
        let corner = [x - width / 2.0, y - CLOSE_UP_EYE_LINE * height].map(f32::round);
        self.thumbnail.clone().with_close_up(luma, corner, [width as usize, height as usize])
    }

    /// Takes the place of `closer`, unless the face was lost in its close-up.
    pub fn improve(&mut self, closer: Self) {
        if closer.place.is_some() {
            *self = closer;
        }
    }
}
