//! The first tiles of a part that inequalities draw, and how they are refined.

use hcpinn_problem::Role;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::transfer::parents;
use crate::geometry::{Geometry, Layout, Mesh, Tile, can_halve, share};
use crate::policy::hp::{self, CellError, Change, End};
use crate::statement::{Statement, WeakForm};

/// The first tiles are halved so often where a surface folds, and up to that often while those places are few, as they are round a speck.
const HALVINGS: [usize; 2] = [7, 30];
const FEW_FOLDS: usize = 200;
/// A share of the box whose loss changes nothing. A flat sheet that is halved every time keeps more.
const NEGLIGIBLE: f64 = 1e-15;

pub fn layout_of(statement: &Statement, mesh: Mesh) -> Layout {
    Layout::by(|tile| statement.geometry.cut_patches(tile), mesh, statement.bounds())
}

/// The coarsest that follow the part, and whether they may have missed a piece of it or of its data.
pub fn first_tiles(statement: &Statement, form: &WeakForm) -> (Layout, bool) {
    let Statement { domain, geometry, features, .. } = statement;
    let bounds = statement.bounds();
    let mut mesh = Mesh::along(&statement.planes, &bounds);
    mesh.refine(&bounds, &mut |tile| Mesh::along(&form.output_planes, tile));
    // No tile may be its own neighbour.
    let periods =
        Vec::from_iter((0..bounds.len()).filter(|&axis| domain.axes[axis].role == Role::Periodic));
    mesh.refine(&bounds, &mut |tile| {
        Mesh::halved(
            &Vec::from_iter(periods.iter().copied().filter(|&it| tile[it] == bounds[it])),
            tile,
        )
    });
    // Tiles can then close in on a polygon's corners.
    for vertex in vertices(statement) {
        let planes = [vec![vertex[0]], vec![vertex[1]], Vec::new()];
        mesh.refine(
            &bounds,
            &mut |tile| match (0..2).all(|axis| tile[axis].contains(vertex[axis])) {
                true => Mesh::along(&planes, tile),
                false => Mesh::Tile,
            },
        );
    }
    features.resolve(domain, &mut mesh, &bounds, None);
    let hides = features.hides_in(domain, &mesh.flattened(&bounds).0);
    let is_blind = unfold(geometry, &mut mesh, &bounds) || hides;
    (layout_of(statement, mesh), is_blind)
}

/// Halves tiles until each surface in them is a graph. Returns whether some that still fold seem to hold no surface at all.
fn unfold(geometry: &Geometry, mesh: &mut Mesh, bounds: &[Interval]) -> bool {
    for round in 0.. {
        let tiles = mesh.flattened(bounds).0;
        let axes: Vec<_> = tiles.par_iter().map(|tile| geometry.axes_of_folds(tile)).collect();
        let folds = || tiles.iter().zip(&axes).filter(|(_, axes)| !axes.is_empty());
        if folds().count() == 0 || round >= HALVINGS[usize::from(folds().count() <= FEW_FOLDS)] {
            // What is left after the last round is mostly a point or a line, such as a cusp.
            let may_matter =
                |tile: &[Interval]| round < HALVINGS[1] || share(tile, bounds) > NEGLIGIBLE;
            return folds().any(|(tile, _)| may_matter(tile) && !geometry.cut_patches(tile).1);
        }
        let mut axes = axes.iter();
        mesh.refine(bounds, &mut |tile| Mesh::halved(axes.next().map_or(&[], Vec::as_slice), tile));
    }
    unreachable!("the last round returns")
}

fn vertices(statement: &Statement) -> impl Iterator<Item = [f64; 2]> {
    let polygon = statement.domain.shape.iter().flat_map(|shape| &shape.polygon);
    polygon.flat_map(|polygon| polygon.vertices.iter().copied())
}

