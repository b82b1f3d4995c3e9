//! Holds what hcpinn says of a case to the reference, or to what it says of the case's twin.

use super::case::{Case, Input, Reference};
use super::derived;
use super::features::Feature::Export;
use super::features::{Features, TWINS};
use super::trial::Finding::{self, BrokenPromise, NeedlessFailure};
use super::trial::{Estimate, Solved, Trial};
use super::units::Unit;
use crate::support::Table;

const STANDARD_ERRORS: f64 = 5.0;
const EXPORT_ERROR: f64 = 1e-2;

/// The worst that there is to say of a case.
pub fn judge(trial: &Trial, features: &Features, seed: u64) -> Option<Finding> {
    let mut findings = Findings(Vec::new());
    let stopped = findings.check(trial, features, seed).err();
    let all = findings.0.into_iter().chain(stopped);
    all.min_by_key(|finding| matches!(finding, NeedlessFailure(_)))
}

struct Findings(Vec<Finding>);

fn solve<'a>(trial: &'a Trial, folder: &'static str, input: &Input) -> Result<Solved<'a>, Finding> {
    trial.solve(folder, input)?.map_err(|advice| NeedlessFailure(format!("failed: {advice}")))
}

impl Findings {
    fn check(&mut self, trial: &Trial, features: &Features, seed: u64) -> Result<(), Finding> {
        let Case { input, reference } = Case::new(features, seed);
        if reference.is_ill_posed {
            let Ok(solved) = trial.solve("case", &input)? else { return Ok(()) };
            return Err(BrokenPromise(format!("ill-posed, yet {}", solved.summary["verdict"])));
        }
        let solved = solve(trial, "case", &input)?;
        if features.has_any(TWINS) {
            let twin = derived::twin(features, seed);
            return self.compare(
                &solved,
                &reference,
                &solve(trial, "twin", &twin.input)?,
                &twin.reference,
            );
        }
        self.check_against(&solved, &reference)?;
        if features.has(Export) {
            self.check_export(&solved, reference.unknowns[0].0)?;
        }
        Ok(())
    }

    fn check_against(&mut self, solved: &Solved, reference: &Reference) -> Result<(), Finding> {
        let summary = &solved.summary;
        for &(unit, value) in &reference.fitted {
            let fitted = &summary["fitted"][unit.name];
            let found = Estimate::new(unit, &fitted["value"], &fitted["standard_error"]);
            self.cover("fitted value", found, value, STANDARD_ERRORS, 0.0);
        }
        if !reference.unknowns.is_empty() {
            let table = solved.eval("points.csv", &[])?;
            for (unit, values) in &reference.unknowns {
                // A fit solves for its fitted value, which the noise has moved.
                let noise =
                    STANDARD_ERRORS * reference.noise / scale(*unit, values, root_mean_square);
                let mut found = column(&table, *unit);
                if reference.is_up_to_a_factor {
                    let factor = dot(&found, values) / dot(&found, &found);
                    found.iter_mut().for_each(|value| *value *= factor);
                }
                let error = relative(*unit, &found, values, root_mean_square);
                self.bound(&format!("unknown {}", unit.name), error, solved.promise + noise);
            }
        }
        for (unit, values) in &reference.responses {
            let found = column(&solved.eval("signals.csv", &[])?, *unit);
            self.bound("response", relative(*unit, &found, values, largest), solved.promise);
        }
        // With a fit, an output's error holds one standard error.
        let factor = if reference.fitted.is_empty() { 1.0 } else { STANDARD_ERRORS };
        for &(unit, value) in &reference.outputs {
            let what = format!("output {}", unit.name);
            self.cover(&what, solved.output(unit), value, factor, reference.rounding);
        }
        for (index, &(unit, value)) in reference.eigenvalues.iter().enumerate() {
            let [found, error] =
                ["eigenvalues", "eigenvalue_errors"].map(|key| &summary[key][index]);
            let what = format!("eigenvalue {}", index + 1);
            self.cover(&what, Estimate::new(unit, found, error), value, 1.0, reference.rounding);
        }
        Ok(())
    }

