//! The fewest states that follow a response at the ends of its steps, by balanced truncation.
//!
//! A mode that is multiplied by λ at each step is taken as one with the pole (λ + 1)/(λ − 1). This bilinear transform leaves the
//! Hankel singular values as they are, keeps the digits of a λ near 1, and makes every truncation stable and settle at the right values.

use hcpinn_algebra::{
    Matrix, add_scaled, all_eigenvalues, dot, norm, orthogonalise, pivoted_cholesky,
};
use hcpinn_model::dynamics::{Response, exp_less_one, length};
use num_complex::Complex64;

/// A state whose Hankel singular value is under this share of an output is rounding.
const NEGLIGIBLE: f64 = 1e-11;
const MOST_STATES: usize = 48;
const REAL: f64 = 1e-7;

/// At each step the outputs gain Re(share·z), and then z gains rate·(Σ gain·column − z).
pub struct Mode {
    pub rate: Complex64,
    pub gains: Vec<Complex64>,
    pub shares: Vec<Complex64>,
    pub is_pair: bool,
}

impl Mode {
    /// One that no output sees.
    pub fn idle(response: &Response) -> Self {
        Self {
            rate: Complex64::ONE,
            gains: vec![Complex64::ONE; response.columns],
            shares: vec![Complex64::ZERO; response.outputs()],
            is_pair: false,
        }
    }
}

/// One part of a complex state that one column drives.
struct State {
    pole: Complex64,
    column: usize,
    /// It is Re(part·exp(pole·t)) after an impulse, and a unit of it is Re(share·exp(pole·t)) of each output.
    part: Complex64,
    shares: Vec<Complex64>,
}

/// The states in descending order of their Hankel singular values, so that any first few are the best few.
pub struct Balanced {
    a: Vec<Vec<f64>>,
    /// A row of each for each state.
    b: Vec<Vec<f64>>,
    c: Vec<Vec<f64>>,
}

impl Balanced {
    /// `scales` is what each output's errors count against.
    pub fn new(response: &Response, step: f64, scales: &[f64]) -> Self {
        let states = states(response, step, scales);
        let (lefts, rights) = balancing_bases(&states, scales);
        // An imaginary part follows its real one.
        let rate = |vector: &Vec<f64>, index: usize| {
            let State { pole, part, .. } = states[index];
            let other = if pole.im == 0.0 {
                0.0
            } else if part.im == 0.0 {
                -vector[index + 1]
            } else {
                vector[index - 1]
            };
            pole.re * vector[index] + pole.im * other
        };
        let rates = Vec::from_iter(
            rights
                .iter()
                .map(|right| Vec::from_iter((0..states.len()).map(|index| rate(right, index)))),
        );
        let sums = |vectors: &[Vec<f64>], count: usize, entry: &dyn Fn(&State, usize) -> f64| {
            let sum = |vector: &Vec<f64>, place| {
                states.iter().zip(vector).map(|(state, amount)| amount * entry(state, place)).sum()
            };
            vectors
                .iter()
                .map(|vector| (0..count).map(|place| sum(vector, place)).collect())
                .collect()
        };
        Self {
            a: lefts
                .iter()
                .map(|left| rates.iter().map(|rate| dot(left, rate)).collect())
                .collect(),
            b: sums(&lefts, response.columns, &|state, column| {
                f64::from(state.column == column) * state.part.re
            }),
            c: sums(&rights, scales.len(), &|state, output| state.shares[output].re),
        }
    }

    pub fn states(&self) -> usize {
        self.a.len()
    }

    /// The modes of the first few states.
    pub fn modes(&self, count: usize) -> Vec<Mode> {
        let poles =
            all_eigenvalues(&Matrix::from_fn(count, count, |row, column| self.a[row][column]));
        let poles =
            Vec::from_iter(poles.into_iter().map(|[re, im]| {
                Complex64::new(re, if im.abs() < REAL * re.abs() { 0.0 } else { im })
            }));
        let vectors = Vec::from_iter(poles.iter().enumerate().map(|(index, pole)| {
            let near = pole * (1.0 + 1e-12);
            let shifted =
                |row: usize, column: usize| self.a[row][column] - near * f64::from(row == column);
            // Inverse iteration. Each has another start, so that a repeated pole gets two directions.
            let start = (0..count)
                .map(|row| Complex64::from(libm::cos(((1 + row) * (2 + index)) as f64)))
                .collect();
            (0..2).fold(start, |vector: Vec<Complex64>, _| {
                let vector = solved(&shifted, vector);
                let size = vector.iter().copied().map(length).fold(0.0, f64::max);
                vector.into_iter().map(|entry| entry / size).collect()
            })
        }));
        let columns = self.b.first().map_or(0, Vec::len);
        let driven = |column: usize| {
            solved(
                &|row, mode| vectors[mode][row],
                self.b[..count].iter().map(|row| row[column].into()).collect(),
            )
        };
        let gains = Vec::from_iter((0..columns).map(driven));
        let mode = |(index, pole): (usize, &Complex64)| {
            let is_pair = pole.im > 0.0;
            let rate = -2.0 / (pole - 1.0);
            let kept = |value: Complex64| if is_pair { value } else { value.re.into() };
            let share = |output: usize| {
                vectors[index]
                    .iter()
                    .zip(&self.c)
                    .map(|(entry, row)| entry * row[output])
                    .sum::<Complex64>()
            };
            Mode {
                rate,
                gains: gains.iter().map(|gains| kept(gains[index])).collect(),
                shares: (0..self.c[0].len())
                    .map(|output| kept(-share(output) * rate / if is_pair { 1.0 } else { 2.0 }))
                    .collect(),
                is_pair,
            }
        };
        poles.iter().enumerate().filter(|found| found.1.im >= 0.0).map(mode).collect()
    }
}

