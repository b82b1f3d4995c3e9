//! What a solve comes to, on one network or on tiles.

use hcpinn_model::{Model, Verdict, Weighted};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::format::rounded;

use crate::stored::to_model;
use crate::train::judge::determined::Doubt;
use crate::train::{Judgement, Measured, Probe, Record, Unjudged};
use crate::trial::Trial;
use crate::{Field, Measure, Results, results};

pub struct Solution {
    pub model: Model,
    pub judgement: Judgement,
    pub course: Course,
    pub results: Results,
    /// The networks as the engine takes them, if it has those.
    pub networks: Option<Weighted>,
}

/// How it went.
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
        self.model.tile_count()
    }
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.course.warnings.iter().chain(&self.judgement.warnings).map(String::as_str)
    }

    /// The main figures by name, for people to read.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let course = &self.course;
        let judgement = &self.judgement;
        let figures = [
            ("relative L2 error", judgement.relative_l2_error),
            ("estimated error", Some(judgement.estimated_error)),
            ("estimated maximum", Some(judgement.estimated_max_error)),
            ("held-out residual", Some(course.holdout_residual)),
            ("condition error", Some(judgement.condition_error)),
        ];
        let show = |figure: f64| match figure {
            0.0 => "0".to_owned(),
            _ if figure.is_finite() => format!("{figure:.1e}"),
            _ => "unknown".to_owned(),
        };
        let iterations = course.history.len() - 1;
        let training = match &self.networks {
            Some((networks, _)) => format!(
                "{iterations} iterations, {} points, hidden layers {:?}",
                course.points,
                networks.hidden()
            ),
            None => format!(
                "{} tile{} in pass {iterations}, {} points; joins meet to {}",
                self.tiles(),
                if self.tiles() == 1 { "" } else { "s" },
                course.points,
                show(course.join_error)
            ),
        };
        let fits = judgement.fits.each.iter().map(|fit| {
            let error = fit
                .standard_error
                .map_or(", undetermined".into(), |error| format!(" ± {}", rounded(error, 2)));
            ("fitted", format!("{} = {}{error}", fit.name, rounded(fit.value, 6)))
        });
        let misfits =
            judgement.fits.misfits.iter().map(|(name, misfit)| {
                ("misfit to data", format!("{} in {name}", rounded(*misfit, 2)))
            });
        let measured = |name: &str, Measure { value, error }: Measure| {
            if value.is_nan() {
                return format!("{name} has no value");
            }
            // To about the digit that is in doubt.
            let digits = (libm::log10(value.abs() / error) + 2.0).clamp(3.0, 13.0) as usize;
            format!("{name} = {} ± {}", rounded(value, digits.max(3)), show(error))
        };
        let outputs =
            self.results.outputs.iter().map(|(name, own)| ("output", measured(name, *own)));
        let eigenvalues = self.model.problem.modes.iter().flat_map(|modes| {
            self.results
                .eigenvalues
                .iter()
                .map(|&own| ("eigenvalue", measured(&modes.name.value, own)))
        });
        let functions = self.results.functions.iter().map(|band| {
            let values = Interval::of(band.values.iter().map(|own| own.value));
            let errors = Interval::of(band.values.iter().map(|own| own.error));
            let [low, high] = [values.low, values.high].map(|end| rounded(end, 4));
            let [least, most] = [errors.low, errors.high].map(|end| rounded(end, 2));
            (
                "fitted",
                format!(
                    "{}({}) from {low} to {high}, ± {least} to {most}",
                    band.name,
                    band.arguments.join(", ")
                ),
            )
        });
        eigenvalues
            .chain(outputs)
            .chain(fits)
            .chain(functions)
            .chain(misfits)
            .chain(figures.into_iter().filter_map(|(name, figure)| Some((name, show(figure?)))))
            .chain([("training", training)])
            .collect()
    }
}
