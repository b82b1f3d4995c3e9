//! What the engine needs of `f32` and `f64` beyond the core's `Real`.

use hcpinn_core::Real;

use super::lanes::{self, Lanes};

/// The bytes in a line: one AVX-512 register, two of AVX2, or four of NEON.
pub const LINE_BYTES: usize = 64;

pub trait Float: Real {
    /// The numbers in a line.
    const LINE: usize = LINE_BYTES / size_of::<Self>();

    type Portable: Lanes<Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx2: Lanes<Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx512: Lanes<Self>;
    #[cfg(target_arch = "aarch64")]
    type Neon: Lanes<Self>;

    /// self·factor + addend, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// The square root, as one instruction that the compiler can vectorise.
    fn root(self) -> Self;
}

macro_rules! float {
    ($float:ty, $lanes:literal, $avx2:ident, $avx512:ident, $neon:ident) => {
        impl Float for $float {
            type Portable = lanes::portable::Portable<$float, $lanes>;
            #[cfg(target_arch = "x86_64")]
            type Avx2 = lanes::x86::$avx2;
            #[cfg(target_arch = "x86_64")]
            type Avx512 = lanes::x86::$avx512;
            #[cfg(target_arch = "aarch64")]
            type Neon = lanes::neon::$neon;

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                <$float>::mul_add(self, factor, addend)
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
        }
    };
}

float!(f32, 16, Avx2Single, Avx512Single, NeonSingle);
float!(f64, 8, Avx2Double, Avx512Double, NeonDouble);
