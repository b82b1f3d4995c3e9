//! A model as the matrices of a linear system, about a state in which it has settled.

use hcpinn_algebra::{add_scaled, dot, norm, orthogonalise};
use hcpinn_model::dynamics::Response;
use hcpinn_problem::expr::Interval;

use crate::courses::Ranges;
use crate::dense::{
    self, Lu, Rows, add_rows, difference, identity, product, scaled, times, transposed, unit,
};
use crate::equations::Equations;

/// A state that takes longer than so many ranges of time to settle is an integrator, and stays where it starts.
pub const LONG: f64 = 10.0;
const SETTLING_STEPS: usize = 80;
/// A signal or a state is moved by this share of its size, to find the slopes.
const NUDGE: f64 = 1e-5;
/// A sum over steps is doubled so often, which reaches far past any range of time.
const DOUBLINGS: usize = 50;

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

impl Equations {
    /// For each state, whether it is a lumped one that does not settle, at a typical moment.
    pub fn integrators(&self, inputs: &[f64], state: &[f64], span: f64) -> Vec<bool> {
        let [mut matrix, mass] = self.slopes(inputs, state, &vec![0.0; state.len()]);
        let pace = 1.0 / (LONG * span);
        add_rows(&mut matrix, pace, &mass);
        let kept = Lu::new(matrix).map(|factors| factors.solve_rows(&mass));
        let is_lumped =
            self.reduced.blocks.iter().flat_map(|block| vec![!block.is_a_field; block.states]);
        is_lumped
            .enumerate()
            .map(|(at, is_lumped)| {
                is_lumped && kept.as_ref().is_some_and(|it| pace * it[at][at] > 0.5)
            })
            .collect()
    }

