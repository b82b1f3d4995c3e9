//! Ranks boundary functions before training.
//!
//! A B that vanishes to another order than the conditions ask for cannot fit a solution with a
//! slope at the face, so those go last. The others are ordered by Kr's effective rank, and a short
//! pilot run settles the top few.

use super::{Kernels, Kind, Summary, thinned};
use crate::error::{Result, Text};
use crate::format::rounded;
use crate::points::Points;
use crate::problem::{Boundary, Problem, sampling};
use crate::train::{Observer, Probe, Setup, pilot};
use crate::trial::Trial;

/// The built B, which is `power` 1, joins these.
const FAMILIES: &[(&str, &[f64])] = &[
    ("power", &[0.5, 1.5, 2.0]),
    ("sine", &[1.0, 2.0]),
    ("rational", &[2.0, 5.0, 10.0, 20.0]),
    ("exponential", &[2.0, 5.0, 10.0]),
    ("tanh", &[1.0, 3.0, 5.0, 7.0, 10.0]),
];
/// How many of the highest effective ranks get a pilot, beside the built B and the user's own.
const PILOTS: usize = 3;
/// Pilots that end below this error have nothing left to tell apart.
const ROUNDING: f64 = 1e-12;
/// Pilots that all end above this error tell nothing.
const HOPELESS: f64 = 0.1;
const KERNEL_POINTS: usize = 512;
const ORDER_SLACK: f64 = 0.05;

pub struct Advice {
    /// The best first.
    pub candidates: Vec<Candidate>,
    /// The `[trial]` table that chooses the best.
    pub to_paste: String,
    pub warnings: Vec<String>,
}

