//! Estimates the error from the residual, with no exact solution.
//!
//! A small residual proves little where the equation amplifies it. The error e obeys Le ≈ r, with L
//! the problem linearised about the answer. Least squares in a polynomial basis gives the smooth
//! part of e, and the largest gain ‖v‖/‖Lv‖ in that basis bounds the effect of the part of r that is left over.

use hcpinn_algebra::{
    LeastSquares, Matrix, add_scaled, dot, norm, root_mean_square, solve_upper,
    solve_upper_transposed,
};
use hcpinn_problem::expr::{Derivative, Interval};
use hcpinn_problem::ids::{Each, Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, sampling};

use super::basis::Basis;
use super::linearised::{FITTED_POINTS, Linearised, linearise};
use super::peak;
use crate::Measured;
use crate::train::Probe;

/// The residual is read at this many points, to catch narrow spikes, and fitted at the first few.
const POINTS: usize = 8192;
const POWER_ITERATIONS: usize = 4;
/// What the basis cannot fit is rough, and an equation amplifies that by this share of its gain.
const ROUGH_GAIN: f64 = 0.1;
/// With many inputs the basis ends at the second or third degree, and the next modes are amplified nearly as much.
const ROUGH_GAIN_WITH_MANY_INPUTS: f64 = 0.7;
const FEW_RANGES: usize = 6;
/// Data counts just enough to settle what the conditions leave open.
const DATA_WEIGHT: f64 = 1e-3;
/// An unknown of a system that stays this far under its scale is zero or constant, and its error counts against that scale.
const NEGLIGIBLE: f64 = 1e-6;
/// With soft constraints no A takes up an offset, so the scale may be far above what the unknown varies by.
const NEGLIGIBLE_IF_SOFT: f64 = 1e-11;

pub struct Estimate {
    /// Relative, in the L2 norm, with each unknown measured against its size.
    pub error: f64,
    /// The largest error over the largest value, for the worst unknown.
    pub max_error: f64,
    /// The largest gain from the residual to the error, both free of units.
    pub gain: f64,
    /// The smaller of each unknown's root mean square and its range.
    pub sizes: Each<UnknownId, f64>,
}

/// The estimate, or else what is not finite and where.
pub fn estimate(probe: Probe, measurements: &[Measured]) -> Result<Estimate, String> {
    let problem = probe.problem;
    let graph = probe.problem.graph();
    let domain = &probe.problem.domain;
    let (points, weights) = sampling::held_out_near_faces(domain, POINTS);
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    let fitted = points.part(0..FITTED_POINTS);
    let (sizes, offset) = sizes(probe, &fitted, &roots);
    let taper = graph.values(probe.settled(probe.trial.taper), &points);
    let taper = Vec::from_iter(taper.iter().zip(&roots).map(|(taper, root)| taper * root));
    let equation = |&residual| linearise(probe, residual, &points, &taper, &sizes);
    let mut relations = Vec::from_iter(problem.residuals.iter().map(equation));
    if !relations.iter().flat_map(|equation| &equation.residuals).all(|value| value.is_finite()) {
        return Err(probe.first_not_finite(&points).unwrap_or_default());
    }
    let crest = relations
        .iter()
        .map(|equation| peak::crest(&equation.residuals, &roots))
        .fold(1.0, f64::max);
    // The part of the residual that the fitted points miss.
    let mut unseen = residual_in_small_regions(probe, &points, &sizes);
    relations.extend(conditions_and_data(probe, measurements, &sizes));
    for Linearised { points, residuals, .. } in &relations {
        let [all, fitted] = [residuals.len(), points.count()]
            .map(|count| root_mean_square(residuals[..count].iter().copied()));
        unseen += (all - fitted).max(0.0);
    }

    let basis = Basis::new(probe);
    let LeastSquares { triangle, amounts, left_over } = {
        let (matrix, residuals) = assemble(&basis, relations, sizes.len());
        LeastSquares::new(matrix.view(), &residuals)
    };
    let functions = values_of(&basis, sizes.len(), &fitted, &roots[..FITTED_POINTS]);
    let inverse = Inverse { triangle, functions, unknowns: sizes.len() };
    let [smooth, left_over] = [norm(&inverse.values(&amounts)), left_over]
        .map(|length| length / (FITTED_POINTS as f64).sqrt());
    let gain = inverse.largest_gain();
    let has_many =
        domain.has_many_coordinates() || domain.dimension() - domain.coordinates() > FEW_RANGES;
    let share = if has_many { ROUGH_GAIN_WITH_MANY_INPUTS } else { ROUGH_GAIN };
    let rough =
        gain * (share * (left_over + unseen) + f64::EPSILON) + (offset - 1.0) * f64::EPSILON;
    let error = smooth + rough;
    let parts = peak::Parts { basis: &basis, amounts: &amounts, rough, crest };
    let max_error = parts.max_error(probe, fitted, &sizes);
    let or_infinite = |value: f64| if value.is_nan() { f64::INFINITY } else { value };
    Ok(Estimate {
        error: or_infinite(error),
        max_error: or_infinite(max_error),
        gain: or_infinite(gain),
        sizes,
    })
}

