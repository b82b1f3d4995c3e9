//! How far a solution can be trusted.

use hcpinn_problem::expr::Interval;

/// What the errors of a quantity with these values count against: the smaller of its size and its range, so that an
/// offset hides nothing. For a constant it is its size, and for zero it is 1.
pub fn error_scale(values: Interval) -> f64 {
    let size = values.magnitude();
    if size.is_normal() { values.error_scale(size) } else { 1.0 }
}

/// What the evidence says of a solution's relative error, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// Do not trust it.
    Failed,
    /// It is under 5e-2.
    Approximate,
    /// It is under 1e-4, and any `tolerance` was met.
    Converged,
}

/// What was known of a solution's error when it was stored. Each error is that of the worst
/// unknown, and is infinite where nothing bounds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assessment {
    pub verdict: Verdict,
    /// Relative, in the L2 norm.
    pub estimated_error: f64,
    /// The largest error over the unknown's `error_scale`.
    pub estimated_max_error: f64,
}

/// A trait, so that these stay out of the public interface, which has `Verdict`.
pub trait VerdictWords: Sized {
    const WARNING_OF_FAILURE: &str =
        "the model's verdict is `failed`, so nothing bounds its error; do not trust its values";

    fn named(name: &str) -> Option<Self>;
    fn name(self) -> &'static str;
    fn meaning(self) -> &'static str;
}

impl VerdictWords for Verdict {
    fn named(name: &str) -> Option<Self> {
        [Self::Failed, Self::Approximate, Self::Converged]
            .into_iter()
            .find(|verdict| verdict.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Approximate => "approximate",
            Self::Converged => "converged",
        }
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Failed => "do not trust this result",
            Self::Approximate => "the evidence puts the error under 5e-2",
            Self::Converged => "the evidence puts the error under 1e-4",
        }
    }
}
