//! Runs the loops over columns and long arrays with AVX2 and BMI2, if the processor has them.
//!
//! Code that is generic over [`Cpu`] is compiled twice, and [`with_cpu`] chooses at run time. Both
//! forms give the same results. `--cfg avro_serde_portable` leaves only the one for all processors.

use super::varint;

/// The instructions that a loop may use.
pub(crate) trait Cpu: Copy {
    /// Calls `function`, compiled for these instructions. That only reaches what is inlined into
    /// it, so the closure and its callees must be `inline(always)`.
    fn run<T>(self, function: impl FnOnce() -> T) -> T;

    /// The varint of `value`, and its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn encode_long(self, value: i64) -> ([u8; 16], usize) {
        super::output::long_varint(value)
    }

    /// The varint of `value`, and its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn encode_int(self, value: i32) -> ([u8; 8], usize) {
        let (bytes, length) = self.encode_long(value.into());
        ((u128::from_le_bytes(bytes) as u64).to_le_bytes(), length)
    }

    /// The value of a varint of up to eight bytes, which has only zeros after it in `word`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn decode(self, word: u64) -> i64 {
        varint::decode(word)
    }

    /// The position of the set bit that has `n` set bits below it, or 64. `n` is below 64.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn nth_bit(self, mut bits: u64, n: usize) -> usize {
        for _ in 0..n {
            bits &= bits.wrapping_sub(1);
        }
        bits.trailing_zeros() as usize
    }
}

/// The instructions that every processor of the target has.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Cpu for Portable {
    #[inline(never)]
    fn run<T>(self, function: impl FnOnce() -> T) -> T {
        function()
    }
}

/// Evaluates `$body` with `$cpu` bound to the best [`Cpu`] that this processor supports.
macro_rules! with_cpu {
    ($cpu:ident => $body:expr) => {
        match $crate::wire::cpu::detect() {
            Some($cpu) => $body,
            None => {
                let $cpu = $crate::wire::cpu::Portable;
                $body
            }
        }
    };
}
pub(crate) use with_cpu;

#[cfg(all(target_arch = "x86_64", not(avro_serde_portable)))]
pub(crate) use x86_64::detect;

#[cfg(not(all(target_arch = "x86_64", not(avro_serde_portable))))]
pub(crate) fn detect() -> Option<Portable> {
    None
}

#[cfg(all(target_arch = "x86_64", not(avro_serde_portable)))]
mod x86_64 {
    use std::arch::x86_64::{_pdep_u64, _pext_u64};
    use std::sync::LazyLock;

    use super::Cpu;
    use crate::wire::varint::{CONTINUATIONS, CONTINUE, zigzag};

    /// Invariant: a value exists only if the processor has the features that `run` enables.
    #[derive(Clone, Copy)]
    pub(crate) struct Avx2(());

    #[inline]
    pub(crate) fn detect() -> Option<Avx2> {
        static IS_SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
            // AMD's processors before Zen 3 emulate `pdep` and `pext` slowly. They lack VAES.
            let has_slow_bmi2 =
                is_x86_feature_detected!("sse4a") && !is_x86_feature_detected!("vaes");
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt")
                && !has_slow_bmi2
        });
        IS_SUPPORTED.then_some(Avx2(()))
    }

    /// For each count of leading zeros in a zigzag number: the continuation bits in the first word
    /// of its varint, and the varint's length.
    static SHAPES: ([u64; 65], [u8; 65]) = {
        let (mut shapes, mut zeros) = (([0; 65], [1; 65]), 0);
        while zeros < 64 {
            let more = (63 - zeros) / 7;
            (shapes.0[zeros], shapes.1[zeros]) = (CONTINUATIONS[more], more as u8 + 1);
            zeros += 1;
        }
        shapes
    };

    impl Cpu for Avx2 {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn run<T>(self, function: impl FnOnce() -> T) -> T {
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
            #[inline(never)]
            fn call<T>(function: impl FnOnce() -> T) -> T {
                function()
            }
            // SAFETY: `self` proves that the processor has these features.
            unsafe { call(function) }
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn encode_long(self, value: i64) -> ([u8; 16], usize) {
            let raw = zigzag(value);
            let zeros = raw.leading_zeros() as usize;
            // SAFETY: `self` proves that the processor has BMI2.
            let low = unsafe { _pdep_u64(raw, !CONTINUE) } | SHAPES.0[zeros];
            // The last two bytes are as in `long_varint`.
            let wide = u128::from(raw >> 56 | 0x100) << 64 | u128::from(low);
            (wide.to_le_bytes(), SHAPES.1[zeros].into())
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn decode(self, word: u64) -> i64 {
            // SAFETY: `self` proves that the processor has BMI2.
            let magnitude = unsafe { _pext_u64(word, !CONTINUE - 1) };
            magnitude as i64 ^ -((word & 1) as i64)
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn nth_bit(self, bits: u64, n: usize) -> usize {
            // SAFETY: `self` proves that the processor has BMI2.
            unsafe { _pdep_u64(1 << n, bits) }.trailing_zeros() as usize
        }
    }
}
