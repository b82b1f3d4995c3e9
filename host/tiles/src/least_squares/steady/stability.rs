//! Whether a steady solution of one nonlinear equation is stable, and the way to one that is.
//!
//! The equation is taken for the steady state of a diffusion, m·u′ + R(u) = 0, where m = ±1 is the
//! sign that damps short waves. With J its Jacobian, inverse iteration on J + σm shows whether any
//! disturbance grows. Implicit steps of 1/σ in that time then lead away from the solution.

use hcpinn_algebra::dot;
use hcpinn_problem::expr::Derivative;
use hcpinn_problem::ids::{Id, UnknownId};

use super::rounds::refine;
use crate::least_squares::discretisation::{
    ByBlock, Case, Context, Evaluated, Interpolant, Linearisation, System, guess,
};
use crate::least_squares::solving::indicators_of_weights;
use crate::policy::rounds::IDLE_FROM_A_SOLUTION;
use crate::refinement::{Slab, Solution, Stability};
use crate::statement::rate;
use crate::weights::{Sizes, Weights, add_weights, zeros_like};

/// A shift shows the growth rates near its size best, so each next one is this many times smaller.
const SHIFT_RATIO: f64 = 8.0;
const MOST_SHIFTS: usize = 5;
/// Inverse iteration ends after so many steps, or when one changes the factor by that share of its distance from 1.
const ITERATIONS: usize = 12;
const SETTLED: f64 = 0.02;
/// A disturbance must grow by this share in a step, which the first tiles can tell from none.
const LEAST_GROWTH: f64 = 1e-4;
/// At twice its rate a true mode doubles, and it must reach this much.
const CONFIRMED: f64 = 1.5;
/// The first disturbance, beside the solution's size. A solution that ends nearer than this is the same.
const NUDGE: f64 = 1e-2;
/// The way to a stable solution takes up to this many rounds of steps, with finer tiles after each.
const ROUNDS: usize = 12;
const STEPS: usize = 10;
const TOLERANCE: f64 = 1e-3;
/// A step this short, beside the way so far, has arrived.
const ARRIVED: f64 = 1e-3;

/// What one equation's terms say of its diffusion, at some weights.
struct Diffusion {
    /// The place of the unknown's value among the terms.
    value: usize,
    /// m.
    sign: f64,
    /// No disturbance grows faster than this, and the longest waves decay at about that.
    fastest_growth: f64,
    slowest_decay: f64,
}

impl Diffusion {
    fn of(system: &System, evaluated: &ByBlock<Evaluated>) -> Option<Self> {
        let equations = &system.statement.equations;
        let derivatives = Vec::from_iter(equations.terms.iter().map(|term| term.1));
        let value = derivatives.iter().position(|&term| term == Derivative::Value)?;
        let order =
            derivatives.iter().map(|term| term.order()).max().filter(|order| order % 2 == 0)?;
        let along = |axis: usize, order: usize| {
            derivatives.iter().position(|&term| term == Derivative::Value.with_order(axis, order))
        };
        let axes = 0..system.layout.bounds.len();
        let leading = axes.map(|axis| along(axis, order)).collect::<Option<Vec<_>>>()?;
        let slopes =
            |term: usize| evaluated.iter().flat_map(move |of| &of[0].relations[0].slopes[term]);
        let parity = if order == 2 { -1.0 } else { 1.0 };
        let sign = parity * slopes(leading[0]).sum::<f64>().signum();
        let largest = |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, f64::max);
        let mut fastest_growth = largest(&mut slopes(value).map(|slope| -sign * slope));
        let mut slowest_decay = f64::INFINITY;
        for (axis, &term) in leading.iter().enumerate() {
            // A wave equation has no such sign.
            slopes(term).all(|slope| parity * sign * slope >= 0.0).then_some(())?;
            let stiffness = largest(&mut slopes(term).map(|slope| slope.abs()));
            slowest_decay =
                slowest_decay.min(stiffness * rate(&system.layout.bounds, derivatives[term]));
            // a·k⁴ − b·k² is at least −b²/4a.
            if let Some(second) = along(axis, 2).filter(|_| order == 4) {
                let pairs = slopes(term).zip(slopes(second));
                fastest_growth += largest(
                    &mut pairs.map(|(a, b)| (sign * b).max(0.0) * b.abs() / (4.0 * a.abs())),
                );
            }
        }
        (order > 0 && fastest_growth.is_finite()).then_some(Self {
            value,
            sign,
            fastest_growth,
            slowest_decay,
        })
    }

    /// The factors of J + σm.
    fn shifted(
        &self,
        system: &System,
        evaluated: &mut ByBlock<Evaluated>,
        sizes: Sizes,
        shift: f64,
    ) -> Linearisation {
        for blocks in evaluated.iter_mut() {
            let slopes = &mut blocks[0].relations[0].slopes[self.value];
            slopes.iter_mut().for_each(|slope| *slope += shift * self.sign);
        }
        system.linearise(evaluated, sizes)
    }
}

