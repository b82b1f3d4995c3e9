//! What an export takes on a Cortex-M4F, estimated from its shape.

mod rates;

use std::collections::HashSet;

use hcpinn_core::{Activation, Binary, Math, Op, Real, Unary};
use hcpinn_model::Architecture;
use serde::Serialize;

use super::source::{LONGEST_UNROLLED, places};
use crate::Surrogate;
use crate::savings::saving;
use rates::*;

/// In bytes. The weights are exact; code and stack depend on the compiler. Each flash is that of a
/// program which calls the one function, with the weights and the maths library.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Footprint {
    pub weights: usize,
    /// For the value.
    pub flash: usize,
    pub flash_for_derivatives: usize,
    /// The self-test calls both the others. A blob has none.
    pub flash_for_self_test: Option<usize>,
    pub static_ram: usize,
    /// For C. The ranges are public, so they stay where a plain read finds them.
    pub static_ram_on_avr: Option<usize>,
    pub stack_for_value: usize,
    pub stack_for_derivatives: usize,
    pub stack_for_self_test: Option<usize>,
}

impl Footprint {
    pub(crate) fn of_c<T: Real>(surrogate: &Surrogate<T>) -> Self {
        let inputs = surrogate.ranges.len();
        // It holds one triangle of a Hessian.
        let entries = 1 + inputs + inputs * (inputs + 1) / 2;
        let footprint =
            Self::of_source(surrogate, by_precision::<T, _>(C_SINGLE, C_DOUBLE), entries);
        Self { static_ram_on_avr: Some(size_of_val(&surrogate.ranges[..])), ..footprint }
    }

    /// About the instructions that the C export takes for a value, if its networks use tanh, and A and B only arithmetic.
    pub fn instructions_in_c(surrogate: &Surrogate<f32>) -> f64 {
        let rates = C_INSTRUCTIONS;
        let of_network = |architecture: &Architecture| {
            let terms = architecture.layers().map(|layer| {
                let rate = if layer.inputs <= LONGEST_UNROLLED {
                    rates.unrolled_term
                } else {
                    rates.looped_term
                };
                rate * layer.matrix().len() as f64
            });
            let summed: usize =
                architecture.shortcuts().map(|depth| architecture.sizes[depth]).sum();
            terms.sum::<f64>()
                + rates.hidden_neuron * architecture.hidden().iter().sum::<usize>() as f64
                + rates.shortcut_term * summed as f64
        };
        let networks = surrogate.outputs.iter().map(|output| of_network(&output.architecture));
        rates.fixed + rates.op * surrogate.ops().count() as f64 + networks.sum::<f64>()
    }

    pub(crate) fn of_rust<T: Real>(surrogate: &Surrogate<T>) -> Self {
        Self::of_source(
            surrogate,
            by_precision::<T, _>(RUST_SINGLE, RUST_DOUBLE),
            whole_jet(surrogate),
        )
    }

    /// `entries` is how many numbers stand for a value with its derivatives.
    fn of_source<T: Real>(surrogate: &Surrogate<T>, rates: Rates, entries: usize) -> Self {
        let outputs = &surrogate.outputs;
        let layers = outputs.iter().flat_map(|output| output.architecture.layers());
        let terms: usize = layers
            .map(|layer| if layer.inputs <= LONGEST_UNROLLED { layer.inputs } else { 1 })
            .sum();
        let ops = surrogate
            .ops()
            .filter(|op| matches!(op, Op::Unary(..) | Op::Binary(..) | Op::Lookup(..)))
            .count();
        let library = Library::of(surrogate);
        let weights = weight_bytes(surrogate);
        let shared = weights + rates.fixed_code + library.code(&rates);
        let mut for_value = rates.value_op * ops + rates.value_term * terms;
        let mut for_jets =
            rates.jet_op * ops + entries * (rates.jet_entry + rates.jet_term_entry * terms);
        let deep = outputs.iter().filter(|output| output.architecture.spacing.is_some());
        for layer in deep.flat_map(|output| output.architecture.layers()) {
            let DeepRates { value_layer, value_weight, jet_layer, jet_neuron } = rates.shortcuts;
            let is_written_out = layer.outputs <= WIDEST_WRITTEN_OUT;
            for_value +=
                if is_written_out { value_weight * layer.matrix().len() } else { value_layer };
            for_jets += jet_layer + jet_neuron * layer.outputs;
        }
        let for_self_test = rates.self_test + size_of::<T>() * surrogate.golden.concat().len();

        let held = outputs.iter().map(|output| {
            let neurons =
                rates.copies_of_neurons * output.architecture.sizes.iter().sum::<usize>() as f64;
            let lingering = rates.share_of_ops * output.trial.ops.len() as f64;
            places(&output.trial).1 + (neurons + lingering).ceil() as usize
        });
        let held = size_of::<T>() * (held.max().unwrap_or(0) + outputs.len());
        let frames =
            rates.fixed_stack + usize::from(library.has_trigonometry) * rates.trigonometry_stack;
        let stack_for_derivatives = frames + held * entries;
        let results = size_of::<T>() * outputs.len() * whole_jet(surrogate);
        Self {
            weights,
            flash: shared + for_value,
            flash_for_derivatives: shared + for_jets,
            flash_for_self_test: Some(shared + for_value + for_jets + for_self_test),
            static_ram: 0,
            static_ram_on_avr: None,
            stack_for_value: frames + held,
            stack_for_derivatives,
            stack_for_self_test: Some(stack_for_derivatives + SELF_TEST_STACK + results),
        }
    }

