//! A `no_std` Rust module on hcpinn-core.

use std::any::type_name;

use hcpinn_core::{Binary, Math, Op, Real};

use super::source::{LONGEST_UNROLLED, fill, index_constants, list, preamble, range_ends, table};
use super::surrogate::Output;
use super::{Exported, Footprint, Surrogate, dependency_line};

pub fn export<T: Real>(surrogate: &Surrogate<T>) -> Exported {
    let indices = index_constants(surrogate, |prefix, name, index| {
        format!(
            "/// An index into the {}s.\npub const {prefix}_{name}: usize = {index};\n",
            prefix.to_lowercase()
        )
    });
    let [low, high] = range_ends(surrogate, literal);
    let calls: Vec<_> =
        (0..surrogate.outputs.len()).map(|index| format!("output_{index}(&input)")).collect();
    let outputs = surrogate
        .outputs
        .iter()
        .enumerate()
        .map(|(index, output)| function(index, output, surrogate.math));
    let body = fill(
        include_str!("templates/module.rs.in"),
        &[
            ("FUNCTIONS", outputs.chain(tables(surrogate.tables())).collect()),
            ("INDICES", indices),
            ("INPUTS", surrogate.inputs.len().to_string()),
            ("OUTPUTS", surrogate.outputs.len().to_string()),
            ("LOW", low),
            ("HIGH", high),
            ("CALLS", calls.join(", ")),
            (
                "GOLDEN_SHAPE",
                format!("[[$REAL; {}]; {}]", surrogate.golden[0].len(), surrogate.golden.len()),
            ),
            ("GOLDEN", table(&surrogate.golden, ['[', ']'], literal)),
            ("REAL", type_name::<T>().into()),
        ],
    );
    // In a module of its own, so that `mod` and `include!` both work and no lint of the user's applies.
    let head: String = preamble(surrogate).iter().map(|line| format!("// {line}\n")).collect();
    let body: String =
        body.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    let source = format!(
        "{head}// It needs: {}\n\n#[allow(unused_imports)]\npub use self::generated::*;\n\n#[rustfmt::skip]\n\
         #[allow(unused, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]\nmod generated {{\n{body}}}\n",
        dependency_line(None)
    );
    Exported {
        files: vec![("rs", source.into_bytes())],
        footprint: Footprint::of_rust(surrogate),
        usage: vec![("dependency", dependency_line(None))],
        difference: 0.0,
    }
}

fn tables<T: Real>(numbers: &[T]) -> Option<String> {
    (!numbers.is_empty()).then(|| {
        format!("\n/// Each column's length, and then its entries.\nstatic TABLES: [$REAL; {}] = [\n{}];\n", numbers.len(), list(numbers, literal))
    })
}

fn literal<T: Real>(value: T) -> String {
    match value.to_f64() {
        wide if wide.is_finite() => format!("{value:?}"),
        wide if wide.is_nan() => format!("{}::NAN", type_name::<T>()),
        wide => format!("{}::{}INFINITY", type_name::<T>(), if wide < 0.0 { "NEG_" } else { "" }),
    }
}

/// One unknown, with its layers and their weights.
fn function<T: Real>(index: usize, output: &Output<T>, math: Math) -> String {
    let slots = &output.trial.outputs;
    let sizes = &output.architecture.sizes;
    let mut text =
        format!("\nfn output_{index}<N: Number<Real = $REAL>>(input: &[N; INPUTS]) -> N {{\n");
    for (slot, op) in output.trial.ops.iter().enumerate() {
        text += &format!("    let s{slot} = {};\n", expression(op, math));
    }
    text += &format!(
        "    let z = [{}];\n",
        slots[2..].iter().map(|slot| format!("s{slot}")).collect::<Vec<_>>().join(", ")
    );
    (0..sizes.len() - 1)
        .for_each(|layer| text += &format!("    let z = layer_{index}_{layer}(&z);\n"));
    text += &format!("    s{} + s{} * z[0]\n}}\n", slots[0], slots[1]);

    for (layer, rows) in output.layers().enumerate() {
        let inputs = sizes[layer];
        let neurons = sizes[layer + 1];
        let sum = match inputs {
            ..=LONGEST_UNROLLED => {
                (0..inputs).fold("N::constant(w[0])".into(), |sum: String, input| {
                    format!(
                        "{sum}{}+ z[{input}].scale(w[{}])",
                        if input % 4 == 0 { "\n            " } else { " " },
                        input + 1
                    )
                })
            }
            _ => "z.iter().zip(&w[1..]).fold(N::constant(w[0]), |sum, (z, &w)| sum + z.scale(w))"
                .into(),
        };
        let is_hidden = layer + 2 < sizes.len();
        let result = if is_hidden {
            format!("Activation::{:?}.apply(sum)", output.architecture.activation)
        } else {
            "sum".into()
        };
        text += &fill(
            include_str!("templates/layer.rs.in"),
            &[
                ("LAYER", format!("{index}_{layer}")),
                ("INPUTS", inputs.to_string()),
                ("NEURONS", neurons.to_string()),
                ("SUM", sum),
                ("RESULT", result),
                ("WEIGHTS", table(&rows, ['[', ']'], literal)),
            ],
        );
    }
    text
}

fn expression<T: Real>(op: &Op<T>, math: Math) -> String {
    match *op {
        Op::Input(input) => format!("input[{input}]"),
        Op::Constant(value) => format!("N::constant({})", literal(value)),
        Op::Unary(function, a) => format!("Unary::{function:?}.apply_with(Math::{math:?}, s{a})"),
        Op::Binary(Binary::Add, a, b) => format!("s{a} + s{b}"),
        Op::Binary(Binary::Subtract, a, b) => format!("s{a} - s{b}"),
        Op::Binary(Binary::Multiply, a, b) => format!("s{a} * s{b}"),
        Op::Binary(Binary::Divide, a, b) => format!("s{a} / s{b}"),
        Op::Binary(function, a, b) => {
            format!("Binary::{function:?}.apply_with(Math::{math:?}, s{a}, s{b})")
        }
        Op::Lookup(lookup, column, a) => {
            format!("hcpinn_core::Lookup::{lookup:?}.apply(&TABLES, {column}, s{a})")
        }
        _ => unreachable!("nothing here makes {op:?}"),
    }
}
