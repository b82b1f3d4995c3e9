//! Points in a domain. None of them depends on the seed.

use std::f64::consts::PI;
use std::ops::Range;

use rayon::prelude::*;

use super::sequences::{Kronecker, halton, wrapped};
use super::{Domain, Role, Shape, Site};
use crate::mesh::ElementMesh;
use crate::points::{PART_POINTS, Points};

/// A grid with fewer points than this along an axis sees less than scattered points do.
const COARSEST_GRID: usize = 8;
/// In a shape, one point in this many lies just inside its boundary, as Chebyshev's do in a box.
const RIM_SHARE: usize = 4;
/// How far inside, beside the box.
const RIM_DEPTH: f64 = 2e-3;
/// A grid over a thinner shape would be too large, and scattered points take its place.
const LEAST_FILLED: f64 = 1.0 / 1024.0;
/// How many points check a condition.
const CHECK_POINTS: usize = 128;
/// How many points are tried on a site, before it counts as lying outside the shape.
const MOST_TRIES: usize = 1 << 14;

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
        let filled = domain.shape.as_ref().map_or(1.0, |shape| shape.filled.max(LEAST_FILLED));
        let counts = grid_shape((count as f64 / filled) as usize, domain.dimension());
        let crowd = crowding(domain);
        let crowded = |index, axis| crowd(axis, halton(index, axis));
        let points = match (self, &domain.shape) {
            (Self::Auto, Some(shape)) => {
                let mut points = rim(shape, domain, count / RIM_SHARE, RIM_DEPTH);
                points.append(&inside(domain, count - points.count(), crowded));
                points
            }
            (Self::Auto, None)
                if counts.iter().any(|&along| along < COARSEST_GRID) && counts.len() > 1 =>
            {
                inside(domain, count, crowded)
            }
            (Self::Halton, _) => inside(domain, count, halton),
            _ => {
                let points =
                    grid(domain, &counts, 0..counts.iter().product(), |axis, i, n| match self {
                        _ if domain.axes[axis].role == Role::Periodic => (i + 0.5) / n,
                        Self::Uniform => (i + 1.0) / (n + 1.0),
                        _ => crowd_ends((i + 0.5) / n),
                    });
                let is_inside = strictly_inside(domain, &points);
                points.filter(|index| is_inside[index])
            }
        };
        // A coarse grid can miss a shape altogether.
        if points.count() == 0 { Self::Halton.points(domain, count) } else { points }
    }
}

/// An even grid that includes the faces, less what is outside the shape; the last coordinate runs fastest.
/// It comes in parts, so that a fine one need not fit in memory.
pub fn closed_grid(domain: &Domain, per_axis: usize) -> impl Iterator<Item = Points> {
    closed_grid_of(domain, vec![per_axis; domain.dimension()])
}

/// The same with a count for each axis.
pub fn closed_grid_of(domain: &Domain, shape: Vec<usize>) -> impl Iterator<Item = Points> {
    let count = shape.iter().product();
    let parts = (0..count).step_by(PART_POINTS).map(move |first| {
        let points = grid(domain, &shape, first..count.min(first + PART_POINTS), |_, i, n| {
            if n > 1.0 { i / (n - 1.0) } else { 0.5 }
        });
        let is_in = domain.in_shape(&points);
        points.filter(|index| is_in[index])
    });
    parts.filter(|points| points.count() > 0)
}

/// A few thousand points that reach every face and corner, for finding the range of an expression.
pub fn spanning(domain: &Domain) -> Points {
    let mut points = held_out(domain, 1024);
    let per_axis = libm::pow(4096.0, 1.0 / domain.dimension() as f64).clamp(2.0, 65.0) as usize;
    closed_grid(domain, per_axis).for_each(|part| points.append(&part));
    points
}

/// The middle of the box.
pub fn centre(domain: &Domain) -> Points {
    scattered(domain, 1, |_, _| 0.5)
}

/// Evenly spread points that no training set shares.
pub fn held_out(domain: &Domain, count: usize) -> Points {
    let sequence = Kronecker::new(domain.dimension());
    inside(domain, count, |index, axis| sequence.at(index, axis))
}

