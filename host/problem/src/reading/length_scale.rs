//! Finds the length over which a solution changes along the unbounded axes. The tiles split by
//! themselves, so it only has to be of about the right size.

use crate::conditions::Form;
use crate::domain::sampling;
use crate::expr::{Derivative, Expr, Leaf};
use crate::ids::UnknownId;
use crate::points::Points;
use crate::problem::Problem;

const EXPONENTS: std::ops::RangeInclusive<i32> = -120..=120;
const PROBES: usize = 16;
/// The other terms outweigh the highest derivative this many times at that length.
const BALANCE: f64 = 4.0;

pub(super) fn find(problem: &Problem) -> Option<f64> {
    let lengths = || EXPONENTS.map(|exponent| libm::ldexp(1.0, exponent));
    let ratios = ratios(problem, lengths());
    // A term such as u_r/r keeps pace with the highest at every length.
    let least = ratios.iter().copied().find(|ratio| ratio.is_finite()).unwrap_or(0.0);
    let balanced = lengths().zip(ratios).find(|&(_, ratio)| ratio >= BALANCE + 2.0 * least);
    balanced.map(|found| found.0).or_else(|| of_the_data(problem, lengths()))
}

/// Points at about this distance along the unbounded axes, and anywhere along the others.
fn probes(problem: &Problem, length: f64) -> Points {
    let axes = &problem.domain.axes;
    let mut points = sampling::held_out(&problem.domain, PROBES);
    for (value, axis) in points.iter_mut().flat_map(|point| point.iter_mut().zip(axes)) {
        if let Some(open) = axis.open {
            let share = (*value - open.origin) / open.scale;
            *value = open.origin + length * (share + share.signum()) / 2.0;
        }
    }
    points
}

/// For each length, the other terms over the highest derivative along those axes, in the equation where that is most.
fn ratios(problem: &Problem, lengths: impl Iterator<Item = f64>) -> Vec<f64> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let terms = problem.derivatives();
    let leaf =
        |&(unknown, derivative): &(UnknownId, Derivative)| Leaf::Unknown(unknown, derivative);
    let inputs = graph.coordinates_and(domain.dimension(), &terms);
    let programs = problem.residuals.map(|&residual| {
        let local = graph.local_part(residual);
        graph.compile(
            &Vec::from_iter(terms.iter().map(|term| graph.partial(local, leaf(term)))),
            &inputs,
        )
    });
    let order =
        |term: usize| terms[term].1.axes().filter(|&axis| domain.axes[axis].open.is_some()).count();
    let set = Vec::from_iter(problem.all_conditions().filter_map(|set| {
        let Form { slope, data } = set.form.ok()?;
        let size = largest(graph.values(data, &sampling::on_site(domain, &set.site)));
        Some((set.unknown, size, slope.is_some()))
    }));
    let at = |length: f64| {
        let size = |unknown| {
            let boundary_data = set.iter().filter(|given| given.0 == unknown);
            Some(largest(
                boundary_data
                    .map(|&(_, size, is_slope)| if is_slope { size * length } else { size }),
            ))
            .filter(|&size| size > 0.0)
            .unwrap_or(1.0)
        };
        let along = |axis: usize| {
            if domain.axes[axis].open.is_some() { length } else { domain.axes[axis].length() }
        };
        let sizes = Vec::from_iter(
            terms.iter().map(|term| size(term.0) / term.1.axes().map(along).product::<f64>()),
        );
        let points =
            sizes.iter().fold(probes(problem, length), |points, &size| points.with_column(size));
        largest(programs.iter().map(|program| {
            let slopes = program.evaluate(&points);
            let weight = |term: usize| {
                sizes[term]
                    * slopes
                        .iter()
                        .skip(term)
                        .step_by(terms.len())
                        .map(|slope| slope.abs())
                        .sum::<f64>()
            };
            let highest =
                (0..terms.len()).filter(|&term| weight(term) > 0.0).map(order).max().unwrap_or(0);
            let total = |is_highest: bool| {
                (0..terms.len())
                    .filter(|&term| (order(term) == highest) == is_highest)
                    .map(weight)
                    .sum::<f64>()
            };
            total(false) / total(true)
        }))
    };
    lengths.map(at).collect()
}

/// Where some given function that stays bounded changes most from one length to the next.
fn of_the_data(problem: &Problem, lengths: impl Iterator<Item = f64>) -> Option<f64> {
    let graph = problem.graph();
    let parts = graph
        .known_parts(&[problem.residuals.to_vec(), problem.conditions_on_their_sites()].concat());
    let samples = Vec::from_iter(lengths.map(|length| (length, probes(problem, length))));
    let steepest = |&part: &Expr| {
        let program = graph.compile(&[part], &graph.coordinates(problem.domain.dimension()));
        let sizes =
            Vec::from_iter(samples.iter().map(|sample| largest(program.evaluate(&sample.1))));
        let change = |index: &usize| (sizes[*index] - sizes[index - 1]).abs();
        let index = (1..sizes.len()).max_by(|a, b| change(a).total_cmp(&change(b)))?;
        (10..sizes.len() - 10).contains(&index).then(|| samples[index].0)
    };
    parts.iter().filter_map(steepest).reduce(f64::max)
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).filter(|value| value.is_finite()).fold(0.0, f64::max)
}
