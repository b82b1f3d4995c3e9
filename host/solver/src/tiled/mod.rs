//! A solve on tiles, from its first pass to its verdict.

mod evidence;
mod fitting;
mod functions;
mod judge;
mod modes;
mod reach;
mod restarts;

use hcpinn_model::Model;
use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::{Expr, Leaf};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::Each;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, sampling};
use hcpinn_tiles::{Ending, Ladder, Progress, Rung, Stability, Statement, Step, Watcher};

use crate::train::judge::determined::{self, Doubt};
use crate::train::judge::ill_posed;
use crate::train::{Measured, Observer, Record};
use crate::{Course, Field, Results, Solution, results};
use fitting::ParameterFit;

/// A problem that has no answer gets this share of the usual work, for a picture of what goes wrong.
const PATIENCE_IN_VAIN: f64 = 0.01;

/// Under this share of the error, what two solutions both miss is within an output's own margin.
const NOTABLE_SHARE: f64 = 0.05;

pub struct Run<'a> {
    problem: &'a Problem,
    statement: &'a Statement,
    measurements: &'a [Measured],
    watcher: Watching<'a>,
    ladder: Ladder<'a>,
    /// What is wrong with the problem itself, as far as that has shown.
    objection: Option<Doubt>,
    was_interrupted: bool,
}

/// What the first pass shows.
pub struct Look {
    pub tiles: usize,
    /// Without what the ranges of parameters add.
    pub error: f64,
    pub meets_tolerance: bool,
}

pub struct Watching<'a>(pub &'a dyn Observer);

impl Watcher for Watching<'_> {
    fn progress(&self, progress: Progress) {
        self.0.tiles(progress);
    }

    fn is_interrupted(&self) -> bool {
        self.0.is_interrupted()
    }
}

impl<'a> Run<'a> {
    pub fn new(
        problem: &'a Problem,
        statement: &'a Statement,
        measurements: &'a [Measured],
        observer: &'a dyn Observer,
    ) -> Self {
        let ladder = Ladder::new(
            statement,
            problem.fitted_values(),
            problem.training.tolerance.unwrap_or(0.0),
        );
        Self {
            problem,
            statement,
            measurements,
            watcher: Watching(observer),
            ladder,
            objection: None,
            was_interrupted: false,
        }
    }

    /// Takes one more pass. Returns whether there may be another.
    fn climb(&mut self) -> bool {
        if self.ladder.history.is_empty() {
            return self.begin();
        }
        !self.was_interrupted && self.objection.is_none() && self.step()
    }

    /// The first pass, with the checks of the problem itself before and after it.
    fn begin(&mut self) -> bool {
        if let Some(evolution) = hcpinn_tiles::evolution(self.problem) {
            let start = sampling::held_out(&self.problem.domain, 32)
                .with_coordinate(evolution.axis, evolution.origin);
            self.objection = ill_posed::check(&Guess(self.problem), &start).err();
            self.ladder.patience *= if self.objection.is_some() { PATIENCE_IN_VAIN } else { 1.0 };
        }
        let has_passed = self.step();
        if has_passed && self.objection.is_none() {
            self.objection = determined::check(&&self.model(), &[]).err();
        }
        has_passed
    }

    fn step(&mut self) -> bool {
        let ending = self.ladder.climb(&self.watcher);
        self.was_interrupted |= ending == Some(Ending::Interrupted);
        ending.is_some()
    }

    fn model(&self) -> Model {
        let rung = self.ladder.best().expect("there has been a pass");
        self.model_of(&self.ladder.fitted, self.ladder.tiled(rung), &rung.pass.eigenvalues)
    }

    /// `each` has one for each eigenvalue, or else just one.
    fn model_of(&self, fitted: &[f64], mut each: Vec<Tiled>, eigenvalues: &[f64]) -> Model {
        let mut problem = self.problem.clone();
        problem.scope.graph.set_fitted(fitted.to_vec());
        match eigenvalues {
            [] => Model::on_tiles(problem, each.swap_remove(0)),
            _ => modes::model(problem, each, eigenvalues),
        }
    }

    /// `None` if the pass fell short, or casts doubt on the problem.
    pub fn first_look(&mut self) -> Option<Look> {
        self.climb();
        let rung = self
            .ladder
            .best()
            .filter(|rung| self.objection.is_none() && !rung.is_doubtful() && !rung.is_free())?;
        // One network would find the solution nearest to its start.
        let estimate = rung.estimate.as_ref().filter(|_| self.other_solutions().is_none())?;
        let error = if estimate.spectra.is_empty() { estimate.error } else { rung.pass.worst };
        Some(Look {
            tiles: rung.pass.tiles(),
            error,
            meets_tolerance: estimate.residual <= self.ladder.enough,
        })
    }

    /// Says that the problem has several solutions, where that has shown.
    pub fn other_solutions(&self) -> Option<String> {
        let choose = "an `a` under [trial] of roughly the right shape chooses among them";
        match self.ladder.best()?.pass.stability {
            Stability::Unremarkable => None,
            Stability::Replaced => Some(format!(
                "the problem has other solutions: the one nearest to the start is unstable, so this is a stable one; {choose}"
            )),
            Stability::Unstable => Some(format!(
                "this solution is unstable as a steady state, so the problem may have other solutions; {choose}"
            )),
        }
    }

