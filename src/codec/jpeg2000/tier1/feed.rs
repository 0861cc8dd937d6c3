//! The compressed bits of each lane, with the stuffing taken out beforehand.
//!
//! The standard's decoder tests every byte for 0xFF as it goes (C.3.4). Here a codeword segment
//! becomes one plain binary fraction, so that a lane needs only a position in it.

use super::MAX_LANES;

/// The bits that a lane holds ready behind its code register.
pub(super) const RESERVE_BITS: u8 = 32;
/// The bytes of zeros before a segment: room for the code register, and for a carry.
const LEAD: usize = 2;
/// The bytes of ones after a segment, which is what a decoder is fed past the end (C.3.4, D.6).
const TAIL: usize = 10;

/// A 16-bit word for each lane: first for the even lanes, then for the odd.
pub(super) type LaneWords = [[u16; MAX_LANES / 2]; 2];

pub(super) struct Feed {
    bits: Vec<u8>,
    /// For each lane, the bit at which its code register started at the last refill.
    positions: [usize; MAX_LANES],
    /// For each lane, the bit from which on there are only ones.
    ends: [usize; MAX_LANES],
    /// After a refill: the bits under the code register, and the two words of the reserve.
    pub words: [LaneWords; 3],
}

impl Default for Feed {
    fn default() -> Self {
        let words = [[[0; MAX_LANES / 2]; 2]; 3];
        Self { bits: Vec::new(), positions: [0; MAX_LANES], ends: [0; MAX_LANES], words }
    }
}

impl Feed {
    /// Leaves every lane with nothing but ones.
    pub fn clear(&mut self) {
        self.bits.clear();
        self.bits.resize(TAIL, 0xFF);
        (self.positions, self.ends) = ([0; MAX_LANES], [0; MAX_LANES]);
    }

    /// Gives a lane a codeword segment. Returns false if there is a marker in it.
    pub fn load(&mut self, lane: usize, segment: &[u8], raw: bool) -> bool {
        let start = self.bits.len();
        self.bits.resize(start + LEAD + segment.len() + TAIL, 0);
        let bits = &mut self.bits[start..];
        let (mut at, mut rest, mut sound) = (8 * LEAD, segment, true);
        while let [first, ..] = *rest {
            let length = memchr::memchr(0xFF, rest).map_or(rest.len(), |index| index + 1);
            if rest.len() < segment.len() {
                // The top bit of the byte after 0xFF is a carry into that byte's last bit.
                sound &= first <= 0x8F;
                at -= 1;
            }
            add(bits, at, &rest[..length]);
            (at, rest) = (at + 8 * length, &rest[length..]);
        }
        bits[at / 8] |= 0xFF >> (at % 8);
        bits[at / 8 + 1..].fill(0xFF);
        // The MQ decoder starts with 15 bits in its register (C.3.5), the raw decoder with none.
        self.positions[lane] = 8 * (start + LEAD) - if raw { 16 } else { 1 };
        self.ends[lane] = 8 * start + at;
        sound
    }

    /// Moves each lane on by the bits that it has used, and fetches its next words.
    #[inline(always)]
    pub fn refill(&mut self, used: &[u8]) {
        for (lane, &used) in used.iter().enumerate() {
            let at = (self.positions[lane] + usize::from(used)).min(self.ends[lane]);
            self.positions[lane] = at;
            let window =
                self.bits[at / 8..].first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes));
            let window = window << (at % 8);
            for (words, shift) in self.words.iter_mut().zip([48, 32, 16]) {
                words[lane % 2][lane / 2] = (window >> shift) as u16;
            }
        }
    }
}

/// Adds `run`, which is not empty, to the fraction in `bits` at bit `at`. All later bits are zero.
fn add(bits: &mut [u8], at: usize, run: &[u8]) {
    let (before, after) = bits.split_at_mut(at / 8 + 1);
    let shift = at % 8;
    for ((out, &high), &low) in after.iter_mut().zip(run).zip(&run[1..]) {
        *out = (u16::from_be_bytes([high, low]) >> shift) as u8;
    }
    after[run.len() - 1] = (u16::from_be_bytes([run[run.len() - 1], 0]) >> shift) as u8;
    let mut carry = run[0] >> shift;
    for byte in before.iter_mut().rev() {
        let overflowed;
        (*byte, overflowed) = byte.overflowing_add(carry);
        if !overflowed {
            break;
        }
        carry = 1;
    }
}
