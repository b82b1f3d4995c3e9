//! Solves single designs: each on elements of its own and with a verdict, or on those of the middle one.

use hcpinn_model::designs::Interpolants;
use hcpinn_model::{Model, Verdict};
use hcpinn_problem::{Designs, Problem};
use hcpinn_tiles::{Shared, Statement, Template};
use rayon::prelude::*;

use super::Quiet;
use crate::audit::audit;
use crate::solve::on_tiles;
use crate::tiled::Watching;
use crate::verdict::{MISSED_TOLERANCE, determined};
use crate::{Observer, results};

/// A failure is traced by so many halvings, with solves to this tolerance.
const HALVINGS: usize = 8;
const ROUGHEST: f64 = 1e-2;

/// What is kept of one design.
pub struct Sample {
    pub place: Vec<f64>,
    pub terms: Vec<f64>,
    /// Only for one that is solved as well as the model needs, and on its own elements.
    pub findings: Option<Findings>,
}

pub struct Findings {
    /// The absolute one of each term, and the relative one of the fields.
    pub errors_of_terms: Vec<f64>,
    pub error: f64,
    pub against_exact: Option<f64>,
    pub warnings: Vec<String>,
}

pub enum Failure {
    Interrupted,
    /// Why the design at a place has no solution.
    At(Vec<f64>, String),
}

/// How well some designs are solved.
#[derive(Default)]
pub struct Fidelity {
    pub tolerance: Option<f64>,
    /// Whether their errors are larger than the model's, as they are corrected.
    pub is_rough: bool,
    pub template: Option<Template>,
}

#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    pub designs: &'a Designs,
    /// It gives each place its values.
    pub basis: &'a Interpolants,
    pub observer: &'a dyn Observer,
}

impl Sampler<'_> {
    pub fn values_at(self, place: &[f64]) -> Vec<f64> {
        let each = self.designs.ranges.iter().zip(place).enumerate();
        each.map(|(at, (axis, &place))| self.basis.value_at(at, axis, place)).collect()
    }

    /// Adds one for each place, until one fails. So many are in memory at once.
    pub fn add(
        self,
        samples: &mut Vec<Sample>,
        places: &[Vec<f64>],
        (fidelity, at_once): (&Fidelity, usize),
    ) -> Result<(), Failure> {
        for some in places.chunks(at_once) {
            self.observer.finished(samples.len(), samples.len() + some.len());
            let of_place = |place: &Vec<f64>| match self.on_the_template(place, fidelity) {
                Some(sample) => Ok(sample),
                None => self.alone(place, fidelity).map(|(sample, _)| sample),
            };
            for sample in some.par_iter().map(of_place).collect::<Vec<_>>() {
                samples.push(sample?);
            }
        }
        Ok(())
    }

    /// On elements of its own, which others may then share.
    pub fn alone(
        self,
        place: &[f64],
        fidelity: &Fidelity,
    ) -> Result<(Sample, Option<Template>), Failure> {
        let with_values = |text: &str| {
            let named = self.designs.terms.iter().enumerate();
            let text = named.fold(text.to_owned(), |text, (at, term)| {
                text.replace(&Designs::name_of(at), term.value.trim())
            });
            format!("with {}, {text}", self.designs.describe(&self.values_at(place)))
        };
        let failure = |cause: &str| Failure::At(place.to_vec(), with_values(cause));
        let mut problem = self.problem_at(place).map_err(|cause| failure(&cause))?;
        problem.training.tolerance = fidelity.tolerance;
        self.observer.check().map_err(|_| Failure::Interrupted)?;
        let (solution, template) =
            on_tiles(&problem, &Quiet(self.observer)).map_err(|error| failure(&error.brief()))?;
        let judgement = &solution.judgement;
        if solution.course.was_interrupted {
            return Err(Failure::Interrupted);
        } else if judgement.verdict == Verdict::Failed {
            return Err(failure(judgement.advice.as_deref().unwrap_or("the solve failed")));
        }
        let outputs = solution.results.outputs.iter().map(|(_, it)| (it.value, it.error));
        let (terms, errors_of_terms) = outputs.unzip();
        let warnings = solution.warnings().filter(|it| !it.starts_with(MISSED_TOLERANCE));
        let findings = Findings {
            errors_of_terms,
            error: judgement.estimated_error,
            against_exact: judgement.relative_l2_error,
            warnings: warnings.map(with_values).collect(),
        };
        let findings = Some(findings).filter(|_| !fidelity.is_rough);
        Ok((Sample { place: place.to_vec(), terms, findings }, template))
    }

    /// Why the designs have failed, and where that begins on the way from the middle. A shape may come apart there.
    pub fn explained(self, failure: Failure) -> Option<String> {
        let Failure::At(mut unsound, cause) = failure else { return None };
        let roughest = Fidelity { tolerance: Some(ROUGHEST), ..Fidelity::default() };
        let solves = |place: &[f64]| self.alone(place, &roughest).is_ok();
        let mut sound = vec![0.0; unsound.len()];
        if !solves(&sound) || solves(&unsound) {
            return Some(cause);
        }
        for _ in 0..HALVINGS {
            let between = Vec::from_iter(sound.iter().zip(&unsound).map(|(a, b)| (a + b) / 2.0));
            if solves(&between) { sound = between } else { unsound = between }
        }
        let values = self.designs.describe(&self.values_at(&unsound));
        Some(format!("end the ranges before {values}, where the designs start to fail; {cause}"))
    }

    /// `None` if the design needs elements of its own, or if the audit finds anything that a verdict should weigh.
    pub fn on_the_template(self, place: &[f64], fidelity: &Fidelity) -> Option<Sample> {
        let (template, problem) = (fidelity.template.as_ref()?, self.problem_at(place).ok()?);
        let statement = Statement::new(&problem).ok()?;
        let Shared { tiled, sizes, error } =
            template.solve(&statement, &Watching(&Quiet(self.observer)))?;
        let model = &Model::on_tiles(problem, tiled);
        determined::check(&model, &[]).ok()?;
        audit(&model, &sizes, error).is_none_or(|finding| finding.error <= error).then(|| Sample {
            place: place.to_vec(),
            terms: results::scalar_outputs(model),
            findings: None,
        })
    }

    /// Its outputs are the terms.
    fn problem_at(self, place: &[f64]) -> Result<Problem, String> {
        let mut problem = self.designs.design(&self.values_at(place)).map_err(|it| it.brief())?;
        // The others are only there to be named.
        problem.outputs.drain(..problem.outputs.len() - self.designs.terms.len());
        Ok(problem)
    }
}
