//! Runs networks of depthwise separable convolutions, such as Intel's, in place of rten.
//!
//! rten keeps each channel as a plane and has only a scalar loop for depthwise convolutions, which
//! then take longer than all the rest. Here the channels of a pixel lie together, so every layer
//! works on whole vectors. A network with any other operator than these few is left to rten.

mod convolution;
mod read;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, Simd};

use self::convolution::Convolution;
use crate::simd::dispatch;

/// Channels in a [`Line`].
const LINE: usize = 16;

/// Neighbouring channels of one pixel, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line([f32; LINE]);

impl Line {
    /// `values`, filled up with zeros to `count` lines.
    fn all(values: &[f32], count: usize) -> Vec<Self> {
        let mut lines = vec![Self::default(); count];
        for (line, values) in lines.iter_mut().zip(values.chunks(LINE)) {
            line.0[..values.len()].copy_from_slice(values);
        }
        lines
    }
}

/// The shape of a feature map. It is stored pixel by pixel, each filled up to whole lines.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    channels: usize,
    /// Height and width.
    size: [usize; 2],
}

impl Shape {
    fn pixels(self) -> usize {
        self.size[0] * self.size[1]
    }

    /// The lines of one pixel.
    fn depth(self) -> usize {
        self.channels.div_ceil(LINE)
    }

    fn lines(self) -> usize {
        self.pixels() * self.depth()
    }
}

/// What a step computes. The numbers are those of the steps whose maps it takes.
enum Operation {
    Image,
    Constant(Vec<Line>),
    Convolve(usize, Convolution),
    /// The second map is as large as the first, or one pixel that stands for all.
    Add(usize, usize),
    Multiply(usize, usize),
    Sigmoid(usize),
    /// The mean of all pixels.
    Mean(usize),
}

impl Operation {
    fn takes(&self, step: usize) -> bool {
        match *self {
            Self::Image | Self::Constant(_) => false,
            Self::Convolve(map, _) | Self::Sigmoid(map) | Self::Mean(map) => map == step,
            Self::Add(left, right) | Self::Multiply(left, right) => left == step || right == step,
        }
    }
}

struct Step {
    operation: Operation,
    shape: Shape,
    /// Which of the [`Maps`] holds its result.
    slot: usize,
}

/// A network whose last step gives a map of one pixel: the embedding.
pub struct Network {
    steps: Vec<Step>,
}

/// The memory in which one thread runs networks.
#[derive(Default)]
pub struct Maps(Vec<Vec<Line>>);

impl Network {
    /// Gives each step a slot that no later step still needs, so that few maps share the cache.
    fn new(operations: Vec<(Operation, Shape)>) -> Self {
        // For each slot, the last step that takes what it holds.
        let (mut needed_until, mut slots) = (Vec::<usize>::new(), Vec::new());
        for step in 0..operations.len() {
            let last = operations.iter().rposition(|(later, _)| later.takes(step));
            let free = needed_until.iter().position(|&until| until < step);
            let slot = free.unwrap_or(needed_until.len());
            needed_until.resize(needed_until.len().max(slot + 1), 0);
            needed_until[slot] = last.unwrap_or(step);
            slots.push(slot);
        }
        let steps = operations.into_iter().zip(slots);
        Self {
            steps: steps
                .map(|((operation, shape), slot)| Step { operation, shape, slot })
                .collect(),
        }
    }

    /// Appends the embedding of one image, which is given as three planes.
    pub fn embed(&self, level: Level, image: &[f32], Maps(maps): &mut Maps, out: &mut Vec<f32>) {
        for step in &self.steps {
            maps.resize_with(maps.len().max(step.slot + 1), Vec::new);
            // A pixel of zeros follows each map, and stands for whatever lies outside it.
            let (lines, depth) = (step.shape.lines(), step.shape.depth());
            let mut map = std::mem::take(&mut maps[step.slot]);
            map.resize(map.len().max(lines + depth), Line::default());
            map[lines..lines + depth].fill(Line::default());
            dispatch!(level, simd => self.run(simd, step, image, maps, &mut map[..lines]));
            maps[step.slot] = map;
        }
        let last = self.steps.last().expect("the image is a step");
        out.extend(maps[last.slot].iter().flat_map(|line| line.0).take(last.shape.channels));
    }

    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        step: &Step,
        image: &[f32],
        maps: &[Vec<Line>],
        out: &mut [Line],
    ) {
        let map = |step: usize| &maps[self.steps[step].slot][..self.steps[step].shape.lines()];
        match step.operation {
            Operation::Image => {
                let pixels = out.len();
                for (pixel, line) in out.iter_mut().enumerate() {
                    *line = Line::default();
                    (0..3).for_each(|channel| line.0[channel] = image[channel * pixels + pixel]);
                }
            }
            Operation::Constant(ref lines) => out.copy_from_slice(lines),
            Operation::Convolve(input, ref layer) => {
                layer.apply(simd, &maps[self.steps[input].slot], out);
            }
            Operation::Add(left, right) => combine(map(left), map(right), out, |a, b| a + b),
            Operation::Multiply(left, right) => combine(map(left), map(right), out, |a, b| a * b),
            Operation::Sigmoid(input) => {
                combine(map(input), map(input), out, |x, _| 1.0 / (1.0 + (-x).exp()));
            }
            Operation::Mean(input) => {
                let share = 1.0 / self.steps[input].shape.pixels() as f32;
                out.fill(Line::default());
                for pixel in map(input).chunks_exact(out.len()) {
                    for (mean, line) in out.iter_mut().zip(pixel) {
                        (0..LINE).for_each(|channel| mean.0[channel] += line.0[channel] * share);
                    }
                }
            }
        }
    }
}

/// Fills `out` value by value from `left`, and from `right`, which repeats if it is shorter.
#[inline(always)]
fn combine(left: &[Line], right: &[Line], out: &mut [Line], of: impl Fn(f32, f32) -> f32) {
    for ((out, left), right) in out.iter_mut().zip(left).zip(right.iter().cycle()) {
        let mut line = *left;
        for (value, &other) in line.0.iter_mut().zip(&right.0) {
            *value = of(*value, other);
        }
        *out = line;
    }
}
