//! Short vectors that tell one photograph from another, whoever it shows.

use ndarray::s;

use crate::face::{Face, GRID_HEIGHT, GRID_WIDTH, Thumbnail};
use crate::plane::Plane;
use crate::search::Metric;
use crate::transform::dct::{Dct, zigzag};

/// Values in a signature.
pub const LEN: usize = 128;
const EVEN: usize = LEN / 2;
/// Samples at the edge of the face grid that are left out, since another framing may cut them off.
const MARGIN: usize = 4;
/// Keeps a blank picture's noise from being stretched into a pattern.
const LEAST_NORM: f32 = 1e-3;

/// With its eyes less than this share of the width apart, a face is a detail of its picture.
const SMALL_FACE: f32 = 0.15;

/// Some frequencies of a picture. Mirroring it changes the sign of the `odd` ones.
#[derive(Clone, Copy)]
pub struct Signature {
    even: [f32; EVEN],
    odd: [f32; LEN - EVEN],
}

impl Signature {
    /// The distance to `other` and to its mirror image.
    pub fn distances(&self, other: &Self) -> [f32; 2] {
        let even = Metric::L2.distance(&self.even, &other.even);
        let odd = [other.odd, other.odd.map(|value| -value)];
        odd.map(|odd| (even.powi(2) + Metric::L2.distance(&self.odd, &odd).powi(2)).sqrt())
    }

    /// The lesser of those.
    pub fn distance(&self, other: &Self) -> f32 {
        let [direct, mirrored] = self.distances(other);
        direct.min(mirrored)
    }

    /// A vector that is the same for the mirror image, and is no farther from another's.
    pub fn folded(&self) -> [f32; LEN] {
        std::array::from_fn(|at| if at < EVEN { self.even[at] } else { self.odd[at - EVEN].abs() })
    }
}

/// The lowest frequencies of a plane's DCT, with the finer ones lifted, at unit length.
struct Spectrum {
    dct: Dct,
    weights: Vec<([usize; 2], f32)>,
}

impl Spectrum {
    /// Leaves out the first `skipped` frequencies, and weights the rest by their `power`.
    fn new(size: [usize; 2], skipped: usize, power: f32) -> Self {
        let weighted = |at: [usize; 2]| (at, (at[0] as f32).hypot(at[1] as f32).powf(power));
        let lowest = |parity| zigzag(size).skip(skipped).filter(move |at| at[1] % 2 == parity);
        let chosen = lowest(0).take(EVEN).chain(lowest(1).take(LEN - EVEN));
        let weights: Vec<_> = chosen.map(weighted).collect();
        let extent = weights.iter().flat_map(|(at, _)| at).fold(0, |end, at| end.max(at + 1));
        Self { dct: Dct::new(size, [extent; 2]), weights }
    }

    fn of(&self, plane: &Plane) -> Signature {
        let spectrum = self.dct.forward(plane);
        let values: [f32; LEN] =
            std::array::from_fn(|n| spectrum[self.weights[n].0] * self.weights[n].1);
        let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt();
        let scale = norm.max(LEAST_NORM * plane.sum()).max(f32::MIN_POSITIVE).recip();
        Signature {
            even: std::array::from_fn(|at| values[at] * scale),
            odd: std::array::from_fn(|at| values[EVEN + at] * scale),
        }
    }
}

/// How much of a photograph its face is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Portrait,
    /// A small part, as on a scanned form. Other people's forms then look much the same.
    Detail,
    /// It has no usable face.
    None,
}

/// What is kept of each photograph.
pub struct Signatures {
    /// Of the whole frame, which re-encoding leaves alone.
    pub frame: Signature,
    /// Of the aligned face, which re-framing leaves alone too.
    pub face: Signature,
    pub subject: Subject,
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
        let least = SMALL_FACE * face.thumbnail.image_size()[0] as f32;
        Signatures {
            subject: match face.eyes() {
                Some(eyes) if eyes.distance() < least => Subject::Detail,
                Some(_) => Subject::Portrait,
                None => Subject::None,
            },
            frame: self.frame.of(&face.thumbnail.samples().mapv(f32::from)),
            face: self.face.of(&inner.as_standard_layout().into_owned()),
        }
    }
}
