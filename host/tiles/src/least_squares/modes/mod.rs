//! The lowest modes of an eigenproblem on one system, by shifting and inverting.
//!
//! With the rows A − μB factored at a shift σ, one step of least squares applies (A − σB)⁻¹B. The modes
//! nearest to σ are that operator's leading ones, so σ starts below the whole spectrum and moves up to it.
//! Eigenvalues that lie far apart are found in slices, each with another shift.

mod space;

pub use space::{Function, Operator};

use hcpinn_algebra::random::Random;

use super::discretisation::{Case, Context, System};
use super::solving::{Solved, residuals};
use crate::policy::shifts::{self, Approach, BELOW, RitzValues};
use crate::ranges::Instance;
use crate::statement::SpectralBounds;
use crate::weights::{Weights, worse};
use space::{Ritz, Space, least_sizes};

/// So many modes beyond the wanted ones are followed, and so many random vectors join any guesses.
const GUARDS: usize = 2;
/// These bound the work where a spectrum is continuous or complex.
const MOST_SHIFTS: usize = 30;
const MOST_ROUNDS: usize = 60;
/// After these, the eigenvalues are near enough to place the next shift.
const FIRST_ROUNDS: usize = 3;
/// So many that do not halve the residual show that it is rounding.
const IDLE_ROUNDS: usize = 6;
/// Below this tolerance, the operator's rounding matters.
const REFINED_BELOW: f64 = 1e-8;
/// Random weights fall by e to this power over the degrees.
const SMOOTHNESS: f64 = 6.0;

#[derive(Default)]
pub struct Found {
    pub solved: Vec<Solved>,
    pub eigenvalues: Vec<f64>,
    /// Whether some are the real parts of a complex pair, whose modes no tiles could resolve.
    pub has_a_pair: bool,
}

/// `guesses` go with the `known` eigenvalues, if there are any. In an estimate, each mode that shares its
/// eigenvalue is the one that is nearest to its guess.
pub fn solve(
    context: Context,
    bounds: &SpectralBounds,
    system: &System,
    guesses: &[Weights],
    known: &[f64],
) -> Found {
    let SpectralBounds { count, direction, scale, floor, .. } = *bounds;
    // From here on, eigenvalues are multiplied by the direction, so that the wanted ones are the lowest.
    let shift = match known {
        [] => floor - scale,
        [first, ..] => {
            direction * first
                - BELOW * bounds.spread(direction * first, direction * known[known.len() - 1])
        }
    };
    let mut found = Found::default();
    let mut next = Some(Slice { shift, above: f64::NEG_INFINITY, starts: Vec::new() });
    while let Some(slice) = next {
        let done = found.solved.len();
        let bounds = &SpectralBounds { count: count - done, ..*bounds };
        let guesses = guesses.get(done..).unwrap_or_default();
        next = Search { context, bounds, system, guesses }.run(slice, &mut found);
    }
    found
}

/// Where a search starts. The eigenvalues that are not `above` that have been found.
struct Slice {
    shift: f64,
    above: f64,
    /// What the slice before it has seen of its modes.
    starts: Vec<Weights>,
}

/// For the modes that are still wanted.
struct Search<'a> {
    context: Context<'a>,
    bounds: &'a SpectralBounds,
    system: &'a System<'a>,
    guesses: &'a [Weights],
}

/// Where the rounds at one shift have ended.
struct Iterated {
    ritz: Ritz,
    /// How many modes this shift can tell apart, and within what their eigenvalues count as one.
    count: usize,
    close: f64,
    better_shift: Option<f64>,
}

