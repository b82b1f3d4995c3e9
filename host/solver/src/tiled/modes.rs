//! From the modes that the tiles find to those that a user sees.

use hcpinn_model::tiled::Tiled;
use hcpinn_model::{Mode, Model};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{Problem, sampling};
use hcpinn_tiles::Rung;

use crate::train::judge::determined::Doubt;
use crate::{Field, Measure};

/// `found` are of the eigenvalue's power.
pub fn model(problem: Problem, each: Vec<Tiled>, found: &[f64]) -> Model {
    let power = problem.modes.as_ref().map_or(1.0, |modes| modes.power);
    let mode = |(tiled, &found): (Tiled, &f64)| {
        let eigenvalue = if power == 1.0 { found } else { libm::pow(found.max(0.0), 1.0 / power) };
        // A run that failed still leaves a model that opens.
        Mode {
            eigenvalue: if eigenvalue.is_finite() { eigenvalue } else { 0.0 },
            tiled: tiled.into(),
        }
    };
    let mut modes = Vec::from_iter(each.into_iter().zip(found).map(mode));
    modes.sort_by(|a, b| a.eigenvalue.total_cmp(&b.eigenvalue));
    Model::of_modes(problem, modes)
}

/// An eigenvalue that stands as its square has no real value where that is negative.
pub fn check(model: &Model, rung: &Rung) -> Result<(), Doubt> {
    let Some(modes) = model.problem.modes.as_ref().filter(|modes| modes.power > 1.0) else {
        return Ok(());
    };
    let found = &rung.pass.eigenvalues;
    let largest = found.iter().fold(0.0, |largest, own| own.abs().max(largest));
    if found.iter().any(|&own| own < -1e-6 * largest) {
        let (name, power) = (&modes.name.value, modes.power);
        return Err((
            format!("`{name}^{power}` is negative for some mode, so `{name}` is not real"),
            format!(
                "check the signs; or write `{name}` in the place of `{name}^{power}`, to get those values themselves"
            ),
        ));
    }
    Ok(())
}

/// The squares of each mode's unknowns integrate to 1, and its first large value is positive.
pub fn normalised(model: Model) -> Model {
    let scaled = |(index, mode): (usize, &Mode)| {
        let alone = model.mode(index).expect("it is one of them");
        let problem = &alone.problem;
        let graph = problem.graph();
        let squares =
            graph.sum_of_squares(problem.unknowns().ids().map(|unknown| graph.unknown(unknown)));
        let norm =
            Field::values(&&alone, problem.integral(squares), &sampling::centre(&problem.domain))
                [0]
            .sqrt();
        let values = Field::values(
            &&alone,
            graph.unknown(UnknownId::FIRST),
            &sampling::held_out(&problem.domain, 256),
        );
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let sign =
            values.into_iter().find(|value| value.abs() > 0.3 * largest).map_or(1.0, f64::signum);
        let factor = Some(sign / norm).filter(|factor| factor.is_normal()).unwrap_or(1.0);
        let weights = mode.tiled.weights.iter().map(|weight| factor * weight).collect();
        Mode { tiled: Tiled { weights, ..Tiled::clone(&mode.tiled) }.into(), ..*mode }
    };
    let modes = Vec::from_iter(model.modes.iter().enumerate().map(scaled));
    if modes.is_empty() { model } else { Model::of_modes(model.problem, modes) }
}

/// A second, finer solution shows their errors.
pub fn eigenvalues(model: &Model, second: Option<&Model>) -> Vec<Measure> {
    let largest = model.modes.iter().fold(0.0, |largest, mode| mode.eigenvalue.abs().max(largest));
    let of_modes = model.assessment.map_or(f64::INFINITY, |own| own.estimated_error);
    let measure = |(index, mode): (usize, &Mode)| {
        let change = second.map_or(f64::INFINITY, |second| {
            (second.modes[index].eigenvalue - mode.eigenvalue).abs()
        });
        // Both solutions can agree by chance, and both have rounding.
        Measure {
            value: mode.eigenvalue,
            error: 2.0 * change + (1e-14 + 1e-3 * of_modes) * largest.max(f64::MIN_POSITIVE),
        }
    };
    model.modes.iter().enumerate().map(measure).collect()
}
