//! A model as bytes, so that a device can take a new one without a new build.
//!
//! `docs/microcontrollers.md` gives the layout.

mod read;
mod write;

pub use write::write_blob;

use crate::{Activation, Binary, Error, Lookup, Math, Mlp, Op, Outside, Real, Tape, Trial, Unary};
use heapless::Vec;

const MAGIC: [u8; 4] = *b"HCPN";
/// A model is written in the first version that can hold it.
const PLAIN: u32 = 1;
const WITH_TABLES: u32 = 2;
const WITH_OUTSIDE: u32 = 3;
const WITH_SHORTCUTS: u32 = 4;
const CHECKSUM: crc::Crc<u32, crc::NoTable> =
    crc::Crc::<u32, crc::NoTable>::new(&crc::CRC_32_ISO_HDLC);
const MOST_INPUTS: usize = 12;
const MOST_OUTPUTS: usize = 8;

// A stored code is a place in one of these lists, so they only ever grow at the end.
const MATHS: [Math; 2] = [Math::Exact, Math::Fast];
const OUTSIDES: [Outside; 3] = [Outside::Nan, Outside::Clamp, Outside::Extrapolate];
const LOOKUPS: [Lookup; 2] = [Lookup::Find, Lookup::Pick];
const ACTIVATIONS: [Activation; 6] = {
    use Activation::*;
    [Tanh, Sigmoid, Relu, LeakyRelu, Elu, Selu]
};
const UNARY: [Unary; 17] = {
    use Unary::*;
    [
        Negate, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Exp, Log, Sqrt, Abs, Sign, Erf,
        Erfc,
    ]
};
const BINARY: [Binary; 9] = {
    use Binary::*;
    [Add, Subtract, Multiply, Divide, Power, Atan2, Min, Max, Gate]
};

/// Room for the model that `hcpinn export --to blob` writes, which prints the capacities needed.
///
/// `INDICES` bounds the layer sizes, and also the tapes' outputs, over all unknowns together.
#[derive(Clone, Debug)]
pub struct StoredModel<T, const WEIGHTS: usize, const OPS: usize, const INDICES: usize = 16> {
    ranges: Vec<[T; 2], MOST_INPUTS>,
    outside: Outside,
    parts: Vec<Part, MOST_OUTPUTS>,
    sizes: Vec<usize, INDICES>,
    slots: Vec<u32, INDICES>,
    ops: Vec<Op<T>, OPS>,
    /// Each unknown's, and then the tables that all share.
    weights: Vec<T, WEIGHTS>,
}

/// One unknown.
#[derive(Clone, Copy, Debug)]
struct Part {
    activation: Activation,
    math: Math,
    /// The layers between its shortcuts, or 0.
    spacing: u8,
    /// Where its sizes, slots, operations and weights end.
    ends: [usize; 4],
}

impl<T: Real, const WEIGHTS: usize, const OPS: usize, const INDICES: usize>
    StoredModel<T, WEIGHTS, OPS, INDICES>
{
    /// Room with no model in it, which can be a `static`.
    pub const fn new() -> Self {
        Self {
            ranges: Vec::new(),
            outside: Outside::Nan,
            parts: Vec::new(),
            sizes: Vec::new(),
            slots: Vec::new(),
            ops: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// The low and the high end of each input's range.
    pub fn ranges(&self) -> &[[T; 2]] {
        &self.ranges
    }

    /// The number of unknowns; 0 until a model is loaded.
    pub fn outputs(&self) -> usize {
        self.parts.len()
    }

    /// The trial function of one unknown. Outside the ranges it is NaN, unless the export chose otherwise.
    pub fn trial(&self, output: usize) -> Result<Trial<'_, T>, Error> {
        let part = self.parts.get(output).ok_or(Error::Outputs)?;
        let starts = output
            .checked_sub(1)
            .and_then(|before| self.parts.get(before))
            .map_or([0; 4], |before| before.ends);
        let range = |list: usize| starts[list]..part.ends[list];
        let (Some(sizes), Some(slots), Some(ops), Some(weights)) = (
            self.sizes.get(range(0)),
            self.slots.get(range(1)),
            self.ops.get(range(2)),
            self.weights.get(range(3)),
        ) else {
            return Err(Error::Damaged);
        };
        let tables = self.parts.last().and_then(|last| self.weights.get(last.ends[3]..));
        let tape = Tape::new(self.ranges.len(), ops, slots)?
            .with_math(part.math)
            .with_tables(tables.unwrap_or_default());
        let network = match part.spacing {
            0 => Mlp::new(sizes, weights, part.activation),
            spacing => Mlp::with_shortcuts(sizes, weights, part.activation, spacing.into()),
        };
        let trial = Trial::new(tape, network?)?;
        Ok(trial.with_ranges(&self.ranges, self.outside))
    }
}

impl<T: Real, const WEIGHTS: usize, const OPS: usize, const INDICES: usize> Default
    for StoredModel<T, WEIGHTS, OPS, INDICES>
{
    fn default() -> Self {
        Self::new()
    }
}
