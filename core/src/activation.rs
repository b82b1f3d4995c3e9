//! The activation functions.

use crate::{Number, Real, tanh};

const LEAK: f64 = 0.01;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_FLOOR: f64 = SELU_SCALE * 1.673_263_242_354_377_2;

/// The function between layers, with PyTorch's default constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Activation {
    Tanh,
    Sigmoid,
    Relu,
    LeakyRelu,
    Elu,
    Selu,
}

impl Activation {
    /// The activation of `argument`.
    #[inline(always)]
    pub fn apply<T: Real, N: Number<Real = T>>(self, argument: N) -> N {
        let z = self.value(argument.value());
        argument.chain(z, || {
            let [slope, ratio, _] = self.slope_by_output(z);
            (slope, slope * ratio)
        })
    }

    #[inline(always)]
    fn value<T: Real>(self, x: T) -> T {
        let half = T::from_f64(0.5);
        match self {
            Self::Tanh => tanh(x),
            Self::Sigmoid => half * tanh(half * x) + half,
            Self::Relu if x <= T::ZERO => T::ZERO,
            Self::LeakyRelu if x <= T::ZERO => T::from_f64(LEAK) * x,
            Self::Elu if x <= T::ZERO => T::expm1(x),
            Self::Selu if x <= T::ZERO => T::from_f64(SELU_FLOOR) * T::expm1(x),
            Self::Selu => T::from_f64(SELU_SCALE) * x,
            Self::Relu | Self::LeakyRelu | Self::Elu => x,
        }
    }

    /// [s, s′, s″], where s(z) is the activation's slope as a function of its output z.
    ///
    /// Every derivative follows from these, so a reverse pass need keep only a layer's outputs.
    #[doc(hidden)]
    #[inline(always)]
    pub fn slope_by_output<T: Real>(self, z: T) -> [T; 3] {
        let zero = T::ZERO;
        let one = T::ONE;
        match self {
            Self::Tanh => [one - z * z, -(z + z), -(one + one)],
            Self::Sigmoid => [z - z * z, one - (z + z), -(one + one)],
            Self::Relu if z <= zero => [zero; 3],
            Self::LeakyRelu if z <= zero => [T::from_f64(LEAK), zero, zero],
            Self::Elu if z <= zero => [z + one, one, zero],
            Self::Selu if z <= zero => [z + T::from_f64(SELU_FLOOR), one, zero],
            Self::Selu => [T::from_f64(SELU_SCALE), zero, zero],
            Self::Relu | Self::LeakyRelu | Self::Elu => [one, zero, zero],
        }
    }
}
