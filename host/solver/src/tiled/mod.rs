//! A solve on tiles, from its first pass to its verdict.

pub(crate) mod accuracy;
mod causes;
mod evidence;
mod fitting;
mod functions;
mod judge;
mod modes;
mod reach;
mod restarts;

use hcpinn_model::Model;
use hcpinn_model::tiled::{Elements, Tiled};
use hcpinn_problem::expr::{Expr, Leaf};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::Each;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, sampling};
use hcpinn_tiles::{
    Ending, Pass, PassRecord, Progress, Refinement, Stability, Statement, Template, Watcher,
};

use crate::observer::INTERRUPTED;
use crate::verdict::{Judgement, determined, ill_posed};
use crate::{Course, Doubt, Field, Measured, Observer, Record, Results, Solution, results};
use fitting::ParameterFit;

/// A problem that has no answer gets this share of the usual work, for a picture of what goes wrong.
const EFFORT_IN_VAIN: f64 = 0.01;

/// Under this share of the error, what two solutions both miss is within an output's own margin.
const NOTABLE_SHARE: f64 = 0.05;

/// With a third of a coarser solution's error, an output is off by half their difference. This leaves a margin of three.
const OF_THE_COARSER: f64 = 1.5;

pub struct Run<'a> {
    problem: &'a Problem,
    statement: &'a Statement,
    measurements: &'a [Measured],
    watcher: Watching<'a>,
    refinement: Refinement<'a>,
    /// What is wrong with the problem itself, as far as that has shown.
    objection: Option<Doubt>,
    was_interrupted: bool,
    has_met_accuracy: bool,
}

