//! How to solve: `[network]`, `[training]` and `[trial]`.

mod budget;
mod shortcuts;
mod stages;
mod trial;

pub use budget::Budget;
pub use stages::{Method, Stage};
pub use trial::{Boundary, TrialSettings};

use hcpinn_core::Activation;
use serde::{Deserialize, Serialize};

use crate::document::{Kind, Table, Value};
use crate::domain::sampling::Sampling;
use crate::error::{Error, Place, Result, Text};
use crate::expr::Derivative;
use crate::ids::UnknownId;

const MOST_LAYERS: usize = 64;
const WIDEST: usize = 20_000;
const MOST_WEIGHTS: usize = 40_000_000;

pub const ACTIVATIONS: &[(&str, Activation)] = &[
    ("tanh", Activation::Tanh),
    ("sigmoid", Activation::Sigmoid),
    ("relu", Activation::Relu),
    ("leaky-relu", Activation::LeakyRelu),
    ("elu", Activation::Elu),
    ("selu", Activation::Selu),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// The box is mapped to [−1, 1], and N and the residual are scaled to the problem.
    Scaled,
    Raw,
}

impl Inputs {
    pub const NAMES: &[(&str, Self)] = &[("scaled", Self::Scaled), ("raw", Self::Raw)];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Init {
    Auto,
    Pytorch,
}

impl Init {
    pub const NAMES: &[(&str, Self)] = &[("auto", Self::Auto), ("pytorch", Self::Pytorch)];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    pub const NAMES: &[(&str, Self)] = &[("f64", Self::F64), ("f32", Self::F32)];
}

#[derive(Clone, Debug)]
pub struct Network {
    /// `None` leaves the size to the solver.
    pub hidden: Option<Vec<usize>>,
    /// The layers from one shortcut to the next, if it has those. `hidden` then lists every layer.
    pub spacing: Option<usize>,
    pub activation: Activation,
    activation_place: Option<Place>,
    pub inputs: Inputs,
    pub init: Init,
}

impl Network {
    pub(crate) fn read(table: Table, inputs: usize) -> Result<Self> {
        let keys = ["hidden", "activation", "inputs", "init", "shortcuts", "spacing"];
        table.allow_only(&keys, "[network]")?;
        let hidden = table.read("hidden", |value| read_hidden(value, inputs))?;
        let (deep, spacing) = shortcuts::read(table, hidden.as_deref(), inputs)?.unzip();
        Ok(Self {
            hidden: deep.or(hidden),
            spacing,
            activation: table
                .choice("activation", "activation", ACTIVATIONS)?
                .unwrap_or(Activation::Tanh),
            activation_place: table.get("activation").map(|value| value.place.clone()),
            inputs: table
                .choice("inputs", "kind of inputs", Inputs::NAMES)?
                .unwrap_or(Inputs::Scaled),
            init: table.choice("init", "initialisation", Init::NAMES)?.unwrap_or(Init::Auto),
        })
    }

    pub fn check_smoothness(&self, derivatives: &[(UnknownId, Derivative)]) -> Result<()> {
        let slope_jumps =
            matches!(self.activation, Activation::Relu | Activation::LeakyRelu | Activation::Selu);
        let is_second_order =
            derivatives.iter().any(|(_, derivative)| matches!(derivative, Derivative::Second(..)));
        match &self.activation_place {
            Some(place) if slope_jumps && is_second_order => Err(place
                .error("this activation cannot train a second-order equation")
                .label("its slope jumps, and the residual cannot see the curvature in the jump")
                .help("choose `tanh`, `sigmoid` or `elu`")),
            _ => Ok(()),
        }
    }
}

fn read_hidden(value: &Value, inputs: usize) -> Result<Vec<usize>> {
    let (Kind::List(_), widths @ [_, ..]) = (&value.kind, value.one_or_many()) else {
        return Err(value.expected("a list of layer widths", "[20, 20]"));
    };
    let hidden = widths.iter().map(|width| Ok(width.whole_number(1..=WIDEST as u64)? as usize));
    let hidden = hidden.collect::<Result<Vec<_>>>()?;
    check_size(&[&[inputs], hidden.as_slice(), &[1]].concat(), |message| value.error(message))?;
    Ok(hidden)
}

/// Refuses a network past the limits, given its sizes from the inputs to the output.
pub fn check_size(sizes: &[usize], error: impl Fn(String) -> Error) -> Result<()> {
    let weights = || sizes.windows(2).map(|layer| (layer[0] + 1) * layer[1]).sum::<usize>();
    if sizes.len() > MOST_LAYERS + 2
        || sizes.iter().any(|&size| size > WIDEST)
        || weights() > MOST_WEIGHTS
    {
        let help = format!(
            "the limits are {MOST_LAYERS} hidden layers, a width of {WIDEST} and {MOST_WEIGHTS} weights"
        );
        return Err(error("the network is too large".into()).help(help));
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub enum PointSource {
    Auto,
    Count(usize),
    /// A path, relative to the problem file.
    File(Text),
}

impl PointSource {
    pub const MOST: usize = 1_000_000;

    fn read(value: &Value) -> Result<Self> {
        match value.text() {
            Ok(path) => Ok(Self::File(path)),
            Err(_) => Ok(Self::Count(value.whole_number(1..=Self::MOST as u64)? as usize)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Training {
    pub seed: u64,
    pub precision: Precision,
    pub points: PointSource,
    pub sampling: Sampling,
    pub tolerance: Option<f64>,
    pub adapt: bool,
    pub budget: Budget,
    /// What the loss multiplies an imposed condition's mean square by.
    pub penalty: Option<f64>,
    /// The steps between two looks at Kr.
    pub kernel_every: Option<usize>,
    /// `None` leaves the optimizers to the solver.
    pub stages: Option<Vec<Stage>>,
}

impl Training {
    pub(crate) fn read(table: Table) -> Result<Self> {
        table.allow_only(
            &[
                "seed",
                "precision",
                "points",
                "sampling",
                "tolerance",
                "adapt",
                "stages",
                "effort",
                "max_memory",
                "penalty",
                "kernel_every",
            ],
            "[training]",
        )?;
        Ok(Self {
            seed: table.read("seed", |value| value.whole_number(0..=i64::MAX as u64))?.unwrap_or(0),
            precision: table
                .choice("precision", "precision", Precision::NAMES)?
                .unwrap_or(Precision::F64),
            points: table.read("points", PointSource::read)?.unwrap_or(PointSource::Auto),
            sampling: table
                .choice("sampling", "sampling", Sampling::NAMES)?
                .unwrap_or(Sampling::Auto),
            tolerance: table.read("tolerance", Value::positive_number)?,
            adapt: table.read("adapt", Value::boolean)?.unwrap_or(true),
            budget: Budget::read(table)?,
            penalty: table.read("penalty", Value::positive_number)?,
            kernel_every: table.read("kernel_every", |steps| {
                Ok(steps.whole_number(1..=stages::MOST_STEPS as u64)? as usize)
            })?,
            stages: table.read("stages", stages::read)?,
        })
    }
}
