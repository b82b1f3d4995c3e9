//! A model as the matrices of a linear system, about a state in which it has settled.

mod settling;
mod truncation;

use hcpinn_algebra::{dot, norm};
use hcpinn_model::device::state_scales;
use hcpinn_model::dynamics::Response;
use hcpinn_problem::expr::Interval;
use num_complex::Complex64;

use crate::courses::Ranges;
use crate::dense::{
    Lu, Rows, add_rows, difference, identity, product, scaled, times, transposed, unit,
};
use crate::equations::Equations;

/// A signal or a state is moved by this share of its size, to find the slopes.
const NUDGE: f64 = 1e-5;

type OfInputsAndState<'a> = dyn Fn(&[f64], &[f64]) -> Vec<f64> + 'a;

/// x′ = A·x + B·(u − u₀) + drift, and y = y₀ + C·x + D·(u − u₀). With a step, the first is the next x.
#[derive(Clone)]
pub struct StateSpace {
    pub a: Rows,
    pub b: Rows,
    pub c: Rows,
    pub d: Rows,
    pub drift: Vec<f64>,
    pub input_offsets: Vec<f64>,
    pub output_offsets: Vec<f64>,
    pub start: Vec<f64>,
}

impl StateSpace {
    /// Of some of what is observed, with the signals at the first inputs. `None` if it does not settle there, or an unknown has no rate.
    pub fn linearised(
        equations: &Equations,
        ranges: &Ranges,
        inputs: &[f64],
        outputs: &[usize],
    ) -> Option<Self> {
        let state = equations.settled(inputs, ranges)?;
        let zeros = vec![0.0; state.len()];
        let [stiffness, mut mass] = equations.slopes(inputs, &state, &zeros);
        // An unknown with no rate then follows within a tiny share of the briefest time.
        for (mass, stiffness) in mass.iter_mut().zip(&stiffness).filter(|it| norm(it.0) == 0.0) {
            *mass = scaled(stiffness, 1e-4 * ranges.briefest);
        }
        let mass = Lu::new(mass)?;
        let rate = |inputs: &[f64], state: &[f64]| {
            scaled(&mass.solve(&equations.residual(inputs, state, &zeros)), -1.0)
        };
        let observed = |inputs: &[f64], state: &[f64]| {
            let all = equations.watched(inputs, state, &rate(inputs, state)).observed;
            Vec::from_iter(outputs.iter().map(|&output| all[output]))
        };
        let by_signal = |of: &OfInputsAndState| {
            transposed(&Vec::from_iter(ranges.inputs[..ranges.signals].iter().enumerate().map(
                |(at, range)| {
                    // A root has no value beyond the end of its range.
                    let ends = [-1.0, 1.0].map(|side| {
                        (inputs[at] + side * NUDGE * range.width()).clamp(range.low, range.high)
                    });
                    let [low, high] = ends.map(|end| {
                        of(&[&inputs[..at], &[end], &inputs[at + 1..]].concat(), &state)
                    });
                    scaled(&difference(&high, &low), 1.0 / (ends[1] - ends[0]))
                },
            )))
        };
        let nudges = state_scales(&equations.reduced.blocks).into_iter().map(|scale| NUDGE * scale);
        let by_state = nudges.enumerate().map(|(at, nudge)| {
            let [low, high] = [nudge, -nudge].map(|it| {
                observed(inputs, &difference(&state, &scaled(&unit(state.len(), at), it)))
            });
            scaled(&difference(&high, &low), 0.5 / nudge)
        });
        let is_kept = equations.integrators(inputs, &state, ranges.span);
        Some(Self {
            a: mass.solve_rows(&stiffness).iter().map(|row| scaled(row, -1.0)).collect(),
            b: by_signal(&rate),
            c: transposed(&Vec::from_iter(by_state)),
            d: by_signal(&observed),
            drift: rate(inputs, &state)
                .into_iter()
                .zip(is_kept)
                .map(|(rate, is_kept)| if is_kept { rate } else { 0.0 })
                .collect(),
            input_offsets: inputs[..ranges.signals].to_vec(),
            output_offsets: observed(inputs, &state),
            start: difference(&equations.start(inputs), &state),
        })
    }

