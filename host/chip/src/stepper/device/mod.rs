//! A device's stepper: the cheapest small model and scheme that meet a goal on made-up signals.

mod givens;
mod integers;
mod layout;
mod observer;
mod routines;
mod scheme;
mod search;
mod settling;
mod tangent;
mod trial;
mod writer;

pub use integers::IntegerProgram;

use hcpinn_device::courses::{self, Ranges};
use hcpinn_device::{Equations, Shrinker};
use hcpinn_model::device::Device;
use hcpinn_model::{Model, error_scale};

use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::format::exact;

use super::Made;
use crate::{OutputError, Request};
use search::{Search, Wanted};

/// The goal where none is given.
pub const USUAL_ERROR: f64 = 1e-3;
/// The stated error is this many times the largest that the courses show.
const MARGIN: f64 = 1.4;
/// The numbers of the courses start here, past those of any solve.
const FIRST_COURSE: usize = 1 << 20;
/// So many times are further courses drawn, after those that it was not made from have shown more.
const TURNS: usize = 3;

/// The solution's error in some of what a device observes.
pub fn errors_of_device(device: &Device, observed: &[usize]) -> Vec<OutputError> {
    let error = |&at: &usize| {
        let scale = error_scale(Interval::of(device.spans[at]));
        OutputError::of_solution(
            scale,
            device.errors.get(at).map_or(f64::INFINITY, |error| error / scale),
        )
    };
    observed.iter().map(error).collect()
}

pub fn make(
    model: &Model,
    device: &Device,
    request: &Request,
    (outputs, names): (&[usize], &[String]),
    step: f64,
) -> Result<Made> {
    let (problem, graph) = (&model.problem, model.problem.graph());
    let signals = problem.signals.as_ref().expect("a device has signals");
    let whole_ranges = Ranges::of_fitted(problem);
    let ranges = &Ranges { briefest: step, span: whole_ranges.span.max(step), ..whole_ranges };
    let observed =
        Vec::from_iter(outputs.iter().copied().chain(signals.followed.len()..device.spans.len()));
    let whole = Equations::new(graph, device.reduced.clone());
    let mut errors = errors_of_device(device, &observed);
    let tolerance = |goal: f64| (0.02 * goal).clamp(1e-9, 1e-5);
    let draw = |turn: usize, goal| {
        ranges.courses(
            &whole,
            FIRST_COURSE + turn * ranges.corners()..FIRST_COURSE + (turn + 1) * ranges.corners(),
            tolerance(goal),
        )
    };
    if step < device.briefest {
        // The solve's tests had no steps so short.
        let rougher = Equations::new(graph, device.rougher.clone());
        let (_, differences) =
            courses::compared(&draw(0, 0.0), &rougher, device.spans.len(), tolerance(0.0));
        errors.iter_mut().zip(&observed).for_each(|(error, &at)| {
            error.of_solution = error.of_solution.max(3.0 * differences[at] / error.scale)
        });
    }
    let allowances = request.allowances(names, &errors[..outputs.len()])?.unwrap_or_default();
    // With a bound that nothing can meet, the usual will do to say so. A sensor's worst error, after a jump across every range, may pass its noise.
    let goals = (0..outputs.len()).map(|at| {
        allowances.get(at).copied().filter(|&it| it > 0.0).map_or(USUAL_ERROR, |it| it.min(1.0))
    });
    let of_sensors = signals.sensors.iter().zip(&errors[outputs.len()..]).map(|(sensor, error)| {
        (2.5 * sensor.noise / error.scale).clamp(0.1 * USUAL_ERROR, USUAL_ERROR)
    });
    let goals = Vec::from_iter(goals.chain(of_sensors));
    let wanted = observed
        .iter()
        .zip(&goals)
        .zip(&errors)
        .map(|((&at, goal), error)| Wanted { place: at, allowance: goal * error.scale / MARGIN });
    let search = Search {
        signals,
        ranges,
        precision: request.precision,
        wanted: wanted.collect(),
        goal: goals.iter().copied().fold(1.0, f64::min),
        work: Default::default(),
    };
    let mut courses = draw(0, search.goal);
    for turn in 1.. {
        let moments = Vec::from_iter(courses::moments(&courses));
        let allowances = Vec::from_iter(
            (0..device.spans.len())
                .map(|at| search.wanted.iter().find(|it| it.place == at).map(|it| it.allowance)),
        );
        let shrinker = (!moments.is_empty())
            .then(|| Shrinker::new(graph, &whole, ranges, &moments, &allowances));
        let choice = shrinker.map(|it| search.cheapest(&it, &courses)).transpose()?.flatten().ok_or_else(|| {
            Error::input(format!("no step of {} can follow this model", exact(step))).help("take a shorter `--step`; if the model's verdict is `failed`, solve again as that advised")
        })?;
        courses.extend(draw(turn, search.goal));
        let layout = search.layout(&choice.modal)?;
        let misses = search.trial(&choice.modal, &layout, &courses).misses(&search.form(
            &layout,
            choice.stages,
            None,
        )?);
        let is_the_last = choice.excess > 1.0 || turn == TURNS || search.is_out_of_work();
        if search.excess(&misses) <= 1.0 || is_the_last {
            errors
                .iter_mut()
                .zip(&misses.largest)
                .for_each(|(error, miss)| error.of_export = MARGIN * miss / error.scale);
            let deviations = errors.iter().zip(misses.typical).map(|(error, miss)| {
                libm::hypot(miss, error.of_solution.min(1.0) * error.scale / 4.0)
            });
            let form = search.form(&layout, choice.stages, Some(&Vec::from_iter(deviations)))?;
            errors.truncate(outputs.len());
            return Ok(Made {
                form,
                states: layout.decays.len(),
                errors,
                is_affine: hcpinn_device::is_affine(graph, &device.reduced),
            });
        }
    }
    unreachable!("the last turn returns")
}