/// A disturbance of size 1 that grows.
struct Growth {
    mode: Weights,
    rate: f64,
}

fn size(system: &System, weights: &Weights) -> f64 {
    system.norms(weights)[UnknownId::FIRST]
}

fn growth(system: &System, case: &Case, weights: &Weights) -> Option<Growth> {
    let evaluated = system.evaluate(case, weights);
    let diffusion = Diffusion::of(system, &evaluated)?;
    let sizes = system.sizes(case, weights, &evaluated);
    let zero = zeros_like(weights);
    // A little of every low degree, which no symmetry keeps from any mode.
    let mut mode = zero.clone();
    for (patch, weights) in mode.iter_mut().enumerate() {
        for (&function, degree) in system.basis.solved.iter().zip(&system.basis.relative_degrees) {
            weights[function] = libm::exp(-12.0 * degree) * (1.0 + 0.3 * libm::sin(patch as f64));
        }
    }
    // How many times a step of 1/shift multiplies the mode that it favours most.
    let mut amplification = |shift: f64| {
        let mut rows = system.evaluate(case, weights);
        let at = diffusion.shifted(system, &mut rows, sizes.clone(), shift);
        rows.iter_mut()
            .flatten()
            .flat_map(|of| &mut of.relations)
            .for_each(|of| of.values.fill(0.0));
        let mut factor = 0.0;
        for iteration in 0..ITERATIONS {
            let length = size(system, &mode);
            for (patch, blocks) in rows.iter_mut().enumerate() {
                let values =
                    system.blocks.each[patch][0].sample.values(&mode[patch], Derivative::Value);
                blocks[0].relations[0].values = values
                    .into_iter()
                    .map(|value| shift * diffusion.sign * value / length)
                    .collect();
            }
            mode = system.solve(&at, &system.rows(case, &zero, &rows, &at).0);
            let before = std::mem::replace(&mut factor, size(system, &mode));
            if iteration > 2 && (factor - before).abs() < SETTLED * (1.0 - factor).abs() {
                break;
            }
        }
        factor
    };
    // A little more than the bound, as a rate may be that very one.
    let first = 1.1 * diffusion.fastest_growth;
    let shifts = std::iter::successors(Some(first), |shift| Some(shift / SHIFT_RATIO));
    let telling = shifts.take_while(|&shift| shift > diffusion.slowest_decay.min(first / 2.0));
    let rate = telling.take(MOST_SHIFTS).find_map(|shift| {
        let factor = Some(amplification(shift)).filter(|&factor| factor > 1.0 + LEAST_GROWTH)?;
        // Steps that are too short for the tiles can seem to amplify.
        let shift = 2.0 * shift * (1.0 - 1.0 / factor);
        let factor = Some(amplification(shift)).filter(|&factor| factor > CONFIRMED)?;
        Some(shift * (1.0 - 1.0 / factor))
    })?;
    let length = size(system, &mode);
    mode.iter_mut().flatten().for_each(|weight| *weight /= length);
    Some(Growth { mode, rate })
}

/// For each instance.
fn growths(context: Context, slab: &Slab) -> Vec<Option<Growth>> {
    let Ok(system) = System::new(context, &slab.layout, None) else { return Vec::new() };
    let of_instance = |(instance, weights)| {
        context.check().ok()?;
        growth(&system, &Case::alone(instance, &slab.least_sizes), weights)
    };
    context.instances.iter().zip(&slab.weights).map(of_instance).collect()
}

/// A stable solution in the place of an unstable one, unless the user has chosen among them.
pub fn stabilised(context: Context, solution: Solution) -> Solution {
    let statement = context.statement;
    if !statement.may_be_unstable {
        return solution;
    }
    let found = context.work.aside(|| growths(context, &solution.slabs[0]));
    if found.iter().all(Option::is_none) {
        return solution;
    }
    let relaxed =
        (!statement.has_a_chosen_start).then(|| relaxed(context, &solution.slabs[0], found));
    let stable = match relaxed {
        Some(Relaxed::Returned) => return solution,
        Some(Relaxed::Arrived(slab)) => {
            Some(refine(context, Solution::of(vec![*slab]), None, IDLE_FROM_A_SOLUTION))
        }
        _ => None,
    };
    let is_stable = |stable: &Solution| {
        stable.ending.is_usable() && growths(context, &stable.slabs[0]).iter().all(Option::is_none)
    };
    match stable.filter(is_stable) {
        Some(stable) => Solution { stability: Stability::Replaced, ..stable },
        None => Solution { stability: Stability::Unstable, ..solution },
    }
}

