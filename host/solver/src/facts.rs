//! A solution's main figures, in words.

use hcpinn_problem::expr::Interval;
use hcpinn_problem::format::rounded;

use crate::verdict::fit::ParameterFit;
use crate::{Band, Measure, Solution};

impl Solution {
    /// Each with its name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Self { model, judgement, course, results, .. } = self;
        let eigenvalues = model.problem.modes.iter().flat_map(|modes| {
            results
                .eigenvalues
                .iter()
                .map(|&value| ("eigenvalue", with_error(&modes.name.value, value)))
        });
        let outputs = results.outputs.iter().map(|(name, value)| {
            (
                "output",
                with_error(name, *value)
                    + &results.describe_place(name, &self.model.problem.domain),
            )
        });
        let parameters = judgement.fits.each.iter().map(fitted_parameter);
        let fitted = parameters.chain(results.functions.iter().map(fitted_function));
        let misfits =
            judgement.fits.misfits.iter().map(|(name, misfit)| {
                ("misfit to data", format!("{} in {name}", rounded(*misfit, 2)))
            });
        let errors = [
            ("relative L2 error", judgement.relative_l2_error),
            ("estimated error", Some(judgement.estimated_error)),
            ("estimated maximum", Some(judgement.estimated_max_error)),
            ("held-out residual", Some(course.holdout_residual)),
            ("condition error", Some(judgement.condition_error)),
        ];
        let errors =
            errors.into_iter().take(if model.check_field().is_err() { 2 } else { usize::MAX });
        eigenvalues
            .chain(outputs)
            .chain(self.followed())
            .chain(fitted.map(|text| ("fitted", text)))
            .chain(misfits)
            .chain(errors.filter_map(|(name, error)| Some((name, brief(error?)))))
            .chain([("training", self.effort())])
            .collect()
    }

    /// The outputs of a device or of many designs, each with its least and its largest value in their tests, and its error.
    pub fn output_ranges(&self) -> Vec<(&String, [f64; 2], f64)> {
        let problem = &self.model.problem;
        let of_device = self.model.device().zip(problem.signals.as_ref()).into_iter().flat_map(
            |(device, signals)| {
                let each = signals.followed.iter().zip(&device.spans).enumerate();
                each.map(|(at, (name, &span))| {
                    (name, span, device.errors.get(at).copied().unwrap_or(f64::INFINITY))
                })
            },
        );
        let of_designs = problem
            .outputs
            .iter()
            .zip(self.model.interpolants().into_iter().flat_map(|it| &it.outputs));
        let of_designs = of_designs.filter(|it| !problem.inputs_of(it.0.1).is_empty());
        of_device
            .chain(of_designs.filter_map(|(output, found)| {
                found.map(|[low, high, error]| (&output.0, [low, high], error))
            }))
            .collect()
    }

    fn followed(&self) -> impl Iterator<Item = (&'static str, String)> {
        let each = self.output_ranges().into_iter().filter(|it| it.2.is_finite());
        each.map(|(name, span, error)| {
            let [low, high] = span.map(|end| rounded(end, 3));
            ("output", format!("{name} goes from about {low} to {high}, within {}", brief(error)))
        })
    }

    fn effort(&self) -> String {
        let (iterations, points) = (self.course.history.len() - 1, self.course.points);
        if let Some(device) = self.model.device() {
            return format!(
                "{} states in round {iterations}, from {points} weights",
                device.reduced.states()
            );
        }
        if let Some(interpolants) = self.model.interpolants() {
            return format!(
                "{} designs, and {} more to test them",
                interpolants.orders.len(),
                points - interpolants.orders.len()
            );
        }
        match &self.networks {
            Some((networks, _)) => {
                format!(
                    "{iterations} iterations, {points} points, hidden layers {:?}",
                    networks.hidden()
                )
            }
            None => format!(
                "{} tile{} in pass {iterations}, {points} points; joins meet to {}",
                self.tiles(),
                if self.tiles() == 1 { "" } else { "s" },
                brief(self.course.join_error)
            ),
        }
    }
}

fn brief(error: f64) -> String {
    match error {
        0.0 => "0".to_owned(),
        _ if error.is_finite() => format!("{error:.1e}"),
        _ => "unknown".to_owned(),
    }
}

fn with_error(name: &str, Measure { value, error }: Measure) -> String {
    if value.is_nan() {
        return format!("{name} has no value");
    }
    // To about the digit that is in doubt.
    let digits = (libm::log10(value.abs() / error) + 2.0).clamp(3.0, 13.0) as usize;
    format!("{name} = {} ± {}", rounded(value, digits.max(3)), brief(error))
}

fn fitted_parameter(fit: &ParameterFit) -> String {
    let error = fit
        .standard_error
        .map_or(", undetermined".into(), |error| format!(" ± {}", rounded(error, 2)));
    format!("{} = {}{error}", fit.name, rounded(fit.value, 6))
}

fn fitted_function(band: &Band) -> String {
    let values = Interval::of(band.values.iter().map(|point| point.value));
    let errors = Interval::of(band.values.iter().map(|point| point.error));
    let [low, high] = [values.low, values.high].map(|end| rounded(end, 4));
    let [least, most] = [errors.low, errors.high].map(|end| rounded(end, 2));
    let arguments = band.arguments.join(", ");
    format!("{}({arguments}) from {low} to {high}, ± {least} to {most}", band.name)
}
