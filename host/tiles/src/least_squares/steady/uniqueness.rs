//! Looks for a function that can be added to the solution of a steady linear problem at no cost.
//!
//! A system's gain shows such a function only on tiles that resolve it, and a solution that holds
//! none of it asks for no such tiles. So the problem is solved once more, with no data but a source
//! that has a part of every function in it.

use hcpinn_problem::expr::Derivative;

use super::rounds::refine;
use crate::geometry::Mesh;
use crate::least_squares::discretisation::{Case, Context, Evaluated, System};
use crate::policy::budget::probing_allowance;
use crate::policy::passes::is_growing;
use crate::policy::rounds::IDLE_FROM_A_GOOD_START;
use crate::ranges::Instance;
use crate::refinement::Solution;

/// A line is cheap enough to follow close to rounding.
const TOLERANCE_ON_A_LINE: f64 = 1e-10;
const TOLERANCE: f64 = 1e-3;
/// A stream of up to this Péclet number cannot hold a function apart from the boundary.
const GENTLE_STREAM: f64 = 10.0;

/// The tiles that resolve such a function, if there seems to be one.
pub fn resolving_mesh(context: Context, solution: &Solution) -> Option<Mesh> {
    let statement = context.statement;
    let is_line = statement.is_a_line();
    let (instance, _) = solution.gains.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    if !statement.is_linear()
        || statement.modes.is_some()
        || (!is_line && is_damped(context, solution, instance)?)
    {
        return None;
    }
    let mut start = Solution::of(solution.slabs.clone());
    start.slabs[0].weights = vec![start.slabs[0].weights.swap_remove(instance)];
    start.slabs[0].weights[0].iter_mut().for_each(|weights| weights.fill(0.0));
    let spent = context.work.spent();
    let probing = Context {
        instances: &[Instance { is_probe: true, ..context.instances[instance].clone() }],
        tolerance: if is_line { TOLERANCE_ON_A_LINE } else { TOLERANCE },
        most_work: spent + probing_allowance(spent, statement.orders.len()),
        error_ratio: None,
        ..context
    };
    let mut probed = refine(probing, start, None, IDLE_FROM_A_GOOD_START);
    // A large gain can also make two solutions agree on the wrong one of two wells, and a line's finer tiles cost little.
    let known = if is_line { 0.0 } else { solution.gain() };
    is_growing(probed.gain(), known).then(|| probed.slabs.swap_remove(0).layout.mesh)
}

/// Whether each equation only diffuses and absorbs, in a gentle stream. A function that is left
/// free is then as smooth as the solution, and the gain shows it.
fn is_damped(context: Context, solution: &Solution, instance: usize) -> Option<bool> {
    let slab = &solution.slabs[0];
    let equations = &context.statement.equations;
    let is_lower = |term: &(_, Derivative)| term.1.order() < 2;
    if !equations.terms.iter().any(is_lower) {
        return Some(true);
    }
    let system = System::new(context, &slab.layout, None).ok()?;
    let case = Case::alone(&context.instances[instance], &slab.least_sizes);
    let evaluated = system.evaluate(&case, &slab.weights[instance]);
    let is_damped = |(relation, held): (usize, &Vec<usize>)| {
        let total = |term: usize| {
            let at = held.iter().position(|&other| other == term).unwrap_or(0);
            let of_patch = |(patch, found): (usize, &Vec<Evaluated>)| {
                let roots = &system.blocks.each[patch][0].sample.roots;
                let slopes = found[0].relations[relation].slopes[at].iter().zip(roots);
                slopes
                    .map(|(slope, root)| [*slope, slope.abs()].map(|part| part * root * root))
                    .fold([0.0; 2], |sum, next| {
                        [0, 1].map(|side| sum[side] + system.volume(patch) * next[side])
                    })
            };
            let lengths =
                equations.terms[term].1.axes().map(|axis| slab.layout.bounds[axis].width());
            let length: f64 = lengths.product();
            let each = evaluated.iter().enumerate().map(of_patch);
            each.fold([0.0; 2], |sum, next| [0, 1].map(|side| sum[side] + next[side] / length))
        };
        let of_order = |order: usize| {
            let terms = held.iter().filter(|&&term| equations.terms[term].1.order() == order);
            terms.fold([0.0; 2], |sum, &term| [0, 1].map(|side| sum[side] + total(term)[side]))
        };
        let [[value, value_size], [_, stream], [diffusion, diffusion_size]] =
            [0, 1, 2].map(of_order);
        // The part of the value's coefficient that has the diffusion's sign makes waves.
        let gain = (value_size + diffusion.signum() * value) / 2.0;
        stream <= GENTLE_STREAM * diffusion_size && gain <= GENTLE_STREAM * diffusion_size
    };
    Some(equations.held.iter().enumerate().all(is_damped))
}
