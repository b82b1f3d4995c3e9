//! A function whose zeros are a curve or a surface: how far points are from it, and their projection onto it.

use super::{Axis, Domain, Role};
use crate::expr::{Derivative, Expr, Graph, Interval, Program};
use crate::points::Points;

/// Borders this close, beside the box, are one.
pub(crate) const TOUCHING: f64 = 1e-9;
const NEWTON_STEPS: usize = 40;
/// The longest such step, beside the box.
const LONGEST_STEP: f64 = 0.25;

/// Lengths are measured in the box's own, along each axis.
#[derive(Clone)]
pub(crate) struct Level {
    pub expr: Expr,
    /// The value, and then its slope along each axis that points may move on.
    program: Program,
    /// The value alone.
    value: Program,
    /// Each such axis, with its length.
    axes: Vec<(usize, f64)>,
}

impl Level {
    pub fn new(graph: &Graph, expr: Expr, domain: &Domain) -> Self {
        let axes = domain.axes.iter().enumerate().filter(|(_, axis)| axis.role != Role::Parameter);
        let axes = Vec::from_iter(axes.map(|(index, axis)| (index, axis.length())));
        let slopes = axes.iter().map(|&(axis, length)| {
            graph.scale(length, graph.derivative(expr, Derivative::First(axis)))
        });
        let outputs = Vec::from_iter([expr].into_iter().chain(slopes));
        Self {
            expr,
            program: graph.compile(&outputs, &graph.coordinates(domain.dimension())),
            value: graph.compile(&[expr], &graph.coordinates(domain.dimension())),
            axes,
        }
    }

    /// The points at which it is positive. That costs far less than their distances.
    pub fn positive_among(&self, points: &Points) -> Points {
        let values = self.value.evaluate(points);
        points.filter(|index| values[index] > 0.0)
    }

    /// Each point's signed distance, to first order. Where the function has no value is outside.
    pub fn distances(&self, points: &Points) -> Vec<f64> {
        let jets = self.program.evaluate(points);
        let distance = |jet: &[f64]| match (jet[0], steepness(jet)) {
            (value, _) if value.is_nan() => f64::NEG_INFINITY,
            (value, slope) if slope > 0.0 && slope.is_finite() => value / slope,
            (value, _) => value,
        };
        jets.chunks(1 + self.axes.len()).map(distance).collect()
    }

    /// Moves each point to a zero nearby, if Newton's method finds one.
    pub fn project(&self, points: &mut Points) {
        (0..NEWTON_STEPS).for_each(|_| self.step_onto(points));
    }

    /// The same, less the points that do not arrive within the box.
    pub fn zeros_near(&self, axes: &[Axis], mut points: Points) -> Points {
        self.project(&mut points);
        let distances = self.distances(&points);
        let is_in_box =
            |point: &[f64]| axes.iter().zip(point).all(|(axis, &value)| axis.contains(value));
        points.filter(|index| distances[index].abs() < 1e-13 && is_in_box(points.point(index)))
    }

    /// On its values over a box.
    pub fn bounds(&self, inputs: &[Interval]) -> Interval {
        self.program.bounds(inputs)[self.program.outputs[0] as usize]
    }

    pub fn step_onto(&self, points: &mut Points) {
        self.step_along_gradient(points, |distance| (-distance).clamp(-LONGEST_STEP, LONGEST_STEP));
    }

    pub fn step_in(&self, points: &mut Points, length: f64) {
        self.step_along_gradient(points, |_| length);
    }

    /// Moves each point up the slope, by a length that depends on its distance.
    fn step_along_gradient(&self, points: &mut Points, length: impl Fn(f64) -> f64) {
        let jets = self.program.evaluate(points);
        for (point, jet) in points.iter_mut().zip(jets.chunks(1 + self.axes.len())) {
            let slope = steepness(jet);
            let step = length(jet[0] / slope) / slope;
            self.axes
                .iter()
                .zip(&jet[1..])
                .for_each(|(&(axis, unit), along)| point[axis] += step * along * unit);
        }
    }
}

fn steepness(jet: &[f64]) -> f64 {
    jet[1..].iter().fold(0.0, |length, &slope| libm::hypot(length, slope))
}
