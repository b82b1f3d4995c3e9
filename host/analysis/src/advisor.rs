//! Ranks boundary functions before training.
//!
//! A B that vanishes to another order than the conditions ask for cannot fit a solution with a
//! slope at the face, so those go last. The others are ordered by Kr's effective rank, and pilot
//! runs try the top few. Both are taken over several seeds, and the built B stays first unless one clearly beats it.

use hcpinn_algebra::similarity::effective_rank;
use hcpinn_algebra::statistics::mean;
use hcpinn_problem::error::{Error, Result, Text};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Boundary, Problem, sampling};
use hcpinn_solver::Observer;
use hcpinn_solver::train::{Probe, Setup, draw, pilot, stand_ins};
use hcpinn_solver::trial::{End, Part, Trial};

use super::pilots::{Pilots, ROUNDING, sample_deviation};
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
/// Pilots that all end above this error tell nothing.
const HOPELESS: f64 = 0.1;
const KERNEL_POINTS: usize = 512;
const ORDER_SLACK: f64 = 0.05;

pub struct Advice {
    /// The best first.
    pub candidates: Vec<Candidate>,
    /// The `[trial]` table that chooses the best.
    pub to_paste: String,
    /// Whether the best beats the built B by more than the seeds scatter. If none does, it is the built one.
    pub is_clear: bool,
    /// The same in a sentence.
    pub finding: String,
    pub warnings: Vec<String>,
}

pub struct Candidate {
    /// "tanh 3".
    pub name: String,
    /// As an expression.
    pub b: String,
    /// Its family and α.
    pub member: Option<(&'static str, f64)>,
    /// Of Kr, with the first seed.
    pub summary: Summary,
    /// Kr's effective rank with each seed.
    ranks: Vec<f64>,
    is_built: bool,
    /// The order to which it vanishes on a face, and the order that it should, where they differ.
    pub misfit: Option<(f64, usize)>,
    pub pilots: Option<Pilots>,
    pub reason: String,
    /// By unknown.
    choice: Vec<Boundary>,
}

impl Candidate {
    /// The mean of Kr's effective rank over the seeds.
    pub fn mean_rank(&self) -> f64 {
        mean(&self.ranks)
    }

