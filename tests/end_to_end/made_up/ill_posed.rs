//! Problems with no solution, or with many.

use super::bodies::wavenumbers;
use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::features::Feature::*;
use super::features::Features;
use super::materials::{Form, Material};
use super::units::Units;

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    let draw = &mut Draw::new(seed);
    let Units { along, y, range, unknowns: [u, _], equation: factor, .. } = units;
    let (length, s, v) = (along.scale, along.scaled(), u.scaled());
    let k = Material::new(features, draw).of_place(along, Form::Written);
    let mut input = Input::new(features);
    input.domain.push(along.spans(1.0));
    input.domain.extend(features.has(Rectangle).then(|| y.spans(1.0)));
    let weight = length * length / u.scale;
    let diffusion = format!("{weight:?}*div({k}*grad(u))");

    let (left, right) = if features.has(NoBalance) {
        // An insulated body, with a source that balances but for a little. Fixing the level at a
        // point does not help.
        let dimensions = 1.0 + f64::from(features.has(Rod)) + 2.0 * f64::from(features.has(Sphere));
        let source = s.pow(2) - dimensions / (dimensions + 2.0) + draw.magnitude(1e-3, 1.0);
        input.condition("boundary", "u_n = 0".into());
        // On an end, it would take the place of the flux.
        let point = along.equals(0.5) + if features.has(Rectangle) { ", y = 0" } else { "" };
        input.condition(&point, u.equals(0.0));
        (diffusion, source.to_string())
    } else if features.has(FreeMultiple) {
        // A density that drifts in a well, with no flux through the walls and no total given.
        let well = (s.pow(2) - 0.5).pow(2) * draw.magnitude(1.0, 30.0);
        let flux = format!("{k}*(grad(u) + {v}*{:?}*grad({well}))", u.scale);
        input.condition("boundary", format!("dot({flux}, n) = 0"));
        (format!("{weight:?}*div({flux})"), "0".into())
    } else {
        let biot = features.has(Robin).then(|| draw.magnitude(0.3, 30.0));
        let z = wavenumbers(features.layout(), biot).nth(draw.between(0.0, 3.0) as usize).unwrap();
        let surface = biot
            .map_or(u.equals(0.0), |biot| format!("{:?}*u_n + {biot}*{v} = 0", length / u.scale));
        input.condition(&along.equals(1.0), surface);
        if features.has(Interval) {
            input.condition(&along.equals(0.0), "u_x = 0".into());
        }
        input.parameters.extend(features.has(Range).then(|| range.spans(1.0)));
        let detuning = (range.scaled() - draw.magnitude(0.1, 0.9)) * f64::from(features.has(Range));
        (format!("{diffusion} + {}", (detuning + z * z) * v), "1".into())
    };
    input.keys.push(format!("equation = '{factor:?}*({left}) = {factor:?}*{right}'"));
    Case { input, reference: Reference { is_ill_posed: true, ..Reference::default() } }
}
