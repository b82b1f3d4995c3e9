//! Chooses the pictures of a model, by what each quantity depends on.

use hcpinn_model::Model;
use hcpinn_problem::Axis;
use hcpinn_problem::expr::{Derivative, Leaf};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};

use super::curves;
use super::decades::first_decade;
use super::field_map::maps;
use super::page::Figure;
use super::part;
use super::quantity::{Quantity, SNAPSHOTS};
use super::regions;
use super::responses::responses;
use super::sheet::Sheet;
use crate::space::{Meaning, SystemVector};

/// Where a third axis of space is cut.
const SLICES: [f64; 3] = [0.25, 0.5, 0.75];
const RANGE: [f64; 3] = [0.0, 0.5, 1.0];
/// Not the middle, where many modes have a node.
const MODES_CUT_AT: f64 = 0.4;
const MOST_FAMILIES: usize = 3;
/// With more unknowns, no pair of them stands out.
const MOST_IN_PORTRAITS: usize = 3;

/// The first picture of a model's solution, as an SVG file. There is none if no plane that is tried meets its shape.
pub fn leading_picture(model: &Model) -> Option<String> {
    let first = responses(model)
        .into_iter()
        .next()
        .or_else(|| model.check_field().ok().and_then(|()| solution(model).next()));
    first.map(|figure| figure.stand_alone())
}

/// The most telling come first. They are drawn only as far as they are taken.
pub fn solution(model: &Model) -> Box<dyn Iterator<Item = Figure> + '_> {
    let problem = &model.problem;
    if !model.modes().is_empty() {
        return Box::new((0..model.modes().len()).flat_map(|index| mode(model, index)));
    }
    let mut unknowns = unknowns(model);
    if problem.signals.is_none() && !problem.domain.axes.iter().any(Axis::is_spatial) {
        return Box::new(in_time(unknowns).into_iter());
    }
    let vectors = SystemVector::all_in(model);
    // The deformed shape of a part says more than cuts of each component would.
    let solids = vectors.iter().filter(|vector| vector.meaning == Meaning::Displacement);
    for &(_, component) in solids.flat_map(|vector| &vector.components) {
        let root = problem.graph().unknown(component);
        unknowns.retain(|unknown| unknown.root != root || unknown.axes_of_part().is_none());
    }
    let numbers = magnitudes(model).chain(far_slopes(model)).chain(unknowns);
    let all = (vectors.into_iter())
        .map(|vector| (length(model, &vector), Some(vector)))
        .chain(numbers.map(|quantity| (quantity, None)));
    Box::new(all.enumerate().flat_map(|(index, (quantity, vector))| {
        views(&Quantity { is_leading: index == 0, ..quantity }, vector.as_ref())
    }))
}

/// Those that depend on some input.
pub fn outputs(model: &Model) -> Vec<Figure> {
    let each = model.problem.outputs.iter();
    each.flat_map(|(name, root)| views(&Quantity::new(model, name, *root), None)).collect()
}

fn views(quantity: &Quantity, vector: Option<&SystemVector>) -> Vec<Figure> {
    if let Some(axes) = quantity.axes_of_part() {
        return part::figures(quantity, axes, vector);
    }
    let mut figures = curves_and_maps(quantity, vector);
    if let [first, second, ..] = quantity.inputs[..]
        && quantity.is_leading
        && quantity.domain().axes[second].is_spatial()
        && !quantity.model.problem.regions().is_empty()
    {
        figures.extend(regions::map(quantity, &Sheet::new(quantity, [first, second])));
    }
    figures
}

fn curves_and_maps(quantity: &Quantity, vector: Option<&SystemVector>) -> Vec<Figure> {
    let axes = &quantity.domain().axes;
    let map = |shown| maps(std::slice::from_ref(quantity), shown, vector);
    match quantity.inputs[..] {
        [] => Vec::new(),
        [only] => vec![curves::single(quantity, only)],
        [first, second] if axes[second].is_spatial() => map([first, second]),
        [first, second, third, ..] if axes[second].is_spatial() => {
            let values = match &axes[third] {
                range if range.is_spatial() => SLICES.map(|fraction| range.at(fraction)).into(),
                range if range.is_time() => quantity.telling_values(third, &SNAPSHOTS),
                _ => quantity.telling_values(third, &RANGE),
            };
            let each = Vec::from_iter(values.into_iter().map(|value| quantity.with(third, value)));
            let mut figures = maps(&each, [first, second], vector);
            figures.extend(axes[third].is_time().then(|| curves::family(quantity, third, first)));
            figures
        }
        [first, second, ref rest @ ..] => {
            let mut figures = vec![curves::family(quantity, first, second)];
            if axes[second].is_time() || rest.is_empty() {
                figures.extend(map([first, second]));
            }
            figures.extend(axes[second].is_time().then(|| curves::family(quantity, second, first)));
            let further = rest.iter().take(MOST_FAMILIES);
            figures.extend(further.map(|&varied| curves::family(quantity, first, varied)));
            figures
        }
    }
}

