//! Galerkin's projection: the weak form's sums over all cells, for the fields of a basis.

use std::collections::BTreeSet;

use hcpinn_algebra::{Matrix, Update, add_scaled, gemm};
use hcpinn_problem::expr::Program;
use hcpinn_tiles::{Held, Located, Operator, SiteSamples};
use rayon::prelude::*;

use super::integrands::{Integrands, Product, Term};

/// So many cells make a thread's task, whatever the threads.
const CELLS_A_TASK: usize = 8;
/// About so many points are candidates for the cubature.
const CANDIDATES: usize = 2500;

/// Some states that the sampled integrands are taken at.
pub struct Snapshots {
    /// A row for each: its fields' amounts and then the liftings'; and the rates of those.
    pub amounts: [Matrix<f64>; 2],
    /// By kind of site, by number, and for each.
    pub numbers: Vec<Vec<Vec<f64>>>,
}

/// A point that may stand for others.
pub struct Candidate {
    pub kind: usize,
    pub place: Vec<f64>,
    /// By unknown and by part, for each field and lifting.
    pub terms: Vec<Vec<Vec<f64>>>,
    /// For each sampled integrand.
    pub sampled: Vec<Sampled>,
}

/// An integrand that is not linear, at one point.
pub struct Sampled {
    /// The slope by its leading term, which the fixed matrices hold.
    pub slope: f64,
    /// What is left of it in each snapshot.
    pub remainders: Vec<f64>,
}

/// Each has a row for each field.
pub struct Sums {
    /// By factor, with one more for what has none: for the states and the liftings, and for the rates.
    pub matrices: Vec<[Matrix<f64>; 2]>,
    /// A column for each factor.
    pub loads: Matrix<f64>,
    /// A column for each snapshot: the integrals of what is left to sample.
    pub sampled: Matrix<f64>,
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Copy)]
pub struct Galerkin<'a> {
    pub operator: &'a Operator<'a>,
    pub fields: &'a [Vec<f64>],
    pub kinds: &'a [Integrands],
    pub factors: usize,
    pub liftings: usize,
    pub snapshots: &'a Snapshots,
}

/// A place's inputs, each at all the points.
pub fn place_of<'a>(located: &'a Located, normal: &'a [Vec<f64>]) -> Vec<&'a [f64]> {
    located.points.iter().chain(&located.sides).chain(normal).map(Vec::as_slice).collect()
}

/// Each output at all the points.
pub fn run(program: &Program, inputs: &[&[f64]], width: usize) -> Vec<Vec<f64>> {
    let mut slots = vec![0.0; width * program.ops.len()];
    program.run(width, &mut slots, |input, lanes| match inputs[input] {
        &[value] => lanes.fill(value),
        values => lanes.copy_from_slice(values),
    });
    (0..program.outputs.len())
        .map(|output| program.output(output, width, &slots).to_vec())
        .collect()
}

fn add_matrix(sum: &mut Matrix<f64>, term: &Matrix<f64>) {
    let columns = sum.columns();
    (0..sum.rows()).for_each(|row| add_scaled(sum.row_mut(row), 1.0, &term.row(row)[..columns]));
}

