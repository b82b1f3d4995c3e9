//! Ranks the directions of a model's states by how much the signals move them and the outputs see them.
//!
//! They are the eigenvectors of the sum of the two Gramians, for values at the ends of steps. Where the outputs are taken
//! where the signals act, that is balanced truncation. Either way the projection is Galerkin's, so conduction stays stable.

use hcpinn_algebra::{add_scaled, dot, norm, orthonormalise};
use hcpinn_problem::expr::Leaf;

use super::Draft;
use crate::courses::{Moment, Ranges};
use crate::dense::{self, Rows, add_outer, add_rows, scaled, symmetric_part, times, unit};

/// What the outputs see counts this much, beside what the signals move.
const OF_THE_OUTPUTS: f64 = 0.3;
/// A field counts as a sum of others if only this share of it is new.
const DEPENDENT: f64 = 1e-9;

pub struct Direction {
    pub block: usize,
    /// Over all the states: itself, and what gives its amount in a state.
    pub field: Vec<f64>,
    pub amount: Vec<f64>,
    pub is_needed: bool,
    weight: f64,
}

pub fn ranked(
    draft: &Draft,
    ranges: &Ranges,
    moments: &[&Moment],
    allowances: &[f64],
) -> Vec<Direction> {
    let (equations, count) = (draft.equations(), draft.reduced.states());
    let mut mean = [(); 2].map(|()| vec![vec![0.0; count]; count]);
    for Moment { inputs, state, rate, .. } in &draft.samples {
        let each = mean.iter_mut().zip(equations.slopes(inputs, state, rate));
        each.for_each(|(sum, slopes)| add_rows(sum, 1.0 / draft.samples.len() as f64, &slopes));
    }
    let seen = seen(draft, allowances);
    let mut all = Vec::new();
    for (block, (of_block, states)) in draft.reduced.ranges().enumerate() {
        let in_block = |vector: &Vec<f64>| vector[states.clone()].to_vec();
        let [stiffness, mass] =
            mean.each_ref().map(|rows| dense::symmetric_block(rows, states.clone()));
        let needed = Vec::from_iter(
            [unit(states.len(), 0)].into_iter().chain(draft.reduced.starts.iter().map(in_block)),
        );
        // What drives it, if it were this linear system.
        let driven = Vec::from_iter(moments.iter().map(|it| {
            let mut load = times(&stiffness, &in_block(&it.state));
            add_scaled(&mut load, 1.0, &times(&mass, &in_block(&it.rate)));
            load
        }));
        let found = of_block.is_a_field.then(|| {
            by_gramians(
                [&stiffness, &mass],
                ranges,
                &needed,
                [driven, seen.iter().map(in_block).collect()],
            )
        });
        let unranked = || {
            let of_state = |at| Ranked {
                field: unit(states.len(), at),
                amount: unit(states.len(), at),
                weight: f64::INFINITY,
            };
            (0..states.len()).map(of_state).collect()
        };
        let direction = |Ranked { field, amount, weight }| Direction {
            block,
            field: dense::embedded(&field, states.start, count),
            amount: dense::embedded(&amount, states.start, count),
            is_needed: weight.is_infinite(),
            weight,
        };
        all.extend(found.flatten().unwrap_or_else(unranked).into_iter().map(direction));
    }
    all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    all
}

/// The slopes of what is observed by the states, in each sample, over the allowances.
fn seen(draft: &Draft, allowances: &[f64]) -> Rows {
    let mut all = Vec::new();
    for (&root, allowance) in draft.parts.observed.iter().zip(allowances) {
        let readings = draft.readings_in(&[root]);
        let slopes = Vec::from_iter(
            readings.iter().map(|it| draft.graph.partial(root, Leaf::Input(draft.inputs + it))),
        );
        let weights =
            Vec::from_iter(readings.iter().map(|&it| draft.reduced.readings[it].weights.clone()));
        let each = dense::transposed(&draft.values(&slopes)).into_iter();
        all.extend(
            each.map(|slopes| scaled(&dense::combined(&weights, &slopes), 1.0 / allowance))
                .filter(|it| norm(it).is_finite()),
        );
    }
    all
}

/// A `Direction` in one block's states.
struct Ranked {
    field: Vec<f64>,
    amount: Vec<f64>,
    weight: f64,
}

/// The `needed` come first. The others are ranked by some loads and some readings.
fn by_gramians(
    [stiffness, mass]: [&Rows; 2],
    ranges: &Ranges,
    needed: &[Vec<f64>],
    [driven, seen]: [Rows; 2],
) -> Option<Vec<Ranked>> {
    let (step, count) = (ranges.briefest, mass.len());
    let (masses, modes) = dense::modes_at_any_shift(mass, stiffness, ranges.span)?;
    // With a small shift, each mode has a stiffness of 1, and a step takes it this share of the way to where it settles.
    let shares =
        Vec::from_iter(masses.iter().map(|mass| -libm::expm1(-step / mass.max(f64::MIN_POSITIVE))));
    let roots = Vec::from_iter(shares.iter().map(|share| share.sqrt()));
    let fields = Vec::from_iter(modes.iter().zip(&roots).map(|(mode, &root)| scaled(mode, root)));
    let amounts = dense::Lu::new(dense::transposed(&fields))?.solve_rows(&dense::identity(count));
    let mut basis = Rows::new();
    for field in needed {
        let mut vector = times(&amounts, field);
        let length = norm(&vector);
        if orthonormalise(&mut vector, &basis) > DEPENDENT * length {
            basis.push(vector);
        }
    }
    let mut others = dense::identity(count);
    basis.iter().for_each(|vector| add_outer(&mut others, -1.0, vector, vector));
    let mean =
        scaled(&dense::combined(&driven, &vec![1.0; driven.len()]), 1.0 / driven.len() as f64);
    let driven = Vec::from_iter(driven.iter().map(|load| dense::difference(load, &mean)));
    let mut sum = vec![vec![0.0; count]; count];
    for (vectors, weight) in [(driven, 1.0), (seen, OF_THE_OUTPUTS)] {
        let mut gramian = vec![vec![0.0; count]; count];
        vectors
            .iter()
            .map(|it| times(&fields, it))
            .for_each(|it| add_outer(&mut gramian, 1.0, &it, &it));
        for (row, a) in gramian.iter_mut().zip(&shares) {
            row.iter_mut().zip(&shares).for_each(|(entry, b)| *entry /= a + b - a * b);
        }
        let gramian = dense::projected(&gramian, &others);
        let trace: f64 = (0..count).map(|at| gramian[at][at]).sum();
        add_rows(&mut sum, if trace > 0.0 { weight / trace } else { 0.0 }, &gramian);
    }
    let mut weights = vec![f64::INFINITY; basis.len()];
    let (values, vectors) = dense::eigen(&symmetric_part(&sum))?;
    for (value, mut vector) in values.into_iter().zip(vectors) {
        if basis.len() < count && orthonormalise(&mut vector, &basis) > 0.1 {
            weights.push(value.max(0.0));
            basis.push(vector);
        }
    }
    let direction = |(vector, weight): (&Vec<f64>, f64)| {
        let field = dense::combined(&fields, vector);
        let length = dot(&field, &field).sqrt();
        Ranked {
            field: scaled(&field, 1.0 / length),
            amount: scaled(&dense::combined(&amounts, vector), length),
            weight,
        }
    };
    Some(basis.iter().zip(weights).map(direction).collect())
}
