//! What a solve comes to, on one network or on tiles.

use hcpinn_model::{Model, Verdict, Weighted};

use crate::train::{Probe, Unjudged};
use crate::trial::{Trial, to_model};
use crate::verdict::Judgement;
use crate::{Doubt, Field, Measured, Record, Results, results};

pub struct Solution {
    pub model: Model,
    pub judgement: Judgement,
    pub course: Course,
    pub results: Results,
    /// The networks as the engine takes them, if it has those.
    pub networks: Option<Weighted>,
}

/// How the solve went.
pub struct Course {
    /// The start, and then each step.
    pub history: Vec<Record>,
    pub points: usize,
    pub loss: f64,
    pub holdout_residual: f64,
    /// The largest mismatch across a join of tiles, beside the unknowns' sizes.
    pub join_error: f64,
    pub measurements: Vec<Measured>,
    pub was_interrupted: bool,
    pub warnings: Vec<String>,
}

impl Solution {
    pub(crate) fn of_networks(run: Unjudged) -> Self {
        let judgement = run.judgement();
        let trained = run.trained;
        let model = to_model(run.problem.clone(), run.trial, &trained.networks, &trained.weights);
        let model = Model { assessment: Some(judgement.assessment()), ..model };
        let results = results::outputs(&model, None, 0.0);
        let course = Course {
            history: trained.history,
            points: trained.points,
            loss: trained.loss,
            holdout_residual: trained.holdout_residual,
            join_error: 0.0,
            measurements: trained.measurements,
            was_interrupted: trained.was_interrupted,
            warnings: trained.warnings.into_iter().chain(results.warnings()).collect(),
        };
        Self {
            model,
            results,
            judgement,
            course,
            networks: Some((trained.networks, trained.weights)),
        }
    }

    /// Takes back the verdict, as something has shown that nothing bounds the error.
    pub(crate) fn refute(&mut self, (cause, advice): Doubt) {
        let judgement = &mut self.judgement;
        judgement.verdict = Verdict::Failed;
        [judgement.estimated_error, judgement.estimated_max_error] = [f64::INFINITY; 2];
        judgement.warnings.push(cause);
        judgement.advice = Some(advice);
        self.model.assessment = Some(judgement.assessment());
        self.results.outputs.iter_mut().for_each(|output| output.1.error = f64::INFINITY);
    }

    /// The quickest way to evaluate it, given the trial function that it was trained with.
    pub fn field<'a>(&'a self, trial: &'a Trial) -> Box<dyn Field + 'a> {
        match &self.networks {
            Some((networks, weights)) => {
                Box::new(Probe::new(&self.model.problem, trial, networks, weights))
            }
            None => Box::new(&self.model),
        }
    }

    /// One network counts as one tile.
    pub fn tiles(&self) -> usize {
        self.model.tiled.as_ref().map_or(1, |tiled| tiled.tiling.tiles())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.course.warnings.iter().chain(&self.judgement.warnings).map(String::as_str)
    }
}