/// What the first pass shows.
pub struct Look {
    pub tiles: usize,
    /// Without what the ranges of parameters add.
    pub error: f64,
    pub meets_tolerance: bool,
    /// In multiply-adds.
    pub work: f64,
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
        let refinement = Refinement::new(
            statement,
            problem.fitted_values(),
            problem.training.tolerance.unwrap_or(0.0),
            &Watching(observer),
        );
        Self {
            problem,
            statement,
            measurements,
            watcher: Watching(observer),
            refinement,
            objection: None,
            was_interrupted: false,
            has_met_accuracy: false,
        }
    }

    /// Takes one more pass. Returns whether there may be another.
    fn take_pass(&mut self) -> bool {
        if self.refinement.history.is_empty() {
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
            self.refinement.effort *= if self.objection.is_some() { EFFORT_IN_VAIN } else { 1.0 };
        }
        if self.objection.is_none() {
            self.objection = self.overheld_pressure();
            if self.objection.is_some() {
                return true;
            }
        }
        let has_passed = self.step();
        // Tiles ripple round a front, and a coefficient that vanishes there may then have the wrong sign.
        if has_passed && self.objection.is_none() && self.statement.line_form.is_none() {
            self.objection = determined::check(&&self.model(), &[]).err();
        }
        has_passed
    }

    /// Least squares takes conditions beyond those that it needs, if they agree. Hybrid elements cannot, and a brief pass shows which is chosen.
    fn overheld_pressure(&mut self) -> Option<Doubt> {
        let doubt = causes::overheld_pressure(self.problem, self.statement)?;
        self.refinement.effort *= EFFORT_IN_VAIN;
        self.step();
        if self.model().tiled().is_some_and(|tiled| tiled.elements != Elements::LeastSquares) {
            return Some(doubt);
        }
        let Refinement { fitted, enough_residual, .. } = &self.refinement;
        self.refinement =
            Refinement::new(self.statement, fitted.clone(), *enough_residual, &self.watcher);
        None
    }

    fn step(&mut self) -> bool {
        let ending = self.refinement.take_pass(&self.watcher);
        self.was_interrupted |= ending == Some(Ending::Interrupted);
        ending.is_some()
    }

    fn model(&self) -> Model {
        let pass = self.refinement.best().expect("there has been a pass");
        self.model_of(
            &self.refinement.fitted,
            self.refinement.tiled(pass),
            &pass.solution.eigenvalues,
        )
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
        self.take_pass();
        let pass = self
            .refinement
            .best()
            .filter(|pass| self.objection.is_none() && !pass.is_doubtful() && !pass.is_free())?;
        // One network would find the solution nearest to its start.
        let estimate = pass.estimate.as_ref().filter(|_| self.other_solutions().is_none())?;
        let error = if estimate.spectra.is_empty() { estimate.error } else { pass.solution.worst };
        Some(Look {
            tiles: pass.solution.tiles(),
            error,
            meets_tolerance: estimate.residual <= self.refinement.enough_residual,
            work: self.refinement.work.spent(),
        })
    }

    /// As one of many.
    pub fn thrifty(mut self) -> Self {
        self.refinement.is_thrifty = true;
        self
    }

    pub fn template(&self) -> Option<Template> {
        self.refinement.template()
    }

    /// Says that the problem has several solutions, where that has shown.
    pub fn other_solutions(&self) -> Option<String> {
        let choose = "an `a` under [trial] of roughly the right shape chooses among them";
        match self.refinement.best()?.solution.stability {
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
        let pass = self.refinement.best()?;
        let resonance = pass.resonance.map(|(range, value)| {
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
        self.objection.clone().or(resonance).or(pass.is_free().then(determined::not_unique))
    }

    /// Takes passes until the gain shows whether the solution is unique.
    pub fn examine_problem(&mut self) {
        while self.take_pass() && self.refinement.best().is_some_and(Pass::is_doubtful) {}
    }

    pub fn finish(&mut self) -> Solution {
        let fit = if self.measurements.is_empty() { ParameterFit::default() } else { self.fit() };
        while !self.is_accurate_enough() && self.take_pass() {}
        self.refinement.keep_the_best_method();
        let (mut model, mut judgement, mut results) = self.judged(&fit);
        if self.refines_for(&results, &judgement) {
            (model, judgement, results) = self.judged(&fit);
        }
        let estimate = self.refinement.best().and_then(|pass| pass.estimate.as_ref());
        let residual = estimate.map_or(f64::NAN, |estimate| estimate.residual);
        let time = self.problem.domain.time().map(|axis| &self.problem.domain.axes[axis]);
        let record = |pass: &PassRecord| Record {
            is_tiled: true,
            loss: pass.residual * pass.residual,
            holdout_residual: Some(pass.residual).filter(|residual| residual.is_finite()),
            points: pass.points,
            weights: pass.weights,
            time_window: time.map(|time| {
                let ended_at = pass.ended_at.filter(|_| self.statement.evolution.is_some());
                ended_at.map_or(time.whole().high, |place| time.of_tiles(place))
            }),
            ..Record::default()
        };
        // Before the first pass, all of every term is left over.
        let start = PassRecord { points: 0, weights: 0, residual: 1.0, ended_at: None };
        let mut warnings = Vec::from_iter(judge::imposed(&model).chain(results.warnings()));
        warnings.dedup();
        warnings.extend(self.other_solutions());
        warnings.extend(self.was_interrupted.then(|| INTERRUPTED.into()));
        let course = Course {
            history: [&start].into_iter().chain(&self.refinement.history).map(record).collect(),
            points: self.refinement.best().map_or(0, |pass| pass.points),
            loss: residual * residual,
            holdout_residual: residual,
            join_error: estimate.map_or(f64::NAN, |estimate| estimate.join_error),
            measurements: self.measurements.to_vec(),
            was_interrupted: self.was_interrupted,
            warnings,
        };
        Solution { model, judgement, course, results, networks: None }
    }

    /// Of the best pass.
    fn judged(&self, fit: &ParameterFit) -> (Model, Judgement, Results) {
        let estimate = self.refinement.best().and_then(|pass| pass.estimate.as_ref());
        let mut model = self.model();
        reach::settle(&mut model, self.measurements, estimate.map_or(0.0, |it| it.largest_error));
        let mut model = modes::normalised(model);
        let judgement = self.judge(&model, fit);
        model.assessment = Some(judgement.assessment());
        let results = self.results(&model, fit);
        (model, judgement, results)
    }

    fn results(&self, model: &Model, fit: &ParameterFit) -> Results {
        let pass = self.refinement.best().expect("there has been a pass");
        let second =
            pass.estimate.as_ref().filter(|estimate| !estimate.second.is_empty()).map(|estimate| {
                let mut second = self.model_of(
                    &self.refinement.fitted,
                    estimate.second.clone(),
                    &estimate.eigenvalues,
                );
                second.problem.domain = model.problem.domain.clone();
                second
            });
        let eigenvalues = modes::eigenvalues(model, second.as_ref());
        let second = second.filter(|_| model.problem.scalar_outputs().next().is_some());
        // The difference between the two shows the rest of the error.
        let unseen = pass.estimate.as_ref().zip(model.assessment).and_then(|(estimate, whole)| {
            let unseen = estimate.imbalance
                + estimate.rounding
                + (whole.estimated_error - estimate.error).max(0.0);
            (unseen > NOTABLE_SHARE * estimate.error).then_some(unseen)
        });
        let mut results = results::outputs(
            model,
            second.map(|second| modes::normalised(second.mode(0).unwrap_or(second))).as_ref(),
            unseen.unwrap_or(0.0),
        );
        // Two solutions on the same tiles can agree on an output by chance.
        if let Some(coarser) = pass.estimate.as_ref().and_then(|estimate| estimate.coarser.clone())
        {
            let coarser = results::scalar_outputs(&self.model_of(
                &self.refinement.fitted,
                vec![coarser],
                &[],
            ));
            for ((_, output), coarser) in results.outputs.iter_mut().zip(coarser) {
                output.error = output.error.max(OF_THE_COARSER * (output.value - coarser).abs());
            }
        }
        for ((_, output), scatter) in
            results.outputs.iter_mut().zip(fit.scatter_of_outputs.iter().copied())
        {
            output.error = libm::hypot(output.error, scatter);
        }
        Results { eigenvalues, functions: fit.bands.clone(), ..results }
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
