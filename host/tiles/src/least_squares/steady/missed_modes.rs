//! Looks for an eigenvalue that lies below the last one found, and is none of them.
//!
//! With the found modes deflated, (A − σB)⁻¹B maps every eigenvalue above the last into a disc, and any other outside it. Arnoldi's
//! method brings out such an outlier by a factor of two or more at each step, where σ is about as far below as it is. So σ
//! goes down in strides, as far as the spectral bounds let an eigenvalue lie.

use hcpinn_algebra::complex::{Complex, length};
use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Matrix, all_eigenvalues, dot, eigenvector, norm};

use super::rounds::refine;
use crate::least_squares::discretisation::{Context, System};
use crate::least_squares::modes::{Function, Operator, noise};
use crate::refinement::Solution;
use crate::statement::SpectralBounds;
use crate::weights::Weights;
use crate::work::Ending;

/// From one shift's distance to the next's.
const STRIDE: f64 = 16.0;
/// Arnoldi's steps at each shift, and while those leave a doubt. Complex eigenvalues crowd near the disc's rim, and take longest.
const STEPS: [usize; 3] = [14, 48, 144];
/// An eigenvalue within this share of the shift's distance from the last is a repeat of it.
const TIE: f64 = 1e-3;
/// One that is more than this many times as far from the shift as the last is left to another shift.
const FURTHEST: f64 = 5.0;
/// An outlier lies this many times its residual outside the disc.
const CLEARANCE: f64 = 10.0;
/// With a residual under this share of that, it is an eigenvalue on these tiles.
const CONVERGED: f64 = 1e-3;
/// A function that leaves more than this share of its rows is no mode, but a product of the tiles.
const MOST_MISMATCH: f64 = 0.05;
/// So many are looked into at each shift, and so many of them all are looked for again from another.
const MOST_OUTLIERS: usize = 4;
/// That other shift lies this many times an outlier's gap below the last eigenvalue, so just under the outlier.
const SECOND_LOOK: f64 = 1.3;
/// Within these shares of that gap, two values are the same eigenvalue, and may be.
const SAME: f64 = 1e-2;
const SIMILAR: f64 = 0.2;
/// A mode that has been taken in lowers the sum of the eigenvalues by at least this share of it.
const LOWERED: f64 = 0.1;

struct Outlier {
    /// Times the direction.
    eigenvalue: Complex,
    is_certain: bool,
    weights: Weights,
}

impl Outlier {
    fn is_real(&self) -> bool {
        self.eigenvalue[1] == 0.0
    }
}

/// Solves again with each mode that a pass has skipped. One that cannot be taken in stays as the pass's `missed`.
pub fn completed(context: Context, bounds: &SpectralBounds, mut solution: Solution) -> Solution {
    let SpectralBounds { count, direction, .. } = *bounds;
    let total = |solution: &Solution| direction * solution.eigenvalues.iter().sum::<f64>();
    // Finer passes could not mend that.
    let with_missed = |solution: Solution, missed: Option<Complex>| Solution {
        missed,
        ending: missed.map_or(solution.ending, |_| Ending::Stalled),
        ..solution
    };
    if bounds.is_two_sided {
        return with_missed(solution, Some([f64::INFINITY, 0.0]));
    }
    for attempt in 0.. {
        let Some(outlier) = lowest_outlier(context, bounds, &solution) else { break };
        let [re, im] = outlier.eigenvalue;
        let gap = direction * solution.eigenvalues[count - 1] - re;
        let is_listed = outlier.is_real()
            && solution.eigenvalues.iter().any(|value| (direction * value - re).abs() < SAME * gap);
        let missed = (outlier.is_certain && !is_listed).then_some([direction * re, im]);
        if !outlier.is_real() || attempt > count + 1 {
            return with_missed(solution, missed);
        }
        let mut next = solution.clone();
        let place = next.eigenvalues.iter().take_while(|&&value| direction * value < re).count();
        next.eigenvalues.insert(place, direction * re);
        next.eigenvalues.truncate(count);
        next.slabs[0].weights.insert(place, outlier.weights);
        next.slabs[0].weights.truncate(count);
        let next = refine(context, next, None, usize::MAX);
        if next.ending != Ending::Interrupted && total(&next) > total(&solution) - LOWERED * gap {
            return with_missed(solution, missed);
        }
        solution = next;
    }
    // A search that was cut short shows nothing.
    if context.watcher.is_interrupted() {
        Solution { ending: Ending::Interrupted, ..solution }
    } else {
        solution
    }
}

