//! Everything that `kernel` reports.

use hcpinn_algebra::Matrix;
use hcpinn_problem::Method;
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::table::Table;

use super::depth::depth_kernel;
use super::{BLOCKS, Features, Kernels, Kind, Prediction, Spectrum};

/// The factors of N, ∇N and ∇∇N in the residual.
pub const TERMS: [&str; 3] = ["alpha", "beta", "gamma"];

pub struct Explanation {
    /// In the order of `Kind::ALL`.
    pub kernels: Vec<(Matrix<f64>, Spectrum)>,
    /// Kd, if the networks have shortcuts.
    pub depth: Option<(Matrix<f64>, Spectrum)>,
    /// With soft constraints, in the order of `BLOCKS`.
    pub blocks: Vec<Spectrum>,
    /// Each pair of `TERMS`' signed share of Kr's trace.
    pub shares: [[f64; 3]; 3],
    /// By unknown.
    pub features: Vec<Features>,
    pub prediction: Prediction,
    pub warnings: Vec<String>,
}

impl Explanation {
    /// Without a `rate`, the prediction takes that of the problem's `sgd` stage, or a stable one.
    pub fn of(source: Kernels, rate: Option<f64>) -> Result<Self> {
        let problem = source.probe.problem;
        problem.check_jumps()?;
        let traces = source.engine(Kind::Residual)?.traces_by_order(source.probe.weights);
        let mut kernels = Vec::new();
        let mut modes = [Vec::new()];
        for kind in Kind::ALL {
            let matrix;
            (matrix, modes[0]) = source.matrix(kind)?;
            let spectrum = Spectrum::of(matrix.view(), &mut modes)?;
            kernels.push((matrix, spectrum));
        }
        let (kr, spectrum) = &kernels[Kind::Residual as usize];
        let blocks = source.blocks(kr.view())?;
        let depth = depth_kernel(source.probe, source.points)
            .map(|matrix| Spectrum::of(matrix.view(), &mut []).map(|spectrum| (matrix, spectrum)))
            .transpose()?;
        let mut stages = problem.training.stages.iter().flatten();
        let rate =
            rate.or(stages.find(|stage| stage.method == Method::Sgd).map(|stage| stage.rate));
        let prediction = Prediction::new(spectrum, &modes[0], source.points.count(), rate);

        let mut warnings = source.probe.trial.warnings();
        if problem.has_soft_constraints() {
            let warning =
                "Kr and the prediction cover the equations and the conditions, and not the data";
            warnings.extend(problem.data.as_ref().map(|_| warning.into()));
        } else if source.probe.trial.imposed().next().is_some() || problem.data.is_some() {
            warnings.push("Kr and the prediction cover the equations only, and not the data or a condition that is imposed by least squares".into());
        }
        if problem.network.check_smoothness(&problem.derivatives()).is_err() {
            warnings.push("this activation's slope jumps, so Kr misses the curvature there, and `solve` would refuse it".into());
        }
        if prediction.rate >= prediction.stable_rate {
            let limit = rounded(prediction.stable_rate, 3);
            warnings.push(format!("gradient descent diverges at this rate, so the predicted curve does not apply; stay below {limit}"));
        }

        let total: f64 = traces.as_flattened().iter().sum();
        let shares =
            traces.map(|row| row.map(|trace| if total > 0.0 { trace / total } else { 0.0 }));
        let features = source
            .probe
            .trial
            .parts
            .iter()
            .map(|part| Features::of(problem, part, source.points))
            .collect();
        Ok(Self { kernels, depth, blocks, shares, features, prediction, warnings })
    }

    /// Each kernel and its spectrum, after its name in files and its name for people.
    pub fn matrices(
        &self,
    ) -> impl Iterator<Item = (&'static str, &'static str, &(Matrix<f64>, Spectrum))> {
        let usual = Kind::ALL.iter().zip(&self.kernels);
        let depth = self.depth.iter().map(|kernel| ("kd", "Kd", kernel));
        usual.map(|(kind, kernel)| (kind.key(), kind.name(), kernel)).chain(depth)
    }

    /// The same for every spectrum, those of Kr's blocks too.
    pub fn spectra(&self) -> Vec<(&'static str, &'static str, &Spectrum)> {
        let blocks = BLOCKS.into_iter().zip(["the equation block", "the condition block"]);
        self.matrices()
            .map(|(key, name, (_, spectrum))| (key, name, spectrum))
            .chain(blocks.zip(&self.blocks).map(|((key, name), spectrum)| (key, name, spectrum)))
            .collect()
    }

    /// The kernels' main metrics, for people to read.
    pub fn table(&self) -> Table {
        Table::of(&self.spectra())
            .column("kernel", |&(_, name, _)| name)
            .column("trace", |(.., spectrum)| spectrum.summary.trace)
            .column("effective rank", |(.., spectrum)| spectrum.summary.effective_rank)
            .column("numerical rank", |(.., spectrum)| {
                format!("{} of {}", spectrum.summary.numerical_rank, spectrum.values.len())
            })
            .column("λ_max", |(.., spectrum)| spectrum.summary.lambda_max)
            .column("rounding floor", |(.., spectrum)| spectrum.summary.rounding_floor)
            .column("κ above the floor", |(.., spectrum)| spectrum.summary.get("condition_number"))
            .finish()
    }

    /// The prediction's main figures by name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let prediction = &self.prediction;
        let time = prediction.time_to_converge.map_or("never: Kr is zero".into(), |steps| {
            format!("{} steps, for the slowest mode above the floor", rounded(steps, 2))
        });
        vec![
            ("loss now", rounded(prediction.loss(0.0), 3)),
            (
                "rate",
                format!(
                    "{}, stable below {}",
                    rounded(prediction.rate, 3),
                    rounded(prediction.stable_rate, 3)
                ),
            ),
            ("time to converge", time),
        ]
    }
}
