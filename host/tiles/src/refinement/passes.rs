//! Solves again and again to a finer tolerance, while that is worth its work, and keeps the best.

use hcpinn_model::tiled::Tiled;

use super::discretisation::{Discretisation, Pass, Task};
use super::methods::Others;
use super::solution::Solution;
use crate::features::MovingFeatures;
use crate::hybrid::Template;
use crate::policy::budget::{self, Allowances};
use crate::policy::passes::{self, GOAL, Limit, Outlook, Plan, Summary};
use crate::policy::ranges;
use crate::ranges::{Instances, Range};
use crate::statement::Statement;
use crate::weights::{Sizes, relative};
use crate::work::{Ending, Watcher, Work};

/// With space, an unknown counts as at least this share of its size over all time.
const LEAST_SIZE: f64 = 0.1;
/// A fit takes differences of solutions. On the same tiles their errors cancel, but on different ones they must be small.
const ON_THE_SAME_TILES: f64 = 1e-8;
const ON_DIFFERENT_TILES: f64 = 1e-10;

pub struct Refinement<'a> {
    pub(super) discretisation: Box<dyn Discretisation + 'a>,
    pub(super) statement: &'a Statement,
    pub(super) others: Others<'a>,
    pub fitted: Vec<f64>,
    pub work: Work,
    pub enough_residual: f64,
    /// Whether a pass aims only just under that. Otherwise it takes a further digit where that is cheap, which for hundreds of designs it is not.
    pub is_thrifty: bool,
    /// The error that some outputs need, while they are not yet as accurate as is asked.
    pub wanted_error: Option<f64>,
    /// The points at which those read the solution.
    pub wanted_places: Vec<Vec<f64>>,
    /// What every allowance of work is multiplied by.
    pub effort: f64,
    summaries: Vec<Summary>,
    pub history: Vec<PassRecord>,
    /// The latest, and the best if that is another.
    latest: Option<Pass>,
    best: Option<Pass>,
}

#[derive(Clone, Copy)]
pub struct PassRecord {
    pub ended_at: Option<f64>,
    pub weights: usize,
    pub points: usize,
    pub residual: f64,
}

impl<'a> Refinement<'a> {
    pub(crate) fn by(
        mut discretisation: Box<dyn Discretisation + 'a>,
        statement: &'a Statement,
        fitted: Vec<f64>,
        enough_residual: f64,
    ) -> Self {
        discretisation.be_content_with(enough_residual);
        Self {
            discretisation,
            statement,
            others: Others::default(),
            fitted,
            work: Work::default(),
            enough_residual,
            is_thrifty: false,
            wanted_error: None,
            wanted_places: Vec::new(),
            effort: statement.budget.effort
                * budget::effort_for_switches(statement.switches_in_time())
                * budget::effort_for_windows(statement.windows.len()),
            summaries: Vec::new(),
            history: Vec::new(),
            latest: None,
            best: None,
        }
    }

    pub fn best(&self) -> Option<&Pass> {
        self.best.as_ref().or(self.latest.as_ref())
    }

    pub fn into_best(self) -> Option<Pass> {
        self.best.or(self.latest)
    }

    /// One for each mode, or else just one.
    pub fn tiled(&self, pass: &Pass) -> Vec<Tiled> {
        self.discretisation.tiled(&pass.solution, &pass.instances)
    }

    /// The best pass's elements, if other designs of its family can share them.
    pub fn template(&self) -> Option<Template> {
        self.discretisation.template(&self.best()?.solution)
    }

    /// What ended the passes, if they were still gaining.
    pub fn limit(&self) -> Option<Limit> {
        passes::limit(&self.summaries)
    }

    /// Whether the user's tolerance has ended them.
    pub fn has_met_tolerance(&self) -> bool {
        let latest = self.latest.as_ref().and_then(|pass| pass.estimate.as_ref());
        self.summaries.last().zip(latest).is_some_and(|(summary, estimate)| {
            passes::meets_tolerance(summary, estimate.residual, self.enough_residual)
        })
    }

