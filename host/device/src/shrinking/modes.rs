//! Writes a model as modes that decay, and a remainder of a few loads: a′ + Λ·a + Σ f·b = 0.
//!
//! The modes are those of conduction with each varying coefficient at the middle of its range. The remainder is then never
//! stiffer than they are, so a step that holds it fixed is stable however long it is.

use hcpinn_algebra::{add_scaled, dot, norm, orthogonalise};
use hcpinn_model::device::{Load, Reading, Term, state_scales};
use hcpinn_problem::expr::{Expr, Interval, Leaf};

use super::Draft;
use crate::courses::Ranges;
use crate::dense::{self, Lu, Rows, add_outer, add_rows, scaled, times, unit};

/// Two vectors are parallel if their cosine is this near to ±1.
const PARALLEL: f64 = 1e-9;
/// A mode with no mass is given so much that it settles in this share of a step.
const INSTANT: f64 = 1e-3;
/// What is under this share of a matrix is its rounding.
const ROUNDING: f64 = 1e-11;

pub struct Modal<'a> {
    /// Its two terms are the identity, on the rates, and the decays.
    pub draft: Draft<'a>,
    pub decays: Vec<f64>,
}

/// A factor times a matrix, that the modes do not hold.
struct Remainder {
    factor: Expr,
    term: Term,
}

fn are_parallel(a: &[f64], b: &[f64]) -> bool {
    dot(a, b).abs() > (1.0 - PARALLEL) * norm(a) * norm(b)
}

impl<'a> Modal<'a> {
    /// `None` if its slopes are not finite.
    pub(super) fn new(mut draft: Draft<'a>, ranges: &Ranges, tolerance: f64) -> Option<Self> {
        let count = draft.reduced.states();
        let mut fixed = [(); 2].map(|()| vec![vec![0.0; count]; count]);
        let varying = draft.take_middles_of_terms(&mut fixed);
        draft.take_middles_of_loads(&mut fixed);
        let (mut trials, mut tests, mut decays) = (Rows::new(), Rows::new(), Vec::new());
        let mut rest = fixed.clone();
        for (_, states) in draft.reduced.ranges() {
            let [stiffness, mass] =
                fixed.each_ref().map(|rows| dense::symmetric_block(rows, states.clone()));
            for (rest, block) in rest.iter_mut().zip([&stiffness, &mass]) {
                for (row, of_block) in rest[states.clone()].iter_mut().zip(block) {
                    add_scaled(&mut row[states.clone()], -1.0, of_block);
                }
            }
            // An equation with no rate may have either sign.
            let sign = if mass[0][0] < 0.0 || (mass[0][0] == 0.0 && stiffness[0][0] < 0.0) {
                -1.0
            } else {
                1.0
            };
            let [stiffness, mass] = [stiffness, mass]
                .map(|rows| Vec::from_iter(rows.iter().map(|row| scaled(row, sign))));
            for mode in dense::modes_at_any_shift(&mass, &stiffness, ranges.span)?.1 {
                let mode = scaled(&mode, 1.0 / norm(&mode));
                let [stiffness, mass] =
                    [&stiffness, &mass].map(|rows| dot(&mode, &times(rows, &mode)));
                let mass = mass.max(INSTANT * ranges.briefest * stiffness);
                trials.push(dense::embedded(&mode, states.start, count));
                tests.push(scaled(&trials[trials.len() - 1], sign / mass));
                decays.push(stiffness / mass);
            }
        }
        let one = draft.graph.constant(1.0);
        let rest = rest
            .into_iter()
            .zip([false, true])
            .map(|(rows, is_of_rates)| Remainder { factor: one, term: Term { is_of_rates, rows } });
        (draft.parts.terms, draft.reduced.terms) =
            varying.into_iter().chain(rest).map(|it| (it.factor, it.term)).unzip();
        let amounts = Lu::new(dense::transposed(&trials))?.solve_rows(&dense::identity(count));
        draft.project([&trials, &tests, &amounts]);
        let remainders = std::mem::take(&mut draft.parts.terms)
            .into_iter()
            .zip(std::mem::take(&mut draft.reduced.terms));
        // How far a load on each mode moves it, and what makes the matrices as symmetric as they were.
        let compliances =
            Vec::from_iter(decays.iter().map(|decay| 1.0 / (decay.abs() + 1.0 / ranges.span)));
        let masses = Vec::from_iter(tests.iter().map(|test| 1.0 / norm(test)));
        remainders.for_each(|(factor, term)| {
            draft.add_as_loads(Remainder { factor, term }, [&compliances, &masses], tolerance)
        });
        let diagonal =
            decays.iter().enumerate().map(|(at, &decay)| scaled(&unit(count, at), decay));
        draft.reduced.terms = vec![
            Term { is_of_rates: true, rows: dense::identity(count) },
            Term { is_of_rates: false, rows: diagonal.collect() },
        ];
        draft.parts.terms = vec![one; 2];
        draft.reduced.is_finite().then_some(Self { draft, decays })
    }
}

