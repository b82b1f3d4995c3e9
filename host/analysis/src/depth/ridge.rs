//! Kernel ridge regression, with its ridge chosen by leave-one-out error.
//!
//! With A = K + λI, leaving point i out misses its target by (A⁻¹y)ᵢ/A⁻¹ᵢᵢ, so one inverse gives
//! all n errors. A Gaussian process would put a variance v on each prediction, and 1/A⁻¹ᵢᵢ on that
//! one. The band is c·√v, with the c that covers 95% of the leave-one-out errors.

use hcpinn_algebra::statistics::mean;
use hcpinn_algebra::{Matrix, Update, View, cholesky, dot, gemm, invert_upper};

pub const COVERAGE: f64 = 0.95;
/// The ridges tried are the kernel's mean diagonal times each of these powers of ten.
const DECADES: std::ops::RangeInclusive<i32> = -15..=2;

pub struct Ridge {
    pub ridge: f64,
    /// The root mean square over the points and the outputs.
    pub leave_one_out_error: f64,
    /// X, where A⁻¹ = XXᵀ.
    inverse_factor: Matrix<f64>,
    /// For each output: its mean, and A⁻¹ times the rest.
    solutions: Vec<(f64, Vec<f64>)>,
    /// c, for the first output.
    band_scale: f64,
}

impl Ridge {
    /// `outputs` has a target for each point, for each output. There is no fit to a kernel of zeros.
    pub fn fit(kernel: View<f64>, outputs: &[Vec<f64>]) -> Option<Self> {
        let unit = mean(&Vec::from_iter((0..kernel.rows()).map(|i| kernel.row(i)[i])));
        let fits = DECADES.rev().map_while(|decade| {
            Self::with_ridge(kernel, outputs, unit * libm::exp10(decade.into()))
        });
        fits.min_by(|a, b| a.leave_one_out_error.total_cmp(&b.leave_one_out_error))
    }

    pub(super) fn with_ridge(kernel: View<f64>, outputs: &[Vec<f64>], ridge: f64) -> Option<Self> {
        let size = kernel.rows();
        let mut factor = Matrix::default();
        factor.assign(kernel);
        (0..size).for_each(|i| factor.row_mut(i)[i] += ridge);
        cholesky(&mut factor).ok()?;
        let inverse_factor = invert_upper(factor.view());
        let rows = || (0..size).map(|i| inverse_factor.row(i));
        let solve = |targets: &Vec<f64>| {
            let centre = mean(targets);
            let mut rest: Vec<f64> = targets.iter().map(|target| target - centre).collect();
            hcpinn_algebra::cholesky_solve(factor.view(), &mut rest);
            (centre, rest)
        };
        let (solutions, precisions): (Vec<_>, Vec<_>) =
            (outputs.iter().map(solve).collect(), rows().map(|row| dot(row, row)).collect());
        let errors = solutions.iter().flat_map(|(_, weights)| {
            weights.iter().zip(&precisions).map(|(weight, precision)| weight / precision)
        });
        let mut scores: Vec<f64> = solutions[0]
            .1
            .iter()
            .zip(&precisions)
            .map(|(weight, precision)| weight.abs() / precision.sqrt())
            .collect();
        scores.sort_by(f64::total_cmp);
        let band_scale = scores[((COVERAGE * (size + 1) as f64).ceil() as usize).min(size) - 1];
        Some(Self {
            ridge,
            leave_one_out_error: hcpinn_algebra::root_mean_square(errors),
            inverse_factor,
            solutions,
            band_scale,
        })
    }

    /// Each output at a new point, given its kernel with the training points.
    pub fn predict(&self, row: &[f64]) -> impl Iterator<Item = f64> {
        self.solutions.iter().map(move |(centre, weights)| centre + dot(row, weights))
    }

    /// Half the band's width at new points, given their kernel with the training points and with themselves.
    pub fn half_widths(&self, cross: View<f64>, diagonal: &[f64]) -> Vec<f64> {
        let mut explained = Matrix::zeros(cross.rows(), cross.columns());
        gemm(explained.view_mut(), Update::Replace, cross, self.inverse_factor.view());
        let variance = |(i, prior): (usize, &f64)| {
            self.ridge + (prior - dot(explained.row(i), explained.row(i))).max(0.0)
        };
        diagonal.iter().enumerate().map(|point| self.band_scale * variance(point).sqrt()).collect()
    }
}
