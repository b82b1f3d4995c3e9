//! Hands the solution at the end of one window of time over to the elements of the next, which may be finer or coarser anywhere.
//!
//! It is the L2 projection, integrated over each overlap of an old element with a new one. So it conserves each unknown's integral, and misses no detail.

use hcpinn_algebra::{add_scaled, dot, gauss};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::element::{Element, sum_of_products};
use super::legendre::{degree_of, products, times, transposed_times};
use super::system::System;
use super::transfer::degrees;
use super::{Hybrid, cutting};
use crate::geometry::{Cloud, Layout, Mesh, can_halve};
use crate::policy::hp;
use crate::refinement::Slab;
use crate::weights::Weights;

/// The projection may lose this share of a round's aim. The elements are refined at most so often for that.
const OF_THE_AIM: f64 = 0.2;
const MOST_REFINEMENTS: usize = 24;
/// An old element is finer along an axis if it has less than this share of the new one's width.
const FINER: f64 = 0.75;

/// On one new element.
struct Projected {
    /// Each unknown's in turn.
    weights: Vec<f64>,
    /// The integral of the square of what it loses, relative to the unknowns' sizes.
    loss: f64,
    volume: f64,
}

/// The points of a rule on an overlap, by the new element's ξ, and each unknown's old values there.
struct Overlap {
    places: Cloud,
    values: Vec<Vec<f64>>,
}

