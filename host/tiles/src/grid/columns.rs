//! Runs a program on columns of inputs, and solves a small system at each of many points.

use hcpinn_algebra::vectorised;
use hcpinn_core::{Binary, Op, Unary};
use hcpinn_problem::expr::Program;
use rayon::prelude::*;

use crate::work::Work;

/// For each of some quantities, its value at each point.
pub type Columns = Vec<Vec<f64>>;

/// So many points stay in the cache together. Less work than that is not worth a thread.
const BATCH: usize = 128;
const WORK_OF_A_THREAD: f64 = 3e5;
/// What an operation counts as at one point, and one that libm takes.
const WORK_AN_OPERATION: f64 = 5.0;
const WORK_A_FUNCTION: f64 = 120.0;

/// A column that is empty is zero, and one with a single entry is the same at all the points.
pub fn run(program: &Program, inputs: &[&[f64]], work: &Work) -> Columns {
    let count = inputs.iter().map(|column| column.len()).fold(1, usize::max);
    let work_of = |op: &Op<f64>| match op {
        Op::Unary(Unary::Negate | Unary::Abs | Unary::Sign, _) => WORK_AN_OPERATION,
        Op::Unary(..) | Op::Binary(Binary::Power | Binary::Atan2, ..) | Op::Lookup(..) => {
            WORK_A_FUNCTION
        }
        _ => WORK_AN_OPERATION,
    };
    let of_a_point: f64 = program.ops.iter().map(work_of).sum();
    work.add(of_a_point * (count + BATCH / 4) as f64);
    let share = ((WORK_OF_A_THREAD / of_a_point) as usize).clamp(1, count).next_multiple_of(BATCH);
    let mut outputs = vec![vec![0.0; count]; program.outputs.len()];
    let mut parts = Vec::from_iter((0..count.div_ceil(share)).map(|_| Vec::new()));
    for output in &mut outputs {
        parts
            .iter_mut()
            .zip(output.chunks_mut(share))
            .for_each(|(part, stretch)| part.push(stretch));
    }
    let fill = |(index, mut part): (usize, Vec<&mut [f64]>)| {
        let mut slots = vec![0.0; BATCH.min(count) * program.ops.len()];
        for first in (0..part.first().map_or(0, |it| it.len())).step_by(BATCH) {
            let width = BATCH.min(part[0].len() - first);
            let read = |input: usize, lanes: &mut [f64]| match inputs[input] {
                [] => lanes.fill(0.0),
                &[value] => lanes.fill(value),
                column => lanes.copy_from_slice(&column[index * share + first..][..width]),
            };
            vectorised(
                #[inline(always)]
                || program.run(width, &mut slots, read),
            );
            for (output, stretch) in part.iter_mut().enumerate() {
                stretch[first..first + width]
                    .copy_from_slice(program.output(output, width, &slots));
            }
        }
    };
    match parts.len() {
        1 => parts.into_iter().enumerate().for_each(fill),
        _ => parts.into_par_iter().enumerate().for_each(fill),
    }
    outputs
}

pub fn zipped(a: &[f64], b: &[f64], of: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| of(a, b)).collect()
}

/// The same, column by column.
pub fn each_zipped(a: &[Vec<f64>], b: &[Vec<f64>], of: impl Fn(f64, f64) -> f64) -> Columns {
    a.iter().zip(b).map(|(a, b)| zipped(a, b, &of)).collect()
}

/// `sums += factor · a · b`, point by point.
pub fn add_products(sums: &mut [f64], factor: f64, a: &[f64], b: &[f64]) {
    sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += factor * a * b);
}

/// At each point, a matrix that is given row by row, times a vector.
pub fn applied(matrix: &[Vec<f64>], vector: &[Vec<f64>]) -> Columns {
    let of_row = |row: &[Vec<f64>]| {
        let mut sums = vec![0.0; vector[0].len()];
        row.iter()
            .zip(vector)
            .for_each(|(entries, parts)| add_products(&mut sums, 1.0, entries, parts));
        sums
    };
    matrix.chunks(vector.len()).map(of_row).collect()
}

/// The inverse of that, by Gauss's elimination with no pivoting.
pub fn solved(matrix: &[Vec<f64>], mut vector: Columns) -> Columns {
    let (size, mut matrix) = (vector.len(), matrix.to_vec());
    let subtract = |all: &mut Columns, [to, from]: [usize; 2], factors: &[f64]| {
        let mut sums = std::mem::take(&mut all[to]);
        add_products(&mut sums, -1.0, factors, &all[from]);
        all[to] = sums;
    };
    for (pivot, row) in
        (0..size).flat_map(|pivot| (0..size).map(move |row| (pivot, row))).filter(|it| it.0 != it.1)
    {
        let factors =
            zipped(&matrix[row * size + pivot], &matrix[pivot * size + pivot], |a, b| a / b);
        for column in pivot + 1..size {
            subtract(&mut matrix, [row, pivot].map(|it| it * size + column), &factors);
        }
        subtract(&mut vector, [row, pivot], &factors);
    }
    (0..size).map(|row| zipped(&vector[row], &matrix[row * size + row], |a, b| a / b)).collect()
}
