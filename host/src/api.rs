//! The public interface. It is small, as everything here must keep working in every later release.

#![deny(missing_docs)]

use std::fmt;
use std::path::Path;

use hcpinn_analysis::{Kernels, Kind, Spectrum};
use hcpinn_chip::{Arithmetic, Beyond, Request, Target};
use hcpinn_model::{self as model, Admitted};
use hcpinn_problem::error::{self, Text};
use hcpinn_problem::points::Points;

use crate::files::Input;
use crate::runs::{Case, export};

pub use hcpinn_core::Outside;
pub use hcpinn_model::Verdict;
use hcpinn_solver::Unobserved;
use hcpinn_solver::stored;
use hcpinn_solver::train::Probe;

type Result<T> = std::result::Result<T, Error>;

/// What went wrong. It displays as the command would show it: the cause, the place and the fix.
#[derive(Clone)]
pub struct Error(error::Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The same as `Display`, which is what a `main` that returns it should print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// A problem file that has been read and checked.
#[derive(Clone)]
pub struct Problem(Case);

impl Problem {
    /// Reads a TOML file. The paths in it are relative to its folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::checked(Case::read(path.as_ref(), Vec::new()).map_err(Error)?)
    }

    /// Reads the text of one. The paths in it are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::checked(Case::built_in("problem", text, Vec::new()))
    }

    /// Overrides a key, as `--set KEY=VALUE` does.
    pub fn set(mut self, assignment: &str) -> Result<Self> {
        self.0.overrides.push(assignment.into());
        Self::checked(self.0)
    }

    fn checked(case: Case) -> Result<Self> {
        case.load().map(|_| Self(case)).map_err(Error)
    }

    /// Solves, on one network or on tiles. A run that goes badly is no error: its verdict says so. For the untrained network,
    /// first set `training.stages=[]`.
    pub fn solve(&self) -> Result<Solution> {
        let loaded = self.0.load().map_err(Error)?;
        let solution = loaded.prepare().map_err(Error)?.solve(&Unobserved);
        let warnings = solution.warnings().map(String::from).collect();
        let hcpinn_solver::Solution { model, judgement, results, .. } = solution;
        Ok(Solution {
            model: Model::new(model),
            verdict: judgement.verdict,
            estimated_error: judgement.estimated_error,
            estimated_max_error: judgement.estimated_max_error,
            fitted: judgement
                .fits
                .each
                .into_iter()
                .map(|fit| (fit.name, fit.value, fit.standard_error))
                .collect(),
            outputs: results
                .outputs
                .into_iter()
                .map(|(name, output)| (name, output.value, output.error))
                .collect(),
            eigenvalues: results
                .eigenvalues
                .iter()
                .map(|eigenvalue| (eigenvalue.value, eigenvalue.error))
                .collect(),
            warnings,
            advice: judgement.advice,
        })
    }
}

/// A trained model, and how far to trust it.
#[non_exhaustive]
pub struct Solution {
    /// The model, whatever the verdict.
    pub model: Model,
    /// What the evidence says of its error.
    pub verdict: Verdict,
    /// Its relative L2 error, estimated without `exact`; infinite where nothing bounds it.
    pub estimated_error: f64,
    /// Its largest error, estimated likewise. Both count against the smaller of each unknown's size and its range.
    pub estimated_max_error: f64,
    /// Each fitted parameter's name, its value, and its standard error if the data can tell.
    pub fitted: Vec<(String, f64, Option<f64>)>,
    /// The name, the value and the estimated error of each output that depends on no input.
    pub outputs: Vec<(String, f64, f64)>,
    /// Each with its estimated error, in ascending order. The model stands at the first; see [`Model::mode`].
    pub eigenvalues: Vec<(f64, f64)>,
    /// What the command would warn of.
    pub warnings: Vec<String>,
    /// What to try, unless the verdict is `Converged`.
    pub advice: Option<String>,
}

/// A solution as a function. A point has a number for each of its [inputs](Self::inputs).
pub struct Model {
    stored: model::Model,
    outside: Outside,
    allows_failed: bool,
}

/// A neural tangent kernel on some points. A system's has a row for each point and unknown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// The matrix, row by row.
    pub rows: Vec<Vec<f64>>,
    /// In descending order.
    pub eigenvalues: Vec<f64>,
}

