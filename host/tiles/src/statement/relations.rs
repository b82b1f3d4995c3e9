//! Equations, conditions or what a join keeps continuous, compiled with their derivatives by the unknowns.

use std::cmp::Reverse;

use hcpinn_algebra::{add_scaled, vectorised};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Interval, Leaf, Program};
use hcpinn_problem::ids::{Each, UnknownId};

use super::nonlocal::NonlocalTerm;
use crate::features::MovingFeatures;
use crate::geometry::Cloud;
use crate::ranges::Instance;

pub struct Relations {
    /// In the graph of the problem that they were made from.
    pub roots: Vec<Expr>,
    /// The derivatives of the unknowns that they hold.
    pub terms: Vec<(UnknownId, Derivative)>,
    /// Their nonlocal terms, which follow the terms but have no slopes.
    pub nonlocal: Vec<NonlocalTerm>,
    pub nonlocal_leaves: Vec<Expr>,
    /// For each relation, which terms it holds.
    pub held: Vec<Vec<usize>>,
    /// From a point, its side, the fitted parameters and the terms: each relation, and then its slope by each term that it holds.
    program: Program,
    /// From the same: the terms of the guess.
    guess: Program,
    pub is_linear: bool,
    /// Whether the parts of a surface's normal follow the terms.
    pub reads_the_normal: bool,
    /// The coordinates that they depend on, other than through the unknowns.
    pub varies_along: Vec<usize>,
    pub moving: Option<MovingFeatures>,
    /// For the equations, the range of each coordinate.
    probed_in: Option<Vec<Interval>>,
}

/// Where some points are, with a list for each coordinate.
#[derive(Clone)]
pub struct Located {
    pub points: Vec<Vec<f64>>,
    /// The same points, moved off any switch to the side that they belong to.
    pub sides: Vec<Vec<f64>>,
}

impl Located {
    /// From their ξ.
    pub fn in_patch(patch: &Patch, places: &Cloud) -> Self {
        let points = places.map(|axis, place| patch.value_at(axis, place)).axes;
        let sides = points
            .iter()
            .enumerate()
            .map(|(axis, values)| values.iter().map(|&value| patch.nudged(axis, value)).collect())
            .collect();
        Self { points, sides }
    }
}

/// One relation at some points.
pub struct Linearised {
    pub values: Vec<f64>,
    /// By each term that it holds.
    pub slopes: Vec<Vec<f64>>,
}

impl Relations {
    pub fn new(
        problem: &Problem,
        roots: &[Expr],
        guess: &Each<UnknownId, Expr>,
        nonlocal: Vec<NonlocalTerm>,
    ) -> Self {
        let graph = problem.graph();
        let dimension = problem.domain.dimension();
        let terms = graph.derivatives_in(roots);
        let leaf =
            |&(unknown, derivative): &(UnknownId, Derivative)| Leaf::Unknown(unknown, derivative);
        let held = Vec::from_iter(roots.iter().map(|&root| {
            let leaves = graph.leaves(&[root]);
            Vec::from_iter((0..terms.len()).filter(|&term| leaves.contains(&leaf(&terms[term]))))
        }));
        let mut outputs = Vec::new();
        for (&root, held) in roots.iter().zip(&held) {
            let slopes =
                Vec::from_iter(held.iter().map(|&term| graph.partial(root, leaf(&terms[term]))));
            outputs.push(root);
            outputs.extend(slopes);
        }
        let fitted = (0..problem.fitted_values().len()).map(Leaf::Fitted);
        let mut inputs = graph.coordinates(2 * dimension);
        inputs.extend(fitted.chain(terms.iter().map(leaf)).map(|leaf| graph.leaf(leaf)));
        let nonlocal_leaves =
            Vec::from_iter(graph.nonlocals_in(roots).into_iter().map(|found| found.0));
        inputs.extend(&nonlocal_leaves);
        let normal = (0..problem.domain.coordinates()).map(Leaf::Outward);
        let leaves = graph.leaves(roots);
        let reads_the_normal = normal.clone().any(|part| leaves.contains(&part));
        inputs.extend(normal.filter(|_| reads_the_normal).map(|part| graph.leaf(part)));
        let compile = |roots: Vec<Expr>| {
            graph.compile(
                &Vec::from_iter(roots.into_iter().map(|root| graph.one_sided(root, dimension))),
                &inputs,
            )
        };
        Self {
            roots: roots.to_vec(),
            reads_the_normal,
            program: compile(outputs),
            guess: compile(
                terms
                    .iter()
                    .map(|&(unknown, derivative)| graph.derivative(guess[unknown], derivative))
                    .collect(),
            ),
            varies_along: (0..problem.domain.coordinates())
                .filter(|&axis| leaves.contains(&Leaf::Input(axis)))
                .collect(),
            moving: None,
            probed_in: (roots.iter().eq(&problem.residuals)).then(|| problem.domain.bounds()),
            terms,
            nonlocal,
            nonlocal_leaves,
            held,
            is_linear: graph
                .is_linear(&Vec::from_iter(roots.iter().map(|&root| with_any_normal(graph, root)))),
        }
    }

