//! Estimates the largest error, which a mean over the domain can hide.

use hcpinn_algebra::statistics::extent;
use hcpinn_algebra::{Matrix, add_scaled, root_mean_square};
use hcpinn_problem::expr::{Derivative, Interval};
use hcpinn_problem::ids::{Each, Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::sampling;

use super::basis::Basis;
use crate::train::Probe;

/// Errors peak on free faces and in corners, so a closed grid of at most this many points is read too.
const GRID_POINTS: usize = 1024;
/// For a peak between the points, and for what linearising leaves out.
const SMOOTH_MARGIN: f64 = 1.2;
/// An error is smoother than its residual: its crest factor is about this times the root of the residual's.
const ROUGH_CREST: f64 = 2.0;

/// The error as the L2 estimate splits it, in units of each unknown's size.
pub struct Parts<'a> {
    pub basis: &'a Basis<'a>,
    /// The smooth part: how much it holds of each function of each unknown.
    pub amounts: &'a [f64],
    /// The root mean square of the rest.
    pub rough: f64,
    /// The largest residual over the residuals' root mean square.
    pub crest: f64,
}

/// The crest factor: the largest of some residuals over their root mean square. Each was multiplied by the root of its point's weight.
pub fn crest(residuals: &[f64], roots: &[f64]) -> f64 {
    let plain = residuals.iter().zip(roots).map(|(residual, root)| residual / root);
    largest(plain) / root_mean_square(residuals.iter().copied())
}

impl Parts<'_> {
    /// The largest error over the largest value, for the worst unknown.
    pub fn max_error(&self, probe: Probe, mut points: Points, sizes: &Each<UnknownId, f64>) -> f64 {
        let domain = &probe.problem.domain;
        let fits = |along: &usize| along.pow(domain.dimension() as u32) <= GRID_POINTS;
        let per_axis = (2..).take_while(fits).last().unwrap_or(2);
        sampling::closed_grid(domain, per_axis).for_each(|part| points.append(&part));
        let of_unknown = |(unknown, &size): (UnknownId, &f64)| {
            let values = probe.values(probe.problem.graph().unknown(unknown), &points);
            let (low, high) = extent(values);
            let largest_value = Interval { low, high }.error_scale(high.max(-low));
            let share = if size > 0.0 { size / largest_value.max(size) } else { 1.0 };
            let smooth = largest(self.smooth(unknown, &points));
            share * (SMOOTH_MARGIN * smooth + ROUGH_CREST * self.crest.sqrt() * self.rough)
        };
        sizes.entries().map(of_unknown).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
    }

    fn smooth(&self, unknown: UnknownId, points: &Points) -> Vec<f64> {
        let count = self.basis.functions();
        let mut functions = Matrix::zeros(count, points.count());
        let value = [(Derivative::Value, vec![1.0; points.count()])];
        self.basis.apply(unknown, &value, points, functions.view_mut());
        let mut errors = vec![0.0; points.count()];
        for (function, &amount) in
            self.amounts[unknown.position() * count..][..count].iter().enumerate()
        {
            add_scaled(&mut errors, amount, functions.row(function));
        }
        errors
    }
}

/// A singular corner may have no value, so only the finite ones count.
fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    extent(values.into_iter().map(f64::abs)).1
}