    /// By the present method.
    pub(super) fn take_own_pass(&mut self, watcher: &dyn Watcher) -> Option<Ending> {
        let Self { statement, discretisation, .. } = &*self;
        let Plan { tolerance, divisions } = self.plan()?;
        let instances = Instances::new(&statement.domain, &divisions, &self.fitted);
        let before = self.spent();
        let allowance = self.allowances().of(self.best().map_or(f64::INFINITY, Pass::error));
        let most_work = (budget::OVERRUN * self.effort * allowance).min(self.patience());
        (self.work.spent() < self.patience()).then_some(())?;
        let task = self.task(&instances, tolerance, most_work, watcher);
        // With ranges, an error above the tolerance may be theirs.
        let known = if divisions.is_empty() { &self.summaries[..] } else { &[] };
        let mut solution =
            self.solve(task, self.latest.as_ref(), passes::margin_in_space(known, tolerance));
        let is_whole = solution.ended_at.is_none() && solution.ending != Ending::Interrupted;
        let estimate = is_whole.then(|| discretisation.estimate(task, &solution)).transpose();
        let ending = estimate.as_ref().err().copied().unwrap_or(solution.ending);
        if ending == Ending::OutOfMemory {
            solution.ending = ending;
        }
        let estimate = estimate.unwrap_or_default();
        let may_resonate =
            !divisions.is_empty() && statement.evolution.is_none() && estimate.is_some();
        let resonance = may_resonate.then(|| discretisation.resonance(task, &solution)).flatten();
        let count = instances.all.len();
        let (weights, points) = discretisation.weights_and_points(&solution);
        let pass =
            Pass { points: count * points, solution, instances, tolerance, estimate, resonance };
        self.history.push(PassRecord {
            ended_at: pass.solution.ended_at,
            weights: count * weights,
            points: pass.points,
            residual: pass.estimate.as_ref().map_or(f64::NAN, |estimate| estimate.residual),
        });
        let work =
            pass.solution.work_of_a_round.map_or(self.spent() - before, |it| it / self.effort);
        self.keep(pass, work);
        Some(ending)
    }

    /// The best pass, for other values of the fitted parameters and on the same tiles where those serve.
    pub fn again(&self, fitted: &[f64], watcher: &dyn Watcher) -> Option<Vec<Tiled>> {
        let Self { statement, discretisation, .. } = self;
        let best = self.best()?;
        let instances = &Instances::new(&statement.domain, &best.instances.divisions(), fitted);
        let tolerance = best.tolerance.min(ON_THE_SAME_TILES);
        let task = self.task(instances, tolerance, f64::INFINITY, watcher);
        let solution = match discretisation.on_same_tiles(task, &best.solution) {
            Ok(solution) if solution.imbalance <= tolerance => solution,
            // A switch has moved off the tiles' edges. On a line, new ones are cheap enough to follow it.
            _ if statement.moving_features().next().is_some() && statement.is_a_line() => {
                let (work, most_work) = (&Work::default(), budget::allowance(GOAL));
                let task = Task { tolerance: ON_DIFFERENT_TILES, work, most_work, ..task };
                let solution = self.solve(task, None, 1.0);
                self.work.add(work.spent());
                (solution.ending == Ending::Reached).then_some(solution)?
            }
            on_same_tiles => on_same_tiles.ok()?,
        };
        Some(discretisation.tiled(&solution, instances))
    }

    /// Solves from the tiles of a steady problem that differs only in its coefficients, to that one's tolerance and with no estimate.
    pub fn like(&self, other: &Pass, watcher: &dyn Watcher) -> Option<Pass> {
        let Self { statement, discretisation, .. } = self;
        let instances =
            Instances::new(&statement.domain, &other.instances.divisions(), &self.fitted);
        let most_work = self.effort * budget::allowance(f64::INFINITY);
        let task = self.task(&instances, other.tolerance, most_work, watcher);
        let solution = discretisation.solve_like(task, &other.solution);
        let is_whole = solution.ending.is_usable() || solution.ending == Ending::OutOfWork;
        is_whole.then_some(Pass { solution, instances, estimate: None, resonance: None, ..*other })
    }