impl Galerkin<'_> {
    pub fn sums(self) -> Sums {
        let cells = Vec::from_iter(0..self.operator.cells());
        let of_cells = |cells: &[usize]| {
            let mut sums = self.zeros();
            cells.iter().for_each(|&cell| self.add_cell(&mut sums, cell));
            sums
        };
        let mut whole = self.zeros();
        for batch in cells.chunks(16 * CELLS_A_TASK) {
            for part in batch.par_chunks(CELLS_A_TASK).map(of_cells).collect::<Vec<_>>() {
                let each = whole.matrices.iter_mut().flatten().zip(part.matrices.iter().flatten());
                each.for_each(|(sum, term)| add_matrix(sum, term));
                add_matrix(&mut whole.loads, &part.loads);
                add_matrix(&mut whole.sampled, &part.sampled);
                whole.candidates.extend(part.candidates);
            }
        }
        whole
    }

    fn zeros(self) -> Sums {
        let with = |columns: usize| Matrix::zeros(self.fields.len(), columns);
        Sums {
            matrices: vec![
                [(); 2].map(|()| with(self.fields.len() + self.liftings));
                self.factors + 1
            ],
            loads: with(self.factors),
            sampled: with(self.snapshots.amounts[0].rows()),
            candidates: Vec::new(),
        }
    }

    fn add_cell(self, sums: &mut Sums, cell: usize) {
        let held = |kind: usize, located: &Located, normal: &[Vec<f64>]| {
            let Integrands { held, held_values, .. } = &self.kinds[kind];
            let each =
                held.iter().zip(run(held_values, &place_of(located, normal), normal[0].len()));
            each.map(|(&(unknown, lifting), values)| Held { unknown, lifting, values }).collect()
        };
        let (sites, stabilisation) =
            self.operator.sampled(cell, (self.fields, self.liftings), &held);
        add_matrix(&mut sums.matrices[self.factors][0], &stabilisation);
        for site in &sites {
            let (kind, points) = (&self.kinds[site.kind], site.weights.len());
            let place = place_of(&site.located, &site.normal);
            for (product, coefficients) in
                kind.products.iter().zip(run(&kind.coefficients, &place, points))
            {
                self.add_product(sums, site, product, &coefficients);
            }
            let sampled = self.add_sampled(sums, site);
            // The golden ratio spreads them evenly, with no pattern that a grid could share.
            let wanted = (CANDIDATES / self.operator.cells() / sites.len()).max(1);
            let spread = (0..wanted).map(|at| {
                (((at + cell) as f64 * 0.618_033_988_75).fract() * points as f64) as usize
            });
            let chosen: BTreeSet<_> =
                if wanted >= points { (0..points).collect() } else { spread.collect() };
            sums.candidates.extend(chosen.into_iter().map(|point| {
                let column = |matrix: &Matrix<f64>| {
                    Vec::from_iter((0..matrix.rows()).map(|row| matrix.row(row)[point]))
                };
                Candidate {
                    kind: site.kind,
                    place: place.iter().map(|values| values[point]).collect(),
                    terms: site
                        .terms
                        .iter()
                        .map(|parts| parts.iter().map(column).collect())
                        .collect(),
                    sampled: sampled
                        .iter()
                        .map(|(slopes, left)| Sampled {
                            slope: slopes[point],
                            remainders: column(left),
                        })
                        .collect(),
                }
            }));
        }
    }

    /// A test function's term for each field, times the weights and some values.
    fn tested(self, site: &SiteSamples, test: Term, values: Option<&[f64]>) -> Matrix<f64> {
        let mut tested = Matrix::zeros(self.fields.len(), site.weights.len());
        let each = site.weights.iter().enumerate();
        let weights =
            Vec::from_iter(each.map(|(point, weight)| weight * values.map_or(1.0, |it| it[point])));
        for row in 0..tested.rows() {
            let each =
                tested.row_mut(row).iter_mut().zip(site.terms[test.unknown][test.part].row(row));
            each.zip(&weights).for_each(|((entry, term), weight)| *entry = term * weight);
        }
        tested
    }

    fn add_product(
        self,
        sums: &mut Sums,
        site: &SiteSamples,
        product: &Product,
        coefficients: &[f64],
    ) {
        if coefficients.iter().all(|&coefficient| coefficient == 0.0) {
            return;
        }
        let tested = self.tested(site, product.test, Some(coefficients));
        match product.trial {
            Some(Term { unknown, part, is_of_rates }) => {
                let sum = sums.matrices[product.factor][usize::from(is_of_rates)].view_mut();
                gemm(
                    sum,
                    Update::Add,
                    tested.view(),
                    site.terms[unknown][part].view().transposed(),
                );
            }
            None => (0..tested.rows()).for_each(|row| {
                sums.loads.row_mut(row)[product.factor] += tested.row(row).iter().sum::<f64>()
            }),
        }
    }

    /// The least slope by a leading term goes into the fixed matrices, so that every field keeps a stiffness and a mass however few
    /// points are sampled. For each integrand it returns that slope at each point, and what is left in each snapshot.
    fn add_sampled(self, sums: &mut Sums, site: &SiteSamples) -> Vec<(Vec<f64>, Matrix<f64>)> {
        let (kind, points) = (&self.kinds[site.kind], site.weights.len());
        if kind.sampled.is_empty() {
            return Vec::new();
        }
        let count = self.snapshots.amounts[0].rows();
        let in_snapshots = |term: Term| {
            let mut values = Matrix::zeros(count, points);
            let amounts = &self.snapshots.amounts[usize::from(term.is_of_rates)];
            gemm(
                values.view_mut(),
                Update::Replace,
                amounts.view(),
                site.terms[term.unknown][term.part].view(),
            );
            values
        };
        let terms = Vec::from_iter(kind.terms.iter().map(|term| in_snapshots(term.0)));
        let of_snapshot = |snapshot: usize| {
            let mut inputs = place_of(&site.located, &site.normal);
            inputs.extend(terms.iter().map(|values| values.row(snapshot)));
            inputs.extend(
                self.snapshots.numbers[site.kind].iter().map(|values| &values[snapshot..=snapshot]),
            );
            run(&kind.sampled_values, &inputs, points)
        };
        let found = Vec::from_iter((0..count).map(of_snapshot));
        let of_integrand = |(index, &(test, _)): (usize, &(Term, _))| {
            let leading = kind.terms.iter().position(|term| term.0 == test.leading());
            let least = |point: usize| {
                found.iter().map(|it| it[2 * index + 1][point]).fold(f64::MAX, f64::min).max(0.0)
            };
            let slopes = Vec::from_iter((0..points).map(least));
            let left = Matrix::from_fn(count, points, |snapshot, point| {
                let fixed =
                    leading.map_or(0.0, |at| slopes[point] * terms[at].row(snapshot)[point]);
                found[snapshot][2 * index][point] - fixed
            });
            self.add_product(
                sums,
                site,
                &Product { factor: self.factors, test, trial: Some(test.leading()) },
                &slopes,
            );
            gemm(
                sums.sampled.view_mut(),
                Update::Add,
                self.tested(site, test, None).view(),
                left.view().transposed(),
            );
            (slopes, left)
        };
        kind.sampled.iter().enumerate().map(of_integrand).collect()
    }
}
