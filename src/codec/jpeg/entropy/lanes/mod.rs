//! Huffman decoding of several scans at once (T.81 F.2.2).
//!
//! Each code must be looked up before the next can be found, so one scan leaves most of a
//! processor idle, and its branches cannot be predicted. Here a step is the same few instructions
//! whatever it decodes, and the steps of several scans, one in each lane, are interleaved.

mod lookup;
mod machine;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use lookup::{Entry, INDEX_BITS, STEPS_PER_LOAD};
pub use machine::{Machines, Output};

use super::bits::{extend, peek};
use super::{Blocks, Invalid, LONG_RUN, UNKNOWN_CODE};
use crate::codec::jpeg::syntax::Scan;

/// Scans decoded at once. More would not fit in the registers of x86-64.
pub const LANES: usize = 4;

/// The decoding of one restart interval.
#[derive(Default)]
pub struct Progress {
    pub machine: usize,
    pub output: Output,
    /// The position of the next bit.
    pub position: usize,
    state: usize,
    /// The index in `values` of the block under way; with DC alone, of the next block.
    cursor: usize,
    /// The stored blocks in coding order, with DC as differences.
    values: Vec<i16>,
}

impl Progress {
    /// The blocks of each MCU that are stored.
    fn stored_blocks(&self, scan: &Scan) -> usize {
        scan.members()[..self.output.members].iter().map(|member| member.blocks()).sum()
    }

    /// Begins `mcus` MCUs at the bit at `position`.
    pub fn begin(&mut self, scan: &Scan, mcus: usize, position: usize) {
        let (stride, dc_only) = (self.output.stride(), self.output.kept == 1);
        self.values.clear();
        self.values.resize(mcus * self.stored_blocks(scan) * stride + usize::from(dc_only), 0);
        self.cursor = if dc_only { 0 } else { stride.wrapping_neg() };
        (self.state, self.position) = (Machines::start(self.machine), position);
    }

    /// Moves the finished `mcus` to their places, and sums the DC differences (F.2.1.3.1).
    pub fn store(&self, scan: &Scan, mcus: Range<usize>, components: &mut [Blocks]) {
        let (stride, mcu_blocks) = (self.output.stride(), self.stored_blocks(scan));
        let (mut values, shift) = (&self.values[..], scan.shift);
        for member in &scan.members()[..self.output.members] {
            let Blocks { values: blocks, kept, columns } = &mut components[member.component];
            let (blocks, kept) = (&mut blocks[..], *kept);
            let mut prediction = 0i16;
            if kept > 0 && stride == 1 {
                scan.for_each_block(member, mcus.clone(), *columns, |mcu, block, index| {
                    prediction = prediction.wrapping_add(values[mcu * mcu_blocks + block]);
                    blocks[index * kept] = prediction << shift;
                });
            } else if kept > 0 {
                scan.for_each_block(member, mcus.clone(), *columns, |mcu, block, index| {
                    let source = &values[(mcu * mcu_blocks + block) * stride..][..kept];
                    prediction = prediction.wrapping_add(source[0]);
                    blocks[index * kept..][..kept].copy_from_slice(source);
                    blocks[index * kept] = prediction;
                });
            }
            values = &values[member.blocks() * stride..];
        }
    }

    /// The memory held.
    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<i16>()
    }

    /// The lane that carries this on through `bytes`.
    pub fn lane<'a>(&'a mut self, bytes: &'a [u8]) -> Lane<'a> {
        Lane { bytes, progress: self }
    }
}

/// A restart interval under way, with its data.
pub struct Lane<'a> {
    bytes: &'a [u8],
    progress: &'a mut Progress,
}

/// Decodes until one lane finishes its interval or fails, and tells which and how. The lanes must
/// agree on whether they keep more than DC.
pub fn run<const N: usize>(
    level: Level,
    machines: &Machines,
    mut lanes: [Lane; N],
) -> (usize, Result<(), Invalid>) {
    if lanes[0].progress.output.kept == 1 {
        dispatch!(level, _ => interleave::<N, true>(machines, &mut lanes))
    } else {
        dispatch!(level, _ => interleave::<N, false>(machines, &mut lanes))
    }
}

/// The part of a lane that lives in registers.
#[derive(Clone, Copy)]
struct Head {
    /// The next bits, then a one that marks how many have been shifted out since the last load.
    window: u64,
    state: usize,
    cursor: usize,
}

