//! The kernel J Jᵀ without J: a layer's share is Σ (Z_c Z_c′ᵀ) ∘ (G_c G_c′ᵀ) over channels c, c′.
//! Only for a thin layer, such as the first or the last, is it cheaper to form its part of J.

use hcpinn_algebra::{Float, Matrix, Update, View, ViewMut, dispatch, gemm, product, syrk};
use hcpinn_model::Layer;
use rayon::prelude::*;

use super::jacobian::LayerRows;
use super::record::{Factors, Record, Rows};
use super::section::{Route, Section};
use super::stack::Engine;

impl<T: Float> Engine<T> {
    /// The bytes that `kernel` needs beside its result.
    pub fn kernel_bytes(&self) -> usize {
        let bytes = |route: Route<T>| {
            Rows::count(route.architecture) * route.section.blocks() * route.span() * size_of::<T>()
        };
        self.routes().map(bytes).sum()
    }

    /// About how many multiply-adds `kernel` spends on one entry.
    pub fn kernel_work_per_entry(&self) -> usize {
        let of_route = |route: Route<T>| -> usize {
            let factored =
                |layer: Layer| (layer.inputs + layer.outputs) * route.branch.channels().pow(2);
            route
                .architecture
                .layers()
                .map(|layer| if layer.is_thin() { layer.all().len() } else { factored(layer) })
                .sum()
        };
        self.sections[0].routes().map(of_route).sum()
    }

    /// The whole of J Jᵀ and the outputs, without the rows that pad a plan to a line. The first
    /// `sharing` plans have the same points, and their rows go point by point.
    pub fn whole_kernel(&mut self, weights: &[T], sharing: usize) -> (Matrix<T>, Vec<T>) {
        let mut matrix = Matrix::default();
        let mut values = vec![T::ZERO; self.rows()];
        self.kernel(weights, &mut values, &mut matrix);
        matrix.mirror_upper();
        if self.plans() == 1 {
            return (matrix, values);
        }
        let shared = (0..sharing * self.rows_of(0).len())
            .map(|row| self.rows_of(row % sharing).start + row / sharing);
        let rows = Vec::from_iter(
            shared.chain((sharing..self.plans()).flat_map(|plan| self.rows_of(plan))),
        );
        (
            Matrix::from_fn(rows.len(), rows.len(), |i, j| matrix.row(rows[i])[rows[j]]),
            rows.iter().map(|&row| values[row]).collect(),
        )
    }

    /// Writes the residuals, and the upper triangle of J Jᵀ.
    pub fn kernel(&mut self, weights: &[T], residuals: &mut [T], kernel: &mut Matrix<T>) {
        kernel.reset(self.rows(), self.rows());
        self.records.resize_with(self.routes().count(), Vec::new);
        let routes = self.sections.iter().flat_map(Section::routes).zip(&mut self.records);
        let views = Vec::from_iter(routes.map(|(route, records)| {
            records.resize_with(route.section.blocks(), Record::default);
            let blocks = records
                .par_iter_mut()
                .zip(residuals[route.section.rows.clone()].par_chunks_mut(T::LINE));
            let views = blocks.enumerate().map(|(block, (record, residuals))| {
                record.fill(route, weights, (block, 1), residuals, |_, _| 1.0).into_view()
            });
            (route, views.collect::<Vec<_>>())
        }));
        let recorded = Vec::from_iter(views.iter().map(|(route, views)| (*route, &views[..])));
        for (index, &right) in recorded.iter().enumerate() {
            let same_network = recorded[..=index]
                .iter()
                .filter(|left| left.0.branch.network == right.0.branch.network);
            same_network.for_each(|&left| add_network(kernel, left, right));
        }

        let first = self.networks.fitted_weights().start;
        if self.sections.iter().any(|section| !section.fitted.is_empty()) {
            let mut slopes = Matrix::zeros(self.rows(), self.networks.fitted);
            for section in &self.sections {
                section.visit_fitted(weights, |row, weight, slope| {
                    slopes.row_mut(row)[weight - first] = T::from_f64(slope)
                });
            }
            syrk(kernel.view_mut(), Update::Add, slopes.view());
        }
    }
}

/// A route, and the record of each of its blocks.
type Recorded<'a, T> = (Route<'a, T>, &'a [View<'a, T>]);

fn factors<T: Float>(
    (route, records): Recorded<'_, T>,
    layer: usize,
    block: usize,
) -> Factors<'_, T> {
    Factors::of(records[block], route.architecture, layer)
}

