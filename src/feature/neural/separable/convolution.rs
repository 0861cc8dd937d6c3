//! A convolution with its bias and its activation.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};

use super::{LINE, Line, Shape};

/// Vector registers that hold sums, at every vector width.
const REGISTERS: usize = 12;

/// How a kernel slides over a map. Each pair is for the rows and then the columns.
pub struct Window {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    /// Zeros before the map, and after it.
    pub padding: [[usize; 2]; 2],
}

impl Window {
    /// The size of the result, if the window fits.
    pub fn places(&self, input: Shape) -> Option<[usize; 2]> {
        let along = |axis: usize| {
            let padded = self.padding[0][axis] + input.size[axis] + self.padding[1][axis];
            Some(padded.checked_sub(self.size[axis])?.checked_div(self.stride[axis])? + 1)
        };
        Some([along(0)?, along(1)?])
    }

    /// The pixel of `input` under one tap at one place; outside it, the zeros after its last.
    fn pixel(&self, input: Shape, place: [usize; 2], tap: [usize; 2]) -> usize {
        let along = |axis: usize| {
            let at =
                (place[axis] * self.stride[axis] + tap[axis]).checked_sub(self.padding[0][axis]);
            at.filter(|&at| at < input.size[axis])
        };
        along(0).zip(along(1)).map_or(input.pixels(), |(y, x)| y * input.size[1] + x)
    }
}

pub struct Convolution {
    /// The channels that each output takes; none if it takes only the one of its own number.
    inputs: Option<usize>,
    /// By line of outputs, then by tap, then by input channel.
    weights: Vec<Line>,
    bias: Vec<Line>,
    /// For each tap, the first line of the pixel that it reads at each place.
    sources: Vec<Vec<u32>>,
    /// What negative results are multiplied by.
    pub slope: f32,
}

impl Convolution {
    /// `weights` are ONNX's: by output, input channel and tap. A depthwise one has one such channel.
    pub fn new(
        [input, output]: [Shape; 2],
        window: &Window,
        is_depthwise: bool,
        weights: &[f32],
        bias: &[f32],
    ) -> Self {
        let inputs = (!is_depthwise).then_some(input.channels);
        let (channels, taps) = (inputs.unwrap_or(1), window.size[0] * window.size[1]);
        let mut lines = vec![Line::default(); output.depth() * taps * channels];
        for (at, &weight) in weights.iter().enumerate() {
            let (out, channel, tap) = (at / taps / channels, at / taps % channels, at % taps);
            lines[(out / LINE * taps + tap) * channels + channel].0[out % LINE] = weight;
        }
        let split = |at: usize, [_, width]: [usize; 2]| [at / width, at % width];
        // The places past the last fill up the last group, and are not stored.
        let sources = (0..taps).map(|tap| {
            let pixel = |at| window.pixel(input, split(at, output.size), split(tap, window.size));
            (0..output.pixels() + REGISTERS).map(|at| (pixel(at) * input.depth()) as u32).collect()
        });
        let bias = Line::all(bias, output.depth());
        Self { inputs, weights: lines, bias, sources: sources.collect(), slope: 1.0 }
    }

    pub fn is_depthwise(&self) -> bool {
        self.inputs.is_none()
    }

    /// `input` must be followed by a pixel of zeros.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, input: &[Line], out: &mut [Line]) {
        match S::f32s::LEN {
            16 => self.by_groups::<S, REGISTERS>(simd, input, out),
            8 => self.by_groups::<S, { REGISTERS / 2 }>(simd, input, out),
            _ => self.by_groups::<S, { REGISTERS / 4 }>(simd, input, out),
        }
    }

    /// Sums one line of `PLACES` pixels at a time, so that each weight is loaded once for all.
    #[inline(always)]
    fn by_groups<S: Simd, const PLACES: usize>(&self, simd: S, input: &[Line], out: &mut [Line]) {
        let (depth, channels) = (self.bias.len(), self.inputs.unwrap_or(1));
        for (first, out) in (0..).step_by(PLACES).zip(out.chunks_mut(PLACES * depth)) {
            let mut weights = &self.weights[..];
            for (line, bias) in self.bias.iter().enumerate() {
                let mut sums = [load(simd, bias); PLACES];
                for sources in &self.sources {
                    let sources: &[u32; PLACES] =
                        sources[first..].first_chunk().expect("filled up");
                    let own;
                    (own, weights) = weights.split_at(channels);
                    if self.is_depthwise() {
                        let weights = load(simd, &own[0]);
                        for (sum, &source) in sums.iter_mut().zip(sources) {
                            *sum =
                                weights.mul_add(load(simd, &input[source as usize + line]), *sum);
                        }
                        continue;
                    }
                    for (at, weights) in own.chunks(LINE).enumerate() {
                        let mut values = [bias; PLACES];
                        for (values, &source) in values.iter_mut().zip(sources) {
                            *values = &input[source as usize + at];
                        }
                        for (channel, weights) in (0..LINE).zip(weights) {
                            let weights = load(simd, weights);
                            for (sum, values) in sums.iter_mut().zip(values) {
                                *sum = weights.mul_add(values.0[channel], *sum);
                            }
                        }
                    }
                }
                for (place, sum) in sums.into_iter().enumerate() {
                    if let Some(out) = out.get_mut(place * depth + line) {
                        sum.simd_lt(0.0).select(sum * self.slope, sum).store_slice(&mut out.0);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, line: &Line) -> f32x16<S> {
    f32x16::from_slice(simd, &line.0)
}
