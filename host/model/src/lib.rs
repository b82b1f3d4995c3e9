//! A model: what is stored, and how it is evaluated through the core. It knows nothing of training.

mod architecture;
mod batch;
pub mod designs;
pub mod device;
pub mod dynamics;
mod evaluate;
mod file;
pub mod formula;
mod metadata;
mod network_columns;
mod on_mesh;
mod outside;
mod stored_network;
mod stored_tape;
mod tensors;
pub mod tiled;
mod verdict;

pub use architecture::{Architecture, Layer, Networks, Weighted};
pub use evaluate::{Columns, column_parts, residual_names, scope_of_columns};
pub use file::{Weights, read_layers};
pub use network_columns::NetworkColumns;
pub use outside::Admitted;
pub use tensors::write as write_tensors;
pub use verdict::{Assessment, Verdict, VerdictWords, error_scale};

use std::sync::Arc;

use hcpinn_core::Real;
use hcpinn_problem::Problem;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Program;
use hcpinn_problem::ids::{Each, EquationId, UnknownId};

use designs::Interpolants;
use device::Device;
use dynamics::Dynamics;
use tiled::{Patch, Tiled};

pub struct Model {
    /// Its fitted parameters have their fitted values.
    pub problem: Problem,
    pub kind: Kind,
    /// `None` in a model that was stored without one.
    pub assessment: Option<Assessment>,
    /// Those of its solve.
    pub warnings: Vec<String>,
}

/// What holds the solution.
pub enum Kind {
    /// A hard-constrained network for each unknown.
    Networks {
        unknowns: Each<UnknownId, Unknown>,
        /// The power of two by which training divided each equation.
        residual_units: Each<EquationId, f64>,
    },
    /// One solution, on tiles.
    Tiles(Arc<Tiled>),
    /// The modes of an eigenproblem, at least one, in ascending order. The model's values are the first one's.
    Modes(Vec<Mode>),
    /// A linear problem with signals: the state that it settles in, and how its outputs get there.
    Signals { settled: Arc<Tiled>, dynamics: Box<Dynamics> },
    /// Any other problem with signals. It has only its outputs, and no field.
    Device(Box<Device>),
    /// Designs that were each solved apart. Its problem's outputs are made of these, and it has no field.
    Designs(Box<Interpolants>),
}

#[derive(Clone)]
pub struct Mode {
    pub eigenvalue: f64,
    pub tiled: Arc<Tiled>,
}

#[derive(Clone)]
pub struct Unknown {
    /// A, B and φ as they were in training. They are stored, never built again.
    pub trial: Program,
    /// The power of two in B that scales the network.
    pub scale: f64,
    pub architecture: Architecture,
    pub weights: Vec<f64>,
}

impl Unknown {
    /// Its A, B and φ, and its network, rounded to a precision.
    pub fn parts<T: Real>(&self) -> (Program<T>, Architecture, Vec<T>) {
        let weights = self.weights.iter().map(|&weight| T::from_f64(weight));
        (self.trial.cast(), self.architecture.clone(), weights.collect())
    }
}

impl Model {
    /// It has no assessment yet.
    pub fn new(problem: Problem, kind: Kind) -> Self {
        Self { problem, kind, assessment: None, warnings: Vec::new() }
    }

    pub fn on_tiles(problem: Problem, tiled: Tiled) -> Self {
        Self::new(problem, Kind::Tiles(tiled.into()))
    }

    pub fn of_modes(mut problem: Problem, modes: Vec<Mode>) -> Self {
        problem.scope.graph.set_fitted(vec![modes[0].eigenvalue]);
        Self::new(problem, Kind::Modes(modes))
    }

    /// Each unknown's network. A model on tiles has none.
    pub fn networks(&self) -> &[Unknown] {
        if let Kind::Networks { unknowns, .. } = &self.kind { unknowns } else { &[] }
    }

    /// The tiles that give its values, unless networks do.
    pub fn tiled(&self) -> Option<&Tiled> {
        match &self.kind {
            Kind::Networks { .. } | Kind::Device(_) | Kind::Designs(_) => None,
            Kind::Tiles(tiled) | Kind::Signals { settled: tiled, .. } => Some(tiled),
            Kind::Modes(modes) => Some(&modes[0].tiled),
        }
    }

    pub fn device(&self) -> Option<&Device> {
        if let Kind::Device(device) = &self.kind { Some(device) } else { None }
    }

    pub fn interpolants(&self) -> Option<&Interpolants> {
        if let Kind::Designs(interpolants) = &self.kind { Some(interpolants) } else { None }
    }

    /// Refuses a model that has only outputs, for whoever would read it at points.
    pub fn check_field(&self) -> Result<()> {
        match self.kind {
            Kind::Device(_) => Err(Error::input("this is a device's model, which gives its outputs in time and holds no field")
                .help("follow a log with `eval --signals`; for another value, name it under [outputs] and solve again")),
            Kind::Designs(_) => Err(Error::input("this model has the outputs of many designs, and holds no field")
                .help("for a field, solve one design, with `--set parameters.NAME=VALUE` for each range; `eval --column` and `export --output` take an output of this model")),
            _ => Ok(()),
        }
    }

    pub fn patches(&self) -> &[Patch] {
        self.tiled().map_or(&[], |tiled| &tiled.tiling.patches)
    }

    /// Networks count as one tile.
    pub fn tile_count(&self) -> usize {
        self.tiled().map_or(1, |tiled| tiled.tiling.tiles())
    }

    /// Only an eigenproblem has any.
    pub fn modes(&self) -> &[Mode] {
        if let Kind::Modes(modes) = &self.kind { modes } else { &[] }
    }

    /// One mode alone, counted from 0.
    pub fn mode(&self, index: usize) -> Option<Self> {
        let alone = Self::of_modes(self.problem.clone(), vec![self.modes().get(index)?.clone()]);
        Some(Self { assessment: self.assessment, warnings: self.warnings.clone(), ..alone })
    }

    /// The same, counted from 1 as users do.
    pub fn numbered_mode(&self, number: usize) -> Result<Self> {
        number.checked_sub(1).and_then(|index| self.mode(index)).ok_or_else(|| {
            Error::input(format!("the model has no mode {number}")).help(match self.modes().len() {
                0 => "only a problem with `{ eigenvalues = N }` has modes".into(),
                count => format!("choose one from 1 to {count}"),
            })
        })
    }

    /// What whoever uses it must be told: a verdict of `failed`, and the warnings of its solve.
    pub fn warnings_for_use(&self) -> Vec<String> {
        let has_failed = self.assessment.is_some_and(|stored| stored.verdict == Verdict::Failed);
        let failure = has_failed.then(|| Verdict::WARNING_OF_FAILURE.to_owned());
        failure.into_iter().chain(self.warnings_of_solve()).collect()
    }

    pub fn warnings_of_solve(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().map(|warning| format!("from the solve: {warning}"))
    }
}
