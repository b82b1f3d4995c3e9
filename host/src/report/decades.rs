//! Finds the courses that need time on a logarithmic axis, as stiff kinetics do.

use super::quantity::Quantity;

const MOST_DECADES: f64 = 16.0;
/// About a pixel of an even axis.
const EARLY: f64 = 1.0 / 300.0;
/// An even axis must not hide this share of any quantity's change. A logarithmic one may leave out the second.
const MUCH: f64 = 0.3;
const LITTLE: f64 = 0.01;
/// A change that is smaller than this, beside the values, may be only their error.
const LEVEL: f64 = 1e-6;

/// The power of ten at which such an axis starts, if an even one will not do.
pub fn first_decade(quantities: &[Quantity], time: usize) -> Option<f64> {
    let range = &quantities[0].domain().axes[time];
    let early = EARLY * range.length();
    if !(0.0..early).contains(&range.low) {
        return None;
    }
    let first_decade = Some(libm::log10(range.high).floor() - MOST_DECADES);
    let line = Quantity { first_decade, ..quantities[0].clone() }.line_along(time);
    let time_to_make = |share: f64| {
        let each =
            quantities.iter().filter_map(|quantity| place_of_share(&quantity.values(&line), share));
        each.min().map(|place| line.point(place)[time])
    };
    time_to_make(MUCH).filter(|&when| when < early)?;
    time_to_make(LITTLE).map(|when| libm::log10(when).floor())
}

/// The first value by which this share of all their rises and falls is made.
fn place_of_share(values: &[f64], share: f64) -> Option<usize> {
    let mut steps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let whole =
        Some(steps.clone().sum::<f64>()).filter(|&whole| whole > LEVEL * values[0].abs())?;
    let mut made = 0.0;
    let last_step = steps.position(|step| {
        made += step;
        made >= share * whole
    });
    last_step.map(|step| step + 1)
}
