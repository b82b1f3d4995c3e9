//! A solution in the basis of a stored model, with the fluxes that the method conserves.

use hcpinn_algebra::{Matrix, add_scaled};
use hcpinn_model::tiled::{Elements, Tiled};
use rayon::prelude::*;

use super::equilibration::{LEAST_STORED_DEGREE, Profiles};
use super::legendre::{legendre, place_in_grid};
use super::{Hybrid, transfer};
use crate::geometry::Layout;
use crate::interpolation::{Line, transform};
use crate::ranges::Instances;
use crate::refinement::{Slab, Solution};
use crate::weights::Weights;

impl Hybrid<'_> {
    /// One for each mode, or else just one.
    pub(super) fn stored(&self, solution: &Solution) -> Vec<Tiled> {
        let instances = &Instances::new(&self.statement.domain, &[], &[]);
        let slab @ Slab { layout, .. } = &solution.slabs[0];
        let degrees = Vec::from_iter(transfer::degrees(slab).into_iter().map(|degree| degree + 1));
        let mismatches =
            |index: usize| solution.mismatches.get(index).map_or(&[][..], Vec::as_slice);
        let each = slab.weights[..slab.weights.len() - solution.guards.len()].iter().enumerate();
        if let Some(subdivision) = &layout.subdivision {
            let on_mesh = |(index, weights): (usize, &Weights)| {
                let mut weights = weights.concat();
                let changes = mismatches(index).concat();
                add_scaled(&mut weights[..changes.len()], 1.0, &changes);
                // A run that failed still leaves a model that opens.
                weights.iter_mut().filter(|weight| !weight.is_finite()).for_each(|it| *it = 0.0);
                Tiled::on_mesh(subdivision.clone(), degrees.clone(), weights)
            };
            return each.map(on_mesh).collect();
        }
        let highest = degrees.iter().copied().fold(LEAST_STORED_DEGREE, usize::max);
        let on_grids = |(index, weights)| self.on_grids(slab, weights, mismatches(index), highest);
        let stored = Slab {
            weights: each.map(on_grids).collect(),
            layout: layout.clone(),
            start: None,
            least_sizes: slab.least_sizes.clone(),
        };
        let elements = elements_of(layout);
        let degrees = vec![highest; self.spaces.dimension];
        let each = Solution::of(vec![stored]).to_tiled(self.statement, &degrees, instances);
        each.into_iter().map(|tiled| Tiled { elements, ..tiled }).collect()
    }

    /// With every product of functions up to one degree along each axis.
    fn on_grids(
        &self,
        slab: &Slab,
        weights: &Weights,
        mismatches: &[Vec<f64>],
        highest: usize,
    ) -> Weights {
        let (dimension, unknowns) = (self.spaces.dimension, self.statement.unknowns);
        let (degrees, map, profiles) =
            (transfer::degrees(slab), in_the_family(highest), Profiles::new(highest));
        let of_patch = |(patch, weights): (usize, &Vec<f64>)| {
            let indices = &self.spaces.on_box(degrees[patch] + 1).indices;
            let mismatches = mismatches.get(patch).map_or(&[][..], Vec::as_slice);
            let (changes, at_faces) = mismatches.split_at(weights.len().min(mismatches.len()));
            let mut weights = weights.clone();
            add_scaled(&mut weights[..changes.len()], 1.0, changes);
            let each = at_faces.len() / unknowns;
            let of_unknown = |(unknown, weights): (usize, &[f64])| {
                let mending =
                    profiles.terms(indices, dimension, &at_faces[unknown * each..][..each]);
                let mut grid = vec![0.0; (highest + 1).pow(dimension as u32)];
                for (index, weight) in
                    indices.iter().copied().zip(weights.iter().copied()).chain(mending)
                {
                    grid[place_in_grid(&index[..dimension], highest + 1)] += weight;
                }
                transform(&grid, vec![&map; dimension])
            };
            weights.chunks(indices.len()).enumerate().flat_map(of_unknown).collect()
        };
        weights.par_iter().enumerate().map(of_patch).collect()
    }
}

pub fn elements_of(layout: &Layout) -> Elements {
    if layout.tiles.iter().any(|tile| tile.is_cut) { Elements::CutHybrid } else { Elements::Hybrid }
}

/// A row for each of Legendre's polynomials: its weights in a stored model's functions.
fn in_the_family(highest: usize) -> Matrix<f64> {
    let line = Line::new(highest);
    let columns =
        Vec::from_iter(line.nodes.iter().map(|&node| Vec::from_iter(legendre(node, highest))));
    let values = Matrix::from_fn(highest + 1, highest + 1, |degree, node| columns[node][degree]);
    let mut map = line.weights_of(&values);
    // An offset must bring no rounding into the slopes.
    let constant = map.row_mut(0).iter_mut().enumerate();
    constant.for_each(|(function, weight)| *weight = f64::from(function == 0));
    map
}
