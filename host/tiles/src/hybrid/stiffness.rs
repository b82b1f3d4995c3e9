//! A tile's matrix: the symmetric part of its form's derivative.
//!
//! A flux's slope by the unknown's value is left out, as in Picard's method, since it is all unsymmetric.

use std::ops::Range;

use hcpinn_algebra::{Matrix, Update, add_scaled, gemm};
use hcpinn_problem::expr::Derivative;

use super::cell::{Cell, Evaluated, Side};
use super::legendre::Mass;
use super::surface::Law;

/// A polynomial, as a linear function of some stretches of a tile's weights.
struct Operator {
    matrix: Matrix<f64>,
    columns: Vec<Range<usize>>,
}

impl Operator {
    fn identity(columns: Range<usize>) -> Self {
        let matrix =
            Matrix::from_fn(columns.len(), columns.len(), |row, column| f64::from(row == column));
        Self { matrix, columns: vec![columns] }
    }

    /// Each stretch among the tile's weights, with its first column in the matrix.
    fn stretches(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.columns.iter().scan(0, |next, columns| {
            *next += columns.len();
            Some((*next - columns.len(), columns.clone()))
        })
    }
}

/// A sum of bilinear forms.
struct Sum {
    matrix: Matrix<f64>,
    work: usize,
}

impl Sum {
    /// Adds `factor`·testᵀ·mass·trial.
    fn add(&mut self, factor: f64, test: &Operator, mass: &Mass, trial: &Operator) {
        let mut weighted = Matrix::default();
        let (factor, right) = match mass {
            Mass::Constant(value) => (factor * value, &trial.matrix),
            Mass::Varying(mass) => {
                weighted.reset(mass.rows(), trial.matrix.columns());
                gemm(weighted.view_mut(), Update::Replace, mass.view(), trial.matrix.view());
                (factor, &weighted)
            }
        };
        if factor == 0.0 {
            return;
        }
        let mut block = Matrix::zeros(test.matrix.columns(), right.columns());
        gemm(block.view_mut(), Update::Replace, test.matrix.view().transposed(), right.view());
        self.work += block.rows() * block.columns() * right.rows();
        for (row, target) in test.columns.iter().cloned().flatten().enumerate() {
            for (first, columns) in trial.stretches() {
                let entries = &block.row(row)[first..first + columns.len()];
                add_scaled(&mut self.matrix.row_mut(target)[columns], factor, entries);
            }
        }
    }
}

/// Its upper triangle, and the multiply-adds that it took.
pub fn stiffness(cell: &Cell, found: &Evaluated) -> (Matrix<f64>, usize) {
    let mut sum = Sum { matrix: Matrix::zeros(cell.columns, cell.columns), work: 0 };
    let (equations, volume) = (&found.equations, cell.volume());
    let (unknowns, axes) = (found.fluxes.len(), cell.patch.bounds.len());
    let gradients =
        Vec::from_iter((0..unknowns * axes).map(|at| gradient(cell, found, at / axes, at % axes)));
    for unknown in 0..unknowns {
        for axis in 0..axes {
            for (other, derivative, slopes) in equations.held(equations.flux(unknown, axis)) {
                let Derivative::First(along) = derivative else { continue };
                let mass = cell.space.mass(slopes, cell.gradient_count());
                sum.add(
                    volume,
                    &gradients[unknown * axes + axis],
                    &mass,
                    &gradients[other * axes + along],
                );
            }
        }
        for (other, _, slopes) in equations.held(equations.source(unknown)) {
            let [test, trial] =
                [unknown, other].map(|unknown| Operator::identity(cell.of_unknown(unknown)));
            sum.add(volume, &test, &cell.space.mass(slopes, cell.space.indices.len()), &trial);
        }
        for ((side, jumps), laws) in cell.sides.iter().zip(&found.jumps).zip(&found.laws) {
            if jumps[unknown].is_some() {
                let jump = jump(cell, side, unknown);
                sum.add(
                    volume,
                    &jump,
                    &Mass::Constant(cell.penalty(side, &found.stiffness[unknown])),
                    &jump,
                );
            }
            if let (Some(Law::Flux { stiffness, .. }), Some(conditions)) =
                (laws.get(unknown), &side.conditions)
            {
                for (other, slopes) in stiffness.iter().enumerate() {
                    let mass = conditions.space.mass(slopes, side.trace.rows());
                    // What leaves the first side of a contact enters the second.
                    for (tested, sign) in
                        (unknown..stiffness.len()).step_by(unknowns).zip([1.0, -1.0])
                    {
                        sum.add(
                            sign * volume * side.share,
                            &value(cell, side, tested),
                            &mass,
                            &value(cell, side, other),
                        );
                    }
                }
            }
        }
    }
    let Sum { mut matrix, work } = sum;
    if unknowns > 1
        || cell.sides.iter().any(|side| side.conditions.is_some() && !side.columns.is_empty())
    {
        for (row, column) in (0..cell.columns)
            .flat_map(|row| (row + 1..cell.columns).map(move |column| (row, column)))
        {
            matrix.row_mut(row)[column] = (matrix.row(row)[column] + matrix.row(column)[row]) / 2.0;
        }
    }
    (matrix, work)
}

