//! Which discretisations solve a problem, and in which order.

use crate::grid::{Fourier, Grids, Volumes};
use crate::hybrid::{Hybrid, Probe, Windows};
use crate::least_squares::LeastSquares;
use crate::refinement::{Discretisation, Method, Refinement};
use crate::statement::Statement;
use crate::work::Watcher;

const ROUGH_ENOUGH_FOR_A_KINK: f64 = 1e-6;

type Boxed<'a> = Box<dyn Discretisation + 'a>;

impl<'a> Refinement<'a> {
    /// The passes stop early once the held-out residual is under `enough_residual`.
    pub fn new(
        statement: &'a Statement,
        fitted: Vec<f64>,
        enough_residual: f64,
        watcher: &dyn Watcher,
    ) -> Self {
        let patient = |build| Method { build, is_hurried: false };
        let mut methods = Vec::new();
        // On a line, tiles are as quick for a linear problem, and reach many more digits of one that starts with a kink.
        let suits = |form| {
            let is_smooth = || {
                enough_residual >= ROUGH_ENOUGH_FOR_A_KINK
                    || Fourier { statement, form }.has_a_smooth_start()
            };
            statement.orders.len() > 2 || (!statement.is_linear() && is_smooth())
        };
        if statement.spectral_form.as_ref().is_some_and(suits) {
            methods.push(patient(fourier));
        }
        if statement.line_form.as_ref().is_some_and(|form| form.is_needed) {
            return Self::by_turns(
                &[patient(volumes)],
                statement,
                (fitted, enough_residual),
                watcher,
            );
        }
        // Only a solve shows whether a front forms, and tiles are far better where none does.
        if statement.line_form.is_some() {
            methods.extend([
                Method { build: elements, is_hurried: !statement.is_a_line() },
                patient(volumes),
            ]);
        }
        let has_elements = statement.orders.len() <= 3 || statement.can_be_stepped();
        let have_had_their_turn = statement.line_form.is_some() && statement.is_a_line();
        if methods.is_empty() || (has_elements && !have_had_their_turn) {
            methods.push(patient(elements));
        }
        Self::by_turns(&methods, statement, (fitted, enough_residual), watcher)
    }
}

fn fourier<'a>(statement: &'a Statement, _: &[f64], _: &dyn Watcher) -> Boxed<'a> {
    let form = statement.spectral_form.as_ref().expect("it is chosen only with one");
    Box::new(Grids::new(statement, Fourier { statement, form }))
}

fn volumes<'a>(statement: &'a Statement, _: &[f64], _: &dyn Watcher) -> Boxed<'a> {
    let form = statement.line_form.as_ref().expect("it is chosen only with one");
    Box::new(Grids::new(statement, Volumes { statement, form }))
}

fn elements<'a>(statement: &'a Statement, fitted: &[f64], watcher: &dyn Watcher) -> Boxed<'a> {
    match hybrid(statement, Probe { fitted, watcher }) {
        Some(hybrid) => match Windows::new(&hybrid) {
            Some(windows) => Box::new(windows),
            None => Box::new(hybrid),
        },
        None => Box::new(LeastSquares::new(statement)),
    }
}

/// Least squares reaches rounding sooner on a smooth problem in a plane, and can say what is wrong with an ill-posed one.
/// It cannot hold a contact or a mesh, and loses flux at a singular corner. It runs out of memory in three coordinates,
/// and needs several times as much where a curve parts two materials, or bounds several unknowns.
fn hybrid<'a>(statement: &'a Statement, probe: Probe) -> Option<Hybrid<'a>> {
    let in_space = statement.of_space();
    let form = in_space.weak_form.as_ref().ok()?;
    let hybrid = Hybrid::new(statement, form, probe);
    // Least squares needs no spring for a roller.
    let is_able = hybrid.is_well_posed && (!form.has_a_roller || in_space.orders.len() > 2);
    let is_costly = in_space.orders.len() > 2
        || !in_space.interfaces.is_empty()
        || (statement.unknowns > 1 && !in_space.geometry.oblique.is_empty());
    let has_corners = in_space.planes.iter().filter(|planes| !planes.is_empty()).count() > 1;
    let is_better = || match form.timetable {
        Some(_) => {
            is_costly
                || has_corners
                || form.totals.is_some()
                || hybrid.follows_detail_in_time(probe)
        }
        None => {
            is_costly || hybrid.follows_a_strong_flow(probe) || hybrid.resolves_a_singularity(probe)
        }
    };
    (hybrid.is_needed() || (is_able && is_better())).then_some(hybrid)
}