/// The rows and the columns of the balancing transformation, by the square-root method: from the singular vectors of the
/// product of the two Gramians' Cholesky factors.
fn balancing_bases(states: &[State], scales: &[f64]) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
    let overlap = |a: Complex64, p: Complex64, b: Complex64, q: Complex64| {
        -(a * b / (p + q) + a * b.conj() / (p + q.conj())).re / 2.0
    };
    let controllable = pivoted_cholesky(states, |a, b| {
        f64::from(a.column == b.column) * overlap(a.part, a.pole, b.part, b.pole)
    });
    let observable = pivoted_cholesky(states, |a, b| {
        let outputs = a.shares.iter().zip(&b.shares).zip(scales);
        outputs.map(|((&x, &y), size)| overlap(x / size, a.pole, y / size, b.pole)).sum()
    });
    let with_image =
        |right: Vec<f64>| [observable.iter().map(|left| dot(left, &right)).collect(), right];
    let mut pairs = Vec::from_iter(controllable.into_iter().map(with_image));
    orthogonalise(&mut pairs, NEGLIGIBLE);
    let bases = |[image, right]: [Vec<f64>; 2]| {
        let hankel_value = norm(&image);
        let root = hankel_value.sqrt();
        let mut left = vec![0.0; states.len()];
        for (amount, vector) in image.iter().zip(&observable) {
            add_scaled(&mut left, amount / (hankel_value * root), vector);
        }
        (left, Vec::from_iter(right.iter().map(|entry| entry / root)))
    };
    let kept = pairs.into_iter().take(MOST_STATES);
    kept.take_while(|[image, _]| norm(image) > NEGLIGIBLE).map(bases).unzip()
}

fn states(response: &Response, step: f64, scales: &[f64]) -> Vec<State> {
    let mut states = Vec::new();
    for mode in &response.modes {
        let change = exp_less_one(mode.pole * step);
        for column in 0..response.columns {
            let residues = Vec::from_iter(
                mode.amounts
                    .iter()
                    .skip(column)
                    .step_by(response.columns)
                    .map(|amount| -2.0 * amount * (1.0 + change) / change),
            );
            let pole = (2.0 + change) / change;
            let size = residues
                .iter()
                .zip(scales)
                .map(|(&residue, size)| length(residue) / size)
                .fold(0.0, f64::max);
            let parts =
                [Complex64::ONE, Complex64::I].into_iter().take(1 + usize::from(pole.im != 0.0));
            states.extend(parts.filter(|_| size > -pole.re * NEGLIGIBLE).map(|part| State {
                pole,
                column,
                part: part.conj() * size.sqrt(),
                shares: residues.iter().map(|residue| residue * part / size.sqrt()).collect(),
            }));
        }
    }
    states
}

/// By Gaussian elimination.
fn solved(entry: &dyn Fn(usize, usize) -> Complex64, right: Vec<Complex64>) -> Vec<Complex64> {
    let size = right.len();
    let mut rows =
        Vec::from_iter((0..size).map(|row| {
            Vec::from_iter((0..size).map(|column| entry(row, column)).chain([right[row]]))
        }));
    for column in 0..size {
        let best = (column..size)
            .max_by(|&a, &b| rows[a][column].norm_sqr().total_cmp(&rows[b][column].norm_sqr()));
        rows.swap(column, best.unwrap_or(column));
        let pivot = Vec::from_iter(rows[column].iter().map(|entry| entry / rows[column][column]));
        for row in &mut rows {
            let factor = row[column];
            row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
        rows[column] = pivot;
    }
    rows.iter().map(|row| row[size]).collect()
}
