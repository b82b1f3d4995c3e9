//! The modes of a periodic grid, and the rates that a problem gives them.

use std::f64::consts::TAU;

use hcpinn_algebra::complex::{Complex, times};
use hcpinn_algebra::norm;
use hcpinn_core::Op;
use hcpinn_problem::expr::Derivative;

use super::transform::Transform;
use crate::geometry::Cloud;
use crate::grid::columns::{Columns, run};
use crate::statement::SpectralForm;
use crate::work::Work;

/// The modes above this share of the highest show whether the grid is fine enough.
const TAIL: f64 = 0.75;
/// A field is checked this share of the spacing from each point. It may miss by so many times its shortest waves, or by that share of itself.
pub const BETWEEN: f64 = 0.381_966;
const UNEXPLAINED: f64 = 30.0;
const ROUNDING: f64 = 1e-12;
/// For each point of a transform, times the logarithm of their number.
const WORK_A_POINT: f64 = 12.0;

/// Each unknown's amplitudes in turn, or its rates.
pub type Spectrum = Vec<Complex>;

pub struct Modes<'a> {
    form: &'a SpectralForm,
    work: &'a Work,
    transform: Transform,
    /// By axis: each point's place, and each mode's number of waves.
    pub points: Columns,
    waves: Columns,
    counts: Vec<usize>,
    /// For each mode, that of the opposite waves.
    mirrors: Vec<usize>,
    /// What gives each of the form's terms from its unknown's amplitudes.
    factors: Vec<Spectrum>,
}

impl<'a> Modes<'a> {
    pub fn new(form: &'a SpectralForm, nodes: &[Vec<f64>], work: &'a Work) -> Self {
        let counts = Vec::from_iter(nodes.iter().map(Vec::len));
        let grid = |of: &dyn Fn(usize, usize) -> f64| {
            let along =
                |axis: usize| (0..counts[axis]).map(|index| (of(axis, index), 1.0)).collect();
            Cloud::grid(&Vec::from_iter((0..counts.len()).map(along))).axes
        };
        let opposite = grid(&|axis, index| ((counts[axis] - index) % counts[axis]) as f64);
        let mirror = |mode: usize| {
            opposite
                .iter()
                .zip(&counts)
                .fold(0, |place, (along, count)| place * count + along[mode] as usize)
        };
        let mut modes = Self {
            form,
            work,
            transform: Transform::new(&counts),
            points: grid(&|axis, index| nodes[axis][index]),
            waves: grid(&|axis, index| {
                index as f64 - if index > counts[axis] / 2 { counts[axis] as f64 } else { 0.0 }
            }),
            mirrors: (0..opposite[0].len()).map(mirror).collect(),
            factors: Vec::new(),
            counts,
        };
        modes.factors = form.terms.iter().map(|&(_, by)| modes.of_derivative(by)).collect();
        modes
    }

    pub fn count(&self) -> usize {
        self.mirrors.len()
    }

    /// The shortest wave of a grid has no odd derivative there.
    fn of_derivative(&self, by: Derivative) -> Spectrum {
        let along = |mode: usize, axis: usize| {
            let waves = self.waves[axis][mode];
            let is_lost = by.order_along(axis) % 2 == 1 && 2.0 * waves == self.counts[axis] as f64;
            [0.0, if is_lost { 0.0 } else { TAU * waves / self.form.in_time.space[axis].width() }]
        };
        (0..self.count())
            .map(|mode| by.axes().map(|axis| along(mode, axis)).fold([1.0, 0.0], times))
            .collect()
    }

    /// By axis, each mode's from one point to the next.
    pub fn radians(&self) -> Columns {
        let along = |(waves, &count): (&Vec<f64>, &usize)| {
            waves.iter().map(|it| TAU * it / count as f64).collect()
        };
        self.waves.iter().zip(&self.counts).map(along).collect()
    }

    /// L's.
    pub fn linear_rates(&self) -> Spectrum {
        let of_unknown = |terms: &Vec<(Derivative, f64)>| {
            let mut rates = vec![[0.0; 2]; self.count()];
            for &(by, coefficient) in terms {
                let each = rates
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(self.of_derivative(by).into_flattened());
                each.for_each(|(rate, factor)| *rate += coefficient * factor);
            }
            rates
        };
        self.form.linear.iter().flat_map(of_unknown).collect()
    }

    /// N's.
    pub fn other_rates(&self, time: f64, amplitudes: &Spectrum) -> Spectrum {
        let term = |(&(unknown, by), factors): (&(usize, Derivative), &Spectrum)| {
            let own = &amplitudes[unknown * self.count()..][..self.count()];
            match by {
                Derivative::Value => own.to_vec(),
                _ => own
                    .iter()
                    .zip(factors)
                    .map(|(&amplitude, &factor)| times(amplitude, factor))
                    .collect(),
            }
        };
        let terms = self
            .values(&Vec::from_iter(self.form.terms.iter().zip(&self.factors).map(term)).concat());
        let time = [vec![time]];
        let inputs =
            Vec::from_iter(self.points.iter().chain(&time).chain(&terms).map(Vec::as_slice));
        self.amplitudes(&run(&self.form.rest, &inputs, self.work))
    }

