//! A steady problem with fluxes all round has a solution only if they balance its sources.

use hcpinn_algebra::root_mean_square;
use hcpinn_problem::expr::Derivative;
use hcpinn_problem::format::rounded;
use hcpinn_problem::{Problem, Site, sampling};

use super::{Finding, Gauge, Scales};
use crate::{Doubt, Field};

const POINTS: usize = 1024;
/// A residual whose mean is this share of its size has one sign, which training would else have removed.
const ONE_SIGNED: f64 = 0.7;

/// Whether only conditions at points fix the level of an unknown.
fn is_pinned(problem: &Problem) -> bool {
    let graph = problem.graph();
    let spread = problem.conditions.iter().filter(|set| !matches!(set.site, Site::Point(_)));
    let relations =
        Vec::from_iter(problem.residuals.iter().copied().chain(spread.map(|set| set.mismatch)));
    let held = graph.derivatives_in(&graph.with_bodies(&relations));
    problem.unknowns().ids().any(|unknown| !held.contains(&(unknown, Derivative::Value)))
}

/// Why there is no solution, where the best one loses this share of what the unknowns could move.
pub fn unbalanced(problem: &Problem, share: f64, place: Option<&[f64]>) -> Doubt {
    let near = place
        .map_or(String::new(), |place| format!(" near {}", problem.domain.describe_point(place)));
    let cause = format!(
        "the sources and the fluxes do not balance: an imbalance of {} of the solution's own fluxes is lost{near}",
        rounded(share, 1)
    );
    let advice = match is_pinned(problem) {
        true => {
            "no steady solution exists, as a condition at a point carries no flux: make the sources equal the fluxes through the boundary, or set a value on a face"
        }
        false => {
            "look there for a condition at a point, which carries no flux; for a source or a flux with no finite total; for a coefficient that changes too sharply with the unknown; or, as on a beam, for two switches very close together"
        }
    };
    (cause, advice.into())
}

/// One network cannot lose an imbalance in one place, and spreads it evenly.
pub fn bias(field: &dyn Field, scales: &Scales) -> Option<Finding> {
    let problem = field.problem();
    (field.tiled().is_none() && is_pinned(problem)).then_some(())?;
    let points = sampling::held_out(&problem.domain, POINTS);
    let of_equation = |&residual| {
        let readings = Gauge::new(field, scales, residual).at(&points);
        let shares = readings.iter().map(|reading| reading.value / reading.strength);
        let mean = (shares.clone().sum::<f64>() / POINTS as f64).abs();
        (mean > ONE_SIGNED * root_mean_square(shares)).then_some(mean)
    };
    let mean = problem.residuals.iter().filter_map(of_equation).reduce(f64::max)?;
    let error = if mean > super::NOTABLE { f64::INFINITY } else { mean };
    Some(Finding { error, doubt: unbalanced(problem, mean, None) })
}
