//! A few blocks of points through the networks and the plan's programs, and back, on one thread.

use hcpinn_algebra::{Float, ViewMut, vectorised};
use hcpinn_core::Real;
use hcpinn_problem::expr::Program;

use super::layers::Layers;
use super::record::{Factors, Rows, Scratch};
use super::section::Route;

pub(super) struct Pass<'a, T> {
    /// Of the network that it differentiates by.
    layers: Layers<'a, T>,
    scratch: &'a mut Scratch<T>,
}

impl<'a, T: Float> Pass<'a, T> {
    /// Over the blocks from `first` on, as many as the record holds.
    pub fn new(
        route: Route<'a, T>,
        weights: &'a [T],
        first: usize,
        record: ViewMut<'a, T>,
        scratch: &'a mut Scratch<T>,
    ) -> Self {
        let plan = &route.section.plan;
        let blocks = first..first + record.columns() / route.span();
        scratch.channels.resize(blocks.len() * plan.channels() * T::LINE, 0.0);
        scratch.slots.resize(plan.values.ops.len().max(plan.seeds.ops.len()) * T::LINE, 0.0);
        Self { layers: Layers { route, weights, record, blocks }, scratch }
    }

    /// Writes the plan's outputs, point by point, as far as `outputs` reaches.
    pub fn forward<U: Real>(&mut self, outputs: &mut [U]) {
        let Layers { route: Route { section, branch, .. }, weights, .. } = self.layers;
        let blocks = self.layers.blocks.clone();
        self.layers.forward(&mut self.scratch.channels);
        for route in section.routes().filter(|other| other.branch.network != branch.network) {
            let record = route.room(&mut self.scratch.others, blocks.len());
            Layers { route, weights, record, blocks: blocks.clone() }
                .forward(&mut self.scratch.channels);
        }
        let values = &section.plan.values;
        let count = section.plan.outputs();
        for (block, outputs) in blocks.zip(outputs.chunks_mut(count * T::LINE)) {
            self.run(values, block);
            for index in 0..count {
                let line = values.output(index, T::LINE, &self.scratch.slots);
                for (point, &value) in outputs.chunks_exact_mut(count).zip(line) {
                    point[index] = U::from_f64(value);
                }
            }
        }
    }

    /// After `forward`: finds the output's derivative by each channel and fitted parameter, in one block.
    pub fn seed(&mut self, block: usize) {
        self.run(&self.layers.route.section.plan.seeds, block);
    }

    /// After `seed`: a line of one of those.
    pub fn seeds(&self, variable: usize) -> &[f64] {
        self.layers.route.section.plan.seeds.output(variable, T::LINE, &self.scratch.slots)
    }

    /// After `forward`: carries the output's derivative back, times `cotangent(point, channel)`,
    /// where the points count from this pass's first.
    pub fn reverse(&mut self, cotangent: impl Fn(usize, usize) -> f64) {
        let Route { section, branch, architecture, .. } = self.layers.route;
        let row = Rows::of(architecture, architecture.output_index()).adjoints.start;
        for (index, (block, columns)) in self.layers.by_block().enumerate() {
            self.seed(block);
            let lanes = self.layers.lanes(block);
            for (channel, line) in
                self.layers.record.row(row)[columns].chunks_exact_mut(T::LINE).enumerate()
            {
                let seeds = section.plan.seeds.output(
                    branch.first_channel + channel,
                    T::LINE,
                    &self.scratch.slots,
                );
                for (lane, adjoint) in line.iter_mut().enumerate() {
                    *adjoint = if lane < lanes {
                        T::from_f64(seeds[lane] * cotangent(index * T::LINE + lane, channel))
                    } else {
                        T::ZERO
                    };
                }
            }
        }
        self.layers.reverse();
    }

    /// A layer's inputs and adjoints in each block, after `reverse`.
    pub fn factors(&self, layer: usize) -> impl Iterator<Item = Factors<'_, T>> {
        let Layers { record, route, .. } = &self.layers;
        self.layers.by_block().map(move |(_, columns)| {
            Factors::of(record.view().part(0..record.rows(), columns), route.architecture, layer)
        })
    }

    /// Runs a program of a block's channels, the fitted parameters and its coefficients.
    fn run(&mut self, program: &Program, block: usize) {
        let section = self.layers.route.section;
        let Scratch { channels, slots, .. } = &mut *self.scratch;
        let coefficients =
            &section.sample.coefficients[block * section.plan.coefficients() * T::LINE..];
        let first_fitted = section.plan.channels();
        let first_coefficient = first_fitted + section.fitted.len();
        let channels = &channels[(block - self.layers.blocks.start) * first_fitted * T::LINE..];
        let weights = self.layers.weights;
        vectorised(
            #[inline(always)]
            || {
                program.run(
                    T::LINE,
                    slots,
                    #[inline(always)]
                    |input, lanes| {
                        let line = if input < first_fitted {
                            &channels[input * T::LINE..]
                        } else if input < first_coefficient {
                            return lanes
                                .fill(weights[section.fitted[input - first_fitted]].to_f64());
                        } else {
                            &coefficients[(input - first_coefficient) * T::LINE..]
                        };
                        lanes.copy_from_slice(&line[..T::LINE]);
                    },
                )
            },
        );
    }
}
