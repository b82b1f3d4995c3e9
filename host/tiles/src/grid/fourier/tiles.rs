//! The equal tiles that a field on a periodic grid is stored on.

use std::f64::consts::PI;

use hcpinn_algebra::{Matrix, add_scaled, gauss};
use hcpinn_model::tiled::{HIGHEST_DEGREE, function_count, legendre};
use hcpinn_problem::expr::Interval;

/// So many points of the grid along each axis may make a tile, which has one of those total degrees.
const POINTS: [usize; 7] = [2, 4, 6, 8, 12, 16, 24];
const DEGREES: [usize; 3] = [9, 11, HIGHEST_DEGREE];

#[derive(Clone, Copy)]
pub struct Tiles {
    pub points: usize,
    pub degree: usize,
    /// What they miss, in the root mean square.
    pub loss: f64,
}

impl Tiles {
    /// Those with the fewest weights that lose no more than is allowed, or else the best with no more weights than there is `room` for.
    /// Each mode has its radians from one node to the next along each axis, and its mean square.
    pub fn cheapest(
        nodes: &[Vec<f64>],
        (radians, powers): (&[Vec<f64>], &[f64]),
        allowed: f64,
        room: f64,
    ) -> Self {
        let sizes =
            POINTS.into_iter().filter(|points| nodes.iter().all(|it| it.len() % points == 0));
        let mut all =
            Vec::from_iter(sizes.flat_map(|points| DEGREES.map(|degree| (points, degree))));
        let weights = |&(points, degree): &(usize, usize)| {
            nodes
                .iter()
                .fold(function_count(nodes.len(), degree), |count, it| count * (it.len() / points))
        };
        all.sort_by_key(weights);
        all.truncate(all.partition_point(|tiles| weights(tiles) as f64 <= room).max(1));
        let negligible = allowed * allowed / 100.0 / powers.len() as f64;
        let mut best = Self { points: all[0].0, degree: all[0].1, loss: f64::INFINITY };
        for (points, degree) in all {
            let lost = |(mode, &power): (usize, &f64)| match power > negligible {
                true => {
                    power
                        * share_lost(
                            radians.iter().map(|it| it[mode] * points as f64 / 2.0),
                            degree,
                        )
                }
                false => power,
            };
            let loss = powers.iter().enumerate().map(lost).sum::<f64>().sqrt();
            if best.loss > allowed && loss < best.loss {
                best = Self { points, degree, loss };
            }
            if loss <= allowed {
                break;
            }
        }
        best
    }
}

/// Of a wave's mean square, where it has these radians to half a tile along each axis.
/// Along one, the square of Legendre's n-th weight is at most (2n + 1)·(θⁿ/(2n + 1)!!)².
fn share_lost(radians: impl Iterator<Item = f64>, degree: usize) -> f64 {
    const KEPT: usize = HIGHEST_DEGREE + 3;
    let mut by_degree: [f64; KEPT] = std::array::from_fn(|total| f64::from(total == 0));
    for radians in radians {
        let mut size = 1.0;
        let along: [f64; KEPT] = std::array::from_fn(|order| {
            let odd = (2 * order + 1) as f64;
            size *= if order > 0 { radians / odd } else { 1.0 };
            (odd * size * size).min(1.0)
        });
        by_degree = std::array::from_fn(|total| {
            (0..=total).map(|order| along[order] * by_degree[total - order]).sum()
        });
    }
    (by_degree[degree + 1] + by_degree[degree + 2]).min(1.0)
}

/// A row for each node: the weights of Legendre's on each tile in turn, for the sum of waves that is 1 there and 0 at the others.
pub fn onto_tiles(span: Interval, nodes: &[f64], points: usize, degree: usize) -> Matrix<f64> {
    let (count, rule) = (nodes.len(), gauss(degree + 2 * points));
    let offset = (nodes[0] - span.low) / span.width() * count as f64;
    let polynomials = Vec::from_iter(
        rule.iter().map(|&(place, _)| legendre::<1>((1.0 + place) / 2.0, degree, 0)[0]),
    );
    let on_the_first = |node: usize| {
        // Round the period the short way, so that no digit of the distance is lost.
        let node = node as f64 - if 2 * node > count + points { count as f64 } else { 0.0 };
        let mut weights = vec![0.0; degree + 1];
        for (&(place, share), polynomials) in rule.iter().zip(&polynomials) {
            let steps = points as f64 * (1.0 + place) / 2.0 - offset - node;
            let value = libm::sin(PI * (steps % 2.0))
                / (count as f64 * libm::tan(PI * steps / count as f64));
            add_scaled(
                &mut weights,
                share * if steps == 0.0 { 1.0 } else { value },
                &polynomials[..=degree],
            );
        }
        weights
    };
    let first = Vec::from_iter((0..count).map(on_the_first));
    Matrix::from_fn(count, count / points * (degree + 1), |node, column| {
        first[(node + count - column / (degree + 1) * points) % count][column % (degree + 1)]
    })
}
