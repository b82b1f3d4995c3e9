//! Finds a small network for each root of a reference, whose largest error in the chip's own arithmetic meets a goal.

mod check;
mod chip;
mod frame;
mod minimax;
mod network;
mod sizes;
mod superposition;

pub use chip::in_floats;

use std::cell::LazyCell;

use hcpinn_algebra::random::Random;
use hcpinn_core::Math;
use hcpinn_model::Unknown;
use hcpinn_problem::error::{Error, Result};
use hcpinn_solver::FitCache;

use crate::integers::Code;
use crate::probes::spread;
use crate::reference::Reference;
use crate::{Arithmetic, OutputError, Request};
use check::{Check, Checked};
use chip::{Chip, largest};
use frame::Frame;
use minimax::Effort;
use network::Network;
use sizes::{Search, Tried};
use superposition::Superposition;

const POOL: usize = 8000;
/// For all the roots together, in multiply-adds: about half a minute on two cores.
const WORK: f64 = 5e11;
/// The most fits after a failed check, and the share of the search's work that each may take on top of it.
const MOST_REFITS: usize = 4;
const WORK_OF_A_REFIT: f64 = 0.3;
/// Another fit can seldom lower an error by more than this factor.
const GAIN_OF_A_REFIT: f64 = 1.15;
/// What the pool may miss of the largest error.
const MARGIN: f64 = 0.96;
/// More points would find a larger rounding error, by at most this share of the largest one seen.
pub const UNSEEN_ROUNDING: f64 = 0.2;
/// A weight of 1 counts as this share of the goal, at least.
const DECAY: f64 = 3e-3;
/// Rounding may take this share of the goal, before it is worth dropping the conditions to lessen it.
const MOST_ROUNDING: f64 = 0.7;
/// Frames are compared on a network of this size.
const PILOT: [usize; 2] = [6, 5];

/// Of one root.
#[derive(Clone)]
pub struct Found {
    /// The largest anywhere, over the root's scale; and where that is, in words.
    pub error: f64,
    pub place: String,
    pub drops_conditions: bool,
    /// As in `Frame`.
    pub folded: [usize; 2],
    /// In fixed point.
    pub code: Option<Code>,
}

/// Of an arithmetic.
struct Limits {
    /// Where nobody asks for the smallest.
    usual_goal: f64,
    rounding: f64,
    /// Of a result, over its size.
    last_place: f64,
}

impl Limits {
    fn of(precision: Arithmetic) -> Self {
        let (usual_goal, rounding, last_place) = match precision {
            Arithmetic::F64 => (1e-7, 1e-15, f64::EPSILON),
            Arithmetic::F32 => (1e-5, 5e-8, f32::EPSILON.into()),
            Arithmetic::Fixed => (4e-4, 1e-5, 2e-9),
        };
        Self { usual_goal, rounding, last_place }
    }
}

