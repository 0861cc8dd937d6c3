//! Turns a vector into signed bytes and a step, with a bound on what was lost.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::Metric;
use super::metric::{LANES, tolerance};

/// Values in a *quad*, the four bytes that share a 32-bit lane.
pub(super) const QUAD: usize = 4;

/// Quads whose products are summed in 16 bits before they are widened.
pub(super) const SEGMENT_QUADS: usize = 36;

/// The greatest length, in steps, of the 72 values that feed one 16-bit sum. Rounding adds at most
/// √72 / 2 < 5, so by the Cauchy-Schwarz inequality the sum is within 200 × 163 < 2^15.
const ROW_LENGTH: f32 = 195.0;
const QUERY_LENGTH: f32 = 158.0;

/// The greatest magnitude, in steps, of a value of a row, and of two neighbours in a query
/// together. Those round to at most 128, and 255 × 128 < 2^15, so `vpmaddubsw` never saturates.
const PEAK: f32 = 127.0;

/// Points with a larger value, or with none above its reciprocal, are not quantized: the squares
/// in the scan's test would leave the range of `f32`.
const LARGEST: f32 = 1e12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Row,
    Query,
}

/// What the scan needs to know of a quantized point besides its bytes.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    /// The value of one unit of a byte.
    pub step: f32,
    /// More than the distance from the point to its quantized form.
    pub error: f32,
    /// Less than the squared length of the quantized form, by enough to cover rounding in the scan.
    pub square: f32,
}

pub(super) struct Quantizer<'a> {
    metric: Metric,
    centre: &'a [f32],
    /// Both are padded with zeros to whole lanes.
    point: Vec<f32>,
    bytes: Vec<u8>,
}

impl<'a> Quantizer<'a> {
    pub fn new(metric: Metric, centre: &'a [f32]) -> Self {
        let padded = centre.len().next_multiple_of(LANES);
        Self { metric, centre, point: vec![0.0; padded], bytes: vec![0; padded] }
    }

    /// The quads, in two's complement, of the vector's point less the centre.
    #[inline(always)]
    pub fn quantize<S: Simd>(
        &mut self,
        simd: S,
        vector: &[f32],
        role: Role,
    ) -> (&[[u8; QUAD]], Summary) {
        let scale = self.metric.point_scale(vector);
        for ((centred, &value), centre) in self.point.iter_mut().zip(vector).zip(self.centre) {
            *centred = (f64::from(value) * scale) as f32 - centre;
        }
        let (peak, step) = self.peak_and_step(simd, role);
        let summary = if (LARGEST.recip()..=LARGEST).contains(&peak) {
            self.round(simd, step)
        } else {
            self.bytes.fill(0);
            let tiny = 2.0 * (self.point.len() as f32 + 1.0).sqrt() / LARGEST;
            Summary { step: 0.0, error: if peak < 1.0 { tiny } else { f32::INFINITY }, square: 0.0 }
        };
        (&self.bytes.as_chunks().0[..vector.len().div_ceil(QUAD)], summary)
    }

    /// The point's peak, and the finest step that keeps it within the limits of its role.
    #[inline(always)]
    fn peak_and_step<S: Simd>(&self, simd: S, role: Role) -> (f32, f32) {
        let mut peaks = f32x16::splat(simd, 0.0);
        let mut longest = 0.0f32;
        for segment in self.point.chunks(SEGMENT_QUADS * QUAD) {
            let mut squares = f32x16::splat(simd, 0.0);
            for values in segment.as_chunks::<LANES>().0 {
                let sizes = f32x16::from_slice(simd, values).abs();
                squares += sizes * sizes;
                peaks = peaks.max(match role {
                    Role::Row => sizes,
                    Role::Query => sizes.unzip_low(sizes) + sizes.unzip_high(sizes),
                });
            }
            let (low, high) = squares.split();
            let (low, high) = (low + high).split();
            let quad = low + high;
            longest = longest.max(quad[0] + quad[1]).max(quad[2] + quad[3]);
        }
        let peak = peaks.reduce_max();
        let length = if role == Role::Row { ROW_LENGTH } else { QUERY_LENGTH };
        (peak, (peak / PEAK).max(longest.sqrt() / length))
    }

    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S, step: f32) -> Summary {
        let [mut kept, mut lost] = [f32x16::splat(simd, 0.0); 2];
        let bytes = self.bytes.as_chunks_mut::<LANES>().0;
        for (values, bytes) in self.point.as_chunks::<LANES>().0.iter().zip(bytes) {
            let exact = f32x16::from_slice(simd, values) * step.recip();
            let rounded = exact.round_ties_even();
            kept += rounded * rounded;
            lost += (exact - rounded) * (exact - rounded);
            let (low, high) = rounded.to_int::<i32x16<S>>().split();
            let (low, high) = low.saturating_narrow(high).split();
            low.saturating_narrow(high).store_slice(bytemuck::cast_slice_mut(bytes));
        }
        let (kept, lost) = (kept.reduce_sum(), lost.reduce_sum());
        let tolerance = tolerance(self.point.len()) as f32;
        Summary {
            step,
            error: step * (lost.sqrt() + 2.0 * tolerance * (lost.sqrt() + kept.sqrt())),
            square: step * step * kept * (1.0 - 2.0 * tolerance),
        }
    }
}
