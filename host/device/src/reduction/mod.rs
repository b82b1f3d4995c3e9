//! Reduces a problem's operator by Galerkin's projection, on ever finer elements, until two models agree on courses that
//! neither was made from.

mod assembly;
mod basis;
mod enrichment;
mod integrands;
mod sampled_totals;
mod start;
mod sums;
mod symbols;
mod training;

use hcpinn_model::device::{Device, Reduced};
use hcpinn_model::error_scale;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::{DeviceForm, Problem};
use hcpinn_tiles::{Ending, Grid, Operator, Progress, Statement, Watcher, Work};

use crate::courses::{self, Course, Ranges};
use crate::equations::Equations;
use symbols::Symbols;
use training::{IN_TIME, Training};

const FIRST_AIM: f64 = 3e-3;
/// In time alone, only the steps have an error.
const AIM_WITHOUT_FIELDS: f64 = 1e-9;
/// The next aim is this share of the elements' error, but within some shares of the last aim.
const OF_THE_ELEMENTS: f64 = 0.15;
const LEAST_OF_THE_LAST: f64 = 0.03;
const MOST_OF_THE_LAST: f64 = 0.4;
/// A model is compared with the latest if its aim and its elements' error are this many times as large.
const ROUGHER: f64 = 2.5;
/// With an error above the first of a pair, the work may reach the second, in multiply-adds. Under the last, it is done.
const ALLOWANCES: [(f64, f64); 4] = [(1e-3, 9e11), (3e-5, 4.5e11), (1e-5, 6e10), (1e-7, 1.2e10)];
/// The next round is taken to cost this many times the last.
const GROWTH: f64 = 1.8;
const GROWTH_ON_A_LINE: f64 = 5.0;
const MOST_ROUNDS: usize = 25;
/// So many moments show where the elements are too coarse.
const MEASURED: usize = 10;
/// What was seen in the courses is widened by this share on either side, for a limit that nobody has declared.
const BEYOND_THE_SEEN: f64 = 0.25;

/// A problem with signals that has passed every check.
pub struct Plan<'a> {
    problem: &'a Problem,
    form: DeviceForm,
    statement: Option<Statement>,
    /// One that has only the start. A run that fails at once still leaves it.
    untrained: Reduced,
}

pub struct Reduction {
    pub device: Device,
    /// The largest of the device's errors, each over the smaller of its size and its range.
    pub error: f64,
    pub rounds: Vec<Round>,
    /// What ended them too soon.
    pub shortfall: Option<Shortfall>,
}

#[derive(Clone, Copy)]
pub struct Round {
    pub cells: usize,
    pub weights: usize,
    pub states: usize,
    /// What the whole operator still corrects in the fields, over their sizes.
    pub correction: f64,
    /// The elements' estimate, which is infinite if they may step over something narrow.
    pub discretisation_error: f64,
}

pub enum Shortfall {
    /// With these inputs, the solution runs away or cannot be followed.
    Breakdown(Vec<f64>),
    /// The elements may step over something narrow.
    Blind,
    Ended(Ending),
}

/// One round's model.
struct RoundModel {
    equations: Equations,
    courses: Vec<Course>,
    round: Round,
    aim: f64,
}

impl<'a> Plan<'a> {
    pub fn new(problem: &'a Problem) -> Result<Self> {
        let form = problem.device_form()?;
        let has_fields = form.lumped.len() < form.fields.unknowns().len();
        if form.fields.domain.coordinates() > 3 {
            return Err(problem.beyond_a_device("more than three coordinates of space"));
        }
        let statement = has_fields.then(|| Statement::of_fields(&form.fields)).transpose()?;
        let untrained = Self::untrained(problem, &form, statement.as_ref())?;
        Ok(Self { problem, form, statement, untrained })
    }

    /// Whether it is one field that is only conducted and stored.
    pub fn is_symmetric(&self) -> bool {
        let weak_form = self.statement.as_ref().and_then(|it| it.weak_form.as_ref().ok());
        self.form.fields.unknowns().len() == 1
            && self.form.exchanged.is_empty()
            && weak_form.is_some_and(|it| !it.has_a_drift)
    }

