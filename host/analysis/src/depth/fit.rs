//! Regression or classification with one kernel, from the training points to the test score.

use std::collections::HashSet;

use hcpinn_algebra::{Matrix, root_mean_square};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;
use hcpinn_solver::Observer;

use super::ridge::Ridge;
use super::{Factors, Network};
use crate::{alignment, variation};

/// The most memory that the training points' factors may take.
const MOST_BYTES: f64 = 4e9;
/// Test points go this many at a time, so that memory does not grow with them.
const TEST_CHUNK: usize = 256;
/// A kernel that varies by less than this share of its size is a constant, to rounding.
const COLLAPSED: f64 = 1e-14;

#[derive(Clone)]
pub enum Targets {
    Numbers(Vec<f64>),
    /// Each point's class, by its number.
    Classes(Vec<usize>),
}

#[derive(Clone)]
pub struct Samples {
    pub points: Points,
    pub targets: Targets,
}

pub struct KernelFit {
    /// Among the training points.
    pub kernel: Matrix<f64>,
    pub is_collapsed: bool,
    pub ridge: f64,
    pub leave_one_out_error: f64,
    /// For each test point: a number, or the number of a class.
    pub predictions: Vec<f64>,
    /// Of the 95% bands; empty for classes.
    pub half_widths: Vec<f64>,
    /// Each term's share of the trace; empty for a kernel that is no network's.
    pub shares: Vec<f64>,
}

impl Targets {
    /// The targets, or the numbers of the classes.
    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Numbers(numbers) => numbers.clone(),
            Self::Classes(classes) => classes.iter().map(|&class| class as f64).collect(),
        }
    }

    /// What is regressed, at these points: the numbers, or a column of ones and zeros for each class.
    fn outputs(&self, kept: &[usize]) -> Vec<Vec<f64>> {
        match self {
            Self::Numbers(numbers) => vec![kept.iter().map(|&index| numbers[index]).collect()],
            Self::Classes(classes) => {
                let column =
                    |class| kept.iter().map(|&index| f64::from(classes[index] == class)).collect();
                (0..=classes.iter().copied().max().unwrap_or(0)).map(column).collect()
            }
        }
    }
}

impl KernelFit {
    /// Refuses a network whose factors for so many points would not fit in memory.
    pub fn check_memory(network: &Network, points: usize) -> Result<()> {
        let bytes = Factors::bytes_per_point(network) as f64 * (points + TEST_CHUNK) as f64;
        if bytes <= MOST_BYTES {
            return Ok(());
        }
        let message =
            format!("this network's kernel on {points} points would need {:.1} GB", bytes / 1e9);
        Err(Error::input(message).help(format!(
            "choose fewer shortcuts, a smaller width or fewer rows, to stay under {} GB",
            MOST_BYTES / 1e9
        )))
    }

    pub fn by_network(
        network: &Network,
        train: &Samples,
        test: &Points,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let factors = Factors::of(network, &train.points);
        let fit = Self::by_kernel(factors.gram(), train, test, observer, |points| {
            let others = Factors::of(network, points);
            (others.against(&factors), others.diagonal())
        })?;
        Ok(Self { shares: factors.shares(), ..fit })
    }

    /// `extend` gives some test points' kernel with the training points, and each one's with itself.
    pub fn by_kernel(
        kernel: Matrix<f64>,
        train: &Samples,
        test: &Points,
        observer: &dyn Observer,
        extend: impl Fn(&Points) -> (Matrix<f64>, Vec<f64>),
    ) -> Result<Self> {
        let overflow = || {
            Error::input("the kernel is not finite")
                .help("use smaller weights, or leave out `--raw`")
        };
        let is_finite = |matrix: &Matrix<f64>| {
            (0..matrix.rows()).all(|row| matrix.row(row).iter().all(|entry| entry.is_finite()))
        };
        is_finite(&kernel).then_some(()).ok_or_else(overflow)?;
        let kept = distinct(train);
        let is_collapsed = variation(kernel.view()) < COLLAPSED;
        let outputs = train.targets.outputs(&kept);
        // What is left of a collapsed kernel is noise. With none of it, the fit is the targets' mean.
        let used = |matrix: &Matrix<f64>, rows: &[usize]| {
            Matrix::from_fn(rows.len(), kept.len(), |row, column| {
                if is_collapsed { 0.0 } else { matrix.row(rows[row])[kept[column]] }
            })
        };
        let among = used(&kernel, &kept);
        let ridge = if is_collapsed {
            Ridge::with_ridge(among.view(), &outputs, 1.0)
        } else {
            Ridge::fit(among.view(), &outputs)
        };
        let ridge = ridge.ok_or_else(overflow)?;

        let mut predictions = Vec::new();
        let mut half_widths = Vec::new();
        for chunk in Vec::from_iter(test.iter()).chunks(TEST_CHUNK) {
            observer.check()?;
            let (cross, diagonal) = extend(&Points::new(test.dimension(), chunk.concat()));
            is_finite(&cross).then_some(()).ok_or_else(overflow)?;
            let cross = used(&cross, &Vec::from_iter(0..chunk.len()));
            let scores = (0..chunk.len()).map(|row| ridge.predict(cross.row(row)));
            if let Targets::Numbers(_) = train.targets {
                predictions.extend(scores.flatten());
                half_widths.extend(ridge.half_widths(
                    cross.view(),
                    &if is_collapsed { vec![0.0; chunk.len()] } else { diagonal },
                ));
            } else {
                predictions.extend(
                    scores
                        .filter_map(|scores| scores.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)))
                        .map(|best| f64::from(best.1)),
                );
            }
        }
        let leave_one_out_error = ridge.leave_one_out_error;
        let ridge = if is_collapsed { f64::NAN } else { ridge.ridge };
        Ok(Self {
            kernel,
            is_collapsed,
            ridge,
            leave_one_out_error,
            predictions,
            half_widths,
            shares: Vec::new(),
        })
    }

    pub fn rmse(&self, targets: &[f64]) -> f64 {
        root_mean_square(
            self.predictions.iter().zip(targets).map(|(prediction, target)| prediction - target),
        )
    }

    /// The share of the classes that are right.
    pub fn accuracy(&self, targets: &[f64]) -> f64 {
        self.predictions
            .iter()
            .zip(targets)
            .filter(|(prediction, target)| prediction == target)
            .count() as f64
            / targets.len() as f64
    }

    /// The share of the targets that lie within their bands.
    pub fn coverage(&self, targets: &[f64]) -> f64 {
        let is_covered = |&index: &usize| {
            (self.predictions[index] - targets[index]).abs() <= self.half_widths[index]
        };
        (0..targets.len()).filter(is_covered).count() as f64 / targets.len() as f64
    }

    /// The CKA of two kernels; NaN if either is a constant.
    pub fn alignment(&self, other: &Self) -> f64 {
        if self.is_collapsed || other.is_collapsed {
            f64::NAN
        } else {
            alignment(self.kernel.view(), other.kernel.view())
        }
    }
}

/// The first of each set of identical rows. A twin left in would give away the one left out.
fn distinct(samples: &Samples) -> Vec<usize> {
    let mut seen = HashSet::new();
    let targets = samples.targets.numbers();
    let bits = |index: usize| {
        Vec::from_iter(
            samples
                .points
                .point(index)
                .iter()
                .chain([&targets[index]])
                .map(|x| (x + 0.0).to_bits()),
        )
    };
    (0..targets.len()).filter(|&index| seen.insert(bits(index))).collect()
}
