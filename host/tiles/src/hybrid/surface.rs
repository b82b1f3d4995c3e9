//! Reads conditions as values that are set and as fluxes that pass, at the points of a face.
//!
//! A condition C = 0 that holds a slope need not be written as a flux. With M the matrix that gives it
//! the flux's normal derivatives, F·n − M·C is the flux that it allows, and holds none of those.

use hcpinn_algebra::add_scaled;
use hcpinn_problem::expr::Derivative;

use super::element::sum_of_products;
use super::fields::Fields;
use super::side::OnSurface;
use crate::policy::hp::GIVE_OF_A_ROLLER;
use crate::statement::Nature;

/// What holds for one unknown.
pub enum Law {
    /// What its value must gain, at each point.
    Value(Vec<f64>),
    /// The outward flux at each point, and minus its derivative by the value of each unknown.
    Flux { values: Vec<f64>, stiffness: Vec<Vec<f64>> },
    /// It passes a contact unchanged.
    Continuous,
}

/// For each unknown. Those that `is_open` refuses stay continuous, `values` is how many the conditions can read, and `length` is the part's.
/// `None` unless the conditions give each of the others either its value alone, or its flux.
pub fn laws(
    [conditions, equations]: [&Fields; 2],
    surface: &OnSurface,
    (natures, is_open): (&[Nature], &[bool]),
    (values, length): (usize, f64),
) -> Option<Vec<Law>> {
    let mut laws = Vec::from_iter(is_open.iter().map(|_| Law::Continuous));
    let mut with_slopes = Vec::new();
    for row in 0..conditions.count() {
        match Vec::from_iter(conditions.held(row))[..] {
            // It holds on another part of the face.
            [] => {}
            [(unknown, Derivative::Value, slopes)]
                if matches!(laws.get(unknown), Some(Law::Continuous)) =>
            {
                let gains =
                    conditions.values(row).iter().zip(slopes).map(|(value, slope)| -value / slope);
                laws[unknown] = Law::Value(gains.collect());
            }
            _ => with_slopes.push(row),
        }
    }
    let free = Vec::from_iter((0..laws.len()).filter(|&it| {
        natures[it] == Nature::Diffusing && is_open[it] && matches!(laws[it], Law::Continuous)
    }));
    // Where a pressure is held, its own equation gives the slope of a velocity that has no condition.
    let is_held =
        |&it: &usize| natures[it] == Nature::Pressure && matches!(laws[it], Law::Value(_));
    let pressures = Vec::from_iter((0..laws.len()).filter(is_held));
    let bound = pressures.get(..free.len().checked_sub(with_slopes.len())?)?;
    let points = equations.points();
    // For each row: its normal derivatives, its value and its derivatives by the values.
    let augmented = |fields: &Fields, row: usize| -> Vec<Vec<f64>> {
        let by_value = |unknown| {
            fields.slope(row, unknown, Derivative::Value).map_or(vec![0.0; points], <[f64]>::to_vec)
        };
        let by_slopes = free.iter().map(|&it| fields.slope_along(row, it, &surface.normal));
        by_slopes.chain([fields.values(row).to_vec()]).chain((0..values).map(by_value)).collect()
    };
    let fluxes =
        Vec::from_iter(free.iter().map(|&it| augmented(&equations.along(it, &surface.normal), 0)));
    let of_condition = |&row: &usize| {
        let mut entries = augmented(conditions, row);
        if conditions.held(row).all(|held| held.1 == Derivative::Value) {
            add_a_spring(&mut entries, &free, &fluxes, length);
        }
        entries
    };
    let mut rows = Vec::from_iter(with_slopes.iter().map(of_condition));
    rows.extend(bound.iter().map(|&pressure| augmented(equations, equations.source(pressure))));
    rows.extend(fluxes);
    eliminate(&mut rows, free.len())?;
    for (&unknown, mut row) in free.iter().zip(rows.split_off(free.len())) {
        if let Some(density) = &surface.density {
            row.iter_mut().for_each(|entries| *entries = sum_of_products([(&entries, density)]));
        }
        let mut stiffness = row.split_off(free.len() + 1);
        stiffness.iter_mut().flatten().for_each(|slope| *slope = -*slope);
        let mut values = row.swap_remove(free.len());
        for &pressure in &pressures {
            let Law::Value(gains) = &laws[pressure] else { continue };
            let each = values.iter_mut().zip(&mut stiffness[pressure]).zip(gains);
            each.for_each(|((value, slope), gain)| *value -= std::mem::take(slope) * gain);
        }
        laws[unknown] = Law::Flux { values, stiffness };
    }
    Some(laws)
}

/// A condition on the values of several unknowns, such as a roller on a slanted face, gives way a little to the flux along its own slope.
fn add_a_spring(condition: &mut [Vec<f64>], free: &[usize], fluxes: &[Vec<Vec<f64>>], length: f64) {
    let each = fluxes.iter().enumerate().flat_map(|(own, flux)| &flux[own]);
    let give = GIVE_OF_A_ROLLER * length / each.fold(0.0, |most: f64, slope| most.max(slope.abs()));
    let slopes =
        Vec::from_iter(free.iter().map(|&unknown| condition[free.len() + 1 + unknown].clone()));
    for (slopes, flux) in slopes.iter().zip(fluxes) {
        for (entries, of_flux) in condition.iter_mut().zip(flux) {
            add_scaled(entries, give, &sum_of_products([(slopes, of_flux)]));
        }
    }
}

/// Gauss's elimination of the first columns by as many first rows, at all the points at once.
fn eliminate(rows: &mut [Vec<Vec<f64>>], count: usize) -> Option<()> {
    for column in 0..count {
        // Beside the row's other slopes, as each condition has its own units.
        let size = |row: &Vec<Vec<f64>>| {
            row[column][0].abs() / row[..count].iter().map(|entry| entry[0].abs()).sum::<f64>()
        };
        let pivot = (column..count)
            .filter(|&row| size(&rows[row]) > 0.0)
            .max_by(|&a, &b| size(&rows[a]).total_cmp(&size(&rows[b])))?;
        rows.swap(column, pivot);
        let (done, rest) = rows.split_at_mut(column + 1);
        for row in rest {
            let factors = Vec::from_iter(
                row[column].iter().zip(&done[column][column]).map(|(entry, pivot)| entry / pivot),
            );
            for (entries, of_pivot) in row.iter_mut().zip(&done[column]) {
                entries
                    .iter_mut()
                    .zip(of_pivot)
                    .zip(&factors)
                    .for_each(|((entry, of_pivot), factor)| *entry -= factor * of_pivot);
            }
        }
    }
    Some(())
}
