//! The path of a source that moves with time.
//!
//! Each round of refinement goes through all of time, and tiles that only just see a narrow source would need a dozen to resolve it.
//! So the first tiles are halved until it bends little within any, wherever it passes, and they grow steadily away from there.

use hcpinn_problem::expr::{Expr, Interval, Program};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Problem, Site};
use rayon::prelude::*;

use crate::geometry::{Mesh, can_halve};

/// The source is looked at in so many stretches of time, at that many times in each.
const STRETCHES: usize = 32;
const TIMES: usize = 16;
/// Between so many samples across a tile, its second differences may be that share of its range.
const SAMPLES: usize = 9;
const MOST_BEND: f64 = 0.3;
/// The tiles are halved so often at most, and not once there are that many.
const HALVINGS: usize = 5;
const MOST_TILES: usize = 4000;
/// The source passes through a tile where it has this share of its range. Any other may be so many times as wide as that one,
/// and wider still by so many times their distance.
const ON_THE_PATH: f64 = 0.3;
const GROWTH: f64 = 2.2;

/// One part of the data, which varies with both the place and the time.
pub struct Path {
    program: Program,
    span: Interval,
    /// In a condition: the axis and the place of its face.
    face: Option<(usize, f64)>,
}

impl Path {
    /// Of a problem that `Problem::in_space` has made, with no other range.
    pub fn all_in(problem: &Problem) -> Vec<Self> {
        let (graph, domain, time) =
            (problem.graph(), &problem.domain, problem.domain.coordinates());
        if problem.starts.is_empty() || domain.dimension() != time + 1 {
            return Vec::new();
        }
        let on_faces = problem.conditions.iter().filter_map(|set| {
            let Site::Face(face) = set.site else { return None };
            Some((set.mismatch, Some((face.axis, domain.position(face)))))
        });
        let moves = |&part: &Expr| {
            graph.varies_along(part, time) && (0..time).any(|axis| graph.varies_along(part, axis))
        };
        let of_relation = |(root, face): (Expr, Option<(usize, f64)>)| {
            graph.known_parts(&[graph.settled(root)]).into_iter().filter(moves).map(move |part| {
                Self {
                    program: graph.compile(&[part], &graph.coordinates(time + 1)),
                    span: domain.axes[time].span(),
                    face,
                }
            })
        };
        problem
            .residuals
            .iter()
            .map(|&root| (root, None))
            .chain(on_faces)
            .flat_map(of_relation)
            .collect()
    }

    /// The tiles must already see the source. Returns those that it then passes through.
    pub fn resolve(
        &self,
        domain: &Domain,
        mesh: &mut Mesh,
        bounds: &[Interval],
    ) -> Vec<Vec<Interval>> {
        let tiles = mesh.flattened(bounds).0;
        let range = tiles.iter().fold(0.0, |range, tile| self.survey(tile, range).0.max(range));
        if range == 0.0 || !range.is_finite() {
            return Vec::new();
        }
        halve(mesh, bounds, HALVINGS, |tile| self.axes_to_halve(domain, tile, range));
        let is_passed =
            |tile: &Vec<Interval>| self.survey(tile, ON_THE_PATH * range).0 > ON_THE_PATH * range;
        mesh.flattened(bounds).0.into_par_iter().filter(is_passed).collect()
    }

    fn axes_to_halve(&self, domain: &Domain, tile: &[Interval], range: f64) -> Vec<usize> {
        let (_, bends) = self.survey(tile, MOST_BEND * range / 2.0);
        let is_bent = |axis: usize| bends[axis] > MOST_BEND * range;
        // What enters through a face spreads about as deep as it is wide.
        let is_too_deep = |axis: usize| {
            self.face.is_some_and(|face| face.0 == axis)
                && (0..tile.len())
                    .any(|other| is_bent(other) && tile[other].width() <= tile[axis].width())
        };
        (0..tile.len())
            .filter(|&axis| (is_bent(axis) || is_too_deep(axis)) && can_halve(domain, tile, axis))
            .collect()
    }

