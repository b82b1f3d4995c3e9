//! From the modes that the tiles find to those that a user sees.

use hcpinn_model::tiled::Tiled;
use hcpinn_model::{Mode, Model};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{Problem, sampling};
use hcpinn_tiles::{Ending, Pass};

use crate::{Doubt, Field, Measure};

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

fn may_be_unsymmetric(problem: &Problem) -> bool {
    problem.unknowns().len() > 1 || problem.derivatives().iter().any(|term| term.1.order() % 2 == 1)
}

/// What keeps the modes from being the lowest, or from being known.
pub fn check(model: &Model, pass: &Pass) -> Result<(), Doubt> {
    let problem = &model.problem;
    let Some(modes) = &problem.modes else { return Ok(()) };
    if let Some([re, im]) = pass.solution.missed {
        let name = &modes.name.value;
        let name = if modes.power > 1.0 { format!("{name}^{}", modes.power) } else { name.clone() };
        let [value, imaginary] = [re, im].map(|part| rounded(part, 4));
        return Err(match im {
            _ if re.is_infinite() => (
                format!("the values of {name} have no end on either side, so none is the first"),
                "check the signs: what multiplies the eigenvalue must keep its sign, and so must the highest derivative's factor".into(),
            ),
            0.0 => (
                format!("there is a mode near {name} = {value} that could not be resolved, so those given are not the first"),
                "look for a narrow well, or a condition that feeds the solution; if that is meant, solve on a smaller domain around it".into(),
            ),
            _ => (
                format!("the pair {name} = {value} ± {imaginary}i is among the first {}, and only real eigenvalues are found", modes.count),
                "ask only for the real ones that come before it; or follow a disturbance in time, to see it swing".into(),
            ),
        });
    }
    if pass.estimate.is_none()
        && pass.solution.ending == Ending::Stalled
        && pass.solution.worst.is_finite()
    {
        return Err((
            "the modes did not settle on finer tiles".into(),
            "ask for fewer: some may lie in a continuous spectrum, or have eigenvalues that are not real".into(),
        ));
    } else if pass.is_free() && may_be_unsymmetric(problem) {
        return Err((
            "the operator is so far from symmetric that it amplifies rounding until that decides the eigenvalues".into(),
            "take the drift out of the unknown: with `u = exp(b*x/2)*v`, `-u_xx + b*u_x` becomes `-v_xx + b^2/4*v`, which has the same eigenvalues".into(),
        ));
    }
    // An eigenvalue that stands as its square has no real value where that is negative.
    let found = &pass.solution.eigenvalues;
    let largest = found.iter().fold(0.0, |largest, value| value.abs().max(largest));
    if modes.power > 1.0 && found.iter().any(|&value| value < -1e-6 * largest) {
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
    let modes = Vec::from_iter(model.modes().iter().enumerate().map(scaled));
    if modes.is_empty() { model } else { Model::of_modes(model.problem, modes) }
}

/// A second, finer solution shows their errors.
pub fn eigenvalues(model: &Model, second: Option<&Model>) -> Vec<Measure> {
    let largest =
        model.modes().iter().fold(0.0, |largest, mode| mode.eigenvalue.abs().max(largest));
    let of_modes = model.assessment.map_or(f64::INFINITY, |found| found.estimated_error);
    // Only in a symmetric problem is an eigenvalue far more accurate than its mode.
    let share = if may_be_unsymmetric(&model.problem) { 3.0 } else { 1e-3 };
    let order = model.problem.derivatives().iter().map(|term| term.1.order()).max();
    let rounding = if order > Some(2) { 2e-12 } else { 5e-14 };
    let measure = |(index, mode): (usize, &Mode)| {
        let change = second.map_or(f64::INFINITY, |second| {
            (second.modes()[index].eigenvalue - mode.eigenvalue).abs()
        });
        // Both solutions can agree by chance, and both have rounding.
        Measure {
            value: mode.eigenvalue,
            error: 2.0 * change
                + rounding * mode.eigenvalue.abs()
                + (1e-14 + share * of_modes) * largest.max(f64::MIN_POSITIVE),
        }
    };
    model.modes().iter().enumerate().map(measure).collect()
}
