//! What is wrong with an export: its warnings, and whether it meets its bound.

use hcpinn_chip::{Accuracy, Arithmetic, Heading, Surrogate};
use hcpinn_model::Verdict;
use hcpinn_problem::error::Error;
use hcpinn_problem::format::{exact, rounded};

use super::Settings;

/// An error above this share of the solution's variation earns a warning.
const LOST: f64 = 1e-3;
/// So does one above this share of the largest derivative.
const LOST_DERIVATIVES: f64 = 1e-2;
const EASE_THE_FIT: &str = "one small network cannot follow this solution more closely; solve for shorter ranges, or smooth the sharpest features";

/// Whether rounding accounts for little of an export's own error.
pub fn is_from_the_fit<T>(surrogate: &Surrogate<T>, figure: fn(&Accuracy) -> f64) -> bool {
    let rounding = if size_of::<T>() == 4 { figure(&surrogate.sensitivity) } else { 0.0 };
    surrogate.is_fitted && rounding < figure(&surrogate.accuracy) / 2.0
}

pub fn warnings(heading: &Heading) -> Vec<String> {
    let mut warnings = Vec::new();
    if heading.origin.assessment.verdict == Verdict::Failed {
        warnings.push("the model's verdict is `failed`, so nothing bounds its error; do not trust this export".into());
    }
    if heading.name() != heading.origin.name {
        warnings.push(format!(
            "that name cannot stand in source code, so the export is called `{}`",
            heading.name()
        ));
    }
    warnings
}

pub fn without_conditions(name: &str) -> String {
    format!(
        "the conditions on `{name}` cannot be built in closely enough in this precision, so they hold only within the export's error"
    )
}

/// What the export loses of the value, or else of its derivatives, if that is much.
pub fn losses<T>(surrogate: &Surrogate<T>) -> Option<String> {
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
        Some(format!("{cause} loses the answer: {size}; {fix}"))
    } else if surrogate.accuracy.gradient.max(surrogate.accuracy.hessian) > LOST_DERIVATIVES {
        let [gradient, hessian] = [surrogate.accuracy.gradient, surrogate.accuracy.hessian]
            .map(|error| rounded(error, 2));
        let fix = match is_from_the_fit(surrogate, |own| own.gradient.max(own.hessian)) {
            true => "the network is fitted to the solution's values only",
            false => "if you need them, use `--precision f64`",
        };
        Some(format!(
            "the value is kept, but the errors of the gradient and the Hessian are {gradient} and {hessian}; {fix}"
        ))
    } else {
        None
    }
}

/// Why the error against the true solution may be above `--max-error`, and what to do.
pub fn missed_bound(
    settings: &Settings,
    heading: &Heading,
    is_from_rounding: Option<bool>,
) -> Option<Error> {
    let request = &settings.request;
    let allowed = request.max_error?;
    if heading.total_error() <= allowed {
        return None;
    }
    let bound = format!("`--max-error {}`", exact(allowed));
    if heading.origin.assessment.verdict == Verdict::Failed {
        let error = Error::input(format!(
            "a model whose verdict is `failed` cannot meet {bound}; nothing was written"
        ));
        return Some(error.help("solve again; `solve` says what to try"));
    }
    let solution = heading.solution_error();
    let fix = if heading.step.is_some()
        && (solution >= allowed || request.precision == Arithmetic::F64)
    {
        "take a longer step, or shorten the range of `t` and solve again, which then resolves shorter times"
    } else if solution < allowed && is_from_rounding == Some(false) {
        EASE_THE_FIT
    } else if solution < allowed && request.precision == Arithmetic::Fixed && heading.step.is_none()
    {
        "16 bits keep a smooth function to about 2e-4; allow more, shorten the ranges, or use `--precision f32`"
    } else if solution >= allowed || request.precision == Arithmetic::F64 {
        "solve to more digits: go on with `--weights`, and remove any `training.tolerance` or `training.stages`"
    } else if settings.fast_math {
        "try `--math exact`"
    } else {
        "try `--precision f64`"
    };
    let [total, solution, own] =
        [heading.total_error(), solution, heading.own_error].map(|error| format!("{error:.1e}"));
    let error = Error::input(format!(
        "the error is {total}, above {bound}: {solution} of the solution's, and {own} of the export's; nothing was written"
    ));
    Some(error.help(fix))
}
