//! The three coding passes (T.800 D.3), over one code-block in each lane.
//!
//! All lanes visit the same sample at the same time. A decision is decoded if any lane needs it,
//! and the others idle.

use fearless_simd::prelude::*;

use super::feed::Feed;
use super::grid::{Layer, NEGATIVE, POSITIVE, REFINED, Shape, VISITED};
use super::lanes::{ByteLanes, WordLanes};
use super::mq::{IDLE, Registers, UNIFORM};
use crate::transform::lifting::Orientation;

/// The states of the adaptive contexts.
#[derive(Clone, Copy)]
pub(super) struct Contexts<B> {
    significance: [B; 9],
    sign: [B; 5],
    refinement: [B; 3],
    run: [B; 1],
}

impl<B: Copy> Contexts<B> {
    /// Table D.7.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S) -> Self
    where
        B: ByteLanes<S>,
    {
        let zero = B::splat(simd, 0);
        let mut significance = [zero; 9];
        significance[0] = B::splat(simd, 4);
        Self { significance, sign: [zero; 5], refinement: [zero; 3], run: [B::splat(simd, 3)] }
    }
}

/// What a significant neighbour adds to a sample's tally, by the orientation of each lane.
///
/// Table D.1 comes down to a major count, which gives the least and the greatest context, and a
/// minor count, which climbs from the one to the other. The tally holds the major count in its low
/// four bits and the minor in its high four.
#[derive(Clone, Copy)]
pub(super) struct Weights<B> {
    horizontal: B,
    vertical: B,
    diagonal: B,
    /// Where the lane's part of [`LEAST_CONTEXT`] and [`GREATEST_CONTEXT`] starts.
    table_start: B,
}

/// By major count: three times the neighbours along the low-pass axis plus those across it; and
/// from 9 on, for HH, the diagonal neighbours.
const LEAST_CONTEXT: [u8; 16] = [0, 3, 4, 5, 7, 7, 8, 8, 8, 0, 3, 6, 8, 8, 0, 0];
const GREATEST_CONTEXT: [u8; 16] = [2, 3, 4, 6, 7, 7, 8, 8, 8, 2, 5, 7, 8, 8, 0, 0];

impl<B> Weights<B> {
    /// `orientations` holds each lane's [`Orientation`] as a number.
    #[inline(always)]
    pub fn new<S: Simd>(orientations: B) -> Self
    where
        B: ByteLanes<S>,
    {
        const { assert!(Orientation::HL as u8 == 1 && Orientation::HH as u8 == 3) };
        const fn table([ll, hl, lh, hh]: [u8; 4]) -> [u8; 16] {
            [ll, hl, lh, hh, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        }
        Self {
            horizontal: orientations.look_up(&table([3, 1, 3, 16])),
            vertical: orientations.look_up(&table([1, 3, 1, 16])),
            diagonal: orientations.look_up(&table([16, 16, 16, 1])),
            table_start: orientations.look_up(&table([0, 0, 0, 9])),
        }
    }
}

/// Everything that one pass works on.
pub(super) struct Pass<'a, S: Simd, B: ByteLanes<S>, W> {
    pub simd: S,
    pub registers: Registers<S, B, W>,
    pub contexts: Contexts<B>,
    pub feed: &'a mut Feed,
    pub shape: Shape,
    pub weights: Weights<B>,
    /// Whether a stripe is blind to the one below it (D.7).
    pub causal: bool,
    /// The lanes whose blocks have this pass.
    pub active: B::Mask,
    pub status: Layer<'a, S, B>,
    /// The weighted counts of significant neighbours.
    pub tallies: Layer<'a, S, B>,
    /// Eight bit-planes of the magnitudes, and the bit among them that this pass decodes.
    pub magnitudes: Layer<'a, S, B>,
    pub bit: B,
}

