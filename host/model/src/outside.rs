//! Points that a user gives, some of which may lie outside the domain.

use hcpinn_core::{Outside, Real};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain};

/// Points to evaluate at, in place of those that were given.
pub struct Admitted {
    pub points: Points,
    /// For each, whether its results are NaN.
    is_blank: Vec<bool>,
    /// The place of the first that lies outside by more than a rounding's width.
    pub first_stray: Option<usize>,
}

impl Admitted {
    /// Nothing is moved into a shape, so only `Extrapolate` gives values outside one.
    pub fn new(domain: &Domain, given: &Points, outside: Outside) -> Self {
        let mut nearest = given.clone();
        let mut is_in_box = vec![true; given.count()];
        for (point, is_in_box) in nearest.iter_mut().zip(&mut is_in_box) {
            for (value, axis) in point.iter_mut().zip(&domain.axes) {
                let range = axis.whole();
                if !range.contains(*value) {
                    let end = if *value < range.low { axis.low } else { axis.high };
                    *is_in_box &= (*value - end).abs() <= rounding(axis);
                    *value = end;
                }
            }
        }
        // The first test is far quicker than the second, and stricter.
        let is_in_shape = domain.in_shape(&nearest).into_iter().zip(nearest.iter());
        let is_in_shape = Vec::from_iter(
            is_in_shape.map(|(is_in, point)| is_in || domain.describe_outside(point).is_none()),
        );
        let is_stray = |index: &usize| !(is_in_box[*index] && is_in_shape[*index]);
        let is_blank = |index: usize| match outside {
            Outside::Extrapolate => false,
            Outside::Clamp => !is_in_shape[index] || given.point(index).iter().any(|x| x.is_nan()),
            _ => is_stray(&index),
        };
        Self {
            points: if outside == Outside::Extrapolate { given.clone() } else { nearest },
            is_blank: (0..given.count()).map(is_blank).collect(),
            first_stray: (0..given.count()).find(is_stray),
        }
    }

    /// Takes the results at the points, point by point, and makes NaN of those that have no value.
    pub fn blanked<T: Real>(&self, mut values: Vec<T>) -> Vec<T> {
        let columns = (values.len() / self.is_blank.len().max(1)).max(1);
        let blanks = values.chunks_mut(columns).zip(&self.is_blank).filter(|row| *row.1);
        blanks.for_each(|row| row.0.fill(T::from_f64(f64::NAN)));
        values
    }

    /// A warning of the first result that is not finite, other than those that were made NaN.
    pub fn not_finite<T: Real>(
        &self,
        domain: &Domain,
        names: &[String],
        values: &[T],
    ) -> Option<String> {
        let index = (0..values.len()).find(|&index| {
            !values[index].to_f64().is_finite() && !self.is_blank[index / names.len()]
        })?;
        let name = &names[index % names.len()];
        let point = domain.describe_point(self.points.point(index / names.len()));
        Some(format!("`{name}` is not finite at {point}, and perhaps elsewhere"))
    }

    /// Says how a point lies outside, if it does by more than a rounding's width.
    pub fn describe_stray(domain: &Domain, point: &[f64]) -> Option<String> {
        let how = domain.describe_outside(point)?;
        Self::new(domain, &Points::new(point.len(), point.to_vec()), Outside::Nan)
            .first_stray
            .map(|_| how)
    }

    /// A warning of the first of the `given` points that lies outside.
    pub fn warning(&self, domain: &Domain, given: &Points, outside: Outside) -> Option<String> {
        let how = domain.describe_outside(given.point(self.first_stray?))?;
        Some(format!(
            "a point lies outside the domain, {}: {how}",
            Self::consequence(domain, outside)
        ))
    }

    /// What becomes of a point outside, to follow "outside the domain".
    pub fn consequence(domain: &Domain, outside: Outside) -> &'static str {
        match outside {
            Outside::Extrapolate => "where the model only extrapolates",
            Outside::Clamp if domain.shape.is_some() => {
                "where each input is held at the end of its range, and the values outside the shape are NaN"
            }
            Outside::Clamp => "where each input is held at the end of its range",
            _ => "where the values are NaN",
        }
    }
}

/// How far a value may pass an end and still mean it: it may have been through `f32`, or through a table of eight digits.
fn rounding(axis: &Axis) -> f64 {
    let size = axis.span().magnitude();
    (f64::from(f32::EPSILON) * size).min(1e-5 * axis.length()).max(axis.slack())
}
