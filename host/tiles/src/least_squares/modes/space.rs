//! A space of functions that grows by the residuals of its best modes, as in Davidson's method.

use hcpinn_algebra::{Matrix, add_scaled, dot, norm, orthonormalise, partial_schur};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Derivative;
use rayon::prelude::*;

use crate::least_squares::discretisation::{Case, Linearisation, System};
use crate::policy::shifts::RitzValues;
use crate::ranges::Instance;
use crate::statement::SpectralBounds;
use crate::weights::{Sizes, Weights, add_weights};

/// An unknown that can be zero is, if it is under this share of the largest.
const UNMOVED: f64 = 1e-3;
/// A function joins the basis if this share of it is new. Less would be mostly rounding.
const INDEPENDENT: f64 = 1e-7;
/// A value is real where its imaginary part is under this share of it, which rough tiles can give to a repeated one.
const NEARLY_REAL: f64 = 1e-3;
/// The modes beyond the wanted ones only have to keep them apart, so this residual serves.
const ROUGH: f64 = 1e-3;

/// An unknown that a mode does not move holds only traces of other modes, so it counts at the size of the largest.
pub fn least_sizes(system: &System, bounds: &SpectralBounds, weights: &Weights) -> Sizes {
    let norms = system.norms(weights);
    let largest = norms.iter().copied().fold(0.0, f64::max);
    norms.map(|&norm| if bounds.is_reducible && norm < UNMOVED * largest { largest } else { 0.0 })
}

/// step·(A − σB)⁻¹B, with both in the direction of the spectrum.
pub struct Operator<'a> {
    system: &'a System<'a>,
    at: Linearisation,
    bounds: &'a SpectralBounds,
    shift: f64,
    step: f64,
    /// Whether a second step mends the rounding of the first, which grows with the number of tiles.
    pub is_refined: bool,
}

impl<'a> Operator<'a> {
    /// The unknowns are weighed by their sizes in a guess, or else all alike.
    pub fn new(
        system: &'a System,
        bounds: &'a SpectralBounds,
        shift: f64,
        step: f64,
        guess: Option<&Weights>,
    ) -> Self {
        let zero = vec![
            vec![0.0; system.statement.unknowns * system.basis.functions()];
            system.layout.patches().len()
        ];
        let weights = guess.unwrap_or(&zero);
        let least_sizes = least_sizes(system, bounds, weights);
        let case = Case::alone(&Instance::of_eigenvalue(bounds.direction * shift), &least_sizes);
        let evaluated = system.evaluate(&case, weights);
        let sizes = system.sizes(&case, weights, &evaluated);
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        Self {
            system,
            at: system.linearise(&evaluated, sizes.map(|size| size / largest)),
            bounds,
            shift,
            step,
            is_refined: false,
        }
    }

    pub fn gain(&self) -> f64 {
        let layout = self.system.layout;
        let balanced = |(mut weights, patch): (Vec<f64>, &Patch)| {
            let balance = self.bounds.balance(&patch.bounds, &layout.bounds);
            weights.iter_mut().for_each(|weight| *weight *= balance);
            weights
        };
        self.system.gain(&self.at, |change| {
            change.into_iter().zip(layout.patches()).map(balanced).collect()
        })
    }

    /// Those of A − (σ + step)·B.
    fn rows(&self, weights: &Weights, step: f64) -> Vec<Vec<f64>> {
        let Self { system, at, .. } = self;
        let case = Case::alone(
            &Instance::of_eigenvalue(self.bounds.direction * (self.shift + step)),
            &at.sizes,
        );
        system.rows(&case, weights, &system.evaluate(&case, weights), at).0
    }

    /// The rows of step·B.
    fn source(&self, weights: &Weights) -> Vec<Vec<f64>> {
        let mut rows = self.rows(weights, 0.0);
        add_weights(&mut rows, -1.0, &self.rows(weights, self.step));
        rows
    }

    pub fn of(&self, weights: &Weights) -> Weights {
        let mut rows = self.source(weights);
        let mut image = self.system.solve(&self.at, &rows);
        if self.is_refined {
            add_weights(&mut rows, -1.0, &self.rows(&image, 0.0));
            add_weights(&mut image, 1.0, &self.system.solve(&self.at, &rows));
        }
        image
    }

    /// The share of the rows that least squares leaves, for the parts of a complex function.
    pub fn mismatch(&self, parts: &[Function; 2]) -> f64 {
        let [re, im] = parts.each_ref().map(|part| {
            let mut rows = self.source(&part.weights);
            let whole = norm(&rows.concat());
            let image = self.system.solve(&self.at, &rows);
            add_weights(&mut rows, -1.0, &self.rows(&image, 0.0));
            [norm(&rows.concat()), whole]
        });
        libm::hypot(re[0], im[0]) / libm::hypot(re[1], im[1])
    }