    fn transformed(&self, grid: Vec<Complex>) -> Vec<Complex> {
        self.work.add(WORK_A_POINT * grid.len() as f64 * f64::from(grid.len().ilog2() + 4));
        self.transform.forward(grid)
    }

    /// Of real fields, which go two to a transform. Each is scaled by a power of two first, so that neither drowns the other.
    pub fn amplitudes(&self, fields: &[Vec<f64>]) -> Spectrum {
        let mut all = Vec::with_capacity(fields.len() * self.count());
        for pair in fields.chunks(2) {
            let [first, second] = [&pair[0], &pair[pair.len() - 1]];
            let units = [first, second].map(|it| unit(it));
            let gains = units.map(|unit| 1.0 / unit);
            let both = self.transformed(
                first.iter().zip(second).map(|(a, b)| [gains[0] * a, gains[1] * b]).collect(),
            );
            let [a, b] = units.map(|unit| unit / (2 * self.count()) as f64);
            let each = both.iter().zip(&self.mirrors).map(|(own, &mirror)| (own, both[mirror]));
            all.extend(
                each.clone().map(|(own, other)| [a * (own[0] + other[0]), a * (own[1] - other[1])]),
            );
            all.extend(
                each.take((pair.len() - 1) * self.count())
                    .map(|(own, other)| [b * (own[1] + other[1]), b * (other[0] - own[0])]),
            );
        }
        all
    }

    /// The inverse of that.
    pub fn values(&self, amplitudes: &[Complex]) -> Columns {
        let mut all = Vec::new();
        for pair in amplitudes.chunks(2 * self.count()) {
            let [first, second] = [&pair[..self.count()], &pair[pair.len() - self.count()..]];
            let units = [first, second].map(|it| unit(it.as_flattened()));
            let [a, b] = units.map(|unit| 1.0 / unit);
            let swapped = first.iter().zip(second).map(|(first, second)| {
                [a * first[1] + b * second[0], a * first[0] - b * second[1]]
            });
            let both = self.transformed(swapped.collect());
            all.extend(
                (0..pair.len() / self.count())
                    .map(|field| both.iter().map(|it| units[field] * it[1 - field]).collect()),
            );
        }
        all
    }

    pub fn has_data_in_time(&self) -> bool {
        self.form.rest.ops.contains(&Op::Input(self.counts.len() as u32))
    }

    /// By axis: whether the modes miss some fields between the points, by far more than their shortest waves explain.
    pub fn aliased_axes(&self, aim: f64, fields_at: impl Fn(&Columns) -> Columns) -> Vec<bool> {
        let (own, radians) = (self.amplitudes(&fields_at(&self.points)), self.radians());
        let along = |axis: usize| {
            let spacing = self.form.in_time.space[axis].width() / self.counts[axis] as f64;
            let mut points = self.points.clone();
            points[axis].iter_mut().for_each(|place| *place += BETWEEN * spacing);
            // The last point moves past the period's end.
            let span = self.form.in_time.space[axis];
            points[axis]
                .iter_mut()
                .filter(|it| **it >= span.high)
                .for_each(|it| *it -= span.width());
            let moved = self.amplitudes(&fields_at(&points));
            let turns = Vec::from_iter(radians[axis].iter().map(|it| libm::sincos(BETWEEN * it)));
            own.chunks(self.count()).zip(moved.chunks(self.count())).any(|(own, moved)| {
                let each = own.iter().zip(moved).zip(&turns).map(|((&own, moved), &(sin, cos))| {
                    let turned = times(own, [cos, sin]);
                    [turned[0] - moved[0], turned[1] - moved[1]]
                });
                let harmless = (aim * norm(own[1..].as_flattened()))
                    .max(ROUNDING * norm(own.as_flattened()))
                    .max(UNEXPLAINED * self.tails(own)[axis].sqrt());
                norm(Vec::from_iter(each).as_flattened()) > harmless
            })
        };
        (0..self.counts.len()).map(along).collect()
    }

    /// By axis, the mean square of the shortest waves in some amplitudes of one unknown.
    pub fn tails(&self, amplitudes: &[Complex]) -> Vec<f64> {
        let along = |(waves, &count): (&Vec<f64>, &usize)| {
            let each = amplitudes
                .iter()
                .zip(waves)
                .filter(|(_, waves)| 2.0 * waves.abs() >= TAIL * count as f64);
            each.map(|(it, _)| it[0] * it[0] + it[1] * it[1]).sum()
        };
        self.waves.iter().zip(&self.counts).map(along).collect()
    }
}

/// A power of two of about the size of some numbers.
fn unit(values: &[f64]) -> f64 {
    libm::ldexp(1.0, libm::ilogb(norm(values)).clamp(-500, 500))
}
