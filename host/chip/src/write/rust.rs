//! A `no_std` Rust module on hcpinn-core.

use std::any::type_name;

use hcpinn_core::{Binary, Math, Op, Real};

use super::source::{LONGEST_UNROLLED, Values, fill, list, outside, sizes, table};
use super::{Exported, Target, dependency_line, standalone};
use crate::surrogate::Output;
use crate::{Footprint, Heading, Surrogate};

/// What a module imports.
#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Integers,
    Floats,
}

pub fn export<T: Real>(surrogate: &Surrogate<T>, target: Target) -> Exported {
    let calls = |name: &str| {
        Vec::from_iter((0..surrogate.outputs.len()).map(|index| format!("{name}_{index}(&input)")))
            .join(", ")
    };
    let outputs = surrogate.outputs.iter().enumerate();
    let functions = outputs.map(|(index, output)| {
        function(index, output, surrogate.math) + &gradient(index, output, surrogate.math)
    });
    let values = vec![
        ("FUNCTIONS", functions.chain(tables(surrogate.tables())).collect()),
        ("CALLS", calls("output")),
        ("GRADIENTS", calls("gradient")),
        (
            "GOLDEN_SHAPE",
            format!("[[$REAL; {}]; {}]", surrogate.golden[0].len(), surrogate.golden.len()),
        ),
        ("GOLDEN", table(&surrogate.golden, ['[', ']'], literal)),
    ];
    let values = [values, sizes(&surrogate.heading, &surrogate.ranges, literal)].concat();
    let module = module::<T>(
        &surrogate.heading,
        include_str!("templates/module.rs.in"),
        values,
        Needs::Floats,
        target,
    );
    Exported { footprint: Some(Footprint::of_rust(surrogate)), ..module }
}

/// `T` is the type of its inputs and outputs.
pub fn module<T>(
    heading: &Heading,
    template: &str,
    values: Values,
    needs: Needs,
    target: Target,
) -> Exported {
    let is_alone = target == Target::Standalone;
    let (dependency, support) = match needs {
        Needs::Nothing => (None, String::new()),
        _ if !is_alone => (Some(dependency_line(None)), String::new()),
        Needs::Integers => (None, standalone::integers()),
        Needs::Floats => (Some(standalone::LIBM.to_owned()), standalone::floats()),
    };
    let indices = heading.indices().map(|(kind, name, index)| {
        format!(
            "/// An index into the {}s.\npub const {kind}_{name}: usize = {index};\n",
            kind.to_lowercase()
        )
    });
    let last = vec![
        ("INDICES", indices.collect()),
        ("NOUN", heading.kind_of_input().to_lowercase()),
        ("REAL", type_name::<T>().into()),
        ("CORE", if is_alone { "self::support" } else { "hcpinn_core" }.into()),
    ];
    let admit = match needs {
        Needs::Integers => include_str!("templates/admit_integers.rs.in"),
        _ => include_str!("templates/admit_floats.rs.in"),
    };
    let common = include_str!("templates/common.rs.in").replace("$ADMIT", admit);
    let outside = outside(heading, "*x = if *x < low { low } else { high };", "");
    let body =
        fill(&template.replace("$COMMON\n", &common), &[values, outside, last].concat()) + &support;
    // In a module of its own, so that `mod` and `include!` both work and no lint of the user's applies.
    let head: String = heading.lines().iter().map(|line| format!("// {line}\n")).collect();
    let body: String =
        body.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    let source = format!(
        "{head}// It needs: {}\n\n#[allow(unused_imports)]\npub use self::generated::*;\n\n#[rustfmt::skip]\n\
         #[allow(unused, missing_docs, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]\nmod generated {{\n{body}}}\n",
        dependency.as_deref().unwrap_or("nothing")
    );
    Exported {
        usage: dependency.map(|line| ("dependency", line)).into_iter().collect(),
        ..Exported::of(vec![("rs", source.into_bytes())])
    }
}

fn tables<T: Real>(numbers: &[T]) -> Option<String> {
    (!numbers.is_empty()).then(|| {
        format!("\n/// Each column's length, and then its entries.\nstatic TABLES: [$REAL; {}] = [\n{}];\n", numbers.len(), list(numbers, literal))
    })
}

pub fn literal<T: Real>(value: T) -> String {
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
        let value = expression(op, math);
        let number = if let Op::Constant(_) = op { format!("N::constant({value})") } else { value };
        text += &format!("    let s{slot} = {number};\n");
    }
    text += &format!(
        "    let z = [{}];\n",
        slots[2..].iter().map(|slot| format!("s{slot}")).collect::<Vec<_>>().join(", ")
    );
    let factor = output.architecture.shortcut_factor::<T>().map(literal);
    let shortcut = |depth: usize| match depth {
        _ if !output.architecture.has_shortcut(depth) => "",
        0 => "    let total = z.iter().fold(N::constant(0.0), |total, &z| total + z);\n",
        _ => "    let total = z.iter().fold(total, |total, &z| total + z);\n",
    };
    text += shortcut(0);
    for layer in 0..output.architecture.layers().len() {
        text += &format!("    let z = layer_{index}_{layer}(&z);\n{}", shortcut(layer + 1));
    }
    text.extend(factor.map(|factor| format!("    let z = [total.scale({factor})];\n")));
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

