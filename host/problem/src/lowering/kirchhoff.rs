//! Kirchhoff's transform: with w = ∫k du as the unknown, div(k(u)·grad u) is the Laplacian of w.
//!
//! However sharply k peaks, w is smooth, and Newton's method finds it from far away.

use crate::conditions::Form;
use crate::domain::sampling;
use crate::expr::{Derivative, Expr, Graph, Interpolation, Interval, Leaf, Program, Tabulated};
use crate::ids::{Id, UnknownId};
use crate::points::Points;
use crate::problem::Problem;

/// k changes by at most this factor between two rows of the table of w.
const RATIO: f64 = 1.03;
const MOST_ROWS_EACH_WAY: usize = 3000;
/// The table ends where k has changed by this factor.
const FARTHEST: f64 = 1e12;

pub struct Kirchhoff {
    /// For w.
    pub problem: Problem,
    /// From w to u.
    pub inverse: Program,
}

impl Problem {
    /// For one steady equation of the second order whose conductivity depends on the unknown. `start` is a likely value of that.
    pub fn kirchhoff(&self, start: Expr) -> Option<Kirchhoff> {
        let mut problem = self.clone();
        let graph = problem.graph();
        let [residual] = problem.residuals.to_vec()[..] else { return None };
        let u = graph.unknown(UnknownId::FIRST);
        let relations = problem.relations();
        let terms = graph.derivatives_in(&relations);
        let &(unknown, leading) = terms.iter().find(|term| term.1.order() == 2)?;
        let centre = sampling::held_out(&problem.domain, 1);
        let place =
            Vec::from_iter(centre.point(0).iter().map(|&at| graph.constant(at)).enumerate());
        let coefficient = graph.settled(graph.partial(residual, Leaf::Unknown(unknown, leading)));
        let k = graph.placed(coefficient, &place);
        let is_of_the_value =
            Vec::from_iter(graph.leaves(&[k])) == [Leaf::Unknown(unknown, Derivative::Value)];
        (is_of_the_value
            && terms.iter().all(|term| term.1.order() <= 2)
            && graph.nonlocals_in(&relations).is_empty())
        .then_some(())?;
        let origin = graph.values(start, &centre)[0];
        let at_origin = graph.compile(&[k], &[u]).evaluate(&Points::new(1, vec![origin]))[0];
        let k = graph.scale(1.0 / at_origin, k);
        let knots = graph.searches_in(&[k]).into_iter().flat_map(|(origins, argument)| {
            let line = graph.compile(&[argument], &[u]).evaluate(&Points::new(1, vec![0.0, 1.0]));
            graph.knots(origins).into_iter().map(move |knot| (knot - line[0]) / (line[1] - line[0]))
        });
        let rows = tabulated(&graph.compile(&[k], &[u]), origin, &Vec::from_iter(knots))?;
        let forward = Tabulated::new(graph, &rows, Interpolation::Cubic);
        let swapped = Vec::from_iter(rows.iter().map(|&[u, w]| [w, u]));
        let value = Tabulated::new(graph, &swapped, Interpolation::Cubic).at(graph, u);
        let [k, slope] = [k, graph.partial(k, Leaf::Unknown(unknown, Derivative::Value))]
            .map(|of_u| graph.replace(of_u, |part| (part == u).then_some(value)));
        let inverse = graph.compile(&[value], &[u]);
        let guess = forward.at(graph, start);

        let conditions = problem.conditions.clone();
        problem.rewrite(&|graph: &Graph, root| {
            let first =
                |axis| graph.div(graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis))), k);
            graph.substitute(root, |leaf| match leaf {
                Leaf::Unknown(_, Derivative::Value) => Some(value),
                Leaf::Unknown(_, Derivative::First(axis)) => Some(first(axis)),
                Leaf::Unknown(_, Derivative::Second(i, j)) => {
                    let bend = graph.product([slope, first(i), first(j)]);
                    Some(graph.div(graph.sub(graph.leaf(leaf), bend), k))
                }
                _ => None,
            })
        });
        let graph = &problem.scope.graph;
        for (set, written) in problem.conditions.iter_mut().zip(conditions) {
            set.form = Err("it is nonlinear");
            if let Ok(Form { slope: None, data }) = written.form {
                set.relation = graph.sub(u, forward.at(graph, data));
                set.mismatch = set.relation;
            }
        }
        problem.trial[unknown].a = Some((guess, problem.equations.iter().next()?.place.clone()));
        problem.outputs.clear();
        Some(Kirchhoff { problem, inverse })
    }
}

/// Rows of u and w, both ways from where k is 1. Bounds on k set their spacing, so no peak is stepped over.
/// Bounds on a table are close only between two of its `knots`.
fn tabulated(k: &Program, origin: f64, knots: &[f64]) -> Option<Vec<[f64; 2]>> {
    let [mut below, above] = [-1.0, 1.0].map(|direction: f64| {
        let mut rows = vec![[origin, origin]];
        let mut step = direction * origin.abs().max(1.0);
        while rows.len() < MOST_ROWS_EACH_WAY && step.abs() < 1e100 {
            let [u, w] = rows[rows.len() - 1];
            let margin = 1e-13 * u.abs();
            let ahead = knots
                .iter()
                .map(|knot| direction * (knot - u))
                .filter(|&ahead| ahead > 4.0 * margin);
            step = direction * ahead.fold(step.abs(), f64::min);
            let within = Interval::of([u + 1e-3 * step, u + 0.999 * step]);
            let bounds = k.bounds(&[within])[k.outputs[0] as usize];
            if bounds.low > 1.0 / FARTHEST && bounds.high < FARTHEST.min(RATIO * bounds.low) {
                let at = k.evaluate(&Points::new(1, vec![u, u + step / 2.0, u + step]));
                let row = [u + step, w + step * (at[0] + 4.0 * at[1] + at[2]) / 6.0];
                if row[0] == u || row[1] == w {
                    break;
                }
                rows.push(row);
                step *= 1.5;
            } else if step.abs() > 1e-14 * u.abs().max(1e-100) {
                step /= 2.0;
            } else {
                break;
            }
        }
        rows
    });
    below.reverse();
    below.extend(&above[1..]);
    (below.len() > 2).then_some(below)
}