/// The next layout, with each patch's degree. `marked` gives the error of a patch that is to be refined.
/// One that is far above the `wanted` error gains two degrees at once.
pub fn refined<'a>(
    statement: &Statement,
    layout: &Layout,
    mut degrees: Vec<usize>,
    (marked, wanted): (impl Fn(usize) -> Option<&'a CellError>, f64),
) -> (Layout, Vec<usize>) {
    let highest = hp::highest_degree(layout.bounds.len(), degrees.len(), statement.unknowns);
    let is_driven_from_faces = statement
        .weak_form
        .as_ref()
        .is_ok_and(|form| !form.has_varying_data[0] && !form.has_a_varying_start);
    let mut tiles = layout.tiles.iter();
    let mut mesh = layout.mesh.clone();
    mesh.refine(&layout.bounds, &mut |_| {
        let tile @ Tile { bounds, .. } = tiles.next().expect("the layout is of this mesh");
        let highest = if tile.is_cut { highest.min(hp::HIGHEST_IF_CUT) } else { highest };
        let mut shares = vec![None; bounds.len()];
        for (patch, error) in tile.patches.clone().filter_map(|it| Some((it, marked(it)?))) {
            let widths = Vec::from_iter(layout.patches()[patch].bounds.iter().map(|it| it.width()));
            let mixed =
                if tile.is_cut { statement.geometry.axes_of_cuts(bounds) } else { Vec::new() };
            let error = error.with_mixed_axes(&mixed, &widths);
            match error.change(degrees[patch], highest, &ends(statement, bounds)) {
                Change::Raise => {
                    degrees[patch] = highest.min(degrees[patch] + error.degrees_towards(wanted))
                }
                Change::Cut { cuts, degree } => {
                    degrees[patch] = degree;
                    shares.iter_mut().zip(cuts).for_each(|(share, cut)| *share = share.or(cut));
                }
            }
        }
        let place = |((axis, share), ends): ((usize, Option<f64>), [End; 2])| {
            let share = share.filter(|_| can_halve(&statement.domain, bounds, axis));
            let shares = share.map_or(Vec::new(), |share| {
                hp::cuts(share, ends, is_driven_from_faces && !tile.is_cut)
            });
            Vec::from_iter(
                shares.into_iter().map(|share| bounds[axis].low + share * bounds[axis].width()),
            )
        };
        Mesh::along(
            &Vec::from_iter(shares.into_iter().enumerate().zip(ends(statement, bounds)).map(place)),
            bounds,
        )
    });
    with_inherited_degrees(statement, mesh, (layout, &degrees))
}

/// The layout of a mesh that refines another layout's. Each patch takes the degree of the one that held it.
pub fn with_inherited_degrees(
    statement: &Statement,
    mesh: Mesh,
    (layout, degrees): (&Layout, &[usize]),
) -> (Layout, Vec<usize>) {
    let finer = layout_of(statement, mesh);
    let degree = |(patch, parent): (usize, usize)| match finer.tile_of(patch).is_cut {
        true => degrees[parent].min(hp::HIGHEST_IF_CUT),
        false => degrees[parent],
    };
    let degrees = parents(layout, &finer).into_iter().enumerate().map(degree).collect();
    (finer, degrees)
}

/// What each end of a tile lies on.
pub fn ends(statement: &Statement, tile: &[Interval]) -> Vec<[End; 2]> {
    let Statement { planes, domain, .. } = statement;
    let is_a_corner = |vertex: &[f64; 2]| (0..2).all(|axis| tile[axis].contains(vertex[axis]));
    let corners = Vec::from_iter(vertices(statement).filter(is_a_corner));
    let end = |axis: usize, place: f64| match () {
        _ if domain.axes[axis].role == Role::Bounded
            && [domain.axes[axis].low, domain.axes[axis].high].contains(&place) =>
        {
            End::Outer
        }
        _ if planes[axis].contains(&place) => End::Inner,
        _ if corners.iter().any(|corner| corner.get(axis) == Some(&place)) => End::Inner,
        _ => End::Free,
    };
    let each = tile.iter().enumerate();
    each.map(|(axis, span)| [end(axis, span.low), end(axis, span.high)]).collect()
}
