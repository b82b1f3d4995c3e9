//! Where an eigenproblem's spectrum lies, as far as its coefficients show.

use std::f64::consts::PI;

use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{EIGENVALUE, Form, Problem, Site, sampling};

use crate::adapt::revealing_boxes;

#[derive(Clone, Copy)]
pub struct Outline {
    pub count: usize,
    /// 1 if the eigenvalues rise with the waves of their modes, and −1 if they fall.
    pub direction: f64,
    /// About the size of the gaps between the first few.
    pub scale: f64,
    /// The eigenvalues times the direction should all be above this.
    pub floor: f64,
}

/// What a relation, A − μB, makes of the longest wave at some points.
struct Symbol {
    of_derivatives: Vec<f64>,
    of_the_value: Vec<f64>,
    of_the_eigenvalue: Vec<f64>,
}

impl Symbol {
    /// For one unknown, terms of odd order are left out. For all, each term counts by its size.
    fn of(problem: &Problem, relation: Expr, own: Option<UnknownId>, points: &Points) -> Self {
        let graph = problem.graph();
        let sum = |is_counted: &dyn Fn(Derivative) -> bool, part: &dyn Fn(Expr) -> Expr| {
            let terms =
                graph.derivatives_in(&[relation]).into_iter().filter(|term| is_counted(term.1));
            let terms = terms.map(|(unknown, derivative)| {
                let wave: f64 =
                    derivative.axes().map(|axis| PI / problem.domain.axes[axis].length()).product();
                let term = graph
                    .scale(wave, part(graph.partial(relation, Leaf::Unknown(unknown, derivative))));
                let is_even = derivative.axes().all(|axis| derivative.order_along(axis) % 2 == 0);
                match own {
                    None => graph.unary(hcpinn_core::Unary::Abs, term),
                    Some(own) => graph.scale(
                        f64::from(own == unknown && is_even)
                            * if derivative.order() == 2 { -1.0 } else { 1.0 },
                        term,
                    ),
                }
            });
            graph.values(graph.sum(terms), points)
        };
        let of_a = |slope| graph.without(slope, |leaf| leaf == EIGENVALUE);
        Self {
            of_derivatives: sum(&|derivative| derivative.order() > 0, &of_a),
            of_the_value: sum(&|derivative| derivative.order() == 0, &of_a),
            of_the_eigenvalue: sum(&|_| true, &|slope| graph.neg(graph.partial(slope, EIGENVALUE))),
        }
    }

    fn ratios(&self, of: &[f64]) -> impl Iterator<Item = f64> {
        of.iter().zip(&self.of_the_eigenvalue).map(|(a, b)| a / b).filter(|ratio| ratio.is_finite())
    }
}

fn median(symbols: &[Symbol]) -> Option<f64> {
    let mut ratios = Vec::from_iter(
        symbols
            .iter()
            .flat_map(|own| own.ratios(&own.of_derivatives))
            .filter(|&ratio| ratio != 0.0),
    );
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).copied()
}

impl Outline {
    pub fn of(problem: &Problem) -> Option<Self> {
        let count = problem.modes.as_ref()?.count;
        let domain = &problem.domain;
        let even = sampling::held_out(domain, 512);
        let mut points = even.clone();
        for own in revealing_boxes(problem) {
            points.extend(&Vec::from_iter(own.iter().map(|span| span.low + 0.4871 * span.width())));
        }
        let diagonal = |points: &Points| {
            let each = problem.residuals.entries();
            Vec::from_iter(each.map(|(equation, &own)| {
                Symbol::of(problem, own, Some(UnknownId::at(equation.position())), points)
            }))
        };
        let by_size = || {
            let conditions = problem.conditions.iter().map(|set| {
                Symbol::of(problem, set.mismatch, None, &sampling::on_site(domain, &set.site))
            });
            median(&Vec::from_iter(
                problem
                    .residuals
                    .iter()
                    .map(|&own| Symbol::of(problem, own, None, &even))
                    .chain(conditions),
            ))
        };
        let signed = median(&diagonal(&even)).or_else(by_size).unwrap_or(1.0);
        let direction = signed.signum();
        let symbols = diagonal(&points);
        let potential = symbols
            .iter()
            .flat_map(|own| own.ratios(&own.of_the_value))
            .map(|ratio| direction * ratio);
        // A face that feeds the solution binds a mode to itself, of about that steepness.
        let bound = problem.conditions.iter().filter_map(|set| {
            let (Ok(Form { slope: Some((axis, h)), .. }), Site::Face(face)) = (set.form, &set.site)
            else {
                return None;
            };
            let steepness = -face.outward()
                * problem.graph().values(h, &sampling::on_site(domain, &set.site)).first()?;
            let waves = steepness.max(0.0) * domain.axes[axis].length() / PI;
            Some(2.0 * signed.abs() * waves * waves)
        });
        let floor = potential.reduce(f64::min).unwrap_or(0.0) - bound.sum::<f64>();
        Some(Self { count, direction, scale: signed.abs(), floor })
    }
}
