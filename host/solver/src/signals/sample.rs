//! The outputs of a problem with signals at one frequency, from one steady solve.

use hcpinn_algebra::root_mean_square;
use hcpinn_model::Model;
use hcpinn_model::dynamics::{Response, worst_share};
use hcpinn_problem::Budget;
use hcpinn_problem::expr::Expr;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Signals, sampling};
use hcpinn_tiles::{Pass, Refinement, Statement};
use num_complex::Complex64;
use rayon::prelude::*;

use crate::tiled::Watching;
use crate::{Field, Observer};

/// By the number of coordinates: the error that is enough, and the share of a whole solve's work that one frequency may take.
const EFFORTS: [(f64, f64); 3] = [(1e-10, 0.01), (1e-5, 0.07), (1e-3, 0.1)];
/// A solve that takes more multiply-adds than this is kept, and the frequencies near it reuse its mesh and its estimate.
const COSTLY: f64 = 2e9;
/// So many are solved side by side, whatever the threads.
const TOGETHER: usize = 2;
const POINTS_FOR_A_SIZE: usize = 512;

pub struct Sample {
    /// As a `Response` has them.
    pub entries: Vec<Complex64>,
    /// For each unknown, its size and its estimated error.
    pub unknowns: Vec<[f64; 2]>,
}

pub struct Sampler<'a> {
    signals: &'a Signals,
    observer: &'a dyn Observer,
    /// The least of the outputs' scales over their sizes. The solves' errors must be that much smaller.
    offset: f64,
    meshes: Vec<AdaptedMesh>,
    /// How many frequencies fit in the memory at once.
    side_by_side: usize,
    /// In multiply-adds.
    pub work: f64,
}

/// A costly solve, whose mesh other frequencies start from.
struct AdaptedMesh {
    radians: f64,
    pass: Pass,
    budget: Budget,
    /// The last estimate that was made on this mesh, and the `error_indicator` of that solve.
    unknowns: Vec<[f64; 2]>,
    error_indicator: f64,
}

#[derive(Default)]
struct Solved {
    sample: Option<Sample>,
    mesh: Option<AdaptedMesh>,
    work: f64,
}

impl<'a> Sampler<'a> {
    pub fn new(signals: &'a Signals, steady: &Response, observer: &'a dyn Observer) -> Self {
        let [sizes, scales] = steady.sizes_and_scales(1.0);
        let offset = 1.0 / worst_share(&sizes, &scales).clamp(1.0, 1e3);
        Self { signals, observer, offset, meshes: Vec::new(), side_by_side: 1, work: 0.0 }
    }

    /// `None` where the solve failed, or was interrupted.
    pub fn at(&mut self, frequencies: &[f64]) -> Vec<Option<Sample>> {
        let mut samples = Vec::new();
        for together in frequencies.chunks(TOGETHER) {
            let solve = |&radians: &f64| self.solve(radians).unwrap_or_default();
            let each = together.chunks(self.side_by_side);
            let solved = Vec::from_iter(
                each.flat_map(|at_once| at_once.par_iter().map(solve).collect::<Vec<_>>()),
            );
            for Solved { sample, mesh, work } in solved {
                samples.push(sample);
                self.meshes.extend(mesh);
                self.work += work;
            }
            let fit = |mesh: &AdaptedMesh| mesh.pass.side_by_side(mesh.budget);
            self.side_by_side = self.meshes.iter().map(fit).min().unwrap_or(TOGETHER);
        }
        samples
    }

