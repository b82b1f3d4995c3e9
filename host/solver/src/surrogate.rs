//! Fits one small network to a solution on tiles, for a chip.
//!
//! It is u = A + B·N as training would build it, so the conditions hold exactly in the export too.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::root_mean_square;
use hcpinn_model::tiled::Tiled;
use hcpinn_model::{Model, Networks, Weighted};
use hcpinn_problem::error::Result;
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::ids::{Id, NetworkId, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Method, Precision, Problem, Stage, Training, sampling};

use crate::engine::{Engine, Plan};
use crate::train::{Setup, drawn, start_optimizer};
use crate::trial::{Trial, to_model};
use crate::{Field, FitCache};

/// How many times training's default points it is fitted on. As many again follow the tiles.
const POINTS: usize = 2;
const FEWEST_POINTS: usize = 600;
/// The multiply-adds for one unknown's `lm`, and the same for its `banded`.
const WORK: f64 = 1.2e11;
/// A stage ends after this many steps in which the error has not fallen by a tenth.
const IDLE_STEPS: usize = 60;
const IDLE_STEPS_OF_BANDED: usize = 25;
/// For `f32`, N is scaled to about 2 to this power. Above the drawn network's own values, it makes their rounding count for less.
const SIZE_OF_N: i32 = 3;
/// The power of its error in `f64` in an iterate's merit: a digit there is worth about a quarter more error in `f32`.
const WORTH_OF_F64: f64 = 0.1;
/// A fit stops at this share of the solution's largest error, if `f32` cannot show that either.
const NEGLIGIBLE: f64 = 0.1;
const HIDDEN_IN_F32: f64 = 1e-8;
/// Above this error, a third layer is tried, which suits fronts and kinks.
const ROUGH: f64 = 1e-7;

/// One that does its best in this precision. `None` for a model that is one network already.
pub fn for_tiles(
    model: &Model,
    precision: Precision,
    cache: &dyn FitCache,
) -> Result<Option<Model>> {
    let Some(tiled) = model.tiled() else { return Ok(None) };
    if let Some(trained) = crate::solve::deferred_network(model) {
        return Ok(Some(trained));
    }
    let is_single = precision == Precision::F32;
    let problem = model.problem.clone();
    let mut trial = Trial::for_a_fit(&problem)?;
    let count = (POINTS * Setup::default_points(&problem).count()).max(FEWEST_POINTS);
    let mut points = sampling::candidates(&problem.domain, count, 0);
    points.append(&on_tiles(&problem, tiled, count));
    let graph = problem.graph();
    let targets = Vec::from_iter(problem.unknowns().ids().map(|unknown| {
        let values = Field::values(&model, graph.unknown(unknown), &points);
        let part = &mut trial.parts[unknown];
        // The scale that suits the equation may not suit its solution.
        let power = libm::ilogb(size_of_network(graph, [part.a, part.b], &points, &values));
        let scale = part.scale
            * libm::ldexp(1.0, power.clamp(-900, 900) - if is_single { SIZE_OF_N } else { 0 });
        (part.b, part.scale) = (graph.scale(scale, part.unscaled_b(graph)), scale);
        values
    }));
    let training = Training { tolerance: None, ..problem.training.clone() };
    let default = Setup::default_networks(&Problem { training, ..problem.clone() }, &trial).0;
    let starts =
        [default.hidden(), &[default.hidden()[0]; 3]].map(|hidden| drawn(&problem, &trial, hidden));

    let settings = format!("for tiles: {precision:?}");
    let cached = cache.read(model, &settings).and_then(|weights| {
        let (networks, _) = starts.iter().find(|(_, start)| start.len() == weights.len())?;
        Some((networks.clone(), weights))
    });
    let (networks, weights) = cached.unwrap_or_else(|| {
        let error = model.assessment.map_or(0.0, |assessment| assessment.estimated_max_error);
        let goal = HIDDEN_IN_F32.min(NEGLIGIBLE * error).max(1e-15);
        // On a copy, so that the model's graph has the same nodes as with cached weights.
        let problem = problem.clone();
        let best = shallow_or_deep(starts, |networks, weights| {
            let errors = problem.unknowns().ids().zip(&targets).map(|(unknown, values)| {
                let target = Target { unknown, points: &points, values, goal, is_single };
                fit_one(&problem, &trial, networks, target, weights)
            });
            errors.fold(0.0, f64::max)
        });
        cache.write(model, &settings, &best.1);
        best
    });
    let mut fitted = to_model(problem, &trial, &networks, &weights);
    fitted.assessment = model.assessment;
    Ok(Some(fitted))
}

/// Fits the first, and takes the second only if the first is rough and the second twice as good. `fit` returns the error.
fn shallow_or_deep(
    [mut shallow, mut deep]: [Weighted; 2],
    fit: impl Fn(&Networks, &mut [f64]) -> f64,
) -> Weighted {
    let error = fit(&shallow.0, &mut shallow.1);
    if error > ROUGH && fit(&deep.0, &mut deep.1) < error / 2.0 { deep } else { shallow }
}

/// About how large N must be, for A + B·N to have these values at these points.
pub fn size_of_network(graph: &Graph, [a, b]: [Expr; 2], points: &Points, values: &[f64]) -> f64 {
    let size =
        |values: Vec<f64>| root_mean_square(values.into_iter().filter(|value| value.is_finite()));
    let left = values.iter().zip(graph.values(a, points)).map(|(value, a)| value - a);
    size(left.collect()) / size(graph.values(b, points))
}

