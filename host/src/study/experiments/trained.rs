//! One training run as these studies measure it, and the comparison of two sets of seeds.

use std::fmt;

use hcpinn_algebra::similarity::{alignment, effective_rank, trace};
use hcpinn_algebra::statistics::median;
use hcpinn_algebra::{Matrix, norm};
use hcpinn_analysis::{Kernels, Kind};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::table::Columns;
use hcpinn_solver::train::Probe;
use hcpinn_solver::{Observer, Solution};
use serde::{Deserialize, Serialize};

use crate::runs::Loaded;
use crate::study::depth::over_seeds::Estimate;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Trained {
    pub seed: u64,
    /// Relative, in the L2 norm, against the exact solution.
    pub error: f64,
    pub condition_error: f64,
    /// Of the untrained Kr, and the share of its trace that the rows of soft conditions have.
    pub effective_rank: f64,
    pub condition_share: f64,
    /// How far training moves Kr in the Frobenius norm, beside its size; and its CKA with the start.
    pub drift: f64,
    pub cka: f64,
}

impl Trained {
    /// The case must ask for one network, and have an `exact`.
    pub fn of(loaded: &Loaded, observer: &dyn Observer) -> Result<(Self, Solution)> {
        let solution = loaded.prepare()?.solve(observer);
        observer.check()?;
        let (networks, weights) =
            solution.networks.as_ref().expect("the case asks for one network");
        let points = &loaded.setup.points;
        let kr = |probe| -> Result<Matrix<f64>> {
            Ok(Kernels { probe, points }.matrix(Kind::Residual)?.0)
        };
        let before = kr(loaded.probe())?;
        let after = kr(Probe { networks, weights, ..loaded.probe() })?;
        let start = before.entries();
        let change =
            Vec::from_iter(after.entries().iter().zip(&start).map(|(now, then)| now - then));
        let equations = before.view().part(0..points.count(), 0..points.count());
        let trained = Self {
            seed: loaded.problem.training.seed,
            error: solution.judgement.relative_l2_error.expect("the case has an `exact`"),
            condition_error: solution.judgement.condition_error,
            effective_rank: effective_rank(before.view()),
            condition_share: 1.0 - trace(equations) / trace(before.view()),
            drift: norm(&change) / norm(&start),
            cka: alignment(before.view(), after.view()),
        };
        Ok((trained, solution))
    }

    /// Adds the columns that seeds.csv has in each of these studies.
    pub fn columns<'a, T>(table: Columns<'a, T>, of: fn(&T) -> &Self) -> Columns<'a, T> {
        table
            .column("seed", |row| of(row).seed as f64)
            .column("relative_l2_error", |row| of(row).error)
            .column("condition_error", |row| of(row).condition_error)
            .column("kr_effective_rank", |row| of(row).effective_rank)
            .column("kr_drift", |row| of(row).drift)
            .column("kr_cka", |row| of(row).cka)
    }
}

/// Adam and then L-BFGS, as the first paper trains.
pub fn first_order_stages(adam: usize, lbfgs: usize) -> String {
    format!(
        "training.stages=[{{optimizer='adam',steps={adam},rate=1e-3}},{{optimizer='lbfgs',steps={lbfgs}}}]"
    )
}

pub fn levenberg_marquardt_stages(steps: usize) -> String {
    format!("training.stages=[{{optimizer='lm',steps={steps}}}]")
}

/// Each seed's result beside its setting, as the rows of seeds.csv.
pub fn by_seed<'a, S, R>(settings: &'a [S], results: &'a [Vec<R>]) -> Vec<(&'a S, &'a R)> {
    let each = settings.iter().zip(results);
    each.flat_map(|(setting, seeds)| seeds.iter().map(move |result| (setting, result))).collect()
}

pub fn median_of(runs: &[Trained], figure: fn(&Trained) -> f64) -> f64 {
    median(&Vec::from_iter(runs.iter().map(figure)))
}

/// The geometric mean of a ratio over the seeds.
pub struct Ratio(Estimate);

impl Ratio {
    pub fn of(above: &[Trained], below: &[Trained], figure: fn(&Trained) -> f64) -> Self {
        let pairs = above.iter().zip(below);
        Self(Estimate::of(&Vec::from_iter(pairs.map(|(a, b)| libm::log10(figure(a) / figure(b))))))
    }

    pub fn mean(&self) -> f64 {
        libm::exp10(self.0.mean)
    }

    /// Two standard errors under that.
    pub fn low(&self) -> f64 {
        libm::exp10(self.0.low())
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [mean, low, high] =
            [self.mean(), self.low(), libm::exp10(self.0.high())].map(|ratio| rounded(ratio, 2));
        write!(f, "{mean} times ({low} to {high})")
    }
}