pub fn search(
    reference: &Reference,
    request: &Request,
    math: Math,
    cache: &dyn FitCache,
) -> Result<Vec<(Unknown, Found)>> {
    let allowances = request.allowances(&reference.names, &reference.errors)?;
    let share = if request.smallest || allowances.is_some() { 1.0 } else { 0.4 };
    let pool = spread(reference.model, reference.affordable(POOL).max(400), 0);
    let search = |root: usize| {
        let goal = goal(reference, root, request, allowances.as_ref().map(|each| each[root]));
        let effort = Effort {
            goal: MARGIN * goal,
            decay: Limits::of(request.precision).rounding.max(DECAY * goal),
            most_work: share * WORK / reference.roots.len() as f64,
        };
        let chip = Chip {
            precision: request.precision,
            math,
            axes: &reference.axes,
            points: &reference.projected(&pool),
            scale: reference.errors[root].scale,
            goal,
            last_digit: reference.last_digit(root, request.precision),
        };
        let frames = frame::frames(reference, root)?;
        let check = |frame: usize| Check::new(reference, root, &frames[frame]);
        let Request { precision, smallest, .. } = request;
        let names = &reference.names;
        let settings = format!("{root} {names:?} {precision:?} {smallest} {math:?} {goal} {share}");
        // What is cached is only the network. Its error is measured again.
        let cached = cache.read(reference.model, &settings).and_then(|numbers| {
            let (&frame, numbers) = numbers.split_first()?;
            let network = Network::from_numbers(frames.get(frame as usize)?.features(), numbers)?;
            Some((frame as usize, check(frame as usize).of(chip, &network)))
        });
        let values = LazyCell::new(|| reference.column(root, &pool));
        let fitted = || {
            let frame = best_frame(&frames, chip, &values, effort).ok_or_else(|| {
                Error::input(format!("`{}` has no finite values to fit", names[root])).help(
                    "check its expression for a division by zero, or a root of something negative",
                )
            })?;
            let tried =
                with_search(&frames[frame], chip, &values, effort, |search| search.run(*smallest));
            let checked =
                cheapest(&check(frame), chip, values.clone(), effort, &tried.unwrap_or_default());
            let numbers = [vec![frame as f64], checked.network.to_numbers()].concat();
            cache.write(reference.model, &settings, &numbers);
            Ok::<_, Error>((frame, checked))
        };
        let (frame, plain) = cached.map_or_else(fitted, Ok)?;
        let superposed = || {
            let sum =
                Superposition::new((reference, root), &frames[frame], (&pool, &values), chip)?;
            let key = |term: usize| format!("{settings} term {term}");
            let cached = (0..sum.terms()).map(|term| {
                Network::from_numbers(sum.features(), &cache.read(reference.model, &key(term))?)
            });
            if let Some(networks) = cached.collect::<Option<Vec<_>>>() {
                return Some(sum.check(&networks));
            }
            let (networks, checked) = sum.fit(&pool, effort)?;
            for (term, network) in networks.iter().enumerate() {
                cache.write(reference.model, &key(term), &network.to_numbers());
            }
            Some(checked)
        };
        // Integers cannot hold a network in A.
        let may_gain =
            plain.found.error > goal && allowances.is_some() && *precision != Arithmetic::Fixed;
        let better = may_gain.then(superposed).flatten();
        let Checked { whole, found, .. } =
            better.filter(|it| it.found.error < plain.found.error).unwrap_or(plain);
        Ok((whole, found))
    };
    (0..reference.roots.len()).map(search).collect()
}

/// `allowed` is what the export may add to the root's error, if there is a bound.
fn goal(reference: &Reference, root: usize, request: &Request, allowed: Option<f64>) -> f64 {
    let Limits { usual_goal, last_place, .. } = Limits::of(request.precision);
    let OutputError { scale, of_solution, .. } = reference.errors[root];
    // Beside a large offset, the result's last place may be more than the usual goal.
    let usual = usual_goal.max(3.0 * last_place * reference.sizes[root] / scale);
    match allowed {
        // Nothing can meet it, so any network will do to say so.
        Some(allowed) if allowed <= 0.0 => 1.0,
        Some(allowed) if request.smallest => allowed,
        Some(allowed) => allowed.min(usual.max(of_solution)),
        None => usual,
    }
}

