//! The fast Fourier transform, by Stockham's ordering, for lengths that are products of twos and threes.
//!
//! A library's would choose its algorithm by the processor, and so round differently on each.

use std::f64::consts::TAU;

use hcpinn_algebra::complex::{Complex, times};
use hcpinn_algebra::vectorised;
use rayon::prelude::*;

/// So many lines are transformed side by side. A grid with fewer points than that takes one thread.
const LINES: usize = 16;
const POINTS_OF_A_THREAD: usize = 4096;
/// So many butterflies fill the widest registers.
const WIDTH: usize = 8;

/// Real parts, and imaginary ones.
type Split = [Vec<f64>; 2];

pub struct Transform {
    /// For each axis, the roots of unity, clockwise.
    roots: Vec<Vec<Complex>>,
}

impl Transform {
    pub fn new(counts: &[usize]) -> Self {
        let roots = |&count: &usize| {
            let root = |power: usize| libm::sincos(-TAU * power as f64 / count as f64);
            (0..count).map(root).map(|(sin, cos)| [cos, sin]).collect()
        };
        Self { roots: counts.iter().map(roots).collect() }
    }

    /// Σ value·exp(−i·k·x), over a grid whose last axis is the fastest. With its parts swapped before and after, it goes the other way.
    pub fn forward(&self, grid: Vec<Complex>) -> Vec<Complex> {
        if let [roots] = &self.roots[..] {
            return in_four_steps(&grid, roots);
        }
        // Each step takes the slowest axis and makes it the fastest, so the order comes round again.
        self.roots.iter().fold(grid, |old, roots| {
            let (count, rest) = (roots.len(), old.len() / roots.len());
            let mut new = vec![[0.0; 2]; old.len()];
            let of_block = |(block, new): (usize, &mut [Complex])| {
                let lines = new.len() / count;
                let [mut real, mut imaginary] = [vec![0.0; new.len()], vec![0.0; new.len()]];
                for place in 0..count {
                    let row = &old[place * rest + block * LINES..][..lines];
                    let (real, imaginary) = (
                        &mut real[place * lines..][..lines],
                        &mut imaginary[place * lines..][..lines],
                    );
                    for line in 0..lines {
                        [real[line], imaginary[line]] = row[line];
                    }
                }
                let [real, imaginary] = transformed([real, imaginary], roots, count);
                for (line, new) in new.chunks_mut(count).enumerate() {
                    for (mode, new) in new.iter_mut().enumerate() {
                        *new = [real[mode * lines + line], imaginary[mode * lines + line]];
                    }
                }
            };
            match old.len() > POINTS_OF_A_THREAD {
                true => new.par_chunks_mut(LINES * count).enumerate().for_each(of_block),
                false => new.chunks_mut(LINES * count).enumerate().for_each(of_block),
            }
            new
        })
    }
}

/// One line, as a plane of shorter ones that go side by side (Bailey's four steps).
fn in_four_steps(line: &[Complex], roots: &[Complex]) -> Vec<Complex> {
    let lines = if line.len().is_multiple_of(LINES) { LINES } else { WIDTH };
    let count = line.len() / lines;
    let [real, imaginary] =
        transformed([0, 1].map(|part| line.iter().map(|it| it[part]).collect()), roots, count);
    let mut turned = [real.clone(), imaginary.clone()];
    for (mode, (real, imaginary)) in real.chunks(lines).zip(imaginary.chunks(lines)).enumerate() {
        for (line, (&real, &imaginary)) in real.iter().zip(imaginary).enumerate() {
            [turned[0][line * count + mode], turned[1][line * count + mode]] =
                times([real, imaginary], roots[line * mode]);
        }
    }
    let [real, imaginary] = transformed(turned, roots, lines);
    real.into_iter().zip(imaginary).map(Complex::from).collect()
}

/// Some lines of a length that divides the number of roots, with those of one place next to each other.
fn transformed(mut values: Split, roots: &[Complex], length: usize) -> Split {
    let (mut other, mut left) = (values.clone(), length);
    while left > 1 {
        let (from, to) = (&values, &mut other);
        left /= vectorised(
            #[inline(always)]
            || match left {
                _ if left % 4 == 0 => stage::<4>(from, to, roots, left),
                _ if left % 2 == 0 => stage::<2>(from, to, roots, left),
                _ => stage::<3>(from, to, roots, left),
            },
        );
        std::mem::swap(&mut values, &mut other);
    }
    values
}

