//! Compares 32 bytes at a time, with the widest instructions that the processor has.
#![allow(unsafe_code)]

use std::ops::Range;

pub const WIDTH: usize = 32;

/// [`WIDTH`] bytes in registers. Bit `i` of a mask tells about byte `i`.
pub trait Chunk: Copy {
    fn load(bytes: &[u8; WIDTH]) -> Self;
    /// FF in each lane that equals `byte`, and 0 in the others.
    fn lanes_equal(self, byte: u8) -> Self;
    fn lanes_at_most(self, byte: u8) -> Self;
    fn or(self, other: Self) -> Self;
    /// The mask of the lanes that are FF.
    fn mask(self) -> u32;

    #[inline(always)]
    fn equal(self, byte: u8) -> u32 {
        self.lanes_equal(byte).mask()
    }

    #[inline(always)]
    fn at_most(self, byte: u8) -> u32 {
        self.lanes_at_most(byte).mask()
    }

    #[inline(always)]
    fn one_of(self, bytes: &[u8]) -> u32 {
        self.or_one_of(self.lanes_equal(bytes[0]), &bytes[1..])
    }

    /// The mask of `lanes`, and of the lanes that are one of `bytes`.
    #[inline(always)]
    fn or_one_of(self, mut lanes: Self, bytes: &[u8]) -> u32 {
        for &byte in bytes {
            lanes = lanes.or(self.lanes_equal(byte));
        }
        lanes.mask()
    }

    /// The chunk that starts at `at`. Past the end it holds `x`s, which no search looks for.
    #[inline(always)]
    fn at(bytes: &[u8], at: usize) -> Self {
        match bytes.get(at..at + WIDTH).and_then(|window| window.first_chunk()) {
            Some(window) => Self::load(window),
            None => Self::load(&padded(bytes, at)),
        }
    }

    /// The two chunks that start at `at`.
    #[inline(always)]
    fn pair_at(bytes: &[u8], at: usize) -> (Self, Self) {
        if let Some(([low, high], _)) = bytes.get(at..at + 2 * WIDTH).map(<[u8]>::as_chunks) {
            return (Self::load(low), Self::load(high));
        }
        std::hint::cold_path();
        (Self::at(bytes, at), Self::at(bytes, at + WIDTH))
    }

    /// The first position from `at` on that `mask` marks, or else the length of `bytes`.
    #[inline(always)]
    fn find(bytes: &[u8], at: usize, mask: impl Fn(Self) -> u32) -> usize {
        Self::search(bytes, at..bytes.len(), mask).unwrap_or(bytes.len())
    }

    /// As `find`, but in `range`, or else its end. Loads may read on in `bytes`, to spare padding.
    #[inline(always)]
    fn find_in(bytes: &[u8], range: Range<usize>, mask: impl Fn(Self) -> u32) -> usize {
        let end = range.end;
        Self::search(bytes, range, mask).map_or(end, |found| found.min(end))
    }

    #[inline(always)]
    fn search(bytes: &[u8], mut range: Range<usize>, mask: impl Fn(Self) -> u32) -> Option<usize> {
        while range.start < range.end {
            let found = mask(Self::at(bytes, range.start));
            if found != 0 {
                return Some(range.start + found.trailing_zeros() as usize);
            }
            range.start += WIDTH;
        }
        None
    }
}

#[cold]
fn padded(bytes: &[u8], at: usize) -> [u8; WIDTH] {
    let rest = bytes.get(at..).unwrap_or_default();
    let mut window = [b'x'; WIDTH];
    window[..rest.len()].copy_from_slice(rest);
    window
}

/// Work that is compiled once for each kind of chunk. `run`, and all that it calls with `C`, must
/// be `#[inline(always)]`, or it is compiled without the wider instructions.
pub trait Job {
    type Output;
    fn run<C: Chunk>(self) -> Self::Output;
}

/// Runs `job` on the best chunk for this processor.
pub fn dispatch<J: Job>(job: J) -> J::Output {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx2() {
        // SAFETY: the processor has every feature that the function enables.
        return unsafe { x86::run_with_avx2(job) };
    }
    job.run::<Baseline>()
}

