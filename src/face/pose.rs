//! Where a face lies in a photograph.

use crate::plane::Eyes;

/// A similarity from the face's own frame, whose origin is midway between the eyes and whose unit
/// is their distance, to the photograph. There, (0, 0) is the top left corner and the unit is the
/// shorter side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pose {
    /// The point midway between the eyes.
    pub centre: [f32; 2],
    /// From the subject's right eye to the left.
    pub axis: [f32; 2],
}

/// The shape of a photograph.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// Width and height, of which the shorter is 1.
    pub extent: [f32; 2],
    /// Pixels along the shorter side.
    pub unit: f32,
    /// What the height in pixels was multiplied by.
    pub stretch: f32,
}

impl Frame {
    /// Beyond this ratio of the sides, a thumbnail keeps too little of the longer one.
    const LONGEST: f32 = 3.0;
    /// A passport photograph's height over its width: between 45:35 and 4:3.
    const PASSPORT: f32 = 1.3;
    /// The least eye distance of a face that leaves no room for another, and its greatest distance
    /// from the middle, as shares of the width and of the height.
    const FILLING: [f32; 2] = [0.16, 0.11];
    const CENTRAL: [f32; 2] = [0.13, 0.25];

    /// The frame of an image of `size` pixels.
    pub fn of(size: [usize; 2]) -> Self {
        let unit = size[0].min(size[1]).max(1) as f32;
        Self { extent: size.map(|side| side.max(1) as f32 / unit), unit, stretch: 1.0 }
    }

    /// The frame that a passport photograph had before it was squeezed into this one.
    pub fn unsqueezed(self) -> Self {
        let [width, height] = self.extent;
        let stretch = Self::PASSPORT * width / height;
        Self { extent: [width, height * stretch], stretch, ..self }
    }

    /// Whether it is not too long and thin to be a portrait.
    pub fn fits_a_thumbnail(&self) -> bool {
        self.extent.iter().all(|&side| side <= Self::LONGEST)
    }

    /// Whether the eyes of `pose` lie within it, at a size that its thumbnail can show.
    pub fn holds(&self, pose: Pose) -> bool {
        let inside = |side| {
            let [x, y] = pose.point([side, 0.0]);
            x > 0.0 && x < self.extent[0] && y > 0.0 && y < self.extent[1]
        };
        inside(-0.5) && inside(0.5) && (0.08..0.8).contains(&pose.scale())
    }

    /// Whether the face at `pose` is framed as the subject of a portrait: large and in the middle.
    pub fn centres(&self, pose: Pose) -> bool {
        let fits = |axis: usize| {
            let side = self.extent[axis];
            pose.scale() >= Self::FILLING[axis] * side
                && (pose.middle()[axis] - side / 2.0).abs() <= Self::CENTRAL[axis] * side
        };
        fits(0) && fits(1) && self.holds(pose)
    }

    /// The pose of `eyes`, if a portrait could have them there. Left and right are often confused,
    /// so they are told by position.
    pub fn pose(&self, eyes: Eyes) -> Option<Pose> {
        let mut points = [eyes.right, eyes.left].map(|eye| eye.map(|at| (at + 0.5) / self.unit));
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let [right, left] = points;
        let pose = Pose {
            centre: [(right[0] + left[0]) / 2.0, (right[1] + left[1]) / 2.0],
            axis: [left[0] - right[0], left[1] - right[1]],
        };
        (self.fits_a_thumbnail() && self.holds(pose) && pose.is_upright()).then_some(pose)
    }

    /// The eyes of `pose`, in pixels.
    pub fn eyes(&self, pose: Pose) -> Eyes {
        let eye = |side| pose.point([side, 0.0]).map(|at| at * self.unit - 0.5);
        Eyes { right: eye(-0.5), left: eye(0.5) }
    }
}

impl Pose {
    /// The distance between the eyes.
    pub fn scale(&self) -> f32 {
        (self.axis[0] * self.axis[0] + self.axis[1] * self.axis[1]).sqrt()
    }

    /// Whether the face leans by no more than an eighth of a turn.
    pub fn is_upright(&self) -> bool {
        self.axis[1].abs() <= self.axis[0]
    }

    /// About where the tip of the nose lies.
    pub fn middle(&self) -> [f32; 2] {
        self.point([0.0, 0.4])
    }

    /// Whether a face at `other` would lie on this one.
    pub fn overlaps(&self, other: Self) -> bool {
        let ([x, y], [u, v]) = (self.middle(), other.middle());
        (x - u).hypot(y - v) < self.scale().max(other.scale())
    }

    /// Where a displacement in the face's frame leads in the photograph.
    pub fn vector(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [self.axis[0] * x - self.axis[1] * y, self.axis[1] * x + self.axis[0] * y]
    }

    /// Where a point of the face's frame lies in the photograph.
    pub fn point(&self, at: [f32; 2]) -> [f32; 2] {
        let [x, y] = self.vector(at);
        [self.centre[0] + x, self.centre[1] + y]
    }

    /// How far the eye that moves most is from its place in `other`, in eye distances.
    pub fn distance(&self, other: Self) -> f32 {
        let moved = |side| {
            let (from, to) = (self.point([side, 0.0]), other.point([side, 0.0]));
            (to[0] - from[0]).hypot(to[1] - from[1])
        };
        moved(-0.5).max(moved(0.5)) / self.scale()
    }

    /// Applies a correction that is given in the face's own frame. `growth` is a logarithm, and
    /// `roll` is in radians.
    pub fn corrected(&self, [right, down, growth, roll]: [f32; 4]) -> Self {
        // exp(growth + i roll) by its series, since platforms round `exp` and `sin` differently.
        let turn = (1..=5_u8).rev().fold([1.0, 0.0], |[x, y], term| {
            [
                1.0 + (growth * x - roll * y) / f32::from(term),
                (roll * x + growth * y) / f32::from(term),
            ]
        });
        Self { centre: self.point([right, down]), axis: self.vector(turn) }
    }
}
