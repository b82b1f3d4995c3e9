//! Points all over a domain, with faces, edges and corners among any first few.

use hcpinn_algebra::random::Random;
use hcpinn_model::Model;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Site, sampling};
use hcpinn_solver::stored::points_on_tiles;

/// The share of its coordinates that a point moves onto a face, for each point in turn.
const ONTO_FACES: [f64; 8] = [0.0, 0.35, 0.0, 0.7, 0.0, 0.35, 0.0, 0.0];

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
        .tiled()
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
    let is_in = domain.in_shape(&all);
    all.filter(|index| is_in[index])
}
