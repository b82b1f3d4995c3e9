//! The outputs of a problem with signals at one frequency, from one steady solve.

use hcpinn_model::Model;
use hcpinn_problem::Signals;
use hcpinn_problem::expr::Expr;
use hcpinn_problem::points::Points;
use hcpinn_tiles::{Ladder, Statement};
use num_complex::Complex64;

use crate::Field;
use crate::tiled::Watching;
use crate::train::Observer;

/// The held-out residual that is enough, by the number of coordinates.
const ENOUGH: [f64; 3] = [1e-10, 1e-6, 1e-4];
/// The share of a whole solve's work that one frequency may take.
const PATIENCE: f64 = 0.15;

pub struct Sample {
    /// As a `Response` has them.
    pub entries: Vec<Complex64>,
    /// The solve's estimate.
    pub error: f64,
    pub work: f64,
}

/// `None` if the solve failed, or was interrupted.
pub fn solve(signals: &Signals, radians: f64, observer: &dyn Observer) -> Option<Sample> {
    let problem = signals.problem_at(radians).ok()?;
    let statement = Statement::new(&problem).ok()?;
    let enough =
        ENOUGH[problem.domain.coordinates() - 1].max(problem.training.tolerance.unwrap_or(0.0));
    let mut ladder = Ladder::new(&statement, Vec::new(), enough);
    ladder.patience = PATIENCE;
    while !observer.is_interrupted() && ladder.climb(&Watching(observer)).is_some() {}
    let rung = ladder.best().filter(|rung| !rung.is_free() && !observer.is_interrupted())?;
    let estimate = rung.estimate.as_ref()?;
    // A part of an unknown that is next to nothing may be wrong by much of itself.
    let parts = estimate.sizes.as_chunks::<2>().0.iter().zip(estimate.errors.as_chunks::<2>().0);
    let error = parts
        .map(|(size, error)| libm::hypot(error[0], error[1]) / libm::hypot(size[0], size[1]))
        .fold(0.0, f64::max);
    let model = Model::on_tiles(problem, ladder.tiled(rung).swap_remove(0));
    let parts = entries(&model, &model.problem.followed());
    let entries = parts
        .chunks(2)
        .flat_map(|parts| parts[0].iter().zip(&parts[1]).map(|(&re, &im)| Complex64::new(re, im)));
    let entries = Vec::from_iter(entries);
    entries.iter().all(|entry| (entry.re + entry.im).is_finite()).then(|| Sample {
        entries,
        error,
        work: ladder.work.spent(),
    })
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
