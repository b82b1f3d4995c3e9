//! A trained model: what is stored, and how it is evaluated through the core.

mod batch;
mod evaluate;
mod metadata;
mod tensors;

pub use evaluate::{Columns, residual_names};
pub use tensors::write as write_tensors;

use std::collections::HashMap;

use hcpinn_core::{Mlp, Real};

use crate::engine::{Architecture, Networks};
use crate::error::{Error, Result, Text};
use crate::expr::Program;
use crate::format::name_of;
use crate::problem::{ACTIVATIONS, Inputs, PointSource, Precision, Problem};
use crate::train::Weighted;
use crate::trial::{Part, Trial};
use metadata::Metadata;
use tensors::Tensors;

const METADATA_KEY: &str = "hcpinn";

pub struct Model {
    /// Its fitted parameters have their fitted values.
    pub problem: Problem,
    unknowns: Vec<Unknown>,
}

struct Unknown {
    /// A, B and φ as they were in training. They are stored, never built again.
    trial: Program,
    /// The power of two in B that scales the network.
    scale: f64,
    /// The power of two by which training divided the equation in the same place.
    residual_unit: f64,
    architecture: Architecture,
    weights: Vec<f64>,
}

impl Model {
    pub fn new(mut problem: Problem, trial: &Trial, networks: &Networks, weights: &[f64]) -> Self {
        let fitted = problem.fitted_from(&weights[networks.fitted_weights()]);
        problem.scope.graph.set_fitted(fitted);
        let unknowns = trial.parts.iter().enumerate().map(|(index, part)| Unknown {
            trial: part.program(problem.graph(), problem.domain.dimension()),
            scale: part.scale,
            residual_unit: trial.units[index],
            architecture: networks.each[index].clone(),
            weights: weights[networks.weights_of(index)].to_vec(),
        });
        Self { unknowns: unknowns.collect(), problem }
    }

    fn weighted(&self) -> Weighted {
        let each = self.unknowns.iter().map(|own| own.architecture.clone()).collect();
        let weights = self
            .unknowns
            .iter()
            .flat_map(|own| &own.weights)
            .copied()
            .chain(self.problem.fitted_weights());
        (Networks { each, fitted: self.problem.fitted.len() }, weights.collect())
    }

    /// The problem, the stored trial function and the network, for the engine to work on.
    pub fn reopen(&self, overrides: &[String]) -> Result<(Problem, Trial, Weighted)> {
        if let Some(fixed) =
            overrides.iter().find(|assignment| !assignment.trim_start().starts_with("training"))
        {
            let error = Text::standalone("--set", fixed)
                .place
                .error("a model's problem and network are fixed");
            return Err(error.help("only keys under `training` can be set here; for the others, give the problem file and `--weights`"));
        }
        let mut problem = Problem::from_document(self.problem.document.clone().with(overrides)?)?;
        problem.scope.graph.set_fitted(self.problem.fitted_values());
        if let PointSource::File(path) = &problem.training.points
            && !matches!(&self.problem.training.points, PointSource::File(stored) if stored.value == path.value)
        {
            return Err(path
                .place
                .error("a model has no folder for this path to start from")
                .help("give the points with `--at`"));
        }
        let parts = self.unknowns.iter().map(|own| {
            let found = problem.graph().decompile(&own.trial);
            Part { a: found[0], b: found[1], features: found[2..].to_vec(), scale: own.scale }
        });
        let trial = Trial::restore(
            &problem,
            parts.collect(),
            self.unknowns.iter().map(|own| own.residual_unit).collect(),
        )?;
        Ok((problem, trial, self.weighted()))
    }

    /// An unknown's A, B and φ, and its network, rounded to a precision.
    pub fn parts<T: Real>(&self, unknown: usize) -> (Program<T>, Architecture, Vec<T>) {
        let own = &self.unknowns[unknown];
        (
            own.trial.cast(),
            own.architecture.clone(),
            own.weights.iter().map(|&weight| T::from_f64(weight)).collect(),
        )
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), Metadata::of(self).to_json())]);
        let networks = prefixes(&self.problem)
            .zip(&self.unknowns)
            .map(|(prefix, own)| (prefix, &own.architecture, &own.weights[..]));
        match self.problem.training.precision {
            Precision::F32 => tensors::write(networks, metadata, |w| (w as f32).to_le_bytes()),
            Precision::F64 => tensors::write(networks, metadata, f64::to_le_bytes),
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
        let model = Metadata::from_json(json, name)?.into_model(tensors)?;
        for own in &model.unknowns {
            let network =
                Mlp::new(&own.architecture.sizes, &own.weights, own.architecture.activation);
            network
                .and_then(|network| hcpinn_core::Trial::new(own.trial.tape()?, network))
                .map_err(|cause| damaged(name, cause))?;
        }
        Ok(model)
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

/// The networks in a model or in a bare state dict, as a start for training on `problem`.
pub fn read_start(bytes: &[u8], name: &str, problem: &Problem, trial: &Trial) -> Result<Weighted> {
    let tensors = Tensors::read(bytes, name)?;
    let mismatch = |what: String, help: String| {
        Err(Error::input(format!("the network in `{name}` {what}")).help(help))
    };
    let (mut networks, mut weights) =
        (Networks { each: Vec::new(), fitted: problem.fitted.len() }, Vec::new());
    for ((sizes, own), part) in tensors.networks(prefixes(problem))?.into_iter().zip(&trial.parts) {
        networks.each.push(Architecture { sizes, activation: problem.network.activation });
        let found = &networks.each[networks.each.len() - 1];
        if found.sizes[0] != part.features.len() {
            let help = format!(
                "this problem needs one with {}: one for each coordinate and ranged parameter, and one more for each axis with a flux or a period",
                part.features.len()
            );
            return mismatch(format!("has {} inputs", found.sizes[0]), help);
        }
        if found.hidden() != problem.network.hidden.as_deref().unwrap_or(networks.hidden()) {
            return mismatch(format!("has hidden layers {:?}", found.hidden()), "remove `network.hidden`, or make it the same; a system's networks all have the same layers".into());
        }
        weights.extend(own);
    }
    weights.extend(problem.fitted_weights());
    if !tensors.metadata.contains_key(METADATA_KEY) {
        return Ok((networks, weights));
    }

    let model = Model::from_tensors(&tensors)?;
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
    for (unknown, (stored, part)) in model.unknowns.iter().zip(&trial.parts).enumerate() {
        networks.scale_output(&mut weights, unknown, stored.scale / part.scale);
    }
    for (weight, fitted) in weights[networks.fitted_weights()].iter_mut().zip(&problem.fitted) {
        let stored =
            model.problem.fitted.iter().position(|stored| stored.name.value == fitted.name.value);
        *weight =
            stored.map_or(*weight, |index| model.problem.graph().fitted_value(index) / fitted.unit);
    }
    Ok((networks, weights))
}

/// The sizes and the weights of any chain of layers.
pub fn read_layers(bytes: &[u8], name: &str) -> Result<(Vec<usize>, Vec<f64>)> {
    Tensors::read(bytes, name)?.chain("")
}
