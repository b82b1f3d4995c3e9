//! The engine itself: sections of rows, one below another.

use std::ops::Range;

use hcpinn_algebra::{Float, dot};
use hcpinn_core::Real;
use hcpinn_model::Networks;
use hcpinn_problem::points::Points;

use super::plan::Plan;
use super::record::{Group, Record};
use super::section::{Route, Section};

/// Evaluates some plans, each on points of its own, for any weights. It allocates on first use only.
///
/// Each point is a row. A plan's rows start on a new line, and those that this skips are zero.
pub struct Engine<T> {
    pub(super) networks: Networks,
    pub(super) sections: Vec<Section<T>>,
    pub(super) groups: Vec<Group<T>>,
    /// For each route, one for each block, for the kernel.
    pub(super) records: Vec<Vec<Record<T>>>,
}

impl<T: Float> Engine<T> {
    pub fn new(networks: &Networks, plan: Plan, points: &Points) -> Self {
        Self::stacked(networks, [(plan, points)])
    }

    pub fn stacked<'a>(
        networks: &Networks,
        plans: impl IntoIterator<Item = (Plan, &'a Points)>,
    ) -> Self {
        let mut sections: Vec<Section<T>> = Vec::new();
        for (plan, points) in plans {
            let first_row =
                sections.last().map_or(0, |before| before.rows.end.next_multiple_of(T::LINE));
            sections.push(Section::new(networks, plan, points, first_row));
        }
        Self { networks: networks.clone(), sections, groups: Vec::new(), records: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.sections.last().map_or(0, |last| last.rows.end)
    }

    pub fn plans(&self) -> usize {
        self.sections.len()
    }

    /// The rows of one plan.
    pub fn rows_of(&self, plan: usize) -> Range<usize> {
        self.sections[plan].rows.clone()
    }

    pub fn weight_count(&self) -> usize {
        self.networks.weight_count()
    }

    /// The sum of the squares, over the number of the first plan's points.
    pub fn loss(&self, residuals: &[T]) -> f64 {
        dot(residuals, residuals).to_f64() / self.rows_of(0).len() as f64
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = Route<'_, T>> {
        self.sections.iter().flat_map(Section::routes)
    }

    /// The multiply-adds in one forward pass over all the points.
    pub fn work_per_pass(&self) -> f64 {
        let work = |route: Route<T>| {
            (route.section.rows.len() * route.branch.channels()) as f64 * route.weights.len() as f64
        };
        self.routes().map(work).sum()
    }

    /// Writes the outputs, row by row. Stacked plans have one each.
    pub fn evaluate<U: Real>(&self, weights: &[T], outputs: &mut [U]) {
        let per_row = outputs.len() / self.rows().max(1);
        outputs.fill(U::ZERO);
        for section in &self.sections {
            assert_eq!(per_row, section.plan.outputs());
            section.evaluate(
                weights,
                &mut outputs[section.rows.start * per_row..section.rows.end * per_row],
            );
        }
    }

    /// The outputs, row by row.
    pub fn outputs(&self, weights: &[T]) -> Vec<f64> {
        let mut outputs = vec![0.0; self.rows() * self.sections[0].plan.outputs()];
        if !outputs.is_empty() {
            self.evaluate(weights, &mut outputs);
        }
        outputs
    }
}
