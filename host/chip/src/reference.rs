//! What an export follows: some unknowns or outputs of a model, as functions of the inputs that they depend on.

use hcpinn_core::Math;
use hcpinn_model::{Assessment, Columns, Model, error_scale};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::{Expr, Interval, Over, Program};
use hcpinn_problem::format::rounded;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, sampling};
use hcpinn_solver::Field;

use crate::counted::Counted;
use crate::probes::{LocalSearch, Probes, worst};
use crate::{Arithmetic, OutputError, chosen};

/// So many evenly spread points check an export, beside those that follow the model.
const PROBES: usize = 40_000;
/// An output that varies by no more than so many times its error is a constant, if that is under this share of its size.
const CONSTANT_IN_ERRORS: f64 = 8.0;
const CONSTANT_OF_THE_SIZE: f64 = 1e-6;
/// One that is under this share of what a change of the unknowns would make of it is zero.
const ZERO: f64 = 1e-9;
/// An output's derivatives are differences over this share of each range.
const DIFFERENCE: f64 = 1e-3;
/// A table's error goes by the curvature over this share.
const CELL: f64 = 1.0 / 64.0;

pub struct Reference<'a> {
    pub model: &'a Model,
    pub names: Vec<String>,
    pub roots: Vec<Expr>,
    /// Among the model's.
    pub inputs: Vec<usize>,
    pub axes: Vec<Axis>,
    is_the_unknowns: bool,
    /// With each root's extremes among them.
    pub probes: Probes,
    /// For each root: its values at the probes, the largest of them in size, and the solution's error in it.
    pub at_probes: Vec<Vec<f64>>,
    pub sizes: Vec<f64>,
    pub errors: Vec<OutputError>,
}

/// What a check of one root found.
pub struct Misses {
    pub largest: f64,
    /// Where that is, in words.
    pub place: String,
    /// Where each local search ended.
    pub maxima: Points,
    pub at_probes: Vec<f64>,
}

impl<'a> Reference<'a> {
    /// With no names, of the unknowns.
    pub fn new(model: &'a Model, wanted: &[String], assessment: Assessment) -> Result<Self> {
        let problem = &model.problem;
        let unknowns = problem
            .unknowns()
            .entries()
            .map(|(id, name)| (name.clone(), problem.graph().unknown(id)));
        let (known, roots): (Vec<_>, Vec<_>) =
            unknowns.chain(problem.outputs.iter().cloned()).unzip();
        let places = chosen(if wanted.is_empty() { problem.unknowns() } else { wanted }, &known)?;
        let roots = Vec::from_iter(places.iter().map(|&place| roots[place]));
        if places.iter().any(|&place| place < problem.unknowns().len()) {
            model.check_field()?;
        }
        let matters =
            |axis: &usize| roots.iter().any(|&root| problem.inputs_of(root).contains(axis));
        let names = Vec::from_iter(places.iter().map(|&place| known[place].clone()));
        let inputs = Vec::from_iter((0..problem.domain.dimension()).filter(matters));
        if inputs.is_empty() {
            let value = Field::values(&model, roots[0], &sampling::centre(&problem.domain))[0];
            return Err(Error::input(format!("`{}` depends on no input: it is just {}", names[0], rounded(value, 12)))
                .help("give a range to each parameter that it should depend on, as in `k = [0.5, 4]`, and solve again"));
        }
        let mut probes = Probes::new(model, &roots, &inputs, affordable(model, &roots, PROBES));
        let mut at_probes = Field::columns(&model, &roots, &probes.points);
        for (index, &root) in roots.iter().enumerate() {
            let search = LocalSearch { starts: 3, extra_starts: 0, ..LocalSearch::FOR_A_MAXIMUM };
            let values = |points: &Points| Field::values(&model, root, points);
            let extremes = probes.extremes(&problem.domain, &at_probes[index], search, values);
            let at_extremes = Field::columns(&model, &roots, &extremes.points);
            at_probes.iter_mut().zip(at_extremes).for_each(|(all, more)| all.extend(more));
            probes.add(&extremes);
        }
        let spans =
            Vec::from_iter(at_probes.iter().map(|values| {
                Interval::of(values.iter().copied().filter(|value| value.is_finite()))
            }));
        let errors = roots.iter().zip(&spans);
        Ok(Self {
            errors: errors
                .map(|(&root, &span)| solution_error(model, root, span, assessment))
                .collect(),
            sizes: spans.into_iter().map(size).collect(),
            is_the_unknowns: places.iter().copied().eq(0..problem.unknowns().len()),
            axes: inputs.iter().map(|&input| problem.domain.axes[input].clone()).collect(),
            model,
            names,
            roots,
            inputs,
            probes,
            at_probes,
        })
    }

    /// Point by point, at points of the model's whole domain.
    pub fn values(&self, points: &Points) -> Vec<f64> {
        Columns::<f64>::compile(self.model, self.model.problem.graph(), &self.roots, Math::Exact)
            .evaluate(points)
    }

