//! How far a solution reaches along an unbounded axis: the part that is sampled, drawn and exported, and its horizon.

use hcpinn_model::Model;
use hcpinn_problem::format::rounded;
use hcpinn_problem::{Face, Lowering, Open, sampling};

use crate::{Field, Measured};

/// The distances that are tried are the scale times 2 to these eighths.
const EIGHTHS: std::ops::RangeInclusive<i32> = -80..=160;
/// It shows so many times the distance at which this share of the change is left, by the first of these to be reached. The second suits a slow tail.
const RULES: [(f64, f64); 2] = [(1.25, 0.01), (2.5, 0.2)];
/// A change is lost under this many times the largest error, or under that share.
const NOISE: f64 = 3.0;
const ROUNDING: f64 = 1e-14;

/// At each distance, the share of an unknown's change that is still to come.
type Tail = Vec<f64>;

/// `error` is the largest one, beside the largest value.
pub fn settle(model: &mut Model, measurements: &[Measured], error: f64) {
    for face in Vec::from_iter(model.problem.domain.open_faces()) {
        let Some(mut open) = model.problem.domain.axes[face.axis].open else { continue };
        let distances = Vec::from_iter(
            EIGHTHS.map(|eighths| open.scale * libm::exp2(f64::from(eighths) / 8.0)),
        );
        let modes = Vec::from_iter((1..model.modes().len()).filter_map(|mode| model.mode(mode)));
        let tails = Vec::from_iter(
            modes.iter().chain([&*model]).flat_map(|mode| tails(mode, face, open, &distances)),
        );
        let last_above = |tail: &Tail, share: f64| {
            tail.iter().rposition(|&left| left > share).map_or(0.0, |last| distances[last])
        };
        let shown = |tail: &Tail| {
            RULES
                .iter()
                .map(|&(factor, share)| factor * last_above(tail, share))
                .fold(f64::INFINITY, f64::min)
        };
        let measured = measurements
            .iter()
            .flat_map(|measured| measured.points.iter())
            .map(|point| face.outward() * (point[face.axis] - open.origin));
        let shown = tails.iter().map(shown).chain(measured).fold(0.0, f64::max);
        if shown == 0.0 {
            continue;
        }
        // To two digits, and never inwards.
        let shown = rounded(1.05 * shown, 2).parse().unwrap_or(shown);
        let lost = tails
            .iter()
            .map(|tail| 1.2 * last_above(tail, (NOISE * error).max(ROUNDING)))
            .fold(shown, f64::max);
        // A tail that is slow enough to be cut off by the last distance has no horizon.
        let horizon =
            if lost < distances[distances.len() - 1] / 16.0 { lost } else { f64::INFINITY };
        let axis = &mut model.problem.domain.axes[face.axis];
        let [end, limit] = if face.is_high {
            [&mut axis.high, &mut open.horizons.high]
        } else {
            [&mut axis.low, &mut open.horizons.low]
        };
        [*end, *limit] = [shown, horizon].map(|distance| open.origin + face.outward() * distance);
        axis.open = Some(open);
    }
}

fn tails(model: &Model, face: Face, open: Open, distances: &[f64]) -> Vec<Tail> {
    let problem = &model.problem;
    let graph = problem.graph();
    let across =
        sampling::held_out(&problem.domain, if problem.domain.dimension() > 1 { 16 } else { 1 });
    let mut points = across.clone().first(0);
    for distance in distances {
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
        changes.into_iter().map(|change| change / whole).collect()
    };
    Field::columns(&model, &remainders, &points).into_iter().map(of_unknown).collect()
}
