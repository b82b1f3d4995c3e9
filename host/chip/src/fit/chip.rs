//! A network's values and errors in the chip's own arithmetic.

use hcpinn_core::{Math, Real};
use hcpinn_model::{NetworkColumns, Unknown};
use hcpinn_problem::Axis;
use hcpinn_problem::points::Points;

use crate::Arithmetic;
use crate::integers::Code;

/// How a chip computes one root.
#[derive(Clone, Copy)]
pub struct Chip<'a> {
    pub precision: Arithmetic,
    pub math: Math,
    pub axes: &'a [Axis],
    /// They show how large each value gets.
    pub points: &'a Points,
    /// What its errors count against.
    pub scale: f64,
    pub goal: f64,
    /// As `Reference::last_digit` gives it.
    pub last_digit: f64,
}

impl Chip<'_> {
    pub fn code(&self, network: &Unknown) -> Option<Code> {
        (self.precision == Arithmetic::Fixed)
            .then(|| Code::new(network, self.axes, self.points, self.goal))
            .flatten()
    }

    pub fn values(&self, network: &Unknown, points: &Points) -> Vec<f64> {
        match self.precision {
            Arithmetic::F64 => in_floats::<f64>(network, self.math, points),
            Arithmetic::F32 => in_floats::<f32>(network, self.math, points),
            Arithmetic::Fixed => self
                .code(network)
                .map_or(vec![f64::NAN; points.count()], |code| code.values(self.axes, points)),
        }
    }

    pub fn errors(&self, found: &[f64], expected: &[f64]) -> Vec<f64> {
        let each = found
            .iter()
            .zip(expected)
            .map(|(found, expected)| (found - expected).abs() / self.scale);
        each.map(|error| if error.is_nan() { f64::INFINITY } else { error }).collect()
    }

    /// The largest error of rounding alone.
    pub fn rounding(&self, network: &Unknown, points: &Points) -> f64 {
        largest(
            &self.errors(
                &self.values(network, points),
                &in_floats::<f64>(network, Math::Exact, points),
            ),
        )
    }
}

pub fn in_floats<T: Real>(network: &Unknown, math: Math, points: &Points) -> Vec<f64> {
    NetworkColumns::<T>::jet(std::slice::from_ref(network), 0, math)
        .evaluate(points)
        .into_iter()
        .map(T::to_f64)
        .collect()
}

pub fn largest(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}
