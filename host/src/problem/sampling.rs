//! Points in a domain. None of them depends on the seed.

use std::f64::consts::PI;
use std::ops::Range;

use super::{Domain, Face, MOST_COORDINATES};
use crate::points::Points;

const PRIMES: [usize; MOST_COORDINATES] = [2, 3, 5, 7, 11, 13];
/// A grid with fewer points than this along an axis sees less than scattered points do.
const COARSEST_GRID: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    Auto,
    Chebyshev,
    Uniform,
    Halton,
}

impl Sampling {
    pub const NAMES: &[(&str, Self)] = &[
        ("auto", Self::Auto),
        ("chebyshev", Self::Chebyshev),
        ("uniform", Self::Uniform),
        ("halton", Self::Halton),
    ];

    /// About `count` training points, strictly inside. A grid takes the nearest count it can.
    pub fn points(self, domain: &Domain, count: usize) -> Points {
        let shape = grid_shape(count, domain.dimension());
        let whole = 0..shape.iter().product();
        match self {
            Self::Auto if shape.iter().any(|&along| along < COARSEST_GRID) && shape.len() > 1 => {
                scattered(domain, count, |index, axis| {
                    crowd_ends(radical_inverse(index + 1, PRIMES[axis]))
                })
            }
            Self::Auto | Self::Chebyshev => {
                grid(domain, &shape, whole, |i, n| crowd_ends((i + 0.5) / n))
            }
            Self::Uniform => grid(domain, &shape, whole, |i, n| (i + 1.0) / (n + 1.0)),
            Self::Halton => {
                scattered(domain, count, |index, axis| radical_inverse(index + 1, PRIMES[axis]))
            }
        }
    }
}

/// An even grid that includes the faces; the last coordinate runs fastest.
/// It comes in parts, so that a fine one need not fit in memory.
pub fn closed_grid(domain: &Domain, per_axis: usize) -> impl Iterator<Item = Points> {
    const PART: usize = 1 << 15;
    let (shape, count) =
        (vec![per_axis; domain.dimension()], per_axis.pow(domain.dimension() as u32));
    (0..count).step_by(PART).map(move |first| {
        grid(domain, &shape, first..count.min(first + PART), |i, n| {
            if n > 1.0 { i / (n - 1.0) } else { 0.5 }
        })
    })
}

pub fn centre(domain: &Domain) -> Points {
    scattered(domain, 1, |_, _| 0.5)
}

/// Evenly spread points that no training set shares.
pub fn held_out(domain: &Domain, count: usize) -> Points {
    let sequence = Kronecker::new(domain.dimension());
    scattered(domain, count, |index, axis| sequence.at(index, axis))
}

/// Held-out points that crowd towards the faces, where thin layers hide, with weights whose
/// weighted mean is a mean over the domain.
pub fn held_out_near_faces(domain: &Domain, count: usize) -> (Points, Vec<f64>) {
    let sequence = Kronecker::new(domain.dimension());
    let weight = |index| {
        (0..domain.dimension())
            .map(|axis| PI / 2.0 * libm::sin(PI * sequence.at(index, axis)))
            .product()
    };
    (
        scattered(domain, count, |index, axis| crowd_ends(sequence.at(index, axis))),
        (0..count).map(weight).collect(),
    )
}

/// Points spread over a face, clear of its edges.
pub fn on_face(domain: &Domain, face: Face) -> Points {
    let count = if domain.dimension() == 1 { 1 } else { 128 };
    held_out_near_faces(domain, count).0.with_coordinate(face.axis, domain.position(face))
}

/// Maps even fractions to Chebyshev's.
fn crowd_ends(fraction: f64) -> f64 {
    let sine = libm::sin(PI / 2.0 * fraction);
    (sine * sine).clamp(1e-12, 1.0 - 1e-12)
}