/// What stands in for a complex pair is no mode, and deflating it would hide the pair.
fn true_modes<'a>(
    system: &System,
    bounds: &SpectralBounds,
    solution: &'a Solution,
    [first, last]: [f64; 2],
) -> Vec<&'a Weights> {
    let mut found = Vec::from_iter(&solution.slabs[0].weights);
    if solution.ending == Ending::Stalled {
        let step = bounds.spread(first, last);
        let operator = Operator::new(system, bounds, first - step, step, found.first().copied());
        let mut eigenvalues = solution.eigenvalues.iter().map(|value| bounds.direction * value);
        found.retain(|&weights| {
            let mode = operator.function(weights.clone());
            let mut left = operator.function(operator.of(weights));
            left.add(-step / (eigenvalues.next().unwrap_or(last) - first + step), &mode);
            norm(&left.values) < MOST_MISMATCH * norm(&mode.values)
        });
    }
    found
}

fn lowest_outlier(
    context: Context,
    bounds: &SpectralBounds,
    solution: &Solution,
) -> Option<Outlier> {
    let slab = &solution.slabs[0];
    let last = bounds.direction * solution.eigenvalues.last().filter(|last| last.is_finite())?;
    let system = System::new(context, &slab.layout, None).ok()?;
    let first = bounds.direction * solution.eigenvalues[0];
    let found = true_modes(&system, bounds, solution, [first, last]);
    let mut random = Random::new(1);
    let depth = bounds.depth(first, last);
    let further = |&distance: &f64| (distance > STRIDE * bounds.scale).then_some(distance / STRIDE);
    let mut seen_from = |distance: f64| {
        let mut seen = Vec::new();
        if context.watcher.is_interrupted() {
            return seen;
        }
        let operator =
            Operator::new(&system, bounds, last - distance, distance, slab.weights.first());
        let mut arnoldi = Arnoldi::new(&operator, &found, &noise(&system, &mut random));
        for steps in STEPS {
            arnoldi.extend(steps, &system);
            let mut values = arnoldi.values();
            values.retain(|ritz| ritz.value[1] == 0.0 || !bounds.is_sturm_liouville);
            seen = values
                .iter()
                .filter_map(|ritz| arnoldi.outlier(ritz, last - distance, distance))
                .collect();
            let is_open = |ritz: &RitzPair| {
                ritz.value[1] > ritz.residual && ritz.outside().abs() < CLEARANCE * ritz.residual
            };
            let is_known = seen.iter().any(|outlier| outlier.is_certain);
            if is_known || (seen.is_empty() && !values.iter().any(is_open)) {
                break;
            }
        }
        seen.retain(|outlier| outlier.is_real() || outlier.is_certain);
        seen
    };
    let distances = std::iter::successors(Some(depth / 3.0), further);
    let mut outliers = Vec::from_iter(distances.flat_map(&mut seen_from));
    outliers.sort_by(|a, b| a.eigenvalue[0].total_cmp(&b.eigenvalue[0]));
    // What least squares makes up moves with the shift, and an eigenvalue stays.
    outliers.into_iter().take(MOST_OUTLIERS).find_map(|outlier| {
        let [re, im] = outlier.eigenvalue;
        let gap = length([last - re, im]);
        let apart = |other: &Outlier| length([other.eigenvalue[0] - re, other.eigenvalue[1] - im]);
        let again = seen_from(SECOND_LOOK * gap)
            .into_iter()
            .min_by(|a, b| apart(a).total_cmp(&apart(b)))?;
        let is_certain = again.is_certain && apart(&again) < SAME * gap;
        (apart(&again) < SIMILAR * gap && (is_certain || again.is_real()))
            .then_some(Outlier { is_certain, ..again })
    })
}

/// An eigenvalue of the operator, as far as the Krylov space shows it.
struct RitzPair {
    value: Complex,
    vector: [Vec<f64>; 2],
    residual: f64,
}

impl RitzPair {
    /// How far it is outside the disc, whose diameter runs from 0 to the last eigenvalue found, at 1.
    fn outside(&self) -> f64 {
        let radius = 0.5 / (1.0 - TIE);
        length([self.value[0] - radius, self.value[1]]) - radius
    }
}