    /// Of the two references, only the units are used.
    fn compare(
        &mut self,
        solved: &Solved,
        reference: &Reference,
        twin: &Solved,
        twin_reference: &Reference,
    ) -> Result<(), Finding> {
        let (table, twin_table) = (solved.eval("points.csv", &[])?, twin.eval("points.csv", &[])?);
        for (&(unit, _), &(twin_unit, _)) in reference.unknowns.iter().zip(&twin_reference.unknowns)
        {
            let (found, other) = (column(&table, unit), column(&twin_table, twin_unit));
            let allowed = solved.promise * scale(unit, &found, root_mean_square)
                + twin.promise * scale(twin_unit, &other, root_mean_square);
            let what = format!("twins' unknown {}", unit.name);
            self.bound(&what, root_mean_square(&differences(&found, &other)), allowed);
        }
        for (&(unit, _), &(twin_unit, _)) in reference.outputs.iter().zip(&twin_reference.outputs) {
            let (found, other) = (solved.output(unit), twin.output(twin_unit));
            let error = found.error.zip(other.error).map(|(a, b)| a + b);
            let (what, rounding) = (
                format!("twins' output {}", unit.name),
                reference.rounding + twin_reference.rounding,
            );
            self.cover(&what, Estimate { error, ..found }, other.value, 1.0, rounding);
        }
        Ok(())
    }

    fn check_export(&mut self, solved: &Solved, unit: Unit) -> Result<(), Finding> {
        let model = column(&solved.eval("points.csv", &[])?, unit);
        let flags = ["--precision=f32", "--smallest", &format!("--max-error={EXPORT_ERROR}")];
        let export = column(&solved.eval("points.csv", &flags)?, unit);
        // The promise is a share of the whole range, whose ends often lie in corners that scattered points miss.
        let values = [column(&solved.eval_with(&["--grid=5"])?, unit), model.clone()].concat();
        let error = largest(&differences(&export, &model)) / scale(unit, &values, largest);
        self.bound("export", error, EXPORT_ERROR);
        Ok(())
    }

    fn bound(&mut self, what: &str, error: f64, allowed: f64) {
        if error.is_nan() || error > allowed {
            self.0.push(BrokenPromise(format!("{what}: off by {error:.1e}, not {allowed:.1e}")));
        }
    }

    fn cover(&mut self, what: &str, found: Estimate, reference: f64, factor: f64, rounding: f64) {
        match found.error {
            Some(error) => {
                let allowed = factor * error + rounding * (1.0 + reference.abs());
                self.bound(what, (found.value - reference).abs(), allowed);
            }
            None => self.0.push(NeedlessFailure(format!("no stated error: {what}"))),
        }
    }
}

fn column(table: &Table, unit: Unit) -> Vec<f64> {
    table.numbers(unit.name).into_iter().map(|value| unit.to_scaled(value)).collect()
}

fn differences(found: &[f64], expected: &[f64]) -> Vec<f64> {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).map(|(a, b)| a - b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

type Norm = fn(&[f64]) -> f64;

fn root_mean_square(values: &[f64]) -> f64 {
    (dot(values, values) / values.len() as f64).sqrt()
}

/// NaN if any value is.
fn largest(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).max_by(f64::total_cmp).unwrap()
}

/// What an error counts against: the smaller of the values' size, offset included, and their range.
fn scale(unit: Unit, values: &[f64], norm: Norm) -> f64 {
    let size = norm(&Vec::from_iter(values.iter().map(|&value| unit.physical(value) / unit.scale)));
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap());
    size.min(high - low)
}

fn relative(unit: Unit, found: &[f64], expected: &[f64], norm: Norm) -> f64 {
    norm(&differences(found, expected)) / scale(unit, expected, norm)
}
