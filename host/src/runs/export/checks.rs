//! What is wrong with an export: its warnings, and why it may not be written.

use hcpinn_chip::{Arithmetic, Heading, OutputError, Request, Surrogate};
use hcpinn_problem::error::Error;
use hcpinn_problem::format::{exact, rounded};

/// An export whose own error is above the first earns a warning. Above the second it has failed, as a solve would have.
const ROUGH: f64 = 1e-3;
const FAILED: f64 = 5e-2;
/// An error above this share of the largest derivative earns a warning.
const LOST_DERIVATIVES: f64 = 1e-2;

/// What accounts for most of an export's own error.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Fitting,
    Rounding(Arithmetic),
    FastMath,
    Integers,
    Steps(Arithmetic),
    /// The few states and stages of a device's step.
    Shrinking,
}

impl Cause {
    pub fn in_floats<T>(surrogate: &Surrogate<T>, is_fast: bool) -> Self {
        let precision = if size_of::<T>() == 4 { Arithmetic::F32 } else { Arithmetic::F64 };
        let rounding = if size_of::<T>() == 4 { surrogate.sensitivity.value } else { 0.0 };
        match rounding < surrogate.accuracy.value / 2.0 {
            true if is_fast => Self::FastMath,
            true if surrogate.is_fitted => Self::Fitting,
            _ => Self::Rounding(precision),
        }
    }

    fn fix(self) -> &'static str {
        match self {
            Self::Fitting => {
                "one small network cannot follow this solution more closely; solve for shorter ranges, or smooth the sharpest features"
            }
            Self::FastMath => "try `--math exact`",
            Self::Integers => {
                "16 bits keep a smooth function to about 2e-4; shorten the ranges, or use `--precision f32`"
            }
            Self::Rounding(Arithmetic::F64) => "allow more, or solve in units with no large offset",
            Self::Shrinking => {
                "allow more with `--max-error`, take a shorter `--step`, or use `--precision f64`"
            }
            Self::Steps(Arithmetic::F64) => LONGER_STEPS,
            Self::Rounding(_) | Self::Steps(_) => {
                "use `--precision f64`, or solve in units with no large offset"
            }
        }
    }
}

const LONGER_STEPS: &str = "take a longer step, or shorten the range of `t` and solve again, which then resolves shorter times";

/// Why an export is not written, and what to do.
pub struct Refusal {
    cause: String,
    fix: &'static str,
    /// Whether the caller may have it all the same.
    can_be_waived: bool,
}

impl Refusal {
    /// `waiver` is how this caller allows a failed export.
    pub fn error(&self, waiver: &str) -> Error {
        let other = if self.can_be_waived {
            format!("; or {waiver} to export it all the same")
        } else {
            String::new()
        };
        Error::input(format!("{}; nothing was written", self.cause))
            .help(format!("{}{other}", self.fix))
    }
}

const SOLVE_AGAIN: &str = "solve again, as `solve` advised";

pub fn failed_model() -> Refusal {
    let cause = "the model's verdict is `failed`, so nothing bounds its error".into();
    Refusal { cause, fix: SOLVE_AGAIN, can_be_waived: true }
}

pub fn renamed(heading: &Heading) -> Option<String> {
    (heading.name() != heading.origin.name).then(|| {
        format!(
            "that name cannot stand in source code, so the export is called `{}`",
            heading.name()
        )
    })
}

pub fn without_conditions(name: &str) -> String {
    format!(
        "the conditions on `{name}` cannot be built in closely enough in this precision, so they hold only within the export's error"
    )
}

/// Of the outputs that nobody has bounded, the one to which the export adds most, if that is above a limit.
fn unbounded_loss(request: &Request, heading: &Heading, limit: f64) -> Option<String> {
    let bounds = request.bounds(&heading.outputs, &heading.errors).ok()?;
    let unbounded = heading.outputs.iter().zip(&heading.errors).zip(bounds);
    let unbounded = unbounded.filter_map(|(output, bound)| bound.is_none().then_some(output));
    let (name, error) = unbounded.max_by(|a, b| a.1.of_export.total_cmp(&b.1.of_export))?;
    (error.of_export > limit).then(|| match error.of_export.is_finite() {
        true => format!(
            "the export's `{name}` is off by {}{}, which is {} of the smaller of its size and its range",
            rounded(error.of_export * error.scale, 2),
            near(error),
            rounded(error.of_export, 2)
        ),
        false => format!("the export's `{name}` is not finite{}", near(error)),
    })
}

