//! Parts the time into windows, so that the elements can follow a source that moves.
//!
//! One set of elements for all of time must be fine all along the source's path, and each step pays for all of them.

use hcpinn_problem::Problem;

use super::Statement;
use crate::geometry::{Mesh, OFF_CENTRE};

/// A window is halved if its first tiles are more than so many, and its halves need at most that share of them, in the mean.
const FEW_TILES: usize = 48;
const OF_THE_TILES: f64 = 0.8;
const MOST_HALVINGS: usize = 6;

/// From a problem that `Problem::in_space` has made, and its statement. Empty if one set of elements serves best.
pub fn windows(problem: &Problem, whole: &Statement) -> Vec<Statement> {
    let may_be_parted = whole.features.has_a_path()
        && whole.weak_form.is_ok()
        && problem.domain.mesh().is_none()
        && problem.fitted_values().is_empty();
    let parts = may_be_parted.then(|| parted(problem, first_tiles(whole), MOST_HALVINGS));
    parts.flatten().unwrap_or_default()
}

/// `None` unless it is worth parting.
fn parted(problem: &Problem, tiles: usize, halvings: usize) -> Option<Vec<Statement>> {
    (tiles > FEW_TILES && halvings > 0).then_some(())?;
    let time = problem.domain.coordinates();
    let span = problem.domain.axes[time].span();
    let border = span.low + OFF_CENTRE * span.width();
    let half = |ends: (f64, f64)| {
        let mut half = problem.clone();
        let axis = &mut half.domain.axes[time];
        (axis.low, axis.high) = ends;
        let statement = Statement::as_written(&half).ok().filter(|it| it.weak_form.is_ok())?;
        let needed = first_tiles(&statement);
        Some((half, statement, needed))
    };
    let halves = [half((span.low, border))?, half((border, span.high))?];
    let needed: usize = halves.iter().map(|(_, _, needed)| needed).sum();
    (needed as f64 <= 2.0 * OF_THE_TILES * tiles as f64).then_some(())?;
    let further = |(half, statement, tiles)| {
        parted(&half, tiles, halvings - 1).unwrap_or_else(|| vec![statement])
    };
    Some(halves.into_iter().flat_map(further).collect())
}

/// How many the data alone ask for.
fn first_tiles(statement: &Statement) -> usize {
    let bounds = statement.bounds();
    let mut mesh = Mesh::along(&statement.planes, &bounds);
    statement.features.resolve(&statement.domain, &mut mesh, &bounds, None);
    mesh.flattened(&bounds).0.len()
}