/// What thin strips along the boundary, and boxes round narrow features, add to the residual's root mean square.
fn residual_in_small_regions(probe: Probe, spread: &Points, sizes: &Each<UnknownId, f64>) -> f64 {
    let problem = probe.problem;
    let mut sum = 0.0;
    for (points, share) in
        sampling::strips(&problem.domain, spread).into_iter().chain(narrow_parts(problem))
    {
        let taper = problem.graph().values(probe.settled(probe.trial.taper), &points);
        for &residual in &problem.residuals {
            let residuals = linearise(probe, residual, &points, &taper, sizes).residuals;
            sum += share.sqrt()
                * root_mean_square(residuals.into_iter().filter(|value| value.is_finite()));
        }
    }
    sum
}

/// Each imposed condition and each measured unknown, weighted to count as one equation does.
fn conditions_and_data(
    probe: Probe,
    measurements: &[Measured],
    sizes: &Each<UnknownId, f64>,
) -> Vec<Linearised> {
    let problem = probe.problem;
    let weighted = |relation, points: Points, weight: f64| {
        let weight = weight * (FITTED_POINTS as f64 / points.count() as f64).max(1.0).sqrt();
        linearise(probe, relation, &points, &vec![weight; points.count()], sizes)
    };
    let imposed = probe.trial.imposed().map(|index| {
        let condition = &problem.conditions[index];
        let points = sampling::held_out_on(&problem.domain, &condition.site, POINTS);
        weighted(condition.mismatch, points, 1.0)
    });
    let data = measurements.iter().map(|measured| {
        let stride = measured.points.count().div_ceil(FITTED_POINTS);
        let points = measured.points.filter(|index| index % stride == 0);
        weighted(measured.misfit(problem.graph()), points, DATA_WEIGHT)
    });
    imposed.chain(data).collect()
}

/// Points in each small box that holds a feature of the problem's data, with that box's share of the domain.
fn narrow_parts(problem: &Problem) -> Vec<(Points, f64)> {
    const SMALL: f64 = 1e-2;
    let axes = &problem.domain.axes;
    let spread = std::cell::LazyCell::new(|| sampling::held_out(&problem.domain, 32));
    let of_box = |bounds: Vec<Interval>| {
        let share: f64 =
            bounds.iter().zip(axes).map(|(span, axis)| span.width() / axis.length()).product();
        let place = |index: usize, axis: usize| {
            let value = spread.point(index)[axis];
            bounds.get(axis).map_or(value, |span| {
                span.low + span.width() * (value - axes[axis].low) / axes[axis].length()
            })
        };
        let points = (share < SMALL).then(|| Points::from_fn(axes.len(), spread.count(), place))?;
        let is_in = problem.domain.in_shape(&points);
        Some((points.filter(|index| is_in[index]), share)).filter(|found| found.0.count() > 0)
    };
    // The samples that look for features grow as a power of the inputs.
    if axes.len() > 4 {
        Vec::new()
    } else {
        hcpinn_tiles::resolving_boxes(problem).into_iter().filter_map(of_box).collect()
    }
}