    pub fn rank_deviation(&self) -> f64 {
        sample_deviation(&self.ranks)
    }
}

/// The seeds count up from the problem's own.
pub fn advise(
    problem: &mut Problem,
    setup: &Setup,
    seeds: usize,
    observer: &dyn Observer,
) -> Result<Advice> {
    problem.check_trainable()?;
    if problem.has_soft_constraints() {
        return Err(Error::input("with soft constraints there is no B to advise on")
            .help("remove `trial.constraints`; to choose a penalty, use `sweep --vary training.penalty=1,100`"));
    }
    // Nobody reads a pilot's history.
    problem.training.kernel_every = None;
    let seeds = Vec::from_iter((0..seeds.max(1) as u64).map(|index| problem.training.seed + index));
    let setups = Vec::from_iter(seeds.iter().map(|&seed| redrawn(problem, setup, seed)));
    let mut candidates = distinct_candidates(problem, &setups, observer)?;
    let by_rank = |a: &Candidate, b: &Candidate| b.mean_rank().total_cmp(&a.mean_rank());
    candidates.sort_by(|a, b| a.misfit.is_some().cmp(&b.misfit.is_some()).then(by_rank(a, b)));
    for (index, candidate) in candidates.iter_mut().enumerate() {
        let is_promising = index < PILOTS || candidate.member.is_none();
        if candidate.is_built || (is_promising && candidate.misfit.is_none()) {
            choose(problem, &candidate.choice);
            let trial = Trial::build(problem)?;
            let run = |(&seed, setup)| {
                problem.training.seed = seed;
                pilot(problem, &trial, setup, observer)
                    .and_then(|error| observer.check().map(|()| error))
            };
            candidate.pilots =
                Some(Pilots(seeds.iter().zip(&setups).map(run).collect::<Result<_>>()?));
        }
        candidate.reason = reason(candidate, index);
    }
    let (is_clear, finding) = rank(&mut candidates, seeds.len());
    choose(problem, &candidates[0].choice);
    let trial = Trial::build(problem)?;
    let to_paste = to_paste(problem, &trial, &candidates[0]);
    let mut warnings = trial.warnings();
    warnings.extend(stand_ins(setup).filter(|_| problem.training.stages.is_some()));
    if candidates
        .iter()
        .flat_map(|candidate| &candidate.pilots)
        .all(|pilots| pilots.error() > HOPELESS)
    {
        warnings.push("no pilot run came near a solution, so the trouble may not be B; see what `hcpinn solve` says".into());
    }
    Ok(Advice { candidates, to_paste, is_clear, finding, warnings })
}

fn redrawn(problem: &Problem, setup: &Setup, seed: u64) -> Setup {
    let mut setup = setup.clone();
    setup.weights = draw(&setup.networks, problem.network.init, seed);
    setup.weights.extend(problem.fitted_weights());
    setup
}

/// Puts first those that clearly beat the built B, then that, then the others with pilots. Says whether any did.
fn rank(candidates: &mut [Candidate], seeds: usize) -> (bool, String) {
    let built = candidates.iter().find(|candidate| candidate.is_built);
    let built = built.and_then(|built| built.pilots.clone()).expect("the built B gets pilots");
    let key = |candidate: &Candidate| match &candidate.pilots {
        Some(pilots) if pilots.beat(&built) => (0, pilots.error()),
        Some(pilots) => (if candidate.is_built { 1 } else { 2 }, pilots.error()),
        None => (3, 0.0),
    };
    candidates.sort_by(|a, b| key(a).0.cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)));
    let (class, error) = key(&candidates[0]);
    let finding = if class == 0 {
        format!(
            "Over {seeds} seeds, {} ends with {} times less error than the built B, which is more than the seeds scatter.",
            candidates[0].name,
            rounded(built.error() / error, 2)
        )
    } else {
        format!("Over {seeds} seeds, nothing is clearly better than the built B.")
    };
    (class == 0, finding)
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
    setups: &[Setup],
    observer: &dyn Observer,
) -> Result<Vec<Candidate>> {
    let points = thinned(&setups[0].points, KERNEL_POINTS / problem.unknowns().len());
    let mut candidates: Vec<Candidate> = Vec::new();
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
        let is_built = choice.iter().all(|b| matches!(b, Boundary::Built));
        if let Some(same) = seen.iter().position(|earlier| *earlier == boundaries) {
            candidates[same].is_built |= is_built;
            continue;
        }
        seen.push(boundaries);
        let kernels = |seed: usize| {
            let Setup { networks, weights, .. } = &setups[seed];
            Kernels { probe: Probe::new(problem, &trial, networks, weights), points: &points }
        };
        let summary = kernels(0).spectrum(Kind::Residual)?.summary;
        let rank = |seed| Ok(effective_rank(kernels(seed).matrix(Kind::Residual)?.0.view()));
        let others = (1..setups.len()).map(rank);
        let ranks =
            [Ok(summary.effective_rank)].into_iter().chain(others).collect::<Result<_>>()?;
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
            ranks,
            is_built,
            pilots: None,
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
        "Kr's effective rank is {} ± {}, number {}",
        rounded(candidate.mean_rank(), 3),
        rounded(candidate.rank_deviation(), 2),
        place + 1
    );
    match (candidate.misfit, &candidate.pilots) {
        (Some((order, wanted)), _) => {
            let fault = if order > wanted as f64 { "unbounded" } else { "rough" };
            format!(
                "vanishes to order {} at a face, not {wanted}, so N would have to be {fault} there",
                rounded(order, 2)
            )
        }
        (None, Some(pilots)) if pilots.are_at_rounding() => {
            format!("its pilot runs all reached an error under {ROUNDING:e}; {rank}")
        }
        (None, Some(pilots)) if pilots.error() >= 1.0 => format!("its pilot runs failed; {rank}"),
        (None, Some(pilots)) => format!(
            "its pilot runs reached about {:.0e}, within a factor of {}; {rank}",
            pilots.error(),
            rounded(pilots.scatter(), 2)
        ),
        (None, None) => format!("vanishes to the right order; {rank}"),
    }
}