    pub fn projected(&self, points: &Points) -> Points {
        Points::from_fn(self.inputs.len(), points.count(), |index, input| {
            points.point(index)[self.inputs[input]]
        })
    }

    /// So many points, or fewer where each costs an integral or a scan.
    pub fn affordable(&self, count: usize) -> usize {
        affordable(self.model, &self.roots, count)
    }

    /// For each point and root: its value, its gradient and its Hessian.
    pub fn jets(&self, points: &Points) -> Vec<f64> {
        if self.is_the_unknowns {
            return Columns::<f64>::jet(self.model, 2, Math::Exact).evaluate(points);
        }
        let inputs = 0..self.inputs.len();
        let at = |moves: &[(usize, f64)]| self.values(&self.moved(points, moves, DIFFERENCE));
        let unit = |input: usize| {
            2.0 * DIFFERENCE * self.model.problem.domain.axes[self.inputs[input]].length()
        };
        let difference = |high: Vec<f64>, low: Vec<f64>, input| {
            Vec::from_iter(high.iter().zip(low).map(|(high, low)| (high - low) / unit(input)))
        };
        let slope = |i, first: &[(usize, f64)]| {
            difference(at(&[first, &[(i, 1.0)]].concat()), at(&[first, &[(i, -1.0)]].concat()), i)
        };
        let pairs = inputs.clone().flat_map(|i| inputs.clone().map(move |j| (i, j)));
        let second =
            pairs.map(|(i, j)| difference(slope(i, &[(j, 1.0)]), slope(i, &[(j, -1.0)]), j));
        let all = Vec::from_iter(
            [at(&[])].into_iter().chain(inputs.clone().map(|i| slope(i, &[]))).chain(second),
        );
        (0..all[0].len()).flat_map(|index| all.iter().map(move |entries| entries[index])).collect()
    }

    /// Points clear of the faces by enough for `jets`.
    pub fn points_for_jets(&self, count: usize) -> Points {
        let domain = &self.model.problem.domain;
        match self.is_the_unknowns {
            true => sampling::held_out_near_faces(domain, count).0,
            false => self.clear_of_faces(
                sampling::held_out(domain, self.affordable(count / 4)),
                2.0 * DIFFERENCE,
            ),
        }
    }

    fn clear_of_faces(&self, mut points: Points, share: f64) -> Points {
        let axes = &self.model.problem.domain.axes;
        for point in points.iter_mut() {
            point
                .iter_mut()
                .zip(axes)
                .for_each(|(x, axis)| *x = x.clamp(axis.at(share), axis.at(1.0 - share)));
        }
        points
    }

    fn moved(&self, points: &Points, moves: &[(usize, f64)], share: f64) -> Points {
        let mut moved = points.clone();
        for &(input, direction) in moves {
            let axis = self.inputs[input];
            let step = direction * share * self.model.problem.domain.axes[axis].length();
            moved.iter_mut().for_each(|point| point[axis] += step);
        }
        moved
    }

    pub fn counted<'b>(&'b self, root: usize, trial: &'b Program) -> Counted<'b> {
        Counted { trial, axes: &self.axes, scale: self.errors[root].scale }
    }

    /// The shortest digits of an `f32`, as `eval` prints them, may be this far from it, over the root's scale.
    pub fn last_digit(&self, root: usize, precision: Arithmetic) -> f64 {
        let half_a_place =
            libm::ldexp(f64::from(f32::EPSILON) / 2.0, libm::ilogb(self.sizes[root]));
        if precision == Arithmetic::F32 { half_a_place / self.errors[root].scale } else { 0.0 }
    }

    /// The probes that count, as the export's inputs.
    pub fn for_rounding(&self, root: usize, trial: &Program) -> Points {
        let points = self.projected(&self.probes.points);
        let counts = self.counted(root, trial).at(&points, &self.at_probes[root]);
        points.filter(|index| counts[index])
    }

    /// How far a network's values are from one root's, over its scale. `values` gives them from the export's inputs.
    pub fn check(
        &self,
        root: usize,
        trial: &Program,
        values: impl Fn(&Points) -> Vec<f64>,
    ) -> Misses {
        let errors = |points: &Points, expected: &[f64]| {
            let points = self.projected(points);
            let pairs = values(&points)
                .into_iter()
                .zip(expected)
                .zip(self.counted(root, trial).at(&points, expected));
            let error = |((found, expected), counts): ((f64, &f64), bool)| match counts {
                true if found.is_nan() => f64::INFINITY,
                true => (found - expected).abs() / self.errors[root].scale,
                false => 0.0,
            };
            Vec::from_iter(pairs.map(error))
        };
        let at_probes = errors(&self.probes.points, &self.at_probes[root]);
        let domain = &self.model.problem.domain;
        let (errors, Probes { points: maxima, .. }) =
            self.probes.maxima(domain, &at_probes, LocalSearch::FOR_A_MAXIMUM, |points| {
                errors(points, &self.column(root, points))
            });
        let largest = worst(&errors, 1)[0];
        let place =
            domain.describe_along(maxima.point(largest), |axis| self.inputs.contains(&axis));
        Misses { largest: errors[largest], place, maxima, at_probes }
    }

