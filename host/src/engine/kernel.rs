//! The kernel J Jᵀ without J: a layer's share is Σ (Z_c Z_c′ᵀ) ∘ (G_c G_c′ᵀ) over channels c, c′.

use rayon::prelude::*;

use super::Engine;
use super::record::{Factors, Record, Rows};
use super::section::{Path, Section};
use crate::linalg::{Float, Matrix, Update, View, ViewMut, product, syrk};

impl<T: Float> Engine<T> {
    /// The bytes that `kernel` needs beside its result.
    pub fn kernel_bytes(&self) -> usize {
        let bytes = |path: Path<T>| {
            Rows::count(path.architecture) * path.section.blocks() * path.span() * size_of::<T>()
        };
        self.paths().map(bytes).sum()
    }

    /// About how many multiply-adds `kernel` spends on one entry.
    pub fn kernel_work_per_entry(&self) -> usize {
        self.sections[0]
            .paths()
            .map(|path| Rows::count(path.architecture) * path.branch.channels().pow(2))
            .sum()
    }

    /// Writes the residuals, and the upper triangle of J Jᵀ.
    pub fn kernel(&mut self, weights: &[T], residuals: &mut [T], kernel: &mut Matrix<T>) {
        kernel.reset(self.rows(), self.rows());
        self.records.resize_with(self.paths().count(), Record::default);
        let paths = self.sections.iter().flat_map(Section::paths).zip(&mut self.records);
        let recorded = Vec::from_iter(paths.map(|(path, record)| {
            (
                path,
                record
                    .fill(path, weights, 0, &mut residuals[path.section.rows.clone()], |_, _| 1.0)
                    .into_view(),
            )
        }));
        for (index, &right) in recorded.iter().enumerate() {
            let same_network = recorded[..=index]
                .iter()
                .filter(|left| left.0.branch.unknown == right.0.branch.unknown);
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

/// A path, and the record of all its points.
type Recorded<'a, T> = (Path<'a, T>, View<'a, T>);

fn factors<T: Float>(
    (path, record): Recorded<'_, T>,
    layer: usize,
    block: usize,
) -> Factors<'_, T> {
    let own = record.part(0..record.rows(), block * path.span()..(block + 1) * path.span());
    Factors::of(own, path.architecture, layer)
}

/// Adds one network's share of the kernel between the rows of two sections.
fn add_network<T: Float>(kernel: &mut Matrix<T>, left: Recorded<T>, right: Recorded<T>) {
    let (rows, columns) = (left.0.section.rows.clone(), right.0.section.rows.clone());
    let (points, is_diagonal) = (rows.len(), rows == columns);
    kernel.view_mut().part(rows, columns).par_tiles(points, T::LINE).rev().for_each(
        |(_, column, mut strip)| {
            let block = column / T::LINE;
            let [mut inputs, mut adjoints] =
                [(); 2].map(|()| Gram::new(left.0.span(), right.0.span()));
            for layer in 0..right.0.architecture.layers().len() {
                let right = factors(right, layer, block);
                inputs.right.assign(right.inputs);
                adjoints.right.assign(right.adjoints);
                for other in 0..if is_diagonal { block + 1 } else { left.0.section.blocks() } {
                    let left = factors(left, layer, other);
                    let (rows, columns) =
                        (other * T::LINE..points.min((other + 1) * T::LINE), 0..strip.columns());
                    add_channel_pairs(
                        strip.reborrow().part(rows, columns),
                        inputs.with(left.inputs),
                        adjoints.with(left.adjoints),
                    );
                }
            }
        },
    );
}

/// Products of one block's columns with those of others.
struct Gram<T> {
    right: Matrix<T>,
    left: Matrix<T>,
    result: Matrix<T>,
}

impl<T: Float> Gram<T> {
    fn new(left_span: usize, right_span: usize) -> Self {
        Self {
            right: Matrix::default(),
            left: Matrix::default(),
            result: Matrix::zeros(left_span, right_span),
        }
    }

    fn with(&mut self, left: View<T>) -> View<'_, T> {
        self.left.assign(left);
        product(
            self.result.view_mut(),
            Update::Replace,
            self.left.view().transposed(),
            self.right.view(),
        );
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
