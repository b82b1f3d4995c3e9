//! The basis's factors along one axis, for a strip of points side by side.

use std::f64::consts::PI;

use hcpinn_algebra::vectorised;
use hcpinn_problem::{Axis, Role};

pub const STRIP: usize = 32;
pub type Strip = [f64; STRIP];

/// A function with its first two derivatives.
type Jet = [Strip; 3];
const ZERO: Jet = [[0.0; STRIP]; 3];

pub struct Family<'a> {
    pub axis: &'a Axis,
    /// Whether the slope must be zero at each end.
    pub flat: [bool; 2],
    pub highest: usize,
}

impl Family<'_> {
    /// By degree.
    pub fn at(&self, coordinates: Strip) -> Vec<Jet> {
        let rate = 2.0 / self.axis.length();
        let s = coordinates.map(|x| rate * (x - self.axis.low) - 1.0);
        if self.axis.role == Role::Periodic {
            return (0..=self.highest).map(|degree| wave(&s, rate, degree)).collect();
        }
        vectorised(
            #[inline(always)]
            || {
                let mut polynomials = legendre(&s, rate, self.highest + 2);
                for degree in 0..=self.highest {
                    flatten(&mut polynomials, degree, self.flat);
                }
                polynomials.truncate(self.highest + 1);
                polynomials
            },
        )
    }
}

/// Polynomials of s in [−1, 1], where s changes at this rate.
#[inline(always)]
fn legendre(s: &Strip, rate: f64, highest: usize) -> Vec<Jet> {
    let mut all = Vec::with_capacity(highest + 1);
    all.push([[1.0; STRIP], ZERO[1], ZERO[2]]);
    for degree in 0..highest {
        let k = degree as f64;
        let odd = (2 * degree + 1) as f64;
        let before = if degree > 0 { &all[degree - 1] } else { &ZERO };
        let now = &all[degree];
        let mut next = ZERO;
        for lane in 0..STRIP {
            next[0][lane] = (odd * s[lane] * now[0][lane] - k * before[0][lane]) / (k + 1.0);
            next[1][lane] = before[1][lane] + odd * rate * now[0][lane];
            next[2][lane] = before[2][lane] + odd * rate * now[1][lane];
        }
        all.push(next);
    }
    all
}

/// Adds to a Legendre polynomial as much of a higher one as takes its slope to zero at the flat ends.
#[inline(always)]
fn flatten(polynomials: &mut [Jet], degree: usize, flat: [bool; 2]) {
    let (higher, sign) = match flat {
        [false, false] => return,
        [true, true] => (degree + 2, -1.0),
        [is_low, _] => (degree + 1, if is_low { 1.0 } else { -1.0 }),
    };
    let share = sign * (degree * (degree + 1)) as f64 / (higher * (higher + 1)) as f64;
    let (lower, rest) = polynomials.split_at_mut(higher);
    for (entry, added) in lower[degree].as_flattened_mut().iter_mut().zip(rest[0].as_flattened()) {
        *entry += share * added;
    }
}

/// 1, sin πs, cos πs, sin 2πs, and so on.
fn wave(s: &Strip, rate: f64, degree: usize) -> Jet {
    let turn = PI * degree.div_ceil(2) as f64;
    let mut jet = ZERO;
    for (lane, s) in s.iter().enumerate() {
        let (sine, cosine) = libm::sincos(turn * s);
        let rate = turn * rate;
        let (value, slope) = if degree % 2 == 1 { (sine, cosine) } else { (cosine, -sine) };
        [jet[0][lane], jet[1][lane], jet[2][lane]] = [value, rate * slope, -rate * rate * value];
    }
    jet
}
