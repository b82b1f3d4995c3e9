//! What one slab hands to the next: its mesh, and a guess.

use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Interval;

use crate::geometry::{Layout, Mesh};
use crate::least_squares::discretisation::{Basis, Interpolant, System};
use crate::least_squares::solving::{Solved, tails};
use crate::policy::marking;
use crate::policy::steps::{TOO_COARSE, TOO_FINE};
use crate::refinement::{Indicators, Slab};
use crate::weights::Weights;

/// Finer where this slab came near the tolerance over the `margin`, and coarser where it could have been.
pub fn mesh(
    system: &System,
    all: &[Solved],
    errors: &Indicators,
    time: usize,
    margin: f64,
) -> Mesh {
    let System { statement, basis, layout, tolerance, .. } = *system;
    let space = || (0..layout.bounds.len()).filter(|&axis| axis != time);
    let (too_fine, too_coarse) = (TOO_FINE / margin, TOO_COARSE / margin);
    let may_join = |joined: &[Interval], first: usize| {
        let halves = &layout.tiles[first..first + 2];
        let would_serve = |solved: &Solved| {
            let patch =
                Patch { bounds: joined.to_vec(), ..layout.patches()[halves[0].patches.start] };
            let each = halves.iter().map(|tile| solved.residuals[tile.patches.start].amplification);
            let amplification = each.fold(f64::INFINITY, f64::min);
            let weights =
                Interpolant { layout, basis, weights: &solved.weights }.onto(joined, &patch, basis);
            let tails = tails(&weights, basis, &solved.sizes);
            let weight = marking::weight(joined, &statement.bounds(), &statement.output_places);
            space().all(|axis| tails[axis] * amplification * weight < too_fine * tolerance)
        };
        halves.iter().all(|tile| !tile.is_cut && tile.patches.len() == 1)
            && errors.0[first..first + 2]
                .iter()
                .all(|error| space().all(|axis| error.sizes[axis] < too_fine))
            && all.iter().all(would_serve)
    };
    let mut mesh = layout.mesh.clone();
    mesh.coarsen(&layout.bounds, 0, &may_join);
    mesh.refine(&layout.bounds, &mut |tile| {
        let old = layout.overlapping(tile).first().map(|&patch| layout.tile_index(patch));
        let error = old.filter(|&old| layout.tiles[old].bounds == tile).map(|old| &errors.0[old]);
        let axes =
            space().filter(|&axis| error.is_some_and(|error| error.sizes[axis] > too_coarse));
        Mesh::halved(&Vec::from_iter(axes), tile)
    });
    mesh
}

/// A slab's solution, extrapolated `until` a later time. The high degrees in time grow fast outside
/// the slab, so the series is cut where its next two terms are least.
pub fn extrapolated(
    system: &System,
    slab: &Slab,
    instance: usize,
    time: usize,
    until: f64,
) -> Weights {
    let basis = system.basis;
    let (highest, degree_of) = (basis.degrees[time], basis.degree_along(time));
    let of_patch = |(patch, weights): (&Patch, &Vec<f64>)| {
        let place = patch.place_of(time, until).abs();
        let growth = place + (place * place - 1.0).max(0.0).sqrt();
        let mut weights = weights.clone();
        for weights in weights.chunks_mut(basis.functions()) {
            let mut sizes = vec![0.0; highest + 1];
            weights
                .iter()
                .enumerate()
                .for_each(|(index, weight)| sizes[degree_of(index)] += weight.abs());
            let error = |kept: usize| {
                (sizes[kept] + sizes[kept + 1] * growth) * libm::pow(growth, kept as f64)
            };
            let kept = (1..highest).min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(1);
            (0..weights.len())
                .filter(|&index| degree_of(index) >= kept)
                .for_each(|index| weights[index] = 0.0);
        }
        weights
    };
    let weights =
        &slab.layout.patches().iter().zip(&slab.weights[instance]).map(of_patch).collect();
    Interpolant { layout: &slab.layout, basis, weights }.onto_system(system)
}

/// A slab's values at one time, held constant on a later layout.
pub fn held(
    layout: &Layout,
    slab: &Slab,
    basis: &Basis,
    instance: usize,
    (time, at): (usize, f64),
) -> Weights {
    let of_patch = |(index, patch): (usize, &Patch)| {
        let mut flat = patch.clone();
        flat.bounds[time] = Interval::of([at]);
        Interpolant::of(slab, basis, instance).onto(&layout.tile_of(index).bounds, &flat, basis)
    };
    layout.patches().iter().enumerate().map(of_patch).collect()
}
