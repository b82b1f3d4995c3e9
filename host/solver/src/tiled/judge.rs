//! The verdict on a solution on tiles, with the cause and the place of what is wrong.

use hcpinn_model::Model;
use hcpinn_model::tiled::{Elements, built_in};
use hcpinn_problem::expr::{Derivative, Interval, Leaf};
use hcpinn_problem::format::rounded;
use hcpinn_problem::points::Points;
use hcpinn_problem::{NONLOCAL, Site, sampling};
use hcpinn_tiles::{Ending, Estimate, Limit, Pass};

use super::causes::jumping_flux;
use super::{Guess, ParameterFit, Run};
use crate::verdict::checks::{largest_gap, periodic_gap};
use crate::verdict::determined::{self, KEEP_FINITE};
use crate::verdict::{Findings, Judgement, fit};
use crate::{Doubt, Field, audit};

/// A slab's error is worth naming from here on.
const NOTABLE_ERROR: f64 = 3e-5;
/// The share of the rounding that an operator amplifies, which may be the same in both solutions.
const SHARED_ROUNDING: f64 = 0.01;

impl Run<'_> {
    pub(super) fn judge(&self, model: &Model, fit: &ParameterFit) -> Judgement {
        let field: &dyn Field = &model;
        let pass = self.refinement.best().expect("there has been a pass");
        let mut warnings = Vec::new();
        let (estimate, advice) = match self.trusted(model, pass) {
            Ok(estimate) => (Some(estimate), self.advice(estimate)),
            Err((warning, advice)) => {
                warnings.push(warning);
                (None, advice)
            }
        };
        if estimate.is_some_and(|estimate| estimate.sizes.iter().all(|&size| size == 0.0)) {
            warnings.push("the solution found is zero everywhere".into());
        }
        let (condition_error, clashes) = condition_error(field, estimate);
        warnings.extend(clashes);
        let mut fits =
            fit::fit(field, &self.refinement.fitted, self.measurements, &mut warnings, || {
                fit.standard_errors.clone()
            });
        fits.is_doubtful |= fit.rival.is_some();
        warnings.extend(fit.rival.clone());
        for band in fit.bands.iter().filter(|band| {
            !self.was_interrupted && !band.values.iter().all(|value| value.error.is_finite())
        }) {
            warnings.push(format!(
                "the data cannot determine `{}`: the problem could not be solved near its guess",
                band.name
            ));
            fits.is_doubtful = true;
        }
        let least = estimate
            .map_or(f64::INFINITY, |estimate| SHARED_ROUNDING * f64::EPSILON * estimate.gain);
        let findings = Findings {
            estimated_error: estimate.map_or(least, |estimate| estimate.error.max(least)),
            estimated_max_error: estimate
                .map_or(least, |estimate| estimate.largest_error.max(least)),
            holdout_residual: pass
                .estimate
                .as_ref()
                .map_or(f64::INFINITY, |estimate| estimate.residual),
            condition_error,
            sizes: estimate.map(|estimate| estimate.sizes.clone()).unwrap_or_default(),
            fits,
            warnings,
            advice,
        };
        findings.conclude(field)
    }

    /// The estimate, unless nothing bounds the error.
    fn trusted<'r>(&self, model: &Model, pass: &'r Pass) -> Result<&'r Estimate, Doubt> {
        let field: &dyn Field = &model;
        self.objection.clone().map_or(Ok(()), Err)?;
        super::modes::check(model, pass)?;
        self.objection().map_or(Ok(()), Err)?;
        let estimate = pass.estimate.as_ref().ok_or_else(|| self.why_it_ended(field, pass))?;
        if estimate.has_a_shock_with_no_speed {
            let place = self.problem.domain.describe_point(&estimate.worst_place);
            return Err((
                format!("a shock forms near {place}, and equations that conserve nothing do not say how fast it goes"),
                "write each as `diff(quantity, t) + diff(flux, x) = source`, for the quantities that are conserved".into(),
            ));
        }
        determined::check(field, &[])?;
        let at_contacts = |table, _: &_| {
            estimate.tables_at_contacts.get(&table).copied().unwrap_or(Interval::of([]))
        };
        audit::check_spans(self.problem, at_contacts, estimate.largest_error)?;
        if estimate.is_unbalanced {
            let place = self.as_written(&estimate.leak_place);
            return Err(audit::unbalanced(self.problem, estimate.leak, Some(&place)));
        }
        Ok(estimate)
    }

    /// A point of the tiles, in the user's coordinates.
    fn as_written(&self, place: &[f64]) -> Vec<f64> {
        self.problem.domain.axes.iter().zip(place).map(|(axis, &at)| axis.of_tiles(at)).collect()
    }

    /// The limit that ended the passes, and how to lift it.
    fn limit(&self) -> Option<Doubt> {
        let budget = self.problem.training.budget;
        Some(match self.refinement.limit()? {
            Limit::Work => ("it reached its limit of work".into(), budget.offer_more_work()),
            Limit::Memory => ("it reached its limit of memory".into(), budget.offer_more_memory()),
        })
    }

    fn why_it_ended(&self, field: &dyn Field, pass: &Pass) -> Doubt {
        let axes = &self.problem.domain.axes;
        let time = self.statement.evolution.zip(pass.solution.ended_at).map(|(evolution, time)| {
            format!(
                "{} = {}",
                axes[evolution.axis].name,
                rounded(axes[evolution.axis].of_tiles(time), 6)
            )
        });
        let held = time.as_ref().map_or(String::new(), |time| {
            format!(" at {time}, and the model only holds its last values from there")
        });
        if let Some(cause) = not_finite(&Guess(self.problem))
            .filter(|_| pass.solution.ending == Ending::Stalled && not_finite(field).is_some())
        {
            return (cause, KEEP_FINITE.into());
        }
        let is_stuck = !self.was_interrupted && time.is_some();
        if let Some(doubt) = jumping_flux(self.problem, self.statement).filter(|_| is_stuck) {
            return doubt;
        }
        let has_a_switch = self.statement.jumps_with_an_unknown;
        match (pass.solution.ending, time) {
            _ if self.was_interrupted => {
                (format!("it was stopped{held}, before its error could be estimated"), MORE_TIME.into())
            }
            (Ending::Sliding, _) => (
                format!("the solution is stuck at a switch on an unknown, which throws it back from either side{held}"),
                SMOOTH.into(),
            ),
            (Ending::Stalled, _) if has_a_switch => {
                (format!("no solution was found across a switch on an unknown{held}"), SMOOTH.into())
            }
            (Ending::Stalled, None) if self.statement.kirchhoff.is_some() => (
                format!("no solution was found, as the conductivity changes too sharply with the unknown, or none exists: {}", how_far(pass)),
                "widen its peak or smooth its table; or solve for Kirchhoff's variable, the integral of the conductivity over the unknown".into(),
            ),
            (Ending::Stalled, Some(time)) => (
                format!("the steps became too short{held}"),
                format!("the solution seems to blow up, to jump or to leave the range of a function near {time}; end the range before it, or check the equation"),
            ),
            (Ending::Stalled, None) => (
                format!("no solution was found: {}", how_far(pass)),
                "the equation may have no solution for these parameters, or one of another shape: give an `a` under [trial] that meets the conditions and has roughly that shape".into(),
            ),
            (Ending::OutOfWork, Some(_)) if self.statement.has_a_front_beyond_reach() => (
                format!("a front seems to form{held}: one is followed only along one coordinate, with no range, fit or nonlocal term"),
                format!("{}; or give it more work with `--effort 10`", if has_a_switch { SMOOTH } else { "add a little diffusion" }),
            ),
            _ => match self.limit() {
                Some((cause, offer)) => {
                    let instead = if has_a_switch { SMOOTH } else { SIMPLIFY };
                    (format!("{cause}{held}"), format!("{offer}; or {instead}"))
                }
                None => ("its error could not be estimated, as no finer solution was found".into(), SIMPLIFY.into()),
            },
        }
    }

    fn advice(&self, estimate: &Estimate) -> String {
        if self.was_interrupted {
            return MORE_TIME.into();
        } else if self.has_met_accuracy {
            return "it stopped as the outputs met [accuracy]; tighten that, or remove it".into();
        } else if self.refinement.has_met_tolerance() {
            return "it stopped at `training.tolerance`; lower it, or remove it".into();
        }
        if let Some((cause, advice)) = jumping_flux(self.problem, self.statement) {
            return format!("{cause}; {advice}");
        }
        let place = self.problem.domain.describe_point(&self.as_written(&estimate.worst_place));
        let instead = if self.statement.jumps_with_an_unknown { SMOOTH } else { SIMPLIFY };
        match (self.limit(), self.source_of_error(estimate)) {
            (Some((cause, offer)), Some(source)) => format!("{cause}: {offer}. Or else, {source}"),
            (Some((cause, offer)), None) => {
                format!("{cause}, with the equation met worst near {place}: {offer}; or {instead}")
            }
            (None, Some(source)) => source,
            (None, None) if self.statement.jumps_with_an_unknown => {
                format!("the equation is met worst near {place}; {SMOOTH}")
            }
            (None, None) => format!(
                "the equation and the conditions are met worst near {place}, and finer tiles do not help; look there for conditions that contradict each other, or a jump or a layer that can be smoothed"
            ),
        }
    }

    /// What to change, where the error comes from some modes, a range, or the later times.
    fn source_of_error(&self, estimate: &Estimate) -> Option<String> {
        let domain = &self.problem.domain;
        let in_range = estimate.spectra.iter().position(|of| of.tail() > estimate.error / 10.0);
        let first_notable = estimate
            .by_time
            .iter()
            .position(|slab| slab.1 > NOTABLE_ERROR)
            .filter(|&slab| slab > estimate.by_time.len() / 20);
        Some(if self.problem.modes.is_some() {
            let settled =
                estimate.by_mode.iter().take_while(|&&error| error < NOTABLE_ERROR).count();
            format!(
                "{settled} of the modes settle, so ask for fewer: the others may lie in a continuous spectrum, have eigenvalues that are not real, or need more tiles than the limits allow"
            )
        } else if let Some(range) = in_range {
            format!(
                "the solution changes too fast over the range of `{}`; narrow that, or solve it in parts",
                domain.axes[domain.coordinates() + range].name
            )
        } else if let Some((slab, evolution)) = first_notable.zip(self.statement.evolution) {
            format!(
                "the error grows after {} = {}; end the range there, as beyond it the equation amplifies even the smallest errors",
                domain.axes[evolution.axis].name,
                rounded(domain.axes[evolution.axis].of_tiles(estimate.by_time[slab].0), 3)
            )
        } else {
            return None;
        })
    }
}

