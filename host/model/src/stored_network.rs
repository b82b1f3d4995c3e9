//! What a model's JSON keeps of each network.

use hcpinn_problem::error::Result;
use hcpinn_problem::expr::Program;
use hcpinn_problem::format::{name_of, named};
use hcpinn_problem::{ACTIVATIONS, Problem};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::stored_tape::{read_tape, write_op};
use crate::tensors::{Chain, damaged};
use crate::{Architecture, Unknown};

/// Whether only format 7 and later ones hold it.
pub fn is_recent(unknown: &Unknown) -> bool {
    unknown.architecture.spacing.is_some()
}

#[derive(Serialize, Deserialize)]
pub struct Network {
    name: String,
    activation: String,
    /// The layers between its shortcuts. Its tensors are then its hidden layers alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spacing: Option<usize>,
    scale: f64,
    /// Of the equation in the same place.
    pub residual_unit: f64,
    tape: Vec<Json>,
    a: u32,
    b: u32,
    features: Vec<u32>,
}

impl Network {
    pub fn of(name: &str, unknown: &Unknown, residual_unit: f64) -> Self {
        let Program { ops, outputs, .. } = &unknown.trial;
        Self {
            name: name.into(),
            activation: name_of(unknown.architecture.activation, ACTIVATIONS).into(),
            spacing: unknown.architecture.spacing,
            scale: unknown.scale,
            residual_unit,
            tape: ops.iter().map(write_op).collect(),
            a: outputs[0],
            b: outputs[1],
            features: outputs[2..].to_vec(),
        }
    }

    pub fn into_unknown(
        self,
        (mut sizes, weights): Chain,
        problem: &Problem,
        name: &str,
    ) -> Result<Unknown> {
        let activation = named(&self.activation, ACTIVATIONS)
            .ok_or_else(|| damaged(name, "its activation is unknown"))?;
        let trial = read_tape(&self.tape, [vec![self.a, self.b], self.features].concat(), problem)
            .ok_or_else(|| damaged(name, "its tape is damaged"))?;
        sizes.extend(self.spacing.map(|_| 1));
        let architecture = Architecture { sizes, activation, spacing: self.spacing };
        Ok(Unknown { trial, scale: self.scale, architecture, weights })
    }
}
