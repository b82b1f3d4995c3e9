//! A body whose face is warmed at the start, and the flux into it soon after.

use std::f64::consts::PI;

use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::features::Features;
use super::units::{Unit, Units};

/// So short that the far end feels nothing, and u = erfc(x / 2√t).
const DURATION: f64 = 0.005;

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    let draw = &mut Draw::new(seed);
    let Units { along: x, time, unknowns: [u, _], .. } = units;
    let mut input = Input::new(features);
    input.keys.push(format!("equation = 'u_t = {:?}*u_xx'", x.scale * x.scale / time.scale));
    input.domain.extend([x.spans(1.0), time.spans(DURATION)]);
    input.condition(&x.equals(0.0), u.equals(1.0));
    input.condition(&x.equals(1.0), "u_x = 0".into());
    input.condition(&time.equals(0.0), u.equals(0.0));

    // The time as the file has it, which a far origin rounds.
    let early = time.to_scaled(time.physical(DURATION * draw.magnitude(1e-7, 0.1)));
    input.outputs.push(format!("early = 'at(-u_x, {}, {})'", x.equals(0.0), time.equals(early)));
    let outputs = vec![(Unit::new("early", 0.0, u.scale / x.scale), 1.0 / (PI * early).sqrt())];
    let points = [(); 300].map(|()| [draw.between(0.0, 0.5), draw.between(0.0, DURATION)]);
    let rows = points.iter().map(|&[s, t]| vec![x.physical(s), time.physical(t)]);
    input.csv("points.csv", &["x", "t"], rows);
    let unknowns = vec![(u, points.map(|[s, t]| libm::erfc(s / (2.0 * t.sqrt()))).to_vec())];
    let reference =
        Reference { unknowns, outputs, rounding: units.rounding(), ..Reference::default() };
    Case { input, reference }
}