impl Head {
    /// Stores a value and moves to the next state, unless the value belongs to a block past the
    /// last. So the one bounds check also ends the interval.
    #[inline(always)]
    fn advance<const DC_ONLY: bool>(
        &mut self,
        machines: &Machines,
        entry: Entry,
        value: i16,
        values: &mut [i16],
    ) -> bool {
        let state = &machines.states[self.state];
        let next = usize::from(state.base) + usize::from(entry.advance());
        let cursor = self.cursor.wrapping_add(state.stride.into());
        let place = if DC_ONLY {
            if cursor >= values.len() {
                return false;
            }
            self.cursor
        } else {
            cursor.wrapping_add(machines.states[next].place.into())
        };
        let Some(place) = values.get_mut(place) else { return false };
        *place = value;
        (self.state, self.cursor) = (next, cursor);
        true
    }

    /// Takes a step by table, if it can.
    #[inline(always)]
    fn step<const DC_ONLY: bool>(&mut self, machines: &Machines, values: &mut [i16]) -> bool {
        let index = (self.window >> (64 - INDEX_BITS)) as usize;
        let entry = Entry(machines.entries[machines.states[self.state].table() + index]);
        let value = if DC_ONLY { entry.difference() } else { entry.value(self.window) };
        if entry == Entry::SLOW || !self.advance::<DC_ONLY>(machines, entry, value, values) {
            return false;
        }
        self.window = self.window.wrapping_shl(entry.0);
        true
    }
}

/// Repeats `$body` for each lane. A loop with early exits is not reliably unrolled, and its
/// variables would then stay in memory.
macro_rules! for_each_lane {
    ($lane:ident in $count:ident, $body:block) => {
        for_each_lane!($lane in $count, $body, 0 1 2 3)
    };
    ($lane:ident in $count:ident, $body:block, $($index:literal)*) => {
        $(if $index < $count {
            let $lane = $index % $count;
            $body
        })*
    };
}

#[inline(always)]
fn interleave<const N: usize, const DC_ONLY: bool>(
    machines: &Machines,
    lanes: &mut [Lane; N],
) -> (usize, Result<(), Invalid>) {
    loop {
        let mut heads = lanes.each_ref().map(|Lane { progress, .. }| Head {
            window: 1,
            state: progress.state & 0xFFFF,
            cursor: progress.cursor,
        });
        let mut positions = lanes.each_ref().map(|lane| lane.progress.position);
        let bytes = lanes.each_ref().map(|lane| lane.bytes);
        let values = lanes.each_mut().map(|lane| &mut lane.progress.values[..]);
        let stopped = 'fast: loop {
            for_each_lane!(lane in N, {
                positions[lane] += heads[lane].window.trailing_zeros() as usize;
                heads[lane].window = peek(bytes[lane], positions[lane]) | 1;
            });
            for _ in 0..STEPS_PER_LOAD {
                for_each_lane!(lane in N, {
                    if !heads[lane].step::<DC_ONLY>(machines, values[lane]) {
                        break 'fast lane;
                    }
                });
            }
        };
        for_each_lane!(lane in N, {
            let progress = &mut *lanes[lane].progress;
            progress.position = positions[lane] + heads[lane].window.trailing_zeros() as usize;
            (progress.state, progress.cursor) = (heads[lane].state, heads[lane].cursor);
        });
        if let Some(outcome) = slow_step::<DC_ONLY>(machines, &mut lanes[stopped]) {
            return (stopped, outcome);
        }
    }
}

/// Takes a step that the tables do not cover, or else tells how the interval ends.
#[inline(always)]
fn slow_step<const DC_ONLY: bool>(
    machines: &Machines,
    Lane { bytes, progress }: &mut Lane,
) -> Option<Result<(), Invalid>> {
    let state = &machines.states[progress.state];
    if progress.cursor.wrapping_add(state.stride.into()) >= progress.values.len() {
        return Some(Ok(()));
    }
    let position = progress.position;
    let Some((code, alphabet)) = machines.code(progress.machine, state) else {
        return Some(Err(Invalid { position, what: LONG_RUN }));
    };
    let window = peek(bytes, position);
    let step = |(length, symbol)| Some((length, alphabet.step(length, symbol)?));
    let Some((length, entry)) = code.decode(window).and_then(step) else {
        return Some(Err(Invalid { position, what: UNKNOWN_CODE }));
    };
    let value = extend(window << length, entry.bits() - length);
    let mut head = Head { window, state: progress.state, cursor: progress.cursor };
    head.advance::<DC_ONLY>(machines, entry, value, &mut progress.values);
    (progress.state, progress.cursor) = (head.state, head.cursor);
    progress.position += entry.bits() as usize;
    None
}