pub struct Candidate {
    /// "tanh 3".
    pub name: String,
    /// As an expression.
    pub b: String,
    /// Its family and α.
    pub member: Option<(&'static str, f64)>,
    pub summary: Summary,
    /// The order to which it vanishes on a face, and the order that it should, where they differ.
    pub misfit: Option<(f64, usize)>,
    /// The estimated error after its pilot run.
    pub pilot: Option<f64>,
    pub reason: String,
    choice: Boundary,
}

pub fn advise(problem: &mut Problem, setup: &Setup, observer: &dyn Observer) -> Result<Advice> {
    problem.check_trainable()?;
    let points = thinned(&setup.points, KERNEL_POINTS);
    let mut candidates: Vec<Candidate> = Vec::new();
    let (mut seen, choices) = (Vec::new(), choices(problem));
    let certain =
        choices.iter().take_while(|choice| !matches!(choice.2, Boundary::Built)).count() + 1;
    for (index, (name, member, choice)) in choices.into_iter().enumerate() {
        observer.check()?;
        problem.trial.b = choice.clone();
        let trial = match Trial::build(problem) {
            Ok(trial) => trial,
            // A family shapes only an axis with values at both ends, and there may be none.
            Err(_) if index >= certain => continue,
            Err(error) => return Err(error),
        };
        if seen.contains(&trial.b) {
            continue;
        }
        seen.push(trial.b);
        let probe = Probe::new(problem, &trial, &setup.architecture, &setup.weights);
        let summary = Kernels { probe, points: &points }.spectrum(Kind::Residual)?.summary;
        let (misfit, pilot) = (misfit(problem, &trial), (index < certain).then_some(f64::INFINITY));
        let b = match &choice {
            Boundary::Given((_, place)) => place.text().trim().trim_matches(['"', '\'']).to_owned(),
            _ => problem.graph().print(trial.unscaled_b(problem.graph()), &problem.domain.names()),
        };
        candidates.push(Candidate {
            name,
            b,
            member,
            summary,
            misfit,
            pilot,
            reason: String::new(),
            choice,
        });
    }

    let by_rank = |a: &Candidate, b: &Candidate| {
        b.summary.effective_rank.total_cmp(&a.summary.effective_rank)
    };
    candidates.sort_by(|a, b| a.misfit.is_some().cmp(&b.misfit.is_some()).then(by_rank(a, b)));
    for (index, candidate) in candidates.iter_mut().enumerate() {
        let is_piloted =
            candidate.misfit.is_none() && (index < PILOTS || candidate.pilot.is_some());
        problem.trial.b = candidate.choice.clone();
        candidate.pilot = is_piloted
            .then(|| pilot(problem, &Trial::build(problem)?, setup, observer))
            .transpose()?;
        candidate.reason = reason(candidate, index);
        observer.check()?;
    }
    let score = |candidate: &Candidate| {
        candidate.pilot.map_or(f64::INFINITY, |error| error.clamp(ROUNDING, f64::MAX))
    };
    candidates.sort_by(|a, b| score(a).total_cmp(&score(b)));
    let keys = match &candidates[0] {
        Candidate { member: Some((family, alpha)), .. } => {
            vec![format!("family = \"{family}\""), format!("alpha = {alpha}")]
        }
        Candidate { choice: Boundary::Built, b, .. } => vec![format!("b = \"{b}\"")],
        _ => problem.trial.written_b.clone(),
    };
    let to_paste =
        format!("[trial]\n{}\n", [problem.trial.written_a.clone(), keys].concat().join("\n"));
    let mut warnings = problem.warnings();
    if score(&candidates[0]) > HOPELESS {
        warnings.push("no pilot run came near a solution, so the trouble may not be B; see what `hcpinn solve` says".into());
    }
    Ok(Advice { candidates, to_paste, warnings })
}

type Choice = (String, Option<(&'static str, f64)>, Boundary);

/// The user's own B, the built one, and then the families.
fn choices(problem: &Problem) -> Vec<Choice> {
    let own = (!matches!(problem.trial.b, Boundary::Built))
        .then(|| ("yours".to_owned(), None, problem.trial.b.clone()));
    let built = ("built".to_owned(), None, Boundary::Built);
    let members = FAMILIES
        .iter()
        .flat_map(|&(family, alphas)| alphas.iter().map(move |&alpha| (family, alpha)));
    let members = members.map(|(family, alpha)| {
        let name = Text::standalone("family", family);
        let choice = Boundary::Family { alphas: Some((vec![alpha], name.place.clone())), name };
        (format!("{family} {alpha}"), Some((family, alpha)), choice)
    });
    own.into_iter().chain([built]).chain(members).collect()
}

/// Measures the order from B's fall between two small distances from each face.
fn misfit(problem: &Problem, trial: &Trial) -> Option<(f64, usize)> {
    let domain = &problem.domain;
    domain.faces().find_map(|face| {
        let (wanted, axis) = (problem.conditions_on(face).count(), &domain.axes[face.axis]);
        let size = |distance: f64| {
            let position = axis.at(if face.is_high { 1.0 - distance } else { distance });
            let point: Points = sampling::centre(domain).with_coordinate(face.axis, position);
            problem.graph().values(trial.b, &point)[0].abs()
        };
        let order = libm::log2(size(2e-4) / size(1e-4));
        let fits = (order - wanted as f64).abs() < ORDER_SLACK;
        (!fits).then_some((order, wanted))
    })
}

fn reason(candidate: &Candidate, place: usize) -> String {
    let rank = format!(
        "Kr's effective rank is {}, number {}",
        rounded(candidate.summary.effective_rank, 3),
        place + 1
    );
    match (candidate.misfit, candidate.pilot) {
        (Some((order, wanted)), _) => {
            let fault = if order > wanted as f64 { "unbounded" } else { "rough" };
            format!(
                "vanishes to order {} at a face, not {wanted}, so N would have to be {fault} there",
                rounded(order, 2)
            )
        }
        (None, Some(error)) if error <= ROUNDING => {
            format!("its pilot run reached an error under {ROUNDING:e}; {rank}")
        }
        (None, Some(error)) if error.is_finite() => {
            format!("its pilot run reached an error of about {error:.0e}; {rank}")
        }
        (None, Some(_)) => format!("its pilot run failed; {rank}"),
        (None, None) => format!("vanishes to the right order; {rank}"),
    }
}
