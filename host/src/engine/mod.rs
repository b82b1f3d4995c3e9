//! Pushes the networks' values and derivatives through them for many points at once, and back.
//!
//! Points go in blocks of one SIMD line. Within a block, a layer's outputs are a matrix with a row
//! for each neuron and a line for each channel, so a layer is one product whatever the channels.

mod activation;
mod architecture;
mod gradient;
mod jacobian;
mod kernel;
mod layers;
mod layout;
mod pass;
mod plan;
mod record;
mod sample;
mod section;
mod tail;
mod terms;
#[cfg(test)]
mod tests;

pub use architecture::{Architecture, Layer, Networks};
pub use plan::Plan;

use std::ops::Range;

use hcpinn_core::Real;

use crate::linalg::{Float, dot};
use crate::points::Points;
use gradient::Group;
use record::Record;
use section::{Path, Section};

/// Evaluates some plans, each on points of its own, for any weights. It allocates on first use only.
///
/// Each point is a row. A plan's rows start on a new line, and those that this skips are zero.
pub struct Engine<T> {
    networks: Networks,
    sections: Vec<Section<T>>,
    groups: Vec<Group<T>>,
    /// For each path, one for each block, for the kernel.
    records: Vec<Vec<Record<T>>>,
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

    fn paths(&self) -> impl Iterator<Item = Path<'_, T>> {
        self.sections.iter().flat_map(Section::paths)
    }

    /// The multiply-adds in one forward pass over all the points.
    pub fn work_per_pass(&self) -> f64 {
        let work = |path: Path<T>| {
            (path.section.rows.len() * path.branch.channels()) as f64 * path.weights.len() as f64
        };
        self.paths().map(work).sum()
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