/// What a model can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// A `no_std` module on `hcpinn-core`.
    Rust,
    /// C99 with no dependencies.
    C,
    /// Bytes that `hcpinn-core` loads at run time.
    Blob,
}

impl Model {
    fn new(stored: model::Model) -> Self {
        Self { stored, outside: Outside::Nan, allows_failed: false }
    }

    /// Opens a `model.safetensors`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = Input::model(path.as_ref()).map_err(Error)?;
        model::Model::from_bytes(&file.bytes, &file.name).map(Self::new).map_err(Error)
    }

    /// The bytes of a `model.safetensors`.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stored.to_bytes()
    }

    /// One mode of an eigenproblem, counted from 1, to evaluate or to export.
    pub fn mode(&self, number: usize) -> Result<Self> {
        Ok(Self { stored: self.stored.numbered_mode(number).map_err(Error)?, ..*self })
    }

    /// The same model, with what [`eval`](Self::eval) and its exports give outside its ranges in place of NaN.
    pub fn with_outside(self, outside: Outside) -> Self {
        Self { outside, ..self }
    }

    /// The same model, which exports even if its verdict is `Failed`, or the export's own error is above 5e-2.
    pub fn allow_failed(self) -> Self {
        Self { allows_failed: true, ..self }
    }

    /// What the command's `eval` would warn of anywhere: a verdict of `Failed`, and the warnings of the solve.
    pub fn warnings(&self) -> Vec<String> {
        self.stored.warnings_for_use()
    }

    /// The warning that it would add at these points, if any lies outside the domain or a range.
    pub fn warning_at(&self, points: &[impl AsRef<[f64]>]) -> Result<Option<String>> {
        let (domain, points) = (&self.stored.problem.domain, self.points(points)?);
        Ok(Admitted::new(domain, &points, self.outside).warning(domain, &points, self.outside))
    }

    /// The names of the coordinates, and then of the ranged parameters.
    pub fn inputs(&self) -> Vec<&str> {
        self.stored.problem.domain.names()
    }

    /// A row for each point, with the value of each expression, such as `u` or `-k*u_x`, as `eval` gives it.
    /// One that is complex gives two values, its real and its imaginary part. Outside the domain or a range, the row is NaN.
    pub fn eval(&self, columns: &[&str], points: &[impl AsRef<[f64]>]) -> Result<Vec<Vec<f64>>> {
        let texts = Vec::from_iter(columns.iter().map(|column| Text::standalone("column", column)));
        let points = self.points(points)?;
        if texts.is_empty() {
            return Ok(vec![Vec::new(); points.count()]);
        }
        let columns = hcpinn_solver::AnyColumns::new(&self.stored, &texts).map_err(Error)?;
        let admitted = Admitted::new(&self.stored.problem.domain, &points, self.outside);
        let values = admitted.blanked(columns.evaluate(&admitted.points));
        Ok(values.chunks(columns.names.len()).map(<[f64]>::to_vec).collect())
    }

    /// Kn, Kt and Kr. For tiles, they are those of the network that an export would fit to them.
    pub fn kernels(&self, points: &[impl AsRef<[f64]>]) -> Result<[Kernel; 3]> {
        self.stored.check_field().map_err(Error)?;
        let points = Some(self.points(points)?).filter(|points| points.count() > 0);
        let points = points
            .ok_or_else(|| Error(error::Error::input("a kernel needs at least one point")))?;
        let (problem, trial, (networks, weights)) =
            stored::reopen(&self.stored, &[]).map_err(Error)?;
        problem.check_jumps().map_err(Error)?;
        let source =
            Kernels { probe: Probe::new(&problem, &trial, &networks, &weights), points: &points };
        let [kn, kt, kr] = Kind::ALL.map(|kind| {
            let matrix = source.matrix(kind).map_err(Error)?.0;
            let eigenvalues = Spectrum::of(matrix.view(), &mut []).map_err(Error)?.values;
            Ok(Kernel {
                rows: (0..matrix.rows()).map(|row| matrix.row(row).to_vec()).collect(),
                eigenvalues,
            })
        });
        Ok([kn?, kt?, kr?])
    }

    /// The name and the contents of each file of an export in `f32`. Source is headed by the model's
    /// verdict and errors; a model that was stored without them is judged first. It is an error
    /// where the command would write nothing; see [`allow_failed`](Self::allow_failed).
    pub fn export(&self, to: Export, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        self.export_in(Arithmetic::F32, to, name)
    }

    /// The same in `f64`.
    pub fn export_f64(&self, to: Export, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        self.export_in(Arithmetic::F64, to, name)
    }

    fn export_in(
        &self,
        precision: Arithmetic,
        to: Export,
        name: &str,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let to = match to {
            Export::Rust => Target::Rust,
            Export::C => Target::C,
            Export::Blob => Target::Blob,
        };
        let outside = match self.outside {
            Outside::Clamp => Some(Beyond::Clamp),
            Outside::Extrapolate => Some(Beyond::Extrapolate),
            _ => None,
        };
        let settings = export::Settings {
            to,
            name: name.into(),
            request: Request { precision, outside, ..Request::default() },
            fast_math: false,
            allow_failed: self.allows_failed,
            project: None,
            at: [].into(),
        };
        let made =
            export::Made::new(&self.stored, &self.to_bytes(), &settings, &hcpinn_solver::NoCache)
                .map_err(Error)?;
        made.refusal
            .map_or(Ok(made.files), |refusal| Err(Error(refusal.error("call `allow_failed`"))))
    }

    fn points(&self, points: &[impl AsRef<[f64]>]) -> Result<Points> {
        let inputs = self.inputs();
        if let Some(index) = points.iter().position(|point| point.as_ref().len() != inputs.len()) {
            let error = error::Error::input(format!(
                "point {index} has {} numbers",
                points[index].as_ref().len()
            ));
            return Err(Error(
                error.help(format!("give one for each of {}", error::quoted_list(inputs))),
            ));
        }
        Ok(Points::new(
            inputs.len(),
            points.iter().flat_map(|point| point.as_ref()).copied().collect(),
        ))
    }
}

