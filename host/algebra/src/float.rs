//! What the engine needs of `f32` and `f64` beyond the core's `Real`.

use hcpinn_core::Real;

use super::compiled::Compiled;
use super::lanes::{self, LINE_BYTES, Lanes};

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

    #[doc(hidden)]
    fn run<F: Compiled>(arguments: F::Arguments<'_, Self>) -> F::Output<Self>;

    /// The square root, as one instruction that the compiler can vectorise.
    fn root(self) -> Self;
}

macro_rules! float {
    ($float:ty, $instance:ident, $lanes:literal, $avx2:ident, $avx512:ident, $neon:ident) => {
        impl Float for $float {
            type Portable = lanes::portable::Portable<$float, $lanes>;
            #[cfg(target_arch = "x86_64")]
            type Avx2 = lanes::x86::$avx2;
            #[cfg(target_arch = "x86_64")]
            type Avx512 = lanes::x86::$avx512;
            #[cfg(target_arch = "aarch64")]
            type Neon = lanes::neon::$neon;

            #[inline(always)]
            fn run<F: Compiled>(arguments: F::Arguments<'_, Self>) -> F::Output<Self> {
                F::$instance(arguments)
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
        }
    };
}

float!(f32, single, 16, Avx2Single, Avx512Single, NeonSingle);
float!(f64, double, 8, Avx2Double, Avx512Double, NeonDouble);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Routine, dispatch};

    struct One<T>([T; 3]);

    impl<T: Float> Routine<T> for One<T> {
        type Output = T;

        #[inline(always)]
        fn run<V: Lanes<T>>(self) -> T {
            V::mul_add_one(self.0[0], self.0[1], self.0[2])
        }
    }

    /// The product lies just under half an ulp of the addend, by less than a wider float can hold
    /// beside it. Rounded twice, the sum is a tie, and goes up to the even neighbour.
    fn rounds_once<T: Float>() {
        let [above, below] = [1.0 + T::EPSILON, 1.0 - T::EPSILON].map(T::from_f64);
        let operands = [above, below * T::from_f64(T::EPSILON / 2.0), above];
        assert!(operands[0] * operands[1] + operands[2] != above);
        assert!(One(operands).run::<T::Portable>() == above);
        assert!(dispatch(One(operands)) == above);
        let [a, b, c] = operands.map(T::Portable::splat);
        assert!(a.mul_add(b, c).sum() == T::Portable::splat(above).sum());
    }

    #[test]
    fn a_multiply_add_is_rounded_once() {
        rounds_once::<f32>();
        rounds_once::<f64>();
    }
}