/// Parts each transform of length `left` into `RADIX` shorter ones, and returns that number.
#[inline(always)]
fn stage<const RADIX: usize>(
    from: &Split,
    [real, imaginary]: &mut Split,
    roots: &[Complex],
    left: usize,
) -> usize {
    let (stride, shorter) = (from[0].len() / left, left / RADIX);
    let groups =
        real.chunks_exact_mut(RADIX * stride).zip(imaginary.chunks_exact_mut(RADIX * stride));
    // These are plain loops, as a closure that is not inlined would lose the vector instructions.
    for (group, (real, imaginary)) in groups.enumerate() {
        let mut turns = [[0.0; 2]; RADIX];
        for (it, turn) in turns.iter_mut().enumerate() {
            *turn = roots[group * it * (roots.len() / left)];
        }
        let from = [&from[0][group * stride..], &from[1][group * stride..]];
        let (mut at, strides) = (0, [shorter * stride, stride]);
        while at + WIDTH <= stride {
            butterflies::<RADIX, WIDTH>(from, [real, imaginary], at, strides, &turns);
            at += WIDTH;
        }
        for at in at..stride {
            butterflies::<RADIX, 1>(from, [real, imaginary], at, strides, &turns);
        }
    }
    RADIX
}

/// So many side by side, from a place on. The `strides` part each one's inputs, and its outputs.
#[inline(always)]
fn butterflies<const RADIX: usize, const LANES: usize>(
    from: [&[f64]; 2],
    [real, imaginary]: [&mut [f64]; 2],
    at: usize,
    strides: [usize; 2],
    turns: &[Complex; RADIX],
) {
    let mut inputs = [Lanes([[0.0; LANES]; 2]); RADIX];
    for (it, Lanes([real, imaginary])) in inputs.iter_mut().enumerate() {
        *real = from[0][it * strides[0] + at..].as_chunks().0[0];
        *imaginary = from[1][it * strides[0] + at..].as_chunks().0[0];
    }
    let mut sums = inputs;
    match (&inputs[..], &mut sums[..]) {
        (&[a, b], [first, second]) => (*first, *second) = a.both(b),
        (&[a, b, c], [first, second, third]) => {
            let (sum, difference) = b.both(c);
            *first = a.both(sum).0;
            (*second, *third) =
                a.both(sum.scaled(0.5)).1.both(difference.clockwise().scaled(0.75f64.sqrt()));
        }
        (&[a, b, c, d], [first, second, third, fourth]) => {
            let ((even, low), (odd, high)) = (a.both(c), b.both(d));
            (*first, *third) = even.both(odd);
            (*second, *fourth) = low.both(high.clockwise());
        }
        _ => unreachable!("there is no other radix"),
    }
    for it in 0..RADIX {
        let Lanes(turned) = if it == 0 { sums[0] } else { sums[it].times(turns[it]) };
        real[it * strides[1] + at..].as_chunks_mut().0[0] = turned[0];
        imaginary[it * strides[1] + at..].as_chunks_mut().0[0] = turned[1];
    }
}

/// Some real parts, and their imaginary ones.
#[derive(Clone, Copy)]
struct Lanes<const LANES: usize>([[f64; LANES]; 2]);

impl<const LANES: usize> Lanes<LANES> {
    /// The sum and the difference.
    #[inline(always)]
    fn both(self, other: Self) -> (Self, Self) {
        let (mut sum, mut difference) = (self, self);
        for part in 0..2 {
            for lane in 0..LANES {
                sum.0[part][lane] += other.0[part][lane];
                difference.0[part][lane] -= other.0[part][lane];
            }
        }
        (sum, difference)
    }

    #[inline(always)]
    fn scaled(mut self, factor: f64) -> Self {
        for part in 0..2 {
            for lane in 0..LANES {
                self.0[part][lane] *= factor;
            }
        }
        self
    }

    /// By a quarter of a turn.
    #[inline(always)]
    fn clockwise(self) -> Self {
        Self([self.0[1], self.scaled(-1.0).0[0]])
    }

    #[inline(always)]
    fn times(self, [real, imaginary]: Complex) -> Self {
        self.scaled(real).both(self.scaled(imaginary).clockwise()).1
    }
}

#[cfg(test)]
mod tests {
    use hcpinn_algebra::random::Random;

    use super::*;

    #[test]
    fn it_agrees_with_the_plain_sums() {
        let (counts, mut random) = ([24, 32], Random::new(0));
        let grid = Vec::from_iter((0..24 * 32).map(|_| [random.normal(), random.normal()]));
        for (mode, found) in
            Transform::new(&counts).forward(grid.clone()).into_iter().enumerate().step_by(37)
        {
            let term = |(at, &value): (usize, &Complex)| {
                let turns = ((at / 32) * (mode / 32)) as f64 / 24.0
                    + ((at % 32) * (mode % 32)) as f64 / 32.0;
                times(value, [libm::cos(TAU * turns), -libm::sin(TAU * turns)])
            };
            for (part, found) in found.into_iter().enumerate() {
                assert!(
                    (grid.iter().enumerate().map(|it| term(it)[part]).sum::<f64>() - found).abs()
                        < 1e-10
                );
            }
        }
    }
}
