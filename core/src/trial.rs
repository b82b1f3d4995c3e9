//! The trial function u = A + B·N(φ).

use crate::{Error, Mlp, Number, Real, Tape};

/// u = A + B·N(φ): A meets the conditions, B vanishes where they are set, and φ feeds the network.
#[derive(Clone, Copy, Debug)]
pub struct Trial<'a, T> {
    pub(crate) tape: Tape<'a, T>,
    pub(crate) network: Mlp<'a, T>,
}

impl<'a, T: Real> Trial<'a, T> {
    /// The tape's outputs are A, B, and then one feature for each input of the network, which has
    /// one output.
    pub fn new(tape: Tape<'a, T>, network: Mlp<'a, T>) -> Result<Self, Error> {
        if tape.outputs() != 2 + network.inputs() || network.outputs() != 1 {
            return Err(Error::Outputs);
        }
        Ok(Self { tape, network })
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.tape.inputs()
    }

    /// How many numbers [`eval`](Self::eval) needs as scratch.
    pub fn scratch_len(&self) -> usize {
        self.tape.scratch_len() + self.network.scratch_len()
    }

    /// u at a point. Pass [`Dual::variables`](crate::Dual::variables) to get its derivatives too.
    pub fn eval<N: Number<Real = T>>(&self, point: &[N], scratch: &mut [N]) -> Result<N, Error> {
        let too_short = Error::Scratch(self.scratch_len());
        let scratch = scratch.get_mut(..self.scratch_len()).ok_or(too_short)?;
        let (slots, layers) =
            scratch.split_at_mut_checked(self.tape.scratch_len()).ok_or(too_short)?;
        let mut outputs = self.tape.run(point, slots)?;
        let (a, b) = outputs.next().zip(outputs.next()).ok_or(Error::Outputs)?;
        let network = *self.network.forward(outputs, layers)?.first().ok_or(Error::Outputs)?;
        Ok(a + b * network)
    }
}
