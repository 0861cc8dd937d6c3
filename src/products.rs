//! Sums of products of bytes: the processor-specific steps of the search and of the networks.
//!
//! A 32-bit lane sums products of four unsigned bytes with four signed ones. With AVX-512 VNNI it
//! holds one sum. Elsewhere it holds two wrapping 16-bit sums, of the first two products and of the
//! last two, which halves the multiplications; callers scale their bytes so that these end in range.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::{Level, prelude::*};
#[cfg(target_arch = "x86_64")]
use fearless_simd::{i32x8, i32x16, kernel};

/// 128 in each byte, added to the rows: processors multiply unsigned bytes by signed ones.
pub const BIAS: i32 = i32::from_le_bytes([128; 4]);

/// The lane of sums to start from so that the products of [`BIAS`] with `query` cancel.
pub fn cancel_bias<S: Simd>(simd: S, query: &[[u8; 4]]) -> i32 {
    let pair = |a: u8, b: u8| -128 * (i32::from(a.cast_signed()) + i32::from(b.cast_signed()));
    let low: i32 = query.iter().map(|quad| pair(quad[0], quad[1])).sum();
    let high: i32 = query.iter().map(|quad| pair(quad[2], quad[3])).sum();
    if is_narrow(simd) { (low & 0xFFFF) | (high << 16) } else { low + high }
}

/// Adds to `sums` the products of the unsigned bytes of `row` and the signed bytes of `query`.
#[inline(always)]
pub fn multiply_add<S: Simd>(simd: S, sums: S::i32s, row: S::i32s, query: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    {
        let (sums, row, query) = (sums.as_slice(), row.as_slice(), query.as_slice());
        if let Some(avx512) = simd.level().as_avx512() {
            return S::i32s::from_slice(simd, &multiply_add_vnni(avx512, sums, row, query));
        }
        if let Some(avx2) = simd.level().as_avx2() {
            return S::i32s::from_slice(simd, &multiply_add_avx2(avx2, sums, row, query));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = simd;
    let (row, query) = (halves::<S>(row), halves::<S>(query));
    let products = (row & 0xFF) * ((query << 8) >> 8) + ((row >> 8) & 0xFF) * (query >> 8);
    whole::<S>(halves::<S>(sums) + products)
}

/// The value of each lane of `sums`.
#[inline(always)]
pub fn total<S: Simd>(simd: S, sums: S::i32s) -> S::i32s {
    if !is_narrow(simd) {
        return sums;
    }
    halves::<S>(sums).pairwise_dot_product(S::i16s::splat(simd, 1))
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(level: Level, address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = level.as_sse2() {
        prefetch_sse2(sse2, address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (level, address);
}

/// Whether a lane holds two 16-bit sums, and not one of 32 bits.
#[inline(always)]
pub fn is_narrow<S: Simd>(_simd: S) -> bool {
    cfg_select! {
        target_arch = "x86_64" => _simd.level().as_avx512().is_none(),
        _ => true,
    }
}

#[inline(always)]
fn halves<S: Simd>(lanes: S::i32s) -> S::i16s {
    lanes.bitcast()
}

#[inline(always)]
fn whole<S: Simd>(halves: S::i16s) -> S::i32s {
    halves.bitcast()
}

#[cfg(target_arch = "x86_64")]
kernel!(
    #[inline(always)]
    fn multiply_add_vnni(avx512: Avx512, sums: &[i32], row: &[i32], query: &[i32]) -> [i32; 16] {
        let load = |lanes| i32x16::from_slice(avx512, lanes).into();
        i32x16::simd_from(avx512, _mm512_dpbusd_epi32(load(sums), load(row), load(query))).into()
    }
);

#[cfg(target_arch = "x86_64")]
kernel!(
    #[inline(always)]
    fn multiply_add_avx2(avx2: Avx2, sums: &[i32], row: &[i32], query: &[i32]) -> [i32; 8] {
        let load = |lanes| i32x8::from_slice(avx2, lanes).into();
        let products = _mm256_maddubs_epi16(load(row), load(query));
        i32x8::simd_from(avx2, _mm256_add_epi16(load(sums), products)).into()
    }
);

#[cfg(target_arch = "x86_64")]
kernel!(
    #[inline(always)]
    fn prefetch_sse2(_sse2: Sse2, address: *const i8) {
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);
