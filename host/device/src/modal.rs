//! A linear reduced model that settles, as the sums of decaying modes that its outputs are.

use hcpinn_algebra::{dot, norm};
use hcpinn_model::dynamics::{Decay, Response};
use hcpinn_problem::expr::Interval;

use crate::dense::{self, Lu, difference, symmetric_part, transposed};
use crate::equations::Equations;

/// A matrix is symmetric if only this share of it is not.
const SKEW: f64 = 1e-9;
/// No mode counts as faster than this, over the range of time.
const FASTEST: f64 = 1e13;

/// Of the first `outputs` that are observed. `None` unless its matrices are symmetric, and every mode decays.
pub fn response(
    equations: &Equations,
    signals: &[Interval],
    outputs: usize,
    span: f64,
) -> Option<Response> {
    let middles = Vec::from_iter(signals.iter().map(|it| it.middle()));
    let zeros = vec![0.0; equations.reduced.states()];
    let [stiffness, mass] = equations.slopes(&middles, &zeros, &zeros).map(|rows| {
        let symmetric = symmetric_part(&rows);
        (norm(&difference(&rows.concat(), &symmetric.concat())) <= SKEW * norm(&rows.concat()))
            .then_some(symmetric)
    });
    let shift = 1.0 / span;
    let (masses, vectors) = dense::modes(&mass?, &stiffness?, shift)?;
    let stiffnesses = Vec::from_iter(masses.iter().map(|mass| 1.0 - shift * mass));
    stiffnesses.iter().all(|&it| it > 1e-11).then_some(())?;
    let settled = |inputs: &[f64]| {
        let load = equations.residual(inputs, &zeros, &zeros);
        Vec::from_iter(
            vectors.iter().zip(&stiffnesses).map(|(vector, it)| -dot(vector, &load) / it),
        )
    };
    let observed = |inputs: &[f64], state: &[f64], rate: &[f64]| {
        equations.watched(inputs, state, rate).observed[..outputs].to_vec()
    };
    let at_rest =
        |inputs: &[f64]| observed(inputs, &dense::combined(&vectors, &settled(inputs)), &zeros);
    let start = Lu::new(transposed(&vectors))?.solve(&equations.start(&middles));
    // For each column: where its outputs settle, and how far each mode is from there at first.
    let mut columns = vec![(at_rest(&middles), difference(&start, &settled(&middles)))];
    columns.extend(signals.iter().enumerate().map(|(at, range)| {
        let mut raised = middles.clone();
        raised[at] = range.high;
        (
            difference(&at_rest(&raised), &at_rest(&middles)),
            difference(&settled(&middles), &settled(&raised)),
        )
    }));
    let by_output = |entry: &dyn Fn(usize, usize) -> f64| {
        Vec::from_iter(
            (0..outputs * columns.len()).map(|at| entry(at / columns.len(), at % columns.len())),
        )
    };
    let size =
        equations.reduced.blocks.iter().map(|block| block.size).fold(f64::MIN_POSITIVE, f64::max);
    let decay = |(at, vector): (usize, &Vec<f64>)| {
        let rate = stiffnesses[at] / masses[at].max(span / FASTEST);
        // At the size of the states, an offset in an output takes few digits.
        let amount = size / norm(vector);
        let [state, slope] = [amount, -rate * amount].map(|it| dense::scaled(vector, it));
        let shares =
            difference(&observed(&middles, &state, &slope), &observed(&middles, &zeros, &zeros));
        let amounts = by_output(&|output, column| shares[output] / amount * columns[column].1[at]);
        Decay {
            pole: (-rate).into(),
            amounts: amounts.into_iter().map(num_complex::Complex64::from).collect(),
        }
    };
    Some(Response {
        columns: columns.len(),
        settled: by_output(&|output, column| columns[column].0[output]),
        modes: vectors.iter().enumerate().map(decay).collect(),
    })
}
