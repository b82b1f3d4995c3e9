//! Puts the trial function together, from what the problem gives and what its conditions imply.

use std::collections::BTreeSet;

use hcpinn_problem::error::Result;
use hcpinn_problem::expr::Expr;
use hcpinn_problem::ids::Each;
use hcpinn_problem::{Boundary, Inputs, Problem};

use super::constraints::Constraints;
use super::faces::away_from;
use super::function::{Part, Trial};
use super::scale::Units;
use super::sorting::Purpose;
use super::{checks, ends, family, interpolant, scale, sorting, vanishing};

/// Shortcuts have no output layer that could grow, and their sum is bounded, so their scale leaves this much room.
const HEADROOM_OF_SHORTCUTS: f64 = 8.0;

impl Trial {
    /// Builds what the problem leaves out, and checks the whole against the conditions.
    pub fn build(problem: &Problem) -> Result<Self> {
        Self::built(problem, Purpose::Training)
    }

    /// For a network that is fitted to a solution.
    pub fn for_a_fit(problem: &Problem) -> Result<Self> {
        Self::built(problem, Purpose::Fit)
    }

    fn built(problem: &Problem, purpose: Purpose) -> Result<Self> {
        let mut trial = Self::sorted(problem, purpose)?;
        for constraints in &trial.constraints {
            let [a, b] = a_and_b(problem, constraints)?;
            let network = trial.features.push(ends::features(problem, constraints)?);
            trial.parts.push(Part { a, b, network, scale: 1.0 });
        }
        if problem.network.inputs == Inputs::Scaled {
            let Units { networks, equations, imposed } = scale::choose(problem, &trial);
            (trial.units, trial.imposed_units) = (equations, imposed);
            let headroom = problem.network.spacing.map_or(1.0, |_| HEADROOM_OF_SHORTCUTS);
            for part in trial.parts.iter_mut() {
                let scale = headroom * networks[part.network];
                (part.scale, part.b) = (scale, problem.graph().scale(scale, part.b));
            }
        }
        Ok(trial)
    }

    /// With the conditions sorted and every unit 1, but no A, B or φ yet.
    pub fn without_parts(problem: &Problem) -> Result<Self> {
        Self::sorted(problem, Purpose::Training)
    }

    fn sorted(problem: &Problem, purpose: Purpose) -> Result<Self> {
        let constraints =
            problem.unknowns().ids().map(|unknown| sorting::sort(problem, unknown, purpose));
        let constraints = constraints.collect::<Result<Each<_, _>>>()?;
        let mut factors = BTreeSet::from_iter(
            constraints.iter().flat_map(|unknown| unknown.taper.iter().copied()),
        );
        // With an angle, the Laplacian grows as 1/r² towards the centre.
        let centre = problem.domain.centre().filter(|_| problem.domain.has_angle());
        factors.extend(centre.map(|face| problem.graph().power(away_from(problem, face), 2.0)));
        Ok(Self {
            parts: Each::default(),
            features: Each::default(),
            units: problem.residuals.map(|_| 1.0),
            imposed_units: constraints
                .iter()
                .flat_map(|unknown| &unknown.imposed)
                .map(|_| 1.0)
                .collect(),
            constraints,
            taper: problem.graph().product(factors),
            half_lengths: problem.domain.half_lengths(),
            fitted_units: problem.fitted.iter().map(|fitted| fitted.unit).collect(),
            start_warnings: Vec::new(),
        })
    }
}

fn a_and_b(problem: &Problem, constraints: &Constraints) -> Result<[Expr; 2]> {
    let settings = &problem.trial[constraints.unknown];
    let a = match &settings.a {
        // A chip could not tell the regions of a mesh apart.
        Some(given) if !problem.graph().differs_by_group(given.0) => {
            checks::check_a(problem, constraints, given)?
        }
        _ => interpolant::build(problem, constraints),
    };
    let chosen = match &settings.b {
        Boundary::Built => None,
        Boundary::Given(given) => Some(given.clone()),
        Boundary::Family { name, alphas, is_shared } => {
            let b = family::boundary(problem, constraints, name, alphas.as_ref(), *is_shared)?;
            b.map(|b| (b, name.place.clone()))
        }
    };
    let b = match chosen {
        Some(chosen) => vanishing::check_b(problem, constraints, &chosen)?,
        None => constraints.boundary(problem),
    };
    Ok([a, b])
}