    pub(crate) fn of_blob<T: Real>(
        surrogate: &Surrogate<T>,
        length: usize,
        scratch: usize,
    ) -> Self {
        let interpreter = by_precision::<T, _>(INTERPRETER_SINGLE, INTERPRETER_DOUBLE);
        let entries = whole_jet(surrogate);
        let weights = weight_bytes(surrogate);
        let held = size_of::<T>() * (scratch + INTERPRETER_VALUES);
        Self {
            weights,
            flash: length + interpreter.value_code,
            flash_for_derivatives: length + interpreter.jet_code + interpreter.jet_entry * entries,
            flash_for_self_test: None,
            static_ram: weights
                + surrogate.ops().count() * size_of::<Op<T>>()
                + size_of::<hcpinn_core::StoredModel<T, 0, 0>>(),
            static_ram_on_avr: None,
            stack_for_value: INTERPRETER_STACK + held,
            stack_for_derivatives: INTERPRETER_STACK + held * entries,
            stack_for_self_test: None,
        }
    }
}

fn by_precision<T, R>(single: R, double: R) -> R {
    if size_of::<T>() == 4 { single } else { double }
}

fn weight_bytes<T: Real>(surrogate: &Surrogate<T>) -> usize {
    surrogate.outputs.iter().map(|output| size_of_val(&output.weights[..])).sum::<usize>()
        + size_of_val(surrogate.tables())
}

/// The numbers in a value, its gradient and its whole Hessian.
fn whole_jet<T>(surrogate: &Surrogate<T>) -> usize {
    let inputs = surrogate.ranges.len();
    1 + inputs + inputs * inputs
}

/// What an export links of a maths library.
#[derive(Default)]
struct Library {
    has_trigonometry: bool,
    others: HashSet<String>,
    fast_calls: usize,
}

impl Library {
    fn of<T: Real>(surrogate: &Surrogate<T>) -> Self {
        use Unary::*;
        let mut library = Self::default();
        for op in surrogate.ops() {
            match op {
                _ if surrogate.math == Math::Fast && saving(op).is_some() => {
                    library.fast_calls += 1
                }
                Op::Unary(Sin | Cos | Tan, _) => library.has_trigonometry = true,
                Op::Unary(Negate | Tanh | Sqrt | Abs | Sign, _) => {}
                Op::Unary(function, _) => library.others.extend([format!("{function:?}")]),
                // Its derivatives may take a logarithm.
                Op::Binary(Binary::Power, ..) => {
                    library.others.extend(["Power".into(), "Log".into()])
                }
                Op::Binary(Binary::Atan2, ..) => library.others.extend(["Atan2".into()]),
                _ => {}
            }
        }
        let mut activations = surrogate.outputs.iter().map(|output| output.architecture.activation);
        if activations.any(|activation| matches!(activation, Activation::Elu | Activation::Selu)) {
            library.others.insert("Expm1".into());
        }
        library
    }

    fn code(&self, rates: &Rates) -> usize {
        usize::from(self.has_trigonometry) * rates.trigonometry
            + self.others.len() * rates.other_function
            + self.fast_calls * FAST_FUNCTION
    }
}