    pub fn of_each(&self, each: &[Weights]) -> Vec<Weights> {
        each.par_iter().map(|weights| self.of(weights)).collect()
    }

    pub fn function(&self, weights: Weights) -> Function {
        let system = self.system;
        let values = system.each_patch(|patch| {
            let sample = &system.blocks.each[patch][0].sample;
            let balance =
                self.bounds.balance(&system.layout.patches()[patch].bounds, &system.layout.bounds);
            let root = system.volume(patch).sqrt() * balance;
            let of_unknown = |(weights, size): (&[f64], &f64)| {
                let factor = root / size;
                sample
                    .values(weights, Derivative::Value)
                    .into_iter()
                    .zip(&sample.roots)
                    .map(move |(value, root)| factor * root * value)
            };
            Vec::from_iter(
                weights[patch]
                    .chunks(system.basis.functions())
                    .zip(&self.at.sizes)
                    .flat_map(of_unknown),
            )
        });
        Function { weights, values: values.concat() }
    }
}

#[derive(Clone)]
pub struct Function {
    pub weights: Weights,
    /// Their products are integrals over the domain, with the growth in a drift divided out.
    pub values: Vec<f64>,
}

impl Function {
    pub fn add(&mut self, amount: f64, other: &Self) {
        add_scaled(&mut self.values, amount, &other.values);
        add_weights(&mut self.weights, amount, &other.weights);
    }

    pub fn scale(&mut self, factor: f64) {
        self.weights
            .iter_mut()
            .flatten()
            .chain(&mut self.values)
            .for_each(|entry| *entry *= factor);
    }

    pub fn sum(amounts: &[f64], terms: &[Self]) -> Self {
        let mut sum = terms[0].clone();
        sum.scale(amounts[0]);
        amounts.iter().zip(terms).skip(1).for_each(|(&amount, term)| sum.add(amount, term));
        sum
    }
}

pub struct Space<'a> {
    operator: &'a Operator<'a>,
    /// The eigenvalues below this have been found already.
    above: f64,
    /// Orthonormal.
    basis: Vec<Function>,
    images: Vec<Function>,
    /// The operator within the space.
    matrix: Matrix<f64>,
}

/// The leading part of that matrix's Schur form.
pub struct Ritz {
    pub values: RitzValues,
    /// The part of each vector's image that lies outside the space.
    outside: Vec<Function>,
    vectors: Vec<Vec<f64>>,
}

impl<'a> Space<'a> {
    pub fn new(operator: &'a Operator, above: f64, starts: Vec<Weights>) -> Self {
        let mut space = Self {
            operator,
            above,
            basis: Vec::new(),
            images: Vec::new(),
            matrix: Matrix::default(),
        };
        space.add(starts.into_iter().map(|weights| operator.function(weights)).collect());
        space
    }

    fn add(&mut self, new: Vec<Function>) {
        for mut function in new {
            let whole = norm(&function.values);
            for other in self.basis.iter().chain(&self.basis) {
                function.add(-dot(&other.values, &function.values), other);
            }
            let left = norm(&function.values);
            if left > INDEPENDENT * whole || self.basis.is_empty() {
                function.scale(1.0 / left);
                // Where much has cancelled, the values no longer quite belong to the weights.
                let mut function = self.operator.function(function.weights);
                self.basis
                    .iter()
                    .for_each(|other| function.add(-dot(&other.values, &function.values), other));
                function.scale(1.0 / norm(&function.values));
                self.basis.push(function);
            }
        }
        let fresh = &self.basis[self.images.len()..];
        self.images.par_extend(
            fresh.par_iter().map(|new| self.operator.function(self.operator.of(&new.weights))),
        );
        let known = self.matrix.rows();
        self.matrix = Matrix::from_fn(self.basis.len(), self.basis.len(), |row, column| {
            if row.max(column) < known {
                self.matrix.row(row)[column]
            } else {
                dot(&self.basis[row].values, &self.images[column].values)
            }
        });
    }

    fn times(&self, vector: &[f64]) -> Vec<f64> {
        (0..vector.len()).map(|row| dot(self.matrix.row(row), vector)).collect()
    }

    /// From one of the operator's. Those that have been found count as infinite.
    fn eigenvalue(&self, value: f64) -> f64 {
        let eigenvalue = self.operator.shift + self.operator.step / value;
        if eigenvalue <= self.above { f64::INFINITY } else { eigenvalue }
    }

