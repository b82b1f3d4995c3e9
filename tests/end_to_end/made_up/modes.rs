//! Eigenvalue problems whose spectra are known in closed form.

use std::f64::consts::{PI, TAU};

use super::bodies::{mode, roots, wavenumbers};
use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::features::Feature::*;
use super::features::{CONDITIONS, Features, PLATES};
use super::materials::{Form, Material};
use super::shapes::{self, DISC_RADIUS};
use super::units::{Unit, Units};

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    let draw = &mut Draw::new(seed);
    let material = Material::new(features, draw);
    let (x, length) = (units.along, units.along.scale);
    let mut input = Input::new(features);
    input.domain.push(x.spans(1.0));
    let count = draw.between(1.0, 7.0) as usize;
    let whole_numbers = || (1..40).map(f64::from);
    let k = material.of_place(x, Form::Written);
    let mut operator = format!("-{length:?}^2*div({k}*grad(u))");

    let biot = features.of(CONDITIONS).map(|kind| match kind {
        Robin => draw.magnitude(0.1, 30.0),
        _ => 0.0,
    });
    let outer = biot.map_or("u = 0".into(), |biot| format!("{length:?}*{k}*u_n + {biot}*u = 0"));
    let contrast = if features.has(Layers) { material.contrast } else { 1.0 };
    let speed = draw.magnitude(1.0, 60.0);
    let mut spectrum: Vec<f64> = if features.has(FourthOrder) {
        // Swift and Hohenberg's operator, whose lowest modes are not the longest. Its ends are
        // pinned, or they slide.
        let q = draw.magnitude(1.0, 30.0);
        operator = format!("{length:?}^4*u_xxxx + 2*({q}*{length:?})^2*u_xx");
        let orders = if features.has(Flux) { ["u_x", "u_xxx"] } else { ["u", "u_xx"] };
        orders.iter().for_each(|term| input.condition("boundary", format!("{term} = 0")));
        let squares = whole_numbers().chain(biot).map(|n| n * n * PI * PI);
        squares.map(|square| square * (square - 2.0 * q * q)).collect()
    } else if features.has(Periodic) {
        input.condition("periodic", "x".into());
        whole_numbers().flat_map(|n| [n * n * TAU * TAU; 2]).chain([0.0]).collect()
    } else {
        input.condition("boundary", outer);
        if features.has_any(PLATES) {
            input.domain.push(units.y.spans(1.0));
            input.domain.extend(shapes::spelling(features, &units, false));
        }
        match features.layout() {
            Rectangle => whole_numbers()
                .flat_map(|m| whole_numbers().map(move |n| (m * m + n * n) * PI * PI))
                .collect(),
            Disc => (-4..=4)
                .flat_map(|order| roots(move |z| libm::jn(order, z)).take(3))
                .map(|z| z * z / (DISC_RADIUS * DISC_RADIUS))
                .collect(),
            Interval if features.has(Convection) => {
                operator += &format!(" + {speed}*{length:?}*u_x");
                whole_numbers().map(|n| n * n * PI * PI + speed * speed / 4.0).collect()
            }
            Interval => {
                input.condition(&x.equals(0.0), "u = 0".into());
                let miss = |z| {
                    let [value, flux] = layered_mode(z, material.interface, contrast, 1.0);
                    biot.map_or(value, |biot| flux + biot * value)
                };
                roots(miss).take(count).map(|z| z * z).collect()
            }
            layout => {
                let constant = biot.filter(|&biot| biot == 0.0);
                wavenumbers(layout, biot).take(count).map(|z| z * z).chain(constant).collect()
            }
        }
    };
    spectrum.sort_by(f64::total_cmp);

    // The offset that an unknown would have moves the spectrum instead.
    let unit = Unit { name: "lambda", ..units.unknowns[0] };
    let (factor, scaled) = (units.equation, unit.scaled());
    input.keys.push(format!("equation = '{factor:?}*({operator}) = {factor:?}*{scaled}*u'"));
    input.parameters.push(format!("lambda = {{ eigenvalues = {count} }}"));
    let eigenvalues = spectrum[..count].iter().map(|&value| (unit, value)).collect();
    let mut reference =
        Reference { eigenvalues, rounding: units.rounding(), ..Reference::default() };

    // The first mode is checked too, unless it is constant or may be mixed with a neighbour.
    if spectrum[0] > 0.0 && !features.has(FourthOrder) {
        let (layout, z) = (features.layout(), spectrum[0].sqrt());
        let first_mode = |&[x, y]: &[f64; 2]| match layout {
            Rectangle => libm::sin(PI * x) * libm::sin(PI * y),
            Disc => libm::j0(z * libm::hypot(x - 0.5, y - 0.5)),
            Interval if features.has(Convection) => {
                libm::exp(speed * (x - 1.0) / 2.0) * libm::sin(PI * x)
            }
            Interval => layered_mode(z, material.interface, contrast, x)[0],
            _ => mode(layout, z * x)[0],
        };
        let points = (0..300).map(|_| [(); 2].map(|()| draw.between(0.0, 1.0)));
        let points = Vec::from_iter(points.filter(|&[x, y]| shapes::contains(layout, x, y)));
        let axes = 1 + usize::from(features.has_any(PLATES));
        let row = |&[s, y]: &[f64; 2]| [x.physical(s), units.y.physical(y)][..axes].to_vec();
        input.csv("points.csv", &[x.name, "y"][..axes], points.iter().map(row));
        reference
            .unknowns
            .push((Unit::new("u", 0.0, 1.0), points.iter().map(first_mode).collect()));
        reference.is_up_to_a_factor = true;
    }
    Case { input, reference }
}

/// The value and the flux at x of sin(z·x), carried through the interface.
fn layered_mode(z: f64, interface: f64, contrast: f64, x: f64) -> [f64; 2] {
    let (value, slope) = libm::sincos(z * x.min(interface));
    let root = contrast.sqrt();
    let (sin, cos) = libm::sincos(z / root * (x - interface).max(0.0));
    [value * cos + slope / root * sin, z * (slope * cos - root * value * sin)]
}
