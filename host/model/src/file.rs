//! A model as a safetensors file: its weights as tensors, and all else as JSON in the header.

use std::collections::HashMap;

use hcpinn_core::Math;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::{Precision, Problem, sampling};

use crate::metadata::Metadata;
use crate::tensors::{self, Tensors, damaged, prefixes};
use crate::{Assessment, Columns, Kind, Model, error_scale, tiled};

const METADATA_KEY: &str = "hcpinn";

impl Model {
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
            Kind::Device(_) | Kind::Designs(_) => {
                let design =
                    self.problem.designs.as_ref().and_then(|it| it.design(&it.middle()).ok());
                let mesh = design
                    .as_ref()
                    .unwrap_or(&self.problem)
                    .domain
                    .mesh()
                    .map(|it| tensors::of_bytes("mesh", it.to_gmsh()));
                return tensors::serialize(mesh.as_slice(), metadata);
            }
            Kind::Modes(modes) => modes.iter().map(|mode| &*mode.tiled).collect(),
        };
        match &solutions[0].mesh {
            Some(polynomials) => tiled::stored_mesh::write(&solutions, polynomials, metadata),
            None => tiled::stored::write(&solutions, self.problem.unknowns().len(), metadata),
        }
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
            let network = unknown.architecture.with_weights(&unknown.weights);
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
        let is_tiled = model.as_ref().is_some_and(|model| model.networks().is_empty());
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
