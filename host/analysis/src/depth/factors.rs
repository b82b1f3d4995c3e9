//! A network's kernel in factored form: Σ ⟨Z, Z′⟩⟨G, G′⟩ over some of its layers.
//!
//! For NTK_d the layers are those with a shortcut, and G is Δ. For NTK_w they are all the layers,
//! Z has a 1 for the bias, and G is the derivative by the sums. No gradient by the weights is formed.

use std::ops::Range;

use hcpinn_algebra::{Matrix, Update, product};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::Network;

/// The points that go through the network together.
const BLOCK: usize = 64;

pub struct Factors {
    /// For each block of points, a column for each.
    blocks: Vec<Matrix<f64>>,
    /// Each term's layer, and its rows of Z and of G.
    terms: Vec<(usize, [Range<usize>; 2])>,
    points: usize,
}

impl Factors {
    pub fn of(network: &Network, points: &Points) -> Self {
        let terms = terms(network);
        let points = Vec::from_iter(points.iter());
        let block = |points: &[&[f64]]| {
            let mut factors = Matrix::zeros(rows(&terms), points.len());
            let mut left = terms.iter().rev().peekable();
            network.reverse(&network.forward(points), &[1.0; BLOCK][..points.len()], |step| {
                let Some((_, [z, g])) = left.next_if(|term| term.0 == step.index) else { return };
                let all = 0..points.len();
                if network.is_plain() {
                    factors.row_mut(z.end - 1).fill(1.0);
                }
                for (start, source) in [
                    (z.start, step.inputs),
                    (g.start, if network.is_plain() { step.adjoints } else { step.deltas }),
                ] {
                    let target = factors.view_mut().part(start..start + source.rows(), all.clone());
                    { target }.copy_from(source.part(0..source.rows(), all.clone()));
                }
            });
            factors
        };
        Self { blocks: points.par_chunks(BLOCK).map(block).collect(), points: points.len(), terms }
    }

    /// The memory that each point takes.
    pub fn bytes_per_point(network: &Network) -> usize {
        rows(&terms(network)) * size_of::<f64>() * 9 / 8
    }

    /// The kernel between these points, by row, and the others, by column.
    pub fn against(&self, others: &Self) -> Matrix<f64> {
        self.tiles(others, false)
    }

    /// The kernel among these points.
    pub fn gram(&self) -> Matrix<f64> {
        let mut kernel = self.tiles(self, true);
        kernel.mirror_upper();
        kernel
    }

    fn tiles(&self, others: &Self, is_upper_only: bool) -> Matrix<f64> {
        let mut kernel = Matrix::zeros(self.points, others.points);
        let tiles = kernel
            .view_mut()
            .par_tiles(BLOCK, BLOCK)
            .filter(|&(row, column, _)| !is_upper_only || row <= column);
        tiles.for_each(|(row, column, mut tile)| {
            let left = self.blocks[row / BLOCK].view();
            let right = others.blocks[column / BLOCK].padded();
            let mut parts = [(); 2].map(|()| Matrix::zeros(left.columns(), right.columns()));
            for (_, ranges) in &self.terms {
                for (part, rows) in parts.iter_mut().zip(ranges) {
                    let [left, right] =
                        [left, right].map(|side| side.part(rows.clone(), 0..side.columns()));
                    product(part.view_mut(), Update::Replace, left.transposed(), right);
                }
                for row in 0..tile.rows() {
                    let pairs = parts[0].row(row).iter().zip(parts[1].row(row));
                    tile.row(row).iter_mut().zip(pairs).for_each(|(sum, (z, g))| *sum += z * g);
                }
            }
        });
        kernel
    }

    /// The kernel of each point with itself.
    pub fn diagonal(&self) -> Vec<f64> {
        let of_block = |block: &Matrix<f64>| {
            let mut sums = vec![0.0; block.columns()];
            self.terms.iter().for_each(|(_, ranges)| {
                hcpinn_algebra::add_scaled(&mut sums, 1.0, &term_diagonal(block, ranges))
            });
            sums
        };
        self.blocks.par_iter().flat_map_iter(of_block).collect()
    }

    /// Each term's share of the trace, from the input's end.
    pub fn shares(&self) -> Vec<f64> {
        let trace = |(_, ranges): &(_, _)| {
            self.blocks.iter().flat_map(|block| term_diagonal(block, ranges)).sum()
        };
        let traces: Vec<f64> = self.terms.par_iter().map(trace).collect();
        let total: f64 = traces.iter().sum();
        traces.iter().map(|trace| trace / total).collect()
    }
}

fn terms(network: &Network) -> Vec<(usize, [Range<usize>; 2])> {
    let layers = network.layers().iter().enumerate();
    let mut end = 0;
    let counted =
        layers.filter(|(index, _)| network.is_plain() || network.shortcut_at(index + 1).is_some());
    let term = |(index, layer): (usize, &hcpinn_model::Layer)| {
        let sizes =
            if network.is_plain() { [layer.inputs + 1, layer.outputs] } else { [layer.inputs; 2] };
        (
            index,
            sizes.map(|size| {
                end += size;
                end - size..end
            }),
        )
    };
    counted.map(term).collect()
}

fn rows(terms: &[(usize, [Range<usize>; 2])]) -> usize {
    terms.last().map_or(0, |(_, [_, g])| g.end)
}

fn term_diagonal(block: &Matrix<f64>, ranges: &[Range<usize>; 2]) -> Vec<f64> {
    let [z, g] = ranges.clone().map(|rows| {
        let mut squares = vec![0.0; block.columns()];
        rows.for_each(|row| {
            squares.iter_mut().zip(block.row(row)).for_each(|(sum, x)| *sum += x * x)
        });
        squares
    });
    z.iter().zip(g).map(|(z, g)| z * g).collect()
}