#[cfg(target_arch = "aarch64")]
pub use arm::Neon as Baseline;
#[cfg(target_arch = "x86_64")]
pub use x86::Sse2 as Baseline;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("Trawl runs on x86-64 and aarch64");

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Chunk, Job, WIDTH};

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
    pub fn run_with_avx2<J: Job>(job: J) -> J::Output {
        job.run::<Avx2>()
    }

    /// Private, so that only `run_with_avx2` can hand it out.
    #[derive(Clone, Copy)]
    struct Avx2(__m256i);

    impl Chunk for Avx2 {
        #[inline(always)]
        fn load(bytes: &[u8; WIDTH]) -> Self {
            // SAFETY: AVX2 was detected, and the unaligned load reads exactly `bytes`.
            Self(unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) })
        }

        #[inline(always)]
        fn lanes_equal(self, byte: u8) -> Self {
            // SAFETY: AVX2 was detected.
            unsafe { Self(_mm256_cmpeq_epi8(self.0, _mm256_set1_epi8(byte as i8))) }
        }

        #[inline(always)]
        fn lanes_at_most(self, byte: u8) -> Self {
            // SAFETY: AVX2 was detected.
            unsafe { Self(_mm256_max_epu8(self.0, _mm256_set1_epi8(byte as i8))).lanes_equal(byte) }
        }

        #[inline(always)]
        fn or(self, other: Self) -> Self {
            // SAFETY: AVX2 was detected.
            unsafe { Self(_mm256_or_si256(self.0, other.0)) }
        }

        #[inline(always)]
        fn mask(self) -> u32 {
            // SAFETY: AVX2 was detected.
            unsafe { _mm256_movemask_epi8(self.0) as u32 }
        }
    }

    #[derive(Clone, Copy)]
    pub struct Sse2(__m128i, __m128i);

    impl Chunk for Sse2 {
        #[inline(always)]
        fn load(bytes: &[u8; WIDTH]) -> Self {
            let halves = bytes.as_ptr().cast::<__m128i>();
            // SAFETY: every x86-64 has SSE2, and the two unaligned loads read exactly `bytes`.
            unsafe { Self(_mm_loadu_si128(halves), _mm_loadu_si128(halves.add(1))) }
        }

        #[inline(always)]
        fn lanes_equal(self, byte: u8) -> Self {
            // SAFETY: every x86-64 has SSE2.
            unsafe {
                let byte = _mm_set1_epi8(byte as i8);
                Self(_mm_cmpeq_epi8(self.0, byte), _mm_cmpeq_epi8(self.1, byte))
            }
        }

        #[inline(always)]
        fn lanes_at_most(self, byte: u8) -> Self {
            // SAFETY: every x86-64 has SSE2.
            unsafe {
                let bound = _mm_set1_epi8(byte as i8);
                Self(_mm_max_epu8(self.0, bound), _mm_max_epu8(self.1, bound)).lanes_equal(byte)
            }
        }

        #[inline(always)]
        fn or(self, other: Self) -> Self {
            // SAFETY: every x86-64 has SSE2.
            unsafe { Self(_mm_or_si128(self.0, other.0), _mm_or_si128(self.1, other.1)) }
        }

        #[inline(always)]
        fn mask(self) -> u32 {
            // SAFETY: every x86-64 has SSE2.
            unsafe { _mm_movemask_epi8(self.0) as u32 | (_mm_movemask_epi8(self.1) as u32) << 16 }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use super::{Chunk, WIDTH};

    #[derive(Clone, Copy)]
    pub struct Neon(uint8x16_t, uint8x16_t);

    impl Chunk for Neon {
        #[inline(always)]
        fn load(bytes: &[u8; WIDTH]) -> Self {
            // SAFETY: every aarch64 has NEON, and the two loads read exactly `bytes`.
            unsafe { Self(vld1q_u8(bytes.as_ptr()), vld1q_u8(bytes.as_ptr().add(16))) }
        }

        #[inline(always)]
        fn lanes_equal(self, byte: u8) -> Self {
            // SAFETY: every aarch64 has NEON.
            unsafe { Self(vceqq_u8(self.0, vdupq_n_u8(byte)), vceqq_u8(self.1, vdupq_n_u8(byte))) }
        }

        #[inline(always)]
        fn lanes_at_most(self, byte: u8) -> Self {
            // SAFETY: every aarch64 has NEON.
            unsafe { Self(vcleq_u8(self.0, vdupq_n_u8(byte)), vcleq_u8(self.1, vdupq_n_u8(byte))) }
        }

        #[inline(always)]
        fn or(self, other: Self) -> Self {
            // SAFETY: every aarch64 has NEON.
            unsafe { Self(vorrq_u8(self.0, other.0), vorrq_u8(self.1, other.1)) }
        }

        #[inline(always)]
        fn mask(self) -> u32 {
            // SAFETY: every aarch64 has NEON.
            unsafe {
                // NEON cannot gather a bit from each lane, so each gets its weight and they are summed.
                let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
                let pairs = vpaddq_u8(vandq_u8(self.0, weights), vandq_u8(self.1, weights));
                let fours = vpaddq_u8(pairs, pairs);
                vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(fours, fours)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct AgreesWithBytes;

    impl Job for AgreesWithBytes {
        type Output = ();

        fn run<C: Chunk>(self) {
            let mut rng = fastrand::Rng::with_seed(1);
            for _ in 0..2000 {
                let bytes: [u8; WIDTH] = std::array::from_fn(|_| rng.u8(..) & 0xa3);
                let byte = bytes[rng.usize(..WIDTH)];
                let mask = |test: &dyn Fn(u8) -> bool| {
                    (0..WIDTH).map(|i| u32::from(test(bytes[i])) << i).sum::<u32>()
                };
                assert_eq!(C::load(&bytes).equal(byte), mask(&|b| b == byte));
                assert_eq!(C::load(&bytes).at_most(byte), mask(&|b| b <= byte));
                assert_eq!(C::load(&bytes).one_of(&[byte, 3]), mask(&|b| b == byte || b == 3));
            }
        }
    }

    #[test]
    fn masks_agree_with_a_comparison_of_each_byte() {
        dispatch(AgreesWithBytes);
        AgreesWithBytes.run::<Baseline>();
    }
}