    /// The widest range that it has in a tile at any time, and its largest second difference along each axis.
    /// The times at which its range is surely under `least` are left out.
    fn survey(&self, tile: &[Interval], least: f64) -> (f64, Vec<f64>) {
        let (mut range, mut bends, mut tile) = (0.0f64, vec![0.0f64; tile.len()], tile.to_vec());
        match self.face {
            Some((axis, at)) if tile[axis].contains(at) => tile[axis] = Interval::of([at]),
            Some(_) => return (range, bends),
            None => {}
        }
        let time = |index: usize| {
            self.span.low + self.span.width() * index as f64 / (STRETCHES * TIMES) as f64
        };
        let may_count = |first: usize, last: usize| {
            let inputs = [&tile[..], &[Interval::of([time(first), time(last)])]].concat();
            self.program.bounds(&inputs)[self.program.outputs[0] as usize].width() > least
        };
        let counts =
            Vec::from_iter(tile.iter().map(|span| if span.width() > 0.0 { SAMPLES } else { 1 }));
        let stride = |axis: usize| counts[..axis].iter().product::<usize>();
        let stretches = (0..STRETCHES)
            .map(|it| (it * TIMES, (it + 1) * TIMES))
            .filter(|it| may_count(it.0, it.1));
        for index in
            stretches.flat_map(|(first, last)| first..=last).filter(|&it| may_count(it, it))
        {
            let place = |point: usize, axis: usize| {
                tile.get(axis).map_or(time(index), |span| {
                    span.low
                        + span.width() * (point / stride(axis) % counts[axis]) as f64
                            / (SAMPLES - 1) as f64
                })
            };
            let values =
                self.program.evaluate(&Points::from_fn(tile.len() + 1, stride(tile.len()), place));
            range = range.max(Interval::of(values.iter().copied()).width());
            for (axis, bend) in bends.iter_mut().enumerate() {
                let step = stride(axis);
                let firsts = (0..values.len())
                    .filter(|point| point / step % counts[axis] + 2 < counts[axis]);
                let each = firsts
                    .map(|it| (values[it] - 2.0 * values[it + step] + values[it + 2 * step]).abs());
                *bend = each.fold(*bend, f64::max);
            }
        }
        (range, bends)
    }
}

/// Halves tiles until they grow only steadily away from some that a source passes through.
pub fn grade(domain: &Domain, mesh: &mut Mesh, bounds: &[Interval], passed: &[Vec<Interval>]) {
    halve(mesh, bounds, usize::MAX, |tile| {
        let is_too_wide = |axis: usize, other: &Vec<Interval>| {
            let gaps = tile.iter().zip(other).map(|(a, b)| (a.low - b.high).max(b.low - a.high));
            tile[axis].width() > GROWTH * (other[axis].width() + gaps.fold(0.0, f64::max))
        };
        let axes = (0..tile.len()).filter(|&axis| can_halve(domain, tile, axis));
        axes.filter(|&axis| passed.iter().any(|other| is_too_wide(axis, other))).collect()
    });
}

/// At most so often, along the axes that each tile asks for.
fn halve(
    mesh: &mut Mesh,
    bounds: &[Interval],
    times: usize,
    axes_of: impl Fn(&[Interval]) -> Vec<usize> + Sync,
) {
    for _ in 0..times {
        let axes: Vec<_> = mesh.flattened(bounds).0.par_iter().map(|tile| axes_of(tile)).collect();
        let count: usize = axes.iter().map(|it| 1 << it.len()).sum();
        if count == axes.len() || count > MOST_TILES {
            return;
        }
        let mut axes = axes.iter();
        mesh.refine(bounds, &mut |tile| Mesh::halved(axes.next().map_or(&[], Vec::as_slice), tile));
    }
}