    fn task<'b>(
        &'b self,
        instances: &'b Instances,
        tolerance: f64,
        most_work: f64,
        watcher: &'b dyn Watcher,
    ) -> Task<'b> {
        let Self { work, effort, .. } = self;
        Task {
            instances,
            tolerance,
            work,
            most_work,
            allowances: self.allowances(),
            effort: *effort,
            places: &self.wanted_places,
            inherited: None,
            watcher,
        }
    }

    /// An error that the user asks for is worth as much as a first usable answer.
    fn allowances(&self) -> Allowances {
        let Allowances(all) = self.discretisation.allowances();
        Allowances(if self.wanted_error.is_some() { &all[..1] } else { all })
    }

    fn solve(&self, task: Task, earlier: Option<&Pass>, margin_in_space: f64) -> Solution {
        match self.statement.evolution {
            Some(_) => {
                self.discretisation.march(task, earlier, &self.least_sizes(), margin_in_space)
            }
            None => self.discretisation.solve(task, earlier),
        }
    }

    fn keep(&mut self, pass: Pass, work: f64) {
        let summary = pass.summary(work);
        let earlier = self.best.take().or(self.latest.replace(pass));
        self.best =
            earlier.filter(|earlier| passes::keeps_earlier(&earlier.summary(0.0), &summary));
        if let Some(kept) = self.best.as_mut().and_then(|best| best.estimate.as_mut())
            && self.statement.moving_features().any(MovingFeatures::has_events)
        {
            kept.widen(passes::rounding_of_events(kept.error, &summary));
        }
        self.summaries.push(summary);
    }

    /// The work so far, as the allowances count it.
    fn spent(&self) -> f64 {
        self.work.spent() / self.effort
    }

    fn plan(&self) -> Option<Plan> {
        let statement = self.statement;
        let Some(latest) = &self.latest else {
            let tolerance = passes::first_tolerance(statement.domain.coordinates());
            return Some(Plan { tolerance, divisions: statement.divisions.clone() });
        };
        let divisions = latest.instances.divisions();
        if statement.evolution.is_some() && self.best()?.estimate.is_none() {
            return Some(Plan {
                tolerance: passes::second_try(&self.summaries, self.spent())?,
                divisions,
            });
        }
        let estimate = latest.estimate.as_ref()?;
        let middles = &Vec::from_iter(latest.instances.ranges.iter().map(Range::middles));
        let outlook = Outlook {
            passes: &self.summaries,
            spent: self.spent(),
            evolves: statement.evolution.is_some(),
            has_modes: statement.modes.is_some(),
            exponent: self.discretisation.work_exponent(),
            allowances: self.allowances(),
            residual: estimate.residual,
            enough_residual: self.enough_residual,
            wanted_error: self.wanted_error,
            offset: relative(&estimate.norms, &estimate.sizes).fold(1.0, f64::max),
            ranges: ranges::Solved { divisions: &divisions, spectra: &estimate.spectra, middles },
        };
        let plan = outlook.next_pass()?;
        let enough = passes::SAFETY * self.enough_residual;
        let least = if self.is_thrifty && latest.tolerance > enough { enough } else { 0.0 };
        Some(Plan { tolerance: plan.tolerance.max(least), ..plan })
    }

    fn least_sizes(&self) -> Sizes {
        let estimate = self.best().and_then(|pass| pass.estimate.as_ref());
        let known = estimate.map_or(&self.statement.sizes_of_data, |estimate| &estimate.sizes);
        known.map(|size| if self.statement.is_a_line() { 0.0 } else { LEAST_SIZE * size })
    }
}