impl Draft<'_> {
    /// Where a coefficient is held for the modes: a stiffness in the middle, and a mass at its least.
    fn reference(&self, coefficient: Expr, is_of_rates: bool) -> f64 {
        let seen = Interval::of(
            self.values(&[coefficient]).concat().into_iter().filter(|it| it.is_finite()),
        );
        let least = if seen.low.abs() < seen.high.abs() { seen.low } else { seen.high };
        if seen.width() < 0.0 {
            0.0
        } else if is_of_rates {
            least
        } else {
            seen.middle()
        }
    }

    /// Adds each term at its reference to the fixed matrices, by the states and by the rates. Returns what is left of those that vary.
    fn take_middles_of_terms(&mut self, fixed: &mut [Rows; 2]) -> Vec<Remainder> {
        let each = self.parts.terms.iter().zip(&self.reduced.terms);
        let left = each.filter_map(|(&factor, term)| {
            let reference = self.reference(factor, term.is_of_rates);
            add_rows(&mut fixed[usize::from(term.is_of_rates)], reference, &term.rows);
            let factor = self.graph.shift(-reference, factor);
            self.graph
                .as_constant(factor)
                .is_none()
                .then(|| Remainder { factor, term: term.clone() })
        });
        left.collect()
    }

    /// The same for each load's slope by a reading of the very shape that it loads.
    fn take_middles_of_loads(&mut self, fixed: &mut [Rows; 2]) {
        let graph = self.graph;
        for at in 0..self.reduced.loads.len() {
            for place in self.readings_in(&[self.parts.loads[at]]) {
                let (factor, load, reading) =
                    (self.parts.loads[at], &self.reduced.loads[at], &self.reduced.readings[place]);
                let leaf = Leaf::Input(self.inputs + place);
                if !are_parallel(&load.weights, &reading.weights) {
                    continue;
                }
                let slope = graph.partial(factor, leaf);
                let reference = self.reference(slope, reading.is_of_rates);
                add_outer(
                    &mut fixed[usize::from(reading.is_of_rates)],
                    reference,
                    &load.weights,
                    &reading.weights,
                );
                let is_linear = graph.as_constant(slope).is_some()
                    && graph
                        .jumps_in(&[factor])
                        .iter()
                        .all(|&it| !graph.leaves(&[it]).contains(&leaf));
                self.parts.loads[at] = match is_linear {
                    true => graph.without(factor, |it| it == leaf),
                    false => graph.sub(factor, graph.scale(reference, graph.leaf(leaf))),
                };
            }
        }
    }

    /// By its singular vectors, less those that move no sample by the tolerance. What those do to the mean state stays.
    fn add_as_loads(
        &mut self,
        Remainder { factor, term }: Remainder,
        [compliances, masses]: [&[f64]; 2],
        tolerance: f64,
    ) {
        let (graph, count) = (self.graph, term.rows.len());
        let lefts = Vec::from_iter((0..count).map(|at| (compliances[at] * masses[at]).sqrt()));
        let rights = Vec::from_iter((0..count).map(|at| (compliances[at] / masses[at]).sqrt()));
        let column = |at: usize| {
            [
                (0..count).map(|row| lefts[row] * term.rows[row][at] * rights[at]).collect(),
                unit(count, at),
            ]
        };
        let mut pairs = Vec::from_iter((0..count).map(column));
        orthogonalise(&mut pairs, 0.0);
        let states = Vec::from_iter(
            self.samples
                .iter()
                .map(|it| if term.is_of_rates { it.rate.clone() } else { it.state.clone() }),
        );
        let mean = scaled(
            &dense::combined(&states, &vec![1.0; states.len()]),
            f64::from(!term.is_of_rates) / states.len() as f64,
        );
        let sizes = state_scales(&self.reduced.blocks);
        let (factors, mut at_the_mean) = (self.values(&[factor]).concat(), vec![0.0; count]);
        for [left, right] in pairs.into_iter().filter(|pair| norm(&pair[0]) > 0.0) {
            let weights = Vec::from_iter(left.iter().zip(&lefts).map(|(it, scale)| it / scale));
            let reading = Vec::from_iter(right.iter().zip(&rights).map(|(it, scale)| it / scale));
            let moves = norm(&Vec::from_iter(
                (0..count).map(|at| weights[at] * compliances[at] / sizes[at]),
            ));
            let loads = states
                .iter()
                .zip(&factors)
                .map(|(state, factor)| factor * (dot(&reading, state) - dot(&reading, &mean)));
            if moves * Interval::of(loads).magnitude() <= tolerance.max(ROUNDING) {
                add_scaled(&mut at_the_mean, dot(&reading, &mean), &weights);
                continue;
            }
            // A reading in the states' own units keeps every number within the range of `f32`.
            let length = norm(&reading);
            let read = self.add_reading(Reading {
                is_of_rates: term.is_of_rates,
                weights: scaled(&reading, 1.0 / length),
            });
            self.parts.loads.push(graph.mul(factor, read));
            self.reduced.loads.push(Load { weights: scaled(&weights, length), point: None });
        }
        if at_the_mean.iter().any(|&entry| entry != 0.0) {
            self.parts.loads.push(factor);
            self.reduced.loads.push(Load { weights: at_the_mean, point: None });
        }
    }
}