    fn solve(&self, radians: f64) -> Option<Solved> {
        self.observer.check().ok()?;
        let problem = self.signals.problem_at(radians).ok()?;
        let statement = Statement::new(&problem).ok()?;
        let (enough, share) = EFFORTS[problem.domain.coordinates() - 1];
        let enough = (self.offset * enough).max(problem.training.tolerance.unwrap_or(0.0));
        let watcher = Watching(self.observer);
        let mut refinement = Refinement::new(&statement, Vec::new(), enough, &watcher);
        refinement.effort *= share;

        let distance = |mesh: &AdaptedMesh| (mesh.radians / radians).max(radians / mesh.radians);
        let nearest = self.meshes.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        if let Some(mesh) = nearest
            && let Some(pass) = refinement.like(&mesh.pass, &watcher)
        {
            let more = (error_indicator(&pass) / mesh.error_indicator).max(1.0);
            let model = Model::on_tiles(problem, refinement.tiled(&pass).swap_remove(0));
            let unknowns =
                (mesh.unknowns.iter().zip(sizes(&model))).map(|(&[size, error], new_size)| {
                    [new_size, if size > 0.0 { more * error * new_size / size } else { error }]
                });
            let sample = sample(&model, unknowns.collect());
            let mesh =
                Some(AdaptedMesh { radians, pass, unknowns: mesh.unknowns.clone(), ..*mesh });
            return Some(Solved { sample, mesh, work: refinement.work.spent() });
        }

        let is_enough = |pass: &Pass| {
            let is_within = |[size, error]: &[f64; 2]| *error <= enough * size;
            !pass.is_doubtful() && unknowns(pass).is_some_and(|all| all.iter().all(is_within))
        };
        while !self.observer.is_interrupted()
            && !refinement.best().is_some_and(is_enough)
            && refinement.take_pass(&watcher).is_some()
        {}
        let pass =
            refinement.best().filter(|pass| !pass.is_free() && !self.observer.is_interrupted());
        let sample = pass.and_then(|pass| {
            sample(
                &Model::on_tiles(problem, refinement.tiled(pass).swap_remove(0)),
                unknowns(pass)?,
            )
        });
        let work = refinement.work.spent();
        let mesh = refinement.into_best().zip(sample.as_ref()).filter(|_| work > COSTLY);
        let mesh = mesh.map(|(pass, sample)| AdaptedMesh {
            radians,
            budget: statement.budget,
            error_indicator: error_indicator(&pass),
            // The solves that reuse it are to do about as well as it did.
            pass: Pass {
                tolerance: (1.5 * pass.solution.worst).clamp(pass.tolerance / 10.0, pass.tolerance),
                ..pass
            },
            unknowns: sample.unknowns.clone(),
        });
        Some(Solved { sample, mesh, work })
    }
}

/// A pass's worst residual times its gain, to which its error is about proportional.
fn error_indicator(pass: &Pass) -> f64 {
    pass.solution.worst.max(f64::EPSILON) * pass.solution.gain()
}

fn sample(model: &Model, unknowns: Vec<[f64; 2]>) -> Option<Sample> {
    let parts = entries(model, &model.problem.followed());
    let entries =
        Vec::from_iter(parts.chunks(2).flat_map(|parts| {
            parts[0].iter().zip(&parts[1]).map(|(&re, &im)| Complex64::new(re, im))
        }));
    entries
        .iter()
        .all(|entry| (entry.re + entry.im).is_finite())
        .then_some(Sample { entries, unknowns })
}

/// A part of an unknown that is next to nothing may be wrong by much of itself, so its two parts count together.
fn unknowns(pass: &Pass) -> Option<Vec<[f64; 2]>> {
    let estimate = pass.estimate.as_ref()?;
    let parts = estimate.norms.as_chunks::<2>().0.iter().zip(estimate.errors.as_chunks::<2>().0);
    Some(parts.map(|both| [both.0, both.1].map(|&[re, im]| libm::hypot(re, im))).collect())
}

/// The root mean square of each unknown, whose two parts count together.
fn sizes(model: &Model) -> Vec<f64> {
    let problem = &model.problem;
    let parts = Vec::from_iter(problem.unknowns().ids().map(|part| problem.graph().unknown(part)));
    let points = sampling::candidates(&problem.domain, POINTS_FOR_A_SIZE, 0);
    let size = |values: &Vec<f64>| root_mean_square(values.iter().copied());
    let columns = Field::columns(&model, &parts, &points);
    columns.as_chunks().0.iter().map(|[re, im]| libm::hypot(size(re), size(im))).collect()
}

/// For each root: its value with every signal at the middle of its range, and what the upper end of each adds.
pub fn entries(model: &Model, roots: &[Expr]) -> Vec<Vec<f64>> {
    let domain = &model.problem.domain;
    let first = domain.coordinates();
    let points =
        Points::from_fn(domain.dimension(), 1 + domain.dimension() - first, |column, axis| {
            domain.axes[axis].at(if column > 0 && axis + 1 == first + column { 1.0 } else { 0.5 })
        });
    let mut columns = Field::columns(&model, roots, &points);
    for values in &mut columns {
        let middle = values[0];
        values[1..].iter_mut().for_each(|value| *value -= middle);
    }
    columns
}