    /// With one state for each mode and output, or two where that rings.
    pub fn of_modes(response: &Response, signals: &[Interval], at: &[f64]) -> Self {
        let (outputs, columns) = (response.outputs(), response.columns);
        let shares = Vec::from_iter(
            signals.iter().zip(at).map(|(range, at)| (at - range.middle()) / (range.width() / 2.0)),
        );
        let per_unit = |entries: &[f64]| {
            Vec::from_iter(
                entries[1..].iter().zip(signals).map(|(it, range)| it / (range.width() / 2.0)),
            )
        };
        let at_the_offsets = |entries: &[f64]| entries[0] + dot(&entries[1..], &shares);
        let count = outputs
            * response.modes.iter().map(|mode| 1 + usize::from(mode.pole.im != 0.0)).sum::<usize>();
        let mut system = Self {
            a: Rows::new(),
            b: Rows::new(),
            c: vec![vec![0.0; count]; outputs],
            d: response.at(0.0).chunks(columns).map(per_unit).collect(),
            drift: vec![0.0; count],
            input_offsets: at.to_vec(),
            output_offsets: response.settled.chunks(columns).map(at_the_offsets).collect(),
            start: Vec::new(),
        };
        for (mode, (output, amounts)) in response
            .modes
            .iter()
            .flat_map(|mode| mode.amounts.chunks(columns).enumerate().map(move |it| (mode, it)))
        {
            let (first, parts) = (system.a.len(), 1 + usize::from(mode.pole.im != 0.0));
            system.c[output][first] = 1.0;
            for part in [Complex64::ONE, Complex64::I].into_iter().take(parts) {
                let of = |number: Complex64| (number * part.conj()).re;
                let mut row = vec![0.0; count];
                row[first..first + parts]
                    .copy_from_slice(&[of(mode.pole), of(mode.pole * Complex64::I)][..parts]);
                system.a.push(row);
                system.b.push(per_unit(&Vec::from_iter(
                    amounts.iter().map(|&amount| of(amount * mode.pole)),
                )));
                system.start.push(at_the_offsets(&Vec::from_iter(
                    amounts.iter().map(|&amount| of(amount)),
                )));
            }
        }
        system
    }

    /// For signals that are held over each step.
    pub fn stepped(self, step: f64) -> Self {
        let (change, integral) = exponential(&self.a, step);
        let mut a = identity(self.a.len());
        add_rows(&mut a, 1.0, &change);
        Self { a, b: product(&integral, &self.b), drift: times(&integral, &self.drift), ..self }
    }
}

/// exp(A·t) − 1 and its integral from 0 to t, by a series for a short time and then by doubling.
fn exponential(a: &[Vec<f64>], time: f64) -> (Rows, Rows) {
    let size = a.iter().map(|row| row.iter().map(|it| it.abs()).sum::<f64>()).fold(0.0, f64::max);
    let doublings = libm::log2(8.0 * size * time).ceil().clamp(0.0, 1000.0) as i32;
    let short = libm::ldexp(time, -doublings);
    let mut integral = identity(a.len());
    for order in (2..14).rev() {
        let next = product(a, &integral);
        integral = identity(a.len());
        add_rows(&mut integral, short / f64::from(order), &next);
    }
    integral.iter_mut().for_each(|row| *row = scaled(row, short));
    let mut change = product(a, &integral);
    for _ in 0..doublings {
        [integral, change] = [&integral, &change].map(|it| doubled(&change, it));
    }
    (change, integral)
}

/// (2 + change)·rows.
fn doubled(change: &[Vec<f64>], rows: &[Vec<f64>]) -> Rows {
    let mut sum = product(change, rows);
    add_rows(&mut sum, 2.0, rows);
    sum
}
