//! Short vectors that tell one photograph from another, whoever it shows.

use ndarray::s;

use crate::face::{Face, GRID_HEIGHT, GRID_WIDTH, Thumbnail};
use crate::plane::Plane;
use crate::transform::dct::{Dct, zigzag};

/// Values in a signature.
pub const LEN: usize = 128;
/// Samples at the edge of the face grid that are left out, since another framing may cut them off.
const MARGIN: usize = 4;
/// Keeps a blank picture's noise from being stretched into a pattern.
const LEAST_NORM: f32 = 1e-3;

/// The lowest frequencies of a plane's DCT, with the finer ones lifted, at unit length.
struct Spectrum {
    dct: Dct,
    weights: Vec<([usize; 2], f32)>,
}

impl Spectrum {
    /// Leaves out the first `skipped` frequencies, and weights the rest by their `power`.
    fn new(size: [usize; 2], skipped: usize, power: f32) -> Self {
        let weighted = |at: [usize; 2]| (at, (at[0] as f32).hypot(at[1] as f32).powf(power));
        let weights: Vec<_> = zigzag(size).skip(skipped).take(LEN).map(weighted).collect();
        let extent = weights.iter().flat_map(|(at, _)| at).fold(0, |end, at| end.max(at + 1));
        Self { dct: Dct::new(size, [extent; 2]), weights }
    }

    fn of(&self, plane: &Plane) -> [f32; LEN] {
        let spectrum = self.dct.forward(plane);
        let values: [f32; LEN] =
            std::array::from_fn(|n| spectrum[self.weights[n].0] * self.weights[n].1);
        let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt();
        let scale = norm.max(LEAST_NORM * plane.sum()).max(f32::MIN_POSITIVE).recip();
        values.map(|value| value * scale)
    }
}

/// What is kept of each photograph.
pub struct Signatures {
    /// Of the whole frame, which re-encoding leaves alone.
    pub frame: [f32; LEN],
    /// Of the aligned face, which re-framing leaves alone too.
    pub face: [f32; LEN],
}

/// Makes signatures. It learns nothing, so they depend on the photograph alone.
pub struct Signer {
    frame: Spectrum,
    face: Spectrum,
}

impl Default for Signer {
    fn default() -> Self {
        Self {
            // Without the mean, exposure does not count; without the next two, nor does side light.
            frame: Spectrum::new([Thumbnail::WIDTH, Thumbnail::HEIGHT], 1, 0.5),
            face: Spectrum::new([GRID_WIDTH - 2 * MARGIN, GRID_HEIGHT - 2 * MARGIN], 3, 1.0),
        }
    }
}

impl Signer {
    pub fn sign(&self, face: &Face) -> Signatures {
        let grid = face.grid();
        let inner = grid.slice(s![MARGIN..GRID_HEIGHT - MARGIN, MARGIN..GRID_WIDTH - MARGIN]);
        Signatures {
            frame: self.frame.of(&face.thumbnail.samples().mapv(f32::from)),
            face: self.face.of(&inner.as_standard_layout().into_owned()),
        }
    }
}
