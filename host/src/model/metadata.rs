//! The JSON that a model keeps beside its weights. `docs/files.md` describes the format.

use hcpinn_core::Op;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{Model, damaged};
use crate::engine::Architecture;
use crate::error::{Error, Result};
use crate::expr::{BINARY_NAMES, Program, UNARY_NAMES};
use crate::format::{name_of, named};
use crate::problem::{ACTIVATIONS, Problem, Value};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Metadata {
    format: u64,
    problem: Json,
    inputs: Vec<Input>,
    unknowns: Vec<Unknown>,
}

#[derive(Serialize, Deserialize)]
struct Input {
    name: String,
    low: f64,
    high: f64,
}

#[derive(Serialize, Deserialize)]
struct Unknown {
    name: String,
    activation: String,
    scale: f64,
    residual_unit: f64,
    tape: Vec<Json>,
    a: u32,
    b: u32,
    features: Vec<u32>,
}

impl Metadata {
    pub fn of(model: &Model) -> Self {
        let (problem, outputs) = (&model.problem, &model.trial.outputs);
        let inputs = problem.domain.axes.iter().map(|axis| Input {
            name: axis.name.clone(),
            low: axis.low,
            high: axis.high,
        });
        let unknown = Unknown {
            name: problem.scope.unknown().into(),
            activation: name_of(model.architecture.activation, ACTIVATIONS).into(),
            scale: model.scale,
            residual_unit: model.residual_unit,
            tape: model.trial.ops.iter().map(write_op).collect(),
            a: outputs[0],
            b: outputs[1],
            features: outputs[2..].to_vec(),
        };
        Self {
            format: FORMAT,
            problem: problem.document.to_json(),
            inputs: inputs.collect(),
            unknowns: vec![unknown],
        }
    }

    pub fn to_json(&self) -> String {
        json!(self).to_string()
    }

    pub fn from_json(text: &str, name: &str) -> Result<Self> {
        let unreadable = |cause| damaged(name, format!("its metadata is damaged ({cause})"));
        let json: Json = serde_json::from_str(text).map_err(unreadable)?;
        match json["format"].as_u64() {
            Some(FORMAT) => serde_json::from_value(json).map_err(unreadable),
            Some(format @ 1..) => Err(Error::input(format!(
                "`{name}` is in format {format}, and this version reads up to {FORMAT}"
            ))
            .help("open it with a newer hcpinn")),
            _ => Err(damaged(name, "its metadata has no `format`")),
        }
    }

    pub fn into_model(self, sizes: Vec<usize>, weights: Vec<f64>, name: &str) -> Result<Model> {
        let problem = Problem::from_document(Value::from_json(&self.problem, name))?;
        let (Ok([unknown]), true) = (
            <[Unknown; 1]>::try_from(self.unknowns),
            self.inputs.len() == problem.domain.dimension(),
        ) else {
            return Err(damaged(name, "its inputs or unknowns are not those of its problem"));
        };
        let activation = named(&unknown.activation, ACTIVATIONS)
            .ok_or_else(|| damaged(name, "its activation is unknown"))?;
        let ops = unknown
            .tape
            .iter()
            .map(read_op)
            .collect::<Option<_>>()
            .ok_or_else(|| damaged(name, "its tape is damaged"))?;
        let trial = Program {
            inputs: self.inputs.len(),
            ops,
            outputs: [vec![unknown.a, unknown.b], unknown.features].concat(),
        };
        Ok(Model {
            problem,
            trial,
            scale: unknown.scale,
            residual_unit: unknown.residual_unit,
            architecture: Architecture { sizes, activation },
            weights,
        })
    }
}

fn write_op(op: &Op<f64>) -> Json {
    match *op {
        Op::Input(input) => json!(["input", input]),
        Op::Constant(value) if value.is_finite() => json!(["constant", value]),
        Op::Constant(value) => json!(["constant", value.to_string()]),
        Op::Unary(function, a) => json!([name_of(function, UNARY_NAMES), a]),
        Op::Binary(function, a, b) => json!([name_of(function, BINARY_NAMES), a, b]),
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
        (name, [a, b]) => Some(Op::Binary(named(name, BINARY_NAMES)?, index(a)?, index(b)?)),
        _ => None,
    }
}
