//! A trained model: what is stored, and how it is evaluated through the core.

mod evaluate;
mod metadata;
mod tensors;

pub use evaluate::Columns;

use std::collections::HashMap;

use hcpinn_core::{Mlp, Real};

use crate::engine::Architecture;
use crate::error::{Error, Result, Text};
use crate::expr::Program;
use crate::format::name_of;
use crate::problem::{ACTIVATIONS, Inputs, PointSource, Precision, Problem};
use crate::trial::Trial;
use metadata::Metadata;
use tensors::Tensors;

const METADATA_KEY: &str = "hcpinn";

type Network = (Architecture, Vec<f64>);

pub struct Model {
    pub problem: Problem,
    /// A, B and φ as they were in training. They are stored, never built again.
    trial: Program,
    /// The power of two in B that scales the network.
    scale: f64,
    /// The power of two by which training divided the residual.
    residual_unit: f64,
    architecture: Architecture,
    weights: Vec<f64>,
}

impl Model {
    pub fn new(
        problem: Problem,
        trial: &Trial,
        architecture: Architecture,
        weights: Vec<f64>,
    ) -> Self {
        Self {
            trial: trial.program(problem.graph()),
            scale: trial.scale,
            residual_unit: trial.residual_unit,
            problem,
            architecture,
            weights,
        }
    }

    /// The problem, the stored trial function and the network, for the engine to work on.
    pub fn reopen(self, overrides: &[String]) -> Result<(Problem, Trial, Network)> {
        if let Some(fixed) =
            overrides.iter().find(|assignment| !assignment.trim_start().starts_with("training"))
        {
            let error = Text::standalone("--set", fixed)
                .place
                .error("a model's problem and network are fixed");
            return Err(error.help("only keys under `training` can be set here; for the others, give the problem file and `--weights`"));
        }
        let problem = Problem::from_document(self.problem.document.with(overrides)?)?;
        if let PointSource::File(path) = &problem.training.points
            && !matches!(&self.problem.training.points, PointSource::File(stored) if stored.value == path.value)
        {
            return Err(path
                .place
                .error("a model has no folder for this path to start from")
                .help("give the points with `--at`"));
        }
        let parts = problem.graph().decompile(&self.trial);
        let trial = Trial {
            a: parts[0],
            b: parts[1],
            features: parts[2..].to_vec(),
            scale: self.scale,
            residual_unit: self.residual_unit,
            half_lengths: problem.domain.half_lengths(),
        };
        Ok((problem, trial, (self.architecture, self.weights)))
    }

    /// A, B and φ, and the network, rounded to a precision.
    pub fn parts<T: Real>(&self) -> (Program<T>, Architecture, Vec<T>) {
        (
            self.trial.cast(),
            self.architecture.clone(),
            self.weights.iter().map(|&weight| T::from_f64(weight)).collect(),
        )
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), Metadata::of(self).to_json())]);
        match self.problem.training.precision {
            Precision::F32 => tensors::write(&self.architecture, &self.weights, metadata, |w| {
                (w as f32).to_le_bytes()
            }),
            Precision::F64 => {
                tensors::write(&self.architecture, &self.weights, metadata, f64::to_le_bytes)
            }
        }
    }

    /// `name` is what errors call the file.
    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self> {
        Self::from_tensors(Tensors::read(bytes, name)?, name)
    }

    fn from_tensors(tensors: Tensors, name: &str) -> Result<Self> {
        let json = tensors.metadata.get(METADATA_KEY).ok_or_else(|| {
            Error::input(format!("`{name}` holds weights, but no problem"))
                .help("make a model of them: `hcpinn solve PROBLEM --weights FILE --set 'training.stages=[]'`")
        })?;
        let model =
            Metadata::from_json(json, name)?.into_model(tensors.sizes, tensors.weights, name)?;
        let network =
            Mlp::new(&model.architecture.sizes, &model.weights, model.architecture.activation);
        let fit = network.and_then(|network| hcpinn_core::Trial::new(model.trial.tape()?, network));
        fit.map_err(|cause| damaged(name, cause))?;
        Ok(model)
    }
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("`{name}` is not a whole model: {cause}"))
        .help("give a `model.safetensors` that `hcpinn solve` wrote; if this is one, it was cut off or changed, so copy it again")
}

/// The network in a model or in a bare state dict, as a start for training on `problem`.
pub fn read_start(bytes: &[u8], name: &str, problem: &Problem, trial: &Trial) -> Result<Network> {
    let tensors = Tensors::read(bytes, name)?;
    let architecture =
        Architecture { sizes: tensors.sizes.clone(), activation: problem.network.activation };
    let mismatch = |what: String, help: String| {
        Err(Error::input(format!("the network in `{name}` {what}")).help(help))
    };
    let (inputs, hidden) = (architecture.sizes[0], architecture.hidden());
    if inputs != problem.domain.dimension() {
        let help = format!(
            "this problem needs one with {}, an input for each coordinate",
            problem.domain.dimension()
        );
        return mismatch(format!("has {inputs} inputs"), help);
    }
    if problem.network.hidden.as_ref().is_some_and(|wanted| wanted != hidden) {
        return mismatch(
            format!("has hidden layers {hidden:?}"),
            "remove `network.hidden`, or make it the same".into(),
        );
    }
    if !tensors.metadata.contains_key(METADATA_KEY) {
        return Ok((architecture, tensors.weights));
    }
    let mut model = Model::from_tensors(tensors, name)?;
    let settings = |problem: &Problem| {
        [
            ("activation", name_of(problem.network.activation, ACTIVATIONS)),
            ("inputs", name_of(problem.network.inputs, Inputs::NAMES)),
        ]
    };
    if let Some(((key, stored), _)) =
        settings(&model.problem).into_iter().zip(settings(problem)).find(|(a, b)| a != b)
    {
        return mismatch(
            format!("was trained with `{key} = \"{stored}\"`"),
            format!("add `--set network.{key}={stored}`"),
        );
    }
    // Other parameters may have changed the scale; B·N stays what it was.
    model.weights[architecture.output_layer().all()]
        .iter_mut()
        .for_each(|weight| *weight *= model.scale / trial.scale);
    Ok((architecture, model.weights))
}

/// The sizes and the weights of any chain of layers.
pub fn read_layers(bytes: &[u8], name: &str) -> Result<(Vec<usize>, Vec<f64>)> {
    Tensors::read_any(bytes, name).map(|tensors| (tensors.sizes, tensors.weights))
}
