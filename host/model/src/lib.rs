//! A model: what is stored, and how it is evaluated through the core. It knows nothing of training.

mod architecture;
mod batch;
pub mod dynamics;
mod evaluate;
pub mod formula;
mod metadata;
mod network_columns;
mod outside;
mod tensors;
pub mod tiled;
mod verdict;

pub use architecture::{Architecture, Layer, Networks, Weighted};
pub use evaluate::{Columns, column_parts, residual_names, scope_of_columns};
pub use network_columns::NetworkColumns;
pub use outside::Admitted;
pub use tensors::write as write_tensors;
pub use verdict::{Assessment, Verdict, VerdictWords, error_scale};

use std::collections::HashMap;
use std::sync::Arc;

use hcpinn_core::{Math, Mlp, Real};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::{Interval, Program};
use hcpinn_problem::ids::{Each, EquationId, UnknownId};
use hcpinn_problem::{Precision, Problem, sampling};

use dynamics::Dynamics;
use metadata::Metadata;
use tensors::Tensors;
use tiled::{Patch, Tiled};

const METADATA_KEY: &str = "hcpinn";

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
    /// A problem with signals: the state that it settles in, and how its outputs get there.
    Signals { settled: Arc<Tiled>, dynamics: Box<Dynamics> },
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
            Kind::Networks { .. } => None,
            Kind::Tiles(tiled) | Kind::Signals { settled: tiled, .. } => Some(tiled),
            Kind::Modes(modes) => Some(&modes[0].tiled),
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

    pub fn to_bytes(&self) -> Vec<u8> {
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), Metadata::of(self).to_json())]);
        let solutions = match &self.kind {
            Kind::Networks { unknowns, .. } => {
                let networks = prefixes(&self.problem)
                    .zip(unknowns)
                    .map(|(prefix, unknown)| (prefix, &unknown.architecture, &unknown.weights[..]));
                return match self.problem.training.precision {
                    Precision::F32 => {
                        tensors::write(networks, metadata, |w| (w as f32).to_le_bytes())
                    }
                    Precision::F64 => tensors::write(networks, metadata, f64::to_le_bytes),
                };
            }
            Kind::Tiles(tiled) | Kind::Signals { settled: tiled, .. } => vec![&**tiled],
            Kind::Modes(modes) => modes.iter().map(|mode| &*mode.tiled).collect(),
        };
        tiled::stored::write(&solutions, self.problem.unknowns().len(), metadata)
    }

    /// `name` is what errors call the file.
    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self> {
        Self::from_tensors(&Tensors::read(bytes, name)?)
    }

    fn from_tensors(tensors: &Tensors) -> Result<Self> {
        let name = tensors.name;
        let json = tensors.metadata.get(METADATA_KEY).ok_or_else(|| {
            Error::input(format!("`{name}` holds weights, but no problem"))
                .help("make a model of them: `hcpinn solve PROBLEM --weights FILE --set 'training.stages=[]'`")
        })?;
        let metadata = Metadata::from_json(json, name)?;
        let has_errors_over_sizes = metadata.has_errors_over_sizes();
        let mut model = metadata.into_model(tensors)?;
        for unknown in model.networks() {
            let network = Mlp::new(
                &unknown.architecture.sizes,
                &unknown.weights,
                unknown.architecture.activation,
            );
            network
                .and_then(|network| hcpinn_core::Trial::new(unknown.trial.tape()?, network))
                .map_err(|cause| damaged(name, cause))?;
        }
        if let Some(stored) = model.assessment.filter(|_| has_errors_over_sizes) {
            let factor = model.size_over_error_scale();
            model.assessment = Some(Assessment {
                estimated_error: factor * stored.estimated_error,
                estimated_max_error: factor * stored.estimated_max_error,
                ..stored
            });
        }
        Ok(model)
    }

    /// For the unknown with the largest offset.
    fn size_over_error_scale(&self) -> f64 {
        let count = self.problem.unknowns().len();
        let points = sampling::spanning(&self.problem.domain);
        let values = Columns::<f64>::jet(self, 0, Math::Exact).evaluate(&points);
        let of_unknown = |unknown: usize| {
            let values = values.iter().skip(unknown).step_by(count).copied();
            let values = Vec::from_iter(values.filter(|value| value.is_finite()));
            let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
            size / error_scale(Interval::of(values))
        };
        (0..count).map(of_unknown).fold(1.0, f64::max)
    }
}

/// What the names of each unknown's tensors start with.
fn prefixes(problem: &Problem) -> impl Iterator<Item = String> {
    let names = problem.unknowns();
    names.iter().map(|name| if names.len() > 1 { format!("{name}.") } else { String::new() })
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("`{name}` is not a whole model: {cause}"))
        .help("give a `model.safetensors` that `hcpinn solve` wrote; if this is one, it was cut off or changed, so copy it again")
}

/// What a file of weights holds: a network for each of a problem's unknowns, and perhaps a whole model.
pub struct Weights {
    /// The sizes and the weights of each. A tiled model has none.
    pub networks: Vec<(Vec<usize>, Vec<f64>)>,
    /// `None` for a bare state dict.
    pub model: Option<Model>,
}

impl Weights {
    pub fn read(bytes: &[u8], name: &str, problem: &Problem) -> Result<Self> {
        let tensors = Tensors::read(bytes, name)?;
        let is_model = tensors.metadata.contains_key(METADATA_KEY);
        let model = is_model.then(|| Model::from_tensors(&tensors)).transpose()?;
        let is_tiled = model.as_ref().is_some_and(|model| model.tiled().is_some());
        Ok(Self {
            networks: if is_tiled { Vec::new() } else { tensors.networks(prefixes(problem))? },
            model,
        })
    }
}

/// The sizes and the weights of any chain of layers.
pub fn read_layers(bytes: &[u8], name: &str) -> Result<(Vec<usize>, Vec<f64>)> {
    Tensors::read(bytes, name)?.chain("")
}
