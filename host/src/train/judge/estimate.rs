//! Estimates the error from the residual, with no exact solution.
//!
//! A small residual proves little where the equation amplifies it. The error e obeys Le ≈ r, with L
//! the equation linearised about the answer. Least squares in a polynomial basis gives the smooth
//! part of e, and the largest gain ‖v‖/‖Lv‖ in that basis prices the part of r that is left over.

use super::Probe;
use super::basis::Basis;
use crate::expr::{Derivative, Leaf};
use crate::linalg::{
    Matrix, Qr, add_scaled, dot, norm, root_mean_square, solve_upper, solve_upper_transposed,
};
use crate::points::Points;
use crate::problem::sampling;

/// The residual is read at this many points, to catch narrow spikes, and fitted at the first few.
const POINTS: usize = 8192;
const FITTED_POINTS: usize = 1536;
const POWER_ITERATIONS: usize = 4;
/// What the basis cannot fit is rough, and an equation amplifies that by this share of its gain.
const ROUGH_GAIN: f64 = 0.1;

pub struct Estimate {
    /// Relative, in the L2 norm.
    pub error: f64,
    /// The largest gain from the residual to the error, both free of units.
    pub gain: f64,
    /// The root mean square of u.
    pub size: f64,
}

/// The estimate, or else what is not finite and where.
pub fn estimate(probe: Probe) -> Result<Estimate, String> {
    let (problem, graph) = (probe.problem, probe.problem.graph());
    let (points, weights) = sampling::held_out_near_faces(&problem.domain, POINTS);
    let derivatives = problem.derivatives();
    let partials = derivatives
        .iter()
        .map(|&derivative| graph.partial(problem.residual, Leaf::Unknown(derivative)));
    let wanted: Vec<_> = [problem.residual, graph.unknown()].into_iter().chain(partials).collect();
    let columns = probe.columns(&wanted, &points);
    let (residuals, values, coefficients) = (&columns[0], &columns[1], &columns[2..]);
    if residuals.iter().any(|residual| !residual.is_finite()) {
        return Err(probe.first_not_finite(&points).unwrap_or_default());
    }

    // Dividing each row by its coefficients' size makes the estimate blind to how the equation
    // was multiplied through, and puts the residual in the units of u.
    let strength = |point: usize| -> f64 {
        derivatives
            .iter()
            .zip(coefficients)
            .map(|(&order, column)| column[point].abs() / probe.trial.stretch(order))
            .sum()
    };
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    let rows: Vec<f64> = (0..POINTS)
        .map(|point| roots[point] / strength(point))
        .map(|row| if row.is_finite() { row } else { 0.0 })
        .collect();
    let weighted = |column: &[f64], by: &[f64]| -> Vec<f64> {
        column.iter().zip(by).map(|(a, &b)| if b == 0.0 { 0.0 } else { a * b }).collect()
    };
    let size = root_mean_square(weighted(values, &roots).into_iter());
    let residuals: Vec<f64> = weighted(residuals, &rows)
        .into_iter()
        .map(|residual| residual / size.max(f64::MIN_POSITIVE))
        .collect();

    let fitted =
        Points::from_fn(points.dimension(), FITTED_POINTS, |point, axis| points.point(point)[axis]);
    let basis = Basis::new(problem, &fitted);
    let operator = derivatives
        .iter()
        .zip(coefficients)
        .map(|(&order, column)| (order, weighted(column, &rows[..FITTED_POINTS])));
    let mut qr = Qr::default();
    qr.factor(basis.apply(&operator.collect::<Vec<_>>()).view());
    let inverse =
        Inverse::new(&qr, basis.apply(&[(Derivative::Value, roots[..FITTED_POINTS].to_vec())]));

    let mut coordinates = residuals[..FITTED_POINTS].to_vec();
    qr.to_basis(&mut coordinates, qr.rank());
    let (explained, left_over) = coordinates.split_at_mut(qr.rank());
    let rms = |values: &[f64]| norm(values) / (FITTED_POINTS as f64).sqrt();
    let smooth = rms(&inverse.apply(explained));
    let unseen =
        (root_mean_square(residuals.iter().copied()) - rms(&residuals[..FITTED_POINTS])).max(0.0);
    let gain = inverse.largest_gain();
    let error = smooth + gain * (ROUGH_GAIN * (rms(left_over) + unseen) + f64::EPSILON);

    let or_infinite = |value: f64| if value.is_nan() { f64::INFINITY } else { value };
    Ok(Estimate { error: or_infinite(error), gain: or_infinite(gain), size })
}

/// L⁻¹ within the basis, from coordinates of a residual to values of the error.
struct Inverse {
    triangle: Matrix<f64>,
    functions: Matrix<f64>,
}

impl Inverse {
    fn new(qr: &Qr<f64>, functions: Matrix<f64>) -> Self {
        let mut triangle = Matrix::default();
        triangle.assign(qr.r());
        Self { triangle, functions }
    }

    fn apply(&self, coordinates: &mut [f64]) -> Vec<f64> {
        solve_upper(self.triangle.view(), coordinates);
        let mut values = vec![0.0; self.functions.columns()];
        coordinates.iter().enumerate().for_each(|(function, &amount)| {
            add_scaled(&mut values, amount, self.functions.row(function))
        });
        values
    }

    /// The largest singular value, by power iteration.
    fn largest_gain(&self) -> f64 {
        let (mut coordinates, mut gain) = (vec![1.0; self.functions.rows()], 0.0);
        for _ in 0..POWER_ITERATIONS {
            let length = norm(&coordinates);
            coordinates.iter_mut().for_each(|entry| *entry /= length);
            let values = self.apply(&mut coordinates);
            gain = norm(&values);
            coordinates
                .iter_mut()
                .enumerate()
                .for_each(|(function, entry)| *entry = dot(self.functions.row(function), &values));
            solve_upper_transposed(self.triangle.view(), &mut coordinates);
        }
        gain
    }
}
