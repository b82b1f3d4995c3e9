//! Makes the tiles anew for the values that a fit has reached, until those no longer move. The first are rough, and so cheap.

use hcpinn_tiles::Refinement;

use super::{Fitting, NEAR, ParameterFit};
use crate::tiled::{Run, functions};

const MOST_MESHES: usize = 6;
/// The first tiles are made to this error, and the later ones to that.
const ROUGH_ENOUGH: f64 = 1e-3;
const FINE_ENOUGH: f64 = 1e-7;

impl Run<'_> {
    /// Leaves the tiles at the fitted values.
    pub(in crate::tiled) fn fit(&mut self) -> ParameterFit {
        let mut fit = self.fit_nearby();
        self.refine_to(FINE_ENOUGH);
        let outcome = self.search_for_other_minima();
        if !self.is_stopped()
            && let Some(values) = outcome.better
        {
            self.start_from(values);
            fit = self.fit_nearby();
        }
        ParameterFit { rival: outcome.rival, ..fit }
    }

    /// A fit that is cut short has no standing, however well its equations are solved.
    fn is_stopped(&mut self) -> bool {
        if self.watcher.0.is_interrupted() {
            self.was_interrupted = true;
            self.objection.get_or_insert_with(|| {
                (
                    "it was stopped before the fit had settled".into(),
                    "run it again with more time".into(),
                )
            });
        }
        self.was_interrupted
    }

    /// The minimum that the present values lead down to.
    fn fit_nearby(&mut self) -> ParameterFit {
        let mut fit = None;
        for mesh in 0..MOST_MESHES {
            let enough = if mesh == 0 { ROUGH_ENOUGH } else { FINE_ENOUGH };
            self.refine_to(enough);
            if let Some(values) =
                functions::with_ranges(&self.model(), self.measurements, mesh == 0)
                    .filter(|_| mesh < MOST_MESHES / 2 && !self.is_stopped())
            {
                self.start_from(values);
                self.refine_to(enough);
            }
            let fitting = Fitting::new(self);
            let Some((values, found)) = fitting.descend().filter(|_| self.objection.is_none())
            else {
                break;
            };
            let is_near = fitting.change(&self.refinement.fitted, &values) < NEAR
                && (mesh > 0 || self.has_reached(FINE_ENOUGH));
            fit = Some(found);
            // New tiles could not be solved any more.
            if self.is_stopped() {
                break;
            }
            self.start_from(values);
            if is_near {
                break;
            }
        }
        let why = if self.is_stopped() {
            "the run was stopped"
        } else {
            "the problem could not be solved near its guess"
        };
        fit.filter(|_| !self.was_interrupted).unwrap_or_else(|| ParameterFit {
            standard_errors: vec![Err(why); self.problem.fitted.len()],
            bands: self
                .problem
                .functions
                .iter()
                .map(|function| {
                    functions::band(&self.model(), function, |each| vec![f64::INFINITY; each.len()])
                })
                .collect(),
            scatter_of_outputs: vec![f64::INFINITY; self.problem.outputs.len()],
            rival: None,
        })
    }

    pub(in crate::tiled) fn has_reached(&self, error: f64) -> bool {
        self.refinement.best().is_some_and(|pass| pass.error() <= error)
    }

    fn refine_to(&mut self, error: f64) {
        while !self.has_reached(error) && self.take_pass() {}
    }

    pub(in crate::tiled) fn start_from(&mut self, values: Vec<f64>) {
        self.refinement =
            Refinement::new(self.statement, values, self.refinement.enough_residual, &self.watcher);
    }
}