impl<S: Simd, B: ByteLanes<S>, W: WordLanes<S, B>> Pass<'_, S, B, W> {
    /// D.3.1: the insignificant samples that have a significant neighbour.
    #[inline(always)]
    pub fn propagate_significance<const RAW: bool>(&mut self) {
        for top in self.shape.columns() {
            for row in 0..4 {
                let place = top + row * self.shape.stride();
                let (status, tally) = (self.status.get(place), self.tallies.get(place));
                let lanes = self.active & status.simd_eq(0) & !tally.simd_eq(0);
                if !lanes.any_true() {
                    continue;
                }
                let ones = match RAW {
                    true => self.registers.read_raw(lanes, self.feed),
                    false => self.decode_significance(tally, lanes),
                };
                let mut status = status | B::splat(self.simd, VISITED).only(lanes);
                if ones.any_true() {
                    status |= self.become_significant::<RAW>(place, row, ones);
                }
                self.status.set(place, status);
            }
        }
    }

    /// D.3.3: the samples that were significant before this bit-plane.
    #[inline(always)]
    pub fn refine_magnitudes<const RAW: bool>(&mut self) {
        for top in self.shape.columns() {
            for row in 0..4 {
                let place = top + row * self.shape.stride();
                let status = self.status.get(place);
                let lanes = self.active & (status & (VISITED | POSITIVE)).simd_eq(POSITIVE);
                if !lanes.any_true() {
                    continue;
                }
                let ones = if RAW {
                    self.registers.read_raw(lanes, self.feed)
                } else {
                    // Table D.4.
                    let first_time = lanes & (status & REFINED).simd_eq(0);
                    let alone = first_time & self.tallies.get(place).simd_eq(0);
                    let users = [alone, first_time ^ alone, lanes ^ first_time];
                    decide(&mut self.registers, self.feed, &mut self.contexts.refinement, users)
                };
                self.status.set(place, status | B::splat(self.simd, REFINED).only(lanes));
                self.magnitudes.add(place, self.bit.only(ones));
            }
        }
    }

    /// D.3.4: all other samples, with runs for columns in which nothing is near.
    #[inline(always)]
    pub fn clean_up(&mut self) {
        let stride = self.shape.stride();
        for top in self.shape.columns() {
            let mut near = B::splat(self.simd, 0);
            for row in 0..4 {
                near |= self.status.get(top + row * stride) | self.tallies.get(top + row * stride);
            }
            // For each lane, the row at which its run ends: 4 if it holds, and -1 if there is none.
            let running = self.active & near.simd_eq(0);
            let mut run_end = running.select(B::splat(self.simd, 4), B::splat(self.simd, !0));
            if running.any_true() {
                let broken =
                    decide(&mut self.registers, self.feed, &mut self.contexts.run, [running]);
                if broken.any_true() {
                    run_end = broken.select(self.decode_uniform(broken, 2), run_end);
                } else if !(self.active ^ running).any_true() {
                    continue;
                }
            }
            for row in 0..4 {
                let place = top + row * stride;
                let mut status = self.status.get(place);
                let lanes = self.active & status.simd_eq(0) & run_end.top_bit();
                let mut ones = run_end.simd_eq(0);
                run_end -= 1;
                if lanes.any_true() {
                    ones |= self.decode_significance(self.tallies.get(place), lanes);
                }
                if ones.any_true() {
                    status |= self.become_significant::<false>(place, row, ones);
                }
                self.status.set(place, status & !VISITED);
            }
        }
    }

    /// A number of so many bits, in the uniform context.
    #[inline(always)]
    pub fn decode_uniform(&mut self, lanes: B::Mask, bits: usize) -> B {
        let state = lanes.select(B::splat(self.simd, UNIFORM), B::splat(self.simd, IDLE));
        let mut number = B::splat(self.simd, 0);
        for _ in 0..bits {
            let (ones, _) = self.registers.decode(state, self.feed);
            number = number + number + B::splat(self.simd, 1).only(ones);
        }
        number
    }

    #[inline(always)]
    fn decode_significance(&mut self, tally: B, lanes: B::Mask) -> B::Mask {
        let major = (tally & 15) + self.weights.table_start;
        let context =
            (major.look_up(&LEAST_CONTEXT) + (tally >> 4)).min(major.look_up(&GREATEST_CONTEXT));
        decide(
            &mut self.registers,
            self.feed,
            &mut self.contexts.significance,
            users(context, lanes),
        )
    }

    /// Decodes the signs of `lanes` (D.3.2) and tells their neighbours. Returns their new status.
    #[inline(always)]
    fn become_significant<const RAW: bool>(
        &mut self,
        place: usize,
        row: usize,
        lanes: B::Mask,
    ) -> B {
        let stride = self.shape.stride();
        let negative = if RAW {
            self.registers.read_raw(lanes, self.feed)
        } else {
            let mut vertical = self.status.get(place - stride);
            if !(self.causal && row == 3) {
                vertical += self.status.get(place + stride);
            }
            let horizontal = self.status.get(place - 1) + self.status.get(place + 1);
            // Tables D.2 and D.3: three times the horizontal contribution plus the vertical one is
            // the context, and its sign is the XOR bit.
            const fn contribution(weight: u8) -> [u8; 16] {
                let minus = weight.wrapping_neg();
                [0, weight, weight, 0, 0, 0, minus, minus, 0, 0, 0, 0, 0, 0, 0, 0]
            }
            let sum = (horizontal & 7).look_up(&contribution(3))
                + (vertical & 7).look_up(&contribution(1));
            let context = B::from_bytes(sum.cast_signed().abs().to_bytes());
            decide(&mut self.registers, self.feed, &mut self.contexts.sign, users(context, lanes))
                ^ sum.top_bit()
        };
        let Weights { horizontal, vertical, diagonal, .. } = self.weights;
        let (horizontal, vertical, diagonal) =
            (horizontal.only(lanes), vertical.only(lanes), diagonal.only(lanes));
        self.tell_row(place + stride, vertical, diagonal);
        self.tallies.add(place - 1, horizontal);
        self.tallies.add(place + 1, horizontal);
        if !(self.causal && row == 0) {
            self.tell_row(place - stride, vertical, diagonal);
        }
        self.magnitudes.add(place, self.bit.only(lanes));
        negative.select(B::splat(self.simd, NEGATIVE), B::splat(self.simd, POSITIVE)).only(lanes)
    }

    #[inline(always)]
    fn tell_row(&mut self, middle: usize, vertical: B, diagonal: B) {
        self.tallies.add(middle, vertical);
        self.tallies.add(middle - 1, diagonal);
        self.tallies.add(middle + 1, diagonal);
    }
}

/// For each context, those of `lanes` that use it.
#[inline(always)]
fn users<S: Simd, B: ByteLanes<S>, const N: usize>(context: B, lanes: B::Mask) -> [B::Mask; N] {
    let context = lanes.select(context, B::splat(context.token(), !0));
    let mut users = [lanes; N];
    for (index, users) in users.iter_mut().enumerate() {
        *users = context.simd_eq(index as u8);
    }
    users
}

/// Decodes a decision in each lane that is among the `users` of one of the `contexts`.
#[inline(always)]
fn decide<S: Simd, B: ByteLanes<S>, W: WordLanes<S, B>, const N: usize>(
    registers: &mut Registers<S, B, W>,
    feed: &mut Feed,
    contexts: &mut [B; N],
    users: [B::Mask; N],
) -> B::Mask {
    let mut state = B::splat(users[0].token(), IDLE);
    for index in 0..N {
        state = users[index].select(contexts[index], state);
    }
    let (ones, next) = registers.decode(state, feed);
    for index in 0..N {
        contexts[index] = users[index].select(next, contexts[index]);
    }
    ones
}