/// Points to add to a training set, of which each `round` has its own.
pub fn candidates(domain: &Domain, count: usize, round: usize) -> Points {
    let sequence = Kronecker::new(domain.dimension());
    let crowd = crowding(domain);
    let shifts = Vec::from_iter((0..domain.dimension()).map(|axis| halton(round, axis)));
    inside(domain, count, |index, axis| {
        crowd(axis, wrapped(sequence.at(index, axis) + shifts[axis]))
    })
}

/// Held-out points that crowd towards the faces, where thin layers hide, with weights whose
/// weighted mean is a mean over the domain.
pub fn held_out_near_faces(domain: &Domain, count: usize) -> (Points, Vec<f64>) {
    let sequence = Kronecker::new(domain.dimension());
    let crowd = crowding(domain);
    let points = inside(domain, count, |index, axis| crowd(axis, sequence.at(index, axis)));
    // The slope of `crowd_ends`, by its result.
    let weight = |point: &[f64]| {
        let crowded = (0..domain.dimension()).filter(|&axis| is_crowded(domain, axis));
        let fractions =
            crowded.map(|axis| (point[axis] - domain.axes[axis].low) / domain.axes[axis].length());
        fractions.map(|fraction| PI * (fraction * (1.0 - fraction)).max(0.0).sqrt()).product()
    };
    let weights = points.iter().map(weight).collect();
    (points, weights)
}

/// Points in ever thinner strips along a shape's borders, where a layer could hide from those that
/// fill it. Each strip comes with about the share of the shape that it stands for. `spread` are held-out points.
pub fn strips(domain: &Domain, spread: &Points) -> Vec<(Points, f64)> {
    const DEPTHS: [f64; 4] = [1e-3, 1e-4, 1e-5, 1e-6];
    let Some(shape) = &domain.shape else { return Vec::new() };
    let mut area = 10.0 / shape.filled;
    // A round shape fills little of a box with many coordinates, and has as little of its area. So the points in the first strip show that.
    if domain.has_many_coordinates() {
        const MARGIN: f64 = 4.0;
        let within = shape.depths(spread).into_iter().filter(|&depth| depth < DEPTHS[0]).count();
        let share = MARGIN * (within + 1) as f64 / spread.count() as f64;
        area = if share < 1.0 { area.min(share / DEPTHS[0]) } else { area };
    }
    DEPTHS.map(|depth| (rim(shape, domain, 256, depth), (area * depth).min(1.0))).into()
}

/// Up to `count` points at this depth inside the borders, and the faces that the shape cuts.
fn rim(shape: &Shape, domain: &Domain, count: usize, depth: f64) -> Points {
    let sites = domain
        .sites()
        .filter(|site| !matches!(site, Site::Face(face) if !domain.is_shaped(face.axis)));
    // The borders of a mesh have no level to step along.
    let sites = Vec::from_iter(sites.filter(|_| domain.mesh().is_none()));
    let mut rim = Points::new(domain.dimension(), Vec::new());
    for site in &sites {
        let mut points = training_on(domain, site, count / sites.len());
        match *site {
            Site::Border(index) => shape.borders[index].level.step_in(&mut points, depth),
            Site::Face(face) => {
                let fraction = if face.is_high { 1.0 - depth } else { depth };
                points = points.with_coordinate(face.axis, domain.axes[face.axis].at(fraction));
            }
            Site::Point(_) => {}
        }
        let depths = shape.depths(&points);
        rim.append(
            &points.filter(|index| {
                depths[index] > depth / 2.0 && domain.surrounds(points.point(index))
            }),
        );
    }
    rim.first(count)
}

/// Points at which to check a condition: spread over its site, and clear of that site's edges.
pub fn on_site(domain: &Domain, site: &Site) -> Points {
    held_out_on(domain, site, CHECK_POINTS)
}

/// Up to `count` such points.
pub fn held_out_on(domain: &Domain, site: &Site, count: usize) -> Points {
    let sequence = Kronecker::new(domain.dimension());
    spread_over(domain, site, count, |index, axis| sequence.at(index, axis))
}

