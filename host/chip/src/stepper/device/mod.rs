//! A device's stepper: the cheapest small model and scheme that meet a goal on made-up signals.

mod integers;
mod layout;
mod observer;
mod routines;
mod scheme;
mod settling;
mod tangent;
mod trial;

pub use integers::IntegerProgram;

use hcpinn_device::courses::{self, Course, Ranges};
use hcpinn_device::{Equations, Modal, Shrinker};
use hcpinn_model::device::Device;
use hcpinn_model::{Model, error_scale};
use hcpinn_problem::Signals;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::format::exact;

use super::{Floats, Form, Made, Running};
use crate::{Arithmetic, OutputError, Request};
use layout::Layout;
use scheme::{SCHEMES, Scheme};
use trial::{Misses, Trial};

/// The goal where none is given.
pub const USUAL_ERROR: f64 = 1e-3;
/// The stated error is this many times the largest that the courses show.
const MARGIN: f64 = 1.4;
/// The numbers of the courses start here, past those of any solve.
const FIRST_COURSE: usize = 1 << 20;
/// So many times are further courses drawn, after those that it was not made from have shown more.
const TURNS: usize = 3;
/// What the points and the couplings that are left out may change in the states, over the goal. With each is whether a few points may stand for all.
const LEFT_OUT: [(f64, bool); 5] =
    [(0.06, false), (0.3, false), (0.06, true), (0.3, true), (1.0, true)];
/// So many further sizes are tried after one that meets the goal, or after the best if none does.
const FURTHER: [usize; 2] = [2, 6];
const MOST_SUBSTEPS: usize = 512;

#[derive(Clone, Copy)]
pub struct Stages {
    scheme: Scheme,
    substeps: usize,
}

struct Choice<'a> {
    modal: Modal<'a>,
    stages: Stages,
    cost: usize,
    /// Its largest error, over what is allowed.
    excess: f64,
}

