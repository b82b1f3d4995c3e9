//! Chooses points to add where the residual is large.

use super::Probe;
use crate::points::Points;
use crate::problem::{Domain, sampling};

/// How many candidates there are for each point to add, and at least.
const CANDIDATES: (usize, usize) = (24, 8192);

/// Up to `count` new points, each drawn with a chance in proportion to the residual there.
pub fn where_residual_is_large(
    probe: Probe,
    domain: &Domain,
    count: usize,
    round: usize,
) -> Points {
    let (problem, graph) = (probe.problem, probe.problem.graph());
    let candidates = sampling::candidates(domain, (CANDIDATES.0 * count).max(CANDIDATES.1), round);
    let weighted = problem.residuals.iter().zip(&probe.trial.units).map(|(&residual, unit)| {
        graph.scale(1.0 / unit, graph.mul(probe.trial.emphasis, residual))
    });
    let mut sizes = probe.values(graph.sqrt(graph.sum_of_squares(weighted)), &candidates);
    sizes.iter_mut().filter(|size| !size.is_finite()).for_each(|size| *size = 0.0);

    // No candidate is taken twice, so those above the spacing leave more for the others.
    let mut spacing = sizes.iter().sum::<f64>() / count as f64;
    (0..20).for_each(|_| {
        spacing = sizes.iter().map(|size| size.min(spacing)).sum::<f64>() / count as f64
    });
    let passes_a_mark = |total: &mut f64, size: &f64| {
        let before = std::mem::replace(total, *total + size.min(spacing) / spacing);
        Some(total.floor() > before.floor())
    };
    let is_taken = Vec::from_iter(sizes.iter().scan(0.5, passes_a_mark));
    candidates.filter(|index| is_taken[index])
}