/// Up to `count` other points on a site, at which to train.
pub fn training_on(domain: &Domain, site: &Site, count: usize) -> Points {
    spread_over(domain, site, count, halton)
}

fn spread_over(
    domain: &Domain,
    site: &Site,
    count: usize,
    fraction: impl Fn(usize, usize) -> f64 + Sync,
) -> Points {
    let count = match site {
        Site::Point(held) if held.len() == domain.dimension() => count.min(1),
        Site::Face(_) if domain.dimension() == 1 => count.min(1),
        _ => count,
    };
    if let Some((mesh, border)) = domain.mesh().zip(domain.mesh_border(site)) {
        return on_mesh((domain, mesh), count, fraction, mesh.spread_over(&border.faces));
    } else if let (Some(_), &Site::Face(face)) = (domain.mesh(), site) {
        return inside(domain, count, fraction).with_coordinate(face.axis, domain.position(face));
    }
    let mut found = Points::new(domain.dimension(), Vec::new());
    let mut tried = 0;
    let crowd = crowding(domain);
    while found.count() < count && (tried < MOST_TRIES || tried < 64 * found.count()) {
        let batch = count.max(tried);
        let points = scattered(domain, batch, |index, axis| {
            crowd(axis, fraction(tried + index, axis)).clamp(1e-6, 1.0 - 1e-6)
        });
        tried += batch;
        if let Some((composite, cover)) = domain.composite().zip(domain.cover_of(site)) {
            found.append(&cover.gathered(&composite.surfaces, points));
            continue;
        }
        let points = match (site, &domain.shape) {
            (Site::Face(face), _) => points.with_coordinate(face.axis, domain.position(*face)),
            (Site::Point(held), _) => held
                .iter()
                .fold(points, |points, &(axis, value)| points.with_coordinate(axis, value)),
            (&Site::Border(index), Some(shape)) => shape.onto_border(domain, index, points),
            (Site::Border(_), None) => break,
        };
        let is_in = domain.in_shape(&points);
        found.append(&points.filter(|index| is_in[index]));
    }
    found.first(count)
}

/// Evenly spread points of the whole box.
pub fn in_box(domain: &Domain, count: usize) -> Points {
    scattered(domain, count, halton)
}

/// The first `count` points of a sequence that are strictly inside.
fn inside(domain: &Domain, count: usize, fraction: impl Fn(usize, usize) -> f64 + Sync) -> Points {
    const LARGEST_BATCH: usize = 1 << 16;
    if domain.shape.is_none() {
        return scattered(domain, count, fraction);
    } else if let Some(mesh) = domain.mesh() {
        return on_mesh((domain, mesh), count, fraction, |fractions| mesh.spread_inside(fractions));
    }
    let mut found = Points::new(domain.dimension(), Vec::new());
    let mut tried = 0;
    while found.count() < count {
        let batch = count.max(tried).min(LARGEST_BATCH);
        let fraction = |index, axis| fraction(tried + index, axis);
        let points = match domain.composite() {
            Some(composite) => {
                composite.volume.gathered(&composite.surfaces, scattered(domain, batch, fraction))
            }
            None => within_curves(domain, batch, fraction),
        };
        let is_inside = strictly_inside(domain, &points);
        found.append(&points.filter(|index| is_inside[index]));
        tried += batch;
    }
    found.first(count)
}

/// Of `count` points of the box, those that meet every inequality. A ball of ten coordinates keeps one in 400.
fn within_curves(
    domain: &Domain,
    count: usize,
    fraction: impl Fn(usize, usize) -> f64 + Sync,
) -> Points {
    const PART: usize = 2048;
    let of_part = |first: usize| {
        let points =
            scattered(domain, PART.min(count - first), |index, axis| fraction(first + index, axis));
        let curves = domain.shape.iter().flat_map(|shape| &shape.curves);
        curves.fold(points, |points, (_, level)| level.positive_among(&points))
    };
    let parts: Vec<Points> = (0..count).into_par_iter().step_by(PART).map(of_part).collect();
    let mut kept = Points::new(domain.dimension(), Vec::new());
    parts.iter().for_each(|part| kept.append(part));
    kept
}