enum Relaxed {
    Arrived(Box<Slab>),
    /// A disturbance in a stream may grow for a while, and still die out.
    Returned,
    Lost,
}

/// Follows each disturbance that grows, until it has settled.
fn relaxed(context: Context, unstable: &Slab, growths: Vec<Option<Growth>>) -> Relaxed {
    let Context { statement, basis, instances, .. } = context;
    let mut slab = unstable.clone();
    let mut scales = vec![0.0; instances.len()];
    for round in 0..ROUNDS {
        let Ok(system) = context.check().and_then(|()| System::new(context, &slab.layout, None))
        else {
            break;
        };
        let (mut has_arrived, mut has_left) = (true, false);
        let mut all = Vec::new();
        for (index, (instance, growth)) in instances.iter().zip(&growths).enumerate() {
            let case = Case::alone(instance, &slab.least_sizes);
            let origin = Interpolant::of(unstable, basis, index).onto_system(&system);
            let mut weights = slab.weights[index].clone();
            if let Some(Growth { mode, rate }) = growth {
                if round == 0 {
                    let evaluated = system.evaluate(&case, &weights);
                    scales[index] =
                        NUDGE * system.sizes(&case, &weights, &evaluated)[UnknownId::FIRST];
                    // The side that the start lies on is the one that a slowly rising load would choose.
                    let mut towards = guess(statement, basis, &slab.layout, instance);
                    add_weights(&mut towards, -1.0, &origin);
                    let overlap: f64 = towards.iter().zip(mode).map(|(a, b)| dot(a, b)).sum();
                    let mean: f64 = mode.iter().map(|weights| weights[0]).sum();
                    let side = if overlap.abs() > 1e-8 * scales[index] { overlap } else { mean };
                    add_weights(&mut weights, scales[index].copysign(side), mode);
                }
                let relaxation = Relaxation { origin: &origin, rate: *rate, nudge: scales[index] };
                let Some((last_step, distance)) = relaxation.follow(&system, &case, &mut weights)
                else {
                    return Relaxed::Lost;
                };
                has_arrived &= last_step < ARRIVED * distance.max(scales[index]);
                has_left |= distance > scales[index];
            }
            all.push(weights);
        }
        let mesh = indicators_of_weights(&system, &all, TOLERANCE).refined(&slab.layout, 1.0);
        let layout = slab.layout.remeshed(&statement.geometry, mesh);
        drop(system);
        let Ok(finer) = System::new(context, &layout, None) else { break };
        let onto =
            |weights| Interpolant { layout: &slab.layout, basis, weights }.onto_system(&finer);
        let weights = all.iter().map(onto).collect();
        drop(finer);
        slab = Slab { layout, weights, ..slab };
        match (has_arrived, has_left) {
            (true, true) => return Relaxed::Arrived(Box::new(slab)),
            (true, false) => return Relaxed::Returned,
            _ => {}
        }
    }
    Relaxed::Lost
}

/// Pseudo-transient steps from an unstable solution.
struct Relaxation<'a> {
    origin: &'a Weights,
    rate: f64,
    nudge: f64,
}

impl Relaxation<'_> {
    /// Takes some steps, each of which at most doubles the distance. Returns the last one's length, and that distance.
    fn follow(&self, system: &System, case: &Case, weights: &mut Weights) -> Option<(f64, f64)> {
        let distance = |weights: &Weights| {
            let mut difference = weights.clone();
            add_weights(&mut difference, -1.0, self.origin);
            size(system, &difference)
        };
        let mut length = 0.0;
        for _ in 0..STEPS {
            let mut evaluated = system.evaluate(case, weights);
            let diffusion = Diffusion::of(system, &evaluated)?;
            let sizes = system.sizes(case, weights, &evaluated);
            let at = diffusion.shifted(system, &mut evaluated, sizes, 2.0 * self.rate);
            let step = system.solve(&at, &system.rows(case, weights, &evaluated, &at).0);
            length = Some(size(system, &step)).filter(|length| length.is_finite())?;
            let share = (distance(weights).max(self.nudge) / length).min(1.0);
            add_weights(weights, -share, &step);
        }
        Some((length, distance(weights)))
    }
}