/// One unknown and its gradient, by one pass back through its layers.
fn gradient<T: Real>(index: usize, output: &Output<T>, math: Math) -> String {
    let sizes = &output.architecture.sizes;
    let last = sizes.len() - 1;
    let layers = output.architecture.layers().len();
    let inputs = output.trial.inputs;
    let statement = |slot: usize| match output.gradient.ops[slot] {
        Op::Input(input) if input as usize == inputs => format!("let s{slot} = z{last}[0];"),
        Op::Input(input) if input as usize > inputs => {
            format!("let s{slot} = d0[{}];", input as usize - inputs - 1)
        }
        ref op => format!("let s{slot}: $REAL = {};", expression(op, math)),
    };
    let named =
        |slots: &[u32]| Vec::from_iter(slots.iter().map(|slot| format!("s{slot}"))).join(", ");
    let (features, results) = output.gradient.outputs.split_at(sizes[0]);
    let (before, after) = output.around_the_network();
    let mut lines = Vec::from_iter(before.into_iter().map(statement));
    lines.push(format!("let z0 = [{}];", named(features)));
    lines.extend(
        (0..layers).map(|layer| format!("let z{} = layer_{index}_{layer}(&z{layer});", layer + 1)),
    );
    let factor = output.architecture.shortcut_factor::<T>().map(literal);
    lines.extend(factor.as_ref().map(|factor| {
        let summed = Vec::from_iter(output.architecture.shortcuts().map(|depth| format!("&z{depth}[..]")));
        format!(
            "let z{last} = [[{}].into_iter().flatten().fold(0.0, |total: $REAL, z| total + z) * {factor}];",
            summed.join(", ")
        )
    }));
    // With shortcuts, it is the slope by each value that they sum.
    lines.push(format!("let d{last} = [{}];", factor.unwrap_or("1.0".into())));
    for layer in (0..last).rev() {
        let term = |neuron: usize| {
            format!("d{}[{neuron}] * WEIGHTS_{index}_{layer}[{neuron}][k + 1]", layer + 1)
        };
        let direct = output.architecture.has_shortcut(layer).then(|| format!("d{last}[0]"));
        let sum = match if layer < layers { sizes[layer + 1] } else { 0 } {
            neurons @ ..=LONGEST_UNROLLED => {
                Vec::from_iter(direct.into_iter().chain((0..neurons).map(term)))
                    .join("\n            + ")
            }
            _ => format!(
                "d{}.iter().zip(&WEIGHTS_{index}_{layer}).fold({}, |sum, (d, w)| sum + d * w[k + 1])",
                layer + 1,
                direct.unwrap_or("-0.0".into())
            ),
        };
        let slope = format!(
            " * Activation::{:?}.slope_by_output(z{layer}[k])[0]",
            output.architecture.activation
        );
        lines.push(format!("let mut d{layer} = [0.0; {}];", sizes[layer]));
        lines.push(format!(
            "for k in 0..{} {{\n        d{layer}[k] = ({sum}){};\n    }}",
            sizes[layer],
            if layer > 0 { &slope } else { "" }
        ));
    }
    lines.extend(after.into_iter().map(statement));
    lines.push(format!("(s{}, [{}])", results[0], named(&results[1..])));
    format!(
        "\nfn gradient_{index}(input: &[$REAL; INPUTS]) -> ($REAL, [$REAL; INPUTS]) {{\n    {}\n}}\n",
        lines.join("\n    ")
    )
}

pub fn expression<T: Real>(op: &Op<T>, math: Math) -> String {
    match *op {
        Op::Input(input) => format!("input[{input}]"),
        Op::Constant(value) => literal(value),
        Op::Unary(function, a) => format!("Unary::{function:?}.apply_with(Math::{math:?}, s{a})"),
        Op::Binary(Binary::Add, a, b) => format!("s{a} + s{b}"),
        Op::Binary(Binary::Subtract, a, b) => format!("s{a} - s{b}"),
        Op::Binary(Binary::Multiply, a, b) => format!("s{a} * s{b}"),
        Op::Binary(Binary::Divide, a, b) => format!("s{a} / s{b}"),
        Op::Binary(function, a, b) => {
            format!("Binary::{function:?}.apply_with(Math::{math:?}, s{a}, s{b})")
        }
        Op::Lookup(lookup, column, a) => {
            format!("$CORE::Lookup::{lookup:?}.apply(&TABLES, {column}, s{a})")
        }
        _ => unreachable!("nothing here makes {op:?}"),
    }
}
