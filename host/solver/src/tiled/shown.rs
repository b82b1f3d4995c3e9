//! How much of an unbounded axis is sampled, drawn and exported: as far as the solution still changes.

use hcpinn_model::Model;
use hcpinn_problem::format::rounded;
use hcpinn_problem::{Face, Lowering, sampling};

use crate::Field;
use crate::train::Measured;

/// The distances that are tried are the scale times 2 to these eighths.
const EIGHTHS: std::ops::RangeInclusive<i32> = -80..=120;
/// It shows so many times the distance at which this share of the change is left, by the first of these to be reached. The second suits a slow tail.
const RULES: [(f64, f64); 2] = [(1.25, 0.01), (2.5, 0.2)];

pub fn fit_to_the_solution(model: &mut Model, measurements: &[Measured]) {
    for face in Vec::from_iter(model.problem.domain.open_faces()) {
        let modes = Vec::from_iter((0..model.modes.len()).filter_map(|mode| model.mode(mode)));
        let reach = modes.iter().chain([&*model]).map(|own| reach(own, face)).fold(0.0, f64::max);
        let axis = &mut model.problem.domain.axes[face.axis];
        let Some(open) = axis.open.filter(|_| reach > 0.0) else { continue };
        let measured = measurements
            .iter()
            .flat_map(|own| own.points.iter())
            .map(|point| face.outward() * (point[face.axis] - open.origin));
        let reach = measured.fold(reach, f64::max);
        // To two digits, and never inwards.
        let end = open.origin + face.outward() * rounded(1.05 * reach, 2).parse().unwrap_or(reach);
        *(if face.is_high { &mut axis.high } else { &mut axis.low }) = end;
    }
}

fn reach(model: &Model, face: Face) -> f64 {
    let problem = &model.problem;
    let graph = problem.graph();
    let Some(open) = problem.domain.axes[face.axis].open else { return 0.0 };
    let across =
        sampling::held_out(&problem.domain, if problem.domain.dimension() > 1 { 16 } else { 1 });
    let distances =
        Vec::from_iter(EIGHTHS.map(|eighths| open.scale * libm::exp2(f64::from(eighths) / 8.0)));
    let mut points = across.clone().first(0);
    for distance in &distances {
        points.append(
            &across.clone().with_coordinate(face.axis, open.origin + face.outward() * distance),
        );
    }
    let growth = Lowering::of(problem).growth;
    let remainders = Vec::from_iter(
        growth.entries().map(|(unknown, &growth)| graph.sub(graph.unknown(unknown), growth)),
    );
    let of_unknown = |values: Vec<f64>| {
        let far = &values[values.len() - across.count()..];
        let left = |here: &[f64]| {
            here.iter().zip(far).map(|(here, far)| (here - far).abs()).fold(0.0, f64::max)
        };
        let changes = Vec::from_iter(values.chunks(far.len()).map(left));
        let whole = changes.iter().copied().fold(0.0, f64::max);
        let by_rule = RULES.map(|(factor, share)| {
            changes
                .iter()
                .rposition(|&change| change > share * whole)
                .map_or(0.0, |last| factor * distances[last])
        });
        by_rule[0].min(by_rule[1])
    };
    Field::columns(&model, &remainders, &points).into_iter().map(of_unknown).fold(0.0, f64::max)
}