    /// Making it shows whatever keeps a problem from being reduced.
    fn untrained(
        problem: &Problem,
        form: &DeviceForm,
        statement: Option<&Statement>,
    ) -> Result<Reduced> {
        struct Unwatched;
        impl Watcher for Unwatched {
            fn progress(&self, _: Progress) {}
            fn is_interrupted(&self) -> bool {
                false
            }
        }
        let refuse = |obstacle| problem.beyond_a_device(obstacle);
        let discretised = statement
            .map(|it| it.discretised(&form.fields.fitted_values()))
            .transpose()
            .map_err(refuse)?;
        let (grid, work) = (discretised.as_ref().map(|it| it.first_grid()), &Work::default());
        let operator = discretised
            .as_ref()
            .zip(grid.as_ref())
            .map(|(it, grid)| it.on(grid, 0.0, (work, &Unwatched)));
        let operator = operator.transpose().map_err(|ending| match ending {
            Ending::OutOfMemory => {
                Error::input("the first elements of this part do not fit in the memory")
                    .help("allow more with `--max-memory`, or use the part's symmetry")
            }
            _ => refuse("a boundary where its conditions give neither a value nor a flux"),
        })?;
        let (symbols, ranges) = (Symbols::new(form), Ranges::of_fitted(problem));
        let mut training =
            Training::new(problem, &symbols, operator.as_ref(), &ranges, work, FIRST_AIM);
        let reduced = training.assembled(&training.observed()).reduced;
        if let Some(obstacle) = symbols.obstacle.take() {
            return Err(refuse(obstacle));
        }
        let error = || {
            Error::input("a term of this problem has no value at its start")
                .help("check each root, logarithm and quotient there")
        };
        reduced.is_finite().then_some(reduced).ok_or_else(error)
    }

    /// It ends once the relative error is `enough`, or more work is not worth it.
    pub fn reduce(&self, ranges: &Ranges, enough: f64, watcher: &dyn Watcher) -> Reduction {
        let mut fitted = self.form.fields.fitted_values();
        let of_fitted = &ranges.inputs[ranges.inputs.len() - self.problem.fitted.len()..];
        fitted.iter_mut().zip(of_fitted).for_each(|(value, range)| *value = range.middle());
        let discretised = self.statement.as_ref().and_then(|it| it.discretised(&fitted).ok());
        let mut grid = discretised.as_ref().map(|it| it.first_grid());
        let (work, symbols) = (&Work::default(), &Symbols::new(&self.form));
        let (mut all, mut best) = (Vec::<RoundModel>::new(), None::<Reduction>);
        let mut aim = if grid.is_some() { FIRST_AIM } else { AIM_WITHOUT_FIELDS };
        let shortfall = loop {
            let before = work.spent();
            let operator = discretised
                .as_ref()
                .zip(grid.as_ref())
                .map(|(it, grid)| it.on(grid, aim, (work, watcher)))
                .transpose();
            let made = operator.and_then(|operator| {
                watcher.progress(Progress {
                    tiles: operator.as_ref().map_or(1, Operator::cells),
                    tolerance: aim,
                    time: None,
                });
                let mut training =
                    Training::new(self.problem, symbols, operator.as_ref(), ranges, work, aim);
                // No two rounds share a course.
                training.drawn = 1024 * all.len();
                RoundModel::train(training, watcher)
            });
            let (made, finer) = match made {
                Ok(made) => made,
                Err(ending) => break Some(Shortfall::Ended(ending)),
            };
            let is_rougher = |other: &&RoundModel| {
                other.roughness() >= ROUGHER * made.roughness() && other.aim >= ROUGHER * made.aim
            };
            let rougher = if finer.is_none() { Some(&made) } else { all.iter().rfind(is_rougher) };
            let latest = self.judged(&made, rougher, ranges, work);
            let breakdown = made.courses.iter().find_map(|course| course.breakdown.clone());
            let (is_blind, error) = (made.round.discretisation_error.is_infinite(), latest.error);
            aim = (OF_THE_ELEMENTS * made.round.discretisation_error)
                .clamp(LEAST_OF_THE_LAST * aim, MOST_OF_THE_LAST * aim);
            all.push(made);
            best = Some(
                best.filter(|_| error.is_infinite() && breakdown.is_none() && !is_blind)
                    .unwrap_or(latest),
            );
            let allowance = ALLOWANCES
                .iter()
                .find(|(above, _)| error > above.max(enough))
                .map_or(0.0, |&(_, work)| work);
            let growth =
                if self.form.fields.domain.coordinates() == 1 { GROWTH_ON_A_LINE } else { GROWTH };
            let is_worth_more = work.spent() + growth * (work.spent() - before)
                < allowance * self.problem.training.budget.effort;
            // The first elements may be too coarse to tell.
            match breakdown {
                Some(inputs) if all.len() > 1 || finer.is_none() => {
                    break Some(Shortfall::Breakdown(inputs));
                }
                _ if is_blind && all.len() > 1 => break Some(Shortfall::Blind),
                _ if finer.is_none() || allowance == 0.0 => break None,
                _ if !is_worth_more || all.len() == MOST_ROUNDS => {
                    break Some(Shortfall::Ended(Ending::Enough));
                }
                _ => grid = finer,
            }
        };
        let untrained = || Device {
            reduced: self.untrained.clone(),
            rougher: self.untrained.clone(),
            briefest: ranges.briefest,
            spans: vec![[0.0; 2]; self.form.observed.len()],
            errors: Vec::new(),
        };
        let (device, error) =
            best.map_or_else(|| (untrained(), f64::INFINITY), |best| (best.device, best.error));
        Reduction { device, error, rounds: all.iter().map(|made| made.round).collect(), shortfall }
    }

