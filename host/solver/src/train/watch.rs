//! Takes Kr as training goes, on the points that it started with.

use hcpinn_algebra::similarity::{effective_rank, normalised, trace};
use hcpinn_algebra::{dot, largest_eigenvalue};
use hcpinn_model::Networks;
use hcpinn_problem::Problem;
use hcpinn_problem::points::Points;

use super::Probe;
use crate::engine::Engine;
use crate::trial::Trial;

const MOST_ROWS: usize = 3000;
/// The share of the memory that the kernel and its factors may take. The optimizer may take the rest.
const SHARE_OF_MEMORY: f64 = 0.2;
/// The kernel with and without padding, and this one and the first once centred.
const COPIES: usize = 4;

/// What history.csv keeps of Kr.
#[derive(Clone, Copy, Debug)]
pub struct KernelMetrics {
    pub effective_rank: f64,
    pub trace: f64,
    pub lambda_max: f64,
    /// The centred alignment with Kr at the start.
    pub cka: f64,
}

pub struct Watch {
    /// A copy, as new nodes in training's own graph could change the order of its sums.
    problem: Problem,
    points: Points,
    /// The first kernel, centred and of length 1.
    start: Option<Vec<f64>>,
}

impl Watch {
    /// It takes all the points, or as many as are affordable.
    pub fn new(probe: Probe, points: &Points) -> Self {
        let problem = probe.problem.clone();
        let is_too_large = |engine: Engine<f64>| {
            let bytes = engine.kernel_bytes() + COPIES * size_of::<f64>() * engine.rows().pow(2);
            engine.rows() > MOST_ROWS
                || bytes as f64 > SHARE_OF_MEMORY * problem.training.budget.bytes
        };
        let probe = Probe { problem: &problem, ..probe };
        let mut kept = thinned(points, MOST_ROWS);
        while kept.count() > 1 && is_too_large(probe.residual_engine(&kept)) {
            kept = thinned(points, kept.count() / 2);
        }
        Self { problem, points: kept, start: None }
    }

    /// Each is NaN if the kernel is not finite.
    pub fn look(&mut self, trial: &Trial, networks: &Networks, weights: &[f64]) -> KernelMetrics {
        let probe = Probe::new(&self.problem, trial, networks, weights);
        let equations = self.problem.residuals.len();
        let (kernel, _) = probe.residual_engine(&self.points).whole_kernel(weights, equations);
        let centred = normalised(kernel.view());
        KernelMetrics {
            effective_rank: effective_rank(kernel.view()),
            trace: trace(kernel.view()),
            lambda_max: largest_eigenvalue(kernel.view()).unwrap_or(f64::NAN),
            cka: dot(self.start.get_or_insert_with(|| centred.clone()), &centred),
        }
    }
}

/// At most `count` of the points, spread through the set in no step with a grid's rows.
pub fn thinned(points: &Points, count: usize) -> Points {
    let all = points.count();
    let count = count.min(points.count());
    let index = |i: usize| {
        let first = i * all / count;
        let end = (i + 1) * all / count;
        first + ((0.618_033_988_75 * i as f64).fract() * (end - first) as f64) as usize
    };
    Points::from_fn(points.dimension(), count, |i, axis| points.point(index(i))[axis])
}
