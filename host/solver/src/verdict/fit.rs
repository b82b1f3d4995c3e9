//! The fitted parameters, and how well the data determines each.
//!
//! A parameter's sensitivity is what it does to the predicted data. Its standard error is the scatter
//! of the data over the part of its sensitivity that is orthogonal to those of the other parameters.

use hcpinn_algebra::{Matrix, Qr, dot, mean_square, norm, root_mean_square};
use hcpinn_problem::Problem;
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Each, UnknownId};

use super::pattern::{self, Pattern};
use crate::{Field, Measured};

/// A sensitivity under this share of the data's spread, or of its whole self, is none.
const LEAST_SENSITIVITY: f64 = 1e-4;
/// A misfit above this share of the data's spread earns a warning.
const POOR_FIT: f64 = 0.3;
const OTHER_GUESSES: &str = "no values were found with which the solution follows the data: \
    try other guesses, look for a term that the equation lacks, or fit a sensor's offset too";

pub struct ParameterFit {
    pub name: String,
    pub value: f64,
    /// `None` where the data cannot tell.
    pub standard_error: Option<f64>,
}

/// The measurements of one unknown or sensor, and what the solution misses each by.
pub struct Series {
    pub name: String,
    pub measured: Measured,
    pub misfits: Vec<f64>,
}

/// How the solution fits the data.
#[derive(Default)]
pub struct DataFit {
    pub each: Vec<ParameterFit>,
    /// The root mean square of each measured unknown's misfit, in its sensitivity units.
    pub misfits: Vec<(String, f64)>,
    /// Whether the data leaves a parameter open, or the solution misses the data.
    pub is_doubtful: bool,
    /// Whether other values may fit better.
    pub is_suspect: bool,
    /// What to try, if the misfit is too far from noise for any standard error to hold.
    pub ruled_out: Option<&'static str>,
    /// For each measured unknown, how far its noise moves the mean of its rows.
    noises: Vec<(UnknownId, f64)>,
}

impl DataFit {
    /// Widens the standard errors by the solution's error, which moves all its rows together.
    pub fn allow_for(&mut self, relative_error: f64, sizes: &Each<UnknownId, f64>) {
        let noises = self.noises.iter().filter(|noise| noise.1 > 0.0 && relative_error.is_finite());
        let bias = noises
            .map(|&(unknown, noise)| relative_error * sizes[unknown] / noise)
            .fold(0.0, f64::max);
        for error in self.each.iter_mut().flat_map(|fit| &mut fit.standard_error) {
            *error *= libm::hypot(1.0, bias);
        }
    }

    /// Whether it misses no measured unknown by much more than another fit to the same data does.
    pub fn is_as_close_as(&self, other: &Self) -> bool {
        self.misfits.iter().zip(&other.misfits).all(|(this, other)| this.1 <= 1.01 * other.1)
    }
}

/// `standard_errors` gives each in its parameter's unit, or why there is none.
pub fn fit(
    field: &dyn Field,
    values: &[f64],
    measurements: &[Measured],
    warnings: &mut Vec<String>,
    standard_errors: impl FnOnce() -> Vec<Result<f64, &'static str>>,
) -> DataFit {
    let series = measurements.iter().map(|measured| Series {
        name: field.problem().unknowns()[measured.unknown].clone(),
        measured: measured.clone(),
        misfits: measured.misfits(field),
    });
    of_series(field.problem(), values, &Vec::from_iter(series), warnings, standard_errors)
}

/// The same from the misfits.
pub fn of_series(
    problem: &Problem,
    values: &[f64],
    measurements: &[Series],
    warnings: &mut Vec<String>,
    standard_errors: impl FnOnce() -> Vec<Result<f64, &'static str>>,
) -> DataFit {
    let mut is_doubtful = false;
    let mut misfits = Vec::new();
    let mut patterns = Vec::new();
    for series in measurements {
        let pattern = Pattern::of_misfits(&series.measured, &series.misfits);
        is_doubtful |= warn_of_misfit(problem, series, &pattern, warnings);
        misfits.push((series.name.clone(), root_mean_square(series.misfits.iter().copied())));
        patterns.extend(problem.has_a_fit().then_some(pattern));
    }

    let before = warnings.len();
    let errors = if problem.fitted.is_empty() || measurements.is_empty() {
        Vec::new()
    } else {
        standard_errors()
    };
    let each = problem.fitted.iter().zip(values.iter().copied()).zip(errors).map(
        |((fitted, value), error)| {
            let name = fitted.name.value.clone();
            let error = error.map(|error| error * fitted.unit * pattern::widening(&patterns));
            let doubt = match error {
                Ok(error) if error > value.abs().max(0.1 * fitted.unit) => {
                    Some("its standard error is larger than its value")
                }
                _ => error.err(),
            };
            warnings
                .extend(doubt.map(|doubt| format!("the data cannot determine `{name}`: {doubt}")));
            ParameterFit { name, value, standard_error: error.ok() }
        },
    );
    let noises = measurements.iter().zip(&misfits).map(|(Series { measured, .. }, misfit)| {
        (measured.unknown, misfit.1 / (measured.points.count() as f64).sqrt())
    });
    DataFit {
        each: each.collect(),
        noises: noises.collect(),
        misfits,
        is_doubtful: is_doubtful || warnings.len() > before,
        is_suspect: patterns.iter().any(Pattern::is_suspect),
        ruled_out: patterns.iter().any(Pattern::rules_out_the_fit).then_some(OTHER_GUESSES),
    }
}

