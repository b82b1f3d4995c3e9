//! Reads `training.stages`.

use crate::document::{Kind, Value};
use crate::error::Result;
use crate::format::name_of;

pub(super) const MOST_STEPS: usize = 5_000_000;
const DEFAULT_RATE: f64 = 1e-3;
const EXAMPLE: &str = "[{ optimizer = \"adam\", steps = 1000, rate = 1e-3 }]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    LevenbergMarquardt,
    Banded,
    Adam,
    Lbfgs,
    Sgd,
}

impl Method {
    pub const NAMES: &[(&str, Self)] = &[
        ("lm", Self::LevenbergMarquardt),
        ("banded", Self::Banded),
        ("adam", Self::Adam),
        ("lbfgs", Self::Lbfgs),
        ("sgd", Self::Sgd),
    ];

    pub fn name(self) -> &'static str {
        name_of(self, Self::NAMES)
    }

    pub fn is_gauss_newton(self) -> bool {
        matches!(self, Self::LevenbergMarquardt | Self::Banded)
    }

    pub fn takes_rate(self) -> bool {
        matches!(self, Self::Adam | Self::Sgd)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    pub method: Method,
    /// `None` leaves the stop to the solver.
    pub steps: Option<usize>,
    pub rate: f64,
}

impl Stage {
    pub fn of(method: Method) -> Self {
        Self { method, steps: None, rate: DEFAULT_RATE }
    }
}

pub(super) fn read(value: &Value) -> Result<Vec<Stage>> {
    let stages = value.one_or_many().iter().map(read_stage).collect::<Result<Vec<_>>>()?;
    if stages.len() > 100
        || stages.iter().filter_map(|stage| stage.steps).sum::<usize>() > MOST_STEPS
    {
        let error = value.error(format!("a run takes at most 100 stages and {MOST_STEPS} steps"));
        return Err(error.help("go on from a finished run with `--weights`"));
    }
    Ok(stages)
}

fn read_stage(value: &Value) -> Result<Stage> {
    let Kind::Table(_) = value.kind else {
        return Err(value.expected("a list of stages", EXAMPLE));
    };
    let table = value.table()?;
    table.allow_only(&["optimizer", "steps", "rate"], "a stage")?;
    let method = table.choice("optimizer", "optimizer", Method::NAMES)?;
    let method = method.ok_or_else(|| value.expected("an `optimizer` in this stage", EXAMPLE))?;
    if let Some(rate) = table.get("rate").filter(|_| !method.takes_rate()) {
        return Err(rate
            .error("this optimizer finds its own step length")
            .help("remove `rate`; only `adam` and `sgd` take one"));
    }
    Ok(Stage {
        method,
        steps: table
            .read("steps", |steps| Ok(steps.whole_number(0..=MOST_STEPS as u64)? as usize))?,
        rate: table.read("rate", Value::positive_number)?.unwrap_or(DEFAULT_RATE),
    })
}
