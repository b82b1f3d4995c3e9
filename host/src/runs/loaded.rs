//! Reads and checks all that a case refers to.

use std::path::Path;

use hcpinn_model::Model;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;
use hcpinn_problem::{PointSource, Problem};
use hcpinn_solver::solve::{self, Prepared};
use hcpinn_solver::train::{Probe, Setup};
use hcpinn_solver::trial::Trial;
use hcpinn_solver::{FitCache, NoCache, stored};

use super::case::Case;
use super::copies::{DATA_COPY, MODEL_COPY, POINTS_COPY, PROBLEM_COPY, WEIGHTS_COPY};
use super::measurements;
use crate::files::{self, Folder, Input};

/// A case that has been read and checked.
pub struct Loaded {
    pub problem: Problem,
    pub trial: Trial,
    pub setup: Setup,
    /// A device's `data`.
    log: Option<Points>,
    may_tile: bool,
    /// Each under the name of its copy.
    inputs: Vec<(String, Input)>,
}

impl Case {
    pub fn load(&self) -> Result<Loaded> {
        self.load_with(&NoCache)
    }

    /// The cache is for the network that stands in for a model on tiles.
    pub fn load_with(&self, cache: &dyn FitCache) -> Result<Loaded> {
        let (problem, mut trial, networks, copy, tables) = if self.file.is_model() {
            let model = Model::from_bytes(&self.file.bytes, &self.file.name)?;
            model.check_field()?;
            let (problem, trial, network) = stored::reopen_with(&model, &self.overrides, cache)?;
            (problem, trial, Some(network), MODEL_COPY, Vec::new())
        } else {
            let (problem, tables) = self.problem()?;
            problem.check_meaning()?;
            let trial = Trial::build(&problem)?;
            (problem, trial, None, PROBLEM_COPY, tables)
        };
        let points_file = self.points_file(&problem)?;
        let points = points_file.as_ref().map(|file| read_points(file, &problem)).transpose()?;
        let given = self
            .weights
            .as_ref()
            .map(|file| stored::read_start(&file.bytes, &file.name, &problem, &mut trial));
        let mut setup =
            Setup::new(&problem, &trial, given.transpose()?.flatten().or(networks), points);
        let data_file = self.data_file(&problem)?;
        let mut log = None;
        match &data_file {
            Some(file) if problem.signals.is_some() => {
                log = Some(measurements::read_log(file, &problem)?)
            }
            Some(file) => setup.measurements = measurements::read(file, &problem)?,
            None => {}
        }
        let inputs = [
            (copy, Some(self.file.clone())),
            (POINTS_COPY, points_file),
            (DATA_COPY, data_file),
            (WEIGHTS_COPY, self.weights.clone()),
        ];
        let inputs = inputs
            .into_iter()
            .filter_map(|(copy, file)| Some((copy.into(), file?)))
            .chain(tables)
            .collect();
        let may_tile = problem.training.adapt || self.is_swept;
        Ok(Loaded { problem, trial, setup, log, may_tile, inputs })
    }
}

impl Loaded {
    /// Makes every check that comes before a solve.
    pub fn prepare(&self) -> Result<Prepared<'_>> {
        let has_weights = self.inputs.iter().any(|input| input.0 == WEIGHTS_COPY);
        if has_weights && (self.problem.is_a_device() || self.problem.designs.is_some()) {
            return Err(Error::input(
                "the model of a device or of many designs is made anew, and starts from no weights",
            )
            .help("leave out `--weights`"));
        } else if self.problem.is_a_device() {
            return solve::prepare_device(&self.problem, self.log.as_ref());
        }
        solve::prepare(&self.problem, &self.trial, self.setup.clone(), self.may_tile)
    }

    /// Claims the folder for a command with these outputs, and records the inputs there.
    pub fn claim(&self, out: &Path, command: &str, outputs: &[&str]) -> Result<Folder> {
        let mut folder = Folder::claim(out, command, outputs)?;
        self.inputs.iter().try_for_each(|(copy, input)| folder.add_input(copy, input))?;
        Ok(folder)
    }

    /// The network as it stands before any training.
    pub fn probe(&self) -> Probe<'_> {
        Probe::new(&self.problem, &self.trial, &self.setup.networks, &self.setup.weights)
    }
}

fn read_points(file: &Input, problem: &Problem) -> Result<Points> {
    let mut count = 0;
    files::read_points(&file.text()?, &problem.domain.names(), |point, row| {
        count += 1;
        if count > PointSource::MOST {
            let message = format!("there are more than {} points", PointSource::MOST);
            return Err(Error::input(message).at(&row()).help("keep fewer rows"));
        }
        measurements::check_inside(problem, point, row)
    })
}
