//! A frequency fitted to a ripple on a trend, from a guess that may lie in another local minimum.

use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::features::Features;
use super::units::{Unit, Units};

const NOISE: f64 = 2e-3;

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    let draw = &mut Draw::new(seed);
    let Units { time, unknowns: [u, _], .. } = units;
    let (frequency, ripple) = (draw.magnitude(10.0, 60.0), draw.magnitude(0.03, 0.3));
    let unit = Unit::new("omega", 0.0, 1.0 / time.scale);
    let mut input = Input::new(features);
    let trend = time.scaled() * u.scale + u.offset;
    input.keys.push(format!("equation = 'u_tt + omega^2*(u - {trend}) = 0'\ndata = 'data.csv'"));
    input.domain.push(time.spans(1.0));
    input.condition(&time.equals(0.0), u.equals(ripple));
    input.condition(&time.equals(0.0), format!("u_t = {:?}", u.scale / time.scale));
    let guess = unit.physical(frequency * draw.between(0.7, 1.3));
    input.parameters.push(format!("omega = {{ guess = {guess:?} }}"));
    let rows = (0..100).map(|_| {
        let t = draw.between(0.0, 1.0);
        let value = t + ripple * libm::cos(frequency * t) + NOISE * draw.0.normal();
        vec![time.physical(t), u.physical(value)]
    });
    input.csv("data.csv", &["t", "u"], rows);
    let fitted = vec![(unit, frequency)];
    Case { input, reference: Reference { fitted, noise: NOISE, ..Reference::default() } }
}
