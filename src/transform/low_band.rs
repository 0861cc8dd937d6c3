//! The LL band that a JPEG 2000 encoder would make of a plane of pixels.

use super::filter_bank::{Band, Filter};
use crate::plane::Plane;

/// The 9/7 analysis low-pass filter from its centre outwards (T.800 Table J-1).
const TAPS: [f64; 5] =
    [0.602_949_018, 0.266_864_118, -0.078_223_267, -0.016_864_118, 0.026_748_757];

/// Halves one axis. The signal is mirrored about its end samples (T.800 F.4.7).
fn halving(len: usize) -> Filter {
    let period = (2 * len - 2).max(1);
    Filter::new(len, len.div_ceil(2), |output| {
        (-4..=4isize).map(move |offset| {
            let at = (2 * output as isize + offset).rem_euclid(period as isize) as usize;
            (at.min(period - at), TAPS[offset.unsigned_abs()])
        })
    })
}

/// The LL band after `levels` decompositions by the 9/7 wavelet.
pub fn low_band(plane: Plane, levels: u8) -> Plane {
    (0..levels)
        .fold(plane, |plane, _| Band([plane.ncols(), plane.nrows()].map(halving)).apply(&plane))
}