/// What each unknown's error counts against, and how many times larger than that an offset makes any.
fn sizes(probe: Probe, points: &Points, roots: &[f64]) -> (Each<UnknownId, f64>, f64) {
    let graph = probe.problem.graph();
    let parts = &probe.trial.parts;
    let negligible =
        if probe.problem.has_soft_constraints() { NEGLIGIBLE_IF_SOFT } else { NEGLIGIBLE };
    let mut offset: f64 = 1.0;
    let of_unknown = |unknown: UnknownId| {
        let columns = probe.columns(&[graph.unknown(unknown), parts[unknown].b], points);
        let [size, scale] = [0, 1].map(|column| {
            root_mean_square(columns[column].iter().zip(roots).map(|(value, root)| value * root))
        });
        let least = Interval::of(columns[0].iter().copied()).error_scale(size);
        let is_level = least < negligible * scale && (parts.len() > 1 || least < size);
        let found = if is_level { scale } else { least };
        offset = offset.max(size / found);
        found
    };
    (parts.ids().map(of_unknown).collect(), offset)
}

/// L as a row for each function of each unknown, and the residuals that belong to its columns.
fn assemble(basis: &Basis, relations: Vec<Linearised>, unknowns: usize) -> (Matrix<f64>, Vec<f64>) {
    let functions = basis.functions();
    let columns = relations.iter().map(|relation| relation.points.count()).sum();
    let mut matrix = Matrix::zeros(unknowns * functions, columns);
    let mut all = Vec::new();
    for Linearised { points, residuals, operators } in relations {
        for (unknown, operator) in operators.entries().filter(|(_, operator)| !operator.is_empty())
        {
            let block = matrix.view_mut().part(
                unknown.position() * functions..(unknown.position() + 1) * functions,
                all.len()..all.len() + points.count(),
            );
            basis.apply(unknown, operator, &points, block);
        }
        all.extend(&residuals[..points.count()]);
    }
    (matrix, all)
}

/// A row for each function of each unknown, with its weighted values.
fn values_of(basis: &Basis, unknowns: usize, points: &Points, roots: &[f64]) -> Matrix<f64> {
    let count = basis.functions();
    let mut functions = Matrix::zeros(unknowns * count, points.count());
    for unknown in UnknownId::all(unknowns) {
        let rows = functions
            .view_mut()
            .part(unknown.position() * count..(unknown.position() + 1) * count, 0..points.count());
        basis.apply(unknown, &[(Derivative::Value, roots.to_vec())], points, rows);
    }
    functions
}

/// L⁻¹ within the basis, from coordinates of a residual to values of each unknown's error.
struct Inverse {
    triangle: Matrix<f64>,
    functions: Matrix<f64>,
    unknowns: usize,
}

impl Inverse {
    /// Where a function's unknown lies among the values.
    fn share(&self, function: usize) -> std::ops::Range<usize> {
        let start = function * self.unknowns / self.functions.rows() * self.functions.columns();
        start..start + self.functions.columns()
    }

    fn values(&self, amounts: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.unknowns * self.functions.columns()];
        for (function, &amount) in amounts.iter().enumerate() {
            add_scaled(&mut values[self.share(function)], amount, self.functions.row(function));
        }
        values
    }

    /// The largest singular value, by power iteration.
    fn largest_gain(&self) -> f64 {
        let mut coordinates = vec![1.0; self.functions.rows()];
        let mut gain = 0.0;
        for _ in 0..POWER_ITERATIONS {
            let length = norm(&coordinates);
            coordinates.iter_mut().for_each(|entry| *entry /= length);
            solve_upper(self.triangle.view(), &mut coordinates);
            let values = self.values(&coordinates);
            gain = norm(&values);
            for (function, entry) in coordinates.iter_mut().enumerate() {
                *entry = dot(self.functions.row(function), &values[self.share(function)]);
            }
            solve_upper_transposed(self.triangle.view(), &mut coordinates);
        }
        gain
    }
}
