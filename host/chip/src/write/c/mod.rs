//! C99 with no dependencies, which does the core's operations in the core's order.

mod helpers;
mod network;

use hcpinn_core::{Op, Real};
use hcpinn_problem::format::rounded;

use super::Exported;
use super::source::{Values, fill, outside, sizes, table};
use crate::{Footprint, Heading, Surrogate};
use network::{Kind, function, gradient, tables, weights};

/// Two runs that round differently end this many times their own rounding errors apart, at most.
const SLACK: f64 = 8.0;

/// The calls for the output whose index replaces `#`.
const VALUE_CALL: &str = "    out[#] = $_value_output_#(at);\n";
const GRADIENT_CALL: &str =
    "    found = $_gradient_output_#(at, gradient + # * $_INPUTS);\n    if (out) out[#] = found;\n";
const JET_CALL: &str =
    "    $_jet_output_#(&found, inputs);\n    $_jet_store(&found, #, out, gradient, hessian);\n";

/// How far the value may be from the core's, relative; and the self-test's tolerance for each order of derivative.
fn tolerances<T: Real>(surrogate: &Surrogate<T>, has_same_bits: bool) -> (f64, [String; 3]) {
    // Another maths library rounds otherwise, and the model magnifies that as it does f32's rounding.
    let sensitivity = surrogate.sensitivity;
    let unit = T::EPSILON / f64::from(f32::EPSILON);
    let differences = [sensitivity.of_size, sensitivity.gradient, sensitivity.hessian]
        .map(|error| if has_same_bits { 0.0 } else { SLACK * (unit * error + T::EPSILON) });
    // Derivatives may be far larger near a face than at the golden points.
    let at_golden = surrogate.golden_sizes();
    let tolerance = |order: usize| {
        let size = sensitivity.sizes[order];
        let size = if order == 0 { size } else { size.min(SLACK * at_golden[order]) };
        literal(T::from_f64((differences[order] * size).min(size)))
    };
    (differences[0], [0, 1, 2].map(tolerance))
}

pub fn export<T: Real>(surrogate: &Surrogate<T>) -> Exported {
    let heading = &surrogate.heading;
    let outputs = || surrogate.outputs.iter().enumerate();
    let functions: String = outputs()
        .map(|(index, output)| {
            weights(index, output)
                + &Kind::ALL.map(|kind| function(index, output, kind)).concat()
                + &gradient(index, output)
        })
        .collect();
    let functions = tables(surrogate.tables())
        + &helpers_for::<T>(
            &(functions.clone() + "$_jet_variable($_jet_store("),
            heading.inputs.len(),
        )
        + &functions;
    let borrowed = helpers::from_the_library(&functions);

    let (difference, tolerances) = tolerances(surrogate, borrowed.is_empty());
    let agreement = match borrowed.is_empty() {
        true => "the same bits as hcpinn-core".to_owned(),
        false => format!(
            "within {} of hcpinn-core, relative, as it calls the C library's {}",
            rounded(difference, 1),
            borrowed.join(", ")
        ),
    };

    let footprint = Footprint::of_c(surrogate);
    let layers = surrogate.outputs.iter().flat_map(|output| output.layers());
    let lengths = layers.map(|rows| rows.concat().len());
    let lengths = lengths.chain([surrogate.tables().len(), surrogate.golden.concat().len()]);
    let arrays = Vec::from_iter(lengths.map(|length| size_of::<T>() * length));
    let each =
        |line: &str| outputs().map(|(index, _)| line.replace('#', &index.to_string())).collect();
    let values = vec![
        ("FUNCTIONS", functions),
        ("VALUES", each(VALUE_CALL)),
        ("GRADIENTS", each(GRADIENT_CALL)),
        ("JETS", each(JET_CALL)),
        ("TOLERANCES", tolerances.join(", ")),
        ("GOLDEN_SHAPE", format!("[{}][{}]", surrogate.golden.len(), surrogate.golden[0].len())),
        ("GOLDEN", table(&surrogate.golden, ['{', '}'], literal)),
    ];
    let files = in_floats::<T>(
        heading,
        [heading.lines(), vec![format!("It gives {agreement}.")]].concat(),
        include_str!("../templates/function.h.in"),
        &helpers::expand(include_str!("../templates/function.c.in"), heading.inputs.len()),
        [values, sizes(heading, &surrogate.ranges, literal)].concat(),
        &arrays,
    );
    Exported {
        footprint: Some(footprint),
        usage: vec![("agreement", agreement)],
        difference,
        ..Exported::of(files)
    }
}

