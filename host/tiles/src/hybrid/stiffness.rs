//! An element's matrix: its form's derivative, or the symmetric part of that.
//!
//! That part leaves out a flux's slope by a value and a source's by a gradient, as Picard's method does, since they are all unsymmetric.

use std::ops::Range;

use hcpinn_algebra::{Matrix, Update, add_scaled, gemm};

use super::cell::{Cell, Evaluated, Setting};
use super::side::Side;
use super::space::{Mass, multiplied};
use super::surface::Law;

/// How far a fluid gives way in the matrix. Each step leaves about this share of its error, and rounding leaves 1e-16 over it.
const GIVE: f64 = 1e-8;

/// A polynomial, as a linear function of some stretches of an element's weights.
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

    /// Each stretch among the element's weights, with its first column in the matrix.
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
        let (factor, right) = match mass {
            Mass::Constant(0.0) => return,
            Mass::Constant(value) => (factor * value, &trial.matrix),
            Mass::Varying(mass) => (factor, &multiplied(mass.view(), trial.matrix.view())),
        };
        // A constant couples only the functions that both have.
        let shared = 0..test.matrix.rows().min(right.rows());
        let [left, right] =
            [&test.matrix, right].map(|it| it.view().part(shared.clone(), 0..it.columns()));
        let block = multiplied(left.transposed(), right);
        self.work += block.rows() * block.columns() * right.rows();
        for (row, target) in test.columns.iter().cloned().flatten().enumerate() {
            for (first, columns) in trial.stretches() {
                let entries = &block.row(row)[first..first + columns.len()];
                add_scaled(&mut self.matrix.row_mut(target)[columns], factor, entries);
            }
        }
    }
}

/// The matrix or its upper triangle, and the multiply-adds that it took.
pub fn stiffness(cell: &Cell, found: &Evaluated, setting: Setting) -> (Matrix<f64>, usize) {
    let is_symmetric = setting.is_symmetric;
    let mut sum = Sum { matrix: Matrix::zeros(cell.columns, cell.columns), work: 0 };
    // No step follows that would make up for a term in an eigenproblem.
    add_inside(&mut sum, cell, found, !is_symmetric || setting.form.has_modes);
    (0..cell.sides.len()).for_each(|side| add_side(&mut sum, cell, found, side));
    let Sum { mut matrix, work } = sum;
    setting.form.pressures().for_each(|pressure| soften(&mut matrix, cell, pressure));
    // One unknown's is symmetric already, unless its flux is not, which the steps then make up for.
    let has_a_contact =
        cell.sides.iter().any(|it| it.conditions.is_some() && !it.columns.is_empty());
    if is_symmetric && (found.fluxes.len() > 1 || has_a_contact) {
        for (row, column) in (0..cell.columns)
            .flat_map(|row| (row + 1..cell.columns).map(move |column| (row, column)))
        {
            matrix.row_mut(row)[column] = (matrix.row(row)[column] + matrix.row(column)[row]) / 2.0;
        }
    }
    (matrix, work)
}

/// Nothing in a pressure's own rows holds it, so it could not be eliminated with its element. The matrix lets the fluid give
/// way a little, which the steps then make up for (an augmented Lagrangian).
fn soften(matrix: &mut Matrix<f64>, cell: &Cell, pressure: usize) {
    let (own, idle) = (cell.of_unknown(pressure), cell.idle_weights(pressure));
    // What eliminating the velocities would leave on the diagonal, if they were not coupled.
    let complement = |row: usize| {
        let others = (0..cell.columns)
            .filter(|&other| !own.contains(&other) && matrix.row(row)[other] != 0.0);
        let each = others.map(|other| {
            -matrix.row(row)[other] * matrix.row(other)[row] / matrix.row(other)[other]
        });
        each.filter(|term| term.is_finite()).sum::<f64>()
    };
    let give = GIVE * complement(own.start + 1);
    (own.start..idle.start).for_each(|row| matrix.row_mut(row)[row] += give);
    for row in idle {
        matrix.row_mut(row).fill(0.0);
        matrix.row_mut(row)[row] = 1.0;
    }
}

