//! What is wrong with an export: its warnings, and whether it meets its bound.

use hcpinn_core::Real;
use hcpinn_model::Verdict;
use hcpinn_model::export::{Accuracy, Surrogate};
use hcpinn_problem::Precision;
use hcpinn_problem::error::Error;
use hcpinn_problem::format::{exact, rounded};

use super::Settings;

/// An error above this share of the solution's variation earns a warning.
const LOST: f64 = 1e-3;
/// So does one above this share of the largest derivative.
const LOST_DERIVATIVES: f64 = 1e-2;
const EASE_THE_FIT: &str = "one small network cannot follow these tiles more closely; solve for shorter ranges, or smooth the sharpest features";

/// Whether rounding accounts for little of an export's own error.
fn is_from_the_fit<T>(surrogate: &Surrogate<T>, figure: fn(&Accuracy) -> f64) -> bool {
    let rounding = if size_of::<T>() == 4 { figure(&surrogate.sensitivity) } else { 0.0 };
    surrogate.is_fitted && rounding < figure(&surrogate.accuracy) / 2.0
}

pub fn warnings<T: Real>(settings: &Settings, surrogate: &Surrogate<T>) -> Vec<String> {
    let mut warnings = Vec::new();
    if surrogate.origin.assessment.verdict == Verdict::Failed {
        warnings.push("the model's verdict is `failed`, so nothing bounds its error; do not trust this export".into());
    }
    if surrogate.name != settings.name {
        warnings.push(format!(
            "that name cannot stand in source code, so the export is called `{}`",
            surrogate.name
        ));
    }
    let lost = surrogate.accuracy.of_variation;
    if lost > LOST {
        let (cause, fix) = match surrogate.sensitivity.of_variation > LOST {
            _ if is_from_the_fit(surrogate, |own| own.value) => ("the fit", EASE_THE_FIT),
            true => (
                "f32",
                "use `--precision f64`, or solve in units with no large offset, or with `--set training.precision=f32`",
            ),
            false => ("fast math", "use `--math exact`"),
        };
        let size = if lost.is_finite() {
            format!("its error is {} of the solution's variation", rounded(lost, 2))
        } else {
            "it overflows".into()
        };
        warnings.push(format!("{cause} loses the answer: {size}; {fix}"));
    } else if surrogate.accuracy.gradient.max(surrogate.accuracy.hessian) > LOST_DERIVATIVES {
        let [gradient, hessian] = [surrogate.accuracy.gradient, surrogate.accuracy.hessian]
            .map(|error| rounded(error, 2));
        let fix = match is_from_the_fit(surrogate, |own| own.gradient.max(own.hessian)) {
            true => "the network is fitted to the tiles' values only",
            false => "if you need them, use `--precision f64`",
        };
        warnings.push(format!("the value is kept, but the errors of the gradient and the Hessian are {gradient} and {hessian}; {fix}"));
    }
    warnings
}

/// Why the error against the true solution may be above `allowed`, and what to do.
pub fn missed_bound<T: Real>(
    settings: &Settings,
    surrogate: &Surrogate<T>,
    allowed: f64,
) -> Option<Error> {
    if surrogate.total_error() <= allowed {
        return None;
    }
    let bound = format!("`--max-error {}`", exact(allowed));
    if surrogate.origin.assessment.verdict == Verdict::Failed {
        let error = Error::input(format!(
            "a model whose verdict is `failed` cannot meet {bound}; nothing was written"
        ));
        return Some(error.help("solve again; `solve` says what to try"));
    }
    let solution = surrogate.solution_error();
    let fix = if solution < allowed && is_from_the_fit(surrogate, |own| own.value) {
        EASE_THE_FIT
    } else if solution >= allowed || settings.precision == Precision::F64 {
        "solve to more digits: go on with `--weights`, and remove any `training.tolerance` or `training.stages`"
    } else if settings.fast_math {
        "try `--math exact`"
    } else {
        "try `--precision f64`"
    };
    let [total, solution, own] = [surrogate.total_error(), solution, surrogate.accuracy.value]
        .map(|error| format!("{error:.1e}"));
    let error = Error::input(format!(
        "the error is {total}, above {bound}: {solution} of the solution's, and {own} of the export's; nothing was written"
    ));
    Some(error.help(fix))
}
