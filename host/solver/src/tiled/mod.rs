//! A solve on tiles, from its first pass to its verdict.

mod fitting;
mod judge;

use hcpinn_model::Model;
use hcpinn_problem::expr::{Expr, Leaf};
use hcpinn_problem::ids::Each;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, sampling};
use hcpinn_tiles::{Ending, Ladder, Progress, Statement, Step, Watcher};

use crate::train::judge::determined::{self, Doubt};
use crate::train::judge::ill_posed;
use crate::train::{Measured, Observer, Record};
use crate::{Course, Field, Solution};

/// A problem that has no answer gets this share of the usual work, for a picture of what goes wrong.
const PATIENCE_IN_VAIN: f64 = 0.01;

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

struct Watching<'a>(&'a dyn Observer);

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
        let is_first = self.ladder.history.is_empty();
        if let Some(evolution) = self.statement.evolution.filter(|_| is_first) {
            let start = sampling::held_out(&self.problem.domain, 32)
                .with_coordinate(evolution.axis, evolution.origin);
            self.objection = ill_posed::check(&Guess(self.problem), &start).err();
            self.ladder.patience = if self.objection.is_some() { PATIENCE_IN_VAIN } else { 1.0 };
        }
        if !is_first && (self.was_interrupted || self.objection.is_some()) {
            return false;
        }
        let Some(ending) = self.ladder.climb(&self.watcher) else { return false };
        self.was_interrupted = ending == Ending::Interrupted;
        if is_first && self.objection.is_none() {
            self.objection = determined::check(&&self.model(), &[]).err();
        }
        true
    }

    fn model(&self) -> Model {
        let mut problem = self.problem.clone();
        problem.scope.graph.set_fitted(self.ladder.fitted.clone());
        Model::on_tiles(
            problem,
            self.ladder.tiled(self.ladder.best().expect("there has been a pass")),
        )
    }

    /// `None` if the pass fell short, or casts doubt on the problem.
    pub fn first_look(&mut self) -> Option<Look> {
        self.climb();
        let rung = self
            .ladder
            .best()
            .filter(|rung| self.objection.is_none() && !rung.is_doubtful() && !rung.is_free())?;
        let estimate = rung.estimate.as_ref()?;
        let error = if estimate.spectra.is_empty() { estimate.error } else { rung.pass.worst };
        Some(Look {
            tiles: rung.pass.tiles(),
            error,
            meets_tolerance: estimate.residual <= self.ladder.enough,
        })
    }

    pub fn has_objection(&self) -> bool {
        self.objection.is_some() || self.ladder.best().is_some_and(|rung| rung.is_free())
    }

    pub fn finish(&mut self) -> Solution {
        let standard_errors = if self.measurements.is_empty() { Vec::new() } else { self.fit() };
        while self.climb() {}
        let model = self.model();
        let judgement = self.judge(&model, standard_errors);
        let estimate = self.ladder.best().and_then(|rung| rung.estimate.as_ref());
        let residual = estimate.map_or(f64::NAN, |estimate| estimate.residual);
        let end = self.problem.domain.time().map(|axis| self.problem.domain.axes[axis].high);
        let record = |step: &Step| Record {
            method: None,
            is_tiled: true,
            loss: step.residual * step.residual,
            holdout_residual: Some(step.residual).filter(|residual| residual.is_finite()),
            points: step.points,
            weights: step.weights,
            time_window: end.map(|end| {
                step.ended_at.filter(|_| self.statement.evolution.is_some()).unwrap_or(end)
            }),
        };
        // Before the first pass, all of every term is left over.
        let start = Step { points: 0, weights: 0, residual: 1.0, ended_at: None };
        let mut warnings = self.problem.warnings();
        warnings.extend(judge::imposed(self.problem));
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
        Solution {
            model: Model { assessment: Some(judgement.assessment()), ..model },
            judgement,
            course,
            networks: None,
        }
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
            .map(|&expression| graph.values(graph.substitute(expression, guessed), points))
            .collect()
    }
}