/// Points that crowd where the tiles do, since the solution changes fastest there. The very smallest, at a singularity, get few.
pub fn on_tiles(problem: &Problem, tiled: &Tiled, count: usize) -> Points {
    let axes = &problem.domain.axes;
    let patches = &tiled.tiling.patches;
    let totals = Vec::from_iter(patches.iter().scan(0.0, |total, patch| {
        let share: f64 = patch
            .bounds
            .iter()
            .zip(axes)
            .map(|(span, axis)| span.width() / axis.length())
            .product();
        *total += share.min(1e-2 / patches.len() as f64);
        Some(*total)
    }));
    let mut random = Random::new(0);
    let mut points = Points::new(axes.len(), Vec::new());
    for index in 0..count {
        let patch = &patches[totals.partition_point(|&total| {
            total < (index as f64 + 0.5) / count as f64 * totals[patches.len() - 1]
        })];
        let along = |axis: usize| {
            if axis < patch.bounds.len() {
                patch.value_at(axis, random.within(1.0))
            } else {
                axes[axis].at(0.5 + random.within(0.5))
            }
        };
        points.extend(&Vec::from_iter((0..axes.len()).map(along)));
    }
    let is_inside = sampling::is_inside(&problem.domain, &points);
    points.filter(|index| is_inside[index])
}

/// What one unknown is fitted to.
struct Target<'a> {
    unknown: UnknownId,
    points: &'a Points,
    values: &'a [f64],
    /// The relative error that is enough.
    goal: f64,
    is_single: bool,
}

/// Fits one unknown's share of the weights, and returns its relative error.
fn fit_one(
    problem: &Problem,
    trial: &Trial,
    networks: &Networks,
    Target { unknown, points, values, goal, is_single }: Target,
    all: &mut [f64],
) -> f64 {
    let graph = problem.graph();
    let inputs = points.dimension();
    let part = &trial.parts[unknown];
    // On its own, so that a step does not cost as the cube of all the unknowns.
    let mut alone = trial.clone();
    alone.features = vec![trial.features[part.network].clone()].into();
    alone.parts[unknown].network = NetworkId::FIRST;
    let network = Networks { each: vec![networks.each[part.network].clone()].into(), fitted: 0 };
    alone.features[NetworkId::FIRST]
        .iter_mut()
        .for_each(|feature| *feature = graph.settled(*feature));
    let size = root_mean_square(values.iter().copied()).max(f64::MIN_POSITIVE);
    let misfit =
        graph.sub(graph.settled(alone.lower(graph, graph.unknown(unknown))), graph.input(inputs));
    let rows = Points::from_fn(inputs + 1, points.count(), |index, axis| {
        points.point(index).get(axis).copied().unwrap_or(values[index])
    });
    let plan = || Plan::for_training(graph, &alone, graph.scale(1.0 / size, misfit));
    let single = is_single.then(|| Engine::new(&network, plan(), &rows));
    descend(
        Engine::new(&network, plan(), &rows),
        single,
        goal,
        &mut all[networks.weights_of(part.network)],
    )
}

/// Leaves the iterate of the best merit in `kept`, and returns its error.
///
/// Weights that are large and cancel can gain a little in `f64`, and lose far more on a chip. Iterates that are
/// alike in `f64` also differ up to twofold in `f32`, by how they happen to round.
fn descend(
    mut engine: Engine<f64>,
    single: Option<Engine<f32>>,
    goal: f64,
    kept: &mut [f64],
) -> f64 {
    let merit = |weights: &[f64], error: f64| {
        let Some(single) = &single else { return error };
        let rounded = Vec::from_iter(weights.iter().map(|&weight| weight as f32));
        let misses = single.outputs(&rounded);
        let in_f32 = misses.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0);
        in_f32 * libm::pow(error.max(goal), WORTH_OF_F64)
    };
    let mut nearest = kept.to_vec();
    let mut least = root_mean_square(engine.outputs(kept).into_iter());
    let mut kept_error = least;
    let mut kept_merit = merit(kept, least);
    let step = (engine.rows() * kept.len() * kept.len()) as f64;
    for (method, steps, most_idle) in [
        (Method::LevenbergMarquardt, WORK / (0.6 * step), IDLE_STEPS),
        (Method::Banded, WORK / (2.0 * step), IDLE_STEPS_OF_BANDED),
    ] {
        let mut weights = nearest.clone();
        let mut optimizer = start_optimizer(&Stage::of(method), &mut engine, &weights);
        let mut mark = least;
        let mut idle = 0;
        for _ in 0..steps as usize {
            if idle >= most_idle || least <= goal {
                break;
            }
            let Some(error) = optimizer.step(&mut engine, &mut weights).map(f64::sqrt) else {
                break;
            };
            if error < least {
                least = error;
                nearest.copy_from_slice(&weights);
            }
            let new_merit = merit(&weights, error);
            if new_merit < kept_merit {
                (kept_error, kept_merit) = (error, new_merit);
                kept.copy_from_slice(&weights);
            }
            (mark, idle) = if least < 0.9 * mark { (least, 0) } else { (mark, idle + 1) };
        }
    }
    kept_error
}
