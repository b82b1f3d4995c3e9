//! The search over a small model's states, points, scheme and substeps, for the cheapest step that meets a goal.

use std::cell::Cell;

use hcpinn_device::courses::{Course, Ranges};
use hcpinn_device::{Modal, Shrinker};
use hcpinn_problem::Signals;
use hcpinn_problem::error::{Error, Result};

use super::layout::Layout;
use super::scheme::{SCHEMES, Stages};
use super::trial::{Misses, Trial};
use super::{IntegerProgram, routines};
use crate::Arithmetic;
use crate::stepper::{Floats, Form, Running};

/// What the points and the couplings that are left out may change in the states, over the goal. With each is whether a few points may stand for all.
const LEFT_OUT: [(f64, bool); 5] =
    [(0.06, false), (0.3, false), (0.06, true), (0.3, true), (1.0, true)];
/// So many further sizes are tried after one that meets the goal, or after the best if none does.
const FURTHER_AFTER_A_SUCCESS: usize = 2;
const FURTHER_AFTER_THE_BEST: usize = 6;
const MOST_SUBSTEPS: usize = 512;
/// The arithmetic of all the trials, which is about a minute on two cores. The search then keeps the best that it has.
const MOST_WORK: f64 = 1e11;
/// Further substeps are not tried once a trial would take this share of that. More states may need fewer.
const OF_THE_WORK: f64 = 0.02;

pub struct Wanted {
    /// Among what the whole model observes.
    pub place: usize,
    /// The error that it may show.
    pub allowance: f64,
}

/// A small model, with its excess under exact steps.
struct Candidate<'a> {
    modal: Modal<'a>,
    excess: f64,
}

/// One way to step a small model.
#[derive(Clone, Copy)]
struct Staged {
    stages: Stages,
    cost: usize,
    excess: f64,
}

pub struct Choice<'a> {
    pub modal: Modal<'a>,
    pub stages: Stages,
    cost: usize,
    /// Its largest error, over what is allowed.
    pub excess: f64,
}

pub struct Search<'a> {
    pub signals: &'a Signals,
    pub ranges: &'a Ranges,
    pub precision: Arithmetic,
    /// Each output, and then each sensor.
    pub wanted: Vec<Wanted>,
    /// The tightest of those, over its scale.
    pub goal: f64,
    /// The arithmetic of the trials so far.
    pub work: Cell<f64>,
}

impl<'a> Search<'a> {
    pub fn is_out_of_work(&self) -> bool {
        self.work.get() > MOST_WORK
    }

    pub fn layout<'b>(&self, modal: &Modal<'b>) -> Result<Layout<'b>>
    where
        'a: 'b,
    {
        Layout::new(modal, self.ranges, self.signals).map_err(|what| {
            Error::input(format!("a chip cannot step a model with {what}"))
                .help("solve that equation for its rate, and solve again")
        })
    }

    pub fn trial<'b>(&'b self, modal: &Modal, layout: &Layout, courses: &'b [Course]) -> Trial<'b> {
        Trial::new(
            modal,
            layout,
            courses,
            Vec::from_iter(self.wanted.iter().map(|it| it.place)),
            self.ranges,
        )
    }

    /// With no `deviations` of the model's own errors, it is for a trial: it has no observer, and gives what the sensors read too.
    pub fn form(
        &self,
        layout: &Layout,
        stages: Stages,
        deviations: Option<&[f64]>,
    ) -> Result<Form> {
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

    pub fn excess(&self, misses: &Misses) -> f64 {
        misses
            .largest
            .iter()
            .zip(&self.wanted)
            .map(|(miss, wanted)| miss / wanted.allowance)
            .fold(0.0, f64::max)
    }

    /// That meets the goal, or else the best.
    pub fn cheapest<'b>(
        &self,
        shrinker: &Shrinker<'b>,
        courses: &[Course],
    ) -> Result<Option<Choice<'b>>>
    where
        'a: 'b,
    {
        let (mut best, mut nearest) = (None::<Choice>, None::<Candidate>);
        let (mut count, mut since) = (*shrinker.counts().start(), 0);
        let further = |best: &Option<Choice>| match best.as_ref().is_none_or(|it| it.excess > 1.0) {
            true => FURTHER_AFTER_THE_BEST,
            false => FURTHER_AFTER_A_SUCCESS,
        };
        while shrinker.counts().contains(&count) && since < further(&best) {
            if self.is_out_of_work() && best.is_some() {
                break;
            }
            since += 1;
            let mut accurate = Vec::<Candidate>::new();
            for (share, may_extrapolate) in LEFT_OUT {
                let Some(modal) = shrinker.shrunk(count, share * self.goal, may_extrapolate) else {
                    continue;
                };
                if may_extrapolate
                    && accurate.iter().any(|it| {
                        it.modal.draft.reduced.loads.len() <= modal.draft.reduced.loads.len()
                    })
                {
                    continue;
                }
                let layout = self.layout(&modal)?;
                let excess =
                    self.excess(&self.trial(&modal, &layout, courses).of_exact_steps(self.goal));
                if excess > 1.0 {
                    if nearest.as_ref().is_none_or(|it| excess < 0.9 * it.excess)
                        && best.is_none()
                        && accurate.is_empty()
                    {
                        (nearest, since) = (Some(Candidate { modal, excess }), 0);
                    }
                    if accurate.is_empty() { break } else { continue }
                }
                // Where nothing more is left out, the error is as before.
                if accurate.last().is_none_or(|it| it.excess != excess) {
                    accurate.push(Candidate { modal, excess });
                }
            }
            for Candidate { modal, .. } in accurate.into_iter().rev() {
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
            (None, Some(Candidate { modal, excess })) => {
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
        let (mut best, mut idle) = (None::<Staged>, 0);
        for stages in all {
            let form = self.form(&layout, stages, None)?;
            let cost = form.running(Running::BARE).cost();
            let (_, work) = trial.steps_a_hold(cost);
            // Where the error no longer falls, the steps are not its cause.
            if cost >= most
                || idle > 3 * SCHEMES.len()
                || (stages.substeps > 1 && work > OF_THE_WORK * MOST_WORK)
            {
                break;
            }
            self.work.set(self.work.get() + work);
            let excess = self.excess(&trial.misses(&form));
            idle += usize::from(best.is_some_and(|it| it.excess < 1.0 / self.goal / 30.0));
            if excess <= enough || excess < 0.9 * best.map_or(f64::INFINITY, |it| it.excess) {
                (best, idle) = (Some(Staged { stages, cost, excess }), 0);
            }
            if excess <= enough {
                break;
            }
        }
        Ok(best.map(|Staged { stages, cost, excess }| Choice { modal, stages, cost, excess }))
    }
}
