//! A tape's operations as JSON.

use hcpinn_core::{Lookup, Op};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{BINARY_NAMES, Program, UNARY_NAMES};
use hcpinn_problem::format::{name_of, named};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

const LOOKUP_NAMES: &[(&str, Lookup)] = &[("find", Lookup::Find), ("pick", Lookup::Pick)];

pub fn read_tape(tape: &[Json], outputs: Vec<u32>, problem: &Problem) -> Option<Program> {
    let ops = tape.iter().map(read_op).collect::<Option<_>>()?;
    Some(problem.graph().program(problem.domain.dimension(), ops, outputs))
}

pub fn write_op(op: &Op<f64>) -> Json {
    match *op {
        Op::Input(input) => json!(["input", input]),
        Op::Constant(value) if value.is_finite() => json!(["constant", value]),
        Op::Constant(value) => json!(["constant", value.to_string()]),
        Op::Unary(function, a) => json!([name_of(function, UNARY_NAMES), a]),
        Op::Binary(function, a, b) => json!([name_of(function, BINARY_NAMES), a, b]),
        Op::Lookup(lookup, column, a) => json!([name_of(lookup, LOOKUP_NAMES), column, a]),
        _ => unreachable!("nothing here makes {op:?}"),
    }
}

fn read_op(json: &Json) -> Option<Op<f64>> {
    let index = |json: &Json| u32::try_from(json.as_u64()?).ok();
    let (name, operands) = json.as_array()?.split_first()?;
    match (name.as_str()?, operands) {
        ("input", [input]) => Some(Op::Input(index(input)?)),
        ("constant", [value]) => {
            value.as_f64().or_else(|| value.as_str()?.parse().ok()).map(Op::Constant)
        }
        (name, [a]) => Some(Op::Unary(named(name, UNARY_NAMES)?, index(a)?)),
        (name, [a, b]) => match named(name, LOOKUP_NAMES) {
            Some(lookup) => Some(Op::Lookup(lookup, index(a)?, index(b)?)),
            None => Some(Op::Binary(named(name, BINARY_NAMES)?, index(a)?, index(b)?)),
        },
        _ => None,
    }
}

/// Without its tables, which are the problem's.
#[derive(Serialize, Deserialize)]
struct Stored {
    inputs: usize,
    ops: Vec<Json>,
    outputs: Vec<u32>,
}

pub fn serialize<S: Serializer>(tape: &Program, serializer: S) -> Result<S::Ok, S::Error> {
    let ops = tape.ops.iter().map(write_op).collect();
    Stored { inputs: tape.inputs, ops, outputs: tape.outputs.clone() }.serialize(serializer)
}

pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Program, D::Error> {
    let Stored { inputs, ops, outputs } = Stored::deserialize(deserializer)?;
    let ops = ops.iter().map(read_op).collect::<Option<_>>();
    let ops = ops.ok_or_else(|| serde::de::Error::custom("an operation is unknown"))?;
    Ok(Program { inputs, ops, outputs, tables: Default::default(), mesh: None })
}
