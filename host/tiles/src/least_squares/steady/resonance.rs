//! Looks between the instances for values of a ranged parameter at which the solution is not unique.

use crate::least_squares::discretisation::{Case, Context, System};
use crate::least_squares::solving::Gcr;
use crate::ranges::{Instance, Instances};
use crate::refinement::Solution;

/// These narrow the bracket to about 1e-8 of itself.
const STEPS: usize = 36;
/// A gain that has not tripled after this many steps has no pole near.
const FIRST_STEPS: usize = 8;
/// One that grows this many times has.
const POLE: f64 = 1e4;
const GOLDEN: f64 = 0.381_966_011_250_105;

/// The parameter, by its place among the ranged ones, and its value.
pub fn find(context: Context, instances: &Instances, solution: &Solution) -> Option<(usize, f64)> {
    let slab = &solution.slabs[0];
    let system = System::new(context, &slab.layout, None).ok()?;
    let gain_at = |instance: &Instance| {
        let case = Case::alone(instance, &slab.least_sizes);
        let weights = &slab.weights[instances.nearest(&instance.ranged)];
        let evaluated = system.evaluate(&case, weights);
        let at = system.linearise(&evaluated, system.sizes(&case, weights, &evaluated));
        let gcr = Gcr::new(&system, &case, &at, weights);
        system.gain(&at, |change| gcr.completed(change))
    };
    let (peak, &usual) = solution.gains.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let start = &instances.all[peak];
    instances.ranges.iter().enumerate().find_map(|(range, along)| {
        let (line, scale) = (&along.line, along.scales[along.piece_of(start.ranged[range])]);
        let at = |place: f64| {
            let mut instance = start.clone();
            instance.ranged[range] = scale.value_at(place);
            gain_at(&instance)
        };
        // A search by the golden section, between the neighbours of the instance with the largest gain.
        let mut best = scale.place_of(start.ranged[range]);
        let mut low = line.nodes.iter().copied().rfind(|&node| node < best - 1e-9).unwrap_or(-1.0);
        let mut high = line.nodes.iter().copied().find(|&node| node > best + 1e-9).unwrap_or(1.0);
        let mut largest = usual;
        for step in 0..STEPS {
            if (step == FIRST_STEPS && largest < 3.0 * usual) || context.watcher.is_interrupted() {
                break;
            }
            let tried =
                best + GOLDEN * if high - best > best - low { high - best } else { low - best };
            let gain = at(tried);
            let outer = if gain > largest { std::mem::replace(&mut best, tried) } else { tried };
            *(if outer < best { &mut low } else { &mut high }) = outer;
            largest = largest.max(gain);
        }
        (largest > POLE * usual && !context.watcher.is_interrupted())
            .then(|| (range, scale.value_at(best)))
    })
}