/// How far the way from the linear problem led.
fn how_far(pass: &Pass) -> String {
    let share = rounded(pass.solution.ended_at.unwrap_or(0.0), 3);
    format!(
        "one exists with the nonlinear terms at {share} of their size, and none was found just beyond"
    )
}

const MORE_TIME: &str = "run it again with more time";
const SMOOTH: &str = "smooth the switch on the unknown, as in `tanh((u - 0.5)/0.02)`";
const SIMPLIFY: &str =
    "shorten the ranges, use the problem's symmetry, or smooth its sharpest features";

/// Names the first term of an equation that has no value, and the place.
fn not_finite(field: &dyn Field) -> Option<String> {
    let problem = field.problem();
    let graph = problem.graph();
    let points = sampling::held_out(&problem.domain, 1024);
    problem.residuals.iter().find_map(|&residual| {
        let point = points
            .point(field.values(residual, &points).iter().position(|value| !value.is_finite())?);
        let held = Vec::from_iter(
            graph
                .derivatives_in(&[residual])
                .into_iter()
                .map(|(unknown, derivative)| graph.leaf(Leaf::Unknown(unknown, derivative)))
                .chain(graph.nonlocals_in(&[residual]).into_iter().map(|found| found.0)),
        );
        let jet = field.columns(&held, &Points::new(point.len(), point.to_vec())).concat();
        let cause = graph.blame(
            residual,
            &[graph.coordinates(point.len()), held].concat(),
            &[point, &jet].concat(),
        );
        Some(format!(
            "{} at {}",
            cause.unwrap_or("the residual is not finite".into()),
            problem.domain.describe_point(point)
        ))
    })
}

