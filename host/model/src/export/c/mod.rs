//! C99 with no dependencies, which does the core's operations in the core's order.

mod helpers;

use hcpinn_core::{Math, Op, Real};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::rounded;

use super::source::{
    LONGEST_UNROLLED, fill, index_constants, list, places, preamble, range_ends, table,
};
use super::surrogate::Output;
use super::{Exported, Footprint, Surrogate};

/// Two runs that round differently end this many times their own rounding errors apart, at most.
const SLACK: f64 = 8.0;

pub fn export<T: Real>(surrogate: &Surrogate<T>) -> Result<Exported> {
    if surrogate.math != Math::Exact {
        return Err(Error::input("fast math comes from micromath, which is Rust")
            .help("use `--to rust`, or `--math exact`"));
    }
    let outputs = || surrogate.outputs.iter().enumerate();
    let functions: String = outputs()
        .map(|(index, output)| {
            weights(index, output) + &Kind::ALL.map(|kind| function(index, output, kind)).concat()
        })
        .collect();
    let functions = tables(surrogate.tables())
        + &helpers::needed_by::<T>(
            &(functions.clone() + "$_jet_variable($_jet_store("),
            helpers::TEMPLATE,
            surrogate.inputs.len(),
        )
        + &functions;
    let borrowed = helpers::from_the_library(&functions);

    // Another maths library rounds otherwise, and the model magnifies that as it does f32's rounding.
    let sensitivity = surrogate.sensitivity;
    let unit = T::EPSILON / f64::from(f32::EPSILON);
    let differences = [sensitivity.value, sensitivity.gradient, sensitivity.hessian]
        .map(|error| if borrowed.is_empty() { 0.0 } else { SLACK * (unit * error + T::EPSILON) });
    // Derivatives may be far larger near a face than at the golden points.
    let at_golden = surrogate.golden_sizes();
    let sizes = [0, 1, 2].map(|order| {
        if order == 0 {
            sensitivity.sizes[0]
        } else {
            sensitivity.sizes[order].min(SLACK * at_golden[order])
        }
    });
    let tolerances = differences
        .iter()
        .zip(sizes)
        .map(|(difference, size)| literal(T::from_f64((difference * size).min(size))));
    let agreement = match borrowed.is_empty() {
        true => "the same bits as hcpinn-core".to_owned(),
        false => format!(
            "within {} of hcpinn-core, relative, as it calls the C library's {}",
            rounded(differences[0], 1),
            borrowed.join(", ")
        ),
    };

    let indices = index_constants(surrogate, |prefix, name, index| {
        format!("#define $_{prefix}_{name} {index}\n")
    });
    let [low, high] = range_ends(surrogate, literal);
    let golden = table(&surrogate.golden, ['{', '}'], literal);
    let needs_math = [&functions, &golden, &low, &high]
        .iter()
        .any(|text| ["$SUFFIX(", "INFINITY", "NAN"].iter().any(|mark| text.contains(mark)));
    let comment: String = preamble(surrogate)
        .iter()
        .chain([&format!("It gives {agreement}.")])
        .map(|line| format!(" * {line}\n"))
        .collect();
    let footprint = Footprint::of_c(surrogate);
    let values = [
        ("COMMENT", comment),
        ("INCLUDES", if needs_math { "#include <math.h>\n" } else { "" }.into()),
        ("FUNCTIONS", functions),
        ("INDICES", indices),
        ("INPUTS", surrogate.inputs.len().to_string()),
        ("OUTPUTS", surrogate.outputs.len().to_string()),
        ("LOW", low),
        ("HIGH", high),
        ("VALUES", outputs().map(|(index, _)| format!("    found[{index}] = $_value_output_{index}(in);\n")).collect()),
        ("JETS", outputs().map(|(index, _)| format!("    $_jet_output_{index}(&found, inputs);\n    $_jet_store(&found, {index}, out, gradient, hessian);\n")).collect()),
        ("TOLERANCES", tolerances.collect::<Vec<_>>().join(", ")),
        ("GOLDEN_SHAPE", format!("[{}][{}]", surrogate.golden.len(), surrogate.golden[0].len())),
        ("GOLDEN", golden),
        ("TABLE_BYTES", (footprint.weights + size_of::<T>() * surrogate.golden.concat().len()).to_string()),
        ("BYTES", size_of::<T>().to_string()),
        ("REAL", if size_of::<T>() == 4 { "float" } else { "double" }.into()),
        ("SUFFIX", if size_of::<T>() == 4 { "f" } else { "" }.into()),
        ("NAME", surrogate.name.clone()),
        ("_", format!("{}_", surrogate.name)),
    ];
    let file =
        |template| fill(&helpers::expand(template, surrogate.inputs.len()), &values).into_bytes();
    Ok(Exported {
        files: vec![
            ("h", file(include_str!("../templates/header.h.in"))),
            ("c", file(include_str!("../templates/source.c.in"))),
        ],
        footprint,
        usage: vec![("agreement", agreement)],
        difference: differences[0],
    })
}

fn literal<T: Real>(value: T) -> String {
    match value.to_f64() {
        wide if wide.is_finite() => format!("{value:?}$SUFFIX"),
        wide if wide.is_nan() => "($REAL)NAN".into(),
        wide => format!("($REAL){}INFINITY", if wide < 0.0 { "-" } else { "" }),
    }
}

/// What a function computes with.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    /// A value with its derivatives.
    Jet,
}

