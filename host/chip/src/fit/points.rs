//! Where a fit is made and checked: everywhere, with faces, edges and corners among any first few.

use hcpinn_algebra::random::Random;
use hcpinn_model::Model;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Site, sampling};
use hcpinn_solver::stored::points_on_tiles;

/// The share of its coordinates that a point moves onto a face, for each point in turn.
const ONTO_FACES: [f64; 8] = [0.0, 0.35, 0.0, 0.7, 0.0, 0.35, 0.0, 0.0];
const CLIMBERS: usize = 24;
const TRIES: usize = 8;
const CLIMBS: i32 = 7;

/// About so many. Each `round` has its own.
pub fn spread(model: &Model, count: usize, round: usize) -> Points {
    let domain = &model.problem.domain;
    let mut random = Random::new(round as u64);
    let mut points = sampling::candidates(domain, count, round);
    for (point, share) in points.iter_mut().zip(ONTO_FACES.iter().cycle()) {
        for (x, axis) in point.iter_mut().zip(&domain.axes) {
            if random.within(1.0).abs() < *share {
                *x = if *x < axis.at(0.5) { axis.low } else { axis.high };
            }
        }
    }
    let mut others = Points::new(domain.dimension(), Vec::new());
    model
        .tiled
        .iter()
        .for_each(|tiled| others.append(&points_on_tiles(&model.problem, tiled, count / 8)));
    let borders = Vec::from_iter(domain.sites().filter(|site| matches!(site, Site::Border(_))));
    borders.iter().for_each(|site| {
        others.append(&sampling::training_on(domain, site, 1 + count / 4 / borders.len()))
    });
    let mut order = Vec::from_iter(0..others.count());
    random.shuffle(&mut order);

    let mut all = Points::new(domain.dimension(), Vec::new());
    sampling::closed_grid(domain, 2).for_each(|corners| all.append(&corners));
    for (index, point) in points.iter().enumerate() {
        all.extend(point);
        order[index * order.len() / count..(index + 1) * order.len() / count]
            .iter()
            .for_each(|&other| all.extend(others.point(other)));
    }
    inside(domain, all)
}

fn inside(domain: &Domain, points: Points) -> Points {
    let is_in = domain.in_shape(&points);
    points.filter(|index| is_in[index])
}

/// The places of the largest few, the largest first.
pub fn worst(errors: &[f64], count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..errors.len());
    order.sort_by(|&a, &b| errors[b].abs().total_cmp(&errors[a].abs()));
    order.truncate(count);
    order
}

/// Climbs from the worst of the errors `found` at the points. Returns the largest error, and where each climb ended.
pub fn peaks(
    domain: &Domain,
    points: &Points,
    found: &[f64],
    errors: impl Fn(&Points) -> Vec<f64>,
) -> (f64, Points) {
    let mut random = Random::new(0);
    let starts = worst(found, CLIMBERS);
    let mut climbers =
        Vec::from_iter(starts.iter().map(|&start| (found[start], points.point(start).to_vec())));
    for climb in 0..CLIMBS {
        let reach = libm::ldexp(0.05, -climb);
        let mut points = Points::new(domain.dimension(), Vec::new());
        for (_, place) in climbers.iter().flat_map(|climber| [climber; TRIES]) {
            let near = place.iter().zip(&domain.axes).map(|(x, axis)| {
                (x + random.within(reach) * axis.length()).clamp(axis.low, axis.high)
            });
            points.extend(&Vec::from_iter(near));
        }
        let tried = errors(&points).into_iter().zip(points.iter()).zip(domain.in_shape(&points));
        for (index, ((error, place), is_in)) in tried.enumerate() {
            if is_in && error > climbers[index / TRIES].0 {
                climbers[index / TRIES] = (error, place.to_vec());
            }
        }
    }
    let (errors, places): (Vec<f64>, Vec<_>) = climbers.into_iter().unzip();
    (errors.into_iter().fold(0.0, f64::max), Points::new(domain.dimension(), places.concat()))
}
