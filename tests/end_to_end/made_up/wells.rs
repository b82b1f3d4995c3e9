//! A density in two wells, so deep that rounding may decide how they share it.

use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::expr::name;
use super::features::Features;
use super::units::Units;

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    let draw = &mut Draw::new(seed);
    let Units { along: x, unknowns: [u, _], equation: factor, .. } = units;
    let v = u.scaled();
    let potential = ((x.scaled() * 4.0 - 2.0).pow(2) - 1.0).pow(2) * draw.magnitude(3.0, 40.0);
    let flux = (name("u_x") / u.scale + &v * potential.diff("x")) * x.scale;
    let mut input = Input::new(features);
    input.keys.push(format!("equation = '{:?}*diff({flux}, x) = 0'", factor * x.scale));
    input.domain.push(x.spans(1.0));
    input.condition(&x.equals(0.0), format!("{flux} = 0"));
    input.condition(&x.equals(1.0), format!("{v} + mean({v}) = 1 + at({v}, {})", x.equals(1.0)));

    // The density vanishes at both ends, so the midpoint rule has its mean to rounding.
    let points = Vec::from_iter((0..300).map(|i| x.physical((f64::from(i) + 0.5) / 300.0)));
    let density =
        Vec::from_iter(points.iter().map(|&at| libm::exp(-potential.value(&[("x", at)]))));
    let mean = density.iter().sum::<f64>() / density.len() as f64;
    input.csv("points.csv", &["x"], points.iter().map(|&at| vec![at]));
    let unknowns = vec![(u, density.iter().map(|density| density / mean).collect())];
    Case { input, reference: Reference { unknowns, ..Reference::default() } }
}