impl Hybrid<'_> {
    /// Each cell's polynomials.
    pub(super) fn handed_over(&self, old: &Slab, system: &System) -> Weights {
        let each = system.cells.par_iter();
        each.map(|cell| self.projected(old, (system.layout, cell.index), &cell.element).weights)
            .collect()
    }

    /// Refines a layout and its degrees, until they hold the old solution well enough for an aim.
    pub(super) fn fit_for(
        &self,
        old: &Slab,
        (mut layout, mut degrees): (Layout, Vec<usize>),
        aim: f64,
    ) -> (Layout, Vec<usize>) {
        for _ in 0..MOST_REFINEMENTS {
            let of_patch = |(patch, &degree): (usize, &usize)| {
                let element =
                    Element::new(&self.statement.geometry, &self.spaces, &layout, patch, degree);
                let projected = element.map(|it| self.projected(old, (&layout, patch), &it));
                projected.map_or((0.0, 0.0), |it| (it.loss, it.volume))
            };
            let (losses, volumes): (Vec<f64>, Vec<f64>) =
                degrees.par_iter().enumerate().map(of_patch).unzip();
            let allowed = libm::pow(OF_THE_AIM * aim, 2.0) * volumes.iter().sum::<f64>();
            if losses.iter().sum::<f64>() <= allowed {
                break;
            }
            let is_marked = |patch: usize| losses[patch] > allowed / losses.len() as f64;
            (layout, degrees) = self.nearer_to(old, (&layout, degrees), is_marked);
        }
        (layout, degrees)
    }

    /// A marked element gains a degree, up to the highest of the old ones under it. If it has that, it is halved where those are finer.
    fn nearer_to(
        &self,
        old: &Slab,
        (layout, mut new_degrees): (&Layout, Vec<usize>),
        is_marked: impl Fn(usize) -> bool,
    ) -> (Layout, Vec<usize>) {
        let (statement, old_degrees) = (self.statement, degrees(old));
        let highest =
            hp::highest_degree(layout.bounds.len(), new_degrees.len(), statement.unknowns);
        let (mut mesh, mut tiles) = (layout.mesh.clone(), layout.tiles.iter());
        mesh.refine(&layout.bounds, &mut |bounds| {
            let tile = tiles.next().expect("the layout is of this mesh");
            let highest = if tile.is_cut { highest.min(hp::HIGHEST_IF_CUT) } else { highest };
            let under = old.layout.overlapping(bounds);
            let wanted = under.iter().map(|&it| old_degrees[it]).max().unwrap_or(0).min(highest);
            let is_finer = |&axis: &usize| {
                let width = |&patch: &usize| old.layout.tile_of(patch).bounds[axis].width();
                under.iter().map(width).any(|width| width < FINER * bounds[axis].width())
                    && can_halve(&statement.domain, bounds, axis)
            };
            let finer = Vec::from_iter((0..bounds.len()).filter(is_finer));
            let mut is_halved = false;
            for patch in tile.patches.clone().filter(|&patch| is_marked(patch)) {
                match new_degrees[patch] < wanted || finer.is_empty() {
                    true => new_degrees[patch] = (new_degrees[patch] + 1).min(highest),
                    false => is_halved = true,
                }
            }
            Mesh::halved(if is_halved { &finer } else { &[] }, bounds)
        });
        cutting::with_inherited_degrees(statement, mesh, (layout, &new_degrees))
    }

    fn projected(
        &self,
        old: &Slab,
        (layout, patch): (&Layout, usize),
        element: &Element,
    ) -> Projected {
        let overlaps = self.overlaps(old, (layout, patch), element.degree + 1);
        let tables = Vec::from_iter(overlaps.iter().map(|it| element.space.at(&it.places)));
        let volume: f64 = overlaps.iter().map(|it| it.places.measure()).sum();
        let mut found = Projected { weights: Vec::new(), loss: 0.0, volume };
        for (unknown, size) in old.least_sizes.iter().enumerate() {
            // An offset must bring no rounding into the slopes.
            let offset = overlaps.first().map_or(0.0, |it| it.values[unknown][0]);
            let changes = |overlap: &Overlap| {
                Vec::from_iter(overlap.values[unknown].iter().map(|it| it - offset))
            };
            let mut weights = vec![0.0; element.space.functions()];
            for (overlap, table) in overlaps.iter().zip(&tables) {
                let terms = sum_of_products([(&changes(overlap), &overlap.places.weights)]);
                add_scaled(&mut weights, 1.0 / volume, &times(table, &terms));
            }
            for (overlap, table) in overlaps.iter().zip(&tables) {
                let mut misses = changes(overlap);
                add_scaled(&mut misses, -1.0, &transposed_times(table, &weights));
                let squares = sum_of_products([(&misses, &misses)]);
                found.loss += dot(&overlap.places.weights, &squares) / (size * size);
            }
            weights[0] += offset;
            found.weights.extend(weights);
        }
        found
    }

    /// Of a new patch, whose polynomials have this degree, with each old one of its material.
    fn overlaps(
        &self,
        old: &Slab,
        (layout, patch): (&Layout, usize),
        degree: usize,
    ) -> Vec<Overlap> {
        let (tile, new) = (layout.tile_of(patch), &layout.patches()[patch]);
        let with = |other: usize| {
            let (old_tile, old_patch) = (old.layout.tile_of(other), &old.layout.patches()[other]);
            (old_patch.material == new.material).then_some(())?;
            let common = |(a, b): (&Interval, &Interval)| Interval {
                low: a.low.max(b.low),
                high: a.high.min(b.high),
            };
            let bounds = tile.bounds.iter().zip(&old_tile.bounds).map(common).collect();
            let weights = &old.weights[0][other];
            let count = weights.len() / self.statement.unknowns;
            let old_degree = degree_of(self.spaces.dimension, count);
            let points = self.rule_on(
                &Patch { bounds, material: new.material },
                degree.max(old_degree),
                tile.is_cut && old_tile.is_cut,
            )?;
            let places = |of: &Patch| points.map(|axis, at| of.place_of(axis, at));
            let table = products(&self.spaces.on_box(old_degree).indices, &places(old_patch).axes);
            let values = weights.chunks(count).map(|it| transposed_times(&table, it)).collect();
            Some(Overlap { places: places(new), values })
        };
        old.layout.overlapping(&tile.bounds).into_iter().filter_map(with).collect()
    }

    /// For products of two polynomials of a degree, on what a box holds of a material. `None` if that is nothing.
    fn rule_on(&self, patch: &Patch, degree: usize, may_be_cut: bool) -> Option<Cloud> {
        if may_be_cut {
            let mut clouds = self.statement.geometry.volumes(&patch.bounds, degree + 2);
            return clouds.remove(&Some(patch.material)).filter(|cloud| cloud.count() > 0);
        }
        let rule = gauss(degree + 1);
        let (mut cloud, _) = Cloud::grid(&vec![rule; patch.bounds.len()]).in_shares();
        cloud.weights.iter_mut().for_each(|share| *share *= patch.volume());
        Some(cloud.map(|axis, place| patch.value_at(axis, place)))
    }
}