pub fn helpers_for<T: Real>(code: &str, inputs: usize) -> String {
    helpers::needed_by::<T>(code, helpers::TEMPLATE, inputs)
}

/// `files`, with what keeps a compiler from changing the bits.
pub fn in_floats<T: Real>(
    heading: &Heading,
    comment: Vec<String>,
    declarations: &str,
    source: &str,
    values: Values,
    arrays: &[usize],
) -> Vec<(&'static str, Vec<u8>)> {
    let needs_math = values
        .iter()
        .any(|(_, text)| ["$SUFFIX(", "INFINITY", "NAN"].iter().any(|mark| text.contains(mark)));
    let last = vec![
        ("TYPES", String::new()),
        ("INCLUDES", if needs_math { "#include <math.h>\n" } else { "" }.into()),
        ("ROUNDING", literal(T::from_f64(4.0 * T::EPSILON))),
        ("BYTES", size_of::<T>().to_string()),
        ("REAL", if size_of::<T>() == 4 { "float" } else { "double" }.into()),
        ("SUFFIX", if size_of::<T>() == 4 { "f" } else { "" }.into()),
    ];
    let source = include_str!("../templates/floats.c.in").replace("$REST", source);
    let outside = outside(heading, "at[k] = x < low ? low : high;", "$_");
    files(heading, comment, declarations, &source, [values, outside, last].concat(), arrays)
}

/// The header and the source, round what is particular to them. `arrays` has the bytes of each table in flash.
pub fn files(
    heading: &Heading,
    comment: Vec<String>,
    declarations: &str,
    source: &str,
    values: Values,
    arrays: &[usize],
) -> Vec<(&'static str, Vec<u8>)> {
    let first = vec![
        ("DECLARATIONS", declarations.into()),
        ("SOURCE", source.trim_end().into()),
        ("AVR", include_str!("../templates/avr.c.in").into()),
        ("ARRAY_BYTES", arrays.iter().max().unwrap_or(&0).to_string()),
        ("FLASH_BYTES", arrays.iter().sum::<usize>().to_string()),
    ];
    let last = vec![
        (
            "INDICES",
            heading
                .indices()
                .map(|(kind, name, index)| format!("#define $_{kind}_{name} {index}\n"))
                .collect(),
        ),
        ("COMMENT", comment.iter().map(|line| format!(" * {line}\n")).collect()),
        ("NAME", heading.name()),
        ("_", format!("{}_", heading.name())),
    ];
    let values = [first, values, last].concat();
    let file = |template| fill(template, &values).replace("\r\n", "\n").into_bytes();
    vec![
        ("h", file(include_str!("../templates/header.h.in"))),
        ("c", file(include_str!("../templates/source.c.in"))),
    ]
}

/// Of a plain value, whose operands are called `s0`, `s1` and so on.
pub fn expression<T: Real>(op: &Op<T>) -> String {
    let lower = |name: &dyn std::fmt::Debug| format!("{name:?}").to_lowercase();
    match *op {
        Op::Input(input) => format!("in[{input}]"),
        Op::Constant(value) => literal(value),
        Op::Unary(function, a) => format!("$_value_{}(s{a})", lower(&function)),
        Op::Binary(function, a, b) => format!("$_value_{}(s{a}, s{b})", lower(&function)),
        Op::Lookup(lookup, column, a) => {
            format!("$_table_{}($_tables + {column}, s{a})", lower(&lookup))
        }
        _ => unreachable!("nothing here makes {op:?}"),
    }
}

pub fn literal<T: Real>(value: T) -> String {
    match value.to_f64() {
        wide if wide.is_finite() => format!("{value:?}$SUFFIX"),
        wide if wide.is_nan() => "($REAL)NAN".into(),
        wide => format!("($REAL){}INFINITY", if wide < 0.0 { "-" } else { "" }),
    }
}
