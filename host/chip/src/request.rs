//! What a chip is to compute. `export` and `eval` make the same function of the same request.

use hcpinn_model::Model;
use hcpinn_problem::error::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arithmetic {
    #[default]
    F32,
    F64,
    Fixed,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub precision: Arithmetic,
    /// In place of the unknowns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub smallest: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_error: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
}

impl Request {
    /// Whether the function is fitted for the occasion, and so depends on `max_error`.
    pub fn is_searched(&self) -> bool {
        self.smallest || self.precision == Arithmetic::Fixed || !self.outputs.is_empty()
    }

    /// Refuses steps without signals, and signals without steps.
    pub fn check(&self, model: &Model) -> Result<()> {
        match (&model.problem.signals, self.step) {
            (Some(_), None) => Err(Error::input("this model has signals, so a chip follows it step by step")
                .help("add `--step DT`, with the time between two calls")),
            (None, Some(_)) => Err(Error::input("this model has no signals to step")
                .help("declare what changes while the device runs, as in `power = { signal = [0, 5] }`, and solve again; a ranged parameter is constant in time")),
            _ => Ok(()),
        }
    }
}
