//! Turns A + B·N into integer operations. A part that is no polynomial becomes a curve: of its input, if it has just one.

use hcpinn_core::{Binary, Op, Unary};
use hcpinn_model::Unknown;
use hcpinn_problem::expr::Program;
use hcpinn_problem::points::Points;

use super::Code;
use super::builder::{Builder, Form};

pub fn compile(builder: Builder, network: &Unknown) -> Option<Code> {
    let trial = &network.trial;
    let mut tape = Tape { builder, trial, parts: parts(trial), forms: vec![None; trial.ops.len()] };
    // The features come first, so that the slots which the first layer reads lie close together.
    let mut values =
        trial.outputs[2..].iter().map(|&slot| tape.form(slot)).collect::<Option<Vec<_>>>()?;
    let layers = network.architecture.layers().len();
    for (index, layer) in network.architecture.layers().enumerate() {
        let rows = network.weights[layer.matrix()]
            .chunks(layer.inputs)
            .zip(&network.weights[layer.biases()]);
        let sums = rows.map(|(row, &bias)| {
            row.iter()
                .zip(&values)
                .fold(Form::constant(bias), |sum, (&weight, value)| sum.plus(weight, value))
        });
        values = sums
            .map(|sum| if index + 1 < layers { tape.builder.tanh(&sum) } else { Some(sum) })
            .collect::<Option<_>>()?;
    }
    let a = tape.form(trial.outputs[0])?;
    let b = tape.form(trial.outputs[1])?;
    let product = tape.builder.product((&b, true), (&values[0], false))?;
    tape.builder.output(&product.plus(1.0, &a))
}

/// What is known of an operation before it is compiled.
#[derive(Clone, Copy, Default)]
struct Part {
    /// A bit for each that it depends on.
    inputs: u32,
    is_polynomial: bool,
    /// Such a part must be exactly zero where it vanishes.
    is_factor_of_b: bool,
}

fn parts(trial: &Program) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for op in &trial.ops {
        let of = |slot: u32| parts[slot as usize];
        let (inputs, is_polynomial) = match *op {
            Op::Input(input) => (1 << input, true),
            Op::Unary(Unary::Negate, a) => (of(a).inputs, of(a).is_polynomial),
            Op::Unary(_, a) | Op::Lookup(_, _, a) => (of(a).inputs, false),
            Op::Binary(function, a, b) => {
                let is_plain =
                    matches!(function, Binary::Add | Binary::Subtract | Binary::Multiply)
                        || (function == Binary::Divide && of(b).inputs == 0);
                (
                    of(a).inputs | of(b).inputs,
                    is_plain && of(a).is_polynomial && of(b).is_polynomial,
                )
            }
            _ => (0, true),
        };
        parts.push(Part { inputs, is_polynomial, is_factor_of_b: false });
    }
    parts[trial.outputs[1] as usize].is_factor_of_b = true;
    for (slot, op) in trial.ops.iter().enumerate().rev() {
        let factors = match *op {
            Op::Binary(Binary::Multiply, a, b) => vec![a, b],
            Op::Binary(Binary::Divide, a, _) | Op::Unary(Unary::Negate, a) => vec![a],
            _ => Vec::new(),
        };
        let is_factor = parts[slot].is_factor_of_b;
        factors.into_iter().for_each(|factor| parts[factor as usize].is_factor_of_b |= is_factor);
    }
    parts
}

struct Tape<'a> {
    builder: Builder,
    trial: &'a Program,
    parts: Vec<Part>,
    forms: Vec<Option<Form>>,
}

impl Tape<'_> {
    fn form(&mut self, slot: u32) -> Option<Form> {
        if self.forms[slot as usize].is_none() {
            self.forms[slot as usize] = self.compiled(slot);
        }
        self.forms[slot as usize].clone()
    }

    fn compiled(&mut self, slot: u32) -> Option<Form> {
        let Part { inputs, is_polynomial, is_factor_of_b } = self.parts[slot as usize];
        if !is_polynomial && inputs.count_ones() == 1 {
            let part = Program {
                ops: self.trial.ops[..=slot as usize].to_vec(),
                outputs: vec![slot],
                ..self.trial.clone()
            };
            let input = self.builder.inputs[inputs.ilog2() as usize].clone();
            let function = |values: Vec<f64>| {
                part.evaluate(&Points::from_fn(part.inputs, values.len(), |index, _| values[index]))
            };
            return self.builder.curve(&input, is_factor_of_b, &function);
        }
        let curve = |tape: &mut Self, argument: Form, function: &dyn Fn(f64) -> f64| {
            tape.builder.curve(&argument, is_factor_of_b, &|values| {
                values.into_iter().map(function).collect()
            })
        };
        match self.trial.ops[slot as usize] {
            Op::Input(input) => Some(self.builder.inputs[input as usize].clone()),
            Op::Constant(value) => Some(Form::constant(value)).filter(|_| value.is_finite()),
            Op::Unary(Unary::Negate, a) => Some(self.form(a)?.times(-1.0)),
            Op::Unary(function, a) => {
                let argument = self.form(a)?;
                curve(self, argument, &|x| function.apply(x))
            }
            Op::Binary(function, first, second) => {
                let [a, b] = [self.form(first)?, self.form(second)?];
                match function {
                    Binary::Add => Some(a.plus(1.0, &b)),
                    Binary::Subtract => Some(a.plus(-1.0, &b)),
                    Binary::Multiply => self.builder.product(
                        (&a, is_factor_of_b),
                        (if first == second { &a } else { &b }, is_factor_of_b),
                    ),
                    Binary::Divide if b.terms.is_empty() => Some(a.times(1.0 / b.offset)),
                    _ if b.terms.is_empty() => curve(self, a, &|x| function.apply(x, b.offset)),
                    _ if a.terms.is_empty() => curve(self, b, &|x| function.apply(a.offset, x)),
                    Binary::Divide => {
                        let inverse = curve(self, b, &|x| 1.0 / x)?;
                        self.builder.product((&a, is_factor_of_b), (&inverse, false))
                    }
                    Binary::Min | Binary::Max => Some(
                        curve(self, a.plus(-1.0, &b), &|x| function.apply(x, 0.0))?.plus(1.0, &b),
                    ),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