fn add_inside(sum: &mut Sum, cell: &Cell, found: &Evaluated, is_whole: bool) {
    let (equations, axes) = (&found.equations, cell.element.dimension());
    // By unknown: its gradient along each axis and then its value, as an equation has its rows.
    let terms = Vec::from_iter((0..found.fluxes.len()).flat_map(|unknown| {
        let gradients = (0..axes).map(move |axis| gradient(cell, found, unknown, axis));
        gradients.chain([Operator::identity(cell.of_unknown(unknown))])
    }));
    for (row, test) in terms.iter().enumerate() {
        for (unknown, by, slopes) in equations.held(row) {
            let along = by.axes().next().unwrap_or(axes);
            if is_whole || (along == axes) == (row % (axes + 1) == axes) {
                let trial = &terms[unknown * (axes + 1) + along];
                let mass =
                    cell.element.space.mass(slopes, [test, trial].map(|it| it.matrix.rows()));
                sum.add(cell.element.volume, test, &mass, trial);
            }
        }
    }
}

fn add_side(sum: &mut Sum, cell: &Cell, found: &Evaluated, index: usize) {
    let (side, volume, unknowns) = (&cell.sides[index], cell.element.volume, found.fluxes.len());
    for unknown in 0..unknowns {
        if found.jumps[index][unknown].is_some() {
            let jump = jump(cell, side, unknown);
            sum.add(
                volume,
                &jump,
                &Mass::Constant(cell.stabilisation(found, side, unknown)),
                &jump,
            );
        }
        let (Some(Law::Flux { stiffness, .. }), Some(rule)) =
            (found.laws[index].get(unknown), &side.rule)
        else {
            continue;
        };
        let is_here = |other: usize| other < unknowns || !side.columns[other].is_empty();
        let counts = |(other, slopes): &(usize, &Vec<f64>)| {
            is_here(*other) && slopes.iter().any(|&slope| slope != 0.0)
        };
        for (other, slopes) in stiffness.iter().enumerate().filter(counts) {
            let mass = rule.space.mass(slopes, [side.trace.rows(); 2]);
            // What leaves the first side of a contact enters the second.
            for (tested, sign) in (unknown..stiffness.len()).step_by(unknowns).zip([1.0, -1.0]) {
                let [test, trial] = [tested, other].map(|unknown| value(cell, side, unknown));
                sum.add(sign * volume * side.share, &test, &mass, &trial);
            }
        }
    }
}

/// An unknown on a side that has conditions.
fn value(cell: &Cell, side: &Side, unknown: usize) -> Operator {
    match side.columns.get(unknown).filter(|columns| !columns.is_empty()) {
        Some(columns) => Operator::identity(columns.clone()),
        None => {
            Operator { matrix: Matrix::clone(&side.trace), columns: vec![cell.of_unknown(unknown)] }
        }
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

/// One component of G. Only the sides that face along its axis have a part in it.
fn gradient(cell: &Cell, found: &Evaluated, unknown: usize, axis: usize) -> Operator {
    let all = cell.sides.iter().zip(&found.jumps).filter(|(_, jumps)| jumps[unknown].is_some());
    let sides = Vec::from_iter(all.filter_map(|(side, _)| Some((side, side.lift(axis)?))));
    let of_joins = sides.iter().filter_map(|(side, _)| side.columns.get(unknown).cloned());
    let columns = Vec::from_iter([cell.of_unknown(unknown)].into_iter().chain(of_joins));
    let derivative = &cell.element.space.derivatives[axis];
    let (rows, inside) = (derivative.rows(), derivative.columns());
    let mut matrix = Matrix::zeros(rows, columns.iter().map(Range::len).sum());
    for row in 0..rows {
        let rate = 2.0 / cell.element.width(axis);
        add_scaled(&mut matrix.row_mut(row)[..inside], rate, derivative.row(row));
    }
    let mut first = inside;
    for (side, (factor, lift)) in sides {
        let lift =
            Matrix::from_fn(rows, lift.rows(), |row, function| factor * lift.row(function)[row]);
        let of_the_inside = matrix.view_mut().part(0..rows, 0..inside);
        gemm(of_the_inside, Update::Subtract, lift.view(), side.trace.view());
        if !side.columns.is_empty() {
            (0..rows).for_each(|row| {
                matrix.row_mut(row)[first..first + lift.columns()].copy_from_slice(lift.row(row))
            });
            first += lift.columns();
        }
    }
    Operator { matrix, columns }
}