/// The cheapest that passes the check, or else the best. Where one fails at points that the pool lacks, the pool gains them.
fn cheapest(
    check: &Check,
    chip: Chip,
    mut values: Vec<f64>,
    effort: Effort,
    tried: &[Tried],
) -> Checked {
    let passes = |checked: &Checked| checked.found.error <= chip.goal;
    let mut all = Vec::new();
    for tried in tried {
        if !all.iter().any(passes) {
            all.push(check.of(chip, &tried.network));
        }
    }
    let most_cost = all
        .iter()
        .find(|checked| passes(checked))
        .map_or(usize::MAX, |checked| checked.network.cost());
    let effort = Effort { most_work: WORK_OF_A_REFIT * effort.most_work, ..effort };
    let mut latest = tried.first().expect("the frame has been tried").clone();
    let mut points = chip.points.clone();
    let mut added = 0;
    for _ in 0..MOST_REFITS {
        if !merits_a_refit(&latest, chip.goal, most_cost) {
            break;
        }
        for Checked { worst: (places, expected), .. } in &all[added..] {
            points.append(places);
            values.extend(expected);
        }
        added = all.len();
        let grown = Chip { points: &points, ..chip };
        latest = with_search(check.frame, grown, &values, effort, |search| {
            search.refit(&latest.network, most_cost)
        })
        .expect("the pool has only grown");
        all.push(check.of(chip, &latest.network));
        if passes(&all[added]) {
            break;
        }
    }
    let rank = |checked: &Checked| checked.found.error.max(chip.goal);
    all.into_iter()
        .min_by(|a, b| rank(a).total_cmp(&rank(b)).then(a.network.cost().cmp(&b.network.cost())))
        .expect("one has been checked")
}

/// Whether a network that failed its check is near enough to the goal on its pool, and cheaper than any that passed.
fn merits_a_refit(failed: &Tried, goal: f64, cost_of_passed: usize) -> bool {
    failed.error < GAIN_OF_A_REFIT * goal && failed.network.cost() < cost_of_passed
}

/// `None` if no point counts.
fn with_search<R>(
    frame: &Frame,
    chip: Chip,
    values: &[f64],
    effort: Effort,
    work: impl FnOnce(&mut Search) -> R,
) -> Option<R> {
    let (points, values) =
        Some(frame.counted(chip, chip.points, values)).filter(|found| !found.1.is_empty())?;
    let measure = |network: &Network| {
        let network = frame.around(network);
        let found = chip.values(&network, &points);
        let rounding = chip.errors(&found, &in_floats::<f64>(&network, Math::Exact, &points));
        largest(&chip.errors(&found, &values))
            + UNSEEN_ROUNDING * largest(&rounding)
            + chip.last_digit
    };
    Some(work(&mut Search {
        pool: &frame.data(&points, &values, chip.scale),
        effort,
        measure: &measure,
        random: Random::new(0),
    }))
}

/// What a small network came to in one frame.
struct Pilot {
    frame: usize,
    drops_conditions: bool,
    error: f64,
    rounding: f64,
}

/// One that keeps the conditions, unless rounding spoils those; and a later one only if it is twice as good.
fn best_frame(frames: &[Frame], chip: Chip, values: &[f64], effort: Effort) -> Option<usize> {
    let pilots = frames.iter().enumerate().filter_map(|(index, frame)| {
        let network = Network::new(frame.features(), &PILOT, &mut Random::new(0));
        let Tried { network, error } = with_search(frame, chip, values, effort, |search| {
            search.fit_all(vec![network], true, 1.0)
        })?
        .swap_remove(0);
        let rounding =
            chip.rounding(&frame.around(&network), &frame.counted(chip, chip.points, values).0);
        let drops_conditions = frame.drops_conditions;
        error.is_finite().then_some(Pilot { frame: index, drops_conditions, error, rounding })
    });
    let best = pilots.reduce(|best, next| {
        let is_better = match next.drops_conditions && !best.drops_conditions {
            true => {
                best.rounding > MOST_ROUNDING * chip.goal && next.rounding < best.rounding / 2.0
            }
            false => next.error < best.error / 2.0,
        };
        if is_better { next } else { best }
    });
    best.map(|best| best.frame)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refit_is_for_a_network_near_its_goal_that_would_be_the_cheapest() {
        let network = Network::new(1, &[2], &mut Random::new(0));
        let merits =
            |error, cost| merits_a_refit(&Tried { network: network.clone(), error }, 1e-3, cost);
        assert!(merits(0.9e-3, network.cost() + 1) && merits(1.1e-3, usize::MAX));
        assert!(!merits(0.9e-3, network.cost()));
        assert!(!merits(1.2e-3, usize::MAX) && !merits(f64::NAN, usize::MAX));
    }
}