struct Arnoldi<'a> {
    operator: &'a Operator<'a>,
    /// Orthonormal: so many that span the found modes, and then the Krylov space.
    deflated: usize,
    basis: Vec<Function>,
    /// Those of the Hessenberg matrix.
    columns: Vec<Vec<f64>>,
}

impl<'a> Arnoldi<'a> {
    fn new(operator: &'a Operator<'a>, found: &[&Weights], noise: &Weights) -> Self {
        let mut arnoldi = Self { operator, deflated: 0, basis: Vec::new(), columns: Vec::new() };
        found.iter().for_each(|&weights| drop(arnoldi.push(weights.clone())));
        arnoldi.deflated = arnoldi.basis.len();
        arnoldi.push(operator.of(noise));
        arnoldi
    }

    /// Returns its amount of each vector of the basis, and then what was left. It joins them unless that is rounding.
    fn push(&mut self, weights: Weights) -> Vec<f64> {
        let mut function = self.operator.function(weights);
        let whole = norm(&function.values);
        let mut amounts = vec![0.0; self.basis.len()];
        for _ in 0..2 {
            for (amount, other) in amounts.iter_mut().zip(&self.basis) {
                let overlap = dot(&other.values, &function.values);
                function.add(-overlap, other);
                *amount += overlap;
            }
        }
        let left = norm(&function.values);
        if left > 1e-10 * whole {
            function.scale(1.0 / left);
            self.basis.push(function);
        }
        amounts.push(left);
        amounts
    }

    fn extend(&mut self, steps: usize, system: &System) {
        while self.columns.len() < steps
            && !system.watcher.is_interrupted()
            && let Some(latest) = self.basis.get(self.deflated + self.columns.len())
        {
            let column = self.push(self.operator.of(&latest.weights)).split_off(self.deflated);
            self.columns.push(column);
        }
    }

    /// Those that are not far from the shift, nor well within the disc, with one of each complex pair.
    fn values(&self) -> Vec<RitzPair> {
        let size = self.columns.len();
        let Some(left) = self.columns.last().map(|column| column[size]) else { return Vec::new() };
        let entry = |row: usize, column: usize| self.columns[column].get(row).copied();
        let matrix = Matrix::from_fn(size, size, |row, column| entry(row, column).unwrap_or(0.0));
        let pair = |[re, im]: Complex| {
            let value = [re, if im.abs() < 1e-6 * re.abs() { 0.0 } else { im }];
            RitzPair { value, vector: Default::default(), residual: 0.0 }
        };
        let mut pairs = Vec::from_iter(all_eigenvalues(&matrix).into_iter().map(pair));
        pairs.retain(|pair| {
            let may_be_outside = pair.outside() > 0.0 || pair.value[1] > 0.0;
            may_be_outside && pair.value[1] >= 0.0 && FURTHEST * length(pair.value) > 1.0
        });
        pairs.sort_by(|a, b| b.outside().total_cmp(&a.outside()));
        pairs.truncate(MOST_OUTLIERS);
        for pair in &mut pairs {
            pair.vector = eigenvector(&matrix, pair.value);
            pair.residual = left * length([pair.vector[0][size - 1], pair.vector[1][size - 1]]);
        }
        pairs
    }

    /// The last eigenvalue found is `distance` above the shift.
    fn outlier(&self, pair: &RitzPair, shift: f64, distance: f64) -> Option<Outlier> {
        let RitzPair { value, ref vector, residual } = *pair;
        let outside = Some(pair.outside()).filter(|&outside| outside > CLEARANCE * residual)?;
        let parts = vector.each_ref().map(|part| Function::sum(part, &self.basis[self.deflated..]));
        let mismatch = self.operator.mismatch(&parts);
        let factor = distance / length(value) / length(value);
        let larger = usize::from(norm(&parts[1].values) > norm(&parts[0].values));
        (mismatch < MOST_MISMATCH).then(|| Outlier {
            eigenvalue: [shift + factor * value[0], factor * value[1]],
            is_certain: residual < CONVERGED * outside
                && CLEARANCE * mismatch * length(value) < outside,
            weights: parts[larger].weights.clone(),
        })
    }
}
