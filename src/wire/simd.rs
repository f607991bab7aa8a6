//! The high bits of many bytes at once, which mark both non-ASCII text and unfinished varints.

/// Bit `n` of the result is the high bit of byte `n`.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(avro_serde_portable)))]
#[inline]
pub(super) fn high_bits(bytes: &[u8; 16]) -> u16 {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
    // SAFETY: SSE2 is enabled, and the load covers exactly the array and needs no alignment.
    unsafe { _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u16 }
}

/// Bit `n` of the result is the high bit of byte `n`.
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2", not(avro_serde_portable))))]
#[inline]
pub(super) fn high_bits(bytes: &[u8; 16]) -> u16 {
    // The product has each of the eight bits in its top byte, and no carries.
    let gather =
        |word: u64| (word & super::varint::CONTINUE).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    let both = u128::from_le_bytes(*bytes);
    (gather(both as u64) | gather((both >> 64) as u64) << 8) as u16
}

/// As [`high_bits`], for up to 64 bytes in whole sixteens.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn all_high_bits<const N: usize>(bytes: &[u8; N]) -> u64 {
    let chunks = bytes.as_chunks().0.iter().enumerate();
    chunks.fold(0, |bits, (index, chunk)| bits | u64::from(high_bits(chunk)) << (16 * index))
}

/// Starts to load as much memory as `values` take into the cache, from `distance` bytes after their
/// start. It does not wait. Only x86-64 has a stable way to do this.
#[cfg(feature = "columns")]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn prefetch_ahead<T>(values: &[T], distance: usize) {
    let start = values.as_ptr().cast::<i8>().wrapping_add(distance);
    for _line in (0..size_of_val(values)).step_by(64).map(|offset| start.wrapping_add(offset)) {
        // SAFETY: SSE2 is enabled, and a prefetch accepts any address since it accesses no memory.
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(avro_serde_portable)))]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line);
        }
    }
}