/// Counts along each axis that differ by at most one, with the product nearest to `count`.
fn grid_shape(count: usize, dimension: usize) -> Vec<usize> {
    let (mut shape, mut axis) = (vec![1; dimension], 0);
    loop {
        let now: usize = shape.iter().product();
        if (now / shape[axis] * (shape[axis] + 1)).abs_diff(count) >= now.abs_diff(count) {
            return shape;
        }
        shape[axis] += 1;
        axis = (axis + 1) % dimension;
    }
}

/// `fraction(i, n)` places the i-th of the n points along an axis.
fn grid(
    domain: &Domain,
    shape: &[usize],
    part: Range<usize>,
    fraction: impl Fn(f64, f64) -> f64,
) -> Points {
    scattered(domain, part.len(), |index, axis| {
        let step: usize = shape[axis + 1..].iter().product();
        fraction(((part.start + index) / step % shape[axis]) as f64, shape[axis] as f64)
    })
}

fn scattered(domain: &Domain, count: usize, fraction: impl Fn(usize, usize) -> f64) -> Points {
    Points::from_fn(domain.dimension(), count, |index, axis| {
        domain.axes[axis].at(fraction(index, axis))
    })
}

fn radical_inverse(mut index: usize, base: usize) -> f64 {
    let (mut sum, mut place) = (0.0, 1.0);
    while index > 0 {
        place /= base as f64;
        sum += place * (index % base) as f64;
        index /= base;
    }
    sum
}

/// Multiples of the powers of 1/φ, where φᵈ⁺¹ = φ + 1: even, and irrational on every axis.
struct Kronecker([f64; MOST_COORDINATES]);

impl Kronecker {
    fn new(dimension: usize) -> Self {
        let ratio =
            (0..64).fold(2.0, |ratio: f64, _| libm::pow(ratio + 1.0, 1.0 / (dimension + 1) as f64));
        Self(std::array::from_fn(|axis| libm::pow(ratio, -((axis + 1) as f64))))
    }

    fn at(&self, index: usize, axis: usize) -> f64 {
        (0.5 + (index + 1) as f64 * self.0[axis]).fract()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Axis;

    fn cube(dimension: usize) -> Domain {
        Domain { axes: vec![Axis { name: "x".into(), low: -1.0, high: 3.0 }; dimension] }
    }

    #[test]
    fn a_grid_takes_the_nearest_count() {
        assert_eq!(grid_shape(98, 1), [98]);
        assert_eq!(grid_shape(400, 2), [20, 20]);
        assert_eq!(grid_shape(500, 2), [23, 22]);
        assert_eq!(grid_shape(512, 3), [8, 8, 8]);
        assert_eq!(grid_shape(1, 6), [1; 6]);
    }

    #[test]
    fn even_points_are_the_inner_ones_of_a_closed_grid() {
        assert_eq!(Sampling::Uniform.points(&cube(1), 3), Points::new(1, vec![0.0, 1.0, 2.0]));
        assert_eq!(
            closed_grid(&cube(2), 2).next().unwrap(),
            Points::new(2, vec![-1.0, -1.0, -1.0, 3.0, 3.0, -1.0, 3.0, 3.0])
        );
    }

    #[test]
    fn training_points_are_strictly_inside_and_never_held_out() {
        for (dimension, &(_, sampling)) in
            (1..=6).flat_map(|d| Sampling::NAMES.iter().map(move |s| (d, s)))
        {
            let (points, held_out) =
                (sampling.points(&cube(dimension), 300), held_out(&cube(dimension), 300));
            assert!(points.iter().flatten().all(|&x| -1.0 < x && x < 3.0));
            assert!(points.iter().all(|point| held_out.iter().all(|other| other != point)));
        }
    }

    #[test]
    fn weights_undo_the_crowding() {
        let (points, weights) = held_out_near_faces(&cube(2), 4000);
        let mean: f64 =
            points.iter().zip(weights).map(|(p, w)| w * p[0] * p[0] * p[1] / 4000.0).sum();
        assert!((mean - 7.0 / 3.0).abs() < 0.02, "{mean}");
    }
}