struct Search<'a> {
    signals: &'a Signals,
    ranges: &'a Ranges,
    precision: Arithmetic,
    /// Of each output and then each sensor: its place among what the whole model observes, and the error that it may show.
    wanted: Vec<(usize, f64)>,
    /// The tightest of those, over its scale.
    goal: f64,
}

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
        // Its own tests had no steps so short.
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
        .map(|((&at, goal), error)| (at, goal * error.scale / MARGIN));
    let search = Search {
        signals,
        ranges,
        precision: request.precision,
        wanted: wanted.collect(),
        goal: goals.iter().copied().fold(1.0, f64::min),
    };
    let mut courses = draw(0, search.goal);
    for turn in 1.. {
        let moments = Vec::from_iter(courses::moments(&courses));
        let allowances = Vec::from_iter(
            (0..device.spans.len())
                .map(|at| search.wanted.iter().find(|it| it.0 == at).map(|it| it.1)),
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
        if search.excess(&misses) <= 1.0 || choice.excess > 1.0 || turn == TURNS {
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

impl<'a> Search<'a> {
    fn layout<'b>(&self, modal: &Modal<'b>) -> Result<Layout<'b>>
    where
        'a: 'b,
    {
        Layout::new(modal, self.ranges, self.signals).map_err(|what| {
            Error::input(format!("a chip cannot step a model with {what}"))
                .help("solve that equation for its rate, and solve again")
        })
    }

    fn trial<'b>(&'b self, modal: &Modal, layout: &Layout, courses: &'b [Course]) -> Trial<'b> {
        Trial::new(
            modal,
            layout,
            courses,
            Vec::from_iter(self.wanted.iter().map(|it| it.0)),
            self.ranges,
        )
    }

    /// With no `deviations` of the model's own errors, it is for a trial: it has no observer, and gives what the sensors read too.
    fn form(&self, layout: &Layout, stages: Stages, deviations: Option<&[f64]>) -> Result<Form> {
        if self.precision == Arithmetic::Fixed {
            return IntegerProgram::new(layout, stages, self.goal).map(Form::Program).map_err(|what| {
                Error::input(format!("integers cannot step a model with {what}"))
                    .help("they take linear models, and those whose signals only scale terms; use `--precision f32`")
            });
        }
        let (code, start) =
            routines::code(layout, stages, self.precision == Arithmetic::F64, deviations);
        Ok(Form::Floats(Floats { code, start, is_wide: self.precision == Arithmetic::F64 }))
    }

    fn excess(&self, misses: &Misses) -> f64 {
        misses
            .largest
            .iter()
            .zip(&self.wanted)
            .map(|(miss, wanted)| miss / wanted.1)
            .fold(0.0, f64::max)
    }

    /// That meets the goal, or else the best.
    fn cheapest<'b>(
        &self,
        shrinker: &Shrinker<'b>,
        courses: &[Course],
    ) -> Result<Option<Choice<'b>>>
    where
        'a: 'b,
    {
        let (mut best, mut nearest) = (None::<Choice>, None::<(f64, Modal)>);
        let (mut count, mut since) = (*shrinker.counts().start(), 0);
        while shrinker.counts().contains(&count)
            && since < FURTHER[usize::from(best.as_ref().is_none_or(|it| it.excess > 1.0))]
        {
            since += 1;
            let mut accurate = Vec::new();
            for (share, may_extrapolate) in LEFT_OUT {
                let Some(modal) = shrinker.shrunk(count, share * self.goal, may_extrapolate) else {
                    continue;
                };
                if may_extrapolate
                    && accurate.iter().any(|it: &(f64, Modal)| {
                        it.1.draft.reduced.loads.len() <= modal.draft.reduced.loads.len()
                    })
                {
                    continue;
                }
                let layout = self.layout(&modal)?;
                let excess =
                    self.excess(&self.trial(&modal, &layout, courses).of_exact_steps(self.goal));
                if excess > 1.0 {
                    if nearest.as_ref().is_none_or(|it| excess < 0.9 * it.0)
                        && best.is_none()
                        && accurate.is_empty()
                    {
                        (nearest, since) = (Some((excess, modal)), 0);
                    }
                    if accurate.is_empty() { break } else { continue }
                }
                // Where nothing more is left out, the error is as before.
                if accurate.last().is_none_or(|it: &(f64, Modal)| it.0 != excess) {
                    accurate.push((excess, modal));
                }
            }
            for (_, modal) in accurate.into_iter().rev() {
                let most =
                    best.as_ref().filter(|it| it.excess <= 1.0).map_or(usize::MAX, |it| it.cost);
                let found = self.with_stages(modal, courses, most, 1.0)?;
                if let Some(found) = found.filter(|found| {
                    found.excess <= 1.0
                        || best.as_ref().is_none_or(|it| found.excess < 0.9 * it.excess)
                }) {
                    (best, since) = (Some(found), 0);
                }
            }
            count = if count == *shrinker.counts().end() {
                usize::MAX
            } else {
                (count + 1 + count / 16).min(*shrinker.counts().end())
            };
        }
        match (best, nearest) {
            (None, Some((excess, modal))) => {
                self.with_stages(modal, courses, usize::MAX, 1.3 * excess)
            }
            (best, _) => Ok(best),
        }
    }

    /// The cheapest under a cost whose excess is `enough`, or else the best.
    fn with_stages<'b>(
        &self,
        modal: Modal<'b>,
        courses: &[Course],
        most: usize,
        enough: f64,
    ) -> Result<Option<Choice<'b>>>
    where
        'a: 'b,
    {
        let layout = self.layout(&modal)?;
        let trial = self.trial(&modal, &layout, courses);
        let counts = std::iter::successors(Some(1), |&count| Some(count + 1 + count / 3))
            .take_while(|&count| count <= MOST_SUBSTEPS);
        let mut all = Vec::from_iter(
            counts.flat_map(|substeps| SCHEMES.map(|scheme| Stages { scheme, substeps })),
        );
        // Euler's steps are never the cheapest way to more accuracy.
        all.retain(|it| it.substeps == 1 || it.scheme.0.len() > 1);
        all.sort_by_key(|it| it.substeps * (2 * it.scheme.0.len() + 1));
        let (mut best, mut idle) = (None::<(Stages, usize, f64)>, 0);
        for stages in all {
            let form = self.form(&layout, stages, None)?;
            let cost = form.running(Running::BARE).cost();
            // Where the error no longer falls, the steps are not its cause.
            if cost >= most || idle > 3 * SCHEMES.len() {
                break;
            }
            let excess = self.excess(&trial.misses(&form));
            idle += usize::from(best.is_some_and(|it| it.2 < 1.0 / self.goal / 30.0));
            if excess <= enough || excess < 0.9 * best.map_or(f64::INFINITY, |it| it.2) {
                (best, idle) = (Some((stages, cost, excess)), 0);
            }
            if excess <= enough {
                break;
            }
        }
        Ok(best.map(|(stages, cost, excess)| Choice { modal, stages, cost, excess }))
    }
}