    /// With the features of these roots that a solution could step over.
    pub fn watching(self, problem: &Problem, roots: &[Expr]) -> Self {
        Self { moving: MovingFeatures::in_one_instance(problem, roots), ..self }
    }

    pub fn count(&self) -> usize {
        self.held.len()
    }

    /// Given each term's values.
    pub fn at(
        &self,
        located: &Located,
        instance: &Instance,
        terms: &[Vec<f64>],
    ) -> Vec<Linearised> {
        let mut found = self.split(run(&self.program, located, instance, terms));
        if instance.is_probe {
            self.replace_data(&mut found, located, instance, terms);
        }
        let share = instance.nonlinearity;
        if share == 1.0 || self.is_linear {
            return found;
        }
        let guess = [&self.guess_at(located, instance), &terms[self.terms.len()..]].concat();
        let blend = |exact: &mut [f64], linear: &[f64]| {
            exact.iter_mut().zip(linear).for_each(|(exact, &linear)| {
                *exact = if share == 0.0 { linear } else { linear + share * (*exact - linear) }
            })
        };
        for ((exact, mut linear), held) in found
            .iter_mut()
            .zip(self.split(run(&self.program, located, instance, &guess)))
            .zip(&self.held)
        {
            for ((exact, slopes), &term) in exact.slopes.iter_mut().zip(&linear.slopes).zip(held) {
                blend(exact, slopes);
                for (point, value) in linear.values.iter_mut().enumerate() {
                    *value += slopes[point] * (terms[term][point] - guess[term][point]);
                }
            }
            blend(&mut exact.values, &linear.values);
        }
        found
    }

    /// Leaves what is linear in the unknowns, with a probe's source.
    fn replace_data(
        &self,
        found: &mut [Linearised],
        located: &Located,
        of: &Instance,
        terms: &[Vec<f64>],
    ) {
        let mut zeros = vec![vec![0.0; located.points[0].len()]; terms.len()];
        for (index, _) in (self.terms.len()..).zip(&self.nonlocal).filter(|found| found.1.is_given)
        {
            zeros[index].clone_from(&terms[index]);
        }
        let data = self.split(run(&self.program, located, of, &zeros));
        for (found, data) in found.iter_mut().zip(data) {
            add_scaled(&mut found.values, -1.0, &data.values);
        }
        self.add_probe_source(found, located);
    }

