//! Derives a problem from a chosen solution.

use std::f64::consts::PI;

use super::case::{Case, Input, Reference};
use super::draw::Draw;
use super::equations::{Equations, FITTED};
use super::features::Feature::*;
use super::features::{Features, ONE_COORDINATE, RADIAL, RANGES, TWINS};
use super::materials::{Form, Material};
use super::shapes;
use super::solution::{Point, Solution, second_coordinate};
use super::units::{Unit, Units};

const NOISE: f64 = 1e-3;

pub fn case(features: &Features, units: Units, seed: u64) -> Case {
    derive(features, units, seed, false)
}

/// The same problem, written in the other way that its relation names.
pub fn twin(features: &Features, seed: u64) -> Case {
    let mut units = Units::new(features, seed);
    if features.has(OtherUnits) {
        units = Units::new(&Features([&features.0[..], &[SiUnits]].concat()), !seed);
    }
    if features.has(OtherOffset) {
        units.unknowns[0].offset += 1000.0 * units.unknowns[0].scale;
    }
    derive(features, units, seed, true)
}

fn derive(features: &Features, units: Units, seed: u64, is_twin: bool) -> Case {
    let draw = &mut Draw::new(seed);
    let material = Material::new(features, draw);
    let Solution { profiles, points, rounding } = Solution::new(features, &units, &material, draw);
    let equations = Equations { features, units: &units, material: &material, profiles: &profiles };
    let unknowns = &units.unknowns[..1 + usize::from(features.has(System))];
    let mut input = Input::new(features);

    let second = second_coordinate(features, &units);
    input.domain.extend([Some(units.along), second].iter().flatten().map(|axis| axis.spans(1.0)));
    let is_respelled = is_twin && features.has(OtherSpelling);
    input.domain.extend(shapes::spelling(features, &units, is_respelled));
    material.write_tables(&mut input, units.along, unknowns[0]);
    let is_fixed = is_twin && features.has(FixedValue);
    let range = (features.has_any(RANGES) && !is_fixed).then_some(units.range);
    input.parameters.extend(range.map(|range| range.spans(1.0)));
    input.parameters.extend(is_fixed.then(|| units.range.equals(points[0][2])));

    // Twins need no answer, so they get a load under which nobody knows it. Under a switch on the
    // unknown, that might leave a solution that slides along the switch.
    let load = 0.5 * f64::from(features.has_any(TWINS) && !features.has(SwitchOnUnknown));
    let mut written = Vec::new();
    for index in 0..unknowns.len() {
        let source = (equations.left_side(index, Form::Derived) + load) * units.equation;
        input.parameters.push(format!("f{index} = '{source}'"));
        let left = equations.left_side(index, Form::Written) * units.equation;
        written.push(format!("{left} = f{index}"));
        equations.write_conditions(&mut input, index);
    }
    input.keys.push(format!("unknowns = {:?}", Vec::from_iter(unknowns.iter().map(|u| u.name))));
    input.keys.push(format!("equation = {written:?}"));

    let axes = [Some(units.along), second, range];
    let located = |point: &Point| -> Vec<(&str, f64)> {
        let pairs = axes.iter().zip(point).filter_map(|(axis, &at)| axis.zip(Some(at)));
        pairs.map(|(axis, at)| (axis.name, axis.physical(at))).collect()
    };
    let with_range =
        |point: &Point| [located(point), vec![("m", units.range.physical(point[2]))]].concat();
    let value = |index: usize, point: &Point| {
        let profile = profiles[index].value(&with_range(point));
        if index == 0 { material.unknown_at(profile) } else { profile }
    };
    let header = Vec::from_iter(axes.iter().flatten().map(|axis| axis.name));
    let row = |point: &Point| Vec::from_iter(located(point).iter().map(|pair| pair.1));
    input.csv("points.csv", &header, points.iter().map(row));
    // A table's rows are rounded too, and a narrow peak's area with them.
    let is_tabled = features.has_any(&[TableOfUnknown, KirchhoffTable]);
    let rounding =
        rounding + units.rounding() * (1.0 + f64::from(is_tabled) * 1e-3 / material.width);
    let mut reference = Reference { rounding, ..Reference::default() };
    for (index, &unit) in unknowns.iter().enumerate() {
        reference.unknowns.push((unit, points.iter().map(|point| value(index, point)).collect()));
    }

    let (u, along) = (unknowns[0], units.along);
    let mut output = |unit: Unit, text: String, scaled: f64| {
        let text = match range {
            Some(range) => format!("at({text}, {})", range.equals(points[0][2])),
            None => text,
        };
        input.outputs.push(format!("{} = '{text}'", unit.name));
        reference.outputs.push((unit, scaled));
    };
    let place = [Some(along), second].into_iter().flatten().zip(points[0]);
    let place = Vec::from_iter(place.map(|(axis, at)| axis.equals(at))).join(", ");
    output(Unit { name: "inner", ..u }, format!("at(u, {place})"), value(0, &points[0]));
    if features.has_any(ONE_COORDINATE) {
        let [low, high] = [0.0, 1.0].map(|end| [end, 0.0, points[0][2]]);
        let (x, end) = (along.name, along.physical(1.0));
        let text = format!("integral(u_{x}, {x}, {:?}, {end:?})", along.offset);
        output(Unit::new("rise", 0.0, u.scale), text, value(0, &high) - value(0, &low));
        let (text, area) = match features.of(RADIAL) {
            Some(Sphere) => ("integral(u_n".into(), 4.0 * PI * end * end),
            Some(_) => ("integral(u_n".into(), 2.0 * PI * end),
            None => (format!("at(u_{x}"), 1.0),
        };
        let slope = profiles[0].diff(x).value(&with_range(&high)) * along.scale;
        let unit = Unit::new("slope", 0.0, area * u.scale / along.scale);
        output(unit, format!("{text}, {})", along.equals(1.0)), slope);
    }

    if features.has(Fit) {
        input.keys.push("data = 'data.csv'".into());
        input.parameters.push(format!("p = {{ guess = {:?} }}", draw.magnitude(0.8, 4.0)));
        let rows = points[..40].iter().map(|point| {
            [row(point), vec![u.physical(value(0, point) + NOISE * draw.0.normal())]].concat()
        });
        input.csv("data.csv", &[&header[..], &["u"]].concat(), rows);
        reference.fitted.push((Unit::new("p", 0.0, 1.0), FITTED));
        reference.noise = NOISE;
    }
    Case { input, reference }
}
