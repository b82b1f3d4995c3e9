//! Chooses points to add where the residual is large.
//!
//! A shock is too thin for even a large set of candidates to fill. So the points are drawn from
//! candidates first, and then take Metropolis steps, which spread them along it.

use hcpinn_algebra::random::Random;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, sampling};

use super::Probe;

const CANDIDATES: usize = 16_384;
/// A shape of many coordinates keeps few of the points that are tried.
const CANDIDATES_WITH_MANY_COORDINATES: usize = 4096;
const STEPS: usize = 24;
/// A step along an axis is from a tenth of it down to this many decades less.
const DECADES: f64 = 2.5;

/// `count` new points, whose density follows the residual.
pub fn where_residual_is_large(
    probe: Probe,
    domain: &Domain,
    count: usize,
    round: usize,
) -> Points {
    let problem = probe.problem;
    let graph = probe.problem.graph();
    let residuals = problem.residuals.entries();
    let weighted =
        residuals.map(|(equation, &residual)| probe.trial.weigh(graph, equation, residual));
    let density = graph.sqrt(graph.sum_of_squares(weighted));
    let density_at = |points: &Points| {
        let values =
            probe.values(density, points).into_iter().zip(sampling::is_inside(domain, points));
        Vec::from_iter(values.map(|(value, is_inside)| {
            if is_inside && value.is_finite() { value + f64::MIN_POSITIVE } else { 0.0 }
        }))
    };

    let many = domain.has_many_coordinates().then_some(CANDIDATES_WITH_MANY_COORDINATES);
    let candidates = sampling::candidates(domain, many.unwrap_or(CANDIDATES), round);
    let totals = Vec::from_iter(density_at(&candidates).into_iter().scan(0.0, |total, density| {
        *total += density;
        Some(*total)
    }));
    let drawn = |index: usize| {
        totals.partition_point(|&total| {
            total < (index as f64 + 0.5) / count as f64 * totals[totals.len() - 1]
        })
    };
    let mut points = Points::from_fn(domain.dimension(), count, |index, axis| {
        candidates.point(drawn(index))[axis]
    });

    let mut random = Random::new(round as u64);
    let mut densities = density_at(&points);
    for _ in 0..STEPS {
        let mut moved = points.clone();
        for (coordinate, axis) in
            moved.iter_mut().flat_map(|point| point.iter_mut().zip(&domain.axes))
        {
            *coordinate +=
                axis.length() * random.within(0.1) * libm::exp10(-random.within(DECADES).abs());
        }
        for (((point, density), to), there) in
            points.iter_mut().zip(&mut densities).zip(moved.iter()).zip(density_at(&moved))
        {
            if there > random.within(*density).abs() {
                point.copy_from_slice(to);
                *density = there;
            }
        }
    }
    points
}