    /// The same for nonlinear relations, whose slopes were `found` at a solution. The terms are
    /// those of a disturbance, which leaves the nonlocal ones as they are.
    pub fn probe_with_slopes(
        &self,
        found: &mut [Linearised],
        located: &Located,
        terms: &[Vec<f64>],
    ) {
        for (Linearised { values, slopes }, held) in found.iter_mut().zip(&self.held) {
            for (point, value) in values.iter_mut().enumerate() {
                let each = slopes.iter().zip(held);
                *value = each.map(|(slopes, &term)| slopes[point] * terms[term][point]).sum();
            }
        }
        self.add_probe_source(found, located);
    }

    /// Each equation gets an exponential whose rates differ between axes and equations, so that no symmetry keeps any function out of it.
    fn add_probe_source(&self, found: &mut [Linearised], located: &Located) {
        for (relation, (found, held)) in found.iter_mut().zip(&self.held).enumerate() {
            let leading = (0..held.len()).min_by_key(|&at| Reverse(self.terms[held[at]].1.order()));
            let Some((whole, leading)) = self.probed_in.as_ref().zip(leading) else { continue };
            for (point, value) in found.values.iter_mut().enumerate() {
                let exponent = whole.iter().enumerate().map(|(axis, range)| {
                    (located.points[axis][point] - range.low) / range.width() / (axis as f64 + 0.7)
                });
                *value += found.slopes[leading][point]
                    * rate(whole, self.terms[held[leading]].1)
                    * libm::exp(exponent.sum::<f64>() / (relation + 1) as f64);
            }
        }
    }

    /// The terms of the guess.
    pub fn guess_at(&self, located: &Located, instance: &Instance) -> Vec<Vec<f64>> {
        let mut terms = run(&self.guess, located, instance, &[]);
        terms.iter_mut().for_each(|values| finite_or_zero(values));
        terms
    }

    fn split(&self, outputs: Vec<Vec<f64>>) -> Vec<Linearised> {
        let mut outputs = outputs.into_iter();
        let of_relation = |held: &Vec<usize>| {
            let values = outputs.next().unwrap_or_default();
            let mut slopes = Vec::from_iter(outputs.by_ref().take(held.len()));
            // The root of a zero has a value, and a step can still be taken from there.
            slopes.iter_mut().for_each(|slopes| finite_or_zero(slopes));
            Linearised { values, slopes }
        };
        self.held.iter().map(of_relation).collect()
    }
}

/// The normal is no unknown, so any value serves to show how a relation depends on those.
fn with_any_normal(graph: &Graph, root: Expr) -> Expr {
    graph.substitute(root, |leaf| matches!(leaf, Leaf::Outward(_)).then(|| graph.constant(0.61)))
}

/// What a derivative by ξ gains when it is taken by the coordinates.
pub fn rate(bounds: &[Interval], derivative: Derivative) -> f64 {
    derivative.axes().map(|axis| 2.0 / bounds[axis].width()).product()
}

fn finite_or_zero(values: &mut [f64]) {
    values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
}

fn run(
    program: &Program,
    located: &Located,
    instance: &Instance,
    terms: &[Vec<f64>],
) -> Vec<Vec<f64>> {
    let width = located.points[0].len();
    let coordinates = located.points.len();
    let dimension = coordinates + instance.ranged.len();
    let mut slots = vec![0.0; width * program.ops.len()];
    let read = |input: usize, lanes: &mut [f64]| match (input / dimension, input % dimension) {
        (0, axis) if axis < coordinates => lanes.copy_from_slice(&located.points[axis]),
        (1, axis) if axis < coordinates => lanes.copy_from_slice(&located.sides[axis]),
        (0 | 1, axis) => lanes.fill(instance.ranged[axis - coordinates]),
        _ => match instance.fitted.get(input - 2 * dimension) {
            Some(&value) => lanes.fill(value),
            None => lanes.copy_from_slice(&terms[input - 2 * dimension - instance.fitted.len()]),
        },
    };
    vectorised(
        #[inline(always)]
        || program.run(width, &mut slots, read),
    );
    (0..program.outputs.len())
        .map(|output| program.output(output, width, &slots).to_vec())
        .collect()
}