#[cfg(test)]
mod example {
    use crate as hcpinn;

    include!("../examples/fin.rs");

    #[test]
    fn it_runs() {
        main().unwrap();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(model: &Model) -> String {
        String::from_utf8(model.export(Export::C, "m").unwrap().swap_remove(0).1).unwrap()
    }

    #[test]
    fn an_export_states_the_verdict_whether_or_not_the_model_holds_it() {
        let text = "equation = 'u_xx = sin(9*x)'\ndomain.x = [0, 1]\nconditions.boundary = 'u = 0'\ntraining.stages = []";
        let mut solution = Problem::parse(text).unwrap().solve().unwrap();
        assert!(
            solution
                .model
                .export(Export::C, "m")
                .is_err_and(|error| error.to_string().contains("allow_failed"))
        );
        assert!(solution.model.warnings()[0].contains("`failed`"));
        solution.model = solution.model.allow_failed();
        let error = format!("{:.1e} of the smaller", solution.estimated_max_error);
        let held = header(&solution.model);
        assert!(solution.model.stored.assessment.take().is_some());
        for header in [held, header(&solution.model)] {
            assert!(header.contains("failed: do not trust") && header.contains(&error), "{header}");
        }
    }

    #[test]
    fn a_row_outside_the_domain_is_nan_unless_asked_otherwise() {
        let text = "equation = 'u_x = 2'\ndomain.x = [0, 1]\nconditions.'x = 0' = 'u = 0'\ntraining.stages = []";
        let model = Problem::parse(text).unwrap().solve().unwrap().model;
        let at = |model: &Model, x: f64| model.eval(&["x"], &[[0.5], [x]]).unwrap()[1][0];
        assert!(at(&model, 1.5).is_nan() && at(&model, f64::NAN).is_nan());
        assert_eq!(
            (at(&model, 1.0 + 1e-9), model.warning_at(&[[1.0 + 1e-9]]).unwrap()),
            (1.0, None)
        );
        assert!(model.warning_at(&[[1.5]]).unwrap().unwrap().contains("x = 1.5 is outside [0, 1]"));
        let model = model.with_outside(Outside::Clamp);
        assert!(at(&model, 1.5) == 1.0 && header(&model.allow_failed()).contains("saturates"));
    }
}
