//! Ranks boundary functions before training.
//!
//! A B that vanishes to another order than the conditions ask for cannot fit a solution with a
//! slope at the face, so those go last. The others are ordered by Kr's effective rank, and a short
//! pilot run settles the top few.

use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Boundary, Problem, sampling};
use hcpinn_solver::Observer;
use hcpinn_solver::train::{Probe, Setup, pilot};
use hcpinn_solver::trial::{End, Part, Trial};

use super::{Kernels, Kind, Summary, thinned};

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
    /// By unknown.
    choice: Vec<Boundary>,
}

pub fn advise(problem: &mut Problem, setup: &Setup, observer: &dyn Observer) -> Result<Advice> {
    problem.check_trainable()?;
    let mut candidates = distinct_candidates(problem, setup, observer)?;
    let by_rank = |a: &Candidate, b: &Candidate| {
        b.summary.effective_rank.total_cmp(&a.summary.effective_rank)
    };
    candidates.sort_by(|a, b| a.misfit.is_some().cmp(&b.misfit.is_some()).then(by_rank(a, b)));
    for (index, candidate) in candidates.iter_mut().enumerate() {
        let is_piloted =
            candidate.misfit.is_none() && (index < PILOTS || candidate.member.is_none());
        choose(problem, &candidate.choice);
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
    choose(problem, &candidates[0].choice);
    let trial = Trial::build(problem)?;
    let to_paste = to_paste(problem, &trial, &candidates[0]);
    let mut warnings = trial.warnings();
    if score(&candidates[0]) > HOPELESS {
        warnings.push("no pilot run came near a solution, so the trouble may not be B; see what `hcpinn solve` says".into());
    }
    Ok(Advice { candidates, to_paste, warnings })
}

fn choose(problem: &mut Problem, choice: &[Boundary]) {
    problem.trial.iter_mut().zip(choice).for_each(|(settings, b)| settings.b = b.clone());
}

/// Each unknown's B as an expression, unless that is too long.
fn printed(problem: &Problem, trial: &Trial, choice: &[Boundary]) -> Vec<Option<String>> {
    let graph = problem.graph();
    let fitted = Vec::from_iter(problem.fitted.iter().map(|fitted| fitted.name.value.as_str()));
    let print = |(part, choice): (&Part, &Boundary)| match choice {
        Boundary::Given((_, place)) => {
            Some(place.text().trim().trim_matches(['"', '\'']).to_owned())
        }
        _ => graph.print(part.unscaled_b(graph), [&problem.domain.names(), &fitted]),
    };
    trial.parts.iter().zip(choice).map(print).collect()
}

/// Each B that suits the conditions, with the spectrum of its Kr.
fn distinct_candidates(
    problem: &mut Problem,
    setup: &Setup,
    observer: &dyn Observer,
) -> Result<Vec<Candidate>> {
    let points = thinned(&setup.points, KERNEL_POINTS / problem.unknowns().len());
    let mut candidates = Vec::new();
    let mut seen = Vec::new();
    for (name, member, choice) in choices(problem) {
        observer.check()?;
        choose(problem, &choice);
        let trial = match Trial::build(problem) {
            Ok(trial) => trial,
            // A family may not suit the conditions.
            Err(_) if member.is_some() => continue,
            Err(error) => return Err(error),
        };
        let boundaries = Vec::from_iter(trial.parts.iter().map(|part| part.b));
        if seen.contains(&boundaries) {
            continue;
        }
        seen.push(boundaries);
        let probe = Probe::new(problem, &trial, &setup.networks, &setup.weights);
        let summary = Kernels { probe, points: &points }.spectrum(Kind::Residual)?.summary;
        let misfit = misfit(problem, &trial);
        let each = printed(problem, &trial, &choice)
            .into_iter()
            .map(|text| text.unwrap_or("(built from the shape)".into()));
        let b = match &**problem.unknowns() {
            [_] => each.collect(),
            names => Vec::from_iter(names.iter().zip(each).map(|(name, b)| format!("{name}: {b}")))
                .join("; "),
        };
        candidates.push(Candidate {
            name,
            b,
            member,
            summary,
            misfit,
            pilot: None,
            reason: String::new(),
            choice,
        });
    }
    Ok(candidates)
}

/// The tables of a problem file that choose a candidate.
fn to_paste(problem: &Problem, trial: &Trial, best: &Candidate) -> String {
    let table = |(unknown, b): (UnknownId, Option<String>)| {
        let settings = &problem.trial[unknown];
        let constraints = &trial.constraints[unknown];
        let takes_family = (0..problem.domain.dimension())
            .any(|axis| constraints.ends(problem, axis) == [End::Held(1); 2]);
        let keys = match (best.member, &best.choice[unknown.position()], b) {
            (Some((family, alpha)), ..) if takes_family => {
                vec![format!("family = \"{family}\""), format!("alpha = {alpha}")]
            }
            (None, Boundary::Given(_) | Boundary::Family { .. }, _)
                if takes_family
                    || matches!(best.choice[unknown.position()], Boundary::Given(_)) =>
            {
                settings.written_b.clone()
            }
            (.., Some(b)) => vec![format!("b = \"{b}\"")],
            _ => vec!["# B is best left to be built.".into()],
        };
        let name = if problem.trial.len() > 1 {
            format!(".{}", problem.unknowns()[unknown])
        } else {
            String::new()
        };
        format!("[trial{name}]\n{}\n", [settings.written_a.clone(), keys].concat().join("\n"))
    };
    Vec::from_iter(problem.unknowns().ids().zip(printed(problem, trial, &best.choice)).map(table))
        .join("\n")
}

type Choice = (String, Option<(&'static str, f64)>, Vec<Boundary>);

/// The user's own B, the built one, and then the families.
fn choices(problem: &Problem) -> Vec<Choice> {
    let given = Vec::from_iter(problem.trial.iter().map(|settings| settings.b.clone()));
    let count = given.len();
    let users = given
        .iter()
        .any(|b| !matches!(b, Boundary::Built))
        .then(|| ("yours".to_owned(), None, given));
    let built = ("built".to_owned(), None, vec![Boundary::Built; count]);
    let members = FAMILIES
        .iter()
        .flat_map(|&(family, alphas)| alphas.iter().map(move |&alpha| (family, alpha)));
    let members = members.map(|(family, alpha)| {
        let name = Text::standalone("family", family);
        let choice = Boundary::Family {
            alphas: Some((vec![alpha], name.place.clone())),
            name,
            is_shared: true,
        };
        (format!("{family} {alpha}"), Some((family, alpha)), vec![choice; count])
    });
    users.into_iter().chain([built]).chain(members).collect()
}

/// Measures the order from B's fall between two small distances from each face.
fn misfit(problem: &Problem, trial: &Trial) -> Option<(f64, usize)> {
    let domain = &problem.domain;
    let faces = || domain.faces().filter(|face| !domain.is_shaped(face.axis));
    let mut places = trial
        .parts
        .iter()
        .zip(&trial.constraints)
        .flat_map(|unknown| faces().map(move |face| (unknown, face)));
    places.find_map(|((part, constraints), face)| {
        let End::Held(wanted) = constraints.ends(problem, face.axis)[usize::from(face.is_high)]
        else {
            return None;
        };
        let axis = &domain.axes[face.axis];
        let size = |distance: f64| {
            let position = axis.at(if face.is_high { 1.0 - distance } else { distance });
            let point: Points = sampling::held_out(domain, 1).with_coordinate(face.axis, position);
            problem.graph().values(part.b, &point)[0].abs()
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
