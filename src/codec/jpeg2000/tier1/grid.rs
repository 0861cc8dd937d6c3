//! The state of every sample of a group of code-blocks, with one byte for each lane.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::lanes::ByteLanes;

/// A status: the sample is significant and positive. The low three bits are its sign, modulo 8.
pub(super) const POSITIVE: u8 = 0x01;
/// A status: the sample is significant and negative.
pub(super) const NEGATIVE: u8 = 0x07;
/// A status bit: the sample has been refined before.
pub(super) const REFINED: u8 = 0x10;
/// A status: the sample lies outside this lane's code-block.
pub(super) const OUTSIDE: u8 = 0x40;
/// A status bit: this bit-plane's significance pass has coded the sample.
pub(super) const VISITED: u8 = 0x80;

/// One vector for each sample of the rectangle round a group's blocks, row by row, with a border.
pub(super) struct Layer<'a, S, B> {
    simd: S,
    bytes: &'a mut [u8],
    vector: PhantomData<B>,
}

impl<'a, S: Simd, B: ByteLanes<S>> Layer<'a, S, B> {
    #[inline(always)]
    pub fn new(simd: S, bytes: &'a mut [u8]) -> Self {
        Self { simd, bytes, vector: PhantomData }
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> B {
        B::from_slice(self.simd, &self.bytes[place * B::LEN..][..B::LEN])
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, value: B) {
        value.store_slice(&mut self.bytes[place * B::LEN..][..B::LEN]);
    }

    #[inline(always)]
    pub fn add(&mut self, place: usize, value: B) {
        self.set(place, self.get(place) + value);
    }
}

/// The shape of the layers of one group.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub width: usize,
    /// A whole number of stripes of four rows.
    pub height: usize,
}

impl Shape {
    /// The smallest shape that holds a block of `size` as well as this one's blocks.
    pub fn with(self, size: [u16; 2]) -> Self {
        let height = usize::from(size[1]).next_multiple_of(4);
        Self { width: self.width.max(size[0].into()), height: self.height.max(height) }
    }

    /// One column of border serves both the row before it and the row after it.
    pub fn stride(self) -> usize {
        self.width + 1
    }

    pub fn place(self, x: usize, y: usize) -> usize {
        (y + 1) * self.stride() + x + 1
    }

    /// The top of each column of four, in the order of the scan (D.1).
    #[inline(always)]
    pub fn columns(self) -> impl Iterator<Item = usize> {
        (0..self.height / 4)
            .flat_map(move |stripe| self.place(0, 4 * stripe)..self.place(self.width, 4 * stripe))
    }

    /// The places in a layer, with room to read 16 from any sample on.
    pub fn places(self) -> usize {
        self.place(16, self.height + 1)
    }
}
