//! Expressions in a solution on a mesh. Their integrals and maxima go leaf by leaf, at each leaf's own reference points.

mod cut_simplex;
mod division;
mod integral;
mod piece;
mod pointwise;
mod reduction;
mod search;

use hcpinn_problem::expr::{Expr, Graph, Nonlocal, Over};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use crate::tiled::Tiled;
use division::Division;
use pointwise::{Pointwise, Solution};
use reduction::Reduction;

const POINTS_PER_TASK: usize = 256;

pub struct MeshFormula {
    /// Each may hold the earlier ones.
    reductions: Vec<Reduction>,
    columns: Pointwise,
}

impl MeshFormula {
    pub fn new(graph: &Graph, roots: &[Expr]) -> Self {
        // A term is newer than those in its body.
        let over_mesh = |(leaf, Nonlocal { body, over })| match over {
            Over::Mesh(over) => Some((leaf, (body, over))),
            _ => None,
        };
        let (leaves, terms): (Vec<_>, Vec<_>) =
            graph.nonlocals_in(&graph.with_bodies(roots)).into_iter().filter_map(over_mesh).unzip();
        let reduction = |(body, over)| Reduction::new(graph, body, over, &leaves);
        Self {
            reductions: terms.into_iter().map(reduction).collect(),
            columns: Pointwise::new(graph, roots, &leaves),
        }
    }

    /// How many columns it has.
    pub fn count(&self) -> usize {
        self.columns.count()
    }

    /// At a point's time and ranged parameters, with the values of so many of the first reductions.
    fn solution<'a>(
        &self,
        tiled: &'a Tiled,
        point: &'a [f64],
        count: usize,
        is_check: bool,
    ) -> Solution<'a> {
        let mut solution = Solution::new(tiled, point);
        for reduction in &self.reductions[..count] {
            let division = Division { reduction, solution: &solution, is_check };
            let value = match reduction.is_search {
                true => search::largest(division).map_or(f64::NEG_INFINITY, |peak| peak.value),
                false => integral::integral(division),
            };
            solution.reductions.push(value);
        }
        solution
    }

    /// Point by point. A point outside the mesh takes the polynomial of the nearest leaf.
    pub fn evaluate(&self, tiled: &Tiled, is_check: bool, points: &Points) -> Vec<f64> {
        let mesh = tiled.mesh.as_ref().expect("its problem has a mesh").subdivision.mesh();
        let beyond_space = |index: usize| {
            points.point(index)[mesh.dimension..tiled.degrees.len()]
                .iter()
                .map(|value| value.to_bits())
        };
        let mut order = Vec::from_iter(0..points.count());
        order.sort_by(|&a, &b| beyond_space(a).cmp(beyond_space(b)));
        let of_group = |group: &[usize]| {
            let solution =
                self.solution(tiled, points.point(group[0]), self.reductions.len(), is_check);
            let task = |batch: &[usize]| {
                let places =
                    Vec::from_iter(batch.iter().map(|&index| mesh.place_of(points.point(index))));
                self.columns.at_places(&solution, &places, true)
            };
            group.par_chunks(POINTS_PER_TASK).flat_map_iter(task).collect::<Vec<_>>()
        };
        let groups = order.par_chunk_by(|&a, &b| beyond_space(a).eq(beyond_space(b)));
        let sorted: Vec<f64> = groups.flat_map_iter(of_group).collect();
        let mut values = vec![0.0; sorted.len()];
        for (&index, row) in order.iter().zip(sorted.chunks(self.count().max(1))) {
            values[index * row.len()..][..row.len()].copy_from_slice(row);
        }
        values
    }

    /// Where its outermost term, a maximum, is reached, with the other inputs as in a point.
    pub fn place_of_maximum(
        &self,
        tiled: &Tiled,
        is_check: bool,
        point: &[f64],
    ) -> Option<Vec<f64>> {
        let (reduction, inner) = self.reductions.split_last().filter(|(last, _)| last.is_search)?;
        let solution = &self.solution(tiled, point, inner.len(), is_check);
        let peak = search::largest(Division { reduction, solution, is_check })?;
        let space = solution.mesh().dimension;
        Some([&peak.sample.map.origin[..space], &point[space..]].concat())
    }
}
