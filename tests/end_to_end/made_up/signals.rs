//! A heated body in changing air, and its response to a log, summed over its modes.

use super::bodies::{mode, share_of_constant, wavenumbers};
use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::features::Feature::*;
use super::features::Features;
use super::units::{Unit, Units};

/// Over the shortest gap between rows, any further mode dies away to rounding.
const MODES: usize = 30;

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    let draw = &mut Draw::new(seed);
    let Units { along, time, unknowns: [u, second], equation: factor, .. } = units;
    let (air, power) = (Unit { name: "air", ..u }, Unit { name: "power", ..second });
    let layout = features.layout();
    let mut input = Input::new(features);
    let horizon = if features.has(LongSignals) { draw.magnitude(1e3, 1e7) } else { 20.0 };
    input.domain.push(time.spans(horizon));
    for signal in [air, power] {
        let Unit { name, offset, .. } = signal;
        let range = [offset, signal.physical(1.0)];
        input.parameters.push(format!("{name} = {{ signal = {range:?} }}"));
    }
    let start = 0.3;
    input.condition(&time.equals(0.0), u.equals(start));

    let biot = features.has(Robin).then(|| draw.magnitude(0.3, 30.0));
    let probe = draw.magnitude(0.1, 0.9);
    // Each mode's rate, and what a unit of air puts of it at the probe; and the rise for unit power.
    let (modes, rise, exchange, output) = if layout == Time {
        (vec![[1.0, 1.0]], 1.0, "(air - u)".into(), u)
    } else {
        input.domain.push(along.spans(1.0));
        input.outputs.push(format!("probe = 'at(u, {})'", along.equals(probe)));
        let length = along.scale;
        let surface =
            biot.map_or("u = air".into(), |biot| format!("{length:?}*u_n = {biot}*(air - u)"));
        input.condition(&along.equals(1.0), surface);
        if layout == Interval {
            input.condition(&along.equals(0.0), "u_x = 0".into());
        }
        let modes = wavenumbers(layout, biot).take(MODES);
        let modes =
            modes.map(|z| [z * z, share_of_constant(layout, z) * mode(layout, z * probe)[0]]);
        let dimensions = 1.0 + f64::from(layout == Rod) + 2.0 * f64::from(layout == Sphere);
        let rise = ((1.0 - probe * probe) / 2.0 + biot.map_or(0.0, f64::recip)) / dimensions;
        let output = Unit { name: "probe", ..u };
        (modes.collect(), rise, format!("{length:?}^2*laplacian(u)"), output)
    };
    let (storage, heating) = (factor * time.scale, power.scaled() * (factor * u.scale));
    input.keys.push(format!("equation = '{storage:?}*u_t = {factor:?}*{exchange} + {heating}'"));

    let mut amounts = vec![start; modes.len()];
    let (mut now, mut rows, mut response) = (0.0, Vec::new(), vec![start]);
    for _ in 0..60 {
        let [outside, heat] = [(); 2].map(|()| draw.between(0.0, 1.0));
        rows.push(vec![time.physical(now), air.physical(outside), power.physical(heat)]);
        let gap = draw.magnitude(0.02, 1.0);
        now += gap;
        let mut value = outside + heat * rise;
        for (amount, [rate, weight]) in amounts.iter_mut().zip(&modes) {
            let settled = outside + heat / rate;
            *amount = settled + (*amount - settled) * libm::exp(-rate * gap);
            value += (*amount - settled) * weight;
        }
        response.push(value);
    }
    response.pop();
    input.csv("signals.csv", &["t", "air", "power"], rows.into_iter());
    Case {
        input,
        reference: Reference { responses: vec![(output, response)], ..Reference::default() },
    }
}
