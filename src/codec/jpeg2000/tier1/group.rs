//! Decodes one group of code-blocks, one in each lane, from their bytes to their images.

use fearless_simd::prelude::*;

use super::feed::Feed;
use super::grid::{Layer, OUTSIDE, Shape};
use super::lanes::{ByteLanes, WordLanes};
use super::mq::Registers;
use super::passes::{Contexts, Pass, Weights};
use super::queue::{Block, Chunk};
use super::unpack::unpack;
use super::{MAX_LANES, Target};
use crate::codec::DecodeError;
use crate::codec::jpeg2000::markers::BlockStyle;

/// The symbol that ends each bit-plane, if the style says so (D.5).
const SEGMENTATION_SYMBOL: u8 = 0b1010;

/// The memory that groups reuse.
#[derive(Default)]
pub(super) struct Scratch {
    feed: Feed,
    segment: Vec<u8>,
    layers: Vec<u8>,
}

/// Blocks of one style, no more than a vector has lanes.
pub(super) struct Group<'a> {
    pub blocks: &'a [Block],
    pub chunks: &'a [Chunk],
    pub shape: Shape,
}

impl Group<'_> {
    #[inline(always)]
    pub fn decode<S: Simd, B: ByteLanes<S>, W: WordLanes<S, B>>(
        &self,
        simd: S,
        scratch: &mut Scratch,
        targets: &mut [Target],
    ) {
        let (shape, style) = (self.shape, self.blocks[0].style);
        let passes = self.blocks.iter().map(|block| block.passes).max().unwrap_or(0);
        let Scratch { feed, segment, layers } = scratch;

        // The tallies, the status, and a layer for every eight bit-planes.
        let layer_length = shape.places() * B::LEN;
        let length = (3 + usize::from(plane_of(passes - 1)) / 8) * layer_length;
        layers.clear();
        layers.resize(length + MAX_LANES, 0);
        let aligned = layers.as_ptr().align_offset(MAX_LANES).min(MAX_LANES);
        let (tallies, rest) = layers[aligned..][..length].split_at_mut(layer_length);
        let (status, magnitudes) = rest.split_at_mut(layer_length);
        self.mark_outside(simd, &mut Layer::<S, B>::new(simd, status));

        let weights = Weights::new(self.per_lane(simd, |block| block.orientation as u8));
        let pass_counts: B = self.per_lane(simd, |block| block.passes);
        let mut next_chunks = [None; MAX_LANES];
        for (next, block) in next_chunks.iter_mut().zip(self.blocks) {
            *next = block.chunks.map(|[first, _]| first);
        }
        let mut contexts = Contexts::<B>::new(simd);
        let mut index = 0;
        while index < passes {
            self.load_segments(index, &mut next_chunks, feed, segment, targets);
            let mut registers = Registers::<S, B, W>::new(simd, feed);
            let end = style.segment_end(index).min(passes);
            for index in index..end {
                let plane = usize::from(plane_of(index));
                let mut pass = Pass {
                    simd,
                    registers,
                    contexts,
                    feed,
                    shape,
                    weights,
                    causal: style.has(BlockStyle::CAUSAL),
                    active: pass_counts.simd_gt(index),
                    status: Layer::new(simd, status),
                    tallies: Layer::new(simd, tallies),
                    magnitudes: Layer::new(
                        simd,
                        &mut magnitudes[plane / 8 * layer_length..][..layer_length],
                    ),
                    bit: B::splat(simd, 0x80 >> (plane % 8)),
                };
                match (index % 3, style.is_raw(index)) {
                    (1, false) => pass.propagate_significance::<false>(),
                    (1, true) => pass.propagate_significance::<true>(),
                    (2, false) => pass.refine_magnitudes::<false>(),
                    (2, true) => pass.refine_magnitudes::<true>(),
                    _ => pass.clean_up(),
                }
                if index % 3 == 0 && style.has(BlockStyle::SEGMENTATION) {
                    let wrong = pass.active
                        & !pass.decode_uniform(pass.active, 4).simd_eq(SEGMENTATION_SYMBOL);
                    self.blame(
                        wrong.to_bitmask(),
                        "a code-block has a wrong segmentation symbol",
                        targets,
                    );
                }
                registers = pass.registers;
                contexts =
                    if style.has(BlockStyle::RESET) { Contexts::new(simd) } else { pass.contexts };
            }
            index = end;
        }
        unpack::<S, B>(simd, self.blocks, shape, status, magnitudes, targets);
    }

    /// A value for each lane; zero for those without a block.
    #[inline(always)]
    fn per_lane<S: Simd, B: ByteLanes<S>>(&self, simd: S, value: impl Fn(&Block) -> u8) -> B {
        let mut values = [0; MAX_LANES];
        values.iter_mut().zip(self.blocks).for_each(|(slot, block)| *slot = value(block));
        B::from_slice(simd, &values[..B::LEN])
    }

    #[inline(always)]
    fn mark_outside<S: Simd, B: ByteLanes<S>>(&self, simd: S, status: &mut Layer<S, B>) {
        let beyond = |axis: usize, at: usize| -> B {
            self.per_lane(simd, |block| if at < block.size[axis].into() { 0 } else { OUTSIDE })
        };
        let least = |axis: usize| {
            self.blocks.iter().map(|block| block.size[axis].into()).min().unwrap_or(0)
        };
        for x in least(0)..self.shape.width {
            let outside = beyond(0, x);
            for y in 0..self.shape.height {
                status.set(self.shape.place(x, y), outside);
            }
        }
        for y in least(1)..self.shape.height {
            let outside = beyond(1, y);
            for place in self.shape.place(0, y)..self.shape.place(self.shape.width, y) {
                status.set(place, status.get(place) | outside);
            }
        }
    }

    /// Gives each lane the codeword segment that starts with `pass`, gathered from its layers.
    fn load_segments(
        &self,
        pass: u8,
        next_chunks: &mut [Option<u32>],
        feed: &mut Feed,
        segment: &mut Vec<u8>,
        targets: &mut [Target],
    ) {
        feed.clear();
        for (lane, (block, next)) in self.blocks.iter().zip(next_chunks).enumerate() {
            segment.clear();
            while let Some(chunk) = next.map(|index| &self.chunks[index as usize])
                && chunk.first_pass < block.style.segment_end(pass)
            {
                let bytes = chunk.bytes.start as usize..chunk.bytes.end as usize;
                segment.extend_from_slice(&targets[block.image as usize].file[bytes]);
                *next = chunk.next;
            }
            if !feed.load(lane, segment, block.style.is_raw(pass)) {
                self.blame(1 << lane, "there is a marker inside a code-block", targets);
            }
        }
    }

    /// Reports damage in some lanes. Of several faults an image keeps its first in the file, so
    /// that the report does not depend on the grouping.
    fn blame(&self, lanes: u64, detail: &'static str, targets: &mut [Target]) {
        for (_, block) in self.blocks.iter().enumerate().filter(|(lane, _)| lanes >> lane & 1 == 1)
        {
            let start = block
                .chunks
                .map_or(0, |[first, _]| self.chunks[first as usize].bytes.start as usize);
            let fault = &mut targets[block.image as usize].fault;
            if fault
                .as_ref()
                .is_none_or(|known| (Some(start), detail) < (known.offset, &known.detail))
            {
                *fault = Some(DecodeError::damaged(start, detail));
            }
        }
    }
}

/// The bit-plane of a pass, both counted from a block's first.
pub(super) fn plane_of(pass: u8) -> u8 {
    pass.div_ceil(3)
}