    /// The nearest to the shift first.
    fn leading(&self, count: usize) -> (Vec<[f64; 2]>, Vec<Vec<f64>>) {
        partial_schur(&self.matrix, count, |value| {
            value.abs() * f64::from(self.eigenvalue(value).is_finite())
        })
    }

    pub fn ritz(&self, count: usize) -> Ritz {
        let system = self.operator.system;
        let (values, vectors) = self.leading(count);
        let outside: Vec<Function> = vectors
            .par_iter()
            .map(|vector| {
                let mut image = Function::sum(vector, &self.images);
                image.add(-1.0, &Function::sum(&self.times(vector), &self.basis));
                image
            })
            .collect();
        let size = self.basis.len();
        system
            .work
            .add((size * (200 * size * size + 40 * count * self.basis[0].values.len())) as f64);
        let values = RitzValues {
            eigenvalues: values.iter().map(|value| self.eigenvalue(value[0])).collect(),
            real: values
                .iter()
                .take_while(|value| value[1].abs() < NEARLY_REAL * value[0].abs())
                .count(),
            residuals: outside
                .iter()
                .zip(&values)
                .map(|(outside, value)| norm(&outside.values) / value[0].abs())
                .collect(),
        };
        Ritz { values, outside, vectors }
    }

    /// Adds what is outside of the first `wanted`, where that is above the aim, and of the others while they are rough.
    pub fn extend(&mut self, ritz: Ritz, aim: f64, wanted: usize) {
        let followed = ritz.vectors.len();
        // A thick restart keeps the space small.
        if self.basis.len() > 3 * followed + 12 {
            let kept = self.leading(2 * followed).1;
            [self.basis, self.images] = [&self.basis, &self.images]
                .map(|all| kept.par_iter().map(|vector| Function::sum(vector, all)).collect());
            self.matrix = Matrix::default();
        }
        let each = ritz.outside.into_iter().zip(ritz.values.residuals).enumerate();
        let open = each.filter(|&(index, (_, residual))| {
            residual > if index < wanted { aim / 2.0 } else { ROUGH }
        });
        self.add(open.map(|(_, (outside, _))| outside).collect());
    }

    /// Those whose eigenvalues are `close` are orthogonal, or else as near to their guesses as can be.
    pub fn modes(&self, ritz: &Ritz, close: f64, guesses: &[Weights]) -> Vec<Weights> {
        let Ritz { values: RitzValues { eigenvalues, .. }, vectors, .. } = ritz;
        let is_close = |a: usize, b: usize| (eigenvalues[a] - eigenvalues[b]).abs() < close;
        let images = Vec::from_iter(vectors.iter().map(|vector| self.times(vector)));
        let triangle = |row: usize, column: usize| dot(&vectors[row], &images[column]);
        let eigenvector = |mode: usize| {
            let mut amounts = Vec::from_iter((0..=mode).map(|other| f64::from(other == mode)));
            for row in (0..mode).rev().filter(|&row| !is_close(row, mode)) {
                let later: f64 =
                    (row + 1..=mode).map(|column| triangle(row, column) * amounts[column]).sum();
                amounts[row] = later / (triangle(mode, mode) - triangle(row, row));
            }
            let mut vector = vec![0.0; self.basis.len()];
            amounts
                .into_iter()
                .zip(vectors)
                .for_each(|(amount, schur)| add_scaled(&mut vector, amount, schur));
            vector
        };
        let eigenvectors = Vec::from_iter((0..vectors.len()).map(eigenvector));
        let of_mode = |mode: usize| {
            let Some(guess) = guesses.get(mode).map(|guess| self.operator.function(guess.clone()))
            else {
                let mut image = Function::sum(&eigenvectors[mode], &self.images);
                image.scale(1.0 / norm(&image.values));
                return image.weights;
            };
            let mut alike: Vec<Vec<f64>> = Vec::new();
            for other in (0..vectors.len()).filter(|&other| other == mode || is_close(other, mode))
            {
                let mut vector = eigenvectors[other].clone();
                orthonormalise(&mut vector, &alike);
                alike.push(vector);
            }
            let within = Vec::from_iter(
                self.basis.iter().map(|function| dot(&function.values, &guess.values)),
            );
            let mut nearest = vec![0.0; within.len()];
            alike.iter().for_each(|vector| add_scaled(&mut nearest, dot(vector, &within), vector));
            let mut image = Function::sum(&nearest, &self.images);
            image.scale(
                norm(&guess.values).copysign(dot(&image.values, &guess.values))
                    / norm(&image.values),
            );
            image.weights
        };
        (0..vectors.len()).map(of_mode).collect()
    }
}