    /// Estimates the errors by the difference from a rougher model, which takes longer steps too.
    fn judged(
        &self,
        made: &RoundModel,
        rougher: Option<&RoundModel>,
        ranges: &Ranges,
        work: &Work,
    ) -> Reduction {
        let moments = courses::moments(&made.courses);
        let span = |at: usize| {
            Some(Interval::of(moments.clone().map(|it| it.observed[at])))
                .filter(|it| it.width().is_finite())
        };
        let spans = Vec::from_iter(
            (0..self.form.observed.len()).map(|at| span(at).unwrap_or(Interval::of([0.0]))),
        );
        let is_sound = made.round.discretisation_error.is_finite()
            && moments.clone().next().is_some()
            && made.courses.iter().all(|it| it.breakdown.is_none());
        let errors = rougher.filter(|_| is_sound).map(|rougher| {
            let (again, differences) = courses::compared(
                &made.courses,
                &rougher.equations,
                spans.len(),
                10.0 * IN_TIME * made.aim,
            );
            work.add(again.iter().map(|course| course.work).sum());
            let floor = |span: &Interval| {
                (made.round.correction.max(IN_TIME * made.aim) * error_scale(*span))
                    .max(1e-13 * span.magnitude())
            };
            Vec::from_iter(
                differences
                    .into_iter()
                    .zip(&spans)
                    .map(|(difference, span)| difference.max(floor(span))),
            )
        });
        let errors =
            errors.filter(|all| all.iter().all(|error| error.is_finite())).unwrap_or_default();
        let relative = errors.iter().zip(&spans).map(|(error, &span)| error / error_scale(span));
        Reduction {
            error: relative.reduce(f64::max).unwrap_or(f64::INFINITY),
            device: Device {
                reduced: made.with_seen_limits(),
                rougher: rougher.unwrap_or(made).equations.reduced.clone(),
                briefest: ranges.briefest,
                spans: spans.iter().map(|span| [span.low, span.high]).collect(),
                errors,
            },
            rounds: Vec::new(),
            shortfall: None,
        }
    }
}

impl RoundModel {
    /// With the grid for the next round, if there are elements.
    fn train(
        mut training: Training,
        watcher: &dyn Watcher,
    ) -> std::result::Result<(Self, Option<Grid>), Ending> {
        let correction = training.enrich(watcher)?;
        let observed = training.observed();
        let assembled = training.assembled(&observed);
        if training.symbols.obstacle.borrow().is_some() || !assembled.reduced.is_finite() {
            return Err(Ending::Stalled);
        }
        let equations = Equations::new(training.symbols.graph, assembled.reduced.clone());
        let courses = training.follow(&equations, training.ranges.corners());
        let refined = training.operator.map(|operator| {
            let snapshots = training
                .chosen(&courses, MEASURED)
                .into_iter()
                .chain(training.basis.snapshots.last().cloned());
            operator.refined(&Vec::from_iter(
                snapshots.map(|it| training.field_state(&assembled, &equations, &it)),
            ))
        });
        let (discretisation_error, finer) = refined.unzip();
        let round = Round {
            cells: training.operator.map_or(1, Operator::cells),
            weights: training.operator.map_or(0, Operator::weights),
            states: equations.reduced.states(),
            correction,
            discretisation_error: discretisation_error.unwrap_or(0.0),
        };
        Ok((Self { equations, courses, round, aim: training.aim }, finer))
    }

    /// Each limit that nobody has declared becomes the range that the courses have shown, with a margin.
    fn with_seen_limits(&self) -> Reduced {
        let Self { equations, courses, .. } = self;
        let mut reduced = equations.reduced.clone();
        for (at, limit) in
            reduced.limits.iter_mut().enumerate().filter(|(_, limit)| !limit.is_declared)
        {
            let starts =
                courses.iter().filter_map(|course| course.moments.first()).flat_map(|first| {
                    let state = equations.start(&first.inputs);
                    equations.watched(&first.inputs, &state, &first.rate).bounded[2 * at..][..2]
                        .to_vec()
                });
            let later = courses::moments(courses).flat_map(|moment| &moment.bounded[2 * at..][..2]);
            let seen = Interval::of(later.copied().chain(starts));
            let margin = BEYOND_THE_SEEN * seen.width().max(1e-3 * error_scale(seen));
            if margin.is_finite() && seen.width() >= 0.0 {
                limit.range = [seen.low - margin, seen.high + margin];
            }
        }
        reduced
    }

    fn roughness(&self) -> f64 {
        self.round.discretisation_error.max(self.aim)
    }
}