    /// The entries of an even multilinear table with this error, going by the roots' curvature along each input.
    pub fn table_entries(&self, error: f64, points: &Points) -> f64 {
        let points = self.clear_of_faces(points.clone(), CELL);
        let middle = self.values(&points);
        // What a cell as wide as the whole range would miss at its middle, over the error.
        let bends = Vec::from_iter((0..self.inputs.len()).map(|input| {
            let [below, above] =
                [-1.0, 1.0].map(|side| self.values(&self.moved(&points, &[(input, side)], CELL)));
            let bend = |index: usize| {
                (below[index] - 2.0 * middle[index] + above[index])
                    / (8.0 * CELL * CELL * error * self.errors[index % self.roots.len()].scale)
            };
            Vec::from_iter(
                (0..middle.len()).map(bend).map(|bend| if bend.is_finite() { bend } else { 0.0 }),
            )
        }));
        fewest_entries(&bends) * self.roots.len() as f64
    }

    pub fn column(&self, root: usize, points: &Points) -> Vec<f64> {
        Field::values(&self.model, self.roots[root], points)
    }
}

/// Of an even table that misses by at most 1. `bends` is, for each input and point, what one cell along that input would miss.
fn fewest_entries(bends: &[Vec<f64>]) -> f64 {
    let missed = |cells: &[f64]| {
        let at = |index: usize, sign: f64| {
            let inputs = bends.iter().zip(cells);
            inputs
                .map(|(bends, cells)| (sign * bends[index]).max(0.0) / (cells * cells))
                .sum::<f64>()
        };
        (0..bends[0].len()).map(|index| at(index, 1.0).max(at(index, -1.0))).fold(0.0, f64::max)
    };
    let entries = |cells: &[f64]| cells.iter().map(|cells| cells + 1.0).product::<f64>();
    // Each input alone needs at least these.
    let alone =
        |bends: &Vec<f64>| bends.iter().fold(1.0, |most, bend| bend.abs().sqrt().ceil().max(most));
    let mut cells = Vec::from_iter(bends.iter().map(alone));
    let more = |cells: &f64| (1.03 * cells).ceil();
    while missed(&cells) > 1.0 {
        let refined = |input: usize| {
            let mut finer = cells.clone();
            finer[input] = more(&cells[input]);
            let gain = libm::log(missed(&finer) / missed(&cells));
            (gain / libm::log(entries(&finer) / entries(&cells)), finer)
        };
        cells = match (0..cells.len()).map(refined).min_by(|(a, _), (b, _)| a.total_cmp(b)) {
            Some((slope, finer)) if slope < 0.0 => finer,
            _ => cells.iter().map(more).collect(),
        };
    }
    entries(&cells)
}

fn affordable(model: &Model, roots: &[Expr], count: usize) -> usize {
    let nesting = roots.iter().map(|&root| model.problem.graph().nesting(root)).max().unwrap_or(0);
    let graph = model.problem.graph();
    let scans =
        graph.nonlocals_in(roots).iter().any(|found| matches!(found.1.over, Over::Scan(..)));
    (count / [1, 4, 40, 200][nesting.min(3)] / if scans { 20 } else { 1 }).max(8)
}

fn size(values: Interval) -> f64 {
    values.high.max(-values.low).max(0.0)
}

/// What the solution's estimated error makes of a root that spans these values.
fn solution_error(
    model: &Model,
    root: Expr,
    values: Interval,
    assessment: Assessment,
) -> OutputError {
    let problem = &model.problem;
    let of_unknowns = assessment.estimated_max_error;
    if problem.unknowns().ids().any(|id| problem.graph().unknown(id) == root) {
        return OutputError::of_solution(error_scale(values), of_unknowns);
    }
    if let Some(interpolants) = model.interpolants() {
        let found = problem
            .outputs
            .iter()
            .zip(&interpolants.outputs)
            .find(|it| it.0.1 == root)
            .and_then(|it| *it.1);
        return OutputError::of_solution(
            error_scale(values),
            found.map_or(f64::INFINITY, |it| it[2] / error_scale(values)),
        );
    }
    let points = sampling::held_out(&problem.domain, 4);
    let response =
        hcpinn_solver::responses(model, &[root], &points).into_iter().fold(0.0, f64::max);
    let size = size(values);
    let scale = if size < ZERO * response {
        response
    } else if values.width()
        < (CONSTANT_IN_ERRORS * of_unknowns * response).min(CONSTANT_OF_THE_SIZE * size)
    {
        size
    } else {
        error_scale(values)
    };
    OutputError::of_solution(scale, of_unknowns * (response / scale).max(1.0))
}