    /// From the start, by ever longer implicit steps. `None` if those do not come to rest.
    pub fn settled(&self, inputs: &[f64], ranges: &Ranges) -> Option<Vec<f64>> {
        let mut state = self.start(inputs);
        let (is_kept, zeros) =
            (self.integrators(inputs, &state, ranges.span), vec![0.0; state.len()]);
        let mut length = f64::INFINITY;
        for step in 0..SETTLING_STEPS {
            let [mut matrix, mass] = self.slopes(inputs, &state, &zeros);
            add_rows(&mut matrix, libm::pow(0.6, step as f64) / (1e-5 * ranges.span), &mass);
            let mut residual = self.residual(inputs, &state, &zeros);
            for at in (0..state.len()).filter(|&at| is_kept[at]) {
                (matrix[at], residual[at]) = (unit(state.len(), at), 0.0);
            }
            let change = Lu::new(matrix)?.solve(&residual);
            add_scaled(&mut state, -1.0, &change);
            length = norm(&change);
        }
        let size = self.reduced.blocks.iter().map(|block| block.size).fold(0.0, f64::max);
        (length <= 1e-7 * size).then_some(state)
    }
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
            let [_, all] = equations.watched(inputs, state, &rate(inputs, state));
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
        let sizes = equations.reduced.blocks.iter().flat_map(|block| {
            vec![NUDGE * if block.size > 0.0 { block.size } else { 1.0 }; block.states]
        });
        let by_state = sizes.enumerate().map(|(at, nudge)| {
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
            for part in
                [num_complex::Complex64::ONE, num_complex::Complex64::I].into_iter().take(parts)
            {
                let of = |number: num_complex::Complex64| (number * part.conj()).re;
                let mut row = vec![0.0; count];
                row[first..first + parts].copy_from_slice(
                    &[of(mode.pole), of(mode.pole * num_complex::Complex64::I)][..parts],
                );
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

    /// The fewest states that keep each output within its allowance at the ends of steps, by balanced truncation.
    /// The start and the drift count as further inputs. With it comes what each output is then off by, for any signals in range.
    pub fn truncated(self, ranges: &Ranges, allowances: &[f64]) -> (Self, Vec<f64>) {
        let count = self.a.len();
        let (change, integral) = exponential(&self.a, ranges.briefest);
        let halves = ranges.inputs.iter().map(|range| range.width() / 2.0);
        let mut inputs = Vec::from_iter(
            transposed(&self.b)
                .iter()
                .zip(halves)
                .map(|(it, half)| scaled(&times(&integral, it), half)),
        );
        inputs.push(times(&integral, &self.drift));
        let mut start = scaled(&self.start, ranges.briefest / ranges.span);
        add_scaled(&mut start, -1.0, &times(&change, &self.start));
        inputs.push(start);
        let outputs = Vec::from_iter(
            self.c.iter().zip(allowances).map(|(row, allowance)| scaled(row, 1.0 / allowance)),
        );
        // An integrator would have no Gramian, so all fades over many ranges of time.
        let fading = ranges.briefest / (1e3 * ranges.span);
        let [reached, seen] = [(change.clone(), inputs), (transposed(&change), outputs)]
            .map(|(change, it)| root_of_gramian(change, fading, it));
        let mut pairs =
            Vec::from_iter(reached.iter().map(|vector| [times(&seen, vector), vector.clone()]));
        orthogonalise(&mut pairs, 0.0);
        let values = Vec::from_iter(pairs.iter().map(|pair| norm(&pair[0])));
        let usable = values
            .iter()
            .take_while(|value| value.is_normal())
            .count()
            .min(count.saturating_sub(1));
        let (trials, tests): (Rows, Rows) = (pairs.iter().zip(&values).take(usable))
            .map(|([image, vector], value)| {
                (
                    scaled(vector, 1.0 / value.sqrt()),
                    scaled(&dense::combined(&seen, image), 1.0 / (value * value.sqrt())),
                )
            })
            .unzip();
        let whole = self.responses(ranges);
        for kept in
            (1..=usable).filter(|&kept| values.get(kept).is_none_or(|&left_out| left_out <= 1.0))
        {
            let (trials, tests) = (&trials[..kept], &tests[..kept]);
            let smaller = Self {
                a: product(tests, &self.a).iter().map(|row| times(trials, row)).collect(),
                b: product(tests, &self.b),
                c: self.c.iter().map(|row| times(trials, row)).collect(),
                drift: times(tests, &self.drift),
                start: times(tests, &self.start),
                ..self.clone()
            };
            let errors = variations(&whole, &smaller.responses(ranges));
            if errors.iter().zip(allowances).all(|(error, allowance)| error <= allowance) {
                return (smaller, errors);
            }
        }
        (self, vec![0.0; allowances.len()])
    }

    /// At ever later times, for the start with the drift and then for a jump of each signal across its range: the outputs.
    fn responses(&self, ranges: &Ranges) -> Vec<Rows> {
        const STEPS_A_DOUBLING: usize = 8;
        let jumps = transposed(&self.b)
            .into_iter()
            .zip(&ranges.inputs)
            .map(|(column, range)| scaled(&column, range.width()));
        let pushes = Vec::from_iter([self.drift.clone()].into_iter().chain(jumps));
        let mut states = vec![vec![0.0; self.a.len()]; pushes.len()];
        states[0].clone_from(&self.start);
        let (mut step, mut all) = (ranges.briefest, Vec::new());
        let (mut change, mut integral) = exponential(&self.a, step);
        while step * (STEPS_A_DOUBLING as f64) < LONG * ranges.span {
            for _ in 0..STEPS_A_DOUBLING {
                for (state, push) in states.iter_mut().zip(&pushes) {
                    let moved = times(&change, state);
                    add_scaled(state, 1.0, &moved);
                    add_scaled(state, 1.0, &times(&integral, push));
                }
                all.push(states.iter().map(|state| times(&self.c, state)).collect());
            }
            [integral, change] = [&integral, &change].map(|it| doubled(&change, it));
            step *= 2.0;
        }
        all
    }
}

/// For each output, how far the difference of two systems' `responses` travels in all. No signals can make more of it.
fn variations(ours: &[Rows], theirs: &[Rows]) -> Vec<f64> {
    let gaps = Vec::from_iter(
        ours.iter().zip(theirs).map(|(ours, theirs)| difference(&ours.concat(), &theirs.concat())),
    );
    let outputs = ours[0][0].len();
    let travel = |at: usize| {
        gaps[0][at].abs()
            + gaps.windows(2).map(|pair| (pair[1][at] - pair[0][at]).abs()).sum::<f64>()
    };
    (0..outputs).map(|output| (output..gaps[0].len()).step_by(outputs).map(travel).sum()).collect()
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

/// Vectors whose outer products add up to those of the given ones after any number of steps, which are 1 + `change` less a `fading`.
fn root_of_gramian(mut change: Rows, fading: f64, mut vectors: Rows) -> Rows {
    let before = change.clone();
    add_rows(&mut change, -fading, &before);
    add_rows(&mut change, -fading, &identity(before.len()));
    for _ in 0..DOUBLINGS {
        let later = Vec::from_iter(
            vectors.iter().map(|it| difference(it, &scaled(&times(&change, it), -1.0))),
        );
        if norm(&later.concat()) < 1e-9 * norm(&vectors.concat()) {
            break;
        }
        let mut pairs =
            Vec::from_iter(vectors.into_iter().chain(later).map(|vector| [vector, Vec::new()]));
        orthogonalise(&mut pairs, 0.0);
        let largest = norm(&pairs[0][0]);
        vectors = pairs
            .into_iter()
            .map(|[vector, _]| vector)
            .filter(|it| norm(it) > 1e-14 * largest)
            .collect();
        change = doubled(&change, &change);
    }
    vectors
}