    /// What is wrong with the problem itself, and so with any answer to it.
    pub fn objection(&self) -> Option<Doubt> {
        let rung = self.ladder.best()?;
        let resonance = rung.resonance.map(|(range, value)| {
            let domain = &self.problem.domain;
            let name = &domain.axes[domain.coordinates() + range].name;
            (
                format!(
                    "the solution is not unique, or does not exist, near {name} = {}: the range holds a resonance",
                    rounded(value, 4)
                ),
                format!("solve the parts of the range of `{name}` on either side of it, each on its own"),
            )
        });
        self.objection.clone().or(resonance).or(rung.is_free().then(determined::not_unique))
    }

    /// Takes passes until the gain shows whether the solution is unique.
    pub fn examine_problem(&mut self) {
        while self.climb() && self.ladder.best().is_some_and(Rung::is_doubtful) {}
    }

    pub fn finish(&mut self) -> Solution {
        let fit = if self.measurements.is_empty() { ParameterFit::default() } else { self.fit() };
        while self.climb() {}
        let estimate = self.ladder.best().and_then(|rung| rung.estimate.as_ref());
        let mut model = self.model();
        reach::settle(
            &mut model,
            self.measurements,
            estimate.map_or(0.0, |estimate| estimate.largest_error),
        );
        let mut model = modes::normalised(model);
        let judgement = self.judge(&model, &fit);
        model.assessment = Some(judgement.assessment());
        let results = self.results(&model, fit);
        let residual = estimate.map_or(f64::NAN, |estimate| estimate.residual);
        let time = self.problem.domain.time().map(|axis| &self.problem.domain.axes[axis]);
        let record = |step: &Step| Record {
            method: None,
            is_tiled: true,
            loss: step.residual * step.residual,
            holdout_residual: Some(step.residual).filter(|residual| residual.is_finite()),
            points: step.points,
            weights: step.weights,
            time_window: time.map(|time| {
                let ended_at = step.ended_at.filter(|_| self.statement.evolution.is_some());
                ended_at.map_or(time.whole().high, |place| time.of_tiles(place))
            }),
        };
        // Before the first pass, all of every term is left over.
        let start = Step { points: 0, weights: 0, residual: 1.0, ended_at: None };
        let mut warnings = Vec::from_iter(judge::imposed(self.problem).chain(results.warnings()));
        warnings.extend(self.other_solutions());
        warnings.extend(
            self.was_interrupted.then(|| "interrupted; the best model so far was saved".into()),
        );
        let course = Course {
            history: [&start].into_iter().chain(&self.ladder.history).map(record).collect(),
            points: self.ladder.best().map_or(0, |rung| rung.points),
            loss: residual * residual,
            holdout_residual: residual,
            join_error: estimate.map_or(f64::NAN, |estimate| estimate.join_error),
            measurements: self.measurements.to_vec(),
            was_interrupted: self.was_interrupted,
            warnings,
        };
        Solution { model, judgement, course, results, networks: None }
    }

    fn results(&self, model: &Model, fit: ParameterFit) -> Results {
        let rung = self.ladder.best().expect("there has been a pass");
        let second =
            rung.estimate.as_ref().filter(|estimate| !estimate.second.is_empty()).map(|estimate| {
                let mut second = self.model_of(
                    &self.ladder.fitted,
                    estimate.second.clone(),
                    &estimate.eigenvalues,
                );
                second.problem.domain = model.problem.domain.clone();
                second
            });
        let eigenvalues = modes::eigenvalues(model, second.as_ref());
        let second = second.filter(|_| model.problem.scalar_outputs().next().is_some());
        // The difference between the two shows the rest of the error.
        let unseen = rung.estimate.as_ref().zip(model.assessment).and_then(|(estimate, whole)| {
            let unseen = estimate.imbalance
                + estimate.rounding
                + (whole.estimated_error - estimate.error).max(0.0);
            (unseen > NOTABLE_SHARE * estimate.error).then_some(unseen)
        });
        let mut results = results::outputs(
            model,
            second.map(|own| modes::normalised(own.mode(0).unwrap_or(own))).as_ref(),
            unseen.unwrap_or(0.0),
        );
        for ((_, output), scatter) in results.outputs.iter_mut().zip(fit.scatter_of_outputs) {
            output.error = libm::hypot(output.error, scatter);
        }
        Results { eigenvalues, functions: fit.bands, ..results }
    }
}

/// Where Newton's method starts.
struct Guess<'a>(&'a Problem);

impl Field for Guess<'_> {
    fn problem(&self) -> &Problem {
        self.0
    }

    fn columns(&self, expressions: &[Expr], points: &Points) -> Vec<Vec<f64>> {
        let graph = self.0.graph();
        let guesses =
            Each::from_iter(self.0.unknowns().ids().map(|unknown| {
                hcpinn_tiles::guess(self.0, unknown, hcpinn_tiles::evolution(self.0))
            }));
        let guessed = |leaf| {
            if let Leaf::Unknown(unknown, derivative) = leaf {
                Some(graph.derivative(guesses[unknown], derivative))
            } else {
                None
            }
        };
        expressions
            .iter()
            .map(|&expression| {
                graph.values(graph.substitute(graph.local_part(expression), guessed), points)
            })
            .collect()
    }
}