impl Search<'_> {
    /// Adds the lowest modes to those found. Returns the next slice, if it leaves some to that.
    fn run(&self, Slice { mut shift, above, starts }: Slice, found: &mut Found) -> Option<Slice> {
        let Self { context, bounds, system, guesses } = *self;
        let mut random = Random::new(0);
        let mut starts = [guesses.to_vec(), starts].concat();
        let mut approach = Approach::Free;
        for attempt in 1.. {
            let mut operator = Operator::new(
                system,
                bounds,
                shift,
                bounds.scale.max(shift.abs()),
                guesses.first(),
            );
            operator.is_refined = context.tolerance < REFINED_BELOW;
            let missing = GUARDS + bounds.count.saturating_sub(starts.len());
            let smooth =
                operator.of_each(&Vec::from_iter((0..missing).map(|_| noise(system, &mut random))));
            let mut space = Space::new(&operator, above, [starts, smooth].concat());
            let approach = (attempt < MOST_SHIFTS).then_some(&mut approach);
            let Iterated { ritz, count, close, better_shift } =
                self.iterate(&mut space, shift, approach);
            if let Some(better_shift) = better_shift {
                (shift, starts) = (better_shift, space.modes(&ritz, close, &[]));
                continue;
            }
            let converged =
                ritz.values.before_a_stall(count, shifts::aim(context.tolerance), close);
            let count =
                if context.check().is_err() { bounds.count } else { converged.unwrap_or(count) };
            let modes = space.modes(&ritz, close, if system.is_check { guesses } else { &[] });
            let starts = modes.get(count..).unwrap_or_default().to_vec();
            found.add(
                system,
                &SpectralBounds { count, ..*bounds },
                &ritz.values,
                modes,
                operator.gain(),
            );
            return (count < bounds.count).then(|| {
                let [last, next] = [count - 1, count].map(|mode| ritz.values.eigenvalues[mode]);
                Slice {
                    shift: next - (next - last) / 4.0,
                    above: last + (next - last) / 100.0,
                    starts,
                }
            });
        }
        unreachable!("the last attempt returns")
    }

    /// Extends the space until its modes converge or stall, or until the `approach` finds a better shift.
    fn iterate(
        &self,
        space: &mut Space,
        shift: f64,
        mut approach: Option<&mut Approach>,
    ) -> Iterated {
        let Self { context, bounds, system, .. } = *self;
        let aim = shifts::aim(context.tolerance);
        let mut followed = bounds.count + GUARDS;
        let (mut least, mut idle) = (f64::INFINITY, 0);
        for round in 1.. {
            let ritz = space.ritz(followed);
            let values @ RitzValues { eigenvalues, residuals, .. } = &ritz.values;
            let count =
                values.before_a_cluster(bounds.count, bounds.scale, shift).unwrap_or(bounds.count);
            let spread =
                bounds.spread(values.lowest(), eigenvalues[count.min(eigenvalues.len()) - 1]);
            let close = spread * shifts::closeness(context.tolerance, system.is_check);
            let wanted = values.with_repeats(count, close);
            let residual = residuals[..wanted].iter().copied().fold(0.0, worse);
            (least, idle) = if residual < least / 2.0 { (residual, 0) } else { (least, idle + 1) };
            let is_stopped = context.check().is_err();
            let is_over =
                residual < aim || idle >= IDLE_ROUNDS || round == MOST_ROUNDS || is_stopped;
            let approach =
                approach.as_mut().filter(|_| !is_stopped && (round >= FIRST_ROUNDS || is_over));
            let better_shift =
                approach.and_then(|approach| approach.next(values, count, spread, shift));
            if is_over || better_shift.is_some() {
                return Iterated { ritz, count, close, better_shift };
            }
            // A repeated eigenvalue is followed with all its modes, up to a bound.
            followed = followed.max((wanted + 1).min(2 * bounds.count + 8));
            space.extend(ritz, aim, wanted);
        }
        unreachable!("the last round returns")
    }
}

/// Smoother than white, so that one step leaves mostly the low modes of it.
pub fn noise(system: &System, random: &mut Random) -> Weights {
    let basis = system.basis;
    let of_patch = |_| {
        let mut weights = vec![0.0; system.statement.unknowns * basis.functions()];
        for of_unknown in weights.chunks_mut(basis.functions()) {
            basis.solved.iter().zip(&basis.relative_degrees).for_each(|(&function, degree)| {
                of_unknown[function] = random.within(libm::exp(-SMOOTHNESS * degree))
            });
        }
        weights
    };
    system.layout.patches().iter().map(of_patch).collect()
}

impl Found {
    fn add(
        &mut self,
        system: &System,
        bounds: &SpectralBounds,
        ritz: &RitzValues,
        modes: Vec<Weights>,
        gain: f64,
    ) {
        // A system with fewer weights than there are modes repeats its last, which then meets no tolerance.
        let each = (0..bounds.count).map(|mode| mode.min(modes.len() - 1)).map(|mode| {
            let eigenvalue = bounds.direction * ritz.eigenvalues[mode];
            let weights = modes[mode].clone();
            let least_sizes = least_sizes(system, bounds, &weights);
            let case = Case::alone(&Instance::of_eigenvalue(eigenvalue), &least_sizes);
            let evaluated = system.evaluate(&case, &weights);
            let sizes = system.sizes(&case, &weights, &evaluated);
            let residuals = residuals(system, &case, &evaluated, &sizes);
            (
                Solved { weights, has_settled: eigenvalue.is_finite(), sizes, residuals, gain },
                eigenvalue,
            )
        });
        self.has_a_pair |= ritz.real < bounds.count.min(modes.len());
        for (solved, eigenvalue) in each {
            self.solved.push(solved);
            self.eigenvalues.push(eigenvalue);
        }
    }
}
