//! The JSON that a model keeps beside its weights. `docs/files.md` describes the format.

use std::sync::Arc;

use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::{Axis, Problem, Value};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::designs::Interpolants;
use crate::device::Device;
use crate::dynamics::Dynamics;
use crate::stored_network::{self, Network};
use crate::stored_tape::{read_tape, write_op};
use crate::tensors::{Tensors, damaged, prefixes};
use crate::tiled::{Elements, Materials, stored, stored_mesh};
use crate::{Assessment, Kind, Mode, Model, Verdict, VerdictWords};

/// The latest, which adds devices, designs and shortcut networks. Every earlier one is read too.
const FORMAT: u64 = 7;
/// A model is written in the earliest format that holds it, so that earlier versions can open it.
const FORMAT_IN_TIME: u64 = 6;
const FORMAT_OF_A_MESH: u64 = 5;
const PLAIN_FORMAT: u64 = 4;
/// Up to this format, an error counted against an unknown's size alone.
const LAST_WITH_ERRORS_OVER_SIZES: u64 = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Metadata {
    format: u64,
    problem: Json,
    inputs: Vec<Input>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unknowns: Vec<Network>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tiles: Option<Tiles>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fitted: Vec<Fitted>,
    /// The ranges and the amounts of each unknown function.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    functions: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    eigenvalues: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dynamics: Option<Box<Dynamics>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    device: Option<Box<Device>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    designs: Option<Box<Interpolants>>,
    #[serde(flatten)]
    judged: Option<Judged>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

/// What tiles have beside their tensors.
#[derive(Serialize, Deserialize)]
struct Tiles {
    tape: Vec<Json>,
    /// The operations that give the level of each curved interface.
    interfaces: Vec<u32>,
    #[serde(default, skip_serializing_if = "is_least_squares")]
    elements: Elements,
}

fn is_least_squares(elements: &Elements) -> bool {
    *elements == Elements::LeastSquares
}

/// An assessment, with null for an error that nothing bounds.
#[derive(Serialize, Deserialize)]
struct Judged {
    verdict: String,
    estimated_error: Option<f64>,
    estimated_max_error: Option<f64>,
}

impl Judged {
    fn of(assessment: Assessment) -> Self {
        let finite = |error: f64| error.is_finite().then_some(error);
        Self {
            verdict: assessment.verdict.name().into(),
            estimated_error: finite(assessment.estimated_error),
            estimated_max_error: finite(assessment.estimated_max_error),
        }
    }

    /// `None` for a verdict that this version does not know, which leaves the model to be judged again.
    fn into_assessment(self) -> Option<Assessment> {
        let bound =
            |error: Option<f64>| error.filter(|&error| error >= 0.0).unwrap_or(f64::INFINITY);
        Some(Assessment {
            verdict: Verdict::named(&self.verdict)?,
            estimated_error: bound(self.estimated_error),
            estimated_max_error: bound(self.estimated_max_error),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Fitted {
    name: String,
    value: f64,
}

#[derive(Serialize, Deserialize)]
struct Input {
    name: String,
    low: f64,
    high: f64,
    /// Of an unbounded axis, of which the ends above are the part that is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scale: Option<f64>,
    /// Likewise, with null for none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    horizons: Option<[Option<f64>; 2]>,
}

impl Metadata {
    pub fn of(model: &Model) -> Self {
        let problem = &model.problem;
        let inputs = problem.domain.axes.iter().map(|axis| Input {
            name: axis.name.clone(),
            low: axis.low,
            high: axis.high,
            scale: axis.open.map(|open| open.scale),
            horizons: axis.open.map(|open| {
                [open.horizons.low, open.horizons.high].map(|end| end.is_finite().then_some(end))
            }),
        });
        let unknowns = match &model.kind {
            Kind::Networks { unknowns, residual_units } => {
                let each = problem.unknowns().iter().zip(unknowns).zip(residual_units);
                each.map(|((name, unknown), &unit)| Network::of(name, unknown, unit)).collect()
            }
            _ => Vec::new(),
        };
        let fitted = problem
            .fitted
            .iter()
            .zip(problem.fitted_values())
            .map(|(fitted, value)| Fitted { name: fitted.name.value.clone(), value });
        Self {
            format: match model.tiled() {
                Some(tiled) if tiled.separated.is_some() || tiled.elements == Elements::Volumes => {
                    FORMAT_IN_TIME
                }
                _ if model.check_field().is_err() => FORMAT,
                _ if model.networks().iter().any(stored_network::is_recent) => FORMAT,
                _ if problem.domain.mesh().is_some() => FORMAT_OF_A_MESH,
                _ => PLAIN_FORMAT,
            },
            functions: problem.fitted_values()[problem.fitted.len()..amounts_end(problem)].to_vec(),
            eigenvalues: model.modes().iter().map(|mode| mode.eigenvalue).collect(),
            dynamics: match &model.kind {
                Kind::Signals { dynamics, .. } => Some(dynamics.clone()),
                _ => None,
            },
            device: model.device().cloned().map(Box::new),
            designs: model.interpolants().cloned().map(Box::new),
            tiles: model.tiled().map(|tiled| Tiles {
                tape: tiled.materials.0.ops.iter().map(write_op).collect(),
                interfaces: tiled.materials.0.outputs.clone(),
                elements: tiled.elements,
            }),
            problem: problem.document.to_json(),
            inputs: inputs.collect(),
            unknowns,
            fitted: fitted.collect(),
            judged: model.assessment.map(Judged::of),
            warnings: model.warnings.clone(),
        }
    }

    pub fn has_errors_over_sizes(&self) -> bool {
        self.format <= LAST_WITH_ERRORS_OVER_SIZES
    }

    pub fn to_json(&self) -> String {
        json!(self).to_string()
    }

    pub fn from_json(text: &str, name: &str) -> Result<Self> {
        let unreadable = |cause| damaged(name, format!("its metadata is damaged ({cause})"));
        let json: Json = serde_json::from_str(text).map_err(unreadable)?;
        match json["format"].as_u64() {
            Some(1..=FORMAT) => serde_json::from_value(json).map_err(unreadable),
            Some(format @ 1..) => Err(Error::input(format!(
                "`{name}` is in format {format}, and this version reads up to {FORMAT}"
            ))
            .help("open it with a newer hcpinn")),
            _ => Err(damaged(name, "its metadata has no `format`")),
        }
    }

    pub fn into_model(self, tensors: &Tensors) -> Result<Model> {
        let name = tensors.name;
        let problem = self.problem(tensors)?;
        let model = match (self.device, self.tiles) {
            _ if problem.designs.is_some() => {
                let (designs, interpolants) =
                    problem.designs.as_ref().zip(self.designs).expect("that was checked");
                Model::new(interpolants.answers(designs)?, Kind::Designs(interpolants))
            }
            (Some(device), _) => Model::new(problem, Kind::Device(device)),
            (_, None) => {
                let residual_units =
                    self.unknowns.iter().map(|network| network.residual_unit).collect();
                let each = self.unknowns.into_iter().zip(tensors.networks(prefixes(&problem))?);
                let unknowns = each
                    .map(|(network, chain)| network.into_unknown(chain, &problem, name))
                    .collect::<Result<_>>()?;
                Model::new(problem, Kind::Networks { unknowns, residual_units })
            }
            (_, Some(Tiles { tape, interfaces, elements })) => {
                let levels = read_tape(&tape, interfaces, &problem)
                    .filter(|levels| levels.tape().is_ok())
                    .ok_or_else(|| damaged(name, "its tape is damaged"))?;
                let read = |mode: usize| {
                    let tiled = match problem.domain.mesh() {
                        Some(_) => stored_mesh::read(tensors, &problem, mode),
                        None => stored::read(
                            tensors,
                            &problem,
                            Materials(levels.clone()),
                            elements,
                            mode,
                        ),
                    };
                    tiled.map(Arc::new).ok_or_else(|| damaged(name, "its tiles are damaged"))
                };
                if problem.modes.is_some() {
                    let modes = self.eigenvalues.into_iter().enumerate();
                    let modes = modes
                        .map(|(mode, eigenvalue)| Ok(Mode { eigenvalue, tiled: read(mode)? }))
                        .collect::<Result<_>>()?;
                    Model::of_modes(problem, modes)
                } else {
                    let kind = match self.dynamics {
                        Some(dynamics) => Kind::Signals { settled: read(0)?, dynamics },
                        None => Kind::Tiles(read(0)?),
                    };
                    Model::new(problem, kind)
                }
            }
        };
        // Each is printed as one line.
        let warnings =
            self.warnings.iter().map(|text| text.replace(char::is_control, " ")).collect();
        Ok(Model { assessment: self.judged.and_then(Judged::into_assessment), warnings, ..model })
    }

    /// The stored problem, with the fitted values and the unbounded axes' scales that its solve found.
    fn problem(&self, tensors: &Tensors) -> Result<Problem> {
        let name = tensors.name;
        let document = Value::from_json(&self.problem, name).with_mesh(|_, _| {
            stored_mesh::read_mesh(tensors).ok_or_else(|| damaged(name, "its mesh is damaged"))
        })?;
        let mut problem = Problem::from_document(document)?;
        self.check_against(&problem, name)?;
        let numbers = self.fitted.iter().map(|fitted| &fitted.value);
        problem.scope.graph.set_fitted(numbers.chain(&self.functions).copied().collect());
        for (axis, input) in problem.domain.axes.iter_mut().zip(&self.inputs) {
            if let Some((open, scale)) = axis.open.as_mut().zip(input.scale) {
                let [low, high] = input.horizons.unwrap_or_default();
                open.scale = scale;
                open.horizons.low = low.unwrap_or(f64::NEG_INFINITY);
                open.horizons.high = high.unwrap_or(f64::INFINITY);
                [axis.low, axis.high] = [input.low, input.high];
            }
        }
        problem.lowered()?;
        Ok(problem)
    }

    fn check_against(&self, problem: &Problem, name: &str) -> Result<()> {
        let domain = &problem.domain;
        let is_sound = |(axis, input): (&Axis, &Input)| {
            axis.open.is_none()
                || (input.low < input.high && input.scale.is_some_and(|scale| scale > 0.0))
        };
        let networks_suit = || {
            self.unknowns.len() == problem.unknowns().len()
                && problem.beyond_one_network().is_none()
        };
        let suits = self.inputs.len() == domain.dimension()
            && domain.axes.iter().zip(&self.inputs).all(is_sound)
            && self.fitted.len() == problem.fitted.len()
            && self.fitted.len() + self.functions.len() == amounts_end(problem)
            && self.eigenvalues.is_empty() == problem.modes.is_none()
            && match (&problem.designs, &self.designs) {
                (None, None) => self.tiles.is_some() || self.device.is_some() || networks_suit(),
                (Some(designs), Some(found)) => {
                    self.judged.is_some()
                        && !designs.ranges.is_empty()
                        && found.is_sound(designs, problem.outputs.len())
                }
                _ => false,
            };
        if !suits {
            return Err(damaged(
                name,
                "its inputs, unknowns or fitted values are not those of its problem",
            ));
        }
        let ranged = domain.dimension() - domain.coordinates();
        match (&problem.signals, &self.dynamics, &self.device) {
            (None, None, None) => Ok(()),
            (Some(signals), Some(dynamics), None)
                if signals.is_linear() && dynamics.is_sound(ranged, signals.followed.len()) =>
            {
                Ok(())
            }
            (_, None, Some(device))
                if problem.is_a_device() && self.judged.is_some() && device.is_sound(problem) =>
            {
                Ok(())
            }
            _ => Err(damaged(name, "its dynamics are not those of its problem")),
        }
    }
}

/// Among the graph's fitted values.
fn amounts_end(problem: &Problem) -> usize {
    problem.functions.last().map_or(problem.fitted.len(), |last| last.amounts().end)
}
