//! Source that steps a model with signals, in floats: its tape, written out.

use std::any::type_name;

use hcpinn_core::{Math, Op, Real};
use hcpinn_problem::expr::Program;

use super::source::{Values, sizes, table};
use super::{Exported, Target, c, rust};
use crate::Stepper;

pub const C_DECLARATIONS: &str = include_str!("templates/steps.h.in");
pub const C_SOURCE: &str = include_str!("templates/steps.c.in");
pub const RUST_SOURCE: &str = include_str!("templates/steps.rs.in");

const C_ADMISSION: &str = "    $REAL at[$_SIGNALS];
    const int status = $_admit(in, at);
";
/// These come before anything is stored. A sum is finite only if each term is.
const C_REFUSAL: &str = "    if ((status & $_NOT_FINITE) || ($SUM) * 0 != 0) {
        for (int k = 0; k < $_OUTPUTS; k++) out[k] = $_not_a_number();
        state->status |= status | $_NOT_FINITE;
        return status | $_NOT_FINITE;
    }
";
const RUST_REFUSAL: &str = "    if status & NOT_FINITE != 0 || !($SUM).is_finite() {
        state.1 |= NOT_FINITE;
        return [$REAL::NAN; OUTPUTS];
    }
";

/// The state's type, and the literals that it starts as.
pub fn state(
    target: Target,
    stepper: &Stepper,
    stored: &str,
    starts: impl Iterator<Item = String>,
) -> Values {
    let starts = Vec::from_iter(starts);
    let assignments = starts
        .iter()
        .enumerate()
        .map(|(index, start)| format!("    state->numbers[{index}] = {start};\n"));
    vec![
        ("STEP", format!("{:?}", stepper.heading.step.unwrap_or_default())),
        ("STORED", stored.into()),
        ("NUMBERS", starts.len().to_string()),
        ("STARTS", if target == Target::C { assignments.collect() } else { starts.join(", ") }),
    ]
}

/// The statements of one step.
fn body<T: Real>(stepper: &Stepper, tape: &Program<T>, is_c: bool) -> String {
    let heading = &stepper.heading;
    let stored = |index: usize| {
        if is_c { format!("state->numbers[{index}]") } else { format!("state.0[{index}]") }
    };
    let statement = |(slot, op): (usize, &Op<T>)| {
        let value = match *op {
            Op::Input(input) => (input as usize)
                .checked_sub(heading.inputs.len())
                .map_or(format!("{}[{input}]", if is_c { "at" } else { "signals" }), stored),
            _ if is_c => c::expression(op),
            _ => rust::expression(op, Math::Exact),
        };
        if is_c {
            format!("    const $REAL s{slot} = {value};\n")
        } else {
            format!("    let s{slot}: $REAL = {value};\n")
        }
    };
    let (outputs, states) = tape.outputs.split_at(heading.outputs.len());
    let mut body = String::from(if is_c { C_ADMISSION } else { "" });
    body.extend(tape.ops.iter().enumerate().map(statement));
    let results = outputs.iter().chain(&states[..stepper.states()]).map(|slot| format!("s{slot}"));
    body += &if is_c { C_REFUSAL } else { RUST_REFUSAL }
        .replace("$SUM", &Vec::from_iter(results).join(" + "));
    for (index, slot) in states.iter().enumerate() {
        body += &format!("    {} = s{slot};\n", stored(index));
    }
    let results = outputs.iter().map(|slot| format!("s{slot}"));
    if is_c {
        body.extend(
            results.enumerate().map(|(index, slot)| format!("    out[{index}] = {slot};\n")),
        );
    } else {
        body += &format!("    [{}]\n", Vec::from_iter(results).join(", "));
    }
    body
}

pub fn export<T: Real>(target: Target, stepper: &Stepper) -> Exported {
    let heading = &stepper.heading;
    let is_c = target == Target::C;
    let literal = if is_c { c::literal::<T> } else { rust::literal::<T> };
    let tape = stepper.tape.cast::<T>();
    let body = body(stepper, &tape, is_c);
    let rounded = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(T::from_f64));
    let golden = Vec::from_iter(stepper.golden().into_iter().map(rounded));
    let starts = rounded([stepper.starts.clone(), vec![0.0; stepper.states()]].concat());
    let ranges =
        Vec::from_iter(heading.inputs.iter().map(|axis| [axis.low, axis.high].map(T::from_f64)));
    let values = vec![
        ("FUNCTIONS", if is_c { c::helpers_for::<T>(&body, 0) } else { String::new() }),
        ("BODY", body),
        ("SCALES", String::new()),
        ("ROWS", golden.len().to_string()),
        ("GOLDEN", table(&golden, if is_c { ['{', '}'] } else { ['[', ']'] }, literal)),
    ];
    let state = state(
        target,
        stepper,
        if is_c { "$REAL" } else { type_name::<T>() },
        starts.iter().copied().map(literal),
    );
    let values = [values, state, sizes(heading, &ranges, literal)].concat();
    let exported = match is_c {
        true => Exported::of(c::in_floats::<T>(
            heading,
            heading.lines(),
            C_DECLARATIONS,
            C_SOURCE,
            values,
            &[size_of_val(&golden.concat()[..])],
        )),
        false => rust::module::<T>(
            heading,
            &RUST_SOURCE.replace("$TABLE\n", ""),
            values,
            rust::Needs::Nothing,
            target,
        ),
    };
    let constants = tape.ops.iter().filter(|op| matches!(op, Op::Constant(_))).count();
    Exported {
        bytes: vec![("weights", size_of::<T>() * constants), ("state", size_of_val(&starts[..]))],
        ..exported
    }
}
