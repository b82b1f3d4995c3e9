//! Kn, Kt and Kr for given weights and points, and their spectra.

use hcpinn_algebra::{Matrix, View, eigenvalues};
use hcpinn_core::Metrics;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::{Derivative, Leaf};
use hcpinn_problem::points::Points;
use hcpinn_solver::engine::{Engine, Plan};
use hcpinn_solver::train::Probe;
use hcpinn_solver::trial::Part;
use serde::{Deserialize, Serialize};

/// The blocks of Kr under soft constraints, by their names in files.
pub const BLOCKS: [&str; 2] = ["kr_equations", "kr_conditions"];
const MOST_ROWS: usize = 4000;
/// The most memory that the layers' factors may take.
const MOST_BYTES: f64 = 1.5e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Kind {
    Network,
    Trial,
    Residual,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Network, Self::Trial, Self::Residual];

    /// Its name in files.
    pub fn key(self) -> &'static str {
        ["kn", "kt", "kr"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["Kn", "Kt", "Kr"][self as usize]
    }
}

/// Kernels are taken in `f64`, whatever trained the weights.
#[derive(Clone, Copy)]
pub struct Kernels<'a> {
    pub probe: Probe<'a>,
    pub points: &'a Points,
}

impl Kernels<'_> {
    pub(super) fn engine(self, kind: Kind) -> Result<Engine<f64>> {
        let Probe { problem, trial, networks, .. } = self.probe;
        let count = self.points.count();
        let fewer = |most: usize| {
            format!("give at most {most} with `--at`, or with `--set training.points=N`")
        };
        let graph = problem.graph();
        let unknowns = trial.parts.len();
        if count * unknowns > MOST_ROWS {
            return Err(Error::input(format!("{count} points are too many for a kernel"))
                .help(fewer(MOST_ROWS / unknowns)));
        }
        let stacked = |outputs: Vec<_>| {
            let plan = |output| Plan::for_training(graph, trial, self.probe.settled(output));
            Engine::stacked(networks, outputs.into_iter().map(|output| (plan(output), self.points)))
        };
        let engine = match kind {
            // The scale counts as a part of N, so that Kt = B Kn B holds for B as it was written.
            Kind::Network => {
                let value =
                    |part: &Part| graph.leaf(Leaf::Network(part.network, Derivative::Value));
                stacked(
                    trial.parts.iter().map(|part| graph.scale(part.scale, value(part))).collect(),
                )
            }
            Kind::Trial => {
                let lowered = |unknown| trial.lower(graph, graph.unknown(unknown));
                stacked(trial.parts.ids().map(lowered).collect())
            }
            Kind::Residual => self.probe.residual_engine(self.points),
        };
        let rows: usize = (0..engine.plans()).map(|plan| engine.rows_of(plan).len()).sum();
        if rows > MOST_ROWS {
            let message =
                format!("with the conditions, Kr on {count} points would have {rows} rows");
            // The conditions' rows fall more slowly than the points do.
            let share = MOST_ROWS as f64 / rows as f64;
            return Err(Error::input(message).help(fewer((share * share * count as f64) as usize)));
        }
        let bytes = engine.kernel_bytes() as f64;
        if bytes > MOST_BYTES {
            let message =
                format!("this network's kernel on {count} points would need {:.1} GB", bytes / 1e9);
            return Err(Error::input(message)
                .help(fewer((0.98 * count as f64 * MOST_BYTES / bytes) as usize)));
        }
        Ok(engine)
    }

    /// The whole matrix, and the values of what it is the kernel of. A system has a row for each
    /// point and unknown, point by point. In Kr, the rows of any soft conditions follow.
    pub fn matrix(self, kind: Kind) -> Result<(Matrix<f64>, Vec<f64>)> {
        let unknowns = self.probe.trial.parts.len();
        let (matrix, values) = self.engine(kind)?.whole_kernel(self.probe.weights, unknowns);
        if let Some(broken) =
            (0..matrix.rows()).find(|&i| !(matrix.row(i)[i] + values[i]).is_finite())
        {
            let cause = self.probe.first_not_finite(self.points).unwrap_or_else(|| {
                let domain = &self.probe.problem.domain;
                match self.points.iter().nth(broken / unknowns) {
                    Some(point) => format!("it overflows at {}", domain.describe_point(point)),
                    None => "a condition overflows".into(),
                }
            });
            return Err(Error::input(format!("{} is not finite: {cause}", kind.name()))
                .help("keep the points off faces where B or the equation is singular, and keep every term finite"));
        }
        Ok((matrix, values))
    }

    pub fn spectrum(self, kind: Kind) -> Result<Spectrum> {
        Spectrum::of(self.matrix(kind)?.0.view(), &mut [])
    }

    /// The spectra of Kr's two diagonal blocks, in the order of `BLOCKS`. None unless it has rows of conditions.
    pub fn blocks(self, kr: View<f64>) -> Result<Vec<Spectrum>> {
        let split = self.points.count() * self.probe.trial.parts.len();
        if split == kr.rows() {
            return Ok(Vec::new());
        }
        let blocks = [0..split, split..kr.rows()].map(|rows| kr.part(rows.clone(), rows));
        blocks.into_iter().map(|block| Spectrum::of(block, &mut [])).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spectrum {
    /// In descending order.
    pub values: Vec<f64>,
    pub summary: Summary,
}

impl Spectrum {
    /// Each of `vectors` becomes its coordinates along the eigenvectors.
    pub fn of(kernel: View<f64>, vectors: &mut [Vec<f64>]) -> Result<Self> {
        let values = eigenvalues(kernel, vectors).map_err(|cause| {
            Error::input(format!("the kernel has no spectrum: {cause}"))
                .help("try other points, or fewer")
        })?;
        let metrics = Metrics::of(&values);
        let summary = Summary {
            trace: metrics.trace,
            frobenius: metrics.frobenius,
            effective_rank: metrics.effective_rank,
            lambda_max: metrics.lambda_max,
            lambda_min: metrics.lambda_min,
            condition_number: metrics.condition_number,
            numerical_rank: metrics.numerical_rank,
            rounding_floor: metrics.rounding_floor,
            convergence_rate: metrics.trace / values.len() as f64,
        };
        Ok(Self { values, summary })
    }

    /// The eigenvalues above the rounding floor, each after its index.
    pub fn resolved(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..).map(f64::from).zip(self.values[..self.summary.numerical_rank].iter().copied())
    }
}