/// An unknown on a side that has conditions.
fn value(cell: &Cell, side: &Side, unknown: usize) -> Operator {
    match side.columns.get(unknown) {
        Some(columns) => Operator::identity(columns.clone()),
        None => Operator { matrix: side.trace.clone(), columns: vec![cell.of_unknown(unknown)] },
    }
}

/// Minus J.
fn jump(cell: &Cell, side: &Side, unknown: usize) -> Operator {
    let columns = Vec::from_iter(
        [cell.of_unknown(unknown)].into_iter().chain(side.columns.get(unknown).cloned()),
    );
    let inside = side.trace.columns();
    let mut matrix = Matrix::zeros(side.trace.rows(), columns.iter().map(Range::len).sum());
    for row in 0..matrix.rows() {
        matrix.row_mut(row)[..inside].copy_from_slice(side.trace.row(row));
        matrix.row_mut(row).get_mut(inside + row).into_iter().for_each(|entry| *entry = -1.0);
    }
    Operator { matrix, columns }
}

/// One component of G. Only the sides across its axis have a part in it.
fn gradient(cell: &Cell, found: &Evaluated, unknown: usize, axis: usize) -> Operator {
    let all = cell.sides.iter().zip(&found.jumps);
    let sides = Vec::from_iter(
        all.filter(|(side, jumps)| side.piece.axis == axis && jumps[unknown].is_some())
            .map(|(side, _)| side),
    );
    let of_joins = sides.iter().filter_map(|side| side.columns.get(unknown).cloned());
    let columns = Vec::from_iter([cell.of_unknown(unknown)].into_iter().chain(of_joins));
    let (rows, inside) = (cell.gradient_count(), cell.space.indices.len());
    let mut matrix = Matrix::zeros(rows, columns.iter().map(Range::len).sum());
    for &(row, column, value) in &cell.space.derivatives[axis] {
        matrix.row_mut(row)[column] = 2.0 / cell.width(axis) * value;
    }
    let mut first = inside;
    for side in sides {
        let factor = side.piece.sign() * side.share;
        let lift = Matrix::from_fn(rows, side.trace.rows(), |row, function| {
            factor * side.trace.row(function)[row]
        });
        gemm(
            matrix.view_mut().part(0..rows, 0..inside),
            Update::Subtract,
            lift.view(),
            side.trace.view(),
        );
        if !side.columns.is_empty() {
            (0..rows).for_each(|row| {
                matrix.row_mut(row)[first..first + lift.columns()].copy_from_slice(lift.row(row))
            });
            first += lift.columns();
        }
    }
    Operator { matrix, columns }
}
