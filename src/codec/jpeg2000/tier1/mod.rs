//! Tier-1 (T.800 Annexes C and D): from the bytes of code-blocks to their coefficients.
//!
//! One code-block is a chain of dependent decisions, which no processor can run fast. So blocks
//! are decoded in lock-step, one in each byte lane of a vector, whichever image they come from.

mod feed;
mod grid;
mod group;
mod lanes;
mod mq;
mod passes;
mod queue;
mod unpack;

use fearless_simd::{Level, Simd, dispatch};
use grid::Shape;
use group::{Group, Scratch};
use lanes::{ByteLanes, WordLanes};
pub(super) use queue::{Block, Queue};

use crate::codec::DecodeError;

/// The lanes of the widest vector.
const MAX_LANES: usize = 64;
/// The most samples in the rectangle round a group's blocks: twice those of the largest block.
const MAX_GROUP_AREA: usize = 8192;

/// One image of the batch: where its blocks come from and go to.
pub(super) struct Target<'a> {
    pub file: &'a [u8],
    /// Zeros at first.
    pub half_steps: &'a mut [i32],
    pub fault: Option<DecodeError>,
}

/// The vectors to decode with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vectors {
    pub level: Level,
    /// Use 64 lanes whatever the processor has.
    #[cfg(test)]
    pub widest: bool,
}

impl From<Level> for Vectors {
    fn from(level: Level) -> Self {
        Self {
            level,
            #[cfg(test)]
            widest: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Workspace(Box<Scratch>);

impl Workspace {
    /// Decodes every block of the queue, which it reorders.
    pub fn decode(&mut self, vectors: Vectors, queue: &mut Queue, targets: &mut [Target]) {
        queue.blocks.retain(|block| block.passes > 0);
        // A group takes as long as its largest block and its longest, so like goes with like.
        queue.blocks.sort_unstable_by_key(|block| {
            let [width, height] = block.size;
            (block.style, std::cmp::Reverse((height.div_ceil(4), width, block.passes)))
        });
        #[cfg(test)]
        if let (true, Some(simd)) = (vectors.widest, vectors.level.as_avx2()) {
            use fearless_simd::{u8x64, u16x32};
            return simd.vectorize(
                #[inline(always)]
                || self.decode_groups::<_, u8x64<_>, u16x32<_>>(simd, queue, targets),
            );
        }
        dispatch!(vectors.level, simd => self.decode_native(simd, queue, targets));
    }

    #[inline(always)]
    fn decode_native<S: Simd>(&mut self, simd: S, queue: &Queue, targets: &mut [Target]) {
        self.decode_groups::<S, S::u8s, S::u16s>(simd, queue, targets);
    }

    #[inline(always)]
    fn decode_groups<S: Simd, B: ByteLanes<S>, W: WordLanes<S, B>>(
        &mut self,
        simd: S,
        queue: &Queue,
        targets: &mut [Target],
    ) {
        let mut rest = &queue.blocks[..];
        while !rest.is_empty() {
            let (count, shape) = next_group(&rest[..rest.len().min(B::LEN)]);
            let group = Group { blocks: &rest[..count], chunks: &queue.chunks, shape };
            group.decode::<S, B, W>(simd, &mut self.0, targets);
            rest = &rest[count..];
        }
    }
}

/// How many of the first blocks can share a vector, and the shape that holds them.
fn next_group(blocks: &[Block]) -> (usize, Shape) {
    let mut shape = Shape { width: 0, height: 0 };
    for (count, block) in blocks.iter().enumerate() {
        let grown = shape.with(block.size);
        if block.style != blocks[0].style || grown.width * grown.height > MAX_GROUP_AREA {
            return (count, shape);
        }
        shape = grown;
    }
    (blocks.len(), shape)
}
