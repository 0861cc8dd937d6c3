//! The loop that steps through the lanes in turn.

use super::Lane;
use super::lookup::{Entry, INDEX_BITS, STEPS_PER_LOAD};
use super::machine::{Head, Machines};
use crate::codec::jpeg::entropy::bits::{extend, peek};
use crate::codec::jpeg::entropy::{Invalid, LONG_RUN, UNKNOWN_CODE};

/// Repeats `$body` for each `$index` below `$count`, which is at most 4. A loop with early exits
/// is not reliably unrolled, and its variables would then stay in memory.
macro_rules! unrolled {
    ($index:pat in $count:ident, $body:block) => {
        unrolled!($index in $count, $body, 0 1 2 3)
    };
    ($index:pat in $count:ident, $body:block, $($value:literal)*) => {
        const { assert!($count <= 4) };
        $(if $value < $count {
            let $index = $value % $count;
            $body
        })*
    };
}

/// Decodes until one lane finishes its interval or fails, and tells which and how.
#[inline(always)]
pub fn interleave<const N: usize, const DC_ONLY: bool>(
    machines: &Machines,
    lanes: &mut [Lane; N],
) -> (usize, Result<(), Invalid>) {
    let mut heads = lanes.each_ref().map(|lane| lane.head);
    // The next bits of each lane, then a one that shows how many have gone since they were loaded.
    let mut windows = [1u64; N];
    loop {
        let stopped = 'fast: loop {
            unrolled!(index in N, {
                let lane = &mut lanes[index];
                lane.position += windows[index].trailing_zeros() as usize;
                windows[index] = peek(lane.bytes, lane.position) | 1;
            });
            unrolled!(_ in STEPS_PER_LOAD, {
                unrolled!(index in N, {
                    let (head, window) = (heads[index], windows[index]);
                    let entry = machines.entry(head, (window >> (64 - INDEX_BITS)) as usize);
                    let value = if DC_ONLY { entry.difference() } else { entry.value(window) };
                    if entry == Entry::SLOW {
                        break 'fast index;
                    }
                    let values = &mut *lanes[index].values;
                    let Some(next) = step::<DC_ONLY>(machines, head, entry, value, values) else {
                        break 'fast index;
                    };
                    (heads[index], windows[index]) = (next, window.wrapping_shl(entry.0));
                });
            });
        };
        unrolled!(index in N, {
            lanes[index].head = heads[index];
            lanes[index].position += windows[index].trailing_zeros() as usize;
        });
        if let Some(outcome) = slow_step::<DC_ONLY>(machines, &mut lanes[stopped]) {
            return (stopped, outcome);
        }
        (heads, windows) = (lanes.each_ref().map(|lane| lane.head), [1; N]);
    }
}

/// Stores a value and gives the next head, unless the value belongs to a block past the last. So
/// the one bounds check also ends the interval.
#[inline(always)]
fn step<const DC_ONLY: bool>(
    machines: &Machines,
    head: Head,
    entry: Entry,
    value: i16,
    values: &mut [i16],
) -> Option<Head> {
    let next = machines.next(head, entry);
    let place = machines.place(if DC_ONLY { head } else { next });
    *values.get_mut(next.cursor() + place)? = value;
    Some(next)
}

/// Takes a step that the tables do not cover, or else tells how the interval ends.
#[inline(always)]
fn slow_step<const DC_ONLY: bool>(
    machines: &Machines,
    lane: &mut Lane,
) -> Option<Result<(), Invalid>> {
    if machines.next(lane.head, Entry::SLOW).cursor() >= lane.values.len() {
        return Some(Ok(()));
    }
    let position = lane.position;
    let Some((code, alphabet)) = machines.code(lane.head) else {
        return Some(Err(Invalid { position, what: LONG_RUN }));
    };
    let window = peek(lane.bytes, position);
    let Some((length, entry)) = code
        .decode(window)
        .and_then(|(length, symbol)| Some((length, alphabet.step(length, symbol)?)))
    else {
        return Some(Err(Invalid { position, what: UNKNOWN_CODE }));
    };
    let value = extend(window << length, entry.bits() - length);
    let Some(next) = step::<DC_ONLY>(machines, lane.head, entry, value, lane.values) else {
        return Some(Ok(()));
    };
    (lane.head, lane.position) = (next, position + entry.bits() as usize);
    None
}
