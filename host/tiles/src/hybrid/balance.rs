//! Gives the polynomial of a cut tile or of a leaf the total flux that the method conserves, through each side where that may be read.
//!
//! It is the least change that does so, and that gives it the face's mean value there too. Most boxes are mended point by point instead.

use hcpinn_algebra::{Matrix, add_scaled, cholesky, cholesky_solve, dot, norm};
use hcpinn_problem::expr::Derivative;

use super::cell::{Cell, Evaluated, Setting};
use super::element::Outline;
use super::legendre::add_transposed;

/// Tikhonov's, so that two sides which lie nearly alike cannot ask for a large change. Each repeat gains that factor on the others.
const RIDGE: f64 = 1e-5;
const REPEATS: usize = 3;

/// What a linear function of the polynomials must gain.
struct Demand {
    row: Vec<f64>,
    gain: f64,
}

/// What to add to each unknown's polynomial in turn.
pub fn balancing(setting: Setting, cell: &Cell, weights: &[f64], found: &Evaluated) -> Vec<f64> {
    let mut change = vec![0.0; cell.of_unknown(setting.unknowns).start];
    let demands = demands(setting, cell, weights, found);
    let mut gram = Matrix::from_fn(demands.len(), demands.len(), |a, b| {
        dot(&demands[a].row, &demands[b].row) + RIDGE * f64::from(a == b)
    });
    if !demands.is_empty() && cholesky(&mut gram).is_ok() {
        for _ in 0..REPEATS {
            let mut left = Vec::from_iter(demands.iter().map(|it| it.gain - dot(&it.row, &change)));
            cholesky_solve(gram.view(), &mut left);
            demands
                .iter()
                .zip(left)
                .for_each(|(it, share)| add_scaled(&mut change, share, &it.row));
        }
    }
    change
}

/// Whether it is a box whose fluxes hold the slopes of several unknowns, as stresses do. Its faces cannot be mended one by one.
pub fn is_sheared(setting: Setting, cell: &Cell) -> bool {
    matches!(cell.element.outline, Outline::Box)
        && setting.form.coupled.iter().any(|coupled| coupled.len() > 1)
}

fn demands(setting: Setting, cell: &Cell, weights: &[f64], found: &Evaluated) -> Vec<Demand> {
    let element = &cell.element;
    let slopes = cell.slopes(setting.unknowns, weights);
    let zeros = || vec![0.0; cell.of_unknown(setting.unknowns).start];
    let mut demands = Vec::new();
    for (index, side) in cell.sides.iter().enumerate() {
        let Some(rule) = &side.rule else { continue };
        let relations = [&setting.form.relations[element.outline.group()]];
        let ([mut equations], surface) =
            cell.on_side(setting, (side, rule), relations, weights, &slopes);
        if let Some(metric) = &surface.metric {
            equations = equations.pulled_back(metric);
        }
        let mut demand = |mut row: Vec<f64>, gain: f64| {
            // A small side counts for little.
            let scale = (side.share * side.width).min(1.0).sqrt() / norm(&row);
            row.iter_mut().for_each(|entry| *entry *= scale);
            demands
                .extend((scale * gain).is_finite().then_some(Demand { row, gain: scale * gain }));
        };
        for unknown in (0..setting.unknowns).filter(|&unknown| setting.form.has_faces(unknown)) {
            // A value that is held on a box is built into the model, which would else move its shear stresses.
            let jump = found.jumps[index][unknown].as_deref();
            let is_built_in =
                jump.is_some() && side.columns.is_empty() && is_sheared(setting, cell);
            for function in 0..if is_built_in { side.trace.rows() } else { 1 } {
                let mut row = zeros();
                row[cell.of_unknown(unknown)].copy_from_slice(side.trace.row(function));
                demand(row, jump.map_or(0.0, |jump| jump[function]));
            }

            let flux = equations.along(unknown, &side.normal_at(&rule.places));
            let mut row = zeros();
            for (other, by, slopes) in flux.held(0) {
                let mut of_the_term = vec![0.0; element.space.functions()];
                let moments = rule.space.moments(slopes, side.trace.rows());
                add_transposed(&mut of_the_term, 1.0, &side.trace, &moments);
                let row = &mut row[cell.of_unknown(other)];
                match by {
                    Derivative::First(axis) => {
                        let derivative = &element.space.derivatives[axis];
                        let rate = 2.0 / element.width(axis);
                        add_transposed(row, rate, derivative, &of_the_term[..derivative.rows()]);
                    }
                    _ => add_scaled(row, 1.0, &of_the_term),
                }
            }
            let conserved = cell.outflow(found, index, unknown)[0] / side.share;
            demand(row, conserved - rule.space.mean(flux.values(0)));
        }
    }
    demands
}