/// Warns of a misfit that is large or is not noise. Returns whether that casts doubt on the fit.
fn warn_of_misfit(
    problem: &Problem,
    Series { name, measured, .. }: &Series,
    pattern: &Pattern,
    warnings: &mut Vec<String>,
) -> bool {
    let shown = |share: f64| rounded(share * measured.spread(), 2);
    if pattern.misfit > POOR_FIT {
        let [misfit, spread] = [pattern.misfit, 1.0].map(shown);
        warnings.push(format!("`{name}` misses its data by {misfit}, where the data varies by {spread}; check the units, the equation and each guess"));
    }
    if problem.has_a_fit() && pattern.is_significant() {
        let [size, noise] = pattern.parts().map(shown);
        let widening = rounded(pattern.widening(), 2);
        warnings.push(format!("the misfit in `{name}` has a pattern of {size} beside noise of {noise}, so the standard errors are widened {widening} times"));
    }
    pattern.misfit > POOR_FIT || (problem.has_a_fit() && pattern.is_notable())
}

/// From what each parameter does to the rows of data, and from those rows for each measured unknown.
/// `values` are in the parameters' units, and `spread` is the length of a change by the data's whole spread.
pub fn from_sensitivities(
    sensitivities: &[Vec<f64>],
    misfits: &[&[f64]],
    values: &[f64],
    spread: f64,
) -> Vec<Result<f64, &'static str>> {
    let count: usize = misfits.iter().map(|rows| rows.len()).sum();
    if count <= values.len() {
        return vec![Err("there are no more measurements than parameters"); values.len()];
    }
    // Each measured unknown has a separate variance.
    let variances = Vec::from_iter(misfits.iter().flat_map(|rows| {
        vec![mean_square(rows) * count as f64 / (count - values.len()) as f64; rows.len()]
    }));
    let has_effect = |index: usize, effect: &[f64]| {
        norm(effect) * values[index].abs().max(1.0) > LEAST_SENSITIVITY * spread
    };
    let of_parameter = |(index, sensitivity): (usize, &Vec<f64>)| {
        if !has_effect(index, sensitivity) {
            return Err("it has no effect on what was measured");
        }
        let others = sensitivities
            .iter()
            .enumerate()
            .filter(|&(other, effect)| other != index && has_effect(other, effect));
        let others = Vec::from_iter(others.map(|(_, effect)| (effect, norm(effect))));
        let mut unique = sensitivity.clone();
        if !others.is_empty() {
            let qr = Qr::pivoted(
                Matrix::from_fn(others.len(), count, |other, row| {
                    others[other].0[row] / others[other].1
                })
                .view(),
                LEAST_SENSITIVITY,
            );
            unique = orthogonal_part(&qr, unique);
        }
        if norm(&unique) < LEAST_SENSITIVITY * norm(sensitivity) {
            return Err("other parameters can make up for any change in it");
        }
        let variance: f64 =
            unique.iter().zip(&variances).map(|(part, variance)| part * part * variance).sum();
        Ok(variance.sqrt() / dot(&unique, &unique))
    };
    sensitivities.iter().enumerate().map(of_parameter).collect()
}

/// The part of a vector that is orthogonal to the factored ones.
pub fn orthogonal_part(qr: &Qr<f64>, mut vector: Vec<f64>) -> Vec<f64> {
    qr.to_basis(&mut vector);
    vector[..qr.rank()].fill(0.0);
    qr.out_of_basis(&mut vector);
    vector
}