/// Whether its conditions are part of a weak form, and so converge with the solution itself.
fn is_weak(field: &dyn Field) -> bool {
    field.tiled().is_some_and(|tiled| tiled.elements != Elements::LeastSquares)
}

/// A warning for each condition that is imposed by least squares.
pub fn imposed(model: &Model) -> impl Iterator<Item = String> {
    let problem = &model.problem;
    let built = problem.lowered().map_or(Vec::new(), |lowered| built_in(&lowered));
    let others =
        problem.conditions.iter().enumerate().filter(move |(index, set)| {
            !built.contains(index) && !set.is_implied && !is_weak(&model)
        });
    others.map(|(_, set)| {
        let reason = match set.site {
            _ if set.form.is_err_and(|reason| reason == NONLOCAL) => NONLOCAL,
            Site::Point(_) => "it holds at a point only",
            Site::Border(_) => "it holds on a border that `inside` draws",
            Site::Face(_) => {
                "it does not fix one derivative across the face in terms of lower ones"
            }
        };
        format!(
            "{} is imposed by least squares and holds only approximately, as {reason}",
            set.describe(&problem.domain)
        )
    })
}

/// The largest violation of a condition or a period: in the units of its plain form, if it has one.
/// One that is built in can only miss beside another that disagrees with it, which earns a warning.
fn condition_error(field: &dyn Field, estimate: Option<&Estimate>) -> (f64, Vec<String>) {
    let problem = field.problem();
    let graph = problem.graph();
    let domain = &problem.domain;
    let of_condition = |set: &hcpinn_problem::Condition| {
        // A flux then holds in the mean on each tile, and has no bound at a sharp edge.
        if is_weak(field) && graph.highest_order(set.mismatch) > 0 {
            return Vec::new();
        }
        let highest = set
            .form
            .ok()
            .map(|form| form.slope.map_or(Derivative::Value, |slope| Derivative::First(slope.0)));
        let factor = highest.map_or(graph.constant(1.0), |highest| {
            graph.partial(set.mismatch, Leaf::Unknown(set.unknown, highest))
        });
        field.values(graph.div(set.mismatch, factor), &sampling::on_site(domain, &set.site))
    };
    let seams = problem.unknowns().ids().map(|unknown| periodic_gap(field, unknown));
    let gaps = Vec::from_iter(problem.conditions.iter().map(of_condition).map(largest_gap));
    let builds_in = field.tiled().is_none_or(|tiled| tiled.elements != Elements::CutHybrid);
    let clash = |index: usize| {
        let set = &problem.conditions[index];
        let is_missed =
            gaps[index] * set.form.ok()?.length(domain) > 1e-9 * estimate?.sizes[set.unknown];
        is_missed.then(|| format!("{} disagrees with another condition at a corner, and holds everywhere but in the tile there", set.describe(domain)))
    };
    (
        gaps.iter().copied().chain(seams).fold(0.0, f64::max),
        built_in(problem).into_iter().filter(|_| builds_in).filter_map(clash).collect(),
    )
}