/// A problem with no space: the unknowns' courses, and their phase portraits.
fn in_time(mut unknowns: Vec<Quantity>) -> Vec<Figure> {
    let model = unknowns[0].model;
    let time = unknowns[0].inputs[0];
    let has_ranges = unknowns[0].inputs.len() > 1;
    let first_decade = if has_ranges { None } else { first_decade(&unknowns, time) };
    unknowns.iter_mut().for_each(|unknown| unknown.first_decade = first_decade);
    let is_plain_system = unknowns.len() > 1 && !has_ranges;
    let mut figures = match is_plain_system.then(|| curves::together(&unknowns, time)).flatten() {
        Some(together) => vec![together],
        None => unknowns.iter().flat_map(|unknown| views(unknown, None)).collect(),
    };
    let mut states = unknowns;
    if states.len() == 1 && model.problem.order_along(UnknownId::FIRST, time) > 1 {
        states.push(slope(model, UnknownId::FIRST, time));
    }
    for (index, up) in states.iter().enumerate().filter(|_| states.len() <= MOST_IN_PORTRAITS) {
        figures
            .extend(states[..index].iter().map(|across| curves::phase_portrait(across, up, time)));
    }
    figures
}

fn mode(model: &Model, index: usize) -> Vec<Figure> {
    let Some((mode, modes)) = model.mode(index).zip(model.problem.modes.as_ref()) else {
        return Vec::new();
    };
    let eigenvalue = rounded(mode.modes()[0].eigenvalue, 6);
    let draw = |mut quantity: Quantity, vector: Option<&SystemVector>| {
        quantity.name =
            format!("mode {}, {} = {eigenvalue}: {}", index + 1, modes.name.value, quantity.name);
        quantity.held = quantity.domain().axes.iter().map(|axis| axis.at(MODES_CUT_AT)).collect();
        quantity.is_signed = vector.is_none();
        match quantity.inputs[..] {
            [first, second, ..] => maps(&[quantity], [first, second], vector),
            _ => views(&quantity, None),
        }
    };
    match SystemVector::all_in(&mode).first() {
        Some(vector) => draw(length(&mode, vector), Some(vector)),
        None => unknowns(&mode).into_iter().flat_map(|unknown| draw(unknown, None)).collect(),
    }
}

fn unknowns(model: &Model) -> Vec<Quantity<'_>> {
    let problem = &model.problem;
    let quantity = |(unknown, name): (UnknownId, &String)| Quantity {
        exact: problem.exact[unknown],
        ..Quantity::new(model, name, problem.graph().unknown(unknown))
    };
    problem.unknowns().entries().map(quantity).collect()
}

fn root_sum_of_squares<'a>(
    model: &'a Model,
    name: &str,
    parts: impl IntoIterator<Item = UnknownId>,
) -> Quantity<'a> {
    let graph = model.problem.graph();
    let square = graph.sum_of_squares(parts.into_iter().map(|part| graph.unknown(part)));
    Quantity::new(model, name, graph.sqrt(square))
}

fn length<'a>(model: &'a Model, vector: &SystemVector) -> Quantity<'a> {
    let name = match vector.meaning {
        Meaning::Velocity => "speed".into(),
        Meaning::Displacement => "displacement".into(),
        Meaning::Unknown => format!("abs({})", vector.name),
    };
    root_sum_of_squares(model, &name, vector.components.iter().map(|component| component.1))
}

/// Of complex unknowns.
fn magnitudes(model: &Model) -> impl Iterator<Item = Quantity<'_>> {
    let scope = &model.problem.scope;
    let complex = scope.written_unknowns().iter().enumerate().filter(|_| scope.is_complex());
    complex.map(|(index, name)| {
        root_sum_of_squares(
            model,
            &format!("abs({name})"),
            [2 * index, 2 * index + 1].map(UnknownId::at),
        )
    })
}

fn slope(model: &Model, unknown: UnknownId, axis: usize) -> Quantity<'_> {
    let problem = &model.problem;
    let name = format!("{}_{}", problem.unknowns()[unknown], problem.domain.axes[axis].name);
    Quantity::new(
        model,
        &name,
        problem.graph().leaf(Leaf::Unknown(unknown, Derivative::First(axis))),
    )
}

/// Where a slope is what settles far away, as a boundary layer's does, the unknown itself is mostly a ramp.
fn far_slopes(model: &Model) -> impl Iterator<Item = Quantity<'_>> {
    let problem = &model.problem;
    let conditions = Vec::from_iter(problem.at_infinity.iter().map(|condition| condition.mismatch));
    problem.graph().derivatives_in(&conditions).into_iter().filter_map(|found| match found {
        (unknown, Derivative::First(axis)) => Some(slope(model, unknown, axis)),
        _ => None,
    })
}
