//! Exponential Runge–Kutta schemes for x′ = −λ·x + N(x), which integrate each mode's decay exactly.
//!
//! With kⱼ = N(Xⱼ) − λ·x and X₀ = x, each further stage and then the step's end is x + τ·Σ cⱼ·kⱼ. Each c is a sum of
//! φ₁, φ₂ and φ₃ at −λ·τ, and of φ₁ and φ₂ at half of that.

/// Its terms: each j, with the weights of the five φ in cⱼ.
type Stage = &'static [(usize, [f64; 5])];

#[derive(Clone, Copy, PartialEq)]
pub struct Scheme(pub &'static [Stage]);

/// A step as some equal substeps of one scheme.
#[derive(Clone, Copy)]
pub struct Stages {
    pub scheme: Scheme,
    pub substeps: usize,
}

const END: [f64; 5] = [1.0, 0.0, 0.0, 0.0, 0.0];
/// The state's mean over the step. Unlike its middle, that is right for the √t with which a surface answers a jump.
const MEAN: Stage = &[(0, [0.0, 1.0, 0.0, 0.0, 0.0])];

pub const EULER: Scheme = Scheme(&[&[(0, END)]]);

/// As τ grows, all but the last become successive approximations of the settled state, and so stay stable.
pub const SCHEMES: [Scheme; 4] = [
    EULER,
    Scheme(&[MEAN, &[(1, END)]]),
    // N is taken as linear in time, from its values at the mean and at the end.
    Scheme(&[
        MEAN,
        &[(1, END)],
        &[(1, [2.0, -2.0, 0.0, 0.0, 0.0]), (2, [-1.0, 2.0, 0.0, 0.0, 0.0])],
    ]),
    // Krogstad's, of fourth order, for what rings.
    Scheme(&[
        &[(0, [0.0, 0.0, 0.0, 0.5, 0.0])],
        &[(0, [0.0, 0.0, 0.0, 0.5, -1.0]), (1, [0.0, 0.0, 0.0, 0.0, 1.0])],
        &[(0, [1.0, -2.0, 0.0, 0.0, 0.0]), (2, [0.0, 2.0, 0.0, 0.0, 0.0])],
        &[
            (0, [1.0, -3.0, 4.0, 0.0, 0.0]),
            (1, [0.0, 2.0, -4.0, 0.0, 0.0]),
            (2, [0.0, 2.0, -4.0, 0.0, 0.0]),
            (3, [0.0, -1.0, 4.0, 0.0, 0.0]),
        ],
    ]),
];

fn phis(x: f64) -> [f64; 3] {
    if x.abs() < 1.0 {
        let third = (1..20).rfold(1.0, |sum, k| 1.0 + sum * x / f64::from(k + 3)) / 6.0;
        return [1.0 + x * (0.5 + x * third), 0.5 + x * third, third];
    }
    let first = libm::expm1(x) / x;
    [first, (first - 1.0) / x, ((first - 1.0) / x - 0.5) / x]
}

impl Scheme {
    /// The sums that make a mode's coefficients: each stage's in turn, and last Euler's.
    pub fn sums(self) -> impl Iterator<Item = [f64; 5]> {
        self.0.iter().flat_map(|stage| stage.iter().map(|&(_, weights)| weights)).chain([END])
    }

    /// Those coefficients, times the length τ.
    pub fn coefficients(self, decay: f64, length: f64) -> Vec<f64> {
        let all = [&phis(-decay * length)[..], &phis(-decay * length / 2.0)[..2]].concat();
        self.sums()
            .map(|sum| length * sum.iter().zip(&all).map(|(a, b)| a * b).sum::<f64>())
            .collect()
    }
}