fn near(error: &OutputError) -> String {
    error.place.as_ref().map(|place| format!(" near {place}")).unwrap_or_default()
}

/// Whoever gives a bound has said what error will do.
pub fn rough(request: &Request, heading: &Heading, cause: Cause) -> Option<String> {
    let missed_goal = || {
        let usual = heading.step.as_ref().filter(|_| !request.has_bounds())?.usual_error;
        // It aims no closer than the solution is.
        let loss = unbounded_loss(request, heading, usual.max(heading.estimate()))?;
        Some(format!("{loss}, and misses the usual goal of {}", exact(usual)))
    };
    let loss = missed_goal().or_else(|| unbounded_loss(request, heading, ROUGH));
    loss.map(|loss| format!("{loss}; {}", cause.fix()))
}

pub fn lost_derivatives<T>(surrogate: &Surrogate<T>) -> Option<String> {
    let (accuracy, sensitivity) = (surrogate.accuracy, surrogate.sensitivity);
    let lost = accuracy.gradient.max(accuracy.hessian);
    let rounding =
        if size_of::<T>() == 4 { sensitivity.gradient.max(sensitivity.hessian) } else { 0.0 };
    (accuracy.value <= ROUGH && lost > LOST_DERIVATIVES).then(|| {
        let [gradient, hessian] = [accuracy.gradient, accuracy.hessian].map(|error| rounded(error, 2));
        let fix = match surrogate.is_fitted && rounding < lost / 2.0 {
            true => "the network is fitted to the solution's values only",
            false => "if you need them, use `--precision f64`",
        };
        format!("the value is kept, but the errors of the gradient and the Hessian are {gradient} and {hessian}; {fix}")
    })
}

/// Where no bound says otherwise, an export that loses the answer is not written.
pub fn failed_export(request: &Request, heading: &Heading, cause: Cause) -> Option<Refusal> {
    let loss = unbounded_loss(request, heading, FAILED)?;
    Some(Refusal { cause: loss, fix: cause.fix(), can_be_waived: true })
}

/// Why an output's error against the true solution may be above its `--max-error`, and what to do.
pub fn missed_bound(request: &Request, heading: &Heading, cause: Cause) -> Option<Refusal> {
    if heading.has_failed() && request.has_bounds() {
        let cause = "a model whose verdict is `failed` cannot meet any `--max-error`".into();
        return Some(Refusal { cause, fix: SOLVE_AGAIN, can_be_waived: false });
    }
    let bounds = request.bounds(&heading.outputs, &heading.errors).ok()?;
    let bounded = heading.outputs.iter().zip(&heading.errors).zip(bounds);
    let missed = bounded.filter_map(|((name, error), bound)| {
        bound.filter(|&bound| error.total() > bound).map(|bound| (name, error, bound))
    });
    let (name, error, bound) =
        missed.max_by(|a, b| (a.1.total() / a.2).total_cmp(&(b.1.total() / b.2)))?;
    let (flag, unit) = match request.named_bound(name, error.scale) {
        Some((name, bound)) => (format!("{name}={}", exact(bound)), error.scale),
        None => (exact(bound), 1.0),
    };
    let (fix, place) = match &heading.step {
        _ if error.of_solution < bound => (cause.fix(), near(error)),
        Some(steps) if !steps.is_bounded => {
            ("solve again with `--effort 10`, or with a shorter range of `t`", String::new())
        }
        Some(_) => (LONGER_STEPS, String::new()),
        None => (
            "solve to more digits: go on with `--weights`, and remove any `training.tolerance` or `training.stages`",
            String::new(),
        ),
    };
    let [total, solution, export] = [error.total(), error.of_solution, error.of_export]
        .map(|share| format!("{:.1e}", share * unit));
    let cause = format!(
        "the error of `{name}` is {total}, above `--max-error {flag}`: {solution} of the solution's, and {export} of the export's{place}"
    );
    Some(Refusal { cause, fix, can_be_waived: false })
}

/// For `eval`, which prints an export's values whatever they are: why that export would be refused or warned of.
pub fn doubt(request: &Request, heading: &Heading) -> Option<String> {
    let missed = missed_bound(request, heading, Cause::Fitting).map(|refusal| refusal.cause);
    missed.or_else(|| unbounded_loss(request, heading, ROUGH))
}
