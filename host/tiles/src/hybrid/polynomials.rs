//! Carries the tiles' polynomials to finer tiles, and into the basis of a stored model.

use hcpinn_algebra::Matrix;
use hcpinn_model::tiled::Patch;
use rayon::prelude::*;

use super::equilibration::{LEAST_STORED_DEGREE, Profiles};
use super::legendre::{Spaces, legendre, times};
use crate::geometry::Layout;
use crate::interpolation::{Line, transform};
use crate::ranges::Instance;
use crate::refinement::{Slab, Solution};
use crate::statement::{Located, Statement};
use crate::weights::Weights;

/// Each tile's degree, which its number of weights tells.
pub fn degrees(spaces: &Spaces, slab: &Slab) -> Vec<usize> {
    slab.weights[0]
        .iter()
        .map(|weights| spaces.degree_of(weights.len() / slab.least_sizes.len()) - 1)
        .collect()
}

pub fn guess(
    statement: &Statement,
    spaces: &Spaces,
    layout: &Layout,
    degree: usize,
    instance: &Instance,
) -> Weights {
    let space = spaces.on_box(degree + 1);
    let of_unknown = |values: &Vec<f64>| {
        // A constant must have no slope at all, not even rounding.
        let mut weights = space.moments(
            &Vec::from_iter(values.iter().map(|value| value - values[0])),
            space.indices.len(),
        );
        weights[0] += values[0];
        weights
    };
    let of_patch = |patch| {
        statement
            .values
            .guess_at(&Located::in_patch(patch, &space.places), instance)
            .iter()
            .flat_map(of_unknown)
            .collect()
    };
    layout.patches().iter().map(of_patch).collect()
}

/// For each patch of a layout, the one of a coarser layout that holds it.
pub fn parents(coarser: &Layout, layout: &Layout) -> Vec<usize> {
    let middle = |patch: &Patch| Vec::from_iter(patch.bounds.iter().map(|span| span.middle()));
    layout
        .patches()
        .iter()
        .map(|patch| coarser.tiling.locate(&middle(patch), patch.material))
        .collect()
}

/// A solution, on a layout that is at least as fine and with these degrees.
pub fn projected(spaces: &Spaces, slab: &Slab, layout: &Layout, degrees: &[usize]) -> Weights {
    let old_degrees = self::degrees(spaces, slab);
    let of_patch = |((patch, parent), degree): ((&Patch, usize), &usize)| {
        let onto = &spaces.on_box(degree + 1).indices;
        let map = spaces.restriction(
            &slab.layout.patches()[parent],
            old_degrees[parent] + 1,
            &patch.bounds,
            onto,
        );
        slab.weights[0][parent]
            .chunks(map.columns())
            .flat_map(|weights| times(&map, weights))
            .collect()
    };
    layout
        .patches()
        .par_iter()
        .zip(parents(&slab.layout, layout))
        .zip(degrees)
        .map(of_patch)
        .collect()
}

/// The solution with every product of functions up to one degree along each axis, and that degree.
pub fn stored(spaces: &Spaces, solution: &Solution) -> (Solution, usize) {
    let slab = &solution.slabs[0];
    let degrees = degrees(spaces, slab);
    let highest = degrees.iter().max().map_or(0, |degree| degree + 1).max(LEAST_STORED_DEGREE);
    let line = Line::new(highest);
    let columns =
        Vec::from_iter(line.nodes.iter().map(|&node| Vec::from_iter(legendre(node, highest))));
    let mut map = line.weights_of(&Matrix::from_fn(highest + 1, highest + 1, |degree, node| {
        columns[node][degree]
    }));
    // An offset must bring no rounding into the slopes.
    map.row_mut(0)
        .iter_mut()
        .enumerate()
        .for_each(|(function, weight)| *weight = f64::from(function == 0));
    let profiles = Profiles::new(highest);
    let of_patch = |(patch, weights): (usize, &Vec<f64>)| {
        let indices = &spaces.on_box(degrees[patch] + 1).indices;
        let mismatches = solution.mismatches.get(patch).map_or(&[][..], Vec::as_slice);
        let each = mismatches.len() / slab.least_sizes.len();
        let of_unknown = |(unknown, weights): (usize, &[f64])| {
            let mended =
                profiles.terms(indices, spaces.dimension, &mismatches[unknown * each..][..each]);
            let mut grid = vec![0.0; (highest + 1).pow(spaces.dimension as u32)];
            for (index, weight) in
                indices.iter().copied().zip(weights.iter().copied()).chain(mended)
            {
                grid[index[..spaces.dimension]
                    .iter()
                    .fold(0, |place, degree| place * (highest + 1) + degree)] += weight;
            }
            transform(&grid, vec![&map; spaces.dimension])
        };
        weights.chunks(indices.len()).enumerate().flat_map(of_unknown).collect()
    };
    let weights = vec![slab.weights[0].par_iter().enumerate().map(of_patch).collect()];
    let slab = Slab {
        weights,
        layout: slab.layout.clone(),
        start: None,
        least_sizes: slab.least_sizes.clone(),
    };
    (Solution::of(vec![slab]), highest)
}