/// `spread` takes a point of the unit cube to the mesh.
fn on_mesh(
    (domain, mesh): (&Domain, &ElementMesh),
    count: usize,
    fraction: impl Fn(usize, usize) -> f64,
    spread: impl Fn([f64; 3]) -> [f64; 3],
) -> Points {
    let along = |index, axis| if axis < mesh.dimension { fraction(index, axis) } else { 0.0 };
    let place = |index| spread([0, 1, 2].map(|axis| along(index, axis)));
    let mut points = scattered(domain, count, &fraction);
    for (index, point) in points.iter_mut().enumerate() {
        point[..mesh.dimension].copy_from_slice(&place(index)[..mesh.dimension]);
    }
    points
}

/// For each point, whether it is clear of every face and border.
pub fn is_inside(domain: &Domain, points: &Points) -> Vec<bool> {
    points
        .iter()
        .zip(strictly_inside(domain, points))
        .map(|(point, in_shape)| in_shape && domain.surrounds(point))
        .collect()
}

fn strictly_inside(domain: &Domain, points: &Points) -> Vec<bool> {
    match &domain.shape {
        Some(shape) => shape.depths(points).into_iter().map(|depth| depth > 1e-9).collect(),
        None => vec![true; points.count()],
    }
}

/// Whether points crowd towards the ends of an axis: not if it has none, or a shape cuts them off.
/// With many coordinates, crowding along each would leave the middle empty.
fn is_crowded(domain: &Domain, axis: usize) -> bool {
    domain.axes[axis].role != Role::Periodic
        && !domain.is_shaped(axis)
        && !domain.has_many_coordinates()
}

/// From an axis and an even fraction of it to the fraction at which the point lies.
fn crowding(domain: &Domain) -> impl Fn(usize, f64) -> f64 {
    let is_crowded = Vec::from_iter((0..domain.dimension()).map(|axis| is_crowded(domain, axis)));
    move |axis, fraction| if is_crowded[axis] { crowd_ends(fraction) } else { fraction }
}

/// Maps even fractions to Chebyshev's.
fn crowd_ends(fraction: f64) -> f64 {
    let sine = libm::sin(PI / 2.0 * fraction);
    (sine * sine).clamp(1e-12, 1.0 - 1e-12)
}

/// Counts along each axis that differ by at most one, with the product nearest to `count`.
fn grid_shape(count: usize, dimension: usize) -> Vec<usize> {
    let mut shape = vec![1; dimension];
    let mut axis = 0;
    loop {
        let now: usize = shape.iter().product();
        if (now / shape[axis] * (shape[axis] + 1)).abs_diff(count) >= now.abs_diff(count) {
            return shape;
        }
        shape[axis] += 1;
        axis = (axis + 1) % dimension;
    }
}

/// `fraction(axis, i, n)` places the i-th of the n points along an axis.
fn grid(
    domain: &Domain,
    shape: &[usize],
    part: Range<usize>,
    fraction: impl Fn(usize, f64, f64) -> f64,
) -> Points {
    scattered(domain, part.len(), |index, axis| {
        let step: usize = shape[axis + 1..].iter().product();
        fraction(axis, ((part.start + index) / step % shape[axis]) as f64, shape[axis] as f64)
    })
}

fn scattered(domain: &Domain, count: usize, fraction: impl Fn(usize, usize) -> f64) -> Points {
    Points::from_fn(domain.dimension(), count, |index, axis| {
        domain.axes[axis].at(fraction(index, axis))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Axis;

    fn cube(dimension: usize) -> Domain {
        Domain {
            axes: vec![
                Axis {
                    name: "x".into(),
                    low: -1.0,
                    high: 3.0,
                    role: Role::Bounded,
                    open: None
                };
                dimension
            ],
            geometry: crate::expr::Geometry::Cartesian,
            shape: None,
        }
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
            let points = sampling.points(&cube(dimension), 300);
            let held_out = held_out(&cube(dimension), 300);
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