impl Kind {
    const ALL: [Self; 2] = [Self::Value, Self::Jet];

    /// The statement that sets `target` to a helper's result.
    fn call(self, target: &str, helper: &str, operands: &[String]) -> String {
        let helper = helper.to_lowercase();
        match self {
            Self::Value => format!("{target} = $_value_{helper}({});", operands.join(", ")),
            Self::Jet => format!("$_jet_{helper}(&{target}, &{});", operands.join(", &")),
        }
    }

    fn constant(self, target: &str, value: &str) -> String {
        match self {
            Self::Value => format!("{target} = {value};"),
            Self::Jet => format!("$_jet_constant(&{target}, {value});"),
        }
    }
}

fn tables<T: Real>(numbers: &[T]) -> String {
    if numbers.is_empty() {
        return String::new();
    }
    format!(
        "/* Each column's length, and then its entries. */\n$_IN_FLASH static const $REAL $_tables[{}] = {{\n{}}};\n\n",
        numbers.len(),
        list(numbers, literal)
    )
}

fn weights<T: Real>(index: usize, output: &Output<T>) -> String {
    let layer = |(layer, rows): (usize, Vec<Vec<T>>)| {
        format!(
            "/* Each row is a neuron's bias, and then its weights. */\n$_IN_FLASH static const $REAL $_weights_{index}_{layer}[{}][{}] = {{\n{}}};\n\n",
            rows.len(),
            rows[0].len(),
            table(&rows, ['{', '}'], literal)
        )
    };
    output.layers().enumerate().map(layer).collect()
}

/// One unknown.
fn function<T: Real>(index: usize, output: &Output<T>, kind: Kind) -> String {
    let sizes = &output.architecture.sizes;
    let (places, count) = places(&output.trial);
    let slot = |slot: u32| format!("s[{}]", places[slot as usize]);
    let (signature, number) = match kind {
        Kind::Value => (format!("$REAL $_value_output_{index}(const $REAL *in)"), "$REAL"),
        Kind::Jet => {
            (format!("void $_jet_output_{index}($_jet *result, const $_jet *in)"), "$_jet")
        }
    };
    let layers: String =
        sizes.iter().enumerate().map(|(layer, size)| format!(", z{layer}[{size}]")).collect();
    let mut lines = vec![format!("{number} s[{count}]{layers};")];
    for (op, target) in output.trial.ops.iter().zip((0..).map(slot)) {
        lines.push(match *op {
            Op::Input(input) => format!("{target} = in[{input}];"),
            Op::Constant(value) => kind.constant(&target, &literal(value)),
            Op::Unary(function, a) => kind.call(&target, &format!("{function:?}"), &[slot(a)]),
            Op::Binary(function, a, b) => {
                kind.call(&target, &format!("{function:?}"), &[slot(a), slot(b)])
            }
            Op::Lookup(lookup, column, a) => {
                let argument = slot(a) + if kind == Kind::Jet { ".v" } else { "" };
                let helper = format!("{lookup:?}").to_lowercase();
                kind.constant(
                    &target,
                    &format!("$_table_{helper}($_tables + {column}, {argument})"),
                )
            }
            _ => unreachable!("nothing here makes {op:?}"),
        });
    }
    let slots = &output.trial.outputs;
    lines.extend(
        slots[2..]
            .iter()
            .enumerate()
            .map(|(feature, &from)| format!("z0[{feature}] = {};", slot(from))),
    );
    for layer in 0..sizes.len() - 1 {
        let target = format!("z{}[neuron]", layer + 1);
        lines.push(format!("for (int neuron = 0; neuron < {}; neuron++) {{", sizes[layer + 1]));
        lines.push(format!("    const $REAL *w = $_weights_{index}_{layer}[neuron];"));
        lines.push(format!("    {}", sum(kind, &target, layer, sizes[layer])));
        if layer + 2 < sizes.len() {
            let activation = format!("{:?}", output.architecture.activation);
            lines.push(format!(
                "    {}",
                kind.call(&target, &activation, std::slice::from_ref(&target))
            ));
        }
        lines.push("}".into());
    }
    let a = slot(slots[0]);
    let b = slot(slots[1]);
    let network = format!("z{}[0]", sizes.len() - 1);
    match kind {
        Kind::Value => lines.push(format!("return {a} + $_ROUNDED({b} * {network});")),
        Kind::Jet => lines.extend([
            format!("$_jet_multiply(result, &{b}, &{network});"),
            format!("$_jet_add(result, &{a}, result);"),
        ]),
    }
    format!("static {signature} {{\n    {}\n}}\n\n", lines.join("\n    "))
}

fn sum(kind: Kind, target: &str, layer: usize, inputs: usize) -> String {
    match kind {
        Kind::Jet => format!("$_jet_neuron(&{target}, w, z{layer}, {inputs});"),
        Kind::Value if inputs > LONGEST_UNROLLED => {
            format!("{target} = $_value_neuron(w, z{layer}, {inputs});")
        }
        Kind::Value => {
            let term = |input: usize| {
                format!(
                    "{}+ $_ROUNDED(z{layer}[{input}] * $_READ(w[{}]))",
                    if input.is_multiple_of(2) { "\n            " } else { " " },
                    input + 1
                )
            };
            format!("{target} = $_READ(w[0]){};", (0..inputs).map(term).collect::<String>())
        }
    }
}