/// The core's metrics under the names that files give them, with c = tr(K)/n.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub trace: f64,
    pub frobenius: f64,
    pub effective_rank: f64,
    pub lambda_max: f64,
    pub lambda_min: Option<f64>,
    pub condition_number: Option<f64>,
    pub numerical_rank: usize,
    pub rounding_floor: f64,
    pub convergence_rate: f64,
}

impl Summary {
    pub const KEYS: [&str; 8] = [
        "trace",
        "frobenius",
        "effective_rank",
        "lambda_max",
        "lambda_min",
        "condition_number",
        "numerical_rank",
        "convergence_rate",
    ];

    /// In the order of `KEYS`; NaN where there is none.
    pub fn numbers(&self) -> [f64; 8] {
        let [least, condition] =
            [self.lambda_min, self.condition_number].map(|x| x.unwrap_or(f64::NAN));
        let rank = self.numerical_rank as f64;
        [
            self.trace,
            self.frobenius,
            self.effective_rank,
            self.lambda_max,
            least,
            condition,
            rank,
            self.convergence_rate,
        ]
    }

    /// The number under one of `KEYS`.
    pub fn get(&self, key: &str) -> f64 {
        self.numbers()
            [Self::KEYS.iter().position(|&known| known == key).expect("callers name a key")]
    }
}
