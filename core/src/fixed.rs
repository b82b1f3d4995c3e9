//! Wrappers whose sizes are in their types, with their scratch on the stack.

use core::array;

use crate::number::unreachable_nan;
use crate::{Dual, Error, Mlp, Number, Real, Trial};

/// An [`Mlp`] with `IN` inputs and `OUT` outputs, and `SCRATCH` numbers of stack to work in.
#[derive(Clone, Copy, Debug)]
pub struct FixedMlp<'a, T, const IN: usize, const OUT: usize, const SCRATCH: usize>(Mlp<'a, T>);

impl<'a, T: Real, const IN: usize, const OUT: usize, const SCRATCH: usize>
    FixedMlp<'a, T, IN, OUT, SCRATCH>
{
    /// Checks the sizes once, so that [`forward`](Self::forward) cannot fail.
    pub fn new(network: Mlp<'a, T>) -> Result<Self, Error> {
        if network.outputs() != OUT {
            return Err(Error::Outputs);
        }
        check::<IN, SCRATCH>(network.inputs(), network.scratch_len()).map(|()| Self(network))
    }

    /// The network's outputs.
    pub fn forward<N: Number<Real = T>>(&self, inputs: [N; IN]) -> [N; OUT] {
        let mut scratch = [N::constant(T::ZERO); SCRATCH];
        let outputs = self.0.forward(inputs.into_iter(), &mut scratch).unwrap_or(&[]);
        array::from_fn(|index| outputs.get(index).copied().unwrap_or_else(unreachable_nan))
    }
}

/// A [`Trial`] function of `D` inputs, with `SCRATCH` numbers of stack to work in.
#[derive(Clone, Copy, Debug)]
pub struct FixedTrial<'a, T, const D: usize, const SCRATCH: usize>(pub(crate) Trial<'a, T>);

impl<'a, T: Real, const D: usize, const SCRATCH: usize> FixedTrial<'a, T, D, SCRATCH> {
    /// Checks the sizes once, so that evaluating cannot fail.
    pub fn new(trial: Trial<'a, T>) -> Result<Self, Error> {
        check::<D, SCRATCH>(trial.inputs(), trial.scratch_len()).map(|()| Self(trial))
    }

    /// u at a point.
    pub fn value(&self, point: [T; D]) -> T {
        self.eval(point)
    }

    /// u at a point, with its gradient and Hessian.
    pub fn derivatives(&self, point: [T; D]) -> Dual<T, D> {
        self.eval(Dual::variables(point))
    }

    fn eval<N: Number<Real = T>>(&self, point: [N; D]) -> N {
        let mut scratch = [N::constant(T::ZERO); SCRATCH];
        self.0.eval(&point, &mut scratch).unwrap_or_else(|_| unreachable_nan())
    }
}

fn check<const IN: usize, const SCRATCH: usize>(inputs: usize, needed: usize) -> Result<(), Error> {
    if inputs != IN {
        Err(Error::Inputs)
    } else if needed > SCRATCH {
        Err(Error::Scratch(needed))
    } else {
        Ok(())
    }
}
