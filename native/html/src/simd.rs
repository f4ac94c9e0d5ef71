//! Compares 32 bytes at a time, with the widest instructions that the processor has.
#![allow(unsafe_code)]

pub const WIDTH: usize = 32;

/// [`WIDTH`] bytes in registers. Bit `i` of a mask tells about byte `i`.
pub trait Chunk: Copy {
    fn load(bytes: &[u8; WIDTH]) -> Self;
    fn equal(self, byte: u8) -> u32;
    fn at_most(self, byte: u8) -> u32;

    /// The chunk that starts at `at`. Past the end it holds `x`s, which no search looks for.
    #[inline(always)]
    fn at(bytes: &[u8], at: usize) -> Self {
        match bytes.get(at..at + WIDTH).and_then(|window| window.first_chunk()) {
            Some(window) => Self::load(window),
            None => Self::load(&padded(bytes, at)),
        }
    }

    /// The first position from `at` on that `mask` marks, or else the length of `bytes`.
    #[inline(always)]
    fn find(bytes: &[u8], mut at: usize, mask: impl Fn(Self) -> u32) -> usize {
        while at < bytes.len() {
            let found = mask(Self::at(bytes, at));
            if found != 0 {
                return at + found.trailing_zeros() as usize;
            }
            at += WIDTH;
        }
        bytes.len()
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
    fn run<C: Chunk>(self);
}

/// Runs `job` on the best chunk for this processor.
pub fn dispatch(job: impl Job) {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx2() {
        // SAFETY: the processor has every feature that the function enables.
        return unsafe { x86::run_with_avx2(job) };
    }
    job.run::<Baseline>();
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
    pub fn run_with_avx2(job: impl Job) {
        job.run::<Avx2>();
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
        fn equal(self, byte: u8) -> u32 {
            // SAFETY: AVX2 was detected.
            unsafe {
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(self.0, _mm256_set1_epi8(byte as i8))) as u32
            }
        }

        #[inline(always)]
        fn at_most(self, byte: u8) -> u32 {
            // SAFETY: AVX2 was detected.
            Self(unsafe { _mm256_max_epu8(self.0, _mm256_set1_epi8(byte as i8)) }).equal(byte)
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
        fn equal(self, byte: u8) -> u32 {
            // SAFETY: every x86-64 has SSE2.
            unsafe {
                let byte = _mm_set1_epi8(byte as i8);
                let low = _mm_movemask_epi8(_mm_cmpeq_epi8(self.0, byte)) as u32;
                let high = _mm_movemask_epi8(_mm_cmpeq_epi8(self.1, byte)) as u32;
                low | high << 16
            }
        }

        #[inline(always)]
        fn at_most(self, byte: u8) -> u32 {
            // SAFETY: every x86-64 has SSE2.
            unsafe {
                let bound = _mm_set1_epi8(byte as i8);
                Self(_mm_max_epu8(self.0, bound), _mm_max_epu8(self.1, bound)).equal(byte)
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use super::{Chunk, WIDTH};

    #[derive(Clone, Copy)]
    pub struct Neon(uint8x16_t, uint8x16_t);

    impl Neon {
        /// NEON cannot gather a bit from each byte, so each gets its weight and they are summed.
        #[inline(always)]
        fn mask(self) -> u32 {
            // SAFETY: every aarch64 has NEON.
            unsafe {
                let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
                let pairs = vpaddq_u8(vandq_u8(self.0, weights), vandq_u8(self.1, weights));
                let fours = vpaddq_u8(pairs, pairs);
                vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(fours, fours)))
            }
        }
    }

    impl Chunk for Neon {
        #[inline(always)]
        fn load(bytes: &[u8; WIDTH]) -> Self {
            // SAFETY: every aarch64 has NEON, and the two loads read exactly `bytes`.
            unsafe { Self(vld1q_u8(bytes.as_ptr()), vld1q_u8(bytes.as_ptr().add(16))) }
        }

        #[inline(always)]
        fn equal(self, byte: u8) -> u32 {
            // SAFETY: every aarch64 has NEON.
            unsafe { Self(vceqq_u8(self.0, vdupq_n_u8(byte)), vceqq_u8(self.1, vdupq_n_u8(byte))) }
                .mask()
        }

        #[inline(always)]
        fn at_most(self, byte: u8) -> u32 {
            // SAFETY: every aarch64 has NEON.
            unsafe { Self(vcleq_u8(self.0, vdupq_n_u8(byte)), vcleq_u8(self.1, vdupq_n_u8(byte))) }
                .mask()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct AgreesWithBytes;

    impl Job for AgreesWithBytes {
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
            }
        }
    }

    #[test]
    fn masks_agree_with_a_comparison_of_each_byte() {
        dispatch(AgreesWithBytes);
        AgreesWithBytes.run::<Baseline>();
    }
}