/// Adds one network's share of the kernel between the rows of two sections.
fn add_network<T: Float>(kernel: &mut Matrix<T>, left: Recorded<T>, right: Recorded<T>) {
    let rows = left.0.section.rows.clone();
    let columns = right.0.section.rows.clone();
    let points = rows.len();
    let is_diagonal = rows == columns;
    let layers = || right.0.architecture.layers().enumerate();
    for (layer, _) in layers().filter(|(_, layer)| layer.is_thin()) {
        let target = kernel.view_mut().part(rows.clone(), columns.clone());
        let jacobian = jacobian_part(right, layer);
        if is_diagonal {
            syrk(target, Update::Add, jacobian.view().transposed());
        } else {
            gemm(
                target,
                Update::Add,
                jacobian_part(left, layer).view().transposed(),
                jacobian.view(),
            );
        }
    }

    // A strip of several blocks uses each block on the left for longer, once that is fetched.
    let span = right.0.span();
    let wide = (right.0.section.blocks() / 16).clamp(1, 2);
    kernel.view_mut().part(rows, columns).par_tiles(points, wide * T::LINE).rev().for_each(
        |(_, column, mut strip)| {
            let blocks = column / T::LINE..(column + strip.columns()).div_ceil(T::LINE);
            let [mut inputs, mut adjoints] =
                [(); 2].map(|()| Gram::new(left.0.span(), blocks.len() * span));
            for (layer, _) in layers().filter(|(_, layer)| !layer.is_thin()) {
                let strip_factors = || blocks.clone().map(|block| factors(right, layer, block));
                inputs.set_right(strip_factors().map(|factors| factors.inputs));
                adjoints.set_right(strip_factors().map(|factors| factors.adjoints));
                for other in 0..if is_diagonal { blocks.end } else { left.0.section.blocks() } {
                    let left = factors(left, layer, other);
                    let grams = [inputs.with(left.inputs), adjoints.with(left.adjoints)];
                    for block in 0..blocks.len() {
                        let within = |block: usize, end: usize| {
                            block * T::LINE..end.min((block + 1) * T::LINE)
                        };
                        let [inputs, adjoints] = grams.map(|gram| {
                            gram.part(0..gram.rows(), block * span..(block + 1) * span)
                        });
                        let columns = within(block, strip.columns());
                        add_channel_pairs(
                            strip.reborrow().part(within(other, points), columns),
                            inputs,
                            adjoints,
                        );
                    }
                }
            }
        },
    );
}

/// One layer's rows of Jᵀ.
fn jacobian_part<T: Float>(recorded: Recorded<T>, layer: usize) -> Matrix<T> {
    let weights = recorded.0.architecture.layer(layer).all().len();
    let mut part = Matrix::zeros(weights, recorded.0.section.rows.len());
    part.padded_mut().par_tiles(weights, T::LINE).for_each(|(_, column, target)| {
        dispatch(LayerRows { factors: factors(recorded, layer, column / T::LINE), target });
    });
    part
}

/// Products of a strip's columns with those of a block.
struct Gram<T> {
    right: Matrix<T>,

    result: Matrix<T>,
}

impl<T: Float> Gram<T> {
    fn new(left_span: usize, right_span: usize) -> Self {
        Self { right: Matrix::default(), result: Matrix::zeros(left_span, right_span) }
    }

    fn set_right<'a>(&mut self, blocks: impl Iterator<Item = View<'a, T>>) {
        for (index, block) in blocks.enumerate() {
            if self.right.rows() != block.rows() {
                self.right.reset(block.rows(), self.result.columns());
            }
            self.right
                .view_mut()
                .part(0..block.rows(), index * block.columns()..(index + 1) * block.columns())
                .copy_from(block);
        }
    }

    fn with(&mut self, left: View<T>) -> View<'_, T> {
        product(self.result.view_mut(), Update::Replace, left.transposed(), self.right.view());
        self.result.view()
    }
}

fn add_channel_pairs<T: Float>(mut tile: ViewMut<T>, inputs: View<T>, adjoints: View<T>) {
    for lane in 0..tile.rows() {
        let target = tile.row(lane);
        for row in (lane..inputs.rows()).step_by(T::LINE) {
            for (z, g) in
                inputs.row(row).chunks_exact(T::LINE).zip(adjoints.row(row).chunks_exact(T::LINE))
            {
                target
                    .iter_mut()
                    .zip(z.iter().zip(g))
                    .for_each(|(sum, (&z, &g))| *sum = *sum + z * g);
            }
        }
    }
}
