//! What an export takes on a Cortex-M, estimated from its shape.

use hcpinn_core::{Op, Real};
use serde::Serialize;

use super::Surrogate;
use super::source::{LONGEST_UNROLLED, places};

/// In bytes. The weights are exact; code and stack depend on the compiler.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Footprint {
    pub weights: usize,
    /// With the code for a value, but not that of the maths library.
    pub flash: usize,
    pub static_ram: usize,
    pub stack_for_value: usize,
    pub stack_for_derivatives: usize,
}

/// The code for one operation or one term of a sum, and for a layer's loop and activation.
const CODE_PER_OP: usize = 12;
const CODE_PER_LAYER: usize = 150;
/// The core's reader and interpreter.
const CODE_FOR_BLOBS: usize = 4000;
/// Saved registers, and the frames of the maths library.
const STACK_MARGIN: usize = 200;

impl Footprint {
    pub(super) fn of_source<T: Real>(surrogate: &Surrogate<T>) -> Self {
        let layers = || surrogate.outputs.iter().flat_map(|output| output.architecture.layers());
        let terms: usize = layers()
            .map(|layer| if layer.inputs <= LONGEST_UNROLLED { layer.inputs } else { 1 })
            .sum();
        let code =
            CODE_PER_OP * (surrogate.ops().count() + terms) + CODE_PER_LAYER * layers().count();
        let numbers = surrogate.outputs.iter().map(|output| {
            places(&output.trial).1 + output.architecture.sizes.iter().sum::<usize>()
        });
        let footprint = Self::with_stack(surrogate, numbers.max().unwrap_or(0));
        Self { flash: footprint.weights + code, ..footprint }
    }

    pub(super) fn of_blob<T: Real>(
        surrogate: &Surrogate<T>,
        length: usize,
        scratch: usize,
    ) -> Self {
        let footprint = Self::with_stack(surrogate, scratch);
        let storage = footprint.weights
            + surrogate.ops().count() * size_of::<Op<T>>()
            + size_of::<hcpinn_core::StoredModel<T, 0, 0>>();
        Self { flash: length + CODE_FOR_BLOBS, static_ram: storage, ..footprint }
    }

    fn with_stack<T: Real>(surrogate: &Surrogate<T>, numbers: usize) -> Self {
        let inputs = surrogate.inputs.len();
        let bytes = size_of::<T>();
        Self {
            weights: bytes
                * surrogate.outputs.iter().map(|output| output.weights.len()).sum::<usize>(),
            flash: 0,
            static_ram: 0,
            stack_for_value: STACK_MARGIN + numbers * bytes,
            stack_for_derivatives: STACK_MARGIN
                + (numbers + 8) * bytes * (1 + inputs + inputs * inputs),
        }
    }
}

/// The instructions that fast math saves on one value, on a Cortex-M0 and on a Cortex-M4F.
pub fn instructions_saved<T: Real>(surrogate: &Surrogate<T>) -> [i64; 2] {
    let saved = |op: &Op<T>| match *op {
        Op::Unary(function, _) => saving(&format!("{function:?}")),
        Op::Binary(function, ..) => saving(&format!("{function:?}")),
        _ => [0; 2],
    };
    surrogate.ops().map(saved).fold([0; 2], |sum, saved| [sum[0] + saved[0], sum[1] + saved[1]])
}

/// The table is what the firmware's `function_costs` measures, and a test holds it to that.
fn saving(function: &str) -> [i64; 2] {
    let mut rows = include_str!("fast_math_savings.csv")
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    rows.find(|row| row[0] == function)
        .map_or([0; 2], |row| [1, 2].map(|column| row[column].parse().unwrap_or(0)))
}
