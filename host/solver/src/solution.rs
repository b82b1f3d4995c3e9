//! What a solve comes to, on one network or on tiles.

use hcpinn_model::{Model, Verdict, Weighted};

use crate::train::{Probe, Trained, Unjudged};
use crate::trial::{Trial, to_model};
use crate::verdict::Judgement;
use crate::{Course, Doubt, Field, Results, results};

pub struct Solution {
    pub model: Model,
    pub judgement: Judgement,
    pub course: Course,
    pub results: Results,
    /// The networks as the engine takes them, if it has those.
    pub networks: Option<Weighted>,
}

impl Solution {
    pub(crate) fn of_networks(run: Unjudged) -> Self {
        let judgement = run.judgement();
        let Trained { networks, weights, mut course, .. } = run.trained;
        let mut model = to_model(run.problem.clone(), run.trial, &networks, &weights);
        model.assessment = Some(judgement.assessment());
        let results = results::outputs(&model, None, 0.0);
        course.warnings.extend(results.warnings());
        Self { model, results, judgement, course, networks: Some((networks, weights)) }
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
        self.model.tile_count()
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.course.warnings.iter().chain(&self.judgement.warnings).map(String::as_str)
    }
}
