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
                let rows = || old.chunks(rest).flat_map(|row| &row[block * LINES..][..lines]);
                let [real, imaginary] = transformed(
                    [0, 1].map(|part| rows().map(|it| it[part]).collect()),
                    roots,
                    count,
                );
                for (line, new) in new.chunks_mut(count).enumerate() {
                    let each = real[line..].iter().zip(&imaginary[line..]).step_by(lines);
                    new.iter_mut()
                        .zip(each)
                        .for_each(|(new, (&real, &imaginary))| *new = [real, imaginary]);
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
    for (group, (real, imaginary)) in groups.enumerate() {
        let turns: [Complex; RADIX] =
            std::array::from_fn(|it| roots[group * it * (roots.len() / left)]);
        let inputs: [[&[f64]; 2]; RADIX] = std::array::from_fn(|it| {
            [0, 1].map(|part| &from[part][(group + it * shorter) * stride..][..stride])
        });
        let mut parts = real.chunks_exact_mut(stride).zip(imaginary.chunks_exact_mut(stride));
        let mut outputs: [_; RADIX] =
            std::array::from_fn(|_| parts.next().expect("a group has that many"));
        let read = |it: usize, at: usize| [inputs[it][0][at], inputs[it][1][at]];
        let mut at = 0;
        while at + WIDTH <= stride {
            let sums: [[Complex; RADIX]; WIDTH] = std::array::from_fn(|lane| {
                butterfly(std::array::from_fn(|it| read(it, at + lane)), turns)
            });
            for (it, (real, imaginary)) in outputs.iter_mut().enumerate() {
                real[at..at + WIDTH].copy_from_slice(&sums.map(|sums| sums[it][0]));
                imaginary[at..at + WIDTH].copy_from_slice(&sums.map(|sums| sums[it][1]));
            }
            at += WIDTH;
        }
        for at in at..stride {
            for ((real, imaginary), sum) in
                outputs.iter_mut().zip(butterfly(std::array::from_fn(|it| read(it, at)), turns))
            {
                [real[at], imaginary[at]] = sum;
            }
        }
    }
    RADIX
}

#[inline(always)]
fn butterfly<const RADIX: usize>(
    inputs: [Complex; RADIX],
    turns: [Complex; RADIX],
) -> [Complex; RADIX] {
    let both = |a: Complex, b: Complex| ([a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]);
    let clockwise = |a: Complex, by: f64| [by * a[1], -by * a[0]];
    let mut sums = inputs;
    match (&inputs[..], &mut sums[..]) {
        (&[a, b], [first, second]) => (*first, *second) = both(a, b),
        (&[a, b, c], [first, second, third]) => {
            let (sum, difference) = both(b, c);
            *first = both(a, sum).0;
            (*second, *third) = both(
                [a[0] - sum[0] / 2.0, a[1] - sum[1] / 2.0],
                clockwise(difference, 0.75f64.sqrt()),
            );
        }
        (&[a, b, c, d], [first, second, third, fourth]) => {
            let ((even, low), (odd, high)) = (both(a, c), both(b, d));
            (*first, *third) = both(even, odd);
            (*second, *fourth) = both(low, clockwise(high, 1.0));
        }
        _ => unreachable!("there is no other radix"),
    }
    std::array::from_fn(|it| if it == 0 { sums[0] } else { times(sums[it], turns[it]) })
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
